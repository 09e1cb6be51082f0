//! Ruby's regular expressions, on PCRE2.
//!
//! A pattern is [read](source) as characters, [translated](syntax) for the form of each subject, and compiled when it
//! first meets that form. A subject in another encoding than UTF-8 is matched as a [converted] copy. The few patterns
//! that PCRE2 would match by other rules go to a [backtracking] matcher.

mod backtracking;
mod converted;
mod recursion;
mod sets;
mod source;
mod syntax;
mod tree;
mod unrolling;

use self::backtracking::Matcher;
use crate::runtime::pcre::{Callout, Verdict};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use syntax::Passes;

use self::converted::Converted;
use self::syntax::{Engine, Groups};
use crate::runtime::pcre::{Form, Program, Spans, Start, Subject, UNSET, copy_spans};
use crate::value::ruby::{Encoded, Encoding, Text};
use crate::value::utf8;

pub const IGNORE_CASE: i64 = 1;
pub const EXTENDED: i64 = 2;
pub const MULTILINE: i64 = 4;
pub const FIXED_ENCODING: i64 = 16;
pub const NO_ENCODING: i64 = 32;
/// `/o`, which only the compiler sees.
pub const ONCE: i64 = 1 << 8;

/// A search has only its first slice, whose steps grow with the subject.
const STEPS_BEFORE_REMEMBERING: usize = 0;

pub struct Regexp {
    /// It has the encoding of the pattern.
    pub source: Encoded,
    pub options: i64,
    characters: Vec<char>,
    groups: Groups,
    /// By form, and then by anchoring.
    programs: [[OnceCell<Box<Program>>; 2]; 2],
    /// By form. It is empty if PCRE2 matches the pattern.
    matchers: [OnceCell<Option<Box<Matcher>>>; 2],
    /// The last subject that had to be converted, so that matching along it converts it once.
    converted: RefCell<Option<Rc<Converted>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchoring {
    /// A match may start anywhere from the offset on.
    Onward,
    AtOffset,
}

/// Why a pattern cannot be tried on a string.
pub enum Refusal {
    Broken,
    Incompatible,
}

/// A string, made ready for one pattern.
#[derive(Clone)]
pub struct Haystack {
    subject: Subject,
    converted: Option<Rc<Converted>>,
    /// The bytes of the subject that the pattern cannot see.
    hidden: usize,
}

impl Haystack {
    /// Makes the string seem to start at the byte `start`, unless that is inside a character.
    #[inline]
    pub fn starting_at(self, start: usize) -> Option<Haystack> {
        let hidden = self.inward(start)?;
        Some(Haystack { subject: self.subject.starting_at(hidden)?, hidden, ..self })
    }

    /// Those that the pattern can see.
    fn bytes(&self) -> &[u8] {
        &self.subject.text().bytes()[self.hidden..]
    }

    /// The offset in the subject of a character that starts at least `distance` bytes before its end, or else 0.
    fn before_end(&self, distance: usize) -> usize {
        let bytes = self.bytes();
        let before = &bytes[..bytes.len().saturating_sub(distance)];
        match self.subject.form() {
            Form::Utf8 => before.iter().rposition(|byte| !utf8::is_continuation(*byte)).unwrap_or(0),
            _ => before.len(),
        }
    }

    /// Turns the engine's offsets into those of the whole string.
    #[inline]
    fn locate(&self, spans: &mut Spans) {
        if self.hidden > 0 || self.converted.is_some() {
            for edge in spans.iter_mut().filter(|edge| **edge != UNSET) {
                let inner = *edge + self.hidden;
                *edge = self.converted.as_ref().map_or(inner, |converted| converted.outward(inner));
            }
        }
    }

    #[inline]
    fn inward(&self, offset: usize) -> Option<usize> {
        self.converted.as_ref().map_or(Some(offset), |converted| converted.inward(offset))
    }
}

impl Regexp {
    pub fn new(source: Encoded, options: i64) -> Result<Regexp, String> {
        let (characters, fixed) = source::read(&source, options)?;
        let groups = syntax::scan_groups(&characters, options)?;
        let options = if fixed.is_some() { options | FIXED_ENCODING } else { options };
        let source = source.relabelled(fixed.unwrap_or(Encoding::US_ASCII));
        let (programs, matchers, converted) = Default::default();
        let regexp = Regexp { source, options, characters, groups, programs, matchers, converted };
        if regexp.groups.has_calls && regexp.tree(Form::Bytes)?.0.has_endless_recursion() {
            return Err("never ending recursion".into());
        }
        if regexp.groups.may_be_refused {
            regexp.program(if regexp.needs_unicode() { Form::Utf8 } else { Form::Bytes }, Anchoring::Onward)?;
        }
        Ok(regexp)
    }

    /// The name of each group, if they have names.
    pub fn names(&self) -> &[String] {
        &self.groups.names
    }

    pub fn has_back_references(&self) -> bool {
        self.groups.has_references
    }

    fn fixed_encoding(&self) -> Option<Encoding> {
        (self.options & FIXED_ENCODING != 0).then(|| self.source.encoding())
    }

    fn needs_unicode(&self) -> bool {
        self.fixed_encoding().is_some_and(|encoding| encoding != Encoding::BINARY)
    }

    #[inline]
    fn program(&self, form: Form, anchoring: Anchoring) -> Result<&Program, String> {
        let cell = &self.programs[usize::from(form == Form::Utf8)][anchoring as usize];
        if let Some(program) = cell.get() {
            return Ok(program);
        }
        let program = self.compile(form, anchoring, Passes::Plain)?;
        Ok(cell.get_or_init(|| program))
    }

    #[inline]
    fn matcher(&self, form: Form) -> Result<Option<&Matcher>, String> {
        let cell = &self.matchers[usize::from(form == Form::Utf8)];
        if self.groups.engine != Engine::Pcre && cell.get().is_none() {
            let (tree, engine) = self.tree(form)?;
            let is_needed = engine == Engine::Backtracking || tree.has_empty_passes();
            _ = cell.set(is_needed.then(|| Box::new(Matcher::new(&tree, self.groups.count(), form))));
        }
        Ok(cell.get().and_then(Option::as_deref))
    }

    fn tree(&self, form: Form) -> Result<(tree::Tree, Engine), String> {
        syntax::tree_of(&self.characters, self.options, &self.groups, form)
    }

    fn compile(&self, form: Form, anchoring: Anchoring, passes: Passes) -> Result<Box<Program>, String> {
        let pattern = syntax::translate(&self.characters, self.options, &self.groups, form, anchoring, passes)?;
        Program::compile(&pattern, form).map(Box::new).map_err(syntax::ruby_message)
    }

    #[inline]
    fn find_with_pcre(
        &self,
        subject: &Subject,
        offset: usize,
        anchoring: Anchoring,
        spans: &mut Spans,
    ) -> Result<bool, String> {
        let (program, start) = (self.program(subject.form(), anchoring)?, Start { offset, must_advance: false });
        let may_remember = self.groups.has_nested_repeats && !self.groups.has_references;
        let steps = if may_remember { STEPS_BEFORE_REMEMBERING } else { usize::MAX };
        match program.find_within(steps, subject, start, spans, &mut || true) {
            Err(error) if may_remember && error.is_out_of_steps() => {
                self.find_remembering(subject, start, anchoring, spans)
            }
            outcome => outcome.map_err(|error| error.to_string()),
        }
    }

    /// Searches in time that is not exponential, by never starting a pass of a group where one has failed before.
    #[cold]
    fn find_remembering(
        &self,
        subject: &Subject,
        start: Start,
        anchoring: Anchoring,
        spans: &mut Spans,
    ) -> Result<bool, String> {
        let (program, mut tried) =
            (self.compile(subject.form(), anchoring, Passes::Marked)?, hashbrown::HashSet::new());
        let mut judge = |pass: Callout| {
            if tried.insert((pass.number, pass.whole[1])) { Verdict::Continue } else { Verdict::Backtrack }
        };
        program.find_calling(subject, start, spans, &mut judge).0.map_err(|error| error.to_string())
    }

    #[inline]
    pub fn haystack(&self, text: &Text) -> Result<Haystack, Refusal> {
        let (encoding, own) = (text.encoding(), self.source.encoding());
        let plain = |subject| Ok(Haystack { subject, converted: None, hidden: 0 });
        let fits = match self.fixed_encoding() {
            _ if !text.is_valid() => return Err(Refusal::Broken),
            _ if encoding == own => true,
            Some(_) => own.is_ascii_compatible() && text.is_ascii(),
            None => encoding.is_ascii_compatible(),
        };
        if !fits {
            return Err(Refusal::Incompatible);
        }
        if !self.needs_unicode() && (text.is_ascii() || encoding == Encoding::BINARY) {
            return plain(Subject::of_bytes(text.content()));
        }
        Subject::of_unicode(text).map_or_else(|| Ok(self.convert(&text.encoded())), plain)
    }

    fn convert(&self, text: &Encoded) -> Haystack {
        let mut last = self.converted.borrow_mut();
        last.take_if(|converted| !converted.is_of(text));
        let converted = last.get_or_insert_with(|| Rc::new(Converted::new(text))).clone();
        Haystack { subject: converted.subject.clone(), converted: Some(converted), hidden: 0 }
    }

    /// Looks for a match from the byte `offset`. All offsets are those of the whole string.
    #[inline]
    pub fn find(
        &self,
        within: &Haystack,
        offset: usize,
        anchoring: Anchoring,
        spans: &mut Spans,
    ) -> Result<bool, String> {
        let quick = if within.subject.form() == Form::Bytes {
            self.find_in_ascii(within.bytes(), offset.wrapping_sub(within.hidden), anchoring, spans)
        } else {
            None
        };
        match quick {
            Some(true) => within.locate(spans),
            Some(false) => {}
            None => return self.find_slow_path(within, offset, anchoring, spans),
        }
        Ok(quick == Some(true))
    }

    /// Declines unless the pattern has native code for bytes, and needs nothing else.
    #[inline]
    pub fn find_in_ascii(&self, bytes: &[u8], offset: usize, anchoring: Anchoring, spans: &mut Spans) -> Option<bool> {
        let program = self.programs[0][anchoring as usize].get()?;
        if self.groups.engine != Engine::Pcre && self.matchers[0].get()?.is_some() {
            return None;
        }
        let earliest = self
            .groups
            .farthest_from_end
            .filter(|_| anchoring == Anchoring::Onward)
            .map_or(0, |distance| bytes.len().saturating_sub(distance));
        let start = Start { offset: offset.max(earliest), must_advance: false };
        program.find_natively(bytes, start, |found| copy_spans(found, found.len(), spans)).map(|found| found.is_some())
    }

    #[inline(never)]
    fn find_slow_path(
        &self,
        within: &Haystack,
        offset: usize,
        anchoring: Anchoring,
        spans: &mut Spans,
    ) -> Result<bool, String> {
        let Some(offset) = within.inward(offset).and_then(|offset| offset.checked_sub(within.hidden)) else {
            return Ok(false);
        };
        let offset = match self.groups.farthest_from_end {
            Some(distance) if anchoring == Anchoring::Onward => offset.max(within.before_end(distance)),
            _ => offset,
        };
        let is_found = match self.matcher(within.subject.form())? {
            Some(matcher) if matcher.suits_screening => {
                let mut rough = Spans::new();
                self.find_with_pcre(&within.subject, offset, anchoring, &mut rough)?
                    && matcher.find((&within.subject, within.bytes()), [offset, rough[0]], anchoring, spans)?
            }
            Some(matcher) => matcher.find((&within.subject, within.bytes()), [offset; 2], anchoring, spans)?,
            None => self.find_with_pcre(&within.subject, offset, anchoring, spans)?,
        };
        if is_found {
            within.locate(spans);
        }
        Ok(is_found)
    }

    /// Looks for the last match that starts at or before the byte `offset`, which is where `\G` matches.
    pub fn find_last(&self, within: &Haystack, offset: usize, spans: &mut Spans) -> Result<bool, String> {
        let (Some(origin), form) = (within.inward(offset), within.subject.form()) else { return Ok(false) };
        let own = if self.groups.has_search_start {
            Some(Matcher::new(&self.tree(form)?.0, self.groups.count(), form))
        } else {
            None
        };
        let (matcher, bytes) = (own.as_ref().or(self.matcher(form)?), within.bytes());
        let is_boundary =
            |start: &usize| form != Form::Utf8 || bytes.get(*start).is_none_or(|byte| !utf8::is_continuation(*byte));
        for start in (0..=origin).rev().filter(is_boundary) {
            let is_found = match matcher {
                Some(matcher) => matcher.find((&within.subject, bytes), [origin, start], Anchoring::AtOffset, spans)?,
                None => self.find_with_pcre(&within.subject, start, Anchoring::AtOffset, spans)?,
            };
            if is_found {
                within.locate(spans);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
