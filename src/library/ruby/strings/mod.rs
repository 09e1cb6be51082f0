//! `String` and `Symbol`. This file has the methods that take a string as a whole.

mod casing;
pub mod encodings;
pub mod escaping;
pub mod indexing;
pub mod numerals;
mod replacing;
mod sets;
mod splitting;
mod succession;
mod trimming;

use crate::runtime::Flow;
use crate::runtime::process::calls;
use crate::runtime::ruby::{
    Call, Error, NativeMethod, Outcome, Ruby, dumped, format, is_plain_symbol, keywords, methods, quoted_text, raise,
    undumped,
};
use crate::value::Str;
use crate::value::Value;
use crate::value::ruby::Spelling;
use crate::value::ruby::{Encoded, Encoding, Text, sym};

pub const TABLES: &[&[NativeMethod]] = &[
    WHOLE,
    casing::CASING,
    encodings::STRING,
    indexing::INDEXING,
    numerals::NUMERALS,
    replacing::REPLACING,
    sets::SETS,
    splitting::SPLITTING,
    succession::SUCCESSION,
    trimming::TRIMMING,
    super::packing::STRING,
    super::regexps::STRING,
];

methods! { WHOLE = |ruby, text: &Text, call|
    "initialize" (content: Option<&Value>, options: Option<&Value>) => {
        if let Some(content) = keywords::admit(ruby, call, 1, &["encoding", "capacity"])?.first() {
            ruby.encoded(content).and_then(|content| replace(ruby, call, content))?;
        }
        if let Some(encoding) = call.keyword("encoding").filter(|encoding| !encoding.is_nil()) {
            text.relabel(ruby.encoding(&encoding)?);
        }
        call.receiver
    };
    "replace initialize_copy" (content: &Value) => {
        ruby.check_frozen(call.receiver)?;
        ruby.encoded(content).and_then(|content| replace(ruby, call, content))?
    };
    "clear" () => replace(ruby, call, Encoded::new("", text.encoding()))?;
    "to_s to_str" () => if ruby.class_of(call.receiver).real() == ruby.core.string { text.clone() } else { text.copy() };
    "+@" () => if call.receiver.is_frozen() { super::objects::duplicate(ruby, call.receiver)? } else { call.receiver.clone() };
    "-@ dedup" () => match (call.receiver.holder(), call.receiver.is_frozen()) {
        (None, true) => ruby.intern(text.clone()),
        (None, false) => ruby.intern(text.copy()),
        (Some(_), true) => call.receiver.clone(),
        (Some(_), false) => super::objects::duplicate(ruby, call.receiver)?.frozen(),
    };
    "to_sym intern" () => ruby.dynamic_symbol(&text.encoded())?;
    "inspect" () => quoted_text(&text.encoded(), ruby.encodings.for_inspection());
    "dump" () => dumped(&text.encoded());
    "undump" () => {
        encodings::require_ascii_compatible(ruby, text.encoding())?;
        undumped(&text.encoded()).map_err(|problem| ruby.error(Error::Runtime, problem))?
    };
    "hash" () => text.hash_code();
    "eql?" (other: &Value) => matches!(other, Value::Text(other) if text.equals(other));
    "== ===" (other: &Value) => match other {
        Value::Text(other) => text.equals(other),
        _ => ruby.has_method(other, sym!("to_str"))? && ruby.send(other, sym!("=="), std::slice::from_ref(call.receiver))?.is_truthy(),
    };
    "<=>" (other: &Value) => match ruby.try_convert(other, ruby.core.string, sym!("to_str"))? {
        Some(Value::Text(other)) => text.encoded().compare(&other.encoded()).into_value(),
        _ => ruby.inverse_order(call.receiver, other)?.into_value(),
    };
    "length size" () => indexing::length(ruby, text);
    "__byte_sum" () => text.content().bytes().iter().map(|byte| usize::from(*byte)).sum::<usize>();
    "crypt" (salt: Str) => {
        let password = text.content();
        if password.bytes().contains(&0) || salt.bytes().iter().take(2).filter(|byte| **byte != 0).count() < 2 {
            raise!(ruby, Argument, "{}", if salt.len() < 2 { "salt too short (need >=2 bytes)" } else { "string contains null byte" });
        }
        let hashed = calls::hash_password(password.bytes(), salt.bytes()).and_then(|hashed| hashed.ok_or(nix::Error::EINVAL.into()));
        Str::from_bytes(&hashed.map_err(|error| ruby.system_error(&error, "crypt"))?)
    };
    "bytesize" () => text.byte_count();
    "empty?" () => text.byte_count() == 0;
    "ord" () => match text.encoded().character_at(0) {
        Some(character) => character.code.ok_or_else(|| ruby.broken(text.encoding()))?,
        None => raise!(ruby, Argument, "empty string"),
    };
    "chr" () => {
        let content = text.encoded();
        content.slice(0..content.width_at(0).min(content.len()))
    };
    "+" (other: Encoded) => {
        let first = text.encoded();
        let encoding = ruby.common_encoding(&first, &other)?;
        let mut sum = Encoded::with_capacity(ruby.check_size(first.len() + other.len(), 1)?, encoding);
        sum.push_bytes(first.bytes());
        sum.push_bytes(other.bytes());
        sum
    };
    "*" (count: i64) => {
        let Ok(count) = usize::try_from(count) else { raise!(ruby, Argument, "negative argument") };
        ruby.check_size(text.byte_count().saturating_mul(count), 1)?;
        Encoded::new(text.content().bytes().repeat(count), text.encoding())
    };
    "%" (argument: &Value) => match ruby.try_array(argument)? {
        Some(arguments) => format::format(ruby, &text.encoded(), &arguments.to_vec())?,
        None => format::format(ruby, &text.encoded(), call.arguments)?,
    };
    "<<" (addition: &Value) => {
        let addition = addend(ruby, text, addition)?;
        append(ruby, call, text, &addition)?
    };
    "concat" (additions: &[Value]) => {
        let mut all = Encoded::new("", text.encoding());
        for addition in additions {
            addend(ruby, text, addition).and_then(|addition| ruby.join(&mut all, &addition))?;
        }
        append(ruby, call, text, &all)?
    };
    "prepend" (additions: &[Value]) => {
        let mut all = Encoded::new("", text.encoding());
        for addition in additions {
            ruby.encoded(addition).and_then(|addition| ruby.join(&mut all, &addition))?;
        }
        indexing::splice(ruby, call, text, 0..0, &all).map(|()| call.receiver)?
    };
    "append_as_bytes" (additions: &[Value]) => {
        let mut bytes = Vec::new();
        for addition in additions {
            match addition {
                Value::Text(addition) => bytes.extend(addition.content().bytes()),
                Value::Int(byte) => bytes.push(*byte as u8),
                Value::Big(number) => bytes.push(number.to_signed_bytes_le()[0]),
                _ => raise!(ruby, Type, "wrong argument type {} (expected String or Integer)", ruby.class_name(addition)),
            }
        }
        append(ruby, call, text, &Encoded::new(bytes, text.encoding()))?
    };
    "reverse" () => reversed(&text.encoded());
    "reverse!" () => replace(ruby, call, reversed(&text.encoded()))?;
    "ljust" (width: i64, filler: Option<Encoded>) => justify(ruby, text, width, filler, |_| 0)?;
    "rjust" (width: i64, filler: Option<Encoded>) => justify(ruby, text, width, filler, |room| room)?;
    "center" (width: i64, filler: Option<Encoded>) => justify(ruby, text, width, filler, |room| room / 2)?;
}

methods! { SYMBOL = |ruby, symbol: Spelling, call|
    "to_s id2name" () => symbol.encoded();
    "name" () => ruby.intern(Text::holding(symbol.encoded()));
    "to_sym" () => call.receiver;
    "== ===" (other: &Value) => call.receiver.is_same(other);
    "<=>" (other: &Value) => other.symbol_name().map(|other| symbol.name.cmp(other));
    "inspect" () => {
        let (name, mut shown) = (symbol.encoded(), Encoded::ascii(":"));
        let quoted = quoted_text(&name, ruby.encodings.for_inspection());
        let is_bare = is_plain_symbol(symbol.name) && (name.is_ascii() || quoted.len() == name.len() + 2);
        ruby.join(&mut shown, if is_bare { &name } else { &quoted }).map(|()| shown)?
    };
}

/// Gives the receiver new content, and returns it.
fn replace(ruby: &mut Ruby, call: &Call, content: Encoded) -> Flow<Value> {
    ruby.check_frozen(call.receiver)?;
    if let Value::Text(text) = call.receiver {
        text.replace(content);
    }
    Ok(call.receiver.clone())
}

/// What a method with `!` gives: the receiver with new content, or `nil` if that is no change.
fn update(ruby: &mut Ruby, call: &Call, change: impl FnOnce(&mut Ruby, &Encoded) -> Flow<Encoded>) -> Flow<Value> {
    ruby.check_frozen(call.receiver)?;
    let old = ruby.encoded(call.receiver)?;
    let new = change(ruby, &old)?;
    if new.bytes() == old.bytes() { Ok(Value::Undef) } else { replace(ruby, call, new) }
}

/// What `<<` adds: a string, or the character with a code.
#[inline]
fn addend(ruby: &mut Ruby, text: &Text, addition: &Value) -> Flow<Encoded> {
    match addition {
        Value::Int(byte @ 0x80..0x100) if text.encoding() == Encoding::US_ASCII => {
            ruby.character(*byte, Encoding::BINARY)
        }
        Value::Int(code) => ruby.character(*code, text.encoding()),
        Value::Big(_) => raise!(ruby, Range, "bignum out of char range"),
        _ => ruby.encoded(addition),
    }
}

#[inline]
fn append(ruby: &mut Ruby, call: &Call, text: &Text, addition: &Encoded) -> Flow<Value> {
    ruby.check_frozen(call.receiver)?;
    ruby.check_size(text.byte_count() + addition.len(), 1)?;
    text.append(addition).map_err(|mismatch| ruby.mismatch(mismatch))?;
    Ok(call.receiver.clone())
}

fn reversed(text: &Encoded) -> Encoded {
    let mut reversed = text.clone();
    let bytes = reversed.bytes_mut();
    if !text.is_narrow() {
        text.characters().for_each(|character| bytes[character.span].reverse());
    }
    bytes.reverse();
    reversed
}

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

/// `on_left` says how much of the room goes before the text.
fn justify(
    ruby: &mut Ruby,
    text: &Text,
    width: i64,
    filler: Option<Encoded>,
    on_left: fn(usize) -> usize,
) -> Flow<Encoded> {
    let (content, filler) = (text.encoded(), filler.unwrap_or_else(|| Encoded::from_ascii_in(b" ", text.encoding())));
    let encoding = ruby.common_encoding(&content, &filler)?;
    if filler.is_empty() {
        raise!(ruby, Argument, "zero width padding");
    }
    let room = (width.max(0) as usize).saturating_sub(indexing::length(ruby, text));
    if ruby.check_size(room, 1)? == 0 {
        return Ok(content);
    }
    if let [byte] = filler.bytes() {
        let mut padded = vec![*byte; room + content.len()];
        padded[on_left(room)..][..content.len()].copy_from_slice(content.bytes());
        return Ok(Encoded::new(padded, encoding));
    }
    let filler_length = filler.count_before(filler.len());
    let padding = |count: usize| {
        let part = &filler.bytes()[..filler.advance(0, count % filler_length).unwrap_or(0)];
        [&filler.bytes().repeat(count / filler_length), part].concat()
    };
    Ok(Encoded::new([&padding(on_left(room)), content.bytes(), &padding(room - on_left(room))].concat(), encoding))
}
