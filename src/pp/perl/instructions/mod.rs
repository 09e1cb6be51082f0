//! The functions that run Perl's [instructions](crate::optree::instruction).
//!
//! Each is a fast path that changes nothing until it knows that it can finish, and a slow path, out of line,
//! that does the whole job with the generic code. A fast path ends by calling the next instruction directly, unless it
//! rides on an op of the tree: threading has not counted those, so they return to the run loop.
//!
//! The hottest are generic over where their operands are ([`operands`]), and linking picks the instance.

pub mod arithmetic;
pub mod calls;
pub mod concatenation;
pub mod conditions;
pub mod containers;
pub mod elements;
pub mod fields;
pub mod foreach;
pub mod functions;
pub mod lines;
pub mod lists;
pub mod loops;
mod operands;
pub mod operations;
pub mod patterns;
pub mod routes;
pub mod scalars;
pub mod sorting;
pub mod text;
pub mod transforms;

use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::runtime::{Flow, Want};

/// Runs a slow path, after which the op's `next` follows.
#[inline(never)]
fn slow_path<T>(vm: &mut Machine, op: OpRef, fields: &T, path: fn(&mut Machine, OpRef, &T) -> Flow<()>) -> Next {
    vm.current = op;
    // A statement that is all instructions has no clean-up after it, and only a slow path can give it temporaries.
    let is_statement = op.want() == Want::Void;
    match path(vm, op, fields).and_then(|()| if is_statement { vm.destroy_released() } else { Ok(()) }) {
        Ok(()) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

/// Runs the op that an instruction rides on.
#[inline(never)]
fn generic(vm: &mut Machine, op: OpRef) -> Next {
    crate::pp::link::generic_function_for(op)(vm, op)
}
