# Aligning and measuring count characters, however long a wide string has grown and however often it has been cut back.
use strict;
use warnings;

for my $template ('(W x!7)2000', '(W5 X!3)2000', '(W400 X301 x!11)20', '((W300 @270 x!13)3 X!17)9') {
    my $packed = pack $template, map { ($_ * 37) % 5000 } 1 .. 10_000;
    print join(' ', length $packed, unpack '%32W*', $packed), "\n";
}

my $text = "a\x{e9}\x{20ac}\x{1f600}" x 3000;
for my $template ('(W x!7 .*)1000', '(x300 X!7 . .2 .*)30', '((x290 .2 x!9)3 X500 .*)9') {
    my $sum = 0;
    $sum += $_ for unpack $template, $text;
    print "$sum\n";
}
