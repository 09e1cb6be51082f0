//! Unary and binary operators.

use super::strings;
use crate::machine::Machine;
use crate::optree::perl::operator;
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::operators::{self, Binary};
use crate::runtime::perl::{convert, errors, functions};
use crate::runtime::{Flow, Want};
use crate::value::{Str, Value};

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
        let given = [as_argument(vm, &left, &values.0), as_argument(vm, &right, &values.1)];
        let result = operators::binary_on_variables(vm, operator, domain, [&values.0, &values.1], given)?;
        if let Some(floats) = numify::by_operator(operator, domain, &values.0, &values.1) {
            vm.numify(&left, floats);
            vm.numify(&right, floats);
        }
        return Ok(result);
    }
    if operator == Binary::Concat {
        return strings::append(vm, &left, right).map(|()| left);
    }
    let (old, operand) = (vm.fetch_place(&left)?, vm.fetch_place(&right)?);
    let new = operators::assigning(vm, operator, domain, &old, &operand)?;
    numify::by_operator(operator, domain, &old, &operand).inspect(|floats| vm.numify(&right, *floats));
    drop(old);
    vm.store(&left, new).map(|()| left)
}

/// What an overloaded operator gets for an operand: the variable itself, unless reading that again would run code.
fn as_argument<'a>(vm: &Machine, place: &'a Value, value: &'a Value) -> &'a Value {
    if vm.through(place).is_direct() { place } else { value }
}

/// `( operand -- result )`
pub fn unary(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let place = vm.stack.pop();
    let operand = vm.fetch_place(&place)?;
    if op.is(OpCode::Complement) && op.has(Flags::NUMERIC) {
        vm.numify(&place, WholeFloat::BecomesInteger);
    }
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

/// `( left right -- truth )`, or `( variable right -- variable )` in the assigning form.
pub fn exclusive_or(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let place = vm.stack.peek(1).clone();
    let (left, right) = vm.pop_pair()?;
    let differ = convert::truth(vm, &left)? != convert::truth(vm, &right)?;
    if !op.has(Flags::STACKED) {
        return vm.give(op, differ);
    }
    vm.store(&place, differ.into())?;
    vm.give(op, place)
}

/// `( mark separator list -- string )`. Each variable is read in its turn, after any code that an earlier one ran.
pub fn join(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    let places: Vec<Value> = vm.stack.take_above(mark);
    let Some((separator, items)) = places.split_first() else { return vm.give(op, Str::default()) };
    let separator = vm.fetch_place(separator)?;
    let is_needed = items.len() > 1 || !separator.is_defined();
    let separator = if is_needed { convert::text(vm, &separator)? } else { Str::default() };
    let mut joined = Str::with_capacity(items.len() * (8 + separator.len()));
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            joined.push(&separator);
        }
        let item = vm.fetch_place(item)?;
        convert::append(vm, &mut joined, &item)?;
    }
    vm.give(op, joined)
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
