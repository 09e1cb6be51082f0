use v5.40;
use experimental qw(defer try);
for my $source (
    'sub { defer { return } }',
    'sub { A: for (1) { defer { for (1) { next A } } } }',
    'sub { defer { goto A } A: }',
    'sub { for (1) { try { } catch ($e) { } finally { last } } }',
    'sub { defer { A: for (1) { last A } goto B; B: sub { return } } }',
    'sub { return sum grep $_, @_ }',
) {
    say eval $source ? 'compiles' : $@ =~ /^(.*?) at /;
}
@INC = bless [], 'Plain';
eval { require Absent } or say $@ =~ /^(.*?) via/;
