//! Random chains of comparisons, against a model of what a chain means.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{MODES, run};

const RELATIONAL: &[&str] = &["<", ">", "<=", ">=", "lt", "gt", "le", "ge"];
const EQUALITY: &[&str] = &["==", "!=", "eq", "ne"];
const RUBY_RELATIONAL: &[&str] = RELATIONAL.split_at(4).0;
const RUBY_EQUALITY: &[&str] = EQUALITY.split_at(2).0;
const POSITIONS: &[Position] = &[Position::Void, Position::Scalar, Position::List, Position::Condition];

/// How an operand is written. Only a call has an effect that can be logged; the others let lowering apply.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Call,
    Lexical,
    Global,
    Constant,
}

#[derive(Clone, Copy, Debug)]
enum Position {
    Void,
    Scalar,
    List,
    Condition,
}

#[derive(Clone, Debug)]
struct Chain {
    operands: Vec<(u32, Form)>,
    operators: Vec<&'static str>,
}

fn chains(operators: &'static [&'static str]) -> impl Strategy<Value = Chain> {
    // 9 and 10 sort one way as numbers, and the other as strings.
    let operand = (
        select(&[1, 2, 9, 10][..]),
        select(&[Form::Call, Form::Call, Form::Lexical, Form::Global, Form::Constant][..]),
    );
    let links = vec((vec(select(operators), 3), operand.clone()), 1..=7);
    (operand, links).prop_map(|(first, links)| {
        let mut chain = Chain { operands: vec![first], operators: Vec::new() };
        for (candidates, operand) in links {
            // Favouring true links lets long chains run to their end.
            let left = chain.operands[chain.operands.len() - 1].0;
            chain
                .operators
                .push(candidates.iter().find(|operator| holds(left, operator, operand.0)).unwrap_or(&candidates[0]));
            chain.operands.push(operand);
        }
        chain
    })
}

fn holds(left: u32, operator: &str, right: u32) -> bool {
    let is_textual = operator.starts_with(char::is_alphabetic);
    let order = if is_textual { left.to_string().cmp(&right.to_string()) } else { left.cmp(&right) };
    match operator {
        "<" | "lt" => order.is_lt(),
        ">" | "gt" => order.is_gt(),
        "<=" | "le" => order.is_le(),
        ">=" | "ge" => order.is_ge(),
        "==" | "eq" => order.is_eq(),
        _ => order.is_ne(),
    }
}

impl Chain {
    /// The model: the calls that run, in order, and whether every link holds.
    fn meaning(&self) -> (String, bool) {
        let is_false = |link: &usize| !holds(self.operands[*link].0, self.operators[*link], self.operands[link + 1].0);
        let first_false = (0..self.operators.len()).find(is_false);
        let reached = first_false.map_or(self.operands.len(), |link| link + 2);
        let calls = (0..reached).filter(|index| self.operands[*index].1 == Form::Call).map(|index| index.to_string());
        (calls.collect(), first_false.is_none())
    }

    fn expression(&self, sigil: &str) -> String {
        let spell = |(index, (value, form)): (usize, &(u32, Form))| {
            let operand = match form {
                Form::Call => format!("seen({index}, {value})"),
                Form::Lexical => format!("{sigil}lexical{value}"),
                Form::Global => format!("$global{value}"),
                Form::Constant => value.to_string(),
            };
            format!("{operand} {} ", self.operators.get(index).unwrap_or(&""))
        };
        self.operands.iter().enumerate().map(spell).collect()
    }

    /// The chain runs in the middle of an open list, where anything that it left on the stack would show.
    fn program(&self, position: Position) -> String {
        let chain = self.expression("$");
        let middle = match position {
            Position::Void => format!("do {{ {chain}; 'void' }}"),
            Position::Scalar => format!("do {{ my $result = {chain}; $result }}"),
            Position::List => chain,
            Position::Condition => format!("do {{ my $result = ''; if ({chain}) {{ $result = 1 }} $result }}"),
        };
        format!(
            "use feature 'isa';
            my ($lexical1, $lexical2, $lexical9, $lexical10) = ($global1, $global2, $global9, $global10) = (1, 2, 9, 10);
            sub seen {{ $log .= defined wantarray && !wantarray ? $_[0] : 'not scalar'; $_[1] }}
            print join('|', 'before', {middle}, 'after'), '|', $log;"
        )
    }

    fn ruby_program(&self, position: Position) -> String {
        let chain = self.expression("");
        let middle = match position {
            Position::Void => format!("({chain}; 'void')"),
            Position::Scalar => format!("(result = {chain}; result)"),
            Position::List => chain,
            Position::Condition => format!("(if {chain} then true else false end)"),
        };
        format!(
            "$log = +''
            lexical1, lexical2, lexical9, lexical10 = ($global1, $global2, $global9, $global10 = 1, 2, 9, 10)
            def seen(index, value) = ($log << index.to_s; value)
            print ['before', {middle}, 'after'].join('|'), '|', $log"
        )
    }

    /// Several passes, so that native code runs it both before and after it knows the types.
    fn in_a_loop(&self) -> String {
        let program = self.program(Position::Condition);
        let (setup, printing) = program.split_at(program.rfind("print").unwrap_or_default());
        format!("{setup} for my $pass (1 .. 6) {{ $log = ''; {printing} }}")
    }

    fn ruby_in_a_loop(&self) -> String {
        let program = self.ruby_program(Position::Condition);
        let (setup, printing) = program.split_at(program.rfind("print").unwrap_or_default());
        format!("{setup} 6.times {{ $log = +''; {printing} }}")
    }

    fn with_intruder(mut self, intruder: &'static str, place: prop::sample::Index) -> Chain {
        self.operators.insert(place.index(self.operators.len() + 1), intruder);
        self.operands.push((1, Form::Call));
        self
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_chain_runs_each_operand_once_in_order_and_stops_at_the_first_false_link(
        chain in prop_oneof![chains(RELATIONAL), chains(EQUALITY)],
        position in select(POSITIONS),
    ) {
        let (calls, is_true) = chain.meaning();
        let value = match position {
            Position::Void => "void",
            _ if is_true => "1",
            _ => "",
        };
        for switches in MODES {
            let outcome = run(switches, &chain.program(position));
            prop_assert_eq!((outcome.output, outcome.errors), (format!("before|{value}|after|{calls}"), String::new()));
        }
    }

    #[test]
    fn an_operator_that_does_not_chain_is_rejected_wherever_it_is_placed(
        (chain, intruder) in prop_oneof![(chains(RELATIONAL), Just("isa")), (chains(EQUALITY), select(&["<=>", "cmp", "~~"][..]))],
        place in any::<prop::sample::Index>(),
    ) {
        let outcome = run(&[], &chain.with_intruder(intruder, place).program(Position::List));
        prop_assert_eq!((outcome.status, outcome.output.as_str()), (Some(255), ""));
        prop_assert!(outcome.errors.contains("syntax error at - line 4"), "{}", outcome.errors);
    }

    #[test]
    fn a_ruby_chain_means_the_same(
        chain in prop_oneof![chains(RUBY_RELATIONAL), chains(RUBY_EQUALITY)],
        position in select(POSITIONS),
    ) {
        let (calls, is_true) = chain.meaning();
        let value = if let Position::Void = position { "void".into() } else { is_true.to_string() };
        for switches in MODES {
            let outcome = run(&[&["--ruby"], switches].concat(), &chain.ruby_program(position));
            prop_assert_eq!((outcome.output, outcome.errors), (format!("before|{value}|after|{calls}"), String::new()));
        }
    }

    #[test]
    fn native_code_runs_each_operand_of_a_chain_once(chain in prop_oneof![chains(RUBY_RELATIONAL), chains(RUBY_EQUALITY)]) {
        let (calls, is_true) = chain.meaning();
        let perl = format!("before|{}|after|{calls}", if is_true { "1" } else { "" });
        prop_assert_eq!(run(&["--jit-eager"], &chain.in_a_loop()).output, perl.repeat(6));
        let ruby = format!("before|{is_true}|after|{calls}");
        prop_assert_eq!(run(&["--ruby", "--jit-eager"], &chain.ruby_in_a_loop()).output, ruby.repeat(6));
    }

    #[test]
    fn a_ruby_operator_that_does_not_chain_is_rejected_wherever_it_is_placed(
        chain in chains(RUBY_EQUALITY),
        intruder in select(&["<=>", "===", "=~", "!~"][..]),
        place in any::<prop::sample::Index>(),
    ) {
        let outcome = run(&["--ruby"], &chain.with_intruder(intruder, place).ruby_program(Position::List));
        prop_assert_eq!((outcome.status, outcome.output.as_str()), (Some(1), ""));
        prop_assert!(outcome.errors.contains("-:4: syntax error"), "{}", outcome.errors);
    }
}
