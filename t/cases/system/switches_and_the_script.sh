printf '#!perl -l -Ione -Itwo\nprint "@INC[0..2]"' > order; $PERL -Izero order
printf '#!perl -l\nseek DATA, 0, 0; print scalar <DATA>\n__DATA__\n' > rewinds; $PERL rewinds
$PERL -V:ivsize -V:nvsize
$PERL -le 'BEGIN { print shift } END { print pop } sub inner { eval "shift" } print inner "own"' a b c
$PERL -M5.100 -e 1 2>&1 | tail -1
