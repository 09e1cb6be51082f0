//! Strings and their encodings: converting arguments to them, and the errors for broken or mixed text.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;

use super::{Global, Outcome, Ruby, State, quoted_text, raise};
use crate::runtime::{Flow, Unwind};
use crate::value::ruby::{Encoded, Encoding, Mismatch, Symbol, Text, sym};
use crate::value::{Str, Value};

#[inline]
pub fn utf8(bytes: impl AsRef<[u8]>) -> Str {
    Str::from_wide_storage(bytes.as_ref())
}

/// The globals that give methods their default separators.
pub struct Separators {
    pub line: &'static Global,
    pub field: &'static Global,
    pub item: &'static Global,
}

pub struct Encodings {
    /// That of text from outside the program.
    pub external: Cell<Encoding>,
    /// What such text is converted to, if anything.
    pub internal: Cell<Option<Encoding>>,
    /// The object for each, once the class `Encoding` has been loaded.
    pub objects: RefCell<Vec<Value>>,
}

impl Default for Encodings {
    fn default() -> Encodings {
        Encodings { external: Cell::new(Encoding::UTF_8), internal: Cell::new(None), objects: RefCell::default() }
    }
}

impl Encodings {
    /// The encoding that `inspect` writes in.
    pub fn for_inspection(&self) -> Encoding {
        let wanted = self.internal.get().unwrap_or(self.external.get());
        if wanted.is_ascii_compatible() { wanted } else { Encoding::US_ASCII }
    }
}

/// The frozen strings that are shared by all who ask for their content, by its hash.
#[derive(Default)]
pub struct Interned(RefCell<HashMap<u32, smallvec::SmallVec<[Text; 1]>>>);

impl State {
    /// The shared frozen string that equals `text`, which it becomes if there is none. It must have no shadow.
    pub fn intern(&self, text: Text) -> Value {
        let mut interned = self.interned.0.borrow_mut();
        if interned.len() == interned.capacity() {
            interned.retain(|_, texts| texts.iter().any(|text| text.header().count() > 1));
            let live = interned.len();
            interned.reserve(live);
        }
        let texts = interned.entry(text.hash_code()).or_default();
        let known = texts.iter().find(|known| known.encoding() == text.encoding() && known.equals(&text)).cloned();
        let shared = known.unwrap_or_else(|| {
            texts.push(text.clone());
            text
        });
        Value::from(shared).frozen()
    }
}

impl Ruby<'_> {
    /// The string that a value is, or gives by `to_str`.
    #[inline]
    pub fn text(&mut self, value: &Value) -> Flow<Text> {
        match value {
            Value::Text(text) => Ok(text.clone()),
            _ => self.convert(value, self.core.string, sym!("to_str")).and_then(|text| self.text(&text)),
        }
    }

    #[inline]
    pub fn encoded(&mut self, value: &Value) -> Flow<Encoded> {
        if let Value::Text(text) = value { Ok(text.encoded()) } else { self.text(value).map(|text| text.encoded()) }
    }

    /// The name of a method or a variable, which is never freed.
    pub fn symbol_of(&mut self, text: &Encoded) -> Flow<Symbol> {
        Symbol::of(text).ok_or_else(|| self.invalid_symbol(text))
    }

    /// `to_sym`
    pub fn dynamic_symbol(&mut self, text: &Encoded) -> Flow<Value> {
        Value::symbol_for(text).ok_or_else(|| self.invalid_symbol(text))
    }

    fn invalid_symbol(&mut self, text: &Encoded) -> crate::runtime::Unwind {
        let shown = quoted_text(text, Encoding::UTF_8).lossy().into_owned();
        self.error(super::Error::Encoding, format!("invalid symbol in encoding {} :{shown}", text.encoding().name()))
    }

    /// Reads an `Encoding`, or the name of one.
    pub fn encoding(&mut self, value: &Value) -> Flow<Encoding> {
        if let Some(encoding) = value.payload() {
            return Ok(*encoding);
        }
        let name = self.encoded(value)?;
        if !name.encoding().is_ascii_compatible() {
            raise!(self, Argument, "invalid encoding name (non ASCII)");
        }
        match self.encoding_named(name.bytes()) {
            Some(encoding) => Ok(encoding),
            None if name.bytes().eq_ignore_ascii_case(b"internal") => Ok(Encoding::BINARY),
            None => raise!(self, Argument, "unknown encoding name - {}", name.lossy()),
        }
    }

    pub fn encoding_named(&self, name: &[u8]) -> Option<Encoding> {
        Encoding::named(name).or_else(|| match &name.to_ascii_lowercase()[..] {
            b"external" | b"filesystem" => Some(self.encodings.external.get()),
            b"internal" => self.encodings.internal.get(),
            b"locale" => Some(Encoding::UTF_8),
            _ => None,
        })
    }

    pub fn encoding_object(&mut self, encoding: Encoding) -> Flow<Value> {
        if self.encodings.objects.borrow().is_empty() {
            self.library_class("Encoding")?;
        }
        Ok(self.encodings.objects.borrow().get(encoding.index()).into_value())
    }

    #[cold]
    pub fn mismatch(&mut self, Mismatch(first, second): Mismatch) -> Unwind {
        self.incompatibility(format!("incompatible character encodings: {first} and {second}"))
    }

    #[cold]
    pub fn incompatibility(&mut self, message: String) -> Unwind {
        self.error_of("Encoding::CompatibilityError", message)
    }

    /// The encoding of the two joined.
    #[inline]
    pub fn common_encoding(&mut self, first: &Encoded, second: &Encoded) -> Flow<Encoding> {
        first.encoding_with(second).map_err(|mismatch| self.mismatch(mismatch))
    }

    #[inline]
    pub fn join(&mut self, text: &mut Encoded, addition: &Encoded) -> Flow<()> {
        text.push(addition).map_err(|mismatch| self.mismatch(mismatch))
    }

    #[cold]
    pub fn broken(&mut self, encoding: Encoding) -> Unwind {
        self.error(super::Error::Argument, format!("invalid byte sequence in {}", encoding.name()))
    }

    /// `$;`, which `split` takes where it is given no pattern.
    pub fn field_separator(&mut self) -> Flow<Value> {
        self.deprecated_default(self.separators.field, "$; is set to non-nil value")
    }

    /// `$,`, which `join` takes where it is given no separator.
    pub fn item_separator(&mut self) -> Flow<Value> {
        self.deprecated_default(self.separators.item, "$, is set to non-nil value")
    }

    #[inline]
    fn deprecated_default(&mut self, global: &Global, warning: &str) -> Flow<Value> {
        let value = global.get();
        if !value.is_nil() {
            self.send(&self.core.support.into(), sym!("deprecated"), &[warning.into_value()])?;
        }
        Ok(value)
    }

    /// The code of each character.
    pub fn codes(&mut self, text: &Encoded) -> Flow<Vec<u32>> {
        let codes: Option<_> = text.characters().map(|character| character.code).collect();
        codes.ok_or_else(|| self.broken(text.encoding()))
    }

    /// The string of one character.
    pub fn character(&mut self, code: i64, encoding: Encoding) -> Flow<Encoded> {
        let limit = if encoding.is_single_byte() { 0xFF } else { u32::MAX.into() };
        if !(0..=limit).contains(&code) || encoding == Encoding::US_ASCII && code > 0x7F {
            raise!(self, Range, "{code} out of char range");
        }
        let Some(bytes) = encoding.character(code as u32) else {
            raise!(self, Range, "invalid codepoint 0x{code:X} in {}", encoding.name());
        };
        Ok(Encoded::new(bytes, encoding))
    }
}
