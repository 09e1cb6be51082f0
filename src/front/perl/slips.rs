//! Warnings about likely slips of the pen, which show in how the source is spelt.

use super::Parser;
use super::lint::container_name;
use super::tokens::Token;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::{self, Category};
use crate::value::Str;

impl Parser<'_> {
    fn is_warning(&self, category: Category) -> bool {
        warnings::is_on(self.host, &self.pragmas, category, false)
    }

    fn rest_of_line(&self) -> &str {
        &self.source.shadow()[self.source.position..self.source.next_line(self.source.position)]
    }

    /// `print (1 + 2) * 3`, where the parentheses hold all the arguments.
    pub(super) fn check_space_before_arguments(&mut self, function: &str) -> Flow<()> {
        let Some(rest) = self.rest_of_line().strip_prefix(" (") else { return Ok(()) };
        let mut depth = 1;
        let after = rest.split_once(|next| {
            depth += i32::from(next == '(') - i32::from(next == ')');
            depth == 0
        });
        if after.is_some_and(|(_, after)| after.trim_start().starts_with(|next| !";&/|})]oaiuwef!=#".contains(next))) {
            self.warn(Category::Syntax, format_args!("{function} (...) interpreted as function"))?;
        }
        Ok(())
    }

    /// `my $x, $y = ...`, which declares only the first.
    pub(super) fn check_lone_declaration(&mut self, declarator: &str, declared: OpRef) -> Flow<()> {
        if declared.has(Flags::PARENS) || !self.source.shadow()[self.source.position..].starts_with(',') {
            return Ok(());
        }
        let is_variable = |item: &str| {
            item.trim()
                .strip_prefix(['$', '@', '%'])
                .is_some_and(|name| name.chars().all(|next| next == '_' || next.is_alphanumeric()))
        };
        let others = self.rest_of_line()[1..].split_once(['=', ';']);
        if others.is_some_and(|(others, _)| others.split(',').all(is_variable)) {
            self.warn(Category::Parenthesis, format_args!("Parentheses missing around \"{declarator}\" list"))?;
        }
        Ok(())
    }

    /// `$x =- 1`
    pub(super) fn check_reversed_operator(&mut self, assignment: Token) -> Flow<()> {
        match self.source.text()[assignment.end..] {
            [symbol @ (b'+' | b'-' | b'*' | b'%' | b'.' | b'&'), b' ', ..] => {
                self.warn(Category::Syntax, format_args!("Reversed {}= operator", char::from(symbol)))
            }
            _ => Ok(()),
        }
    }

    /// A built-in function is called, where the package has a sub of the same name.
    pub(super) fn check_shadowed_sub(&mut self, name: &Str) -> Flow<()> {
        if self.is_warning(Category::Ambiguous) && self.known_sub(name).is_some_and(|sub| !sub.label().is_method) {
            self.warn(
                Category::Ambiguous,
                format_args!("Ambiguous call resolved as CORE::{name}(), qualify as such or use &"),
            )?;
        }
        Ok(())
    }

    /// A function whose arguments make it do nothing, or not what was meant.
    pub(super) fn check_arguments(&mut self, function: OpCode, arguments: &[OpRef]) -> Flow<()> {
        let message = match (function, arguments) {
            (OpCode::Push | OpCode::Unshift, [_]) => {
                format!("Useless use of {} with no values", function.info().description)
            }
            (OpCode::Length, &[container]) if Self::is_aggregate(container) => {
                let is_array = matches!(container.code(), OpCode::PadAv | OpCode::Rv2Av);
                let (sigil, keys, kind) = if is_array { ('@', "", "array") } else { ('%', "keys ", "hash") };
                let name = container_name(container).unwrap_or_else(|| kind.into());
                format!("length() used on {sigil}{name} (did you mean \"scalar({keys}{sigil}{name})\"?)")
            }
            _ => return Ok(()),
        };
        self.warn(Category::Syntax, message)
    }

    /// A statement after an `exec` runs only if that fails, so it should be one that reports the failure.
    pub(super) fn check_after_exec(&mut self, previous: OpRef, following: &[OpRef]) -> Flow<()> {
        let reports = |op: &OpRef| matches!(op.code(), OpCode::Die | OpCode::Warn | OpCode::Exit);
        if previous.is(OpCode::Exec) && !following.iter().any(reports) {
            self.warn_at(following[0].site.get(), Category::Exec, "Statement unlikely to be reached".into())?;
            self.warn_at(
                following[0].site.get(),
                Category::Exec,
                "\t(Maybe you meant system() when you said exec()?)\n".into(),
            )?;
        }
        Ok(())
    }
}
