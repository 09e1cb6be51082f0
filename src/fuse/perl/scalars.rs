//! Variables, assignment and operators, with variables and constants inside the op and results written
//! straight into a variable.

use super::{inline_operand, target_operand, use_before};
use crate::fuse::{Fuser, Parts, Use};
use crate::optree::path::{Kind, Operand};
use crate::optree::perl::operator;
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::Want;
use crate::runtime::perl::numify;
use crate::value::Value;

/// Whether the result of an op that writes to a variable can be a copy of that variable.
pub fn can_give_copy(op: OpRef, usage: Use) -> bool {
    op.want() == Want::Void || usage == Use::Copy && op.access() == Access::Read
}

impl Fuser {
    pub(super) fn variable(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        if op.is(OpCode::PadSv) && op.want() == Want::Void {
            return Some(self.nothing(op));
        }
        let mut parts = Parts::of(op);
        let left = inline_operand(op)
            .or_else(|| Operand::of(op).filter(|_| op.is(OpCode::PadSv) && op.access() == Access::Modify))?;
        parts.operands.left = left;
        let is_copy = op.access() == Access::Read
            && !op.has(Flags::LATE)
            && (usage == Use::Copy || matches!(left.kind, Kind::Constant | Kind::Argument));
        Some(self.assemble(if is_copy { OpCode::Load } else { OpCode::PushPlace }, parts))
    }

    /// `my ($x, @y);` does nothing when it runs: the variables are fresh already.
    pub(super) fn bare_declaration(&mut self, op: OpRef) -> Option<OpRef> {
        let is_variable = |item: &OpRef| matches!(item.code(), OpCode::PadSv | OpCode::PadAv | OpCode::PadHv);
        (op.want() == Want::Void && op.items().iter().all(is_variable)).then(|| self.nothing(op))
    }

    /// The comma operator outside list context, whose items leave only what is wanted.
    pub(super) fn comma_sequence(&mut self, op: OpRef) -> Option<OpRef> {
        op.items().last().filter(|_| matches!(op.want(), Want::Void | Want::Scalar))?;
        let items: Vec<OpRef> = op.items().iter().map(|item| self.fuse(item, Use::Place)).collect();
        Some(self.make(OpCode::LineSeq, op, &items))
    }

    pub(super) fn assignment(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        let &[source, variable] = op.kids() else { return None };
        let Some(target) = target_operand(variable) else {
            return self.element_assignment(op, source, variable, usage);
        };
        if op.want() == Want::Void
            && let Some(direct) = self.computed_into(source, target, op)
        {
            direct.want.set(Want::Void);
            return Some(direct);
        }
        if !can_give_copy(op, usage) {
            return None;
        }
        let mut parts = Parts::of(op);
        parts.operands.right = self.operand(&mut parts, source, Use::Copy);
        parts.operands.target = target;
        Some(self.assemble(OpCode::Store, parts))
    }

    /// `source`, as an op that writes its result to `target`.
    fn computed_into(&mut self, source: OpRef, target: Operand, assignment: OpRef) -> Option<OpRef> {
        match source.code() {
            _ if source.has(Flags::STACKED) || inline_operand(source).is_some() => None,
            OpCode::Concat => None,
            code if operator::binary(code).is_some() => Some(self.operate(source, target)),
            _ if target.kind != Kind::Local => None,
            OpCode::ArrayElement | OpCode::HashElement => self.element(source, target),
            _ => self.guarded(source, Some((target, assignment))),
        }
    }

    pub(super) fn operation(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        // A link of a chain has its operands arranged on the stack by the chain.
        if op.kid(0).kids().is_empty() && op.kid(0).is(OpCode::Null) || op.kid(1).is(OpCode::CmpChainDup) {
            return Some(self.chain_link(op));
        }
        if !op.has(Flags::STACKED) {
            return Some(self.operate(op, Operand::STACK));
        }
        if !can_give_copy(op, usage) || op.is(OpCode::Concat) {
            return None;
        }
        let Some(target) = target_operand(op.kid(0)) else { return self.element_update(op, Some(op.kid(1))) };
        let mut parts = Parts::of(op);
        parts.operands.right = self.number_operand(&mut parts, op, op.kid(1), Use::Copy);
        (parts.operands.left, parts.operands.target) = (target, target);
        Some(self.assemble(OpCode::Operate, parts))
    }

    /// An operand of `operator`. A constant such as `1e6` is made the integer that the first use would make it.
    pub(in crate::fuse) fn number_operand(
        &mut self,
        parts: &mut Parts,
        operator: OpRef,
        op: OpRef,
        usage: Use,
    ) -> Operand {
        let operand = self.operand(parts, op, usage);
        let is_numeric = operator::binary(operator.code()).is_some_and(|operator| {
            numify::by_operator(operator, Default::default(), operand.value, operand.value).is_some()
        });
        match numify::whole(operand.value) {
            Some(whole) if is_numeric && whole != 0 => Operand { value: self.arena.keep(Value::Int(whole)), ..operand },
            _ => operand,
        }
    }

    fn chain_link(&mut self, op: OpRef) -> OpRef {
        let mut parts = Parts::of(op);
        op.kids().iter().for_each(|kid| _ = self.stacked_operand(&mut parts, kid, Use::Place));
        self.assemble(OpCode::Operate, parts)
    }

    fn operate(&mut self, op: OpRef, target: Operand) -> OpRef {
        let mut parts = Parts::of(op);
        parts.operands.left = self.number_operand(&mut parts, op, op.kid(0), use_before(op.kid(1)));
        parts.operands.right = self.number_operand(&mut parts, op, op.kid(1), Use::Copy);
        parts.operands.target = target;
        self.assemble(OpCode::Operate, parts)
    }

    pub(super) fn step(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        let is_postfix = matches!(op.code(), OpCode::PostIncrement | OpCode::PostDecrement);
        if !is_postfix && !can_give_copy(op, usage) {
            return None;
        }
        let Some(target) = target_operand(op.kid(0)) else { return self.element_update(op, None) };
        let mut parts = Parts::of(op);
        parts.operands.target = target;
        Some(self.assemble(OpCode::Step, parts))
    }
}
