//! The parameters of a method or a block. Their slots are in the order of the fields here.

use std::cell::Cell;

use crate::value::ruby::{Symbol, sym};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    Required,
    Optional,
    Rest,
    RequiredKeyword,
    OptionalKeyword,
    KeywordRest,
    NoKeywords,
    Block,
}

impl ParameterKind {
    /// What `parameters` calls it.
    pub fn symbol(self) -> Symbol {
        match self {
            ParameterKind::Required => sym!("req"),
            ParameterKind::Optional => sym!("opt"),
            ParameterKind::Rest => sym!("rest"),
            ParameterKind::RequiredKeyword => sym!("keyreq"),
            ParameterKind::OptionalKeyword => sym!("key"),
            ParameterKind::KeywordRest => sym!("keyrest"),
            ParameterKind::NoKeywords => sym!("nokey"),
            ParameterKind::Block => sym!("block"),
        }
    }
}

/// How code takes arguments that do not fit its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// A method or a lambda raises.
    Strict,
    /// A proc drops those left over, and takes `nil` for those that are missing.
    Lenient,
}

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
    /// Keywords that land in its rest stay keywords when that is passed on, as `ruby2_keywords` asks.
    pub forwards_keywords: Cell<bool>,
    /// The number of parameters if all are plainly required, and otherwise more than any call has.
    pub exact: usize,
    /// What `parameters` reports: each kind and name.
    pub listed: Vec<(ParameterKind, Option<Symbol>)>,
}

impl Signature {
    pub const INEXACT: usize = usize::MAX;

    /// Counts the next parameter. One that the compiler named has no name to report.
    pub fn add(&mut self, kind: ParameterKind, name: Option<Symbol>) {
        match kind {
            ParameterKind::Required if self.optional > 0 || self.has_rest => self.trailing += 1,
            ParameterKind::Required => self.required += 1,
            ParameterKind::Optional => self.optional += 1,
            ParameterKind::Rest => self.has_rest = true,
            ParameterKind::RequiredKeyword | ParameterKind::OptionalKeyword => {
                self.keywords.extend(name.map(|name| (name, kind == ParameterKind::RequiredKeyword)))
            }
            ParameterKind::KeywordRest => self.keyword_rest = KeywordRest::Collected,
            ParameterKind::NoKeywords => self.keyword_rest = KeywordRest::Refused,
            ParameterKind::Block => {}
        }
        self.listed.push((kind, name.filter(|name| !name.name().starts_with('%'))));
    }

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

    /// The answer of `arity`.
    pub fn arity(&self, strictness: Strictness) -> i64 {
        let needs_keywords = self.keywords.iter().any(|(_, is_required)| *is_required);
        let fewest = (self.fewest() + usize::from(needs_keywords)) as i64;
        let allows_keywords = !self.keywords.is_empty() || self.keyword_rest == KeywordRest::Collected;
        let has_options = self.optional > 0 || allows_keywords && !needs_keywords;
        let is_open = self.has_rest || strictness == Strictness::Strict && has_options;
        if is_open { -fewest - 1 } else { fewest }
    }
}
