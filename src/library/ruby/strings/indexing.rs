//! Finding, reading and replacing a part of a string.

use std::ops::Range;

use super::trimming::{ends_with, starts_with};
use crate::library::ruby::regexps::{Found, Search, record};
use crate::runtime::Flow;
use crate::runtime::offsets::OffsetCache;
use crate::runtime::ruby::regexp::Regexp;
use crate::runtime::ruby::{Bounds, Call, Ruby, methods, raise, span_within};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Text};

methods! { INDEXING = |ruby, text: &Text, call|
    "[] slice" (first: &Value, second: Option<&Value>) => select(ruby, text, first, second)?.and_then(|span| part(text, span));
    "slice!" (first: &Value, second: Option<&Value>) => {
        ruby.check_frozen(call.receiver)?;
        select(ruby, text, first, second)?.and_then(|span| part(text, span.clone()).inspect(|_| text.splice(span, b"")))
    };
    "[]=" (first: &Value, second: &Value, third: Option<&Value>) => {
        let (span, value) = (select_to_store(ruby, text, first, third.map(|_| second))?, third.unwrap_or(second));
        ruby.encoded(value).and_then(|content| splice(ruby, call, text, span, &content)).map(|()| value)?
    };
    "insert" (index: i64, content: Encoded) => {
        let start = if index == -1 { Some(text.byte_count()) } else { offset(ruby, text, index + i64::from(index < 0)) };
        let Some(start) = start else { raise!(ruby, Index, "index {} out of string", index + i64::from(index < 0)) };
        splice(ruby, call, text, start..start, &content).map(|()| call.receiver)?
    };
    "byteslice" (first: &Value, count: Option<&Value>) => {
        let span = match ruby.selection(first, count, text.byte_count())? {
            Some((start, length)) => span_within(start, length, text.byte_count()),
            None => span_within(ruby.integer(first)?, 1, text.byte_count()).filter(|span| !span.is_empty()),
        };
        span.and_then(|span| part(text, span))
    };
    "bytesplice" (arguments: &[Value]) => {
        let (place, content, part) = match arguments {
            [_, content] | [_, content, _] if !matches!(content, Value::Int(_)) => (&arguments[..1], content, &arguments[2..]),
            [_, _, content] | [_, _, content, _, _] => (&arguments[..2], content, &arguments[3..]),
            _ => raise!(ruby, Argument, "wrong number of arguments (given {}, expected 2, 3, or 5)", arguments.len()),
        };
        let (span, content) = (select_bytes(ruby, &text.encoded(), place)?, ruby.encoded(content)?);
        let content = if part.is_empty() { content } else { content.slice(select_bytes(ruby, &content, part)?) };
        splice(ruby, call, text, span, &content).map(|()| call.receiver)?
    };
    "getbyte" (index: i64) => span_within(index, 1, text.byte_count())
        .and_then(|span| text.byte(span.start).map(u32::from));
    "setbyte" (index: i64, value: &Value) => {
        let byte = ruby.low_bits(value)? as u8;
        ruby.check_frozen(call.receiver)?;
        let Some(span) = span_within(index, 1, text.byte_count()).filter(|span| !span.is_empty()) else {
            raise!(ruby, Index, "index {index} out of string")
        };
        text.splice(span, &[byte]);
        value
    };
    "include?" (other: Encoded) => {
        let content = text.encoded();
        ruby.common_encoding(&content, &other).map(|_| content.find(other.bytes(), 0).is_some())?
    };
    "start_with?" (prefixes: &[Value]) => any(prefixes, |prefix| match prefix.payload::<Regexp>() {
        Some(_) => search(ruby, text, prefix, Search::at_start).map(|found| found.is_some()),
        None => ruby.encoded(prefix).and_then(|prefix| starts_with(ruby, &text.encoded(), &prefix)),
    })?;
    "end_with?" (suffixes: &[Value]) => {
        any(suffixes, |suffix| ruby.encoded(suffix).and_then(|suffix| ends_with(ruby, &text.encoded(), &suffix)))?
    };
    "index" (pattern: &Value, start: Option<i64>) => {
        let start = offset(ruby, text, start.unwrap_or(0));
        find(ruby, text, pattern, start, Search::first_from)?.map(|at| character_index(ruby, &text.encoded(), at))
    };
    "rindex" (pattern: &Value, start: Option<i64>) => {
        let start = match start {
            Some(start @ ..0) => offset(ruby, text, start),
            start => start.and_then(|start| offset(ruby, text, start)).or(Some(text.byte_count())),
        };
        find(ruby, text, pattern, start, Search::last_from)?.map(|at| character_index(ruby, &text.encoded(), at))
    };
    "byteindex" (pattern: &Value, start: Option<i64>) => {
        let start = byte_offset(ruby, &text.encoded(), start.unwrap_or(0))?;
        find(ruby, text, pattern, start, Search::first_from)?
    };
    "byterindex" (pattern: &Value, start: Option<i64>) => {
        let start = byte_offset(ruby, &text.encoded(), start.unwrap_or(i64::MAX).min(text.byte_count() as i64))?;
        find(ruby, text, pattern, start, Search::last_from)?
    };
    "partition" (pattern: &Value) => {
        let pattern = separator(ruby, pattern)?;
        let found = search(ruby, text, &pattern, |search, ruby| search.first_from(ruby, 0))?;
        partition_at(text, found, text.byte_count())
    };
    "rpartition" (pattern: &Value) => {
        let pattern = separator(ruby, pattern)?;
        partition_at(text, search(ruby, text, &pattern, |search, ruby| search.last_from(ruby, text.byte_count()))?, 0)
    };
}

/// The cache of offsets, if it can count the characters of the text. Both languages use one, since a string has one
/// mark to say that what is cached of it still holds.
fn offsets<'a>(ruby: &'a mut Ruby, text: &Encoded) -> Option<&'a mut OffsetCache> {
    let cache = &mut ruby.host.perl().offsets;
    (text.encoding() == Encoding::UTF_8 && cache.serves(text.storage())).then_some(cache)
}

#[inline]
pub fn length(ruby: &mut Ruby, text: &Text) -> usize {
    if text.is_narrow() {
        return text.byte_count();
    }
    let content = text.encoded();
    offsets(ruby, &content).map_or_else(|| content.count_before(content.len()), |cache| cache.length(content.storage()))
}

/// How many characters come before a byte.
#[inline]
pub fn character_index(ruby: &mut Ruby, text: &Encoded, byte: usize) -> usize {
    let byte = byte.min(text.len());
    if byte == 0 || text.is_narrow() {
        return byte;
    }
    offsets(ruby, text).map_or_else(|| text.count_before(byte), |cache| cache.character_offset(text.storage(), byte))
}

/// The byte at which a character starts, counting from the end if `index` is negative.
#[inline]
pub fn offset(ruby: &mut Ruby, text: &Text, index: i64) -> Option<usize> {
    if index == 0 { Some(0) } else { span(ruby, text, index, 0).map(|span| span.start) }
}

/// A byte offset that a program gives, which must not be inside a character.
fn byte_offset(ruby: &mut Ruby, text: &Encoded, offset: i64) -> Flow<Option<usize>> {
    match span_within(offset, 0, text.len()) {
        Some(Range { start, .. }) if !text.is_boundary(start) => {
            raise!(ruby, Index, "offset {start} does not land on character boundary")
        }
        span => Ok(span.map(|span| span.start)),
    }
}

/// The bytes of `count` characters.
#[inline]
fn span(ruby: &mut Ruby, text: &Text, start: i64, count: i64) -> Option<Range<usize>> {
    if text.is_narrow() {
        return span_within(start, count, text.byte_count());
    }
    let (content, wanted) = (text.encoded(), span_within(start, count, length(ruby, text))?);
    match offsets(ruby, &content) {
        Some(cache) => {
            Some(cache.byte_offset(content.storage(), wanted.start)..cache.byte_offset(content.storage(), wanted.end))
        }
        None => content.advance(0, wanted.start).and_then(|first| Some(first..content.advance(first, wanted.len())?)),
    }
}

/// A conversion that ran since `span` was found may have shortened the string.
#[inline]
fn part(text: &Text, span: Range<usize>) -> Option<Text> {
    (span.end <= text.byte_count()).then(|| text.part(span))
}

/// Without a match, the cut is at the byte `otherwise`.
fn partition_at(text: &Text, found: Option<Found>, otherwise: usize) -> Vec<Option<Text>> {
    let middle = found.and_then(|found| found.span(0)).unwrap_or(otherwise..otherwise);
    [0..middle.start, middle.clone(), middle.end..text.byte_count()].map(|span| part(text, span)).into()
}

fn any(items: &[Value], mut test: impl FnMut(&Value) -> Flow<bool>) -> Flow<bool> {
    items.iter().try_fold(false, |was_found, item| Ok(was_found || test(item)?))
}

/// A regexp, or else a string.
fn separator(ruby: &mut Ruby, pattern: &Value) -> Flow<Value> {
    if pattern.payload::<Regexp>().is_some() { Ok(pattern.clone()) } else { ruby.text(pattern).map(Value::from) }
}

/// Only a regexp sets `$~`.
#[inline]
fn search(
    ruby: &mut Ruby,
    text: &Text,
    pattern: &Value,
    run: impl FnOnce(Search, &mut Ruby) -> Flow<Option<Found>>,
) -> Flow<Option<Found>> {
    let found = run(Search::new(ruby, pattern, text)?, ruby)?;
    if !matches!(pattern, Value::Text(_)) {
        record(ruby, found.as_ref());
    }
    Ok(found)
}

/// The byte at which a match starts. There is none from a `start` that is outside the string.
#[inline]
fn find(
    ruby: &mut Ruby,
    text: &Text,
    pattern: &Value,
    start: Option<usize>,
    run: fn(Search, &mut Ruby, usize) -> Flow<Option<Found>>,
) -> Flow<Option<usize>> {
    let pattern = separator(ruby, pattern)?;
    let found = search(ruby, text, &pattern, |search, ruby| start.map_or(Ok(None), |start| run(search, ruby, start)))?;
    Ok(found.map(|found| found.spans[0]))
}

/// The bytes that the arguments of `[]` stand for.
fn select(ruby: &mut Ruby, text: &Text, first: &Value, second: Option<&Value>) -> Flow<Option<Range<usize>>> {
    match (first, second) {
        (Value::Int(index), None) => Ok(span(ruby, text, *index, 1).filter(|span| !span.is_empty())),
        (Value::Int(index), Some(Value::Int(count))) => Ok(span(ruby, text, *index, *count)),
        _ if matches!((first, second), (Value::Text(_), None)) || first.payload::<Regexp>().is_some() => {
            let Some(found) = search(ruby, text, first, |search, ruby| search.first_from(ruby, 0))? else {
                return Ok(None);
            };
            Ok(second
                .map_or(Ok(Some(0)), |group| capture_index(ruby, &found, group))?
                .and_then(|index| found.span(index)))
        }
        _ => {
            let length = length(ruby, text);
            match ruby.selection(first, second, length)? {
                Some((start, count)) => Ok(span(ruby, text, start, count)),
                None => ruby.integer(first).and_then(|index| select(ruby, text, &index.into(), None)),
            }
        }
    }
}

/// Counting from the end does not reach the whole match.
fn capture_index(ruby: &mut Ruby, found: &Found, group: &Value) -> Flow<Option<usize>> {
    let index = found.index(ruby, group)?;
    Ok((index < found.spans.len() / 2 && (index > 0 || !matches!(group, Value::Int(..0)))).then_some(index))
}

/// As [`select`], where finding nothing is an error.
fn select_to_store(ruby: &mut Ruby, text: &Text, first: &Value, second: Option<&Value>) -> Flow<Range<usize>> {
    if first.payload::<Regexp>().is_some() {
        return select_capture(ruby, text, first, second.unwrap_or(&Value::Int(0)));
    }
    if second.is_none() && (matches!(first, Value::Text(_)) || Bounds::of(first).is_some()) {
        return match (select(ruby, text, first, None)?, first) {
            (Some(span), _) => Ok(span),
            (None, Value::Text(_)) => raise!(ruby, Index, "string not matched"),
            (None, _) => raise!(ruby, Range, "{} out of range", ruby.inspected(first)?),
        };
    }
    let (index, count) = (ruby.integer(first)?, second.map_or(Ok(1), |count| ruby.integer(count))?);
    match span(ruby, text, index, count) {
        Some(span) => Ok(span),
        None if count < 0 => raise!(ruby, Index, "negative length {count}"),
        None => raise!(ruby, Index, "index {index} out of string"),
    }
}

fn select_capture(ruby: &mut Ruby, text: &Text, regexp: &Value, group: &Value) -> Flow<Range<usize>> {
    let Some(found) = search(ruby, text, regexp, |search, ruby| search.first_from(ruby, 0))? else {
        raise!(ruby, Index, "regexp not matched")
    };
    let Some(index) = capture_index(ruby, &found, group)? else {
        raise!(ruby, Index, "index {} out of regexp", ruby.inspected(group)?)
    };
    let Some(span) = found.span(index) else { raise!(ruby, Index, "regexp group {index} not matched") };
    Ok(span)
}

/// Reads a range, or a start and a count, as the bytes of whole characters.
fn select_bytes(ruby: &mut Ruby, text: &Encoded, place: &[Value]) -> Flow<Range<usize>> {
    let Some((start, count)) = ruby.selection(&place[0], place.get(1), text.len())? else {
        raise!(ruby, Type, "wrong argument type {} (expected Range)", ruby.kind_name(&place[0]))
    };
    match (span_within(start, count, text.len()), place) {
        (Some(span), _) => [span.start, span.end]
            .iter()
            .try_for_each(|at| byte_offset(ruby, text, *at as i64).map(drop))
            .map(|()| span),
        (None, [range]) => raise!(ruby, Range, "{} out of range", ruby.inspected(range)?),
        _ if count < 0 => raise!(ruby, Index, "negative length {count}"),
        _ => raise!(ruby, Index, "index {start} out of string"),
    }
}

pub(super) fn splice(ruby: &mut Ruby, call: &Call, text: &Text, span: Range<usize>, content: &Encoded) -> Flow<()> {
    ruby.check_frozen(call.receiver)?;
    if span.end > text.byte_count() {
        raise!(ruby, Index, "index {} out of string", span.start);
    }
    let encoding = ruby.common_encoding(&text.encoded(), content)?;
    ruby.check_size(text.byte_count() + content.len(), 1)?;
    text.relabel(encoding);
    text.splice(span, content.bytes());
    Ok(())
}
