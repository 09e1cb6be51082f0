//! The op mask of `Opcode` and `Safe`: the ops that the compiler must refuse.
//!
//! An op is noticed when it is built, before folding can remove it, and again in the finished body, where it has its
//! final name. Both come before fusion, so fused and unfused code are refused alike.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;

use super::names;
use crate::optree::{OpCode, OpRef};

/// What messages call each op that is refused, by perl's name for it.
pub type Mask = HashMap<String, String>;

/// An op that the mask refuses.
pub struct Trap {
    pub description: String,
    pub line: u32,
}

thread_local! {
    /// Whether there is a mask. It is stored separately, so that building an op usually costs one test.
    static IS_IN_FORCE: Cell<bool> = const { Cell::new(false) };
    static MASK: RefCell<Option<Mask>> = const { RefCell::new(None) };
    static FIRST_TRAP: RefCell<Option<Trap>> = const { RefCell::new(None) };
}

/// Gives the mask that was in force.
pub fn replace(mask: Option<Mask>) -> Option<Mask> {
    IS_IN_FORCE.set(mask.is_some());
    FIRST_TRAP.take();
    MASK.replace(mask)
}

pub fn current() -> Option<Mask> {
    MASK.with_borrow(Clone::clone)
}

#[inline]
pub fn is_in_force() -> bool {
    IS_IN_FORCE.get()
}

#[cold]
pub fn note(code: OpCode, line: u32) {
    // Which test it is, is known only later.
    if code != OpCode::FileTest {
        note_name(code.info().name, line);
    }
}

fn note_name(name: &str, line: u32) {
    if let Some(description) = MASK.with_borrow(|mask| mask.as_ref()?.get(name).cloned()) {
        FIRST_TRAP.with_borrow_mut(|first| _ = first.get_or_insert(Trap { description, line }));
    }
}

/// Forgets any ops that were built before the compilation that is starting.
pub fn begin_compilation() {
    FIRST_TRAP.take();
}

/// The first op that is refused, of those built so far and those in `root`.
pub fn trap_in(root: OpRef) -> Option<Trap> {
    let mut pending = vec![root];
    while let Some(op) = pending.pop() {
        let line = op.site.get().line.get();
        note(op.code(), line);
        note_name(&names::name(op), line);
        pending.extend(op.kids());
    }
    FIRST_TRAP.take()
}
