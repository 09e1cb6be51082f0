//! Matching and substituting, which leave their last match in the match variables.

use super::{Regex, capture, span};
use crate::runtime::pcre::{Spans, Start, Subject};
use crate::runtime::{Flow, Host, scanning};
use crate::value::{Position, Str, Value};

/// The successive matches of one regex in one string.
pub struct Scan<'a> {
    regex: &'a Regex,
    subject: Subject,
    start: Start,
    /// The last match, or nothing before the first.
    spans: Spans,
}

impl<'a> Scan<'a> {
    #[inline(always)]
    pub fn new(host: &mut dyn Host, regex: &'a Regex, text: Str, position: Option<Position>) -> Scan<'a> {
        let start = Start { offset: 0, must_advance: false };
        let mut scan = Scan { subject: regex.subject(host, text), regex, start, spans: Spans::new() };
        position.into_iter().for_each(|position| scan.resume_at(position));
        scan
    }

    #[inline]
    pub fn resume_at(&mut self, position: Position) {
        self.start = Start { offset: position.offset.min(self.text().len()), must_advance: position.after_empty_match };
    }

    #[inline]
    pub fn text(&self) -> &Str {
        self.subject.text()
    }

    /// Moves to the next match, if there is one.
    #[inline(always)]
    pub fn advance(&mut self, host: &mut dyn Host) -> Flow<bool> {
        let is_found = self.regex.find(host, &self.subject, self.start, &mut self.spans)?;
        if is_found {
            self.start = Start { offset: self.spans[1], must_advance: self.spans[0] >= self.spans[1] };
        }
        Ok(is_found)
    }

    /// Where the next search would start.
    #[inline]
    pub fn position(&self) -> Position {
        Position { offset: self.start.offset, after_empty_match: self.start.must_advance }
    }

    /// Makes the last match the one that the match variables show.
    #[inline]
    pub fn publish(&self, host: &mut impl Host) {
        let scope = host.match_scope();
        host.matches.record(scope, self.regex, self.subject.text(), &self.spans);
    }

    #[inline]
    pub fn span(&self, number: usize) -> Option<std::ops::Range<usize>> {
        span(&self.spans, number)
    }

    #[inline]
    pub fn group(&self, number: usize) -> Value {
        capture(self.text(), &self.spans, number).into()
    }

    #[inline]
    pub fn group_count(&self) -> usize {
        self.regex.pattern.syntax.facts.group_count
    }

    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = Value> {
        (1..=self.group_count()).map(|number| self.group(number))
    }

    /// Appends part of the subject to `out`.
    #[inline]
    pub fn copy(&self, range: std::ops::Range<usize>, out: &mut Str) {
        if !range.is_empty() {
            out.push_stored(&self.text().bytes()[range], self.text().is_wide());
        }
    }

    /// As [`substitute`](Self::substitute) for all matches, where the pattern and the replacement are plain bytes.
    pub fn substitute_bytes(&mut self, host: &mut impl Host, replacement: &Str) -> Option<(Str, usize)> {
        if self.text().is_wide() || replacement.is_wide() {
            return None;
        }
        let literal = self.regex.pattern.literal()?;
        let (bytes, first, width) = (self.subject.text().bytes(), self.spans[0], literal.needle().len());
        let (mut out, mut copied, mut count) = (Str::with_capacity(bytes.len() + 8), 0, 0);
        let keeps_length = replacement.len() == width;
        if keeps_length {
            out.push_storage(bytes);
        }
        let mut replace = |offset: usize| {
            let at = first + offset;
            match replacement.bytes() {
                [byte] if keeps_length => out.bytes_mut()[at] = *byte,
                same if keeps_length => out.bytes_mut()[at..at + width].copy_from_slice(same),
                other => [&bytes[copied..at], other].into_iter().for_each(|part| out.push_storage(part)),
            }
            (copied, count) = (at + width, count + 1);
        };
        match literal.needle() {
            [] => return None,
            [byte] => scanning::for_each_byte(&bytes[first..], *byte, &mut replace),
            _ => {
                let following = |offset: &usize| Some(offset + width + literal.find(&bytes[first + offset + width..])?);
                std::iter::successors(Some(0), following).for_each(replace)
            }
        }
        if !keeps_length {
            out.push_storage(&bytes[copied..]);
        }
        (self.spans[0], self.spans[1]) = (copied - width, copied);
        self.publish(host);
        Some((out, count))
    }

    /// The subject with the current match, and all later ones if `is_global`, replaced by what `replace`
    /// appends; and how many matches that was.
    #[inline]
    pub fn substitute<H: Host>(
        &mut self,
        host: &mut H,
        is_global: bool,
        mut replace: impl FnMut(&mut H, &Scan, &mut Str) -> Flow<()>,
    ) -> Flow<(Str, usize)> {
        let (mut out, mut copied, mut count) = (Str::with_capacity(self.text().len() + 8), 0, 0);
        out.set_wide(self.text().is_wide());
        while count == 0 || is_global && self.advance(host)? {
            self.copy(copied..self.spans[0], &mut out);
            replace(host, self, &mut out)?;
            (copied, count) = (self.spans[1], count + 1);
        }
        self.copy(copied..self.text().len(), &mut out);
        self.publish(host);
        Ok((out, count))
    }
}
