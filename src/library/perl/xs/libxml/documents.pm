package XML::LibXML::_Tree;

# The methods of documents and DTDs.

use strict;

sub create_loose { set_aside(&create) }

sub create_element_in {
    my ($self, $uri, $name) = @_;
    return create_loose($self, ELEMENT, $name) unless length $uri;
    my ($prefix, $local) = split_name($name);
    my $element = create_loose($self, ELEMENT, $local);
    set_namespace($element, $uri, $prefix);
    return $element;
}

sub create_attribute {
    my ($self, $uri, $name, $value) = @_;
    check_name($name);
    return create($self, ATTRIBUTE, $name, $value) unless length $uri;
    my $root = root_element($self) or die "can't create a new namespace on an attribute!";
    my ($prefix, $local) = split_name($name);
    my $known = namespace_for_uri($root, $uri);
    $known ? $prefix = $known->declaredPrefix : declare($root, $uri, $prefix) || return undef;
    my $attribute = create($self, ATTRIBUTE, $local, $value);
    set_namespace($attribute, $uri, $prefix);
    return $attribute;
}

sub root_element {
    my $node = first($_[0]);
    $node = following($node) while $node && kind($node) != ELEMENT;
    return $node;
}

sub set_internal_subset {
    my ($self, $dtd) = @_;
    die 'lost DTD node' unless ref $dtd;
    my $old = subset($self, 0);
    place($self, $dtd, $old // first($self), 'setInternalSubset');
    return $dtd;
}

sub set_external_subset {
    my ($self, $dtd) = @_;
    die 'lost DTD node' unless ref $dtd;
    remove($_) for subset($self, 1) // ();
    set_subset($self, own_dtd($self, $dtd));
    return $dtd;
}

sub remove_subset {
    my $dtd = &subset or return undef;
    return set_aside($dtd);
}

sub document_text {
    my ($self, $indents) = @_;
    my $dtd  = $XML::LibXML::skipDTD && subset($self, 0);
    my $next = $dtd                  && following($dtd);
    remove($dtd) if $dtd;
    my $text = serialize_document($self, $indents // 0, 0);
    insert($self, $dtd, $next) if $dtd;
    return $text;
}

sub write_file {
    my ($self, $file, $indents) = @_;
    my $text = document_text($self, $indents);
    if (property($self, 'compression') > 0) {
        require IO::Compress::Gzip;
        IO::Compress::Gzip::gzip(\"$text", \$text, Level => property($self, 'compression'));
    }
    local ($\, $,);
    return print STDOUT $text if $file eq '-';
    open my $out, '>:raw', $file or die "I/O error : $!";
    print {$out} $text and close $out or die "I/O error : $!";
    return 1;
}

sub check_portable {
    my ($verb, $node) = @_;
    die "Can't $verb Documents!" if is_document($node);
    die "Can't $verb DTD nodes"  if kind($node) == DTD;
}

methods(
    '::Document',
    'createDocument new' => sub {
        my (undef, $version, $encoding) = @_;
        my $self = new_document();
        property($self, version  => $version) if defined $version;
        property($self, encoding => $encoding);
        return $self;
    },
    'URI documentURI'                      => sub { property($_[0], 'url') },
    'encoding getEncoding xmlEncoding'     => sub { property($_[0], 'encoding') },
    'version getVersion xmlVersion'        => sub { property($_[0], 'version') },
    'standalone xmlStandalone'             => sub { property($_[0], 'standalone') },
    'documentElement getDocumentElement'   => \&root_element,
    'getElementById getElementsById'       => \&element_with_id,
    'toStringHTML serialize_html'          => sub { serialize_document($_[0], 0, 1) },
    'createProcessingInstruction createPI' => sub { create_loose($_[0], INSTRUCTION, @_[ 1, 2 ]) },
    compression                            => sub { property($_[0], 'compression') },
    setURI                                 => sub { property($_[0], url => $_[1]); return },
    setEncoding                            => sub { property($_[0], encoding => $_[1]); return },
    setVersion                             => sub { property($_[0], version => $_[1]); return },
    setCompression => sub { property($_[0], compression => $_[1] < 0 ? 0 : $_[1] > 9 ? 9 : $_[1]); return },
    setStandalone  => sub { property($_[0], standalone => ($_[1] // 0) <=> 0); return },
    _toString      => \&document_text,
    toFile         => \&write_file,
    toFH           => sub {
        my $text = document_text(@_[ 0, 2 ]);
        XML::LibXML::__write($_[1], $text, length $text) ? length $text : -1
    },
    createElement          => sub { check_name($_[1]); create_loose($_[0], ELEMENT, $_[1]) },
    createRawElement       => sub { length $_[1] ? create_loose($_[0], ELEMENT, $_[1]) : die 'bad name' },
    createElementNS        => sub { check_name($_[2]); &create_element_in },
    createRawElementNS     => sub { check_name($_[2]); &create_element_in },
    createTextNode         => sub { create_loose($_[0], TEXT,      '', $_[1] // '') },
    createComment          => sub { create_loose($_[0], COMMENT,   '', $_[1] // '') },
    createCDATASection     => sub { create_loose($_[0], CDATA,     '', $_[1] // '') },
    createEntityReference  => sub { create_loose($_[0], REFERENCE, $_[1]) },
    createDocumentFragment => sub { create($_[0], FRAGMENT, '') },
    createAttribute        => sub { create_attribute($_[0], undef, @_[ 1, 2 ]) },
    createAttributeNS      => \&create_attribute,
    createDTD              => sub { defined $_[1] ? &create_dtd                             : undef },
    createInternalSubset   => sub { defined $_[1] ? set_internal_subset($_[0], &create_dtd) : undef },
    createExternalSubset   => sub { defined $_[1] ? set_external_subset($_[0], &create_dtd) : undef },
    internalSubset         => sub { subset($_[0], 0) },
    externalSubset         => sub { subset($_[0], 1) },
    setInternalSubset      => \&set_internal_subset,
    setExternalSubset      => \&set_external_subset,
    removeInternalSubset   => sub { remove_subset($_[0], 0) },
    removeExternalSubset   => sub { remove_subset($_[0], 1) },
    _setDocumentElement => sub { kind($_[1]) == ELEMENT ? &insert : die 'setDocumentElement: ELEMENT node required' },
    importNode          => sub {
        check_portable(import => $_[1]);
        my $copy = copy(@_[ 1, 0 ], 1);
        kind($copy) == FRAGMENT ? $copy : set_aside($copy)
    },
    adoptNode =>
        sub { check_portable(adopt => $_[1]); adopt(@_[ 1, 0 ]); kind($_[1]) == FRAGMENT ? $_[1] : set_aside($_[1]) },
    cloneNode     => sub { copy(@_[ 0, 0 ], $_[1] // 0) },
    indexElements => \&index_elements,
    is_valid      => sub { my $status = &validate_with_dtd; take_errors();           $status },
    validate      => sub { my $status = &validate_with_dtd; report($status ? 1 : 0); $status },
);

sub new_dtd {
    my $dtd = &parse_dtd;
    report(0);
    return $dtd;
}

methods(
    '::Dtd',
    'new parse_uri'        => sub { new_dtd(undef, @_[ 1, 2 ]) },
    'systemId getSystemId' => sub { property($_[0], 'system') },
    'publicId getPublicId' => sub { property($_[0], 'public') },
    parse_string           => sub { new_dtd($_[1] // '') // die 'no DTD parsed!' },
);

