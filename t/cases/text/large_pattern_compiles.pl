my $words = join '|', map "w${_}x", 1 .. 20_000;
print "a w19999x b" =~ /\b($words)\b/ ? "$1\n" : "none\n" for 1 .. 2;
print "aab" =~ /(?<=^a{1,3})b/ ? "$-[0]\n" : "none\n";
