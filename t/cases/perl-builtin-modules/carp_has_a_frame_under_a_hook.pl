use Carp qw(carp croak);

sub report { print join(' ', (caller 0)[0], (caller 1)[3], $_[0]) }
@SIG{qw(__WARN__ __DIE__)} = (\&report, \&report);
package Inner { sub fail { ::carp 'careful'; ::croak 'broken' } }
$! = 2;
eval { Inner::fail() };
print "caught $@", $! + 0, "\n";
