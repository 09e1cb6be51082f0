# Arguments stay on the stack until a sub needs a real @_. Nothing of that may show.
use strict;
use warnings;

my $count = 0;
sub is { my ($got, $want, $name) = @_; print $got eq $want ? 'ok' : 'not ok', ' ', ++$count, " - $name\n" }

sub write_second { shift; $_[0] = 'changed' }
my ($first, $second) = ('a', 'b');
write_second($first, $second);
is "$first $second", 'a changed', 'a shifted @_ still aliases the caller';

sub keep { \$_[0] }
my $reference = keep($first);
$$reference = 'through';
is $first, 'through', 'a reference to an argument outlives the call';

sub inner { shift }
sub outer { &inner; scalar @_ }
is outer(1, 2, 3), 2, '&name shares the array itself';

sub target { "@_" }
sub jumper { shift; push @_, 'last'; goto &target }
is jumper(1, 2), '2 last', 'goto hands on what is left';

sub evaluated { shift; eval '"@_"' }
is evaluated(1, 2, 3), '2 3', 'a string eval sees the arguments';

my %hash;
sub ignore { 1 }
ignore($hash{absent});
is scalar(keys %hash), 0, 'a missing element is not created by being passed';
write_second(0, $hash{absent});
is $hash{absent}, 'changed', 'it is created by being assigned';

my @items = (1, 2, 3);
my @kept = map { \$_ } @items;
for my $item (@items) { $item *= 2 }
is join(',', map { $$_ } @kept), '2,4,6', 'a loop does not take back a cell that is in use';

my @closures;
for my $item (@items) { push @closures, sub { $item++ } }
$_->() for @closures;
is "@items", '3,5,7' =~ tr/,/ /r, 'each pass has its own variable';

print "1..$count\n";
