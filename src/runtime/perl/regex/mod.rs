//! Regular expressions.
//!
//! ```text
//! Template --operands--> source --syntax--> tree --spelling--> a PCRE2 program for each form of subject
//! ```
//!
//! A new pattern is matched by [walking](walker) its tree, and is compiled once it has done enough work.
//!
//! Invariant: offsets are in bytes of the subject's storage, until a program asks for one.

mod callouts;
mod counters;
mod line_breaks;
mod malformed;
mod modifiers;
pub mod operations;
mod pattern;
mod placeholders;
mod properties;
mod segments;
mod sets;
mod skipped_groups;
pub mod split;
pub mod study;
mod syntax;
mod template;
mod translation;
mod tree;

pub mod variables;
mod walker;

use std::ops::Range;
use std::rc::Rc;

pub use modifiers::{Charset, Modifiers};
pub use pattern::{Pattern, Regex};
pub use template::{Operator, Part, Recompile, Replacement, SingleMatches, Template};
pub use tree::{Anchor, descend};
pub use variables::install as install_variables;

use crate::runtime::ScopeKey;
use crate::runtime::pcre::{Spans, UNSET, copy_spans};
use crate::value::{Opaque, Str};

/// A successful match. It shares its subject, so a later write to the variable copies the string.
pub struct Match {
    regex: Regex,
    subject: Str,
    spans: Spans,
    is_tainted: bool,
}

/// Where group `number` matched, if it did.
#[inline]
fn span(spans: &[usize], number: usize) -> Option<Range<usize>> {
    let &[start, end] = spans.get(number.checked_mul(2)?..)?.first_chunk()?;
    (start != UNSET).then(|| start.min(end)..end)
}

#[inline]
fn capture(subject: &Str, spans: &[usize], number: usize) -> Option<Str> {
    span(spans, number).map(|span| subject.slice(span))
}

impl Match {
    #[inline]
    pub fn group(&self, number: usize) -> Option<Str> {
        capture(&self.subject, &self.spans, number)
    }
}

/// The last successful match of each running scope that has had one, innermost last.
#[derive(Default)]
pub struct Matches {
    scopes: Vec<(ScopeKey, Match)>,
    /// Under taint checks, whether what the running op matches is tainted.
    pub taints_captures: bool,
}

impl Matches {
    /// For native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn storage(&self) -> &Vec<(ScopeKey, Match)> {
        &self.scopes
    }

    /// Whether a scope at or inside `scope` has matched.
    #[inline(always)]
    pub fn reaches(&self, scope: ScopeKey) -> bool {
        self.scopes.last().is_some_and(|(key, _)| *key >= scope)
    }

    /// Forgets the matches of the scopes at or inside `scope`.
    #[inline(always)]
    pub fn leave(&mut self, scope: ScopeKey) {
        if self.reaches(scope) {
            self.forget(scope);
        }
    }

    #[inline(never)]
    fn forget(&mut self, scope: ScopeKey) {
        while self.reaches(scope) {
            self.scopes.truncate(self.scopes.len() - 1);
        }
    }

    #[inline]
    pub fn last(&self) -> Option<&Match> {
        self.scopes.last().map(|(_, last)| last)
    }

    pub fn last_regex(&self) -> Option<Regex> {
        self.last().map(|last| last.regex.clone())
    }

    pub fn record(&mut self, scope: ScopeKey, regex: &Regex, subject: &Str, spans: &[usize]) {
        match self.scopes.last_mut() {
            Some((key, last)) if *key == scope => {
                if regex.blocks.is_some() || !Rc::ptr_eq(&last.regex.pattern, &regex.pattern) {
                    last.regex = regex.clone();
                }
                (last.subject, last.is_tainted) = (subject.clone(), self.taints_captures);
                copy_spans(spans, spans.len(), &mut last.spans);
            }
            _ => {
                self.leave(scope);
                let mut last = Match {
                    regex: regex.clone(),
                    subject: subject.clone(),
                    spans: Spans::new(),
                    is_tainted: self.taints_captures,
                };
                copy_spans(spans, spans.len(), &mut last.spans);
                self.scopes.push((scope, last));
            }
        }
    }
}

pub fn pattern_text(regex: &Opaque) -> Str {
    let Some(regex) = regex.get::<Regex>() else { return Str::default() };
    if regex.is_tainted {
        super::taint::note();
    }
    regex.pattern.text.clone()
}
