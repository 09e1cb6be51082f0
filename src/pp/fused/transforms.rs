//! The shortcuts for one pass of `map` and `grep`: the next item moves into the cell that `$_` has already.
//!
//! What was there takes the item's place in the list, and is freed with that.

use super::generally;
use super::loops::{move_on, progress};
use crate::machine::{Machine, Next, Pp};
use crate::optree::regions::State;
use crate::optree::{OpRef, Region};
use crate::runtime::perl::convert;
use crate::value::{Value, peek};

pub fn step_for(op: OpRef, shortcut: Pp) -> Option<Pp> {
    op.own_region().filter(|region| region.variables.is_empty()).map(|_| shortcut)
}

/// The content of `$_`, the next item and its index, if there is one and neither is shared.
#[inline(always)]
#[expect(clippy::mut_from_ref, reason = "both are inside cells, under the rule of `peek`")]
fn topic_and_next<'a>(vm: &'a Machine, region: &Region) -> Option<(&'a mut Value, &'a mut Value, i64)> {
    if region.layout.has_saves.get() && vm.has_saves(vm.region_scope(Some(region)) + 1) {
        return None;
    }
    let (Value::ArrayRef(items), index) = progress(vm, region)? else { return None };
    let item = peek::elements_mut(items)?.at_mut(index as usize).filter(|item| item.is_direct())?;
    let topic = Some(peek::global_scalar(&vm.globals.topic)).filter(|topic| topic.header().is_private(1))?;
    peek::scalar_mut(topic).filter(|content| content.is_direct()).map(|content| (content, item, index))
}

#[inline(always)]
fn go_round(vm: &mut Machine, op: OpRef, region: &Region, index: i64) -> Next {
    move_on(vm, region, index);
    vm.set_checkpoint(region);
    op.other.get()
}

/// `( results list -- results )`
pub fn map_while(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let Value::Int(heights) = *vm.stack.local(region.state(State::Checkpoint)) else { return generally(vm, op) };
    let count = vm.stack.height().saturating_sub(heights as u32 as usize);
    match topic_and_next(vm, region) {
        Some((topic, item, index)) if vm.stack.top(count).iter().all(Value::is_direct) => {
            std::mem::swap(topic, item);
            go_round(vm, op, region, index)
        }
        _ => generally(vm, op),
    }
}

/// `( results verdict -- results )`
pub fn grep_while(vm: &mut Machine, op: OpRef) -> Next {
    let (region, verdict) = (op.own_region()?, vm.stack.peek(0));
    let is_kept = convert::simple_truth(verdict).filter(|_| !verdict.is_last_owner());
    let (Some(is_kept), Some((topic, item, index))) = (is_kept, topic_and_next(vm, region)) else {
        return generally(vm, op);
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
