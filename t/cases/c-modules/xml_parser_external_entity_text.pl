# needs: XML::Parser
use XML::Parser;
my $handlers = { ExternEnt => sub { print join(' ', $_[0]->recognized_string, $_[0]->original_string), "\n"; '' } };
XML::Parser->new(Handlers => $handlers)->parse('<!DOCTYPE d [<!ENTITY part SYSTEM "part.xml">]><d>&part;</d>');
