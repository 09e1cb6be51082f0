//! Access to the inside of cells and containers without a borrow guard, for fast paths.
//!
//! A guard for each step of `$r->{a}[$i]` would need a handle for each step too, and that doubles the cost
//! of the access. The rule that replaces the guard: **what is peeked is used up before anything else is
//! written or dropped**. Fast paths keep it by their shape: they look, decide, and then write once.
#![allow(unsafe_code)]

use std::cell::RefCell;

use super::{Array, Code, Definition, Elements, Glob, Hash, Opaque, Scalar, Table, Value};

#[inline(always)]
fn look<T>(cell: &RefCell<T>) -> &T {
    debug_assert!(cell.try_borrow().is_ok());
    // SAFETY: no guard is held across ops, and the module's rule covers later writes.
    unsafe { &*cell.as_ptr() }
}

#[inline(always)]
#[expect(clippy::mut_from_ref, reason = "the content of a `RefCell`, under the module's rule")]
fn touch<T>(cell: &RefCell<T>) -> &mut T {
    debug_assert!(cell.try_borrow_mut().is_ok());
    // SAFETY: as for `look`; the caller has finished with whatever else it peeked.
    unsafe { &mut *cell.as_ptr() }
}

/// The content of a variable or element, promoted or not. It may still be magic, weak or a hole.
#[inline(always)]
pub fn content(place: &Value) -> &Value {
    if let Value::Alias(cell) = place { scalar(cell) } else { place }
}

/// The content of a variable or element, if a write needs no more than overwriting it.
#[inline(always)]
pub fn content_mut(place: &mut Value) -> Option<&mut Value> {
    if let Value::Alias(cell) = place { scalar_mut(cell) } else { Some(place) }
}

#[inline(always)]
pub fn scalar(cell: &Scalar) -> &Value {
    look(&cell.value)
}

#[inline(always)]
pub fn scalar_mut(cell: &Scalar) -> Option<&mut Value> {
    cell.header().is_plain().then(|| touch(&cell.value))
}

#[inline(always)]
pub fn elements(array: &Array) -> Option<&Elements> {
    array.header().is_plain().then(|| look(&array.elements))
}

#[inline(always)]
pub fn elements_mut(array: &Array) -> Option<&mut Elements> {
    array.header().is_plain().then(|| touch(&array.elements))
}

#[inline(always)]
pub fn table(hash: &Hash) -> Option<&Table> {
    hash.header().is_plain().then(|| look(&hash.table))
}

#[inline(always)]
pub fn table_mut(hash: &Hash) -> Option<&mut Table> {
    hash.header().is_plain().then(|| touch(&hash.table))
}

#[inline(always)]
pub fn global_scalar(glob: &Glob) -> &Scalar {
    look(&look(&glob.slots).scalar)
}

#[inline(always)]
pub fn global_array(glob: &Glob) -> Option<&Array> {
    look(&look(&glob.slots).array).as_ref()
}

#[inline(always)]
pub fn global_hash(glob: &Glob) -> Option<&Hash> {
    look(&look(&glob.slots).hash).as_ref()
}

#[inline(always)]
pub fn global_code(glob: &Glob) -> Option<&Code> {
    look(&look(&glob.slots).code).as_ref()
}

#[inline(always)]
pub fn global_io(glob: &Glob) -> Option<&Opaque> {
    look(&look(&glob.slots).io).as_ref()
}

#[inline(always)]
pub fn definition(code: &Code) -> &Definition {
    look(&code.definition)
}

/// A closure's captures, for a frame that holds the closure. A running sub is never redefined.
#[inline(always)]
pub fn held_by_frame(captures: &[Value]) -> &'static [Value] {
    // SAFETY: the frame keeps the sub, and so this slice, alive for as long as it keeps the reference.
    unsafe { &*std::ptr::from_ref(captures) }
}

/// The content of any cell, under the module's rule.
#[inline(always)]
pub fn inside<T>(cell: &RefCell<T>) -> &T {
    look(cell)
}

#[inline(always)]
pub fn inside_mut<T>(cell: &RefCell<T>) -> &mut T {
    touch(cell)
}

/// The elements of an array, whatever its marks say.
#[inline(always)]
pub fn stored_elements(array: &Array) -> &RefCell<Elements> {
    &array.elements
}

/// Pushes onto a list whose spare capacity the caller has already checked.
#[inline(always)]
pub fn push_in_room<T>(items: &mut Vec<T>, item: T) {
    debug_assert!(items.len() < items.capacity());
    // SAFETY: the caller has checked or reserved the room, which lets the optimiser drop the path that grows.
    unsafe { std::hint::assert_unchecked(items.len() != items.capacity()) };
    items.push(item);
}

/// The last of a list that is never empty.
#[inline(always)]
pub fn last<T>(items: &[T]) -> &T {
    debug_assert!(!items.is_empty());
    // SAFETY: the machine's list of frames, the one caller, starts with a frame that is never popped.
    unsafe { items.last().unwrap_unchecked() }
}

#[inline(always)]
pub fn last_mut<T>(items: &mut [T]) -> &mut T {
    debug_assert!(!items.is_empty());
    // SAFETY: as for `last`.
    unsafe { items.last_mut().unwrap_unchecked() }
}
