//! A list of the cells, arrays and hashes that an embedded interpreter has made, so that dropping it frees their cycles.
//!
//! Every cycle of Perl values passes through one of those. The command's memory goes with its process, so it keeps no
//! list, and pays one test for each such object.
//!
//! Invariant: an object is in the list only while something holds it. It leaves as its last handle is released.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use hashbrown::HashMap;

use super::{Handle, Header, Value};

/// Stands for one interpreter.
pub struct Census(u64);

#[derive(Clone, Copy)]
pub enum Kind {
    Scalar,
    Array,
    Hash,
}

#[derive(Default)]
struct Register {
    /// The kind of each object, and the number of its census.
    objects: HashMap<NonNull<Header>, (Kind, u64)>,
    /// The census number of the running interpreter, or zero.
    current: u64,
    latest: u64,
}

thread_local! {
    /// How many of this thread's interpreters keep a list.
    static OPEN: Cell<usize> = const { Cell::new(0) };
    /// It has no destructor, so that an interpreter can be dropped while its thread ends.
    static REGISTER: ManuallyDrop<RefCell<Register>> = ManuallyDrop::default();
}

#[inline(always)]
pub(super) fn is_open() -> bool {
    OPEN.get() > 0
}

#[cold]
pub(super) fn enter(object: NonNull<Header>, kind: Kind) {
    REGISTER.with(|register| {
        let Register { objects, current, .. } = &mut *register.borrow_mut();
        if *current != 0 {
            objects.insert(object, (kind, *current));
        }
    });
}

#[cold]
pub(super) fn leave(object: NonNull<Header>) {
    REGISTER.with(|register| register.borrow_mut().objects.remove(&object));
}

impl Census {
    pub fn open() -> Census {
        OPEN.set(OPEN.get() + 1);
        REGISTER.with(|register| {
            let latest = &mut register.borrow_mut().latest;
            *latest += 1;
            Census(*latest)
        })
    }

    /// Lists what is made during `action`.
    pub fn during<T>(&self, action: impl FnOnce() -> T) -> T {
        let switch = |number| REGISTER.with(|register| std::mem::replace(&mut register.borrow_mut().current, number));
        let outer = switch(self.0);
        let result = action();
        switch(outer);
        result
    }

    /// Empties every object that is still alive.
    pub fn empty_survivors(self) {
        for object in self.take_survivors() {
            match &object {
                Value::ScalarRef(cell) => cell.remove_magic(Value::Undef),
                Value::ArrayRef(array) => {
                    array.extras.set_magic(array.header(), None);
                    let elements = std::mem::take(&mut *array.elements_mut());
                    drop(elements);
                }
                Value::HashRef(hash) => {
                    hash.extras.set_magic(hash.header(), None);
                    let table = std::mem::take(&mut *hash.table_unwatched());
                    drop(table);
                }
                _ => {}
            }
        }
    }

    fn take_survivors(&self) -> Vec<Value> {
        // SAFETY: by the module's invariant the object is alive, and it was listed with its own kind.
        let hold = |(object, (kind, _))| unsafe {
            match kind {
                Kind::Scalar => Value::ScalarRef(Handle::another(object)),
                Kind::Array => Value::ArrayRef(Handle::another(object)),
                Kind::Hash => Value::HashRef(Handle::another(object)),
            }
        };
        REGISTER.with(|register| {
            let objects = &mut register.borrow_mut().objects;
            let survivors = objects.extract_if(|_, (_, census)| *census == self.0).map(hold).collect();
            if objects.is_empty() {
                objects.shrink_to_fit();
            }
            survivors
        })
    }
}

impl Drop for Census {
    /// Objects stop reporting their release once no census is open, so the list must be left empty.
    fn drop(&mut self) {
        drop(self.take_survivors());
        OPEN.set(OPEN.get() - 1);
    }
}
