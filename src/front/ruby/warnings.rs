//! The warnings that the compiler gives.

use super::Diagnostic;
use super::locals::{Purpose, Table};
use super::nodes::{Kind, Node};
use crate::runtime::ruby::{float_text, quoted};
use crate::value::Value;

const PURE_OPERATORS: [&str; 19] =
    ["+", "-", "*", "/", "%", "**", "+@", "-@", "|", "^", "&", "<=>", ">", ">=", "<", "<=", "==", "!=", "::"];

/// The locals of a finished scope that are never read.
pub fn unused_variables(table: &Table, warnings: &mut Vec<Diagnostic>) {
    if table.is_exposed.get() {
        return;
    }
    for variable in table.variables.borrow().iter() {
        if variable.purpose == Purpose::Other
            && variable.reads.get() == 0
            && !variable.name.name().starts_with(['_', '%'])
        {
            warnings
                .push(Diagnostic::on_line(variable.line, format!("assigned but unused variable - {}", variable.name)));
        }
    }
}

/// A statement whose value is dropped, and that does nothing else.
pub fn useless_statement(statement: Node) -> Option<Diagnostic> {
    let what = match statement.kind {
        Kind::LocalVariableRead { .. }
        | Kind::InstanceVariableRead { .. }
        | Kind::ClassVariableRead { .. }
        | Kind::GlobalVariableRead { .. }
        | Kind::BackReferenceRead { .. } => "a variable",
        Kind::ConstantRead { .. } => "a constant",
        Kind::ConstantPath { .. } => "::",
        Kind::Integer { .. }
        | Kind::Float { .. }
        | Kind::String { .. }
        | Kind::Symbol { .. }
        | Kind::RegularExpression { .. } => "a literal",
        Kind::Range { is_exclusive, .. } => ["..", "..."][usize::from(is_exclusive)],
        Kind::SelfObject => "self",
        Kind::Nil => "nil",
        Kind::True => "true",
        Kind::False => "false",
        Kind::Defined { .. } => "defined?",
        Kind::Call { receiver: Some(_), name, .. } if PURE_OPERATORS.contains(&name.name()) => name.name(),
        _ => return None,
    };
    Some(Diagnostic::on_line(statement.line, format!("possibly useless use of {what} in void context")))
}

/// Literal keys that a later one overwrites.
pub fn duplicated_keys(elements: &[Node]) -> Vec<Diagnostic> {
    let (mut lines, mut remarks) = (hashbrown::HashMap::new(), Vec::new());
    let spread = |element: &Node| match element.kind {
        Kind::AssocSplat { value } if let Kind::Hash { elements } = value.kind => elements.to_vec(),
        _ => vec![*element],
    };
    for element in elements.iter().flat_map(spread) {
        let Kind::Assoc { key, .. } = element.kind else { continue };
        let shown = match key.kind {
            Kind::Symbol { unescaped } => format!(":{unescaped}"),
            Kind::String { unescaped } => quoted(unescaped.storage()),
            Kind::Integer { value: Value::Int(number) } => number.to_string(),
            Kind::Float { value: Value::Float(number) } => float_text(number.get()),
            _ => continue,
        };
        if let Some(line) = lines.insert(shown.clone(), key.line) {
            remarks.push(Diagnostic::on_line(
                line,
                format!("key {shown} is duplicated and overwritten on line {}", key.line),
            ));
        }
    }
    remarks
}
