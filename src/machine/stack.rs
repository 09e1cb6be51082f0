//! The value stack.
//!
//! The verifier has shown that no op pops what was not pushed, and the compiler gives out only slots below the frame's
//! size. So the checks here never fail. Each is one comparison, and keeps a mistake elsewhere from reaching memory.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use crate::optree::ruby::LINK_SLOT;
use crate::value::Value;

/// So many values are moved faster one by one than by a call to copy them.
const FEW: usize = 16;

#[cold]
#[inline(never)]
pub(super) fn out_of_bounds() -> ! {
    unreachable!("an op has reached outside its stack")
}

#[inline(always)]
fn check(is_in_bounds: bool) {
    if !is_in_bounds {
        out_of_bounds()
    }
}

/// Pushes onto a list that has room. Unlike `Vec::push` it has no path that grows, and so needs no native frame.
#[inline(always)]
pub fn push_in_room<T>(items: &mut Vec<T>, item: T) {
    check(items.len() != items.capacity());
    items.push(item);
}

/// Invariant: `start <= top <= end`, all in one allocation, initialised from `start` up to `top`. `base` lies
/// at or above `start`, or else in an environment that the running frame holds.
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

    /// It may be above the top. A height fits 32 bits, so the address cannot wrap round.
    #[inline(always)]
    fn place_at(&self, height: usize) -> *mut Value {
        self.start.wrapping_add(height as u32 as usize)
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.index_of(self.top)
    }

    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base.addr().wrapping_sub(self.start.addr()) / size_of::<Value>()
    }

    #[inline(always)]
    pub fn set_base(&mut self, base: usize) {
        self.base = self.place_at(base);
        check(self.base <= self.top);
    }

    /// Finds the running frame's locals through `holder`, the height of the environment that they have moved to.
    ///
    /// # Safety
    /// Until the base is set again, the environment must stay there, and have every slot that is asked for.
    #[inline(always)]
    pub unsafe fn follow_base(&mut self, holder: usize) {
        self.base = self.local_behind(self.slot_at(holder, 0), 0);
    }

    fn holds_locals(&self) -> bool {
        (self.start..=self.end).contains(&self.base)
    }

    /// A local of the frame that a link leads to.
    #[inline(always)]
    fn local_behind(&self, link: &Value, slot: u32) -> *mut Value {
        match link {
            Value::Slot(base) => self.slot_place(*base, slot),
            Value::Environment(environment) => {
                // SAFETY: an environment's slice is never replaced, and no borrow of it is held while ops run.
                let slots = unsafe { &raw mut **environment.slots.as_ptr() };
                check((slot as usize) < slots.len());
                slots.cast::<Value>().wrapping_add(slot as usize)
            }
            _ => out_of_bounds(),
        }
    }

    /// A local of the frame `level` links out. The level is at least one.
    #[inline(always)]
    pub fn outer(&self, level: u16, slot: u32) -> &Value {
        // SAFETY: the place has been checked.
        unsafe { &*self.outer_place(self.local(LINK_SLOT), level, slot) }
    }

    #[inline(always)]
    pub fn outer_mut(&mut self, level: u16, slot: u32) -> &mut Value {
        // SAFETY: as for `outer`.
        unsafe { &mut *self.outer_place(self.local(LINK_SLOT), level, slot) }
    }

    /// A local of the frame at `base`, or of one `level` links out from it.
    pub fn local_of_mut(&mut self, base: usize, level: u16, slot: u32) -> &mut Value {
        let (first, on_stack) = (&self.all()[base], Value::Slot(base));
        let link = if let Value::Environment(_) = first { first } else { &on_stack };
        // SAFETY: as for `outer`.
        unsafe { &mut *self.outer_place(link, level + 1, slot) }
    }

    /// The place of a local that is `level` links out, of which `link` is the first.
    #[inline(always)]
    fn outer_place<'a>(&'a self, mut link: &'a Value, level: u16, slot: u32) -> *mut Value {
        for _ in 1..level {
            std::hint::cold_path();
            // SAFETY: the place has been checked, and is on the stack or in an environment that the last link keeps.
            link = unsafe { &*self.local_behind(link, LINK_SLOT) };
        }
        self.local_behind(link, slot)
    }

    /// Whether `count` values can be pushed without growing.
    #[inline(always)]
    pub fn has_room(&self, count: usize) -> bool {
        match count {
            1 => self.top != self.end,
            // SAFETY: the two are in order in one allocation.
            _ => count <= unsafe { self.end.offset_from_unsigned(self.top) },
        }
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
        check(self.has_room(1));
        // SAFETY: `top` is below `end`, and what it points at is not initialised.
        unsafe { Value::write_words(self.top, value) };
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
        check(self.top != self.start);
        self.top = self.top.wrapping_sub(1);
        // SAFETY: the value below the old top is initialised, and is now outside the stack.
        unsafe { Value::read_words(self.top) }
    }

    #[inline(always)]
    fn check_operands(&self, count: usize) {
        check(if count == 1 { self.top != self.start } else { count <= self.height() });
    }

    /// The value `depth` places below the top.
    #[inline(always)]
    pub fn peek(&self, depth: usize) -> &Value {
        self.check_operands(depth.saturating_add(1));
        // SAFETY: the operand is there.
        unsafe { &*self.top.sub(depth + 1) }
    }

    #[inline(always)]
    pub fn peek_mut(&mut self, depth: usize) -> &mut Value {
        self.check_operands(depth.saturating_add(1));
        // SAFETY: as for `peek`.
        unsafe { &mut *self.top.sub(depth + 1) }
    }

    #[inline(always)]
    fn local_place(&self, slot: u32) -> *mut Value {
        let place = self.base.wrapping_add(slot as usize);
        if place >= self.top {
            std::hint::cold_path();
            check(self.base > self.end || self.base < self.start);
        }
        place
    }

    #[inline(always)]
    pub fn local(&self, slot: u32) -> &Value {
        // SAFETY: the place is below the top, or else the caller of `follow_base` has answered for it.
        unsafe { &*self.local_place(slot) }
    }

    #[inline(always)]
    pub fn local_mut(&mut self, slot: u32) -> &mut Value {
        // SAFETY: as for `local`.
        unsafe { &mut *self.local_place(slot) }
    }

    #[inline(always)]
    fn slot_place(&self, base: usize, slot: u32) -> *mut Value {
        let place = self.place_at(base).wrapping_add(slot as usize);
        check(place < self.top);
        place
    }

    /// A local of the frame at `base`, whose locals are on the stack.
    #[inline(always)]
    pub fn slot_at(&self, base: usize, slot: u32) -> &Value {
        // SAFETY: everything from `start` up to `top` is initialised.
        unsafe { &*self.slot_place(base, slot) }
    }

    #[inline(always)]
    pub fn slot_at_mut(&mut self, base: usize, slot: u32) -> &mut Value {
        // SAFETY: as for `slot_at`.
        unsafe { &mut *self.slot_place(base, slot) }
    }

    /// The value at this height.
    #[inline(always)]
    pub fn at(&self, height: usize) -> Option<&Value> {
        let place = self.place_at(height);
        // SAFETY: as for `slot_at`.
        (place < self.top).then(|| unsafe { &*place })
    }

    /// The local that an operand stands for, or else the operand.
    #[inline(always)]
    pub fn variable<'a>(&'a self, operand: &'a Value) -> &'a Value {
        if let Value::Slot(height) = operand { self.at(*height).unwrap_or(operand) } else { operand }
    }

    /// The top `count` values.
    #[inline(always)]
    pub fn top(&self, count: usize) -> &[Value] {
        self.check_operands(count);
        // SAFETY: the operands are there.
        unsafe { std::slice::from_raw_parts(self.top.sub(count), count) }
    }

    /// Replaces each variable above `height` with its value, as far as the first whose reading could run code.
    /// Returns whether that was all of them.
    #[inline]
    pub fn settle_above(&mut self, height: usize) -> bool {
        let mut place = self.place_at(height);
        while place < self.top {
            // SAFETY: the place is below the top, and so initialised.
            let operand = unsafe { &*place };
            if !operand.is_direct() {
                let copy = |content: &Value| content.is_direct().then(|| content.clone());
                let Some(value) = self.variable(operand).with_content(copy) else { return false };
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
        // SAFETY: as above.
        unsafe {
            let end = list.as_mut_ptr().add(list.len());
            (0..count).for_each(|index| Value::write_words(end.add(index), Value::read_words(first.add(index))));
            list.set_len(list.len() + count);
        }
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
        let floor = self.place_at(height);
        while self.top > floor {
            self.top = self.top.wrapping_sub(1);
            // SAFETY: the value below the old top is initialised, and is now outside the stack.
            unsafe { Value::read_words(self.top) }.discard();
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
        let (floor, mut top) = (self.place_at(height), self.top);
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
        let (mut top, ceiling) = (self.top, self.place_at(height));
        check(ceiling <= self.end);
        while top < ceiling {
            // SAFETY: the place is below `end`, and is not initialised.
            unsafe { top.write(Value::Undef) };
            top = top.wrapping_add(1);
        }
        self.top = top;
    }

    pub fn insert(&mut self, index: usize, value: Value) {
        self.push(value);
        let values = self.all_mut();
        (index + 1..values.len()).rev().for_each(|at| values.swap(at - 1, at));
    }

    /// Puts `values` under the top `count`, within room that the caller has checked for.
    #[inline(always)]
    pub fn insert_in_room<const N: usize>(&mut self, count: usize, values: [Value; N]) {
        check(self.has_room(N) && count <= self.height());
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
