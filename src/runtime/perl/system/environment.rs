//! `%ENV`: a copy of the process's environment, made on first use and handed to each child as it starts.
//! An interpreter that has the process to itself also changes the real one, for the C library to see.
//!
//! Its values are strings of bytes, whatever is stored.

use crate::runtime::perl::taint;
use std::cell::{LazyCell, RefCell};

use super::{calls, os_text};
use crate::runtime::perl::convert;
use crate::runtime::perl::magic::{self, HashMagic};
use crate::runtime::perl::text::locale;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host};
use crate::value::{Hash, Str, Table, Value};

struct Environment {
    variables: LazyCell<RefCell<Table>>,
    /// The names that `each` has still to give, last first.
    unvisited: RefCell<Vec<Str>>,
}

pub fn install(hash: &Hash) {
    let inherited = || {
        let mut variables = Table::default();
        std::env::vars_os().for_each(|(name, value)| variables.insert(&os_text(name), os_text(value).into()));
        RefCell::new(variables)
    };
    magic::attach_to_hash(hash, Environment { variables: LazyCell::new(inherited), unvisited: RefCell::default() });
}

fn as_bytes(text: Str) -> Str {
    text.narrowed().unwrap_or_else(|| Str::from_bytes(text.bytes()))
}

fn name(host: &mut dyn Host, key: &Value) -> Flow<Str> {
    convert::text(host, key).map(as_bytes)
}

fn share(host: &mut dyn Host, name: &Str, value: Option<&Str>) {
    if super::is_confined(host) {
        return;
    }
    // The locale is that of the environment which the program started with.
    if *name == *"LANG" || name.bytes().starts_with(b"LC_") {
        locale::adopt();
    }
    calls::set_variable(name.bytes(), value.map(Str::bytes));
}

impl HashMagic for Environment {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        name(host, key).map(|name| self.variables.borrow().get(&name).cloned().into())
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        name(host, key).map(|name| self.variables.borrow().get(&name).is_some())
    }

    fn next_key(&self, _: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let mut names = self.unvisited.borrow_mut();
        if previous.is_none() {
            *names = self.variables.borrow().iter().map(|(name, _)| name.clone()).collect();
            names.reverse();
        }
        Ok(names.pop().map(Value::from))
    }

    fn store(&self, host: &mut dyn Host, key: &Value, value: Value) -> Flow<()> {
        let name = name(host, key)?;
        let (text, is_tainted) = taint::watch(|| value.is_defined().then(|| convert::text(host, &value)).transpose());
        let text = text?;
        if text.as_ref().is_some_and(|text| text.narrowed().is_none()) {
            warnings::warn_by_default(host, Category::Utf8, "Wide character in setenv")?;
        }
        let text = text.map(as_bytes);
        self.variables.borrow_mut().insert(&name, taint::tainted_if(is_tainted, text.clone().into()));
        share(host, &name, Some(&text.unwrap_or_default()));
        Ok(())
    }

    fn delete(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        let name = name(host, key)?;
        let old = self.variables.borrow_mut().remove(&name);
        share(host, &name, None);
        Ok(old.into())
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        self.variables.take().iter().for_each(|(name, _)| share(host, name, None));
        Ok(())
    }

    fn summary(&self, _: &mut dyn Host, _: bool) -> Flow<Option<Value>> {
        Ok(Some(self.variables.borrow().len().into()))
    }
}
