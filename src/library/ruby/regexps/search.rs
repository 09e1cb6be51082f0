//! Searching a string for a pattern, once or for each match in turn.

use super::Found;
use crate::runtime::Flow;
use crate::runtime::pcre::Spans;
use crate::runtime::ruby::regexp::{Anchoring, Haystack, Refusal, Regexp};
use crate::runtime::ruby::{Error, Ruby, raise};
use crate::value::Value;
use crate::value::ruby::{Text, sym};

/// A regexp or a plain string, being sought in one subject.
pub struct Search {
    /// Absent for a plain string.
    haystack: Option<Haystack>,
    /// The latest match.
    pub found: Found,
}

#[inline]
pub fn haystack(ruby: &mut Ruby, regexp: &Regexp, text: &Text) -> Flow<Haystack> {
    regexp.haystack(text).map_err(|refusal| match (refusal, regexp.source.encoding(), text.encoding()) {
        (Refusal::Broken, _, encoding) => ruby.broken(encoding),
        (Refusal::Incompatible, own, other) => {
            ruby.incompatibility(format!("incompatible encoding regexp match ({own} regexp with {other} string)"))
        }
    })
}

impl Search {
    #[inline]
    pub fn new(ruby: &mut Ruby, pattern: &Value, text: &Text) -> Flow<Search> {
        let (pattern, haystack) = match pattern.payload::<Regexp>() {
            Some(regexp) => (pattern.clone(), Some(haystack(ruby, regexp, text)?)),
            None => (Search::plain(ruby, pattern, text)?.into(), None),
        };
        Ok(Search { haystack, found: Found { subject: text.encoded(), spans: Spans::new(), pattern } })
    }

    fn plain(ruby: &mut Ruby, pattern: &Value, text: &Text) -> Flow<Text> {
        let plain = match ruby.try_convert(pattern, ruby.core.string, sym!("to_str"))? {
            Some(Value::Text(plain)) => plain,
            _ if ruby.is_a(pattern, ruby.core.regexp) => return Err(ruby.wrong_receiver(pattern)),
            _ => raise!(ruby, Type, "wrong argument type {} (expected Regexp)", ruby.kind_name(pattern)),
        };
        ruby.common_encoding(&text.encoded(), &plain.encoded()).map(|_| plain)
    }

    #[inline]
    pub fn find(&mut self, ruby: &mut Ruby, offset: usize, anchoring: Anchoring) -> Flow<bool> {
        let Found { subject, spans, pattern } = &mut self.found;
        if let Some((regexp, haystack)) = pattern.payload::<Regexp>().zip(self.haystack.as_ref()) {
            return regexp
                .find(haystack, offset, anchoring, spans)
                .map_err(|problem| ruby.error(Error::Regexp, problem));
        }
        let Value::Text(plain) = pattern else { return Ok(false) };
        let at =
            subject.find(plain.content().bytes(), offset).filter(|at| anchoring == Anchoring::Onward || *at == offset);
        Ok(at.map(|at| *spans = Spans::from_slice(&[at, at + plain.byte_count()])).is_some())
    }

    /// Goes on from the latest match, by at least one character.
    #[inline]
    pub fn advance(&mut self, ruby: &mut Ruby) -> Flow<bool> {
        let offset = match self.found.span(0) {
            None => 0,
            Some(span) if span.is_empty() => span.end + self.found.subject.width_at(span.end),
            Some(span) => span.end,
        };
        self.find(ruby, offset, Anchoring::Onward)
    }

    #[inline]
    pub fn first_from(mut self, ruby: &mut Ruby, offset: usize) -> Flow<Option<Found>> {
        Ok(self.find(ruby, offset, Anchoring::Onward)?.then_some(self.found))
    }

    pub fn at_start(mut self, ruby: &mut Ruby) -> Flow<Option<Found>> {
        Ok(self.find(ruby, 0, Anchoring::AtOffset)?.then_some(self.found))
    }

    /// The last match that starts at or before `offset`.
    pub fn last_from(mut self, ruby: &mut Ruby, offset: usize) -> Flow<Option<Found>> {
        let Found { subject, spans, pattern } = &mut self.found;
        let is_found = match (&*pattern, pattern.payload::<Regexp>().zip(self.haystack.as_ref())) {
            (_, Some((regexp, haystack))) => {
                regexp.find_last(haystack, offset, spans).map_err(|problem| ruby.error(Error::Regexp, problem))?
            }
            (Value::Text(plain), _) if let Some(at) = subject.find_last(plain.content().bytes(), offset) => {
                *spans = Spans::from_slice(&[at, at + plain.byte_count()]);
                true
            }
            _ => false,
        };
        Ok(is_found.then_some(self.found))
    }
}
