//! Counted handles to heap objects, all of which start with the same [`Header`].
//!
//! Invariant: every owning variant of [`Value`] is one pointer to an allocation whose first field is a
//! `u32` count. Copying and discarding a value therefore need no dispatch on its kind.
#![allow(unsafe_code)]

use super::census;
use std::cell::Cell;
use std::mem::{ManuallyDrop, forget};
use std::ops::Deref;
use std::ptr::NonNull;

use super::{Class, Value, released};

bitflags::bitflags! {
    /// Reasons why an object cannot take the fast paths.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Marks: u8 {
        const READ_ONLY = 1;
        /// Access goes through hooks: it is tied, or special to the interpreter.
        const MAGIC = 1 << 1;
        /// Method lookup depends on it: a stash, or an `@ISA`.
        const WATCHED = 1 << 2;
        /// A scalar with a match position, which a write must reset.
        const POSITIONED = 1 << 3;
        /// It has been through the release queue, and the next release frees it.
        const FINISHED = 1 << 4;
        /// A Ruby array, string or hash that has a class or instance variables of its own.
        const SHADOWED = 1 << 5;
        /// The cycle collector has a weak handle to it.
        const SUSPECT = 1 << 6;
        /// A Ruby array whose elements are in another. See `ruby/sharing.rs`.
        const SHARING = 1 << 7;
    }
}

const MARK_BITS: u32 = 8;
/// The program has seen the object's address, so it must not be reused for another variable while it lives.
const ADDRESS_KNOWN: u32 = 1 << MARK_BITS;
/// The cycle collector has found the object alive.
const SURVIVOR: u32 = ADDRESS_KNOWN << 1;
const ONE_WEAK: u32 = SURVIVOR << 1;
/// A weak count that gets this far stays there, and the allocation is never returned.
const WEAK_SATURATED: u32 = !(ONE_WEAK - 1);

#[repr(C)]
pub struct Header {
    strong: Cell<u32>,
    /// The weak count, above the [`Marks`].
    state: Cell<u32>,
    class: Cell<Option<Class>>,
}

impl Header {
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.strong.get()
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    #[inline(always)]
    pub fn has(&self, marks: Marks) -> bool {
        self.state.get() as u8 & marks.bits() != 0
    }

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.state.get() as u8 == 0
    }

    #[inline]
    pub fn mark(&self, marks: Marks) {
        self.state.update(|state| state | u32::from(marks.bits()));
    }

    #[inline]
    pub fn unmark(&self, marks: Marks) {
        self.state.update(|state| state & !u32::from(marks.bits()));
    }

    #[inline]
    pub fn set_marks(&self, marks: Marks, are_present: bool) {
        if are_present { self.mark(marks) } else { self.unmark(marks) }
    }

    /// Whether a single plain handle is the only reference to this object, so that it can be reused.
    #[inline(always)]
    pub fn is_private(&self, handles: u32) -> bool {
        self.count() == handles && self.state.get() == 0 && !self.is_blessed()
    }

    /// Makes the object never count as private again.
    #[inline]
    pub fn publish_address(&self) {
        self.state.set(self.state.get() | ADDRESS_KNOWN);
    }

    #[inline]
    pub(super) fn is_survivor(&self) -> bool {
        self.state.get() & SURVIVOR != 0
    }

    #[inline]
    pub(super) fn mark_survivor(&self) {
        self.state.set(self.state.get() | SURVIVOR);
    }

    /// `look` must not bless the object.
    #[inline(always)]
    pub fn with_class<R>(&self, look: impl FnOnce(Option<&Class>) -> R) -> R {
        // SAFETY: the copy is never dropped, and `look` only looks, so the class stays where it is meanwhile.
        look(ManuallyDrop::new(unsafe { self.class.as_ptr().read() }).as_ref())
    }

    #[inline(always)]
    pub fn is_blessed(&self) -> bool {
        self.with_class(|class| class.is_some())
    }

    #[inline]
    pub fn class(&self) -> Option<Class> {
        self.with_class(|class| class.cloned())
    }

    pub fn set_class(&self, class: Class) {
        self.class.set(Some(class));
    }

    #[inline(always)]
    fn has_weak_references(&self) -> bool {
        self.state.get() >= ONE_WEAK
    }

    /// Whether a program could notice the moment at which this object goes.
    #[inline(always)]
    fn release_is_observable(&self) -> bool {
        let observable =
            self.has_weak_references() || self.with_class(|class| class.is_some_and(|class| class.may_destroy()));
        observable && !self.has(Marks::FINISHED | Marks::SUSPECT)
    }
}

/// What a [`Handle`] can point at.
pub trait Body: Sized + 'static {
    /// Makes the reference under which a released object waits in the queue.
    const REFERENCE: Option<fn(Handle<Self>) -> Value> = None;
    /// Its kind, if it belongs in a [`census`].
    const LISTED_AS: Option<census::Kind> = None;
}

#[repr(C)]
struct Allocation<T> {
    header: Header,
    body: ManuallyDrop<T>,
}

#[repr(transparent)]
pub struct Handle<T: Body>(NonNull<Allocation<T>>);

impl<T: Body> Handle<T> {
    #[inline]
    pub fn new(body: T) -> Self {
        let header = Header { strong: Cell::new(1), state: Cell::new(0), class: Cell::new(None) };
        let allocation = NonNull::from(Box::leak(Box::new(Allocation { header, body: ManuallyDrop::new(body) })));
        if let Some(kind) = T::LISTED_AS
            && census::is_open()
        {
            census::enter(allocation.cast(), kind);
        }
        Handle(allocation)
    }

    /// One more handle to an object.
    ///
    /// # Safety
    /// `header` must be that of a live object of this type.
    pub(super) unsafe fn another(header: NonNull<Header>) -> Self {
        Self::clone(&ManuallyDrop::new(Handle(header.cast())))
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        // SAFETY: the allocation lives as long as any handle to it.
        unsafe { &(*self.0.as_ptr()).header }
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    pub fn downgrade(&self) -> WeakHandle<T> {
        let state = &self.header().state;
        if state.get() < WEAK_SATURATED {
            state.set(state.get() + ONE_WEAK);
        }
        WeakHandle(self.0)
    }

    /// Queues or frees the object. This handle is its last, and is not used again.
    #[inline(never)]
    fn release(&mut self) {
        if let Some(reference) = T::REFERENCE
            && (self.header().release_is_observable() && released::is_open() || !released::descend())
        {
            let object = reference(Handle(self.0));
            return if self.header().release_is_observable() && released::is_open() {
                released::enqueue(object)
            } else {
                released::postpone(object)
            };
        }
        if T::LISTED_AS.is_some() && census::is_open() {
            census::leave(self.0.cast());
        }
        // The body may hold the last weak handle to its own allocation, so one more is held across its drop.
        let keeper = self.header().has_weak_references().then(|| self.downgrade());
        self.header().strong.set(0);
        drop(self.header().class.take());
        // SAFETY: no strong handle is left to reach the body, and weak ones see a count of zero.
        unsafe { ManuallyDrop::drop(&mut (*self.0.as_ptr()).body) };
        if keeper.is_none() {
            // SAFETY: the allocation came from a `Box`, and no handle of either kind is left.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
        if T::REFERENCE.is_some() {
            released::ascend();
        }
    }
}

impl<T: Body> Deref for Handle<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the body is dropped only after the last strong handle.
        unsafe { &(*self.0.as_ptr()).body }
    }
}

impl<T: Body> Clone for Handle<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        let strong = &self.header().strong;
        strong.set(strong.get() + 1);
        Handle(self.0)
    }
}

impl<T: Body> Drop for Handle<T> {
    #[inline(always)]
    fn drop(&mut self) {
        match self.header().count() {
            1 => self.release(),
            count => self.header().strong.set(count - 1),
        }
    }
}

impl<T: Body + Default> Default for Handle<T> {
    #[inline]
    fn default() -> Self {
        Handle::new(T::default())
    }
}

pub struct WeakHandle<T: Body>(NonNull<Allocation<T>>);

impl<T: Body> WeakHandle<T> {
    fn header(&self) -> &Header {
        // SAFETY: the header outlives every weak handle.
        unsafe { &(*self.0.as_ptr()).header }
    }

    pub fn upgrade(&self) -> Option<Handle<T>> {
        let strong = &self.header().strong;
        (strong.get() > 0).then(|| {
            strong.set(strong.get() + 1);
            Handle(self.0)
        })
    }
}

impl<T: Body> Drop for WeakHandle<T> {
    fn drop(&mut self) {
        let header = self.header();
        if header.state.get() < WEAK_SATURATED {
            header.state.set(header.state.get() - ONE_WEAK);
        }
        if header.count() == 0 && !header.has_weak_references() {
            // SAFETY: the allocation came from a `Box`, its body is gone, and this was its last handle.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

/// The discriminant of `Value::Alias`, the first variant that owns an allocation.
const FIRST_OWNING: u64 = 11;

/// Half of a value, which may be padding or a pointer.
type Word = std::mem::MaybeUninit<u64>;

impl Value {
    #[inline(always)]
    fn counter(&self) -> Option<&Cell<u32>> {
        let words = std::ptr::from_ref(self).cast::<u64>();
        // SAFETY: `repr(u64)` puts the discriminant first and the payload second, and the module's
        // invariant says what an owning payload points at.
        unsafe {
            (*words >= FIRST_OWNING).then(|| {
                let payload = *words.add(1).cast::<*const Cell<u32>>();
                let counter = payload.map_addr(|address| address & !super::string::NUMIFIED);
                std::hint::assert_unchecked(!counter.is_null());
                &*counter
            })
        }
    }

    /// The position of its variant.
    #[cfg(feature = "jit")]
    pub fn tag(&self) -> u64 {
        // SAFETY: `repr(u64)` puts the discriminant first.
        unsafe { *std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    pub fn owns_nothing(&self) -> bool {
        self.counter().is_none()
    }

    /// Whether it is data that is all in its two words.
    #[inline(always)]
    pub fn is_immediate(&self) -> bool {
        self.owns_nothing() && self.is_direct()
    }

    /// Whether dropping this value would free something.
    #[inline(always)]
    pub fn is_last_owner(&self) -> bool {
        self.counter().is_some_and(|count| count.get() == 1)
    }

    /// Drops the value, with the common cases inline.
    #[inline(always)]
    pub fn discard(self) {
        match self.counter() {
            None => forget(self),
            Some(count) if count.get() > 1 => {
                count.set(count.get() - 1);
                forget(self);
            }
            Some(_) => {
                // SAFETY: a value is two words.
                let [kind, payload]: [Word; 2] = unsafe { std::mem::transmute(self) };
                // SAFETY: these are the words of a value that is not dropped here.
                unsafe { Value::free(kind, payload) }
            }
        }
    }

    /// Takes the value in registers. A caller that had to pass its address could not end in a jump.
    ///
    /// # Safety
    /// The words must be those of a value that the caller gives up.
    #[inline(never)]
    unsafe fn free(kind: Word, payload: Word) {
        // SAFETY: as the caller has promised.
        match unsafe { std::mem::transmute::<[Word; 2], Value>([kind, payload]) } {
            Value::Str(text) => drop(text),
            Value::ArrayRef(array) => drop(array),
            other => drop(other),
        }
    }

    /// Overwrites a place that is known to own nothing.
    #[inline(always)]
    pub fn overwrite_plain(&mut self, value: Value) {
        debug_assert!(self.owns_nothing());
        // SAFETY: the place is valid, and what it held needs no drop.
        unsafe { Value::write_words(self, value) }
    }

    /// As [`std::mem::replace`], [word by word](Self::read_words).
    #[inline(always)]
    pub fn replace(&mut self, value: Value) -> Value {
        // SAFETY: the place is filled again at once.
        unsafe {
            let old = Value::read_words(self);
            Value::write_words(self, value);
            old
        }
    }

    #[inline(always)]
    pub fn take(&mut self) -> Value {
        // SAFETY: the place is filled again at once.
        unsafe {
            let old = Value::read_words(self);
            std::ptr::write(self, Value::Undef);
            old
        }
    }

    #[inline(always)]
    pub fn swap(&mut self, other: &mut Value) {
        // SAFETY: each value ends up in one place.
        unsafe { Value::write_words(self, other.replace(Value::read_words(self))) }
    }

    /// Drops a value without calling anything. The value must not be a last owner, or its object would leak.
    #[inline(always)]
    pub fn discard_shared(self) {
        if let Some(count) = self.counter() {
            count.set(count.get() - 1);
        }
        forget(self);
    }

    /// A bitwise copy, made word by word: a value is usually written as two words, and reading it back as
    /// one wide load would stall the processor's store forwarding.
    ///
    /// # Safety
    /// As for [`std::ptr::read`].
    #[inline(always)]
    pub unsafe fn read_words(source: *const Value) -> Value {
        let words = source.cast::<Word>();
        // SAFETY: a value is two words, and `MaybeUninit` carries padding and pointers alike.
        unsafe { std::mem::transmute([words.read_volatile(), words.add(1).read_volatile()]) }
    }

    /// Keeps the compiler from fetching `value` in one wide load, for the same reason.
    ///
    /// # Safety
    /// As for [`std::ptr::write`].
    #[inline(always)]
    pub unsafe fn write_words(target: *mut Value, value: Value) {
        // SAFETY: as for `read_words`.
        unsafe {
            let [kind, payload]: [Word; 2] = std::mem::transmute(value);
            target.cast::<Word>().write_volatile(kind);
            target.cast::<Word>().add(1).write(payload);
        }
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        if let Some(count) = self.counter() {
            count.set(count.get() + 1);
        }
        // SAFETY: the count now covers the copy.
        unsafe { Value::read_words(self) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Array, Scalar};

    #[test]
    fn owning_variants_start_at_alias() {
        assert!(Value::Slot(1).owns_nothing());
        assert!(Value::Alias(Scalar::default()).is_last_owner());
    }

    #[test]
    fn a_long_chain_is_freed_without_recursion() {
        let innermost = Array::default();
        let mut chain = Value::ArrayRef(innermost.clone());
        for _ in 0..500_000 {
            chain = Value::ArrayRef(Array::holding(vec![chain]));
        }
        drop(chain);
        assert_eq!(innermost.header().count(), 1);
    }
}
