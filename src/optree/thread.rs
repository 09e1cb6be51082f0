//! Threads a finished op tree into execution order.
//!
//! Operands run before their operator, so most `next` links follow a post-order walk. A branching op also
//! gets `other`, the first op of its conditional side:
//!
//! ```text
//! $x && $y      padsv($x) -> and -> (whatever follows)
//!                             `-other-> padsv($y) -> (whatever follows)
//! ```
//!
//! The walk goes backwards: each op is told what follows it, and answers with the first op of its subtree.
//!
//! Invariant: an op that runs never links to one that does nothing, so the dump shows the path that the run
//! loop takes. Nothing here knows which language the tree came from.

use std::cell::RefCell;

use super::{Body, Builder, Control, Detail, Flags, Instruction, OpCode, OpRef, RegionKind, descend};
use crate::runtime::Want;

type Link = Option<OpRef>;

/// Returns the first op to run.
pub fn thread(body: &Body) -> Link {
    let (root, threader) = (body.root.get(), Threader { body, yields: RefCell::default() });
    let start = skip_idle(threader.thread(root, None));
    if !threader.yields.borrow().is_empty() {
        root.kids.set(body.arena.keep_slice(&[root.kids(), &threader.yields.borrow()].concat()));
    }
    start
}

/// The most ops that may call one another in a row, without returning to the run loop.
const LONGEST_RUN: u32 = 64;

/// Whether the op is in the tree only for its shape.
pub fn is_idle(op: OpRef) -> bool {
    matches!(op.code(), OpCode::Null | OpCode::Scalar | OpCode::LineSeq | OpCode::Scope | OpCode::Label)
        || op.has(Flags::BYPASSED)
}

pub fn skip_idle(mut link: Link) -> Link {
    while let Some(op) = link.filter(|op| is_idle(op)) {
        link = op.next.get();
    }
    link
}

struct Threader<'a> {
    body: &'a Body,
    /// Ops added to end a run. They join the tree as further kids of its root.
    yields: RefCell<Vec<OpRef>>,
}

impl Threader<'_> {
    fn link(&self, op: OpRef, next: Link) -> Link {
        op.next.set(if is_idle(op) { next } else { self.successor(op, next) });
        Some(op)
    }

    /// The op that `op` should link to. `visit` holds, for each op, how many may run from it before a return to the run
    /// loop.
    fn successor(&self, op: OpRef, next: Link) -> Link {
        let next = skip_idle(next)?;
        if !op.may_chain() {
            return Some(next);
        }
        if next.visit.get() < LONGEST_RUN {
            op.visit.set(op.visit.get().max(next.visit.get() + 1));
            return Some(next);
        }
        let pause = Builder::beside(self.body.arena, op).leaf(OpCode::Instruction).lowered(Instruction::Pause);
        pause.next.set(Some(next));
        self.yields.borrow_mut().push(pause);
        Some(pause)
    }

    fn branch(&self, op: OpRef, other: Link, next: Link) -> Link {
        op.other.set(self.successor(op, other));
        self.link(op, next)
    }

    fn sequence(&self, ops: &[OpRef], next: Link) -> Link {
        ops.iter().rev().fold(next, |next, op| self.thread(op, next))
    }

    fn thread(&self, op: OpRef, next: Link) -> Link {
        if op.kids().is_empty() { self.thread_op(op, next) } else { descend(|| self.thread_op(op, next)) }
    }

    fn thread_op(&self, op: OpRef, next: Link) -> Link {
        use OpCode::*;
        if let (NextState | Null, Detail::Label(label)) = (op.code(), op.detail.get()) {
            self.body.labels.borrow_mut().push((label, op));
        }
        match (op.code(), op.kids()) {
            (And | Or | Dor | CmpChainAnd | AndAssign | OrAssign | DorAssign, &[left, right]) => {
                self.branch(op, self.thread(right, next), next);
                skip_known_outcome(op);
                self.thread(left, Some(op))
            }
            (CondExpr, &[condition, then, otherwise]) => {
                self.thread(condition, self.branch(op, self.thread(then, next), self.thread(otherwise, next)))
            }
            (Once, &[_, first_time, later]) => self.branch(op, self.thread(first_time, next), self.thread(later, next)),
            (RegCompOnce, kids) => self.link(op, self.sequence(kids, next)),
            (ArgDefault, &[default]) => self.branch(op, self.thread(default, next), next),
            (Catch, &[attempt, handler]) => {
                self.link(op, self.thread(handler, next));
                attempt.own_region().inspect(|region| region.targets.handler.set(Some(op)));
                self.thread(attempt, next)
            }
            (If, &[test, then, otherwise]) => {
                self.thread_test(test, self.thread(then, next), self.thread(otherwise, next))
            }
            (Instruction, [operands @ .., general]) if op.control() == Control::Guard => {
                self.sequence(operands, self.branch(op, self.thread(general, next), next))
            }
            (Flop, &[flip]) => self.thread_range(op, flip, next),
            (MapWhile | GrepWhile | AnyWhile, &[start]) => self.thread_transform(op, start, next),
            (Leave | LeaveLoop | LeaveTry, [enter, rest @ ..]) => self.thread_region(op, enter, rest, next),
            (LineSeq, _) if op.own_region().is_some() => self.thread_loop_body(op, next),
            (Label | Attempt | SubstCont, kids) => {
                let (first, targets) = (self.sequence(kids, self.link(op, next)), &op.own_region()?.targets);
                targets.redo.set(skip_idle(first));
                targets.exit.set(Some(op));
                first
            }
            (_, kids) => self.thread_operands(op, kids, next),
        }
    }

    /// Threads a condition that leaves no value, and only chooses between `yes` and `no`.
    fn thread_test(&self, test: OpRef, yes: Link, no: Link) -> Link {
        descend(|| match (test.code(), test.kids()) {
            (OpCode::TestAnd, &[left, right]) => self.thread_test(left, self.thread_test(right, yes, no), no),
            (OpCode::TestOr, &[left, right]) => self.thread_test(left, yes, self.thread_test(right, yes, no)),
            (OpCode::TestNot, &[operand]) => self.thread_test(operand, no, yes),
            (_, operands) => self.sequence(operands, self.branch(test, yes, no)),
        })
    }

    /// A kid that is a barrier is not an operand: the op runs it for itself, as often as it likes.
    fn thread_operands(&self, op: OpRef, kids: &[OpRef], next: Link) -> Link {
        kids.iter().rev().fold(self.link(op, next), |next, kid| {
            if kid.own_region().is_some_and(|region| region.kind == RegionKind::Barrier) {
                op.other.set(skip_idle(self.thread(kid, None)));
                return next;
            }
            self.thread(kid, next)
        })
    }

    fn thread_region(&self, exit: OpRef, enter: OpRef, rest: &[OpRef], next: Link) -> Link {
        let mut first = self.sequence(rest, self.link(exit, next));
        if let Some(region) = exit.own_region() {
            region.targets.exit.set(Some(exit));
            if let Some(back_edge) = region.targets.back_edge.get() {
                self.link(back_edge, first);
            }
            if exit.has(Flags::BODY_FIRST) {
                first = region.targets.redo.get();
            }
        }
        if enter.is(OpCode::EnterTry) {
            enter.other.set(Some(exit));
        }
        self.thread(enter, first)
    }

    /// The kids are the statements, then perhaps a `continue` block, then the back edge if the loop repeats.
    fn thread_loop_body(&self, body: OpRef, next: Link) -> Link {
        let region = body.own_region()?;
        let ending = usize::from(region.kind.repeats()) + usize::from(body.has(Flags::HAS_CONTINUE));
        let (statements, ending) = body.kids().split_at(body.kids().len() - ending);
        let continuation = self.sequence(ending, self.link(body, next));
        let first = self.sequence(statements, continuation);
        region.targets.next.set(skip_idle(continuation));
        region.targets.redo.set(skip_idle(first));
        region.targets.back_edge.set(if region.kind.repeats() { ending.last().copied() } else { None });
        first
    }

    /// `range` chooses the side to test; `flip` follows the left side, and `flop` the right.
    fn thread_range(&self, flop: OpRef, flip: OpRef, next: Link) -> Link {
        let range = flip.kid(0);
        let right = self.thread(range.kid(1), self.link(flop, next));
        let left = self.thread(range.kid(0), self.branch(flip, right, next));
        self.branch(range, right, left)
    }

    /// The kids of `start` are the mark, the block and the list.
    fn thread_transform(&self, step: OpRef, start: OpRef, next: Link) -> Link {
        let block = self.thread(start.kid(1), Some(step));
        self.branch(step, block, next);
        step.own_region()?.targets.exit.set(Some(step));
        let list = self.sequence(&start.kids()[2..], self.branch(start, block, Some(step)));
        self.thread(start.kid(0), list)
    }
}

/// When `a` is false in `a && b && c`, the second `and` has nothing left to decide.
fn skip_known_outcome(op: OpRef) {
    use OpCode::{And, Dor, Or};
    if op.want() != Want::Scalar {
        return;
    }
    let Some(following) = op.next.get() else { return };
    let (next, want) = match (op.code(), following.code()) {
        (And, And) | (Or, Or) | (Dor, Dor) => (following.next.get(), following.want()),
        (And, Or) | (Or, And) if following.want() == Want::Void => (following.other.get(), Want::Void),
        _ => return,
    };
    op.next.set(next);
    op.flagged(Flags::SHOWN_SCALAR).want.set(want);
}
