//! Reading the operands of Perl's instructions, and delivering their results.

use crate::machine::{Machine, Next};
use crate::optree::path::Base;
use crate::optree::{OpRef, Operand};
pub(super) use crate::pp::operands::{
    Addressing, Any, Constant, Local, Stack, by_mode, discard_operands, forget_operands,
};
use crate::runtime::peek;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::{destruction, overload};
use crate::runtime::{Flow, Want};
use crate::value::{Array, Hash, Value, released};

/// Not a direct value, so every fast path declines it.
const UNAVAILABLE: &Value = &Value::Missing;

pub trait Mode: Addressing {
    /// Its value, which may not be direct. `depth` is the number of stack operands that come after it.
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value;

    /// The array that `base` is or refers to, unless overloading may have a say.
    #[inline(always)]
    fn array<'a>(vm: &'a Machine, base: &Base, depth: usize) -> Option<&'a Array> {
        plain_array(Self::read(vm, &base.operand, depth))
    }

    #[inline(always)]
    fn hash<'a>(vm: &'a Machine, base: &Base, depth: usize) -> Option<&'a Hash> {
        plain_hash(Self::read(vm, &base.operand, depth))
    }

    /// The variable, if writing to it is only a matter of overwriting it.
    #[inline(always)]
    fn variable<'a>(_: &'a mut Machine, _: &Operand) -> Option<&'a mut Value> {
        None
    }
}

impl Mode for Stack {
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, _: &Operand, depth: usize) -> &'a Value {
        vm.stack.peek(depth)
    }
}

impl Mode for Local {
    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        operand.local_slot().map_or(UNAVAILABLE, |slot| peek::content(vm, vm.stack.local(slot)))
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        peek::content_mut(vm, |vm| Some(vm.stack.local_mut(operand.local_slot()?)))
    }
}

impl Mode for Constant {
    #[inline(always)]
    fn read<'a>(_: &'a Machine, operand: &Operand, _: usize) -> &'a Value {
        operand.constant().unwrap_or(UNAVAILABLE)
    }
}

impl Mode for Any {
    #[inline(always)]
    fn array<'a>(vm: &'a Machine, base: &Base, depth: usize) -> Option<&'a Array> {
        match base.operand {
            Operand::Global(glob) if base.is_container => peek::global_array(vm, glob),
            _ => plain_array(vm.through(Any::read(vm, &base.operand, depth))),
        }
    }

    #[inline(always)]
    fn hash<'a>(vm: &'a Machine, base: &Base, depth: usize) -> Option<&'a Hash> {
        match base.operand {
            Operand::Global(glob) if base.is_container => peek::global_hash(vm, glob),
            _ => match Any::read(vm, &base.operand, depth) {
                // Objects that are handles keep their fields in `*$self->{name}`.
                Value::Glob(glob) if glob.header().count() > 1 => peek::global_hash(vm, glob),
                reference => plain_hash(vm.through(reference)),
            },
        }
    }

    #[inline(always)]
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value {
        match *operand {
            Operand::Stack => vm.stack.peek(depth),
            Operand::Local { slot, .. } => peek::content(vm, vm.stack.local(slot)),
            Operand::Constant(value) => value,
            Operand::Captured { index, .. } => {
                vm.captures().get(index as usize).map_or(UNAVAILABLE, |place| peek::content(vm, place))
            }
            Operand::Global(glob) => peek::global_value(vm, glob),
            Operand::Argument(index) => vm.own_argument(index).map_or(UNAVAILABLE, |argument| vm.through(argument)),
            Operand::Outer { .. } | Operand::Field(_) | Operand::Literal(_) => UNAVAILABLE,
        }
    }

    #[inline(always)]
    fn variable<'a>(vm: &'a mut Machine, operand: &Operand) -> Option<&'a mut Value> {
        match *operand {
            Operand::Local { slot, .. } => peek::content_mut(vm, |vm| Some(vm.stack.local_mut(slot))),
            Operand::Captured { index, .. } => peek::found_scalar_mut(vm, |vm| {
                if let Value::Alias(cell) = vm.captures().get(index as usize)? { Some(cell) } else { None }
            }),
            Operand::Global(glob) => peek::found_scalar_mut(vm, |vm| Some(peek::global_scalar(vm, glob))),
            _ => None,
        }
    }
}

#[inline(always)]
pub fn plain_array(reference: &Value) -> Option<&Array> {
    if let Value::ArrayRef(array) = reference {
        (!overload::may_redirect(array.header())).then_some(array)
    } else {
        None
    }
}

#[inline(always)]
pub fn plain_hash(reference: &Value) -> Option<&Hash> {
    if let Value::HashRef(hash) = reference { (!overload::may_redirect(hash.header())).then_some(hash) } else { None }
}

/// Records that an operand has been used as a number. `depth` is as for [`Mode::read`].
#[inline]
pub fn numify_operand(vm: &mut Machine, operand: &Operand, depth: usize, floats: WholeFloat) {
    let place = match *operand {
        Operand::Local { slot, .. } => return numify::place(vm.stack.local_mut(slot), floats),
        Operand::Stack if vm.stack.peek(depth).is_direct() => {
            return numify::content_of(vm.stack.peek_mut(depth), floats);
        }
        Operand::Stack => vm.stack.peek(depth).clone(),
        Operand::Argument(index) => vm.own_argument(index).cloned().unwrap_or_default(),
        Operand::Captured { .. } | Operand::Global(_) => vm.operand_place(operand),
        Operand::Constant(_) | Operand::Outer { .. } | Operand::Field(_) | Operand::Literal(_) => return,
    };
    vm.numify(&place, floats);
    place.discard();
}

/// Pops operands that are known not to be the last owners of anything, which takes no call.
#[inline(always)]
pub fn release_operands(vm: &mut Machine, count: usize) {
    (0..count).for_each(|_| vm.stack.pop().discard_shared());
}

/// Whether [`deliver`] can be used: there is room on the stack, or the target is a plain variable.
#[inline(always)]
pub fn can_deliver<Target: Mode>(vm: &mut Machine, target: &Operand) -> bool {
    if Target::taken(target) == 1 { vm.stack.has_room(1) } else { Target::variable(vm, target).is_some() }
}

/// Ends a fast path by giving a direct `result` to `target`.
#[inline(always)]
pub fn deliver<Target: Mode>(vm: &mut Machine, op: OpRef, target: &Operand, result: Value) -> Next {
    let old = match Target::variable(vm, target) {
        Some(variable) => variable.replace(result),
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
        vm.replaced.overwrite_plain(old);
        return release_replaced(vm, op);
    }
    old.discard_shared();
    vm.proceed(op.next.get())
}

/// The value comes through the machine, and not as an argument, so that the call can be a jump.
#[inline(never)]
fn release_replaced(vm: &mut Machine, op: OpRef) -> Next {
    let floor = released::length();
    vm.replaced.take().discard();
    vm.current = op;
    match destruction::drain(vm, floor) {
        Ok(()) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

/// Ends a slow path by giving `result` to `target`.
pub fn deliver_slow_path(vm: &mut Machine, op: OpRef, target: &Operand, result: Value) -> Flow<()> {
    if target.is_stack() {
        vm.push_if_wanted(op, result);
        return Ok(());
    }
    let (value, variable) = (vm.fetch_place(&result)?, vm.operand_place(target));
    if !crate::pp::perl::assignment::is_same_constant(vm, &variable, &result) {
        drop(result);
        vm.store(&variable, value)?;
    }
    vm.push_if_wanted(op, variable);
    Ok(())
}
