# needs: DBI DBD::SQLite
use strict; use warnings; use DBI ':sql_types';
binmode STDOUT, ':encoding(UTF-8)';
sub show { print join('|', map $_ // 'undef', @_), "\n" }
sub open_database { DBI->connect('dbi:SQLite:dbname=test.db', '', '', { RaiseError => 1, PrintError => 0, sqlite_unicode => 1 }) }

my $dbh = open_database();
$dbh->do('CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT UNIQUE, raw BLOB)');
my $insert = $dbh->prepare('INSERT INTO item (name, raw) VALUES (?, ?)');
$insert->bind_param(2, undef, SQL_BLOB);
$insert->execute($_, "\0\xff") for "Zo\x{eb}", "'); DROP TABLE item; --";

$dbh->begin_work;
$insert->execute('lost', undef);
$dbh->rollback;
eval { local $dbh->{ShowErrorStatement} = 1; $dbh->do('INSERT INTO item (id) VALUES (?)', undef, 1) };
show($dbh->err, $@ =~ s/ at \S+ line.*//sr);

my $select = $dbh->prepare_cached('SELECT id, name, hex(raw) AS raw FROM item ORDER BY id');
$select->execute;
$select->bind_columns(\my ($id, $name, $raw));
show($id, $name, $raw) while $select->fetch;
show(@{ $select->{NAME_uc} }, $select->rows);

package Longest { sub new { bless [''] } sub step { $_[0][0] = $_[1] if length $_[1] > length $_[0][0] } sub finalize { $_[0][0] } }
$dbh->sqlite_create_aggregate(longest => 1, 'Longest');
$dbh->sqlite_create_function(backwards => 1, sub { scalar reverse $_[0] });
$dbh->sqlite_create_function(refuse    => 0, sub { die "no way\n" });
show($dbh->selectrow_array('SELECT backwards(longest(name)), max(name REGEXP ?) FROM item', undef, '^Z'));
eval { $dbh->selectrow_array('SELECT refuse()') } or show($dbh->errstr);

$dbh->{HandleError} = sub { show('handled', $_[0]); 1 };
$dbh->do('SELECT * FROM nowhere');
$dbh->disconnect;
eval { $insert->execute('late', undef) } or show($insert->errstr);
show(open_database()->selectrow_array('SELECT count(*) FROM item'));

my $sponge = DBI->connect('dbi:Sponge:', '', '', { RaiseError => 1 })->prepare('rows', { rows => [ [ 1, 2 ] ], NAME => [qw(a b)] });
show(map { @$_{qw(a b)} } @{ $sponge->fetchall_arrayref({}) });

our $codes = [qw(007 x)];
$dbh = open_database();
$dbh->sqlite_create_module(perl => 'DBD::SQLite::VirtualTable::PerlData');
$dbh->do('CREATE VIRTUAL TABLE temp.code USING perl(name TEXT, colref="main::codes")');
$dbh->do("INSERT INTO code VALUES ('y')");
show(@{ $dbh->selectcol_arrayref("SELECT name FROM code WHERE name <> 'x'") }, scalar @$codes);
