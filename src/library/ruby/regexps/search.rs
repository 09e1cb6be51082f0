//! Seeking a pattern in a string, once or from each match on to the next.

use super::Found;
use crate::runtime::Flow;
use crate::runtime::pcre::{Spans, Subject};
use crate::runtime::ruby::regexp::Regexp;
use crate::runtime::ruby::{Error, Ruby, characters, raise};
use crate::value::Value;
use crate::value::ruby::{Text, sym};

/// A regexp or a plain string, being sought in one subject.
pub struct Search {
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
