//! The parameters of a method or a block. Their slots are in the order of the fields here.

use crate::value::ruby::Symbol;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum KeywordRest {
    #[default]
    Absent,
    Collected,
    /// `**nil`
    Refused,
}

#[derive(Clone, Default)]
pub struct Signature {
    pub required: usize,
    pub optional: usize,
    pub has_rest: bool,
    /// Required parameters that follow the optional ones or the rest.
    pub trailing: usize,
    /// Each keyword, and whether it is required.
    pub keywords: Vec<(Symbol, bool)>,
    pub keyword_rest: KeywordRest,
    /// As a proc, it takes a lone array apart.
    pub spreads: bool,
    /// As a proc, it takes several arguments as one array. The library's `|item|` blocks do.
    pub gathers: bool,
    /// Its first local is `several`, which is then true.
    pub notes_gathering: bool,
    /// The number of parameters if all are plainly required, and otherwise more than any call has.
    pub exact: usize,
    /// What `parameters` reports: each kind and name.
    pub listed: Vec<(&'static str, Option<Symbol>)>,
}

impl Signature {
    pub const INEXACT: usize = usize::MAX;

    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest != KeywordRest::Absent
    }

    pub fn fewest(&self) -> usize {
        self.required + self.trailing
    }

    pub fn most(&self) -> Option<usize> {
        (!self.has_rest).then_some(self.fewest() + self.optional)
    }

    /// Whether so many positional arguments and these keywords all have their own parameter, and lack none.
    pub fn fits(&self, count: usize, names: &[Symbol]) -> bool {
        (self.fewest()..=self.most().unwrap_or(count)).contains(&count)
            && self.keyword_rest == KeywordRest::Absent
            && names.iter().all(|name| self.keywords.iter().any(|(keyword, _)| keyword == name))
            && self.keywords.iter().all(|(keyword, is_required)| !is_required || names.contains(keyword))
    }

    /// The answer of `arity`. Only a method or a lambda is strict.
    pub fn arity(&self, is_strict: bool) -> i64 {
        let needs_keywords = self.keywords.iter().any(|(_, is_required)| *is_required);
        let fewest = (self.fewest() + usize::from(needs_keywords)) as i64;
        let allows_keywords = !self.keywords.is_empty() || self.keyword_rest == KeywordRest::Collected;
        let is_open = self.has_rest || is_strict && (self.optional > 0 || allows_keywords && !needs_keywords);
        if is_open { -fewest - 1 } else { fewest }
    }
}
