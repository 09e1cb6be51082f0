# Each loop is long enough to be compiled, and then meets what its native step does not expect.
use strict;
use warnings;

my @numbers = 1 .. 30_000;
my ($sum, @kept) = 0;
for my $number (@numbers) {
    $sum += $number++;
    push @kept, \$number if $number % 10_000 == 0;
    pop @numbers         if $number == 25_000;
}
$$_ = 'kept' for @kept;
print "$sum @numbers[0, 9_998, 9_999, -1] ", scalar @numbers, "\n";

my $letters = 0;
for my $pass (1 .. 3_000) {
    $letters += length for split ' ', "one two $pass";
    $letters += length for qw(a bc);
    for my $word (map { "w$_" } 1 .. 3) { $word .= '!'; $letters += length $word }
}
print "$letters\n";

my @mixed = map { $_ % 5_000 ? $_ : $_ % 10_000 ? "${_}th" : [$_] } 1 .. 30_000;
print join(',', map { ref() ? "[@$_]" : $_ } grep { ref || /th/ } @mixed), "\n";
print scalar(grep { $_ } map { $_ % 3 ? $_ / 2 : $_ > 20_000 ? '0' : 0 } 1 .. 30_000), "\n";
print scalar(my @spread = map { $_ < 20_000 ? $_ : $_ % 2 ? () : ($_, $_, $_) } 1 .. 30_000), "\n";

my @changed = 1 .. 30_000;
my $odd     = grep { ($_ += 1) % 2 } @changed;
print "$odd @changed[0, -1]\n";

sub DESTROY { print "destroyed $_[0][0]\n" }
my @pair = ('outer', 'last');
for (@pair) {
    for (@pair) { my $object = bless [$_] }
    for (bless ['temporary']) { }
    print "still $_\n";
}

our $setting = 'global';
for my $pass (1 .. 2) {
    { local $setting = bless [$pass]; next if $pass == 1 }
    print "$setting\n";
}

sub ends_in_loop { for my $item (@_) { $sum += $item } }
ends_in_loop(1, 2) for 1 .. 10_000;
print scalar(() = ends_in_loop(1)), " $sum\n";

my ($edge, $crossed) = (9_223_372_036_854_775_807 - 20_000, 0);
for my $step (1 .. 30_000) { $crossed += ($edge + $step + 2) % 7; $crossed += (-$edge - $step - 3) < 0 }
print "$crossed\n";
