use v5.44;
use experimental qw(class keyword_any keyword_all signature_named_parameters);
no warnings 'experimental::builtin';
sub attempt ($code) { say eval { $code->(); 1 } ? 'allowed' : $@ =~ s/ at .* line \d+.*//sr }

class Counter 1.2 {
    my $made = 0;
    use constant START => 5;
    field $serial :reader = ++$made;
    field $count  :param :reader(value) :writer = __CLASS__->START;
    field $double = $count * 2;
    field @log    :reader = ('new', $double);
    field %seen;
    ADJUST { $seen{ ref $self }++ }
    ADJUST { push @log, keys %seen }
    method bump ($by ||= 1) { $count += $by; return $self }
    method closure { sub { ++$count } }
    method anonymous { method ($prefix) { "$prefix$count" } }
    method peek ($source) { eval $source }
    method arguments { "@_" }
    method slot :lvalue { $count }
    my method twice ($n) { $n ? 2 + $self->&twice($n - 1) : $count }
    method through ($n) { $self->&twice($n) }
}
class Later :isa(Counter 1.0) {
    field $name :param(called) //= 'nobody';
    sub START { 7 }
    method name { "$name of " . __CLASS__ }
}

my $first = Counter->new;
say join ' ', $first->serial, $first->value, $first->log, scalar $first->log;
my $later = Later->new(called => undef, count => 1);
say join ' ', $later->name, $later->serial, $later->bump(0)->bump(3)->value, Later->new->value, $later->log;
my $up = $first->closure;
$up->() for 1 .. 3;
my $method = $first->anonymous;
say $first->value, ' ', $later->$method('n='), ' ', $first->peek('"$count $double"'), ' ', $first->arguments(1, 2);
$first->slot = 40;
say $first->set_count($first->value + 1)->through(2), ' ', "$first" =~ s/0x\w+//r, ' ', "@Later::ISA";
attempt $_ for sub { my $copy = $$first }, sub { $$first = 1 }, sub { bless $first, 'main' }, sub { Later::name($first) }, sub { $first->value(1) },
    sub { Counter->$method('x') }, sub { $first->set_count };
for my $source ('class Counter {}', 'method m {}', 'class A { field $x; sub f { $x } }', 'class B1 { field @x :param }',
    'class C { field $x :odd }', 'class D { BEGIN { D->new } }', 'class E { sub f { __CLASS__ } }', 'use v5.36',
    'class F; field $x; class G; method m { $x }', 'sub (:$x, $y) {}', 'sub (:$x, :$x) {}', '1 ~~ 2') {
    no warnings;
    attempt sub { eval $source; die $@ if $@ };
}

sub options ($x, :$a, :$b //= $a + 1, %rest) { join ',', $x, $a, $b, map "$_=$rest{$_}", sort keys %rest }
say options(0, a => 1, z => 3, a => 2, b => undef);
attempt sub { options(0) };
my @items = (1 .. 5);
say join ',', map $_ ? 1 : 0, (any { my $n = $_; $n > 4 } @items), (all { $_ < 5 } @items), (any { 1 } ()), scalar(all { /\d/ } @items);
any { $_ *= 2; $_ > 4 } @items;
say "@items";
my $who = "Ann";
say "$who's";
package Exports { sub import { builtin::export_lexically(hello => sub { 'hello' }, '$answer' => \42, '@list' => [ 1, 2 ]) } }
{ BEGIN { Exports->import } say hello(), " $answer @list" }
package Folders { sub INCDIR { say "asked at $INC"; () } }
{ local @INC = ('/none', bless {}, 'Folders'); attempt sub { eval { require Absent } } }
attempt sub { ${^HOOK}{other} = sub { } };
{ use feature 'enhanced_xx'; no warnings; say join '', 'a#b c' =~ /[ a # the first
    c ]/gxx }
my $steps = 0;
'abc' =~ /b(*{ $steps++ })c/ and say $steps;
{ local $SIG{__WARN__} = sub { print $_[0] =~ s/ at .*//r }; Nothing->import(1, 2); Nothing->import }
my $unset; utf8::upgrade($unset); say $unset // 'undef';
