//! Reading and assigning scalar variables.

use super::operands::{Place, by_kind, deliver_slowly, proceed_after_replacing};
use super::slowly;
use crate::machine::{Machine, Next, Pp};
use crate::optree::OpRef;
use crate::optree::path::Kind;
use crate::runtime::{Flow, Want};
use crate::value::{Value, peek};

pub fn load_for(op: OpRef) -> Pp {
    by_kind!(op.operands.get().left, [Local, Constant], Source => load::<Source>)
}

/// `( -- value )`
fn load<Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let value = Source::read(vm, &op.operands.get().left, 0);
    if !value.is_direct() || !vm.stack.has_room(1) {
        return slowly(vm, op, push_slowly);
    }
    let copy = value.clone();
    vm.stack.push_in_room(copy);
    vm.proceed(op.next.get())
}

/// `( -- variable )`
pub fn push_place(vm: &mut Machine, op: OpRef) -> Next {
    let operand = &op.operands.get().left;
    let place = match operand.kind {
        _ if !vm.stack.has_room(1) => return slowly(vm, op, push_slowly),
        Kind::Local => Value::Slot(vm.stack.base() + operand.index as usize),
        Kind::Constant => operand.value.clone(),
        Kind::Captured if let Some(variable) = vm.frame().captures.get(operand.index as usize) => variable.clone(),
        Kind::Global if let Some(glob) = operand.glob() => Value::Alias(peek::global_scalar(glob).clone()),
        _ => return slowly(vm, op, push_slowly),
    };
    vm.stack.push_in_room(place);
    vm.proceed(op.next.get())
}

/// A tied variable is pushed as itself, so that it is fetched when its consumer would have fetched it.
fn push_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let place = vm.operand_place(&op.operands.get().left);
    vm.stack.push(place);
    Ok(())
}

pub fn store_for(op: OpRef) -> Pp {
    let operands = op.operands.get();
    if op.want() != Want::Void {
        return store::<super::operands::Any, super::operands::Any, true>;
    }
    by_kind!(operands.right, [Stack, Local, Constant], Source => by_kind!(operands.target, [Local], Target => store::<Source, Target, false>))
}

/// `( value? -- )`, or `( value? -- value )` if the result is wanted.
fn store<Source: Place, Target: Place, const IS_WANTED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let can_push = !IS_WANTED || vm.stack.has_room(1);
    if !Source::read(vm, &operands.right, 0).is_direct()
        || Target::variable(vm, &operands.target).is_none()
        || !can_push
    {
        return slowly(vm, op, store_slowly);
    }
    let mut value =
        if Source::taken(&operands.right) == 1 { vm.stack.pop() } else { Source::read(vm, &operands.right, 0).clone() };
    if IS_WANTED {
        vm.stack.push_in_room(value.clone());
    }
    if let Some(variable) = Target::variable(vm, &operands.target) {
        value = std::mem::replace(variable, value);
    }
    proceed_after_replacing(vm, op, value)
}

fn store_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let value = vm.operand_place(&op.operands.get().right);
    deliver_slowly(vm, op, value)
}

/// `( a b c -- c b a )`, as direct values, ready to be stored from left to right.
pub fn reverse_top(vm: &mut Machine, op: OpRef) -> Next {
    let start = vm.stack.height() - op.arity();
    match vm.stack.all_mut().get_mut(start..) {
        Some(values) if values.iter().all(Value::is_direct) => values.reverse(),
        _ => return step!(reverse_slowly)(vm, op),
    }
    vm.proceed(op.next.get())
}

fn reverse_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let start = vm.stack.height() - op.arity();
    vm.fetch_above(start).map(|()| vm.stack.all_mut()[start..].reverse())
}

/// `( mark values -- count )`
pub fn store_list(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    vm.fetch_above(mark)?;
    let count = vm.stack.height() - mark;
    for (index, step) in op.operands.get().steps.iter().enumerate() {
        let value = if index < count { std::mem::take(&mut vm.stack.all_mut()[mark + index]) } else { Value::Undef };
        match super::operands::Any::variable(vm, &step.subscript) {
            Some(variable) if variable.owns_nothing() => variable.overwrite(value),
            _ => {
                let variable = vm.operand_place(&step.subscript);
                vm.store(&variable, value)?;
            }
        }
    }
    vm.stack.truncate(mark);
    vm.give(op, count)
}

/// The shortcut for `anonlist`, when the list is plain values already.
pub fn anonymous_array(vm: &mut Machine, op: OpRef) -> Next {
    let mark = vm.marks.last().copied().unwrap_or_default();
    if !vm.stack.all()[mark..].iter().all(Value::is_direct) {
        return super::generally(vm, op);
    }
    vm.marks.pop();
    let array = crate::value::Array::holding(vm.stack.take_above(mark));
    vm.push_if_wanted(op, array.into());
    op.next.get()
}
