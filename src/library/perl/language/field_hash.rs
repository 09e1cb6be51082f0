//! The native part of `Hash::Util::FieldHash`: hashes whose keys may be objects, which stand for their addresses.

use crate::runtime::perl::magic::{self, HashMagic};
use crate::runtime::perl::{deref, hashes};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Code, Hash, Value};

pub static FIELD_HASH: &[Native] = &[
    Native::scalar("_convert", 2, convert),
    Native::scalar("_keep_with", 2, |host, given| {
        host.destructibles.keep_with(&given[0], given[1].clone());
        Ok(Value::Undef)
    }),
];

struct Fields {
    entries: Hash,
    /// Hears of each key that is stored, and of `entries`.
    on_store: Option<Code>,
}

fn convert(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (hash, entries) = (deref::hash(host, &arguments[0])?, Hash::default());
    if magic::of_hash(&hash).is_none_or(|hooks| hooks.magic.storage().is_none()) {
        std::mem::swap(&mut *hash.table_mut(), &mut *entries.table_mut());
        entries.extras.set_magic(entries.header(), hash.extras.magic());
        magic::attach_to_hash(&hash, Fields { entries, on_store: deref::existing_code(host, &arguments[1]) });
    }
    Ok(arguments[0].clone())
}

fn id(key: &Value) -> Value {
    key.referent().map_or_else(|| key.clone(), |object| object.address().into())
}

impl HashMagic for Fields {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        hashes::fetch(host, &self.entries, &id(key))
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        hashes::exists(host, &self.entries, &id(key))
    }

    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        if previous.is_none() {
            hashes::rewind(&self.entries);
        }
        hashes::next_key(host, &self.entries)
    }

    fn store(&self, host: &mut dyn Host, key: &Value, value: Value) -> Flow<()> {
        if let Some(on_store) = &self.on_store {
            host.call(on_store, &[key.clone(), self.entries.clone().into()], Want::Void)?;
        }
        hashes::store(host, &self.entries, &id(key), value)
    }

    fn delete(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        hashes::delete(host, &self.entries, &id(key))
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        hashes::clear(host, &self.entries)
    }

    fn storage(&self) -> Option<&Hash> {
        Some(&self.entries)
    }
}
