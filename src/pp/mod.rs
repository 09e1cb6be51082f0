//! pp functions: one for each op, grouped by family, and the map from an op to its function.
//!
//! A pp function moves values between the stack and the runtime, and says which op runs next. What an
//! operation means is the runtime's business. Each opens with its stack effect, `( before -- after )`.
//!
//! Most are written to return a `Flow`, and [`step!`] or [`jump!`] turns them into what the run loop calls.
//! Nothing here knows source syntax.

/// Wraps a function after which the op's `next` always runs.
macro_rules! step {
    ($function:expr) => {
        |vm: &mut $crate::machine::Machine, op: $crate::optree::OpRef| {
            vm.current = op;
            match $function(vm, op) {
                Ok(()) => op.next.get(),
                Err(unwind) => vm.unwind(unwind),
            }
        }
    };
}

/// Wraps a function that chooses what runs next.
macro_rules! jump {
    ($function:expr) => {
        |vm: &mut $crate::machine::Machine, op: $crate::optree::OpRef| {
            vm.current = op;
            $function(vm, op).unwrap_or_else(|unwind| vm.unwind(unwind))
        }
    };
}

mod blocks;
mod branches;

mod link;
mod operands;
pub mod perl;
pub mod ruby;

pub use link::{function_for, link, link_with_taint};
