//! Finds what every match of a pattern must contain, so that most failing searches never start the engine.
//!
//! Invariant: these facts only rule matches out. Knowing less is always safe.

use super::tree::Syntax;
use crate::runtime::pcre::Start;
use std::cell::Cell;
use std::fmt;

use memchr::memmem::Finder;

use super::tree::{Anchor, Group, Node, Quantifier, descend};
use crate::value::Str;

/// Text that every match has.
#[derive(Clone, Default)]
pub struct Required {
    pub text: Str,
    /// The fewest and the most characters of the match that come before it. The most is `usize::MAX` for no bound.
    pub offset: (usize, usize),
}

#[derive(Default)]
pub struct Study {
    /// The fewest characters that a match has, counting those of the pattern where case is ignored.
    pub least: usize,
    pub anchor: Option<Anchor>,
    /// The anchor is not written, but follows from a leading `.*`.
    pub is_anchor_implied: bool,
    /// The longest text whose offset is known.
    pub anchored: Option<Required>,
    /// The longest text whose offset varies.
    pub floating: Option<Required>,
    /// The most characters that a match can have before a `\G`.
    pub position_lead: usize,
    /// Every match starts within this many bytes of the end of the subject.
    pub tail: Option<usize>,
    /// The least of the pattern's [large counts](Node::large_count).
    pub large_count: Option<usize>,
    /// Its floating text comes after something that matches any text, and so may be anywhere.
    skips_ahead: bool,
}

/// A walk along the part of a pattern that every match passes through.
#[derive(Default)]
struct Walk {
    study: Study,
    offset: (usize, usize),
    run: Required,
    /// It has come to an `(*ACCEPT)`, and what follows may not be needed.
    has_ended: bool,
}

impl Study {
    pub fn of(Syntax { root, facts }: &Syntax) -> Study {
        let mut walk = Walk::default();
        walk.pass(root);
        walk.end_run();
        let (anchor, is_anchor_implied) = leading_anchor(root).unzip();
        let is_plain = !facts.has_history && !facts.has_position_anchor;
        // A character of the pattern may fold to three of four bytes each, and a newline may follow the match.
        let tail = (is_plain && anchor != Some(Anchor::Start) && ends_at_end(root))
            .then(|| root.width().1?.checked_mul(12)?.checked_add(1))
            .flatten();
        Study {
            least: walk.offset.0,
            anchor,
            is_anchor_implied: is_anchor_implied == Some(true),
            position_lead: if facts.has_position_anchor { position_lead(root, 0) } else { 0 },
            tail,
            large_count: least_large_count(root),
            ..walk.study
        }
    }

    /// Where to search from, in a subject of `length` bytes.
    #[inline(always)]
    pub fn earliest(&self, length: usize, start: Start) -> Start {
        match self.tail.map(|tail| length.saturating_sub(tail)) {
            Some(offset) if offset > start.offset => Start { offset, must_advance: false },
            _ => start,
        }
    }

    /// The longer of its two texts, and what perl calls that one.
    pub fn longest(&self) -> Option<(&'static str, &Required)> {
        let texts = [("floating", &self.floating), ("anchored", &self.anchored)];
        texts.into_iter().filter_map(|(kind, text)| Some((kind, text.as_ref()?))).max_by_key(|(_, it)| it.text.len())
    }

    pub fn filter(&self) -> Filter {
        // Only ASCII is stored alike in every subject.
        let usable = |required: &Option<Required>| required.clone().filter(|required| required.text.bytes().is_ascii());
        let prefix = usable(&self.anchored).filter(|required| required.offset.0 == 0);
        let anchor = if self.is_anchor_implied { None } else { self.anchor };
        match (anchor, prefix, usable(&self.floating)) {
            _ if self.position_lead > 0 => Filter::None,
            (Some(Anchor::Start), Some(prefix), _) => Filter::StartsWith(prefix.text),
            (Some(Anchor::Position), Some(prefix), _) => Filter::ContinuesWith(prefix.text),
            // A tokenizer's patterns must not look through all the rest of its input.
            (Some(Anchor::Start | Anchor::Position), ..) if !self.skips_ahead => Filter::None,
            // The engine looks for anchored text itself.
            (_, _, Some(floating)) if floating.text.len() >= self.anchored.as_ref().map_or(0, |it| it.text.len()) => {
                Filter::Contains(Box::new(Finder::new(floating.text.bytes()).into_owned()))
            }
            _ => Filter::None,
        }
    }
}

impl Walk {
    fn pass(&mut self, node: &Node) {
        match node {
            _ if self.has_ended => {}
            Node::Character { code, folding: None } => {
                if self.run.text.is_empty() {
                    self.run.offset = self.offset;
                }
                self.run.text.push_character(*code);
                self.advance((1, Some(1)));
            }
            Node::Character { .. } | Node::Class(_) => {
                self.end_run();
                self.advance((1, Some(1)));
            }
            _ => self.pass_compound(node),
        }
    }

    fn pass_compound(&mut self, node: &Node) {
        if let Node::Repeat(body, Quantifier { most: None, .. }) = node {
            self.study.skips_ahead |= matches!(**body, Node::Atom(".")) && self.study.floating.is_none();
        }
        descend(|| match node {
            Node::Sequence(parts) => parts.iter().for_each(|part| self.pass(part)),
            Node::Group(Group::Plain | Group::Capture | Group::Atomic, body) => self.pass(body),
            _ if node.any(&|node| matches!(node, Node::Verb { name, .. } if name == "ACCEPT")) => self.has_ended = true,
            Node::Assertion(_) | Node::Boundary { .. } => {}
            Node::Repeat(body, Quantifier { least: least @ 1.., most, .. })
                if most.is_none_or(|most| most >= *least) =>
            {
                let before = self.offset;
                self.pass(body);
                self.end_run();
                self.offset = before;
                self.advance(node.width());
            }
            _ => {
                self.end_run();
                self.advance(node.width());
            }
        })
    }

    fn advance(&mut self, (least, most): (usize, Option<usize>)) {
        self.offset = (self.offset.0.saturating_add(least), self.offset.1.saturating_add(most.unwrap_or(usize::MAX)));
    }

    fn end_run(&mut self) {
        if self.run.text.is_empty() {
            return;
        }
        let run = std::mem::take(&mut self.run);
        let best = if run.offset.0 == run.offset.1 { &mut self.study.anchored } else { &mut self.study.floating };
        if run.text.len() > best.as_ref().map_or(0, |best| best.text.len()) {
            *best = Some(run);
        }
    }
}

/// Where every match starts, and whether that is only implied.
fn leading_anchor(mut node: &Node) -> Option<(Anchor, bool)> {
    loop {
        node = match node {
            Node::Sequence(parts) => parts.first()?,
            Node::Group(Group::Plain | Group::Capture, body) => body,
            Node::Assertion(anchor @ (Anchor::Start | Anchor::LineStart | Anchor::Position)) => {
                return Some((*anchor, false));
            }
            Node::Repeat(body, Quantifier { least: 0, most: None, .. }) => {
                return match **body {
                    Node::Atom(".") => Some((Anchor::Start, true)),
                    Node::Atom(r"\N") => Some((Anchor::LineStart, true)),
                    _ => None,
                };
            }
            _ => return None,
        }
    }
}

/// Whether every match of `node` ends with the subject, or with its last line.
fn ends_at_end(node: &Node) -> bool {
    descend(|| match node {
        Node::Assertion(anchor) => matches!(anchor, Anchor::End | Anchor::LastLineEnd),
        Node::Sequence(parts) => parts.last().is_some_and(ends_at_end),
        Node::Alternation(branches) => branches.iter().all(ends_at_end),
        Node::Group(Group::Plain | Group::Capture, body) => ends_at_end(body),
        _ => false,
    })
}

fn least_large_count(root: &Node) -> Option<usize> {
    let least = Cell::new(None);
    root.any(&|node| {
        least.set(node.large_count().into_iter().chain(least.get()).min());
        false
    });
    least.get()
}

/// The most characters before a `\G` in `node`, if at most `before` come before `node`.
fn position_lead(node: &Node, mut before: usize) -> usize {
    descend(|| match node {
        Node::Assertion(Anchor::Position) => before,
        Node::Sequence(parts) => parts.iter().fold(0, |lead, part| {
            let lead = lead.max(position_lead(part, before));
            before = before.saturating_add(part.width().1.unwrap_or(usize::MAX));
            lead
        }),
        Node::Alternation(branches) => branches.iter().map(|branch| position_lead(branch, before)).max().unwrap_or(0),
        Node::Group(_, body) | Node::Repeat(body, _) if !matches!(node, Node::Group(Group::Behind { .. }, _)) => {
            position_lead(body, before)
        }
        _ => 0,
    })
}

/// As `use re 'debug'` shows it, in perl's terms.
impl fmt::Display for Study {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Required { text, offset }) = &self.anchored {
            write!(out, "anchored \"{text}\" at {} ", offset.0)?;
        }
        if let Some(Required { text, offset }) = &self.floating {
            write!(out, "floating \"{text}\" at {}..{} ", offset.0, offset.1.min(isize::MAX as usize))?;
        }
        if let Some(anchor) = self.anchor {
            write!(out, "anchored({}) {}", anchor.name(), if self.is_anchor_implied { "implicit " } else { "" })?;
        }
        write!(out, "minlen {}", self.least)
    }
}

/// A test that is quicker than the engine, and that a subject must pass if it is to match.
pub enum Filter {
    None,
    StartsWith(Str),
    /// At the place where the search starts.
    ContinuesWith(Str),
    Contains(Box<Finder<'static>>),
}

impl Filter {
    #[inline]
    pub fn admits(&self, subject: &[u8], offset: usize) -> bool {
        // A prefix is short, and most subjects differ from it at once.
        let has_prefix = |text: &[u8], prefix: &Str| {
            text.len() >= prefix.len() && prefix.bytes().iter().zip(text).all(|(wanted, found)| wanted == found)
        };
        match self {
            Filter::None => true,
            Filter::StartsWith(prefix) => has_prefix(subject, prefix),
            Filter::ContinuesWith(prefix) => subject.get(offset..).is_some_and(|rest| has_prefix(rest, prefix)),
            Filter::Contains(text) => subject.get(offset..).is_some_and(|rest| text.find(rest).is_some()),
        }
    }
}
