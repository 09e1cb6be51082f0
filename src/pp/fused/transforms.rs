//! The shortcuts for one pass of `map` and `grep`: the next item moves into the cell that `$_` has already.

use super::generally;
use super::operands::through;
use crate::machine::{Machine, Next, Pp};
use crate::optree::regions::State;
use crate::optree::{OpRef, Region};
use crate::runtime::perl::convert;
use crate::value::{Value, peek};

pub fn step_for(op: OpRef, shortcut: Pp) -> Option<Pp> {
    op.own_region().filter(|region| region.variables.is_empty() && !region.layout.has_saves.get()).map(|_| shortcut)
}

/// The content of `$_` and the next item, if there is one and neither is shared.
#[inline(always)]
fn topic_and_next<'a>(vm: &'a Machine, region: &'static Region) -> Option<(&'a mut Value, &'a mut Value)> {
    let topic = peek::global_scalar(region.iteration.as_ref()?.global.as_ref()?);
    let (Value::ArrayRef(items), &Value::Int(index)) =
        (vm.stack.local(region.state(State::Items)), vm.stack.local(region.state(State::Index)))
    else {
        return None;
    };
    let item = peek::elements_mut(items)?.at_mut(index as usize).filter(|item| item.is_direct())?;
    peek::scalar_mut(topic)
        .filter(|content| topic.header().is_private(1) && content.is_direct())
        .map(|content| (content, item))
}

#[inline(always)]
fn go_round(vm: &mut Machine, op: OpRef, region: &Region) -> Next {
    if let Value::Int(index) = vm.stack.local_mut(region.state(State::Index)) {
        *index += 1;
    }
    vm.set_checkpoint(region);
    op.other.get()
}

/// `( results list -- results )`
pub fn map_while(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let are_values =
        vm.checkpoint(region).is_some_and(|(height, _)| vm.stack.all()[height..].iter().all(Value::is_direct));
    let Some((topic, item)) = topic_and_next(vm, region).filter(|_| are_values) else { return generally(vm, op) };
    topic.overwrite(std::mem::take(item));
    go_round(vm, op, region)
}

/// `( results verdict -- results )`
pub fn grep_while(vm: &mut Machine, op: OpRef) -> Next {
    let region = op.own_region()?;
    let (Some(is_kept), Some((topic, item))) =
        (convert::simple_truth(through(vm, vm.stack.peek(0))), topic_and_next(vm, region))
    else {
        return generally(vm, op);
    };
    let tested = std::mem::replace(topic, std::mem::take(item));
    vm.stack.pop().discard();
    if is_kept {
        vm.stack.push_in_room(tested)
    } else {
        tested.discard()
    }
    go_round(vm, op, region)
}
