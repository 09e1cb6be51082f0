use strict;
use warnings;
use feature 'say';
sub layers { say join ' ', PerlIO::get_layers(shift, @_) }
open my $file, '>:crlf:encoding(latin1)', 'f' or die $!;
layers($file);
binmode $file, ':pop';
layers($file);
binmode $file, ':raw:utf8';
layers($file, output => 1);
open my $memory, '<', \'text';
layers($memory);
{
    use open IN => ':crlf', OUT => ':utf8';
    BEGIN { say ${^OPEN} =~ tr/\0/|/r }
    open my $in, '<', 'f' or die $!;
    layers($in);
}
say PerlIO::Layer->find($_) ? "$_ is known" : "$_ is not" for qw(crlf nothing);
