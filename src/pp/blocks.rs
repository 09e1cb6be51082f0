//! Statements, blocks and the ends of loops.

use crate::machine::{Machine, Next};
use crate::optree::{Flags, Instruction, OpRef, RegionKind};
use crate::runtime::perl::signals;
use crate::runtime::{Flow, Want};
use crate::value::Value;

pub fn nothing(_: &mut Machine, op: OpRef) -> Next {
    op.next.get()
}

/// `( -- constant )`
#[inline(never)]
pub fn constant(vm: &mut Machine, op: OpRef) -> Next {
    vm.push_if_wanted(op, op.constant().cloned().into());
    op.next.get()
}

/// As [`constant`], for one that has been lowered and so is wanted.
pub fn push_constant(vm: &mut Machine, op: OpRef) -> Next {
    let (Instruction::Constant(value), true) = (op.instruction(), vm.stack.has_room(1)) else {
        return constant(vm, op);
    };
    vm.stack.push_in_room(value.clone());
    vm.proceed(op.next.get())
}

/// `( -- mark )`
pub fn push_mark(vm: &mut Machine, op: OpRef) -> Next {
    if vm.marks.len() == vm.marks.capacity() {
        return push_mark_growing(vm, op);
    }
    let height = vm.stack.height();
    crate::machine::push_in_room(&mut vm.marks, height);
    vm.proceed(op.next.get())
}

#[cold]
#[inline(never)]
fn push_mark_growing(vm: &mut Machine, op: OpRef) -> Next {
    vm.marks.push(vm.stack.height());
    op.next.get()
}

/// `( mark list -- list )`
pub fn list(vm: &mut Machine, op: OpRef) -> Next {
    let mark = vm.pop_mark();
    vm.shape_result(mark, vm.want(op));
    op.next.get()
}

/// `( -- )`: the empty list.
pub fn stub(vm: &mut Machine, op: OpRef) -> Next {
    vm.shape_result(vm.stack.height(), vm.want(op));
    op.next.get()
}

/// `( -- )`: between two statements.
pub fn next_state(vm: &mut Machine, _: OpRef) -> Flow<()> {
    vm.destroy_released()?;
    poll(vm)
}

#[inline(always)]
pub fn poll(vm: &mut Machine) -> Flow<()> {
    if signals::are_pending() { signals::dispatch(vm) } else { Ok(()) }
}

/// `( -- )`
pub fn enter(vm: &mut Machine, op: OpRef) -> Next {
    if let Some(region) = op.own_region() {
        vm.open_region(region);
        if region.kind == RegionKind::Eval {
            vm.clear_error();
        }
    }
    op.next.get()
}

/// `( list -- list )`: the block's values are copied out before its variables go.
pub fn leave(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Some(region) = op.own_region() else { return Ok(()) };
    if op.has(Flags::TAIL) && !region.kind.repeats() {
        return Ok(());
    }
    let want = vm.want(op);
    if region.kind.repeats() && want != Want::Void {
        // The value of a loop is that of the test which ended it.
        vm.stack.push(Value::False);
    }
    if let Some((height, _)) = vm.checkpoint(region) {
        vm.shape_result(height, want);
        vm.fetch_above(height)?;
    }
    super::perl::iteration::take_back(vm, region);
    vm.close_region(region)?;
    if region.kind == RegionKind::Eval {
        vm.clear_error();
    }
    Ok(())
}

/// `( -- )`: the end of one pass through a loop.
pub fn unstack(vm: &mut Machine, op: OpRef) -> Flow<()> {
    if let Some(region) = op.own_region() {
        vm.undo_saves(vm.region_scope(Some(region)) + 1)?;
        vm.clear_slots(region.variables.iter().copied());
    }
    next_state(vm, op)
}
