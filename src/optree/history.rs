//! Remembers how preparing a body changed its tree, so that the tree can still be read as the front end built it.
//!
//! Only the ops that changed cost anything, and only in bodies that have run.

use hashbrown::HashMap;

use super::{Arena, Body, Flags, Op, OpCode, OpRef, descend};

#[derive(Clone, Copy)]
pub struct History {
    root: OpRef,
    changed: &'static [State],
}

/// What a pass may change in an op.
#[derive(Clone, Copy)]
struct State {
    op: OpRef,
    kids: &'static [OpRef],
    flags: Flags,
    code: OpCode,
    was: OpCode,
}

impl State {
    fn of(op: OpRef) -> State {
        State { op, kids: op.kids(), flags: op.flags.get(), code: op.code(), was: op.was.get() }
    }

    fn has_changed(&self) -> bool {
        !std::ptr::eq(self.kids, self.op.kids())
            || self.code != self.op.code()
            || self.flags - self.op.flags.get() != Flags::empty()
    }
}

/// Runs `prepare`, and notes what it does to the tree of `body`.
pub fn recording<R>(body: &Body, prepare: impl FnOnce() -> R) -> R {
    let root = body.root.get();
    let (mut states, mut opened) = (vec![State::of(root)], 0);
    while let Some(kids) = states.get(opened).map(|state| state.kids) {
        states.extend(kids.iter().copied().map(State::of));
        opened += 1;
    }
    let outcome = prepare();
    states.retain(State::has_changed);
    body.history.set(body.history.get().or(Some(History { root, changed: body.arena.keep_slice(&states) })));
    outcome
}

/// The tree of `body` as it was built. What has changed since is copied into `arena`, and contexts stay as they are now.
pub fn as_built(body: &Body, arena: &'static Arena) -> OpRef {
    let Some(History { root, changed }) = body.history.get() else { return body.root.get() };
    restored(root, &changed.iter().map(|state| (std::ptr::from_ref(state.op), state)).collect(), arena)
}

fn restored(op: OpRef, changed: &HashMap<*const Op, &State>, arena: &'static Arena) -> OpRef {
    let state = changed.get(&std::ptr::from_ref(op)).map_or_else(|| State::of(op), |state| **state);
    let kids: Vec<OpRef> = descend(|| state.kids.iter().map(|kid| restored(kid, changed, arena)).collect());
    let copy = arena.keep(Op::clone(op));
    copy.kids.set(arena.keep_slice(&kids));
    copy.flags.set(state.flags);
    copy.code.set(state.code);
    copy.was.set(state.was);
    copy
}
