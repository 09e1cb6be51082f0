//! Reading the operands of Perl's fused ops, and delivering their results.

use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::optree::path::{Kind, Operand, Operands};
pub(super) use crate::pp::operands::{Any, Constant, Local, Stack, by_kind, discard_operands, forget_operands};
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::{destruction, overload};
use crate::runtime::{Flow, Want};
use crate::value::{Array, Hash, Value, peek, released};

/// Not a direct value, so every fast path declines it.
const UNAVAILABLE: &Value = &Value::Missing;

pub trait Place {
    /// How many values the operand takes from the stack.
    fn taken(operand: &Operand) -> usize;

    /// Its value, which may not be direct. `depth` is the number of stack operands that come after it.
    fn read<'a>(vm: &'a Machine, operand: &Operand, depth: usize) -> &'a Value;

    /// The array that the op's left operand is or refers to, unless overloading may have a say.
    #[inline(always)]
    fn array<'a>(vm: &'a Machine, operands: &Operands, depth: usize) -> Option<&'a Array> {
        plain_array(Self::read(vm, &operands.left, depth))
    }

    #[inline(always)]
    fn hash<'a>(vm: &'a Machine, operands: &Operands, depth: usize) -> Option<&'a Hash> {
        plain_hash(Self::read(vm, &operands.left, depth))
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
    fn array<'a>(vm: &'a Machine, operands: &Operands, depth: usize) -> Option<&'a Array> {
        match operands.left.kind {
            Kind::Global if operands.starts_at_container => peek::global_array(operands.left.glob()?),
            _ => plain_array(through(vm, Any::read(vm, &operands.left, depth))),
        }
    }

    #[inline(always)]
    fn hash<'a>(vm: &'a Machine, operands: &Operands, depth: usize) -> Option<&'a Hash> {
        match operands.left.kind {
            Kind::Global if operands.starts_at_container => peek::global_hash(operands.left.glob()?),
            _ => match Any::read(vm, &operands.left, depth) {
                // Objects that are handles keep their fields in `*$self->{name}`.
                Value::Glob(glob) if glob.header().count() > 1 => peek::global_hash(glob),
                reference => plain_hash(through(vm, reference)),
            },
        }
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
            Kind::Argument => vm.own_argument(operand.index).map_or(UNAVAILABLE, |argument| through(vm, argument)),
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
    vm.stack.through(operand)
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

/// Records that an operand has been used as a number. `depth` is as for [`Place::read`].
#[inline]
pub fn numify_operand(vm: &mut Machine, operand: &Operand, depth: usize, floats: WholeFloat) {
    let place = match operand.kind {
        Kind::Local => return numify::place(vm.stack.local_mut(operand.index), floats),
        Kind::Stack if vm.stack.peek(depth).is_direct() => return numify::content_of(vm.stack.peek_mut(depth), floats),
        Kind::Stack => vm.stack.peek(depth).clone(),
        Kind::Argument => vm.own_argument(operand.index).cloned().unwrap_or_default(),
        Kind::Captured | Kind::Global => vm.operand_place(operand),
        Kind::Constant | Kind::Outer | Kind::Field => return,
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
    std::mem::take(&mut vm.replaced).discard();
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
    let (value, variable) = (vm.fetch_place(&result)?, vm.operand_place(target));
    if !crate::pp::perl::assignment::is_same_constant(vm, &variable, &result) {
        drop(result);
        vm.store(&variable, value)?;
    }
    vm.push_if_wanted(op, variable);
    Ok(())
}
