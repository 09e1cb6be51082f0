//! The functions that run Ruby's instructions, and the pp functions of its other ops.
//!
//! One function serves an instruction whether or not it has taken in its [operands](operands): under `--no-fuse` they
//! are all on the stack. A frame is entered only with room for its greatest depth, so nothing here checks before a push.

pub mod blocks;
pub mod calls;
pub mod collections;
pub mod control;
mod counted_loops;
mod definitions;
mod literals;
mod operands;
pub mod operators;
pub mod variables;

use crate::machine::{Machine, Next, Pp};
use crate::optree::{OpCode, OpRef};
use crate::runtime::Want;
use crate::value::Value;

/// The pp function of one of Ruby's ops that has no instruction.
pub fn function_for(op: OpRef) -> Option<Pp> {
    use OpCode::*;
    Some(match op.code() {
        GetGlobal => variables::get_global,
        SetGlobal => variables::set_global,

        CheckMissing => variables::check_missing,
        ExpandArray => variables::expand_array,

        PutString => literals::put_string,
        ToString => step!(literals::to_string),
        ConcatStrings => step!(literals::concatenate),
        NewArray => literals::new_array,
        NewHash => step!(literals::new_hash),

        DefineMethod => step!(definitions::define_method),
        DefineClass => jump!(definitions::define_class),
        InvokeSuper => calls::invoke_super,

        Label => super::blocks::nothing,
        Attempt => |vm, op| give(vm, op, Value::Undef),
        Rethrow => step!(control::rethrow),
        ThrowReturn => jump!(|vm: &mut Machine, _| control::throw(vm, Machine::escape_by_return)),
        ThrowBreak => jump!(|vm: &mut Machine, _| control::throw(vm, Machine::escape_by_break)),
        _ => return None,
    })
}

/// Ends an op by giving its result, if that is wanted.
#[inline(always)]
fn give(vm: &mut Machine, op: OpRef, result: Value) -> Next {
    if op.want() == Want::Void {
        result.discard()
    } else {
        vm.stack.push_in_room(result)
    }
    vm.proceed(op.next.get())
}
