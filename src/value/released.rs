//! The queue of objects whose last reference has gone, and which wait for their destructor.
//!
//! It is thread-local, because a handle is dropped where no interpreter is
//! in reach. The same place bounds the depth of nested frees, so a long linked list needs no native stack.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use super::Value;

const MAX_FREE_DEPTH: u32 = 64;

/// Nothing here has a destructor, which keeps each access a plain load.
struct Released {
    length: Cell<usize>,
    depth: Cell<u32>,
    closed: Cell<bool>,
    has_postponed: Cell<bool>,
    queue: ManuallyDrop<RefCell<Vec<Value>>>,
    postponed: ManuallyDrop<RefCell<Vec<Value>>>,
}

thread_local! {
    static RELEASED: Released = const {
        Released {
            length: Cell::new(0),
            depth: Cell::new(0),
            closed: Cell::new(false),
            has_postponed: Cell::new(false),
            queue: ManuallyDrop::new(RefCell::new(Vec::new())),
            postponed: ManuallyDrop::new(RefCell::new(Vec::new())),
        }
    };
}

/// How many objects are waiting.
#[inline(always)]
pub fn length() -> usize {
    RELEASED.with(|released| released.length.get())
}

/// For native code to read. It is this thread's, and a machine never leaves its thread.
#[cfg(feature = "jit")]
pub fn address_of_length() -> usize {
    RELEASED.with(|released| released.length.as_ptr().expose_provenance())
}

/// Removes the objects that were queued after the first `floor`, oldest first.
pub fn take_above(floor: usize) -> Vec<Value> {
    RELEASED.with(|released| {
        let floor = floor.min(released.length.get());
        released.length.set(floor);
        released.queue.borrow_mut().split_off(floor)
    })
}

/// Removes the object that was queued last, unless it is among the first `floor`.
pub fn pop_above(floor: usize) -> Option<Value> {
    RELEASED.with(|released| {
        released.length.set(released.length.get().checked_sub(1).filter(|length| *length >= floor)?);
        released.queue.borrow_mut().pop()
    })
}

/// Runs `teardown` with every released object freed at once, since no interpreter is left to destroy it.
pub fn bypassing_queue(teardown: impl FnOnce()) {
    let was_closed = RELEASED.with(|released| released.closed.replace(true));
    teardown();
    RELEASED.with(|released| released.closed.set(was_closed));
    // The end of the thread would not free the queue's storage.
    RELEASED.with(|released| released.queue.borrow_mut().shrink_to_fit());
}

pub(super) fn is_open() -> bool {
    RELEASED.with(|released| !released.closed.get())
}

pub(super) fn enqueue(object: Value) {
    RELEASED.with(|released| {
        released.queue.borrow_mut().push(object);
        released.length.set(released.length.get() + 1);
    });
}

/// Enters one level of nested freeing, unless that would be too deep.
#[inline(always)]
pub(super) fn descend() -> bool {
    RELEASED.with(|released| {
        let depth = released.depth.get();
        released.depth.set(depth + u32::from(depth < MAX_FREE_DEPTH));
        depth < MAX_FREE_DEPTH
    })
}

/// Leaves an object for the outermost free to finish.
pub(super) fn postpone(object: Value) {
    RELEASED.with(|released| {
        released.postponed.borrow_mut().push(object);
        released.has_postponed.set(true);
    });
}

#[inline(always)]
pub(super) fn ascend() {
    RELEASED.with(|released| {
        if released.has_postponed.get() && released.depth.get() == 1 {
            free_postponed(released);
        }
        released.depth.set(released.depth.get() - 1);
    });
}

#[cold]
fn free_postponed(released: &Released) {
    while released.has_postponed.replace(false) {
        drop(released.postponed.take());
    }
}
