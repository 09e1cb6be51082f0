use strict;
use warnings;

for my $round (1 .. 4) {
    our $victim = eval 'sub { my ($n, $last) = @_; my $sum = 0; for my $i (1 .. $n) { $sum += $i } $last->(); $sum }';
    $victim->(30_000, sub { });
    print $victim->(30_000, sub { undef $victim }), "\n";
    $victim = eval 'sub { for my $i (1 .. 60_000) { main::fail() if $i == 60_000 } }';
    eval { $victim->() };
    print $@;
}

sub fail { undef our $victim; die "gone\n" }
