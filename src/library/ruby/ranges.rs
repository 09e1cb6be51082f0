//! Making a range, and asking what it covers.

use std::cmp::Ordering;

use crate::runtime::Flow;
use crate::runtime::ruby::{Bounds, Receiver, Ruby, arithmetic, methods, raise};
use crate::value::Value;
use crate::value::ruby::sym;

impl Receiver<'_> for Bounds {
    fn of(value: &Value) -> Option<Bounds> {
        Bounds::of(value)
    }
}

methods! { RANGE = |ruby, range: Bounds, call|
    "begin" () => range.first;
    "end" () => range.last;
    "exclude_end?" () => range.is_exclusive;
    // Gives nil unless both ends are small integers.
    "__integers" () => match (range.first, range.last) {
        (Value::Int(first), Value::Int(last)) => {
            let count =
                (i128::from(last) - i128::from(first) + i128::from(!range.is_exclusive)).clamp(0, i64::MAX.into());
            let count = ruby.check_size(count as usize, size_of::<Value>())? as i64;
            Some((0..count).map(|offset| first + offset).collect::<Vec<_>>())
        }
        _ => None,
    };
    "=== __covers?" (value: &Value) => covers(ruby, &range, value)?;
}

pub(super) fn new(ruby: &mut Ruby, first: &Value, last: &Value, is_exclusive: bool) -> Flow<Value> {
    if !first.is_nil() && !last.is_nil() && order(ruby, first, last)?.is_none() {
        raise!(ruby, Argument, "bad value for range");
    }
    Ok(ruby.new_range(ruby.core.range, [first.clone(), last.clone(), is_exclusive.into()]).frozen())
}

fn order(ruby: &mut Ruby, left: &Value, right: &Value) -> Flow<Option<Ordering>> {
    if let Some(order) = arithmetic::simple_order(left, right) {
        return Ok(Some(order));
    }
    match ruby.try_send(left, sym!("<=>"), std::slice::from_ref(right))? {
        None | Some(Value::Undef) => Ok(None),
        Some(answer) => ruby.read_order(&answer, left, right).map(Some),
    }
}

fn covers(ruby: &mut Ruby, range: &Bounds, value: &Value) -> Flow<bool> {
    let is_before_end = if range.is_exclusive { Ordering::is_lt } else { Ordering::is_le };
    Ok((range.first.is_nil() || order(ruby, &range.first, value)?.is_some_and(Ordering::is_le))
        && (range.last.is_nil() || order(ruby, value, &range.last)?.is_some_and(is_before_end)))
}
