//! The warnings that `-w` gives while compiling.

use super::Remark;
use super::locals::{Purpose, Table};
use super::nodes::{Kind, Node};

const PURE_OPERATORS: [&str; 19] =
    ["+", "-", "*", "/", "%", "**", "+@", "-@", "|", "^", "&", "<=>", ">", ">=", "<", "<=", "==", "!=", "::"];

/// The locals of a finished scope that are never read.
pub fn unused_variables(table: &Table, warnings: &mut Vec<Remark>) {
    for variable in table.variables.borrow().iter().filter(|_| !table.is_exposed.get()) {
        if variable.purpose == Purpose::Other
            && variable.reads.get() == 0
            && !variable.name.name().starts_with(['_', '%'])
        {
            warnings.push(Remark::on_line(variable.line, format!("assigned but unused variable - {}", variable.name)));
        }
    }
}

/// A statement whose value is dropped, and that does nothing else.
pub fn useless_statement(statement: Node) -> Option<Remark> {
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
    Some(Remark::on_line(statement.line, format!("possibly useless use of {what} in void context")))
}
