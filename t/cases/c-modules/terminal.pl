# needs: IO::Pty Term::ReadKey
use strict; use warnings; use IO::Pty; use Term::ReadKey;
my $pty      = IO::Pty->new;
my $terminal = $pty->slave;
print -t $terminal ? 'terminal' : 'file', ' ', $terminal->ttyname eq $pty->ttyname ? 'named' : 'unnamed', "\n";
$terminal->set_winsize(24, 100);
print join('x', (GetTerminalSize($terminal))[ 0, 1 ]), "\n";

syswrite $pty, 'a';
print ReadKey(0.1, $terminal) // 'waits for a line', "\n";
ReadMode('cbreak', $terminal);
syswrite $pty, 'b';
print ReadKey(5, $terminal), ReadKey(5, $terminal), ' ', ReadKey(-1, $terminal) // 'nothing more', "\n";
ReadMode('restore', $terminal);
SetControlChars(ERASE => '#', $terminal);
my %characters = GetControlChars($terminal);
print "$characters{ERASE}\n";
close $terminal;
