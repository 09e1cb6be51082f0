//! Loop iterators, back edges, and the ends of statements and blocks.

use super::conditions::{branch, decide};
use super::operands::{discard_operands, through};
use super::text::integer;
use super::{generally, slowly};
use crate::machine::{Machine, Next, Pp, find_loop};
use crate::optree::regions::State;
use crate::optree::{Detail, Flags, Iteration, OpCode, OpRef, Region, RegionKind};
use crate::pp::perl::iteration;
use crate::runtime::Want;
use crate::runtime::perl::signals;
use crate::value::{Value, peek, released};

pub fn iterator_for(op: OpRef) -> Pp {
    match op.own_region().and_then(|region| region.iteration.as_ref()) {
        Some(iteration) if iteration.variables.len() <= 1 && !iteration.reversed => iterate,
        _ => |vm, op| decide(vm, op, iteration::advance),
    }
}

/// `( -- )`: binds the loop's variable to the next number of a range, or the next element of an array.
fn iterate(vm: &mut Machine, op: OpRef) -> Next {
    let Some(region) = op.own_region() else { return None };
    let (items, index) = (vm.stack.local(region.state(State::Items)), vm.stack.local(region.state(State::Index)));
    let (&Value::Int(last), &Value::Int(number)) = (items, index) else { return next_element(vm, op) };
    if number > last {
        return branch(vm, op, false);
    }
    let Some(variable) = reusable_variable(vm, region).filter(|_| number < i64::MAX) else {
        return decide(vm, op, iteration::advance);
    };
    std::mem::forget(std::mem::replace(variable, Value::Int(number)));
    std::mem::forget(std::mem::replace(vm.stack.local_mut(region.state(State::Index)), Value::Int(number + 1)));
    branch(vm, op, true)
}

/// The loop's variable, if nothing has kept hold of it or of its value.
#[inline(always)]
fn reusable_variable<'a>(vm: &'a mut Machine, region: &'static Region) -> Option<&'a mut Value> {
    let iteration = region.iteration.as_ref()?;
    let variable = match &iteration.global {
        Some(glob) => peek::scalar_mut(Some(peek::global_scalar(glob)).filter(|cell| cell.header().is_private(1))?)?,
        None => vm.stack.local_mut(*iteration.variables.first()?),
    };
    Some(variable).filter(|variable| variable.owns_nothing())
}

/// Moves the cell that the last element was lent on to the next element.
#[inline(never)]
fn next_element(vm: &mut Machine, op: OpRef) -> Next {
    let Some((region, iteration)) = op.own_region().and_then(|region| Some((region, region.iteration.as_ref()?)))
    else {
        return None;
    };
    let variable = match (&iteration.global, iteration.variables.first().map(|slot| vm.stack.local(*slot))) {
        (Some(glob), _) => Some(peek::global_scalar(glob)),
        (_, Some(Value::Alias(cell))) => Some(cell),
        _ => None,
    };
    if let (Value::ArrayRef(array), &Value::Int(index @ 1..)) =
        (vm.stack.local(region.state(State::Items)), vm.stack.local(region.state(State::Index)))
        && let Some([previous, following]) =
            peek::elements_mut(array).and_then(|elements| elements.get_mut(index as usize - 1..=index as usize))
        && let Some(cell) = variable
            .filter(|cell| cell.header().is_private(2) && matches!(previous, Value::Alias(lent) if lent.is(cell)))
        && let Some(content) = peek::scalar_mut(cell).filter(|content| content.is_direct() && following.is_direct())
    {
        std::mem::swap(previous, following);
        std::mem::swap(previous, content);
        vm.stack.local_mut(region.state(State::Index)).overwrite(Value::Int(index + 1));
        return branch(vm, op, true);
    }
    next_of_list(vm, region, iteration).map_or_else(|| decide(vm, op, iteration::advance), |()| op.other.get())
}

/// Hands over the next item of a list that only the loop has.
#[inline(always)]
fn next_of_list(vm: &mut Machine, region: &Region, iteration: &Iteration) -> Option<()> {
    let (Value::ArrayRef(list), &Value::Int(index)) =
        (vm.stack.local(region.state(State::Items)), vm.stack.local(region.state(State::Index)))
    else {
        return None;
    };
    let item =
        std::mem::take(peek::elements_mut(list).filter(|_| list.header().is_private(1))?.at_mut(index as usize)?);
    match &iteration.global {
        Some(glob) => iteration::bind_global(glob, item.or_undef()),
        None => vm.stack.local_mut(iteration.variables[0]).overwrite(item.or_undef()),
    }
    vm.stack.local_mut(region.state(State::Index)).overwrite(Value::Int(index + 1));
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
    let Some(region) = op.own_region().filter(|region| !holds_temporaries(vm, region)) else {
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

pub fn back_edge_for(op: OpRef) -> Option<Pp> {
    match op.own_region() {
        Some(region) if region.layout.has_saves.get() => None,
        Some(region) if !region.variables.is_empty() => Some(clear_and_go_on::<true>),
        _ => Some(clear_and_go_on::<false>),
    }
}

pub fn block_exit_for(op: OpRef) -> Option<Pp> {
    let is_simple = |region: &&Region| {
        let has_global = region.iteration.as_ref().is_some_and(|iteration| iteration.global.is_some());
        let holds_nothing = !has_global && !region.layout.has_saves.get();
        holds_nothing && op.want() == Want::Void && region.kind != RegionKind::Barrier
    };
    let region = op.own_region().filter(is_simple)?;
    Some(match region.iteration {
        Some(_) => leave_iteration,
        None if region.state_slots().is_empty() => clear_and_go_on::<true>,
        None => leave_loop,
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

fn leave_loop(vm: &mut Machine, op: OpRef) -> Next {
    if op.own_region().is_some_and(|region| holds_temporaries(vm, region)) {
        generally(vm, op)
    } else {
        clear_and_go_on::<true>(vm, op)
    }
}

/// A loop control needs only to clear variables and jump, if every region that it leaves is a plain block.
pub fn control_for(op: OpRef) -> Option<Pp> {
    let label = if let Detail::Label(label) = op.detail.get() { Some(label) } else { None };
    let target = find_loop(op, label).filter(|region| region.kind == RegionKind::Loop && op.arity() == 0)?;
    let mut left = Region::outward(op.region.get()).take_while(|region| !std::ptr::eq(*region, target));
    let is_plain = left.all(|region| {
        region.kind == RegionKind::Block && region.state_slots().is_empty() && !region.layout.has_saves.get()
    });
    (is_plain && target.targets.exit.get()?.want() == Want::Void).then_some(control)
}

/// The shortcut for `next` and `last`, in the innermost loop and with nothing on the stack to drop.
fn control(vm: &mut Machine, op: OpRef) -> Next {
    for region in Region::outward(op.region.get()) {
        if region.kind == RegionKind::Block {
            vm.clear_slots(region.variables.iter().copied());
        } else if vm.checkpoint(region) == Some((vm.stack.height(), vm.marks.len())) && !has_released(vm) {
            return if op.is(OpCode::Next) { region.targets.next.get() } else { region.targets.exit.get() };
        } else {
            break;
        }
    }
    generally(vm, op)
}

/// The shortcut for `unstack` and `leave`, where there is nothing to restore. It returns to the run loop.
fn clear_and_go_on<const HAS_VARIABLES: bool>(vm: &mut Machine, op: OpRef) -> Next {
    if HAS_VARIABLES && let Some(region) = op.own_region() {
        vm.clear_slots(region.variables.iter().copied());
    }
    if has_released(vm) || signals::are_pending() { generally(vm, op) } else { op.next.get() }
}
