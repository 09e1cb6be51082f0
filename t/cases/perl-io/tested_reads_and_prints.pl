# The results of reading and printing, taken by each kind of branch.
my $text = "one\n0\n\nbetabeta beta bet\n0";
open my $out, '>', 'lines' or die $!;
print $out $text or die $!;
close $out;
my @loops = (
    sub ($) { my ($in, $n) = @_; while (<$in>) { $n++ } $n },
    sub ($) { my ($in, $n, $line) = @_; until (!defined($line = <$in>)) { $n++ } $n },
    sub ($) { my ($in, $n, $line) = @_; for (1 .. 7) { $n .= defined($line = <$in>) ? 'y' : 'n' } $n },
    sub ($) { my ($in, $n, $line) = @_; for (1 .. 7) { unless (defined($line = <$in>)) { $n .= 'n'; next } $n .= 'y' } $n },
    sub ($) { my ($in, $n, $line) = @_; for (1 .. 7) { $n .= ($line = <$in>) ? 'y' : 'n' } $n },
    sub ($) { my ($in, $n) = @_; while (<$in>) { $n .= s/beta/<>/g . s/bet\n/beta\n/g . "$_|" } $n },
);
for my $loop (@loops) {
    open my $in, '<', 'lines' or die $!;
    print $loop->($in), "\n";
}
print "a" or print "never";
print "b" and print "c";
print "never" if !print "d";
print "never" unless defined print "e";
print print("f") ? "g\n" : "never\n";
