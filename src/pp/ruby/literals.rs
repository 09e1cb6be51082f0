//! Making strings, arrays and hashes.

use smallvec::SmallVec;

use super::give;
use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::runtime::Flow;
use crate::runtime::ruby::Outcome;
use crate::value::ruby::Map;
use crate::value::{Array, Str, Value};

/// `( -- string )`: a new string, which shares the literal's bytes until it changes.
pub fn put_string(vm: &mut Machine, op: OpRef) -> Next {
    let Value::Text(literal) = op.constant()? else { return None };
    give(vm, op, literal.content().into_value())
}

/// Whether `concatstrings` can take the value as it is.
fn is_piece(value: &Value) -> bool {
    matches!(value, Value::Text(_) | Value::Int(_) | Value::Symbol(_))
}

/// `( value -- piece )`
pub fn to_string(vm: &mut Machine, _: OpRef) -> Flow<()> {
    if !is_piece(vm.stack.peek(0)) {
        let value = vm.stack.pop();
        let text = vm.ruby().text_of(&value)?;
        vm.stack.push(text.into_value());
    }
    Ok(())
}

/// `( pieces -- string )`
pub fn concatenate(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let bottom = vm.stack.height() - op.arity();
    let pieces = &vm.stack.all()[bottom..];
    let size = pieces.iter().map(|piece| if let Value::Text(text) = piece { text.byte_count() } else { 8 }).sum();
    let mut joined = Str::with_capacity(vm.ruby().check_size(size, 1)?);
    joined.set_wide(true);
    for piece in &vm.stack.all()[bottom..] {
        match piece {
            Value::Text(text) => {
                let content = text.content();
                joined.push_storage(content.bytes());
                joined.set_wide(joined.is_wide() && (content.is_wide() || text.is_ascii()));
            }
            Value::Int(number) => joined.push_storage(itoa::Buffer::new().format(*number).as_bytes()),
            Value::Symbol(symbol) => joined.push_storage(symbol.name().as_bytes()),
            _ => {}
        }
    }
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
    let (items, map): (SmallVec<[Value; 8]>, _) = (vm.stack.take_above(vm.stack.height() - op.arity()), Map::default());
    map.table.borrow_mut().reserve(items.len() / 2);
    items.chunks_exact(2).try_for_each(|pair| vm.ruby().insert(&map, &pair[0], pair[1].clone()))?;
    vm.push_if_wanted(op, map.into());
    Ok(())
}
