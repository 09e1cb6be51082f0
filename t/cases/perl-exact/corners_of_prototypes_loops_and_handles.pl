sub optional ($;_) { scalar @_ }
$_ = 'topic';
print optional(1), "\n";

{ use feature 'bitwise'; printf "%vx\n", ~.22 }

eval { for my ($left, $right) (1) { $right = 2 } 1 } or print $@ =~ s/ at .*//r;

sub TIESCALAR { bless [] }
sub FETCH     { *STDOUT }
sub STORE     { }
tie my $tied, 'main';
my $fetched = $tied;
print -e \$tied ? "handle\n" : "name\n";

use re 'eval';
print join(' ', map { my $inner = $_; 'xab' =~ /(??{ $inner })/ ? $& : 'none' } qw(a a b c b)), "\n";

my $text = '  ';
pos $text = 1;
$_++ for pos $text || 0;
print pos $text, "\n";
