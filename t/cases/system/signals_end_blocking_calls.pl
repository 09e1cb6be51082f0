use POSIX qw(mkfifo _exit);
use Time::HiRes 'alarm';
$| = 1;
mkfifo 'fifo', 0600;
pipe my $reader, my $writer;
my %waits = (
    open    => sub { open my $file, '<', 'fifo' },
    sysopen => sub { sysopen my $file, 'fifo', 0 },
    print   => sub { print {$writer} 'x' x 1e6 },
);
$SIG{ALRM} = sub { die "woken\n" };
for my $name (sort keys %waits) {
    eval { alarm 0.1; $waits{$name}->() };
    print "$name: $@";
}
_exit 0;
