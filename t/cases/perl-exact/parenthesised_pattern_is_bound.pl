$_ = 'topic';
my $text = 'a';
print $text =~ (/a/) ? 1 : 0, $text =~ (/z/) ? 1 : 0, "\n";
$text =~ (s/a/b/);
$text =~ ((tr/b/c/));
print "$text $_\n";
