//! The `perlite` command.
//!
//! It starts as a C program does. Rust's own start-up would ignore `SIGPIPE`, where a script must inherit its
//! parent's choice, and takes a tenth of the time of a one-liner.
#![no_main]
#![allow(unsafe_code)]

#[cfg(not(feature = "system-allocator"))]
mod allocator;
mod cli;

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

#[cfg(not(feature = "system-allocator"))]
#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    occupy_standard_descriptors();
    #[cfg(not(feature = "system-allocator"))]
    perlite::after_large_collections(allocator::trim);
    // SAFETY: the system passes `count` strings, each of which ends in NUL.
    let word = |index| unsafe { CStr::from_ptr(*words.add(index)) };
    let arguments: Vec<OsString> =
        (0..count as usize).map(|index| OsStr::from_bytes(word(index).to_bytes()).into()).collect();
    // SAFETY: this has no precondition. Everything is written by now, and the allocator's clean-up only takes time.
    unsafe { libc::_exit(cli::run(arguments)) }
}

/// A file that took the number of a closed standard stream would get what is printed there. The stand-in is open
/// in the wrong direction, so that using it still fails.
fn occupy_standard_descriptors() {
    for (number, direction) in [(0, libc::O_WRONLY), (1, libc::O_RDONLY), (2, libc::O_RDONLY)] {
        // SAFETY: the first call takes only numbers, and the name ends in NUL.
        unsafe {
            if libc::fcntl(number, libc::F_GETFD) < 0 {
                libc::open(c"/dev/null".as_ptr(), direction);
            }
        }
    }
}
