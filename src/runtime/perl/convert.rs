//! Any value as a string, a number or a truth.
//!
//! The functions that take a host fetch through aliases and magic, honour overloading, and warn.

use super::classes::Instance;
use super::taint;
use std::fmt::Write;

use super::number::{self, Number};
use super::overload::{self, Conversion};
use super::text::locale;
use super::warnings::{self, Category};
use super::{regex, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{DualPart, Short, Str, Value};

#[inline]
pub fn text(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    if let Value::Str(text) = value { Ok(text.clone()) } else { text_of_other(host, value) }
}

fn text_of_other(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    match value {
        Value::Undef => warnings::undefined(host)?,
        _ if !value.is_direct() => return scalars::fetch(host, value).and_then(|value| text(host, &value)),
        Value::ScalarRef(_) if overload::hides_patterns(host) => return Ok(address_text(value)),
        Value::Float(_) => return Ok(locale::with_own_point(host.site(), plain_text(value))),
        _ if value.is_reference() => {
            let converted = overload::convert(host, value, Conversion::Text)?;
            if !converted.is_defined() && warnings::is_enabled(host, warnings::Category::Uninitialized) {
                warnings::UndefinedUse { name: None, operation: host.operation() }.warn(host)?;
            }
            return Ok(plain_text(&converted));
        }
        _ => {}
    }
    Ok(plain_text(value))
}

/// Appends the string form of `value`, with no temporary for a string or a number.
#[inline]
pub fn append(host: &mut dyn Host, out: &mut Str, value: &Value) -> Flow<()> {
    if !append_simple(out, value) {
        out.push(&text_of_other(host, value)?);
    }
    Ok(())
}

/// Appends a string or a number, and declines anything else.
#[inline(always)]
pub fn append_simple(out: &mut Str, value: &Value) -> bool {
    match value {
        Value::Str(text) => out.push(text),
        Value::Float(_) if locale::has_own_point() => return false,
        _ => return Number::of(value).map(|number| number.append_to(out)).is_some(),
    }
    true
}

pub fn join(host: &mut dyn Host, separator: &Str, items: &[Value]) -> Flow<Str> {
    let mut joined = Str::with_capacity(items.len() * (8 + separator.len()));
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            joined.push(separator);
        }
        append(host, &mut joined, item)?;
    }
    Ok(joined)
}

/// The string form of a direct value, without overloading or warnings.
pub fn plain_text(value: &Value) -> Str {
    let mut text = match value {
        Value::Str(text) => return text.clone(),
        Value::Dual(dual) if matches!(dual.other, DualPart::Tainted(_)) => return plain_text(taint::bare(value)),
        Value::Dual(dual) => return dual.text.clone(),
        Value::Pattern(pattern) => return regex::pattern_text(pattern),
        _ => Str::with_capacity(16),
    };
    match (value, value.referent()) {
        (Value::True, _) => text.push_str("1"),
        (Value::Glob(glob), _) => {
            text.push_str("*");
            text.push(&glob.effective_name());
        }
        (Value::ScalarRef(cell), _) if matches!(cell.raw(), Value::Pattern(_)) => return plain_text(&cell.raw()),
        (_, Some(_)) => return address_text(value),
        _ => _ = append_simple(&mut text, value),
    }
    text
}

/// `Class=HASH(0x...)`.
pub fn address_text(reference: &Value) -> Str {
    let mut text = Str::with_capacity(32);
    if let Some(class) = reference.class() {
        text.push(&class.shown_name());
        text.push_storage(b"=");
    }
    let (address, mut buffer) = (reference.referent().map_or(0, |header| header.address()), [0; 64]);
    let digits = super::text::sprintf::binary_digits(&mut buffer, address as u64, 4, b'a');
    let kind = reference_type(reference).unwrap_or_default();
    [kind.as_bytes(), b"(0x", digits, b")"].into_iter().for_each(|part| text.push_storage(part));
    text
}

/// What `ref` says of an unblessed reference.
pub fn reference_type(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::ArrayRef(_) => "ARRAY",
        Value::HashRef(_) => "HASH",
        Value::CodeRef(code) if code.label().is_format => "FORMAT",
        Value::CodeRef(_) => "CODE",
        Value::GlobRef(_) => "GLOB",
        Value::IoRef(_) => "IO",
        Value::ScalarRef(cell) => match &*cell.value.borrow() {
            Value::Pattern(_) => "REGEXP",
            Value::Glob(_) => "GLOB",
            Value::Weak(weak) if weak.upgrade().is_some() => "REF",
            Value::Dual(dual) if matches!(dual.other, DualPart::VersionLiteral(_)) => "VSTRING",
            Value::Magic(_) if Instance::holder(value).is_some() => "OBJECT",
            Value::Magic(_) if super::magic::of_scalar(cell).is_some_and(|magic| magic.is_lvalue()) => "LVALUE",
            content if content.is_reference() => "REF",
            _ => "SCALAR",
        },
        _ => return None,
    })
}

#[inline]
pub fn number(host: &mut dyn Host, value: &Value) -> Flow<Number> {
    Number::of(value).map_or_else(|| number_of_other(host, value), Ok)
}

/// The number that `value` is or spells, where finding it neither warns nor runs user code.
#[inline]
pub fn quiet_number(value: &Value) -> Option<Number> {
    match value {
        Value::Str(text) if let Some(number) = text.short().and_then(Short::decimal) => {
            Some(Number::Int(number.into()))
        }
        Value::Str(text) => {
            let (number, is_clean) = number::parse(text.bytes());
            (is_clean || text.is_numified()).then_some(number)
        }
        Value::True => Some(Number::Int(1)),
        Value::False => Some(Number::Int(0)),
        _ => Number::of(value),
    }
}

fn number_of_other(host: &mut dyn Host, value: &Value) -> Flow<Number> {
    match value {
        Value::Undef => warnings::undefined(host)?,
        Value::Str(text) => {
            let text = locale::with_usual_point(host.site(), text);
            return number_of_text(host, &text);
        }
        Value::Dual(_) if taint::is_tainted(value) => return number(host, taint::bare(value)),
        Value::Glob(_) | Value::Pattern(_) => return number_of_text(host, &plain_text(value)),
        _ if !value.is_direct() => return scalars::fetch(host, value).and_then(|value| number(host, &value)),
        _ if value.is_reference() => {
            let converted = overload::convert(host, value, Conversion::Number)?;
            return if converted.is_reference() { Ok(plain_number(&converted)) } else { number(host, &converted) };
        }
        _ => {}
    }
    Ok(plain_number(value))
}

fn number_of_text(host: &mut dyn Host, text: &Str) -> Flow<Number> {
    let (number, is_clean) = number::parse(text.bytes());
    if !is_clean && !text.is_numified() && warnings::is_enabled(host, Category::Numeric) {
        let message = format!("Argument \"{}\" isn't numeric in {}", excerpt(text), host.operation());
        warnings::warn(host, Category::Numeric, message)?;
    }
    Ok(number)
}

/// The start of a string, escaped for a message.
pub fn excerpt(text: &Str) -> String {
    let mut shown = String::new();
    for character in text.characters() {
        if shown.len() >= 32 {
            return shown + "...";
        }
        _ = match u8::try_from(character) {
            Ok(b'\n') => write!(shown, "\\n"),
            Ok(b'\r') => write!(shown, "\\r"),

            Ok(0x0C) => write!(shown, "\\f"),
            Ok(b'\\') => write!(shown, "\\\\"),
            Ok(0) => write!(shown, "\\0"),
            Ok(byte @ 0x20..0x7F) => write!(shown, "{}", char::from(byte)),
            Ok(byte @ 0x80..) if !text.is_wide() => write!(shown, "M-{}", excerpt(&Str::from_bytes(&[byte & 0x7F]))),
            Ok(byte @ ..0x80) if !text.is_wide() => write!(shown, "^{}", char::from(byte ^ 0x40)),
            _ => write!(shown, "\\x{{{character:x}}}"),
        };
    }
    shown
}

/// The start of a string, as it would be written between double quotes.
pub fn quoted_excerpt(text: &Str) -> String {
    let mut shown = String::new();
    for character in text.characters() {
        let escaped = match u8::try_from(character) {
            Ok(byte @ (b'\n' | b'\r' | b'\t' | b'"' | b'\\')) => byte.escape_ascii().to_string(),
            Ok(0x0C) => "\\f".into(),
            Ok(byte @ 0x20..0x7F) => char::from(byte).into(),
            Ok(byte) if byte.is_ascii() || !text.is_wide() => format!("\\{byte:o}"),
            _ => format!("\\x{{{character:x}}}"),
        };
        if shown.len() + escaped.len() > 32 {
            return format!("\"{shown}\"...");
        }
        shown += &escaped;
    }
    format!("\"{shown}\"")
}

/// The number in a direct value, without overloading or warnings.
pub fn plain_number(value: &Value) -> Number {
    match value {
        Value::True => Number::Int(1),
        Value::Str(text) => number::parse(text.bytes()).0,
        Value::Dual(dual) => match &dual.other {
            DualPart::Number(number) => plain_number(number),
            DualPart::Tainted(_) => plain_number(taint::bare(value)),
            DualPart::VersionLiteral(_) => number::parse(dual.text.bytes()).0,
        },
        _ => Number::of(value)
            .unwrap_or_else(|| Number::Int(value.referent().map_or(0, |header| header.address() as i64))),
    }
}

/// Whether a direct value is a number, or a string that is one and nothing else.
pub fn looks_like_number(value: &Value) -> bool {
    match value {
        Value::Str(text) => number::parse(text.bytes()).1,
        Value::Dual(dual) => number::parse(dual.text.bytes()).1,
        _ => is_numeric(value),
    }
}

/// Whether a direct value was made or has been used as a number, which decides what the bitwise operators do.
pub fn is_numeric(value: &Value) -> bool {
    match value {
        Value::Str(text) => text.is_numified(),
        Value::Dual(dual) if let DualPart::Tainted(content) = &dual.other => is_numeric(content),
        Value::Dual(dual) => matches!(dual.other, DualPart::Number(_)),
        _ => Number::of(value).is_some() || matches!(value, Value::True | Value::False),
    }
}

/// A count, an offset or an index.
#[inline]
pub fn integer(host: &mut dyn Host, value: &Value) -> Flow<i64> {
    number(host, value).map(Number::clamped)
}

#[inline]
pub fn float(host: &mut dyn Host, value: &Value) -> Flow<f64> {
    number(host, value).map(Number::float)
}

#[inline]
pub fn truth(host: &mut dyn Host, value: &Value) -> Flow<bool> {
    simple_truth(value).map_or_else(|| truth_of_other(host, value), Ok)
}

fn truth_of_other(host: &mut dyn Host, value: &Value) -> Flow<bool> {
    let value = scalars::fetch(host, value)?;
    Ok(plain_truth(&overload::convert(host, &value, Conversion::Truth)?))
}

/// The truth of a value, where finding it runs no user code.
#[inline(always)]
pub fn simple_truth(value: &Value) -> Option<bool> {
    match value {
        Value::Int(number) => Some(*number != 0),
        Value::True | Value::Unsigned(_) => Some(true),
        Value::Undef | Value::False => Some(false),
        Value::Float(number) => Some(number.get() != 0.0),
        Value::Str(text) => Some(!matches!(text.bytes(), [] | [b'0'])),
        _ => (!overload::may_apply(value.referent()?)).then_some(true),
    }
}

/// The truth of a direct value, without overloading.
pub fn plain_truth(value: &Value) -> bool {
    match value {
        Value::Dual(dual) => !matches!(dual.text.bytes(), [] | [b'0']),
        _ => simple_truth(value).unwrap_or(true),
    }
}
