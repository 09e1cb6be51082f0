//! A fast path through the library's counted loops, such as those of `times`, `each` and `map`.
//!
//! ```text
//! while index < size; yield self[index]; index += 1; end
//! ```
//!
//! When a block ends and such a loop is about to call it again, it takes the next item itself and keeps its frame.
//!
//! Invariant: the fast path may always be declined. The loop's own ops then go on from where it has got to.

use std::mem::ManuallyDrop;

use super::collections::accepts;
use super::operands::Mode;
use crate::machine::ruby::Role;
use crate::machine::{FrameKind, Machine, Next};
use crate::optree::instruction::ruby::{CountedLoop, Results, Yields};
use crate::optree::ruby::Scope;
use crate::optree::{Instruction, Operand};
use crate::runtime::process::signals;
use crate::value::{Marks, Value};

/// `( value? -- )`: the end of a block that a counted `yield` has started.
#[inline(never)]
pub fn leave<Source: Mode>(vm: &mut Machine, value: &Operand) -> Next {
    let result = Source::take(vm, value);
    let Some((scope, counted, base)) = running_loop(vm) else { return vm.leave_scope(result) };
    let results = match counted.results {
        Results::Ignored => None,
        Results::IgnoredIf(truth) if result.is_truthy() == truth => None,
        Results::AppendedTo(slot)
            if let Value::ArrayRef(results) = vm.stack.slot_at(base, slot)
                && accepts(results.header(), &Operand::slot(slot), &result) =>
        {
            Some(results.clone())
        }
        _ => return vm.leave_scope(result),
    };
    let Some(first) = step(vm, scope, counted, base) else { return vm.leave_scope(result) };
    if let Some(results) = results {
        results.elements_mut().push(result)
    } else {
        result.discard()
    }
    Some(first)
}

/// The running block, the loop that called it and the base of that loop's frame, if both are still on the stack.
#[inline(always)]
fn running_loop(vm: &Machine) -> Option<(&'static Scope, &'static CountedLoop, usize)> {
    let [.., looping, block] = vm.frames() else { return None };
    let (Instruction::CountedYield(counted), base) = (block.call.instruction(), looping.base as usize) else {
        return None;
    };
    let own = block.activation.as_ref().filter(|own| own.role == Role::Ordinary && !own.is_moved)?;
    let can_step = !looping.activation.as_ref()?.is_moved && block.kind == FrameKind::Sub && !signals::are_pending();
    // A symbol may have started this block by way of `call`, and the next item is then another proc.
    (can_step && !matches!(vm.stack.slot_at(base, counted.block.local_slot()?), Value::Symbol(_)))
        .then_some((own.scope, counted, base))
}

#[inline(always)]
fn step(vm: &mut Machine, scope: &'static Scope, counted: &CountedLoop, base: usize) -> Next {
    let &Value::Int(counter) = vm.stack.slot_at(base, counted.counter) else { return None };
    let counter = counter.checked_add(1)?;
    let first = match vm.stack.slot_at(base, counted.limit) {
        &Value::Int(limit)
            if counted.yields == Yields::Counter && (counter < limit || counted.is_inclusive && counter == limit) =>
        {
            vm.restart_block(scope, &*ManuallyDrop::new([Value::Int(counter)]))
        }
        Value::ArrayRef(array) if !array.header().has(Marks::SHADOWED) => {
            let array = array.clone();
            let elements = array.elements.try_borrow().ok()?;
            let element = elements.at(counter as usize)?;
            match counted.yields {
                Yields::Element => vm.restart_block(scope, std::slice::from_ref(element)).inspect(|_| {
                    counted.item.inspect(|slot| vm.stack.slot_at_mut(base, *slot).overwrite(element.clone()));
                }),
                Yields::Counter => vm.restart_block(scope, &*ManuallyDrop::new([Value::Int(counter)])),
                Yields::ElementAndCounter => vm.restart_block(scope, &[element.clone(), Value::Int(counter)]),
            }
        }
        _ => None,
    }?;
    std::mem::forget(std::mem::replace(vm.stack.slot_at_mut(base, counted.counter), Value::Int(counter)));
    Some(first)
}
