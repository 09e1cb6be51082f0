//! The shapes of branches: negations folded into them, `elsif`, and what is left of one whose test was constant.

use super::{Peephole, in_context, revived};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Want;

impl Peephole {
    pub(super) fn logic(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        match (op.code(), op.kids()) {
            (Null, &[branch]) if is_join(op) => negate_once(op, branch),
            (Null, &[only]) if op.has(Flags::FOLDED) => Some(only).filter(|only| !keeps_its_wrapper(only)),
            (And | Or, &[test, _]) if op.want() == Want::Void && test.is(Not) => {
                test.nulled();
                Some(swapped(op))
            }
            (CondExpr, &[_, then, otherwise]) => {
                self.wrap_elsif(then, otherwise);
                self.wrap_elsif(otherwise, then);
                Some(op)
            }
            _ => None,
        }
    }

    /// If `side` is an `elsif`, its test gets a statement of its own, which hides any negation from the branch.
    fn wrap_elsif(&self, block: OpRef, side: OpRef) {
        if !matches!(block.code(), OpCode::Scope | OpCode::Leave) || !is_join(side) {
            return;
        }
        let (branch, test) = (side.kid(0), side.kid(0).kid(0));
        if branch.is(OpCode::Or) && test.is_or_was(OpCode::Not) {
            revived(test);
            swapped(branch);
        }
        let state = in_context(self.former(OpCode::NextState, branch, &[]), Want::Void);
        self.with_kid(branch, 0, self.make(OpCode::LineSeq, test, &[state, test]));
    }
}

/// Whether `op` is where the sides of a branch meet again.
fn is_join(op: OpRef) -> bool {
    op.is(OpCode::Null) && op.was.get() == OpCode::Null && op.arity() == 1
}

/// What folding leaves must not pass for an op that a later `=~` or `do` could claim.
fn keeps_its_wrapper(op: OpRef) -> bool {
    matches!(op.code(), OpCode::Leave | OpCode::Match | OpCode::Substitute | OpCode::Transliterate)
}

fn swapped(branch: OpRef) -> OpRef {
    branch.code.set(if branch.is(OpCode::And) { OpCode::Or } else { OpCode::And });
    branch
}

/// `!A && !B` becomes `!(A || B)`.
fn negate_once(join: OpRef, branch: OpRef) -> Option<OpRef> {
    let (OpCode::And | OpCode::Or, &[left, right]) = (branch.code(), branch.kids()) else { return None };
    if !left.is(OpCode::Not) || !right.is(OpCode::Not) {
        return None;
    }
    left.nulled();
    in_context(right.nulled(), Want::Scalar);
    in_context(swapped(branch), Want::Scalar);
    join.code.set(OpCode::Not);
    Some(join)
}
