//! Perl's values, as Perl would write them.

use super::Printer;
use crate::dump::perl::quoted;
use crate::runtime::perl::{convert, magic, scalars};
use crate::value::{Hash, Str, Value};

impl Printer<'_> {
    pub fn perl(&mut self, value: &Value) -> String {
        let place = if let Value::Slot(slot) = value { self.stack.get(*slot).unwrap_or(Value::UNDEF) } else { value };
        let Some(value) = scalars::fetch_quietly(place) else { return "<magic>".into() };
        match (&value, value.class()) {
            (Value::True, _) => "yes".into(),
            (Value::False, _) => "no".into(),
            (Value::Undef, _) => "undef".into(),
            (Value::Str(text), _) => self.string(text, quoted),
            (Value::Dual(dual), _) => self.string(&dual.text, quoted),
            (_, Some(class)) if class.name != *"Regexp" => format!("bless({}, {})", self.referent(&value), class.name),
            _ if value.is_reference() => self.referent(&value),
            _ => convert::plain_text(&value).to_string(),
        }
    }

    fn referent(&mut self, reference: &Value) -> String {
        let address = reference.referent().map_or(0, |header| header.address());
        match reference {
            Value::ArrayRef(array) if magic::of_array(array).is_some() => "[<magic>]".into(),
            Value::HashRef(hash) if magic::of_hash(hash).is_some() => "{<magic>}".into(),
            Value::ArrayRef(array) => {
                format!("[{}]", self.inside(address, |this| this.list(array.elements().iter(), Printer::perl)))
            }
            Value::HashRef(hash) => format!("{{{}}}", self.inside(address, |this| this.sorted_pairs(hash))),
            Value::ScalarRef(cell) if matches!(cell.raw(), Value::Pattern(_)) => {
                format!("qr/{}/", convert::plain_text(&cell.raw()))
            }
            Value::ScalarRef(cell) => {
                format!("\\{}", self.inside(address, |this| this.perl(&Value::Alias(cell.clone()))))
            }
            Value::CodeRef(code) => format!("\\&{}", code.label().full_name()),
            Value::GlobRef(glob) => format!("\\*{}", glob.full_name()),
            _ => convert::reference_type(reference).unwrap_or_default().into(),
        }
    }

    fn sorted_pairs(&mut self, hash: &Hash) -> String {
        let table = hash.table();
        let mut pairs: Vec<_> = table.iter().collect();
        pairs.sort_by_key(|(key, _)| key.bytes());
        self.list(pairs.into_iter(), |this, (key, value)| this.pair(key, value))
    }

    fn pair(&mut self, key: &Str, value: &Value) -> String {
        let is_word = !key.is_empty() && key.bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        format!("{} => {}", if is_word { key.to_string() } else { self.string(key, quoted) }, self.perl(value))
    }
}
