# needs: PerlIO::utf8_strict
use strict; use warnings;
for ([ "caf\xc3\xa9\n" ], [ "\xc3" ], [ "\xc0\x80" ], [ "\xed\xa0\x80" ], [ "\xef\xbf\xbe" ], [ "\xef\xbf\xbe", '(allow_noncharacters)' ]) {
    my ($bytes, $options) = (@$_, '');
    open my $out, '>:raw', 'text' or die $!;
    print $out 'x' x 8191, $bytes;
    close $out;
    open my $in, "<:utf8_strict$options", 'text' or die $!;
    print eval { length <$in> } // $@ =~ s/ (?:<|at \S+ line).*//sr, "\n";
}
