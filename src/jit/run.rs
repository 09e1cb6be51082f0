//! Going between the interpreter and native code.
//!
//! Native code calls another body's directly, or gives an op to [`interpret`], which runs until an entry of the same
//! frame comes up. Either way it then checks that the machine is where it expected. If not, it returns, and whoever
//! called it goes on from where the machine is.

use super::entries::{Entry, entry_of};
use super::executable::{Executable, Outcome, RawOutcome};
use super::heat;
use crate::machine::{Machine, Next};
use crate::optree::{Instruction, OpRef};
use crate::pp::perl::instructions::calls::finish_call;
use crate::runtime::perl::destruction;
use crate::value::released;

/// How many native frames may be nested under one run loop. A deeper call drops them all, and starts afresh.
const DEEPEST: usize = 64;

/// The function of an entry.
pub fn enter(vm: &mut Machine, op: OpRef) -> Next {
    match entry_of(op) {
        Some(entry) => run(vm, op, entry, DEEPEST),
        None => op.next.get(),
    }
}

#[inline(always)]
fn run(vm: &mut Machine, op: OpRef, entry: &Entry, depth_left: usize) -> Next {
    let Some(code) = entry.code.upgrade() else { return op.next.get() };
    vm.stack.reserve(entry.room);
    let outcome = Executable::call(code, vm, entry.index, depth_left);
    finish(vm, outcome)
}

/// Does what native code has left to do, and returns the op to run next.
#[inline(always)]
fn finish(vm: &mut Machine, outcome: RawOutcome) -> Next {
    match outcome.decode() {
        Outcome::Returned(result) if vm.frame().activation.is_some() => vm.leave_scope(result),
        Outcome::Returned(result) => finish_call(vm, result),
        Outcome::Continue(next) => next,
        Outcome::Exit(op) => {
            heat::note_exit(vm, op);
            Some(op)
        }
        Outcome::Destroy(op, count) => destroy(vm, op, count),
    }
}

#[cold]
fn destroy(vm: &mut Machine, op: OpRef, count: usize) -> Next {
    vm.current = op;
    match destruction::drain(vm, released::length().saturating_sub(count)) {
        Ok(()) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

/// Where the interpreter has stopped.
#[repr(C)]
pub struct Stop {
    /// That of the entry, if it is one in the frame that was running. Otherwise zero.
    entry_id: u64,
    next: Next,
}

/// Runs `op` in the interpreter, and what follows it.
pub extern "C" fn interpret(vm: &mut Machine, op: OpRef, depth_left: usize) -> Stop {
    let frame_count = vm.frames().len();
    let next = vm.execute(op);
    run_to_entry(vm, next, frame_count, depth_left)
}

/// Goes on from a callee that has not simply returned. The caller's frame is the last of `frame_count`.
pub extern "C" fn resume(vm: &mut Machine, outcome: RawOutcome, frame_count: usize, depth_left: usize) -> Stop {
    let next = finish(vm, outcome);
    run_to_entry(vm, next, frame_count, depth_left)
}

#[inline(always)]
fn run_to_entry(vm: &mut Machine, mut next: Next, frame_count: usize, depth_left: usize) -> Stop {
    while let Some(op) = next
        && vm.frames().len() >= frame_count
    {
        next = match (op.instruction(), entry_of(op)) {
            (Instruction::Pause, _) => op.next.get(),
            (_, None) => vm.step(op),
            (_, Some(entry)) if vm.frames().len() == frame_count => {
                vm.stack.reserve(entry.room);
                return Stop { entry_id: entry.id, next };
            }
            (_, Some(entry)) if depth_left > 0 => run(vm, op, entry, depth_left - 1),
            _ => break,
        };
    }
    Stop { entry_id: 0, next }
}
