# One frame serves all the calls of a block, and a block that only looks is given copies.
use strict;
use warnings;
use List::Util qw(first any all none reduce reductions sum max min);

my @numbers = (1 .. 6);
print first(sub { $_ > 3 }, @numbers), ' ', (first { $_ > 9 } @numbers) // 'none', "\n";
print join(',', map { $_ ? 1 : 0 } (any { /5/ } @numbers), (all { $_ < 6 } @numbers), none { $_ == 7 } @numbers), "\n";

print "-- a block can change an item, and the item found is itself\n";
any { $_ *= 2; $_ > 4 } @numbers;
$_++ for first { $_ == 5 } @numbers;
print "@numbers\n";

print "-- looking through an undefined item makes a reference of it\n";
my @records = ({ id => 1 }, undef, { id => 3 });
my $found = first { ($_->{id} // 0) == 3 } @records;
print ref $records[1], " $found->{id}\n";

# The module that comes with perl lets these run on from one call to the next.
print "-- each call has its own variables, matches and locals\n";
our $level = 'outer';
my @closures;
'zz' =~ /(z)/;
any { my $own; $own .= $_; push @closures, sub { $own }; print $1; /(b)/; 0 } qw(a b c);
any { print " $level"; local $level = $_; 0 } qw(a b);
print ' ', map({ $_->() } @closures), " $1\n";

print "-- objects go at the end of each call\n";
package Noisy {
    use overload bool => sub { print 'bool '; $_[0][0] }, fallback => 1;
    sub DESTROY { print 'gone ' }
}
any { my $held = bless [0], 'Noisy'; print "$_ "; 0 } 1, 2;
my @objects = map { bless [$_], 'Noisy' } 0, 1;
print scalar(any { $_ } @objects), "\n";

print "-- nesting, recursion, return and die\n";
my $deep;
$deep = sub { ref $_ ? first(\&$deep, @$_) : $_ > 2 };
print scalar(@{ first(\&$deep, [1, [2]], [[0], [3], 1]) }), "\n";
print first(sub { for my $factor (2, 3) { return 0 unless $_ % $factor } 1 }, 2 .. 9), "\n";
print eval { first { die "at $_\n" if $_ == 2; 0 } 1 .. 3 } // $@;
print first(sub { eval { die }; $_ == 2 }, 1 .. 3), "\n";

print "-- folding\n";
print reduce(sub { $a . $b }, 'a' .. 'd'), ' ', reduce(sub { die }, 7), ' ', join(',', reductions { $a * $b } 1 .. 4), "\n";
print join(' ', @{ (reduce { [@$a, $b] } [], 1 .. 3) }), "\n";
print join(' ', sum(1, 2, 0.5, '3'), sum(2**62, 1, -1) > 0, max(3, 9, -2), min(3, 9, -2), max(2, '02', 1.5), min('01', 1)), "\n";
@objects = ();
print "\n";
