//! Random nests of Ruby's scopes and blocks, against a model of which local each name is and what it holds.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{MODES, run};

const NAMES: &[&str] = &["a", "b", "c", "d"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Nest {
    /// A block that stays on the stack.
    Yielded,
    /// A block whose surroundings move to the heap.
    Lambda,
    Method,
    /// `if`, which opens no scope.
    Branch,
}

#[derive(Clone, Debug)]
enum Statement {
    Assign(&'static str),
    Show(&'static str),
    Open(Nest, Vec<&'static str>, Vec<Statement>),
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let simple = prop_oneof![select(NAMES).prop_map(Statement::Assign), select(NAMES).prop_map(Statement::Show)];
    let nests = select(&[Nest::Yielded, Nest::Yielded, Nest::Lambda, Nest::Method, Nest::Branch][..]);
    let statement = simple.prop_recursive(4, 40, 6, move |inner| {
        (nests.clone(), subsequence(NAMES, 0..3).prop_shuffle(), vec(inner, 1..6))
            .prop_map(|(nest, parameters, body)| Statement::Open(nest, parameters, body))
    });
    vec(statement, 1..8)
}

/// Writes the program, and works out its output and its listing. Every scope runs once, where it is written.
#[derive(Default)]
struct Model {
    /// The scopes that can be seen, outermost first, each a table of names and values.
    visible: Vec<Vec<(&'static str, u32)>>,
    last_value: u32,
    source: String,
    output: String,
    /// The reads and writes of each scope, in the order in which the scopes open.
    accesses: Vec<Vec<String>>,
}

impl Model {
    fn fresh_value(&mut self) -> u32 {
        self.last_value += 1;
        self.last_value
    }

    /// The level and the index of a local.
    fn find(&self, name: &str) -> Option<(usize, usize)> {
        let index_in = |table: &Vec<(&str, u32)>| table.iter().position(|(other, _)| *other == name);
        self.visible.iter().rev().enumerate().find_map(|(level, table)| Some((level, index_in(table)?)))
    }

    fn access(&mut self, section: usize, op: &str, name: &str) -> Option<&mut u32> {
        let (level, index) = self.find(name)?;
        self.accesses[section].push(format!("{op}({name}@{index}, level {level})"));
        Some(&mut self.visible.iter_mut().nth_back(level)?[index].1)
    }

    fn scope(&mut self, table: Vec<(&'static str, u32)>, body: &[Statement]) {
        self.visible.push(table);
        self.accesses.push(Vec::new());
        self.sequence(self.accesses.len() - 1, body);
        self.visible.pop();
    }

    fn sequence(&mut self, section: usize, body: &[Statement]) {
        for statement in body {
            match statement {
                Statement::Assign(name) => self.assign(section, name),
                Statement::Show(name) => {
                    let value =
                        self.access(section, "getlocal", name).map_or("method".into(), |value| value.to_string());
                    _ = (writeln!(self.source, "puts({name})"), writeln!(self.output, "{value}"));
                }
                Statement::Open(nest, parameters, body) => self.open(section, *nest, parameters, body),
            }
        }
    }

    fn assign(&mut self, section: usize, name: &'static str) {
        let (value, innermost) = (self.fresh_value(), self.visible.len() - 1);
        if self.find(name).is_none() {
            self.visible[innermost].push((name, 0));
        }
        *self.access(section, "setlocal", name).expect("it has just been declared") = value;
        _ = writeln!(self.source, "{name} = {value}");
    }

    fn open(&mut self, section: usize, nest: Nest, parameters: &[&'static str], body: &[Statement]) {
        let table: Vec<_> = parameters.iter().map(|name| (*name, self.fresh_value())).collect();
        let (names, values) =
            (parameters.join(", "), table.iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(", "));
        let (opening, closing) = match nest {
            Nest::Yielded => (format!("give({values}) do |{names}|"), "end".into()),
            Nest::Lambda => (format!("->({names}) do"), format!("end.call({values})")),
            Nest::Method => (format!("def inner({names})"), format!("end; inner({values})")),
            Nest::Branch => ("if self".into(), "end".into()),
        };
        _ = writeln!(self.source, "{opening}");
        let hidden = self.visible.split_off(if nest == Nest::Method { 0 } else { self.visible.len() });
        if nest == Nest::Branch {
            self.sequence(section, body)
        } else {
            self.scope(table, body)
        }
        self.visible.extend(hidden);
        _ = writeln!(self.source, "{closing}");
    }
}

/// The `getlocal` and `setlocal` ops of each section of a listing.
fn accesses_in(listing: &str) -> Vec<Vec<String>> {
    let access = |line: &str| Some(line[line.find("etlocal(")? - 1..=line.find(')')?].to_owned());
    listing.split("local table:").skip(1).map(|section| section.lines().filter_map(access).collect()).collect()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn each_name_has_the_value_the_index_and_the_level_that_its_scope_gives_it(body in statements()) {
        let mut model = Model::default();
        model.scope(Vec::new(), &body);
        prop_assert_eq!(accesses_in(&run(&["--ruby", "--concise", "-exec"], &model.source).output), model.accesses);
        let program = format!("def give(*values) = yield(*values)\ndef method_missing(*) = 'method'\n{}", model.source);
        for switches in MODES {
            let outcome = run(&[&["--ruby"], switches].concat(), &program);
            prop_assert_eq!((outcome.output.as_str(), outcome.errors.as_str()), (model.output.as_str(), ""));
        }
    }
}
