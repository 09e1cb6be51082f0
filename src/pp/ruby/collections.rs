//! The `opt_` ops on arrays, hashes and strings.

use std::cell::RefMut;

use super::give;
use super::operands::{self, Any, Mode, by_mode, deliver};
use super::operators::{ask, operate, send_operator};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::ruby::{Operation, Operator};
use crate::optree::{OpRef, Operand};
use crate::pp::operands::Addressing;
use crate::runtime::Want;
use crate::runtime::peek;
use crate::runtime::ruby::arithmetic::ShiftLeft;
use crate::value::{Array, Header, Marks, Value};

/// The function for an operator whose operands are not known to be numbers.
pub fn function_for(op: OpRef, operands: &Operation) -> Pp {
    use Operator::*;
    let is_void = op.want() == Want::Void;
    match operands.operator {
        Element if is_void && operands.target.is_stack() => any_element,
        Element => {
            by_mode!(operands.left, [Stack, Local], Left => by_mode!(operands.right, [Stack, Local, Constant], Right => {
                by_mode!(operands.target, [Stack, Local], Target => array_element::<Left, Right, Target>)
            }))
        }
        Store if is_void => by_mode!(operands.left, [Local], Left => by_mode!(operands.right, [Local], Right => {
            by_mode!(operands.value, [Stack, Local], Source => store_in_array::<Left, Right, Source>)
        })),
        Store => store,
        ShiftLeft if is_void => {
            by_mode!(operands.left, [Local], Left => by_mode!(operands.right, [Stack, Local], Right => append_to_array::<Left, Right>))
        }
        ShiftLeft => append,
        Length | Size if is_void => any_length,
        Length | Size => by_mode!(operands.left, [Local], Source => array_length::<Source>),
        Equal | NotEqual | CaseEqual | IsEmpty | IsNil | Not => ask,
        Plus | Minus | Multiply | Divide | Modulo | And | Or | Xor | ShiftRight => send_operator,
        Less | LessEqual | Greater | GreaterEqual => send_operator,
    }
}

#[inline(always)]
fn is_ordinary(header: &Header) -> bool {
    !header.has(Marks::SHADOWED | Marks::SHARING)
}

/// Whether the container takes `value` without a word to the collector.
#[inline(always)]
pub fn accepts(header: &Header, held_as: &Operand, value: &Value) -> bool {
    // Nothing leads back to what only the frame holds. If the frame's locals have moved, they are a suspect already.
    let is_alone = || header.count() == 1 && held_as.field().is_none();
    !header.has(Marks::SHADOWED | Marks::SHARING | Marks::READ_ONLY)
        && !matches!(value, Value::Missing)
        && value.container().is_none_or(|held| header.has(Marks::SUSPECT) || is_alone() && !std::ptr::eq(held, header))
}

/// The operand, if it is an ordinary array that can be dropped without freeing it.
#[inline(always)]
fn shared_array<'a, Source: Mode>(vm: &'a Machine, operand: &Operand, depth: usize) -> Option<&'a Array> {
    let value @ Value::ArrayRef(array) = Source::read(vm, operand, depth) else { return None };
    (is_ordinary(array.header()) && Source::is_shared(operand, value)).then_some(array)
}

#[inline(always)]
pub fn length_of(value: &Value) -> Option<usize> {
    match value {
        Value::ArrayRef(array) if is_ordinary(array.header()) => Some(array.elements.borrow().count()),
        Value::Text(text) if is_ordinary(text.header()) && text.is_narrow() => Some(text.byte_count()),
        Value::Map(map) if is_ordinary(map.header()) => Some(map.count()),
        _ => None,
    }
}

/// `( collection? -- length )`
fn array_length<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Operation { left: operand, .. } = op.fields()?;
    let Some(array) = shared_array::<Source>(vm, operand, 0) else { return any_length(vm, op) };
    let length = peek::inside(vm, &array.elements).count();
    Source::release(vm, operand);
    vm.stack.push_in_room(Value::Int(length as i64));
    vm.proceed(op.next.get())
}

#[inline(never)]
fn any_length(vm: &mut Machine, op: OpRef) -> Next {
    let Some(length) = length_of(Any::read(vm, &op.fields::<Operation>()?.left, 0)) else {
        return send_operator(vm, op);
    };
    operands::discard(vm, op.arity());
    give(vm, op, Value::Int(length as i64))
}

#[inline(always)]
fn from_start(index: i64, count: usize) -> usize {
    if index < 0 { count.wrapping_add_signed(index as isize) } else { index as usize }
}

/// `( collection? key? -- element? )`
fn array_element<Left: Mode, Right: Mode, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Operation { left, right, target, .. } = op.fields()?;
    let is_free = Target::taken(target) == 1 || !Target::read(vm, target, 0).is_last_owner();
    let (Some(array), &Value::Int(index), true) =
        (shared_array::<Left>(vm, left, Right::taken(right)), Right::read(vm, right, 0), is_free)
    else {
        return any_element(vm, op);
    };
    let Some(found) = peek::inside(vm, &array.elements).get(index as usize) else {
        return any_element(vm, op);
    };
    let found = found.clone();
    operands::forget(vm, Right::taken(right));
    Left::release(vm, left);
    if Target::taken(target) == 1 {
        vm.stack.push_in_room(found);
    } else {
        std::mem::replace(vm.stack.local_mut(target.local_slot()?), found).discard_shared();
    }
    vm.proceed(op.next.get())
}

#[inline(never)]
fn any_element(vm: &mut Machine, op: OpRef) -> Next {
    let Operation { left, right, target, .. } = op.fields()?;
    let found = match (Any::read(vm, left, Any::taken(right)), Any::read(vm, right, 0)) {
        (Value::ArrayRef(array), &Value::Int(index)) if is_ordinary(array.header()) => {
            let elements = peek::inside(vm, &array.elements);
            elements.at(from_start(index, elements.count())).unwrap_or(Value::UNDEF)
        }
        (Value::Map(map), key)
            if is_ordinary(map.header())
                && let Some(found) = entry(vm, map, key) =>
        {
            found
        }
        _ => return send_operator(vm, op),
    };
    let found = found.clone();
    operands::discard(vm, op.arity());
    deliver(vm, op, target, found)
}

#[inline(always)]
pub fn entry<'a>(vm: &'a Machine, map: &'a crate::value::ruby::Map, key: &Value) -> Option<&'a Value> {
    match map.locate_simple(key)?.1 {
        Some(position) => peek::inside(vm, &map.table).at(position),
        None => (!map.default_is_proc.get()).then(|| peek::inside(vm, &map.default)),
    }
}

/// `( array? index? value? -- )`
fn store_in_array<Left: Mode, Right: Mode, Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Operation { left, right, value: source, .. } = op.fields()?;
    let (value, above) = (Source::read(vm, source, 0), Source::taken(source));
    if let (Some(array), &Value::Int(index)) =
        (shared_array::<Left>(vm, left, above + Right::taken(right)), Right::read(vm, right, above))
        && accepts(array.header(), left, value)
        && replace_shared(array, index as usize, value).is_some()
    {
        Source::release(vm, source);
        operands::forget(vm, Right::taken(right));
        Left::release(vm, left);
        return vm.proceed(op.next.get());
    }
    store(vm, op)
}

/// Overwrites an element that exists, unless that would free it.
#[inline(always)]
fn replace_shared(array: &crate::value::Array, index: usize, value: &Value) -> Option<()> {
    let mut elements = array.elements.try_borrow_mut().ok()?;
    let place = elements.get_mut(index).filter(|old| !old.is_last_owner())?;
    std::mem::replace(place, value.clone()).discard_shared();
    Some(())
}

/// `( array? value? -- )`
fn append_to_array<Left: Mode, Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let Operation { left, right, .. } = op.fields()?;
    let value = Right::read(vm, right, 0);
    let array = shared_array::<Left>(vm, left, Right::taken(right));
    let Some(array) =
        array.filter(|array| accepts(array.header(), left, value) && !matches!(right, Operand::Literal(_)))
    else {
        return append(vm, op);
    };
    array.elements.borrow_mut().push(value.clone());
    Right::release(vm, right);
    Left::release(vm, left);
    vm.proceed(op.next.get())
}

/// An element that exists, if it can be given `value` with no more than a write.
#[inline(always)]
pub fn place_for<'a>(
    collection: &'a Value,
    key: &Value,
    value: &Value,
    held_as: &Operand,
) -> Option<RefMut<'a, Value>> {
    match (collection, key) {
        (Value::ArrayRef(array), &Value::Int(index)) if accepts(array.header(), held_as, value) => {
            let elements = array.elements.try_borrow_mut().ok()?;
            RefMut::filter_map(elements, |elements| elements.at_mut(from_start(index, elements.count()))).ok()
        }
        (Value::Map(map), _) if accepts(map.header(), held_as, value) => {
            let position = map.locate_simple(key)?.1?;
            RefMut::filter_map(map.table.try_borrow_mut().ok()?, |table| table.at_mut(position)).ok()
        }
        _ => None,
    }
}

/// `( collection? key? value? -- value )`
#[inline(never)]
fn store(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Operation = op.fields()?;
    let (value, above) = (Any::read(vm, &operands.value, 0), Any::taken(&operands.value));
    let key = Any::read(vm, &operands.right, above);
    let collection = Any::read(vm, &operands.left, above + Any::taken(&operands.right));
    let replace = |mut place: RefMut<Value>| std::mem::replace(&mut *place, value.clone());
    let Some(old) = place_for(collection, key, value, &operands.left).map(replace) else {
        return send_operator(vm, op);
    };
    let result = value.clone();
    old.discard();
    operands::discard(vm, op.arity());
    give(vm, op, result)
}

/// `( left? right? -- result )`: `<<`.
#[inline(never)]
fn append(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &Operation = op.fields()?;
    let (left, right) = (Any::read(vm, &operands.left, Any::taken(&operands.right)), Any::read(vm, &operands.right, 0));
    match (left, right) {
        (Value::ArrayRef(array), _)
            if accepts(array.header(), &operands.left, right) && !matches!(operands.right, Operand::Literal(_)) =>
        {
            array.elements.borrow_mut().push(right.clone())
        }
        (Value::Text(text), Value::Text(addition))
            if accepts(text.header(), &operands.left, right)
                && addition.byte_count() < 1 << 20
                && text.append(&addition.encoded()).is_ok() => {}
        _ if op.want() == Want::Void => return send_operator(vm, op),
        _ => return operate::<ShiftLeft, Any, Any, operands::Stack>(vm, op),
    }
    let result = left.clone();
    operands::discard(vm, op.arity());
    give(vm, op, result)
}
