//! Building strings, and changing them in place.

use std::cell::Cell;

use smallvec::SmallVec;

use super::named;
use crate::machine::Machine;
use crate::optree::{Access, Concatenation, Detail, Flags, OpCode, OpRef};
use crate::runtime::peek;
use crate::runtime::perl::functions::strings;
use crate::runtime::perl::operators::{self, Binary, Domain};
use crate::runtime::perl::text::bit_vectors::{Element, ElementOf};
use crate::runtime::perl::{convert, magic, overload, scalars};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Str, Value};

/// The string in a plain variable, to be changed where it is.
#[inline]
pub fn string_in<'a>(vm: &'a mut Machine, place: &'a Value) -> Option<&'a mut Str> {
    let content = match place {
        Value::Slot(height) => peek::content_mut(vm, |vm| vm.stack.all_mut().get_mut(*height))?,
        Value::Alias(cell) => peek::scalar_mut(vm, cell)?,
        _ => return None,
    };
    if let Value::Str(text) = content { Some(text) } else { None }
}

/// `$variable .= operand`
pub fn append(vm: &mut Machine, variable: &Value, operand: Value) -> Flow<()> {
    let is_bytes = vm.site().has(Hints::BYTES);
    let is_plain = !is_bytes && string_in(vm, variable).is_some();
    let old = if is_plain { None } else { Some(vm.fetch_place(variable)?) };
    let operand = vm.fetch(operand)?;
    if is_plain && string_in(vm, variable).is_some_and(|text| convert::append_simple(text, &operand)) {
        return Ok(());
    }
    let old = old.map_or_else(|| vm.fetch_place(variable), Ok)?;
    // A match position survives an append.
    let cell = vm.cell_if_shared(variable);
    let position = cell.as_ref().and_then(|cell| cell.position());
    let new = operators::assigning(vm, Binary::Concat, Domain::default(), &old, &operand)?;
    drop(old);
    vm.store(variable, new)?;
    cell.inspect(|cell| cell.set_position(position));
    Ok(())
}

/// `( operands -- string )`. With an assignment folded in, the variable is a further operand, or the op's target.
pub fn multi_concat(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Detail::Concatenation(layout) = op.detail.get() else { return Ok(()) };
    let (is_stacked, appends) = (op.has(Flags::STACKED), op.has(Flags::APPEND));
    let assigned = (is_stacked && !appends).then(|| vm.stack.pop());
    let joined = concatenate(vm, layout)?;
    let variable = match assigned {
        Some(variable) => variable,
        None if is_stacked || op.has(Flags::TARGET) => vm.operand_place(&op.folded().target),
        None => return vm.give(op, joined),
    };
    if appends { append(vm, &variable, joined) } else { vm.store(&variable, joined) }?;
    vm.push_if_wanted(op, variable);
    Ok(())
}

fn concatenate(vm: &mut Machine, layout: &Concatenation) -> Flow<Value> {
    let operands: SmallVec<[Value; 8]> = vm.take_values(vm.stack.height() + 1 - layout.segments.len())?;
    let is_overloaded = operands.iter().any(|operand| operand.referent().is_some_and(overload::may_apply));
    if is_overloaded
        || vm.site().has(Hints::BYTES)
        || layout.segments.iter().all(Option::is_none) && operands.len() == 1
    {
        return concatenate_pairwise(vm, layout, operands);
    }
    let size = |operand: &Value| if let Value::Str(text) = operand { text.len() } else { 12 };
    let mut joined = Str::with_capacity(layout.length + operands.iter().map(size).sum::<usize>());
    for (index, segment) in layout.segments.iter().enumerate() {
        segment.iter().for_each(|segment| joined.push(segment));
        operands.get(index).map_or(Ok(()), |operand| convert::append(vm, &mut joined, operand))?;
    }
    Ok(joined.into())
}

/// One `.` at a time, as an overloaded operand expects.
fn concatenate_pairwise(vm: &mut Machine, layout: &Concatenation, operands: SmallVec<[Value; 8]>) -> Flow<Value> {
    let mut operands = operands.into_iter();
    let mut parts = layout.segments.iter().flat_map(|segment| segment.iter().map(Value::from).chain(operands.next()));
    let mut joined: Value = parts.next().into();
    for part in parts {
        joined = operators::binary(vm, Binary::Concat, Domain::default(), &joined, &part)?;
    }
    Ok(joined)
}

/// `( variables -- result )`: `chop` and `chomp`.
pub fn trim(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let start = named::arguments_start(vm, op);
    let separator = vm.globals.input_separator.scalar();
    let separator = scalars::get(vm, &separator)?;
    let (mut count, mut last) = (0, None);
    for variable in vm.stack.take_above::<SmallVec<[Value; 2]>>(start) {
        if matches!(op.code(), OpCode::Chop | OpCode::ScalarChop) {
            let cell = vm.cell(variable);
            last = Some(strings::chop(vm, &cell)?);
        } else if let Some(text) = string_in(vm, &variable).filter(|text| !text.is_wide()) {
            let removed = strings::chomped_length(text, &separator);
            text.truncate(text.len() - removed);
            count += removed;
        } else {
            let cell = vm.cell(variable);
            count += strings::chomp(vm, &cell, &separator)?;
        }
    }
    vm.give(
        op,
        if matches!(op.code(), OpCode::Chop | OpCode::ScalarChop) {
            last.unwrap_or_else(|| "".into())
        } else {
            count.into()
        },
    )
}

/// `( string offset length? replacement? -- part )`. The part is a variable if the op is assigned to.
pub fn substr(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let start = vm.stack.height() - op.arity();
    let is_variable = match op.access() {
        Access::Argument => op.arity() < 4 && !vm.site().has(Hints::BYTES) && !vm.stack.all()[start].is_direct(),
        access => access == Access::Modify,
    };
    if op.arity() == 4 || is_variable {
        let string = std::mem::take(&mut vm.stack.all_mut()[start]);
        vm.stack.all_mut()[start] = Value::ScalarRef(vm.cell(string));
    }
    if !is_variable {
        return named::call_scalar(vm, op, strings::substr);
    }
    let arguments: SmallVec<[Value; 4]> = vm.take_values(start)?;
    let (bounds, Value::ScalarRef(string)) = (strings::bounds(vm, &arguments)?, &arguments[0]) else { return Ok(()) };
    vm.give(op, Value::Alias(magic::cell(strings::Substring { string: string.clone(), bounds: Cell::new(bounds) })))
}

/// `( string index bits -- element )`. The element is a variable if the op is assigned to.
pub fn vec(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let ((index, bits), string) = (vm.pop_pair()?, vm.stack.pop());
    let element = Element::new(vm, &index, &bits)?;
    let result = match op.access() {
        Access::Read => vm.fetch(string).and_then(|string| element.read(vm, &string))?,
        _ => Value::Alias(magic::cell(ElementOf(vm.cell(string), element))),
    };
    vm.give(op, result)
}
