//! `(?[ ])`, which combines sets of characters with operators.

use super::Reader;
use super::escapes::Escaped;
use crate::runtime::Flow;
use crate::runtime::perl::regex::modifiers::{Charset, Modifiers};
use crate::runtime::perl::regex::sets::Set;

const SYNTAX_ERROR: &str = "Syntax error in (?[...])";

/// Each operator nests the set one deeper, and `^` doubles it.
const OPERATOR_LIMIT: usize = 200;
const DIFFERENCE_LIMIT: usize = 12;

impl Reader<'_> {
    /// After `(?[`.
    pub(super) fn set_expression(&mut self) -> Flow<Set> {
        self.facts.implies_unicode = true;
        let set = self.nested(|reader| {
            let charset =
                if reader.modifiers.charset == Charset::Depends { Charset::Unicode } else { reader.modifiers.charset };
            reader.modifiers =
                Modifiers { extended: true, extended_classes: true, is_strict: true, charset, ..reader.modifiers };
            reader.set_sum(&mut 0)
        })?;
        match self.next() {
            Some(b']') if self.accept(")") => Ok(set),
            Some(b']') => self.fail("Unexpected ']' with no following ')' in (?[..."),
            Some(b')') => self.fail("Unexpected ')'"),
            _ => self.fail(SYNTAX_ERROR),
        }
    }

    /// `differences` counts the `^` operators of the whole expression.
    fn set_sum(&mut self, differences: &mut usize) -> Flow<Set> {
        let mut set = self.set_product(differences)?;
        for count in 0.. {
            let Some(operator) = self.peek().filter(|next| b"+|-^".contains(next)) else { break };
            *differences += usize::from(operator == b'^');
            if count > OPERATOR_LIMIT || *differences > DIFFERENCE_LIMIT {
                return self.fail("Too many operators in (?[...])");
            }
            self.position += 1;
            let other = self.set_product(differences)?;
            set = match operator {
                b'-' => set.and(other.negated()),
                b'^' => set.clone().and(other.clone().negated()).or(other.and(set.negated())),
                _ => set.or(other),
            };
        }
        match self.peek() {
            None | Some(b']' | b')') => Ok(set),
            Some(b'(') => self.fail_at(self.position + 1, "Unexpected '(' with no preceding operator"),
            _ => self.set_operand(differences).and_then(|_| self.fail("Operand with no preceding operator")),
        }
    }

    fn set_product(&mut self, differences: &mut usize) -> Flow<Set> {
        let mut set = self.set_operand(differences)?;
        while self.skip_ignored()? && self.accept("&") {
            set = set.and(self.set_operand(differences)?);
        }
        Ok(set)
    }

    fn set_operand(&mut self, differences: &mut usize) -> Flow<Set> {
        self.skip_ignored()?;
        let start = self.position;
        match self.next() {
            Some(b'[') if self.posix_shape().is_none() => {
                if !self.text[self.position..].iter().skip(1).any(|code| *code == u32::from(b']')) {
                    return self.fail_at(usize::MAX, SYNTAX_ERROR);
                }
                self.members().map(|members| self.set_of(members))
            }
            Some(b'\\' | b'[') => {
                self.position = start;
                match self.class_item(start).and_then(|item| self.single(item))? {
                    Escaped::Character(code) => Ok(self.listed(vec![code..=code])),
                    Escaped::Set(set) => Ok(set),
                    Escaped::Characters(_) => self.fail(SYNTAX_ERROR),
                }
            }
            Some(b'!') => self.nested(|reader| reader.set_operand(differences)).map(Set::negated),
            Some(b'(') if self.is_at("?") && !self.is_at("?(") => self.nested(Self::interpolated_set),
            Some(b'(') => {
                if self.skip_ignored()? && self.accept(")") {
                    return self.fail("Incomplete expression within '(?[ ])'");
                }
                let set = self.nested(|reader| reader.set_sum(differences))?;
                if self.accept(")") { Ok(set) } else { self.fail("Unmatched (") }
            }
            Some(b']') => self.fail_at(start, "Incomplete expression within '(?[ ])'"),
            Some(b')') => self.fail("Unexpected ')'"),
            Some(operator @ (b'+' | b'|' | b'-' | b'^' | b'&')) => self
                .fail(format_args!("Unexpected binary operator '{}' with no preceding operand", char::from(operator))),
            Some(_) => self.fail("Unexpected character"),
            None => self.fail(SYNTAX_ERROR),
        }
    }

    /// At the `?` of `(?^u:(?[ ]))`, which is how a compiled set expression is interpolated.
    fn interpolated_set(&mut self) -> Flow<Set> {
        self.position += 1;
        if self.accept("[") {
            return self.set_expression();
        }
        self.modifiers = self.inline_modifiers(self.position - 1)?;
        if !(self.accept(":") && self.skip_ignored()? && self.accept("(") && self.is_at("?")) {
            return self.fail("Expecting interpolated extended charclass");
        }
        let set = self.nested(Self::interpolated_set)?;
        self.skip_ignored()?;
        if self.accept(")") { Ok(set) } else { self.fail("Expecting interpolated extended charclass") }
    }
}
