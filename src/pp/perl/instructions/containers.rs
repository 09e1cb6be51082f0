//! The guards for whole arrays and hashes. One that declines goes to `other`, having changed nothing.

use super::operands::{Any, Local, Mode, Stack, by_mode, can_deliver, deliver, discard_operands};
use crate::machine::{Machine, Next, Pp};
use crate::optree::OpRef;
use crate::optree::instruction::perl::{ContainerAction, ContainerOp};
use crate::optree::path::{Aggregate, Base};
use crate::runtime::{limits, native};
use crate::value::{Array, Value};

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
        (Items(_) | Aliases | LastItems(_) | ValuesFor(_), _) => {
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

/// `( index? array -- )`: gives a plain array the length that `new_length` makes of its own, if that frees nothing.
#[inline(always)]
pub fn resize(vm: &mut Machine, op: OpRef, new_length: impl FnOnce(&Machine, i64) -> Option<i64>) -> Next {
    let resized = || {
        let Value::ArrayRef(array) = vm.stack.peek(0) else { return None };
        let most = limits::ALLOCATION / size_of::<Value>();
        let length = usize::try_from(new_length(vm, count(array)?)?).ok().filter(|length| *length < most)?;
        let mut elements = array.plain_mut()?;
        elements.get(length..).is_none_or(|cut| cut.iter().all(Value::owns_nothing)).then(|| elements.resize(length))
    };
    if resized().is_none() {
        return op.other.get();
    }
    discard_operands(vm, op.arity());
    op.next.get()
}

/// `( array? -- elements )`
#[inline(always)]
pub fn try_list(vm: &mut Machine, op: OpRef) -> Option<()> {
    let ContainerOp { base, action, .. } = op.fields()?;
    if matches!(action, ContainerAction::ValuesFor(callee) if !native::takes_values(callee)) {
        return None;
    }
    let array = Any::array(vm, base, 0)?.clone();
    let mut elements = array.plain_mut()?;
    let operand = (op.arity() == 1).then(|| vm.stack.pop());
    let height = vm.stack.height();
    match *action {
        ContainerAction::Aliases if vm.stack.push_aliases(&mut elements) < elements.count() => {
            vm.stack.truncate(height);
            vm.stack.extend(operand);
            return None;
        }
        ContainerAction::Aliases => {}
        ContainerAction::Items(most) => vm.stack.push_copies(&elements[..most.min(elements.len())]),
        ContainerAction::LastItems(most) => vm.stack.push_copies(&elements[elements.len().saturating_sub(most)..]),
        _ => vm.stack.push_copies(&elements),
    }
    drop(elements);
    operand.into_iter().for_each(Value::discard);
    Value::ArrayRef(array).discard();
    Some(())
}
