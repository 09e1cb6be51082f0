//! Matches that call back while they run: for code blocks, for `\b{...}`, and to count loops or remember where
//! they have failed. Those that need a program of their own, for placeholders or a locale's letters, run here too.

use super::counters::Counters;
use super::placeholders::Placeholders;
use crate::runtime::perl::text::{locale, unicode};
use std::fmt;
use std::rc::Rc;

use hashbrown::HashSet;

use super::translation::{Alphabet, Purpose};
use super::tree::{BlockKind, Segment, descend};
use super::{Charset, Match, Regex, Template, segments};
use crate::runtime::pcre::{self, Callout, Form, Spans, Start, Subject, Verdict};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host, current_package, limits};
use crate::value::{Position, Scalar, Str, Value, utf8};

/// Patterns inside `(??{ })` that may start at one position, one inside the other.
const STALL_LIMIT: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Runs a code block.
    Run,
    /// The match has backtracked past a block.
    Undo,
    /// Fails once the pattern that a block gave has no further way to match.
    HasMore,
    /// Matches that pattern in its next way.
    Choose,
    /// Fails once the match has come to where that pattern ended.
    Consume,
    /// Ends such a pattern, and fails at an end that has been tried.
    ReportEnd,
    /// Starts a pass of a loop, and fails if one has started here before.
    Visit,
    /// Fails except between two segments of text.
    Divide,
    /// Fails unless the text of a group comes next, in any case.
    Compare,
    /// Fails once the match has come to the end of that text.
    Follow,
    /// Fails except at `pos`.
    Resume,
    /// These four keep the [counters](super::counters).
    EnterLoop,
    CountPass,
    LeaveLoop,
    Uncount,
    /// Refuses a script run that has characters whose script the engine does not know.
    EndScriptRun,
}

impl Step {
    #[rustfmt::skip]
    const ALL: [Step; 16] = {
        use Step::*;
        [
            Run, Undo, HasMore, Choose, Consume, ReportEnd, Visit, Divide, Compare, Follow, Resume,
            EnterLoop, CountPass, LeaveLoop, Uncount, EndScriptRun,
        ]
    };
}

/// A callout in a pattern. `index` tells which block, loop, kind of segment, or group and charset it is about.
pub struct Point {
    pub step: Step,
    pub index: usize,
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "(?C\"{}\")", self.index * Step::ALL.len() + self.step as usize)
    }
}

/// A block that has run on the way to where the match is now.
struct Passed {
    block: usize,
    /// `$^R` before it ran.
    earlier_result: Value,
    earlier_locals: usize,
    /// The pattern that it gave, while that may match in another way.
    inner: Option<Regex>,
    start: usize,
    ends: Vec<usize>,
}

/// How many matches this one is inside, and how many of those started where it does.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    stalled: usize,
}

struct Search<'a> {
    host: &'a mut dyn Host,
    regex: &'a Regex,
    subject: &'a Subject,
    start: usize,
    nesting: Nesting,
    refused_ends: &'a [usize],
    passed: Vec<Passed>,
    visited: HashSet<(usize, usize)>,
    /// Where the text that the last [`Step::Compare`] found ends.
    repetition_end: usize,
    counters: Counters,
    placeholders: Option<Rc<Placeholders>>,
}

pub fn find(
    host: &mut dyn Host,
    regex: &Regex,
    subject: &Subject,
    purpose: Purpose,
    start: Start,
    spans: &mut Spans,
) -> Flow<bool> {
    let locals = host.kept_locals();
    let earliest = earliest_start(regex, subject.text(), start, spans);
    let is_found = Search::new(host, regex, subject, start.offset).run(purpose, earliest, spans);
    host.end_kept_locals(locals).and(is_found)
}

/// What comes before a `\G` matches before `pos`, but does not reach into the `previous` match of a scan.
fn earliest_start(regex: &Regex, text: &Str, start: Start, previous: &Spans) -> Start {
    let starts = (0..start.offset).rev().filter(|at| !text.is_wide() || !utf8::is_continuation(text.bytes()[*at]));
    let earlier = if previous.is_empty() { starts.take(regex.pattern.study.position_lead).last() } else { None };
    earlier.map_or(start, |offset| Start { offset, must_advance: false })
}

/// Tells a program how a pattern with verbs fared. `mark` is the name of the last one that it passed.
pub fn report_verbs(host: &mut dyn Host, is_found: bool, mark: Option<String>) -> Flow<()> {
    let names = if is_found { ["REGMARK", "REGERROR"] } else { ["REGERROR", "REGMARK"] };
    let package = current_package(host);
    names.into_iter().zip([mark.map_or(Value::True, Value::from), Value::False]).try_for_each(|(name, value)| {
        let variable = host.symbols.glob(&name.into(), &package).scalar();
        scalars::set(host, &variable, value)
    })
}

impl<'a> Search<'a> {
    fn new(host: &'a mut dyn Host, regex: &'a Regex, subject: &'a Subject, start: usize) -> Search<'a> {
        let (nesting, passed, visited, counters, placeholders) = Default::default();
        Search {
            host,
            regex,
            subject,
            start,
            nesting,
            refused_ends: &[],
            passed,
            visited,
            repetition_end: 0,
            counters,
            placeholders,
        }
    }

    fn alphabet(&self) -> Alphabet {
        let has_locale_rules = self.regex.pattern.syntax.facts.has_locale_rules;
        Alphabet {
            is_utf8_locale: has_locale_rules && locale::is_utf8(),
            ctype: if has_locale_rules { locale::ctype() } else { None },
            originals: self.placeholders.as_ref().map(|placeholders| placeholders.originals.clone()),
        }
    }

    fn run(&mut self, purpose: Purpose, start: Start, spans: &mut Spans) -> Flow<bool> {
        if self.subject.form() != Form::Extended {
            return self.run_on(self.subject, purpose, start, spans);
        }
        let placeholders = Placeholders::of(self.host, self.subject.text())?;
        self.placeholders = Some(placeholders.clone());
        let start = Start { offset: placeholders.offset_in_copy(start.offset), ..start };
        let is_found = self.run_on(&placeholders.subject, purpose, start, spans)?;
        if is_found {
            placeholders.restore(spans);
        }
        Ok(is_found)
    }

    fn run_on(&mut self, subject: &Subject, purpose: Purpose, start: Start, spans: &mut Spans) -> Flow<bool> {
        let (pattern, alphabet, mut failure) = (&self.regex.pattern, self.alphabet(), None);
        let program = match alphabet {
            Alphabet { ctype: None, originals: None, .. } => pattern.program(self.host, subject.form(), purpose)?,
            _ => &*pattern.rare_program(self.host, (subject.form(), purpose, alphabet))?,
        };
        let (outcome, mark) = program.find_calling(subject, start, spans, &mut |callout| match self.answer(callout) {
            Ok(true) => Verdict::Continue,
            Ok(false) => Verdict::Backtrack,
            Err(unwind) => {
                failure = Some(unwind);
                Verdict::Abandon
            }
        });
        let is_found = failure.map_or(Ok(outcome), Err)?.map_err(|error| pattern.engine_error(self.host, error))?;
        if is_found {
            pattern.syntax.facts.unset_skipped_groups(spans);
        }
        if pattern.syntax.facts.has_verb {
            report_verbs(self.host, is_found, mark)?;
        }
        Ok(is_found)
    }

    fn set_last_result(&mut self, value: Value) -> Flow<()> {
        let variable = self.host.globals.last_block_result.scalar();
        scalars::set(self.host, &variable, value)
    }

    /// Whether the match goes on.
    #[inline]
    fn answer(&mut self, callout: Callout) -> Flow<bool> {
        crate::runtime::perl::signals::poll(self.host)?;
        let Some(placeholders) = &self.placeholders else { return self.take_step(callout) };
        let mut spans = callout.spans();
        placeholders.restore(&mut spans);
        self.take_step(Callout { whole: [spans[0], spans[1]], groups: &spans[2..], ..callout })
    }

    fn take_step(&mut self, callout: Callout) -> Flow<bool> {
        let (step, index) = (Step::ALL[callout.number % Step::ALL.len()], callout.number / Step::ALL.len());
        let [start, position] = callout.whole;
        match (step, self.passed.iter().rposition(|passed| passed.block == index)) {
            (Step::Run, _) => self.run_block(index, callout.spans()),
            (Step::ReportEnd, _) => Ok(!self.refused_ends.contains(&position)),
            (Step::Visit, _) => Ok(self.visited.insert((index, position))),
            (Step::Divide, _) => Ok(self.is_between_segments(index, position)),
            (Step::Compare, _) => {
                Ok(self.repetition(index, &callout.spans()).map(|end| self.repetition_end = end).is_some())
            }
            (Step::Resume, _) => Ok(position == self.start),
            (Step::Follow, _) => Ok(position < self.repetition_end),
            (Step::EnterLoop, _) => {
                self.counters.enter(index.into());
                Ok(true)
            }
            (Step::CountPass, _) => Ok(self.counters.pass(index.into(), position)),
            (Step::LeaveLoop, _) => Ok(self.counters.leave(index.into(), position)),
            (Step::Uncount, _) => {
                self.counters.undo(index.into());
                Ok(false)
            }
            (Step::EndScriptRun, _) => self.check_scripts(start.min(position)..position).map(|()| true),
            (_, None) => Ok(false),
            (Step::HasMore, Some(at)) => Ok(self.passed[at].inner.is_some()),
            (Step::Choose, Some(at)) => self.choose(at),
            (Step::Consume, Some(at)) => Ok(self.passed[at].ends.last().is_some_and(|end| position < *end)),
            (Step::Undo, Some(at)) => {
                let Passed { earlier_result, earlier_locals, .. } = self.passed.split_off(at).swap_remove(0);
                self.host.end_kept_locals(earlier_locals)?;
                self.set_last_result(earlier_result).map(|()| false)
            }
        }
    }

    fn check_scripts(&mut self, span: std::ops::Range<usize>) -> Flow<()> {
        let matched = self.subject.text().slice(span);
        match matched.characters().find(|code| unicode::contains(unicode::newest(), *code)) {
            Some(code) => {
                fail!(self.host, "A script run is not supported over U+{code:04X}, which is new in Unicode 17")
            }
            None => Ok(()),
        }
    }

    /// A block sees the match so far in the match variables, and the subject in `$_`.
    fn call_block(&mut self, index: usize, mut spans: Spans) -> Flow<Value> {
        let Some(code) = self.regex.blocks.as_ref().and_then(|blocks| blocks.closures.get(index)) else {
            fail!(
                self.host,
                "Eval-group not allowed at runtime, use re 'eval' in regex m/{}/",
                self.regex.pattern.source
            )
        };
        let (host, subject) = (&mut *self.host, self.subject.text());
        let topic = Scalar::holding(subject.into());
        topic.set_position(Some(Position { offset: spans[1], after_empty_match: false }));
        spans.resize(2 * (self.regex.pattern.syntax.facts.group_count + 1), pcre::UNSET);
        let (scope, outer_topic) = (host.scope(), host.globals.topic.replace_scalar(topic));
        let height = host.matches.scopes.len();
        host.matches
            .scopes
            .push((scope, Match { is_tainted: false, regex: self.regex.clone(), subject: subject.clone(), spans }));
        let result = host.call_keeping_locals(code);
        host.matches.scopes.truncate(height);
        host.globals.topic.replace_scalar(outer_topic);
        result
    }

    fn run_block(&mut self, index: usize, spans: Spans) -> Flow<bool> {
        let (block, start) = (&self.regex.pattern.syntax.facts.blocks[index], spans[1]);
        let earlier_result = self.host.globals.last_block_result.scalar().raw();
        let earlier_locals = self.host.kept_locals();
        let result = self.call_block(index, spans)?;
        let inner = match block.kind {
            BlockKind::Condition => return convert::truth(self.host, &result),
            BlockKind::Statement => self.set_last_result(result).map(|()| None)?,
            BlockKind::Pattern => Some(Template::embedded(self.host, result, block.modifiers, self.regex)?),
        };
        self.passed.push(Passed { block: index, earlier_result, earlier_locals, inner, start, ends: Vec::new() });
        Ok(true)
    }

    fn choose(&mut self, at: usize) -> Flow<bool> {
        let Passed { inner: Some(regex), start, ends, .. } = &self.passed[at] else { return Ok(false) };
        let stalled = if self.nesting.depth > 0 && *start == self.start { self.nesting.stalled + 1 } else { 0 };
        if stalled > STALL_LIMIT {
            fail!(self.host, "EVAL without pos change exceeded limit in regex");
        }
        if self.nesting.depth > limits::NATIVE_DEPTH {
            fail!(self.host, "Patterns in (??{{ }}) are nested past the limit of {}", limits::NATIVE_DEPTH);
        }
        let (subject, mut spans) = (regex.subject(self.host, self.subject.text().clone()), Spans::new());
        let nesting = Nesting { depth: self.nesting.depth + 1, stalled };
        let mut search = Search { nesting, refused_ends: ends, ..Search::new(self.host, regex, &subject, *start) };
        let is_found =
            descend(|| search.run(Purpose::Embedding, Start { offset: *start, must_advance: false }, &mut spans))?;
        if is_found {
            self.passed[at].ends.push(spans[1])
        } else {
            self.passed[at].inner = None
        }
        Ok(is_found)
    }

    /// Where the text of a group ends, if it comes again at the current position in any case.
    fn repetition(&self, index: usize, spans: &[usize]) -> Option<usize> {
        let (text, charset) = (self.subject.text(), Charset::ALL[index % Charset::ALL.len()]);
        let group = super::span(spans, index / Charset::ALL.len())?;
        let (wanted, following) = (&text.bytes()[group.clone()], &text.bytes()[spans[1]..]);
        let mut pairs = wanted.iter().zip(following);
        match pairs.find(|(one, other)| !one.is_ascii() || !one.eq_ignore_ascii_case(other)) {
            None => return (following.len() >= wanted.len()).then_some(spans[1] + wanted.len()),
            Some((one, other)) if one.is_ascii() && other.is_ascii() => return None,
            // No character outside ASCII folds to text that starts with any other letter.
            Some((one, _)) if one.is_ascii() && !b"afhijkstwy".contains(&(one | 0x20)) => return None,
            Some(_) => {}
        }
        let group = text.slice(group);
        let ctype = if charset == Charset::Locale { locale::ctype() } else { None };
        let folded = |code: u32| match (&ctype, u8::try_from(code)) {
            (Some(ctype), Ok(byte)) => vec![ctype.lower(byte).into()],
            _ => charset.folded(code),
        };
        let wanted: Vec<u32> = group.characters().flat_map(folded).collect();
        let (mut rest, mut end) = (wanted.as_slice(), spans[1]);
        while !rest.is_empty() {
            let byte = *text.bytes().get(end)?;
            let (code, width) = if text.is_wide() { utf8::decode(&text.bytes()[end..]) } else { (byte.into(), 1) };
            (rest, end) = (rest.strip_prefix(&folded(code)[..])?, end + width);
        }
        Some(end)
    }

    fn is_between_segments(&mut self, kind: usize, position: usize) -> bool {
        let (text, position) = match &self.placeholders {
            Some(placeholders) => (placeholders.subject.text(), placeholders.offset_in_copy(position)),
            None => (self.subject.text(), position),
        };
        let segment = [Segment::Grapheme, Segment::Word, Segment::Sentence, Segment::Line][kind];
        segments::is_segment_boundary(self.host, text, segment, position)
    }
}
