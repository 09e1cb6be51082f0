use strict;
use warnings;

package Doubled {
    use parent 'Encode::Encoding';
    __PACKAGE__->Define('doubled');

    sub needs_lines { 1 }
    sub encode      { my $bytes = $_[1] =~ s/(\w)/$1$1/gr; $_[1] = '' if $_[2]; $bytes }
    sub decode      { my $text  = $_[1] =~ s/(\w)\1/$1/gr; $_[1] = '' if $_[2]; $text }
}

open my $out, '>:encoding(doubled)', 'text' or die $!;
print $out "one\n", 'tw';
print $out "o\n";
close $out or die $!;

for my $layer (':raw', ':encoding(doubled)') {
    open my $in, "<$layer", 'text' or die $!;
    print <$in>;
}
