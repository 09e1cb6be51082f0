use List::Util qw(first);
use POSIX;
use Sub::Util qw(set_subname subname);

package Countdown { use overload '<>' => sub { $_[0][0]-- || undef }, '0+' => sub { 42 }, fallback => 1 }
my $countdown = bless [2], 'Countdown';
while (my $next = <${countdown}>) { print "$next\n" }
{ no overloading; { no overloading '""'; print 0 + $countdown == 42 ? "overloaded\n" : "plain\n" } }

my $orphan = set_subname 'Gone::name', sub { (caller 0)[3] };
delete $::{'Gone::'};
print subname($orphan), ' ', $orphan->(), "\n";

eval { first { goto OUT } 1; OUT: 1 } or print $@ =~ /^(.*) at /, "\n";

sigaction('SIGUSR1', POSIX::SigAction->new(sub { print "caught\n" }));
kill USR1 => $$;
mkfifo('pipe', 0600) or die;
print pathconf('pipe', _PC_PIPE_BUF) >= 512 ? "has a limit\n" : "none\n";

package Layer { sub PUSHED { bless [] } sub OPEN { print ref $_[1], "\n"; 1 } sub FILL { undef } }
open my $in, '<:via(Layer)', $countdown or die;

package Tied {
    my %inner = (key => 1);
    sub TIEHASH   { bless [] }
    sub FIRSTKEY  { keys %inner; each %inner }
    sub FETCH     { 1 }
    sub CLEAR     { %inner = () }
    sub TIEHANDLE { bless [] }
    sub PRINT     { print STDOUT "tied: $_[1]"; warn "inner\n" }
}
tie my %hash, 'Tied';
each %hash;
%hash = ();
print %hash ? "full\n" : "empty\n";

open STDERR, '>', 'errors' or die;
tie *STDERR, 'Tied';
warn "outer\n";

package Bits { use overload '&' => sub { scalar @_ }, '~' => sub { scalar @_ } }
my $bits = bless [], 'Bits';
print $bits & 1, ~$bits, do { use feature 'bitwise'; $bits & 1, ~$bits }, "\n";
