//! Loop iterators, back edges, and the ends of statements and blocks.

use super::conditions::{branch, decide};
use super::operands::{discard_operands, through};
use super::text::integer;
use super::{generally, slowly};
use crate::machine::{Machine, Next, Pp, find_loop};
use crate::optree::path::Kind;
use crate::optree::regions::State;
use crate::optree::{Detail, Flags, OpCode, OpRef, Region, RegionKind};
use crate::pp::perl::iteration;
use crate::runtime::Want;
use crate::runtime::perl::signals;
use crate::value::{Elements, Value, peek, released};

pub fn iterator_for(op: OpRef) -> Pp {
    match op.operands.get().target.kind {
        Kind::Local => iterate::<false>,
        Kind::Global => iterate::<true>,
        _ => |vm, op| decide(vm, op, iteration::advance),
    }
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
    let region = op.own_region()?;
    let Some((&Value::Int(last), number)) = progress(vm, region) else {
        return next_element::<IS_GLOBAL>(vm, op);
    };
    if number > last {
        return branch(vm, op, false);
    }
    let Some(variable) =
        reusable_variable::<IS_GLOBAL>(vm, op).filter(|variable| variable.owns_nothing() && number < i64::MAX)
    else {
        return decide(vm, op, iteration::advance);
    };
    variable.overwrite_plain(Value::Int(number));
    move_on(vm, region, number);
    branch(vm, op, true)
}

/// Where the loop's variable is kept: its slot, or the content of a cell that nothing else has hold of.
#[inline(always)]
fn reusable_variable<const IS_GLOBAL: bool>(vm: &mut Machine, op: OpRef) -> Option<&mut Value> {
    let variable = &op.operands.get().target;
    if !IS_GLOBAL {
        return Some(vm.stack.local_mut(variable.index));
    }
    peek::scalar_mut(Some(peek::global_scalar(variable.glob()?)).filter(|cell| cell.header().is_private(1))?)
}

#[inline(never)]
fn next_element<const IS_GLOBAL: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    if let Some((Value::ArrayRef(array), index)) = progress(vm, region)
        && let Some(elements) = peek::elements_mut(array)
    {
        if index as usize >= elements.count() {
            return branch(vm, op, false);
        }
        let moved = if array.header().is_private(1) {
            hand_over::<IS_GLOBAL>(vm, op, region, index as usize)
        } else {
            pass_cell_on::<IS_GLOBAL>(vm, op, elements, index as usize)
        };
        if moved.is_some() {
            move_on(vm, region, index);
            return branch(vm, op, true);
        }
    }
    if IS_GLOBAL { next_alias(vm, op) } else { decide(vm, op, iteration::advance) }
}

/// Makes a package variable the next item of a list that only the loop has, if that item has a cell.
#[inline(never)]
fn next_alias(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    if let Some((Value::ArrayRef(list), index)) = progress(vm, region).filter(|(list, _)| list.is_last_owner())
        && let Some(Value::Alias(cell)) = peek::elements(list).and_then(|items| items.at(index as usize))
    {
        drop(op.operands.get().target.glob()?.replace_scalar(cell.clone()));
        move_on(vm, region, index);
        return op.other.get();
    }
    decide(vm, op, iteration::advance)
}

/// Gives the variable an item of a list that only the loop has. What it held takes that place, until the list goes.
#[inline(always)]
fn hand_over<const IS_GLOBAL: bool>(vm: &mut Machine, op: OpRef, region: &Region, index: usize) -> Option<()> {
    let Value::ArrayRef(list) = vm.stack.local(region.state(State::Items)) else { return None };
    // The loop's own slot keeps the list, so this second handle frees nothing.
    let list = list.clone();
    let item = peek::elements_mut(&list).and_then(|items| items.at_mut(index));
    let item = item.filter(|item| item.is_direct() || !IS_GLOBAL && matches!(item, Value::Alias(_)));
    let swapped =
        reusable_variable::<IS_GLOBAL>(vm, op).zip(item).map(|(variable, item)| std::mem::swap(variable, item));
    Value::ArrayRef(list).discard_shared();
    swapped
}

/// Moves the cell that the last element was lent on to the next element.
#[inline(always)]
fn pass_cell_on<const IS_GLOBAL: bool>(vm: &Machine, op: OpRef, elements: &mut Elements, index: usize) -> Option<()> {
    let variable = &op.operands.get().target;
    let cell = match IS_GLOBAL {
        true => peek::global_scalar(variable.glob()?),
        false if let Value::Alias(cell) = vm.stack.local(variable.index) => cell,
        _ => return None,
    };
    let [previous, following] = elements.get_mut(index.checked_sub(1)?..)?.first_chunk_mut()?;
    let is_lent = cell.header().is_private(2) && matches!(previous, Value::Alias(lent) if lent.is(cell));
    let content = peek::scalar_mut(cell).filter(|content| is_lent && content.is_direct() && following.is_direct())?;
    std::mem::swap(previous, following);
    std::mem::swap(previous, content);
    Some(())
}

pub fn range_entry_for(op: OpRef) -> Option<Pp> {
    let is_range = op.has(Flags::STACKED) && !op.has(Flags::ON_ARRAY);
    (is_range && op.own_region()?.iteration.as_ref()?.global.is_none()).then_some(enter_range)
}

/// The shortcut for `enteriter` with a lexical, when the ends of its range are integers.
fn enter_range(vm: &mut Machine, op: OpRef) -> Next {
    let [first, last] = [1, 0].map(|depth| integer(through(vm, vm.stack.peek(depth))));
    let (Some(first), Some(last), Some(region), false) = (first, last, op.own_region(), has_released(vm)) else {
        return generally(vm, op);
    };
    discard_operands(vm, 2);
    vm.marks.pop();
    vm.set_checkpoint(region);
    vm.stack.local_mut(region.state(State::Items)).overwrite(Value::Int(last));
    vm.stack.local_mut(region.state(State::Index)).overwrite(Value::Int(first));
    op.next.get()
}

/// The shortcut for the `leaveloop` of a `foreach` with lexicals.
fn leave_iteration(vm: &mut Machine, op: OpRef) -> Next {
    let Some(region) = op.own_region().filter(|region| !holds_temporaries(vm, region) && forget_matches(vm, region))
    else {
        return generally(vm, op);
    };
    iteration::take_back(vm, region);
    vm.clear_slots(region.variables.iter().copied());
    region.iteration.iter().for_each(|iteration| vm.clear_slots(iteration.variables.iter().copied()));
    if has_released(vm) {
        return generally(vm, op);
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
        return slowly(vm, op, crate::pp::blocks::next_state);
    }
    vm.proceed(op.next.get())
}

pub fn back_edge_for(op: OpRef) -> Pp {
    match op.own_region() {
        Some(region) if region.layout.has_saves.get() => go_round_if_nothing_is_saved,
        Some(region) if !region.variables.is_empty() => clear_and_go_on,
        _ => go_on,
    }
}

fn go_round_if_nothing_is_saved(vm: &mut Machine, op: OpRef) -> Next {
    if vm.has_saves(vm.region_scope(op.own_region()) + 1) { generally(vm, op) } else { clear_and_go_on(vm, op) }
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

pub fn block_exit_for(op: OpRef) -> Option<Pp> {
    let is_block = matches!(op.own_region()?.kind, RegionKind::Block | RegionKind::Barrier);
    if is_block && op.want() == Want::Scalar && !op.has(Flags::TAIL) {
        return Some(leave_with_value);
    }
    let is_simple = |region: &&Region| {
        let has_global = region.iteration.as_ref().is_some_and(|iteration| iteration.global.is_some());
        !has_global && op.want() == Want::Void && region.kind != RegionKind::Barrier
    };
    let region = op.own_region().filter(is_simple)?;
    Some(match region.iteration {
        Some(_) => leave_iteration,
        None if region.state_slots().is_empty() && !region.layout.has_saves.get() => clear_and_go_on,
        None => leave_block,
    })
}

/// The shortcut for `enterloop`, when there are no temporaries to set aside.
pub fn enter_loop(vm: &mut Machine, op: OpRef) -> Next {
    let Some(region) = op.own_region().filter(|_| !has_released(vm)) else { return generally(vm, op) };
    vm.set_checkpoint(region);
    op.next.get()
}

fn holds_temporaries(vm: &Machine, region: &Region) -> bool {
    vm.stack.local(region.state(State::Temporaries)).is_defined()
}

fn leave_block(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let is_plain = (region.state_slots().is_empty() || !holds_temporaries(vm, region)) && forget_matches(vm, region);
    if is_plain { clear_and_go_on(vm, op) } else { generally(vm, op) }
}

/// `( value -- value )`: the shortcut for the `leave` of a block in scalar context.
fn leave_with_value(vm: &mut Machine, op: OpRef) -> Next {
    let checkpoint = vm.checkpoint(op.own_region()?);
    if checkpoint.is_some_and(|(height, _)| vm.stack.height() == height + 1 && vm.stack.settle_above(height)) {
        leave_block(vm, op)
    } else {
        generally(vm, op)
    }
}

/// A loop control needs only to clear variables and jump, if every region that it leaves is a plain block.
pub fn control_for(op: OpRef) -> Option<Pp> {
    let label = if let Detail::Label(label) = op.detail.get() { Some(label) } else { None };
    let target = find_loop(op, label).filter(|region| region.kind == RegionKind::Loop && op.arity() == 0)?;
    let mut left = Region::outward(op.region.get()).take_while(|region| !std::ptr::eq(*region, target));
    let is_plain = left.all(|region| region.kind == RegionKind::Block && region.state_slots().is_empty());
    (is_plain && target.targets.exit.get()?.want() == Want::Void).then_some(control)
}

/// The shortcut for `next` and `last`, in the innermost loop and with nothing on the stack to drop.
fn control(vm: &mut Machine, op: OpRef) -> Next {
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
    generally(vm, op)
}

/// The shortcut for `unstack` and `leave`, where there is nothing to restore.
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
    if has_released(vm) || signals::are_pending() { generally(vm, op) } else { op.next.get() }
}
