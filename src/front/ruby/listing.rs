//! The node tree as text, for `--ast`.

use std::fmt::Write;

use super::locals::Variable;
use super::nodes::{Code, Form, Kind, Node, Nodes};
use crate::optree::descend;
use crate::runtime::ruby::{arithmetic, float_text, quoted};
use crate::value::Value;
use crate::value::ruby::Encoded;
use crate::value::ruby::Symbol;

/// A sum of many terms is as deep as it is long, and its listing should not be as wide too.
const DEEPEST_INDENT: usize = 100;

pub trait Field {
    /// Writes the rest of the line that names the field, and any lines below it.
    fn list(&self, out: &mut String, depth: usize);
}

pub fn render(program: Code) -> String {
    let mut out = String::from("@ ProgramNode");
    program.list(&mut out, 0);
    out + "\n"
}

fn new_line(out: &mut String, depth: usize) {
    _ = write!(out, "\n{}", "  ".repeat(depth.min(DEEPEST_INDENT)));
}

fn list_fields(out: &mut String, depth: usize, fields: &[(&str, &dyn Field)]) {
    for (name, field) in fields {
        new_line(out, depth + 1);
        _ = write!(out, "{name}:");
        descend(|| field.list(out, depth + 1));
    }
}

/// Prism names an assignment after its target.
fn name_of(kind: &Kind) -> String {
    let name = kind.describe().0;
    match kind {
        Kind::SelfObject => "Self".into(),
        Kind::Write { target, .. }
        | Kind::OperatorWrite { target, .. }
        | Kind::OrWrite { target, .. }
        | Kind::AndWrite { target, .. } => match target.kind {
            Kind::Call { .. } if name == "Write" => "Call".into(),
            Kind::Call { name: method, .. } if method.name() == "[]" => format!("Index{name}"),
            _ => format!("{}{name}", target.kind.describe().0.trim_end_matches("Read").trim_end_matches("Target")),
        },
        _ => name.into(),
    }
}

impl Field for Node {
    fn list(&self, out: &mut String, depth: usize) {
        _ = write!(out, " @ {}Node (line {})", name_of(&self.kind), self.line);
        let written = match &self.kind {
            Kind::Write { target, .. } if name_of(&target.kind).ends_with("Read") => Some(target.kind.describe().1),
            _ => None,
        };
        let own = self.kind.describe().1.into_iter().skip(usize::from(written.is_some()));
        list_fields(out, depth, &written.into_iter().flatten().chain(own).collect::<Vec<_>>());
    }
}

impl Field for Nodes {
    fn list(&self, out: &mut String, depth: usize) {
        _ = write!(out, " (length: {})", self.len());
        for node in *self {
            new_line(out, depth + 1);
            out.push('-');
            node.list(out, depth + 1);
        }
    }
}

impl Field for Code {
    fn list(&self, out: &mut String, depth: usize) {
        let locals = self.table.locals().into_iter().filter(|local| local.is_named());
        let names = format!("[{}]", locals.map(|local| format!(":{}", local.name)).collect::<Vec<_>>().join(", "));
        list_fields(out, depth, &[("locals", &names), ("parameters", &self.parameters), ("body", &self.body)]);
    }
}

impl<T: Field> Field for Option<T> {
    fn list(&self, out: &mut String, depth: usize) {
        if let Some(field) = self { field.list(out, depth) } else { out.push_str(" nil") }
    }
}

macro_rules! plain_fields {
    ($($($kind:ty),* => |$field:ident| $text:expr;)*) => {$($(
        impl Field for $kind {
            fn list(&self, out: &mut String, _: usize) {
                let $field = self;
                _ = write!(out, " {}", $text);
            }
        }
    )*)*};
}

plain_fields! {
    bool, i64, String => |plain| plain;
    Symbol => |name| format!(":{name}");
    Form => |form| format!("{form:?}");
    &'static Variable => |variable| format!(":{}", variable.name);
    &'static Encoded => |text| quoted(text.storage());
    &'static Value => |number| match number {
        Value::Float(number) => float_text(number.get()),
        _ => arithmetic::as_big(number).unwrap_or_default().to_string(),
    };
}
