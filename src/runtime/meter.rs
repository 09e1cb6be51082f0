//! Counting the memory that an interpreter holds, for a host that wants to limit it.
//!
//! Only the global allocator sees every allocation, and only the host can choose that. So the host wraps its own in
//! [`Metered`], which counts while an interpreter's code runs on the thread.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use super::perl::signals;

/// What one interpreter holds, and may hold, in bytes.
#[derive(Clone, Copy)]
pub struct Account {
    pub held: isize,
    pub limit: isize,
    /// It has grown past the limit, and the program has not been stopped for that yet.
    is_overdrawn: bool,
}

impl Account {
    pub const NEW: Account = Account { held: 0, limit: isize::MAX, is_overdrawn: false };
}

thread_local! {
    static ACCOUNT: Cell<Account> = const { Cell::new(Account::NEW) };
    static IS_CHARGING: Cell<bool> = const { Cell::new(false) };
}

/// A global allocator that lets interpreters have a [memory limit](crate::Interpreter::set_memory_limit).
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: perlite::Metered<std::alloc::System> = perlite::Metered(std::alloc::System);
/// # fn main() {}
/// ```
pub struct Metered<A>(pub A);

#[inline]
fn record(change: isize) {
    if !IS_CHARGING.get() {
        return;
    }
    let mut account = ACCOUNT.get();
    account.held = account.held.saturating_add(change);
    if change > 0 && account.held > account.limit {
        account.is_overdrawn = true;
        signals::ask_for_attention();
    }
    ACCOUNT.set(account);
}

// SAFETY: every call goes on to the inner allocator unchanged, and counting allocates nothing.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size as isize - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { self.0.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { self.0.dealloc(block, layout) }
    }
}

/// Whether the global allocator is a [`Metered`] one.
pub fn is_installed() -> bool {
    let mut account = Account::NEW;
    let probe = with_account(&mut account, || charged(|| std::hint::black_box(Box::new(0u8))));
    drop(probe);
    account.held > 0
}

/// Makes `account` the one that is [charged] during `action`.
pub fn with_account<T>(account: &mut Account, action: impl FnOnce() -> T) -> T {
    let outer = ACCOUNT.replace(Account { is_overdrawn: false, ..*account });
    let result = uncharged(action);
    *account = ACCOUNT.replace(outer);
    result
}

fn charging<T>(is_on: bool, action: impl FnOnce() -> T) -> T {
    let was_on = IS_CHARGING.replace(is_on);
    let result = action();
    IS_CHARGING.set(was_on);
    result
}

pub fn charged<T>(action: impl FnOnce() -> T) -> T {
    charging(true, action)
}

/// For what the host allocates, and will free.
pub fn uncharged<T>(action: impl FnOnce() -> T) -> T {
    charging(false, action)
}

/// Whether the limit has been passed since this was last asked.
pub fn take_limit_exceeded() -> bool {
    let account = ACCOUNT.get();
    ACCOUNT.set(Account { is_overdrawn: false, ..account });
    account.is_overdrawn
}

/// Whether there is room for a block that is about to be asked for.
pub fn has_room_for(bytes: usize) -> bool {
    let Account { held, limit, .. } = ACCOUNT.get();
    limit == isize::MAX || held.saturating_add_unsigned(bytes) <= limit
}
