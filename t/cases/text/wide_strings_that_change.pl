# What is remembered of a long wide string stays true as the string changes.
use strict;
use warnings;

my $seed = 7;
sub random { $seed = ($seed * 1103515245 + 12345) % 2147483648; return ($seed >> 8) % $_[0] }

my @alphabet = ('a', 'b', "\x{e9}", "\x{100}", "\x{20ac}", "\x{1f600}");
for my $start (['a', 'b'], \@alphabet) {
    my @model = map { $start->[random(scalar @$start)] } 1 .. 150;
    my $text  = join '', @model;
    utf8::upgrade($text);
    my ($wrong, $copy) = (0);
    for my $step (1 .. 3_000) {
        my @new = map { $alphabet[random($step < 200 ? 2 : 6)] } 1 .. random(4);
        my ($kind, $at) = (random(5), random(4) ? random(@model - 4) : 0);
        if ($kind == 0) { $text .= join '', @new; push @model, @new }
        if ($kind == 1) { substr($text, $at, 2) = join '', @new; splice @model, $at, 2, @new }
        if ($kind == 2) { substr $text, $at, 1, join '', @new; splice @model, $at, 1, @new }
        if ($kind == 3) { chop $text; pop @model }
        if ($kind == 4) { $copy = $text }
        $at = random(scalar @model);
        $wrong++ if length $text != @model || substr($text, $at, 1) ne $model[$at];
    }
    print length $text, " characters, $wrong wrong, ", $text eq join('', @model) ? 'same' : 'different', "\n";
}
