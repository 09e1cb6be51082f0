//! The native tier: compiles the hot parts of lowered bodies to machine code, with Cranelift.
//!
//! ```text
//! samples of the run loop -> feedback -> plan -> Cranelift IR -> machine code -> entries in the thread
//!         heat.rs          recording.rs  plan.rs  emit/           executable.rs     entries.rs
//!            ^              feedback.rs           perl/, ruby/                          |
//!            `------------------- exits, when a guard fails: run.rs --------------------'
//! ```
//!
//! Native code is each instruction's fast path, for the kinds of value that the instruction has been seen with. For
//! anything else it calls the interpreter's own function.
//!
//! Invariants, which together make it impossible to observe except in time:
//!
//! - Frames, locals and marks are the machine's own, and every write to them is made at once. Only the top few operands
//!   may be in registers, and those are written back before any other code runs.
//! - An instruction checks all its guards before it changes anything. If one fails, the interpreter runs that same
//!   instruction from its start.
//! - Native code never runs the program's code, warns or raises. It has the interpreter do that.
//! - Any native frame can be dropped at any time, since all it could go on to do is in the machine.

#![expect(improper_ctypes_definitions, reason = "a `Value` is two words with a fixed layout, and is passed as them")]

mod emit;
mod entries;
mod executable;
mod feedback;
mod heat;
mod kinds;
mod layout;
mod perl;
mod plan;
mod recording;
mod report;
mod ruby;
mod run;
mod unit;

pub use heat::sample;
pub use run::enter;
pub use unit::discard_code;

use crate::machine::Machine;

/// Has the run loop of `vm` look for hot code.
pub fn switch_on(vm: &mut Machine, settings: crate::machine::Jit) {
    vm.start_sampling(if settings.mode == crate::machine::JitMode::Eager { 1 } else { heat::SAMPLE_PERIOD });
    vm.extension::<heat::Tier>().settings = settings;
}
