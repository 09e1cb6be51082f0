//! Reading and assigning scalar variables.

use super::operands::{Any, Mode, by_mode, deliver_slow_path, proceed_after_replacing};
use super::slow_path;
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::Move;
use crate::optree::{Flags, Instruction, OpRef, Operand};
use crate::runtime::Want;
use crate::runtime::peek;
use crate::runtime::perl::numify;
use crate::value::Value;

pub fn load_for(op: OpRef, source: &Operand) -> Pp {
    if op.original().has(Flags::NUMIFIED) {
        return load_number;
    }
    by_mode!(source, [Local, Constant], Source => load::<Source>)
}

/// `( -- value )`
fn load<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::Load(source) = op.instruction() else { return None };
    let value = Source::read(vm, source, 0);
    if !value.is_direct() || !vm.stack.has_room(1) {
        return push_slow_path(vm, op, source);
    }
    let copy = value.clone();
    vm.stack.push_in_room(copy);
    vm.proceed(op.next.get())
}

/// As [`load`], for a variable that using it as a number may change.
fn load_number(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::Load(source) = op.instruction() else { return None };
    if numify::is_pending(Any::read(vm, source, 0)) { push_slow_path(vm, op, source) } else { load::<Any>(vm, op) }
}

pub fn place_for(op: OpRef, variable: &Operand) -> Pp {
    match variable {
        _ if op.original().has(Flags::NUMIFIED) => |vm, op| push(vm, op, |_, _| None),
        Operand::Local { .. } => {
            |vm, op| push(vm, op, |vm, local| Some(Value::Slot(vm.stack.base() + local.local_slot()? as usize)))
        }
        _ => |vm, op| push(vm, op, place_of),
    }
}

#[inline(always)]
fn place_of(vm: &Machine, operand: &Operand) -> Option<Value> {
    match *operand {
        Operand::Captured { index, .. } => vm.captures().get(index as usize).cloned(),
        Operand::Global(glob) => Some(Value::Alias(peek::global_scalar(vm, glob).clone())),
        Operand::Argument(index) => vm.argument_in_window(index).filter(|given| given.is_defined()).cloned(),
        _ => operand.constant().cloned(),
    }
}

/// `( -- variable )`
#[inline(always)]
fn push(vm: &mut Machine, op: OpRef, place: impl FnOnce(&Machine, &Operand) -> Option<Value>) -> Next {
    let Instruction::LoadPlace(variable) = op.instruction() else { return None };
    let Some(place) = vm.stack.has_room(1).then(|| place(vm, variable)).flatten() else {
        return push_slow_path(vm, op, variable);
    };
    vm.stack.push_in_room(place);
    vm.proceed(op.next.get())
}

/// A tied variable is pushed as itself, so that it is fetched when its consumer would have fetched it.
#[inline(never)]
pub fn push_slow_path(vm: &mut Machine, op: OpRef, variable: &Operand) -> Next {
    slow_path(vm, op, variable, |vm, op, variable| {
        let place = vm.place_read_by(op.original(), variable);
        vm.stack.push(place);
        Ok(())
    })
}

pub fn store_for(op: OpRef, Move { source, target }: &Move) -> Pp {
    if op.want() != Want::Void {
        return store::<Any, Any, true>;
    }
    by_mode!(source, [Stack, Local, Constant], Source => by_mode!(target, [Local], Target => store::<Source, Target, false>))
}

/// `( value? -- )`, or `( value? -- value )` if the result is wanted.
fn store<Source: Mode, Target: Mode, const IS_WANTED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let Move { source, target } = op.fields()?;
    let can_push = !IS_WANTED || vm.stack.has_room(1);
    let can_store = can_push && Target::variable(vm, target).is_some();
    let found = Source::read(vm, source, 0);
    if !can_store || !found.is_direct() {
        return store_fallback(vm, op);
    }
    let mut value = if Source::taken(source) == 1 { vm.stack.pop() } else { found.clone() };
    if IS_WANTED {
        vm.stack.push_in_room(value.clone());
    }
    if let Some(variable) = Target::variable(vm, target) {
        value = variable.replace(value);
    }
    proceed_after_replacing(vm, op, value)
}

/// As [`store`], for a value that has come as its variable.
#[inline(never)]
fn store_fallback(vm: &mut Machine, op: OpRef) -> Next {
    let fields: &Move = op.fields()?;
    let is_place = fields.source.is_stack() && !vm.stack.peek(0).is_direct();
    if is_place && vm.stack.settle_above(vm.stack.height() - 1) {
        return store_for(op, fields)(vm, op);
    }
    slow_path(vm, op, fields, |vm, op, Move { source, target }| {
        let value = vm.operand_place(source);
        deliver_slow_path(vm, op, target, value)
    })
}
