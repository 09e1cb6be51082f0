//! Fusion: replaces common patterns in a tree with single ops that read their own operands.
//!
//! The fused tree is threaded and verified like any other, and is what runs by default.
//!
//! Invariant: a fused op behaves exactly as the ops that it stands for. Its fast path handles plain numbers,
//! strings and containers, changes nothing until it knows that it can finish, and otherwise hands over to the
//! same general code that the unfused ops use. Each rule is about a shape of ops, and never about a program.
//!
//! Nothing here knows source syntax.

mod conditions;
mod perl;
pub mod ruby;
mod statements;

use smallvec::SmallVec;

use crate::optree::path::{Operand, Operands};
use crate::optree::{Arena, Body, Builder, Flags, Op, OpCode, OpRef, RegionKind, descend};
use crate::runtime::Want;

pub fn fuse(body: &Body) {
    let mut fuser = Fuser { arena: body.arena, may_return_directly: !body.label.is_lvalue, loud_ops: 0, cleaned_at: 0 };
    if !body.label.is_lvalue {
        body.accessor.set(perl::accessors::recognize(body.root.get()).map(|accessor| body.arena.keep(accessor)));
    }
    body.root.set(fuser.fuse(body.root.get(), Use::Place));
}

/// Removes the entry and exit of blocks that turn out to have nothing to do. Runs once regions are laid out.
pub fn prune_regions(body: &Body) {
    body.root.get().any(|op| {
        if let Some(region) = op.own_region().filter(|region| region.state_slots().is_empty()) {
            let is_idle_exit = op.is(OpCode::Leave)
                && !std::ptr::eq(op, body.root.get())
                && region.kind == RegionKind::Block
                && region.label.is_none()
                && (op.has(Flags::TAIL) || region.variables.is_empty() && !region.layout.has_saves.get());
            if is_idle_exit || op.is(OpCode::Enter) {
                op.nulled();
            }
        }
        false
    });
}

/// What the parent of an op will do with its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It may write to it, or read it after other code has run, so a variable must be pushed as itself.
    Place,
    /// It reads it before anything could change it, so a copy will do.
    Copy,
}

struct Fuser {
    arena: &'static Arena,
    /// A `return` here leaves the frame with plain values.
    may_return_directly: bool,
    /// How many ops so far could leave a temporary object behind.
    loud_ops: usize,
    /// The value of `loud_ops` at the last clean-up.
    cleaned_at: usize,
}

/// A fused op under construction: its own operands, and the kids that compute the others.
struct Parts {
    original: OpRef,
    operands: Operands,
    kids: SmallVec<[OpRef; 4]>,
}

impl Parts {
    fn of(original: OpRef) -> Parts {
        Parts { original, operands: Operands { original: Some(original), ..Operands::NONE }, kids: SmallVec::new() }
    }
}

impl Fuser {
    fn fuse(&mut self, op: OpRef, usage: Use) -> OpRef {
        descend(|| {
            let fused = self.fuse_control(op, usage).or_else(|| self.fuse_perl(op, usage));
            fused.unwrap_or_else(|| self.keep_general(op))
        })
    }

    /// Leaves `op` as it is, with its kids fused.
    fn keep_general(&mut self, op: OpRef) -> OpRef {
        self.loud_ops += usize::from(!matches!(
            op.code(),
            OpCode::PushMark
                | OpCode::Const
                | OpCode::Unstack
                | OpCode::Enter
                | OpCode::EnterLoop
                | OpCode::Next
                | OpCode::Last
                | OpCode::Stub
                | OpCode::Gv
                | OpCode::PadSv
                | OpCode::PadAv
                | OpCode::PadHv
                | OpCode::Match
                | OpCode::WantArray
        ));
        let usage = perl::use_of_operands(op);
        // What the block of a `map` or `grep` gives is read at once.
        let is_transform = op.code().starts_transform();
        self.with_kids(op, |fuser, index, kid| {
            fuser.fuse(kid, if is_transform && index == 1 { Use::Copy } else { usage })
        });
        if matches!(op.code(), OpCode::AnonList | OpCode::AnonHash) { self.join_constants(op) } else { op }
    }

    fn with_kids(&mut self, op: OpRef, mut fuse_kid: impl FnMut(&mut Fuser, usize, OpRef) -> OpRef) -> OpRef {
        let kids: SmallVec<[OpRef; 4]> =
            op.kids().iter().enumerate().map(|(index, kid)| fuse_kid(self, index, kid)).collect();
        if kids.iter().zip(op.kids()).any(|(new, old)| !std::ptr::eq(*new, *old)) {
            op.kids.set(self.arena.keep_slice(&kids));
        }
        op
    }

    /// A new op in the place of `beside`, and in its context.
    fn make(&self, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
        let op = Builder::beside(self.arena, beside).op(code, kids);
        op.want.set(beside.want());
        op
    }

    fn nothing(&self, beside: OpRef) -> OpRef {
        self.make(OpCode::Null, beside, &[])
    }

    /// The operand for `op`: inside the fused op if it can be, and otherwise computed by a new kid.
    fn operand(&mut self, parts: &mut Parts, op: OpRef, usage: Use) -> Operand {
        perl::inline_operand(op).unwrap_or_else(|| self.stacked_operand(parts, op, usage))
    }

    fn stacked_operand(&mut self, parts: &mut Parts, op: OpRef, usage: Use) -> Operand {
        parts.kids.push(self.fuse(op, usage));
        Operand::STACK
    }

    fn assemble(&self, code: OpCode, parts: Parts) -> OpRef {
        let op = self.make(code, parts.original, &parts.kids);
        op.was.set(parts.original.code());
        op.arity.set(parts.kids.len() as u32);
        op.access.set(parts.original.access());
        op.operands.set(self.arena.keep(parts.operands));
        op
    }

    /// A guard, whose last kid is `general`.
    fn guard(&self, code: OpCode, mut parts: Parts, general: OpRef) -> OpRef {
        parts.kids.push(general);
        let guard = self.assemble(code, parts);
        guard.arity.set(guard.arity.get() - 1);
        guard
    }

    /// A copy of `op` that takes its operands from the stack, where a guard has left them.
    fn without_kids(&self, op: OpRef) -> OpRef {
        let copy = self.arena.keep(Op::clone(op));
        copy.kids.set(&[]);
        copy.operands.set(self.arena.keep(Operands { original: Some(op), ..*op.operands.get() }));
        copy
    }
}

/// Whether `op` gives exactly one value, whatever its context.
fn is_single(op: OpRef) -> bool {
    use OpCode::*;
    descend(|| match op.code() {
        Scalar => true,
        Null if op.was.get() != Null || op.kids().len() != 1 => false,
        Null => is_single(op.kid(0)),
        CondExpr | And | Or | Dor | CmpChainAnd => op.kids()[1..].iter().all(|side| is_single(side)),
        code => code.info().output == crate::optree::Output::Scalar,
    })
}

/// Puts an op that [is single](is_single) in scalar context, where the verifier counts its value.
fn as_single(op: OpRef) -> OpRef {
    crate::optree::context::apply(op, Want::Scalar)
}
