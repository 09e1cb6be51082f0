//! The shapes of lists, references and calls.

use super::{Peephole, in_context};
use crate::optree::Operand;
use crate::optree::{Access, Builder, Flags, Inputs, OpCode, OpRef, Output};
use crate::runtime::Want;
use crate::value::{Array, Value};

/// A longer range is left to be counted out each time, which keeps the tree small.
const LONGEST_FOLDED_RANGE: i64 = 10_000;

impl Peephole {
    pub(super) fn list(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        if op.is_or_was(List) || op.code().info().inputs == Inputs::Marks(1) {
            self.open_lone_list(op);
        }
        Some(match (op.code(), op.kids()) {
            (Const, _) if !op.has(Flags::FOLDED) && op.constant().is_some_and(is_shared_undef) => {
                op.recoded(SharedUndef)
            }
            (Join, &[mark, separator, list]) if list.is_or_was(List) && !list.has(Flags::PARENS) => {
                self.with_kids(op, &[&[mark, separator], list.items()].concat())
            }
            (Stub, _) if op.want() == Want::List => op.flagged(Flags::BYPASSED),
            (Scalar, &[only]) if op.has(Flags::IMPLIED) => only,
            (List, &[mark, ..]) if op.want() == Want::Void && !starts_with_lexicals(op.items()) => {
                mark.nulled();
                op.nulled()
            }
            (Null, &[flop]) if flop.is(Flop) && op.want() == Want::List => self.folded_range(flop)?,
            (EnterSub, &[list])
                if list.kids().last().is_some_and(|last| matches!(last.code(), MethodNamed | Method)) =>
            {
                self.with_kids(op, list.kids())
            }
            (References, &[_, only]) if only.code().info().output == Output::Scalar => {
                let operand = self.former(List, op, &[in_context(only, Want::Scalar)]);
                self.with_kids(op.recoded(Reference), &[in_context(operand, Want::List)])
            }
            (Reference | ScalarChop | ScalarChomp, kids) | (References | Chop | Chomp, kids) => {
                self.with_kids(op, &[in_context(self.former(List, op, kids), Want::List)])
            }
            (Rv2Cv, &[name]) => {
                let kids = [self.former(PushMark, op, &[]), self.former(Rv2Cv, op, &[name])];
                self.with_kids(op, &[self.former(List, op, &kids)])
            }
            (Goto, &[code]) if code.is(Rv2Cv) => {
                let reference = self.make(Reference, code, &[self.former(List, code, &[code])]);
                self.with_kids(op, &[reference.flagged(Flags::WHOLE)])
            }
            (DeleteSlice, kids) => self.with_kids(op, &[self.former(slice_under(op), op, kids)]),
            (ListAssign, &[values, targets]) => self.split_into(op, values.items(), targets.items())?,
            _ => return None,
        })
    }

    /// A list that is all the arguments of an op needs no op of its own.
    fn open_lone_list(&self, op: OpRef) {
        if let &[mark, list] = op.kids()
            && mark.is_or_was(OpCode::PushMark)
            && list.is_or_was(OpCode::List)
            && (op.is(OpCode::Return) || list.want() == Want::List && !op.is(OpCode::List))
        {
            self.with_kids(op, &[&[mark], list.items()].concat());
        }
    }

    /// A range between constants is built once, as an array.
    fn folded_range(&self, flop: OpRef) -> Option<OpRef> {
        let ends = flop.kid(0).kid(0);
        let items: Vec<Value> = match (ends.kid(0).constant()?, ends.kid(1).constant()?) {
            (&Value::Int(first), &Value::Int(last)) if last.checked_sub(first)? < LONGEST_FOLDED_RANGE => {
                (first..=last).map(Value::Int).collect()
            }
            (Value::Str(first), Value::Str(last)) => match (first.bytes(), last.bytes()) {
                (&[first @ b'a'..=b'z'], &[last @ b'a'..=b'z']) | (&[first @ b'A'..=b'Z'], &[last @ b'A'..=b'Z'])
                    if first <= last =>
                {
                    (first..=last).map(|letter| Value::from(&[letter][..])).collect()
                }
                _ => return None,
            },
            _ => return None,
        };
        let array = Builder::beside(self.arena, flop).constant(Array::holding(items));
        Some(self.make(OpCode::Rv2Av, flop, &[array.flagged(Flags::FOLDED)]))
    }

    /// `@array = split ...` becomes a `split` that fills the array.
    fn split_into(&self, assignment: OpRef, values: &[OpRef], targets: &[OpRef]) -> Option<OpRef> {
        let (&[split], &[array]) = (values, targets) else { return None };
        let is_array = matches!(array.code(), OpCode::PadAv | OpCode::Rv2Av) && !array.has(Flags::PARENS);
        if !split.is(OpCode::Split) || !is_array || assignment.access() != Access::Read {
            return None;
        }
        match Operand::of(array) {
            Some(target) => _ = split.fold(self.arena, |folded| folded.target = target),
            None => self
                .with_kids(split, &[split.kids(), &[in_context(array, Want::Scalar)]].concat())
                .arity
                .update(|arity| arity + 1),
        }
        split.code.set(OpCode::SplitAssign);
        Some(in_context(split, assignment.want()))
    }
}

/// What a literal `undef` becomes where it is aliased.
fn is_shared_undef(constant: &Value) -> bool {
    matches!(constant, Value::Alias(cell) if !cell.raw().is_defined())
}

/// Whether a `padrange` may yet stand for the list.
fn starts_with_lexicals(items: &[OpRef]) -> bool {
    let is_lexical = |op: &OpRef| matches!(op.code(), OpCode::PadSv | OpCode::PadAv | OpCode::PadHv);
    items.len() > 1 && items[..2].iter().all(is_lexical)
}

fn slice_under(deletion: OpRef) -> OpCode {
    let is_on_array = deletion.kids().last().is_some_and(|last| matches!(last.code(), OpCode::PadAv | OpCode::Rv2Av));
    match (is_on_array, deletion.has(Flags::PAIRS)) {
        (true, false) => OpCode::ArraySlice,
        (true, true) => OpCode::ArrayPairs,
        (false, false) => OpCode::HashSlice,
        (false, true) => OpCode::HashPairs,
    }
}
