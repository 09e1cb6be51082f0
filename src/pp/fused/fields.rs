//! The shortcuts for a `split` on blanks or on one byte. `@fields = split ...` writes each field over the string that
//! the last line left there.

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
    let is_into_array = assignment_after(op).is_some_and(|(assignment, _)| assignment.want() == Want::Void);
    (is_fixed && op.want() == Want::List).then_some(if is_into_array { split_into_array } else { split_onto_stack })
}

/// The text to split, the limit, and how to cut it.
#[inline(always)]
fn operands(vm: &Machine, op: OpRef) -> Option<(Str, i64, SimpleCut)> {
    let operator = compiled::<Operator>(op);
    let (Value::Str(text), &Value::Int(limit)) = (through(vm, vm.stack.peek(1)), vm.stack.peek(0)) else { return None };
    let regex = operator.template.fixed.get()?;
    let splits_blanks = operator.may_split_blanks && regex.pattern.source.bytes() == b" ";
    let cut = SimpleCut::of(vm, &if splits_blanks { Separator::Blanks } else { Separator::Pattern(regex) }, text)?;
    Some((text.clone(), limit, cut))
}

/// `( string limit -- fields )`
#[inline(never)]
fn split_onto_stack(vm: &mut Machine, op: OpRef) -> Next {
    vm.current = op;
    let Some((text, limit, cut)) = operands(vm, op) else { return generally(vm, op) };
    let operands = [vm.stack.pop(), vm.stack.pop()];
    if !cut.for_each_field_within(text.bytes(), limit, |field| vm.stack.push(Str::field(field).into())) {
        vm.stack.extend(operands.into_iter().rev());
        return generally(vm, op);
    }
    operands.into_iter().for_each(Value::discard);
    op.next.get()
}

/// `( mark string limit -- )`, and on past the assignment.
fn split_into_array(vm: &mut Machine, op: OpRef) -> Next {
    vm.current = op;
    let Some(assignment) = try_split(vm, op) else { return split_onto_stack(vm, op) };
    vm.marks.pop();
    discard_operands(vm, 2);
    assignment.next.get()
}

#[inline(always)]
fn try_split(vm: &Machine, op: OpRef) -> Option<OpRef> {
    let (assignment, array) = assignment_after(op).filter(|_| vm.marks.last() == Some(&(vm.stack.height() - 2)))?;
    let array = match array {
        Some(array) => Any::array(vm, array.operands.get(), 0),
        None => plain_array(Any::read(vm, &assignment.operands.get().third, 0)),
    };
    // The text may be one of the elements, so it has a handle of its own.
    let (elements, (text, 0, cut)) = (peek::elements_mut(array?)?, operands(vm, op)?) else { return None };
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
