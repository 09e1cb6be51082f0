//! One pass of `map` and `grep`: the next item moves into the cell that `$_` has already.
//!
//! What was there takes the item's place in the list, and is freed with that.

use std::cell::RefMut;

use super::foreach::{move_on, progress};
use super::generic;
use crate::machine::{Machine, Next};
use crate::optree::regions::State;
use crate::optree::{OpRef, Region};
use crate::runtime::peek;
use crate::runtime::perl::convert;
use crate::value::{Elements, Scalar, Value};

/// The list and the index of its next item, unless the last pass has left a `local` to undo.
#[inline(always)]
fn items_and_index<'a>(vm: &'a Machine, region: &Region) -> Option<(RefMut<'a, Elements>, i64)> {
    if region.layout.has_saves.get() && vm.has_saves(vm.region_scope(Some(region)) + 1) {
        return None;
    }
    let (Value::ArrayRef(items), index) = progress(vm, region)? else { return None };
    Some((items.plain_mut()?, index))
}

/// Swaps the next item with the content of `$_`, if there is one and neither is shared. Returns the item's index, and
/// what `then` makes of the place where it was.
#[inline(always)]
fn swap_in_next<R>(vm: &Machine, region: &Region, then: impl FnOnce(&mut Value) -> R) -> Option<(i64, R)> {
    let (mut items, index) = items_and_index(vm, region)?;
    let item = items.at_mut(index as usize).filter(|item| item.is_direct())?;
    let topic = Some(peek::global_scalar(vm, &vm.globals.topic)).filter(|topic| topic.header().is_private(1))?;
    topic.plain_mut().filter(|content| content.is_direct())?.swap(item);
    Some((index, then(item)))
}

#[inline(always)]
fn go_round(vm: &mut Machine, region: &Region, index: i64) {
    if region.layout.has_saves.get() {
        let scope = vm.region_scope(Some(region));
        vm.matches.leave(scope);
    }
    move_on(vm, region, index);
    vm.set_checkpoint(region);
}

/// `( results list -- results )`
pub fn map_while(vm: &mut Machine, op: OpRef) -> Next {
    if try_map_step(vm, op.own_region()?) { op.other.get() } else { generic(vm, op) }
}

/// `( results verdict -- results )`
pub fn grep_while(vm: &mut Machine, op: OpRef) -> Next {
    if try_grep_step(vm, op.own_region()?) { op.other.get() } else { generic(vm, op) }
}

/// Returns whether it has moved on to another item. It runs no code, and does not grow the stack.
#[inline(always)]
pub fn try_map_step(vm: &mut Machine, region: &Region) -> bool {
    let Value::Int(heights) = *vm.stack.local(region.state(State::Checkpoint)) else { return false };
    let count = vm.stack.height().saturating_sub(heights as u32 as usize);
    let are_values = vm.stack.top(count).iter().all(Value::is_direct);
    let Some((index, ())) = are_values.then(|| swap_in_next(vm, region, |_| ())).flatten() else {
        return try_aliased_map_step(vm, region);
    };
    go_round(vm, region, index);
    true
}

/// As [`try_map_step`], for a block that could change `$_`, and so is given the items themselves.
#[inline(never)]
fn try_aliased_map_step(vm: &mut Machine, region: &Region) -> bool {
    let are_values = vm.checkpoint(region).is_some_and(|(height, _)| vm.stack.settle_above(height));
    are_values.then(|| alias_next(vm, region)).flatten().map(|(_, index)| go_round(vm, region, index)).is_some()
}

/// As [`try_grep_step`], for such a block.
#[inline(never)]
fn try_aliased_grep_step(vm: &mut Machine, region: &Region) -> bool {
    let is_kept = convert::simple_truth(vm.through(vm.stack.peek(0)));
    let Some((is_kept, (tested, index))) = is_kept.and_then(|is_kept| Some((is_kept, alias_next(vm, region)?))) else {
        return false;
    };
    vm.stack.pop().discard();
    vm.stack.extend(is_kept.then_some(Value::Alias(tested)));
    go_round(vm, region, index);
    true
}

/// Makes `$_` the next item, if that has a cell. Returns the cell that `$_` had, and the item's index.
#[inline(always)]
fn alias_next(vm: &Machine, region: &Region) -> Option<(Scalar, i64)> {
    let (items, index) = items_and_index(vm, region)?;
    let Value::Alias(cell) = items.at(index as usize)? else { return None };
    Some((vm.globals.topic.replace_scalar(cell.clone()), index))
}

/// As [`try_map_step`], with the block's verdict on top of the stack.
#[inline(always)]
pub fn try_grep_step(vm: &mut Machine, region: &Region) -> bool {
    let verdict = vm.stack.peek(0);
    let is_kept = if verdict.is_last_owner() { None } else { convert::simple_truth(verdict) };
    let swapped = is_kept.and_then(|is_kept| swap_in_next(vm, region, |tested| is_kept.then(|| tested.take())));
    let Some((index, kept)) = swapped else { return try_aliased_grep_step(vm, region) };
    match kept {
        Some(tested) => vm.stack.peek_mut(0).replace(tested).discard_shared(),
        None => vm.stack.pop().discard_shared(),
    }
    go_round(vm, region, index);
    true
}
