//! The hash table: entries in insertion order, found by their tags while it is small and through an index after.
//!
//! Invariant: a deleted entry stays in place as a tombstone (`Value::Missing`) until an insertion compacts
//! the table, so deleting during iteration is safe and an entry's position can be cached.

use super::index::{Index, Tags};
use super::{Str, Value};

/// How the position of a key is found.
#[derive(Clone)]
enum Lookup {
    /// There are at most [`Tags::MOST`] entries, tombstones included.
    Small(Tags),
    Large(Index),
}

const EMPTY: Lookup = Lookup::Small(Tags::NONE);

pub trait Key: Eq {
    fn hash_code(&self) -> u32;

    /// A cheap test that implies equality.
    fn is(&self, other: &Self) -> bool;
}

impl Key for Str {
    #[inline(always)]
    fn hash_code(&self) -> u32 {
        Str::hash_code(self)
    }

    #[inline(always)]
    fn is(&self, other: &Str) -> bool {
        Str::is(self, other)
    }
}

pub struct Table<K = Str> {
    entries: Vec<(K, Value)>,
    lookup: Lookup,
    live: u32,
    /// The position from which `each` goes on. In a table of Ruby's, no live entry comes before it.
    pub cursor: u32,
}

impl<K> Default for Table<K> {
    fn default() -> Self {
        Table { entries: Vec::new(), lookup: EMPTY, live: 0, cursor: 0 }
    }
}

impl<K> Table<K> {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Table { entries: Vec::with_capacity(capacity), lookup: EMPTY, live: 0, cursor: 0 }
    }
}

impl<K> Drop for Table<K> {
    #[inline]
    fn drop(&mut self) {
        self.entries.drain(..).for_each(|(_, value)| value.discard());
    }
}

impl Table {
    /// For native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn storage(&self) -> &Vec<(Str, Value)> {
        &self.entries
    }
    /// As [`position`](Self::position), with the comparisons inline.
    #[inline(never)]
    pub fn position_of_text(&self, key: &Str) -> Option<usize> {
        let (hash, entries) = (key.hash_code(), self.entries.as_slice());
        match &self.lookup {
            Lookup::Small(tags) => {
                for position in tags.positions(hash) {
                    let entry = entries.get(position)?;
                    if (entry.0.is(key) || entry.0.equals(key)) && is_live(entry) {
                        return Some(position);
                    }
                }
            }
            Lookup::Large(index) => {
                if let Some(position) = index.likely_position(hash)
                    && entries.get(position)?.0.equals(key)
                {
                    return Some(position);
                }
                for position in index.positions(hash) {
                    if entries.get(position)?.0 == *key {
                        return Some(position);
                    }
                }
            }
        }
        None
    }

    /// Looks for the identical string `key` at position `last` or just after it, where a loop over the keys would find
    /// it.
    #[inline(always)]
    pub fn position_near(&self, last: usize, key: &Str) -> Option<usize> {
        (last..last + 2).find(|at| self.entries.get(*at).is_some_and(|entry| entry.0.is(key) && is_live(entry)))
    }

    /// The position of the key that spells `number`, found without making a string.
    pub fn position_of_integer(&self, number: i64) -> Option<usize> {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number).as_bytes();
        self.search(Str::hash_code_of(digits), |key| super::text::are_equal(key.bytes(), digits))
    }

    /// Whether the entry at `position` is live, and its key [equals](Str::equals_short_ascii) the short string `ascii`.
    #[inline(always)]
    pub fn has_short_key_at(&self, position: usize, ascii: &Str) -> bool {
        self.entries.get(position).is_some_and(|entry| entry.0.equals_short_ascii(ascii) && is_live(entry))
    }

    /// Stores a value under `key`, adding an entry if there is none.
    #[inline]
    pub fn store(&mut self, key: Str, value: Value) {
        match self.position_of_text(&key) {
            Some(position) => self.entries[position].1.overwrite(value),
            None => self.push(key, value),
        }
    }
}

fn is_live<K>(entry: &(K, Value)) -> bool {
    !matches!(entry.1, Value::Missing)
}

impl<K: Key + Clone> Table<K> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.live as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// A table with the same entries, and room for a few more.
    pub fn copy(&self) -> Self {
        let mut copy = Table::with_capacity(self.len() + self.len() / 8);
        if self.len() == self.entries.len() {
            copy.entries.extend_from_slice(&self.entries);
            (copy.lookup, copy.live) = (self.lookup.clone(), self.live);
        } else {
            self.iter().for_each(|(key, value)| copy.push(key.clone(), value.clone()));
        }
        copy
    }

    /// How many entries fit before the table has to grow.
    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    pub fn reserve(&mut self, additional: usize) {
        self.entries.reserve_exact(additional);
    }

    #[inline]
    pub fn position(&self, key: &K) -> Option<usize> {
        let hash = key.hash_code();
        self.search(hash, |other| other.is(key) || other.hash_code() == hash && other == key)
    }

    /// The position of the key with this hash that `matches`.
    #[inline(always)]
    pub fn search(&self, hash: u32, mut matches: impl FnMut(&K) -> bool) -> Option<usize> {
        let is_found = |at: &usize| self.entries.get(*at).is_some_and(|entry| matches(&entry.0) && is_live(entry));
        match &self.lookup {
            Lookup::Small(tags) => tags.positions(hash).find(is_found),
            Lookup::Large(index) => index.positions(hash).find(is_found),
        }
    }

    /// Whether the live entry at `position` has an equal key.
    #[inline(always)]
    pub fn has_at(&self, position: usize, key: &K) -> bool {
        self.entries.get(position).is_some_and(|entry| (entry.0.is(key) || entry.0 == *key) && is_live(entry))
    }

    #[inline(always)]
    pub fn at(&self, position: usize) -> Option<&Value> {
        self.entries.get(position).map(|entry| &entry.1)
    }

    #[inline(always)]
    pub fn at_mut(&mut self, position: usize) -> Option<&mut Value> {
        self.entries.get_mut(position).map(|entry| &mut entry.1)
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&Value> {
        self.at(self.position(key)?)
    }

    /// The place for `key`, created as `undef` if need be.
    #[inline]
    pub fn entry(&mut self, key: &K) -> &mut Value {
        let position = self.position(key).unwrap_or_else(|| self.append(key.clone()));
        &mut self.entries[position].1
    }

    /// Replaces the entry outright, even if it is a shared cell.
    #[inline]
    pub fn insert(&mut self, key: &K, value: Value) {
        self.entry(key).overwrite(value);
    }

    /// Adds a key that is not there, as `undef`, and returns its position.
    pub fn append(&mut self, key: K) -> usize {
        if self.entries.len() >= Tags::MOST.max(2 * self.len()) {
            self.compact();
        }
        let (position, hash) = (self.entries.len(), key.hash_code());
        self.entries.push((key, Value::Undef));
        self.live += 1;
        match &mut self.lookup {
            Lookup::Small(tags) if position < Tags::MOST => tags.insert(hash, position),
            Lookup::Small(_) => self.build_lookup(),
            Lookup::Large(index) => {
                index.reserve(self.live as usize);
                index.insert(hash, position);
            }
        }
        position
    }

    /// Adds a key that is not there.
    #[inline]
    pub fn push(&mut self, key: K, value: Value) {
        if let Lookup::Small(tags) = &mut self.lookup
            && self.entries.len() < Tags::MOST
        {
            tags.insert(key.hash_code(), self.entries.len());
            self.live += 1;
            return self.entries.push((key, value));
        }
        let position = self.append(key);
        self.entries[position].1.overwrite_plain(value);
    }

    /// The first live entry at or after `position`.
    #[inline]
    pub fn live_from(&self, position: usize) -> Option<(usize, &K, &Value)> {
        let found = (position..self.entries.len()).find(|at| is_live(&self.entries[*at]))?;
        Some((found, &self.entries[found].0, &self.entries[found].1))
    }

    /// The positions and the keys of the entries with this hash.
    pub fn candidates(&self, hash: u32) -> impl Iterator<Item = (usize, &K)> {
        let (indexed, listed) = match &self.lookup {
            Lookup::Small(_) => (None, 0..self.entries.len()),
            Lookup::Large(index) => (Some(index.positions(hash)), 0..0),
        };
        let entries = indexed.into_iter().flatten().chain(listed).map(|at| (at, &self.entries[at]));
        entries
            .filter(move |(_, entry)| entry.0.hash_code() == hash && is_live(entry))
            .map(|(at, entry)| (at, &entry.0))
    }

    fn build_lookup(&mut self) {
        let live = self.entries.iter().enumerate().filter(|(_, entry)| is_live(entry));
        self.lookup = if self.entries.len() <= Tags::MOST {
            let mut tags = Tags::NONE;
            live.for_each(|(position, (key, _))| tags.insert(key.hash_code(), position));
            Lookup::Small(tags)
        } else {
            let mut index = Index::default();
            // The storage may be far larger than its content, once that has been compacted.
            index.reserve(self.entries.capacity().min(2 * self.entries.len()));
            live.for_each(|(position, (key, _))| index.insert(key.hash_code(), position));
            Lookup::Large(index)
        };
    }

    fn compact(&mut self) {
        self.cursor = self.entries.iter().take(self.cursor as usize).filter(|entry| is_live(entry)).count() as u32;
        self.entries.retain(is_live);
        self.build_lookup();
    }

    pub fn remove(&mut self, key: &K) -> Option<Value> {
        self.remove_at(self.position(key)?)
    }

    pub fn remove_at(&mut self, position: usize) -> Option<Value> {
        let key = &self.entries.get(position).filter(|entry| is_live(entry))?.0;
        if let Lookup::Large(index) = &mut self.lookup {
            index.remove(key.hash_code(), position);
        }
        self.live -= 1;
        Some(std::mem::replace(&mut self.entries[position].1, Value::Missing))
    }

    pub fn clear(&mut self) {
        *self = Table::default();
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &Value)> {
        self.entries.iter().filter(|entry| is_live(entry)).map(|entry| (&entry.0, &entry.1))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut Value)> {
        self.entries.iter_mut().filter(|entry| is_live(entry)).map(|entry| (&entry.0, &mut entry.1))
    }

    /// Steps the cursor. At the end it starts over.
    pub fn advance(&mut self) -> Option<(&K, &Value)> {
        let start = match &self.lookup {
            Lookup::Large(index) if self.cursor == 0 => index.first_live(),
            _ => self.cursor as usize,
        };
        let found = (start..self.entries.len()).find(|at| is_live(&self.entries[*at]));
        // A cache that evicts its first key would otherwise pass over more and more tombstones.
        if let (0, Some(first), Lookup::Large(index)) = (self.cursor, found, &mut self.lookup) {
            index.set_first_live(first);
        }
        self.cursor = found.map_or(0, |at| at as u32 + 1);
        found.map(|at| (&self.entries[at].0, &self.entries[at].1))
    }
}
