//! Bracketed character classes, and the `(?[ ])` expressions that combine them.

use super::escapes::Escaped;
use super::{Piece, Previous, Reader};
use crate::runtime::perl::regex::classes::{self, Member, Set};
use crate::runtime::{Flow, limits};

fn range(first: u32, last: u32) -> Member {
    Set::Ranges(vec![first..=last]).into()
}

impl Reader<'_> {
    pub(super) fn class(&mut self, members: Vec<Member>, is_negated: bool) {
        self.push(Piece::Class { members, is_negated }, Previous::Atom);
    }

    fn skip_class_blanks(&mut self) {
        if self.modifiers.extended_classes {
            self.skip_blanks();
        }
    }

    /// After `[`.
    pub(super) fn bracketed_class(&mut self) -> Flow<()> {
        let (start, mut members) = (self.position, Vec::new());
        self.skip_class_blanks();
        let is_negated = self.accept("^");
        loop {
            self.skip_class_blanks();
            if !members.is_empty() && self.accept("]") {
                self.class(members, is_negated);
                return Ok(());
            }
            self.class_members(start, &mut members)?;
        }
    }

    /// One character, set or range.
    fn class_members(&mut self, class_start: usize, members: &mut Vec<Member>) -> Flow<()> {
        let start = self.position;
        let first = self.class_item(class_start)?;
        self.skip_class_blanks();
        let is_range = self.peek_at(1).is_some_and(|next| next != b']') && self.accept("-");
        self.skip_class_blanks();
        let last =
            (is_range && matches!(first, Escaped::Character(_))).then(|| self.class_item(class_start)).transpose()?;
        let as_member = |item| match item {
            Escaped::Character(code) => range(code, code),
            Escaped::Set(member) => member,
        };
        match (first, last) {
            (Escaped::Character(first), Some(Escaped::Character(last))) if first <= last => {
                members.push(range(first, last))
            }
            (_, Some(Escaped::Character(_))) => {
                let spelling = self.slice(start..self.position);
                return self.fail(format_args!("Invalid [] range \"{spelling}\""));
            }
            (first, last) if is_range => {
                let spelling = self.slice(start..self.position);
                self.warn(format_args!("False [] range \"{spelling}\""))?;
                members.extend([first, Escaped::Character(b'-'.into())].into_iter().chain(last).map(as_member));
            }
            (only, _) => members.push(as_member(only)),
        }
        Ok(())
    }

    fn class_item(&mut self, class_start: usize) -> Flow<Escaped> {
        let item = match (self.next(), self.peek()) {
            (None, _) | (Some(b'\\'), None) => {
                self.position = class_start;
                return self.fail("Unmatched [");
            }
            (Some(b'\\'), Some(letter)) => {
                self.position += 1;
                self.common_escape(letter, " in character class")?
            }
            (Some(b'['), Some(b':')) => self.posix_class()?.map_or(Escaped::Character(b'['.into()), Escaped::Set),
            _ => Escaped::Character(self.text[self.position - 1]),
        };
        self.syntax.implies_unicode |= matches!(item, Escaped::Character(0x100..));
        Ok(item)
    }

    /// `:name:]`, if that comes next.
    fn posix_class(&mut self) -> Flow<Option<Member>> {
        let start = self.position;
        self.position += 1;
        let is_negated = self.accept("^");
        let name = self.take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        if name.len() < 3 || !self.accept(":]") {
            self.position = start;
            return Ok(None);
        }
        match classes::named(&name, self.modifiers.ignore_case) {
            Some(class) => Ok(Some(self.named_set(class, is_negated))),
            None => self.fail(format_args!("POSIX class [:{}{name}:] unknown", if is_negated { "^" } else { "" })),
        }
    }

    /// After `(?[`. Each operation becomes a group that matches one character, by way of lookahead.
    pub(super) fn set_expression(&mut self) -> Flow<()> {
        let outer = self.modifiers;
        (self.modifiers.extended, self.modifiers.extended_classes, self.syntax.implies_unicode) = (true, true, true);
        self.set_operations(b"+|-^", 0)?;
        self.modifiers = outer;
        if self.accept("])") { Ok(()) } else { self.fail("Syntax error in (?[...])") }
    }

    /// A run of operands joined by any of `operators`. `&` binds tighter than the others.
    fn set_operations(&mut self, operators: &[u8], depth: usize) -> Flow<()> {
        let operand = |reader: &mut Self| {
            if operators == b"&" { reader.set_operand(depth) } else { reader.set_operations(b"&", depth) }
        };
        let start = self.syntax.pieces.len();
        operand(self)?;
        while self.skip_ignored()?
            && let Some(operator) = self.peek().filter(|next| operators.contains(next))
        {
            let [before, between, after] = match operator {
                b'&' => ["(?:(?=", ")", ")"],
                b'-' => ["(?:(?=", ")(?!", ")(?s:.))"],
                b'^' => return self.fail("perlite does not support ^ in (?[...])"),
                _ => ["(?:", "|", ")"],
            };
            self.position += 1;
            self.syntax.pieces.insert(start, Piece::Verbatim(before.into()));
            self.emit(between, Previous::Nothing);
            operand(self)?;
            self.emit(after, Previous::Atom);
        }
        Ok(())
    }

    fn set_operand(&mut self, depth: usize) -> Flow<()> {
        self.skip_ignored()?;
        match (self.peek(), self.peek_at(1)) {
            _ if depth > limits::NESTING / 10 => self.fail("Too many nested open parens"),
            (Some(b'\\'), _) | (Some(b'['), Some(b':')) => match self.class_item(self.position)? {
                Escaped::Character(code) => Ok(range(code, code)),
                Escaped::Set(member) => Ok(member),
            }
            .map(|member| self.class(vec![member], false)),
            _ if self.accept("[") => self.bracketed_class(),
            _ if self.accept("!") => {
                self.emit("(?:(?!", Previous::Nothing);
                self.set_operand(depth + 1).map(|()| self.emit(")(?s:.))", Previous::Atom))
            }
            _ if self.accept("(") => {
                self.set_operations(b"+|-^", depth + 1)?;
                if self.accept(")") { Ok(()) } else { self.fail("Unmatched (") }
            }
            _ => self.fail("Incomplete expression within '(?[ ])'"),
        }
    }
}
