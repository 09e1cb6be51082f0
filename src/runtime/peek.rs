//! Access to the inside of cells and containers without a borrow guard, for fast paths.
//!
//! A guard for each step of `$r->{a}[$i]` would need a handle for each step too, and that doubles the cost of the
//! access. So a peek borrows from the [`Runtime`] instead. Running a program's code, storing through the machine and
//! peeking in order to write all need the runtime mutably, and so none of them compiles while a peek is held.
//!
//! Invariant: code that holds a peek at a cell does not also open that cell through its guard.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ops::DerefMut;

use super::Runtime;
use crate::value::{Array, Code, Definition, Elements, Glob, Hash, Opaque, Scalar, Table, Value};

#[inline(always)]
pub fn inside<'a, T>(_: &'a Runtime, cell: &'a RefCell<T>) -> &'a T {
    debug_assert!(cell.try_borrow().is_ok());
    // SAFETY: whatever could write to the cell or free it needs the runtime mutably, or breaks the module's invariant.
    unsafe { &*cell.as_ptr() }
}

/// The content of the cell that `find` comes to, along with whatever else it has worked out on the way.
#[inline(always)]
pub fn inside_mut<H: DerefMut<Target = Runtime>, T, Extra>(
    host: &mut H,
    find: impl FnOnce(&H) -> Option<(&RefCell<T>, Extra)>,
) -> Option<(&mut T, Extra)> {
    let (cell, extra) = find(host)?;
    debug_assert!(cell.try_borrow_mut().is_ok());
    // SAFETY: `Extra` cannot borrow from the host, so the peeks that led here have ended, and the result keeps the host
    // borrowed so that no other starts. The first handle to the cell on that way lies outside it, and keeps it alive.
    Some((unsafe { &mut *cell.as_ptr() }, extra))
}

/// The content of the variable or element that `find` comes to, if a write needs no more than overwriting it.
#[inline(always)]
pub fn content_mut<H: DerefMut<Target = Runtime>>(
    host: &mut H,
    find: impl FnOnce(&mut H) -> Option<&mut Value>,
) -> Option<&mut Value> {
    match find(host)? {
        Value::Alias(cell) => {
            debug_assert!(cell.value.try_borrow_mut().is_ok());
            // SAFETY: the result keeps the host borrowed, and so the place that holds the cell. No cell holds an alias,
            // so the place is not inside this one.
            cell.header().is_plain().then(|| unsafe { &mut *cell.value.as_ptr() })
        }
        place => Some(place),
    }
}

/// The content of a cell that the caller has its own handle to, if a write needs no more than overwriting it.
#[inline(always)]
pub fn scalar_mut<'a>(_: &'a mut Runtime, cell: &'a Scalar) -> Option<&'a mut Value> {
    debug_assert!(cell.value.try_borrow_mut().is_ok());
    // SAFETY: the result keeps the runtime borrowed, so there is no other peek, and the handle keeps the cell alive.
    cell.header().is_plain().then(|| unsafe { &mut *cell.value.as_ptr() })
}

/// As [`scalar_mut`], for the cell that `find` comes to.
#[inline(always)]
pub fn found_scalar_mut<H: DerefMut<Target = Runtime>>(
    host: &mut H,
    find: impl FnOnce(&H) -> Option<&Scalar>,
) -> Option<&mut Value> {
    let found =
        inside_mut(host, |host| find(host).filter(|cell| cell.header().is_plain()).map(|cell| (&cell.value, ())));
    found.map(|(content, ())| content)
}

/// The content of a variable or element, promoted or not. It may still be magic, weak or a hole.
#[inline(always)]
pub fn content<'a>(runtime: &'a Runtime, place: &'a Value) -> &'a Value {
    if let Value::Alias(cell) = place { scalar(runtime, cell) } else { place }
}

#[inline(always)]
pub fn scalar<'a>(runtime: &'a Runtime, cell: &'a Scalar) -> &'a Value {
    inside(runtime, &cell.value)
}

#[inline(always)]
pub fn elements<'a>(runtime: &'a Runtime, array: &'a Array) -> Option<&'a Elements> {
    array.plain().map(|elements| inside(runtime, elements))
}

#[inline(always)]
pub fn table<'a>(runtime: &'a Runtime, hash: &'a Hash) -> Option<&'a Table> {
    hash.plain().map(|table| inside(runtime, table))
}

#[inline(always)]
pub fn global_scalar<'a>(runtime: &'a Runtime, glob: &'a Glob) -> &'a Scalar {
    inside(runtime, &inside(runtime, glob.slots_cell()).scalar)
}

/// The content of a package variable.
#[inline(always)]
pub fn global_value<'a>(runtime: &'a Runtime, glob: &'a Glob) -> &'a Value {
    scalar(runtime, global_scalar(runtime, glob))
}

#[inline(always)]
pub fn global_array<'a>(runtime: &'a Runtime, glob: &'a Glob) -> Option<&'a Array> {
    inside(runtime, &inside(runtime, glob.slots_cell()).array).as_ref()
}

#[inline(always)]
pub fn global_hash<'a>(runtime: &'a Runtime, glob: &'a Glob) -> Option<&'a Hash> {
    inside(runtime, &inside(runtime, glob.slots_cell()).hash).as_ref()
}

#[inline(always)]
pub fn global_code<'a>(runtime: &'a Runtime, glob: &'a Glob) -> Option<&'a Code> {
    inside(runtime, &inside(runtime, glob.slots_cell()).code).as_ref()
}

#[inline(always)]
pub fn global_io<'a>(runtime: &'a Runtime, glob: &'a Glob) -> Option<&'a Opaque> {
    inside(runtime, &inside(runtime, glob.slots_cell()).io).as_ref()
}

#[inline(always)]
pub fn definition<'a>(runtime: &'a Runtime, code: &'a Code) -> &'a Definition {
    inside(runtime, &code.definition)
}
