//! Reading and assigning scalar variables.

use super::operands::{Place, by_kind, deliver_slowly, proceed_after_replacing};
use super::slowly;
use crate::machine::{Machine, Next, Pp};
use crate::optree::Flags;
use crate::optree::OpRef;
use crate::optree::path::{Kind, Operand};
use crate::runtime::perl::numify;
use crate::runtime::{Flow, Want};
use crate::value::{Value, peek};

pub fn load_for(op: OpRef) -> Pp {
    if op.original().has(Flags::NUMIFIED) {
        return load_number;
    }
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

/// As [`load`], for a variable that using it as a number may change.
fn load_number(vm: &mut Machine, op: OpRef) -> Next {
    use super::operands::Any;
    if numify::is_pending(Any::read(vm, &op.operands.get().left, 0)) {
        slowly(vm, op, push_slowly)
    } else {
        load::<Any>(vm, op)
    }
}

pub fn place_for(op: OpRef) -> Pp {
    match op.operands.get().left.kind {
        _ if op.original().has(Flags::NUMIFIED) => step!(push_slowly),
        Kind::Local => |vm, op| push(vm, op, |vm, operand| Some(Value::Slot(vm.stack.base() + operand.index as usize))),
        Kind::Constant => |vm, op| push(vm, op, |_, operand| Some(operand.value.clone())),
        Kind::Captured => |vm, op| push(vm, op, |vm, operand| vm.frame().captures.get(operand.index as usize).cloned()),
        Kind::Argument => |vm, op| {
            push(vm, op, |vm, operand| vm.argument_in_window(operand.index).filter(|given| given.is_defined()).cloned())
        },
        _ => push_global,
    }
}

pub fn push_global(vm: &mut Machine, op: OpRef) -> Next {
    push(vm, op, |_, operand| Some(Value::Alias(peek::global_scalar(operand.glob()?).clone())))
}

/// `( -- variable )`
#[inline(always)]
fn push(vm: &mut Machine, op: OpRef, place: impl FnOnce(&Machine, &Operand) -> Option<Value>) -> Next {
    let Some(place) = vm.stack.has_room(1).then(|| place(vm, &op.operands.get().left)).flatten() else {
        return slowly(vm, op, push_slowly);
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
    let can_store = can_push && Target::variable(vm, &operands.target).is_some();
    let source = Source::read(vm, &operands.right, 0);
    if !can_store || !source.is_direct() {
        return store_otherwise(vm, op);
    }
    let mut value = if Source::taken(&operands.right) == 1 { vm.stack.pop() } else { source.clone() };
    if IS_WANTED {
        vm.stack.push_in_room(value.clone());
    }
    if let Some(variable) = Target::variable(vm, &operands.target) {
        value = std::mem::replace(variable, value);
    }
    proceed_after_replacing(vm, op, value)
}

/// As [`store`], for a value that has come as its variable.
#[inline(never)]
fn store_otherwise(vm: &mut Machine, op: OpRef) -> Next {
    let is_place = op.operands.get().right.is_stack() && !vm.stack.peek(0).is_direct();
    if is_place && vm.stack.settle_above(vm.stack.height() - 1) {
        store_for(op)(vm, op)
    } else {
        slowly(vm, op, store_slowly)
    }
}

fn store_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let value = vm.operand_place(&op.operands.get().right);
    deliver_slowly(vm, op, value)
}
