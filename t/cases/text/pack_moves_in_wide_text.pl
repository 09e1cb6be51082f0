# Moving back and forth counts characters, and does not count the whole string each time.
my $long = pack 'a (A2 X @3)100000', "\x{100}";
print length $long, "\n";
for my $template ('a3 X', 'a3 X3', 'a3 X4', 'a3 @1', 'a3 @5', 'a2 (a3 @1) @4', 'a3 X0') {
    my $packed = eval { pack $template, "\x{100}b\x{101}", "\x{102}e\x{103}" };
    print "$template: ", defined $packed ? sprintf('%vx', $packed) : $@ =~ s/ at .*//sr, "\n";
}
printf "%vx\n", pack 'a2 (a1 .)', "\x{100}\x{101}", "\x{102}", -1;
