//! Values as text, for the trace and the REPL.
//!
//! Invariant: no user code runs. An overloaded object is shown by its content, and what is tied says only that.

use crate::runtime::perl::{convert, magic, scalars};
use crate::value::{Str, Value};

pub struct Printer<'a> {
    /// Where the locals are that values may stand for.
    stack: &'a [Value],
    /// How many levels of containers are opened.
    depth: usize,
    /// How many items of a container, and four times as many characters of a string, are shown.
    width: usize,
    /// The addresses of the containers that are being shown.
    open: Vec<usize>,
}

impl Printer<'_> {
    /// For a line that holds many values.
    pub fn brief(stack: &[Value]) -> Printer<'_> {
        Printer { stack, depth: 1, width: 5, open: Vec::new() }
    }

    pub fn full() -> Printer<'static> {
        Printer { stack: &[], depth: 8, width: 200, open: Vec::new() }
    }

    pub fn show(&mut self, value: &Value) -> String {
        let place = if let Value::Slot(slot) = value { self.stack.get(*slot).unwrap_or(Value::UNDEF) } else { value };
        let Some(value) = scalars::fetch_quietly(place) else { return "<magic>".into() };
        match (&value, value.class()) {
            (Value::True, _) => "yes".into(),
            (Value::False, _) => "no".into(),
            (Value::Undef, _) => "undef".into(),
            (Value::Str(text), _) => self.string(text),
            (Value::Dual(dual), _) => self.string(&dual.text),
            (_, Some(class)) if class.name != *"Regexp" => format!("bless({}, {})", self.referent(&value), class.name),
            _ if value.is_reference() => self.referent(&value),
            _ => convert::plain_text(&value).to_string(),
        }
    }

    fn string(&self, text: &Str) -> String {
        let shown: Str = text.characters().take(4 * self.width).collect();
        super::perl::quoted(&shown) + if text.character_count() > 4 * self.width { "..." } else { "" }
    }

    fn referent(&mut self, reference: &Value) -> String {
        let address = reference.referent().map_or(0, |header| header.address());
        let is_opened = self.open.len() < self.depth && !self.open.contains(&address);
        self.open.push(address);
        let text = match reference {
            Value::ArrayRef(array) if magic::of_array(array).is_some() => "[<magic>]".into(),
            Value::HashRef(hash) if magic::of_hash(hash).is_some() => "{<magic>}".into(),
            Value::ArrayRef(_) if !is_opened => "[...]".into(),
            Value::HashRef(_) if !is_opened => "{...}".into(),
            Value::ArrayRef(array) => format!("[{}]", self.list(array.elements().iter(), |this, item| this.show(item))),
            Value::HashRef(hash) => {
                let table = hash.table();
                let mut pairs: Vec<_> = table.iter().collect();
                pairs.sort_by_key(|(key, _)| key.bytes());
                format!("{{{}}}", self.list(pairs.into_iter(), |this, (key, value)| this.pair(key, value)))
            }
            Value::ScalarRef(cell) if matches!(cell.raw(), Value::Pattern(_)) => {
                format!("qr/{}/", convert::plain_text(&cell.raw()))
            }
            Value::ScalarRef(cell) if is_opened => format!("\\{}", self.show(&Value::Alias(cell.clone()))),
            Value::CodeRef(code) => format!("\\&{}", code.label().full_name()),
            Value::GlobRef(glob) => format!("\\*{}", glob.full_name()),
            _ => convert::reference_type(reference).unwrap_or_default().into(),
        };
        self.open.pop();
        text
    }

    fn pair(&mut self, key: &Str, value: &Value) -> String {
        let is_word = !key.is_empty() && key.bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        format!("{} => {}", if is_word { key.to_string() } else { self.string(key) }, self.show(value))
    }

    pub fn list<T>(&mut self, mut items: impl Iterator<Item = T>, show: impl Fn(&mut Self, T) -> String) -> String {
        let mut shown: Vec<String> = items.by_ref().take(self.width).map(|item| show(self, item)).collect();
        shown.extend(items.next().map(|_| "...".into()));
        shown.join(", ")
    }
}
