BEGIN { $SIG{__WARN__} = sub { print $_[0] =~ s/ at \(eval.*//r } }
use warnings;
eval "sub { $_ }; 1" or die $@ for split /\n/, <<'PERL';
my ($flags, $bit); $flags & $bit == $bit
if (my $line = <STDIN>) { 1 }
"someone@example.org"
my $name; "$name's"
my $word = unquoted
my @matrix; $matrix[1,2]
my $a; my @sorted = sort { $a <=> $b } 1, 2
open LOG || die
join /,/, 1, 2
each %{ +{} }
my @files; stat @files
PERL
eval 'early(1); sub early ($) { }';
for (1) { eval { next } }
my $wide = hex 'fffffffff';
sub replaced { 1 }
{ local *replaced = sub { 2 } }
