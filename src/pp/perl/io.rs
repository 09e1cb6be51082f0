//! Ops on files and processes.

use crate::machine::{Machine, Pp};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::io;
use crate::value::Value;

/// `( mark handle? list -- success )`
fn print(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    let arguments: Vec<Value> = vm.take_values(mark)?;
    let (handle, items) = arguments.split_at(usize::from(op.has(Flags::STACKED)));
    let success = io::print(vm, handle.first(), items, if op.is(OpCode::Say) { "\n" } else { "" })?;
    vm.give(op, success)
}

pub fn function_for(op: OpRef) -> Option<Pp> {
    Some(match op.code() {
        OpCode::Print | OpCode::Say => step!(print),
        _ => return None,
    })
}
