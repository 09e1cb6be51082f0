use strict;
use warnings;

# Keys that differ only in their zero bytes, or only after eight of them.
my %seen = map { ("\0" x $_ => 1, "\0" x $_ . 'a' => 1, 'a' . "\0" x $_ => 1) } 0 .. 20;
$seen{ pack 'QQ', 0, $_ }++ for 1 .. 200_000;
print scalar(keys %seen), "\n";

my $text = 'The Quick-Brown@Fox[`Jumps]{Over}';
for my $length (0, 1, 2, 7, 8, 9, 15, 16, 17) {
    my $part = substr $text, 2, $length;
    my %key  = (lc $part => $length);
    utf8::upgrade(my $wide = $part);
    print lc $part, '|', uc $part, '|', $key{ lc $wide }, "\n";
}

substr $text, 0, 10, '';
print join('|', sort map { substr $text, 0, $_ } 17, 3, 16, 0, 18), "\n";
print join('|', map { tr/\0/0/r } sort "a\0", 'a', "a\0\0", "\0"), "\n";
print join('|', map { $_ + 0 } qw(0 7 007 12345678 123456789 99999999 -5 1.5 1e3)), "\n";

for my $line ('a b', " a\tb ", '', '  ', "x\x0by\n") {
    my @fields = split /\s+/, $line;
    print scalar @fields, ':', join('|', @fields), ':', join('|', split /\s+/, $line, -1), "\n";
}
print -15 =~ /^-(\d)/ ? "$1\n" : "no match\n";
