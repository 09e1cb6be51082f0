//! Assigning lists, and making containers of them.

use super::containers::value_of;
use super::generic;
use super::operands::{Any, Mode};
use crate::machine::perl::Container;
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::StoreList;
use crate::optree::path::Aggregate;
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::Flow;
use crate::runtime::perl::{arrays, destruction, hashes};
use crate::value::{Array, Hash, Table, Value, released};

/// `( -- constants )`
pub fn load_list(vm: &mut Machine, op: OpRef) -> Next {
    if let Instruction::LoadList(constants) = op.instruction() {
        vm.stack.push_copies(&constants.elements());
    }
    op.next.get()
}

pub fn reversal_for(op: OpRef) -> Pp {
    if op.arity() == 2 { swap_top } else { step!(reverse_top) }
}

/// [`reverse_top`] for two.
fn swap_top(vm: &mut Machine, op: OpRef) -> Next {
    if !vm.stack.top(2).iter().all(Value::is_direct) {
        return step!(reverse_top)(vm, op);
    }
    let (top, below) = (vm.stack.pop(), vm.stack.pop());
    vm.stack.push_in_room(top);
    vm.stack.push_in_room(below);
    vm.proceed(op.next.get())
}

/// `( a b c -- c b a )`, as direct values, ready to be stored from left to right.
#[inline(never)]
fn reverse_top(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let start = vm.stack.height() - op.arity();
    vm.fetch_above(start).map(|()| vm.stack.all_mut()[start..].reverse())
}

/// `( mark values -- count )`
pub fn store_list(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (mark, Some(StoreList { scalars, rest })) = (vm.pop_mark(), op.fields()) else { return Ok(()) };
    vm.fetch_above(mark)?;
    let count = vm.stack.height() - mark;
    for (height, scalar) in (mark..).zip(*scalars) {
        let value = vm.stack.all_mut().get_mut(height).map(Value::take).unwrap_or_default();
        match Any::variable(vm, scalar) {
            Some(variable) if variable.owns_nothing() => variable.overwrite_plain(value),
            _ => {
                let variable = vm.operand_place(scalar);
                vm.store(&variable, value)?;
            }
        }
    }
    if let Some((container, aggregate)) = rest {
        store_rest(vm, container, *aggregate, mark + count.min(scalars.len()))?;
    }
    vm.stack.truncate(mark);
    vm.give(op, count)
}

/// Assigns the direct values above `height` to a lexical array or hash.
fn store_rest(vm: &mut Machine, variable: &Operand, aggregate: Aggregate, height: usize) -> Flow<()> {
    // A `my` is undefined until it is first used, and can be given a new container.
    if let Some(slot) = variable.local_slot()
        && !vm.stack.local(slot).is_defined()
        && let Some(container) = match aggregate {
            Aggregate::Array => Some(take_array(vm, height)),
            Aggregate::Hash => take_hash(vm, height),
        }
    {
        vm.stack.local_mut(slot).overwrite_plain(container);
        return Ok(());
    }
    let (values, floor) = (vm.stack.take_above(height), released::length());
    match vm.operand_container(variable, aggregate)? {
        Container::Array(array) => arrays::assign(vm, &array, values),
        Container::Hash(hash) => hashes::assign(vm, &hash, values),
    }?;
    destruction::drain(vm, floor)
}

#[inline(always)]
fn take_array(vm: &mut Machine, height: usize) -> Value {
    let mut elements = Vec::with_capacity(vm.stack.height() - height);
    vm.stack.move_above(height, &mut elements);
    Array::holding(elements).into()
}

/// Declines, and takes nothing, unless the values are pairs whose keys are strings.
fn take_hash(vm: &mut Machine, height: usize) -> Option<Value> {
    let (pairs, []) = vm.stack.all_mut().get_mut(height..)?.as_chunks_mut() else { return None };
    if !pairs.iter().all(|[key, _]| matches!(key, Value::Str(_))) {
        return None;
    }
    let mut table = Table::with_capacity(pairs.len());
    for [key, value] in pairs {
        if let Value::Str(key) = key {
            table.store(key.clone(), value.take());
        }
    }
    vm.stack.truncate(height);
    Some(Hash::holding(table).into())
}

/// The plain array that the innermost list starts with, and the height after it, if all the rest are plain values.
#[inline(always)]
fn array_and_values(vm: &mut Machine) -> Option<(Array, usize)> {
    let mark = vm.marks.last().copied()?;
    let Value::ArrayRef(array) = vm.stack.at(mark)? else { return None };
    let array = array.header().is_plain().then(|| array.clone())?;
    vm.stack.settle_above(mark + 1).then_some((array, mark + 1))
}

/// `( mark array values -- )`
#[inline(always)]
pub fn try_push(vm: &mut Machine, _: OpRef) -> Option<()> {
    let (array, first) = array_and_values(vm)?;
    vm.stack.move_above(first, array.elements_mut().for_appending());
    vm.stack.pop().discard();
    vm.marks.pop().map(drop)
}

/// `( mark list -- list )`
#[inline(always)]
pub fn try_reverse(vm: &mut Machine, _: OpRef) -> Option<()> {
    let mark = vm.marks.pop()?;
    vm.stack.all_mut()[mark..].reverse();
    Some(())
}

/// Runs the fast path of an instruction that works on the stack alone, or else its op.
#[inline(always)]
pub fn or_generic(vm: &mut Machine, op: OpRef, fast_path: impl FnOnce(&mut Machine, OpRef) -> Option<()>) -> Next {
    if fast_path(vm, op).is_some() { op.next.get() } else { generic(vm, op) }
}

/// `( mark array offset length? -- removed )`, when the range is inside the array.
#[inline(always)]
pub fn try_splice(vm: &mut Machine, op: OpRef) -> Option<()> {
    let (array, first) = array_and_values(vm)?;
    let mut elements = array.elements_mut();
    let range = match vm.stack.all()[first..] {
        [Value::Int(start @ 0..)] => start as usize..elements.count(),
        [Value::Int(start @ 0..), Value::Int(length @ 0..)] => start as usize..start as usize + length as usize,
        _ => return None,
    };
    let is_readable = |element: &Value| element.with_content(Value::is_direct);
    let removed = elements.get_mut(range.clone()).filter(|removed| removed.iter().all(is_readable))?;
    vm.stack.truncate(first - 1);
    vm.marks.pop();
    vm.stack.extend(removed.iter_mut().map(|element| value_of(Some(std::mem::take(element)))));
    elements.close(range);
    drop(elements);
    vm.shape_result(first - 1, op.want());
    Some(())
}

/// `( mark list -- array )`
#[inline(always)]
pub fn try_new_array(vm: &mut Machine, op: OpRef) -> Option<()> {
    take_anonymous_array(vm).map(|array| vm.push_if_wanted(op, array))
}

/// Takes the innermost list and its mark, if it is plain values.
#[inline(always)]
pub fn take_anonymous_array(vm: &mut Machine) -> Option<Value> {
    take_anonymous(vm, |vm, mark| Some(take_array(vm, mark)))
}

/// `( mark pairs -- hash )`
#[inline(always)]
pub fn try_new_hash(vm: &mut Machine, op: OpRef) -> Option<()> {
    take_anonymous(vm, take_hash).map(|hash| vm.push_if_wanted(op, hash))
}

#[inline(always)]
fn take_anonymous(vm: &mut Machine, take: impl FnOnce(&mut Machine, usize) -> Option<Value>) -> Option<Value> {
    let mark = vm.marks.last().copied().unwrap_or_default();
    vm.stack.settle_above(mark).then(|| take(vm, mark))?.inspect(|_| _ = vm.marks.pop())
}
