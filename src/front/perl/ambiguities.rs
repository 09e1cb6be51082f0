//! Warnings about source that could be read in two ways, and about `@_` in a sub that has a signature.

use super::Parser;
use super::tokens::Token;
use crate::optree::{Flags, OpCode, OpRef, descend};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;

impl Parser<'_> {
    /// `${time}`, which is a variable and calls nothing.
    pub(super) fn check_braced_name(&mut self, variable: Token) -> Flow<()> {
        let &[sigil, b'{', ..] = self.bytes(variable) else { return Ok(()) };
        if !self.outer_sources.is_empty() || !self.is_warning(Category::Ambiguous) {
            return Ok(());
        }
        let inside = self.source.shadow()[variable.start + 2..].trim_start();
        let after = inside.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
        let name = inside[..inside.len() - after.len()].to_owned();
        let subscript = match after.trim_start().as_bytes() {
            [b'}', ..] => "",
            [b'[', ..] => "[...]",
            [b'{', ..] if name != "sub" => "{...}",
            _ => return Ok(()),
        };
        if !self.is_keyword(&name) && (!subscript.is_empty() || self.known_sub(&name.as_str().into()).is_none()) {
            return Ok(());
        }
        let sigil = char::from(sigil);
        self.warn(
            Category::Ambiguous,
            format!("Ambiguous use of {sigil}{{{name}{subscript}}} resolved to {sigil}{name}{subscript}"),
        )
    }

    /// `rand + 3`, where the sign starts the operand.
    pub(super) fn check_sign_after(&mut self, function: &str) -> Flow<()> {
        let rest = self.source.upcoming();
        let is_joined = self.source.after_space() == self.source.position;
        let shown = match rest.as_bytes() {
            [b'-', b'-' | b'>', ..] | [b'+', b'+', ..] => return Ok(()),
            [b'-', letter, next, ..] if letter.is_ascii_alphabetic() && !next.is_ascii_alphanumeric() => return Ok(()),
            [b'-', ..] if is_joined => {
                rest.split(|next: char| !next.is_ascii_alphanumeric() && !"_-".contains(next)).next()
            }
            [b'+' | b'-', next, ..] if is_joined || next.is_ascii_whitespace() => None,
            _ => return Ok(()),
        };
        let message =
            format!("Warning: Use of \"{function}{}\" without parentheses is ambiguous", shown.unwrap_or_default());
        self.warn_by_default(Category::Ambiguous, message)
    }

    /// `foo *bar`, where a bareword follows an operator that could be its sigil.
    pub(super) fn check_operator_before(&mut self, word: &str) -> Flow<()> {
        let before = &self.source.text()[..self.source.position];
        let Some([.., earlier, symbol @ (b'*' | b'%' | b'&')]) = before.strip_suffix(word.as_bytes()) else {
            return Ok(());
        };
        if earlier == symbol || self.previous_start + 1 != self.last_start {
            return Ok(());
        }
        let symbol = char::from(*symbol);
        self.warn_by_default(Category::Ambiguous, format!("Operator or semicolon missing before {symbol}{word}"))?;
        self.warn_by_default(Category::Ambiguous, format!("Ambiguous use of {symbol} resolved as operator {symbol}"))
    }

    /// Warns of each use of `@_` under `op`. `user` is the nearest op above it that does anything.
    pub(super) fn check_arguments_unused(&mut self, op: OpRef, user: OpRef) -> Flow<()> {
        let is_array = op.is(OpCode::Rv2Av) && op.named_glob().is_some_and(|glob| glob.is(&self.host.globals.topic));
        let is_handed_on = op.has(Flags::SHARES_ARGUMENTS)
            || op.is(OpCode::Goto) && op.kids().first().is_some_and(|target| target.is(OpCode::Rv2Cv));
        if is_array || is_handed_on {
            let usage = if is_handed_on || op.has(Flags::IMPLIED) { "Implicit use" } else { "Use" };
            let operation = if is_handed_on { op } else { user }.code().wording();
            let message = format!("{usage} of @_ in {operation} with signatured subroutine is experimental");
            let category = Category::ExperimentalArgsArrayWithSignatures;
            self.at(op.site.get(), |host| crate::runtime::perl::warnings::warn_by_default(host, category, message))?;
        }
        let user = if op.is(OpCode::Null) { user } else { op };
        descend(|| op.kids().iter().try_for_each(|kid| self.check_arguments_unused(kid, user)))
    }
}
