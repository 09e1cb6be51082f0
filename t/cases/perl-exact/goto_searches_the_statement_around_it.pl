no warnings;
my $false = 0;
if ($false) { A: print "first\n" } else { goto A; A: print "second\n" }
if ($false) { my $y; B: print "first\n" } else { my $z; goto B; B: print "second\n" }
if ($false) { C: print "first\n" } elsif (!$false) { goto C; C: print "second\n" } else { C: print "third\n" }
unless ($false) { goto D; D: print "first\n" } else { D: print "second\n" }
{ goto E; print "skipped\n"; E: print "own block\n" }
{ goto E; print "skipped\n"; E: print "own block again\n" }
