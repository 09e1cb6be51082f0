//! Guards for functions and containers: a fast path in front of the ordinary ops, which run whenever it does not apply.

use super::elements::base_operand;
use super::facts::{as_single, inline_operand, is_argument_array, is_pure, is_single};
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::perl::{Builtin, ContainerAction, ContainerOp, FunctionCall};
use crate::optree::path::{Aggregate, Base};
use crate::optree::{Access, Flags, Instruction, OpCode, OpRef, Operand};
use crate::runtime::{Hints, Want};

/// The variable that an op's result is assigned to, and that assignment.
type Destination = Option<(Operand, OpRef)>;

fn target_of(destination: Destination) -> Operand {
    destination.map_or(Operand::Stack, |(target, _)| target)
}

/// The array or hash that `op` works on, and what it does, if a guard can do that.
fn container_action(op: OpRef, destination: Destination) -> Option<(OpRef, ContainerAction)> {
    use OpCode::*;
    let is_read = op.access() == Access::Read;
    let is_copied = is_read && op.want() == Want::List && !op.has(Flags::LATE | Flags::NUMIFIED);
    let is_aliased = op.access() == Access::Argument && !op.has(Flags::NUMIFIED | Flags::ASSIGNED);
    Some(match op.code() {
        PadAv | Rv2Av | PadHv | Rv2Hv => match (op.want(), op.has(Flags::WHOLE)) {
            (Want::Scalar, false) => (op, ContainerAction::Count),
            (want, _) if want == Want::Void || destination.is_some() => return None,
            (_, true) => (op, ContainerAction::Whole),
            _ if is_copied && Aggregate::of(op) == Aggregate::Array => (op, ContainerAction::Items(usize::MAX)),
            (Want::List, _) if is_aliased && Aggregate::of(op) == Aggregate::Array => (op, ContainerAction::Aliases),
            _ => return None,
        },
        Keys if op.want() == Want::Scalar && is_read && matches!(op.kid(0).code(), PadHv | Rv2Hv) => {
            (op.kid(0), ContainerAction::Keys)
        }
        Shift if is_read => (op.kid(0), ContainerAction::Shift),
        Pop if is_read => (op.kid(0), ContainerAction::Pop),
        LastIndex if is_read => (op.kid(0), ContainerAction::LastIndex),
        _ => return None,
    })
}

impl Lowerer {
    pub(super) fn guarded(&mut self, op: OpRef, destination: Destination) -> Option<OpRef> {
        let is_read = op.access() == Access::Read;
        let lists_arguments = is_argument_array(op) && !op.has(Flags::WHOLE | Flags::NUMIFIED);
        match op.code() {
            OpCode::Shift if is_argument_array(op.kid(0)) && is_read => {
                Some(self.guard(op, &[], Instruction::ShiftArgument(self.keep(target_of(destination))), destination))
            }
            _ if lists_arguments && op.access() != Access::Modify && destination.is_none() => {
                Some(self.guard(op, &[], Instruction::Arguments, None))
            }
            _ if let Some((container, action)) = container_action(op, destination) => {
                self.container(op, container, action, destination)
            }
            OpCode::Push if op.want() == Want::Void => self.push(op),
            OpCode::Rv2Sv if op.named_glob().is_some() || op.has(Flags::INTRO | Flags::PROBE | Flags::NUMIFIED) => None,
            OpCode::Rv2Sv | OpCode::Substr | OpCode::Vec if !is_read => None,
            _ => self.function(op, destination),
        }
    }

    /// A guard in front of `op`, and of the assignment of its result.
    fn guard(&self, op: OpRef, kids: &[OpRef], instruction: Instruction, destination: Destination) -> OpRef {
        let mut generic = self.after_kids(op, kids);
        if let Some((target, assignment)) = destination {
            generic = self.store(assignment, &[generic], Operand::Stack, target);
        }
        self.emit_guard(op, kids, instruction, generic)
    }

    /// The array or hash is inside the guard if it is a variable, or is behind a reference in one. Otherwise it is on
    /// the stack, in the form in which `op` takes it.
    pub(super) fn container(
        &mut self,
        op: OpRef,
        container: OpRef,
        action: ContainerAction,
        destination: Destination,
    ) -> Option<OpRef> {
        use OpCode::{ArrayElement, PadAv, PadHv, PadSv, Rv2Av, Rv2Hv, Rv2Sv};
        if container.has(Flags::INTRO) || !matches!(container.code(), PadAv | PadHv | Rv2Av | Rv2Hv) {
            return None;
        }
        let (mut kids, is_container) = (Kids::new(), Operand::of(container).is_some());
        let operand = match container.kids() {
            _ if is_container => base_operand(container)?,
            [reference]
                if matches!(reference.code(), PadSv | Rv2Sv | ArrayElement)
                    && let Some(variable) = base_operand(reference) =>
            {
                variable
            }
            _ => {
                // What a computed reference leads to may be a temporary, or be made by overloading.
                self.temporaries += 1;
                self.stacked_operand(&mut kids, op.kid(0), Use::Copy)
            }
        };
        let (base, aggregate) = (Base { operand, is_container }, Aggregate::of(container));
        let fields = self.keep(ContainerOp { base, aggregate, action, target: target_of(destination) });
        Some(self.guard(op, &kids, Instruction::Container(fields), destination))
    }

    /// The operands are all inside the guard, or all on the stack, so that the ordinary op can take over.
    fn function(&mut self, op: OpRef, destination: Destination) -> Option<OpRef> {
        let (is_integer, is_bytewise) = (op.has(Flags::INTEGER), op.site.get().has(Hints::BYTES));
        let function = match Builtin::of(op.code(), op.items().len())? {
            Builtin::Negate if is_integer => Builtin::NegateInteger,
            Builtin::Length if is_bytewise => Builtin::ByteLength,
            function @ (Builtin::Defined | Builtin::Not | Builtin::Ref | Builtin::Dereference) => function,
            _ if is_integer || is_bytewise => return None,
            function => function,
        };
        if op.access() == Access::Modify {
            return None;
        }
        let (mut kids, mut operands) = (Kids::new(), [Operand::Stack; 3]);
        if let Some(inline) = op.items().iter().map(|item| inline_operand(item)).collect::<Option<Vec<_>>>() {
            operands[..inline.len()].copy_from_slice(&inline);
        } else {
            let usage = if op.items()[1..].iter().all(|item| is_pure(item)) { Use::Copy } else { Use::Place };
            kids.extend(op.items().iter().map(|item| self.lower(item, usage)));
        }
        let fields = self.keep(FunctionCall { function, operands, target: target_of(destination) });
        Some(self.guard(op, &kids, Instruction::Function(fields), destination))
    }

    /// `push` of one value, which needs no mark.
    fn push(&mut self, op: OpRef) -> Option<OpRef> {
        let &[array, value] = op.items() else { return None };
        if !is_single(value) {
            return None;
        }
        let kids = [self.lower(array, Use::Copy), self.lower(as_single(value), Use::Copy)];
        Some(self.emit(op, &kids, Instruction::Push))
    }
}
