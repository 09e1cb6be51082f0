//! Loop iterators, back edges, and the ends of statements and blocks.

use super::conditions::{branch, decide};
use super::operands::discard_operands;
use super::text::integer;
use super::{generic, slow_path};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::Iterate;
use crate::optree::regions::State;
use crate::optree::{OpCode, OpRef, Operand, Region, RegionKind};
use crate::pp::perl::iteration;
use crate::runtime::peek;
use crate::runtime::perl::signals;
use crate::value::{Elements, Value, released};

pub fn iterator_for(fields: &Iterate) -> Pp {
    match fields.variable {
        Some(Operand::Global(_)) => iterate::<true>,
        Some(_) => iterate::<false>,
        None => advance_slow_path,
    }
}

#[inline(never)]
fn advance_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    decide(vm, op, &(), |vm, op, ()| iteration::advance(vm, op.original()))
}

/// What a running loop goes through, and how far it has got.
#[inline(always)]
pub fn progress<'a>(vm: &'a Machine, region: &Region) -> Option<(&'a Value, i64)> {
    let Value::Int(index) = *vm.stack.local(region.state(State::Index)) else { return None };
    Some((vm.stack.local(region.state(State::Items)), index))
}

#[inline(always)]
pub fn move_on(vm: &mut Machine, region: &Region, index: i64) {
    vm.stack.local_mut(region.state(State::Index)).overwrite_plain(Value::Int(index + 1));
}

/// `( -- )`: binds the loop's variable to the next number of a range, or the next element of an array.
fn iterate<const IS_GLOBAL: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let Iterate { region, variable: Some(variable) } = op.fields()? else { return None };
    let Some((&Value::Int(last), number)) = progress(vm, region) else {
        return next_element::<IS_GLOBAL>(vm, op);
    };
    if number > last {
        return branch(vm, op, false);
    }
    let Some(variable) =
        reusable_variable::<IS_GLOBAL>(vm, variable).filter(|variable| variable.owns_nothing() && number < i64::MAX)
    else {
        return advance_slow_path(vm, op);
    };
    variable.overwrite_plain(Value::Int(number));
    move_on(vm, region, number);
    branch(vm, op, true)
}

/// Where the loop's variable is kept: its slot, or the content of a cell that nothing else has hold of.
#[inline(always)]
fn reusable_variable<'a, const IS_GLOBAL: bool>(vm: &'a mut Machine, variable: &Operand) -> Option<&'a mut Value> {
    if !IS_GLOBAL {
        return Some(vm.stack.local_mut(variable.local_slot()?));
    }
    let glob = variable.glob()?;
    peek::found_scalar_mut(vm, |vm| Some(peek::global_scalar(vm, glob)).filter(|cell| cell.header().is_private(1)))
}

#[inline(never)]
fn next_element<const IS_GLOBAL: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let Iterate { region, variable: Some(variable) } = op.fields()? else { return None };
    match bind_next_element::<IS_GLOBAL>(vm, region, variable) {
        Some(is_bound) => branch(vm, op, is_bound),
        None => advance_slow_path(vm, op),
    }
}

/// Binds the variable to the next element of a plain array, and returns whether there was one. It runs no code, and
/// declines if the element would need a new cell.
#[inline(always)]
pub fn bind_next_element<const IS_GLOBAL: bool>(vm: &mut Machine, region: &Region, variable: &Operand) -> Option<bool> {
    let (Value::ArrayRef(array), index) = progress(vm, region)? else { return None };
    if index as usize >= peek::elements(vm, array)?.count() {
        return Some(false);
    }
    let moved = if array.header().is_private(1) {
        hand_over::<IS_GLOBAL>(vm, variable, region, index as usize)
    } else {
        pass_cell_on::<IS_GLOBAL>(vm, variable, &mut *array.plain_mut()?, index as usize)
    };
    moved.or_else(|| alias_item(vm, region, variable))?;
    move_on(vm, region, index);
    Some(true)
}

/// Makes a package variable the next item of a list that only the loop has, if that item has a cell.
#[inline(never)]
fn alias_item(vm: &Machine, region: &Region, variable: &Operand) -> Option<()> {
    let (Value::ArrayRef(list), index) = progress(vm, region).filter(|(list, _)| list.is_last_owner())? else {
        return None;
    };
    let Value::Alias(cell) = peek::elements(vm, list)?.at(index as usize)? else { return None };
    drop(variable.glob()?.replace_scalar(cell.clone()));
    Some(())
}

/// Gives the variable an item of a list that only the loop has. What it held takes that place, until the list goes.
#[inline(always)]
fn hand_over<const IS_GLOBAL: bool>(vm: &mut Machine, variable: &Operand, region: &Region, index: usize) -> Option<()> {
    let Value::ArrayRef(list) = vm.stack.local(region.state(State::Items)) else { return None };
    // The loop's own slot keeps the list, so this second handle frees nothing.
    let list = list.clone();
    let swapped = list.plain_mut().and_then(|mut items| {
        let item =
            items.at_mut(index).filter(|item| item.is_direct() || !IS_GLOBAL && matches!(item, Value::Alias(_)))?;
        reusable_variable::<IS_GLOBAL>(vm, variable).map(|variable| std::mem::swap(variable, item))
    });
    Value::ArrayRef(list).discard_shared();

    swapped
}

/// Rebinds the loop variable to the next element, reusing its cell.
#[inline(always)]
fn pass_cell_on<const IS_GLOBAL: bool>(
    vm: &Machine,
    variable: &Operand,
    elements: &mut Elements,
    index: usize,
) -> Option<()> {
    let cell = match IS_GLOBAL {
        true => peek::global_scalar(vm, variable.glob()?),
        false if let Value::Alias(cell) = vm.stack.local(variable.local_slot()?) => cell,
        _ => return None,
    };
    let [previous, following] = elements.get_mut(index.checked_sub(1)?..)?.first_chunk_mut()?;
    let is_lent = cell.header().is_private(2) && matches!(previous, Value::Alias(lent) if lent.is(cell));
    let mut content = cell.plain_mut().filter(|content| is_lent && content.is_direct() && following.is_direct())?;
    std::mem::swap(previous, following);
    std::mem::swap(previous, &mut content);
    Some(())
}

/// `( mark first last -- )`: `enteriter` with a lexical, when the ends of its range are integers.
pub fn enter_range(vm: &mut Machine, op: OpRef) -> Next {
    let [first, last] = [1, 0].map(|depth| integer(vm.through(vm.stack.peek(depth))));
    let (Some(first), Some(last), Some(region), false) = (first, last, op.own_region(), has_released(vm)) else {
        return generic(vm, op);
    };
    discard_operands(vm, 2);
    vm.marks.pop();
    vm.set_checkpoint(region);
    vm.stack.local_mut(region.state(State::Items)).overwrite(Value::Int(last));
    vm.stack.local_mut(region.state(State::Index)).overwrite(Value::Int(first));
    op.next.get()
}

/// The `leaveloop` of a `foreach` with lexicals.
fn leave_iteration(vm: &mut Machine, op: OpRef) -> Next {
    let Some(region) = op.own_region().filter(|region| !holds_temporaries(vm, region) && forget_matches(vm, region))
    else {
        return generic(vm, op);
    };
    iteration::take_back(vm, region);
    vm.clear_slots(region.variables.iter().copied());
    region.iteration.iter().for_each(|iteration| vm.clear_slots(iteration.variables.iter().copied()));
    if has_released(vm) {
        return generic(vm, op);
    }
    vm.clear_slots(region.state_slots());
    op.next.get()
}

#[inline(always)]
fn has_released(vm: &Machine) -> bool {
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

/// Ends the matches of `region`, unless it has more to restore.
#[inline(always)]
fn forget_matches(vm: &mut Machine, region: &Region) -> bool {
    if !region.layout.has_saves.get() {
        return true;
    }
    let scope = vm.region_scope(Some(region));
    let has_only_matches = !vm.has_saves(scope);
    if has_only_matches {
        vm.matches.leave(scope);
    }
    has_only_matches
}

pub fn exit_for(region: &Region) -> Pp {
    match region.iteration {
        Some(_) => leave_iteration,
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

fn holds_temporaries(vm: &Machine, region: &Region) -> bool {
    vm.stack.local(region.state(State::Temporaries)).is_defined()
}

fn leave_block(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let is_plain = (region.state_slots().is_empty() || !holds_temporaries(vm, region)) && forget_matches(vm, region);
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
            if !forget_matches(vm, region) {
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
