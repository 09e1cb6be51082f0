//! Ending a program in good order when the system refuses it memory.
//!
//! Rust cannot unwind from a failed allocation. So, as perl does, the program is ended from inside the allocator, and
//! the code that asked for the memory never resumes. An allocation comes before the change that needs it, so the
//! machine is whole at that moment.

#![allow(unsafe_code)]

use std::cell::Cell;

use super::Program;
use crate::machine::Machine;
use crate::runtime::Cause;

/// Address space that is given back for `END` blocks and destructors to run in. It is never touched before.
const RESERVE: usize = 8 << 20;

const STATUS: i32 = 1;

enum State {
    Idle,
    Running { vm: *mut Machine, program: *const Program, reserve: Vec<u8> },
    Ending,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::Idle) };
}

/// Calls `run`, during which [`end_for_lack_of_memory`] can end `program`.
pub fn guarded(vm: &mut Machine, program: &Program, run: fn(&mut Machine, &Program) -> i32) -> i32 {
    let vm: *mut Machine = vm;
    let outer = STATE.replace(State::Running { vm, program, reserve: Vec::with_capacity(RESERVE) });
    // SAFETY: this is the caller's own borrow.
    let status = run(unsafe { &mut *vm }, program);
    STATE.set(outer);
    status
}

/// For a global allocator that cannot serve a request: reports that, runs the `END` blocks, `at_exit` handlers and
/// destructors of the program that this thread is running, and writes out its files. Returns the exit status, or
/// `None` if no program is running.
///
/// # Safety
/// If it returns a status, the caller must end the process without returning.
pub unsafe fn end_for_lack_of_memory() -> Option<i32> {
    let (vm, program, reserve) = match STATE.try_with(|state| state.replace(State::Ending)).ok()? {
        State::Running { vm, program, reserve } => (vm, program, reserve),
        State::Ending => return Some(STATUS),
        State::Idle => {
            STATE.set(State::Idle);
            return None;
        }
    };
    drop(reserve);
    // There is nowhere to report a failure to write this.
    _ = nix::unistd::write(std::io::stderr(), b"Out of memory!\n");
    // SAFETY: `guarded` keeps both alive, and the code that has borrowed them never runs again.
    let (vm, program) = unsafe { (&mut *vm, &*program) };
    if vm.ruby_side.state.is_some() {
        super::ruby::finish(vm, Ok(()));
    }
    Some(super::perl::finish(vm, program, Err(Cause::Exit(STATUS).into())))
}
