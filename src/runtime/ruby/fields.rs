//! Storing into objects: instance variables, and the elements of arrays and hashes.
//!
//! Invariant: every store of a value into an existing object passes [`Ruby::before_storing`] or
//! [`Ruby::before_changing`], or does what they do. That is how the cycle collector finds its suspects.

use super::{Ruby, raise};
use crate::runtime::Runtime;
use crate::runtime::peek;
use crate::runtime::{Flow, limits};
use crate::value::ruby::{FieldCache, Map, MapKey, Object, sym};
use crate::value::{Array, Value};

impl FieldCache {
    /// The variable, if it is where it was last time.
    #[inline(always)]
    pub fn peek<'a>(&self, runtime: &'a Runtime, receiver: &'a Value) -> Option<&'a Value> {
        let object = match receiver {
            Value::Object(object) => object,
            Value::Module(module) => module.object(),
            _ => return None,
        };
        let field = self.knows(object).then(|| peek::inside(runtime, &object.fields).get(self.index.get()))?;
        Some(field.filter(|field| !matches!(field, Value::Missing)).unwrap_or(Value::UNDEF))
    }

    pub fn read(&self, receiver: &Value) -> Value {
        let Some(holder) = receiver.holder() else { return Value::Undef };
        self.know(holder);
        holder.field_at(self.index.get())
    }

    /// As [`replace`](Self::replace), unless that would free or allocate anything.
    #[inline(always)]
    pub fn write_fast_path(&self, object: &Object, value: &Value) -> bool {
        let Ok(mut fields) = object.fields.try_borrow_mut() else { return false };
        let has_room = fields.len() < fields.capacity();
        match (fields.get_mut(self.index.get()), self.written.get()) {
            (Some(field), _) if !field.is_last_owner() => std::mem::replace(field, value.clone()).discard_shared(),
            (None, Some(longer)) if has_room => {
                fields.push(value.clone());
                object.shape.set(longer);
            }
            _ => return false,
        }
        true
    }

    /// Writes to an object that it knows, and returns what was there.
    #[inline(always)]
    pub fn replace(&self, object: &Object, value: Value) -> Value {
        if let Some(field) = object.fields.borrow_mut().get_mut(self.index.get()) {
            return std::mem::replace(field, value);
        }
        let longer = self.written.get().unwrap_or_else(|| object.shape.get().with(self.name));
        self.written.set(Some(longer));
        object.shape.set(longer);
        object.push_field(value);
        Value::Undef
    }
}

impl Ruby<'_> {
    #[inline]
    pub fn before_storing(&mut self, container: &Value, value: &Value) -> Flow<()> {
        self.check_frozen(container)?;
        if container.container().is_some_and(|header| value.could_close_cycle(header)) {
            self.collector.suspect(container);
        }
        Ok(())
    }

    /// For a change that may store any number of values.
    pub fn before_changing(&mut self, container: &Value) -> Flow<()> {
        self.before_storing(container, container)
    }

    pub fn write_field(&mut self, receiver: &Value, cache: &FieldCache, value: Value) -> Flow<()> {
        self.before_storing(receiver, &value)?;
        if let Some(holder) = self.holder_of(receiver) {
            if let (Value::Text(_), Some(_)) = (receiver, value.identity()) {
                self.collector.suspect(receiver);
            }
            cache.know(holder);
            cache.replace(holder, value).discard();
        }
        Ok(())
    }

    pub fn store_element(&mut self, array: &Array, index: i64, value: Value) -> Flow<()> {
        let count = array.elements().count();
        let Some(at) = (if index < 0 { count.checked_add_signed(index as isize) } else { Some(index as usize) }) else {
            raise!(self, Index, "index {index} too small for array; minimum: -{count}");
        };
        self.pad(array, at + 1)?;
        let old = std::mem::replace(&mut array.elements_mut()[at], value);
        old.discard();
        Ok(())
    }

    /// Lengthens an array with `nil`.
    pub fn pad(&mut self, array: &Array, length: usize) -> Flow<()> {
        if length > limits::ALLOCATION / size_of::<Value>() {
            raise!(self, Index, "index {} too big", length - 1);
        }
        let lacking = length.saturating_sub(array.elements().count());
        array.elements_mut().extend(std::iter::repeat_n(Value::Undef, lacking));
        Ok(())
    }

    /// The hash of `key`, and its position if it is in `map`.
    #[inline]
    pub fn locate(&mut self, map: &Map, key: &Value) -> Flow<(u32, Option<usize>)> {
        map.locate_simple(key).map_or_else(|| self.locate_object(map, key), Ok)
    }

    fn locate_object(&mut self, map: &Map, key: &Value) -> Flow<(u32, Option<usize>)> {
        if map.compares_identity.get() {
            let hash = key.identity().map(|header| MapKey::mix(header.address() as u64));
            let hash = hash.or_else(|| MapKey::simple_hash(key)).unwrap_or(0);
            return Ok((hash, map.table.borrow().search(hash, |other| other.value.is_same(key))));
        }
        let hash = self.hash_code(key)?;
        let first = map.table.borrow().search(hash, |other| other.hash == hash);
        if first.is_none()
            || map.table.borrow().live_from(first.unwrap_or(0)).is_some_and(|(_, other, _)| other.value.is_same(key))
        {
            return Ok((hash, first));
        }
        // `eql?` may change the table, so the candidates are copied out first.
        let candidates: smallvec::SmallVec<[(usize, MapKey); 2]> =
            map.table.borrow().candidates(hash).map(|(position, other)| (position, other.clone())).collect();
        for (position, other) in candidates {
            if other.hash == hash
                && self.are_same_key(key, &other.value)?
                && map.table.borrow().has_at(position, &other)
            {
                return Ok((hash, Some(position)));
            }
        }
        Ok((hash, None))
    }

    #[inline]
    pub fn lookup(&mut self, map: &Map, key: &Value) -> Flow<Option<Value>> {
        Ok(self.locate(map, key)?.1.map(|position| map.value_at(position)))
    }

    /// `map[key]`
    pub fn lookup_or_default(&mut self, map: &Map, key: &Value) -> Flow<Value> {
        if let Some(value) = self.lookup(map, key)? {
            return Ok(value);
        }
        let receiver = Value::Map(map.clone());
        match receiver.holder() {
            Some(_) => self.send(&receiver, sym!("default"), std::slice::from_ref(key)),
            None => self.default_of(map, key),
        }
    }

    pub fn default_of(&mut self, map: &Map, key: &Value) -> Flow<Value> {
        let default = map.default.borrow().clone();
        if map.default_is_proc.get() {
            self.yield_to(&default, &[map.clone().into(), key.clone()])
        } else {
            Ok(default)
        }
    }

    /// Stores into a hash that is new, or that has been through `before_storing`.
    pub fn insert(&mut self, map: &Map, key: &Value, value: Value) -> Flow<()> {
        let (hash, position) = self.locate(map, key)?;
        if let Some(position) = position {
            let old = map.table.borrow_mut().at_mut(position).map(|place| std::mem::replace(place, value));
            drop(old);
            return Ok(());
        }
        if map.iterations.get() > 0 {
            raise!(self, Runtime, "can't add a new key into hash during iteration");
        }
        let key = match key {
            Value::Text(text) if !key.is_frozen() && key.holder().is_none() && !map.compares_identity.get() => {
                Value::from(text.copy()).frozen()
            }
            _ => key.clone(),
        };
        map.table.borrow_mut().push(MapKey { value: key, hash }, value);
        Ok(())
    }
}
