//! The guards for whole arrays and hashes. One that declines goes to `other`, having changed nothing.

use super::operands::{Any, Local, Mode, Stack, by_mode, can_deliver, deliver, discard_operands};
use crate::machine::{Machine, Next, Pp};
use crate::optree::OpRef;
use crate::optree::instruction::perl::{ContainerAction, ContainerOp};
use crate::optree::path::{Aggregate, Base};
use crate::runtime::native;
use crate::runtime::peek;
use crate::value::{Array, Elements, Value};

/// The function that tries `$attempt` on the container of `$fields`, which is an `array` or a `hash`.
macro_rules! trying {
    ($fields:expr, |$container:ident| $attempt:expr) => {
        by_mode!($fields.base.operand, [Local], Source => match $fields.target.is_stack() {
            true => trying!(Source, Stack, $container, $attempt),
            false => trying!(Source, Local, $container, $attempt),
        })
    };
    ($source:ty, $target:ty, $container:ident, $attempt:expr) => {
        |vm, op| {
            attempt::<$source, $target>(vm, op, |vm, base| {
                let $container = <$source>::$container(vm, base, 0)?;
                $attempt
            })
        }
    };
}

pub fn function_for(fields: &ContainerOp) -> Pp {
    use ContainerAction::*;
    match (fields.action, fields.aggregate) {
        (Whole, Aggregate::Hash) => trying!(fields, |hash| Some(hash.clone().into())),
        (Whole, Aggregate::Array) => trying!(fields, |array| Some(array.clone().into())),
        (Count, Aggregate::Hash) => {
            trying!(fields, |hash| Some(Value::Int(hash.plain()?.try_borrow().ok()?.len() as i64)))
        }
        (Count, Aggregate::Array) => trying!(fields, |array| Some(Value::Int(count(array)?))),
        (Keys, _) => trying!(fields, |hash| hash.plain_mut().map(|mut table| {
            table.cursor = 0;
            Value::Int(table.len() as i64)
        })),
        (Shift, _) => trying!(fields, |array| shift(array)),
        (Pop, _) => trying!(fields, |array| pop(array)),
        (LastIndex, _) => trying!(fields, |array| Some(Value::Int(count(array)? - 1))),
        (Items(_) | Aliases | ValuesFor(_) | IteratedBy(_), _) => {
            |vm, op| if try_list(vm, op).is_some() { op.next.get() } else { op.other.get() }
        }
    }
}

#[inline(always)]
fn count(array: &Array) -> Option<i64> {
    Some(array.plain()?.try_borrow().ok()?.count() as i64)
}

#[inline(always)]
pub fn shift(array: &Array) -> Option<Value> {
    let mut elements = array.plain_mut()?;
    elements.first().is_none_or(is_readable).then(|| value_of(elements.shift()))
}

#[inline(always)]
pub fn pop(array: &Array) -> Option<Value> {
    let mut elements = array.plain_mut()?;
    elements.last().is_none_or(is_readable).then(|| value_of(elements.pop()))
}

#[inline(always)]
fn is_readable(element: &Value) -> bool {
    element.with_content(Value::is_direct)
}

/// The value of an element that [is readable](is_readable), and has been taken out of its array.
#[inline(always)]
pub fn value_of(element: Option<Value>) -> Value {
    match element {
        Some(Value::Alias(cell)) => cell.raw(),
        element => element.unwrap_or_default(),
    }
}

/// `( container? -- result? )`
#[inline(always)]
fn attempt<Source: Mode, Target: Mode>(
    vm: &mut Machine,
    op: OpRef,
    function: impl FnOnce(&Machine, &Base) -> Option<Value>,
) -> Next {
    let ContainerOp { base, target, .. } = op.fields()?;
    if !can_deliver::<Target>(vm, target) {
        return op.other.get();
    }
    let Some(result) = function(vm, base) else { return op.other.get() };
    discard_operands(vm, Source::taken(&base.operand));
    deliver::<Target>(vm, op, target, result)
}

/// `( array? -- elements )`
#[inline(always)]
pub fn try_list(vm: &mut Machine, op: OpRef) -> Option<()> {
    let ContainerOp { base, action, .. } = op.fields()?;
    let is_suitable = |elements: &Elements| match action {
        // Even a block that only looks makes a reference of an undefined element, by looking through it.
        ContainerAction::IteratedBy(callee) => native::only_iterates(callee) && elements.iter().all(Value::is_defined),
        ContainerAction::ValuesFor(callee) => native::takes_values(callee),
        ContainerAction::Aliases => !elements.iter().any(|element| matches!(element, Value::Missing)),
        _ => true,
    };
    let array = Any::array(vm, base, 0).filter(|array| peek::elements(vm, array).is_some_and(is_suitable))?.clone();
    discard_operands(vm, op.arity());
    match *action {
        ContainerAction::Aliases => _ = vm.stack.push_aliases(&mut array.elements.borrow_mut()),
        ContainerAction::Items(most) => {
            let elements = array.elements.borrow();
            vm.stack.push_copies(&elements[..most.min(elements.len())])
        }
        _ => vm.stack.push_copies(&array.elements.borrow()),
    }
    Value::ArrayRef(array).discard();
    Some(())
}
