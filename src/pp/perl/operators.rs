//! Unary and binary operators.

use super::strings;
use crate::machine::Machine;
use crate::optree::perl::operator;
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::perl::operators::{self, Binary};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, errors, functions, number};
use crate::runtime::{Flow, Want};
use crate::value::{Str, Value, peek};

/// `( left right -- result )`, or `( variable right -- variable )` in the assigning form.
pub fn binary(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (right, left) = (vm.stack.pop(), vm.stack.pop());
    let result = apply_binary(vm, op, left, right)?;
    vm.give(op, result)
}

/// Applies the operator of `op` to two operands that have not been fetched yet.
pub fn apply_binary(vm: &mut Machine, op: OpRef, left: Value, right: Value) -> Flow<Value> {
    let (operator, domain) = (operator::binary(op.code()).unwrap_or(Binary::Concat), operator::domain(op));
    if !op.has(Flags::STACKED) {
        let values = (vm.fetch_place(&left)?, vm.fetch_place(&right)?);
        let result = operators::binary(vm, operator, domain, &values.0, &values.1)?;
        if matches!(operator, Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide)
            || operator.three_way() == Some(Binary::Compare)
        {
            // Fusion may copy a variable that only comes out of an expression, so that one is never told.
            let is_named = |index| op.kids().get(index).is_some_and(|kid: &OpRef| kid.unwrapped().is(OpCode::PadSv));
            for (index, place, value) in [(0, &left, &values.0), (1, &right, &values.1)] {
                if matches!(value, Value::Str(_)) && is_named(index) {
                    note_as_number(vm, place, value);
                }
            }
        }
        return Ok(result);
    }
    if operator == Binary::Concat {
        return strings::append(vm, &left, right).map(|()| left);
    }
    let (old, right) = (vm.fetch_place(&left)?, vm.fetch(right)?);
    let new = operators::assigning(vm, operator, domain, &old, &right)?;
    drop(old);
    vm.store(&left, new).map(|()| left)
}

/// A variable keeps the number that was read from a string that is not one, so that it warns only once.
#[inline]
fn note_as_number(vm: &mut Machine, place: &Value, value: &Value) {
    if let (Value::Str(text), Value::Slot(index)) = (value, place)
        && !text.bytes().last().is_some_and(u8::is_ascii_digit)
        && let (number, false) = number::parse(text.bytes())
        && warnings::is_enabled(vm, Category::Numeric)
        && let Some(content) = peek::content_mut(&mut vm.stack.all_mut()[*index])
        && matches!(content, Value::Str(current) if current.is(text))
    {
        *content = Value::dual(number.into(), text.clone());
    }
}

/// `( operand -- result )`
pub fn unary(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operand = vm.pop_value()?;
    let result = match op.code() {
        OpCode::Negate => operators::negate(vm, operator::domain(op), &operand)?,
        OpCode::Complement => operators::complement(vm, operator::domain(op), &operand)?,
        OpCode::StringComplement => operators::string_complement(vm, &operand)?,
        OpCode::Not => operators::not(vm, &operand)?,
        OpCode::Stringify => convert::text(vm, &operand)?.into(),
        _ => operand.is_defined().into(),
    };
    vm.give(op, result)
}

/// `( left right -- truth )`
pub fn smart_match(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (left, right) = vm.pop_pair()?;
    vm.require_file(&"CORE/SmartMatch.pm".into())?;
    let glob = vm.symbols.global("CORE::SmartMatch::match");
    let code = vm.symbols.declare(&glob);
    let result = crate::runtime::Host::call_scalar(vm, &code, &[left, right])?;
    vm.give(op, result)
}

/// `( left right -- truth )`
pub fn exclusive_or(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (left, right) = vm.pop_pair()?;
    let differ = convert::truth(vm, &left)? != convert::truth(vm, &right)?;
    vm.give(op, differ)
}

/// `( mark list count -- list )`. Outside list context it repeats the last item, as a string.
pub fn repeat_list(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (count, mark) = (vm.pop_value()?, vm.pop_mark());
    let mut items: Vec<Value> = if op.access() != Access::Read && vm.want(op) == Want::List {
        vm.take_places(mark)
    } else {
        vm.take_values(mark)?
    };
    if vm.want(op) != Want::List {
        let repeated = operators::binary(vm, Binary::Repeat, operator::domain(op), &items.pop().into(), &count)?;
        return vm.give(op, repeated);
    }
    let count = if items.is_empty() { 0 } else { operators::repeat_count(vm, &count)? };
    errors::check_size(vm, count, items.len() * size_of::<Value>(), "list extend")?;
    vm.give_list(op, (0..count).flat_map(|_| items.iter().cloned()))
}

/// `( mark list -- list )`. In scalar context it reverses the characters of the joined list, or of `$_`.
pub fn reverse(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    if vm.want(op) == Want::List {
        vm.stack.all_mut()[mark..].reverse();
        return Ok(());
    }
    let mut items: smallvec::SmallVec<[Value; 2]> = vm.take_values(mark)?;
    if op.items().is_empty() {
        items.push(Value::Alias(vm.globals.topic.scalar()));
    }
    let joined = convert::join(vm, &Str::default(), &items)?;
    vm.give(op, functions::strings::reversed(&joined))
}
