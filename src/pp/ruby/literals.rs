//! Making strings, arrays and hashes.

use super::give;
use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::runtime::Flow;
use crate::runtime::ruby::Outcome;
use crate::value::Marks;
use crate::value::ruby::Map;
use crate::value::ruby::MapKey;
use crate::value::ruby::{Encoded, Encoding};
use crate::value::{Array, Value};

/// `( -- string )`: a new string, which shares the literal's bytes until it changes.
pub fn put_string(vm: &mut Machine, op: OpRef) -> Next {
    let Value::Text(literal) = op.constant()? else { return None };
    give(vm, op, literal.copy().into())
}

/// Whether `concatstrings` can take the value as it is.
fn is_piece(value: &Value) -> bool {
    matches!(value, Value::Text(_) | Value::Int(_) | Value::Symbol(_))
}

/// `( value -- piece )`
pub fn to_string(vm: &mut Machine, _: OpRef) -> Flow<()> {
    if !matches!(vm.stack.peek(0), Value::Text(_))
        && (!is_piece(vm.stack.peek(0)) || vm.ruby_state().has_redefined_to_s.get())
    {
        let value = vm.stack.pop();
        let text = vm.ruby().interpolated(&value)?;
        vm.stack.push(text.into_value());
    }
    Ok(())
}

/// `( pieces -- string )`
pub fn concatenate(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let bottom = vm.stack.height() - op.arity();
    let pieces = &vm.stack.all()[bottom..];
    let size = pieces.iter().map(|piece| if let Value::Text(text) = piece { text.byte_count() } else { 8 }).sum();
    // In a source that is not UTF-8, the first piece is an empty literal, which gives the encoding.
    let encoding = match pieces {
        [Value::Text(first), ..] if first.byte_count() == 0 && first.header().has(Marks::READ_ONLY) => first.encoding(),
        _ => Encoding::UTF_8,
    };
    let mut joined = Encoded::with_capacity(vm.ruby().check_size(size, 1)?, encoding);
    let outcome = vm.stack.all()[bottom..].iter().try_for_each(|piece| match piece {
        Value::Text(text) => joined.push(&text.encoded()),
        Value::Symbol(symbol) if !symbol.name().is_ascii() => joined.push(&symbol.encoded()),
        _ => {
            match piece {
                Value::Int(number) => joined.push_bytes(itoa::Buffer::new().format(*number).as_bytes()),
                Value::Symbol(symbol) => joined.push_bytes(symbol.name().as_bytes()),
                _ => {}
            }
            Ok(())
        }
    });
    outcome.map_err(|mismatch| vm.ruby().mismatch(mismatch))?;
    vm.stack.truncate(bottom);
    vm.push_if_wanted(op, joined.into_value());
    Ok(())
}

/// `( items -- array )`
pub fn new_array(vm: &mut Machine, op: OpRef) -> Next {
    let array = Array::holding(vm.stack.take_above(vm.stack.height() - op.arity()));
    give(vm, op, array.into())
}

/// `( keys and values -- hash )`
pub fn new_hash(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (bottom, map) = (vm.stack.height() - op.arity(), Map::default());
    map.table.borrow_mut().reserve(op.arity() / 2);
    for at in (bottom..vm.stack.height()).step_by(2) {
        let [key, value] = [at, at + 1].map(|at| std::mem::take(&mut vm.stack.all_mut()[at]));
        match map.locate_simple(&key) {
            Some((hash, None)) if key.is_frozen() => map.table.borrow_mut().push(MapKey { value: key, hash }, value),
            _ => vm.ruby().insert(&map, &key, value)?,
        }
    }
    vm.stack.truncate(bottom);
    vm.push_if_wanted(op, map.into());
    Ok(())
}
