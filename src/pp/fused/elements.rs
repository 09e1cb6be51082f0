//! Reading, storing and updating an element, by whichever [route](super::routes) suits the op.

use super::arithmetic::quiet_result;
use super::conditions::{answer_slowly, branch, decide};
use super::operands::{
    Any, Place, Stack, by_kind, can_deliver, deliver, deliver_slowly, discard_operands, proceed_after_replacing,
    release_operands,
};
use super::operations::{Integral, Operation, Plain, Unspecialized, by_operation};
use super::routes::{Key, Route, by_general_route, by_route};
use super::slowly;
use crate::machine::{Machine, Next, Pp};
use crate::optree::path::Kind;
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::pp::perl::{assignment, elements, operators};
use crate::runtime::perl::convert;
use crate::runtime::perl::destruction;
use crate::runtime::perl::functions::lists;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::{Flow, Function, Want, native};
use crate::value::{Value, peek, released};

#[inline(always)]
fn pop_operands<R: Route>(vm: &mut Machine, count: usize) {
    if R::IS_GENERAL { discard_operands(vm, count) } else { release_operands(vm, count) }
}

pub fn read_for(op: OpRef) -> Pp {
    let path = op.operands.get();
    match (op.was.get(), op.access()) {
        (OpCode::Exists, _) => by_general_route!(path, Path => exists::<Path>),
        (OpCode::Delete, _) if path.steps[0].is_on_array() => |vm, op| slowly(vm, op, read_slowly),
        (OpCode::Delete, _) => delete,
        (_, Access::Read) if op.has(Flags::LATE) => by_general_route!(path, Path => read_late::<Path>),
        (_, Access::Read) if op.has(Flags::NUMIFIED) => by_route!(path, Path => read_number::<Path>),
        (_, Access::Read) if path.target.is_stack() => by_route!(path, Path => read::<Path, Stack>),
        (_, Access::Read) => by_route!(path, Path => read::<Path, super::operands::Local>),
        (_, Access::Vivify(_)) => by_route!(path, Path => reach::<Path>),
        (_, Access::Modify) => by_general_route!(path, Path => alias::<Path>),
        (_, Access::Argument) => by_general_route!(path, Path => argument::<Path>),
    }
}

/// `( start? subscript? -- value? )`
#[inline(never)]
fn read<R: Route, Target: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    if can_deliver::<Target>(vm, &path.target)
        && let Some(element) = R::find(vm, path).map(peek::content)
        && (element.is_direct() || R::IS_GENERAL && matches!(element, Value::Missing))
    {
        let value = if element.is_direct() { element.clone() } else { Value::Undef };
        pop_operands::<R>(vm, R::taken(path));
        return deliver::<Target>(vm, op, value);
    }
    if R::IS_GENERAL { slowly(vm, op, read_slowly) } else { read::<R::General, Target>(vm, op) }
}

pub fn test_for(op: OpRef) -> Pp {
    by_route!(op.operands.get(), Path => test::<Path>)
}

/// `( start? subscript? -- )`: whether the element exists, is defined or is true.
#[inline(never)]
fn test<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let answer = R::find(vm, path).and_then(|element| match peek::content(element) {
        _ if op.was.get() == OpCode::Exists => Some(op.has(Flags::DEFINED) || !matches!(element, Value::Missing)),
        Value::Missing => Some(false),
        value if op.has(Flags::DEFINED) => value.is_direct().then(|| value.is_defined()),
        value => convert::simple_truth(value),
    });
    match answer {
        Some(holds) => {
            pop_operands::<R>(vm, R::taken(path));
            branch(vm, op, holds != op.has(Flags::REVERSED))
        }
        None if R::IS_GENERAL => decide(vm, op, test_slowly),
        None => test::<R::General>(vm, op),
    }
}

fn test_slowly(vm: &mut Machine, op: OpRef) -> Flow<bool> {
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let element = elements::access(vm, op, op.was.get(), &container, &subscript)?;
    answer_slowly(vm, op, element)
}

/// As [`read`], for an element that is about to be used as a number.
#[inline(never)]
fn read_number<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    if vm.stack.has_room(1)
        && let Some(element) = R::find(vm, path).map(peek::content)
        && element.is_direct()
    {
        let value = element.clone();
        if R::IS_GENERAL && matches!(&value, Value::Str(text) if !text.is_numified()) {
            R::find_mut(vm, path).into_iter().for_each(|element| numify::place(element, WholeFloat::Stays));
        } else if numify::is_pending(&value) {
            value.discard_shared();
            return if R::IS_GENERAL { read_late::<R>(vm, op) } else { read_number::<R::General>(vm, op) };
        }
        pop_operands::<R>(vm, R::taken(path));
        return deliver::<Stack>(vm, op, value);
    }
    if R::IS_GENERAL { read::<R, Stack>(vm, op) } else { read_number::<R::General>(vm, op) }
}

/// `( start? subscript? -- element )`, or `undef` if there is none.
fn read_late<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let exists = R::find(vm, op.operands.get()).is_some_and(|element| !matches!(element, Value::Missing));
    if exists { alias::<R>(vm, op) } else { read::<R, Stack>(vm, op) }
}

/// `( start? subscript? -- start? subscript? )`: adds the element that is about to be updated to the end of its array.
pub fn extend(vm: &mut Machine, op: OpRef) -> Next {
    super::routes::Position::extend(vm, op.operands.get());
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- reference )`: an element that is dereferenced, and becomes a reference if it is undefined.
#[inline(never)]
fn reach<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    if vm.stack.has_room(1)
        && let Some(element) = R::find_mut(vm, path)
    {
        if R::IS_GENERAL
            && !element.is_defined()
            && let Access::Vivify(kind) = op.access()
        {
            element.overwrite_plain(kind.create());
        }
        if peek::content(element).is_reference() {
            let reference = peek::content(element).clone();
            pop_operands::<R>(vm, R::taken(path));
            return deliver::<Stack>(vm, op, reference);
        }
    }
    if R::IS_GENERAL { slowly(vm, op, read_slowly) } else { reach::<R::General>(vm, op) }
}

/// `( start? subscript? -- element )`
fn alias<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let Some(cell) = R::find_mut(vm, path).map(Value::promote) else { return slowly(vm, op, read_slowly) };
    discard_operands(vm, R::taken(path));
    vm.push_if_wanted(op, Value::Alias(cell));
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- element )`, or its value if the op's third operand names a sub that takes only values.
fn argument<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    if path.third.glob().is_some_and(native::takes_values) {
        return read::<R, Stack>(vm, op);
    }
    let exists = R::find(vm, path).is_some_and(|element| !matches!(element, Value::Missing));
    if exists { alias::<R>(vm, op) } else { slowly(vm, op, read_slowly) }
}

/// `( start? subscript? -- exists )`
fn exists<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let Some(exists) = R::find(vm, path).map(|element| !matches!(element, Value::Missing)) else {
        return slowly(vm, op, read_slowly);
    };
    discard_operands(vm, R::taken(path));
    vm.push_if_wanted(op, exists.into());
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- value? )`
fn delete(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let removed =
        Key::<Any, Any>::locate(vm, path).filter(|_| vm.stack.has_room(1)).and_then(|(table, _, position)| {
            let Some(position) = position else { return Some(Value::Undef) };
            let value = Some(peek::content(table.at(position)?)).filter(|value| value.is_direct())?.clone();
            table.remove_at(position).map(|_| value)
        });
    let Some(value) = removed else { return slowly(vm, op, read_slowly) };
    discard_operands(vm, Key::<Any, Any>::taken(path));
    deliver::<Stack>(vm, op, value)
}

fn read_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let element = elements::access(vm, op, op.was.get(), &container, &subscript)?;
    deliver_slowly(vm, op, element)
}

pub fn store_for(op: OpRef) -> Pp {
    let path = op.operands.get();
    if op.want() != Want::Void {
        return by_general_route!(path, Path => store::<Path, Any>);
    }
    by_route!(path, Path => by_kind!(path.right, [Stack], Source => store::<Path, Source>))
}

/// `( value? start? subscript? -- value? )`
#[inline(never)]
fn store<R: Route, Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let source = Source::read(vm, &path.right, R::taken(path));
    if source.is_direct()
        && vm.stack.has_room(1)
        && let Some(element) = R::find_mut(vm, path).and_then(peek::content_mut)
    {
        let old = std::mem::replace(element, source.clone());
        let count = R::taken(path) + Source::taken(&path.right);
        if R::IS_GENERAL && op.want() != Want::Void {
            let result = element.clone();
            discard_operands(vm, count);
            vm.stack.push_in_room(result);
        } else {
            pop_operands::<R>(vm, count);
        }
        return proceed_after_replacing(vm, op, old);
    }
    if R::IS_GENERAL { slowly(vm, op, store_slowly) } else { store::<R::General, Any>(vm, op) }
}

fn store_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let value = vm.operand_place(&op.operands.get().right);
    let (value, floor) = (vm.fetch(value)?, released::length());
    container.store(vm, &subscript, value)?;
    destruction::drain(vm, floor)?;
    if op.want() == Want::Void {
        Ok(())
    } else {
        container.fetch(vm, &subscript).and_then(|stored| vm.give(op, stored))
    }
}

pub fn update_for(op: OpRef) -> Pp {
    let code = match op.was.get() {
        OpCode::PreIncrement | OpCode::PostIncrement => OpCode::Add,
        OpCode::PreDecrement | OpCode::PostDecrement => OpCode::Subtract,
        code => code,
    };
    let (path, is_integral) = (op.operands.get(), op.original().has(Flags::INTEGER));
    let hot = by_operation!(code, [Add, Subtract], Operator => Some(by_route!(path, Path => update::<Operator, Path, false> as Pp)), else None);
    hot.filter(|_| !is_integral && op.want() == Want::Void).unwrap_or_else(|| {
        by_general_route!(path, Path => by_operation!(
            code,
            [Add, Subtract],
            Operator => if is_integral { update::<Integral<Operator>, Path, true> } else { update::<Operator, Path, true> },
            else update::<Unspecialized, Path, true>
        ))
    })
}

/// `( start? subscript? value? -- result? )`
#[inline(never)]
fn update<Operator: Operation, R: Route, const MAY_BE_WANTED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let is_wanted = MAY_BE_WANTED && op.want() != Want::Void;
    let has_room = !is_wanted || vm.stack.has_room(1);
    // The route expects its own operands on top.
    let operand = if path.right.is_stack() { vm.stack.pop() } else { Any::read(vm, &path.right, 0).clone() };
    if has_room && let Some(element) = R::find_mut(vm, path).and_then(peek::content_mut) {
        let old = if R::IS_GENERAL && !element.is_defined() && starts_at_zero(op) { &Value::Int(0) } else { &*element };
        if let Some(new) = Operator::apply(old, &operand) {
            let is_postfix = matches!(op.was.get(), OpCode::PostIncrement | OpCode::PostDecrement);
            let result = if is_wanted && is_postfix { Plain::of(old).unwrap_or(new) } else { new };
            element.overwrite_plain(new.into());
            std::mem::forget(operand);
            pop_operands::<R>(vm, R::taken(path));
            if is_wanted {
                vm.stack.push_in_room(result.into());
            }
            return vm.proceed(op.next.get());
        }
        let is_settled = path.right.is_stack() || path.right.kind == Kind::Constant || !numify::is_pending(&operand);
        if R::IS_GENERAL && !is_wanted && is_settled && update_otherwise(op, element, &operand) {
            operand.discard();
            discard_operands(vm, R::taken(path));
            return op.next.get();
        }
    }
    if path.right.is_stack() {
        vm.stack.push_in_room(operand)
    } else {
        operand.discard_shared()
    }
    if R::IS_GENERAL { slowly(vm, op, update_slowly) } else { update::<Operator, R::General, MAY_BE_WANTED>(vm, op) }
}

/// Counting and summing start from nothing without a warning.
#[inline(always)]
fn starts_at_zero(op: OpRef) -> bool {
    use OpCode::*;
    matches!(op.was.get(), Add | Subtract | PreIncrement | PreDecrement | PostIncrement)
}

#[inline(never)]
fn update_otherwise(op: OpRef, element: &mut Value, operand: &Value) -> bool {
    let old = if !element.is_defined() && starts_at_zero(op) { &Value::Int(0) } else { &*element };
    quiet_result(op, old, operand).map(|new| element.overwrite(new)).is_some()
}

fn update_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operand = vm.operand_place(&op.operands.get().right);
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let element = Value::Alias(container.place(vm, &subscript)?);
    let result = match op.original() {
        original if original.has(Flags::STACKED) => operators::apply_binary(vm, original, element, operand)?,
        original => assignment::step_place(vm, original, element)?,
    };
    vm.give(op, result)
}

/// `( array value -- )`
pub fn push_one(vm: &mut Machine, op: OpRef) -> Next {
    if let [Value::ArrayRef(array), value] = vm.stack.top(2)
        && let Some((elements, value)) = peek::elements_mut(array).zip(Some(vm.stack.through(value)))
        && value.is_direct()
    {
        elements.push(value.clone());
        discard_operands(vm, 2);
        return vm.proceed(op.next.get());
    }
    slowly(vm, op, |vm, _| vm.apply(Function::List(lists::push), vm.stack.height() - 2, Want::Void))
}
