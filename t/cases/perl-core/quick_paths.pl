# The edges of the fast paths: strings as numbers, computed containers, deletion, and returned lists.
use strict;
use warnings;
sub show { print join(' ', map { $_ // 'undef' } @_), "\n" }

my ($twelve, $half, $large, $true) = ('12', '0.5', 18446744073709551615, 1 == 1);
show $twelve * $half, $twelve % -5, $twelve | 1, $large - 1, $true + 1, $twelve eq 12, 9 lt $twelve;
show $twelve**2, $half**2, $twelve x 2, '-' x $twelve, $twelve . $half, length $twelve * 100;
{ use integer; show $large + 2, -7 / $twelve, 4611686018427387904 * $twelve }

my $tree = { list => [1, 2, 3], table => { a => 1, b => 2 }, scalar => \5 };
show scalar @{ $tree->{list} }, $#{ $tree->{list} }, pop @{ $tree->{list} }, shift @{ [7, 8] }, $tree->{list}['1'];
show ${ $tree->{scalar} } + 1, delete $tree->{table}{a}, delete $tree->{table}{a}, keys %{ $tree->{table} };
show shift @{ $tree->{new} }, ref $tree->{new}, ref $tree, ref $twelve, ref \$tree;

package Noisy { sub new { bless [ $_[1] ], $_[0] } sub DESTROY { print "destroyed $_[0][0]\n" } }
my %held = map { $_ => Noisy->new($_) } qw(a b);
delete $held{a};
show 'after the first';
show ref delete $held{b};
for my $item (Noisy->new('c')) { show 'inside' }
show 'after the loop';

package Wrapped { use overload '+' => sub { 1 }, fallback => 1 }
my $wrapped = bless { key => 'plain' }, 'Wrapped';
show $wrapped->{key} for 1, 2;
eval q{ package Wrapped; use overload '@{}' => sub { ['overloaded'] }; 1 } or die;
show $wrapped->[0], $wrapped->{key};

sub several { my ($first, @rest) = @_; return $first, @rest }
sub none { return }
show several(1, 2, 3), scalar several(4, 5), none(), scalar none();
