//! The ways from the interpreter into native code.
//!
//! An entry is an op of its own, [`Instruction::Native`]. Every link to the op that it stands before is diverted to it, by
//! way of a `pause`, so that it is only ever run from a run loop and native frames do not pile up.
//!
//! ```text
//! any op -> pause -> native -> the op that native code starts at
//! ```

use std::cell::Cell;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;

use super::executable::Executable;
use super::layout::address_of;
use crate::machine::{Next, action};
use crate::optree::{Body, Detail, Instruction, Op, OpCode, OpRef};
use crate::value::Erased;

/// The entry that native code calls, with the callee's locals still to be made.
pub const CALLED: usize = 0;
/// The entry for a frame that the interpreter has just made.
pub const STARTED: usize = 1;
pub const FIRST_ORDINARY: usize = 2;

pub struct Entry {
    /// No other in the process has it, so native code knows its own.
    pub id: u64,
    pub index: usize,
    /// How many values the code may push without checking.
    pub room: usize,
    pub code: Weak<Executable>,
}

#[inline(always)]
pub fn entry_of(op: OpRef) -> Option<&'static Entry> {
    if let Instruction::Native(entry) = op.instruction() { entry.get() } else { None }
}

/// Where a link leads, past any pauses and entries.
pub fn past_entries(link: Next) -> Next {
    let is_detour = |op: &OpRef| matches!(op.instruction(), Instruction::Pause | Instruction::Native(_));
    std::iter::successors(link, |op| op.next.get()).find(|op| !is_detour(op))
}

/// The code of a body, and the changes to its thread that lead there.
pub struct Installed {
    body: &'static Body,
    pub code: Rc<Executable>,
    diverted: Vec<(&'static Cell<Next>, Next)>,
    entries: Vec<OpRef>,
}

/// What the emitter says of the entries that it has made.
pub struct Listed {
    pub first_id: u64,
    pub room: usize,
    /// The body's first op, if the code has the entries [`CALLED`] and [`STARTED`].
    pub start: Option<OpRef>,
    pub ordinary: Vec<OpRef>,
}

impl Installed {
    pub fn new(body: &'static Body, code: Executable, listed: &Listed) -> Installed {
        let mut installed = Installed { body, code: Rc::new(code), diverted: Vec::new(), entries: Vec::new() };
        let mut detours = HashMap::new();
        for (index, op) in (FIRST_ORDINARY..).zip(&listed.ordinary) {
            let entry = installed.entry(listed, index, op);
            detours.insert(address_of(*op), detour(body, op, Instruction::Pause, entry));
        }
        body.root.get().any(|op| {
            // The first op of a `map` reads its `next` to find the last.
            let links = [&op.other, &op.next].into_iter().take(if op.code().starts_transform() { 1 } else { 2 });
            for link in links {
                link.get()
                    .and_then(|target| detours.get(&address_of(target)))
                    .inspect(|detour| installed.divert(link, detour));
            }
            false
        });
        if let Some(start) = listed.start {
            let entry = installed.entry(listed, STARTED, start);
            installed.divert(&body.start, entry);
            body.native_start.set(installed.code.address());
        }
        installed
    }

    fn entry(&mut self, listed: &Listed, index: usize, op: OpRef) -> OpRef {
        let (id, code, arena) = (listed.first_id + index as u64, Rc::downgrade(&self.code), self.body.arena);
        let record = arena.keep(Erased::new(arena.keep(Entry { id, index, room: listed.room, code }), None));
        self.entries.push(detour(self.body, op, Instruction::Native(record), op));
        self.entries[self.entries.len() - 1]
    }

    fn divert(&mut self, link: &'static Cell<Next>, detour: OpRef) {
        self.diverted.push((link, link.replace(Some(detour))));
    }

    /// The entry that stands before `op`.
    pub fn entry_before(&self, op: OpRef) -> Next {
        self.entries.iter().copied().find(|entry| entry.next.get().is_some_and(|next| std::ptr::eq(next, op)))
    }

    /// Gives the body back to the interpreter. A native frame that is waiting for one of these entries never gets it.
    pub fn remove(self) {
        self.body.native_start.set(0);
        self.diverted.iter().for_each(|(link, original)| link.set(*original));
        self.entries.iter().for_each(|entry| link(entry.lowered(Instruction::Pause)));
    }
}

/// An op with the line, the region and the depth of `beside`.
fn detour(body: &'static Body, beside: OpRef, instruction: Instruction, next: OpRef) -> OpRef {
    let op =
        body.arena.keep(Op::clone(beside)).recoded(OpCode::Instruction).detailed(Detail::None).lowered(instruction);
    op.kids.set(&[]);
    op.other.set(None);
    op.next.set(Some(next));
    link(op);
    op
}

fn link(op: OpRef) {
    op.action.set(action(crate::pp::function_for(op)));
}
