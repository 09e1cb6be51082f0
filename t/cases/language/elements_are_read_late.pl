use strict;
use warnings;

my @list = (1, 2);
print $list[0] + $list[0]++, "\n";

my %count = (n => 1);
sub advance { $count{n}++; 'then' }
print join(' ', $count{n}, advance()), "\n";

my $tree = { a => [1] };
print join(' ', @{ $tree->{a} }, $tree->{a}[0] = 5), "\n";

my @grown = (4);
$grown[2] += $grown[-1] // 10;
print "$grown[2]\n";

sub itself { $_[0] = $_[0]; 'unchanged' }
print itself('constant'), "\n";
