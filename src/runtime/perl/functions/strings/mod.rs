//! String functions.

mod casing;
mod substrings;

use memchr::memmem;

pub use self::casing::{fc, lc, lcfirst, uc, ucfirst};
use self::substrings::replace_part;
pub use self::substrings::{Substring, bounds, selection, substr};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::text::locale;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Features, Flow, Hints, Host};
use crate::value::{Scalar, Str, Value, utf8};

pub fn length(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if !arguments[0].is_defined() {
        return Ok(Value::Undef);
    }
    let text = convert::text(host, &arguments[0])?;
    Ok(if host.site().has(Hints::BYTES) { text.len() } else { host.offsets.length(&text) }.into())
}

/// The haystack and the needle in one form of storage, and the starting position.
fn search_arguments(host: &mut dyn Host, arguments: &[Value]) -> Flow<(Str, Str, Option<i64>)> {
    let position = arguments.get(2).map(|position| convert::integer(host, position)).transpose()?;
    let (mut haystack, mut needle) = (operand_text(host, &arguments[0])?, operand_text(host, &arguments[1])?);
    if haystack.is_wide() != needle.is_wide() {
        match needle.narrowed() {
            Some(narrow) if needle.is_wide() => needle = narrow,
            _ => (haystack, needle) = (haystack.widened(), needle.widened()),
        }
    }
    Ok((haystack, needle, position))
}

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if let [byte] = needle { memchr::memchr(*byte, haystack) } else { memmem::find(haystack, needle) }
}

pub fn index(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (haystack, needle, position) = search_arguments(host, arguments)?;
    let start = host.offsets.byte_offset(&haystack, position.unwrap_or(0).max(0) as usize);
    let found = find(&haystack.bytes()[start..], needle.bytes());
    Ok(found.map_or(Value::Int(-1), |at| host.offsets.character_offset(&haystack, start + at).into()))
}

pub fn rindex(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (haystack, needle, position) = search_arguments(host, arguments)?;
    let end = match position {
        Some(..0) => 0,
        Some(position) => haystack.len().min(host.offsets.byte_offset(&haystack, position as usize) + needle.len()),
        None => haystack.len(),
    };
    let found = match needle.bytes() {
        [byte] => memchr::memrchr(*byte, &haystack.bytes()[..end]),
        needle => memmem::rfind(&haystack.bytes()[..end], needle),
    };
    Ok(found.map_or(Value::Int(-1), |at| host.offsets.character_offset(&haystack, at).into()))
}

pub fn ord(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(operand_text(host, &arguments[0])?.characters().next().unwrap_or(0).into())
}

pub fn code_point(host: &mut dyn Host, number: u64) -> Flow<u32> {
    let Ok(code) = u32::try_from(number) else {
        fail!(host, "Use of code point 0x{number:X} is not allowed; the permissible max is 0xFFFFFFFF")
    };
    Ok(code)
}

pub fn chr(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let number = convert::number(host, &arguments[0])?;
    let shown = || convert::plain_text(&number.into());
    let character = match number.bits() {
        _ if !number.float().is_finite() => fail!(host, "Cannot chr {}", shown()),
        _ if host.site().has(Hints::BYTES) => number.bits() as u32 & 0xFF,
        _ if number.float() < 0.0 => {
            warnings::warn(host, Category::Utf8, format_args!("Invalid negative number ({}) in chr", shown()))?;
            char::REPLACEMENT_CHARACTER.into()
        }
        bits => code_point(host, bits)?,
    };
    Ok(u8::try_from(character).map_or_else(|_| Str::from_iter([character]), Str::single).into())
}

/// Whether characters above 127 are letters and the like, and not just bytes.
fn has_unicode_rules(host: &dyn Host, text: &Str) -> bool {
    let site = host.site();
    text.is_wide()
        || site.has(locale::HINT) && locale::is_utf8()
        || !site.has(locale::HINT)
            && site.pragmas.features.contains(Features::UNICODE_STRINGS)
            && !site.has(Hints::BYTES)
}

pub fn quotemeta(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let text = operand_text(host, &arguments[0])?;
    let is_unicode = has_unicode_rules(host, &text) && !host.site().has(locale::HINT);

    let (mut quoted, mut rest) = (Vec::with_capacity(2 * text.len()), text.bytes());
    while let [first, ..] = *rest {
        let (code, width) = if text.is_wide() && !first.is_ascii() { utf8::decode(rest) } else { (first.into(), 1) };
        if may_be_syntax(code) || (0x80..0x100).contains(&code) && !is_unicode {
            quoted.push(b'\\');
        }
        rest[..width].iter().for_each(|byte| quoted.push(*byte));
        rest = &rest[width..];
    }
    Ok(Str::from_storage(&quoted, text.is_wide()).into())
}

/// ASCII's punctuation, and what Unicode sets aside for patterns: symbols, spaces, controls and invisible characters.
#[inline]
fn may_be_syntax(code: u32) -> bool {
    match code {
        ..0x80 => code != u32::from(b'_') && !(code as u8).is_ascii_alphanumeric(),
        0xA8 | 0xAA | 0xAF | 0xB2..=0xB5 | 0xB7..=0xBA | 0xBC..=0xBE | 0x203F | 0x2040 | 0x2054 => false,
        0x80..=0xBF | 0xD7 | 0xF7 | 0x34F | 0x61C | 0x115F | 0x1160 | 0x1680 | 0x17B4 | 0x17B5 | 0x180B..=0x180F => {
            true
        }
        0x2000..=0x206F | 0x2190..=0x245F | 0x2500..=0x2775 | 0x2794..=0x2BFF | 0x2E00..=0x2E7F => true,
        0x3000..=0x3003 | 0x3008..=0x3020 | 0x3030 | 0x3164 | 0xFD3E | 0xFD3F | 0xFE00..=0xFE0F | 0xFE45 | 0xFE46 => {
            true
        }
        0xFEFF | 0xFFA0 | 0xFFF0..=0xFFF8 | 0x1BCA0..=0x1BCA3 | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF => true,
        _ => false,
    }
}

pub fn reversed(text: &Str) -> Str {
    let mut reversed = text.clone();
    if text.is_wide() {
        reversed.truncate(0);
        text.characters().collect::<Vec<_>>().into_iter().rev().for_each(|code| reversed.push_character(code));
    } else {
        reversed.bytes_mut().reverse();
    }
    reversed
}

/// Removes the last character of the variable, and returns it.
pub fn chop(host: &mut dyn Host, cell: &Scalar) -> Flow<Value> {
    if !host.site().has(Hints::BYTES)
        && let Some(Value::Str(text)) = cell.plain_mut().as_deref_mut()
    {
        let last = text.bytes().iter().rposition(|byte| !text.is_wide() || !utf8::is_continuation(*byte)).unwrap_or(0);
        let removed = text.slice(last..text.len());
        text.truncate(last);
        return Ok(removed.into());
    }
    let string = scalars::get(host, cell)?;
    if convert::text(host, &string)?.is_empty() {
        return Ok("".into());
    }
    drop(string);
    replace_part(host, cell, -1, None, &Str::default()).map(Value::from)
}

/// How many bytes of storage `chomp` removes from `text`, given the value of `$/`.
#[inline]
pub fn chomped_length(text: &Str, separator: &Value) -> usize {
    match separator {
        Value::Str(end) if end.is_empty() => text.bytes().iter().rev().take_while(|byte| **byte == b'\n').count(),
        Value::Str(end) if end.is_wide() == text.is_wide() => {
            if text.bytes().ends_with(end.bytes()) {
                end.len()
            } else {
                0
            }
        }
        _ if !separator.is_defined() || separator.is_reference() => 0,
        _ => {
            let end = convert::plain_text(separator);
            let end = if text.is_wide() { Some(end.widened()) } else { end.narrowed() };
            end.map_or(0, |end| chomped_length(text, &end.into()))
        }
    }
}

/// Removes the input record separator from the end of the variable, and returns how many characters that was.
pub fn chomp(host: &mut dyn Host, cell: &Scalar, separator: &Value) -> Flow<usize> {
    let mut text = convert::text(host, &Value::Alias(cell.clone()))?;
    let kept = text.len() - chomped_length(&text, separator);
    let removed = text.slice(kept..text.len()).character_count();
    if removed > 0 {
        if cell.header().is_plain() {
            cell.replace(Value::Undef);
        }
        text.truncate(kept);
        scalars::set(host, cell, text.into())?;
    }
    Ok(removed)
}
