//! A shortcut through the library's counted loops, such as those of `times`, `each` and `map`.
//!
//! ```text
//! while index < size; yield self[index]; index += 1; end
//! ```
//!
//! When a block ends and such a loop is about to call it again, it takes the next item itself and keeps its frame.
//!
//! Invariant: the shortcut may always be declined. The loop's own ops then go on from where it has got to.

use std::mem::ManuallyDrop;

use super::collections::accepts;
use super::operands::Place;
use crate::machine::ruby::Role;
use crate::machine::{FrameKind, Machine, Next};
use crate::optree::path::{Kind, Operand};
use crate::optree::ruby::{Results, Scope, Stepping, Yields};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Want;
use crate::runtime::process::signals;
use crate::value::{Marks, Value, peek};

fn slot(operand: &Operand) -> Option<u32> {
    (operand.kind == Kind::Local).then_some(operand.index)
}

/// Marks a `yield` in a linked scope, if the thread leads from it round a counted loop and back.
pub fn recognise(invocation: OpRef) {
    if let Some((site, stepping)) = invocation.call_site().zip(stepping_of(invocation)) {
        _ = site.stepping.set(Box::new(stepping));
        invocation.flagged(Flags::STEPS);
    }
}

fn stepping_of(invocation: OpRef) -> Option<Stepping> {
    let after = invocation.next.get()?;
    let round = |first: Next, results| loop_from(first, invocation, results);
    match after.code() {
        _ if invocation.want() == Want::Void => round(Some(after), Results::Ignored),
        OpCode::OptShiftLeft if after.want() == Want::Void => {
            round(after.next.get(), Results::AppendedTo(slot(&after.operands.get().left)?))
        }
        OpCode::TestTruth => round(after.other.get(), Results::IgnoredIf(true))
            .or_else(|| round(after.next.get(), Results::IgnoredIf(false))),
        _ => None,
    }
}

/// Matches the ops from `first`: an increment, the jump back, the test, the arguments, and `invocation`.
fn loop_from(first: Next, invocation: OpRef, results: Results) -> Option<Stepping> {
    use OpCode::{GetLocal, OptElement, OptLess, OptLessEqual, OptPlus, OptSize, Restart, TestCompare};
    let onward = |op: &OpRef| if op.is(Restart) || op.is(TestCompare) { op.other.get() } else { op.next.get() };
    let mut ops = std::iter::successors(first, onward).peekable();
    let mut next_is = |code| ops.next_if(|op| op.is(code)).map(|op| (op.was.get(), op.operands.get()));
    let (_, increment) = next_is(OptPlus).filter(|(_, sum)| matches!(sum.right.value, Value::Int(1)))?;
    let counter = slot(&increment.left).filter(|counter| slot(&increment.target) == Some(*counter))?;
    next_is(Restart)?;
    let array = next_is(OptSize).and_then(|(_, size)| slot(&size.left));
    let (test, sides) = next_is(TestCompare)
        .filter(|(test, sides)| matches!(test, OptLess | OptLessEqual) && slot(&sides.left) == Some(counter))?;
    let element = next_is(OptElement).map(|(_, parts)| parts);
    let (item, read) =
        (element.and_then(|parts| slot(&parts.target)), next_is(GetLocal).and_then(|(_, read)| slot(&read.left)));
    let yields = match element
        .map(|parts| array.is_some() && [slot(&parts.left), slot(&parts.right)] == [array, Some(counter)])
    {
        None if read == Some(counter) => Yields::Counter,
        Some(true) if read == item => Yields::Element,
        Some(true) if read == Some(counter) && item.is_none() => Yields::ElementAndCounter,
        _ => return None,
    };
    let (limit, block) = (array.or(slot(&sides.right))?, slot(&invocation.operands.get().right)?);
    let stepping = Stepping { counter, limit, is_inclusive: test == OptLessEqual, yields, item, results, block };
    ops.next().is_some_and(|op| std::ptr::eq(op, invocation)).then_some(stepping)
}

/// `( value? -- )`: the end of a block that a marked `yield` has started.
#[inline(never)]
pub fn leave<Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let result = Source::take(vm, &op.operands.get().left);
    let Some((scope, stepping, base)) = running_loop(vm) else { return vm.leave_scope(result) };
    let results = match stepping.results {
        Results::Ignored => None,
        Results::IgnoredIf(truth) if result.is_truthy() == truth => None,
        Results::AppendedTo(slot)
            if let Value::ArrayRef(results) = vm.stack.slot_at(base, slot)
                && accepts(results.header(), Kind::Local, &result) =>
        {
            Some(results.clone())
        }
        _ => return vm.leave_scope(result),
    };
    let Some(first) = step(vm, scope, stepping, base) else { return vm.leave_scope(result) };
    if let Some(results) = results {
        results.elements_mut().push(result)
    } else {
        result.discard()
    }
    Some(first)
}

/// The running block, the loop that called it and the base of that loop's frame, if both are still on the stack.
#[inline(always)]
fn running_loop(vm: &Machine) -> Option<(&'static Scope, &'static Stepping, usize)> {
    let [.., looping, block] = vm.frames() else { return None };
    let (stepping, base) = (&**block.call.call_site()?.stepping.get()?, looping.base as usize);
    let own = block.activation.as_ref().filter(|own| own.role == Role::Ordinary && !own.is_moved)?;
    let can_step = !looping.activation.as_ref()?.is_moved && block.kind == FrameKind::Sub && !signals::are_pending();
    // A symbol may have started this block by way of `call`, and the next item is then another proc.
    (can_step && !matches!(vm.stack.slot_at(base, stepping.block), Value::Symbol(_)))
        .then_some((own.scope, stepping, base))
}

#[inline(always)]
fn step(vm: &mut Machine, scope: &'static Scope, stepping: &Stepping, base: usize) -> Next {
    let &Value::Int(counter) = vm.stack.slot_at(base, stepping.counter) else { return None };
    let counter = counter.checked_add(1)?;
    let first = match vm.stack.slot_at(base, stepping.limit) {
        &Value::Int(limit)
            if stepping.yields == Yields::Counter && (counter < limit || stepping.is_inclusive && counter == limit) =>
        {
            vm.restart_block(scope, &*ManuallyDrop::new([Value::Int(counter)]))
        }
        Value::ArrayRef(array) if !array.header().has(Marks::SHADOWED) => {
            let array = array.clone();
            let element = peek::inside(peek::stored_elements(&array)).at(counter as usize)?;
            match stepping.yields {
                Yields::Element => vm.restart_block(scope, std::slice::from_ref(element)).inspect(|_| {
                    stepping.item.inspect(|slot| vm.stack.slot_at_mut(base, *slot).overwrite(element.clone()));
                }),
                Yields::Counter => vm.restart_block(scope, &*ManuallyDrop::new([Value::Int(counter)])),
                Yields::ElementAndCounter => vm.restart_block(scope, &[element.clone(), Value::Int(counter)]),
            }
        }
        _ => None,
    }?;
    std::mem::forget(std::mem::replace(vm.stack.slot_at_mut(base, stepping.counter), Value::Int(counter)));
    Some(first)
}
