//! Conditions: comparing and branching as one instruction, with no truth value ever pushed.
//!
//! `&&`, `||` and `!` in a condition become links between tests, and so does a chain whose middle operands are
//! lexicals or constants, since reading those twice is the same as keeping them on the stack.

use super::facts::{gives_truth, inline_operand, is_comparison, use_before};
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::perl::{Condition, Iterate, TestValue};
use crate::optree::{Instruction, OpCode, OpRef, Operand, Region, descend};
use crate::runtime::Want;

impl Lowerer {
    /// `cond_expr`, and the `and` or `or` of a statement.
    pub(super) fn branch(&mut self, op: OpRef, mut side: impl FnMut(&mut Lowerer, OpRef) -> OpRef) -> Option<OpRef> {
        let (then, otherwise) = match (op.code(), op.want()) {
            (OpCode::CondExpr, _) => (Some(op.kid(1)), Some(op.kid(2))),
            (OpCode::And, Want::Void) => (Some(op.kid(1)), None),
            (OpCode::Or, Want::Void) => (None, Some(op.kid(1))),
            _ => return None,
        };
        let test = self.test(op.kid(0));
        let [then, otherwise] = [then, otherwise].map(|branch| match branch {
            Some(branch) => self.apart(|lowerer| side(lowerer, branch)),
            None => self.nothing(op),
        });
        Some(self.make(OpCode::If, op, &[test, then, otherwise]))
    }

    fn test(&mut self, condition: OpRef) -> OpRef {
        let op = condition.unwrapped();
        let structure = match op.code() {
            OpCode::And => OpCode::TestAnd,
            OpCode::Or => OpCode::TestOr,
            // An object may overload `!`, so only a negation of a truth is a matter of links.
            OpCode::Not if gives_truth(op.kid(0).unwrapped()) => OpCode::TestNot,
            OpCode::CmpChainAnd if has_simple_middles(op) => return self.chain(op, None),
            OpCode::Iter if let Some(region) = op.own_region() => return self.iterator(op, region),
            _ if is_comparison(op) => return self.comparison(op, None, op.kid(1)),
            _ => return self.truth(op),
        };
        let kids: Vec<OpRef> = descend(|| op.kids().iter().map(|kid| self.test(kid)).collect());
        self.make(structure, op, &kids)
    }

    fn iterator(&self, op: OpRef, region: &'static Region) -> OpRef {
        let forward = region.iteration.as_ref().filter(|iteration| !iteration.reversed);
        let variable = forward.and_then(|iteration| match (&iteration.global, iteration.variables.as_slice()) {
            (Some(glob), _) => Some(Operand::Global(glob)),
            (None, &[slot]) => Some(Operand::Local { slot, name: iteration.lexicals.first().copied() }),
            _ => None,
        });
        self.emit(op, &[], Instruction::TestIter(self.keep(Iterate { region, variable })))
    }

    fn truth(&mut self, op: OpRef) -> OpRef {
        let (subject, condition) = match op.code() {
            OpCode::Defined => (op.kid(0), Condition::Defined),
            OpCode::Not => (op.kid(0), Condition::Not),
            _ => (op, Condition::True),
        };
        self.element_test(subject.unwrapped(), condition).unwrap_or_else(|| {
            let mut kids = Kids::new();
            let value = self.operand(&mut kids, subject, Use::Copy);
            self.emit(op, &kids, Instruction::TestValue(self.keep(TestValue { value, condition })))
        })
    }

    /// `left` is the middle operand that the previous link of a chain has handed on.
    fn comparison(&mut self, op: OpRef, left: Option<Operand>, right: OpRef) -> OpRef {
        let mut kids = Kids::new();
        let left = left.unwrap_or_else(|| self.operand(&mut kids, op.kid(0), use_before(right)));
        let right = self.number_operand(&mut kids, op, right, Use::Copy);
        self.emit(op, &kids, Instruction::TestCompare(self.binary_op(op, [left, right], Operand::Stack)))
    }

    fn chain(&mut self, op: OpRef, left: Option<Operand>) -> OpRef {
        if !op.is(OpCode::CmpChainAnd) {
            return self.comparison(op, left, op.kid(1));
        }
        let middle = middle_of(op);
        let first = self.comparison(op.kid(0), left, middle);
        let rest = descend(|| self.chain(op.kid(1).unwrapped(), inline_operand(middle)));
        self.make(OpCode::TestAnd, op, &[first, rest])
    }
}

/// The operand that the first link of `chain` shares with the next.
fn middle_of(chain: OpRef) -> OpRef {
    chain.kid(0).kid(1).kid(0)
}

fn has_simple_middles(chain: OpRef) -> bool {
    let is_simple = |operand: Operand| operand.home().is_some() || operand.constant().is_some();
    let mut links = std::iter::successors(Some(chain), |link| {
        Some(link.kid(1).unwrapped()).filter(|rest| rest.is(OpCode::CmpChainAnd))
    });
    links.all(|link| is_comparison(link.kid(0)) && inline_operand(middle_of(link)).is_some_and(is_simple))
}
