//! The hooks behind variables that are not plain storage: tied ones, and the interpreter's own.

use std::any::Any;
use std::rc::Rc;

use super::errors;
use crate::runtime::{Flow, Host, Want};
use crate::value::{Array, Hash, Opaque, Scalar, Value};

pub trait ScalarMagic: Any {
    fn get(&self, host: &mut dyn Host) -> Flow<Value>;

    fn set(&self, host: &mut dyn Host, _value: Value) -> Flow<()> {
        Err(errors::read_only(host))
    }

    /// Whether `local` saves the value and sets it again. Otherwise it leaves the variable alone.
    fn can_localize(&self) -> bool {
        true
    }

    /// The variable that gets the old value at the end of a `local`, if that is not this one.
    fn restorer(&self, _host: &mut dyn Host) -> Option<Scalar> {
        None
    }

    /// For a deferred element: the real element, if it has been created by now.
    fn created_element(&self, _host: &mut dyn Host) -> Flow<Option<Scalar>> {
        Ok(None)
    }

    /// Whether it only keeps the place of an array's element that does not exist.
    fn is_hole(&self) -> bool {
        false
    }

    /// Whether a reference to it is of type `LVALUE`.
    fn is_lvalue(&self) -> bool {
        false
    }
}

pub trait ArrayMagic: Any {
    fn length(&self, host: &mut dyn Host) -> Flow<usize>;

    fn fetch(&self, host: &mut dyn Host, index: i64) -> Flow<Value>;

    /// Whether an index below zero is passed as it is, and not counted from the end first.
    fn takes_negative_indexes(&self, _host: &mut dyn Host) -> bool {
        false
    }

    fn exists(&self, host: &mut dyn Host, index: i64) -> Flow<bool> {
        Ok(self.fetch(host, index)?.is_defined())
    }

    /// Any change, by the name of the method that a tied array would get.
    fn change(&self, host: &mut dyn Host, _method: &str, _arguments: &[Value], _want: Want) -> Flow<Vec<Value>> {
        Err(errors::read_only(host))
    }
}

/// Keys are values, since a tied hash may take references.
pub trait HashMagic: Any {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value>;

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool>;

    /// The first key, or the one after `previous`.
    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>>;

    fn store(&self, host: &mut dyn Host, _key: &Value, _value: Value) -> Flow<()> {
        Err(errors::read_only(host))
    }

    fn delete(&self, host: &mut dyn Host, _key: &Value) -> Flow<Value> {
        Err(errors::read_only(host))
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        Err(errors::read_only(host))
    }

    /// What `tied` gives for a hash of the interpreter's own.
    fn object(&self, _host: &mut dyn Host) -> Option<Value> {
        None
    }

    /// The hash in which the hooks keep the entries, if they only adapt keys. That is the one that `tie` applies to.
    fn storage(&self) -> Option<&Hash> {
        None
    }

    /// The hash in scalar context, if that is not just its size.
    fn summary(&self, _host: &mut dyn Host, _is_iterating: bool) -> Flow<Option<Value>> {
        Ok(None)
    }
}

/// A hash's hooks, and the key at which `each` stands.
pub struct HashHooks {
    pub magic: Rc<dyn HashMagic>,
    pub cursor: std::cell::RefCell<Option<Value>>,
}

pub fn attach_to_scalar(cell: &Scalar, magic: impl ScalarMagic) {
    cell.set_magic(Opaque::wrapping(Rc::new(magic) as Rc<dyn ScalarMagic>));
}

/// A new cell that is nothing but `magic`.
pub fn cell(magic: impl ScalarMagic) -> Scalar {
    let cell = Scalar::default();
    attach_to_scalar(&cell, magic);
    cell
}

pub fn attach_to_array(array: &Array, magic: impl ArrayMagic) {
    array.extras.set_magic(array.header(), Some(Opaque::wrapping(Rc::new(magic) as Rc<dyn ArrayMagic>)));
}

pub fn attach_to_hash(hash: &Hash, magic: impl HashMagic) {
    let hooks = HashHooks { magic: Rc::new(magic), cursor: Default::default() };
    hash.extras.set_magic(hash.header(), Some(Opaque::wrapping(Rc::new(hooks))));
}

pub fn of_scalar(cell: &Scalar) -> Option<Rc<dyn ScalarMagic>> {
    cell.magic()?.get().cloned()
}

#[inline]
pub fn of_array(array: &Array) -> Option<Rc<dyn ArrayMagic>> {
    array.extras.magic()?.get().cloned()
}

#[inline]
pub fn of_hash(hash: &Hash) -> Option<Rc<HashHooks>> {
    hash.extras.magic()?.get().cloned()
}

/// A variable that two functions stand behind.
pub struct Computed {
    pub get: fn(&mut dyn Host) -> Flow<Value>,
    /// Absent for a read-only variable.
    pub set: Option<Setter>,
}

pub type Setter = fn(&mut dyn Host, Value) -> Flow<()>;

impl ScalarMagic for Computed {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        (self.get)(host)
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        match self.set {
            Some(set) => set(host, value),
            None => Err(errors::read_only(host)),
        }
    }

    fn can_localize(&self) -> bool {
        self.set.is_some()
    }
}
