//! Named functions, whose ops do nothing but pass their arguments to a function of the runtime.

use crate::machine::{Machine, Pp};
use crate::optree::{Access, Inputs, OpCode, OpRef};
use crate::runtime::perl::functions::{control, lists, math, objects, strings};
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
fn tie_variable(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let start = arguments_start(vm, op);
    vm.apply(Function::Aliasing(tie::tie), start, vm.want(op))
}

fn unsupported(vm: &mut Machine, op: OpRef) -> Flow<()> {
    Err(errors::unsupported(vm, op.code().info().description))
}

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    match op.code() {
        Sin => scalar!(math::sin),
        Cos => scalar!(math::cos),
        Exp => scalar!(math::exp),
        Log => scalar!(math::log),
        Sqrt => scalar!(math::sqrt),
        Atan2 => scalar!(math::atan2),
        Int => scalar!(math::int),
        Abs => scalar!(math::abs),
        Hex => scalar!(math::hex),
        Oct => scalar!(math::oct),
        Rand => scalar!(math::rand),
        Srand => scalar!(math::srand),

        Length => scalar!(strings::length),
        Index => scalar!(strings::index),
        Rindex => scalar!(strings::rindex),
        Ord => scalar!(strings::ord),
        Chr => scalar!(strings::chr),
        Lc => scalar!(strings::lc),
        Uc => scalar!(strings::uc),
        Fc => scalar!(strings::fc),
        LcFirst => scalar!(strings::lcfirst),
        UcFirst => scalar!(strings::ucfirst),
        QuoteMeta => scalar!(strings::quotemeta),
        Join => scalar!(strings::join),

        Push => list!(lists::push),
        Unshift => list!(lists::unshift),
        Pop | Shift if op.access() == Access::Modify => step!(super::elements::remove_end),
        Pop => scalar!(lists::pop),
        Shift => scalar!(lists::shift),
        Splice => list!(lists::splice),
        Keys if op.access() == Access::Modify => list!(lists::keys_as_variable),
        Keys => list!(lists::keys),
        Values if op.access() == Access::Read => list!(lists::values),
        Values => list!(lists::value_aliases),
        Each => list!(lists::each),

        Ref => scalar!(objects::reference_kind),
        Bless => scalar!(objects::bless),
        Isa => scalar!(objects::isa),
        Reset => scalar!(objects::reset),
        Study => scalar!(objects::study),
        Tie => step!(tie_variable),
        Tied => scalar!(tie::tied),
        Untie => scalar!(tie::untie),

        Die => scalar!(control::die),
        Warn => scalar!(control::warn),
        Exit => scalar!(control::exit),
        Caller => list!(control::caller),

        _ => super::patterns::function_for(op).or_else(|| super::io::function_for(op)).unwrap_or(step!(unsupported)),
    }
}
