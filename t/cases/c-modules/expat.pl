# needs: XML::Parser
use strict; use warnings; use XML::Parser;
binmode STDOUT, ':encoding(UTF-8)';
open my $part, '>', 'part.xml' or die $!;
print $part '<inner>from a file</inner>';
close $part;

my %handlers = map { my $event = $_; $event => sub { shift; print join('|', $event, map $_ // 'undef', @_), "\n" } }
    qw(Start End Char Proc Comment Element Attlist Entity Doctype XMLDecl);
XML::Parser->new(Handlers => \%handlers)->parse(<<"XML");
<?xml version="1.0" encoding="ISO-8859-2"?>
<!DOCTYPE a [<!ELEMENT a (b|c)*><!ATTLIST a x CDATA "1"><!ENTITY part SYSTEM "part.xml">]>
<a><?pi data?><!-- note -->\xb1&part;</a>
XML

XML::Parser->new(Namespaces => 1, Handlers => { Start => sub { print $_[0]->namespace($_[1]) // 'none', " $_[1] ", $_[0]->depth, ' ', $_[0]->original_string, "\n" } })
    ->parse('<a xmlns:p="urn:p"><p:b  c="1"/></a>');
eval { XML::Parser->new->parse('<a><b></a>') } or print $@ =~ /(mismatched.*byte \d+)/, "\n";
eval { XML::Parser->new(Handlers => { Start => sub { die "stop at $_[1]\n" } })->parse('<a><b/></a>') } or print $@;
