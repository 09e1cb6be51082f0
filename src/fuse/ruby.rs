//! The fusions of Ruby's ops: operands move into their op, results go straight to variables, and conditions branch.
//!
//! Ruby pushes a variable's value at once, so an op may read one for itself only if nothing that runs in between
//! could assign to it.

use crate::optree::path::{Kind, Operand, Operands};
use crate::optree::ruby::BlockArgument;
use crate::optree::{Arena, Body, Builder, Flags, OpCode, OpRef, descend};
use crate::runtime::Want;

pub fn fuse(body: &Body) {
    Fuser { arena: body.arena }.fuse(body.root.get());
}

struct Fuser {
    arena: &'static Arena,
}

/// The operand for a variable or a constant.
fn inline_operand(op: OpRef) -> Option<Operand> {
    match op.code() {
        OpCode::PutSelf | OpCode::GetLocal | OpCode::GetField | OpCode::Load => Some(op.operands.get().left),
        OpCode::Const => Operand::of(op),
        _ => None,
    }
}

/// As [`inline_operand`], for one that is read after later operands have run.
fn early_operand(op: OpRef) -> Option<Operand> {
    inline_operand(op)
        .filter(|operand| operand.kind == Kind::Constant || op.is(OpCode::PutSelf) || op.has(Flags::UNCHANGING))
}

impl Fuser {
    fn fuse(&self, op: OpRef) -> OpRef {
        use OpCode::*;
        match (op.code(), op.kids()) {
            (CondExpr, &[condition, then, otherwise]) => return self.branch(op, condition, then, otherwise),
            (And, &[left, right]) if op.want() == Want::Void => {
                return self.branch(op, left, right, self.make(Null, op, &[]));
            }
            (Or, &[left, right]) if op.want() == Want::Void => {
                return self.branch(op, left, self.make(Null, op, &[]), right);
            }
            (SetLocal, _) if op.want() != Want::Void => {
                let (value, target) = (self.make(Load, op, &[]), op.operands.get().target);
                let sequence = self.make(LineSeq, op, &[op, self.changed(value, |operands| operands.left = target)]);
                op.want.set(Want::Void);
                return self.fuse(sequence);
            }
            (Const, _) => {
                return self
                    .changed(op, |operands| operands.left = Operand::of(op).unwrap_or(Operand::STACK))
                    .recoded(Load);
            }
            _ => {}
        }
        let kids: Box<[OpRef]> = descend(|| op.kids().iter().map(|kid| self.fuse(kid)).collect());
        op.kids.set(self.arena.keep_slice(&kids));
        match (op.code(), op.call_site()) {
            (SetLocal | SetField, _) if op.want() == Want::Void && can_deliver(op.kid(0), op) => {
                op.kid(0).want.set(Want::Void);
                self.changed(op.kid(0), |operands| operands.target = op.operands.get().target)
            }
            (LeaveFrame, _) if matches!(op.kid(0).code(), If | LineSeq) => {
                self.set_kids(op, &[self.leaving(op.kid(0))]);
                op
            }
            (SetLocal | SetField | LeaveFrame, _) => self.absorb(op),
            (SendMessage, Some(site)) if op.arity() == 1 && site.block != BlockArgument::Passed => self.absorb(op),
            (InvokeBlock, _) => self.absorb_block(op),
            (code, _) if code.is_ruby_operator() => self.absorb(op),
            _ => op,
        }
    }

    fn make(&self, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
        let op = Builder::beside(self.arena, beside).op(code, kids);
        op.want.set(beside.want());
        op
    }

    fn changed(&self, op: OpRef, change: impl FnOnce(&mut Operands)) -> OpRef {
        let mut operands = *op.operands.get();
        change(&mut operands);
        op.operands.set(self.arena.keep(operands));
        op
    }

    fn set_kids(&self, op: OpRef, kids: &[OpRef]) {
        op.kids.set(self.arena.keep_slice(kids));
        op.arity.set(kids.len() as u32);
    }

    /// Moves whichever of the op's kids it can into its operands.
    fn absorb(&self, op: OpRef) -> OpRef {
        use OpCode::*;
        let kids = op.kids();
        // In a chain, the operands are already where `cmpchain_dup` needs them.
        if kids.iter().any(|kid| kid.is(CmpChainDup) || kid.is(Null) && kid.kids().is_empty()) {
            return op;
        }
        let (mut operands, mut left_over) = ([Operand::STACK; 3], vec![]);
        for (index, kid) in kids.iter().enumerate().rev() {
            let only_reads_string = index == 1
                && kid.is(PutString)
                && matches!(op.code(), OptEqual | OptNotEqual | OptElement | OptShiftLeft);
            let operand = match kid.constant() {
                Some(value) if only_reads_string => {
                    Some(Operand { kind: Kind::Constant, value, origin: Some(kid), ..Operand::STACK })
                }
                _ if left_over.is_empty() => inline_operand(kid),
                _ => early_operand(kid),
            };
            operands[index] = operand.unwrap_or(Operand::STACK);
            left_over.splice(..0, operand.is_none().then_some(*kid));
        }
        self.set_kids(op, &left_over);
        self.changed(op, |all| [all.left, all.right, all.third] = operands)
    }

    /// Gives each way in which `value` can end its own `leave`, which can then read a variable or a constant.
    fn leaving(&self, value: OpRef) -> OpRef {
        let kids = match (value.code(), value.kids()) {
            (OpCode::If, &[test, then, otherwise]) => {
                descend(|| vec![test, self.leaving(then), self.leaving(otherwise)])
            }
            (OpCode::LineSeq, [leading @ .., last]) => [leading, &[descend(|| self.leaving(last))]].concat(),
            _ => return self.absorb(self.make(OpCode::LeaveFrame, value, &[value])),
        };
        value.kids.set(self.arena.keep_slice(&kids));
        value
    }

    fn absorb_block(&self, op: OpRef) -> OpRef {
        let Some((block, arguments)) =
            op.kids().split_last().and_then(|(last, rest)| Some((inline_operand(last)?, rest)))
        else {
            return op;
        };
        self.set_kids(op, arguments);
        self.changed(op, |operands| operands.right = block)
    }

    fn branch(&self, op: OpRef, condition: OpRef, then: OpRef, otherwise: OpRef) -> OpRef {
        descend(|| self.make(OpCode::If, op, &[self.test(condition), self.fuse(then), self.fuse(otherwise)]))
    }

    fn test(&self, condition: OpRef) -> OpRef {
        use OpCode::*;
        let op = condition.unwrapped();
        descend(|| match (op.code(), op.kids()) {
            (And, &[left, right]) => self.make(TestAnd, op, &[self.test(left), self.test(right)]),
            (Or, &[left, right]) => self.make(TestOr, op, &[self.test(left), self.test(right)]),
            (CmpChainAnd, &[first, rest]) if let Some(middle) = self.unchain(first, rest.unwrapped()) => {
                self.set_kids(first, &[first.kid(0), middle]);
                self.make(TestAnd, op, &[self.test(first), self.test(rest)])
            }
            (code, _) if code.is_ruby_comparison() || matches!(code, OptNot | OptIsNil | OptIsEmpty) => {
                self.fuse(op).recoded(TestCompare)
            }
            _ => self.absorb(self.make(TestTruth, op, &[self.fuse(op)])),
        })
    }

    /// Gives the rest of a chain its own read of the operand that it shares with `first`, if that is the same.
    fn unchain(&self, first: OpRef, rest: OpRef) -> Option<OpRef> {
        let middle = Some(first.kid(1).kid(0)).filter(|middle| early_operand(middle).is_some())?;
        let next = if rest.is(OpCode::CmpChainAnd) { rest.kid(0) } else { rest };
        self.set_kids(next, &[self.arena.keep(middle.clone()), next.kid(1)]);
        Some(middle)
    }
}

/// Whether `operation` can put its result where `assignment` would.
fn can_deliver(operation: OpRef, assignment: OpRef) -> bool {
    let is_arithmetic =
        (OpCode::OptPlus as usize..=OpCode::OptShiftRight as usize).contains(&(operation.code() as usize));
    is_arithmetic || operation.is(OpCode::OptElement) && assignment.operands.get().target.kind == Kind::Local
}
