//! `foreach`, `map` and `grep`: binding a variable to each item in turn.
//!
//! The variable must be an alias, and an alias needs a cell. To avoid one cell for each element, the loop
//! *lends* an element its cell, and takes it back afterwards unless the program has kept a reference.

use crate::machine::{Machine, Next, Save};
use crate::optree::OpCode;
use crate::optree::regions::State;
use crate::optree::{Access, Flags, Iteration, OpRef, Region};
use crate::runtime::peek;
use crate::runtime::perl::functions::lists::{self, Sequence};
use crate::runtime::perl::{arrays, convert};
use crate::runtime::{Flow, Want};
use crate::value::{Array, Glob, Scalar, Value};

fn parts(op: OpRef) -> Option<(&'static Region, &'static Iteration)> {
    let region = op.own_region()?;
    Some((region, region.iteration?))
}

/// `items` is an array, or the last number of a range; `index` is the first position or number.
#[inline(always)]
fn begin(vm: &mut Machine, region: &'static Region, iteration: &Iteration, items: Value, index: Value) {
    vm.open_region(region);
    vm.stack.local_mut(region.state(State::Items)).overwrite(items);
    vm.stack.local_mut(region.state(State::Index)).overwrite(index);
    if let Some(glob) = &iteration.global {
        // `print` uses the value last assigned to `$\`, and ignores an alias.
        if glob.name.bytes() == b"\\" {
            let terminator = vm.io.record_terminator.clone();
            let slots = terminator.replace_slots(std::rc::Rc::new((*terminator.slots()).clone()));
            vm.save_under(vm.region_scope(Some(region)), Save::Glob(terminator, slots));
        }
        let own = vm.globals.idle_cell.clone();
        vm.save_under(vm.region_scope(Some(region)), Save::Scalar(glob.slots(), glob.replace_scalar(own)));
    }
}

/// `( mark list glob? -- )`. The list may instead be one whole array, or the two ends of a range.
pub fn enter_iter(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Some((region, iteration)) = parts(op) else { return Ok(()) };
    if iteration.global.is_some() {
        vm.stack.pop().discard();
    }
    let mark = vm.pop_mark();
    let array = if op.has(Flags::ON_ARRAY) {
        if let Value::ArrayRef(array) = vm.stack.pop() { array } else { Array::default() }
    } else if op.has(Flags::STACKED) {
        let (first, last) = vm.pop_pair()?;
        match lists::sequence(vm, &first, &last)? {
            Sequence::Integers(range) => {
                begin(vm, region, iteration, (*range.end()).into(), (*range.start()).into());
                return Ok(());
            }
            Sequence::Strings(strings) => Array::holding(strings),
        }
    } else {
        Array::holding(vm.take_places(mark))
    };
    let first = if iteration.reversed { arrays::length(vm, &array)? as i64 - 1 } else { 0 };
    begin(vm, region, iteration, array.into(), first.into());
    Ok(())
}

/// `( -- more )`
pub fn iter(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let more = advance(vm, op)?;
    vm.stack.push(more.into());
    Ok(())
}

/// Binds the loop's variables to the next items. Returns whether there was one.
pub fn advance(vm: &mut Machine, op: OpRef) -> Flow<bool> {
    let Some((region, iteration)) = parts(op) else { return Ok(false) };
    take_back(vm, region);
    let Some(item) = next_item(vm, region, iteration)? else { return Ok(false) };
    if let Some(glob) = &iteration.global {
        bind_global(glob, item);
        return Ok(true);
    }
    vm.stack.local_mut(iteration.variables[0]).overwrite(item);
    for slot in &iteration.variables[1..] {
        // What fills out a short last pass is the literal `undef`, which cannot be assigned to.
        let item = next_item(vm, region, iteration)?.or_else(|| vm.globals.immortal(Value::UNDEF).map(Value::Alias));
        vm.stack.local_mut(*slot).overwrite(item.into());
    }
    Ok(true)
}

#[inline(always)]
fn bind_global(glob: &Glob, item: Value) {
    match item {
        Value::Alias(cell) => drop(glob.replace_scalar(cell)),
        value
            if let cell = glob.scalar()
                && cell.header().is_private(2) =>
        {
            cell.replace(value).discard()
        }
        value => drop(glob.replace_scalar(Scalar::holding(value))),
    }
}

/// An alias to the next element, or a plain value where nothing else could see a change to it.
#[inline(always)]
fn next_item(vm: &mut Machine, region: &Region, iteration: &Iteration) -> Flow<Option<Value>> {
    let Value::Int(index) = *vm.stack.local(region.state(State::Index)) else { return Ok(None) };
    let item = match vm.stack.local(region.state(State::Items)) {
        Value::Int(last) => (index <= *last).then_some(Value::Int(index)),
        Value::ArrayRef(list) if list.header().is_private(1) => {
            list.elements_mut().at_mut(index as usize).map(|item| item.take().or_undef())
        }
        Value::ArrayRef(array) => lend(vm, &array.clone(), index)?,
        _ => None,
    };
    let following = index.checked_add(if iteration.reversed { -1 } else { 1 });
    vm.stack.local_mut(region.state(State::Index)).overwrite(following.into());
    Ok(item)
}

fn lend(vm: &mut Machine, array: &Array, index: i64) -> Flow<Option<Value>> {
    if index < 0 || index as usize >= arrays::length(vm, array)? {
        return Ok(None);
    }
    if array.header().is_plain()
        && let Some(element) = array.elements_mut().at_mut(index as usize).filter(|element| element.is_direct())
        && let Some(cell) = vm.spare_cell.take()
    {
        cell.replace(std::mem::replace(element, Value::Alias(cell.clone()))).discard();
        return Ok(Some(Value::Alias(cell)));
    }
    arrays::argument(vm, array, index).map(|cell| Some(Value::Alias(cell)))
}

/// Turns the previous iteration's element back into a plain value, if only it and the loop variable hold its cell.
#[inline]
pub fn take_back(vm: &mut Machine, region: &Region) {
    let Some((iteration, cell)) = region.iteration.zip(demote_previous(vm, region)) else { return };
    vm.spare_cell = Some(cell);
    // The loop variable releases the cell now, in case there is no next element to reuse it for.
    match &iteration.global {
        Some(glob) => drop(glob.replace_scalar(vm.globals.idle_cell.clone())),
        None => vm.stack.local_mut(iteration.variables[0]).overwrite(Value::Undef),
    }
}

/// The first half of [`take_back`], which gives the emptied cell.
#[inline(always)]
fn demote_previous(vm: &Machine, region: &Region) -> Option<Scalar> {
    let (iteration, state) = (region.iteration?, |part| vm.stack.local(region.state(part)));
    let (Value::ArrayRef(array), &Value::Int(index)) = (state(State::Items), state(State::Index)) else { return None };
    let mut elements = array.plain_mut()?;
    let element = elements.at_mut((index - if iteration.reversed { -1 } else { 1 }) as usize)?;
    let Value::Alias(cell) = element else { return None };
    let variable = match (&iteration.global, iteration.variables.first().map(|slot| vm.stack.local(*slot))) {
        (Some(glob), _) => peek::global_scalar(vm, glob),
        (_, Some(Value::Alias(variable))) => variable,
        _ => return None,
    };
    let is_lent = cell.is(variable) && cell.header().is_private(2) && peek::scalar(vm, cell).is_direct();
    let content = is_lent.then(|| cell.replace(Value::Undef))?;
    if let Value::Alias(cell) = element.replace(content) { Some(cell) } else { None }
}

/// `( mark list -- mark )`: the results of a `map` or `grep` gather above the same mark.
pub fn start_transform(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Some((region, iteration)) = parts(op) else { return Ok(None) };
    let mark = vm.marks.last().copied().unwrap_or_default();
    let items = if op.access() == Access::Read { vm.take_values(mark)? } else { vm.take_places(mark) };
    begin(vm, region, iteration, Array::holding(items).into(), Value::Int(0));
    op.next.get().map_or(Ok(None), |step| continue_transform(vm, step))
}

fn continue_transform(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Some((region, iteration)) = parts(op) else { return Ok(None) };
    if !region.variables.is_empty() || region.layout.has_saves.get() {
        vm.undo_saves(vm.region_scope(Some(region)) + 1)?;
        let scope = vm.region_scope(Some(region));
        vm.matches.leave(scope);
        vm.clear_slots(region.variables.iter().copied());
    }
    if let (Some(item), Some(topic)) = (next_item(vm, region, iteration)?, &iteration.global) {
        bind_global(topic, item);
        vm.set_checkpoint(region);
        return Ok(op.other.get());
    }
    let mark = vm.pop_mark();
    vm.close_region(region)?;
    if op.is(OpCode::AnyWhile) {
        vm.give(op, op.kid(0).is(OpCode::AllStart))?;
    } else if vm.want(op) != Want::List {
        let count = vm.stack.height() - mark;
        vm.stack.truncate(mark);
        vm.give(op, count)?;
    }
    Ok(op.next.get())
}

/// `( results list -- results )`
pub fn map_while(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    if let Some((height, _)) = op.own_region().and_then(|region| vm.checkpoint(region)) {
        vm.fetch_above(height)?;
    }
    continue_transform(vm, op)
}

/// `( verdict -- truth? )`: `any` ends at the first true verdict, and `all` at the first false one.
pub fn any_while(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let verdict = vm.pop_value().and_then(|verdict| convert::truth(vm, &verdict))?;
    let region = match op.own_region() {
        Some(region) if verdict == op.kid(0).is(OpCode::AnyStart) => region,
        _ => return continue_transform(vm, op),
    };
    vm.pop_mark();
    vm.close_region(region)?;
    vm.give(op, verdict).map(|()| op.next.get())
}

/// `( results verdict -- results )`
pub fn grep_while(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let verdict = vm.pop_value()?;
    if convert::truth(vm, &verdict)? {
        // The block may have localised `$_`.
        if let Some(region) = op.own_region().filter(|region| region.layout.has_saves.get()) {
            vm.undo_saves(vm.region_scope(Some(region)) + 1)?;
        }
        let topic = vm.globals.topic.scalar();
        let is_copy = topic.header().is_private(2) && peek::scalar(vm, &topic).is_direct();
        vm.stack.push(if is_copy { topic.raw() } else { Value::Alias(topic) });
    }
    continue_transform(vm, op)
}
