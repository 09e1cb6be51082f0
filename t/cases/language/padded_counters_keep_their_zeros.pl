# `++` counts in a string's own digits, so that it keeps its width and never becomes a float.
for my $start (qw(007 0099 00 0 9 inf 99999999999999999999)) {
    my $counter = $start;
    $counter++ for 1 .. 2;
    print "$start -> $counter\n";
}
