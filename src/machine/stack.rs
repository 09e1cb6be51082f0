//! The value stack, with unchecked access to operands and locals.
//!
//! Two facts make that sound. The verifier has shown that no op pops what was not pushed, and the compiler
//! gives out only slots below the frame's size. Debug builds check both again.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use crate::value::Value;

/// Invariant: `start <= base <= top <= end`, all in one allocation, initialised from `start` up to `top`.
pub struct Stack {
    top: *mut Value,
    /// The first local of the running frame.
    base: *mut Value,
    end: *mut Value,
    start: *mut Value,
}

impl Stack {
    pub fn new() -> Stack {
        let mut storage = ManuallyDrop::new(Vec::<Value>::with_capacity(1024));
        let start = storage.as_mut_ptr();
        Stack { top: start, base: start, end: start.wrapping_add(storage.capacity()), start }
    }

    #[inline(always)]
    fn index_of(&self, place: *mut Value) -> usize {
        // SAFETY: callers pass one of the stack's own pointers, which are in order in one allocation.
        unsafe { place.offset_from_unsigned(self.start) }
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.index_of(self.top)
    }

    #[inline(always)]
    pub fn base(&self) -> usize {
        self.index_of(self.base)
    }

    #[inline(always)]
    pub fn set_base(&mut self, base: usize) {
        debug_assert!(base <= self.height());
        self.base = self.start.wrapping_add(base);
    }

    /// Whether `count` values can be pushed without growing.
    #[inline(always)]
    pub fn has_room(&self, count: usize) -> bool {
        self.top.wrapping_add(count) <= self.end
    }

    /// Hands the storage to a `Vec`.
    ///
    /// # Safety
    /// The stack's pointers must be replaced, or never used again.
    unsafe fn storage(&mut self) -> Vec<Value> {
        // SAFETY: these are the parts of the `Vec` that the stack was made from, with its current length.
        unsafe { Vec::from_raw_parts(self.start, self.height(), self.index_of(self.end)) }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, count: usize) {
        let base = self.base();
        // SAFETY: all four pointers are replaced below.
        let mut storage = ManuallyDrop::new(unsafe { self.storage() });
        storage.reserve(count);
        self.start = storage.as_mut_ptr();
        [self.base, self.top, self.end] =
            [base, storage.len(), storage.capacity()].map(|index| self.start.wrapping_add(index));
    }

    #[inline(always)]
    pub fn reserve(&mut self, count: usize) {
        if !self.has_room(count) {
            self.grow(count);
        }
    }

    /// After [`has_room`](Self::has_room) or a pop, the optimiser may not see that this cannot grow; so
    /// fast paths use [`push_in_room`](Self::push_in_room).
    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        self.reserve(1);
        self.push_in_room(value);
    }

    /// The caller has just popped, or has checked for room.
    #[inline(always)]
    pub fn push_in_room(&mut self, value: Value) {
        debug_assert!(self.has_room(1));
        // SAFETY: `top` is below `end`, and what it points at is not initialised.
        unsafe { self.top.write(value) };
        self.top = self.top.wrapping_add(1);
    }

    #[inline]
    pub fn extend(&mut self, values: impl IntoIterator<Item = Value>) {
        values.into_iter().for_each(|value| self.push(value));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Value {
        debug_assert!(self.top > self.start);
        self.top = self.top.wrapping_sub(1);
        // SAFETY: the value below the old top is initialised, and is now outside the stack.
        unsafe { Value::read_words(self.top) }
    }

    /// The value `depth` places below the top.
    #[inline(always)]
    pub fn peek(&self, depth: usize) -> &Value {
        debug_assert!(depth < self.height());
        // SAFETY: the verifier has shown that this operand is there.
        unsafe { &*self.top.sub(depth + 1) }
    }

    #[inline(always)]
    pub fn peek_mut(&mut self, depth: usize) -> &mut Value {
        debug_assert!(depth < self.height());
        // SAFETY: as for `peek`.
        unsafe { &mut *self.top.sub(depth + 1) }
    }

    #[inline(always)]
    pub fn local(&self, slot: u32) -> &Value {
        debug_assert!(self.base() + (slot as usize) < self.height());
        // SAFETY: the slot is inside the running frame.
        unsafe { &*self.base.add(slot as usize) }
    }

    #[inline(always)]
    pub fn local_mut(&mut self, slot: u32) -> &mut Value {
        debug_assert!(self.base() + (slot as usize) < self.height());
        // SAFETY: as for `local`.
        unsafe { &mut *self.base.add(slot as usize) }
    }

    #[inline(always)]
    pub fn all(&self) -> &[Value] {
        // SAFETY: everything from `start` up to `top` is initialised.
        unsafe { std::slice::from_raw_parts(self.start, self.height()) }
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [Value] {
        // SAFETY: as for `all`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.height()) }
    }

    /// Drops the values above `height`, the topmost first.
    #[inline(always)]
    pub fn truncate(&mut self, height: usize) {
        let floor = self.start.wrapping_add(height);
        while self.top > floor {
            self.pop().discard();
        }
    }

    /// Removes the values above `height`, in order.
    #[inline]
    pub fn take_above<C: FromIterator<Value>>(&mut self, height: usize) -> C {
        let (first, count) = (self.start.wrapping_add(height), self.height().saturating_sub(height));
        self.top = self.top.wrapping_sub(count);
        // SAFETY: these values were initialised, are now outside the stack, and are each read once.
        (0..count).map(|index| unsafe { Value::read_words(first.add(index)) }).collect()
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the stack is not used again.
        drop(unsafe { self.storage() });
    }
}
