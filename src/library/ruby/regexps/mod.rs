//! `Regexp`.

mod inspect;
mod matches;
mod scanner;
mod search;

use std::rc::Rc;

use hashbrown::HashMap;

use self::matches::wrap;
pub(super) use self::matches::{Found, MATCH_DATA, part, record, set_last_match};
pub(super) use self::scanner::{SCANNER, SCANNER_SETUP};
pub(super) use self::search::Search;
use super::strings::indexing;
use crate::runtime::Flow;
use crate::runtime::pcre::Spans;
use crate::runtime::ruby::Error;
use crate::runtime::ruby::regexp::Anchoring;
use crate::runtime::ruby::regexp::{EXTENDED, FIXED_ENCODING, IGNORE_CASE, MULTILINE, NO_ENCODING, Regexp};
use crate::runtime::ruby::{Call, Outcome, Receiver, Ruby, SpecialVariable, State, keywords, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Module, Object, Symbol, Text, sym};

const MOST_KEPT: usize = 256;

/// Patterns made lately, so that one with interpolation is not compiled each time it runs.
#[derive(Default)]
struct Recent(HashMap<(Vec<u8>, Encoding, i64), Rc<Regexp>>);

impl<'a> Receiver<'a> for &'a Regexp {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { REGEXP = |ruby, regexp: &Regexp, call|
    "source" () => regexp.source.clone().into_value().frozen();
    "options" () => regexp.options;
    "encoding" () => ruby.encoding_object(regexp.source.encoding())?;
    "to_s" () => inspect::embeddable(regexp);
    "inspect" () => inspect::literal(&regexp.source, regexp.options);
    "names" () => distinct(regexp.names());
    "__group_names" () => regexp.names().iter().map(String::as_str).collect::<Vec<_>>();
    "__back_references?" () => regexp.has_back_references();
    "=~" (subject: &Value) => position_of_match(ruby, regexp, call.receiver, subject)?;
    "===" (subject: &Value) => {
        let text = match subject {
            Value::Symbol(_) | Value::DynamicSymbol(_) => Some(subject.clone()),
            _ => ruby.try_convert(subject, ruby.core.string, sym!("to_str"))?,
        };
        position_of_match(ruby, regexp, call.receiver, &text.unwrap_or_default())?.is_some()
    };
    "match?" (subject: &Value, position: Option<i64>) => {
        attempt(ruby, regexp, subject, position.unwrap_or(0), &mut Spans::new())?.is_some()
    };
    "match" (subject: &Value, position: Option<i64>) => {
        match_data(ruby, regexp, call, subject, position.unwrap_or(0))?
    };
}

methods! { REGEXP_SETUP = |ruby, object: &Object, call|
    "initialize" (source: &Value, rest: &[Value]) => {
        let regexp = described_by(ruby, call)?;
        ruby.check_frozen(call.receiver)?;
        if object.payload.set(regexp).is_err() {
            raise!(ruby, Type, "already initialized regexp");
        }
    };
}

methods! { REGEXP_CLASS = |ruby, class: Module, call|
    "escape quote" (text: &Value) => escape(&subject_text(ruby, text)?.encoded());
    "last_match" (group: Option<&Value>) => match ruby.host.special_variable(SpecialVariable::LastMatch).cloned().unwrap_or_default() {
        found if group.is_none() || found.is_nil() => found,
        found => ruby.send(&found, sym!("[]"), call.arguments)?,
    };
}

methods! { STRING = |ruby, text: &Text, call|
    "=~" (pattern: &Value) => match pattern {
        Value::Text(_) => raise!(ruby, Type, "type mismatch: String given"),
        _ if let Some(regexp) = pattern.payload() => position_of_match(ruby, regexp, pattern, call.receiver)?.into_value(),
        _ => ruby.send(pattern, sym!("=~"), std::slice::from_ref(call.receiver))?,
    };
    "match" (pattern: &Value, position: Option<&Value>) => {
        let (regexp, mut arguments) = (as_regexp(ruby, pattern)?, call.arguments.to_vec());
        arguments[0] = call.receiver.clone();
        match ruby.send(&regexp, sym!("match"), &arguments)? {
            found if call.has_block() && !found.is_nil() => ruby.yield_to(call.block, &[found])?,
            found => found,
        }
    };
    "match?" (pattern: &Value, position: Option<i64>) => {
        let pattern = as_regexp(ruby, pattern)?;
        let Some(regexp) = pattern.payload() else { return Err(ruby.wrong_receiver(&pattern)) };
        attempt(ruby, regexp, call.receiver, position.unwrap_or(0), &mut Spans::new())?.is_some()
    };
}

pub fn define_constants(state: &State) {
    let options = [
        ("IGNORECASE", IGNORE_CASE),
        ("EXTENDED", EXTENDED),
        ("MULTILINE", MULTILINE),
        ("FIXEDENCODING", FIXED_ENCODING),
        ("NOENCODING", NO_ENCODING),
    ];
    for (name, bit) in options {
        state.put_constant(state.core.regexp, Symbol::of_static(name), bit.into());
    }
}

/// Reads the arguments of `Regexp.new`.
fn described_by(ruby: &mut Ruby, call: &Call) -> Flow<Rc<Regexp>> {
    let arguments = keywords::admit(ruby, call, 2, &["timeout"])?;
    if call.asks("timeout") {
        raise!(ruby, NotImplemented, "perlite does not support a timeout on a pattern");
    }
    let (source, options) = (arguments.first().unwrap_or(Value::UNDEF), arguments.get(1).unwrap_or(Value::UNDEF));
    if let Some(regexp) = source.payload::<Regexp>() {
        if !options.is_nil() {
            ruby.warn("flags ignored")?;
        }
        return compiled(ruby, regexp.source.clone(), regexp.options);
    }
    let options = match options {
        Value::Int(bits) => bits & (IGNORE_CASE | EXTENDED | MULTILINE | FIXED_ENCODING | NO_ENCODING),
        Value::Text(letters) => match inspect::options_from_letters(letters.content().bytes()) {
            Some(bits) => bits,
            None => raise!(ruby, Argument, "unknown regexp option: {}", letters.lossy()),
        },
        Value::Undef | Value::False => 0,
        Value::True => IGNORE_CASE,
        _ => {
            let message = format!("expected true or false as ignorecase: {}", ruby.inspected(options)?);
            ruby.warn_if_verbose(&message).map(|()| IGNORE_CASE)?
        }
    };
    ruby.encoded(source).and_then(|source| compiled(ruby, source, options))
}

fn compiled(ruby: &mut Ruby, source: Encoded, options: i64) -> Flow<Rc<Regexp>> {
    let key = (source.bytes().to_vec(), source.encoding(), options);
    if let Some(regexp) = ruby.extension::<Recent>().0.get(&key) {
        return Ok(regexp.clone());
    }
    let regexp = match Regexp::new(source.clone(), options) {
        Ok(regexp) => Rc::new(regexp),
        Err(problem) => raise!(ruby, Regexp, "{problem}: {}", inspect::literal(&source, options).lossy()),
    };
    let recent = &mut ruby.extension::<Recent>().0;
    if recent.len() >= MOST_KEPT {
        recent.clear();
    }
    recent.insert(key, regexp.clone());
    Ok(regexp)
}

pub(super) fn new(ruby: &mut Ruby, source: Encoded, options: i64) -> Flow<Value> {
    let object = ruby.new_object(ruby.core.regexp);
    _ = object.payload.set(compiled(ruby, source, options)?);
    Ok(object.into())
}

fn as_regexp(ruby: &mut Ruby, pattern: &Value) -> Flow<Value> {
    if ruby.is_a(pattern, ruby.core.regexp) {
        return Ok(pattern.clone());
    }
    match ruby.try_convert(pattern, ruby.core.string, sym!("to_str"))? {
        Some(Value::Text(source)) => new(ruby, source.encoded(), 0),
        _ => raise!(ruby, Type, "wrong argument type {} (expected Regexp)", ruby.kind_name(pattern)),
    }
}

fn escape(text: &Encoded) -> Encoded {
    let encoding = if text.is_ascii() { Encoding::US_ASCII } else { text.encoding() };
    let mut escaped = Encoded::with_capacity(text.len() + 8, encoding);
    for character in text.characters() {
        let letter = match character.code {
            Some(control @ 9..=13) => b"tnvfr"[control as usize - 9],
            Some(code @ ..0x80) if b"[]{}()|-*.\\?+^$# ".contains(&(code as u8)) => code as u8,
            _ => {
                escaped.push_bytes(&text.bytes()[character.span]);
                continue;
            }
        };
        escaped.push_bytes(Encoded::from_ascii_in(&[b'\\', letter], encoding).bytes());
    }
    escaped
}

fn distinct(names: &[String]) -> Vec<&str> {
    let mut seen = hashbrown::HashSet::new();
    names.iter().map(String::as_str).filter(|name| seen.insert(*name)).collect()
}

#[inline]
fn subject_text(ruby: &mut Ruby, subject: &Value) -> Flow<Text> {
    if let Some(symbol) = subject.spelling() { Ok(Text::holding(symbol.encoded())) } else { ruby.text(subject) }
}

/// Gives the subject as a string, if it matches.
#[inline]
fn attempt(ruby: &mut Ruby, regexp: &Regexp, subject: &Value, position: i64, spans: &mut Spans) -> Flow<Option<Text>> {
    if subject.is_nil() {
        return Ok(None);
    }
    let text = subject_text(ruby, subject)?;
    let Some(offset) = indexing::offset(ruby, &text, position) else { return Ok(None) };
    let quick = if text.is_ascii() {
        regexp.find_in_ascii(text.content().bytes(), offset, Anchoring::Onward, spans)
    } else {
        None
    };
    let is_found = match quick {
        Some(is_found) => is_found,
        None => {
            let within = search::haystack(ruby, regexp, &text)?;
            regexp
                .find(&within, offset, Anchoring::Onward, spans)
                .map_err(|problem| ruby.error(Error::Regexp, problem))?
        }
    };
    Ok(is_found.then_some(text))
}

/// `pattern` is the object that has the regexp.
fn position_of_match(ruby: &mut Ruby, regexp: &Regexp, pattern: &Value, subject: &Value) -> Flow<Option<usize>> {
    let mut spans = Spans::new();
    let subject = attempt(ruby, regexp, subject, 0, &mut spans)?.map(|text| text.encoded());
    let position = subject.as_ref().map(|subject| indexing::character_index(ruby, subject, spans[0]));
    if ruby.host.special_variable(SpecialVariable::LastMatch).is_some() {
        let found = subject.map(|subject| wrap(ruby, Found { subject, spans, pattern: pattern.clone() }));
        set_last_match(ruby, found.into_value());
    }
    Ok(position)
}

fn match_data(ruby: &mut Ruby, regexp: &Regexp, call: &Call, subject: &Value, position: i64) -> Flow<Value> {
    let mut spans = Spans::new();
    let text = attempt(ruby, regexp, subject, position, &mut spans)?;
    let found = text
        .map(|text| wrap(ruby, Found { subject: text.encoded(), spans, pattern: call.receiver.clone() }))
        .into_value();
    set_last_match(ruby, found.clone());
    if !call.has_block() || found.is_nil() { Ok(found) } else { ruby.yield_to(call.block, &[found]) }
}
