//! Removing characters from the ends of a string, as `strip` and `chomp` do.

use std::ops::Range;

use super::{is_space, sets, update};
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, methods};
use crate::value::Value;
use crate::value::ruby::{Encoded, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ends {
    First,
    Last,
    Both,
}

methods! { TRIMMING = |ruby, text: &Text, call|
    "strip" (sets: &[Value]) => stripped(ruby, &text.encoded(), sets, Ends::Both)?;
    "lstrip" (sets: &[Value]) => stripped(ruby, &text.encoded(), sets, Ends::First)?;
    "rstrip" (sets: &[Value]) => stripped(ruby, &text.encoded(), sets, Ends::Last)?;
    "strip!" (sets: &[Value]) => update(ruby, call, |ruby, text| stripped(ruby, text, sets, Ends::Both))?;
    "lstrip!" (sets: &[Value]) => update(ruby, call, |ruby, text| stripped(ruby, text, sets, Ends::First))?;
    "rstrip!" (sets: &[Value]) => update(ruby, call, |ruby, text| stripped(ruby, text, sets, Ends::Last))?;
    "chomp" (ending: Option<&Value>) => chomped(ruby, &text.encoded(), ending)?;
    "chomp!" (ending: Option<&Value>) => update(ruby, call, |ruby, text| chomped(ruby, text, ending))?;
    "chop" () => text.encoded().slice(0..chopped_length(&text.encoded()));
    "chop!" () => {
        ruby.check_frozen(call.receiver)?;
        let (length, kept) = (text.byte_count(), chopped_length(&text.encoded()));
        text.splice(kept..length, b"");
        (kept < length).then_some(call.receiver)
    };
    "delete_prefix" (prefix: Encoded) => without_prefix(ruby, &text.encoded(), &prefix)?;
    "delete_suffix" (suffix: Encoded) => without_suffix(ruby, &text.encoded(), &suffix)?;
    "delete_prefix!" (prefix: Encoded) => update(ruby, call, |ruby, text| without_prefix(ruby, text, &prefix))?;
    "delete_suffix!" (suffix: Encoded) => update(ruby, call, |ruby, text| without_suffix(ruby, text, &suffix))?;
}

fn stripped(ruby: &mut Ruby, text: &Encoded, sets: &[Value], ends: Ends) -> Flow<Encoded> {
    if !sets.is_empty() {
        return sets::without_ends(ruby, text, sets, ends);
    }
    let Range { start, end } = without_space(text, ends);
    if ends != Ends::First && !text.is_narrow() && !text.is_valid() {
        return Err(ruby.incompatibility(format!("invalid byte sequence in {}", text.encoding().name())));
    }
    if ends != Ends::Last && !text.is_narrow() && text.character_at(start).is_some_and(|first| first.code.is_none()) {
        return Err(ruby.broken(text.encoding()));
    }
    Ok(text.slice(start..end))
}

fn without_space(text: &Encoded, ends: Ends) -> Range<usize> {
    let is_blank = |at: usize| text.ascii_at(at).is_some_and(|byte| byte == 0 || is_space(&byte));
    let (unit, mut start, mut end) = (text.encoding().unit(), 0, text.len());
    while ends != Ends::Last && is_blank(start) {
        start += unit;
    }
    while ends != Ends::First && end >= start + unit && is_blank(end - unit) {
        end -= unit;
    }
    start..end
}

/// Where the ASCII character `wanted` starts, if it comes just before the byte `end`.
#[inline]
fn before(text: &Encoded, end: usize, wanted: u8) -> Option<usize> {
    end.checked_sub(text.encoding().unit()).filter(|at| text.ascii_at(*at) == Some(wanted))
}

/// Where the `\n` or the `\r\n` before the byte `end` starts.
#[inline]
pub(super) fn line_end_before(text: &Encoded, end: usize) -> Option<usize> {
    before(text, end, b'\n').map(|at| before(text, at, b'\r').unwrap_or(at))
}

/// The line separator that a method was given, or else `$/`. There is none if that is `nil`.
pub(super) fn separator(ruby: &mut Ruby, given: Option<&Value>) -> Flow<Option<Encoded>> {
    match given.cloned().unwrap_or_else(|| ruby.separators.line.get()) {
        Value::Undef => Ok(None),
        separator => ruby.encoded(&separator).map(Some),
    }
}

/// An ending of a newline also takes a carriage return, and an empty one takes every line end.
fn chomped(ruby: &mut Ruby, text: &Encoded, ending: Option<&Value>) -> Flow<Encoded> {
    let Some(ending) = separator(ruby, ending)? else { return Ok(text.clone()) };
    let end = if ending.is_empty() {
        std::iter::successors(Some(text.len()), |end| line_end_before(text, *end)).last()
    } else if ending.len() == ending.encoding().unit() && ending.ascii_at(0) == Some(b'\n') {
        line_end_before(text, text.len()).or(before(text, text.len(), b'\r'))
    } else {
        return without_suffix(ruby, text, &ending);
    };
    Ok(text.slice(0..end.unwrap_or(text.len())))
}

fn chopped_length(text: &Encoded) -> usize {
    line_end_before(text, text.len()).unwrap_or_else(|| text.start_before(text.len()))
}

pub(super) fn starts_with(ruby: &mut Ruby, text: &Encoded, prefix: &Encoded) -> Flow<bool> {
    ruby.common_encoding(text, prefix)?;
    Ok(text.bytes().starts_with(prefix.bytes()) && text.is_boundary(prefix.len()))
}

pub(super) fn ends_with(ruby: &mut Ruby, text: &Encoded, suffix: &Encoded) -> Flow<bool> {
    ruby.common_encoding(text, suffix)?;
    Ok(text.bytes().ends_with(suffix.bytes()) && text.is_boundary(text.len() - suffix.len()))
}

fn without_prefix(ruby: &mut Ruby, text: &Encoded, prefix: &Encoded) -> Flow<Encoded> {
    Ok(if starts_with(ruby, text, prefix)? { text.slice(prefix.len()..text.len()) } else { text.clone() })
}

fn without_suffix(ruby: &mut Ruby, text: &Encoded, suffix: &Encoded) -> Flow<Encoded> {
    Ok(if ends_with(ruby, text, suffix)? { text.slice(0..text.len() - suffix.len()) } else { text.clone() })
}
