//! Reading, storing and updating an element, by whichever [route](super::routes) suits the instruction.

use super::arithmetic::{operand_of, quiet_result};
use super::conditions::{answer_slow_path, branch, decide, simple_answer};
use super::operands::{
    Any, Local, Mode, Stack, by_mode, can_deliver, deliver, deliver_slow_path, discard_operands,
    proceed_after_replacing, release_operands,
};
use super::operations::{Integral, Operation, Plain, Unspecialized, by_operation};
use super::routes::{Key, Position, Route, by_general_route, by_route, find_key};
use super::slow_path;
use crate::machine::perl::Container;
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::{
    Condition, Element, ElementRead, ElementStore, ElementUpdate, ElementUse, Subject, TestElement, Update,
};
use crate::optree::{Instruction, OpRef, Operand};
use crate::pp::perl::{assignment, elements, operators};
use crate::runtime::peek;
use crate::runtime::perl::destruction;
use crate::runtime::perl::functions::lists;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::operators::Binary;
use crate::runtime::{Flow, Function, Referent, Want, native};
use crate::value::{Marks, Value, released};

#[inline(always)]
fn pop_operands<R: Route>(vm: &mut Machine, count: usize) {
    if R::IS_GENERAL { discard_operands(vm, count) } else { release_operands(vm, count) }
}

/// The container and the subscript, found in the generic way.
fn follow(vm: &mut Machine, element: &Element) -> Flow<(Container, Value)> {
    vm.follow_path(&element.base, std::slice::from_ref(&element.step))
}

/// Does what the op of the tree would.
fn access_generic(vm: &mut Machine, op: OpRef, element: &Element) -> Flow<Value> {
    let (container, subscript) = follow(vm, element)?;
    elements::access(vm, op.original(), op.original().code(), &container, &subscript)
}

pub fn read_for(ElementRead { element, usage, target }: &ElementRead) -> Pp {
    match usage {
        ElementUse::Value if target.is_stack() => by_route!(element, Path => read::<Path, Stack>),
        ElementUse::Value | ElementUse::Number | ElementUse::Late if !target.is_stack() => {
            by_route!(element, Path => read::<Path, Local>)
        }
        ElementUse::Value | ElementUse::Number => by_route!(element, Path => read_number::<Path>),
        ElementUse::Late => by_general_route!(element, Path => read_late::<Path>),
        ElementUse::Vivify(_) => by_route!(element, Path => reach::<Path>),
        ElementUse::Place => by_general_route!(element, Path => alias::<Path>),
        ElementUse::Argument(_) => by_general_route!(element, Path => argument::<Path>),
        ElementUse::Exists => by_general_route!(element, Path => exists::<Path>),
        ElementUse::Delete if element.step.is_on_array() => read_slow_path,
        ElementUse::Delete => delete,
    }
}

/// `( start? subscript? -- value? )`
#[inline(never)]
fn read<R: Route, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element: path, target, .. } = op.fields()?;
    if can_deliver::<Target>(vm, target)
        && let Some(element) = R::find(vm, path).map(|place| peek::content(vm, place))
        && (element.is_direct() || R::IS_GENERAL && matches!(element, Value::Missing))
    {
        let value = if element.is_direct() { element.clone() } else { Value::Undef };
        pop_operands::<R>(vm, R::taken(path));
        return deliver::<Target>(vm, op, target, value);
    }
    if R::IS_GENERAL { read_slow_path(vm, op) } else { read::<R::General, Target>(vm, op) }
}

#[inline(never)]
fn read_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    slow_path(vm, op, op.fields()?, |vm, op, ElementRead { element, target, .. }| {
        let value = access_generic(vm, op, element)?;
        deliver_slow_path(vm, op, target, value)
    })
}

pub fn test_for(fields: &TestElement) -> Pp {
    by_route!(fields.element, Path => test::<Path>)
}

/// `( start? subscript? -- )`: whether the element exists, is defined or is true.
#[inline(never)]
fn test<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let fields @ &TestElement { element: ref path, subject, condition } = op.fields()?;
    let answer = R::find(vm, path).and_then(|element| match (subject, peek::content(vm, element)) {
        (Subject::Existence, _) => Some(condition == Condition::Defined || exists_as_stored(element)),
        (Subject::Value, Value::Missing) => Some(false),
        (Subject::Value, value) => simple_answer(value, condition),
    });
    match answer {
        Some(holds) => {
            pop_operands::<R>(vm, R::taken(path));
            branch(vm, op, holds != (condition == Condition::Not))
        }
        None if R::IS_GENERAL
            && subject == Subject::Existence
            && let Some(exists) = exists_in_watched(vm, path) =>
        {
            discard_operands(vm, path.taken());
            branch(vm, op, (exists || condition == Condition::Defined) != (condition == Condition::Not))
        }
        None if R::IS_GENERAL => decide(vm, op, fields, |vm, op, test| {
            let element = access_generic(vm, op, &test.element)?;
            answer_slow_path(vm, test.condition, element)
        }),
        None => test::<R::General>(vm, op),
    }
}

/// For a stash, whose mark concerns only writes.
#[inline(never)]
fn exists_in_watched(vm: &Machine, path: &Element) -> Option<bool> {
    let subscript = &path.step.subscript;
    let hash = (!path.step.is_on_array()).then(|| Any::hash(vm, &path.base, subscript.taken()))??;
    let table = (!hash.header().has(Marks::MAGIC | Marks::READ_ONLY)).then(|| hash.table())?;
    find_key(vm, &table, Any::read(vm, subscript, 0)).map(|position| position.is_some())
}

/// As [`read`], for an element that is about to be used as a number.
#[inline(never)]
fn read_number<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element: path, .. } = op.fields()?;
    if vm.stack.has_room(1)
        && let Some(element) = R::find(vm, path).map(|place| peek::content(vm, place))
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
        return deliver::<Stack>(vm, op, &Operand::Stack, value);
    }
    if R::IS_GENERAL { read::<R, Stack>(vm, op) } else { read_number::<R::General>(vm, op) }
}

#[inline(always)]
fn is_present<R: Route>(vm: &Machine, element: &Element) -> Option<bool> {
    R::find(vm, element).map(exists_as_stored)
}

#[inline(always)]
fn exists_as_stored(element: &Value) -> bool {
    element.is_direct() || !crate::runtime::perl::arrays::is_hole(element)
}

/// `( start? subscript? -- element )`, or `undef` if there is none.
fn read_late<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element, .. } = op.fields()?;
    if is_present::<R>(vm, element) == Some(true) { alias::<R>(vm, op) } else { read::<R, Stack>(vm, op) }
}

/// `( start? subscript? -- start? subscript? )`
pub fn extend(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::ElementExtend(element) = op.instruction() else { return None };
    Position::extend(vm, element);
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- reference )`: an element that is dereferenced, and becomes a reference if it is undefined.
#[inline(never)]
fn reach<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element: path, usage, .. } = op.fields()?;
    let reference = match (R::find(vm, path).map(|element| peek::content(vm, element)), usage) {
        _ if !vm.stack.has_room(1) => None,
        (Some(reference), _) if reference.is_reference() => Some(reference.clone()),
        (Some(Value::Undef | Value::Missing), ElementUse::Vivify(kind)) if R::IS_GENERAL => {
            vivify::<R>(vm, path, *kind)
        }
        _ => None,
    };
    if let Some(reference) = reference {
        pop_operands::<R>(vm, R::taken(path));
        return deliver::<Stack>(vm, op, &Operand::Stack, reference);
    }
    if R::IS_GENERAL { read_slow_path(vm, op) } else { reach::<R::General>(vm, op) }
}

/// Makes an element that is undefined, or does not exist, a new reference.
#[inline(never)]
fn vivify<R: Route>(vm: &mut Machine, path: &Element, kind: Referent) -> Option<Value> {
    let element = R::content_mut(vm, path)?;
    element.overwrite_plain(kind.create());
    Some(element.clone())
}

/// `( start? subscript? -- element )`
fn alias<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element: path, .. } = op.fields()?;
    let Some(cell) = R::find_mut(vm, path).map(Value::promote) else { return read_slow_path(vm, op) };
    discard_operands(vm, R::taken(path));
    vm.push_if_wanted(op, Value::Alias(cell));
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- element )`, or its value if it is for a sub that takes only values.
fn argument<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element, usage, .. } = op.fields()?;
    match usage {
        ElementUse::Argument(Some(callee)) if native::takes_values(callee) => read::<R, Stack>(vm, op),
        _ if is_present::<R>(vm, element) == Some(true) => alias::<R>(vm, op),
        _ => read_slow_path(vm, op),
    }
}

/// `( start? subscript? -- exists )`
fn exists<R: Route>(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element, .. } = op.fields()?;
    let Some(exists) = is_present::<R>(vm, element) else { return read_slow_path(vm, op) };
    discard_operands(vm, R::taken(element));
    vm.push_if_wanted(op, exists.into());
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- value? )`
fn delete(vm: &mut Machine, op: OpRef) -> Next {
    let ElementRead { element, .. } = op.fields()?;
    let found = if vm.stack.has_room(1) { Key::<Any, Any>::locate(vm, element) } else { None };
    let removed = found.and_then(|(table, _, position)| {
        let Some(position) = position else { return Some(Value::Undef) };
        let mut table = table.try_borrow_mut().ok()?;
        let value = table.at(position).filter(|value| value.is_direct())?.clone();
        table.remove_at(position).map(|_| value)
    });
    let Some(value) = removed else { return read_slow_path(vm, op) };
    discard_operands(vm, element.taken());
    deliver::<Stack>(vm, op, &Operand::Stack, value)
}

pub fn store_for(op: OpRef, ElementStore { element, value }: &ElementStore) -> Pp {
    if op.want() != Want::Void {
        return by_general_route!(element, Path => store::<Path, Any>);
    }
    by_route!(element, Path => by_mode!(value, [Stack], Source => store::<Path, Source>))
}

/// `( value? start? subscript? -- value? )`
#[inline(never)]
fn store<R: Route, Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let fields @ ElementStore { element: path, value } = op.fields()?;
    let source = Source::read(vm, value, R::taken(path));
    if source.is_direct() && vm.stack.has_room(1) {
        let source = source.clone();
        if let Some(element) = R::content_mut(vm, path) {
            let old = std::mem::replace(element, source);
            let count = R::taken(path) + Source::taken(value);
            if R::IS_GENERAL && op.want() != Want::Void {
                let result = element.clone();
                discard_operands(vm, count);
                vm.stack.push_in_room(result);
            } else {
                pop_operands::<R>(vm, count);
            }
            return proceed_after_replacing(vm, op, old);
        }
        source.discard_shared();
    }
    if R::IS_GENERAL { slow_path(vm, op, fields, store_slow_path) } else { store::<R::General, Any>(vm, op) }
}

fn store_slow_path(vm: &mut Machine, op: OpRef, store: &ElementStore) -> Flow<()> {
    let (container, subscript) = follow(vm, &store.element)?;
    let value = vm.operand_place(&store.value);
    let (value, floor) = (vm.fetch(value)?, released::length());
    container.store(vm, &subscript, value)?;
    destruction::drain(vm, floor)?;
    if op.want() == Want::Void {
        Ok(())
    } else {
        container.fetch(vm, &subscript).and_then(|stored| vm.give(op, stored))
    }
}

pub fn update_for(op: OpRef, ElementUpdate { element, operator, domain, .. }: &ElementUpdate) -> Pp {
    let hot = by_operation!(*operator, [Add, Subtract], Operator => Some(by_route!(element, Path => update::<Operator, Path, false> as Pp)), else None);
    match hot {
        Some(function) if !domain.integer && op.want() == Want::Void => function,
        _ => by_general_route!(element, Path => by_operation!(
            *operator,
            [Add, Subtract],
            Operator => if domain.integer { update::<Integral<Operator>, Path, true> } else { update::<Operator, Path, true> },
            else update::<Unspecialized, Path, true>
        )),
    }
}

/// `( start? subscript? value? -- result? )`
#[inline(never)]
fn update<Operator: Operation, R: Route, const MAY_BE_WANTED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let fields @ ElementUpdate { element: path, value, form, .. } = op.fields()?;
    let is_wanted = MAY_BE_WANTED && op.want() != Want::Void;
    let has_room = !is_wanted || vm.stack.has_room(1);
    // The route expects its own operands on top.
    let operand = if value.is_stack() { vm.stack.pop() } else { Any::read(vm, value, 0).clone() };
    if has_room && let Some(element) = R::content_mut(vm, path) {
        let old = if R::IS_GENERAL { value_before(fields, element) } else { &*element };
        if let Some(new) = Operator::apply(old, &operand) {
            let result = if is_wanted && *form == Update::Postfix { Plain::of(old).unwrap_or(new) } else { new };
            element.overwrite_plain(new.into());
            std::mem::forget(operand);
            pop_operands::<R>(vm, R::taken(path));
            if is_wanted {
                vm.stack.push_in_room(result.into());
            }
            return vm.proceed(op.next.get());
        }
        let is_settled = matches!(value, Operand::Stack | Operand::Constant(_)) || !numify::is_pending(&operand);
        if R::IS_GENERAL && !is_wanted && is_settled && update_fallback(op, fields, element, &operand) {
            operand.discard();
            discard_operands(vm, R::taken(path));
            return op.next.get();
        }
    }
    if value.is_stack() {
        vm.stack.push_in_room(operand)
    } else {
        operand.discard_shared()
    }
    if R::IS_GENERAL {
        slow_path(vm, op, fields, update_slow_path)
    } else {
        update::<Operator, R::General, MAY_BE_WANTED>(vm, op)
    }
}

/// Counting and summing start from nothing without a warning. Only `$element--` shows that it was undefined.
#[inline(always)]
pub fn starts_at_zero(update: &ElementUpdate) -> bool {
    update.operator == Binary::Add || update.operator == Binary::Subtract && update.form != Update::Postfix
}

#[inline(always)]
fn value_before<'a>(update: &ElementUpdate, element: &'a Value) -> &'a Value {
    if !element.is_defined() && starts_at_zero(update) { &Value::Int(0) } else { element }
}

#[inline(never)]
fn update_fallback(op: OpRef, update: &ElementUpdate, element: &mut Value, operand: &Value) -> bool {
    update.form == Update::Assigning
        && quiet_result(op, update.operator, update.domain, (value_before(update, element), operand))
            .map(|new| element.overwrite(new))
            .is_some()
}

fn update_slow_path(vm: &mut Machine, op: OpRef, update: &ElementUpdate) -> Flow<()> {
    let operand = operand_of(vm, op, 1, &update.value);
    let (container, subscript) = follow(vm, &update.element)?;
    let element = Value::Alias(container.place(vm, &subscript)?);
    let result = match update.form {
        Update::Assigning => operators::apply_binary(vm, op.original(), element, operand)?,
        Update::Prefix | Update::Postfix => assignment::step_place(vm, op.original(), element)?,
    };
    vm.give(op, result)
}

/// `( array value -- )`
pub fn push_one(vm: &mut Machine, op: OpRef) -> Next {
    if let [Value::ArrayRef(array), value] = vm.stack.top(2)
        && let value = vm.through(value)
        && value.is_direct()
        && array.plain_mut().map(|mut elements| elements.push(value.clone())).is_some()
    {
        discard_operands(vm, 2);
        return vm.proceed(op.next.get());
    }
    slow_path(vm, op, &(), |vm, _, ()| vm.apply(Function::List(lists::push), vm.stack.height() - 2, Want::Void))
}
