use v5.36;
no warnings 'utf8';

# Each part goes past several blocks, so that the quick paths and the general ones take turns.
open my $out, '>', 'lines' or die $!;
print $out $_, ' ', $_ / 4, " \t", 'x' x ($_ % 90), ",,\xC3\xA9,,\n" for 1 .. 3000;
{ local ($,, $\) = ('|', "!\n"); print $out 1, 'two', 3.5 }
say $out 'last';
close $out;
say -s 'lines';

for my $layer (':raw', ':utf8') {
    open my $in, "<$layer", 'lines' or die $!;
    my ($line, @words, @kept, $length, $count);
    while ($line = <$in>) {
        push @kept, $line, \$words[0] if $. % 1000 == 0;
        chomp $line;
        @words = split ' ', $line;
        ($length, $count) = ($length // 0, $count // 0);
        $length += length for @words;
        @words = split /,/, $words[-1];
        $count += @words;
    }
    say "$. $length $count ", join '/', map ref ? length $$_ : length, @kept;
}

my @fields = (bless([], 'Noisy'), 1);
sub Noisy::DESTROY { say 'destroyed' }
for ('a b', '', ' ', "\x85 \xA0c", 'z' x 64, ('y' x 63 . ' ') x 2) {
    @fields = split;
    say scalar @fields, ':', join ',', map length, @fields;
}

for my $text ('banana', 'a' x 130) {
    say join ' ', map { length } $text =~ s/a/o/gr, $text =~ s/a//gr, $text =~ s/an/AN/gr, $text =~ s/aa/xyz/gr, $`;
}
$_ = 'banana';
say s/a/<>/g, " $_ $-[0]";
