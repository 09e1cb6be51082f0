//! Walks Perl's data, and writes it as JSON.

use std::io::Write;

use super::super::interface::*;
use super::{Flags, Flavour, Json, TOO_DEEP};
use crate::runtime::json::{Escaping, put_string};
use crate::runtime::native_stack::with_room;
use crate::runtime::perl::overload;
use crate::value::Marks;

/// Past this depth a structure is taken to hold itself, whatever `max_depth` says.
const DEEPEST: i64 = 100_000;

struct Encoder<'a> {
    host: &'a mut dyn Host,
    json: &'a Json,
    is_cpanel: bool,
    escaping: Escaping,
    indent: usize,
    depth: usize,
    /// How many more containers and conversions may nest.
    room: i64,
    out: Vec<u8>,
}

pub fn encode(host: &mut dyn Host, json: Object<Json>, value: Value) -> Flow<Str> {
    let is_scalar = !value.is_reference() || matches!(value, Value::ScalarRef(_)) && boolean_in(&value).is_some();
    if is_scalar && !json.has(Flags::ALLOW_NONREF) {
        fail!(host, "hash- or arrayref expected (not a simple scalar, use allow_nonref to allow this)");
    }
    let mut encoder = Encoder {
        host,
        json: &json,
        is_cpanel: json.flavour == Flavour::Cpanel,
        escaping: Escaping {
            non_ascii: json.has(Flags::ASCII),
            slashes: json.has(Flags::ESCAPE_SLASH),
            for_scripts: false,
        },
        indent: json.settings.integer("indent_length").clamp(0, 15) as usize,
        depth: 0,
        room: json.settings.integer("max_depth").min(DEEPEST),
        out: Vec::with_capacity(256),
    };
    encoder.value(&value)?;
    encoder.break_line();
    Ok(Str::from_storage(&encoder.out, !json.has(Flags::ASCII | Flags::LATIN1 | Flags::UTF8 | Flags::BINARY)))
}

/// The truth of a boolean object, or of a reference to 0 or 1.
fn boolean_in(value: &Value) -> Option<bool> {
    let Value::ScalarRef(cell) = value else { return None };
    let content = scalars::fetch_quietly(&cell.raw())?;
    match value.class() {
        Some(class) => {
            [&b"JSON::PP::Boolean"[..], b"Types::Serialiser::Boolean", b"JSON::XS::Boolean", b"Mojo::JSON::_Bool"]
                .contains(&class.name.bytes())
                .then(|| convert::plain_truth(&content))
        }
        None if content.is_reference() => None,
        None => match convert::plain_text(&content).bytes() {
            b"1" => Some(true),
            b"0" => Some(false),
            _ => None,
        },
    }
}

impl Encoder<'_> {
    fn put(&mut self, text: &str) -> Flow<()> {
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    fn value(&mut self, value: &Value) -> Flow<()> {
        match value {
            Value::Undef => self.put("null"),
            Value::Int(_) | Value::Unsigned(_) if self.json.has(Flags::TYPE_ALL_STRING) => {
                self.string(&convert::plain_text(value))
            }
            Value::Int(number) => self.put(itoa::Buffer::new().format(*number)),
            Value::Unsigned(number) => self.put(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.float(number.get(), convert::plain_text(value)),
            Value::Str(text) if self.is_cpanel && text.is_numified() && !self.json.has(Flags::TYPE_ALL_STRING) => {
                let number = convert::plain_number(value);
                let is_same = number.float().is_finite() && convert::plain_text(&number.into()) == *text;
                if is_same { self.value(&number.into()) } else { self.string(text) }
            }
            Value::Str(text) => self.string(text),
            Value::True if self.is_cpanel => self.value(&1.into()),
            Value::Glob(_) if self.json.has(Flags::ALLOW_UNKNOWN) => self.put("null"),
            Value::Glob(_) => {
                fail!(
                    self.host,
                    "encountered perl type ({},0x8009) that JSON cannot handle, check your input data",
                    convert::plain_text(value)
                )
            }
            _ if value.is_reference() => self.reference(value),
            _ => self.string(&convert::plain_text(value)),
        }
    }

    fn boolean(&mut self, truth: bool) -> Flow<()> {
        let word = if truth { "true" } else { "false" };
        if self.json.has(Flags::TYPE_ALL_STRING) { self.string(&word.into()) } else { self.put(word) }
    }

    fn float(&mut self, number: f64, mut text: Str) -> Flow<()> {
        if !number.is_finite() {
            let word = text.to_string().to_lowercase();
            return match if self.is_cpanel { self.json.settings.integer("stringify_infnan") } else { 2 } {
                0 => self.put("null"),
                2 => self.put(&word),
                _ => self.string(&word.into()),
            };
        }
        if number == 0.0 && number.is_sign_negative() {
            text = "-0".into();
        }
        if self.is_cpanel && !text.bytes().iter().any(|byte| matches!(byte, b'.' | b'e')) {
            text.push_str(".0");
        }
        if self.json.has(Flags::TYPE_ALL_STRING) {
            return self.string(&text);
        }
        self.out.extend_from_slice(text.bytes());
        Ok(())
    }

    fn string(&mut self, text: &Str) -> Flow<()> {
        let is_narrow = self.json.has(Flags::BINARY) || self.json.has(Flags::LATIN1) && !self.escaping.non_ascii;
        match str::from_utf8(&text.encoded()) {
            Ok(text) if !is_narrow => put_string(&mut self.out, text, self.escaping),
            _ => return self.string_by_characters(text),
        }
        Ok(())
    }

    /// For output that is not UTF-8, and for strings that hold what is no character.
    fn string_by_characters(&mut self, text: &Str) -> Flow<()> {
        let (is_binary, is_latin1) = (self.json.has(Flags::BINARY), self.json.has(Flags::LATIN1));
        let text = if is_binary { Str::from_bytes(text.bytes()) } else { text.clone() };
        let (escaping, mut one) =
            (Escaping { non_ascii: self.escaping.non_ascii || is_latin1, ..self.escaping }, Vec::new());
        self.out.push(b'"');
        for code in text.characters() {
            match (code, char::from_u32(code)) {
                (..8 | 11 | 14..0x20 | 0x80.., _) if is_binary => _ = write!(self.out, "\\x{code:02x}"),
                (0x80..0x100, _) if is_latin1 && !self.escaping.non_ascii => self.out.push(code as u8),
                (0x11_0000.., _) => {
                    fail!(self.host, "out of range codepoint (0x{code:x}) encountered, unrepresentable in JSON")
                }
                (_, None) if escaping.non_ascii => _ = write!(self.out, "\\u{code:04x}"),
                (_, None) => self.out.extend(crate::value::utf8::encode(code)),
                (_, Some(character)) => {
                    one.clear();
                    put_string(&mut one, character.encode_utf8(&mut [0; 4]), escaping);
                    self.out.extend_from_slice(&one[1..one.len() - 1]);
                }
            }
        }
        self.put("\"")
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        if self.room <= 0 {
            fail!(self.host, "{TOO_DEEP}");
        }
        self.room -= 1;
        with_room(128 << 10, 2 << 20, || write(self))?;
        self.room += 1;
        errors::check_size(self.host, self.out.len(), 1, "JSON encoding")
    }

    fn reference(&mut self, value: &Value) -> Flow<()> {
        match (value, boolean_in(value)) {
            (_, Some(truth)) => self.boolean(truth),
            _ if value.referent().is_some_and(|target| target.is_blessed()) => self.object(value),
            (Value::ArrayRef(array), _) => self.nested(|encoder| encoder.array(array)),
            (Value::HashRef(hash), _) => self.nested(|encoder| encoder.hash(hash)),
            (Value::ScalarRef(cell), _) if self.json.has(Flags::ALLOW_STRINGIFY) => {
                match scalars::get(self.host, cell)? {
                    content if convert::plain_text(&content).is_empty() => self.put("null"),
                    content => self.string(&convert::plain_text(&content)),
                }
            }
            _ if self.json.has(Flags::ALLOW_UNKNOWN) => self.put("null"),
            (Value::ScalarRef(_), _) => fail!(
                self.host,
                "cannot encode reference to scalar '{}' unless the scalar is 0 or 1{}",
                convert::plain_text(value),
                if self.is_cpanel { " without allow_stringify" } else { "" }
            ),
            _ => fail!(
                self.host,
                "encountered {}, but JSON can only represent references to arrays or hashes",
                convert::plain_text(value)
            ),
        }
    }

    fn method(&mut self, object: &Value, flag: Flags, name: &str) -> Option<Code> {
        if !self.json.has(flag) {
            return None;
        }
        methods::find(self.host, &object.class()?, &name.into())
    }

    fn object(&mut self, object: &Value) -> Flow<()> {
        let class = object.class().map(|class| class.name.clone()).unwrap_or_default();
        let check = |host: &mut dyn Host, method: &str, result: &Value| {
            if scalars::is_same_reference(result, object) {
                fail!(host, "{class}::{method} method returned same object as was passed instead of a new one");
            }
            Ok(())
        };
        if let Some(freeze) = self.method(object, Flags::ALLOW_TAGS, "FREEZE") {
            let items = self.host.call(&freeze, &[object.clone(), "JSON".into()], Want::List)?;
            items.iter().try_for_each(|item| check(self.host, "FREEZE", item))?;
            self.put("(")?;
            self.string(&class)?;
            self.put(")[")?;
            for (index, item) in items.iter().enumerate() {
                self.put(if index > 0 { "," } else { "" })?;
                self.nested(|encoder| encoder.value(item))?;
            }
            return self.put("]");
        }
        if let Some(convert) = self.method(object, Flags::CONVERT_BLESSED, "TO_JSON") {
            let result = self.host.call_scalar(&convert, std::slice::from_ref(object))?;
            check(self.host, "TO_JSON", &result)?;
            return if result.class().is_some() {
                self.nested(|encoder| encoder.value(&result))
            } else {
                self.value(&result)
            };
        }
        if self.json.has(Flags::ALLOW_BIGNUM) && matches!(class.bytes(), b"Math::BigInt" | b"Math::BigFloat") {
            let digits = convert::text(self.host, object)?;
            let number = convert::plain_number(&(&digits).into()).float();
            let is_word = digits.bytes().last().is_some_and(u8::is_ascii_alphabetic);
            return if is_word { self.float(number, digits) } else { self.put(&digits.to_string()) };
        }
        if self.is_cpanel && self.json.has(Flags::CONVERT_BLESSED | Flags::ALLOW_STRINGIFY) && self.has_text(object)? {
            return convert::text(self.host, object).and_then(|text| self.string(&text));
        }
        if self.json.has(Flags::ALLOW_BLESSED) {
            return self.put("null");
        }
        let shown = convert::text(self.host, object)?;
        fail!(
            self.host,
            "encountered object '{shown}', but neither allow_blessed, convert_blessed nor allow_tags settings \
             are enabled (or TO_JSON/FREEZE method missing)"
        )
    }

    fn has_text(&mut self, object: &Value) -> Flow<bool> {
        let Some(class) = overload::overloading_class(self.host, object) else { return Ok(false) };
        overload::method(self.host, &class, "\"\"").map(|method| method.is_some())
    }

    fn break_line(&mut self) {
        if self.json.has(Flags::INDENT) {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + self.depth * self.indent, b' ');
        }
    }

    fn sequence<T>(
        &mut self,
        brackets: [u8; 2],
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> Flow<()>,
    ) -> Flow<()> {
        self.out.push(brackets[0]);
        self.depth += 1;
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.put(if self.json.has(Flags::SPACE_AFTER) && !self.json.has(Flags::INDENT) { ", " } else { "," })?;
            }
            self.break_line();
            write(self, item)?;
        }
        self.depth -= 1;
        if !items.is_empty() {
            self.break_line();
        }
        self.out.push(brackets[1]);
        Ok(())
    }

    fn array(&mut self, array: &Array) -> Flow<()> {
        let items = arrays::values(self.host, array)?;
        self.sequence(*b"[]", &items, Self::value)
    }

    fn hash(&mut self, hash: &Hash) -> Flow<()> {
        let mut members: Vec<(Str, Value)> = if hash.header().has(Marks::MAGIC | Marks::WATCHED) {
            hashes::pairs(self.host, hash)?
                .chunks_exact(2)
                .map(|pair| (convert::plain_text(&pair[0]), pair[1].clone()))
                .collect()
        } else {
            let table = hash.table();
            let mut members = Vec::with_capacity(table.len());
            members.extend(table.iter().map(|(key, value)| (key.clone(), value.clone())));
            members
        };
        if self.json.has(Flags::CANONICAL) {
            members.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        }
        let colon = [":", " :", ": ", " : "]
            [usize::from(self.json.has(Flags::SPACE_BEFORE)) + 2 * usize::from(self.json.has(Flags::SPACE_AFTER))];
        self.sequence(*b"{}", &members, |encoder, (key, value)| {
            encoder.string(key)?;
            encoder.put(colon)?;
            if value.is_direct() {
                encoder.value(value)
            } else {
                scalars::fetch(encoder.host, value).and_then(|value| encoder.value(&value))
            }
        })
    }
}
