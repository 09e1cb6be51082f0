use strict;
use warnings;
use Encode 'encode';

my @lines = map "\x{3042}" x ($_ % 7) . "line $_\n", 1 .. 3000;
for my $name (qw(UTF-8 UTF-16LE UTF-32BE euc-jp shiftjis)) {
    open my $out, ">:encoding($name)", 'text' or die $!;
    print $out @lines;
    close $out;

    open my $in, "<:encoding($name)", 'text' or die $!;
    my ($offset, $wrong, @starts) = (0, 0, 0);
    while (my $line = <$in>) {
        $offset += length encode($name, $line);
        $wrong++ if tell($in) != $offset;
        push @starts, $offset;
    }
    seek $in, $starts[2500], 0;
    print "$name: $wrong wrong, ", scalar <$in> eq $lines[2500] ? "found again\n" : "lost\n";
}
