//! Named functions, whose ops do nothing but pass their arguments to a function of the runtime.

use crate::machine::Machine;
use crate::optree::{Inputs, OpRef};
use crate::runtime::perl::{errors, tie};
use crate::runtime::{Flow, Function, ListFunction, ScalarFunction};

/// The pp function for a [`ScalarFunction`].
macro_rules! scalar {
    ($function:expr) => {
        step!(|vm, op| $crate::pp::perl::named::call_scalar(vm, op, $function))
    };
}

/// The pp function for a [`ListFunction`].
macro_rules! list {
    ($function:expr) => {
        step!(|vm, op| $crate::pp::perl::named::call_list(vm, op, $function))
    };
}
pub(super) use {list, scalar};

/// The height at which the op's arguments start.
#[inline]
pub fn arguments_start(vm: &mut Machine, op: OpRef) -> usize {
    match op.code().info().inputs {
        Inputs::Marks(_) => vm.pop_mark(),
        Inputs::Arity => vm.stack.height() - op.arity(),
        Inputs::Fixed(count) => vm.stack.height() - usize::from(count),
    }
}

/// `( arguments -- result )`
#[inline(never)]
pub fn call_scalar(vm: &mut Machine, op: OpRef, function: ScalarFunction) -> Flow<()> {
    let start = arguments_start(vm, op);
    let result = if vm.stack.height() == start + 1 {
        let only = vm.pop_value()?;
        let result = function(vm, std::slice::from_ref(&only));
        only.discard();
        result
    } else {
        vm.with_values(start, |vm, arguments| function(vm, arguments))
    }?;
    vm.give(op, result)
}

/// `( arguments -- results )`
#[inline(never)]
pub fn call_list(vm: &mut Machine, op: OpRef, function: ListFunction) -> Flow<()> {
    let start = arguments_start(vm, op);
    vm.apply(Function::List(function), start, vm.want(op))
}

/// `( mark variable class arguments -- object )`. The constructor gets the arguments themselves.
pub(super) fn tie_variable(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let start = arguments_start(vm, op);
    vm.apply(Function::Aliasing(tie::tie), start, vm.want(op))
}

pub(super) fn unsupported(vm: &mut Machine, op: OpRef) -> Flow<()> {
    Err(errors::unsupported(vm, op.code().info().description))
}
