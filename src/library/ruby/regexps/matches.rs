//! `MatchData`, and the last match that `$~` and `$1` show.

use std::ops::Range;

use super::{distinct, escape, new};
use crate::library::ruby::strings::indexing::character_index;
use crate::runtime::Flow;
use crate::runtime::pcre::{Spans, UNSET};
use crate::runtime::ruby::regexp::Regexp;
use crate::runtime::ruby::{Error, Outcome, Receiver, Ruby, SpecialVariable, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, sym};

/// A match: the payload of a `MatchData`.
#[derive(Clone)]
pub struct Found {
    pub subject: Encoded,
    pub spans: Spans,
    /// A regexp, or a string that was sought as it is.
    pub pattern: Value,
}

impl<'a> Receiver<'a> for &'a Found {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { MATCH_DATA = |ruby, found: &Found, call|
    "[]" (group: &Value, length: Option<&Value>) => match (group, length) {
        (Value::Int(0..) | Value::Text(_) | Value::Symbol(_) | Value::DynamicSymbol(_), None | Some(Value::Undef)) => found.select(ruby, group)?.into_value(),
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
        Value::Text(text) => new(ruby, escape(&text.encoded()), 0)?,
        regexp => regexp.clone(),
    };
    "byteoffset" (group: &Value) => found.edges(ruby, group)?.to_vec();
    "offset" (group: &Value) => {
        found.edges(ruby, group)?.map(|edge| edge.map(|at| character_index(ruby, &found.subject, at))).to_vec()
    };
    "begin" (group: &Value) => found.edges(ruby, group)?[0].map(|at| character_index(ruby, &found.subject, at));
    "end" (group: &Value) => found.edges(ruby, group)?[1].map(|at| character_index(ruby, &found.subject, at));
}

pub(super) fn wrap(ruby: &Ruby, found: Found) -> Value {
    ruby.new_object(ruby.core.match_data).carrying(found).into()
}

/// Sets the caller's `$~`, if it has one.
pub fn record(ruby: &mut Ruby, found: Option<&Found>) {
    if ruby.host.special_variable(SpecialVariable::LastMatch).is_some() {
        let object = found.map(|found| wrap(ruby, found.clone())).into_value();
        set_last_match(ruby, object);
    }
}

pub fn set_last_match(ruby: &mut Ruby, object: Value) {
    if let Some(last) = ruby.host.special_variable(SpecialVariable::LastMatch) {
        *last = object;
    }
}

/// `$1`, `$&` and their like, or a named group.
pub fn part(found: &Value, part: &Value) -> Option<Encoded> {
    let found = found.payload::<Found>()?;
    match part {
        Value::Int(index) => found.group(*index as usize),
        _ => match part.symbol_name()? {
            "$&" => found.group(0),
            "$`" => Some(found.before()),
            "$'" => Some(found.after()),
            "$+" => found.groups(1).into_iter().flatten().last(),
            name => found.group(found.index_of(name)?),
        },
    }
}

impl Found {
    pub fn span(&self, index: usize) -> Option<Range<usize>> {
        let pair = self.spans.chunks_exact(2).nth(index).filter(|pair| pair[0] != UNSET)?;
        Some(pair[0].min(pair[1])..pair[1])
    }

    pub fn group(&self, index: usize) -> Option<Encoded> {
        self.span(index).map(|span| self.subject.slice(span))
    }

    pub fn groups(&self, first: usize) -> Vec<Option<Encoded>> {
        (first..self.spans.len() / 2).map(|index| self.group(index)).collect()
    }

    pub fn before(&self) -> Encoded {
        self.subject.slice(0..self.spans[0])
    }

    pub fn after(&self) -> Encoded {
        self.subject.slice(self.spans[1]..self.subject.len())
    }

    pub fn names(&self) -> &[String] {
        self.pattern.payload::<Regexp>().map_or(&[], Regexp::names)
    }

    /// Of several groups with one name, the last that matched.
    fn index_of(&self, name: &str) -> Option<usize> {
        let named = (1..).zip(self.names()).filter(|(_, other)| *other == name).map(|(index, _)| index);
        named.max_by_key(|index| self.span(*index).is_some())
    }

    /// The number of a group, given by number or by name.
    pub fn index(&self, ruby: &mut Ruby, group: &Value) -> Flow<usize> {
        if !matches!(group, Value::Text(_) | Value::Symbol(_) | Value::DynamicSymbol(_)) {
            return ruby.integer(group).map(|index| {
                if index < 0 { (self.spans.len() / 2).wrapping_add_signed(index as isize) } else { index as usize }
            });
        }
        let name = ruby.name(group)?;
        self.index_of(name.name())
            .ok_or_else(|| ruby.error(Error::Index, format!("undefined group name reference: {name}")))
    }

    pub fn select(&self, ruby: &mut Ruby, group: &Value) -> Flow<Option<Encoded>> {
        self.index(ruby, group).map(|index| self.group(index))
    }

    fn edges(&self, ruby: &mut Ruby, group: &Value) -> Flow<[Option<usize>; 2]> {
        let index = self.index(ruby, group)?;
        if let Value::Int(negative @ ..0) = group {
            raise!(ruby, Index, "index {negative} out of matches");
        }
        if index >= self.spans.len() / 2 {
            raise!(ruby, Index, "index {} out of matches", index as isize);
        }
        Ok(self.span(index).map_or([None; 2], |span| [Some(span.start), Some(span.end)]))
    }
}
