//! The memory of one compiled file or string `eval`, or of one interpreter's Ruby classes.
//!
//! What is placed here is handed out as `&'static`, because ops of many arenas call into each other and no
//! one lifetime describes that. The invariant that stands in for the lifetime: **whoever follows such a
//! reference holds the arena**. A sub holds the arena of its body, a frame holds its sub, the compiler
//! holds the arena that it is filling, and the machine holds that of its classes.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use bumpalo::Bump;
use hashbrown::HashSet;

use super::Str;

#[derive(Default)]
pub struct Arena {
    /// bumpalo runs no destructors, so whatever needs one is listed here.
    owners: RefCell<Vec<*mut dyn Any>>,
    strings: RefCell<HashSet<Str>>,
    bump: Bump,
}

impl Arena {
    /// The arena, for as long as `owner` or a clone of it is held.
    pub fn borrowed(owner: &Rc<Arena>) -> &'static Arena {
        // SAFETY: an `Rc` does not move its content; the module's invariant covers its lifetime.
        unsafe { &*Rc::as_ptr(owner) }
    }

    pub fn keep<T: 'static>(&'static self, value: T) -> &'static T {
        let place: *mut T = self.bump.alloc(value);
        if std::mem::needs_drop::<T>() {
            self.owners.borrow_mut().push(place);
        }
        // SAFETY: `place` was just initialised, and is not written again before the arena is dropped.
        unsafe { &*place }
    }

    /// The arena's one copy of a string. A hash key that is the very same string is found without comparing.
    pub fn intern(&self, text: Str) -> Str {
        if text.is_wide() { text } else { self.strings.borrow_mut().get_or_insert(text).clone() }
    }

    pub fn keep_slice<T: Copy>(&'static self, items: &[T]) -> &'static [T] {
        self.bump.alloc_slice_copy(items)
    }
}

impl Drop for Arena {
    /// What was kept first is dropped last.
    fn drop(&mut self) {
        for place in self.owners.take().into_iter().rev() {
            // SAFETY: each place is listed once, and its memory is freed only after this, with `bump`.
            unsafe { place.drop_in_place() };
        }
    }
}
