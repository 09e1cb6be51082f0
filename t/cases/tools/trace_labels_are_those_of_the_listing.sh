program='my $n = 0; $n += $_ for 1, 2; print "$n\n" if 1 < $n < 10'
$PERL --trace -e "$program" 2>trace
$PERL --concise -exec -e "$program" 2>/dev/null | awk '{ print $1, $2, $3 }' >listing
awk '!/^#/ { print $1, $2, $3 }' trace | sort -u >ran
echo "in the listing: $(grep -cFxf listing ran | sed 's/^[1-9][0-9]$/tens/'), not in it: $(grep -vcFxf listing ran)"
