package XML::LibXML::_Tree;

# The methods of elements and attributes.

use strict;

sub split_name { $_[0] =~ /\A([^:]+):(.+)\z/s ? ($1, $2) : (undef, $_[0]) }

sub uri_for { my $found = &namespace_for_prefix; $found && $found->declaredURI }

# The local name and the URI that a name in an element's attributes stands for.
sub resolve {
    my ($element, $name) = @_;
    return $name if index($name, ':') < 0 || attribute($element, $name);
    my ($prefix, $local) = split_name($name);
    my $uri = defined $prefix ? uri_for($element, $prefix) : undef;
    return defined $uri ? ($local, $uri, $prefix) : $name;
}

sub attribute_by_name { attribute($_[0], (resolve($_[0], $_[1] // ''))[ 0, 1 ]) }

sub set_attribute_in {
    my ($element, $local, $uri, $prefix, $value) = @_;
    my $attribute = attribute($element, $local, $uri);
    insert($element, $attribute = create($element, ATTRIBUTE, $local)) unless $attribute;
    set_namespace($attribute, $uri, $prefix);
    set_content($attribute, $value // '');
    return;
}

# A prefix that is in scope for a URI. An attribute cannot use the default namespace.
sub prefix_for {
    my ($element, $uri) = @_;
    return 'xml' if $uri eq 'http://www.w3.org/XML/1998/namespace';
    for (my $node = $element; $node; $node = parent($node)) {
        my ($prefix) = grep { defined && uri_for($element, $_) eq $uri } map $_->declaredPrefix, declarations($node);
        return $prefix if defined $prefix;
    }
    return undef;
}

sub set_attribute_ns {
    my ($self, $uri, $name, $value) = @_;
    check_name($name);
    my ($prefix, $local) = split_name($name);
    return set_attribute($self, $local, $value) unless length $uri;
    $prefix = prefix_for($self, $uri) // $prefix;
    die 'bad ns attribute!'
        unless defined $prefix && ((uri_for($self, $prefix) // '') eq $uri || declare($self, $uri, $prefix));
    set_attribute_in($self, $local, $uri, $prefix, $value);
}

sub attach_attribute {
    my ($self, $attribute) = @_;
    die 'lost attribute' unless ref $attribute;
    return undef if kind($attribute) != ATTRIBUTE;
    my $old = attribute($self, name($attribute), uri($attribute));
    return undef if $old && is_same($old, $attribute);
    insert($self, $attribute, $old);
    remove($old) if $old;
    return $old;
}

sub set_element_namespace {
    my ($self, $uri, $prefix, $activates) = @_;
    $activates = 1 if @_ < 4;
    $uri       = undef unless length $uri;
    if (!defined $uri && !length $prefix) {
        redeclare($self, undef, undef, undef) if $activates && !defined prefix($self);
        declare($self, '', undef)             if $activates && length uri_for($self, undef);
        set_namespace($self, undef, undef)    if $activates;
        return 1;
    }
    return 0
        unless defined $uri && ($activates && (uri_for($self, $prefix) // '') eq $uri || declare($self, $uri, $prefix));
    set_namespace($self, $uri, $prefix) if $activates;
    return 1;
}

sub own_declaration {
    my ($self, $prefix) = @_;
    return (grep { ($_->declaredPrefix // '') eq ($prefix // '') } declarations($self))[0];
}

sub change_prefix {
    my ($self, $old, $new) = @_;
    return 1 if ($old // '') eq ($new // '');
    die "setNamespaceDeclPrefix: prefix '" . ($new // '') . "' is in use" if namespace_for_prefix($self, $new);
    my $declaration = own_declaration($self, $old) or return 0;
    die 'setNamespaceDeclPrefix: cannot set non-empty prefix for empty namespace'
        unless length $declaration->declaredURI;
    return 0 + redeclare($self, $old, $declaration->declaredURI, $new);
}

sub append_text {
    my ($self, $text) = @_;
    return unless length $text;
    my $last = last_child($self);
    $last && kind($last) == TEXT ? append_content($last, $text) : insert($self, create($self, TEXT, '', $text));
    return;
}

sub add_new_child {
    my ($self, $uri, $name) = @_;
    my ($prefix, $local) = length $uri ? split_name($name) : (undef, $name);
    my $child = create($self, ELEMENT, $local);
    insert($self, $child);
    my $known = length $uri && namespace_for_uri($self, $uri);
    set_namespace($child, $uri, $known ? $known->declaredPrefix : $prefix) if length $uri;
    return $child;
}

methods($_, 'appendText appendTextNode' => \&append_text, addNewChild => \&add_new_child)
    for '::Element', '::DocumentFragment';

methods(
    '::Element',
    'setAttributeNode setAttributeNodeNS' => \&attach_attribute,
    new                                   => sub { bless create(undef, ELEMENT, $_[1]), $_[0] },
    tagName                               => \&qualified_name,
    _setNamespace                         => \&set_element_namespace,
    setNamespaceDeclPrefix                => \&change_prefix,
    setNamespaceDeclURI                   => sub { 0 + redeclare(@_[ 0 .. 2 ], $_[1]) },
    _getNamespaceDeclURI                  => sub { my $found = &own_declaration; $found && $found->declaredURI },
    hasAttribute                          => sub { &attribute_by_name       ? 1 : 0 },
    hasAttributeNS                        => sub { attribute(@_[ 0, 2, 1 ]) ? 1 : 0 },
    getAttributeNode                      => \&attribute_by_name,
    getAttributeNodeNS                    => sub { attribute(@_[ 0, 2, 1 ]) },
    _getAttributeNS                       => sub { in_encoding($_[0], attribute_value(@_[ 0, 2, 1 ]), $_[3]) },
    _getAttribute                         => sub {
        my $value = attribute_value($_[0], $_[1] // return undef) // attribute_value($_[0], (&resolve)[ 0, 1 ]);
        return $_[2] ? in_encoding($_[0], $value, 1) : $value;
    },
    _setAttributeNS => \&set_attribute_ns,
    _setAttribute   => sub {
        check_name($_[1]);
        my @name = &resolve;
        @name > 1 ? set_attribute_in($_[0], @name, $_[2]) : &set_attribute;
        return;
    },
    removeAttribute     => sub { remove($_) for &attribute_by_name       // (); return },
    removeAttributeNS   => sub { remove($_) for attribute(@_[ 0, 2, 1 ]) // (); return },
    removeAttributeNode => sub { kind($_[1]) == ATTRIBUTE && is_same($_[0], parent($_[1])) ? set_aside($_[1]) : undef },
    appendTextChild     => sub {
        my ($self, $name, $text) = @_;
        my $child = create($self, ELEMENT, $name);
        insert($self, $child);
        set_namespace($child, uri($self), prefix($self));
        append_text($child, $text);
    },
);

sub attribute_text { (serialize_node($_[0], 0) =~ /="(.*)"\z/s)[0] // '' }

methods(
    '::Attr',
    'parentElement getParentNode getNextSibling getPreviousSibling nextSibling previousSibling' => sub { undef },
    'ownerElement getOwnerElement'                                                              => \&parent,
    'value getValue'                                  => \&XML::LibXML::Node::nodeValue,
    'toString serialize'                              => sub { in_encoding($_[0], serialize_node($_[0], 0), $_[2]) },
    new                                               => sub { bless create(undef, ATTRIBUTE, @_[ 1, 2 ]), $_[0] },
    'firstChild getFirstChild lastChild getLastChild' => sub { create($_[0], TEXT, '', text($_[0])) },
    name                                              => \&name,
    setValue                                          => \&set_data,
    isId                                              => \&is_id,
    serializeContent                                  => sub { in_encoding($_[0], &attribute_text, $_[1]) },
    _setNamespace                                     => sub {
        my ($self, $uri, $prefix) = @_;
        my $element = parent($self);
        if (length $uri) {
            return 0 unless $element;
            $prefix = prefix_for($element, $uri) // return 0
                if !length $prefix || (uri_for($element, $prefix) // '') ne $uri;
        }
        set_namespace($self, $uri, $prefix);
        return 1;
    },
);

