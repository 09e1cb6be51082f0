# Each loop is hot before anything unusual happens in it.
use strict;
use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
my $hot = 60_000;

{
    my ($sum, $step) = (0, 1);
    for my $i (1 .. $hot) {
        $step = undef if $i == $hot - 1;
        $step = 9223372036854775807 if $i == $hot;
        $sum += $step;
    }
    print "$sum\n";
}

sub where { my ($i) = @_; return $i < $hot ? $i : join ':', (caller 0)[2, 3] }
{
    my $last;
    $last = where($_) for 1 .. $hot;
    print "$last\n";
}

sub divide { my ($n) = @_; return 10 / $n }
eval { for (my $i = $hot; ; $i--) { divide($i) } };
print $@;

package Guard {
    my $gone = 0;
    sub DESTROY { $gone++ }
    my ($late, $held) = (0);
    for my $i (1 .. $hot) {
        $held = $i < $hot / 2 ? [] : bless [];
        my $expected = $i > $hot / 2 ? $i - $hot / 2 : 0;
        $late++ if $gone != $expected;
    }
    print "$late destructors were late\n";
}

package Counter {
    sub TIESCALAR { my $count = 0; bless \$count }
    sub FETCH { ${ $_[0] }++ }
    my ($value, $total) = (1, 0);
    for my $i (1 .. $hot) {
        tie $value, 'Counter' if $i == $hot - 3;
        $total += $value;
    }
    print "$total\n";
}

sub price { 1 }
{
    my $total = 0;
    for my $i (1 .. $hot) {
        if ($i == $hot - 1) { no warnings; *price = sub { 1000 } }
        $total += price();
    }
    print "$total\n";
}

package Plain {
    my ($object, $total) = (bless({ size => 1 }), 0);
    for my $i (1 .. $hot) {
        eval 'use overload "%{}" => sub { +{ size => 500 } }' if $i == $hot;
        $total += $object->{size};
    }
    print "$total\n";
}

sub depth { my ($n) = @_; no warnings 'recursion'; return $n ? 1 + depth($n - 1) : 0 }
print depth(100_000), "\n";

sub onward { my ($n) = @_; return $n if $n % 3 == 0; @_ = ($n + 1, 'more'); goto &onward }
{
    my $total = 0;
    for my $i (1 .. $hot) { $total += onward($i) }
    print "$total\n";
}

{
    local $SIG{ALRM} = sub { die "interrupted\n" };
    alarm 1;
    eval { my $n = 0; $n = ($n + 1) % 7 while 1 };
    print $@;
}

{
    my $total = 0;
    $| = 1;
    for my $i (1 .. $hot) {
        if ($i == $hot - 5) {
            my $child = fork // die;
            if ($child) { waitpid $child, 0 } else { $total = 0 }
        }
        $total += 2;
    }
    print "$total\n";
}
