//! `sub`, `gsub` and `scan`.

use crate::library::ruby::enumerator;
use crate::library::ruby::regexps::{Found, Search, record};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, methods};
use crate::value::ruby::{Map, Text};
use crate::value::{Str, Value};

methods! { REPLACING = |ruby, text: &Text, call|
    "sub" (pattern: &Value, with: Option<&Value>) => {
        substituted(ruby, call, text, 1)?.unwrap_or_else(|| text.content())
    };
    "sub!" (pattern: &Value, with: Option<&Value>) => substitute(ruby, call, text, 1)?;
    "gsub" (pattern: &Value, with: Option<&Value>) => match with.is_some() || call.has_block() {
        true => substituted(ruby, call, text, usize::MAX)?.unwrap_or_else(|| text.content()).into_value(),
        false => enumerator(ruby, call, "gsub")?,
    };
    "gsub!" (pattern: &Value, with: Option<&Value>) => match with.is_some() || call.has_block() {
        true => substitute(ruby, call, text, usize::MAX)?.into_value(),
        false => enumerator(ruby, call, "gsub!")?,
    };
    "scan" (pattern: &Value) => scan(ruby, call, text, pattern)?;
}

enum Replacement {
    Template(Str),
    Table(Map),
    Block,
}

fn substitute(ruby: &mut Ruby, call: &Call, text: &Text, most: usize) -> Flow<Option<Value>> {
    ruby.check_frozen(call.receiver)?;
    substituted(ruby, call, text, most)?.map(|content| super::replace(ruby, call, content)).transpose()
}

/// Gives nothing if nothing matches.
fn substituted(ruby: &mut Ruby, call: &Call, text: &Text, most: usize) -> Flow<Option<Str>> {
    let replacement = match call.arguments.get(1) {
        Some(Value::Map(table)) => Replacement::Table(table.clone()),
        Some(template) => Replacement::Template(ruby.string(template)?),
        None if call.has_block() => Replacement::Block,
        None => return Err(ruby.wrong_count(1, 1, Some(2), "")),
    };
    let mut search = Search::new(ruby, &call.arguments[0], text)?;
    let (mut out, mut copied, mut count) = (search.found.subject.slice(0..0), 0, 0);
    while count < most && search.advance(ruby)? {
        let found = &search.found;
        out.push_storage(found.subject.bytes().get(copied..found.spans[0]).unwrap_or_default());
        (copied, count) = (found.spans[1], count + 1);
        let value = match &replacement {
            Replacement::Template(template) => expand(ruby, template.bytes(), found, &mut out).map(|()| None)?,
            Replacement::Table(table) => Some(ruby.lookup_or_default(table, &found.group(0).into_value())?),
            Replacement::Block => Some(yield_match(ruby, call, found, found.group(0).into_value())?),
        };
        value.map(|value| ruby.text_of(&value)).transpose()?.inspect(|text| out.push_storage(text.bytes()));
        ruby.check_size(out.len(), 1)?;
    }
    record(ruby, Some(&search.found).filter(|_| count > 0));
    Ok((count > 0).then(|| {
        out.push_storage(&search.found.subject.bytes()[copied..]);
        out
    }))
}

fn yield_match(ruby: &mut Ruby, call: &Call, found: &Found, argument: Value) -> Flow<Value> {
    record(ruby, Some(found));
    ruby.yield_to(call.block, &[argument])
}

/// Adds `template` to `out`, with `\1` and its like filled in.
fn expand(ruby: &mut Ruby, mut template: &[u8], found: &Found, out: &mut Str) -> Flow<()> {
    while let Some(at) = memchr::memchr(b'\\', template) {
        out.push_storage(&template[..at]);
        let (part, length) = match &template[at + 1..] {
            [digit @ b'0'..=b'9', ..] => (found.group((digit - b'0').into()), 2),
            [b'&', ..] => (found.group(0), 2),
            [b'`', ..] => (Some(found.before()), 2),
            [b'\'', ..] => (Some(found.after()), 2),
            [b'+', ..] => (found.groups(1).into_iter().flatten().last(), 2),
            [b'\\', ..] => (Some("\\".into()), 2),
            [b'k', b'<', rest @ ..] if let Some(end) = memchr::memchr(b'>', rest) => {
                (found.select(ruby, &Text::utf8(&rest[..end]).into())?, end + 4)
            }
            _ => (Some("\\".into()), 1),
        };
        part.inspect(|part| out.push_storage(part.bytes()));
        template = &template[at + length..];
    }
    out.push_storage(template);
    Ok(())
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
