# needs: XML::LibXML
use strict; use warnings; use XML::LibXML; use XML::LibXML::Reader;
binmode STDOUT, ':encoding(UTF-8)';
my $xml = '<shop xmlns:p="urn:price"><item id="a"><p:cost>2</p:cost></item><item id="b">caf&#233;<p:cost>3</p:cost></item></shop>';

my $cost = do {
    my $document = XML::LibXML->load_xml(string => $xml);
    my $context  = XML::LibXML::XPathContext->new($document);
    $context->registerNs(m => 'urn:price');
    $context->registerFunction(twice => sub { 2 * $_[0] });
    print $context->findvalue('twice(sum(//m:cost))'), ' ', $document->findvalue('//item[@id="b"]/text()'), "\n";
    ($context->findnodes('//m:cost'))[1];
};
my $other = XML::LibXML::Document->new('1.0', 'UTF-8');
$other->setDocumentElement($other->createElement('total'));
$other->documentElement->appendChild($cost);
$cost->setAttributeNS('urn:unit', 'u:name', '<&">');
$cost->appendText(' & more');
$other->createElement('spare')->appendChild($other->createTextNode($_)) for 1 .. 500;
print $other->toString, $other->toStringC14N, "\n";
eval { $cost->appendChild($other->documentElement) } or print $@ =~ /(HIERARCHY_REQUEST_ERR)/, "\n";
eval { XML::LibXML->load_xml(string => "<a>\n<b></a>") } or print ref $@, ' at line ', $@->line, "\n";

open my $secret, '>', 'secret.txt' or die $!;
print $secret 'outside';
close $secret;
my $external = '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>';
for my $options ([], [ expand_entities => 0 ], [ load_ext_dtd => 0 ], [ ext_ent_handler => sub { 'supplied' } ]) {
    print XML::LibXML->load_xml(string => $external, @$options)->documentElement->toString, "\n";
}

my $schema = XML::LibXML::Schema->new(string => '<s:schema xmlns:s="http://www.w3.org/2001/XMLSchema"><s:element name="n" type="s:int"/></s:schema>');
print eval { $schema->validate(XML::LibXML->load_xml(string => "<n>$_</n>")); 1 } ? "valid\n" : "invalid\n" for 5, 'x';
my $reader = XML::LibXML::Reader->new(string => $xml);
print $reader->getAttribute('id'), ' ', $reader->copyCurrentNode(1)->textContent, "\n" while $reader->nextElement('item') > 0;
print XML::LibXML->load_html(string => '<p>one<p>two<br>')->findvalue('count(//p)'), "\n";

open my $file, '>', 'whole.xml' or die $!;
print $file $external;
close $file;
print XML::LibXML->new(ext_ent_handler => sub { 'supplied' })->parse_file('whole.xml')->documentElement, "\n";
my $latin = XML::LibXML::Document->new('1.0', 'ISO-8859-2');
print $latin->createTextNode("\xb1")->data, "\n";
