//! Guards for whole arrays and hashes. One that declines goes to `other`, having changed nothing.

use super::operands::{Any, Local, Place, Stack, by_kind, can_deliver, deliver, discard_operands};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::{Want, native};
use crate::value::{Elements, Value, peek};

/// The pp function that tries `$attempt` on the container of `$op`, which is an `array` or a `hash`.
macro_rules! trying {
    ($op:expr, |$container:ident| $attempt:expr) => {
        by_kind!($op.operands.get().left, [Local], Source => match $op.operands.get().target.is_stack() {
            true => trying!(Source, Stack, $container, $attempt),
            false => trying!(Source, Local, $container, $attempt),
        })
    };
    ($source:ty, $target:ty, $container:ident, $attempt:expr) => {
        |vm, op| {
            attempt::<$source, $target>(vm, op, |vm| {
                let $container = <$source>::$container(vm, op.operands.get(), 0)?;
                $attempt
            })
        }
    };
}

pub fn function_for(op: OpRef) -> Pp {
    match (op.was.get(), op.original().has(Flags::WHOLE)) {
        (OpCode::PadHv | OpCode::Rv2Hv, true) => trying!(op, |hash| Some(hash.clone().into())),
        (OpCode::PadHv | OpCode::Rv2Hv, false) => trying!(op, |hash| Some(Value::Int(peek::table(hash)?.len() as i64))),
        (OpCode::Keys, _) => trying!(op, |hash| peek::table_mut(hash).map(|table| {
            table.cursor = 0;
            Value::Int(table.len() as i64)
        })),
        (OpCode::Shift, _) => trying!(op, |array| {
            let elements = peek::elements_mut(array)?;
            elements.first().is_none_or(is_readable).then(|| value_of(elements.shift()))
        }),
        (OpCode::Pop, _) => trying!(op, |array| {
            let elements = peek::elements_mut(array)?;
            elements.last().is_none_or(is_readable).then(|| value_of(elements.pop()))
        }),
        (OpCode::LastIndex, _) => trying!(op, |array| Some(Value::Int(peek::elements(array)?.count() as i64 - 1))),
        (_, true) => trying!(op, |array| Some(array.clone().into())),
        _ if op.want() == Want::List => list,
        _ => trying!(op, |array| Some(Value::Int(peek::elements(array)?.count() as i64))),
    }
}

#[inline(always)]
fn is_readable(element: &Value) -> bool {
    peek::content(element).is_direct()
}

/// The value of an element that [is readable](is_readable), and has been taken out of its array.
#[inline(always)]
fn value_of(element: Option<Value>) -> Value {
    match element {
        Some(Value::Alias(cell)) => cell.raw(),
        element => element.unwrap_or_default(),
    }
}

/// `( container? -- result? )`
#[inline(always)]
fn attempt<Source: Place, Target: Place>(
    vm: &mut Machine,
    op: OpRef,
    function: impl FnOnce(&Machine) -> Option<Value>,
) -> Next {
    let operands = op.operands.get();
    if !can_deliver::<Target>(vm, &operands.target) {
        return op.other.get();
    }
    let Some(result) = function(vm) else { return op.other.get() };
    discard_operands(vm, Source::taken(&operands.left));
    deliver::<Target>(vm, op, result)
}

/// `( array? -- elements )`, of which the right operand may say how many are needed. A third operand names the sub that they are for, which must have no use for variables.
fn list(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let may_copy = |elements: &Elements| match operands.third.glob() {
        // Even a block that only looks makes a reference of an undefined element, by looking through it.
        Some(callee) if op.has(Flags::PROBE) => native::only_shows(callee) && elements.iter().all(Value::is_defined),
        callee => callee.is_none_or(native::takes_values),
    };
    let Some(array) = Any::array(vm, operands, 0).filter(|array| peek::elements(array).is_some_and(may_copy)).cloned()
    else {
        return op.other.get();
    };
    discard_operands(vm, op.arity());
    let elements = peek::elements(&array).map_or(&[][..], |elements| elements);
    let needed = if let Value::Int(most) = *operands.right.value { most as usize } else { usize::MAX };
    vm.stack.push_copies(&elements[..needed.min(elements.len())]);
    Value::ArrayRef(array).discard();
    op.next.get()
}
