//! `JSON.generate`: a walk over Ruby's values, with the settings of a `JSON::State`.

use std::io::Write;

use crate::runtime::json::{Escaping, Layout, put_string};
use crate::runtime::ruby::{Ruby, float_text};
use crate::runtime::{Flow, Unwind};
use crate::value::ruby::{Encoded, Map, Symbol, Text, sym};
use crate::value::{Array, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    /// A value that is more than a plain string, array or hash is asked for its own `to_json`.
    Dispatch,
    Plain,
}

struct Generator<'a> {
    state: &'a Value,
    layout: Layout,
    escaping: Escaping,
    allows_non_finite: bool,
    is_strict: bool,
    /// Zero is no limit.
    deepest: usize,
    depth: usize,
    out: Vec<u8>,
}

pub fn generate(ruby: &mut Ruby, value: &Value, state: &Value, entry: Entry) -> Flow<Encoded> {
    let setting = |name: Symbol| state.holder().and_then(|state| state.field(name)).unwrap_or_default();
    let text =
        |name: Symbol| if let Value::Text(text) = setting(name) { text.content().bytes().to_vec() } else { Vec::new() };
    let count = |name: Symbol| if let Value::Int(count) = setting(name) { count.max(0) as usize } else { 0 };
    let mut generator = Generator {
        state,
        layout: Layout {
            indent: text(sym!("@__indent")),
            before_colon: text(sym!("@__space_before")),
            after_colon: text(sym!("@__space")),
            object_line_end: text(sym!("@__object_nl")),
            array_line_end: text(sym!("@__array_nl")),
        },
        escaping: Escaping {
            non_ascii: setting(sym!("@__ascii_only")).is_truthy(),
            for_scripts: setting(sym!("@__script_safe")).is_truthy(),
            slashes: false,
        },
        allows_non_finite: setting(sym!("@__allow_nan")).is_truthy(),
        is_strict: setting(sym!("@__strict")).is_truthy(),
        deepest: count(sym!("@__max_nesting")),
        depth: count(sym!("@__depth")),
        out: Vec::new(),
    };
    generator.put(ruby, value, entry)?;
    Ok(Encoded::utf8(generator.out))
}

impl Generator<'_> {
    fn put(&mut self, ruby: &mut Ruby, value: &Value, entry: Entry) -> Flow<()> {
        let is_plain =
            entry == Entry::Plain || value.holder().is_none_or(|holder| is_of_core_class(ruby, holder.class.get()));
        match value {
            Value::Undef => self.out.extend(b"null"),
            Value::True => self.out.extend(b"true"),
            Value::False => self.out.extend(b"false"),
            Value::Int(number) => self.out.extend(itoa::Buffer::new().format(*number).bytes()),
            Value::Big(number) => _ = write!(self.out, "{}", **number),
            Value::Float(number) if number.get().is_finite() => put_float(&mut self.out, number.get()),
            Value::Float(number) if self.allows_non_finite => self.out.extend(float_text(number.get()).bytes()),
            Value::Text(text) if is_plain => self.put_text(ruby, text)?,
            Value::ArrayRef(array) if is_plain => {
                self.nested(ruby, |generator, ruby| generator.put_array(ruby, array))?
            }
            Value::Map(map) if is_plain => self.nested(ruby, |generator, ruby| generator.put_map(ruby, map))?,
            _ if self.is_strict
                && let Some(symbol) = value.spelling() =>
            {
                self.put_text(ruby, &Text::holding(symbol.encoded()))?
            }
            _ => {
                let text = self.ask_state(ruby, sym!("__text_of"), value).and_then(|text| ruby.string(&text))?;
                self.out.extend(text.bytes());
            }
        }
        Ok(())
    }

    /// The state handles in Ruby whatever is not plain, at the depth that has been reached.
    fn ask_state(&self, ruby: &mut Ruby, method: Symbol, value: &Value) -> Flow<Value> {
        ruby.send(self.state, method, &[value.clone(), self.depth.into()])
    }

    fn put_text(&mut self, ruby: &mut Ruby, text: &Text) -> Flow<()> {
        let content = text.content();
        match str::from_utf8(content.bytes()) {
            Ok(valid) if text.encoding().is_within_utf8() || text.is_ascii() => {
                put_string(&mut self.out, valid, self.escaping)
            }
            _ => {
                let converted = self.ask_state(ruby, sym!("__in_utf8"), &text.clone().into())?;
                put_string(&mut self.out, &ruby.encoded(&converted)?.lossy(), self.escaping);
            }
        }
        Ok(())
    }

    fn nested(&mut self, ruby: &mut Ruby, mut put: impl FnMut(&mut Self, &mut Ruby) -> Flow<()>) -> Flow<()> {
        /// So few levels need no check of the native stack.
        const SHALLOW: usize = 16;
        if self.deepest > 0 && self.depth >= self.deepest {
            return Err(self.too_deep(ruby));
        }
        self.depth += 1;
        if self.depth <= SHALLOW { put(self, ruby) } else { ruby.descend(|ruby| put(self, ruby)) }?;
        self.depth -= 1;
        Ok(())
    }

    fn too_deep(&self, ruby: &mut Ruby) -> Unwind {
        let advice = "Did you try to serialize objects with circular references?";
        ruby.error_of("JSON::NestingError", format!("nesting of {} is too deep. {advice}", self.depth))
    }

    fn put_array(&mut self, ruby: &mut Ruby, array: &Array) -> Flow<()> {
        self.out.push(b'[');
        let mut index = 0;
        while let Some(item) = { array.elements().at(index).cloned() } {
            self.out.extend((index > 0).then_some(b','));
            self.layout.put_break(&mut self.out, &self.layout.array_line_end, self.depth);
            self.put(ruby, &item, Entry::Dispatch)?;
            index += 1;
        }
        if index > 0 && !self.layout.array_line_end.is_empty() {
            self.layout.put_break(&mut self.out, &self.layout.array_line_end, self.depth - 1);
        }
        self.out.push(b']');
        Ok(())
    }

    fn put_map(&mut self, ruby: &mut Ruby, map: &Map) -> Flow<()> {
        self.out.push(b'{');
        let (mut position, mut count) = (0, 0);
        while let Some((key, value)) = map.next_entry(&mut position) {
            self.out.extend((count > 0).then_some(b','));
            self.layout.put_break(&mut self.out, &self.layout.object_line_end, self.depth);
            self.put_key(ruby, &key)?;
            self.layout.put_colon(&mut self.out);
            self.put(ruby, &value, Entry::Dispatch)?;
            count += 1;
        }
        if count > 0 && !self.layout.object_line_end.is_empty() {
            self.layout.put_break(&mut self.out, &self.layout.object_line_end, self.depth - 1);
        }
        self.out.push(b'}');
        Ok(())
    }

    fn put_key(&mut self, ruby: &mut Ruby, key: &Value) -> Flow<()> {
        match key {
            Value::Text(text) if key.holder().is_none() => self.put_text(ruby, text),
            _ if let Some(symbol) = key.spelling() => self.put_text(ruby, &Text::holding(symbol.encoded())),
            _ => {
                let text = self.ask_state(ruby, sym!("__key_of"), key).and_then(|text| ruby.text(&text))?;
                self.put_text(ruby, &text)
            }
        }
    }
}

fn is_of_core_class(ruby: &Ruby, class: crate::value::ruby::Module) -> bool {
    [ruby.core.string, ruby.core.array, ruby.core.hash].contains(&class)
}

/// The shortest digits that read back as the same number, with an exponent only where it is very large or small.
fn put_float(out: &mut Vec<u8>, number: f64) {
    let start = out.len();
    if number == 0.0 || (1e-9..1e15).contains(&number.abs()) {
        _ = write!(out, "{number}");
        if !out[start..].contains(&b'.') {
            out.extend(b".0");
        }
    } else {
        _ = write!(out, "{number:e}");
        if let Some(mark) = memchr::memrchr(b'e', out)
            && number.abs() > 1.0
        {
            out.insert(mark + 1, b'+');
        }
    }
}
