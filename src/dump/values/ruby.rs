//! Ruby's values, as the built-in `inspect` shows them, less the addresses.

use super::Printer;
use crate::dump::ruby::plain;
use crate::runtime::ruby::{Bounds, State, is_label, quoted};
use crate::value::Value;
use crate::value::ruby::Object;

impl Printer<'_> {
    pub fn ruby(&mut self, state: &State, value: &Value) -> String {
        let address = value.identity().map_or(0, |header| header.address());
        match value {
            Value::Text(text) => self.string(&text.content(), quoted),
            Value::ArrayRef(array) => {
                let items = |this: &mut Self| this.list(array.elements().iter(), |this, item| this.ruby(state, item));
                format!("[{}]", self.inside(address, items))
            }
            Value::Map(map) => {
                let mut position = 0;
                let entries = std::iter::from_fn(|| map.next_entry(&mut position));
                let pairs = |this: &mut Self| this.list(entries, |this, (key, value)| this.entry(state, &key, &value));
                format!("{{{}}}", self.inside(address, pairs))
            }
            _ if let Some(module) = value.as_module() => state.module_name(module),
            Value::Block(_) => "<block>".into(),
            _ if value.is_same(&state.main) => "main".into(),
            Value::Object(object) if Bounds::of(value).is_none() => {
                format!("#<{}{}>", state.class_name(value), self.fields(state, object))
            }
            _ => plain(value),
        }
    }

    fn entry(&mut self, state: &State, key: &Value, value: &Value) -> String {
        match key {
            Value::Symbol(name) if is_label(name.name()) => format!("{name}: {}", self.ruby(state, value)),
            _ => format!("{} => {}", self.ruby(state, key), self.ruby(state, value)),
        }
    }

    fn fields(&mut self, state: &State, object: &Object) -> String {
        let fields = object.visible_fields();
        if fields.is_empty() {
            return String::new();
        }
        let field = |this: &mut Self, (name, value)| format!("{name}={}", this.ruby(state, &value));
        format!(" {}", self.inside(object.header().address(), |this| this.list(fields.into_iter(), field)))
    }
}
