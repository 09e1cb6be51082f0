no warnings;
my @samples = map chr, 0x24, 0x41, 0x61, 0xBD, 0x1C5, 0x295, 0x301, 0x3B1, 0x10940, 0x11DE0, 0xFFFF;
for my $name (qw(L Ll L& Age=17.0 In=5.2 nv=1/2 nv=0.5 ccc=0230 InGreek Sidetic sc=Zyyy Alpha=N PosixPunct Punct Assigned)) {
    print "$name ", map({ /\p{$name}/ ? 1 : 0 } @samples), ' ', map({ /\p{$name}/i ? 1 : 0 } @samples), "\n";
}

# The classes that use the engine's own tables must come to the same characters.
my $all = join '', map chr, 0 .. 0x33500;
for my $class (qw(\w \d \s [[:alpha:]] [[:alnum:]] [[:upper:]] [[:lower:]] [[:punct:]] [[:graph:]])) {
    my $others = $all =~ s/$class+//gr;
    print "$class ", length $others, ' ', unpack('%32W*', $others), "\n";
}
print join(',', map length, /\X/g), "\n" for "e\x{301}\r\n", "\x{915}\x{94D}\x{937}a", "\x{1F1E9}\x{1F1EA}\x{1F1E9}", "a\x{1ACF}b";
