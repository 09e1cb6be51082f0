package XML::LibXML::_Tree;

# SAX events. The document is parsed whole, and then walked.

use strict;

sub sax_name {
    my $node = shift;
    return (
        Name         => qualified_name($node),
        LocalName    => name($node),
        Prefix       => prefix($node) // '',
        NamespaceURI => uri($node)    // ''
    );
}

sub sax_attributes {
    my ($element, %attributes) = shift;
    for my $declaration (declarations($element)) {
        my ($uri, $prefix) = @$$declaration;
        my %names =
            defined $prefix
            ? (
            Name         => "xmlns:$prefix",
            LocalName    => $prefix,
            Prefix       => 'xmlns',
            NamespaceURI => 'http://www.w3.org/2000/xmlns/'
            )
            : (Name => 'xmlns', LocalName => 'xmlns', Prefix => '', NamespaceURI => '');
        $attributes{"{$names{NamespaceURI}}$names{LocalName}"} = { %names, Value => $uri };
    }
    $attributes{ '{' . (uri($_) // '') . '}' . name($_) } = { sax_name($_), Value => text($_) }
        for attributes($element);
    return \%attributes;
}

sub sax_walk {
    my ($handler, $locator, $node) = @_;
    my $kind = kind($node);
    $locator->{LineNumber} = line($node) if line($node) > 0;
    if ($kind == ELEMENT) {
        my @mappings = map +{ NamespaceURI => $$_->[0], Prefix => $$_->[1] // '' }, declarations($node);
        $handler->start_prefix_mapping({%$_}) for @mappings;
        $handler->start_element({ sax_name($node), Attributes => sax_attributes($node) });
        sax_walk($handler, $locator, $_) for children($node);
        $handler->end_element({ sax_name($node) });
        $handler->end_prefix_mapping($_) for @mappings;
    }
    elsif ($kind == CDATA) {
        $handler->start_cdata({});
        $handler->characters({ Data => text($node) });
        $handler->end_cdata({});
    }
    elsif ($kind == DTD) {
        $handler->start_dtd(
            {
                Name     => name($node),
                PublicId => property($node, 'public') // '',
                SystemId => property($node, 'system') // ''
            }
        );
        $handler->end_dtd({});
    }
    elsif ($kind == TEXT || $kind == REFERENCE) { $handler->characters({ Data => text($node) }) }
    elsif ($kind == COMMENT)                    { $handler->comment({ Data => text($node) }) }
    elsif ($kind == INSTRUCTION) { $handler->processing_instruction({ Target => name($node), Data => text($node) }) }
}

# The Perl half ends the document itself.
sub sax_events {
    my ($self, $top) = @_;
    require XML::SAX::Base;
    my $handler = $self->{HANDLER};
    $handler = XML::SAX::Base->new(Handler => $handler) unless UNIVERSAL::isa($handler, 'XML::SAX::Base');
    my $locator = { LineNumber => 1, ColumnNumber => 1 };
    if (is_document($top)) {
        my ($version, $encoding) = map property($top, $_), qw(version encoding);
        @$locator{qw(XMLVersion Encoding)} = ($version, $encoding);
        $handler->set_document_locator($locator);
        $handler->start_document({});
        $handler->xml_decl({ Version => $version, defined $encoding ? (Encoding => $encoding) : () });
    }
    sax_walk($handler, $locator, $_) for children($top);
    return 0;
}

sub sax_failure {
    my ($self, $error) = @_;
    if (ref $error && $self->{HANDLER}->can('fatal_error')) {
        XML::LibXML::_SAXParser::fatal_error($self, $error->message, $error->line, $error->column);
    }
    die $error;
}

for my $source (qw(string fh file xml_chunk)) {
    my $parse = XML::LibXML->can("_parse_$source");
    methods(
        '',
        "_parse_sax_$source" => sub {
            sax_events($_[0], eval { &$parse } // sax_failure($_[0], $@))
        }
    );
}
methods('', _end_sax_push => sub { sax_events($_[0], XML::LibXML::_end_push(@_[ 0, 1 ])) });

