//! Everything in a pattern that starts with a parenthesis.

use super::{Block, GroupName, Piece, Previous, Reader, Usage};
use crate::runtime::Flow;
use crate::runtime::perl::regex::modifiers::Modifiers;
use crate::value::Str;

pub struct OpenGroup {
    /// Just after the parenthesis.
    pub position: usize,
    outer_modifiers: Modifiers,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Plain,
    Capture(usize),
    /// `(?|`: each branch numbers its groups from `first`.
    BranchReset {
        first: usize,
        highest: usize,
    },
    Conditional {
        branches_left: u8,
    },
    /// The assertion that a conditional tests.
    Condition,
}

/// What tells the engine of a change of modifiers, ended by `end`.
pub fn switches(old: Modifiers, new: Modifiers, end: char) -> String {
    let states = |modifiers: Modifiers| [modifiers.ignore_case, modifiers.multiline, modifiers.single_line];
    if states(old) == states(new) {
        return if end == ':' { "(?:".into() } else { String::new() };
    }
    let letters: String =
        "ims".chars().zip(states(new)).filter_map(|(letter, is_on)| is_on.then_some(letter)).collect();
    format!("(?^{letters}{end}")
}

impl Reader<'_> {
    fn begin(&mut self, position: usize, kind: Kind, opening: &str) {
        self.open_groups.push(OpenGroup { position, outer_modifiers: self.modifiers, kind });
        self.emit(opening, Previous::Nothing);
    }

    fn begin_capture(&mut self, position: usize, name: Option<Str>) {
        self.last_group += 1;
        self.syntax.group_count = self.syntax.group_count.max(self.last_group);
        if let Some(name) = name {
            match self.syntax.names.iter_mut().find(|(known, _)| *known == name) {
                Some((_, numbers)) if numbers.contains(&self.last_group) => {}
                Some((_, numbers)) => numbers.push(self.last_group),
                None => self.syntax.names.push((name, vec![self.last_group])),
            }
        }
        self.begin(position, Kind::Capture(self.last_group), "(");
    }

    pub(super) fn close_group(&mut self) -> Flow<()> {
        let Some(group) = self.open_groups.pop() else { return self.fail("Unmatched )") };
        match group.kind {
            Kind::Capture(number) => self.syntax.closing_order.push(number),
            Kind::BranchReset { highest, .. } => self.last_group = self.last_group.max(highest),
            _ => {}
        }
        self.modifiers = group.outer_modifiers;
        self.emit(")", if matches!(group.kind, Kind::Condition) { Previous::Nothing } else { Previous::Atom });
        Ok(())
    }

    pub(super) fn alternative(&mut self) -> Flow<()> {
        match self.open_groups.last_mut().map(|group| &mut group.kind) {
            Some(Kind::BranchReset { first, highest }) => {
                (*highest, self.last_group) = (self.last_group.max(*highest), *first)
            }
            Some(Kind::Conditional { branches_left: 0 }) => {
                return self.fail("Switch (?(condition)... contains too many branches");
            }
            Some(Kind::Conditional { branches_left }) => *branches_left -= 1,
            _ => {}
        }
        self.emit("|", Previous::Nothing);
        Ok(())
    }

    pub(super) fn open_group(&mut self) -> Flow<()> {
        let start = self.position;
        if self.accept("*") {
            return self.verb(start, Kind::Plain);
        }
        if self.accept("?") {
            return self.extension(start);
        }
        if self.modifiers.no_capture {
            self.begin(start, Kind::Plain, "(?:")
        } else {
            self.begin_capture(start, None)
        }
        Ok(())
    }

    fn lookaround(&mut self, start: usize, kind: Kind) -> bool {
        let Some(symbols) = ["=", "!", "<=", "<!"].into_iter().find(|symbols| self.accept(symbols)) else {
            return false;
        };
        self.syntax.has_lookbehind |= symbols.starts_with('<');
        self.begin(start, kind, &format!("(?{symbols}"));
        true
    }

    /// After `(?`.
    fn extension(&mut self, start: usize) -> Flow<()> {
        match (self.peek(), self.peek_at(1)) {
            (None, _) => return self.fail("Sequence (? incomplete"),
            _ if self.lookaround(start, Kind::Plain) => {}
            _ if self.accept(">") => self.begin(start, Kind::Plain, "(?>"),
            _ if self.accept("|") => self.begin(start, Kind::BranchReset { first: self.last_group, highest: 0 }, "(?|"),
            _ if self.accept("<") || self.accept("P<") => {
                self.group_name("(?<", ">").map(|name| self.begin_capture(start, Some(name)))?
            }
            _ if self.accept("'") => self.group_name("(?'", "'").map(|name| self.begin_capture(start, Some(name)))?,
            _ if self.accept("P=") => self.named_reference(Usage::Backreference, "?P=", ")")?,
            _ if self.accept("&") || self.accept("P>") => self.named_reference(Usage::Call, "(?&", ")")?,
            _ if self.accept("{") => {
                self.code_block(Block::Statement).map(|callout| self.emit(callout, Previous::Assertion))?
            }
            _ if self.accept("?{") => {
                self.code_block(Block::Pattern).map(|callout| self.emit(callout, Previous::Assertion))?
            }
            _ if self.accept("(") => return self.conditional(start),
            _ if self.accept("[") => return self.set_expression(),
            (Some(b'R' | b'0'..=b'9' | b'+'), _) | (Some(b'-'), Some(b'0'..=b'9')) => return self.numbered_call(),
            _ => return self.inline_modifiers(start),
        }
        Ok(())
    }

    fn group_name(&mut self, opening: &str, closing: &str) -> Flow<Str> {
        self.skip_blanks();
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii());
        if name.starts_with(|first: char| first.is_ascii_digit()) || name.is_empty() && self.peek().is_some() {
            self.position = self.position - name.chars().count() + 1;
            return self.fail("Group name must start with a non-digit word character");
        }
        self.skip_blanks();
        if !self.accept(closing) {
            return self.fail(format_args!("Sequence {opening}... not terminated"));
        }
        Ok(name.into())
    }

    pub(super) fn named_reference(&mut self, usage: Usage, opening: &str, closing: &str) -> Flow<()> {
        let group = GroupName::Name(self.group_name(opening, closing)?);
        self.push(Piece::Reference { usage, group, position: self.position - 1 }, Previous::Atom);
        Ok(())
    }

    pub(super) fn numbered_reference(&mut self, usage: Usage, number: usize) {
        self.push(
            Piece::Reference { usage, group: GroupName::Number(number), position: self.position },
            Previous::Atom,
        );
    }

    /// `(?R)`, `(?1)`, `(?-1)` or `(?+1)`
    fn numbered_call(&mut self) -> Flow<()> {
        let sign = ["+", "-", "R"].into_iter().find(|sign| self.accept(sign));
        let number = match (sign, self.number()) {
            (Some("R"), None) => Some(0),
            (Some("+"), Some(ahead @ 1..)) => Some(self.last_group + ahead),
            (Some("-"), Some(back @ 1..)) => (self.last_group + 1).checked_sub(back).filter(|number| *number > 0),
            (None, number) => number,
            _ => return self.fail("Illegal pattern"),
        };
        match (self.accept(")"), number) {
            (false, Some(0)) => return self.fail_unmarked("Sequence (?R) not terminated"),
            (false, _) => return self.fail("Expecting close bracket"),
            (_, None) => return self.fail("Reference to nonexistent group"),
            (_, Some(number)) => self.numbered_reference(Usage::Call, number),
        }
        Ok(())
    }

    /// Passes the rest of a block whose code was compiled with the program, and returns its callout.
    fn code_block(&mut self, block: Block) -> Flow<String> {
        let mut depth = 1;
        while depth > 0 {
            match self.next() {
                Some(b'\\') => _ = self.next(),
                Some(b'{') => depth += 1,
                Some(b'}') => depth -= 1,
                Some(_) => {}
                None => break,
            }
        }
        if !self.accept(")") {
            return self.fail_unmarked("Sequence (?{...}) not terminated with ')'");
        }
        self.syntax.blocks.push(block);
        Ok(format!("(?C\"{}\")", self.syntax.blocks.len() - 1))
    }

    /// After `(?(`.
    fn conditional(&mut self, start: usize) -> Flow<()> {
        let is_definition = self.accept("DEFINE");
        self.begin(start, Kind::Conditional { branches_left: u8::from(!is_definition) }, "");
        match self.peek() {
            _ if is_definition => self.emit("(?(DEFINE)", Previous::Nothing),
            _ if self.accept("?{") => {
                return self
                    .code_block(Block::Condition)
                    .map(|callout| self.emit(format!("(?(?={callout})"), Previous::Nothing));
            }
            Some(symbol @ (b'?' | b'*')) => {
                self.position += 1;
                self.emit("(?", Previous::Nothing);
                return match symbol {
                    b'*' => self.verb(start, Kind::Condition),
                    _ if self.lookaround(start, Kind::Condition) => Ok(()),
                    _ => self.fail("Unknown switch condition (?(...))"),
                };
            }
            _ if self.accept("<") => self.named_reference(Usage::Condition, "(?(<", ">")?,
            _ if self.accept("'") => self.named_reference(Usage::Condition, "(?('", "'")?,
            _ if self.accept("R&") => self.named_reference(Usage::RecursionCondition, "(?(R&", "")?,
            _ if self.accept("R") => match self.number() {
                Some(number @ 1..) => self.numbered_reference(Usage::RecursionCondition, number),
                _ => self.emit("(?(R)", Previous::Nothing),
            },
            Some(b'1'..=b'9') => {
                self.number().into_iter().for_each(|number| self.numbered_reference(Usage::Condition, number))
            }
            _ => {
                self.next();
                return self.fail("Unknown switch condition (?(...))");
            }
        }
        self.previous = Previous::Nothing;
        if self.next() == Some(b')') { Ok(()) } else { self.fail("Switch condition not recognized") }
    }

    /// After `(*`: a verb such as `(*SKIP)`, or an assertion that is spelt as a word.
    fn verb(&mut self, start: usize, kind: Kind) -> Flow<()> {
        let name = self.take_while(|byte| byte != b':' && byte != b')');
        let is_lookbehind = matches!(&*name, "plb" | "nlb" | "positive_lookbehind" | "negative_lookbehind");
        let is_lookahead = matches!(&*name, "pla" | "nla" | "positive_lookahead" | "negative_lookahead");
        let is_group = matches!(&*name, "atomic" | "sr" | "asr" | "script_run" | "atomic_script_run");
        if (is_lookbehind || is_lookahead || is_group) && self.accept(":") {
            self.syntax.has_lookbehind |= is_lookbehind;
            self.begin(start, kind, &format!("(*{name}:"));
            return Ok(());
        }
        let argument = self.take_while(|byte| byte != b')');
        match (self.accept(")"), &*name) {
            (false, _) => return self.fail("Unterminated verb pattern"),
            (_, "" | "MARK") if argument.len() < 2 => return self.fail("Verb pattern 'MARK' has a mandatory argument"),
            (_, "" | "MARK" | "ACCEPT" | "COMMIT" | "F" | "FAIL" | "PRUNE" | "SKIP" | "THEN") => {}
            _ if name.contains(char::is_uppercase) => return self.fail(format_args!("Unknown verb pattern '{name}'")),
            _ => return self.fail(format_args!("Unknown '(*...)' construct '{name}'")),
        }
        self.emit(format!("(*{name}{argument})"), Previous::Assertion);
        Ok(())
    }

    /// `(?i)`, `(?^x:` and their like.
    fn inline_modifiers(&mut self, start: usize) -> Flow<()> {
        let is_reset = self.accept("^");
        let (mut modifiers, mut is_on) = (if is_reset { Modifiers::default() } else { self.modifiers }, true);
        loop {
            let Some(letter) = self.next() else { return self.fail("Sequence (?... not terminated") };
            let is_repeated = self.text[start..self.position - 1].contains(&letter.into());
            match letter {
                b':' => break self.begin(start, Kind::Plain, &switches(self.modifiers, modifiers, ':')),
                b')' => break self.emit(switches(self.modifiers, modifiers, ')'), Previous::Nothing),
                b'-' if is_on && !is_reset => is_on = false,
                b'a' | b'd' | b'l' | b'u' if !is_on => {
                    return self.fail(format_args!(
                        "Regexp modifier \"{}\" may not appear after the \"-\"",
                        char::from(letter)
                    ));
                }
                b'o' | b'g' | b'c' => {
                    self.warn(format_args!("Useless (?{0}) - use /{0} modifier", char::from(letter)))?
                }
                _ if modifiers.set(letter, is_on, is_repeated) => {}
                _ => {
                    let sequence = self.slice(start..self.position);
                    return self.fail(format_args!("Sequence ({sequence}...) not recognized"));
                }
            }
        }
        self.modifiers = modifiers;
        Ok(())
    }
}
