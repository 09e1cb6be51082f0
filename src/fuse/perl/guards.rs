//! Guards: a fast path placed in front of the ordinary ops, which still run whenever it does not apply.

use super::elements::start_operand;
use super::{inline_operand, is_argument_array, is_pure};
use crate::fuse::{Fuser, Parts, Use, as_single, is_single};
use crate::optree::path::{Operand, Operands};
use crate::optree::{Access, Detail, Flags, OpCode, OpRef};
use crate::runtime::{Hints, Want};

/// The variable that an op's result is assigned to, and that assignment.
type Destination = Option<(Operand, OpRef)>;

/// Whether an array is wanted whole, or as a list of copies.
fn is_taken_as_it_is(array: OpRef) -> bool {
    array.want() != Want::Void && array.has(Flags::WHOLE)
        || array.want() == Want::List && array.access() == Access::Read && !array.has(Flags::LATE | Flags::NUMIFIED)
}

/// The array or hash that `op` gives, counts or takes an end of, if a guard can do that.
fn container_read_by(op: OpRef, destination: Destination) -> Option<OpRef> {
    use OpCode::*;
    let is_counted = op.want() == Want::Scalar && !op.has(Flags::WHOLE);
    let is_read = op.access() == Access::Read;
    match op.code() {
        PadAv | Rv2Av | PadHv | Rv2Hv if is_counted => Some(op),
        PadAv | Rv2Av if destination.is_none() && is_taken_as_it_is(op) => Some(op),
        PadHv | Rv2Hv if destination.is_none() && op.want() != Want::Void && op.has(Flags::WHOLE) => Some(op),
        Keys if op.want() == Want::Scalar && is_read && matches!(op.kid(0).code(), PadHv | Rv2Hv) => Some(op.kid(0)),
        Shift | Pop | LastIndex if is_read => Some(op.kid(0)),
        _ => None,
    }
}

fn starts_with_operand(concatenation: OpRef) -> bool {
    matches!(concatenation.detail.get(), Detail::Concatenation(layout) if layout.segments[0].is_none())
}

impl Fuser {
    pub(super) fn guarded(&mut self, op: OpRef, destination: Destination) -> Option<OpRef> {
        use OpCode::*;
        let mut parts = Parts::of(op);
        let code = match op.code() {
            Shift if is_argument_array(op.kid(0)) && op.access() == Access::Read => ShiftArgument,
            Rv2Av
                if is_argument_array(op)
                    && !op.has(Flags::WHOLE | Flags::NUMIFIED)
                    && op.access() != Access::Modify
                    && destination.is_none() =>
            {
                Arguments
            }
            _ if let Some(container) = container_read_by(op, destination) => {
                self.container_operand(&mut parts, op, container)?
            }
            Rv2Sv
                if op.named_glob().is_none()
                    && op.access() == Access::Read
                    && !op.has(Flags::INTRO | Flags::PROBE | Flags::NUMIFIED) =>
            {
                self.function_operands(&mut parts, op)?
            }
            Push if op.want() == Want::Void => return self.push(op),
            Substr | Vec if op.access() != Access::Read => return None,
            Sqrt | Sin | Cos | Exp | Log | Int | Abs | Length | Ord | Substr | Defined | Not | Negate | Ref | Lc
            | Uc | Chr | Hex | Index | Vec => self.function_operands(&mut parts, op)?,
            _ => return None,
        };
        let mut general = if parts.kids.is_empty() { op } else { self.without_kids(op) };
        if let Some((target, assignment)) = destination {
            parts.operands.target = target;
            let operands = Operands { target, ..Parts::of(assignment).operands };
            general =
                self.assemble(Store, Parts { operands, kids: [general].into_iter().collect(), original: assignment });
        }
        Some(self.guard(code, parts, general))
    }

    /// An array that is passed to the sub in `callee`, which needs no cells while that sub takes only values.
    pub(super) fn array_argument(&mut self, op: OpRef, callee: Operand) -> Option<OpRef> {
        let mut parts = Parts::of(op);
        let code = self.container_operand(&mut parts, op, op)?;
        parts.operands.third = callee;
        let general = if parts.kids.is_empty() { op } else { self.without_kids(op) };
        Some(self.guard(code, parts, general))
    }

    /// The array or hash that `op` is or works on: inside the guard if it is a variable, or is behind a reference in
    /// one, and otherwise on the stack, in the form in which `op` takes it.
    fn container_operand(&mut self, parts: &mut Parts, op: OpRef, container: OpRef) -> Option<OpCode> {
        use OpCode::*;
        if container.has(Flags::INTRO) || !matches!(container.code(), PadAv | PadHv | Rv2Av | Rv2Hv) {
            return None;
        }
        parts.operands.starts_at_container = Operand::of(container).is_some();
        parts.operands.left = match container.kids() {
            _ if parts.operands.starts_at_container => start_operand(container)?,
            [reference]
                if matches!(reference.code(), PadSv | Rv2Sv | ArrayElement)
                    && let Some(variable) = start_operand(reference) =>
            {
                variable
            }
            _ => {
                // What a computed reference leads to may be a temporary, or be made by overloading.
                self.loud_ops += 1;
                self.stacked_operand(parts, op.kid(0), Use::Copy)
            }
        };
        Some(QuickArray)
    }

    /// The operands are all inside the guard, or all on the stack, so that the ordinary op can take over.
    fn function_operands(&mut self, parts: &mut Parts, op: OpRef) -> Option<OpCode> {
        if op.items().len() > 3
            || op.access() == Access::Modify
            || op.has(Flags::INTEGER)
            || op.site.get().has(Hints::BYTES)
        {
            return None;
        }
        if let Some(inline) = op.items().iter().map(|item| inline_operand(item)).collect::<Option<Vec<_>>>() {
            let Operands { left, right, third, .. } = &mut parts.operands;
            [left, right, third].into_iter().zip(inline).for_each(|(operand, inline)| *operand = inline);
        } else {
            let usage = if op.items()[1..].iter().all(|item| is_pure(item)) { Use::Copy } else { Use::Place };
            op.items().iter().for_each(|item| _ = self.stacked_operand(parts, item, usage));
        }
        Some(OpCode::QuickFunction)
    }

    /// `push` of one value, which needs no mark.
    fn push(&mut self, op: OpRef) -> Option<OpRef> {
        let &[array, value] = op.items() else { return None };
        if !is_single(value) {
            return None;
        }
        let mut parts = Parts::of(op);
        self.stacked_operand(&mut parts, array, Use::Copy);
        self.stacked_operand(&mut parts, as_single(value), Use::Copy);
        Some(self.assemble(OpCode::PushOne, parts))
    }

    pub(super) fn concatenation(&mut self, op: OpRef) -> OpRef {
        let usage = if op.items().iter().skip(1).all(|item| is_pure(item)) { Use::Copy } else { Use::Place };
        let mut parts = Parts::of(op);
        let target = op.operands.get().target;
        let is_target = |first: Operand| (first.kind, first.index) == (target.kind, target.index);
        // The right operand says that the result may start with the string that it replaces.
        if !op.has(Flags::APPEND) && starts_with_operand(op) && inline_operand(op.items()[0]).is_some_and(is_target) {
            parts.operands.right = target;
        }
        match op.items() {
            &[only]
                if parts.operands.right.is_stack()
                    && let Some(operand) = inline_operand(only) =>
            {
                parts.operands.left = operand
            }
            items => items.iter().for_each(|item| _ = self.stacked_operand(&mut parts, item, usage)),
        }
        parts.operands.target = target;
        let general = if parts.kids.is_empty() { op } else { self.without_kids(op) };
        self.guard(OpCode::QuickConcat, parts, general)
            .detailed(op.detail.get())
            .flagged(op.flags.get() & (Flags::APPEND | Flags::STACKED))
    }
}
