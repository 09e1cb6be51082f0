//! Reading the operands of Ruby's ops, and delivering their results.

use crate::machine::{Machine, Next};
use crate::optree::Instruction;
use crate::optree::OpRef;
use crate::optree::Operand;
use crate::optree::ruby::SELF_SLOT;
pub(super) use crate::pp::operands::{
    Addressing, Any, Constant, Local, Stack, by_mode, discard_operands as discard, forget_operands as forget,
};
use crate::runtime::Flow;
use crate::runtime::peek;

use crate::value::{Marks, Value};

pub trait Mode: Addressing {
    /// The type says all, and any operand will do.
    const IS_IMPLIED: bool = false;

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
    fn take_fast_path(vm: &mut Machine, operand: &Operand) -> Option<Value> {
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

impl Mode for Stack {
    const IS_IMPLIED: bool = true;
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, _: &Operand, depth: usize) -> &'a Value {
        vm.stack.peek(depth)
    }
}

impl Mode for Local {
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        operand.local_slot().map_or(&Value::Missing, |slot| vm.stack.local(slot))
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        Some(vm.stack.local_mut(operand.local_slot()?))
    }
}

/// A local whose slot is part of the function. Its op then has no operand to fetch.
pub struct Slot<const SLOT: u32>;
pub struct Field;

/// As [`by_mode`], with a type for each of the first slots, and one for instance variables.
macro_rules! by_slot {
    ($operand:expr, [$($kind:ident),*], $place:ident => $function:expr) => {
        by_slot!(@slots $operand, [0 1 2 3 4 5 6 7], [$($kind),*], $place => $function)
    };
    (@slots $operand:expr, [$($slot:literal)*], [$($kind:ident),*], $place:ident => $function:expr) => {
        match $operand {
            $($crate::optree::Operand::Local { slot: $slot, .. } => {
                type $place = $crate::pp::ruby::operands::Slot<$slot>;
                $function
            })*
            $crate::optree::Operand::Field(_) => {
                type $place = $crate::pp::ruby::operands::Field;
                $function
            }
            other => $crate::pp::operands::by_mode!(other, [$($kind),*], $place => $function),
        }
    };
}
pub(super) use by_slot;

impl<const SLOT: u32> Addressing for Slot<SLOT> {}
impl Addressing for Field {}

impl<const SLOT: u32> Mode for Slot<SLOT> {
    const IS_IMPLIED: bool = true;

    #[inline(always)]
    fn read<'a>(vm: &'a Machine, _: &Operand, _: usize) -> &'a Value {
        vm.stack.local(SLOT)
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, _: &Operand) -> Option<&'a mut Value> {
        Some(vm.stack.local_mut(SLOT))
    }
}

impl Mode for Field {
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value {
        Field::find(vm, operand, depth).unwrap_or(&Value::Missing)
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, operand: &Operand, _: usize) -> Option<&'a Value> {
        operand.field()?.peek(vm, vm.stack.local(SELF_SLOT))
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        Any::variable(vm, operand)
    }

    #[inline(always)]
    fn take(vm: &mut Machine, operand: &Operand) -> Value {
        Any::take(vm, operand)
    }
}

/// The one operand of an instruction that has no other field.
#[inline(always)]
pub fn sole<Source: Mode>(op: OpRef) -> Option<&'static Operand> {
    match op.instruction() {
        _ if Source::IS_IMPLIED => Some(&Operand::Stack),
        Instruction::Get(operand) | Instruction::TestTruthy(operand) | Instruction::Send(operand) => Some(operand),
        _ => None,
    }
}

impl Mode for Constant {
    #[inline(always)]
    fn read<'a>(_: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        operand.constant().unwrap_or(&Value::Missing)
    }
}

impl Mode for Any {
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value {
        match *operand {
            Operand::Stack => vm.stack.peek(depth),
            Operand::Local { slot, .. } => vm.stack.local(slot),
            Operand::Outer { level, slot } => vm.stack.outer(level, slot),
            Operand::Field(field) => field.peek(vm, vm.stack.local(SELF_SLOT)).unwrap_or(&Value::Missing),
            Operand::Constant(value) | Operand::Literal(value) => value,
            Operand::Captured { .. } | Operand::Global(_) | Operand::Argument(_) => &Value::Missing,
        }
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> Option<&'a Value> {
        Some(Any::read(vm, operand, depth)).filter(|value| !matches!(value, Value::Missing))
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        match *operand {
            Operand::Field(field) => {
                let (fields, ()) = peek::inside_mut(vm, |vm| {
                    let Value::Object(object) = vm.stack.local(SELF_SLOT) else { return None };
                    (field.knows(object) && !object.header().has(Marks::READ_ONLY)).then_some((&object.fields, ()))
                })?;
                fields.get_mut(field.index.get())
            }
            Operand::Outer { level, slot } => Some(vm.stack.outer_mut(level, slot)),
            Operand::Local { slot, .. } => Some(vm.stack.local_mut(slot)),
            _ => None,
        }
    }

    #[inline(always)]
    fn take(vm: &mut Machine, operand: &Operand) -> Value {
        if operand.is_stack() {
            return vm.stack.pop();
        }
        match Any::read(vm, operand, 0) {
            Value::Missing => read_field_slow_path(vm, operand),
            value => value.clone(),
        }
    }
}

#[inline(never)]
fn read_field_slow_path(vm: &Machine, operand: &Operand) -> Value {
    operand.field().map(|field| field.read(vm.stack.local(SELF_SLOT))).into()
}

/// Puts `operands` on the stack, as they would be under `--no-fuse`.
#[inline]
pub fn stack_all(vm: &mut Machine, operands: &[Operand]) {
    for (above, operand) in operands.iter().rev().enumerate() {
        let value = match operand {
            Operand::Stack => continue,
            // A method may keep or change its argument, so it must get a string of its own.
            Operand::Literal(Value::Text(literal)) => literal.copy().into(),
            _ => Any::take(vm, operand),
        };
        vm.stack.insert_in_room(above, [value]);
    }
}

pub fn assign(vm: &mut Machine, target: &Operand, value: Value) -> Flow<()> {
    if let Some(field) = target.field() {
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
pub fn deliver(vm: &mut Machine, op: OpRef, target: &Operand, result: Value) -> Next {
    let Some(slot) = target.local_slot() else { return super::give(vm, op, result) };
    vm.stack.local_mut(slot).overwrite(result);
    vm.proceed(op.next.get())
}
