use strict;
use warnings;
use feature 'say';
use POSIX qw(:DEFAULT lround copysign fpclassify);
my $buffer;
my $descriptor = POSIX::open('f', O_RDWR | O_CREAT, 0600);
say 'write ', POSIX::write($descriptor, 'abcdef', 4), ' seek ', lseek($descriptor, 1, SEEK_SET);
say 'read ', POSIX::read($descriptor, $buffer, 10), " $buffer, then ", POSIX::read($descriptor, my $rest, 10);
say 'size ', (fstat $descriptor)[7], ' close ', POSIX::close($descriptor), ' again ', POSIX::close($descriptor) // 0 + $!;
say 'access ', access('f', R_OK), ' ', access('absent', F_OK) // strerror(errno);
say join ' ', lround(-2.5), copysign(3, -1), fpclassify(0) == FP_ZERO, floor(-0.5), ceil(1e15 + 0.5), POSIX::abs(-2), getpid() == $$;
say join ' ', strtol('12abc'), strtoul('ff', 16), scalar strtod(' 1.5x');
say eval { malloc(1) } // $@ =~ /^(Unimplemented: POSIX::malloc)/, ' ', eval { POSIX::nothing() } // $@ =~ /^(.*) at/;

my @seen;
my $action = POSIX::SigAction->new(sub { push @seen, $_[0], $_[1]{signo} }, POSIX::SigSet->new(SIGUSR2), SA_SIGINFO);
sigaction(SIGUSR1, $action, my $old = POSIX::SigAction->new);
kill USR1 => $$;
say "was ", $old->handler, ", saw @seen";
sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGUSR1), my $mask = POSIX::SigSet->new);
kill USR1 => $$;
sigpending(my $pending = POSIX::SigSet->new);
say 'pending ', $pending->ismember(SIGUSR1), ' masked before ', $mask->ismember(SIGUSR1), $mask->ismember(SIGUSR2);

my $terminal = POSIX::Termios->new;
$terminal->setlflag(ECHO);
$terminal->setcc(VMIN, 3);
say join ' ', $terminal->getlflag == ECHO, $terminal->getcc(VMIN), $terminal->getattr(0) // 'no terminal';
say setlocale(LC_ALL, 'C'), ' ', localeconv()->{decimal_point};
