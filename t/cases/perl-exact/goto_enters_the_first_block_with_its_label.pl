no warnings;
sub first_branch { goto A; if (!$$) { A: print 1 } else { A: print 2 } }
sub first_block  { goto A; { { A: print 1 } A: print 2 } { A: print 3 } }
for (\&first_branch, \&first_block) { $_->(); print "\n" }
