//! The shortcut for `@fields = split ...`, which writes each field over the string that the last line left there.

use super::containers::array_of;
use super::generally;
use super::operands::{Any, discard_operands, through};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{OpCode, OpRef};
use crate::pp::perl::patterns::compiled;
use crate::runtime::Want;
use crate::runtime::perl::regex::Operator;
use crate::runtime::perl::regex::split::{Separator, SimpleCut};
use crate::value::{Elements, Str, Value, peek};

/// The op that gives the array and the assignment, if they are all that follows the split.
#[inline(always)]
fn assignment_after(split: OpRef) -> Option<(OpRef, OpRef)> {
    let array = split.next.get().filter(|mark| mark.is(OpCode::PushMark))?.next.get()?;
    Some((array, array.next.get()?))
}

pub fn split_for(op: OpRef) -> Option<Pp> {
    let (array, assignment) = assignment_after(op)?;
    let is_array = array.is(OpCode::QuickArray) && matches!(array.was.get(), OpCode::PadAv | OpCode::Rv2Av);
    let is_whole_statement = assignment.is(OpCode::ListAssign) && assignment.want() == Want::Void;
    let is_fixed = compiled::<Operator>(op).template.operand_count == 0;
    (is_array && array.arity() == 0 && is_whole_statement && is_fixed).then_some(split_into_array)
}

/// `( mark string limit -- )`, and on past the assignment.
fn split_into_array(vm: &mut Machine, op: OpRef) -> Next {
    vm.current = op;
    let Some(assignment) = try_split(vm, op) else { return generally(vm, op) };
    vm.marks.pop();
    discard_operands(vm, 2);
    vm.proceed(assignment.next.get())
}

#[inline(always)]
fn try_split(vm: &Machine, op: OpRef) -> Option<OpRef> {
    let ((array, assignment), operator) = (assignment_after(op)?, compiled::<Operator>(op));
    let (Value::Str(text), Value::Int(0)) = (through(vm, vm.stack.peek(1)), vm.stack.peek(0)) else { return None };
    let regex = operator.template.fixed.get().filter(|_| vm.marks.last() == Some(&(vm.stack.height() - 2)))?;
    let splits_blanks = operator.may_split_blanks && regex.pattern.source.bytes() == b" ";
    let cut = SimpleCut::of(vm, &if splits_blanks { Separator::Blanks } else { Separator::Pattern(regex) }, text)?;
    // The text may be one of the elements.
    let (text, elements) = (text.clone(), peek::elements_mut(array_of::<Any>(vm, array)?)?);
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
