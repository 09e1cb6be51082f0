my $out = \*STDOUT;
print $out !!1, "\n";
print $out ~0 & 7, "\n";
print $out != 0, "\n";
