//! Functions on arrays, hashes and lists.

use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::magic::ScalarMagic;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arrays, convert, hashes, magic, operators, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Array, Hash, Marks, Str, Value};

fn array_argument<'a>(host: &mut dyn Host, arguments: &'a [Value]) -> Flow<&'a Array> {
    let Value::ArrayRef(array) = &arguments[0] else { fail!(host, "Not an ARRAY reference") };
    Ok(array)
}

pub fn push(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let array = array_argument(host, arguments)?;
    if arguments.len() == 1 && !array.header().has(Marks::MAGIC) {
        return new_length(host, array, want);
    }
    match arrays::hooks_for_change(host, array)? {
        Some(magic) => drop(magic.change(host, "PUSH", &arguments[1..], Want::Scalar)?),
        None => array.elements_mut().extend(arguments[1..].iter().cloned()),
    }
    new_length(host, array, want)
}

pub fn unshift(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let array = array_argument(host, arguments)?;
    match arrays::hooks_for_change(host, array)? {
        Some(magic) => drop(magic.change(host, "UNSHIFT", &arguments[1..], Want::Scalar)?),
        None => array.elements_mut().unshift(arguments[1..].iter().cloned()),
    }
    new_length(host, array, want)
}

/// A tied array is asked for its size only if the answer is wanted.
fn new_length(host: &mut dyn Host, array: &Array, want: Want) -> Flow<Vec<Value>> {
    arrays::check_parents(host, array)?;
    Ok(if want == Want::Void { Vec::new() } else { vec![arrays::length(host, array)?.into()] })
}

fn remove_end(host: &mut dyn Host, array: &Array, method: &str, take: fn(&Array) -> Option<Value>) -> Flow<Value> {
    match arrays::hooks_for_change(host, array)? {
        Some(magic) => Ok(magic.change(host, method, &[], Want::Scalar)?.pop().into()),
        None => scalars::fetch(host, &take(array).unwrap_or_default()),
    }
}

pub fn pop(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let array = array_argument(host, arguments)?;
    remove_end(host, array, "POP", |array| array.elements_mut().pop())
}

pub fn shift(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let array = array_argument(host, arguments)?;
    remove_end(host, array, "SHIFT", |array| array.elements_mut().shift())
}

pub fn splice(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let array = array_argument(host, arguments)?;
    if let Some(magic) = arrays::hooks_for_change(host, array)? {
        return magic.change(host, "SPLICE", &arguments[1..], want);
    }
    let offset = arguments.get(1).map_or(Ok(0), |offset| convert::integer(host, offset))?;
    let length = arguments.get(2).map(|length| convert::integer(host, length)).transpose()?;
    if offset > array.elements().count() as i64 && length.is_some() {
        warnings::warn(host, Category::Misc, "splice() offset past end of array")?;
    }
    let total = array.elements().count() as i64;
    let start = if offset < 0 { offset + total } else { offset.min(total) };
    if start < 0 {
        fail!(host, "Modification of non-creatable array value attempted, subscript {offset}");
    }
    let end = length.map_or(total, |length| if length < 0 { total + length } else { start.saturating_add(length) });
    let inserted = arguments.get(3..).unwrap_or_default().to_vec();
    let mut removed = array.elements_mut().splice(start as usize..end.clamp(start, total) as usize, inserted);
    scalars::fetch_all(host, &mut removed)?;
    arrays::check_parents(host, array)?;
    Ok(removed)
}

/// Makes `each` start over, and gives the size if it is wanted.
fn rewind_and_count(host: &mut dyn Host, container: &Value, want: Want) -> Flow<Vec<Value>> {
    let count = match container {
        Value::HashRef(hash) => {
            hashes::rewind(hash);
            if want == Want::Void { 0 } else { hashes::count(host, hash)? }
        }
        _ => {
            let array = array_argument(host, std::slice::from_ref(container))?;
            array.cursor(|cursor| cursor.set(0));
            arrays::length(host, array)?
        }
    };
    Ok(vec![count.into()])
}

pub fn keys(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    match (&arguments[0], want) {
        (Value::HashRef(hash), Want::List) => hashes::keys(host, hash),
        (array, Want::List) => {
            let count = convert::plain_number(&rewind_and_count(host, array, want)?[0]).clamped();
            Ok((0..count).map(Value::Int).collect())
        }
        (container, _) => rewind_and_count(host, container, want),
    }
}

/// The number of keys in a hash. Assigning to it makes room for that many.
struct KeyCount(Hash);

impl ScalarMagic for KeyCount {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        hashes::count(host, &self.0).map(Value::from)
    }

    fn set(&self, host: &mut dyn Host, count: Value) -> Flow<()> {
        let count = convert::integer(host, &count)?.max(0) as usize;
        errors::check_size(host, count, 2 * size_of::<Value>(), "hash extend")?;
        let mut table = self.0.table_unwatched();
        let more = count.saturating_sub(table.len());
        table.reserve(more);
        Ok(())
    }

    fn is_lvalue(&self) -> bool {
        true
    }
}

/// `keys`, where it may be assigned to.
pub fn keys_as_variable(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    match (&arguments[0], want) {
        (Value::HashRef(hash), Want::Scalar) => {
            hashes::rewind(hash);
            Ok(vec![Value::Alias(magic::cell(KeyCount(hash.clone())))])
        }
        _ => keys(host, arguments, want),
    }
}

pub fn values(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    match (&arguments[0], want) {
        (Value::HashRef(hash), Want::List) => hashes::values(host, hash),
        (container @ Value::ArrayRef(array), Want::List) => {
            rewind_and_count(host, container, want).and_then(|_| arrays::values(host, array))
        }
        (container, _) => rewind_and_count(host, container, want),
    }
}

/// `values`, for a loop or a call that may assign to them.
pub fn value_aliases(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    match (&arguments[0], want) {
        (Value::HashRef(hash), Want::List) => hashes::aliases(host, hash),
        (Value::ArrayRef(array), Want::List) => arrays::aliases(host, array),
        _ => values(host, arguments, want),
    }
}

pub fn each(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    if let Value::HashRef(hash) = &arguments[0] {
        let Some(key) = hashes::next_key(host, hash)? else { return Ok(Vec::new()) };
        let value = (want == Want::List).then(|| hashes::fetch(host, hash, &key)).transpose()?;
        return Ok(std::iter::once(key).chain(value).collect());
    }
    let array = array_argument(host, arguments)?;
    let index = array.cursor(|cursor| cursor.replace(cursor.get() + 1));
    if index >= arrays::length(host, array)? {
        array.cursor(|cursor| cursor.set(0));
        return Ok(Vec::new());
    }
    let value = (want == Want::List).then(|| arrays::fetch(host, array, index as i64)).transpose()?;
    Ok(std::iter::once(index.into()).chain(value).collect())
}

/// What `first .. last` counts through.
pub enum Sequence {
    Integers(std::ops::RangeInclusive<i64>),
    Strings(Vec<Value>),
}

pub fn sequence(host: &mut dyn Host, first: &Value, last: &Value) -> Flow<Sequence> {
    if !is_numeric_range(first, last) {
        let (first, last) = (convert::text(host, first)?, convert::text(host, last)?);
        return count_in_strings(host, first, &last).map(Sequence::Strings);
    }
    let mut end = |value| match convert::number(host, value)? {
        Number::Int(end) => Ok(end),
        Number::Float(end) if end.abs() < i64::MAX as f64 => Ok(end as i64),
        _ => fail!(host, "Range iterator outside integer range"),
    };
    Ok(Sequence::Integers(end(first)?..=end(last)?))
}

fn is_numeric_range(first: &Value, last: &Value) -> bool {
    let is_number = |value: &Value| {
        convert::is_numeric(value) || value.is_defined() && !matches!(value, Value::Str(_) | Value::Glob(_))
    };
    let is_padded = matches!(first, Value::Str(text) if text.len() > 1 && text.bytes()[0] == b'0');
    let starts_as_number =
        if first.is_defined() { convert::looks_like_number(first) && !is_padded } else { last.is_defined() };
    is_number(first) || is_number(last) || starts_as_number && (!last.is_defined() || convert::looks_like_number(last))
}

fn count_in_strings(host: &mut dyn Host, mut current: Str, last: &Str) -> Flow<Vec<Value>> {
    let mut items = Vec::new();
    while current.character_count() <= last.character_count() {
        items.push(current.clone().into());
        errors::check_size(host, items.len(), 64, "list extend")?;
        if current == *last || !operators::is_counter(current.bytes()) {
            break;
        }
        current = operators::next_counter(&current);
    }
    Ok(items)
}
