# needs: Safe
use strict; use warnings; use Safe; use Opcode qw(opset opset_to_ops opdesc);
our ($shared, $private) = (5, 7);
sub try { my ($safe, $code) = @_; print "$code => ", $safe->reval($code) // ($@ =~ s/ at \(eval.*//sr || 'undef'), "\n" }

my $safe = Safe->new;
$safe->share('$shared');
try($safe, $_) for '$shared * 2', '$main::private', '__PACKAGE__', 'scalar keys %ENV', 'join "-", map { $_ + 1 } 1 .. 3',
    'system "true"', '`true`', 'open my $f, "<", "x"', 'unlink "x" if 0', '-f "x"', 'print 1', 'eval "1"', 'require POSIX',
    'BEGIN { mkdir "made" }', 'sub later { mkdir "made" }', 'eval { later() }; 1', '"a" =~ /(?{ kill 0, 1 })/', 'my $x = "a"; $x =~ s/a/fork/e';
print -e 'made' ? "escaped\n" : "contained\n";

$safe->deny(qw(add concat helem lt));
try($safe, $_) for '1 + 2', 'my $x = 1; $x += 2', 'my $x = 1; "a${x}b"', 'my %h; $h{a}', 'my $x = 1; 2 if $x < 3', '2 * 3';
print join(' ', opset_to_ops(opset(':base_loop', '!goto'))), "\n", opdesc('backtick'), "\n";
