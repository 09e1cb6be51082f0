//! A `split` on blanks or on one byte.

use super::generic;
use super::operands::{Any, Mode, discard_operands};
use crate::machine::{Machine, Next};
use crate::optree::instruction::perl::SplitInto;
use crate::optree::{Instruction, OpRef};
use crate::pp::perl::patterns::compiled;
use crate::runtime::perl::regex::Operator;
use crate::runtime::perl::regex::split::{Separator, SimpleCut};
use crate::value::{Elements, Str, Value};

/// The text to split, the limit, and how to cut it.
#[inline(always)]
fn operands(vm: &Machine, operator: &Operator) -> Option<(Str, i64, SimpleCut)> {
    let (Value::Str(text), &Value::Int(limit)) = (vm.through(vm.stack.peek(1)), vm.stack.peek(0)) else { return None };
    let regex = operator.template.fixed.get()?;
    let splits_blanks = operator.may_split_blanks && regex.pattern.source.bytes() == b" ";
    let cut = SimpleCut::of(vm, &if splits_blanks { Separator::Blanks } else { Separator::Pattern(regex) }, text)?;
    Some((text.clone(), limit, cut))
}

/// `( string limit -- fields )`
pub fn split_onto_stack(vm: &mut Machine, op: OpRef) -> Next {
    vm.current = op;
    let Some((text, limit, cut)) = operands(vm, compiled(op)) else { return generic(vm, op) };
    let operands = [vm.stack.pop(), vm.stack.pop()];
    if !cut.for_each_field_within(text.bytes(), limit, |field| vm.stack.push(text.field(field).into())) {
        vm.stack.extend(operands.into_iter().rev());
        return generic(vm, op);
    }
    operands.into_iter().for_each(Value::discard);
    op.next.get()
}

/// `( mark string limit -- )`
pub fn split_into_array(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::SplitInto(split) = op.instruction() else { return None };
    vm.current = op;
    if try_split(vm, split).is_none() {
        return op.other.get();
    }
    vm.marks.pop();
    discard_operands(vm, 2);
    op.next.get()
}

#[inline(always)]
fn try_split(vm: &Machine, SplitInto { pattern, array }: &SplitInto) -> Option<()> {
    let array = Any::array(vm, array, 0)?;
    // The text may be one of the elements, so it has a handle of its own.
    let ((text, 0, cut), mut elements) = (operands(vm, pattern)?, array.plain_mut()?) else { return None };
    // Dropping anything else may be owed a destructor.
    let is_simple = |element: &Value| matches!(element, Value::Str(_)) || element.owns_nothing();
    elements.iter().all(is_simple).then(|| fill(&mut elements, cut, &text))
}

#[inline(always)]
fn fill(elements: &mut Elements, cut: SimpleCut, text: &Str) {
    let mut count = 0;
    cut.for_each_field(text.bytes(), |field| {
        match elements.at_mut(count) {
            Some(Value::Str(old)) => old.refill_from(text, field),
            _ => put_new(elements, count, text.slice(field)),
        }
        count += 1;
    });
    if count < elements.count() {
        elements.resize(count);
    }
}

#[inline(never)]
fn put_new(elements: &mut Elements, index: usize, field: Str) {
    match elements.at_mut(index) {
        Some(element) => *element = field.into(),
        None => elements.push(field.into()),
    }
}
