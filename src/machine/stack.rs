//! The value stack, with unchecked access to operands and locals.
//!
//! Two facts make that sound. The verifier has shown that no op pops what was not pushed, and the compiler
//! gives out only slots below the frame's size. Debug builds check both again.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use crate::optree::ruby::LINK_SLOT;
use crate::value::{Value, peek};

/// So many values are moved faster one by one than by a call to copy them.
const FEW: usize = 16;

/// Invariant: `start <= top <= end`, all in one allocation, initialised from `start` up to `top`. `base` lies
/// between the first two, or else in an environment that the running frame holds.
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

    /// Its top, base, end and start, for native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn pointers(&self) -> [&*mut Value; 4] {
        [&self.top, &self.base, &self.end, &self.start]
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

    /// Finds the running frame's locals through `holder`, which is the environment that they have moved to.
    #[inline(always)]
    pub fn follow_base(&mut self, holder: usize) {
        self.base = self.locals_behind(self.slot_at(holder, 0));
    }

    fn holds_locals(&self) -> bool {
        (self.start..=self.end).contains(&self.base)
    }

    /// The first local of the frame that a link leads to.
    #[inline(always)]
    fn locals_behind(&self, link: &Value) -> *mut Value {
        match link {
            Value::Slot(base) => self.start.wrapping_add(*base),
            // SAFETY: an environment's slice is never replaced, and no borrow of it is held while ops run.
            Value::Environment(environment) => unsafe { (&raw mut **environment.slots.as_ptr()).cast() },
            // SAFETY: the machine puts nothing else in a link, and the collector empties only what nothing can reach.
            _ => unsafe { std::hint::unreachable_unchecked() },
        }
    }

    /// A local of the frame `level` links out. The level is at least one.
    #[inline(always)]
    pub fn outer(&self, level: u16, slot: u32) -> &Value {
        // SAFETY: see `outer_place`.
        unsafe { &*self.outer_place(level, slot) }
    }

    #[inline(always)]
    pub fn outer_mut(&mut self, level: u16, slot: u32) -> &mut Value {
        // SAFETY: see `outer_place`.
        unsafe { &mut *self.outer_place(level, slot) }
    }

    /// A local of the frame at `base`, or of one `level` links out from it.
    pub fn local_of_mut(&mut self, base: usize, level: u16, slot: u32) -> &mut Value {
        let first = &self.all()[base];
        let locals =
            if let Value::Environment(_) = first { self.locals_behind(first) } else { self.start.wrapping_add(base) };
        let running = std::mem::replace(&mut self.base, locals);
        let place = if level == 0 { locals.wrapping_add(slot as usize) } else { self.outer_place(level, slot) };
        self.base = running;
        // SAFETY: see `outer_place`.
        unsafe { &mut *place }
    }

    /// The compiler gives out only levels and slots that exist, and a link is to a frame that is still running or
    /// to an environment that it keeps.
    #[inline(always)]
    fn outer_place(&self, level: u16, slot: u32) -> *mut Value {
        let mut locals = self.locals_behind(self.local(LINK_SLOT));
        for _ in 1..level {
            std::hint::cold_path();
            // SAFETY: a scope with another beyond it has a link.
            locals = self.locals_behind(unsafe { &*locals.add(LINK_SLOT as usize) });
        }
        locals.wrapping_add(slot as usize)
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
        let base = self.holds_locals().then(|| self.base());
        // SAFETY: all four pointers are replaced below.
        let mut storage = ManuallyDrop::new(unsafe { self.storage() });
        storage.reserve(count);
        self.start = storage.as_mut_ptr();
        [self.top, self.end] = [storage.len(), storage.capacity()].map(|index| self.start.wrapping_add(index));
        self.base = base.map_or(self.base, |index| self.start.wrapping_add(index));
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

    /// Pushes the elements of an array as they are stored, but a hole as `undef`.
    #[inline(always)]
    pub fn push_copies(&mut self, elements: &[Value]) {
        self.reserve(elements.len());
        // SAFETY: room has been reserved above the top, where nothing is initialised. The loop counts each copy.
        unsafe { self.top.copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        for (index, element) in elements.iter().enumerate().filter(|(_, element)| !element.is_immediate()) {
            // SAFETY: as above. The bits that are overwritten were never counted.
            unsafe { self.top.add(index).write(element.clone().or_undef()) };
        }
        self.top = self.top.wrapping_add(elements.len());
    }

    /// Pushes an alias to each element before the first hole, and returns how many that is.
    #[inline]
    pub fn push_aliases(&mut self, elements: &mut [Value]) -> usize {
        self.reserve(elements.len());
        let mut count = 0;
        for element in elements.iter_mut().take_while(|element| !matches!(element, Value::Missing)) {
            // SAFETY: room has been reserved above the top, where nothing is initialised.
            unsafe { self.top.add(count).write(Value::Alias(element.promote())) };
            count += 1;
        }
        self.top = self.top.wrapping_add(count);
        count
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
        debug_assert!(!self.holds_locals() || self.base() + (slot as usize) < self.height());
        // SAFETY: the slot is inside the running frame.
        unsafe { &*self.base.add(slot as usize) }
    }

    #[inline(always)]
    pub fn local_mut(&mut self, slot: u32) -> &mut Value {
        debug_assert!(!self.holds_locals() || self.base() + (slot as usize) < self.height());
        // SAFETY: as for `local`.
        unsafe { &mut *self.base.add(slot as usize) }
    }

    /// A local of the frame at `base`, whose locals are on the stack.
    #[inline(always)]
    pub fn slot_at(&self, base: usize, slot: u32) -> &Value {
        debug_assert!(base + (slot as usize) < self.height());
        // SAFETY: the slot is inside that frame.
        unsafe { &*self.start.add(base).add(slot as usize) }
    }

    #[inline(always)]
    pub fn slot_at_mut(&mut self, base: usize, slot: u32) -> &mut Value {
        debug_assert!(base + (slot as usize) < self.height());
        // SAFETY: as for `slot_at`.
        unsafe { &mut *self.start.add(base).add(slot as usize) }
    }

    /// The value at this height.
    #[inline(always)]
    pub fn at(&self, height: usize) -> Option<&Value> {
        let place = self.start.wrapping_add(height as u32 as usize);
        // SAFETY: everything from `start` up to `top` is initialised.
        (place < self.top).then(|| unsafe { &*place })
    }

    /// The content of something on the stack that may be a variable. It may still be magic, weak or a hole.
    #[inline(always)]
    pub fn through<'a>(&'a self, operand: &'a Value) -> &'a Value {
        match operand {
            Value::Slot(height) => self.at(*height).map_or(operand, peek::content),
            _ => peek::content(operand),
        }
    }

    /// The top `count` values.
    #[inline(always)]
    pub fn top(&self, count: usize) -> &[Value] {
        debug_assert!(count <= self.height());
        // SAFETY: the verifier has shown that these operands are there.
        unsafe { std::slice::from_raw_parts(self.top.sub(count), count) }
    }

    /// Replaces each variable above `height` with its value, as far as the first whose reading could run code.
    /// Returns whether that was all of them.
    #[inline]
    pub fn settle_above(&mut self, height: usize) -> bool {
        let mut place = self.start.wrapping_add(height);
        while place < self.top {
            // SAFETY: the place is below the top, and so initialised.
            let operand = unsafe { &*place };
            if !operand.is_direct() {
                let Some(value) = Some(self.through(operand)).filter(|value| value.is_direct()) else { return false };
                let value = value.clone();
                // SAFETY: as above, and nothing else refers to the place now.
                unsafe { (*place).overwrite(value) };
            }
            place = place.wrapping_add(1);
        }
        true
    }

    /// Moves the values above `height` to the end of `list`.
    #[inline(always)]
    pub fn move_above(&mut self, height: usize, list: &mut Vec<Value>) {
        let (first, count) = (self.start.wrapping_add(height), self.height().saturating_sub(height));
        list.reserve(count);
        self.top = self.top.wrapping_sub(count);
        if count > FEW {
            // SAFETY: these values were initialised and are now outside the stack, and the list has room for them.
            unsafe {
                list.as_mut_ptr().add(list.len()).copy_from_nonoverlapping(first, count);
                list.set_len(list.len() + count);
            }
            return;
        }
        // SAFETY: these values were initialised, are now outside the stack, and are each read once.
        (0..count).for_each(|index| peek::push_in_room(list, unsafe { Value::read_words(first.add(index)) }));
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

    /// As [`truncate`](Self::truncate), for what may be a long list.
    pub fn truncate_list(&mut self, height: usize) {
        while !self.truncate_shared(height) {
            self.pop().discard();
        }
    }

    /// As [`truncate`](Self::truncate), but stops with `false` at a value that dropping would free.
    #[inline(always)]
    pub fn truncate_shared(&mut self, height: usize) -> bool {
        let (floor, mut top) = (self.start.wrapping_add(height), self.top);
        // SAFETY: the value below `top` is initialised, and is outside the stack once `self.top` follows.
        while top > floor && !unsafe { &*top.sub(1) }.is_last_owner() {
            top = top.wrapping_sub(1);
            // SAFETY: as above.
            unsafe { top.read() }.discard_shared();
        }
        self.top = top;
        top <= floor
    }

    /// Pushes `undef` until the stack is this high, within room that the caller has checked for.
    #[inline(always)]
    pub fn fill_in_room(&mut self, height: usize) {
        let ceiling = self.start.wrapping_add(height);
        while self.top < ceiling {
            self.push_in_room(Value::Undef);
        }
    }

    pub fn insert(&mut self, index: usize, value: Value) {
        self.push(value);
        let values = self.all_mut();
        (index + 1..values.len()).rev().for_each(|at| values.swap(at - 1, at));
    }

    /// Puts `values` under the top `count`, within room that the caller has checked for.
    #[inline(always)]
    pub fn insert_in_room<const N: usize>(&mut self, count: usize, values: [Value; N]) {
        debug_assert!(self.has_room(N) && count <= self.height());
        let (gap, values) = (self.top.wrapping_sub(count), ManuallyDrop::new(values));
        // SAFETY: each value moves up into the room, the topmost first, and the gap that they leave is filled.
        unsafe {
            (0..count).rev().for_each(|index| gap.add(index + N).write(Value::read_words(gap.add(index))));
            (0..N).for_each(|index| gap.add(index).write(std::ptr::read(&values[index])));
        }
        self.top = self.top.wrapping_add(N);
    }

    pub fn remove(&mut self, index: usize) -> Value {
        self.all_mut()[index..].rotate_left(1);
        self.pop()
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
