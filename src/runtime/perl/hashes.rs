//! Operations on hashes: plain, tied, restricted, or the stash of a package.

use hashbrown::HashMap;

use super::errors::fail;
use super::magic::{self, ScalarMagic};
use super::warnings::{self, Category};
use super::{convert, destruction, globs, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Hash, Marks, Scalar, Str, Value, WeakReference, released};

/// For each restricted hash, by address, the keys that were deleted and are still allowed. The weak reference
/// keeps the address from being used again.
#[derive(Default)]
struct SpareKeys(HashMap<usize, (Option<WeakReference>, Vec<Str>)>);

pub fn spare_keys<'a>(host: &'a mut dyn Host, hash: &Hash) -> &'a mut Vec<Str> {
    let all = &mut host.extension::<SpareKeys>().0;
    if all.len() == all.capacity() {
        all.retain(|_, (hash, _)| hash.as_ref().and_then(WeakReference::upgrade).is_some());
    }
    &mut all.entry(hash.header().address()).or_insert_with(|| (WeakReference::to(&hash.clone().into()), Vec::new())).1
}

fn is_allowed(host: &mut dyn Host, hash: &Hash, key: &Str) -> bool {
    !hash.header().has(Marks::READ_ONLY) || hash.table().get(key).is_some() || spare_keys(host, hash).contains(key)
}

/// Notes that a restricted hash may have `key` again, before it loses it. A read-only value cannot go.
fn keep_allowed(host: &mut dyn Host, hash: &Hash, key: &Str) -> bool {
    let spare = spare_keys(host, hash);
    spare.extend((!spare.contains(key)).then(|| key.clone()));
    !matches!(hash.table().get(key), Some(Value::Alias(cell)) if cell.header().has(Marks::READ_ONLY))
}

/// A restricted hash has a fixed set of keys.
fn check_allowed(host: &mut dyn Host, hash: &Hash, key: &Str) -> Flow<()> {
    if !is_allowed(host, hash, key) {
        fail!(host, "Attempt to access disallowed key '{key}' in a restricted hash");
    }
    Ok(())
}

pub fn fetch(host: &mut dyn Host, hash: &Hash, key: &Value) -> Flow<Value> {
    if let Some(hooks) = magic::of_hash(hash) {
        return hooks.magic.fetch(host, key);
    }
    let key = convert::text(host, key)?;
    check_allowed(host, hash, &key)?;
    let entry = hash.table().get(&key).cloned().unwrap_or_default();
    scalars::fetch(host, &entry)
}

pub fn store(host: &mut dyn Host, hash: &Hash, key: &Value, value: Value) -> Flow<()> {
    if let Some(hooks) = magic::of_hash(hash) {
        return hooks.magic.store(host, key, value);
    }
    let key = convert::text(host, key)?;
    check_allowed(host, hash, &key)?;
    let mut table = hash.table_mut();
    let shared = match table.entry(&key) {
        Value::Glob(glob) if hash.header().has(Marks::WATCHED) => Err(glob.clone()),
        Value::Alias(cell) => Ok(cell.clone()),
        place => {
            place.overwrite(value);
            return Ok(());
        }
    };
    drop(table);
    match shared {
        Ok(cell) => scalars::set(host, &cell, value),
        Err(glob) => globs::assign(host, &glob, &value),
    }
}

/// The element as a variable, created if need be.
pub fn place(host: &mut dyn Host, hash: &Hash, key: &Value) -> Flow<Scalar> {
    if hash.header().has(Marks::MAGIC) {
        return Ok(magic::cell(Element { hash: hash.clone(), key: key.clone() }));
    }
    let key = convert::text(host, key)?;
    check_allowed(host, hash, &key)?;
    let cell = hash.table_mut().entry(&key).promote();
    if hash.header().has(Marks::WATCHED) {
        cell.header().mark(Marks::WATCHED);
    }
    Ok(cell)
}

/// The element as a variable that is created only when it is assigned to.
pub fn argument(host: &mut dyn Host, hash: &Hash, key: &Value) -> Flow<Scalar> {
    if hash.header().has(Marks::MAGIC) {
        return place(host, hash, key);
    }
    let key = Value::Str(convert::text(host, key)?);
    if exists(host, hash, &key)? {
        place(host, hash, &key)
    } else {
        Ok(magic::cell(Element { hash: hash.clone(), key }))
    }
}

struct Element {
    hash: Hash,
    key: Value,
}

impl ScalarMagic for Element {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        fetch(host, &self.hash, &self.key)
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        store(host, &self.hash, &self.key, value)
    }

    fn created_element(&self, host: &mut dyn Host) -> Flow<Option<Scalar>> {
        let is_there = !self.hash.header().has(Marks::MAGIC) && exists(host, &self.hash, &self.key)?;
        is_there.then(|| place(host, &self.hash, &self.key)).transpose()
    }
}

pub fn exists(host: &mut dyn Host, hash: &Hash, key: &Value) -> Flow<bool> {
    if let Some(hooks) = magic::of_hash(hash) {
        return hooks.magic.exists(host, key);
    }
    let key = convert::text(host, key)?;
    Ok(hash.table().get(&key).is_some())
}

pub fn delete(host: &mut dyn Host, hash: &Hash, key: &Value) -> Flow<Value> {
    if let Some(hooks) = magic::of_hash(hash) {
        return hooks.magic.delete(host, key);
    }
    let key = convert::text(host, key)?;
    if !is_allowed(host, hash, &key) {
        fail!(host, "Attempt to delete disallowed key '{key}' from a restricted hash");
    }
    if hash.header().has(Marks::READ_ONLY) && !keep_allowed(host, hash, &key) {
        fail!(host, "Attempt to delete readonly key '{key}' from a restricted hash");
    }
    if hash.header().has(Marks::WATCHED) {
        host.symbols.note_change_if(host.symbols.is_significant(&key));
    }
    let removed = hash.table_unwatched().remove(&key).unwrap_or_default();
    Ok(match scalars::fetch(host, &removed)? {
        Value::Glob(entry) => Value::Glob(entry.duplicate()),
        value => value,
    })
}

pub fn clear(host: &mut dyn Host, hash: &Hash) -> Flow<()> {
    if let Some(hooks) = magic::of_hash(hash) {
        hooks.cursor.take();
        return hooks.magic.clear(host);
    }
    if hash.header().has(Marks::READ_ONLY) {
        let keys: Vec<Str> = hash.table().iter().map(|(key, _)| key.clone()).collect();
        if let Some(key) = keys.iter().find(|key| !keep_allowed(host, hash, key)) {
            fail!(host, "Attempt to delete readonly key '{key}' from a restricted hash");
        }
    }
    hash.table_mut().clear();
    Ok(())
}

/// As [`clear`], with each destructor seeing the entries that have not gone yet.
pub fn dismantle(host: &mut dyn Host, hash: &Hash) -> Flow<()> {
    let is_last_of_object = |value: &Value| {
        value.is_last_owner() && value.with_content(Value::class).is_some_and(|class| class.may_destroy())
    };
    while hash.header().is_plain() && hash.table().iter().any(|(_, value)| is_last_of_object(value)) {
        for key in keys(host, hash)? {
            let floor = released::length();
            delete(host, hash, &key)?;
            destruction::drain(host, floor)?;
        }
    }
    super::symbols::class_of_stash(hash).inspect(|class| class.is_anonymous.set(true));
    clear(host, hash)
}

/// Makes `each` start over.
pub fn rewind(hash: &Hash) {
    match magic::of_hash(hash) {
        Some(hooks) => drop(hooks.cursor.take()),
        None => hash.table_unwatched().cursor = 0,
    }
}

/// The next key of `each`.
pub fn next_key(host: &mut dyn Host, hash: &Hash) -> Flow<Option<Value>> {
    let Some(hooks) = magic::of_hash(hash) else { return next_stored_key(host, hash) };
    let key = hooks.magic.next_key(host, hooks.cursor.take().as_ref())?;
    hooks.cursor.replace(key.clone());
    Ok(key)
}

/// New keys go at the end, so a loop that adds a key for each one that it sees would never finish without a bound.
fn next_stored_key(host: &mut dyn Host, hash: &Hash) -> Flow<Option<Value>> {
    let left = if hash.table().cursor == 0 { hash.table().len() } else { hash.entries_left().get() };
    hash.entries_left().set(left.saturating_sub(1));
    let key = hash.table_unwatched().advance().map(|(key, _)| key.into());
    if left > 0 || key.is_none() {
        return Ok(key);
    }
    rewind(hash);
    let message = "Use of each() on hash after insertion without resetting hash iterator results in undefined behavior";
    warnings::warn_by_default(host, Category::Internal, message).map(|()| None)
}

pub fn keys(host: &mut dyn Host, hash: &Hash) -> Flow<Vec<Value>> {
    rewind(hash);
    let mut keys = Vec::with_capacity(hash.table().len());
    if !hash.header().has(Marks::MAGIC) {
        keys.extend(hash.table().iter().map(|(key, _)| key.into()));
        return Ok(keys);
    }
    while let Some(key) = next_key(host, hash)? {
        keys.push(key);
    }
    Ok(keys)
}

/// Copies of all the values.
pub fn values(host: &mut dyn Host, hash: &Hash) -> Flow<Vec<Value>> {
    if hash.header().has(Marks::MAGIC) {
        return keys(host, hash)?.iter().map(|key| fetch(host, hash, key)).collect();
    }
    rewind(hash);
    let mut values: Vec<Value> = hash.table().iter().map(|(_, value)| value.clone()).collect();
    scalars::fetch_all(host, &mut values)?;
    Ok(values)
}

/// An alias to each value.
pub fn aliases(host: &mut dyn Host, hash: &Hash) -> Flow<Vec<Value>> {
    if hash.header().is_plain() {
        rewind(hash);
        return Ok(hash.table_mut().iter_mut().map(|(_, value)| Value::Alias(value.promote())).collect());
    }
    keys(host, hash)?.iter().map(|key| place(host, hash, key).map(Value::Alias)).collect()
}

/// Keys and copies of their values, in turn.
pub fn pairs(host: &mut dyn Host, hash: &Hash) -> Flow<Vec<Value>> {
    let mut pairs = Vec::with_capacity(2 * hash.table().len());
    if hash.header().has(Marks::MAGIC) {
        for key in keys(host, hash)? {
            let value = fetch(host, hash, &key)?;
            pairs.extend([key, value]);
        }
    } else {
        rewind(hash);
        hash.table().iter().for_each(|(key, value)| pairs.extend([key.into(), value.clone()]));
        scalars::fetch_all(host, &mut pairs)?;
    }
    Ok(pairs)
}

pub fn count(host: &mut dyn Host, hash: &Hash) -> Flow<usize> {
    if hash.header().has(Marks::MAGIC) { Ok(keys(host, hash)?.len()) } else { Ok(hash.table().len()) }
}

/// The hash in scalar context.
pub fn summary(host: &mut dyn Host, hash: &Hash) -> Flow<Value> {
    let special = magic::of_hash(hash)
        .map(|hooks| {
            let is_iterating = hooks.cursor.borrow().is_some();
            hooks.magic.summary(host, is_iterating)
        })
        .transpose()?
        .flatten();
    special.map_or_else(|| count(host, hash).map(Value::from), Ok)
}

/// Stores direct keys and values, given in turn.
pub fn extend(host: &mut dyn Host, hash: &Hash, pairs: impl ExactSizeIterator<Item = Value>) -> Flow<()> {
    let mut pairs = pairs;
    hash.table_unwatched().reserve(pairs.len().div_ceil(2));
    while let Some(key) = pairs.next() {
        match (key, pairs.next().unwrap_or_default()) {
            (Value::Str(key), value) if let Some(mut table) = hash.plain_mut() => table.store(key, value),
            (Value::Int(key), value)
                if let Some((key, mut table)) = host.integer_strings.get(key).zip(hash.plain_mut()) =>
            {
                table.store(key.clone(), value)
            }
            (key, value) => store(host, hash, &key, value)?,
        }
    }
    Ok(())
}

/// Replaces the content with direct keys and values, given in turn.
pub fn assign(host: &mut dyn Host, hash: &Hash, pairs: Vec<Value>) -> Flow<()> {
    match pairs.as_slice() {
        [Value::ArrayRef(_) | Value::HashRef(_)] => {
            warnings::warn(host, Category::Misc, "Reference found where even-sized list expected")?;
        }
        odd if odd.len() % 2 == 1 => warnings::warn(host, Category::Misc, "Odd number of elements in hash assignment")?,
        _ => {}
    }
    clear(host, hash)?;
    extend(host, hash, pairs.into_iter())
}
