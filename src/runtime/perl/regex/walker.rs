//! Matches by walking a pattern's tree, until the pattern has been used enough to repay compiling it.
//!
//! Most patterns in a program run a few times on short text, and compiling one costs more than all those matches.
//!
//! Invariant: a walk gives what the engine would, or declines. It declines whatever needs Unicode's cases, has an
//! effect, or goes deep or on for long. Nothing has changed by then.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::Charset;
use super::pattern::Pattern;
use super::sets::{NamedClass, Set, WORD};
use super::tree::{Anchor, Boundary, Greediness, Group, Node, Quantifier};
use crate::runtime::native_stack;
use crate::runtime::pcre::{Form, Spans, Start, Subject, UNSET};
use crate::value::utf8;

/// The most nodes that a walk is inside at once, and the native stack that they need.
const DEEPEST: usize = 120;
const ROOM: usize = 256 << 10;

pub struct Declined;

type Outcome<T = bool> = Result<T, Declined>;

/// The rest of the pattern, to be matched from an offset.
type Rest<'a, 'r> = &'r mut dyn FnMut(&mut Walk<'a>, usize) -> Outcome;

struct Walk<'a> {
    bytes: &'a [u8],
    form: Form,
    /// Where `\G` holds.
    origin: usize,
    /// The body of each group, in the order of their numbers.
    groups: SmallVec<[&'a Node; 8]>,
    spans: Spans,
    steps_left: &'a Cell<usize>,
    depth: usize,
}

/// About as many steps as it takes to compile a pattern of this many bytes.
pub fn allowance(length: usize) -> usize {
    1_000 + 8 * length
}

/// Looks for a match, and writes it to `spans`. Once it has declined, it always does for that pattern.
pub fn find(pattern: &Pattern, subject: &Subject, start: Start, spans: &mut Spans) -> Outcome {
    let mut walk = Walk {
        bytes: subject.text().bytes(),
        form: subject.form(),
        origin: start.offset,
        groups: SmallVec::new(),
        spans: smallvec![UNSET; 2 * (1 + pattern.syntax.facts.group_count)],
        steps_left: &pattern.steps_to_walk,
        depth: 0,
    };
    let outcome = native_stack::with_room(ROOM, 4 * ROOM, || walk.search(pattern, start));
    match outcome {
        Ok(true) => *spans = walk.spans,
        Ok(false) => {}
        Err(Declined) => pattern.steps_to_walk.set(0),
    }
    outcome
}

impl<'a> Walk<'a> {
    fn search(&mut self, pattern: &'a Pattern, start: Start) -> Outcome {
        let (root, facts, study) = (&pattern.syntax.root, &pattern.syntax.facts, &pattern.study);
        if matches!(self.form, Form::Extended | Form::Damaged) || !facts.deferred.is_empty() {
            return Err(Declined);
        }
        if facts.group_count > 0 {
            self.number_groups(root, 0)?;
        }
        let is_anchored = !study.is_anchor_implied && matches!(study.anchor, Some(Anchor::Start | Anchor::Position));
        let last = if is_anchored { start.offset.min(self.bytes.len()) } else { self.bytes.len() };
        for first in start.offset..=last {
            if self.form == Form::Utf8 && self.bytes.get(first).is_some_and(|byte| utf8::is_continuation(*byte)) {
                continue;
            }
            let mut finish = |walk: &mut Walk, end| {
                (walk.spans[0], walk.spans[1]) = (first, end);
                Ok(!start.must_advance || end > start.offset)
            };
            if self.node(root, first, &mut finish)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn number_groups(&mut self, node: &'a Node, depth: usize) -> Outcome<()> {
        match node {
            _ if depth > DEEPEST => Err(Declined),
            Node::Group(Group::BranchReset, _) | Node::Conditional(_) => Err(Declined),
            Node::Sequence(parts) | Node::Alternation(parts) => {
                parts.iter().try_for_each(|part| self.number_groups(part, depth + 1))
            }
            Node::Group(Group::Capture, body) => {
                self.groups.push(body);
                self.number_groups(body, depth + 1)
            }
            Node::Group(_, body) | Node::Repeat(body, _) => self.number_groups(body, depth + 1),
            _ => Ok(()),
        }
    }

    #[inline]
    fn count_step(&self) -> Outcome<()> {
        self.steps_left.set(self.steps_left.get().checked_sub(1).ok_or(Declined)?);
        Ok(())
    }

    fn node(&mut self, node: &'a Node, at: usize, rest: Rest<'a, '_>) -> Outcome {
        if self.depth >= DEEPEST {
            return Err(Declined);
        }
        self.depth += 1;
        let outcome = match node {
            Node::Sequence(parts) => self.sequence(parts, at, rest),
            Node::Alternation(branches) => self.alternation(branches, at, rest),
            Node::Group(kind, body) => self.group(*kind, body, at, rest),
            Node::Repeat(_, Quantifier { least, most: Some(most), .. }) if most < least => Err(Declined),
            Node::Repeat(body, quantifier) if is_character(body) => self.run(body, *quantifier, at, rest),
            Node::Repeat(body, quantifier @ Quantifier { greediness: Greediness::Possessive, .. }) => {
                self.atomically(|walk, first_end| walk.repeat(body, *quantifier, 0, at, first_end), rest)
            }
            Node::Repeat(body, quantifier) => self.repeat(body, *quantifier, 0, at, rest),
            _ => self.leaf(node, at)?.map_or(Ok(false), |end| rest(self, end)),
        };
        self.depth -= 1;
        outcome
    }

    fn sequence(&mut self, mut parts: &'a [Node], mut at: usize, rest: Rest<'a, '_>) -> Outcome {
        while let [first, later @ ..] = parts {
            if !is_character(first) && !matches!(first, Node::Assertion(_) | Node::Boundary { .. }) {
                return self.node(first, at, &mut |walk, end| walk.sequence(later, end, rest));
            }
            let Some(end) = self.leaf(first, at)? else { return Ok(false) };
            (parts, at) = (later, end);
        }
        rest(self, at)
    }

    fn alternation(&mut self, branches: &'a [Node], at: usize, rest: Rest<'a, '_>) -> Outcome {
        for branch in branches {
            self.count_step()?;
            if self.node(branch, at, rest)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn group(&mut self, kind: Group, body: &'a Node, at: usize, rest: Rest<'a, '_>) -> Outcome {
        match kind {
            Group::Plain => self.node(body, at, rest),
            Group::Capture => self.capture(body, at, rest),
            Group::Atomic => self.atomically(|walk, first_end| walk.node(body, at, first_end), rest),
            Group::Ahead { is_negated: false } => {
                self.atomically(|walk, first_end| walk.node(body, at, first_end), &mut |walk, _| rest(walk, at))
            }
            Group::Ahead { is_negated: true } => {
                let spans = self.spans.clone();
                let is_found = self.node(body, at, &mut |_, _| Ok(true))?;
                self.spans = spans;
                Ok(!is_found && rest(self, at)?)
            }
            Group::BranchReset | Group::ScriptRun | Group::Behind { .. } => Err(Declined),
        }
    }

    fn capture(&mut self, body: &'a Node, at: usize, rest: Rest<'a, '_>) -> Outcome {
        let index = 2 + 2 * self.groups.iter().position(|known| std::ptr::eq(*known, body)).ok_or(Declined)?;
        self.node(body, at, &mut |walk, end| {
            let earlier = (walk.spans[index], walk.spans[index + 1]);
            (walk.spans[index], walk.spans[index + 1]) = (at, end);
            let is_found = rest(walk, end)?;
            if !is_found {
                (walk.spans[index], walk.spans[index + 1]) = earlier;
            }
            Ok(is_found)
        })
    }

    /// Goes on from the first place where `part` can end, and from no other.
    fn atomically(&mut self, part: impl FnOnce(&mut Self, Rest<'a, '_>) -> Outcome, rest: Rest<'a, '_>) -> Outcome {
        let (spans, mut first_end) = (self.spans.clone(), 0);
        let mut note_end = |_: &mut Walk<'a>, end| {
            first_end = end;
            Ok(true)
        };
        let is_found = part(self, &mut note_end)? && rest(self, first_end)?;
        if !is_found {
            self.spans = spans;
        }
        Ok(is_found)
    }

    /// The passes of a loop after the first `count`.
    fn repeat(&mut self, body: &'a Node, bounds: Quantifier, count: usize, at: usize, rest: Rest<'a, '_>) -> Outcome {
        self.count_step()?;
        let (may_stop, is_lazy) = (count >= bounds.least, bounds.greediness == Greediness::Lazy);
        if may_stop && is_lazy && rest(self, at)? {
            return Ok(true);
        }
        // What follows a pass that matched nothing depends on how the engine has compiled the loop.
        let mut go_round = |walk: &mut Walk<'a>, end| match end > at || bounds.most == Some(count + 1) {
            true => walk.repeat(body, bounds, count + 1, end, rest),
            false => Err(Declined),
        };
        if bounds.most != Some(count) && self.node(body, at, &mut go_round)? {
            return Ok(true);
        }
        Ok(may_stop && !is_lazy && rest(self, at)?)
    }

    /// A loop over one character, which needs no recursion.
    fn run(&mut self, body: &'a Node, bounds: Quantifier, mut at: usize, rest: Rest<'a, '_>) -> Outcome {
        let mut count = 0;
        loop {
            if bounds.greediness == Greediness::Lazy && count >= bounds.least && rest(self, at)? {
                return Ok(true);
            }
            match if bounds.most == Some(count) { None } else { self.leaf(body, at)? } {
                Some(end) => (count, at) = (count + 1, end),
                None => break,
            }
        }
        while bounds.greediness != Greediness::Lazy && count >= bounds.least {
            if rest(self, at)? {
                return Ok(true);
            }
            if count == 0 || bounds.greediness == Greediness::Possessive {
                break;
            }
            self.count_step()?;
            (count, at) = (count - 1, self.before(at));
        }
        Ok(false)
    }

    /// Where the character that ends at `at` starts.
    fn before(&self, at: usize) -> usize {
        let starts = |at: &usize| self.form != Form::Utf8 || !utf8::is_continuation(self.bytes[*at]);
        (0..at).rfind(starts).unwrap_or(0)
    }

    #[inline]
    fn character_at(&self, at: usize) -> Option<(u32, usize)> {
        match *self.bytes.get(at)? {
            0x80.. if self.form == Form::Utf8 => Some(utf8::decode(&self.bytes[at..])),
            byte => Some((byte.into(), 1)),
        }
    }

    /// Where a node that offers no choice ends, if it matches.
    #[inline]
    fn leaf(&self, node: &Node, at: usize) -> Outcome<Option<usize>> {
        self.count_step()?;
        let holds = match node {
            Node::Assertion(anchor) => self.is_at(*anchor, at)?,
            Node::Boundary { kind: Boundary::Word(charset), is_negated } => {
                let is_word =
                    |at| self.character_at(at).map_or(Ok(false), |(code, _)| self.is_of(&WORD, *charset, code));
                ((at > 0 && is_word(self.before(at))?) != is_word(at)?) != *is_negated
            }
            _ if is_character(node) => {
                let Some((code, width)) = self.character_at(at) else { return Ok(None) };
                return Ok(self.accepts(node, code)?.then_some(at + width));
            }
            _ => return Err(Declined),
        };
        Ok(holds.then_some(at))
    }

    fn is_at(&self, anchor: Anchor, at: usize) -> Outcome {
        let (before, after) = self.bytes.split_at(at);
        Ok(match anchor {
            Anchor::Start => at == 0,
            Anchor::LineStart => at == 0 || before.ends_with(b"\n") && !after.is_empty(),
            Anchor::Position => at == self.origin,
            Anchor::End => after.is_empty(),
            Anchor::LastLineEnd => matches!(after, [] | [b'\n']),
            Anchor::LineEnd => matches!(after, [] | [b'\n', ..]),
            Anchor::Keep => return Err(Declined),
        })
    }

    #[inline]
    fn accepts(&self, node: &Node, found: u32) -> Outcome {
        match node {
            Node::Character { code, folding: None } => Ok(*code == found),
            Node::Character { code, .. } if (code | found) < 0x80 => {
                Ok((*code as u8).eq_ignore_ascii_case(&(found as u8)))
            }
            // No character outside ASCII folds to text that starts with any other letter.
            Node::Character { code: code @ ..0x80, .. } if !b"afhijkstwy".contains(&(*code as u8 | 0x20)) => Ok(false),
            Node::Class(set) => self.is_in(set, found, 0),
            Node::Atom(atom) => Ok(*atom == "." || found != u32::from(b'\n')),
            _ => Err(Declined),
        }
    }

    fn is_in(&self, set: &Set, code: u32, depth: usize) -> Outcome {
        let has = |ranges: &[std::ops::RangeInclusive<u32>], code| ranges.iter().any(|range| range.contains(&code));
        match set {
            _ if depth > 8 => Err(Declined),
            Set::Ranges(ranges) => Ok(has(ranges, code)),
            Set::Folded(ranges, _) if code < 0x80 && ranges.iter().all(|range| *range.end() < 0x80) => {
                Ok(has(ranges, code) || (code as u8).is_ascii_alphabetic() && has(ranges, code ^ 0x20))
            }
            Set::Named(class, charset) => self.is_of(class, *charset, code),
            Set::Not(inner) => self.is_in(inner, code, depth + 1).map(|is_in| !is_in),
            Set::Union(members) => {
                members.iter().try_fold(false, |is_in, member| Ok(is_in || self.is_in(member, code, depth + 1)?))
            }
            Set::Folded(..) | Set::Property(_) | Set::Deferred(_) | Set::Intersection(_) => Err(Declined),
        }
    }

    fn is_of(&self, class: &NamedClass, charset: Charset, code: u32) -> Outcome {
        match (self.form, charset) {
            _ if code < 0x80 => Ok(class.has_ascii(code as u8)),
            (Form::Bytes, _) => Ok(false),
            (Form::Utf8, Charset::Depends | Charset::Unicode) => Ok(class.has_in_unicode(code)),
            _ => Err(Declined),
        }
    }
}

/// Whether a node always matches exactly one character.
#[inline]
fn is_character(node: &Node) -> bool {
    matches!(node, Node::Character { .. } | Node::Class(_) | Node::Atom("." | r"\N"))
}
