use strict;
use warnings;

package PerlIO::via::Rot13 {
    sub rotated { $_[0] =~ tr/A-Za-z/N-ZA-Mn-za-m/r }
    sub PUSHED  { $_[1] eq 'a' ? -1 : bless [], $_[0] }
    sub FILL    { my $line = readline $_[1]; defined $line ? rotated($line) : undef }
    sub WRITE   { print { $_[2] } rotated($_[1]); length $_[1] }
    sub SEEK    { seek($_[3], $_[1], $_[2]) ? 0 : -1 }
    sub TELL    { tell $_[1] }
    sub CLOSE   { print "closed\n"; 0 }
}

{
    open my $out, '>:via(Rot13):encoding(UTF-8)', 'secret' or die $!;
    print join(' ', PerlIO::get_layers($out)), "\n";
    print $out "caf\xE9\nsecond\n";
}
open my $raw, '<', 'secret' or die $!;
print unpack('H*', scalar <$raw>), "\n";

open my $in, '<:via(Rot13)', 'secret' or die $!;
my @lines = <$in>;
print "$. lines, to ", tell $in, ": $lines[1]";
seek $in, 6, 0;
read $in, my $start, 3;
print "$start\n";
close $in;

print open(my $more, '>>:via(Rot13)', 'new') ? "opened\n" : "refused\n";
print -e 'new' ? "created\n" : "untouched\n";
