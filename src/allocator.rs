//! The command's allocator: mimalloc, behind a short stack of free blocks for each small size.
//!
//! Programs free a string or a cell and at once make another. mimalloc first hands out the rest of a page, so the
//! new one is a cache miss; from a stack it is the block that was just in use.
//!
//! A large block comes from the C library, which grows one by remapping its pages where mimalloc would copy them.
//!
//! Invariant: a small block is asked of mimalloc at its size rounded up to words, so it suits its whole class.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

use mimalloc::MiMalloc;

const WORD: usize = size_of::<usize>();
const CLASSES: usize = 16;
/// The most blocks that wait in one class. They are lost when their thread ends.
const DEPTH: usize = 128;

const LARGE: usize = 512 << 10;

/// Free blocks, each of which starts with a pointer to the next.
struct Stack {
    top: Cell<*mut u8>,
    depth: Cell<usize>,
}

thread_local! {
    static STACKS: [Stack; CLASSES] = const { [const { Stack { top: Cell::new(null_mut()), depth: Cell::new(0) } }; CLASSES] };
}

#[inline(always)]
fn class_of(layout: Layout) -> Option<usize> {
    Some(layout.size().wrapping_sub(1) / WORD).filter(|class| *class < CLASSES && layout.align() <= WORD)
}

/// What mimalloc is asked for.
#[inline(always)]
fn rounded(layout: Layout) -> Layout {
    class_of(layout).and_then(|class| Layout::from_size_align((class + 1) * WORD, WORD).ok()).unwrap_or(layout)
}

/// mimalloc for blocks below [`LARGE`], and the C library for the rest.
struct Backing;

// SAFETY: the size of a block says which of the two it belongs to.
unsafe impl GlobalAlloc for Backing {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise holds for either.
        unsafe { if layout.size() < LARGE { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        unsafe { if layout.size() < LARGE { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the same size chose the same allocator for the block.
        unsafe { if layout.size() < LARGE { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) } }
    }
}

/// Passes on what an allocator gave, and ends the program if that was nothing.
#[inline(always)]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null()
        // SAFETY: given a status, this never returns.
        && let Some(status) = unsafe { perlite::end_for_lack_of_memory() }
    {
        // SAFETY: this has no precondition.
        unsafe { libc::_exit(status) }
    }
    block
}

/// Gives free pages back to the system. mimalloc would wait a second, and meanwhile take fresh ones.
pub fn trim() {
    unsafe extern "C" {
        safe fn mi_collect(is_forced: bool);
    }
    mi_collect(true);
}

pub struct Allocator;

// SAFETY: every block comes from `Backing`, with at least the size and alignment that were asked for, and is in a
// stack only between its `dealloc` and the `alloc` that takes it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let take = |stack: &Stack| {
            let block = Some(stack.top.get()).filter(|block| !block.is_null())?;
            // SAFETY: `dealloc` has written a pointer there.
            stack.top.set(unsafe { block.cast::<*mut u8>().read() });
            stack.depth.set(stack.depth.get() - 1);
            Some(block)
        };
        let waiting = class_of(layout).and_then(|class| STACKS.with(|stacks| take(&stacks[class])));
        // SAFETY: the layout is not empty, as the caller has promised.
        waiting.unwrap_or_else(|| granted(unsafe { Backing.alloc(rounded(layout)) }))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let keep = |stack: &Stack| {
            stack.depth.set(Some(stack.depth.get() + 1).filter(|depth| *depth <= DEPTH)?);
            // SAFETY: the block is free, and is at least one aligned word.
            unsafe { block.cast::<*mut u8>().write(stack.top.replace(block)) };
            Some(())
        };
        if class_of(layout).and_then(|class| STACKS.with(|stacks| keep(&stacks[class]))).is_none() {
            // SAFETY: this is the layout that the block was given for.
            unsafe { Backing.dealloc(block, rounded(layout)) }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        granted(unsafe { Backing.alloc_zeroed(rounded(layout)) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller has promised a live block of `layout`, and a size that makes a layout too.
        unsafe {
            let new_layout = Layout::from_size_align_unchecked(size, layout.align());
            if layout.size().min(size) >= LARGE {
                return granted(System.realloc(block, layout, size));
            }
            if layout.size().max(size) < LARGE && class_of(layout).or(class_of(new_layout)).is_none() {
                return granted(MiMalloc.realloc(block, layout, size));
            }
            let moved = self.alloc(new_layout);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
