//! One pass of `map` and `grep`: the next item moves into the cell that `$_` has already.
//!
//! What was there takes the item's place in the list, and is freed with that.

use super::generic;
use super::loops::{move_on, progress};
use crate::machine::{Machine, Next};
use crate::optree::regions::State;
use crate::optree::{OpRef, Region};
use crate::runtime::perl::convert;
use crate::value::{Elements, Scalar, Value, peek};

/// The list and the index of its next item, unless the last pass has left a `local` to undo.
#[inline(always)]
fn items_and_index<'a>(vm: &'a Machine, region: &Region) -> Option<(&'a mut Elements, i64)> {
    if region.layout.has_saves.get() && vm.has_saves(vm.region_scope(Some(region)) + 1) {
        return None;
    }
    let (Value::ArrayRef(items), index) = progress(vm, region)? else { return None };
    Some((peek::elements_mut(items)?, index))
}

/// The content of `$_`, the next item and its index, if there is one and neither is shared.
#[inline(always)]
fn topic_and_next<'a>(vm: &'a Machine, region: &Region) -> Option<(&'a mut Value, &'a mut Value, i64)> {
    let (items, index) = items_and_index(vm, region)?;
    let item = items.at_mut(index as usize).filter(|item| item.is_direct())?;
    let topic = Some(peek::global_scalar(&vm.globals.topic)).filter(|topic| topic.header().is_private(1))?;
    peek::scalar_mut(topic).filter(|content| content.is_direct()).map(|content| (content, item, index))
}

#[inline(always)]
fn go_round(vm: &mut Machine, op: OpRef, region: &Region, index: i64) -> Next {
    if region.layout.has_saves.get() {
        let scope = vm.region_scope(Some(region));
        vm.matches.leave(scope);
    }
    move_on(vm, region, index);
    vm.set_checkpoint(region);
    op.other.get()
}

/// `( results list -- results )`
pub fn map_while(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let Value::Int(heights) = *vm.stack.local(region.state(State::Checkpoint)) else { return generic(vm, op) };
    let count = vm.stack.height().saturating_sub(heights as u32 as usize);
    match topic_and_next(vm, region) {
        Some((topic, item, index)) if vm.stack.top(count).iter().all(Value::is_direct) => {
            std::mem::swap(topic, item);
            go_round(vm, op, region, index)
        }
        _ => map_while_aliased(vm, op),
    }
}

/// As [`map_while`], for a block that could change `$_`, and so is given the items themselves.
#[inline(never)]
fn map_while_aliased(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let are_values = vm.checkpoint(region).is_some_and(|(height, _)| vm.stack.settle_above(height));
    match are_values.then(|| alias_next(vm, region)).flatten() {
        Some((_, index)) => go_round(vm, op, region, index),
        None => generic(vm, op),
    }
}

/// As [`grep_while`], for such a block.
#[inline(never)]
fn grep_while_aliased(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let is_kept = convert::simple_truth(vm.stack.through(vm.stack.peek(0)));
    let Some((is_kept, (tested, index))) = is_kept.and_then(|is_kept| Some((is_kept, alias_next(vm, region)?))) else {
        return generic(vm, op);
    };
    vm.stack.pop().discard();
    vm.stack.extend(is_kept.then_some(Value::Alias(tested)));
    go_round(vm, op, region, index)
}

/// Makes `$_` the next item, if that has a cell. Returns the cell that `$_` had, and the item's index.
#[inline(always)]
fn alias_next(vm: &Machine, region: &Region) -> Option<(Scalar, i64)> {
    let (items, index) = items_and_index(vm, region)?;
    let Value::Alias(cell) = items.at(index as usize)? else { return None };
    Some((vm.globals.topic.replace_scalar(cell.clone()), index))
}

/// `( results verdict -- results )`
pub fn grep_while(vm: &mut Machine, op: OpRef) -> Next {
    let (region, verdict) = (op.own_region()?, vm.stack.peek(0));
    let is_kept = if verdict.is_last_owner() { None } else { convert::simple_truth(verdict) };
    let (Some(is_kept), Some((topic, item, index))) = (is_kept, topic_and_next(vm, region)) else {
        return grep_while_aliased(vm, op);
    };
    std::mem::swap(topic, item);
    if is_kept {
        let tested = std::mem::take(item);
        std::mem::replace(vm.stack.peek_mut(0), tested).discard_shared();
    } else {
        vm.stack.pop().discard_shared();
    }
    go_round(vm, op, region, index)
}
