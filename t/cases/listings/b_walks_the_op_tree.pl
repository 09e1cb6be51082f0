use B qw(svref_2object walkoptree);

my @names;
sub B::OP::collect { push @names, $_[0]->name }
my $root = svref_2object(sub { my $n = shift; $n + 1 })->ROOT;
walkoptree($root, 'collect');
print "@names\n";
my $sum = $root->first->last;
print join(' ', B::class($sum), $sum->desc, $sum->first->sibling->name, $root->first->first->line), "\n";
