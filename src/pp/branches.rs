//! Ops that choose what runs next, the two chain ops among them.

use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::optree::instruction::perl::Trigger;
use crate::runtime::Flow;
use crate::runtime::perl::convert;
use crate::value::Value;

/// `( left right -- right left right )`
pub fn cmpchain_dup(vm: &mut Machine, op: OpRef) -> Next {
    let right = vm.stack.pop();
    let left = std::mem::replace(vm.stack.peek_mut(0), right.clone());
    vm.stack.extend([left, right]);
    op.next.get()
}

/// `( right result -- right )` and on along the chain if the result is true; else `( right result -- result )`.
pub fn cmpchain_and(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let result = vm.pop_value()?;
    if convert::truth(vm, &result)? {
        return Ok(op.other.get());
    }
    vm.stack.pop().discard();
    vm.push_if_wanted(op, result);
    Ok(op.next.get())
}

impl Trigger {
    fn fires(self, vm: &mut Machine, value: &Value) -> Flow<bool> {
        match self {
            Trigger::True => convert::truth(vm, value),
            Trigger::False => convert::truth(vm, value).map(|truth| !truth),
            Trigger::Undefined => Ok(!value.is_defined()),
        }
    }
}

/// `( left -- )` and on to the right side if it fires; else `( left -- left )`.
#[inline]
pub fn logical(vm: &mut Machine, op: OpRef, trigger: Trigger) -> Flow<Next> {
    let left = vm.stack.pop();
    let value = vm.fetch_place(&left)?;
    if trigger.fires(vm, &value)? {
        return Ok(op.other.get());
    }
    // A tied variable has been fetched once, and should not be again.
    let is_magic = matches!(&left, Value::Alias(cell) if cell.magic().is_some() && !is_lvalue(cell));
    vm.push_if_wanted(op, if is_magic { value } else { left });
    Ok(op.next.get())
}

/// Whether `cell` is what `pos`, `substr` or their like gives to be assigned to.
#[cold]
fn is_lvalue(cell: &crate::value::Scalar) -> bool {
    crate::runtime::perl::magic::of_scalar(cell).is_some_and(|magic| magic.is_lvalue())
}

/// `( variable -- variable )`, and on to the assignment if it fires.
pub fn logical_assign(vm: &mut Machine, op: OpRef, trigger: Trigger) -> Flow<Next> {
    let value = vm.fetch(vm.stack.peek(0).clone())?;
    if trigger.fires(vm, &value)? {
        return Ok(op.other.get());
    }
    let variable = vm.stack.pop();
    vm.push_if_wanted(op, variable);
    Ok(op.next.get())
}

/// `( condition -- )`
pub fn cond_expr(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let condition = vm.pop_value()?;
    Ok(if convert::truth(vm, &condition)? { op.other.get() } else { op.next.get() })
}
