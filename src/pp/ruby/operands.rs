//! Reading the operands of Ruby's ops, and delivering their results.

use crate::machine::{Machine, Next};
use crate::optree::path::{Kind, Operand};
use crate::optree::ruby::SELF_SLOT;
use crate::optree::{OpCode, OpRef};
pub(super) use crate::pp::operands::{
    Any, Constant, Local, Stack, by_kind, discard_operands as discard, forget_operands as forget,
};
use crate::runtime::Flow;
use crate::value::ruby::FieldCache;
use crate::value::{Marks, Value, peek};

pub trait Place {
    /// How many values the operand takes from the stack.
    #[inline(always)]
    fn taken(_: &Operand) -> usize {
        0
    }

    /// Its value, or `Missing` if finding it takes the slow path. `depth` counts the stack operands after it.
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value;

    /// Its value, unless finding it takes the slow path.
    #[inline(always)]
    fn find<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> Option<&'a Value> {
        Some(Self::read(vm, operand, depth))
    }

    /// Whether taking the operand, whose value this is, and dropping it would free nothing.
    #[inline(always)]
    fn is_shared(operand: &Operand, value: &Value) -> bool {
        Self::taken(operand) == 0 || !value.is_last_owner()
    }

    /// Drops an operand that [is shared](Self::is_shared).
    #[inline(always)]
    fn release(vm: &mut Machine, operand: &Operand) {
        if Self::taken(operand) == 1 {
            vm.stack.pop().discard_shared();
        }
    }

    /// Its value, for keeping, if it can be [found](Self::find).
    #[inline(always)]
    fn take_quickly(vm: &mut Machine, operand: &Operand) -> Option<Value> {
        if Self::taken(operand) == 1 { Some(vm.stack.pop()) } else { Self::find(vm, operand, 0).cloned() }
    }

    /// The variable, if writing what owns nothing to it is only a matter of overwriting it.
    #[inline(always)]
    fn variable<'a>(_: &'a mut Machine, _: &Operand) -> Option<&'a mut Value> {
        None
    }

    /// Its value, for keeping. Stack operands must be taken last first.
    #[inline(always)]
    fn take(vm: &mut Machine, operand: &Operand) -> Value {
        if Self::taken(operand) == 1 { vm.stack.pop() } else { Self::read(vm, operand, 0).clone() }
    }
}

impl Place for Stack {
    #[inline(always)]
    fn taken(_: &Operand) -> usize {
        1
    }

    #[inline(always)]
    fn read<'a>(vm: &'a Machine, _: &Operand, depth: usize) -> &'a Value {
        vm.stack.peek(depth)
    }
}

impl Place for Local {
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        vm.stack.local(operand.index)
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        Some(vm.stack.local_mut(operand.index))
    }
}

impl Place for Constant {
    #[inline(always)]
    fn read<'a>(_: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        operand.value
    }
}

#[inline(always)]
pub fn field_of(operand: &Operand) -> Option<&'static FieldCache> {
    operand.origin?.field()
}

pub fn is_same_variable(first: &Operand, second: &Operand) -> bool {
    let name = |operand| field_of(operand).map(|field| field.name);
    (first.kind, first.index, first.level, name(first)) == (second.kind, second.index, second.level, name(second))
}

impl Place for Any {
    #[inline(always)]
    fn taken(operand: &Operand) -> usize {
        usize::from(operand.is_stack())
    }

    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value {
        // The kinds that have no type of their own come first.
        if operand.kind == Kind::Outer {
            return vm.stack.outer(operand.level, operand.index);
        }
        if operand.kind == Kind::Field {
            return field_of(operand)
                .and_then(|field| field.peek(vm.stack.local(SELF_SLOT)))
                .unwrap_or(&Value::Missing);
        }
        match operand.kind {
            Kind::Local => vm.stack.local(operand.index),
            Kind::Stack => vm.stack.peek(depth),
            _ => operand.value,
        }
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> Option<&'a Value> {
        Some(Any::read(vm, operand, depth)).filter(|value| !matches!(value, Value::Missing))
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        match operand.kind {
            Kind::Field => {
                let (Value::Object(object), field) = (vm.stack.local(SELF_SLOT), field_of(operand)?) else {
                    return None;
                };
                let is_writable = field.knows(object) && !object.header().has(Marks::READ_ONLY);
                is_writable.then(|| peek::inside_mut(&object.fields).get_mut(field.index.get()))?
            }
            Kind::Outer => Some(vm.stack.outer_mut(operand.level, operand.index)),
            Kind::Local => Some(vm.stack.local_mut(operand.index)),
            _ => None,
        }
    }

    #[inline(always)]
    fn take(vm: &mut Machine, operand: &Operand) -> Value {
        if operand.is_stack() {
            return vm.stack.pop();
        }
        match Any::read(vm, operand, 0) {
            Value::Missing => read_field_slowly(vm, operand),
            value => value.clone(),
        }
    }
}

#[inline(never)]
fn read_field_slowly(vm: &Machine, operand: &Operand) -> Value {
    field_of(operand).map(|field| field.read(vm.stack.local(SELF_SLOT))).into()
}

/// Whether the operand is the text of a string literal, and not a string of its own.
#[inline(always)]
pub fn is_literal_string(operand: &Operand) -> bool {
    operand.kind == Kind::Constant && operand.origin.is_some_and(|origin| origin.is(OpCode::PutString))
}

/// Puts the first `count` operands on the stack, as they would be without fusion.
#[inline]
pub fn stack_all(vm: &mut Machine, op: OpRef, count: usize) {
    let operands = op.operands.get();
    for (above, operand) in [&operands.left, &operands.right, &operands.third][..count].iter().rev().enumerate() {
        if operand.is_stack() {
            continue;
        }
        let value = match operand.value {
            // A method may keep or change its argument, so it must get a string of its own.
            Value::Text(literal) if is_literal_string(operand) => literal.copy().into(),
            _ => Any::take(vm, operand),
        };
        vm.stack.insert_in_room(above, [value]);
    }
}

pub fn assign(vm: &mut Machine, target: &Operand, value: Value) -> Flow<()> {
    if let Some(field) = field_of(target) {
        // Another reference to the object would make the collector suspect it.
        if let Value::Object(object) = vm.stack.local(SELF_SLOT) {
            field.know(object);
            if super::variables::can_write(field, object, &value) {
                field.replace(object, value).discard();
                return Ok(());
            }
        }
        let receiver = vm.stack.local(SELF_SLOT).clone();
        return vm.ruby().write_field(&receiver, field, value);
    }
    if let Some(variable) = Any::variable(vm, target) {
        variable.overwrite(value);
    }
    Ok(())
}

/// Ends an op whose target is the stack or a local.
#[inline(always)]
pub fn deliver(vm: &mut Machine, op: OpRef, result: Value) -> Next {
    let target = &op.operands.get().target;
    if target.is_stack() {
        return super::give(vm, op, result);
    }
    vm.stack.local_mut(target.index).overwrite(result);
    vm.proceed(op.next.get())
}
