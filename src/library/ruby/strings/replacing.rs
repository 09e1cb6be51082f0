//! `sub`, `gsub` and `scan`.

use crate::library::ruby::enumerator;
use crate::library::ruby::regexps::{Found, Search, record};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Map, Text, sym};

methods! { REPLACING = |ruby, text: &Text, call|
    "sub" (pattern: &Value, with: Option<&Value>) => {
        substituted(ruby, call, text, 1)?.unwrap_or_else(|| text.encoded())
    };
    "sub!" (pattern: &Value, with: Option<&Value>) => substitute(ruby, call, text, 1)?;
    "gsub" (pattern: &Value, with: Option<&Value>) => match with.is_some() || call.has_block() {
        true => substituted(ruby, call, text, usize::MAX)?.unwrap_or_else(|| text.encoded()).into_value(),
        false => enumerator(ruby, call, "gsub")?,
    };
    "gsub!" (pattern: &Value, with: Option<&Value>) => match with.is_some() || call.has_block() {
        true => substitute(ruby, call, text, usize::MAX)?.into_value(),
        false => enumerator(ruby, call, "gsub!")?,
    };
    "scan" (pattern: &Value) => scan(ruby, call, text, pattern)?;
}

enum Replacement {
    Template(Encoded),
    Table(Map),
    Block,
}

fn substitute(ruby: &mut Ruby, call: &Call, text: &Text, most: usize) -> Flow<Option<Value>> {
    ruby.check_frozen(call.receiver)?;
    substituted(ruby, call, text, most)?.map(|content| super::replace(ruby, call, content)).transpose()
}

/// Gives nothing if nothing matches.
fn substituted(ruby: &mut Ruby, call: &Call, text: &Text, most: usize) -> Flow<Option<Encoded>> {
    let replacement = match call.arguments.get(1) {
        Some(Value::Text(template)) => Replacement::Template(template.encoded()),
        Some(other) => match ruby.try_convert(other, ruby.core.hash, sym!("to_hash"))? {
            Some(Value::Map(table)) => Replacement::Table(table),
            _ => Replacement::Template(ruby.encoded(other)?),
        },
        None if call.has_block() => Replacement::Block,
        None => return Err(ruby.wrong_count(1, 1, Some(2), "")),
    };
    let mut search = Search::new(ruby, &call.arguments[0], text)?;
    if !search.advance(ruby)? {
        record(ruby, None);
        return Ok(None);
    }
    let subject = search.found.subject.clone();
    let (mut out, mut copied) = (Encoded::with_capacity(subject.len() + 8, subject.encoding()), 0);
    for count in 1.. {
        let found = &search.found;
        copy(ruby, &subject, copied..found.spans[0].max(copied), &mut out)?;
        copied = found.spans[1];
        replacement.add(ruby, call, found, &mut out)?;
        if text.byte_count() != subject.len() {
            raise!(ruby, Runtime, "string modified");
        }
        ruby.check_size(out.len(), 1)?;
        if count == most || !search.advance(ruby)? {
            break;
        }
    }
    record(ruby, Some(&search.found));
    copy(ruby, &subject, copied..subject.len(), &mut out).map(|()| Some(out))
}

#[inline]
fn copy(ruby: &mut Ruby, from: &Encoded, span: std::ops::Range<usize>, out: &mut Encoded) -> Flow<()> {
    if from.encoding() != out.encoding() {
        return ruby.join(out, &from.slice(span));
    }
    out.push_bytes(&from.bytes()[span]);
    Ok(())
}

impl Replacement {
    #[inline]
    fn add(&self, ruby: &mut Ruby, call: &Call, found: &Found, out: &mut Encoded) -> Flow<()> {
        let value = match self {
            Replacement::Template(template) => return expand(ruby, template, found, out),
            Replacement::Table(table) => ruby.lookup_or_default(table, &found.group(0).into_value())?,
            Replacement::Block => yield_match(ruby, call, found, found.group(0).into_value())?,
        };
        ruby.displayed(&value).and_then(|text| ruby.join(out, &text))
    }
}

fn yield_match(ruby: &mut Ruby, call: &Call, found: &Found, argument: Value) -> Flow<Value> {
    record(ruby, Some(found));
    ruby.yield_to(call.block, &[argument])
}

/// Adds `template` to `out`, with `\1` and its like filled in.
fn expand(ruby: &mut Ruby, template: &Encoded, found: &Found, out: &mut Encoded) -> Flow<()> {
    let (bytes, mut copied, mut from) = (template.bytes(), 0, 0);
    while let Some(at) = memchr::memchr(b'\\', &bytes[from..]).map(|at| from + at) {
        from = at + 1;
        let (part, length) = match &bytes[from..] {
            _ if !template.is_boundary(at) => continue,
            [b'0' | b'&', ..] => (found.group(0), 1),
            [b'1'..=b'9', ..] if !found.names().is_empty() => (None, 1),
            [digit @ b'1'..=b'9', ..] => (found.group((digit - b'0').into()), 1),
            [b'`', ..] => (Some(found.before()), 1),
            [b'\'', ..] => (Some(found.after()), 1),
            [b'+', ..] => (found.groups(1).into_iter().flatten().last(), 1),
            [b'\\', ..] => (Some(Encoded::ascii("\\")), 1),
            [b'k', b'<', rest @ ..] => match memchr::memchr(b'>', rest) {
                Some(end) => (found.select(ruby, &Text::holding(template.alike(&rest[..end])).into())?, end + 3),
                None => raise!(ruby, Runtime, "invalid group name reference format"),
            },
            _ => continue,
        };
        copy(ruby, template, copied..at, out)?;
        part.map(|part| ruby.join(out, &part)).transpose()?;
        from += length;
        copied = from;
    }
    copy(ruby, template, copied..bytes.len(), out)
}

fn scan(ruby: &mut Ruby, call: &Call, text: &Text, pattern: &Value) -> Flow<Value> {
    let (mut search, mut items) = (Search::new(ruby, pattern, text)?, Vec::new());
    while search.advance(ruby)? {
        let found = &search.found;
        let item = if found.spans.len() > 2 { found.groups(1).into_value() } else { found.group(0).into_value() };
        if call.has_block() { drop(yield_match(ruby, call, found, item)?) } else { items.push(item) }
    }
    record(ruby, Some(&search.found).filter(|found| !found.spans.is_empty()));
    Ok(if call.has_block() { call.receiver.clone() } else { items.into_value() })
}
