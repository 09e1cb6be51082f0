my @seen;
sub MODIFY_CODE_ATTRIBUTES { push @seen, $_[1]; print "${^GLOBAL_PHASE} $_[2]\n"; return }
my $plain = sub : Plain { 'plain' };
my @closures = map { my $n = $_; +sub : Closing { $n } } 1, 2;
print $plain == $seen[0] ? "same sub\n" : "another sub\n";
print join(' ', map $_->(), $plain, @closures), "\n";
