//! A compact form of an op tree, a third of the size, in which a sub is kept until its first call.
//!
//! About half the subs that a program loads are never called. So a sub's ops are built in a scratch arena and then
//! packed, and are unpacked, in the order in which they run, when something first asks for them.
//!
//! Invariant: a packed tree refers to no op, and is always the tree as the front end built it.

use std::cell::Cell;

use super::{Access, Arena, Builder, Detail, Flags, OpCode, OpRef, Span, descend};
use super::{Folded, Instruction};
use crate::runtime::{Site, Want};

/// The ops of a body.
pub struct Tree {
    root: Cell<Option<OpRef>>,
    packed: Packed,
    arena: &'static Arena,
}

/// The ops in post-order, and then the fields that only some ops have, in the same order.
#[derive(Clone, Copy, Default)]
struct Packed {
    nodes: &'static [Node],
    extras: &'static [Extra],
}

#[derive(Clone, Copy)]
struct Node {
    code: OpCode,
    was: OpCode,
    want: Want,
    access: Access,
    arity: u8,
    extra_count: u8,
    flags: Flags,
    kid_count: u32,
    span: Span,
}

#[derive(Clone, Copy)]
enum Extra {
    Detail(Detail),
    /// That of this op, and of those that follow.
    Site(&'static Site),
    Folded(&'static Folded),
    Arity(u32),
}

/// Scratch buffers, which one compilation reuses for all its subs.
#[derive(Default)]
pub struct Packer {
    nodes: Vec<Node>,
    extras: Vec<Extra>,
    site: Option<&'static Site>,
}

impl Packer {
    /// `arena` holds everything that the ops refer to, other than each other.
    pub fn pack(&mut self, root: OpRef, arena: &'static Arena) -> Tree {
        self.add(root);
        let packed = Packed { nodes: arena.keep_slice(&self.nodes), extras: arena.keep_slice(&self.extras) };
        self.nodes.clear();
        self.extras.clear();
        self.site = None;
        Tree { root: Cell::new(None), packed, arena }
    }

    fn add(&mut self, op: OpRef) {
        if !op.kids().is_empty() {
            descend(|| op.kids().iter().for_each(|kid| self.add(kid)));
        }
        let (first_extra, site, arity) = (self.extras.len(), op.site.get(), u8::try_from(op.arity.get()));
        if self.site.replace(site).is_none_or(|last| !std::ptr::eq(last, site)) {
            self.extras.push(Extra::Site(site));
        }
        if !matches!(op.detail.get(), Detail::None) {
            self.extras.push(Extra::Detail(op.detail.get()));
        }
        if !op.folded().operand.is_stack() {
            self.extras.push(Extra::Folded(op.folded()));
        }
        if arity.is_err() {
            self.extras.push(Extra::Arity(op.arity.get()));
        }
        self.nodes.push(Node {
            code: op.code(),
            was: op.was.get(),
            want: op.want(),
            access: op.access(),
            arity: arity.unwrap_or(0),
            extra_count: (self.extras.len() - first_extra) as u8,
            flags: op.flags.get(),
            kid_count: op.kids().len() as u32,
            span: op.span.get(),
        });
    }
}

impl Packed {
    fn unpack(self, arena: &'static Arena) -> Option<OpRef> {
        let Extra::Site(site) = *self.extras.first()? else { return None };
        let (mut build, mut extras, mut built) = (Builder::new(arena, site), self.extras.iter(), Vec::new());
        for node in self.nodes {
            let first_kid = built.len() - node.kid_count as usize;
            let op = build.op(node.code, &built[first_kid..]);
            op.was.set(node.was);
            op.want.set(node.want);
            op.access.set(node.access);
            op.arity.set(node.arity.into());
            op.flags.set(node.flags);
            op.span.set(node.span);
            for extra in extras.by_ref().take(node.extra_count.into()) {
                match *extra {
                    Extra::Detail(detail) => op.detail.set(detail),
                    Extra::Site(site) => build.site = site,
                    Extra::Folded(folded) => op.instruction.set(Instruction::Generic(folded)),
                    Extra::Arity(arity) => op.arity.set(arity),
                }
            }
            op.site.set(build.site);
            built.truncate(first_kid);
            built.push(op);
        }
        built.pop()
    }
}

impl Tree {
    /// A tree that stays as it is, since it is about to run.
    pub fn unpacked(root: OpRef, arena: &'static Arena) -> Tree {
        Tree { root: Cell::new(Some(root)), packed: Packed::default(), arena }
    }

    /// The root.
    #[inline]
    pub fn get(&self) -> OpRef {
        self.root.get().unwrap_or_else(|| self.unpack())
    }

    #[cold]
    fn unpack(&self) -> OpRef {
        let root = self.packed.unpack(self.arena).expect("a tree without a root has been packed");
        self.set(root);
        root
    }

    pub fn set(&self, root: OpRef) {
        self.root.set(Some(root));
    }

    /// A copy in `arena` of a sub's tree as it was built, whether or not the sub has run. Other code has only its own.
    pub fn as_built(&self, arena: &'static Arena) -> OpRef {
        self.packed.unpack(arena).unwrap_or_else(|| self.get())
    }
}
