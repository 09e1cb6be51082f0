package XML::LibXML::_Tree;

# What the other parts share, and then the parser's methods.

use strict;
no overloading;

sub ELEMENT ()     { 1 }
sub ATTRIBUTE ()   { 2 }
sub TEXT ()        { 3 }
sub CDATA ()       { 4 }
sub REFERENCE ()   { 5 }
sub INSTRUCTION () { 7 }
sub COMMENT ()     { 8 }
sub FRAGMENT ()    { 11 }
sub DTD ()         { 14 }

sub is_document { my $kind = &kind; $kind == 9 || $kind == 13 }

# Gives each sub to a class, under each of the names in its key.
sub methods {
    my ($class, %methods) = @_;
    no strict 'refs';
    for my $names (keys %methods) {
        *{"XML::LibXML${class}::$_"} = $methods{$names} for split ' ', $names;
    }
}

# Dies of the errors of the last call, or if $recovers is 1 warns of them.
sub report {
    my ($recovers, @errors) = (shift, @_, take_errors());
    return unless @errors;
    my $error;
    $error = XML::LibXML::Error::_callback_error(bless($_, 'XML::LibXML::LibError'), $error) for @errors;
    return if !defined $error || $recovers && $recovers != 1;
    return $recovers ? XML::LibXML::Error::_report_warning($error) : XML::LibXML::Error::_report_error($error);
}

for my $field (qw(domain code line num1 num2 level message file str1 str2 str3)) {
    methods('::LibError', $field => sub { $_[0]{$field} });
}
sub XML::LibXML::LibError::context_and_column { @{ $_[0] }{qw(context column)} }

sub INPUT_OUTPUT ()     { 8 }            # a domain of errors
sub RECOVER ()          { 1 }
sub LOADS_DTD ()        { 4 }
sub NEEDS_LOADED_DTD () { 2 | 8 | 16 }

our $parser;                             # the one that is at work
our $is_opening; # whether the next thing that it loads is the document itself
my $global_loader;

sub options_of {
    my $options = $_[0]{XML_LIBXML_PARSER_OPTIONS} // 0;
    $options &= ~NEEDS_LOADED_DTD unless $options & LOADS_DTD;
    return $options;
}

sub recovery_of { $_[0]{XML_LIBXML_RECOVER} || 0 }

sub parse_xml {
    (local $parser, my ($text, $url)) = @_;
    local $is_opening = !defined $text;
    my $recovers = recovery_of($parser);
    my $document = parse($text, $url, undef, options_of($parser) | ($recovers ? RECOVER : 0), 0);
    my @errors   = take_errors();
    if (!$document && !defined $text && !grep $_->{domain} != INPUT_OUTPUT, @errors) {
        die qq{Could not create file parser context for file "$url": } . (-e $url ? 'Cannot be read' : $!) . "\n";
    }
    report($recovers, @errors);
    property($document, url => sprintf 'unknown-%x', key($document)) if $document && !length $url;
    return $document;
}

sub parse_html {
    (local $parser, my ($text, $url, $encoding, $options)) = @_;
    local $is_opening = !defined $text;
    $encoding //= 'UTF-8' if utf8::is_utf8($text);
    $options  //= 0;
    my $document = parse($text, $url, $encoding, $options, 1);
    report($options & RECOVER ? $options & 32 ? 2 : 1 : recovery_of($parser));
    property($document, url => $url // sprintf 'unknown-%x', key($document)) if $document;
    return $document;
}

sub slurp {
    my ($handle, $all, $count) = (shift // die(q{Can't use an undefined value as a symbol reference}), '');
    do {
        my $chunk = '';
        $count =
            ref $handle && UNIVERSAL::can($handle, 'read')
            ? $handle->read($chunk, 65536)
            : XML::LibXML::__read($handle, $chunk, 65536);
        die 'read error' unless defined $count;
        utf8::encode($chunk) if utf8::is_utf8($chunk);
        $all .= $chunk;
    } while $count;
    return length $all ? $all : die "Empty Stream\n";
}

sub text_of {
    use overloading;
    my $text = ref $_[0] eq 'SCALAR' ? ${ $_[0] } : $_[0];
    return length $text ? "$text" : die "Empty String\n";
}

sub parse_fragment {
    (local $parser, my ($text, $encoding)) = @_;
    $text = text_of($text);
    $text = XML::LibXML::Common::encodeToUTF8($encoding, $text) if defined $encoding && !utf8::is_utf8($text);
    my $document = parse("<fragment>$text</fragment>", undef, undef, options_of($parser), 0);
    report(0);
    die "_parse_xml_chunk: chunk parsing failed\n" unless $document;
    my $fragment = create(undef, FRAGMENT, '');
    insert($fragment, $_) for children(first($document));
    return $fragment;
}

sub push_text {
    (local $parser, my ($context, $text, $is_last)) = @_;
    my $is_good  = push_chunk($context, $text, $is_last);
    my $recovers = $is_last && $is_last > 1 ? 2 : recovery_of($parser);
    report($recovers);
    die $is_last    ? "no document found!\n" : "XML not well-formed in xmlParseChunk\n" unless $is_good || $recovers;
    return $is_last ? finish_push($context)  : 1;
}

sub load_entity {
    my $loader = $global_loader // (!$is_opening && $parser && $parser->{ext_ent_handler});
    $is_opening = 0;
    return undef unless $loader;
    use overloading;
    return '' . ($loader->(map $_ // '', @_) // '');
}

sub recode {
    my ($direction, $encoding, $text) = @_;
    return $text unless length $text;
    require Encode;
    my $codec = Encode::find_encoding($encoding) or die "unknown encoding '$encoding'";
    return $codec->decode($text, Encode::FB_CROAK()) if $direction eq 'decode';
    die 'string is not utf8!!' unless utf8::is_utf8($text);
    $codec = Encode::find_encoding('UTF-16LE') if $codec->name eq 'UTF-16';
    return $codec->name =~ /\Autf-?8/ ? $text : $codec->encode($text, sub { "&#$_[0];" });
}

methods(
    '',
    'LIBXML_VERSION'                              => sub { 0 + version() },
    'LIBXML_RUNTIME_VERSION'                      => \&version,
    'LIBXML_DOTTED_VERSION'                       => sub { join '.', map 0 + $_, version() =~ /\A(\d+)(\d\d)(\d\d)/ },
    'HAVE_STRUCT_ERRORS HAVE_SCHEMAS HAVE_READER' => sub { 1 },
    'HAVE_THREAD_SUPPORT INIT_THREAD_SUPPORT DISABLE_THREAD_SUPPORT' => sub { 0 },
    _parse_string      => sub { parse_xml($_[0], text_of($_[1]), $_[2] // '') },
    _parse_fh          => sub { parse_xml($_[0], slurp($_[1]),   $_[2]) },
    _parse_file        => sub { parse_xml($_[0], undef,          $_[1] // '') },
    _parse_html_string => sub { parse_html($_[0], text_of($_[1]), @_[ 2 .. 4 ]) },
    _parse_html_fh     => sub { parse_html($_[0], slurp($_[1]),   @_[ 2 .. 4 ]) },
    _parse_html_file   => sub {
        my $document = parse_html($_[0], undef, $_[1], @_[ 3, 4 ]);
        $document && defined $_[2] and property($document, url => $_[2]);
        $document
    },
    _parse_xml_chunk => \&parse_fragment,
    _start_push      =>
        sub { bless \start_push(options_of($_[0]) | (recovery_of($_[0]) ? RECOVER : 0)), 'XML::LibXML::ParserContext' },
    _push                 => sub { length $_[2] ? push_text(@_[ 0 .. 2 ], 0) : 0 },
    _end_push             => sub { push_text(@_[ 0, 1 ], '', $_[2] ? 2 : 1) },
    _load_entity          => \&load_entity,
    _externalEntityLoader => sub { (my $old, $global_loader) = ($global_loader, $_[0]); $old },
    load_catalog          => sub { length $_[1] ? load_catalog($_[1]) : die 'cannot load catalog' },
    _processXIncludes     => sub {
        (local $parser, my ($document, $options)) = @_;
        die "No document to process!\n" unless ref $document;
        my $count = include($document, $options // 0);
        report(recovery_of($parser));
        return $count < 0 ? die "unknown error during XInclude processing\n" : $count || 1;
    },
);

# The callbacks are always registered, and do nothing while the Perl half has none in its list.
methods('::InputCallback', 'lib_init_callbacks lib_cleanup_callbacks' => sub { });

methods(
    '::Common',
    encodeToUTF8   => sub { recode(decode => @_) },
    decodeFromUTF8 => sub { recode(encode => @_) },
);

