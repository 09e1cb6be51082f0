use Encode qw(encode decode);
for my $name (qw(cp437 cp850 cp37 cp1047 iso-8859-9)) {
    open my $out, ">:encoding($name)", \my $bytes or die "$name: $!";
    print $out "A\xe9\n";
    close $out;
    open my $in, "<:encoding($name)", \$bytes;
    printf "%s %s %vd %s %vd\n", $name, unpack('H*', $bytes), scalar <$in>, unpack('H*', encode $name, "z\x{263a}"),
        decode($name, "\x80");
}
