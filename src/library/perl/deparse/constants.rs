//! Constants: numbers, strings, and the data that a constant sub was inlined as.

use super::Deparser;
use super::operators::Precedence;
use super::strings::{delimited, escaped};
use crate::optree::{Flags, OpRef};
use crate::runtime::perl::regex::Regex;
use crate::runtime::perl::{convert, globs, scalars, versions};
use crate::value::{Definition, Str, Value};

/// Data that is nested deeper is taken to be cyclic.
const DEEPEST_DATA: usize = 50;

/// A constant without the cell that lets it be aliased.
pub fn content(value: &Value) -> Value {
    scalars::fetch_quietly(value).into()
}

pub fn string_literal(text: &Str) -> String {
    if text.characters().all(|code| (0x20..0x7F).contains(&code)) {
        return delimited("q", '\'', &text.to_string().replace('\\', "\\\\"));
    }
    delimited("qq", '"', &escaped(text))
}

fn float_literal(float: f64) -> String {
    let short = convert::plain_text(&float.into()).to_string();
    match float {
        _ if float.is_nan() => "sin(9**9**9)".into(),
        _ if float.is_infinite() => if float < 0.0 { "(-9**9**9)" } else { "(9**9**9)" }.into(),
        _ if float == 0.0 => format!("{float:?}"),
        _ if short.parse() != Ok(float) => format!("{float:?}"),
        _ if short.contains(['.', 'e']) => short,
        _ => short + ".0",
    }
}

impl Deparser<'_> {
    pub(super) fn constant_op(&mut self, op: OpRef, level: Precedence) -> String {
        let value = op.constant().map(content).unwrap_or_default();
        let name = (op.has(Flags::AMPERSAND) && value.is_reference()).then(|| self.name_of_constant(&value)).flatten();
        let text = name.unwrap_or_else(|| self.literal(&value, 0));
        if text.starts_with(['-', '!', '\\']) && level > Precedence::Unary { self.parentheses(text) } else { text }
    }

    /// A call of the constant sub that gives `reference`. Data that was written out would be a copy.
    fn name_of_constant(&self, reference: &Value) -> Option<String> {
        let gives_it = |entry: (&Str, &Value)| {
            let glob = globs::held_by(entry.1).or_else(|| globs::held_by(&content(entry.1)))?;
            let code = glob.code()?;
            let is_same = matches!(&*code.definition.borrow(), Definition::Constant(value) if scalars::is_same_reference(&content(value), reference));
            is_same.then(|| self.sub_name(&glob) + "()")
        };
        let mut packages = std::iter::once(&self.pragmas.package).chain(self.host.symbols.packages());
        packages.find_map(|package| package.stash.table().iter().find_map(gives_it))
    }

    pub(super) fn literal(&mut self, value: &Value, depth: usize) -> String {
        let value = content(value);
        let text = match &value {
            _ if depth > DEEPEST_DATA || self.unsupported.is_some() => {
                return self.refuse("a constant that contains itself");
            }
            _ if let Some(spelling) = versions::literal(&value) => spelling.to_string(),
            _ if let Some(regex) = Regex::of(&value) => {
                return format!("{}{}", super::patterns::quoted("qr", &regex.pattern.source), regex.pattern.modifiers);
            }
            Value::Undef => "undef".into(),
            Value::True => "!0".into(),
            Value::False => "!1".into(),
            Value::Int(_) | Value::Unsigned(_) => convert::plain_text(&value).to_string(),
            Value::Float(float) => float_literal(float.get()),
            Value::Glob(glob) => self.global_name(b'*', glob),
            Value::GlobRef(glob) => format!("\\{}", self.global_name(b'*', glob)),
            Value::ScalarRef(cell) => format!("\\{}", self.literal(&cell.raw(), depth + 1)),
            Value::ArrayRef(array) => {
                let items: Vec<Value> = array.elements().iter().map(|item| item.clone().or_undef()).collect();
                format!("[{}]", self.literals(&items, depth + 1))
            }
            Value::HashRef(hash) => {
                let items: Vec<Value> =
                    hash.table().iter().flat_map(|(key, value)| [key.into(), value.clone()]).collect();
                format!("{{{}}}", self.literals(&items, depth + 1))
            }
            Value::CodeRef(code) if code.label().name != *"__ANON__" => format!("\\&{}", code.label().full_name()),
            Value::CodeRef(code) => format!("sub {}", self.sub_definition(code)),
            _ if value.is_reference() => self.refuse("a constant that is a handle"),
            _ => string_literal(&convert::plain_text(&value)),
        };
        value.class().map_or(text.clone(), |class| format!("bless({text}, {})", string_literal(&class.name)))
    }

    pub(super) fn literals(&mut self, values: &[Value], depth: usize) -> String {
        values.iter().map(|value| self.literal(value, depth)).collect::<Vec<_>>().join(", ")
    }
}
