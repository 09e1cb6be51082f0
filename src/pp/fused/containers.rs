//! Guards for whole arrays and hashes. One that declines goes to `other`, having changed nothing.

use super::elements::{plain_array, plain_hash};
use super::operands::{Any, Place, by_kind, can_deliver, deliver, discard_operands};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Want;
use crate::value::{Array, Value, peek};

/// The pp function that tries `$attempt` on the op's array.
macro_rules! trying {
    ($op:expr, |$array:ident| $attempt:expr) => {
        by_kind!($op.operands.get().left, [Local], Source => |vm, op| attempt::<Source>(vm, op, |$array| $attempt))
    };
}

pub fn function_for(op: OpRef) -> Pp {
    match op.was.get() {
        OpCode::PadHv | OpCode::Rv2Hv => whole_hash,
        OpCode::Shift => trying!(op, |array| {
            let elements = peek::elements_mut(array)?;
            let first = value_of(elements.first())?;
            elements.shift().into_iter().for_each(Value::discard);
            Some(first)
        }),
        OpCode::Pop => trying!(op, |array| {
            let elements = peek::elements_mut(array)?;
            let last = value_of(elements.last())?;
            elements.pop().into_iter().for_each(Value::discard);
            Some(last)
        }),
        OpCode::LastIndex => trying!(op, |array| Some(Value::Int(peek::elements(array)?.count() as i64 - 1))),
        _ if op.original().has(Flags::WHOLE) => trying!(op, |array| Some(array.clone().into())),
        _ if op.want() == Want::List => list,
        _ => trying!(op, |array| Some(Value::Int(peek::elements(array)?.count() as i64))),
    }
}

#[inline(always)]
fn value_of(element: Option<&Value>) -> Option<Value> {
    Some(element.map_or(Value::UNDEF, peek::content)).filter(|value| value.is_direct()).cloned()
}

#[inline(always)]
pub fn array_of<Source: Place>(vm: &Machine, op: OpRef) -> Option<&Array> {
    let operands = op.operands.get();
    match Source::read(vm, &operands.left, 0) {
        _ if Source::may_be_global() && operands.starts_at_container && operands.left.glob().is_some() => {
            peek::global_array(operands.left.glob()?)
        }
        reference => plain_array(reference),
    }
}

/// `( array? -- result? )`
#[inline(always)]
fn attempt<Source: Place>(vm: &mut Machine, op: OpRef, function: impl FnOnce(&Array) -> Option<Value>) -> Next {
    let operands = op.operands.get();
    if !can_deliver::<Any>(vm, &operands.target) {
        return op.other.get();
    }
    let Some(result) = array_of::<Source>(vm, op).and_then(function) else { return op.other.get() };
    discard_operands(vm, Source::taken(&operands.left));
    deliver::<Any>(vm, op, result)
}

/// `( array? -- elements )`
fn list(vm: &mut Machine, op: OpRef) -> Next {
    let Some(array) = array_of::<Any>(vm, op).filter(|array| array.header().is_plain()).cloned() else {
        return op.other.get();
    };
    discard_operands(vm, op.arity());
    let elements = array.elements();
    vm.stack.reserve(elements.count());
    elements.iter().for_each(|element| vm.stack.push_in_room(element.clone().or_undef()));
    op.next.get()
}

/// `( hash? -- hash )`
fn whole_hash(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let hash = match operands.left.glob().filter(|_| operands.starts_at_container) {
        Some(glob) => peek::global_hash(glob),
        None => plain_hash(Any::read(vm, &operands.left, 0)),
    };
    let Some(hash) = hash.cloned() else { return op.other.get() };
    discard_operands(vm, op.arity());
    vm.stack.push(hash.into());
    vm.proceed(op.next.get())
}
