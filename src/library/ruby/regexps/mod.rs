//! `Regexp`.

mod matches;
mod search;

use std::rc::Rc;

use hashbrown::HashMap;

use self::matches::wrap;
pub(super) use self::matches::{Found, MATCH_DATA, part, record};
pub(super) use self::search::Search;
use super::strings::indexing;
use crate::runtime::Flow;
use crate::runtime::ruby::regexp::{EXTENDED, IGNORE_CASE, MULTILINE, Regexp};
use crate::runtime::ruby::{Outcome, Receiver, Ruby, State, characters, methods, raise};
use crate::value::ruby::{Module, Object, Symbol, Text, sym};
use crate::value::{Str, Value};

const LETTERS: [(i64, char); 3] = [(MULTILINE, 'm'), (IGNORE_CASE, 'i'), (EXTENDED, 'x')];
const MOST_KEPT: usize = 256;

/// Patterns made lately, so that one with interpolation is not compiled each time it runs.
#[derive(Default)]
struct Recent(HashMap<(Vec<u8>, i64), Rc<Regexp>>);

impl<'a> Receiver<'a> for &'a Regexp {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { REGEXP = |ruby, regexp: &Regexp, call|
    "source" () => regexp.source.clone();
    "options" () => regexp.options;
    "to_s" () => {
        let off = letters(!regexp.options);
        format!(
            "(?{}{}{off}:{})",
            letters(regexp.options),
            if off.is_empty() { "" } else { "-" },
            between_slashes(&regexp.source)
        )
    };
    "inspect" () => format!("/{}/{}", between_slashes(&regexp.source), letters(regexp.options));
    "names" () => distinct(&regexp.names);
    "=~" (subject: &Value) => {
        let found = attempt(ruby, call.receiver, subject, 0)?;
        record(ruby, found.as_ref());
        found.map(|found| characters::count_before(&found.subject, found.spans[0]))
    };
    "===" (subject: &Value) => {
        let is_text = matches!(subject, Value::Text(_) | Value::Symbol(_));
        let found = if is_text { attempt(ruby, call.receiver, subject, 0)? } else { None };
        record(ruby, found.as_ref());
        found.is_some()
    };
    "match?" (subject: &Value, position: Option<i64>) => {
        attempt(ruby, call.receiver, subject, position.unwrap_or(0))?.is_some()
    };
    "match" (subject: &Value, position: Option<i64>) => {
        let found =
            attempt(ruby, call.receiver, subject, position.unwrap_or(0))?.map(|found| wrap(ruby, found)).into_value();
        ruby.host.last_match().into_iter().for_each(|last| *last = found.clone());
        if call.has_block() && !found.is_nil() { ruby.yield_to(call.block, &[found])? } else { found }
    };
}

methods! { REGEXP_CLASS = |ruby, class: Module, call|
    "new compile" (source: &Value, options: Option<&Value>) => {
        let (source, options) = match (source.payload::<Regexp>(), options) {
            (Some(regexp), _) => (regexp.source.clone(), regexp.options),
            (_, Some(Value::Int(options))) => (ruby.string(source)?, options & 7),
            (_, Some(Value::Text(given))) => (
                ruby.string(source)?,
                LETTERS.iter().filter(|(_, letter)| given.lossy().contains(*letter)).map(|(bit, _)| bit).sum(),
            ),
            _ => (ruby.string(source)?, i64::from(options.is_some_and(Value::is_truthy))),
        };
        new(ruby, source, options).inspect(|regexp| _ = regexp.holder().inspect(|object| object.class.set(class)))?
    };
    "escape quote" (text: &Value) => escape(&subject_text(ruby, text)?.content());
    "last_match" (group: &[Value]) => match ruby.host.last_match().cloned().unwrap_or_default() {
        found if group.is_empty() || found.is_nil() => found,
        found => ruby.send(&found, sym!("[]"), group)?,
    };
}

methods! { SUPPORT = |ruby, support: &Value, call|
    // A match that starts at or after the byte `offset`. It leaves `$~` alone.
    "match_at" (regexp: &Value, subject: &Value, offset: i64) => {
        let text = subject_text(ruby, subject)?;
        let offset = (offset.max(0) as usize).min(text.byte_count());
        Search::new(ruby, regexp, &text)?.first_from(ruby, offset)?.map(|found| wrap(ruby, found))
    };
}

pub fn define_constants(state: &State) {
    for (name, bit) in [("IGNORECASE", IGNORE_CASE), ("EXTENDED", EXTENDED), ("MULTILINE", MULTILINE)] {
        state.put_constant(state.core.regexp, Symbol::new(name), bit.into());
    }
}

pub(super) fn new(ruby: &mut Ruby, source: Str, options: i64) -> Flow<Value> {
    let key = (source.bytes().to_vec(), options);
    let regexp = match ruby.extension::<Recent>().0.get(&key) {
        Some(regexp) => regexp.clone(),
        None => match Regexp::new(source.clone(), options) {
            Ok(regexp) => Rc::new(regexp),
            Err(problem) => raise!(ruby, Regexp, "{problem}: /{}/{}", between_slashes(&source), letters(options)),
        },
    };
    let recent = &mut ruby.extension::<Recent>().0;
    if recent.len() >= MOST_KEPT {
        recent.clear();
    }
    recent.insert(key, regexp.clone());
    let object: Object = ruby.new_object(ruby.core.regexp);
    _ = object.payload.set(regexp);
    Ok(object.into())
}

fn letters(options: i64) -> String {
    LETTERS.iter().filter(|(bit, _)| options & bit != 0).map(|(_, letter)| letter).collect()
}

fn between_slashes(source: &Str) -> String {
    let mut is_escaped = false;
    String::from_utf8_lossy(source.bytes()).chars().fold(String::new(), |mut text, character| {
        text.extend((character == '/' && !is_escaped).then_some('\\').into_iter().chain([character]));
        is_escaped = character == '\\' && !is_escaped;
        text
    })
}

fn escape(text: &Str) -> Str {
    let mut escaped = Str::from_storage(b"", text.is_wide());
    for byte in text.bytes() {
        match b"\n\t\r\x0c\x0b".iter().position(|control| control == byte) {
            Some(index) => escaped.push_storage(&[b'\\', b"ntrfv"[index]]),
            None if b"[]{}()|-*.\\?+^$# ".contains(byte) => escaped.push_storage(&[b'\\', *byte]),
            None => escaped.push_storage(&[*byte]),
        }
    }
    escaped
}

fn distinct(names: &[String]) -> Vec<&str> {
    names
        .iter()
        .enumerate()
        .filter(|(index, name)| !names[..*index].contains(name))
        .map(|(_, name)| name.as_str())
        .collect()
}

fn subject_text(ruby: &mut Ruby, subject: &Value) -> Flow<Text> {
    match subject {
        Value::Text(text) => Ok(text.clone()),
        Value::Symbol(symbol) => Ok(Text::utf8(symbol.name())),
        _ => ruby.string(subject).map(Text::holding),
    }
}

fn attempt(ruby: &mut Ruby, regexp: &Value, subject: &Value, position: i64) -> Flow<Option<Found>> {
    if subject.is_nil() {
        return Ok(None);
    }
    let text = subject_text(ruby, subject)?;
    let Some(offset) = indexing::offset(ruby, &text, position) else { return Ok(None) };
    Search::new(ruby, regexp, &text)?.first_from(ruby, offset)
}
