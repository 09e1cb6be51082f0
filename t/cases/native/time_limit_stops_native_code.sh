$PERL --time-limit 1 -e 'my $n = 0; $n = ($n + 1) % 7 while 1' 2>/dev/null
echo $?
$RUBY --time-limit 1 -e 'n = 0; (2**60).times { n = (n + 1) % 7 }' 2>/dev/null
echo $?
