//! Warnings about source that could be read in two ways.

use crate::front::perl::Parser;
use crate::front::perl::tokens::Token;
use crate::optree::{OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

impl Parser<'_> {
    /// `${time}`, which is a variable and calls nothing.
    pub fn check_braced_name(&mut self, variable: Token) -> Flow<()> {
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
    pub fn check_sign_after(&mut self, function: &str) -> Flow<()> {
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
    pub fn check_operator_before(&mut self, word: &str) -> Flow<()> {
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

    /// `$x =- 1`
    pub fn check_reversed_operator(&mut self, assignment: Token) -> Flow<()> {
        match self.source.text()[assignment.end..] {
            [symbol @ (b'+' | b'-' | b'*' | b'%' | b'.' | b'&'), b' ', ..] => {
                self.warn(Category::Syntax, format_args!("Reversed {}= operator", char::from(symbol)))
            }
            _ => Ok(()),
        }
    }

    /// A built-in function is called, where the package has a sub of the same name.
    pub fn check_shadowed_sub(&mut self, name: &Str) -> Flow<()> {
        if self.is_warning(Category::Ambiguous) && self.known_sub(name).is_some_and(|sub| !sub.label().is_method) {
            self.warn(
                Category::Ambiguous,
                format_args!("Ambiguous call resolved as CORE::{name}(), qualify as such or use &"),
            )?;
        }
        Ok(())
    }

    /// A bareword in lower case that is taken as a string.
    pub fn check_unquoted_string(&mut self, word: &Str) -> Flow<()> {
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

    /// `$[ < 5.008`, where the version was meant.
    pub fn check_array_base(&mut self, operator: Token, operands: [OpRef; 2]) -> Flow<()> {
        let is_base = |op: OpRef| op.is(OpCode::Rv2Sv) && op.named_glob().is_some_and(|glob| glob.name == *"[");
        let is_mistake = |[one, other]: [OpRef; 2]| is_base(one) && other.is(OpCode::Const);
        if matches!(self.bytes(operator), [b'<' | b'>'] | [b'<' | b'>', b'='])
            && (is_mistake(operands) || is_mistake([operands[1], operands[0]]))
        {
            let comparison = self.comparison(operator).code().info().description;
            self.warn(Category::Syntax, format_args!("$[ used in {comparison} (did you mean $] ?)"))?;
        }
        Ok(())
    }

    /// `"user@example.com"` and `"$name's"`, which interpolate more than was meant.
    pub fn check_interpolation(&mut self, variable: Token) -> Flow<()> {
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
        // `caller` fills this one, so it is there from the start.
        if is_array
            && bare != *"DB::args"
            && self.is_warning(Category::Ambiguous)
            && self.find_declared(b'@', &bare).is_none()
        {
            let glob = self.host.symbols.find_glob(&bare, &self.pragmas.package);
            if glob.is_none_or(|glob| glob.slots().array.borrow().is_none() && !glob.is_imported(b'@')) {
                self.warn(Category::Ambiguous, format_args!("Possible unintended interpolation of {name} in string"))?;
            }
        }
        Ok(())
    }
}
