//! `Hash`.

use super::enumerator;
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Error, Outcome, Ruby, characters, is_label, keywords, methods, quoted, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Symbol};
use crate::value::ruby::{Map, sym};

const LONGEST_SHOWN_KEY: usize = 65;

methods! { HASH = |ruby, map: &Map, call|
    "initialize" (default: Option<&Value>, options: Option<&Value>) => {
        match keywords::admit(ruby, call, usize::from(!call.has_block()), &["capacity"])?.first() {
            Some(default) => set_default(ruby, call, map, default, DefaultKind::Value)?,
            None if call.has_block() => set_default(ruby, call, map, call.block, DefaultKind::Proc)?,
            None => set_default(ruby, call, map, call.block, DefaultKind::Value)?, }
        call.receiver };
    "[]" (key: &Value) => ruby.lookup_or_default(map, key)?;
    "invert" () => {
        let (inverse, mut position) = (Map::default(), 0);
        inverse.table.borrow_mut().reserve(map.count());
        while let Some((key, value)) = map.next_entry(&mut position) {
            ruby.insert(&inverse, &value, key)?;
        }
        inverse
    };
    "[]= store" (key: &Value, value: &Value) => {
        ruby.before_storing(call.receiver, if key.container().is_some() { key } else { value })?;
        ruby.insert(map, key, value.clone()).map(|()| value)?
    };
    "fetch" (key: &Value, default: Option<&Value>) => match (ruby.lookup(map, key)?, default) {
        (found, Some(_)) if call.has_block() => {
            ruby.warn("block supersedes default value argument")?;
            found.map_or_else(|| ruby.yield_to(call.block, std::slice::from_ref(key)), Ok)?
        }
        (Some(value), _) => value,
        _ if call.has_block() => ruby.yield_to(call.block, std::slice::from_ref(key))?,
        (_, Some(default)) => default.clone(),
        _ => {
            let shown = ruby.inspected(key)?;
            let message = match shown.char_indices().nth(LONGEST_SHOWN_KEY) {
                Some(_) => format!("key not found: {}...", shown.chars().take(LONGEST_SHOWN_KEY - 3).collect::<String>()),
                None => format!("key not found: {shown}"),
            };
            return Err(ruby.error_with(
                Error::Key,
                message,
                &[("@__key", key.clone()), ("@__receiver", call.receiver.clone())],
            ));
        }
    };
    "key? has_key? include? member?" (key: &Value) => ruby.locate(map, key)?.1.is_some();
    "slice" (keys: &[Value]) => keys.iter().try_fold(empty_like(map), |part, key| match ruby.lookup(map, key)? {
        Some(value) => ruby.insert(&part, key, value).map(|()| part),
        None => Ok(part),
    })?;
    "merge" (others: &[Value]) => {
        let copy = super::objects::duplicate(ruby, call.receiver).and_then(|copy| ruby.map(&copy))?;
        others
            .iter()
            .try_for_each(|other| ruby.map(other).and_then(|other| merge(ruby, &copy, &other, call.block)))
            .map(|()| copy)?
    };
    "length size" () => map.count();
    "empty?" () => map.count() == 0;
    "keys" () => map.table.borrow().iter().map(|(key, _)| &key.value).collect::<Vec<_>>();
    "values" () => map.table.borrow().iter().map(|(_, value)| value).collect::<Vec<_>>();
    "to_a" () => map.entries();
    "to_hash" () => call.receiver;
    "deconstruct_keys" (keys: &Value) => call.receiver;
    "each each_pair" () => match call.has_block() {
        true if ruby.host.block_spreads(call.block) => {
            each(map, |entry| ruby.yield_to(call.block, &<[Value; 2]>::from(entry)).map(drop))
                .map(|()| call.receiver.clone())?
        }
        true => each(map, |entry| ruby.yield_to(call.block, &[entry.into_value()]).map(drop))
            .map(|()| call.receiver.clone())?,
        false => enumerator(ruby, call, "each")?,
    };
    "select filter" () => match call.has_block() {
        true => derived(map, |key, value| Ok(ruby.yield_to(call.block, &[key.clone(), value.clone()])?.is_truthy().then_some(value)))?.into(),
        false => enumerator(ruby, call, "select")?,
    };
    "reject" () => match call.has_block() {
        true => derived(map, |key, value| Ok((!ruby.yield_to(call.block, &[key.clone(), value.clone()])?.is_truthy()).then_some(value)))?.into(),
        false => enumerator(ruby, call, "reject")?,
    };
    "transform_values" () => match call.has_block() {
        true => derived(map, |_, value| ruby.yield_to(call.block, &[value]).map(Some))?.into(),
        false => enumerator(ruby, call, "transform_values")?,
    };
    "compact" () => derived(map, |_, value| Ok((!value.is_nil()).then_some(value)))?;
    "except" (keys: &[Value]) => {
        let rest = Map::default();
        rest.copy_entries(map);
        for key in keys {
            ruby.locate(&rest, key)?.1.and_then(|position| rest.remove_at(position));
        }
        rest
    };
    "values_at" (keys: &[Value]) => keys.iter().map(|key| ruby.lookup_or_default(map, key)).collect::<Flow<Vec<_>>>()?;
    "__each" () => {
        each(map, |(key, value)| ruby.yield_to(call.block, &[key, value]).map(drop)).map(|()| call.receiver)?
    };
    "__each_key" () => each(map, |(key, _)| ruby.yield_to(call.block, &[key]).map(drop)).map(|()| call.receiver)?;
    "__each_value" () => each(map, |(_, value)| ruby.yield_to(call.block, &[value]).map(drop)).map(|()| call.receiver)?;
    "delete" (key: &Value) => {
        ruby.check_frozen(call.receiver)?;
        match ruby.locate(map, key)?.1.and_then(|position| map.remove_at(position)) {
            None if call.has_block() => ruby.yield_to(call.block, call.arguments)?,
            removed => removed.into(),
        }
    };
    "shift" () => {
        ruby.check_frozen(call.receiver)?;
        let mut after = 0;
        map.next_entry(&mut after).inspect(|_| drop(map.remove_at(after - 1)))
    };
    "clear" () => ruby.check_frozen(call.receiver).map(|()| drop(map.table.take())).map(|()| call.receiver)?;
    "replace initialize_copy" (other: Map) => {
        ruby.before_changing(call.receiver)?;
        if map.iterations.get() > 0 && !map.is(&other) {
            raise!(ruby, Runtime, "can't replace hash during iteration");
        }
        map.clone().copying(&other)
    };
    "update merge!" (others: &[Value]) => {
        ruby.before_changing(call.receiver)?;
        others
            .iter()
            .try_for_each(|other| ruby.map(other).and_then(|other| merge(ruby, map, &other, call.block)))
            .map(|()| call.receiver)?
    };
    "default" (key: Option<&Value>) => match key {
        None if map.default_is_proc.get() => Value::Undef,
        _ => ruby.default_of(map, key.unwrap_or(Value::UNDEF))?,
    };
    "default=" (default: &Value) => set_default(ruby, call, map, default, DefaultKind::Value).map(|()| default)?;
    "default_proc" () => map.default_is_proc.get().then(|| map.default.borrow().clone());
    "default_proc=" (proc: &Value) => {
        let proc = if proc.is_nil() { Value::Undef } else { ruby.convert(proc, ruby.core.proc, sym!("to_proc"))? };
        let kind = if proc.is_nil() { DefaultKind::Value } else { DefaultKind::Proc };
        set_default(ruby, call, map, &proc, kind).map(|()| &call.arguments[0])?
    };
    "compare_by_identity?" () => map.compares_identity.get();
    "compare_by_identity" () => rehash(ruby, call, map, KeyEquality::Identity)?;
    "rehash" () => rehash(ruby, call, map, KeyEquality::Unchanged)?;
    "==" (other: &Value) => has_same_entries(ruby, call, map, other, sym!("=="))?;
    "eql?" (other: &Value) => has_same_entries(ruby, call, map, other, sym!("eql?"))?;
    "hash" () => {
        let add = |ruby: &mut Ruby| map.entries().iter().try_fold(0u32, |sum, (key, value)| {
            Ok(sum.wrapping_add(Ruby::combine(ruby.hash_code(key)?, ruby.hash_code(value)?)))
        });
        ruby.hash_of_container(call.receiver, add)?
    };
    "inspect to_s" () => {
        let show = |ruby: &mut Ruby| {
            map.entries().iter().map(|(key, value)| inspect_entry(ruby, key, value)).collect::<Flow<Vec<_>>>()
        };
        let shown = ruby.unless_recursive(sym!("inspect"), [call.receiver, Value::UNDEF], show)?;
        match shown {
            Some(shown) if !shown.is_empty() => Encoded::utf8(format!("{{{}}}", shown.join(", "))),
            shown => Encoded::ascii(if shown.is_some() { "{}" } else { "{...}" }),
        }
    };
}

fn empty_like(map: &Map) -> Map {
    let empty = Map::default();
    empty.compares_identity.set(map.compares_identity.get());
    empty
}

/// What a hash does for a missing key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DefaultKind {
    Value,
    Proc,
}

fn set_default(ruby: &mut Ruby, call: &Call, map: &Map, default: &Value, kind: DefaultKind) -> Flow<()> {
    let is_proc = kind == DefaultKind::Proc;
    let default = if is_proc { ruby.proc_of(default)? } else { default.clone() };
    if is_proc
        && super::procs::is_lambda(&default)
        && let Value::Int(count @ (..-3 | 0 | 1 | 3..)) = ruby.send(&default, sym!("arity"), &[])?
    {
        raise!(ruby, Type, "default_proc takes two arguments (2 for {})", if count < 0 { -count - 1 } else { count });
    }
    ruby.before_storing(call.receiver, &default)?;
    map.default_is_proc.set(is_proc);
    map.default.replace(default);
    Ok(())
}

/// Entries may be deleted meanwhile, and none added.
fn each(map: &Map, visit: impl FnMut((Value, Value)) -> Flow<()>) -> Flow<()> {
    let mut position = 0;
    map.iterations.update(|count| count + 1);
    let outcome = std::iter::from_fn(|| map.next_entry(&mut position)).try_for_each(visit);
    map.iterations.update(|count| count - 1);
    outcome
}

/// A hash with the keys for which `value_for` gives a value. They need no hashing or comparing again.
fn derived(map: &Map, mut value_for: impl FnMut(&Value, Value) -> Flow<Option<Value>>) -> Flow<Map> {
    let (result, mut position) = (empty_like(map), 0);
    let next = || {
        let table = map.table.borrow();
        let (found, key, value) = table.live_from(position)?;
        position = found + 1;
        Some((key.clone(), value.clone()))
    };
    map.iterations.update(|count| count + 1);
    let outcome = std::iter::from_fn(next).try_for_each(|(key, value)| {
        value_for(&key.value, value)
            .map(|value| value.into_iter().for_each(|value| result.table.borrow_mut().push(key.clone(), value)))
    });
    map.iterations.update(|count| count - 1);
    outcome.map(|()| result)
}

fn merge(ruby: &mut Ruby, map: &Map, other: &Map, block: &Value) -> Flow<()> {
    other.entries().into_iter().try_for_each(|(key, value)| {
        let value = match if block.is_nil() { None } else { ruby.lookup(map, &key)? } {
            Some(old) => ruby.yield_to(block, &[key.clone(), old, value])?,
            None => value,
        };
        ruby.insert(map, &key, value)
    })
}

/// How a hash compares its keys once it has been rehashed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyEquality {
    Unchanged,
    Identity,
}

fn rehash(ruby: &mut Ruby, call: &Call, map: &Map, equality: KeyEquality) -> Flow<Value> {
    ruby.check_frozen(call.receiver)?;
    if map.iterations.get() > 0 {
        raise!(ruby, Runtime, "rehash during iteration");
    }
    let fresh = Map::default();
    fresh.compares_identity.set(equality == KeyEquality::Identity || map.compares_identity.get());
    merge(ruby, &fresh, map, Value::UNDEF)?;
    map.copy_entries(&fresh);
    Ok(call.receiver.clone())
}

fn has_same_entries(ruby: &mut Ruby, call: &Call, map: &Map, other: &Value, question: Symbol) -> Flow<bool> {
    let Value::Map(others) = other else {
        return Ok(ruby.has_method(other, sym!("to_hash"))?
            && ruby.send(other, question, std::slice::from_ref(call.receiver))?.is_truthy());
    };
    if map.count() > 0 && map.compares_identity != others.compares_identity {
        return Ok(false);
    }
    let test = |ruby: &mut Ruby, left: &Value, right: &Value| {
        if question == sym!("==") { ruby.are_equal(left, right) } else { ruby.are_same_key(left, right) }
    };
    let walk = |ruby: &mut Ruby| {
        let matches = |(key, value): &(Value, Value)| {
            ruby.lookup(others, key)?.map_or(Ok(false), |other| test(ruby, value, &other))
        };
        map.entries().iter().map(matches).find(|answer| !matches!(answer, Ok(true))).unwrap_or(Ok(true))
    };
    Ok(map.count() == others.count()
        && ruby.unless_recursive(sym!("=="), [call.receiver, other], walk)?.unwrap_or(true))
}

fn inspect_entry(ruby: &mut Ruby, key: &Value, value: &Value) -> Flow<String> {
    let key = match key.symbol_name() {
        Some(name) if is_label(name) => format!("{name}:"),
        Some(name) => format!("{}:", quoted(&characters::utf8(name))),
        _ => format!("{} =>", ruby.inspected(key)?),
    };
    Ok(format!("{key} {}", ruby.inspected(value)?))
}
