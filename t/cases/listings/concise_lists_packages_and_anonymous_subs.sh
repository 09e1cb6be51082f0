program='package Shape; sub area { sub { 1 } } sub name { 2 }
my $twice = sub { 3 };'
$PERL -MO=Concise,-exec,-stash=Shape -e "$program" 2>/dev/null | grep ':$'
$PERL --concise -exec -main --sub __ANON__ -e "$program" 2>/dev/null | grep -E ':$|const'
