//! Finds the subs that only read a field of their invocant when they are given no other argument.
//!
//! Such a call needs no frame. The sub is followed on two assumptions, which the call checks: that it has one argument,
//! and that the field exists. Anything whose effect does not follow from those ends the search.

use crate::optree::Operand;
use crate::optree::{Arity, Member, MethodStart};
use std::cell::Cell;

use super::facts::{argument_operand, is_argument_array};
use super::lists::items_of;
use crate::optree::path::Accessor;
use crate::optree::{Access, Detail, Flags, Home, OpCode, OpRef};
use crate::value::{Str, Value};

/// A sub that nests deeper than this is no accessor.
const DEEPEST: usize = 8;

#[derive(Default)]
struct Trace {
    /// The lexical that holds the invocant.
    invocant: Option<Home>,
    has_shifted: bool,
    key: Option<&'static Str>,
    needs_truth: bool,
    depth: usize,
}

/// How a statement ends.
#[derive(PartialEq)]
enum Ending {
    GoesOn,
    GivesField,
    ReturnsField,
}

pub fn recognize(root: OpRef) -> Option<Accessor> {
    if let Some([_, start, rest @ ..]) = root.kids().first().map(|body| body.kids())
        && let Detail::MethodStart(start) = start.detail.get()
    {
        return field_read_by(start, rest);
    }
    let mut trace = Trace::default();
    let ending = trace.follow(root.kids().first()?)?;
    let key = trace.key.filter(|key| key.is_ascii() && ending != Ending::GoesOn)?;
    Some(Accessor::Element { key, hint: Cell::new(0), needs_truth: trace.needs_truth })
}

/// For a method of a class that is no more than `method { $field }`, with or without `return` and an empty signature.
fn field_read_by(start: &'static MethodStart, statements: &[OpRef]) -> Option<Accessor> {
    let is_empty_signature =
        |op: &OpRef| matches!(op.detail.get(), Detail::Arity(Arity { required: 0, named, .. }) if named.is_empty());
    let result = match statements {
        [_, result] => result,
        [_, check, _, result] if is_empty_signature(check) => result,
        _ => return None,
    };
    let result = if let (OpCode::Return, [only]) = (result.code(), result.items()) { only } else { result };
    let [(Member::Field(index), slot)] = start.bindings[..] else { return None };
    let is_field =
        result.is(OpCode::PadSv) && result.access() == Access::Read && result.lexical()?.home == Home::Local(slot);
    is_field.then_some(Accessor::Field { class: &start.class, index })
}

impl Trace {
    fn follow(&mut self, op: OpRef) -> Option<Ending> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= DEEPEST)?;
        let ending = self.follow_op(op.unwrapped());
        self.depth -= 1;
        ending
    }

    fn follow_op(&mut self, op: OpRef) -> Option<Ending> {
        use OpCode::*;
        match (op.code(), op.items()) {
            (NextState | Enter, _) => Some(Ending::GoesOn),
            (Null, []) => Some(Ending::GoesOn),
            (LineSeq | Scope | Leave, statements) => {
                statements.iter().try_fold(Ending::GoesOn, |ending, statement| match ending {
                    Ending::ReturnsField => Some(ending),
                    _ => self.follow(statement),
                })
            }
            (Return, &[result]) => (self.follow(result)? != Ending::GoesOn).then_some(Ending::ReturnsField),
            (CondExpr, &[test, then, otherwise]) => {
                let holds = self.truth(test)?;
                self.follow(if holds { then } else { otherwise })
            }
            (Or | Dor | OrAssign | DorAssign, &[field, _]) if self.is_true_field(field) => Some(Ending::GivesField),
            (And | Or, &[test, right]) => {
                if self.truth(test)? == op.is(And) {
                    self.follow(right)
                } else {
                    Some(Ending::GoesOn)
                }
            }
            (HashElement, _) => (op.access() == Access::Read && self.is_field(op)).then_some(Ending::GivesField),
            _ => self.bind(op).map(|()| Ending::GoesOn),
        }
    }

    /// Follows a statement that checks the arguments, or puts the invocant in a lexical.
    fn bind(&mut self, op: OpRef) -> Option<()> {
        let is_new = |variable: &OpRef| variable.is(OpCode::PadSv) && variable.has(Flags::INTRO);
        let variable = match (op.code(), op.detail.get(), op.kids()) {
            (OpCode::ArgCheck, Detail::Arity(arity), _) => {
                return (arity.required == 1 && arity.named.is_empty()).then_some(());
            }
            (OpCode::ArgElement, Detail::Parameter(parameter), []) if parameter.index == 0 => parameter.variable?,
            (OpCode::Assign, _, &[source, variable]) if is_new(&variable) && self.is_invocant(source) => {
                variable.lexical()?
            }
            (OpCode::ListAssign, _, &[sources, targets]) if !self.has_shifted => {
                let (sources, targets) = (items_of(sources), items_of(targets));
                let takes_arguments = matches!(sources[..], [only] if is_argument_array(only));
                if !takes_arguments || !targets.iter().all(is_new) {
                    return None;
                }
                targets.first()?.lexical()?
            }
            _ => return None,
        };
        (variable.sigil() == b'$').then(|| self.invocant = Some(variable.home))
    }

    fn is_invocant(&mut self, op: OpRef) -> bool {
        match op.code() {
            OpCode::PadSv => self.invocant.is_some() && op.lexical().map(|lexical| lexical.home) == self.invocant,
            OpCode::Shift if is_argument_array(op.kid(0)) => !std::mem::replace(&mut self.has_shifted, true),
            _ => !self.has_shifted && matches!(argument_operand(op), Some(Operand::Argument(0))),
        }
    }

    /// Whether `op` is the one field that the sub reads, or asks whether that exists.
    fn is_field(&mut self, op: OpRef) -> bool {
        let (OpCode::HashElement | OpCode::Exists, &[hash, key]) = (op.code(), op.kids()) else { return false };
        let (Some(Value::Str(key)), OpCode::Rv2Hv) = (key.constant(), hash.code()) else { return false };
        !op.has(Flags::INTRO) && self.is_invocant(hash.kid(0).unwrapped()) && *self.key.get_or_insert(key) == key
    }

    /// As [`is_field`](Self::is_field), with the further assumption that the field is true.
    fn is_true_field(&mut self, op: OpRef) -> bool {
        let is_field = op.is(OpCode::HashElement) && self.is_field(op);
        self.needs_truth |= is_field;
        is_field
    }

    fn truth(&mut self, test: OpRef) -> Option<bool> {
        let (test, mut is_negated) = (test.unwrapped(), false);
        let test = match test.code() {
            OpCode::Not => {
                is_negated = true;
                test.kid(0).unwrapped()
            }
            _ => test,
        };
        let holds = match (test.code(), test.kids()) {
            (OpCode::Exists, _) => self.is_field(test).then_some(true)?,
            (OpCode::HashElement, _) => self.is_true_field(test).then_some(true)?,
            (OpCode::Defined, &[field]) => self.is_true_field(field).then_some(true)?,
            (OpCode::Greater, &[left, right]) => self.number(left)? > self.number(right)?,
            (OpCode::GreaterEqual, &[left, right]) => self.number(left)? >= self.number(right)?,
            (OpCode::Less, &[left, right]) => self.number(left)? < self.number(right)?,
            (OpCode::Equal, &[left, right]) => self.number(left)? == self.number(right)?,
            (OpCode::NotEqual, &[left, right]) => self.number(left)? != self.number(right)?,
            _ => self.number(test)? != 0,
        };
        Some(holds != is_negated)
    }

    /// A constant, or the size or the last index of `@_`.
    fn number(&self, op: OpRef) -> Option<i64> {
        let (op, count) = (op.unwrapped(), i64::from(!self.has_shifted));
        match op.constant() {
            Some(&Value::Int(number)) => Some(number),
            _ if op.is(OpCode::LastIndex) => is_argument_array(op.kid(0)).then_some(count - 1),
            _ => is_argument_array(op).then_some(count),
        }
    }
}
