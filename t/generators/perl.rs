//! Random Perl programs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::filled;

const PRELUDE: &str = r#"
use warnings; no warnings qw(void redefine once syntax);
package Amount {
    use overload '+' => sub { $_[0][0] + 100 }, '-' => sub { $_[0][0] - 100 },
        '<' => sub { $_[2] }, '""' => sub { "amount" }, '0+' => sub { 7 }, fallback => 1;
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

/// Each `#` is an operand.
const CALLS: &[&str] = &[
    "-(#)",
    "!(#)",
    "int(#)",
    "abs(#)",
    "length(#)",
    "defined(#)",
    "share(#)",
    "ucfirst(#)",
    "ord(#)",
    "lc(#)",
    "sqrt(#)",
    "scalar(reverse(#))",
    "substr(#, 1, 2)",
    "index(#, #)",
    "sprintf('%s|%d|%.2f', #, #, #)",
    "join('-', #, #)",
    "((#) x 2)",
    "((#) & 6)",
    "scalar((#) =~ /^(\\d)/)",
    "((#) =~ s/\\d/<$&>/gr)",
    "((#) =~ tr/0-9/a-j/r)",
    "scalar(@{[split /\\./, #]})",
    "(sort { $a <=> $b } #, #)[0]",
    "\"@{[ # ]}\"",
];

fn place() -> impl Strategy<Value = &'static str> + Clone {
    prop_oneof![select(VARIABLES), select(ELEMENTS)]
}

fn expression() -> impl Strategy<Value = String> + Clone {
    let leaf = prop_oneof![2 => place(), 1 => select(CONSTANTS)].prop_map(str::to_owned);
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            6 => (inner.clone(), select(OPERATORS), inner.clone()).prop_map(|(left, operator, right)| format!("(({left}) {operator} {right})")),
            1 => (inner.clone(), inner.clone(), inner.clone()).prop_map(|(a, b, c)| format!("({a} ? {b} : {c})")),
            1 => (inner.clone(), inner.clone(), inner.clone()).prop_map(|(a, b, c)| format!("(({a}) < ({b}) <= {c})")),
            3 => filled(CALLS, inner.clone()),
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

pub fn program() -> impl Strategy<Value = String> {
    vec(statement(), 1..12).prop_map(|statements| {
        let steps: String =
            statements.iter().map(|statement| format!("eval {{ {statement}; 1 }} or print $@;\n")).collect();
        format!("{PRELUDE}{steps}show({}, {});", VARIABLES.join(", "), ELEMENTS.join(", "))
    })
}
