//! Regular expressions.

use crate::runtime::ScopeKey;
use crate::value::{Glob, Opaque, Str};

/// The last successful match of each running scope that has had one, innermost last.
#[derive(Default)]
pub struct Matches {
    scopes: Vec<(ScopeKey, ())>,
}

impl Matches {
    /// Whether a scope at or inside `scope` has matched.
    #[inline(always)]
    pub fn reaches(&self, scope: ScopeKey) -> bool {
        self.scopes.last().is_some_and(|(key, _)| *key >= scope)
    }

    /// Forgets the matches of the scopes at or inside `scope`.
    pub fn leave(&mut self, scope: ScopeKey) {
        while self.reaches(scope) {
            self.scopes.pop();
        }
    }
}

pub fn pattern_text(_: &Opaque) -> Str {
    Str::default()
}

pub fn install_variables(_: &Glob) {}
