printf '1\n2\n3\n4\n' | $PERL -e 'print "a", scalar <>; print "b", scalar <STDIN>; open F, "-"; print "c", scalar <F>; close F; print "d", <STDIN>'
$PERL -e 'print "1\n"; open O, ">-"; print O "2\n"; close O; print "3\n"'
