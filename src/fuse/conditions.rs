//! Conditions: comparing and branching as one op, with no truth value ever pushed.
//!
//! `&&`, `||` and `!` in a condition become links between tests, and so does a chain whose middle operands are
//! lexicals or constants, since reading those twice is the same as keeping them on the stack.

use super::{Fuser, Parts, Use, perl};
use crate::optree::path::{Kind, Operand};
use crate::optree::{Flags, OpCode, OpRef, descend};
use crate::runtime::Want;
use crate::value::Value;

impl Fuser {
    /// `cond_expr`, and the `and` or `or` of a statement.
    pub(super) fn fuse_branch(&mut self, op: OpRef, mut side: impl FnMut(&mut Fuser, OpRef) -> OpRef) -> Option<OpRef> {
        let (then, otherwise) = match (op.code(), op.want()) {
            (OpCode::CondExpr, _) => (Some(op.kid(1)), Some(op.kid(2))),
            (OpCode::And, Want::Void) => (Some(op.kid(1)), None),
            (OpCode::Or, Want::Void) => (None, Some(op.kid(1))),
            _ => return None,
        };
        let test = self.test(op.kid(0));
        let [then, otherwise] = [then, otherwise].map(|branch| match branch {
            Some(branch) => self.apart(|fuser| side(fuser, branch)),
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
            OpCode::Not if perl::gives_truth(op.kid(0).unwrapped()) => OpCode::TestNot,
            OpCode::CmpChainAnd if has_simple_middles(op) => return self.chain(op, None),
            OpCode::Iter => return self.iterator(op),
            _ if perl::is_comparison(op) => return self.comparison(op, None, op.kid(1)),
            _ => return self.truth(op),
        };
        let kids: Vec<OpRef> = descend(|| op.kids().iter().map(|kid| self.test(kid)).collect());
        self.make(structure, op, &kids)
    }

    /// The test of a `foreach`, whose target is its variable if it goes forward with only one.
    fn iterator(&self, op: OpRef) -> OpRef {
        let mut parts = Parts::of(op);
        let iteration = op.own_region().and_then(|region| region.iteration.as_ref()).filter(|walk| !walk.reversed);
        parts.operands.target = match iteration.map(|walk| (&walk.global, walk.variables.as_slice())) {
            Some((Some(glob), _)) => {
                Operand { kind: Kind::Global, value: self.arena.keep(Value::Glob(glob.clone())), ..Operand::STACK }
            }
            Some((None, &[slot])) => Operand { kind: Kind::Local, index: slot, ..Operand::STACK },
            _ => Operand::STACK,
        };
        self.assemble(OpCode::TestIter, parts).detailed(op.detail.get())
    }

    fn truth(&mut self, op: OpRef) -> OpRef {
        let (subject, flags) = match op.code() {
            OpCode::Defined => (op.kid(0), Flags::DEFINED),
            OpCode::Not => (op.kid(0), Flags::REVERSED),
            _ => (op, Flags::empty()),
        };
        if let Some(test) = self.element_test(subject.unwrapped()) {
            return test.flagged(flags);
        }
        let mut parts = Parts::of(op);
        parts.operands.left = self.operand(&mut parts, subject, Use::Copy);
        self.assemble(OpCode::TestTruth, parts).flagged(flags)
    }

    /// `left` is the middle operand that the previous link of a chain has handed on.
    fn comparison(&mut self, op: OpRef, left: Option<Operand>, right: OpRef) -> OpRef {
        let mut parts = Parts::of(op);
        parts.operands.left = left.unwrap_or_else(|| self.operand(&mut parts, op.kid(0), perl::use_before(right)));
        parts.operands.right = self.number_operand(&mut parts, op, right, Use::Copy);
        self.assemble(OpCode::TestCompare, parts)
    }

    fn chain(&mut self, op: OpRef, left: Option<Operand>) -> OpRef {
        if !op.is(OpCode::CmpChainAnd) {
            return self.comparison(op, left, op.kid(1));
        }
        let middle = middle_of(op);
        let first = self.comparison(op.kid(0), left, middle);
        let rest = descend(|| self.chain(op.kid(1).unwrapped(), perl::inline_operand(middle)));
        self.make(OpCode::TestAnd, op, &[first, rest])
    }
}

/// The operand that the first link of `chain` shares with the next.
fn middle_of(chain: OpRef) -> OpRef {
    chain.kid(0).kid(1).kid(0)
}

fn has_simple_middles(chain: OpRef) -> bool {
    let is_simple = |operand: Operand| matches!(operand.kind, Kind::Local | Kind::Captured | Kind::Constant);
    let mut links = std::iter::successors(Some(chain), |link| {
        Some(link.kid(1).unwrapped()).filter(|rest| rest.is(OpCode::CmpChainAnd))
    });
    links.all(|link| perl::is_comparison(link.kid(0)) && perl::inline_operand(middle_of(link)).is_some_and(is_simple))
}
