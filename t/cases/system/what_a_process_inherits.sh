echo "-- an ignored SIGPIPE"
(trap '' PIPE; $PERL -le 'print $SIG{PIPE}'; $PERL -e 'print "x\n" or die "gone\n" while 1' 2>err | head -1; cat err)
$PERL -e '$SIG{PIPE} = "IGNORE"; system $^X, "-le", q{print $SIG{PIPE}}'
$PERL -le '$SIG{PIPE} = sub { print "still handled" }; exec "./missing"; kill PIPE => $$'
echo "-- closed standard error"
$PERL -e 'open my $file, ">", "kept"; warn "stray"; print $file "only this\n"' 2>&-; cat kept
echo "-- the environment"
PERLIO=:crlf $PERL -e 'print "a\n"' | od -An -c
PERL_USE_UNSAFE_INC=1 $PERL -le 'print $INC[-1]'
$PERL -le '$0 = "renamed"; print "$0 $ENV{TZ}"'
