//! Variables, assignment and operators, with variables and constants inside the instruction and results written
//! straight into a variable.

use super::facts::{inline_operand, target_operand, use_before};
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::Move;
use crate::optree::instruction::perl::{BinaryOp, Increment, Update};
use crate::optree::perl::operator;
use crate::optree::{Access, Flags, Instruction, OpCode, OpRef, Operand};
use crate::runtime::Want;
use crate::runtime::perl::numify;
use crate::runtime::perl::operators::Binary;
use crate::value::Value;

/// Whether the result of an op that writes to a variable can be a copy of that variable.
pub fn can_give_copy(op: OpRef, usage: Use) -> bool {
    op.want() == Want::Void || usage == Use::Copy && op.access() == Access::Read
}

impl Lowerer {
    pub(super) fn variable(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        let is_lexical = op.is(OpCode::PadSv);
        if is_lexical && op.want() == Want::Void {
            return Some(self.nothing(op));
        }
        let variable = if is_lexical && op.access() == Access::Modify { Operand::of(op) } else { inline_operand(op) }?;
        let is_copy = op.access() == Access::Read
            && !op.has(Flags::LATE)
            && (usage == Use::Copy || matches!(variable, Operand::Constant(_) | Operand::Argument(_)));
        let load = if is_copy { Instruction::Load } else { Instruction::LoadPlace };
        Some(self.emit(op, &[], load(self.keep(variable))))
    }

    /// `my ($x, @y);` does nothing when it runs: the variables are fresh already.
    pub(super) fn bare_declaration(&mut self, op: OpRef) -> Option<OpRef> {
        let is_variable = |item: &OpRef| matches!(item.code(), OpCode::PadSv | OpCode::PadAv | OpCode::PadHv);
        (op.want() == Want::Void && op.items().iter().all(is_variable)).then(|| self.nothing(op))
    }

    /// The comma operator outside list context, whose items leave only what is wanted.
    pub(super) fn comma_sequence(&mut self, op: OpRef) -> Option<OpRef> {
        if op.items().is_empty() || !matches!(op.want(), Want::Void | Want::Scalar) {
            return None;
        }
        let items: Vec<OpRef> = op.items().iter().map(|item| self.lower(item, Use::Place)).collect();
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
        self.read_line_into(op, source, target).or_else(|| {
            let mut kids = Kids::new();
            let source = self.operand(&mut kids, source, Use::Copy);
            Some(self.store(op, &kids, source, target))
        })
    }

    pub(super) fn store(&self, original: OpRef, kids: &[OpRef], source: Operand, target: Operand) -> OpRef {
        self.emit(original, kids, Instruction::Store(self.keep(Move { source, target })))
    }

    /// `source`, as an instruction that writes its result to `target`.
    fn computed_into(&mut self, source: OpRef, target: Operand, assignment: OpRef) -> Option<OpRef> {
        match source.code() {
            _ if source.has(Flags::STACKED) || inline_operand(source).is_some() => None,
            OpCode::Concat => None,
            code if operator::binary(code).is_some() => Some(self.binary(source, target)),
            _ if target.local_slot().is_none() => None,
            OpCode::ArrayElement | OpCode::HashElement => self.element(source, target, None),
            _ => self.guarded(source, Some((target, assignment))),
        }
    }

    pub(super) fn operation(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        // A link of a chain has its operands arranged on the stack by the chain.
        if op.kid(0).kids().is_empty() && op.kid(0).is(OpCode::Null) || op.kid(1).is(OpCode::CmpChainDup) {
            return Some(self.chain_link(op));
        }
        if !op.has(Flags::STACKED) {
            return Some(self.binary(op, Operand::Stack));
        }
        if !can_give_copy(op, usage) || op.is(OpCode::Concat) {
            return None;
        }
        let Some(target) = target_operand(op.kid(0)) else { return self.element_update(op, Some(op.kid(1))) };
        let mut kids = Kids::new();
        let right = self.number_operand(&mut kids, op, op.kid(1), Use::Copy);
        Some(self.emit(op, &kids, Instruction::Binary(self.binary_op(op, [target, right], target))))
    }

    /// An operand of `operator`. A constant such as `1e6` is made the integer that the first use would make it.
    pub(super) fn number_operand(&mut self, kids: &mut Kids, operator: OpRef, op: OpRef, usage: Use) -> Operand {
        let operand = self.operand(kids, op, usage);
        let (Some(constant), Some(operator)) = (operand.constant(), operator::binary(operator.code())) else {
            return operand;
        };
        let is_numeric = numify::by_operator(operator, Default::default(), constant, constant).is_some();
        match numify::whole(constant) {
            Some(whole) if is_numeric && whole != 0 => Operand::Constant(self.keep(Value::Int(whole))),
            _ => operand,
        }
    }

    /// `op` must be a binary operator.
    pub(super) fn binary_op(&self, op: OpRef, [left, right]: [Operand; 2], target: Operand) -> &'static BinaryOp {
        let operator = operator::binary(op.code()).expect("only a binary operator is lowered to one");
        self.keep(BinaryOp { operator, domain: operator::domain(op), left, right, target })
    }

    fn chain_link(&mut self, op: OpRef) -> OpRef {
        let kids: Kids = op.kids().iter().map(|kid| self.lower(kid, Use::Place)).collect();
        self.emit(op, &kids, Instruction::Binary(self.binary_op(op, [Operand::Stack; 2], Operand::Stack)))
    }

    fn binary(&mut self, op: OpRef, target: Operand) -> OpRef {
        let mut kids = Kids::new();
        let left = self.number_operand(&mut kids, op, op.kid(0), use_before(op.kid(1)));
        let right = self.number_operand(&mut kids, op, op.kid(1), Use::Copy);
        self.emit(op, &kids, Instruction::Binary(self.binary_op(op, [left, right], target)))
    }

    pub(super) fn increment(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        let (form, operator) = Update::of_increment(op.code())?;
        if form == Update::Prefix && !can_give_copy(op, usage) {
            return None;
        }
        let Some(variable) = target_operand(op.kid(0)) else { return self.element_update(op, None) };
        let by = if operator == Binary::Add { 1 } else { -1 };
        Some(self.emit(op, &[], Instruction::Increment(self.keep(Increment { variable, by, form }))))
    }
}
