use warnings;
my ($first, $second) = (undef, 1);
$SIG{__WARN__} = sub { $second = 8 };
print join(':', $first, $second), "\n";
package Changer { use overload '""' => sub { $second = 9; 'object' } }
my $object = bless [], 'Changer';
print join(':', $object, $second), "\n";
