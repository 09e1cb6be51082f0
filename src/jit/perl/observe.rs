//! Records what one of Perl's instructions is about to work on. It changes nothing.

use crate::jit::emit::frames::MOST_LOCALS;
use crate::optree::Body;
use crate::runtime::peek;
use smallvec::SmallVec;

use super::cleared_by;
use crate::jit::feedback::{Events, Feedback, Input, Traits, inputs};
use crate::machine::{Machine, body_of};
use crate::optree::instruction::perl::{Callee, Element, ElementUse, Iterate};
use crate::optree::regions::State;
use crate::optree::{Instruction, OpCode, OpRef, Operand, Region};
use crate::pp::perl::instructions::routes::find_key;
use crate::pp::perl::instructions::{calls, foreach, functions};
use crate::runtime::Want;
use crate::runtime::perl::number::is_whole;
use crate::runtime::perl::numify;
use crate::runtime::perl::operators::{Binary, Domain, quietly};
use crate::value::{Value, released};

/// Returns the body that it is about to call, if any.
pub fn observe(vm: &Machine, op: OpRef, feedback: &mut Feedback) -> Option<&'static Body> {
    use Instruction::*;
    if released::length() > 0 {
        feedback.note(Events::RELEASED);
    }
    match op.instruction() {
        Generic(_) => return None,
        StoreList(list) if vm.marks.last() != Some(&vm.stack.height().wrapping_sub(list.scalars.len())) => {
            feedback.note(Events::IRREGULAR);
            return None;
        }
        ReturnList if !has_one_result(vm, op, feedback) => return None,
        _ => {}
    }
    let values: SmallVec<[&Value; 4]> =
        inputs(op).iter().enumerate().map(|(index, input)| note_input(vm, feedback, index, input)).collect();
    for (index, target) in op.instruction().operands().1.iter().enumerate() {
        variable(vm, target).inspect(|old| _ = feedback.overwritten_mut(index).note(vm, old));
    }
    feedback.note_cleared(vm, cleared_by(op).into_iter());
    match op.instruction() {
        Load(_) if op.original().has(crate::optree::Flags::NUMIFIED) && numify::is_pending(values[0]) => {
            feedback.note(Events::IRREGULAR)
        }
        Binary(it) | TestCompare(it) => note_numbers(feedback, it.operator, it.domain, values[0], values[1]),
        Function(call) => {
            let argument = |index| values.get(index).copied().unwrap_or(Value::UNDEF);
            if functions::apply(vm, call.function, [0, 1, 2].map(argument)).is_none() {
                feedback.note(Events::IRREGULAR);
            }
        }
        ElementRead(read) => {
            let found = note_element(vm, feedback, &read.element, &values);
            if matches!(read.usage, ElementUse::Number) && numify::is_pending(found) {
                feedback.note(Events::IRREGULAR);
            }
        }
        ElementStore(store) => _ = note_element(vm, feedback, &store.element, &values[1..]),
        TestElement(test) => _ = note_element(vm, feedback, &test.element, &values),
        ElementUpdate(update) => {
            let old = Some(note_element(vm, feedback, &update.element, &values)).filter(|old| old.is_defined());
            note_numbers(feedback, update.operator, update.domain, old.unwrap_or(&Value::Int(0)), values[2]);
        }
        TestIter(Iterate { region, .. }) => note_step(vm, feedback, region),
        GrepStep(region) => note_step(vm, feedback, region),
        MapStep(region) => {
            note_step(vm, feedback, region);
            let results = vm.stack.all().get(vm.checkpoint(region)?.0..)?;
            feedback.note_length(results.len());
            if !results.iter().all(Value::is_direct) {
                feedback.note(Events::ALIASES);
            }
        }
        LeaveRegion(region) if region.iteration.is_some() => {
            _ = feedback.found.note_content(vm.stack.local(region.state(State::Items)))
        }
        Call(callee) | CallList(callee) => return note_callee(vm, op, feedback, callee),
        Arguments | CheckArguments(_) | BindArguments(_) if vm.window().is_none() => feedback.note(Events::IRREGULAR),
        Arguments => feedback.note_length(vm.window()?.len()),
        Return(_) | ReturnList => note_return(vm, feedback),
        _ => {}
    }
    None
}

/// A variable as it is stored.
fn variable<'a>(vm: &'a Machine, operand: &Operand) -> Option<&'a Value> {
    match *operand {
        Operand::Global(glob) => Some(peek::global_value(vm, glob)),
        _ => Some(vm.variable(operand.home()?)),
    }
}

fn note_input<'a>(vm: &'a Machine, feedback: &mut Feedback, index: usize, input: &Input) -> &'a Value {
    let stored = match input.operand {
        Operand::Stack => vm.stack.peek(input.depth),
        Operand::Constant(value) => return feedback.input_mut(index).note_content(value),
        Operand::Argument(_) if vm.window().is_none() => {
            feedback.note(Events::IRREGULAR);
            return Value::UNDEF;
        }
        Operand::Argument(position) => vm.argument_in_window(position).unwrap_or_else(|| {
            feedback.input_mut(index).traits |= Traits::ABSENT;
            Value::UNDEF
        }),
        operand => variable(vm, &operand).unwrap_or(Value::UNDEF),
    };
    feedback.input_mut(index).note(vm, stored)
}

fn note_step(vm: &Machine, feedback: &mut Feedback, region: &Region) {
    feedback.found.note_content(vm.stack.local(region.state(State::Items)));
    let Some((Value::ArrayRef(list), index)) = foreach::progress(vm, region) else { return };
    feedback.note(if list.header().is_private(1) { Events::OWN_LIST } else { Events::SHARED_LIST });
    let item = peek::elements(vm, list).and_then(|items| items.at(index as usize));
    if item.is_some_and(|item| !item.is_direct()) {
        feedback.note(Events::ALIASES);
    }
}

fn note_numbers(feedback: &mut Feedback, operator: Binary, domain: Domain, left: &Value, right: &Value) {
    match (left, right) {
        (Value::Int(_), Value::Int(_)) => feedback.note(Events::TWO_INTEGERS),
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
            feedback.note(Events::SOME_FLOAT);
            if !matches!(quietly(operator, domain, left, right), Some(Value::Float(result)) if !is_whole(result.get()))
            {
                feedback.note(Events::WHOLE_RESULT);
            }
        }
        _ => {}
    }
}

/// The element as it is stored, or `Missing`, if its container and its subscript are plain.
fn find_element<'a>(
    vm: &'a Machine,
    feedback: &mut Feedback,
    element: &Element,
    operands: &[&'a Value],
) -> Option<&'a Value> {
    let global = if element.base.is_container { element.base.operand.glob() } else { None };
    if element.step.is_on_array() {
        let own = || if let Value::ArrayRef(array) = operands[0] { Some(array) } else { None };
        let (elements, &Value::Int(index)) =
            (peek::elements(vm, global.map_or_else(own, |place| peek::global_array(vm, place))?)?, operands[1])
        else {
            return None;
        };
        let index = usize::try_from(if index < 0 { index + elements.count() as i64 } else { index }).ok()?;
        return Some(elements.at(index).unwrap_or(&Value::Missing));
    }
    let own = || if let Value::HashRef(hash) = operands[0] { Some(hash) } else { None };
    let table = peek::table(vm, global.map_or_else(own, |place| peek::global_hash(vm, place))?)?;
    let Some((position, key, found)) = find_key(vm, table, operands[1])?.and_then(|position| table.live_from(position))
    else {
        return Some(&Value::Missing);
    };
    if *feedback.position.get_or_insert(position) != position || !element.field_name().is_some_and(|name| name.is(key))
    {
        feedback.note(Events::KEY_MOVED);
    }
    Some(found)
}

/// Returns the element's content. `operands` starts with its container and its subscript.
fn note_element<'a>(vm: &'a Machine, feedback: &mut Feedback, element: &Element, operands: &[&'a Value]) -> &'a Value {
    let Some(found) = find_element(vm, feedback, element, operands) else {
        feedback.note(Events::IRREGULAR);
        return Value::UNDEF;
    };
    if matches!(found, Value::Missing) {
        feedback.found.traits |= Traits::ABSENT;
        feedback.note(Events::KEY_MOVED);
    }
    feedback.found.note(vm, found)
}

fn note_callee(vm: &Machine, op: OpRef, feedback: &mut Feedback, callee: &Callee) -> Option<&'static Body> {
    let is_fixed = matches!(op.instruction(), Instruction::Call(_));
    let bottom = if is_fixed { vm.stack.height() - op.arity() } else { vm.marks.last().copied().unwrap_or_default() };
    let code = match callee {
        Callee::Method(_) => calls::known_method(vm, op, vm.stack.at(bottom)),
        _ => calls::plain_callee(vm, callee).cloned(),
    };
    let Some(body) = code.as_ref().and_then(body_of) else {
        feedback.note(Events::IRREGULAR);
        return None;
    };
    let is_accessor = callee.is_method() && is_fixed && op.arity() == 1 && body.accessor.get().is_some();
    feedback.note(if is_accessor { Events::ACCESSOR } else { Events::FRAME });
    is_fixed.then_some(body)
}

fn note_return(vm: &Machine, feedback: &mut Feedback) {
    if vm.has_saves(vm.frame_scope()) {
        feedback.note(Events::IRREGULAR);
    }
    let slot_count = vm.operand_base() - vm.stack.base();
    feedback.note_cleared(vm, 0..slot_count.min(MOST_LOCALS as usize) as u32);
}

fn has_one_result(vm: &Machine, op: OpRef, feedback: &mut Feedback) -> bool {
    let start = if op.is(OpCode::Return) { vm.marks.last().copied().unwrap_or_default() } else { vm.operand_base() };
    match vm.stack.height().saturating_sub(start) {
        1 => return true,
        0 if vm.frame().want != Want::List => {
            feedback.note(Events::EMPTY_LIST);
            note_return(vm, feedback);
        }
        _ => feedback.note(Events::IRREGULAR),
    }
    false
}
