//! The operators that take a pattern, which may be put together anew each time that one runs.

use std::cell::{Cell, OnceCell, RefCell};

use super::{Modifiers, Pattern, Regex};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::{convert, overload};
use crate::runtime::{Flow, Host};
use crate::value::{Code, Scalar, Str, Value};

pub enum Part {
    Text(Str),
    /// The next operand.
    Operand,
    /// A code block with this source, whose closure is the next operand.
    Block(Str),
}

pub struct Template {
    pub parts: Vec<Part>,
    pub modifiers: Modifiers,
    /// The pattern is constant, or has `/o`.
    pub is_compiled_once: bool,
    pub last: RefCell<Option<Regex>>,
}

impl Template {
    pub fn operand_count(&self) -> usize {
        self.parts.iter().filter(|part| !matches!(part, Part::Text(_))).count()
    }

    /// The regex for these direct operands.
    #[inline]
    pub fn regex(&self, host: &mut dyn Host, operands: &[Value]) -> Flow<Regex> {
        if self.is_compiled_once
            && let Some(regex) = &*self.last.borrow()
        {
            return Ok(regex.clone());
        }
        let regex = match (self.parts.as_slice(), operands) {
            ([Part::Operand], [only]) => match regex_in(host, only)? {
                Some(regex) if !self.is_compiled_once => return Ok(regex),
                Some(regex) => regex,
                None => operand_text(host, only).and_then(|source| self.compile(host, &source, Vec::new()))?,
            },
            _ => self.assemble(host, operands)?,
        };
        self.last.replace(Some(regex.clone()));
        Ok(regex)
    }

    fn assemble(&self, host: &mut dyn Host, operands: &[Value]) -> Flow<Regex> {
        let (mut source, mut blocks, mut operands) = (Str::with_capacity(64), Vec::new(), operands.iter());
        for part in &self.parts {
            let operand = if matches!(part, Part::Text(_)) { None } else { operands.next() };
            match (part, operand.unwrap_or(Value::UNDEF)) {
                (Part::Block(text), Value::CodeRef(code)) => {
                    source.push(text);
                    blocks.push(code.clone());
                }
                (Part::Text(text) | Part::Block(text), _) => source.push(text),
                (Part::Operand, operand) => match regex_in(host, operand)? {
                    Some(regex) => {
                        source.push(&regex.pattern.text);
                        blocks.extend(regex.blocks.iter().flat_map(|blocks| blocks.iter().cloned()));
                    }
                    None => convert::append(host, &mut source, operand)?,
                },
            }
        }
        self.compile(host, &source, blocks)
    }

    fn compile(&self, host: &mut dyn Host, source: &Str, blocks: Vec<Code>) -> Flow<Regex> {
        let is_same =
            |last: &Regex| last.pattern.source.is_wide() == source.is_wide() && last.pattern.source == *source;
        let last = self.last.borrow().as_ref().filter(|last| is_same(last)).map(|last| last.pattern.clone());
        let pattern = last.map_or_else(|| Pattern::compile(host, source, self.modifiers), Ok)?;
        match pattern.syntax.blocks.len() {
            0 => Ok(pattern.into()),
            count if count == blocks.len() => Ok(Regex { pattern, blocks: Some(blocks.into()) }),
            _ if host.site().pragmas.hint("re_eval").is_some() => {
                fail!(host, "perlite does not support code blocks in the run-time text of regex m/{source}/")
            }
            _ => fail!(host, "Eval-group not allowed at runtime, use re 'eval' in regex m/{source}/"),
        }
    }
}

/// The regex that an operand stands for, unless it is to be read as text.
#[inline]
fn regex_in(host: &mut dyn Host, operand: &Value) -> Flow<Option<Regex>> {
    if !operand.referent().is_some_and(overload::may_apply) {
        return Ok(Regex::of(operand));
    }
    match overload::unary(host, "qr", operand)? {
        Some(result) if Regex::of(&result).is_none() => fail!(host, "Overloaded qr did not return a REGEXP"),
        Some(result) => Ok(Regex::of(&result)),
        None => Ok(Regex::of(operand)),
    }
}

/// What an `m//`, `qr//`, `s///` or `split` knows before it runs.
pub struct Operator {
    pub template: Template,
    pub is_global: bool,
    /// `/c`
    pub keeps_position: bool,
    /// `/r`
    pub returns_copy: bool,
    /// A pattern that is one space means white space, as it does for a `split` that is given a string.
    pub may_split_blanks: bool,
    pub replacement: Replacement,
    /// For `m??`, whether it has matched.
    pub has_matched: Option<Cell<bool>>,
    /// Stands for a constant subject, which has no variable to keep its position.
    pub constant_subject: OnceCell<Scalar>,
}

pub enum Replacement {
    /// Text, each piece followed by a group of the match or by nothing.
    Pieces(Vec<(Str, Option<usize>)>),
    /// The last operand.
    Operand,
    /// A block that the op runs for each match.
    Code,
}
