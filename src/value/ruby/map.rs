//! Ruby's hashes: the ordered table, with any value as a key.
//!
//! The hash and the equality of an object are methods, so only the runtime can look one up. This layer knows
//! those of *simple* keys: numbers, symbols, strings and constants.

use std::cell::{Cell, OnceCell, RefCell};

use super::Object;
use crate::value::heap::Body;
use crate::value::table::Key;
use crate::value::{Handle, Table, Value};

pub type Map = Handle<MapBody>;

#[derive(Default)]
pub struct MapBody {
    /// No live entry comes before its cursor, so removing the oldest again and again takes linear time.
    pub table: RefCell<Table<MapKey>>,
    /// What a missing key gives, or the proc that decides.
    pub default: RefCell<Value>,
    pub default_is_proc: Cell<bool>,
    pub compares_identity: Cell<bool>,
    /// It was the keywords of a call, and becomes those again at the end of a splat.
    pub is_keywords: Cell<bool>,
    /// How many iterations are under way, during which no key may be added.
    pub iterations: Cell<u32>,
    pub(super) shadow: OnceCell<Object>,
}

impl Body for MapBody {
    const REFERENCE: Option<fn(Map) -> Value> = Some(Value::Map);
}

#[derive(Clone)]
pub struct MapKey {
    pub value: Value,
    pub hash: u32,
}

impl MapKey {
    #[inline(always)]
    pub fn mix(bits: u64) -> u32 {
        let product = u128::from(bits ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
        ((product >> 64) as u64 ^ product as u64) as u32
    }

    /// The hash of a simple key.
    #[inline(always)]
    pub fn simple_hash(key: &Value) -> Option<u32> {
        Some(match key {
            Value::Int(number) => MapKey::mix(*number as u64),
            Value::Symbol(symbol) => symbol.hash_code(),
            Value::Text(text) => text.hash_code(),
            Value::DynamicSymbol(symbol) => symbol.hash as u32,
            Value::Float(number) => MapKey::mix(!number.get().to_bits()),
            Value::Undef => 1,
            Value::True => 2,
            Value::False => 3,
            _ => return None,
        })
    }

    /// Whether a simple key equals another of any kind.
    #[inline(always)]
    pub fn simply_equal(simple: &Value, other: &Value) -> bool {
        match (simple, other) {
            (Value::Int(left), Value::Int(right)) => left == right,
            (Value::Symbol(left), Value::Symbol(right)) => left == right,
            (Value::Text(left), Value::Text(right)) => left.equals(right),
            _ => simple.is_same(other),
        }
    }
}

impl PartialEq for MapKey {
    fn eq(&self, other: &MapKey) -> bool {
        MapKey::simply_equal(&self.value, &other.value)
    }
}

impl Eq for MapKey {}

impl Key for MapKey {
    #[inline(always)]
    fn hash_code(&self) -> u32 {
        self.hash
    }

    fn is(&self, other: &MapKey) -> bool {
        self.value.is_same(&other.value)
    }
}

impl Map {
    /// The names must all differ.
    pub fn of_keywords(entries: impl ExactSizeIterator<Item = (super::Symbol, Value)>) -> Map {
        let mut table = Table::default();
        table.reserve(entries.len());
        for (name, value) in entries {
            let name = Value::from(name);
            table.push(MapKey { hash: MapKey::simple_hash(&name).unwrap_or_default(), value: name }, value);
        }
        Map::new(MapBody { table: table.into(), ..MapBody::default() })
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.table.borrow().len()
    }

    /// The hash of `key` and its position if it is there, provided that it is simple.
    #[inline(always)]
    pub fn locate_simple(&self, key: &Value) -> Option<(u32, Option<usize>)> {
        if self.compares_identity.get() {
            return None;
        }
        let hash = MapKey::simple_hash(key)?;
        let matches = |other: &MapKey| other.hash == hash && MapKey::simply_equal(key, &other.value);
        Some((hash, self.table.borrow().search(hash, matches)))
    }

    #[inline(always)]
    pub fn value_at(&self, position: usize) -> Value {
        self.table.borrow().at(position).cloned().unwrap_or_default().or_undef()
    }

    /// The value of a symbol in a hash of keywords.
    pub fn keyword(&self, name: super::Symbol) -> Option<Value> {
        Some(self.value_at(self.locate_simple(&name.into())?.1?))
    }

    /// The first entry at or after `position`, which then moves past it.
    #[inline]
    pub fn next_entry(&self, position: &mut usize) -> Option<(Value, Value)> {
        let table = self.table.borrow();
        let (found, key, value) = table.live_from((*position).max(table.cursor as usize))?;
        *position = found + 1;
        Some((key.value.clone(), value.clone()))
    }

    pub fn entries(&self) -> Vec<(Value, Value)> {
        self.table.borrow().iter().map(|(key, value)| (key.value.clone(), value.clone())).collect()
    }

    pub fn remove_at(&self, position: usize) -> Option<Value> {
        let mut table = self.table.borrow_mut();
        let removed = table.remove_at(position);
        table.cursor = table.live_from(table.cursor as usize).map_or(position, |(first, ..)| first) as u32;
        removed
    }

    /// Takes a copy of the entries and the default of `other`, in place of its own.
    pub fn copying(self, other: &Map) -> Map {
        let default = other.default.borrow().clone();
        self.copy_entries(other);
        self.default.replace(default);
        self.default_is_proc.set(other.default_is_proc.get());
        self
    }

    /// Takes a copy of the entries of `other`, in place of its own.
    pub fn copy_entries(&self, other: &Map) {
        let table = other.table.borrow().copy();
        self.compares_identity.set(other.compares_identity.get());
        self.table.replace(table);
    }
}
