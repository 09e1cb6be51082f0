sub indexes (&@) { my $test = shift; grep { local *_ = \$_[$_]; $test->() } 0 .. $#_ }
print join(' ', indexes { $_ > 5 } 4 .. 9), "\n";
print join(' ', grep { local $_ = 'changed'; 1 } 'a', 'b'), "\n";
