//! `String` and `Symbol`. This file has the methods that take a string as a whole.

mod casing;
pub mod indexing;
pub mod numerals;
mod replacing;
mod sets;
mod splitting;

use crate::runtime::Flow;
use crate::runtime::ruby::{
    Call, NativeMethod, Outcome, Ruby, characters, dumped, format, is_plain_symbol, keywords, methods, quoted, raise,
};
use crate::value::ruby::{Symbol, Text, sym};
use crate::value::{Str, Value};

pub const TABLES: &[&[NativeMethod]] = &[
    WHOLE,
    casing::CASING,
    indexing::INDEXING,
    numerals::NUMERALS,
    replacing::REPLACING,
    sets::SETS,
    splitting::SPLITTING,
];

methods! { WHOLE = |ruby, text: &Text, call|
    "initialize" (content: Option<&Value>, options: Option<&Value>) => {
        if let Some(content) = keywords::admit(ruby, call, 1, &["encoding", "capacity"])?.first() {
            ruby.string(content).and_then(|content| replace(ruby, call, content))?;
        }
        if let Some(encoding) = call.keyword("encoding").filter(|encoding| !encoding.is_nil()) {
            ruby.send(call.receiver, sym!("force_encoding"), &[encoding])?;
        }
    };
    "replace initialize_copy" (content: Str) => replace(ruby, call, content)?;
    "to_s to_str" () => {
        if ruby.class_of(call.receiver).real() == ruby.core.string {
            text.clone()
        } else {
            Text::holding(text.content())
        }
    };
    "to_sym intern" () => match str::from_utf8(text.content().bytes()) {
        Ok(name) => Symbol::new(name),
        Err(_) => raise!(ruby, Encoding, "invalid symbol in encoding UTF-8 :{}", quoted(&text.content())),
    };
    "inspect" () => quoted(&text.content());
    "dump" () => dumped(&text.content());
    "hash" () => text.hash_code();
    "== === eql?" (other: &Value) => matches!(other, Value::Text(other) if text.equals(other));
    "<=>" (other: &Value) => {
        if let Value::Text(other) = other {
            Some(text.content().bytes().cmp(other.content().bytes()))
        } else {
            None
        }
    };
    "length size" () => indexing::length(ruby, text);
    "bytesize" () => text.byte_count();
    "empty?" () => text.byte_count() == 0;
    "ascii_only?" () => text.is_ascii();
    "valid_encoding?" () => text.is_narrow() || str::from_utf8(text.content().bytes()).is_ok();
    "b" () => Str::from_bytes(text.content().bytes());
    "ord" () => match characters::codes(&text.content()).next() {
        Some(characters::STRAY..) => raise!(ruby, Argument, "invalid byte sequence in UTF-8"),
        Some(code) => code,
        None => raise!(ruby, Argument, "empty string"),
    };
    "+" (other: Str) => {
        let (left, is_wide) = (
            text.content(),
            if text.is_ascii() && !other.bytes().is_ascii() { other.is_wide() } else { text.content().is_wide() },
        );
        let mut sum = Str::with_capacity(ruby.check_size(left.len() + other.len(), 1)?);
        sum.set_wide(is_wide);
        [left, other].iter().for_each(|part| sum.push_storage(part.bytes()));
        sum
    };
    "*" (count: i64) => {
        if count < 0 {
            raise!(ruby, Argument, "negative argument");
        }
        ruby.check_size(text.byte_count().saturating_mul(count as usize), 1)?;
        Str::from_storage(&text.content().bytes().repeat(count as usize), text.content().is_wide())
    };
    "%" (argument: &Value) => match ruby.try_array(argument)? {
        Some(arguments) => format::format(ruby, &text.content(), &arguments.to_vec())?,
        None => format::format(ruby, &text.content(), call.arguments)?,
    };
    "<<" (addition: &Value) => {
        let addition = match addition {
            Value::Int(byte @ 0..256) if !text.content().is_wide() => Str::from_bytes(&[*byte as u8]),
            Value::Int(code) => ruby.character(*code)?,
            _ => ruby.string(addition)?,
        };
        ruby.check_frozen(call.receiver).and_then(|()| ruby.check_size(text.byte_count() + addition.len(), 1))?;
        text.append(&addition);
        call.receiver
    };
    "reverse" () => {
        let (content, mut reversed) = (text.content(), text.content());
        let bytes = reversed.bytes_mut();
        if !text.is_narrow() {
            characters::spans(&content).for_each(|span| bytes[span].reverse());
        }
        bytes.reverse();
        reversed
    };
    "ljust" (width: i64, filler: Option<Str>) => justify(ruby, text, width, filler, |_| 0)?;
    "rjust" (width: i64, filler: Option<Str>) => justify(ruby, text, width, filler, |room| room)?;
    "center" (width: i64, filler: Option<Str>) => justify(ruby, text, width, filler, |room| room / 2)?;
    "strip" (sets: &[Value]) => match sets {
        [] => trimmed(text, |bytes| trim_start(trim_end(bytes))),
        _ => sets::without_ends(ruby, &text.content(), sets, sets::Ends::Both)?,
    };
    "lstrip" (sets: &[Value]) => {
        if sets.is_empty() {
            trimmed(text, trim_start)
        } else {
            sets::without_ends(ruby, &text.content(), sets, sets::Ends::First)?
        }
    };
    "rstrip" (sets: &[Value]) => {
        if sets.is_empty() {
            trimmed(text, trim_end)
        } else {
            sets::without_ends(ruby, &text.content(), sets, sets::Ends::Last)?
        }
    };
    "chomp" (ending: Option<&Value>) => match ending {
        Some(Value::Undef) => text.content(),
        _ => {
            let ending = ending.map(|ending| ruby.string(ending)).transpose()?;
            trimmed(text, |bytes| chomp(bytes, ending.as_ref().map_or(b"\n", Str::bytes)))
        }
    };
    "unicode_normalize" (form: Option<Symbol>) => {
        use unicode_normalization::UnicodeNormalization;
        match (form.map_or("nfc", Symbol::name), text.lossy()) {
            ("nfc", text) => text.nfc().collect::<String>(),
            ("nfd", text) => text.nfd().collect(),
            ("nfkc", text) => text.nfkc().collect(),
            ("nfkd", text) => text.nfkd().collect(),
            (form, _) => raise!(ruby, Argument, "Invalid normalization form {form}."),
        }
    };
}

methods! { SYMBOL = |ruby, symbol: Symbol, call|
    "to_s id2name" () => symbol.name();
    "name" () => symbol.name().into_value().frozen();
    "to_sym intern" () => symbol;
    "== ===" (other: &Value) => call.receiver.is_same(other);
    "<=>" (other: &Value) => {
        if let Value::Symbol(other) = other {
            Some(symbol.name().cmp(other.name()))
        } else {
            None
        }
    };
    "inspect" () => match symbol.name() {
        name if is_plain_symbol(name) => format!(":{name}"),
        name => format!(":{}", quoted(&characters::utf8(name))),
    };
}

/// Gives the receiver new content, and returns it.
fn replace(ruby: &mut Ruby, call: &Call, content: Str) -> Flow<Value> {
    ruby.check_frozen(call.receiver)?;
    if let Value::Text(text) = call.receiver {
        text.replace(content);
    }
    Ok(call.receiver.clone())
}

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

fn trim_start(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|byte| is_space(byte) || **byte == 0).count()..]
}

fn trim_end(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|byte| !is_space(byte) && *byte != 0).map_or(0, |last| last + 1)]
}

fn trimmed(text: &Text, trim: impl FnOnce(&[u8]) -> &[u8]) -> Str {
    let content = text.content();
    Str::from_storage(trim(content.bytes()), content.is_wide())
}

/// An `ending` of a newline also takes a carriage return, and an empty one takes every line end.
pub(super) fn chomp<'a>(mut bytes: &'a [u8], ending: &[u8]) -> &'a [u8] {
    let without_line_end = |bytes: &'a [u8]| bytes.strip_suffix(b"\r\n").or(bytes.strip_suffix(b"\n"));
    while let Some(shorter) = without_line_end(bytes).filter(|_| ending.is_empty()) {
        bytes = shorter;
    }
    let shorter = if ending == b"\n" {
        without_line_end(bytes).or(bytes.strip_suffix(b"\r"))
    } else {
        bytes.strip_suffix(ending)
    };
    shorter.unwrap_or(bytes)
}

/// `on_left` says how much of the room goes before the text.
fn justify(ruby: &mut Ruby, text: &Text, width: i64, filler: Option<Str>, on_left: fn(usize) -> usize) -> Flow<Text> {
    let filler = filler.unwrap_or_else(|| characters::utf8(" "));
    if filler.is_empty() {
        raise!(ruby, Argument, "zero width padding");
    }
    let length = indexing::length(ruby, text);
    let room = ruby.check_size((width.max(0) as usize).saturating_sub(length), 1)?;
    let codes: Vec<u32> = characters::codes(&filler).collect();
    let padding = |count| characters::from_codes(&filler, codes.iter().copied().cycle().take(count));
    let justified = Text::holding(padding(on_left(room)));
    [text.content(), padding(room - on_left(room))].iter().for_each(|part| justified.append(part));
    Ok(justified)
}
