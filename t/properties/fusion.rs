//! Random programs, which must give the same output, warnings and line numbers fused and unfused.
//!
//! They mix what fusion has to be careful of: aliases, side effects inside operands, overloaded and undefined
//! values, numbers at the edge of their range, exceptions, and subs that are redefined.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{MODES, run};

const PRELUDE: &str = r#"
use warnings; no warnings qw(void redefine once syntax);
package Amount {
    use overload '+' => sub { $_[0][0] + 100 }, '<' => sub { $_[2] }, '""' => sub { "amount" }, '0+' => sub { 7 }, fallback => 1;
}
my ($x, $y, $shared, $unset) = (3, 2.5, 5); our $global = 4; my $alias = \$y;
my @list = (1, 2, 3); my %table = (a => 1, b => 'two'); my $tree = { a => [4, 5], b => { c => 6 } };
sub bump { $_[0]++ } sub pair { my ($left, $right) = @_; $left - $right } sub share { $shared += shift }
sub show { print join(' ', map { $_ // 'undef' } @_), "\n" }
"#;

const VARIABLES: &[&str] = &["$x", "$y", "$shared", "$unset", "$global"];
const ELEMENTS: &[&str] = &[
    "$list[0]",
    "$list[-1]",
    "$list[3]",
    "$table{a}",
    "$table{b}",
    "$table{c}",
    "$tree->{a}[1]",
    "$tree->{b}{c}",
    "$tree->{d}{e}",
    "$$alias",
];
const CONSTANTS: &[&str] = &[
    "0",
    "1",
    "2",
    "(-3)",
    "0.5",
    "1e15",
    "9223372036854775807",
    "'7'",
    "'word'",
    "''",
    "undef",
    "bless([1], 'Amount')",
];
const OPERATORS: &[&str] =
    &["+", "-", "*", "/", "%", ".", "<", "==", "<=>", "eq", "lt", "&&", "||", "//", ">>", "**", "|", "cmp"];

fn place() -> impl Strategy<Value = &'static str> + Clone {
    prop_oneof![select(VARIABLES), select(ELEMENTS)]
}

fn expression() -> impl Strategy<Value = String> + Clone {
    let leaf = prop_oneof![2 => place(), 1 => select(CONSTANTS)].prop_map(str::to_owned);
    leaf.prop_recursive(3, 12, 3, |inner| {
        let function = select(&["-", "!", "int", "abs", "length", "defined", "share", "lc", "ord"][..]);
        prop_oneof![
            6 => (inner.clone(), select(OPERATORS), inner.clone()).prop_map(|(left, operator, right)| format!("(({left}) {operator} {right})")),
            1 => (inner.clone(), inner.clone(), inner.clone()).prop_map(|(a, b, c)| format!("({a} ? {b} : {c})")),
            1 => (inner.clone(), inner.clone(), inner.clone()).prop_map(|(a, b, c)| format!("(({a}) < ({b}) <= {c})")),
            1 => (function, inner.clone()).prop_map(|(function, operand)| format!("{function}({operand})")),
            1 => (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("pair({left}, {right})")),
            1 => (select(VARIABLES), inner).prop_map(|(variable, value)| format!("({variable} = {value})")),
            1 => place().prop_map(|place| format!("{place}++")),
            1 => place().prop_map(|place| format!("bump({place})")),
        ]
    })
}

fn statement() -> impl Strategy<Value = String> {
    let assignment = select(&["=", "=", "+=", "-=", "*=", ".=", "||="][..]);
    prop_oneof![
        6 => (place(), assignment, expression()).prop_map(|(place, operator, value)| format!("{place} {operator} {value}")),
        2 => expression().prop_map(|value| format!("show(scalar({value}))")),
        2 => (expression(), place()).prop_map(|(test, place)| format!("if ({test}) {{ {place}-- }} else {{ show({place}) }}")),
        1 => (place(), place()).prop_map(|(left, right)| format!("({left}, {right}) = ({right}, {left})")),
        1 => expression().prop_map(|value| format!("for my $item (@list) {{ $item = {value} }}")),
        1 => expression().prop_map(|value| format!("for (1 .. 2) {{ my $own = {value}; show($own, $_) }}")),
        1 => expression().prop_map(|value| format!("show(map {{ $_ + {value} }} grep {{ $_ > 1 }} @list)")),
        1 => expression().prop_map(|value| format!("show(sort {{ $table{{$a}} <=> $table{{$b}} or $b cmp $a }} 'a', 'c', {value})")),
        1 => expression().prop_map(|key| format!("show(delete $table{{{key}}}, scalar @{{ $tree->{{a}} }})")),
        1 => expression().prop_map(|value| format!("*pair = sub {{ my $first = shift; die 'stop' if $first; {} }}", value.replace("pair(", "share("))),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn fused_and_unfused_runs_agree(statements in vec(statement(), 1..12)) {
        let steps: String = statements.iter().map(|statement| format!("eval {{ {statement}; 1 }} or print $@;\n")).collect();
        let program = format!("{PRELUDE}{steps}show({}, {});", VARIABLES.join(", "), ELEMENTS.join(", "));
        let [fused, unfused] = MODES.map(|switches| run(switches, &program));
        prop_assert_eq!(fused.status, Some(0), "{}", fused.errors);
        prop_assert_eq!(fused, unfused);
    }
}
