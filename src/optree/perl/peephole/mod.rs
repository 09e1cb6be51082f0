//! perl's peephole optimiser: gives a body the tree that perl 5.36 would run.
//!
//! It works on a copy. Each op of the copy knows the [original](crate::optree::Op::original) that it stands for, so
//! messages name the same things whatever has become of the op. One that a rewrite makes redundant is nulled or
//! bypassed and stays in the tree, as in perl.
//!
//! Only `--no-fuse`, the trace and listings use this tree. The fuser starts from the front end's.

mod blocks;
mod elements;
mod functions;
mod lists;
mod logic;
pub mod padrange;
mod patterns;
mod strings;

use smallvec::SmallVec;

pub use elements::global_scalar;

use crate::optree::Operand;
use crate::optree::{Arena, Body, Builder, Flags, Op, OpCode, OpRef, descend};
use crate::runtime::Want;

pub fn optimize(body: &Body) {
    body.root.set(optimized(body.root.get(), body.arena));
}

/// A copy in `arena` of the tree under `root`, in perl's shape.
pub fn optimized(root: OpRef, arena: &'static Arena) -> OpRef {
    let peephole = Peephole { arena };
    let root = peephole.visit(peephole.copy(root).flagged(Flags::IN_SCOPE));
    blocks::bypass_final_return(root);
    root
}

struct Peephole {
    arena: &'static Arena,
}

impl Peephole {
    fn copy(&self, source: OpRef) -> OpRef {
        let op = self.arena.keep(Op::clone(source));
        self.stands_for(op, source);
        self.replace_kids(op, |kid| self.copy(kid));
        if op.has(Flags::BRACED) { self.in_braces(op) } else { op }
    }

    /// Some rewrites must see the kids as the front end built them, and the others as they end up.
    fn visit(&self, op: OpRef) -> OpRef {
        if let Some(finished) = self.element(op).or_else(|| global_scalar(op)) {
            return finished;
        }
        let op = self.concatenation(op).or_else(|| self.pattern_operands(op)).unwrap_or(op);
        self.replace_kids(op, |kid| self.visit(kid));
        self.control(op)
            .or_else(|| self.logic(op))
            .or_else(|| self.list(op))
            .or_else(|| self.function(op))
            .unwrap_or(op)
    }

    fn replace_kids(&self, op: OpRef, replace: impl FnMut(OpRef) -> OpRef) {
        let kids: SmallVec<[OpRef; 4]> = descend(|| op.kids().iter().copied().map(replace).collect());
        self.with_kids(op, &kids);
    }

    fn with_kids(&self, op: OpRef, kids: &[OpRef]) -> OpRef {
        op.kids.set(self.arena.keep_slice(kids));
        op
    }

    fn with_kid(&self, op: OpRef, index: usize, kid: OpRef) -> OpRef {
        self.with_kids(op, &[&op.kids()[..index], &[kid], &op.kids()[index + 1..]].concat())
    }

    fn stands_for(&self, op: OpRef, source: OpRef) -> OpRef {
        op.fold(self.arena, |folded| folded.original = Some(source))
    }

    /// Moves the first operand of `op`, which is the variable or glob `operand`, from its kids into the op.
    fn take_in(&self, op: OpRef, operand: Operand) -> OpRef {
        self.with_kids(op, &op.kids()[1..]);
        op.fold(self.arena, |folded| folded.operand = operand).flagged(Flags::OWN_OPERAND)
    }

    /// A new op, in the statement and the context of `beside`.
    fn make(&self, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
        in_context(Builder::beside(self.arena, beside).op(code, kids), beside.want())
    }

    /// An op that perl builds and then nulls.
    fn former(&self, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
        self.make(code, beside, kids).nulled()
    }
}

/// Sets the context of `op` alone, and not of its kids.
fn in_context(op: OpRef, want: Want) -> OpRef {
    op.want.set(want);
    op
}

/// Gives a nulled op its meaning back.
fn revived(op: OpRef) -> OpRef {
    op.code.set(op.was.replace(OpCode::Null));
    op
}
