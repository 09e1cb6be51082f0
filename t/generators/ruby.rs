//! Random Ruby programs. They have no chains, so CRuby can run them too.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::filled;

const PRELUDE: &str = r#"
class Amount
  attr_accessor :held
  def initialize(held) = @held = held
  def +(other) = held + 100
  def <(other) = :less
  def coerce(other) = [other, 7]
  def to_s = "amount"
  alias inspect to_s
end
def pair(left, right = 2, by: 1) = (left - right) * by
def twice(value) = [yield(value), yield(value, 1)]
def show(*values) = puts(values.inspect)
x, y, shared, unset, @field, $global = 3, 2.5, 5, nil, 6, 4
list, table, amount = [1, 2, 3], { a: 1, "b" => +"two" }, Amount.new(1)
share = ->(step) { shared += step }
"#;

const PLACES: &[&str] = &[
    "x",
    "y",
    "shared",
    "unset",
    "@field",
    "$global",
    "list[0]",
    "list[-1]",
    "list[3]",
    "table[:a]",
    "table['b']",
    "table[:c]",
    "amount.held",
];
const CONSTANTS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "7",
    "(-3)",
    "0.5",
    "(-2.25)",
    "9223372036854775807",
    "'7'",
    "'a word'",
    "''",
    "'é1'",
    ":name",
    "nil",
    "true",
    "[2, 1]",
    "[]",
    "(1..3)",
    "Amount.new(2)",
];
const OPERATORS: &[&str] = &["+", "+", "-", "-", "/", "%", "<", ">=", "==", "!=", "<=>", "===", "&&", "||", "&", "|"];

/// Each `#` is an operand.
const CALLS: &[&str] = &[
    "(# ? # : #)",
    "(!#)",
    "(-#.itself)",
    "(# * 2)",
    "(# >> 1)",
    "#.nil?",
    "#.to_s.size",
    "#&.to_s",
    "#.to_s.to_i",
    "#.to_s.succ",
    "#.inspect[1, 2]",
    "#.to_s.split('')",
    "#.to_s.gsub(/\\d/) { it * 2 }",
    "\"<#{#}>\"",
    "format('%5s|%p', #, #)",
    "[#, #]",
    "[#, #].max",
    "[#, #].sum",
    "[*#, #].uniq",
    "[#, #].flatten.rotate",
    "Array(#).first",
    "{ # => # }",
    "Float(#).round(1)",
    "Integer(#).divmod(2)",
    "pair(#)",
    "pair(#, #, by: 3)",
    "share.call(#)",
    "twice(#) { |first, second| second || first }",
    "[1, 2].each { |item| break # if item == # }",
    "[1, 2].map { |item| next # if item == 1; item }",
    "(case # when Float then 1 when 1..2, 'a word' then # else :other end)",
    "(# in Integer | [Integer, *])",
    "(begin; #; rescue TypeError; #; ensure; x = 2; end)",
];
const STATEMENTS: &[&str] = &[
    "show(#)",
    "show(#)",
    "if # then show(1) else show(#) end",
    "list.map! { |item| item && # }",
    "list.each_with_index { |item, index| show(item, #) if index < 2 }",
    "first, *others = #; show(first, others)",
    "count = 0; (count += 1; show(#)) while count < 2 && #",
    "2.times { |turn| own = #; show(own, turn) }",
];
const REDEFINITIONS: &[&str] = &[
    "def pair(first, *, **) = first ? raise('stop') : 0",
    "Float.class_eval { def -(other) = :minus }",
    "Amount.class_eval { def ==(other) = 0; def ! = 1 }",
    "amount.freeze",
];

fn expression() -> impl Strategy<Value = String> + Clone {
    prop_oneof![select(PLACES), select(CONSTANTS)].prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            5 => (inner.clone(), select(OPERATORS), inner.clone()).prop_map(|(left, operator, right)| format!("({left} {operator} {right})")),
            5 => filled(CALLS, inner.clone()),
            1 => (select(PLACES), inner).prop_map(|(place, value)| format!("({place} = {value})")),
        ]
    })
}

fn statement() -> impl Strategy<Value = String> {
    let assignment = select(&["=", "=", "+=", "-=", "||=", "&&="][..]);
    prop_oneof![
        8 => (select(PLACES), assignment, expression()).prop_map(|(place, operator, value)| format!("{place} {operator} {value}")),
        10 => filled(STATEMENTS, expression()),
        2 => (select(PLACES), select(PLACES)).prop_map(|(left, right)| format!("{left}, {right} = {right}, {left}")),
        1 => select(REDEFINITIONS).prop_map(str::to_owned),
    ]
}

pub fn program() -> impl Strategy<Value = String> {
    vec(statement(), 1..12).prop_map(|statements| {
        let report = "rescue => error; show(error.class, error.backtrace.last[/:\\d+/])";
        let steps: String = statements.iter().map(|statement| format!("begin; {statement}; {report}; end\n")).collect();
        format!("{PRELUDE}{steps}show({})", PLACES.join(", "))
    })
}
