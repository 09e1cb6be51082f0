//! Where a fused op's operands are, as types, so that each combination compiles to its own function.

use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::optree::path::{Kind, Operand};
use crate::runtime::perl::destruction;
use crate::runtime::{Flow, Want};
use crate::value::{Value, peek, released};

pub struct Stack;
pub struct Local;
pub struct Constant;
/// Any kind, decided as the op runs.
pub struct Any;

/// Not a direct value, so every fast path declines it.
const UNAVAILABLE: &Value = &Value::Missing;

pub trait Place {
    /// How many values the operand takes from the stack.
    fn taken(operand: &Operand) -> usize;

    /// Its value, which may not be direct. `depth` is the number of stack operands that come after it.
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value;

    #[inline(always)]
    fn may_be_global() -> bool {
        false
    }

    /// The variable, if writing to it is only a matter of overwriting it.
    #[inline(always)]
    fn variable<'a>(_: &'a mut Machine, _: &Operand) -> Option<&'a mut Value> {
        None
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
    fn taken(_: &Operand) -> usize {
        0
    }

    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        peek::content(vm.stack.local(operand.index))
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        peek::content_mut(vm.stack.local_mut(operand.index))
    }
}

impl Place for Constant {
    #[inline(always)]
    fn taken(_: &Operand) -> usize {
        0
    }

    #[inline(always)]
    fn read<'a>(_: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        operand.value
    }
}

impl Place for Any {
    #[inline(always)]
    fn taken(operand: &Operand) -> usize {
        usize::from(operand.is_stack())
    }

    #[inline(always)]
    fn may_be_global() -> bool {
        true
    }

    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value {
        let index = operand.index as usize;
        match operand.kind {
            Kind::Local => Local::read(vm, operand, depth),
            Kind::Constant | Kind::Outer | Kind::Field => operand.value,
            Kind::Stack => vm.stack.peek(depth),
            Kind::Captured => vm.frame().captures.get(index).map_or(UNAVAILABLE, peek::content),
            Kind::Global => operand.glob().map_or(UNAVAILABLE, |glob| peek::scalar(peek::global_scalar(glob))),
            Kind::Argument => {
                vm.window().and_then(|window| window.get(index)).map_or(UNAVAILABLE, |argument| through(vm, argument))
            }
        }
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        match operand.kind {
            Kind::Local => Local::variable(vm, operand),
            Kind::Captured => match vm.frame().captures.get(operand.index as usize)? {
                Value::Alias(cell) => peek::scalar_mut(cell),
                _ => None,
            },
            Kind::Global => peek::scalar_mut(peek::global_scalar(operand.glob()?)),
            _ => None,
        }
    }
}

/// The content of something on the stack that may be a variable.
#[inline(always)]
pub fn through<'a>(vm: &'a Machine, operand: &'a Value) -> &'a Value {
    peek::content(if let Value::Slot(index) = operand {
        vm.stack.all().get(*index).unwrap_or(UNAVAILABLE)
    } else {
        operand
    })
}

/// Binds `$place` to the type for an operand's kind, from those listed and else [`Any`], in `$function`.
macro_rules! by_kind {
    ($operand:expr, [$($kind:ident),*], $place:ident => $function:expr) => {
        match $operand.kind {
            $($crate::optree::path::Kind::$kind => {
                type $place = $crate::pp::fused::operands::$kind;
                $function
            })*
            _ => {
                type $place = $crate::pp::fused::operands::Any;
                $function
            }
        }
    };
}
pub(super) use by_kind;

/// Pops operands that are known to own nothing.
#[inline(always)]
pub fn forget_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| std::mem::forget(vm.stack.pop()));
}

#[inline(always)]
pub fn discard_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| vm.stack.pop().discard());
}

/// Whether [`deliver`] can be used: there is room on the stack, or the target is a plain variable.
#[inline(always)]
pub fn can_deliver<Target: Place>(vm: &mut Machine, target: &Operand) -> bool {
    if Target::taken(target) == 1 { vm.stack.has_room(1) } else { Target::variable(vm, target).is_some() }
}

/// Ends a fast path by giving a direct `result` to the op's target.
#[inline(always)]
pub fn deliver<Target: Place>(vm: &mut Machine, op: OpRef, result: Value) -> Next {
    let old = match Target::variable(vm, &op.operands.get().target) {
        Some(variable) => std::mem::replace(variable, result),
        None if op.want() == Want::Void => result,
        None => {
            vm.stack.push_in_room(result);
            return vm.proceed(op.next.get());
        }
    };
    proceed_after_replacing(vm, op, old)
}

/// Goes on to the next op, having destroyed whatever `old` alone kept alive.
#[inline(always)]
pub fn proceed_after_replacing(vm: &mut Machine, op: OpRef, old: Value) -> Next {
    if old.is_last_owner() {
        vm.replaced = old;
        return release_replaced(vm, op);
    }
    old.discard_shared();
    vm.proceed(op.next.get())
}

/// The value comes through the machine, and not as an argument, so that the call can be a jump.
#[inline(never)]
fn release_replaced(vm: &mut Machine, op: OpRef) -> Next {
    let floor = released::length();
    drop(std::mem::take(&mut vm.replaced));
    vm.current = op;
    match destruction::drain(vm, floor) {
        Ok(()) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

/// Ends a slow path by giving `result` to the op's target.
pub fn deliver_slowly(vm: &mut Machine, op: OpRef, result: Value) -> Flow<()> {
    let target = &op.operands.get().target;
    if target.is_stack() {
        vm.push_if_wanted(op, result);
        return Ok(());
    }
    let (value, variable) = (vm.fetch(result)?, vm.operand_place(target));
    vm.store(&variable, value)?;
    vm.push_if_wanted(op, variable);
    Ok(())
}

/// Replaces each variable above `height` on the stack with its value. Declines one that may run code.
#[inline]
pub fn settle_above(vm: &mut Machine, height: usize) -> bool {
    for index in height..vm.stack.height() {
        let operand = &vm.stack.all()[index];
        if !operand.is_direct() {
            let Some(value) = Some(through(vm, operand)).filter(|value| value.is_direct()).cloned() else {
                return false;
            };
            vm.stack.all_mut()[index].overwrite(value);
        }
    }
    true
}
