//! Makes ops in an arena, and gives each operand the context that its operator imposes.

use crate::optree::perl::mask;
use std::cell::Cell;

use super::context::{in_list, in_scalar};
use super::{Access, Action, Arena, Detail, Flags, Lexical, Op, OpCode, OpRef, Span};
use super::{Folded, Instruction};
use crate::runtime::{Site, Want};
use crate::value::{Glob, Value};

#[derive(Clone, Copy)]
pub struct Builder {
    /// Holds what the ops refer to.
    pub arena: &'static Arena,
    /// The arena for the ops themselves. It is a separate one only for ops that will be [packed](super::Packer).
    pub ops: &'static Arena,
    /// The statement that new ops belong to.
    pub site: &'static Site,
    /// The source that a new leaf stands for.
    pub span: Span,
}

impl Builder {
    pub fn new(arena: &'static Arena, site: &'static Site) -> Builder {
        Builder { arena, ops: arena, site, span: Span::default() }
    }

    /// A builder for ops that replace `op`.
    pub fn beside(arena: &'static Arena, op: OpRef) -> Builder {
        Builder { span: op.span.get(), ..Builder::new(arena, op.site.get()) }
    }

    /// An op over kids whose contexts are left as they are.
    #[inline]
    pub fn op(&self, code: OpCode, kids: &[OpRef]) -> OpRef {
        self.over(code, if kids.is_empty() { &[] } else { self.ops.keep_slice(kids) })
    }

    fn over(&self, code: OpCode, kids: &'static [OpRef]) -> OpRef {
        if mask::is_in_force() {
            mask::note(code, self.site.line.get());
        }
        let start = kids.iter().map(|kid| kid.span.get().start).fold(self.span.start, u32::min);

        self.ops.keep(Op {
            action: Cell::new(Action(|| {})),
            next: Cell::new(None),
            other: Cell::new(None),
            instruction: Cell::new(Instruction::Generic(&Folded::NONE)),
            detail: Cell::new(Detail::None),
            code: Cell::new(code),
            was: Cell::new(OpCode::Null),
            want: Cell::new(Want::Scalar),
            access: Cell::new(Access::Read),
            flags: Cell::new(Flags::empty()),
            arity: Cell::new(0),
            visit: Cell::new(0),
            kids: Cell::new(kids),
            site: Cell::new(self.site),
            region: Cell::new(None),
            span: Cell::new(Span { start, end: self.span.end }),
        })
    }

    pub fn leaf(&self, code: OpCode) -> OpRef {
        self.op(code, &[])
    }

    pub fn set_kids(&self, op: OpRef, kids: &[OpRef]) {
        op.kids.set(self.ops.keep_slice(kids));
    }

    /// An op whose operands are all single values.
    pub fn scalars(&self, code: OpCode, operands: &[OpRef]) -> OpRef {
        operands.iter().for_each(|operand| _ = in_scalar(operand));
        let op = self.op(code, operands);
        op.arity.set(operands.len() as u32);
        op
    }

    pub fn unary(&self, code: OpCode, operand: OpRef) -> OpRef {
        self.scalars(code, &[operand])
    }

    pub fn binary(&self, code: OpCode, left: OpRef, right: OpRef) -> OpRef {
        self.scalars(code, &[left, right])
    }

    /// An op that starts with a `pushmark`. The items keep their contexts.
    pub fn marked(&self, code: OpCode, items: &[OpRef]) -> OpRef {
        let mark = self.leaf(OpCode::PushMark);
        let kid = |index: usize| index.checked_sub(1).map_or(mark, |index| items[index]);
        self.over(code, self.ops.keep_generated(1 + items.len(), kid))
    }

    /// An op that takes one flat list.
    pub fn listed(&self, code: OpCode, items: &[OpRef]) -> OpRef {
        items.iter().for_each(|item| _ = in_list(item));
        self.marked(code, items)
    }

    /// A mark and a list, for an op further up to consume.
    pub fn open_list(&self, items: &[OpRef]) -> OpRef {
        let list = self.listed(OpCode::List, items).nulled();
        list.want.set(Want::List);
        list
    }

    /// The wrapper that perl puts around a branching op, as the place where its sides meet again.
    pub fn joined(&self, branching: OpRef) -> OpRef {
        let join = self.op(OpCode::Null, &[branching]);
        join.arity.set(1);
        branching.arity.set(1);
        join
    }

    /// `and`, `or` and their like: `right` runs or not, depending on `left`.
    pub fn logical(&self, code: OpCode, left: OpRef, right: OpRef) -> OpRef {
        self.joined(self.op(code, &[in_scalar(left), right]))
    }

    pub fn conditional(&self, condition: OpRef, then: OpRef, otherwise: OpRef) -> OpRef {
        self.joined(self.op(OpCode::CondExpr, &[in_scalar(condition), then, otherwise]))
    }

    pub fn constant(&self, value: impl Into<Value>) -> OpRef {
        self.leaf(OpCode::Const).detailed(Detail::Constant(self.arena.constant(value.into())))
    }

    pub fn glob(&self, glob: &Glob) -> OpRef {
        glob.note_mention();
        self.leaf(OpCode::Gv).detailed(Detail::Glob(self.arena.shared(glob.header().address(), || glob.clone())))
    }

    pub fn lexical(&self, lexical: &'static Lexical) -> OpRef {
        let code = match lexical.sigil() {
            b'@' => OpCode::PadAv,
            b'%' => OpCode::PadHv,
            _ => OpCode::PadSv,
        };
        self.leaf(code).detailed(Detail::Lexical(lexical))
    }
}
