point() { $PERL --point "$@" 2>&1; echo "-- status $?"; }
point -e 'use strict; my $r = {}; print "a", $r->[0], "b"'
point -e 'use strict; print $undeclared + 1'
point -e 'my $r = {}; print "é", $r->method(1, 2)'
point -e 'eval { die "caught" }; print $@; sub fail { die "no line\n" } fail()'
point -e 'use Carp; package Library { sub fail { Carp::croak "blames the caller" } }' -e '  Library::fail();'
point -lne 'print 1 / $_' <<< 0
printf 'package Broken;\r\nsub run {\r\n\tundefined_sub("\xe9");\r\n}\r\n1' > Broken.pm
point -I. -MBroken -e 'Broken::run()'
echo "-- not a terminal"; $PERL -e '1 / 0' 2>&1; true
