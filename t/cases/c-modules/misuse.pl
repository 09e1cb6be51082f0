# needs: DBD::SQLite Net::SSLeay XML::LibXML XML::Parser
# What would be a use after free in C is an error. The expected output is perlite's own.
use strict; use warnings; use DBI; use Net::SSLeay; use XML::LibXML; use XML::Parser;
sub refused { print eval { $_[0]->(); 1 } ? 'allowed' : $@ =~ s/ at \S+ line.*//sr =~ s/'\d+'/N/r, "\n" }

my $context = Net::SSLeay::CTX_new();
Net::SSLeay::CTX_free($context) for 1, 2;
refused(sub { Net::SSLeay::new($context) });
refused(sub { Net::SSLeay::X509_get_version(12345) });
my $certificate = Net::SSLeay::X509_new();
my $name        = Net::SSLeay::X509_get_subject_name($certificate);
Net::SSLeay::X509_free($certificate);
refused(sub { Net::SSLeay::X509_NAME_entry_count($name) });

my $dbh = DBI->connect('dbi:SQLite::memory:', '', '', { RaiseError => 1, PrintError => 0 });
my $sth;
$dbh->sqlite_create_function(meddle => 1, sub { $_[0] ? $dbh->disconnect : $sth->execute(0) });
$sth = $dbh->prepare('SELECT meddle(0 + ?)');
refused(sub { $sth->execute($_) }) for 0, 1;

my $document = XML::LibXML->load_xml(string => '<a><b/><b/></a>');
my $xpath    = XML::LibXML::XPathContext->new($document);
$xpath->registerFunction(steal => sub { XML::LibXML::Element->new('thief')->appendChild($_[0][0]) });
refused(sub { $xpath->findnodes('//b[steal(.)]') });
refused(sub { XML::LibXML::Node::nodeName(bless \(my $forged = 12345), 'XML::LibXML::Element') });

refused(sub { XML::Parser->new(Handlers => { Start => sub { $_[0]->parse_more('<b/>') } })->parse_start->parse_more('<a>') });
