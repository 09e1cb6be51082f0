limited() { $PERL --time-limit 0.1 "$@" 2>&1; echo "status $?"; }
limited -e 'print "in time\n"'
limited -e '$SIG{__DIE__} = sub { print "hook\n" }; while (1) { eval { 1 while 1 } }'
limited -e 'pipe my $in, my $out; <$in>'
limited -e 'END { 1 while 1 } sleep'
echo "-- a forked child stops too"; $PERL --time-limit 0.1 -e 'fork and exit; 1 while 1' 2>&1 | cat
$PERL --time-limit soon -e 1 2>&1; echo "status $?"
