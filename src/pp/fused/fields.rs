//! The shortcut for `@fields = split ...`, which writes each field over the string that the last line left there.

use super::generally;
use super::operands::{Any, Place, discard_operands, plain_array, through};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{Flags, OpCode, OpRef};
use crate::pp::perl::patterns::compiled;
use crate::runtime::Want;
use crate::runtime::perl::regex::Operator;
use crate::runtime::perl::regex::split::{Separator, SimpleCut};
use crate::value::{Elements, Str, Value, peek};

/// The assignment that follows the split, if it is only to an array, and the op that gives a package array.
#[inline(always)]
fn assignment_after(split: OpRef) -> Option<(OpRef, Option<OpRef>)> {
    let next = split.next.get()?;
    if next.is(OpCode::StoreList) {
        return (next.has(Flags::ON_ARRAY) && next.operands.get().steps.is_empty()).then_some((next, None));
    }
    let array = next.next.get().filter(|array| next.is(OpCode::PushMark) && array.is(OpCode::QuickArray))?;
    let assignment = array.next.get().filter(|assignment| assignment.is(OpCode::ListAssign))?;
    (matches!(array.was.get(), OpCode::PadAv | OpCode::Rv2Av) && array.arity() == 0)
        .then_some((assignment, Some(array)))
}

pub fn split_for(op: OpRef) -> Option<Pp> {
    let is_fixed = compiled::<Operator>(op).template.operand_count == 0;
    (is_fixed && assignment_after(op)?.0.want() == Want::Void).then_some(split_into_array)
}

/// `( mark string limit -- )`, and on past the assignment.
fn split_into_array(vm: &mut Machine, op: OpRef) -> Next {
    vm.current = op;
    let Some(assignment) = try_split(vm, op) else { return generally(vm, op) };
    vm.marks.pop();
    discard_operands(vm, 2);
    assignment.next.get()
}

#[inline(always)]
fn try_split(vm: &Machine, op: OpRef) -> Option<OpRef> {
    let ((assignment, array), operator) = (assignment_after(op)?, compiled::<Operator>(op));
    let (Value::Str(text), Value::Int(0)) = (through(vm, vm.stack.peek(1)), vm.stack.peek(0)) else { return None };
    let regex = operator.template.fixed.get().filter(|_| vm.marks.last() == Some(&(vm.stack.height() - 2)))?;
    let splits_blanks = operator.may_split_blanks && regex.pattern.source.bytes() == b" ";
    let cut = SimpleCut::of(vm, &if splits_blanks { Separator::Blanks } else { Separator::Pattern(regex) }, text)?;
    let array = match array {
        Some(array) => Any::array(vm, array.operands.get(), 0),
        None => plain_array(Any::read(vm, &assignment.operands.get().third, 0)),
    };
    // The text may be one of the elements.
    let (text, elements) = (text.clone(), peek::elements_mut(array?)?);
    // Dropping anything else may be owed a destructor.
    let is_simple = |element: &Value| matches!(element, Value::Str(_)) || element.owns_nothing();
    elements.iter().all(is_simple).then(|| fill(elements, cut, text.bytes())).map(|()| assignment)
}

#[inline(always)]
fn fill(elements: &mut Elements, cut: SimpleCut, bytes: &[u8]) {
    let mut count = 0;
    cut.for_each_field(bytes, |field| {
        match elements.at_mut(count) {
            Some(Value::Str(old)) => old.refill(field, false),
            _ => put_new(elements, count, field),
        }
        count += 1;
    });
    if count < elements.count() {
        elements.resize(count);
    }
}

#[inline(never)]
fn put_new(elements: &mut Elements, index: usize, field: &[u8]) {
    match elements.at_mut(index) {
        Some(element) => *element = Str::field(field).into(),
        None => elements.push(Str::field(field).into()),
    }
}
