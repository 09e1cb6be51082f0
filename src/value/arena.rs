//! The memory of one compiled file or string `eval`, or of one interpreter's Ruby classes.
//!
//! What is placed here is handed out as `&'static`, because ops of many arenas call into each other and no
//! one lifetime describes that. The invariant that stands in for the lifetime: **whoever follows such a
//! reference holds the arena**. A sub holds the arena of its body, a frame holds its sub, the compiler
//! holds the arena that it is filling, and the machine holds that of its classes.
#![allow(unsafe_code)]

use super::Value;
use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};

use super::Str;

/// A longer constant is unlikely to be a hash key.
const LONGEST_KEY: usize = 32;

thread_local!(static KNOWN: RefCell<HashSet<Str>> = RefCell::default());

/// The one copy of a short constant that all the files of a program share.
fn interned(text: &Str) -> Str {
    KNOWN.with_borrow_mut(|known| {
        if known.len() == known.capacity() {
            known.retain(Str::is_shared);
            known.reserve(known.len());
        }
        known.get_or_insert_with(text, Str::clone).clone()
    })
}

#[derive(Default)]
pub struct Arena {
    /// bumpalo runs no destructors, so whatever needs one is listed here.
    owners: RefCell<Vec<*mut dyn Any>>,
    strings: RefCell<HashMap<Str, &'static Value>>,
    shared: RefCell<HashMap<usize, &'static dyn Any>>,
    bump: Bump,
}

impl Arena {
    /// Frees the shared constants that no arena uses any more.
    pub fn forget_unused_constants() {
        // When the thread is ending, they may have gone already.
        _ = KNOWN.try_with(|known| {
            known.borrow_mut().retain(Str::is_shared);
            known.borrow_mut().shrink_to_fit();
        });
    }

    pub fn with_capacity(bytes: usize) -> Arena {
        let (owners, strings, shared) = Default::default();
        Arena { owners, strings, shared, bump: Bump::with_capacity(bytes) }
    }

    /// The arena that `owner` keeps.
    ///
    /// # Safety
    /// Neither the result nor anything that is placed in it may be used once `owner` and all its clones have gone.
    pub unsafe fn borrowed(owner: &Rc<Arena>) -> &'static Arena {
        // SAFETY: an `Rc` does not move its content, and the caller answers for its lifetime.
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

    /// A short string is kept once, so a hash key that is the very same string is found without comparing.
    pub fn constant(&'static self, value: Value) -> &'static Value {
        match &value {
            _ if value.owns_nothing() => self.bump.alloc(value),
            Value::Str(text) if text.len() <= LONGEST_KEY && !text.is_wide() && !text.is_numified() => {
                self.strings.borrow_mut().entry(text.clone()).or_insert_with(|| self.keep(interned(text).into()))
            }
            _ => self.keep(value),
        }
    }

    /// Returns the arena's single `T` for `address`. The `T` must keep the object at that address alive.
    pub fn shared<T: Any>(&'static self, address: usize, make: impl FnOnce() -> T) -> &'static T {
        let known = self.shared.borrow().get(&address).and_then(|known| known.downcast_ref());
        known.unwrap_or_else(|| {
            let made = self.keep(make());
            self.shared.borrow_mut().insert(address, made);
            made
        })
    }

    /// As [`keep_slice`](Self::keep_slice), for items that cannot be copied. They are never dropped.
    pub fn keep_all<T>(&'static self, items: Vec<T>) -> &'static [T] {
        const { assert!(!std::mem::needs_drop::<T>()) };
        self.bump.alloc_slice_fill_iter(items)
    }

    #[inline]
    pub fn keep_slice<T: Copy>(&'static self, items: &[T]) -> &'static [T] {
        match *items {
            // Most are the kids of an op, and too few to be worth a call to `memcpy`.
            [only] => self.bump.alloc([only]),
            [left, right] => self.bump.alloc([left, right]),
            _ => self.bump.alloc_slice_copy(items),
        }
    }

    /// A slice of what `item` gives for each index.
    pub fn keep_generated<T: Copy>(&'static self, count: usize, item: impl FnMut(usize) -> T) -> &'static [T] {
        self.bump.alloc_slice_fill_with(count, item)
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
