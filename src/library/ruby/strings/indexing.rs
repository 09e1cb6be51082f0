//! Finding, reading and replacing a part of a string.

use std::ops::Range;

use crate::library::ruby::regexps::{Found, Search, record};
use crate::runtime::Flow;
use crate::runtime::offsets::OffsetCache;
use crate::runtime::ruby::regexp::Regexp;
use crate::runtime::ruby::{Bounds, Call, Ruby, characters, methods, raise, span_within};
use crate::value::ruby::Text;
use crate::value::{Str, Value};

methods! { INDEXING = |ruby, text: &Text, call|
    "[] slice" (first: &Value, second: Option<&Value>) => {
        select(ruby, text, first, second)?.and_then(|span| part(text, span))
    };
    "slice!" (first: &Value, second: Option<&Value>) => {
        ruby.check_frozen(call.receiver)?;
        select(ruby, text, first, second)?.and_then(|span| part(text, span.clone()).inspect(|_| text.splice(span, b"")))
    };
    "[]=" (first: &Value, second: &Value, third: Option<&Value>) => {
        store(ruby, call, text, first, third.map(|_| second), third.unwrap_or(second))
            .map(|()| third.unwrap_or(second))?
    };
    "byteslice" (first: &Value, count: Option<&Value>) => {
        let (start, length) = ruby
            .selection(first, count, text.byte_count())?
            .map_or_else(|| ruby.integer(first).map(|at| (at, 1)), Ok)?;
        let is_lone = count.is_none() && Bounds::of(first).is_none();
        span_within(start, length, text.byte_count())
            .filter(|span| !is_lone || !span.is_empty())
            .and_then(|span| part(text, span))
    };
    "getbyte" (index: i64) => span_within(index, 1, text.byte_count())
        .and_then(|span| text.content().bytes()[span].first().copied().map(u32::from));
    "setbyte" (index: i64, byte: i64) => {
        ruby.check_frozen(call.receiver)?;
        let Some(span) = span_within(index, 1, text.byte_count()).filter(|span| !span.is_empty()) else {
            raise!(ruby, Index, "index {index} out of string")
        };
        text.splice(span, &[byte as u8]);
        byte
    };
    "include?" (other: Str) => memchr::memmem::find(text.content().bytes(), other.bytes()).is_some();
    "start_with?" (prefixes: &[Value]) => any(prefixes, |prefix| match prefix.payload::<Regexp>() {
        Some(_) => search(ruby, text, prefix, |search, ruby| search.last_from(ruby, 0)).map(|found| found.is_some()),
        None => ruby.string(prefix).map(|prefix| text.content().bytes().starts_with(prefix.bytes())),
    })?;
    "end_with?" (suffixes: &[Value]) => {
        any(suffixes, |suffix| ruby.string(suffix).map(|suffix| text.content().bytes().ends_with(suffix.bytes())))?
    };
    "index" (pattern: &Value, start: Option<i64>) => match offset(ruby, text, start.unwrap_or(0)) {
        Some(start) => search(ruby, text, pattern, |search, ruby| search.first_from(ruby, start))?
            .map(|found| position(ruby, text, &found)),
        None => None,
    };
    "byteindex" (pattern: &Value, start: Option<i64>) => match span_within(start.unwrap_or(0), 0, text.byte_count()) {
        Some(span) => {
            search(ruby, text, pattern, |search, ruby| search.first_from(ruby, span.start))?.map(|found| found.spans[0])
        }
        None => None,
    };
    "rindex" (pattern: &Value, start: Option<i64>) => {
        let start = start.unwrap_or(i64::MAX).min(length(ruby, text) as i64);
        match offset(ruby, text, start) {
            Some(start) => search(ruby, text, pattern, |search, ruby| search.last_from(ruby, start))?
                .map(|found| position(ruby, text, &found)),
            None => None,
        }
    };
    "partition" (pattern: &Value) => {
        let found = search(ruby, text, pattern, |search, ruby| search.first_from(ruby, 0))?;
        thirds(text, found.and_then(|found| found.span(0)).unwrap_or(text.byte_count()..text.byte_count()))
    };
    "rpartition" (pattern: &Value) => {
        let found = search(ruby, text, pattern, |search, ruby| search.last_from(ruby, text.byte_count()))?;
        thirds(text, found.and_then(|found| found.span(0)).unwrap_or(0..0))
    };
}

/// Both languages use one cache, since a string has one mark to say that what is cached of it still holds.
fn offsets<'a>(ruby: &'a mut Ruby) -> &'a mut OffsetCache {
    &mut ruby.host.perl().offsets
}

#[inline]
pub fn length(ruby: &mut Ruby, text: &Text) -> usize {
    if text.is_narrow() {
        return text.byte_count();
    }
    let content = text.content();
    if offsets(ruby).serves(&content) {
        offsets(ruby).length(&content)
    } else {
        characters::count_before(&content, content.len())
    }
}

/// The byte at which a character starts, counting from the end if `index` is negative.
pub fn offset(ruby: &mut Ruby, text: &Text, index: i64) -> Option<usize> {
    if index == 0 { Some(0) } else { span(ruby, text, index, 0).map(|span| span.start) }
}

/// The bytes of `count` characters.
#[inline]
fn span(ruby: &mut Ruby, text: &Text, start: i64, count: i64) -> Option<Range<usize>> {
    if text.is_narrow() {
        return span_within(start, count, text.byte_count());
    }
    let (content, wanted) = (text.content(), span_within(start, count, length(ruby, text))?);
    let first = match offsets(ruby).serves(&content) {
        true => offsets(ruby).byte_offset(&content, wanted.start),
        false => characters::offset(&content, 0, wanted.start)?,
    };
    Some(first..characters::offset(&content, first, wanted.len())?)
}

/// A conversion that ran since `span` was found may have shortened the string.
#[inline]
fn part(text: &Text, span: Range<usize>) -> Option<Str> {
    (span.end <= text.byte_count()).then(|| text.content().slice(span))
}

fn position(ruby: &mut Ruby, text: &Text, found: &Found) -> usize {
    match found.spans[0] {
        byte if text.is_narrow() => byte,
        byte if offsets(ruby).serves(&found.subject) => offsets(ruby).character_offset(&found.subject, byte),
        byte => characters::count_before(&found.subject, byte),
    }
}

fn thirds(text: &Text, middle: Range<usize>) -> Vec<Option<Str>> {
    [0..middle.start, middle.clone(), middle.end..text.byte_count()].map(|span| part(text, span)).into()
}

fn any(items: &[Value], mut test: impl FnMut(&Value) -> Flow<bool>) -> Flow<bool> {
    items.iter().try_fold(false, |was_found, item| Ok(was_found || test(item)?))
}

/// Only a regexp sets `$~`.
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

/// The bytes that the arguments of `[]` stand for.
fn select(ruby: &mut Ruby, text: &Text, first: &Value, second: Option<&Value>) -> Flow<Option<Range<usize>>> {
    match (first, second) {
        (Value::Int(index), None) => Ok(span(ruby, text, *index, 1).filter(|span| !span.is_empty())),
        (Value::Int(index), Some(Value::Int(count))) => Ok(span(ruby, text, *index, *count)),
        _ if matches!((first, second), (Value::Text(_), None)) || first.payload::<Regexp>().is_some() => {
            let Some(found) = search(ruby, text, first, |search, ruby| search.first_from(ruby, 0))? else {
                return Ok(None);
            };
            Ok(found.span(second.map_or(Ok(0), |group| found.index(ruby, group))?))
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

fn store(
    ruby: &mut Ruby,
    call: &Call,
    text: &Text,
    first: &Value,
    second: Option<&Value>,
    content: &Value,
) -> Flow<()> {
    let (content, one) = (ruby.string(content)?, Value::Int(1));
    ruby.check_frozen(call.receiver)?;
    let second = second.or(matches!(first, Value::Int(_)).then_some(&one));
    let Some(span) = select(ruby, text, first, second)?.filter(|span| span.end <= text.byte_count()) else {
        match (first, second) {
            (Value::Text(_), _) => raise!(ruby, Index, "string not matched"),
            (_, Some(Value::Int(count @ ..0))) => raise!(ruby, Index, "negative length {count}"),
            (Value::Int(index), _) => raise!(ruby, Index, "index {index} out of string"),
            _ if Bounds::of(first).is_some() => raise!(ruby, Range, "{} out of range", ruby.inspected(first)?),
            _ => raise!(ruby, Index, "regexp not matched"),
        }
    };
    text.splice(span, content.bytes());
    Ok(())
}
