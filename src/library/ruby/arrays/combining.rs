//! The methods that make a new array out of others.

use crate::runtime::Flow;
use crate::runtime::ruby::arithmetic::{Multiply, Operation, Plus};
use crate::runtime::ruby::{Outcome, Ruby, methods, raise};
use crate::value::ruby::{Map, Symbol, sym};
use crate::value::{Array, Value};

methods! { COMBINING = |ruby, array: &Array, call|
    "+" (other: Array) => {
        ruby.check_size(array.length() + other.length(), size_of::<Value>())?;
        Array::holding([&array.elements()[..], &other.elements()[..]].concat())
    };
    "*" (factor: &Value) => match ruby.try_convert(factor, ruby.core.string, sym!("to_str"))? {
        Some(separator) => ruby.send(call.receiver, sym!("join"), &[separator])?,
        None => {
            let Ok(count) = usize::try_from(ruby.integer(factor)?) else { raise!(ruby, Argument, "negative argument") };
            let total = ruby.check_size(array.length().saturating_mul(count), size_of::<Value>())?;
            Array::holding(array.elements().iter().cycle().take(total).cloned().collect()).into()
        }
    };
    "-" (other: Array) => match other.length() {
        ..=FEW => { let unwanted = other.to_vec();
 filtered(array, |item| Ok(!has_same_key(ruby, &unwanted, item)?))? }
        _ => {
            let unwanted = set_of(ruby, &other)?;
            filtered(array, |item| Ok(ruby.lookup(&unwanted, item)?.is_none()))?
        }
    };
    "&" (other: Array) => {
        if array.length().max(other.length()) <= FEW {
            let (wanted, mut kept) = (other.to_vec(), Vec::new());
            for item in array.items() {
                if has_same_key(ruby, &wanted, &item)? && !has_same_key(ruby, &kept, &item)? {
                    kept.push(item);
                }
            }
            return Ok(kept.into_value());
        }
        let wanted = set_of(ruby, &other)?;
        filtered(array, |item| Ok(ruby.locate(&wanted, item)?.1.and_then(|position| wanted.remove_at(position)).is_some()))?
    };
    "transpose" () => {
        let rows = array.items().map(|row| ruby.array(&row)).collect::<Flow<Vec<_>>>()?;
        let width = rows.first().map_or(0, Array::length);
        if let Some(row) = rows.iter().find(|row| row.length() != width) {
            raise!(ruby, Index, "element size differs ({} should be {width})", row.length());
        }
        columns(&rows, width)
    };
    "__zip" (others: Array) => columns(
        &[array.clone().into()]
            .into_iter()
            .chain(others.items())
            .map(|row| ruby.array(&row))
            .collect::<Flow<Vec<_>>>()?,
        array.length(),
    );
    "__fold" (initial: &Value, operator: Symbol, start: i64) => {
        let quick = [("+", Plus::apply as fn(&Value, &Value) -> Option<Value>), ("*", Multiply::apply)]
            .into_iter()
            .find(|(name, _)| *name == operator.name() && !ruby.has_redefined_operator.get());
        array.items().skip(start as usize).try_fold(initial.clone(), |total, item| {
            quick.and_then(|(_, apply)| apply(&total, &item)).map_or_else(|| ruby.send(&total, operator, &[item]), Ok)
        })?
    };
    "__pairs" (names_index: &Value) => {
        let table = Map::default();
        for (index, item) in array.items().enumerate() {
            let place = || if names_index.is_truthy() { format!(" at {index}") } else { String::new() };
            let Some(pair) = ruby.try_array(&item)? else {
                raise!(ruby, Type, "wrong element type {}{} (expected array)", ruby.class_name(&item), place());
            };
            match pair.length() {
                2 => ruby.insert(&table, &pair.item(0).into(), pair.item(1).into())?,
                length if names_index.is_truthy() => {
                    raise!(ruby, Argument, "wrong array length at {index} (expected 2, was {length})")
                }
                length => raise!(ruby, Argument, "element has wrong array length (expected 2, was {length})"),
            }
        }
        table
    };
    "rotate" (count: Option<i64>) => {
        let mut items = array.to_vec();
        let count = count.unwrap_or(1).checked_rem_euclid(items.len() as i64);
        items.rotate_left(count.unwrap_or(0) as usize);
        Array::holding(items)
    };
    "uniq" () => {
        let seen = Map::default();
        filtered(array, |item| {
            let (key, count) = (
                if call.has_block() { ruby.yield_to(call.block, std::slice::from_ref(item))? } else { item.clone() },
                seen.count(),
            );
            ruby.insert(&seen, &key, Value::True).map(|()| seen.count() > count)
        })?
    };
    "flatten" (depth: Option<&Value>) => {
        let depth = depth.filter(|depth| !depth.is_nil()).map_or(Ok(-1), |depth| ruby.integer(depth))?;
        flattened(ruby, array, depth.try_into().unwrap_or(usize::MAX))?
    };
}

/// Up to this many items are searched one by one, so `hash` is not called.
const FEW: usize = 16;

fn has_same_key(ruby: &mut Ruby, items: &[Value], wanted: &Value) -> Flow<bool> {
    items.iter().try_fold(false, |was_found, item| Ok(was_found || ruby.are_same_key(wanted, item)?))
}

fn columns(rows: &[Array], width: usize) -> Vec<Array> {
    (0..width as i64).map(|index| Array::holding(rows.iter().map(|row| row.item(index).into()).collect())).collect()
}

fn set_of(ruby: &mut Ruby, array: &Array) -> Flow<Map> {
    let set = Map::default();
    array.items().try_for_each(|item| ruby.insert(&set, &item, Value::True)).map(|()| set)
}

fn filtered(array: &Array, mut keeps: impl FnMut(&Value) -> Flow<bool>) -> Flow<Vec<Value>> {
    array.items().filter_map(|item| keeps(&item).map(|is_kept| is_kept.then_some(item)).transpose()).collect()
}

fn flattened(ruby: &mut Ruby, array: &Array, depth: usize) -> Flow<Value> {
    let (mut open, mut flat) = (vec![(array.clone(), 0)], Vec::new());
    while let Some((innermost, index)) = open.last_mut() {
        let Some(item) = innermost.item(std::mem::replace(index, *index + 1)) else {
            open.pop();
            continue;
        };
        match if open.len() <= depth { ruby.try_array(&item)? } else { None } {
            // A cycle comes round to the array at half its depth, sooner or later.
            Some(inner) if depth == usize::MAX && inner.is(&open[open.len() / 2].0) => {
                raise!(ruby, Argument, "tried to flatten recursive array")
            }
            Some(inner) => open.push((inner, 0)),
            None => flat.push(item),
        }
        ruby.check_size(flat.len(), size_of::<Value>())?;
    }
    Ok(flat.into_value())
}
