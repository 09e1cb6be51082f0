//! `Regexp` and `MatchData`.

use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;

use crate::runtime::Flow;
use crate::runtime::pcre::{Spans, Subject, UNSET};
use crate::runtime::ruby::regexp::{EXTENDED, IGNORE_CASE, MULTILINE, Regexp};
use crate::runtime::ruby::{Error, Outcome, Receiver, Ruby, State, characters, methods, raise};
use crate::value::ruby::{Object, Symbol, Text, sym};
use crate::value::{Str, Value};

const LETTERS: [(i64, char); 3] = [(MULTILINE, 'm'), (IGNORE_CASE, 'i'), (EXTENDED, 'x')];
const MOST_KEPT: usize = 256;

/// Patterns made lately, so that one with interpolation is not compiled each time it runs.
#[derive(Default)]
struct Recent(HashMap<(Vec<u8>, i64), Rc<Regexp>>);

/// A match: the payload of a `MatchData`.
#[derive(Clone)]
pub(super) struct Found {
    pub subject: Str,
    pub spans: Spans,
    /// A regexp, or a string that was sought as it is.
    pub pattern: Value,
}

impl<'a> Receiver<'a> for &'a Regexp {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

impl<'a> Receiver<'a> for &'a Found {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { REGEXP = |ruby, regexp: &Regexp, call|
    "source" () => regexp.source.clone();
    "options" () => regexp.options;
    "to_s" () => {
        let off = letters(!regexp.options);
        format!("(?{}{}{off}:{})", letters(regexp.options), if off.is_empty() { "" } else { "-" }, between_slashes(&regexp.source))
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
    "match?" (subject: &Value, position: Option<i64>) => attempt(ruby, call.receiver, subject, position.unwrap_or(0))?.is_some();
    "match" (subject: &Value, position: Option<i64>) => {
        let found = attempt(ruby, call.receiver, subject, position.unwrap_or(0))?.map(|found| wrap(ruby, found)).into_value();
        ruby.host.last_match().into_iter().for_each(|last| *last = found.clone());
        if call.has_block() && !found.is_nil() { ruby.yield_to(call.block, &[found])? } else { found }
    };
}

methods! { REGEXP_CLASS = |ruby, class: crate::value::ruby::Module, call|
    "new compile" (source: &Value, options: Option<&Value>) => {
        let (source, options) = match (source.payload::<Regexp>(), options) {
            (Some(regexp), _) => (regexp.source.clone(), regexp.options),
            (_, Some(Value::Int(options))) => (ruby.string(source)?, options & 7),
            (_, Some(Value::Text(given))) => {
                (ruby.string(source)?, LETTERS.iter().filter(|(_, letter)| given.lossy().contains(*letter)).map(|(bit, _)| bit).sum())
            }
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

methods! { MATCH_DATA = |ruby, found: &Found, call|
    "[]" (group: &Value, length: Option<&Value>) => match (group, length) {
        (Value::Int(0..) | Value::Text(_) | Value::Symbol(_), None) => found.select(ruby, group)?.into_value(),
        _ => ruby.send(&found.groups(0).into_value(), sym!("[]"), call.arguments)?,
    };
    "to_a" () => found.groups(0);
    "captures deconstruct" () => found.groups(1);
    "size length" () => found.spans.len() / 2;
    "to_s" () => found.group(0);
    "pre_match" () => found.before();
    "post_match" () => found.after();
    "string" () => found.subject.clone().into_value().frozen();
    "names" () => distinct(found.names());
    "regexp" () => match &found.pattern {
        Value::Text(text) => new(ruby, escape(&text.content()), 0)?,
        regexp => regexp.clone(),
    };
    "byteoffset" (group: &Value) => found.edges(ruby, group)?.to_vec();
    "offset" (group: &Value) => found.edges(ruby, group)?.map(|edge| edge.map(|at| characters::count_before(&found.subject, at))).to_vec();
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
    let Some(offset) = super::strings::indexing::offset(ruby, &text, position) else { return Ok(None) };
    Search::new(ruby, regexp, &text)?.first_from(ruby, offset)
}

fn wrap(ruby: &Ruby, found: Found) -> Value {
    ruby.new_object(ruby.core.match_data).carrying(found).into()
}

/// Sets the caller's `$~`, if it has one.
pub(super) fn record(ruby: &mut Ruby, found: Option<&Found>) {
    if ruby.host.last_match().is_some() {
        let object = found.map(|found| wrap(ruby, found.clone())).into_value();
        ruby.host.last_match().into_iter().for_each(|last| *last = object.clone());
    }
}

/// `$1`, `$&` and their like, or a named group.
pub(super) fn part(found: &Value, part: &Value) -> Option<Str> {
    let found = found.payload::<Found>()?;
    match part {
        Value::Int(index) => found.group(*index as usize),
        Value::Symbol(name) => match name.name() {
            "$&" => found.group(0),
            "$`" => Some(found.before()),
            "$'" => Some(found.after()),
            "$+" => found.groups(1).into_iter().flatten().last(),
            name => found.group(found.index_of(name)?),
        },
        _ => None,
    }
}

/// A regexp or a plain string, being sought in one subject.
pub(super) struct Search {
    subject: Subject,
    /// The latest match.
    pub found: Found,
}

impl Search {
    pub fn new(ruby: &mut Ruby, pattern: &Value, text: &Text) -> Flow<Search> {
        let (pattern, subject) = match pattern.payload::<Regexp>() {
            Some(regexp) => (pattern.clone(), regexp.subject(text)),
            None => match ruby.try_convert(pattern, ruby.core.string, sym!("to_str"))? {
                Some(plain) => (plain, Subject::of_bytes(text.content())),
                None => raise!(ruby, Type, "wrong argument type {} (expected Regexp)", ruby.kind_name(pattern)),
            },
        };
        Ok(Search { subject, found: Found { subject: text.content(), spans: Spans::new(), pattern } })
    }

    pub fn find(&mut self, ruby: &mut Ruby, offset: usize) -> Flow<bool> {
        let Found { subject, spans, pattern } = &mut self.found;
        if let Value::Text(plain) = pattern {
            let at = subject.bytes().get(offset..).and_then(|rest| memchr::memmem::find(rest, plain.content().bytes()));
            return Ok(at
                .map(|at| *spans = Spans::from_slice(&[offset + at, offset + at + plain.byte_count()]))
                .is_some());
        }
        let outcome = pattern.payload::<Regexp>().map_or(Ok(false), |regexp| regexp.find(&self.subject, offset, spans));
        outcome.map_err(|problem| ruby.error(Error::Regexp, problem))
    }

    /// Goes on from the latest match, by at least one character.
    pub fn advance(&mut self, ruby: &mut Ruby) -> Flow<bool> {
        match self.found.span(0) {
            None => self.find(ruby, 0),
            Some(span) if span.is_empty() => {
                self.find(ruby, span.end + characters::width_at(&self.found.subject, span.end))
            }
            Some(span) => self.find(ruby, span.end),
        }
    }

    pub fn first_from(mut self, ruby: &mut Ruby, offset: usize) -> Flow<Option<Found>> {
        Ok(self.find(ruby, offset)?.then_some(self.found))
    }

    /// The last match that starts at or before `offset`.
    pub fn last_from(mut self, ruby: &mut Ruby, offset: usize) -> Flow<Option<Found>> {
        for at in (0..=offset).rev() {
            if self.find(ruby, at)? && self.found.spans[0] == at {
                return Ok(Some(self.found));
            }
        }
        Ok(None)
    }
}

impl Found {
    pub fn span(&self, index: usize) -> Option<Range<usize>> {
        let pair = self.spans.chunks_exact(2).nth(index).filter(|pair| pair[0] != UNSET)?;
        Some(pair[0].min(pair[1])..pair[1])
    }

    pub fn group(&self, index: usize) -> Option<Str> {
        self.span(index).map(|span| self.subject.slice(span))
    }

    pub fn groups(&self, first: usize) -> Vec<Option<Str>> {
        (first..self.spans.len() / 2).map(|index| self.group(index)).collect()
    }

    pub fn before(&self) -> Str {
        self.subject.slice(0..self.spans[0])
    }

    pub fn after(&self) -> Str {
        self.subject.slice(self.spans[1]..self.subject.len())
    }

    fn names(&self) -> &[String] {
        self.pattern.payload::<Regexp>().map_or(&[], |regexp| &regexp.names)
    }

    /// Of several groups with one name, the last that matched.
    fn index_of(&self, name: &str) -> Option<usize> {
        let named = (1..).zip(self.names()).filter(|(_, other)| *other == name).map(|(index, _)| index);
        named.max_by_key(|index| self.span(*index).is_some())
    }

    /// The number of a group, given by number or by name.
    pub fn index(&self, ruby: &mut Ruby, group: &Value) -> Flow<usize> {
        if !matches!(group, Value::Text(_) | Value::Symbol(_)) {
            return ruby.integer(group).map(|index| {
                if index < 0 { (self.spans.len() / 2).wrapping_add_signed(index as isize) } else { index as usize }
            });
        }
        let name = ruby.name(group)?;
        self.index_of(name.name())
            .ok_or_else(|| ruby.error(Error::Index, format!("undefined group name reference: {name}")))
    }

    pub fn select(&self, ruby: &mut Ruby, group: &Value) -> Flow<Option<Str>> {
        self.index(ruby, group).map(|index| self.group(index))
    }

    fn edges(&self, ruby: &mut Ruby, group: &Value) -> Flow<[Option<usize>; 2]> {
        let index = self.index(ruby, group)?;
        if index >= self.spans.len() / 2 {
            raise!(ruby, Index, "index {} out of matches", index as isize);
        }
        Ok(self.span(index).map_or([None; 2], |span| [Some(span.start), Some(span.end)]))
    }
}
