//! Growing the native stack, so that a deep recursive walk never overflows it.
//!
//! `stacker` knows where the thread's own stack ends. A fiber runs on a small stack that `stacker` does not know, and
//! may be suspended while it is in a further segment, so its end is kept here and changes with each switch.

use std::cell::Cell;

use corosensei::stack::{DefaultStack, Stack};

/// The lowest address of the segment that a fiber is on. The default stands for the thread's own stack.
#[derive(Clone, Copy, Default)]
pub struct Floor(Option<usize>);

thread_local! {
    static FLOOR: Cell<Floor> = const { Cell::new(Floor(None)) };
    /// The most recently left segment, with its size. Without it, a loop at the edge of a segment would map one each
    /// time.
    static SPARE: Cell<Option<(usize, DefaultStack)>> = const { Cell::new(None) };
}

impl Floor {
    pub fn of(stack: &DefaultStack) -> Floor {
        Floor(Some(stack.limit().get()))
    }

    /// Swaps this with the floor of the code that is running.
    pub fn exchange(&mut self) {
        *self = FLOOR.replace(*self);
    }
}

/// Runs `walk` with at least `room` bytes of stack, in a new segment of `size` bytes if need be.
#[inline]
pub fn with_room<R>(room: usize, size: usize, walk: impl FnOnce() -> R) -> R {
    let here = std::ptr::from_ref(std::hint::black_box(&room)).addr();
    let left = FLOOR.get().0.map_or_else(stacker::remaining_stack, |floor| Some(here.saturating_sub(floor)));
    if left.is_some_and(|left| left >= room) {
        return walk();
    }
    let (mut walk, mut result) = (Some(walk), None);
    in_new_segment(size, &mut || result = walk.take().map(|walk| walk()));
    result.expect("the walk has run")
}

#[cold]
fn in_new_segment(size: usize, walk: &mut dyn FnMut()) {
    if FLOOR.get().0.is_none() {
        return stacker::grow(size, walk);
    }
    let (size, mut segment) = match SPARE.take() {
        Some(spare) if spare.0 >= size => spare,
        _ => (size, DefaultStack::new(size).expect("there is memory for a stack")),
    };
    let outer = FLOOR.replace(Floor::of(&segment));
    corosensei::on_stack(&mut segment, walk);
    FLOOR.set(outer);
    SPARE.set(Some((size, segment)));
}

/// Runs a parser. pest asks `stacker` how much stack is left, so in a fiber it needs a segment that `stacker` has made.
pub fn for_parsing<R>(parse: impl FnOnce() -> R) -> R {
    const SIZE: usize = 8 << 20;
    let outer = FLOOR.take();
    let result = if outer.0.is_some() { stacker::grow(SIZE, parse) } else { with_room(256 << 10, SIZE, parse) };
    FLOOR.set(outer);
    result
}
