my @a;
sub shape { my ($array) = @_; join '', map { exists $array->[$_] ? $array->[$_] // 'u' : '-' } 0 .. $#$array }
sub existing { my $count = 0; for my $i (0 .. $#_) { $count++ if exists $_[$i] } $count }

$#a = 2;
sub { $_[1] = 1; print shape(\@_), "\n" }->(@a);
print shape(\@a), "\n";
my $total = 0;
$total += existing(@a) for 1 .. 2000;
print "$total\n";

@a = (); $a[1] = 1;
sub { unshift @a, 7; $_[0] = 3 }->($a[0]);
print shape(\@a), "\n";

@a = ();
$#a = 1;
() = \(@a);
print shape(\@a), "\n";
