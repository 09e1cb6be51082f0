printf '%s\n' 'my $n = 1;' 'if ($n) {' '    print $n }' > lines.pl
$PERL -MO=Deparse,-l lines.pl 2>/dev/null
