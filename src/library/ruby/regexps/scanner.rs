//! `StringScanner`: a position in a string, which patterns move forward.
//!
//! Unless its anchor is fixed, a pattern sees only the rest of the string, so `\A` and `^` match at the position.

use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;

use super::search::haystack;
use super::{Found, distinct};
use crate::library::ruby::strings::indexing::character_index;
use crate::runtime::Flow;
use crate::runtime::pcre::Spans;
use crate::runtime::ruby::regexp::{Anchoring, Regexp};
use crate::runtime::ruby::{Error, Outcome, Receiver, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Object, Text, sym};

/// The payload of a scanner.
#[derive(Clone)]
struct Scanner {
    text: RefCell<Text>,
    position: Cell<usize>,
    /// The position before the last match.
    previous: Cell<usize>,
    /// Those of the last match. There are none if it failed.
    spans: RefCell<Spans>,
    /// The regexp that was last tried, or `nil`.
    pattern: RefCell<Value>,
    has_fixed_anchor: bool,
}

/// What a successful match does to the position.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Motion {
    Advance,
    Stay,
}

impl<'a> Receiver<'a> for &'a Scanner {
    #[inline]
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { SCANNER_SETUP = |ruby, object: &Object, call|
    "__start" (text: Text, has_fixed_anchor: &Value) => {
        let (position, previous, spans, pattern) = Default::default();
        let has_fixed_anchor = has_fixed_anchor.is_truthy();
        let scanner = Scanner { text: text.into(), position, previous, spans, pattern, has_fixed_anchor };
        match call.receiver.payload::<Scanner>() {
            Some(started) => started.restart(scanner.text()),
            None => drop(object.clone().carrying(scanner)),
        }
    };
    // A copy would otherwise share the position of its original.
    "dup clone" () => {
        let Some(scanner) = call.receiver.payload::<Scanner>() else { return Err(ruby.wrong_receiver(call.receiver)) };
        let copy = ruby.new_object(ruby.class_of(call.receiver).real()).carrying(scanner.clone());
        copy.copy_from(object);
        ruby.send(&copy.clone().into(), sym!("initialize_copy"), std::slice::from_ref(call.receiver)).map(|_| copy)?
    };
}

methods! { SCANNER = |ruby, scanner: &Scanner, call|
    "scan" (pattern: &Value) => scanner.seek(ruby, pattern, Anchoring::AtOffset, Motion::Advance)?.map(|span| scanner.part(span));
    "skip" (pattern: &Value) => scanner.seek(ruby, pattern, Anchoring::AtOffset, Motion::Advance)?.map(|span| span.len());
    "check" (pattern: &Value) => scanner.seek(ruby, pattern, Anchoring::AtOffset, Motion::Stay)?.map(|span| scanner.part(span));
    "match?" (pattern: &Value) => scanner.seek(ruby, pattern, Anchoring::AtOffset, Motion::Stay)?.map(|span| span.len());
    "scan_until" (pattern: &Value) => {
        scanner.seek(ruby, pattern, Anchoring::Onward, Motion::Advance)?.map(|span| scanner.part(span))
    };
    "skip_until" (pattern: &Value) => scanner.seek(ruby, pattern, Anchoring::Onward, Motion::Advance)?.map(|span| span.len());
    "check_until" (pattern: &Value) => {
        scanner.seek(ruby, pattern, Anchoring::Onward, Motion::Stay)?.map(|span| scanner.part(span))
    };
    "exist?" (pattern: &Value) => scanner.seek(ruby, pattern, Anchoring::Onward, Motion::Stay)?.map(|span| span.len());
    "getch" () => {
        let width = scanner.text().encoded().width_at(scanner.position.get());
        scanner.take(width).map(|span| scanner.part(span))
    };
    "get_byte" () => scanner.take(1).map(|span| scanner.part(span));
    "scan_byte" () => scanner.take(1).and_then(|span| scanner.byte_at(span.start));
    "peek_byte" () => scanner.byte_at(scanner.position.get());
    "peek" (length: i64) => {
        let Ok(length) = usize::try_from(length) else { raise!(ruby, Argument, "negative string size (or size too big)") };
        scanner.part(scanner.position.get()..scanner.position.get().saturating_add(length))
    };
    "rest" () => scanner.part(scanner.position.get()..usize::MAX);
    "rest_size" () => scanner.rest_size();
    "rest?" () => scanner.rest_size() > 0;
    "eos?" () => scanner.rest_size() == 0;
    "beginning_of_line? bol?" () => match scanner.position.get() {
        0 => Some(true),
        position => scanner.byte_at(position - 1).map(|byte| byte == 10),
    };
    "pos pointer" () => scanner.position.get();
    "pos= pointer=" (position: i64) => {
        let size = scanner.text().byte_count() as i64;
        let position = if position < 0 { position + size } else { position };
        if !(0..=size).contains(&position) {
            raise!(ruby, Range, "index out of range");
        }
        scanner.position.set(position as usize);
        position
    };
    "charpos" () => {
        let text = scanner.text().encoded();
        character_index(ruby, &text, scanner.position.get().min(text.len()))
    };
    "reset" () => {
        scanner.move_to(0);
        call.receiver
    };
    "terminate" () => {
        scanner.move_to(scanner.text().byte_count());
        call.receiver
    };
    "string" () => scanner.text();
    "string=" (text: Text) => {
        scanner.restart(text.clone());
        text
    };
    "fixed_anchor?" () => scanner.has_fixed_anchor;
    "unscan" () => {
        if scanner.matched().is_none() {
            return Err(ruby.error_of("StringScanner::Error", "unscan error: previous match record not exist"));
        }
        scanner.move_to(scanner.previous.get());
        call.receiver
    };
    "matched?" () => scanner.matched().is_some();
    "matched" () => scanner.matched().map(|spans| scanner.part(spans[0]..spans[1]));
    "matched_size" () => scanner.matched().map(|spans| spans[1] - spans[0]);
    "pre_match" () => scanner.matched().map(|spans| scanner.part(0..spans[0]));
    "post_match" () => scanner.matched().map(|spans| scanner.part(spans[1]..usize::MAX));
    "size" () => scanner.matched().map(|spans| spans.len() / 2);
    "captures" () => scanner.found().map(|found| found.groups(1));
    "[]" (group: &Value) => scanner.found().map(|found| found.select(ruby, group)).transpose()?;
    "__names" () => scanner.pattern.borrow().payload::<Regexp>().map_or(Vec::new(), |it| distinct(it.names())).into_value();
}

impl Scanner {
    #[inline]
    fn text(&self) -> Text {
        self.text.borrow().clone()
    }

    fn restart(&self, text: Text) {
        self.text.replace(text);
        self.move_to(0);
    }

    fn move_to(&self, position: usize) {
        self.position.set(position);
        self.spans.borrow_mut().clear();
    }

    #[inline]
    fn rest_size(&self) -> usize {
        self.text.borrow().byte_count().saturating_sub(self.position.get())
    }

    #[inline]
    fn byte_at(&self, position: usize) -> Option<u32> {
        self.text.borrow().content().bytes().get(position).copied().map(u32::from)
    }

    /// As much of the span as the string still has.
    #[inline]
    fn part(&self, span: Range<usize>) -> Encoded {
        let text = self.text.borrow().encoded();
        text.slice(span.start.min(text.len())..span.end.min(text.len()))
    }

    fn matched(&self) -> Option<Ref<'_, Spans>> {
        Some(self.spans.borrow()).filter(|spans| !spans.is_empty())
    }

    /// The last match, in the string as it now is.
    fn found(&self) -> Option<Found> {
        let (subject, mut spans) = (self.text().encoded(), self.matched()?.clone());
        spans.iter_mut().filter(|edge| **edge != usize::MAX).for_each(|edge| *edge = subject.len().min(*edge));
        Some(Found { subject, spans, pattern: self.pattern.borrow().clone() })
    }

    /// Moves over some bytes, as if they had been matched.
    #[inline]
    fn take(&self, count: usize) -> Option<Range<usize>> {
        let (start, mut spans) = (self.position.get(), self.spans.borrow_mut());
        spans.clear();
        self.pattern.take();
        (self.rest_size() > 0).then(|| {
            spans.extend([start, start + count]);
            self.previous.set(self.position.replace(start + count));
            start..start + count
        })
    }

    /// Gives the bytes from the position to the end of the match.
    #[inline]
    fn seek(
        &self,
        ruby: &mut Ruby,
        pattern: &Value,
        anchoring: Anchoring,
        motion: Motion,
    ) -> Flow<Option<Range<usize>>> {
        self.spans.borrow_mut().clear();
        let is_found = match pattern.payload::<Regexp>() {
            Some(regexp) => {
                self.pattern.replace(pattern.clone());
                self.seek_regexp(ruby, regexp, anchoring)?
            }
            None => self.seek_text(ruby, pattern, anchoring)?,
        };
        if !is_found {
            return Ok(None);
        }
        let (start, end) = (self.position.get(), self.spans.borrow()[1]);
        self.previous.set(start);
        if motion == Motion::Advance {
            self.position.set(end);
        }
        Ok(Some(start..end))
    }

    #[inline]
    fn seek_regexp(&self, ruby: &mut Ruby, regexp: &Regexp, anchoring: Anchoring) -> Flow<bool> {
        let (whole, position) = (haystack(ruby, regexp, &self.text())?, self.position.get());
        let Some(seen) = whole.starting_at(if self.has_fixed_anchor { 0 } else { position }) else { return Ok(false) };
        let outcome = regexp.find(&seen, position, anchoring, &mut self.spans.borrow_mut());
        outcome.map_err(|problem| ruby.error(Error::Regexp, problem))
    }

    fn seek_text(&self, ruby: &mut Ruby, pattern: &Value, anchoring: Anchoring) -> Flow<bool> {
        let (wanted, text, position) = (ruby.encoded(pattern)?, self.text().encoded(), self.position.get());
        ruby.common_encoding(&text, &wanted)?;
        self.pattern.take();
        let at = match anchoring {
            Anchoring::Onward => text.find(wanted.bytes(), position),
            Anchoring::AtOffset => {
                text.bytes().get(position..).is_some_and(|rest| rest.starts_with(wanted.bytes())).then_some(position)
            }
        };
        Ok(at.map(|at| self.spans.replace(Spans::from_slice(&[at, at + wanted.len()]))).is_some())
    }
}
