my $all = do { local $/ = <DATA> };
print $all, $/ eq "\n" ? "restored\n" : "lost\n";
__DATA__
one
two
