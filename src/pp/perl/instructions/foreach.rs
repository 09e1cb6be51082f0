//! Entering and leaving a `foreach`, and binding its variable to each item.

use super::conditions::{branch, decide};
use super::loops::{has_released, holds_temporaries};
use super::operands::discard_operands;
use super::text::integer;
use super::{generic, slow_path};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::Iterate;
use crate::optree::regions::State;
use crate::optree::{OpRef, Operand, Region};
use crate::pp::perl::iteration;
use crate::runtime::{Want, peek};
use crate::value::{Elements, Value};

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

/// Binds the variable to the next element of a plain array, and returns whether there was one. It runs no code.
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

/// Makes the variable an alias to the next item, where there is no cell to pass on or to take back: at the first item,
/// and in a list that only the loop has.
#[inline(never)]
fn alias_item(vm: &mut Machine, region: &Region, variable: &Operand) -> Option<()> {
    let (Value::ArrayRef(list), index) = progress(vm, region)? else { return None };
    let is_own = list.header().is_private(1);
    let list = (index == 0 || is_own && variable.glob().is_some()).then(|| list.clone())?;
    let mut items = list.plain_mut()?;
    let item = items.at_mut(index as usize)?;
    if item.is_direct() && index == 0 {
        let cell = vm.spare_cell.take().unwrap_or_default();
        cell.replace(item.take()).discard();
        item.overwrite_plain(Value::Alias(cell));
    }
    let Value::Alias(cell) = item else { return None };
    let cell = cell.clone();
    // The cell can take the next item only if the variable is its one owner.
    if is_own && index == 0 {
        item.take().discard_shared();
    }
    match variable.glob() {
        Some(glob) => drop(glob.replace_scalar(cell)),
        None => vm.stack.local_mut(variable.local_slot()?).overwrite(Value::Alias(cell)),
    }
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
        reusable_variable::<IS_GLOBAL>(vm, variable).map(|variable| variable.swap(item))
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
    previous.swap(following);
    previous.swap(&mut content);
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

/// The `leaveloop` of a `foreach` whose value is not wanted.
pub(super) fn leave(vm: &mut Machine, op: OpRef) -> Next {
    let (region, iteration) = (op.own_region()?, op.own_region()?.iteration?);
    let scope = vm.region_scope(Some(region));
    if vm.want(op) != Want::Void || holds_temporaries(vm, region) || !vm.saves_only_scalars(scope) {
        return generic(vm, op);
    }
    iteration::take_back(vm, region);
    vm.restore_scalars(scope);
    vm.matches.leave(scope);
    vm.clear_slots(region.variables.iter().copied());
    vm.clear_slots(iteration.variables.iter().copied());
    if has_released(vm) {
        return slow_path(vm, op, region, |vm, _, region| vm.close_region(region));
    }
    vm.clear_slots(region.state_slots());
    op.next.get()
}
