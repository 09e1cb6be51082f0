//! `use VERSION`, and the rules for reading source that a recent version brings.

use std::rc::Rc;

use super::Parser;
use super::tokens::Rule;
use crate::runtime::perl::declarations::Declared;
use crate::runtime::perl::warnings::{Category, WarningBits};
use crate::runtime::perl::{features, versions};
use crate::runtime::{Features, Flow, Hints, Want};
use crate::value::Value;

impl Parser<'_> {
    pub(super) fn use_version(&mut self, version: &Value, is_use: bool) -> Flow<()> {
        self.end_statement()?;
        let checked = match self.overriding_glob(&"require".into()).and_then(|glob| glob.code()) {
            Some(replacement) => {
                self.here(|host| host.call(&replacement, std::slice::from_ref(version), Want::Void).map(drop))
            }
            None if is_use => self.here(|host| versions::require(host, version)),
            None => self.here(|host| versions::forbid(host, version)),
        };
        checked.or_else(|unwind| self.begin_failed(unwind.into_exception()?))?;
        self.note_declaration(self.build.span.start, || Declared::Requirement { version: version.clone(), is_use });
        if !is_use {
            return Ok(());
        }
        let minor = match versions::parts(version) {
            // The features of 5.10 came with this release before it.
            [_, 9, patch] if patch >= 5 => 10,
            [_, minor, _] => minor,
        };
        self.check_version_change(minor)?;
        for name in features::builtin_bundle(minor) {
            let glob = self.host.symbols.global(&format!("builtin::{name}"));
            self.scopes.declare_global(&format!("&{name}").into(), &glob);
        }
        let pragmas = Rc::make_mut(&mut self.pragmas);
        (pragmas.version, pragmas.features, pragmas.is_ascii_only) = (minor, Features::bundle(minor), minor >= 41);
        pragmas.hints = features::numbered(pragmas.hints, pragmas.features);
        for (_, stricture, explicit) in Hints::STRICTURES {
            if !pragmas.hints.contains(explicit) || minor >= 35 {
                pragmas.hints.set(stricture, minor >= 11);
            }
        }
        if minor >= 35 {
            pragmas.warnings = Some(WarningBits::all());
        }
        Ok(())
    }

    fn check_version_change(&mut self, minor: u32) -> Flow<()> {
        match (self.pragmas.version, minor) {
            (old, new) if old == new || old == 0 => Ok(()),
            (_, 39..) => self.fatal("use VERSION of 5.39 or above is not permitted while another use VERSION is in scope"),
            (39.., _) => self.fatal("use VERSION is not permitted while another use VERSION of 5.39 or above is in scope"),
            (11.., ..=10) => self.fatal("Downgrading a use VERSION declaration to below v5.11 is not permitted"),
            (..=9, _) => Ok(()),
            _ => self.warn(
                Category::DeprecatedSubsequentUseVersion,
                "Changing use VERSION while another use VERSION is in scope is deprecated, and will become fatal in Perl 5.46",
            ),
        }
    }

    /// Whether the tokens that have just been read need [another look](Self::apply_source_rules).
    #[inline]
    pub(super) fn has_source_rules(&self) -> bool {
        self.pragmas.is_ascii_only || !self.has_feature(Features::APOSTROPHE_AS_PACKAGE_SEPARATOR)
    }

    #[cold]
    pub(super) fn apply_source_rules(&mut self) -> Flow<()> {
        if !self.has_feature(Features::APOSTROPHE_AS_PACKAGE_SEPARATOR) {
            self.end_names_at_apostrophes();
        }
        if self.pragmas.is_ascii_only && !self.has_hint(Hints::UTF8) && self.outer_sources.is_empty() {
            self.check_ascii()
        } else {
            Ok(())
        }
    }

    /// The grammar takes `'` for a part of a name, as most code means it.
    fn end_names_at_apostrophes(&mut self) {
        for (index, token) in self.queue.iter().enumerate() {
            let is_name = matches!(token.rule, Rule::name | Rule::bareword | Rule::variable | Rule::method_name);
            // The quote of `$'` is the name itself.
            let shortest = if token.rule == Rule::variable { "$'".len() } else { 0 };
            if is_name && let Some(length) = self.spelling(*token).find('\'').map(|at| at.max(shortest)) {
                self.queue[index].end = self.queue[index].start + length;
                return self.queue.truncate(index + 1);
            }
        }
    }

    /// Looks at all that has just been read, comments and POD included.
    fn check_ascii(&mut self) -> Flow<()> {
        let start = self.source.position;
        let end = self.queue.back().map_or(start, |last| last.end.max(start));
        let Some(offset) = self.source.text()[start..end].iter().position(|byte| !byte.is_ascii()) else {
            return Ok(());
        };
        let (byte, place) = (self.source.text()[start + offset], self.place(start + offset));
        self.errors.push(format!(
            "Use of non-ASCII character 0x{byte:02X} illegal when 'use source::encoding \"ascii\"' is in effect {place}.\n"
        ));
        self.abort()
    }
}
