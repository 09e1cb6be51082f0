//! Comparators that only compare one property of `$a` with the same property of `$b`, and then perhaps another.
//!
//! `sort` can find those properties once for each item, where running the comparator would find them for each pair.

use super::operator;
use crate::optree::Operand;
use crate::optree::path::Aggregate;
use crate::optree::{Flags, OpCode, OpRef, SortOrder};
use crate::runtime::Hints;
use crate::runtime::perl::operators::{Binary, Domain};
use crate::value::{Str, Value};

/// The most ops in a comparator that is recognised, which also bounds the depth of every walk here.
const SIZE_LIMIT: usize = 200;

pub struct Comparator {
    /// The package of its `$a` and `$b`.
    pub package: Str,
    /// A later key decides only among the items that all earlier ones leave tied.
    pub keys: Vec<(Term, SortOrder)>,
}

/// An expression that changes nothing.
#[derive(PartialEq)]
pub enum Term {
    /// `$a` or `$b`.
    Item,
    /// A constant, a lexical, or a package array or hash.
    Fixed(Fixed),
    Element {
        aggregate: Aggregate,
        container: Box<Term>,
        subscript: Box<Term>,
    },
    /// `lc`, `length` and their like. `rv2av` is the size of an array.
    Function(OpCode, Box<Term>),
    Operation(Binary, Domain, Box<Term>, Box<Term>),
}

pub struct Fixed(pub Operand);

impl PartialEq for Fixed {
    fn eq(&self, Fixed(other): &Fixed) -> bool {
        match (self.0.constant(), other.constant()) {
            (Some(Value::Str(own)), Some(Value::Str(other))) => own == other,
            (Some(Value::Int(own)), Some(Value::Int(other))) => own == other,
            _ => self.0.is_same_variable(other),
        }
    }
}

impl Comparator {
    /// `statements` are those of a block or a sub.
    pub fn recognize(statements: &[OpRef]) -> Option<Comparator> {
        let [state, result] = statements else { return None };
        let result = if let (OpCode::Return, &[result]) = (result.code(), result.items()) { result } else { result };
        let mut size = 0;
        let is_comparison = matches!(result.unwrapped().code(), OpCode::Or | OpCode::Compare | OpCode::StringCompare);
        let is_large = |_| {
            size += 1;
            size > SIZE_LIMIT
        };
        if !state.is_or_was(OpCode::NextState) || !is_comparison || result.any(is_large) {
            return None;
        }
        let site = result.site.get();
        let mut comparator = Comparator { package: site.pragmas.package.name.clone(), keys: Vec::new() };
        comparator.add(result).filter(|()| !site.has(Hints::OWN_ORDER)).map(|()| comparator)
    }

    fn add(&mut self, op: OpRef) -> Option<()> {
        let op = op.unwrapped();
        match (op.code(), op.kids()) {
            (OpCode::Or, sides) => sides.iter().try_for_each(|side| self.add(side)),
            (OpCode::Compare | OpCode::StringCompare, &[left, right]) if !op.has(Flags::INTEGER) => {
                let descending = self.term(left, "a").is_none();
                let (first, second) = if descending { (right, left) } else { (left, right) };
                let key = self.term(first, "a").filter(|key| self.term(second, "b").as_ref() == Some(key))?;
                self.keys.push((key, SortOrder { numeric: op.is(OpCode::Compare), descending }));
                Some(())
            }
            _ => None,
        }
    }

    /// `op` as a term, in which `item` is the only package scalar.
    fn term(&self, op: OpRef, item: &str) -> Option<Term> {
        use OpCode::*;
        let op = Some(op.unwrapped()).filter(|op| !op.has(Flags::INTRO | Flags::STACKED))?;
        let part = |part| self.term(part, item).map(Box::new);
        Some(match (op.code(), op.kids()) {
            (Rv2Sv, _) => {
                op.named_glob().filter(|glob| glob.name == *item && glob.package == self.package).map(|_| Term::Item)?
            }
            (Const | PadSv, _) => Term::Fixed(Fixed(Operand::of(op)?)),
            (ArrayElement | HashElement, &[container, subscript]) => Term::Element {
                aggregate: Aggregate::of(op),
                container: Box::new(self.container(container, item)?),
                subscript: part(subscript)?,
            },
            (Rv2Av, _) => Term::Function(Rv2Av, Box::new(self.container(op, item)?)),
            (Lc | Uc | Fc | Length | Abs, &[operand]) if !op.has(Flags::INTEGER) => {
                Term::Function(op.code(), part(operand)?)
            }
            (code, &[left, right]) => {
                Term::Operation(operator::binary(code)?, operator::domain(op), part(left)?, part(right)?)
            }
            _ => return None,
        })
    }

    fn container(&self, op: OpRef, item: &str) -> Option<Term> {
        match Operand::of(op) {
            // A sub's `@_` may not be in its glob.
            Some(Operand::Global(glob)) if glob.name == *"_" => None,
            Some(variable) => Some(Term::Fixed(Fixed(variable))),
            None => self.term(op.kids().first()?, item),
        }
    }
}
