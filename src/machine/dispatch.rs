//! The run loop.
#![allow(unsafe_code)]

use super::Machine;
use crate::optree::{Action, OpRef, descend};
use crate::runtime::perl::errors::fail;
use crate::runtime::{Flow, limits};
use crate::value::Value;

/// So few nested run loops fit on any thread's stack.
const SHALLOW: usize = 3;

/// The op to run next. `None` ends the innermost run loop.
pub type Next = Option<OpRef>;

/// A pp function: it executes one op.
pub type Pp = fn(&mut Machine, OpRef) -> Next;

/// The form in which an op keeps its pp function, without knowing of the machine.
pub fn action(function: Pp) -> Action {
    // SAFETY: function pointers have one size, and `Machine::execute` is the only caller of an action.
    Action(unsafe { std::mem::transmute::<Pp, fn()>(function) })
}

impl Machine {
    #[inline(always)]
    pub fn execute(&mut self, op: OpRef) -> Next {
        // SAFETY: every op of a prepared body has an action that `action` made from a `Pp`.
        let function = unsafe { std::mem::transmute::<fn(), Pp>(op.action.get().0) };
        function(self, op)
    }

    /// Runs `next` directly, which saves the trip through the run loop when it compiles to a jump.
    /// Rust does not promise that, so threading bounds the length of such runs.
    #[inline(always)]
    pub fn proceed(&mut self, next: Next) -> Next {
        self.execute(next?)
    }

    /// Runs from `start` until the thread ends or unwinding reaches this loop.
    pub fn run(&mut self, start: Next) -> Flow<()> {
        self.native_depth += 1;
        if self.has_native_room() {
            self.run_loop(start)
        } else {
            descend(|| self.run_loop(start))
        }
        self.native_depth -= 1;
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Asking how much native stack is left costs more than a short sort block, and matters only when nested.
    #[inline(always)]
    pub(super) fn has_native_room(&self) -> bool {
        self.native_depth <= SHALLOW
    }

    #[inline(always)]
    fn run_loop(&mut self, mut next: Next) {
        while let Some(op) = next {
            next = self.step(op);
        }
    }

    /// One trip of a run loop. Every call, return and back edge makes one, so their samples show which code is hot.
    #[inline(always)]
    pub fn step(&mut self, op: OpRef) -> Next {
        self.trips_to_sample = self.trips_to_sample.wrapping_sub(1);
        if self.trips_to_sample == 0 {
            std::hint::cold_path();
            return (self.stages.sample)(self, op);
        }
        self.execute(op)
    }

    pub fn start_sampling(&mut self, trips: u32) {
        self.trips_to_sample = trips;
    }

    /// Runs the barrier block that hangs from `op`, in the running frame, and returns its value.
    #[inline]
    pub fn evaluate(&mut self, op: OpRef) -> Flow<Value> {
        let outcome = self.run(op.other.get()).and_then(|()| self.pop_value());
        self.current = op;
        outcome
    }

    /// Native code calls this before it sets up a nested run.
    #[inline]
    pub fn check_native_depth(&mut self) -> Flow<()> {
        if self.native_depth >= limits::NATIVE_DEPTH {
            fail!(self, "Deep recursion: more than {} nested calls from built-in code", limits::NATIVE_DEPTH);
        }
        Ok(())
    }
}
