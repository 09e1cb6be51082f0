//! Back edges, loop controls, and the ends of statements and blocks.

use super::{foreach, generic, slow_path};
use crate::machine::{Machine, Next, Pp};
use crate::optree::regions::State;
use crate::optree::{OpCode, OpRef, Region, RegionKind};
use crate::runtime::perl::signals;
use crate::value::released;

#[inline(always)]
pub(super) fn has_released(vm: &Machine) -> bool {
    released::length() > 0 && released::length() > vm.frame().release_floor as usize
}

/// `( -- )`
pub fn cleanup(vm: &mut Machine, op: OpRef) -> Next {
    if has_released(vm) || signals::are_pending() {
        return slow_path(vm, op, &(), |vm, op, ()| crate::pp::blocks::next_state(vm, op));
    }
    vm.proceed(op.next.get())
}

pub fn back_edge_for(region: &Region) -> Pp {
    match region.variables.as_slice() {
        _ if region.layout.has_saves.get() => go_round_if_nothing_is_saved,
        [] => go_on,
        _ => clear_and_go_on,
    }
}

fn go_round_if_nothing_is_saved(vm: &mut Machine, op: OpRef) -> Next {
    if vm.has_saves(vm.region_scope(op.own_region()) + 1) { generic(vm, op) } else { clear_and_go_on(vm, op) }
}

/// Ends the matches of `region` and gives package scalars their old cells, unless it has more to restore.
#[inline(always)]
fn restore_simply(vm: &mut Machine, region: &Region) -> bool {
    if !region.layout.has_saves.get() {
        return true;
    }
    let scope = vm.region_scope(Some(region));
    let is_simple = vm.saves_only_scalars(scope);
    if is_simple {
        vm.restore_scalars(scope);
        vm.matches.leave(scope);
    }
    is_simple
}

pub fn exit_for(region: &Region) -> Pp {
    match region.iteration {
        Some(_) => foreach::leave,
        None if region.state_slots().is_empty() && !region.layout.has_saves.get() => clear_and_go_on,
        None => leave_block,
    }
}

/// `enterloop` and `enter`, when there are no temporaries to set aside.
pub fn enter_region(vm: &mut Machine, op: OpRef) -> Next {
    let (Some(region), false) = (op.own_region(), has_released(vm)) else { return generic(vm, op) };
    vm.set_checkpoint(region);
    op.next.get()
}

pub(super) fn holds_temporaries(vm: &Machine, region: &Region) -> bool {
    vm.stack.local(region.state(State::Temporaries)).is_defined()
}

fn leave_block(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let is_plain = (region.state_slots().is_empty() || !holds_temporaries(vm, region)) && restore_simply(vm, region);
    if is_plain { clear_and_go_on(vm, op) } else { generic(vm, op) }
}

/// `( value -- value )`: the `leave` of a block in scalar context.
pub fn leave_with_value(vm: &mut Machine, op: OpRef) -> Next {
    let checkpoint = vm.checkpoint(op.own_region()?);
    if checkpoint.is_some_and(|(height, _)| vm.stack.height() == height + 1 && vm.stack.settle_above(height)) {
        leave_block(vm, op)
    } else {
        generic(vm, op)
    }
}

/// `next` and `last`, in the innermost loop and with nothing on the stack to drop.
pub fn control(vm: &mut Machine, op: OpRef) -> Next {
    for region in Region::outward(op.region.get()) {
        if region.kind == RegionKind::Block {
            if !restore_simply(vm, region) {
                break;
            }
            vm.clear_slots(region.variables.iter().copied());
        } else if vm.checkpoint(region) == Some((vm.stack.height(), vm.marks.len())) && !has_released(vm) {
            let scope = vm.region_scope(Some(region));
            vm.matches.leave(scope);
            return if op.is(OpCode::Next) { region.targets.next.get() } else { region.targets.exit.get() };
        } else {
            break;
        }
    }
    generic(vm, op)
}

/// `unstack` and `leave`, where there is nothing to restore.
#[inline(never)]
fn clear_and_go_on(vm: &mut Machine, op: OpRef) -> Next {
    for slot in op.own_region()?.variables.iter().rev() {
        let variable = vm.stack.local_mut(*slot);
        if variable.is_last_owner() {
            return free_and_go_on(vm, op);
        }
        std::mem::take(variable).discard_shared();
    }
    go_on(vm, op)
}

#[inline(never)]
fn free_and_go_on(vm: &mut Machine, op: OpRef) -> Next {
    vm.clear_slots(op.own_region()?.variables.iter().copied());
    go_on(vm, op)
}

/// Returns to the run loop, which ends a run of ops that call each other.
#[inline(always)]
fn go_on(vm: &mut Machine, op: OpRef) -> Next {
    if has_released(vm) || signals::are_pending() { generic(vm, op) } else { op.next.get() }
}
