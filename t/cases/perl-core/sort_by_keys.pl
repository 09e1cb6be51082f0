# Comparators that are sorted by keys give what running them would give.
use strict;
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ (?:\$\S+ )?in .*//sr, "\n" };

my @staff = map { { id => $_, age => $_ * 7 % 5, name => ('bo', 'Al', "\x{e9}a", "\x{100}", 'al')[$_ * 3 % 5], tags => [1 .. $_ % 3] } } 1 .. 12;
sub ids { print join(' ', map { $_->{id} } @_), "\n" }

ids sort { $b->{age} <=> $a->{age} } @staff;
ids sort { $a->{name} cmp $b->{name} or $b->{id} <=> $a->{id} } @staff;
ids sort { lc $a->{name} cmp lc $b->{name} || @{ $b->{tags} } <=> @{ $a->{tags} } } grep { $_->{name} lt 'c' } @staff;
ids sort { $a->{id} % 4 <=> $b->{id} % 4 } reverse @staff;
ids sort { $a->{age} <=> $b->{id} % 5 } @staff[0, 1];

my %rank = (low => 1, mid => '2.5', high => 10, same => 1.0);
sub by_rank { return $rank{$b} <=> $rank{$a} || $a cmp $b }
my $by_length = sub { length $a <=> length $b or $b cmp $a };
print join(' ', sort by_rank keys %rank), "\n";
print join(' ', sort $by_length keys %rank), "\n";

print join(' ', sort { $a <=> $b } 3, '-1.5', -0.0, 0, 1e20, -7, 9007199254740993, 9007199254740992), "\n";
print join(' ', sort 'prefix-same-b', 'prefix-same-a', 10, 9, 1.5, '', "a\0", 'a'), "\n";
print join(' ', sort { $rank{$a} <=> $rank{$b} } 'low', 'none'), "\n";

package Reversed { use overload '<=>' => sub { $_[1][0] <=> $_[0][0] } }
print join(' ', map { $_->[0] } sort { $a <=> $b } map { bless [$_], 'Reversed' } 1 .. 3), "\n";

my @numbers = (3, 1, 2);
$_ *= 10 for (sort { $a <=> $b } @numbers)[0];
print "@numbers\n";
