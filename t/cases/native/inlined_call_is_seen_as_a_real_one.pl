use strict;
use warnings;
$SIG{__WARN__} = sub { print "warning from ", (caller 1)[3], ": @_" };

# The callee has written to its object by the time that it meets a string.
package Counter {
    sub new { bless { calls => 0, total => 0 }, shift }
    sub add { my ($self, $amount) = @_; $self->{calls}++; $self->{total} += $self->{step} * $amount; $self->{calls} }
}
my $counter = Counter->new;
for my $pass (1 .. 60_000) {
    $counter->{step} = $pass == 50_000 ? 'two' : 1;
    $counter->add(2);
}
print "$counter->{calls} $counter->{total}\n";

sub step { $_[0] + 1 }
my $count = 0;
for my $pass (1 .. 60_000) {
    $count = step($count);
    no warnings 'redefine';
    eval 'sub step { $_[0] + 1000 }' if $pass == 59_990;
}
print "$count\n";

# An argument is an alias, so it is read after the write.
my $shared = 0;
sub advance { $shared++; $_[0] }
my $sum = 0;
$sum += advance($shared) for 1 .. 60_000;
print "$sum\n";

sub depth { my $n = shift; $n ? 1 + depth($n - 1) : 0 }
depth(5) for 1 .. 20_000;
print depth(98), "\n", depth(99), "\n";
