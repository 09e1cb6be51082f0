package XML::LibXML::_Reader;

# The methods of XML::LibXML::Reader.

use strict;

my %operations = operations();

sub ask { operate($operations{ +shift }, @_) }

# Moving on may find errors.
sub advance {
    my $status = &ask;
    XML::LibXML::_Tree::report(0);
    return $status;
}

my %methods = (
    qw(
        attributeCount AttributeCount  baseURI ConstBaseUri  byteConsumed ByteConsumed  _close Close  encoding
        ConstEncoding
        localName ConstLocalName  name ConstName  namespaceURI ConstNamespaceUri  prefix ConstPrefix  value ConstValue
        xmlLang ConstXmlLang  xmlVersion ConstXmlVersion  columnNumber GetParserColumnNumber  lineNumber
        GetParserLineNumber
        _getParserProp GetParserProp  _setParserProp SetParserProp
    ),
    map { $_ => ucfirst }
        qw(
        depth getAttribute getAttributeNo getAttributeNs hasAttributes hasValue isDefault isEmptyElement
        isNamespaceDecl isValid
        lookupNamespace moveToAttribute moveToAttributeNo moveToAttributeNs moveToElement moveToFirstAttribute
        moveToNextAttribute
        nodeType readState standalone
        ),
);
for my $name (keys %methods) {
    my $operation = $operations{ $methods{$name} };
    XML::LibXML::_Tree::methods('::Reader', $name => sub { operate($operation, @_) });
}
for my $name (qw(read next readAttributeValue readInnerXml readOuterXml)) {
    XML::LibXML::_Tree::methods('::Reader', $name => sub { advance(ucfirst $name, $_[0]) });
}

sub start {
    my ($class, @arguments) = @_;
    my $reader = open_reader(@arguments) or return undef;
    return bless \$reader, $class;
}

sub from_string {
    my ($class, $text, $url, $encoding, $options) = @_;
    $encoding //= 'UTF-8' if utf8::is_utf8($text);
    utf8::encode($text)   if utf8::is_utf8($text);
    return start($class, [ $text, 0 ], $url, $encoding, $options);
}

# A source is a handle, or a string with how much of it has been read.
sub read_from {
    my ($source, $size) = @_;
    my $chunk = '';
    if (ref $source eq 'ARRAY') {
        $chunk = substr $source->[0], $source->[1], $size;
        $source->[1] += length $chunk;
    }
    else { $source->read($chunk, $size) // die 'read error' }
    return $chunk;
}

sub next_sibling {
    my $self = shift;
    my ($depth, $status) = ask(Depth => $self);
    do { $status = advance(Next => $self) } while $status == 1 && ask(Depth => $self) > $depth;
    return $status if $status != 1;
    return 0       if ask(Depth => $self) != $depth;
    return ask(NodeType => $self) == 15 ? advance(Read => $self) : 1;
}

sub skip_siblings {
    my $self = shift;
    my ($depth, $status) = (ask(Depth => $self), -1);
    return -1 if $depth <= 0;
    do { $status = advance(Next => $self) } while $status == 1 && ask(Depth => $self) >= $depth;
    return ask(NodeType => $self) == 15 ? $status : -1;
}

sub until_found {
    my ($self, $step, $is_found) = @_;
    my $status;
    do { $status = $step->($self) } until $status != 1 || $is_found->();
    return $status;
}

sub read_on { advance(Read => $_[0]) }

XML::LibXML::_Tree::methods(
    '::Reader',
    _newForFile   => sub { start($_[0], undef, @_[ 1 .. 3 ]) },
    _newForIO     => \&start,
    _newForString => \&from_string,
    _newForDOM    => sub { from_string($_[0], $_[1]->toString, $_[1]->URI, undef, 0) },
    _newForFd     => sub { open my $handle, '<&', $_[1] or return undef; start($_[0], $handle, @_[ 2 .. 4 ]) },
    _read_from    => \&read_from,
    _DESTROY      => sub { },
    _nodePath     => \&path,
    quoteChar     => sub { my $code = ask(QuoteChar => @_); $code < 0 ? undef : chr $code },
    nextSibling   => \&next_sibling,
    skipSiblings  => \&skip_siblings,
    nextElement        => sub { my $status = &next_element; XML::LibXML::_Tree::report(0); $status },
    nextSiblingElement => sub {
        my @wanted = @_;
        until_found($_[0], \&next_sibling, sub { is_element(@wanted) })
    },
    nextPatternMatch => sub {
        my @wanted = @_;
        until_found($_[0], \&read_on, sub { matches(@wanted) })
    },
    matchesPattern => \&matches,
    finish         => sub {
        until_found($_[0], \&read_on, sub { 0 }) < 0 ? 0 : 1
    },
    copyCurrentNode       => sub { my $node = copy($_[0], $_[1] // 0, 0); XML::LibXML::_Tree::report(0); $node },
    preserveNode          => sub { copy($_[0], 1, 1) },
    document              => \&document,
    _preservePattern      => sub { preserve_pattern(@_[ 0, 1 ], @{ $_[2] // [] }) },
    '_setRelaxNG _setXSD' => \&set_schema,
    _setRelaxNGFile       => sub { set_schema($_[0], XML::LibXML::RelaxNG->parse_location($_[1])) },
    _setXSDFile           => sub { set_schema($_[0], XML::LibXML::Schema->parse_location($_[1])) },
    getAttributeHash      => sub {
        my ($self, %attributes) = shift;
        for (
            my $status = ask(MoveToFirstAttribute => $self);
            $status == 1;
            $status = ask(MoveToNextAttribute => $self)
            )
        {
            $attributes{ ask(ConstName => $self) } = ask(ConstValue => $self);
        }
        ask(MoveToElement => $self);
        return \%attributes;
    },
);

1;
