//! Sorting, and finding the least or the greatest.

use std::cmp::Ordering;

use crate::runtime::ruby::{Call, Outcome, Ruby, methods, raise};
use crate::runtime::{Flow, sorting};
use crate::value::ruby::{MethodBody, Symbol, sym};
use crate::value::{Array, Value};

// `[a, b].max` and `.min`, which need no array.
methods! { SUPPORT = |ruby, support: &Value, call|
    "max_of" (items: &[Value]) => extreme_of_literal(ruby, items, sym!("max"), Ordering::Greater)?;
    "min_of" (items: &[Value]) => extreme_of_literal(ruby, items, sym!("min"), Ordering::Less)?;
}

/// As in CRuby, `<=>` here gets the new item first.
#[inline]
fn extreme_of_literal(ruby: &mut Ruby, items: &[Value], name: Symbol, wanted: Ordering) -> Flow<Value> {
    match ruby.core.array.find_refined_method(name, ruby.host.context_of_caller().using) {
        Some(method) if matches!(method.body, MethodBody::Native(_)) && method.name == name => {}
        Some(method) => return ruby.host.call_method(method, &Call::on(&items.to_vec().into_value(), &[])),
        None => return ruby.send(&items.to_vec().into_value(), name, &[]),
    }
    let Some((first, others)) = items.split_first() else { return Ok(Value::Undef) };
    others.iter().try_fold(first, |best, item| Ok(if ruby.order(item, best)? == wanted { item } else { best })).cloned()
}

#[inline]
fn order(ruby: &mut Ruby, left: &Value, right: &Value, block: &Value) -> Flow<Ordering> {
    if block.is_nil() {
        return ruby.order(left, right);
    }
    let answer = ruby.yield_to(block, &[left.clone(), right.clone()])?;
    ruby.read_order(&answer, left, right)
}

fn integer(value: &Value) -> Option<i64> {
    if let Value::Int(number) = value { Some(*number) } else { None }
}

fn arrange(items: &[Value], indexes: impl IntoIterator<Item = usize>) -> Vec<Value> {
    indexes.into_iter().filter_map(|index| items.get(index).cloned()).collect()
}

pub fn sorted(ruby: &mut Ruby, mut items: Vec<Value>, block: &Value) -> Flow<Vec<Value>> {
    if block.is_nil() && !ruby.has_redefined_operator.get() && items.iter().all(|item| integer(item).is_some()) {
        items.sort_unstable_by_key(integer);
        return Ok(items);
    }
    let indexes = sorting::order(items.len(), |left, right| {
        order(ruby, &items[left], &items[right], block).map(Ordering::is_gt)
    })?;
    Ok(arrange(&items, indexes))
}

pub fn by_keys(ruby: &mut Ruby, items: &[Value], keys: &[Value]) -> Flow<Vec<Value>> {
    if let Some(mut numbered) =
        keys.iter().zip(0..).map(|(key, index)| Some((integer(key)?, index))).collect::<Option<Vec<_>>>()
    {
        numbered.sort_unstable();
        return Ok(arrange(items, numbered.into_iter().map(|(_, index)| index)));
    }
    sorting::order(keys.len(), |left, right| ruby.order(&keys[left], &keys[right]).map(Ordering::is_gt))
        .map(|indexes| arrange(items, indexes))
}

/// `min` and `max`: the item that is `wanted` of all others, or an array of so many such.
pub fn extreme(ruby: &mut Ruby, call: &Call, array: &Array, wanted: Ordering) -> Flow<Value> {
    if let Some(count) = call.arguments.first().filter(|count| !count.is_nil()) {
        let (count, mut items) = (ruby.integer(count)?, sorted(ruby, array.to_vec(), call.block)?);
        if count < 0 {
            raise!(ruby, Argument, "negative size ({count})");
        }
        if wanted.is_gt() {
            items.reverse();
        }
        items.truncate(count as usize);
        return Ok(items.into_value());
    }
    let choose = if wanted.is_gt() { i64::max } else { i64::min };
    let is_plain = !call.has_block() && !ruby.has_redefined_operator.get();
    let first = if is_plain { array.elements().first().and_then(integer) } else { None };
    if let Some(best) =
        first.and_then(|first| array.elements().iter().try_fold(first, |best, item| Some(choose(best, integer(item)?))))
    {
        return Ok(best.into());
    }
    let mut items = array.items();
    let first = items.next().unwrap_or_default();
    items.try_fold(first, |best, item| {
        // A block gets the new item first, and `<=>` gets it second.
        let found =
            if call.has_block() { order(ruby, &item, &best, call.block)? } else { ruby.order(&best, &item)?.reverse() };
        Ok(if found == wanted { item } else { best })
    })
}
