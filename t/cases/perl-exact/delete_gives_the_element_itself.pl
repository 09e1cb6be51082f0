my (%h, @a);
sub same { print $_[0] == $_[1] ? "same\n" : "different\n" }
%h = (k => 1); my $kept = \$h{k}; same($kept, \delete $h{k});
@a = (1, 2);   $kept = \$a[0];    same($kept, \delete $a[0]);
%h = (k => 1); $kept = \$h{k};    sub { $_[0] = 5 }->(delete $h{k}); print "$$kept\n";
%h = (k => 1); $kept = \$h{k};    $_ = 7 for delete @h{k}; print "$$kept\n";
%h = (k => 1); $kept = \$h{k};    my $copy = delete $h{k}; $copy++; print "$$kept ", scalar(%h), "\n";
