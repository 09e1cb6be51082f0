//! Warnings about likely slips of the pen, which show in how the source is spelt.

use super::Parser;
use super::lint::container_name;
use super::tokens::Token;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

impl Parser<'_> {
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

    /// A bareword in lower case that is taken as a string.
    pub(super) fn check_unquoted_string(&mut self, word: &Str) -> Flow<()> {
        let is_negated = self.source.text()[..self.last_start].ends_with(b"-");
        if word.bytes().iter().all(u8::is_ascii_lowercase)
            && !is_negated
            && self.host.symbols.find_class(word).is_none()
        {
            self.warn(
                Category::Reserved,
                format_args!("Unquoted string \"{word}\" may clash with future reserved word"),
            )?;
        }
        Ok(())
    }

    /// `$matrix[1, 2]`, whose subscript starts at `start` and has just ended.
    pub(super) fn check_list_as_index(&mut self, array: OpRef, start: usize) -> Flow<()> {
        let subscript = &self.source.shadow()[start..self.source.position];
        let is_simple = |next: char| next.is_ascii_alphanumeric() || "[_$ ".contains(next);
        let has_early_comma = subscript.trim_start_matches(is_simple).starts_with(',');
        match container_name(array) {
            Some(name) if has_early_comma => {
                self.warn(Category::Syntax, format!("Multidimensional syntax ${name}{subscript} not supported"))
            }
            _ => Ok(()),
        }
    }

    /// `"user@example.com"` and `"$name's"`, which interpolate more than was meant.
    pub(super) fn check_interpolation(&mut self, variable: Token) -> Flow<()> {
        let name = self.text(variable);
        let bare = name.slice(1..name.len());
        if !bare.bytes().first().is_some_and(u8::is_ascii_alphabetic) {
            return Ok(());
        }
        if let Some(quote) = name.bytes().iter().position(|byte| *byte == b'\'') {
            let (before, after) = (name.slice(0..quote), name.slice(quote + 1..name.len()));
            self.warn(Category::Syntax, "Old package separator used in string")?;
            return self.warn(Category::Syntax, format_args!("\t(Did you mean \"{before}\\'{after}\" instead?)\n"));
        }
        let is_array = name.bytes()[0] == b'@' && !self.source.shadow()[variable.end..].starts_with('{');
        if is_array && self.is_warning(Category::Ambiguous) && self.find_declared(b'@', &bare).is_none() {
            let glob = self.host.symbols.find_glob(&bare, &self.pragmas.package);
            if glob.is_none_or(|glob| glob.slots().array.borrow().is_none() && !glob.is_imported(b'@')) {
                self.warn(Category::Ambiguous, format_args!("Possible unintended interpolation of {name} in string"))?;
            }
        }
        Ok(())
    }

    /// `open FILE || die`, where the `||` applies to the handle.
    pub(super) fn check_open_precedence(&mut self) -> Flow<()> {
        let rest = self.rest_of_line().trim_start();
        let after = rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
        if after.len() < rest.len() && after.trim_start().starts_with("||") {
            let handle = rest[..rest.len() - after.len()].to_owned();
            let message = format!("Precedence problem: open {handle} should be open({handle})");
            self.warn_by_default(Category::Precedence, message)?;
        }
        Ok(())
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
