//! Warnings about malformed prototypes, and about calls that come before the prototype is known.

use super::PendingWarning;
use crate::front::perl::Parser;
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::value::{Glob, Label, Str};

impl Parser<'_> {
    /// Notes a call of a sub that may yet turn out to have a prototype.
    pub fn note_early_call(&mut self, glob: &Glob) {
        if self.is_warning(Category::Prototype) {
            self.early_calls.push(PendingWarning(self.new_site(self.line()), glob.clone()));
        }
    }

    pub fn report_early_calls(&mut self, mut calls: Vec<PendingWarning<Glob>>) -> Flow<()> {
        calls.retain(|PendingWarning(_, glob)| glob.code().is_some_and(|sub| sub.label().prototype.is_some()));
        calls.into_iter().try_for_each(|call| self.report_early_call(call))
    }

    /// A sub is checked when it ends, and by then only its own prototype has become known.
    pub fn report_early_recursion(&mut self, mut calls: Vec<PendingWarning<Glob>>, sub: &Label) -> Flow<()> {
        calls.retain(|PendingWarning(_, glob)| {
            sub.prototype.is_some() && glob.name == sub.name && glob.package == sub.package
        });
        calls.into_iter().try_for_each(|call| self.report_early_call(call))
    }

    fn report_early_call(&mut self, PendingWarning(site, glob): PendingWarning<Glob>) -> Flow<()> {
        self.warn_at(site, Category::Prototype, format!("{}() called too early to check prototype", glob.full_name()))
    }

    pub fn check_prototype(&mut self, name: &Str, prototype: &Str) -> Flow<()> {
        let plain: String = prototype.to_string().split_whitespace().collect();
        let greedy = plain.char_indices().find(|(at, sigil)| {
            "@%".contains(*sigil) && !plain[..*at].ends_with('\\') && plain[..*at].rfind('[') <= plain[..*at].rfind(']')
        });
        let after_topic = plain.split('_').skip(1).any(|rest| rest.starts_with(|next| !";@%".contains(next)));
        let problems = [
            greedy.filter(|(at, _)| at + 1 < plain.len()).map(|(_, sigil)| format!("Prototype after '{sigil}'")),
            (plain.rfind('[') > plain.rfind(']')).then(|| "Missing ']' in prototype".into()),
            plain.contains(|other| !"$@%*;[]&\\_+".contains(other)).then(|| "Illegal character in prototype".into()),
            after_topic.then(|| "Illegal character after '_' in prototype".into()),
        ];

        problems.into_iter().flatten().try_for_each(|problem| {
            self.warn(Category::Illegalproto, format_args!("{problem} for {name} : {prototype}"))
        })
    }
}
