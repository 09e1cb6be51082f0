//! The methods that change an array.

use super::checked_count;
use crate::runtime::Flow;
use crate::runtime::ruby::{Bounds, Call, Outcome, Ruby, methods, raise, span_within};
use crate::value::{Array, Value};

methods! { CHANGING = |ruby, array: &Array, call|
    "<<" (item: &Value) => {
        ruby.before_storing(call.receiver, item)?;
        array.elements_mut().push(item.clone());
        call.receiver
    };
    "push append" (items: &[Value]) => before_adding(ruby, call, items)
        .map(|()| array.elements_mut().extend(items.iter().cloned()))
        .map(|()| call.receiver)?;
    "unshift prepend" (items: &[Value]) => before_adding(ruby, call, items)
        .map(|()| array.elements_mut().unshift(items.to_vec()))
        .map(|()| call.receiver)?;
    "pop" (count: Option<i64>) => match removable(ruby, call, array, count)? {
        Some(count) => remove(array, array.length() - count..array.length()),
        None => array.elements_mut().pop().into(),
    };
    "shift" (count: Option<i64>) => match removable(ruby, call, array, count)? {
        Some(count) => remove(array, 0..count),
        None => array.elements_mut().shift().into(),
    };
    "concat" (others: &[Value]) => {
        let items = others
            .iter()
            .map(|other| ruby.array(other).map(|other| other.to_vec()))
            .collect::<Flow<Vec<_>>>()?
            .concat();
        before_adding(ruby, call, &items)?;
        ruby.check_size(array.length() + items.len(), size_of::<Value>())?;
        array.elements_mut().extend(items);
        call.receiver
    };
    "replace initialize_copy __replace" (other: Array) => {
        let items = other.to_vec();
        before_adding(ruby, call, &items)?;
        array.elements_mut().replace(items);
        call.receiver
    };
    "__repeat" (count: i64, item: &Value) => {
        ruby.before_storing(call.receiver, item)?;
        let count = ruby.check_size(count.max(0) as usize, size_of::<Value>())?;
        array.elements_mut().replace(vec![item.clone(); count]);
call.receiver };
    "clear" () => ruby.check_frozen(call.receiver).map(|()| array.elements_mut().clear()).map(|()| call.receiver)?;
    "reverse!" () => ruby.check_frozen(call.receiver).map(|()| array.elements_mut().reverse()).map(|()| call.receiver)?;
    "[]=" (first: &Value, second: &Value, third: Option<&Value>) => {
        let value = third.unwrap_or(second);
        store(ruby, call, array, first, third.map(|_| second), value).map(|()| value)?
    };
    "insert" (index: i64, items: &[Value]) => {
        let start = if index < 0 { index + array.length() as i64 + 1 } else { index };
        if start < 0 {
            raise!(ruby, Index, "index {index} too small for array; minimum: -{}", array.length() + 1);
        }
        before_adding(ruby, call, items)?;
        if !items.is_empty() {
            splice(ruby, array, start as usize, 0, items.to_vec())?;
        }
        call.receiver
    };
    "delete" (unwanted: &Value) => match delete(ruby, call, array, unwanted)? {
        None if call.has_block() => ruby.yield_to(call.block, call.arguments)?,
        found => found.into(),
    };
    "delete_at" (index: i64) => ruby.check_frozen(call.receiver).map(|()| remove_one(array, index))?;
    "slice!" (first: &Value, length: Option<&Value>) => {
        ruby.check_frozen(call.receiver)?;
        match ruby.selection(first, length, array.length())? {
            Some((start, length)) => span_within(start, length, array.length()).map(|span| remove(array, span)),
            None => remove_one(array, ruby.integer(first)?),
        }
    };
}

fn before_adding(ruby: &mut Ruby, call: &Call, items: &[Value]) -> Flow<()> {
    ruby.before_storing(call.receiver, items.iter().find(|item| item.container().is_some()).unwrap_or(Value::UNDEF))
}

/// Gives the last of the elements that it has removed.
fn delete(ruby: &mut Ruby, call: &Call, array: &Array, unwanted: &Value) -> Flow<Option<Value>> {
    let Some(first) = super::position(ruby, array, unwanted)? else { return Ok(None) };
    let (mut found, mut kept) = (array.element(first), Vec::new());
    for item in (first + 1..).map_while(|index| array.element(index)) {
        if ruby.are_equal(&item, unwanted)? { found = Some(item) } else { kept.push(item) }
    }
    ruby.check_frozen(call.receiver)?;
    splice(ruby, array, first, usize::MAX, kept).map(|()| found)
}

fn removable(ruby: &mut Ruby, call: &Call, array: &Array, count: Option<i64>) -> Flow<Option<usize>> {
    ruby.check_frozen(call.receiver)?;
    count.map(|count| checked_count(ruby, count).map(|count| count.min(array.length()))).transpose()
}

fn remove(array: &Array, span: std::ops::Range<usize>) -> Value {
    array.elements_mut().splice(span, Vec::new()).into_value()
}

fn remove_one(array: &Array, index: i64) -> Option<Value> {
    let span = span_within(index, 1, array.length())?;
    array.elements_mut().splice(span, Vec::new()).pop()
}

fn splice(ruby: &mut Ruby, array: &Array, start: usize, length: usize, items: Vec<Value>) -> Flow<()> {
    ruby.pad(array, start)?;
    let end = array.length().min(start.saturating_add(length));
    array.elements_mut().splice(start..end, items);
    Ok(())
}

fn store(
    ruby: &mut Ruby,
    call: &Call,
    array: &Array,
    first: &Value,
    length: Option<&Value>,
    value: &Value,
) -> Flow<()> {
    ruby.before_storing(call.receiver, value)?;
    let Some((start, length)) = ruby.selection(first, length, array.length())? else {
        return ruby.integer(first).and_then(|index| ruby.store_element(array, index, value.clone()));
    };
    let items = ruby.try_array(value)?.map_or_else(|| vec![value.clone()], |items| items.to_vec());
    match if start < 0 { start + array.length() as i64 } else { start } {
        _ if length < 0 => raise!(ruby, Index, "negative length ({length})"),
        ..0 if Bounds::of(first).is_some() => raise!(ruby, Range, "{} out of range", ruby.inspected(first)?),
        ..0 => raise!(ruby, Index, "index {start} too small for array; minimum: -{}", array.length()),
        start => splice(ruby, array, start as usize, length as usize, items),
    }
}
