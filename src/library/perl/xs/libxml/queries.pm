package XML::LibXML::_Tree;

# XPath, canonical form, schemas and patterns.

use strict;

my %no_scope;

sub load_document {
    use overloading;
    return [
        map XML::LibXML->load_xml(location => $_, load_ext_dtd => 0),
        ref $_[0]
        ? map $_->string_value,
        @{ $_[0] }
        : $_[0]
    ];
}

sub find {
    my ($node, $path, $scope, $wants_truth) = @_;
    die 'XPath: lost current node' unless $node;
    $path = $$path if UNIVERSAL::isa($path, 'XML::LibXML::XPathExpression') && ref $path;
    die 'empty XPath found' unless length $path;
    $scope = { %$scope, functions => { '{}document' => \&load_document, %{ $scope->{functions} // {} } } }
        if index($path, 'document') >= 0;
    my @result = evaluate($node, $path, $scope, $wants_truth);
    report(@result ? 1 : 0);
    return @result;
}

sub find_nodes {
    my ($class, @nodes) = find(@_, 0);
    return ($class // '') eq 'XML::LibXML::NodeList' ? @nodes : ();
}

sub canonical_text {
    my ($self, $keeps_comments, $path, $mode, $prefixes, $context) = @_;
    die 'Node passed to toStringC14N must be part of a document' unless document($self);
    $path = undef                                                unless length $path;
    $path //= '(. | .//node() | .//@* | .//namespace::*)' . ($keeps_comments ? '' : '[not(self::comment())]')
        unless is_document($self);
    my $text =
        canonicalize($self, $path, $context ? $$context : \%no_scope, $mode, $keeps_comments, @{ $prefixes // [] });
    report(0);
    return $text // die 'Failed to convert doc to string in doc->toStringC14N';
}

methods(
    '::Node',
    _find         => sub { find(@_[ 0, 1 ], \%no_scope, $_[2]) },
    _findnodes    => sub { find_nodes(@_[ 0, 1 ], \%no_scope) },
    _toStringC14N => \&canonical_text,
);

methods(
    '::XPathExpression',
    new => sub {
        my ($class, $path) = @_;
        is_path($path) or report(0), die 'Compilation of XPath expression failed!';
        return bless \$path, $class;
    }
);

# What a function or a variable gives, in the form that the native half takes.
sub path_value {
    my $value = shift;
    return $value // '' unless ref $value;
    return [@$value]         if UNIVERSAL::isa($value, 'ARRAY');
    return [$value]          if UNIVERSAL::isa($value, 'XML::LibXML::Node');
    return !!$value->value   if UNIVERSAL::isa($value, 'XML::LibXML::Boolean');
    return 0 + $value->value if UNIVERSAL::isa($value, 'XML::LibXML::Number');
    use overloading;
    return "$value";
}

methods(
    '::XPathContext',
    new                => sub { my $scope = { node => $_[1] }; bless \$scope, $_[0] },
    getContextNode     => sub { ${ $_[0] }->{node} },
    getContextPosition => sub { ${ $_[0] }->{position} // -1 },
    getContextSize     => sub { ${ $_[0] }->{size}     // -1 },
    getVarLookupFunc   => sub { ${ $_[0] }->{lookup} },
    getVarLookupData   => sub { ${ $_[0] }->{lookup_data} },
    setContextNode     => sub { ${ $_[0] }->{node} = $_[1]; return },
    setContextPosition => sub {
        my ($self, $position) = @_;
        die 'XPathContext: invalid position' if $position < -1 || $position > ($$self->{size} // -1);
        $$self->{position} = $position;
        return;
    },
    setContextSize => sub {
        my ($self, $size) = @_;
        die 'XPathContext: invalid size' if $size < -1;
        @$$self{qw(size position)} = ($size, $size <=> 0);
        return;
    },
    registerNs => sub {
        defined $_[2] ? ${ $_[0] }->{namespaces}{ $_[1] } = $_[2] : delete ${ $_[0] }->{namespaces}{ $_[1] };
        return
    },
    lookupNs => sub {
        my ($self, $prefix) = @_;
        my $node = $$self->{node};
        $node = root_element($node) if $node && is_document($node);
        return $$self->{namespaces}{$prefix} // ($node ? uri_for($node, $prefix) : undef);
    },
    registerVarLookupFunc => sub {
        my ($self, $lookup, $data) = @_;
        die "XPathContext: 1st argument is not a CODE reference" if defined $lookup && ref $lookup ne 'CODE';
        @$$self{qw(lookup lookup_data)} = $lookup ? ($lookup, $data) : ();
        return;
    },
    registerFunctionNS => sub {
        my ($self, $name, $uri, $function) = @_;
        die 'XPathContext: 3rd argument is not a CODE reference or function name'
            if ref $function && ref $function ne 'CODE';
        my $key = '{' . ($uri // '') . "}$name";
        defined $function ? $$self->{functions}{$key} = $function : delete $$self->{functions}{$key};
        return;
    },
    _free_node_pool => sub { },
    _find           => sub { find(${ $_[0] }->{node}, $_[1], ${ $_[0] }, $_[2]) },
    _findnodes      => sub { find_nodes(${ $_[0] }->{node}, $_[1], ${ $_[0] }) },
    _variable       => sub { $_[0]{lookup} && path_value(scalar $_[0]{lookup}->($_[0]{lookup_data}, @_[ 1, 2 ])) },
    _call_function  => sub {
        my $function  = shift;
        my @arguments = map { my ($class, @data) = @$_; ($class, $class =~ /NodeList/ ? scalar @data : (), @data) } @_;
        return path_value(scalar XML::LibXML::XPathContext::_perl_dispatcher($function, @arguments));
    },
);

sub compile_as {
    my ($language, @arguments) = @_;
    my $compiled = compile($language, @arguments);
    report($compiled ? 1 : 0);
    return $compiled ? bless \$compiled, "XML::LibXML::$language" : die 'Compilation of ' . lc($language) . ' failed';
}

for my $language (qw(Schema RelaxNG)) {
    methods(
        "::$language",
        parse_location => sub { compile_as($language, $_[1],           1) },
        parse_buffer   => sub { compile_as($language, $_[1],           0) },
        parse_document => sub { compile_as($language, $_[1]->toString, 0) },
        validate       => sub {
            my $status = &validate;
            report(0);
            return $status ? die $status > 0 ? 'Validation failed!' : 'API Error' : 0;
        },
    );
}

methods(
    '::Pattern',
    _compilePattern => sub { compile_as(Pattern => $_[1], 0, @{ $_[3] // [] }) },
    matchesNode     => sub { &validate ? 0 : 1 },
);

methods(
    '::RegExp',
    _compile        => sub { compile_as(RegExp => $_[1], 0) },
    matches         => \&matches_text,
    isDeterministic => \&is_deterministic,
);

