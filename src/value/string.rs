//! The storage of strings: one counted allocation, copied on write.
//!
//! A string is either *bytes*, one per character, or *wide*, in UTF-8. The flag is a matter of storage;
//! `text.rs` builds the operations that hide it.
//!
//! Invariant: the cached facts in the header are cleared by every write, except those that an append leaves true.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error, realloc};
use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;

use super::Short;

#[repr(C)]
struct StringHeader {
    count: Cell<u32>,
    /// The flags below, under a cached hash that is zero until computed.
    facts: Cell<u32>,
    length: usize,
    /// How many bytes have been cut off the front of the storage, which leaves the rest where it is.
    start: u32,
    /// The size of the storage, in words.
    words: u32,
}

const WORD: usize = 8;

// A short string is read as the sixteen bytes that end with it, so the read may start in the header. The header
// therefore needs sixteen bytes after its first word, with no padding.
const _: () = assert!(size_of::<StringHeader>() == WORD + Short::MOST);

impl StringHeader {
    #[inline(always)]
    fn capacity(&self) -> usize {
        self.words as usize * WORD
    }

    /// The greatest length that the string can have where it is.
    #[inline(always)]
    fn room(&self) -> usize {
        self.capacity() - self.start as usize
    }
}

/// The words of storage for `size` bytes.
#[inline(always)]
fn words_for(size: usize) -> u32 {
    u32::try_from(size.div_ceil(WORD)).unwrap_or_else(|_| handle_alloc_error(layout(size)))
}

const WIDE: u32 = 1;
/// Set by the offset cache, so that it can detect any later write other than an append.
const INDEXED: u32 = 1 << 1;
/// The next flag is valid: the string has been checked for being all ASCII.
const EXAMINED: u32 = 1 << 2;
const ASCII: u32 = 1 << 3;
const FLAGS: u32 = WIDE | INDEXED | EXAMINED | ASCII;

/// A hash that leaves room for the flags, and is not zero.
fn cacheable(hash: u32) -> u32 {
    (hash & !FLAGS).max(FLAGS + 1)
}

/// A string of at most one byte, laid out as an allocated one is.
#[repr(C)]
struct Single(StringHeader, [u8; 8]);

impl Single {
    #[inline]
    fn share(&self) -> Str {
        self.0.count.set(self.0.count.get() + 1);
        Str(NonNull::from(self).cast())
    }
}

thread_local! {
    /// Programs that go through text a character at a time would otherwise allocate for each. The table counts as
    /// a holder of its strings, so none is written to or freed, and it lasts as long as the thread that they never leave.
    static SINGLES: [Single; 256] = const {
        let mut singles = [const {
            Single(StringHeader { count: Cell::new(1), facts: Cell::new(0), length: 1, start: 0, words: 1 }, [0; 8])
        }; 256];
        let mut byte = 0;
        while byte < singles.len() {
            singles[byte].1[0] = byte as u8;
            byte += 1;
        }
        singles
    };
    static EMPTY: Single =
        const { Single(StringHeader { count: Cell::new(1), facts: Cell::new(0), length: 0, start: 0, words: 1 }, [0; 8]) };
}

/// Where native code finds the parts of a string.
#[cfg(feature = "jit")]
pub mod native_layout {
    use super::{SINGLES, Single, StringHeader};
    use std::mem::offset_of;

    pub const FACTS: i32 = offset_of!(StringHeader, facts) as i32;
    pub const LENGTH: i32 = offset_of!(StringHeader, length) as i32;
    pub const START: i32 = offset_of!(StringHeader, start) as i32;
    pub const STORAGE: i64 = size_of::<StringHeader>() as i64;
    pub const SINGLE_SIZE: i32 = size_of::<Single>() as i32;
    pub const WIDE: i64 = super::WIDE as i64;
    pub const NUMIFIED: i64 = super::NUMIFIED as i64;

    /// The table is this thread's, and a machine never leaves its thread.
    pub fn address_of_singles() -> usize {
        SINGLES.with(|singles| singles.as_ptr().expose_provenance())
    }
}

/// Fields and words are short, and two overlapping moves copy them sooner than a call to `memcpy` returns.
///
/// # Safety
/// `target` must have room for `bytes`, and not overlap them.
#[inline(always)]
unsafe fn copy_to(target: *mut u8, bytes: &[u8]) {
    let (source, length) = (bytes.as_ptr(), bytes.len());
    // SAFETY: each arm passes a size of at most `length`.
    let ends = |size: usize| unsafe {
        target.copy_from_nonoverlapping(source, size);
        target.add(length - size).copy_from_nonoverlapping(source.add(length - size), size);
    };
    match length {
        // SAFETY: as the caller has promised.
        17.. => unsafe { target.copy_from_nonoverlapping(source, length) },
        8.. => ends(8),
        4.. => ends(4),
        2.. => ends(2),
        1 => ends(1),
        0 => {}
    }
}

/// A bit of a handle's address, set while the scalar that holds the handle has been used as a number. It is not in the
/// header, because other scalars share that. Copying a `Value` keeps it, and cloning or changing the `Str` drops it.
pub(super) const NUMIFIED: usize = 1;

#[repr(transparent)]
pub struct Str(NonNull<StringHeader>);

#[inline(always)]
fn layout(capacity: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is clamped to what `Layout` allows.
    unsafe { Layout::from_size_align_unchecked(size_of::<StringHeader>() + capacity.min(isize::MAX as usize / 2), 8) }
}

impl Str {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Str {
        let words = words_for(capacity);
        let capacity = words as usize * WORD;
        // SAFETY: the layout is not empty, and the header is written before anything reads it.
        unsafe {
            let Some(header) = NonNull::new(alloc(layout(capacity)).cast::<StringHeader>()) else {
                handle_alloc_error(layout(capacity))
            };
            header.write(StringHeader { count: Cell::new(1), facts: Cell::new(0), length: 0, start: 0, words });
            Str(header)
        }
    }

    /// The string of this one byte, which needs no allocation.
    #[inline]
    pub fn single(byte: u8) -> Str {
        SINGLES.with(|singles| singles[usize::from(byte)].share())
    }

    /// The empty string, which needs no allocation.
    #[inline]
    pub fn empty() -> Str {
        EMPTY.with(Single::share)
    }

    /// A string over bytes that are already in the given storage form.
    #[inline]
    pub fn from_storage(bytes: &[u8], wide: bool) -> Str {
        let mut string = Str::with_capacity(bytes.len());
        // SAFETY: the new allocation is unshared, and has room for `bytes`.
        unsafe {
            copy_to(string.data(), bytes);
            string.0.as_mut().length = bytes.len();
        }
        string.header().facts.set(u32::from(wide));
        string
    }

    #[inline(always)]
    pub fn from_short(short: Short, wide: bool) -> Str {
        let mut string = Str::with_capacity(short.len());
        // SAFETY: the new allocation is unshared, and has room.
        unsafe { string.put_short(short, wide) };
        string
    }

    /// A string of ASCII that is likely to be used as a key. Hashing it now saves waiting to read it back.
    #[inline(always)]
    pub fn ascii_key(short: Short, wide: bool) -> Str {
        let (string, hash) = (Str::from_short(short, wide), cacheable(super::text::hash_short(short)));
        string.header().facts.set(u32::from(wide) | EXAMINED | ASCII | hash);
        string
    }

    /// Replaces the content. The window covers the end of the header, which is then written again.
    ///
    /// # Safety
    /// The handle must be unshared and not numified, with room for `short`.
    #[inline(always)]
    unsafe fn put_short(&mut self, short: Short, wide: bool) {
        let (StringHeader { start, words, .. }, length) = (self.header(), short.len());
        let header =
            StringHeader { count: 1.into(), facts: u32::from(wide).into(), length, start: *start, words: *words };
        // SAFETY: the window ends within the room, and starts within the allocation.
        unsafe {
            self.data().add(length).cast::<[u8; Short::MOST]>().sub(1).write(short.window());
            self.0.write(header);
        }
    }

    /// Part of the storage, if it is short.
    #[inline(always)]
    pub fn short_part(&self, range: Range<usize>) -> Option<Short> {
        let (end, length) = (range.end, self.bytes().get(range)?.len());
        // SAFETY: the header, and the storage up to the string's end, are initialised.
        Short::ending(unsafe { self.data().add(end).cast::<[u8; Short::MOST]>().sub(1).read() }, length)
    }

    #[inline(always)]
    pub fn short(&self) -> Option<Short> {
        self.short_part(0..self.len())
    }

    /// As [`refill`](Self::refill), with part of the storage of `source`.
    #[inline(always)]
    pub fn refill_from(&mut self, source: &Str, range: Range<usize>) {
        self.clear_numified();
        match source.short_part(range.clone()) {
            // SAFETY: that is what has just been checked.
            Some(short) if !self.is_shared() && short.len() <= self.header().room() => unsafe {
                self.put_short(short, source.is_wide())
            },
            _ => self.refill(&source.bytes()[range], source.is_wide()),
        }
    }

    /// Replaces the content, reusing the allocation if possible.
    #[inline(always)]
    pub fn refill(&mut self, bytes: &[u8], wide: bool) {
        self.clear_numified();
        if self.is_shared() || self.header().room() < bytes.len() {
            return self.renew(bytes, wide);
        }
        // SAFETY: the allocation is unshared, so `bytes` is not in it, and it has room.
        unsafe {
            copy_to(self.data(), bytes);
            self.0.as_mut().length = bytes.len();
        }
        self.header().facts.set(u32::from(wide));
    }

    #[inline(never)]
    fn renew(&mut self, bytes: &[u8], wide: bool) {
        *self = Str::from_storage(bytes, wide);
    }

    #[inline(always)]
    fn header(&self) -> &StringHeader {
        // SAFETY: the allocation lives as long as any handle to it.
        unsafe { self.allocation().as_ref() }
    }

    #[inline(always)]
    fn allocation(&self) -> NonNull<StringHeader> {
        // SAFETY: an allocation is aligned, so clearing the bit gives its own address.
        unsafe { NonNull::new_unchecked(self.0.as_ptr().map_addr(|address| address & !NUMIFIED)) }
    }

    /// Whether the scalar that holds this handle has been used as a number since it was last written.
    #[inline(always)]
    pub fn is_numified(&self) -> bool {
        self.0.addr().get() & NUMIFIED != 0
    }

    #[inline(always)]
    pub fn mark_numified(&mut self) {
        self.0 = self.0.map_addr(|address| address | NUMIFIED);
    }

    /// Every write starts with this, after which the handle is the address of the header.
    #[inline(always)]
    pub(super) fn clear_numified(&mut self) {
        self.0 = self.allocation();
    }

    #[inline(always)]
    fn data(&self) -> *mut u8 {
        self.allocation().as_ptr().wrapping_add(1).cast::<u8>().wrapping_add(self.header().start as usize)
    }

    /// The storage: UTF-8 if the string [is wide](Self::is_wide).
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the first `length` bytes are initialised, and change only through `&mut self` when unshared.
        unsafe { std::slice::from_raw_parts(self.data(), self.header().length) }
    }

    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.header().facts.get() & WIDE != 0
    }

    /// Whether it is all ASCII, and so is stored alike either way. The answer is kept until the next write.
    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        match self.header().facts.get() & (EXAMINED | ASCII) {
            0 => self.examine(),
            known => known != EXAMINED,
        }
    }

    #[inline(never)]
    fn examine(&self) -> bool {
        let (facts, is_ascii) = (&self.header().facts, self.bytes().is_ascii());
        facts.set(facts.get() | if is_ascii { EXAMINED | ASCII } else { EXAMINED });
        is_ascii
    }

    /// Makes a change that adds no bytes but `added`. A string that was known to be ASCII is not examined again.
    #[inline]
    pub(super) fn keeping_ascii(&mut self, added: &[u8], change: impl FnOnce(&mut Str)) {
        let stays_ascii = self.header().facts.get() & ASCII != 0 && added.is_ascii();
        change(self);
        if stays_ascii {
            self.header().facts.update(|facts| facts | EXAMINED | ASCII);
        }
    }

    #[inline(always)]
    pub fn is(&self, other: &Str) -> bool {
        self.allocation() == other.allocation()
    }

    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        self.header().count.get() > 1
    }

    /// Makes the string unshared, with room for `extra` more bytes.
    #[inline(always)]
    pub fn reserve(&mut self, extra: usize) {
        self.clear_numified();
        let header = self.header();
        if self.is_shared() || header.room() - header.length < extra {
            self.reallocate(extra);
        }
        let facts = &self.header().facts;
        facts.set(facts.get() & WIDE);
    }

    #[inline(never)]
    fn reallocate(&mut self, extra: usize) {
        let (StringHeader { length, start, .. }, capacity) = (self.header(), self.header().capacity());
        let (length, start) = (*length, *start as usize);
        if self.is_shared() {
            // A string that starts empty is likely to be added to again.
            let mut copy = Str::with_capacity(if length == 0 { extra.max(24) } else { length + extra });
            copy.push_storage(self.bytes());
            copy.set_wide(self.is_wide());
            *self = copy;
            return;
        }
        // A string that is consumed from the front reclaims that space, and grows enough to pay for the move.
        let words = words_for((length + extra).max(length + length / 2 + 16).max(capacity));
        let grown = words as usize * WORD;
        // SAFETY: the allocation is unshared, was made with `layout(capacity)`, and holds the bytes that are moved.
        unsafe {
            if start > 0 {
                self.data().copy_to(self.data().sub(start), length);
                self.0.as_mut().start = 0;
            }
            let moved = realloc(self.0.as_ptr().cast(), layout(capacity), layout(grown).size());
            self.0 = NonNull::new(moved.cast()).unwrap_or_else(|| handle_alloc_error(layout(grown)));
            self.0.as_mut().words = words;
        }
    }

    /// Removes the first `count` bytes of storage, without moving the rest. Declines once 4 GiB have gone that way.
    pub(super) fn cut_front(&mut self, count: usize) -> Option<()> {
        self.reserve(0);
        let length = self.header().length.checked_sub(count)?;
        let start = self.header().start.checked_add(count.try_into().ok()?)?;
        // SAFETY: `reserve` made the allocation unshared, and the string still ends where it did.
        let header = unsafe { self.0.as_mut() };
        (header.start, header.length) = (start, length);
        Some(())
    }

    /// Appends bytes that are already in this string's storage form.
    #[inline(always)]
    pub fn push_storage(&mut self, bytes: &[u8]) {
        self.clear_numified();
        let header = self.header();
        if self.is_shared() || header.room() - header.length < bytes.len() || header.facts.get() > WIDE {
            self.prepare_for(bytes);
        }
        // SAFETY: the allocation is unshared, with room for `bytes`.
        unsafe {
            copy_to(self.data().add(self.header().length), bytes);
            self.0.as_mut().length += bytes.len();
        }
    }

    /// Makes room to append `bytes`. A loop that appends and then asks for the length would otherwise be quadratic.
    #[inline(never)]
    fn prepare_for(&mut self, bytes: &[u8]) {
        let (facts, old_place) = (self.header().facts.get(), self.0);
        self.reserve(bytes.len());
        let stays_examined = facts & ASCII == 0 || bytes.is_ascii();
        let kept = if stays_examined { EXAMINED | ASCII } else { 0 } | if self.0 == old_place { INDEXED } else { 0 };
        self.header().facts.set(facts & (WIDE | kept));
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.reserve(0);
        // SAFETY: `reserve` made the allocation unshared, and the first `length` bytes are initialised.
        unsafe { std::slice::from_raw_parts_mut(self.data(), self.header().length) }
    }

    /// Keeps the first `length` bytes of storage.
    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.reserve(0);
        // SAFETY: `reserve` made the allocation unshared, and the length only shrinks.
        unsafe { self.0.as_mut().length = length.min(self.header().length) };
    }

    /// Changes how the storage is read, and not the storage.
    #[inline]
    pub fn set_wide(&mut self, wide: bool) {
        self.reserve(0);
        self.header().facts.set(u32::from(wide));
    }

    /// A hash of the characters, whichever way they are stored.
    #[inline(always)]
    pub fn hash_code(&self) -> u32 {
        match self.header().facts.get() & !FLAGS {
            0 => self.cache_hash(),
            hash => hash,
        }
    }

    /// The [hash](Self::hash_code) that a string of these bytes would have.
    #[inline]
    pub fn hash_code_of(bytes: &[u8]) -> u32 {
        cacheable(Short::of(bytes).map_or_else(|| super::text::hash_long(bytes), super::text::hash_short))
    }

    #[inline(never)]
    fn cache_hash(&self) -> u32 {
        let hash = cacheable(self.hash_characters());
        self.header().facts.set(self.header().facts.get() | hash);
        hash
    }

    /// Returns an identity under which facts about the content may be cached.
    pub fn mark_indexed(&self) -> usize {
        self.header().facts.set(self.header().facts.get() | INDEXED);
        self.allocation().addr().get()
    }

    /// Whether this is the string that gave `identity`, unchanged since then but for appends.
    pub fn is_indexed_as(&self, identity: usize) -> bool {
        self.header().facts.get() & INDEXED != 0 && self.allocation().addr().get() == identity
    }
}

impl Clone for Str {
    #[inline(always)]
    fn clone(&self) -> Str {
        let count = &self.header().count;
        count.set(count.get() + 1);
        Str(self.allocation())
    }
}

impl Drop for Str {
    #[inline]
    fn drop(&mut self) {
        match self.header().count.get() {
            // SAFETY: this is the last handle, and the allocation was made with this layout.
            1 => unsafe { dealloc(self.allocation().as_ptr().cast(), layout(self.header().capacity())) },
            count => self.header().count.set(count - 1),
        }
    }
}
