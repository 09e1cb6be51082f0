no warnings;
my $jumps;
sub first_of_block { A: print 1; A: print 2; goto A unless $jumps++; A: print 3 }
sub innermost      { A: print 1; { goto A unless $jumps++; print 2; A: print 3 } A: print 4 }
sub not_inside     { goto A; if ($$) { A: print 1 } A: print 2; A: print 3 }
for (\&first_of_block, \&innermost, \&not_inside) { $jumps = 0; $_->(); print "\n" }
eval { for (1) { B: print 'inner' } goto B; 1 } or print ' ', $@ =~ s/ at .*//r;
B: print "outer\n";
