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

my ($text, %page) = ('a');
$page{text} = 'b';
for my $round (1, 2) {
    my $copy = $text;
    $text       = "$text-$round" . $text;
    $page{text} = $page{text} . $round . $page{text};
    show $copy, $text, $page{text};
}

for my $case ([1, 1], [1, 3, 'x'], [1, 0, 'x', 'y'], [5, 2], [5, 1, 'x', 'y'], [0, 7], [3, 1, 'x']) {
    my ($offset, $length, @inserted) = @$case;
    my @items = 1 .. 7;
    show splice(@items, $offset, $length, @inserted), '/', @items;
}

my $buffer = join '', 'a' .. 'z';
substr($buffer, 0, 5, '-'), $buffer .= '+' while length $buffer > 8;
show $buffer;

sub doubled { $_ *= 2 for @_; return }
sub consumed { my $count = 0; for (@_) { $count++; shift } return $count }
my @numbers = (1, 2);
doubled(@numbers);
show @numbers, consumed(1 .. 4);

# Enough rounds for the patterns to become native code.
my @groups;
for (1 .. 100) {
    'outer' =~ /(o\w+)/;
    if (@numbers) { 'inner' =~ /(i\w+)(x)?/ and @groups = ($1, $2) }
    push @groups, $1;
}
show @groups;

my @items = (1, 2, 3);
show map { $_ + $items[-1]++ } grep { $_ > 1 } @items;
show ref([] =~ s/none//r), do { no warnings; undef =~ s/x/y/r };
