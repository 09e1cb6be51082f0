$PERL -T -MScalar::Util=tainted -e '
    my $taint = substr $^X, 0, 0;
    my ($clean, $dirty, $searched) = ("ab", "ab$taint", "ab");
    my @counts = (scalar($clean =~ s/./x$taint/g), scalar($dirty =~ s/./x/g), scalar($searched =~ s/.$taint/x/g));
    print map(tainted($_) ? 1 : 0, @counts, $clean), "\n";
'
