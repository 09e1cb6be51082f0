cat > original.pl <<'PERL'
use v5.36;
use utf8;
use experimental qw(try defer for_list refaliasing);
use constant TABLE => { size => 2 };

package Counter 1.5 { my $count = 0; sub next ($class, $step = 1, @) { $count += $step } }
sub apply :prototype(&\@) ($code, $list) { map { $code->($_) } @$list }
my sub twice ($n) { state $calls++; 2 * $n + $calls }

our @queue = (3, 1, 2);
say join ',', (apply { $_[0] ** 2 } @queue), twice(1), twice(1), Counter->next, Counter->next(2), Counter->VERSION;
say for sort { $b <=> $a } grep { $_ != 1 } @queue;
for my ($key, $value) (a => 1, b => 2) { print "$key=$value;" } continue { say '' }
OUTER: for (my $row = 0; $row < 3; $row++) { until (0) { next OUTER if $row % 2; last } say "row $row" }
TABLE->{size}++;
say TABLE->{size}, ' ', -2**2, ' ', (-2)**2, ' ', 1 - (2 - 3), ' ', 0.1 + 0.2 == 0.3 ? 'equal' : 'close';
try { defer { say 'deferred' } die "oops\n" } catch ($error) { print "caught $error" }
\my @alias = \@queue;
$alias[0] = uc "straße";
say "@queue[0, 1] $queue[-1]th ${\ scalar @queue} \$ \Q.$queue[1]\E it's \"quoted\"" =~ s/(\d)/<@{[ $1 + 1 ]}>/r;
(my $path = 'a/b-c') =~ tr{/\-}{:_};
say $path =~ m{^(\w):(?<rest>.*)} ? "$1 $+{rest}" : 'no';
{ ; 'a' x 0 . $path and print 'block '; local $, = '-'; say 1, 2 }
our ($name, $price) = ('tea', 2.5);
format STDOUT =
@<<<< @#.## ~
$name, $price
.
write;
print while <DATA>;
__DATA__
the data
PERL
$PERL original.pl > expected 2>&1
for options in '' ,-p ,-l ,-q,-sCi2; do
    $PERL -MO=Deparse$options original.pl > copy.pl 2>/dev/null
    $PERL copy.pl 2>&1 | diff expected - && echo same
done
cat expected
