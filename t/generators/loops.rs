//! Random loops whose variables change their types part of the way through, which is what native code must survive.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// What a loop is made of in one language. In a template, `A` and `B` are expressions and `V` and `W` variables.
pub struct Vocabulary {
    variables: &'static [&'static str],
    /// What the variables start with.
    ordinary: &'static [&'static str],
    /// What they may get later.
    unusual: &'static [&'static str],
    expressions: &'static [&'static str],
    statements: &'static [&'static str],
    /// `V` gets `A` in the pass `N`.
    change: &'static str,
    /// It has `START`, `BODY` and `SHOWN`.
    program: &'static str,
}

pub const PERL: Vocabulary = Vocabulary {
    variables: &[
        "$x",
        "$y",
        "$shared",
        "$global",
        "$list[0]",
        "$list[-1]",
        "$list[$i % 3]",
        "$r->{a}",
        "$r->{b}",
        "$h{$i % 2}",
    ],
    ordinary: &["0", "1", "3", "-7", "1000", "0.5", "2.25", "-1.5"],
    unusual: &[
        "4.0",
        "0.1",
        "2",
        "-1",
        "9223372036854775807",
        "-9223372036854775807",
        "4294967296",
        "1e15",
        "1e300",
        "'12'",
        "'abc'",
        "''",
        "undef",
        "!!1",
        "Number->new(5)",
    ],
    expressions: &[
        "(A + B)",
        "(A - B)",
        "(A * B)",
        "(A / (B || 1))",
        "(A % 7)",
        "(A % (int(abs B) || 3))",
        "(A & 255)",
        "(A | 1)",
        "(A >> 1)",
        "(A << 3)",
        "(A ** 2)",
        "(A <=> B)",
        "(A < B)",
        "(A == B)",
        "(A eq B)",
        "(0 < A <= B)",
        "(A && B)",
        "(A // B)",
        "!A",
        "-A",
        "int(A)",
        "sqrt(abs A)",
        "length(A)",
        "defined(V)",
        "(A > 2 ? B : V)",
        "twice(A)",
        "pick(A, B)",
        "$object->get",
        "$object->add(A)",
        "$object->doubled",
        "$meter->add(A)",
        "$meter->level",
        "tally(A)",
        "relay(A, B)",
        "rest(A, B)",
        "rest(@list)",
        "[A, B]->[1]",
        "do { use integer; A * 3 + B }",
    ],
    statements: &[
        "V = A;",
        "V += A;",
        "V -= A;",
        "V *= A;",
        "V ||= A;",
        "V++;",
        "--V;",
        "W = V++;",
        "(V, W) = (W, V);",
        "bump(V);",
        "{ my ($s, $t) = @list; V = $s; W = $t }",
        "push @list, reverse splice @list, 1;",
        "V = splice @list, 1, 1; push @list, A, B; shift @list;",
        "if (A) { V = B } else { W = A }",
        "{ my $t = A; V = $t if $t }",
        "for my $k (0 .. 2) { next if $k == A; V += $k }",
        "for (@list) { $_ = A }",
        "push @list, A; shift @list;",
        "$object = Box->new(A);",
        "@list = map { A } @list;",
        "{ local $global = A; V = peek() }",
        "delete $r->{a};",
        "{ my $n = 0; while ($n < 3) { last if A > $n++ } V = $n }",
    ],
    change: "V = A if $i == N;",
    program: r#"use warnings; no warnings qw(void syntax imprecision);
package Number { use overload '0+' => sub { ${$_[0]} }, '""' => sub { 'n' }, bool => sub { 1 }, fallback => 1,
    '+' => sub { ${$_[0]} + $_[1] }, '-' => sub { ${$_[0]} - $_[1] }; sub new { bless \(my $n = $_[1]) } }
package Box { sub new { bless { value => $_[1] } } sub get { $_[0]{value} } sub doubled { $_[0]->get * 2 }
    sub add { my ($self, $by) = @_; $self->{count}++; $self->{value} += $by; $self->{value} * $self->{count} } sub DESTROY { print 'gone ' } }
use feature 'class'; no warnings 'experimental::class';
class Meter { field $level :reader = 0; method add($by) { $level += $by; $level + 1 } }
our $global; my ($shared, %h); my $meter = Meter->new;
sub tally { $shared += 1; $shared * $_[0] } sub relay { pick(@_) } sub rest { my ($first, @others) = @_; $others[-1] }
sub twice { my ($n) = @_; $n * 2 } sub pick { my $first = shift; return $first ? $first : $_[0] } sub bump { $_[0]++ } sub peek { $global }
sub run {
    my ($x, $y, @list) = (1, 2, 3, 4, 5); my ($r, $object) = ({ a => 1, b => 2 }, Box->new(2));
    my $i = 0; START
    for my $i (1 .. 24) {
        BODY
        print join(' ', map { $_ // 'undef' } SHOWN), "\n";
    }
}
run() for 1 .. 2;
"#,
};

pub const RUBY: Vocabulary = Vocabulary {
    variables: &["x", "y", "@field", "list[0]", "list[-1]", "list[i % 3]", "table[:a]", "box.value", "@other"],
    ordinary: &["0", "1", "3", "-7", "1000", "0.5", "2.25", "-1.5"],
    unusual: &[
        "4.0",
        "2",
        "-1",
        "9223372036854775807",
        "-9223372036854775807",
        "4294967296",
        "1e300",
        "2**70",
        "nil",
        "'s'",
        ":a",
        "[1]",
    ],
    expressions: &[
        "(A + B)",
        "(A - B)",
        "(A * 3)",
        "(A / B)",
        "(A % B)",
        "(A % 7)",
        "(A / 5)",
        "(A & 255)",
        "(A >> 1)",
        "(A < B ? V : W)",
        "(A == B ? 1 : 0)",
        "(0 < A <= B ? 2 : V)",
        "(A || B)",
        "(A.nil? ? 0 : B)",
        "twice(A)",
        "Box.new(A).value",
        "box.scaled(A)",
        "box.add(A)",
        "box.outer(A)",
        "list.size",
        "LIMIT",
        "given { A }",
        "list.map { |item| A }.last",
        "list.select { |item| item == A }.size",
    ],
    statements: &[
        "V = A",
        "V += A",
        "V -= A",
        "V ||= A",
        "V, W = W, V",
        "if A == B then V = B else W = A end",
        "3.times { |k| V += k }",
        "list.each { |item| V = item; break if item == A }",
        "list.each_with_index { |item, k| next if k == 1; V = A }",
        "list << A; list.shift",
        "box = (i.even? ? Box : Crate).new(A)",
        "keeper = -> { V }; W = keeper.call",
        "n = 0; while n < 3 do n += 1; V = A end",
    ],
    change: "V = A if i == N",
    program: r##"LIMIT = 9
class Box; attr_accessor :value; def initialize(value) = @value = value; def scaled(by) = @value * by
  def add(by) = (@value += 1; @value * by); def outer(by) = by > 2 ? scaled(by) : add(by) + @value; end
class Crate < Box; def initialize(value) = (@lid = true; super); def scaled(by) = by; end
def twice(n) = n + n
def given = yield
def run
  x, y, list, table, box, i = 1, 2, [3, 4, 5], { a: 1 }, Box.new(2), 0
  START
  1.upto(24) do |i|
    begin
      BODY
    rescue => error
      puts "#{error.message} at #{error.backtrace.first}"
    end
    p [SHOWN].map { |shown| shown.inspect[0, 40] }
    x = 1 if x.inspect.size > 200
  end
end
2.times { run }
"##,
};

/// `template` with each of its capital letters that stands alone replaced.
fn fill(template: &str, parts: &[(char, &str)]) -> String {
    let is_alone = |at: usize| {
        let is_letter = |neighbour: Option<char>| neighbour.is_some_and(char::is_alphabetic);
        !is_letter(template[..at].chars().next_back()) && !is_letter(template[at + 1..].chars().next())
    };
    let spell = |(at, letter): (usize, char)| match parts.iter().find(|(name, _)| *name == letter && is_alone(at)) {
        Some((_, part)) => part.to_string(),
        None => letter.to_string(),
    };
    template.char_indices().map(spell).collect()
}

impl Vocabulary {
    fn filled(
        &'static self,
        templates: &'static [&'static str],
        inner: BoxedStrategy<String>,
    ) -> impl Strategy<Value = String> {
        (select(templates), inner.clone(), inner, select(self.variables), select(self.variables))
            .prop_map(|(template, a, b, v, w)| fill(template, &[('A', &a), ('B', &b), ('V', v), ('W', w)]))
    }

    pub fn program(&'static self) -> impl Strategy<Value = String> {
        let leaf =
            prop_oneof![3 => select(self.variables), 1 => select(self.ordinary)].prop_map(|leaf| format!("({leaf})"));
        let expression = leaf.prop_recursive(2, 6, 2, |inner| self.filled(self.expressions, inner)).boxed();
        let change = (select(self.variables), select(self.unusual), 4..20u32).prop_map(|(variable, value, pass)| {
            fill(self.change, &[('V', variable), ('A', value), ('N', &pass.to_string())])
        });
        let starts = vec(select(self.ordinary), self.variables.len());
        (starts, vec(change, 0..4), vec(self.filled(self.statements, expression), 1..6)).prop_map(
            |(starts, changes, statements)| {
                let start: String = self
                    .variables
                    .iter()
                    .zip(starts)
                    .map(|(variable, value)| format!("{variable} = {value}; "))
                    .collect();
                let body = [changes, statements].concat().join("\n");
                self.program
                    .replace("START", &start)
                    .replace("BODY", &body)
                    .replace("SHOWN", &self.variables.join(", "))
            },
        )
    }
}
