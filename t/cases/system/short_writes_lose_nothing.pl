use Time::HiRes qw(ualarm sleep);
my $child = open my $pipe, '|-';
if (!$child) {
    my $total = 0;
    while (sysread STDIN, my $block, 50_000) { $total += length $block; sleep 0.002 }
    print "$total\n";
    exit;
}
$SIG{ALRM} = sub { $signals++ };
ualarm 1000, 1000;
print {$pipe} 'x' x 1e6 or die $!;
close $pipe or die $!;
ualarm 0;
print $signals ? "interrupted\n" : "never interrupted\n";
