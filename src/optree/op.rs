//! The op: a node of the tree and, once threaded, a step of the program.
//!
//! Fields are cells because building rewrites ops in place, as perl does.
//! Invariant: an op does not change once its body has started to run, apart from its inline caches and the links
//! that the native tier diverts to its entries.

use std::cell::Cell;

use super::{Detail, Instruction, Lexical, OpCode, Region};
use crate::runtime::{Referent, Site, Want};
use crate::value::{Glob, Value};

/// See [`Arena`](super::Arena) for what `'static` stands for.
pub type OpRef = &'static Op;

/// The function that executes an op. Only the machine knows its real signature.
#[derive(Clone, Copy)]
pub struct Action(pub fn());

/// A range of bytes in the source.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// What the parent does with a variable or an element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Writes to it, or keeps an alias to it. It is created if need be.
    Modify,
    /// Passes it to a sub. A missing element is created only if the sub assigns to it.
    Argument,
    /// Dereferences it, so `undef` becomes a new reference of this kind.
    Vivify(Referent),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// Written in parentheses.
        const PARENS = 1;
        /// An operator in its assigning form (`+=`), or a function with a leading handle or block.
        const STACKED = 1 << 1;
        /// Introduced by `my` or `local`.
        const INTRO = 1 << 2;
        /// An array or a hash itself, and not its content.
        const WHOLE = 1 << 3;
        /// Under `use integer`.
        const INTEGER = 1 << 4;
        /// A bitwise operator that always takes numbers.
        const NUMERIC = 1 << 5;
        /// A constant that was written as a bareword.
        const BARE = 1 << 6;
        /// A constant that was computed while compiling.
        const FOLDED = 1 << 7;
        /// Runs in the context of what follows, though perl's dump shows it as scalar.
        const SHOWN_SCALAR = 1 << 8;
        /// Declared by `our`.
        const OUR = 1 << 9;
        /// A call written with `&`.
        const AMPERSAND = 1 << 10;
        /// A call without a list, which hands on the caller's `@_`; or a `padrange` that starts with `@_`.
        const SHARES_ARGUMENTS = 1 << 11;
        /// The operands are on the stack in the opposite order, or the result is.
        const REVERSED = 1 << 12;
        /// The result goes to the lexical that the op's operands name.
        const TARGET = 1 << 13;
        /// The op also converts its result to a string.
        const STRINGIFY = 1 << 14;
        /// A loop body whose second to last statement is the `continue` block.
        const HAS_CONTINUE = 1 << 15;
        /// A loop that runs its body before the first test.
        const BODY_FIRST = 1 << 16;
        /// A statement in a block that needs a scope of its own.
        const IN_SCOPE = 1 << 17;
        /// The result is appended to the target, and does not replace it.
        const APPEND = 1 << 18;
        /// The container is an array, where the op takes either kind.
        const ON_ARRAY = 1 << 19;
        /// A slice of keys and values.
        const PAIRS = 1 << 20;
        /// Only looks: a missing sub or glob is not created.
        const PROBE = 1 << 21;
        /// The last thing that its body does.
        const TAIL = 1 << 22;
        /// A test that only asks whether its operand is defined.
        const DEFINED = 1 << 23;
        /// A call that is assigned to, so the sub must be an lvalue one.
        const ASSIGNED = 1 << 24;
        /// An element that is read only after later operands have run, and so is pushed as an alias.
        const LATE = 1 << 25;
        /// A variable or an element that is used as a number.
        const NUMIFIED = 1 << 26;
        /// The only statement of a block after a sigil, which has no op of its own.
        const BRACED = 1 << 27;
        /// Not spelt out in the source: the array of a bare `shift`, the `scalar` that a prototype imposes, or the
        /// quotes around a class name.
        const IMPLIED = 1 << 28;
        /// Left in the tree as it is, and out of the thread.
        const BYPASSED = 1 << 29;
        /// A Perl op whose first operand is among what is [folded](super::Folded) into it, and not on the stack.
        const OWN_OPERAND = 1 << 30;
        /// A Perl call that goes through the debugger's `DB::sub`.
        const DEBUGGED = 1 << 31;
        /// A read of a Ruby local that nothing can assign to before the parent op uses it.
        const UNCHANGING = 1 << 31;
    }
}

/// What a running op reads comes last. An arena grows downward, so that puts it next to the fields of its instruction,
/// and in as few cache lines as can be. Large programs spend much of their time waiting for those lines.
#[derive(Clone)]
#[repr(C)]
pub struct Op {
    pub span: Cell<Span>,
    pub kids: Cell<&'static [OpRef]>,
    /// Scratch space for the pass that is walking the thread.
    pub(super) visit: Cell<u32>,
    /// What a nulled op used to be.
    pub was: Cell<OpCode>,
    /// The line and pragmas of the op's statement.
    pub site: Cell<&'static Site>,
    /// The innermost region around the op.
    pub region: Cell<Option<&'static Region>>,
    pub detail: Cell<Detail>,
    /// What runs next when a branching op takes its conditional side.
    pub other: Cell<Option<OpRef>>,
    pub flags: Cell<Flags>,
    /// How many single operands the op has, where that varies.
    pub arity: Cell<u32>,
    pub code: Cell<OpCode>,
    pub want: Cell<Want>,
    pub access: Cell<Access>,
    /// What runs next.
    pub next: Cell<Option<OpRef>>,
    pub action: Cell<Action>,
    /// What the op runs as.
    pub instruction: Cell<Instruction>,
}

impl Op {
    #[inline(always)]
    pub fn code(&self) -> OpCode {
        self.code.get()
    }

    #[inline(always)]
    pub fn is(&self, code: OpCode) -> bool {
        self.code.get() == code
    }

    /// Whether the op is `code`, or was before it was nulled.
    pub fn is_or_was(&self, code: OpCode) -> bool {
        self.is(code) || self.is(OpCode::Null) && self.was.get() == code
    }

    #[inline(always)]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.get().intersects(flags)
    }

    #[inline(always)]
    pub fn want(&self) -> Want {
        self.want.get()
    }

    #[inline(always)]
    pub fn access(&self) -> Access {
        self.access.get()
    }

    #[inline(always)]
    pub fn arity(&self) -> usize {
        self.arity.get() as usize
    }

    #[inline(always)]
    pub fn kids(&self) -> &'static [OpRef] {
        self.kids.get()
    }

    pub fn kid(&self, index: usize) -> OpRef {
        self.kids.get()[index]
    }

    /// The kids that stand for source expressions: all but a leading `pushmark`.
    pub fn items(&self) -> &'static [OpRef] {
        match self.kids() {
            [mark, items @ ..] if mark.is_or_was(OpCode::PushMark) || mark.is(OpCode::PadRange) => items,
            items => items,
        }
    }

    pub fn flagged(&'static self, flags: Flags) -> OpRef {
        self.flags.set(self.flags.get() | flags);
        self
    }

    pub fn unflagged(&'static self, flags: Flags) -> OpRef {
        self.flags.set(self.flags.get() - flags);
        self
    }

    pub fn detailed(&'static self, detail: Detail) -> OpRef {
        self.detail.set(detail);
        self
    }

    /// Takes the op out of execution, and leaves it in the tree.
    pub fn nulled(&'static self) -> OpRef {
        if !self.is(OpCode::Null) {
            self.was.set(self.code.replace(OpCode::Null));
        }
        self
    }

    /// Gives the op another code, and remembers the one that it had.
    pub fn recoded(&'static self, code: OpCode) -> OpRef {
        self.was.set(self.code.replace(code));
        self
    }

    /// The op under any wrappers that only give the tree perl's shape.
    pub fn unwrapped(&'static self) -> OpRef {
        let mut op = self;
        while let (OpCode::Null | OpCode::Scalar, [only]) = (op.code(), op.kids()) {
            op = only;
        }
        op
    }

    #[inline(always)]
    pub fn constant(&self) -> Option<&'static Value> {
        if let Detail::Constant(value) = self.detail.get() { Some(value) } else { None }
    }

    #[inline(always)]
    pub fn glob(&self) -> Option<&'static Glob> {
        if let Detail::Glob(glob) = self.detail.get() { Some(glob) } else { None }
    }

    /// The glob of a package variable such as `$name` or `@name`.
    pub fn named_glob(&self) -> Option<&'static Glob> {
        self.glob()
            .or_else(|| self.kids().first().filter(|kid| matches!(kid.code(), OpCode::Gv | OpCode::GvSv))?.glob())
    }

    #[inline(always)]
    pub fn lexical(&self) -> Option<&'static Lexical> {
        if let Detail::Lexical(lexical) = self.detail.get() { Some(lexical) } else { None }
    }

    /// What the runtime has compiled for this op, if that is a `T`.
    pub fn compiled<T: 'static>(&self) -> Option<&'static T> {
        if let Detail::Compiled(compiled) = self.detail.get() { compiled.downcast_ref() } else { None }
    }

    /// The region that this op opens, closes or drives.
    #[inline(always)]
    pub fn own_region(&self) -> Option<&'static Region> {
        if let Detail::Region(region) = self.detail.get() { Some(region) } else { None }
    }

    /// The op of the source tree that this one stands for.
    pub fn original(&'static self) -> OpRef {
        if let Detail::Original(original) = self.detail.get() {
            original
        } else {
            self.folded().original.unwrap_or(self)
        }
    }

    /// Whether `test` holds for this op or any op below it.
    pub fn any(&'static self, mut test: impl FnMut(OpRef) -> bool) -> bool {
        // The kids that are still to be visited, at each depth.
        let (mut pending, mut kids) = (smallvec::SmallVec::<[&[OpRef]; 16]>::new(), std::slice::from_ref(&self));
        loop {
            while let [earlier @ .., op] = kids {
                if test(op) {
                    return true;
                }
                kids = match op.kids() {
                    [] => earlier,
                    inner => {
                        pending.push(earlier);
                        inner
                    }
                };
            }
            let Some(outer) = pending.pop() else { return false };
            kids = outer;
        }
    }
}
