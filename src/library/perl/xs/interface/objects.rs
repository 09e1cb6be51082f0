//! Storing Rust data inside Perl objects, and helpers for the fields of Perl objects.

use std::any::Any;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use super::FromValue;
use crate::runtime::perl::{convert, destruction, errors, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Definition, Hash, Opaque, Str, Value};

/// A counted `T` that a Perl value can hold. A program cannot forge one, and it is dropped with its last reference.
///
/// As a parameter it takes the value itself, or a reference to a scalar that holds it.
pub struct Object<T>(Opaque, PhantomData<T>);

impl<T: Any> Object<T> {
    pub fn new(content: T) -> Object<T> {
        Object(Opaque::wrapping(content), PhantomData)
    }

    pub fn of(value: &Value) -> Option<Object<T>> {
        let held = if let Value::ScalarRef(cell) = value { cell.raw() } else { value.clone() };
        let Value::IoRef(opaque) = held else { return None };
        opaque.get::<T>().is_some().then_some(Object(opaque, PhantomData))
    }
}

impl<T> Clone for Object<T> {
    fn clone(&self) -> Object<T> {
        Object(self.0.clone(), PhantomData)
    }
}

impl<T: Any> Deref for Object<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.get().expect("an object is made only around its own type")
    }
}

impl<T> From<Object<T>> for Value {
    fn from(object: Object<T>) -> Value {
        Value::IoRef(object.0)
    }
}

impl<T: Any> FromValue for Object<T> {
    fn from_value(host: &mut dyn Host, value: &Value) -> Flow<Object<T>> {
        let kind = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().trim_end_matches('>');
        Object::of(value).ok_or_else(|| errors::error(host, format_args!("Not a valid {} object", kind())))
    }
}

/// The entries of an object's hash, whose keys are ASCII. No tie is consulted, and no user code runs.
pub trait Fields {
    fn field(&self, key: &str) -> Value;

    fn set_field(&self, key: &str, value: impl Into<Value>);

    fn is_set(&self, key: &str) -> bool {
        convert::plain_truth(&self.field(key))
    }

    fn integer(&self, key: &str) -> i64 {
        convert::plain_number(&self.field(key)).clamped()
    }

    fn text(&self, key: &str) -> Option<Str> {
        let value = self.field(key);
        value.is_defined().then(|| convert::plain_text(&value))
    }
}

#[inline]
fn position(hash: &Hash, key: &str) -> Option<usize> {
    hash.table().search(Str::hash_code_of(key.as_bytes()), |known| known.bytes() == key.as_bytes())
}

impl Fields for Hash {
    #[inline]
    fn field(&self, key: &str) -> Value {
        position(self, key).and_then(|at| scalars::fetch_quietly(self.table().at(at)?)).unwrap_or_default()
    }

    fn set_field(&self, key: &str, value: impl Into<Value>) {
        let found = position(self, key);
        let mut table = self.table_mut();
        match found.and_then(|at| table.at_mut(at)) {
            Some(Value::Alias(cell)) if cell.header().is_plain() => drop(cell.replace(value.into())),
            Some(place) => *place = value.into(),
            None => table.insert(&key.into(), value.into()),
        }
    }
}

pub fn blessed(host: &mut dyn Host, reference: impl Into<Value>, class: impl Into<Str>) -> Value {
    let (reference, class) = (reference.into(), host.symbols.class(&class.into()));
    destruction::bless(host, &reference, class);
    reference
}

/// The string that `bytes` encode as UTF-8. If they do not, it is the bytes.
pub fn characters(bytes: &[u8]) -> Value {
    Str::from_storage(bytes, crate::value::utf8::is_well_formed(bytes)).into()
}

/// Calls a sub by its full name.
pub fn call_function(host: &mut dyn Host, name: &str, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let glob = host.symbols.global(name);
    let code = host.symbols.declare(&glob);
    host.call(&code, arguments, want)
}

pub fn define_constants<'a>(
    host: &mut dyn Host,
    package: &str,
    constants: impl IntoIterator<Item = (&'a str, impl Into<Value>)>,
) {
    for (name, value) in constants {
        let glob = host.symbols.global(&format!("{package}::{name}"));
        let code = host.symbols.redeclare_sub(&glob);
        code.relabel(|label| label.prototype = Some(Str::default()));
        code.definition.replace(Definition::Constant(value.into()));
    }
}

/// What `warn` does with a message.
pub fn warn(host: &mut dyn Host, message: impl Display) -> Flow<()> {
    let message = errors::located(host, message.to_string().into());
    errors::emit_warning(host, &message)
}
