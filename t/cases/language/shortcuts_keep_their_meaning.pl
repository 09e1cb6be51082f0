use strict;
use warnings;
use List::Util qw(any first);

package Same { use overload '==' => sub { 1 }, 'eq' => sub { 1 }, fallback => 1 }
my ($list, $other, $object) = ([], [], bless {}, 'Same');
print join(',', map { $_ ? 1 : 0 } $list == $list, $list == $other, $list ne $other, $list eq "$list",
    $list == $list + 0, $list == $object, $object eq $list, qr/a/ eq qr/a/, qr/a/ == qr/a/), "\n";

my @array = 1 .. 5;
$#array--;
$#array = 5;
$#array = 2;
print "@array ", scalar(@array), "\n";
print +(1 .. 4)[-1], (sort { $b <=> $a } @array)[-1], scalar(() = (grep { 0 } @array)[-1]), "\n";

my @growing = 1 .. 3;
print first { $_ *= 2; $_ > 3 } @growing;
print " @growing ", (any { $_ == 7 } @growing) ? "yes\n" : "no\n";

print 'a' . 'b' . 1 . 2 . "\x{e9}" eq "ab12\xe9" ? "joined\n" : "broken\n";
{ use bytes; my $wide = "\x{263a}"; print length $wide, "\n" }
{ my $wide = "\x{263a}b"; print length $wide, "\n" }
{ use integer; my $half = 2.5; print -$half, "\n" }

# Small tables lose keys, take them back and outgrow their tags.
my %table;
for my $round (1 .. 30) {
    $table{"key$_"} = $_ for $round .. $round + $round % 11;
    delete $table{"key$_"} for $round - 12 .. $round + 1;
    print scalar(grep { exists $table{"key$_"} } 1 .. 50) == keys %table ? '.' : '!';
}
print "\n";

sub pair { local $_ = 1; my @given = splice @_; return @given }
print join('|', pair(), pair(1), pair(2, 3), scalar pair(4, 5, 6)), "\n";
