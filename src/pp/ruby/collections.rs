//! The `opt_` ops on arrays, hashes and strings.

use super::give;
use super::operands::{self, Any, Place, by_kind, deliver};
use super::operators::{ask, operate, send_operator};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{OpCode, OpRef};
use crate::runtime::Want;
use crate::runtime::ruby::arithmetic::ShiftLeft;
use crate::value::{Header, Marks, Value, peek};

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    let operands = op.operands.get();
    match op.code() {
        OptElement => {
            by_kind!(operands.left, [Stack, Local], Left => by_kind!(operands.right, [Stack, Local], Right => element::<Left, Right>))
        }
        OptStore => store,
        OptShiftLeft => append,
        OptLength | OptSize => by_kind!(operands.left, [Local], Source => length::<Source>),
        OptEqual | OptNotEqual | OptCaseEqual | OptIsEmpty | OptIsNil | OptNot => ask,
        _ => send_operator,
    }
}

#[inline(always)]
fn is_ordinary(header: &Header) -> bool {
    !header.has(Marks::SHADOWED)
}

/// Whether the container takes `value` without a word to the collector. An op that reads its own operand holds no
/// reference to it, so the count says nothing here.
#[inline(always)]
fn accepts(header: &Header, value: &Value) -> bool {
    !header.has(Marks::SHADOWED | Marks::READ_ONLY)
        && !matches!(value, Value::Missing)
        && (value.container().is_none() || header.has(Marks::SUSPECT))
}

#[inline(always)]
pub fn length_of(value: &Value) -> Option<usize> {
    match value {
        Value::ArrayRef(array) if is_ordinary(array.header()) => {
            Some(peek::inside(peek::stored_elements(array)).count())
        }
        Value::Text(text) if is_ordinary(text.header()) && text.is_narrow() => Some(text.byte_count()),
        Value::Map(map) if is_ordinary(map.header()) => Some(map.count()),
        _ => None,
    }
}

/// `( collection? -- length )`
fn length<Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = &op.operands.get().left;
    let Some(length) = length_of(Source::read(vm, operand, 0)) else { return send_operator(vm, op) };
    operands::discard(vm, Source::taken(operand));
    give(vm, op, Value::Int(length as i64))
}

#[inline(always)]
fn from_start(index: i64, count: usize) -> usize {
    if index < 0 { count.wrapping_add_signed(index as isize) } else { index as usize }
}

/// `( collection? key? -- element? )`
fn element<Left: Place, Right: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let key = Right::read(vm, &operands.right, 0);
    let found = match (Left::read(vm, &operands.left, Right::taken(&operands.right)), key) {
        (Value::ArrayRef(array), &Value::Int(index)) if is_ordinary(array.header()) => {
            let elements = peek::inside(peek::stored_elements(array));
            elements.at(from_start(index, elements.count())).unwrap_or(Value::UNDEF)
        }
        (Value::Map(map), _)
            if is_ordinary(map.header())
                && let Some(found) = entry(map, key) =>
        {
            found
        }
        _ => return send_operator(vm, op),
    };
    let found = found.clone();
    operands::discard(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    deliver(vm, op, found)
}

#[inline(never)]
fn entry<'a>(map: &'a crate::value::ruby::Map, key: &Value) -> Option<&'a Value> {
    match map.locate_simple(key)?.1 {
        Some(position) => peek::inside(&map.table).at(position),
        None => (!map.default_is_proc.get()).then(|| peek::inside(&map.default)),
    }
}

/// `( collection? key? value? -- value )`
fn store(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (value, above) = (Any::read(vm, &operands.third, 0), Any::taken(&operands.third));
    let key = Any::read(vm, &operands.right, above);
    let place = match (Any::read(vm, &operands.left, above + Any::taken(&operands.right)), key) {
        (Value::ArrayRef(array), &Value::Int(index)) if accepts(array.header(), value) => {
            let elements = peek::inside_mut(peek::stored_elements(array));
            elements.at_mut(from_start(index, elements.count()))
        }
        (Value::Map(map), _) if accepts(map.header(), value) => {
            map.locate_simple(key).and_then(|(_, position)| peek::inside_mut(&map.table).at_mut(position?))
        }
        _ => None,
    };
    let Some(place) = place else { return send_operator(vm, op) };
    let (result, old) = (value.clone(), std::mem::replace(place, value.clone()));
    old.discard();
    operands::discard(vm, op.arity());
    give(vm, op, result)
}

/// `( left? right? -- result )`: `<<`.
fn append(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (left, right) = (Any::read(vm, &operands.left, Any::taken(&operands.right)), Any::read(vm, &operands.right, 0));
    match (left, right) {
        (Value::ArrayRef(array), _)
            if accepts(array.header(), right) && !matches!(right, Value::Text(_) if right.is_frozen()) =>
        {
            peek::inside_mut(peek::stored_elements(array)).push(right.clone())
        }
        (Value::Text(text), Value::Text(addition))
            if accepts(text.header(), right) && addition.byte_count() < 1 << 20 =>
        {
            text.append(&addition.content())
        }
        _ if op.want() == Want::Void => return send_operator(vm, op),
        _ => return operate::<ShiftLeft, Any, Any, operands::Stack>(vm, op),
    }
    let result = left.clone();
    operands::discard(vm, op.arity());
    give(vm, op, result)
}
