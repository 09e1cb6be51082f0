package XML::LibXML::_Tree;

# The methods of every node, and of those that hold text.

use strict;

# Some parsers take this for a node's identity.
*XML::LibXML::Devel::node_from_perl = \&key;

sub is_same { ref $_[1] && !UNIVERSAL::isa($_[1], 'XML::LibXML::Namespace') && key($_[0]) == key($_[1]) }

sub check_name { length $_[0] && is_name($_[0]) or die 'bad name' }

sub skipping_blanks {
    my ($node, $step) = @_;
    $node = $step->($node) while $node && is_blank($node);
    return $node;
}

sub in_encoding {
    my ($node, $text, $is_wanted) = @_;
    my $encoding = $is_wanted && defined $text && document($node) && property(document($node), 'encoding')
        or return $text;
    utf8::upgrade($text);
    return recode(encode => $encoding, $text);
}

# A node that has been taken out of a tree lives in a fragment of its own.
sub set_aside {
    my $node = shift;
    kind($node) == ATTRIBUTE || kind($node) == DTD ? remove($node) : insert(create($node, FRAGMENT, ''), $node);
    return $node;
}

sub own_dtd {
    my ($neighbour, $dtd) = @_;
    my ($home, $target) = map document($_), $dtd, $neighbour;
    return $dtd if $home && $target && is_same($home, $target);
    my $copy = copy($dtd, $neighbour, 1);
    remove($dtd);
    $$dtd = $$copy;
    return $dtd;
}

sub refuses {
    my ($parent, $node, $method) = @_;
    return 0 unless is_document($parent);
    my %what = (ELEMENT, 'an element', FRAGMENT, 'a document fragment node', map { $_ => 'text node' } TEXT, CDATA);
    my $what = $what{ kind($node) } or return 0;
    warn $method eq 'appendChild'
        ? "Appending $what to a document node not supported yet!"
        : "$method with $what on a document node not supported yet!";
    return 1;
}

# Gives the node, or the first child of a fragment.
sub place {
    my ($parent, $node, $before, $method) = @_;
    return $node                   if $before && is_same($node,    $before);
    die "$method: NOT_FOUND_ERR\n" if $before && !is_same($parent, parent($before));
    my $is_misplaced = kind($node) == ATTRIBUTE || is_document($parent) && grep kind($node) == $_, TEXT, CDATA,
        REFERENCE;
    $is_misplaced ||= $method =~ /\Ainsert/ && kind($node) == ELEMENT && is_document($parent);
    die "$method: HIERARCHY_REQUEST_ERR\n" if $is_misplaced;
    if (kind($node) == DTD && is_document($parent)) {
        my $old = subset($parent, 0);
        $before = following($before) if $old && is_same($old, $before);
        remove($old) if $old;
        $node = own_dtd($parent, $node);
    }
    my @nodes = kind($node) == FRAGMENT ? children($node) : $node;
    insert($parent, $_, $before) for @nodes;
    return $nodes[0] // $node;
}

sub replace {
    my ($old, $new, $method) = @_;
    my $parent = parent($old);
    return undef if !$parent || is_same($old, $new);
    if (kind($old) == ATTRIBUTE) { insert($parent, $new, $old) }
    else                         { place($parent, $new, $old, $method) }
    return set_aside($old);
}

sub normalize {
    my @pending = @_;
    while (my $parent = pop @pending) {
        my $text;
        for my $child (children($parent)) {
            if    (kind($child) != TEXT) { undef $text; push @pending, $child if kind($child) == ELEMENT }
            elsif ($text)                { append_content($text, text($child)); remove($child) }
            elsif (length text($child))  { $text = $child }
            else                         { remove($child) }
        }
    }
    return 1;
}

sub add_sibling {
    my ($self, $node) = @_;
    die 'Adding document fragments with addSibling not yet supported!' if kind($node) == FRAGMENT;
    return XML::LibXML::Element::setAttributeNode(parent($self), $node) // $node
        if kind($node) == ATTRIBUTE && parent($self);
    set_aside($self) unless parent($self);
    if (kind($self) == TEXT && kind($node) == TEXT && !is_same($self, $node)) {
        append_content($self, text($node));
        set_aside($node);
        return $self;
    }
    return place(parent($self), $node, undef, 'addSibling');
}

sub add_child {
    my ($self, $node) = @_;
    die 'Adding document fragments with addChild not supported!' if kind($node) == FRAGMENT;
    die 'addChild: HIERARCHY_REQUEST_ERR'                        if is_document($node);
    return place($self, $node, undef, 'addChild')                if kind($node) != ATTRIBUTE;
    XML::LibXML::Element::setAttributeNodeNS($self, $node);
    return $node;
}

sub rename_node {
    my ($self, $name) = @_;
    check_name($name);
    set_name($self, defined uri($self) ? $name =~ s/\A[^:]*://r : $name);
}

sub top_of {
    my $node = shift;
    $node = parent($node) while parent($node);
    return $node;
}

sub has_local_name { my $kind = &kind; $kind == ELEMENT || $kind == ATTRIBUTE || $kind == 15 || $kind == 16 }

methods(
    '::Node',
    'nodeName getName'                    => \&qualified_name,
    'localname getLocalName localName'    => sub { &has_local_name ? &name : undef },
    'prefix getPrefix'                    => \&prefix,
    'namespaceURI getNamespaceURI'        => \&uri,
    'nodeType getType'                    => \&kind,
    'parentNode getParentNode'            => \&parent,
    'nextSibling getNextSibling'          => \&following,
    'previousSibling getPreviousSibling'  => \&previous,
    'firstChild getFirstChild'            => \&first,
    'lastChild getLastChild'              => \&last_child,
    'ownerDocument getOwnerDocument'      => \&document,
    'ownerNode getOwner getOwnerElement'  => \&top_of,
    'nodeValue getValue getData'          => sub { in_encoding($_[0], content($_[0]), $_[1]) },
    'string_value to_literal textContent' => sub { $_[1] ? in_encoding($_[0], text($_[0]), 1) : &text },
    'toString serialize'                  => sub { in_encoding($_[0], serialize_node($_[0], $_[1] // 0), $_[2]) },
    '_childNodes getChildnodes'           =>
        sub { my @all = $_[1] ? grep !is_blank($_), &children : &children; wantarray ? @all : @all + 0 },
    '_attributes getAttributes' => sub { my @all = (&attributes, &declarations); wantarray ? @all : @all + 0 },
    'getNamespaces namespaces'  => sub { &declarations },
    'getNamespace localNamespace localNS' =>
        sub { defined uri($_[0]) ? XML::LibXML::Namespace->new(&uri, &prefix) : undef },
    'isSameNode isEqual'           => sub { &is_same ? 1 : 0 },
    'unbindNode unlink unlinkNode' => sub { set_aside($_[0]) unless &is_document || &kind == FRAGMENT; return },
    'setNodeName setName'          => \&rename_node,
    DESTROY                        => sub { },
    setRawName                     => \&set_name,
    unique_key                     => \&key,
    nodePath                       => \&path,
    line_number                    => \&line,
    baseURI                        => \&base,
    normalize                      => \&normalize,
    addChild                       => \&add_child,
    addSibling                     => \&add_sibling,
    to_number               => sub { text($_[0]) =~ /\A\s*(-?(?:\d+\.?\d*|\.\d+))\s*\z/ ? 0 + $1 : 9**9**9 / 9**9**9 },
    hasChildNodes           => sub { &first                                             ? 1      : 0 },
    hasAttributes           => sub { (() = &attributes)                                 ? 1      : 0 },
    firstNonBlankChild      => sub { skipping_blanks(&first,     \&following) },
    nextNonBlankSibling     => sub { skipping_blanks(&following, \&following) },
    previousNonBlankSibling => sub { skipping_blanks(&previous,  \&previous) },
    lookupNamespaceURI      => sub { my $found = namespace_for_prefix($_[0], $_[1]); $found && $found->declaredURI },
    lookupNamespacePrefix   =>
        sub { my $found = length $_[1] ? &namespace_for_uri : undef; $found && ($found->declaredPrefix // '') },
    setBaseURI => sub {
        &is_document ? property($_[0], url => $_[1]) : &kind == ELEMENT && $_[0]->setAttribute('xml:base', $_[1]);
        return
    },
    cloneNode    => sub { my $copy = copy($_[0], $_[0], $_[1] // 0); $copy && set_aside($copy) },
    appendChild  => sub { refuses(@_[ 0, 1 ], 'appendChild') ? undef : place(@_[ 0, 1 ], undef, 'appendChild') },
    insertBefore => sub { place(@_[ 0 .. 2 ], 'insertBefore') },
    insertAfter  => sub {
        my ($self, $node, $after) = @_;
        die "insertAfter: NOT_FOUND_ERR\n" if $after && !is_same($self, parent($after));
        return place($self, $node, $after && following($after), 'insertAfter');
    },
    replaceNode  => sub { replace(@_[ 0, 1 ], 'replaceNode') },
    replaceChild => sub {
        my ($self, $new, $old) = @_;
        return undef if kind($new) != ELEMENT && refuses($self, $new, 'replaceChild');
        return is_same($self, parent($old)) ? replace($old, $new, 'replaceChild') : undef;
    },
    removeChild      => sub { kind($_[1]) != ATTRIBUTE && is_same($_[0], parent($_[1])) ? set_aside($_[1]) : undef },
    removeChildNodes => sub {
        my $fragment = create($_[0], FRAGMENT, '');
        kind($_) == DTD ? remove($_) : insert($fragment, $_) for &children;
        return
    },
    _getChildrenByTagNameNS => sub {
        my ($self, $uri, $name) = @_;
        my @found = grep {
                   ($name eq '*' ? kind($_) == ELEMENT : (name($_) // '') eq $name)
                && (($uri // '') eq '*' || (uri($_) // '') eq ($uri // ''))
        } children($self);
        return wantarray ? @found : scalar @found;
    },
);

sub splice_text {
    my ($self, $offset, $length, $new) = @_;
    my $text = text($self);
    return if $offset < 0 || $length < 0;
    substr $text, $offset < length $text ? $offset : length $text, $length, $new // '';
    utf8::upgrade($text);
    set_content($self, $text);
    return;
}

sub constructor {
    my $kind = shift;
    return sub { create(undef, $kind, '', $_[1]) };
}

sub set_data { set_content($_[0], $_[1] // '') }

methods(
    '::Text',
    new           => constructor(TEXT),
    data          => \&XML::LibXML::Node::nodeValue,
    setData       => \&set_data,
    appendData    => sub { append_content($_[0], $_[1] // '') },
    insertData    => sub { splice_text(@_[ 0, 1 ],   0, $_[2]) },
    deleteData    => sub { splice_text(@_[ 0 .. 2 ], '') },
    replaceData   => sub { splice_text(@_) if $_[1] < length text($_[0]); return },
    substringData =>
        sub { $_[1] >= 0 && $_[2] >= 0 && $_[1] <= length text($_[0]) ? substr text($_[0]), $_[1], $_[2] : undef },
);
methods('::Comment',          new      => constructor(COMMENT));
methods('::CDATASection',     new      => constructor(CDATA));
methods('::DocumentFragment', new      => constructor(FRAGMENT));
methods('::PI',               _setData => \&set_data);

methods(
    '::Namespace',
    new => sub { my $parts = [ $_[1], length $_[2] ? $_[2] : undef ]; defined $_[1] ? bless \$parts, $_[0] : undef },
    'declaredURI value nodeValue getData getValue value2 href' => sub { ${ $_[0] }->[0] },
    'declaredPrefix localname getLocalName'                    => sub { ${ $_[0] }->[1] },
    'nodeType getType'                                         => sub { 18 },
    unique_key                                                 => sub { join '|', map $_ // '', reverse @${ $_[0] } },
    _isEqual                                                   =>
        sub { UNIVERSAL::isa($_[1], 'XML::LibXML::Namespace') && $_[0]->unique_key eq $_[1]->unique_key ? 1 : 0 },
);

