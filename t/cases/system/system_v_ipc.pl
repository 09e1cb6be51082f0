use v5.36;
use IPC::SysV qw(IPC_PRIVATE IPC_RMID IPC_STAT IPC_NOWAIT S_IRWXU GETALL SETALL GETVAL SETVAL);

my $queue = msgget(IPC_PRIVATE, S_IRWXU) // die $!;
msgsnd($queue, pack('l! a*', $_, "kind $_"), 0) or die $! for 1, 2;
msgrcv($queue, my $message, 100, 2, 0) or die $!;
say join ': ', unpack 'l! a*', $message;
say msgrcv($queue, $message, 100, 2, IPC_NOWAIT) ? 'another' : "$!";
say eval { msgsnd($queue, 'x', 0) } // $@ =~ s/ at .*//sr;
say msgctl($queue, IPC_RMID, 0);

my $set = semget(IPC_PRIVATE, 2, S_IRWXU) // die $!;
semctl($set, 0, SETALL, pack 's!*', 3, 4) and semctl($set, 1, SETVAL, 9) or die $!;
semop($set, pack 's!3', 0, -1, 0) or die $!;
semctl($set, 0, GETALL, my $values) or die $!;
say join ' ', unpack('s!*', $values), semctl($set, 1, GETVAL, 0);
say eval { semctl($set, 0, SETALL, 'x') } // $@ =~ s/ at .*//sr;
semctl($set, 0, IPC_RMID, 0);

my $segment = shmget(IPC_PRIVATE, 16, S_IRWXU) // die $!;
fork or shmwrite($segment, 'child', 2, 8), exit;
wait;
shmread($segment, my $content, 1, 7) or die $!;
say $content =~ tr/\0/./r;
say shmread($segment, $content, 10, 7) ? 'read' : "$!";
shmctl($segment, IPC_RMID, 0);
