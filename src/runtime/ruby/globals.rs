//! Global variables that are more than a value: aliases, those that are computed, and those that the library watches.

use super::{Global, Ruby, State};
use crate::runtime::Flow;
use crate::value::Value;
use crate::value::ruby::{Symbol, sym};

impl Global {
    fn resolved(&'static self) -> &'static Global {
        self.target.get().unwrap_or(self)
    }
}

impl State {
    /// Code that has been compiled keeps the variable that it named, which therefore passes on to the other.
    pub fn alias_global(&self, new: Symbol, old: Symbol) {
        let (alias, target) = (self.global(new.name()), self.global(old.name()).resolved());
        if alias.name == new.name() && !std::ptr::eq(alias, target) {
            alias.target.set(Some(target));
            alias.is_computed.set(true);
            alias.is_watched.set(true);
            alias.is_assigned.set(true);
        } else {
            self.globals.borrow_mut().insert(new, target);
        }
    }
}

impl Ruby<'_> {
    pub fn read_global(&mut self, global: &'static Global) -> Flow<Value> {
        match global.resolved() {
            global if global.is_computed.get() => {
                self.send(&self.core.support.into(), sym!("computed_global"), &[Symbol::new(global.name).into()])
            }
            global => Ok(global.get()),
        }
    }

    pub fn write_global(&mut self, written: &'static Global, value: Value) -> Flow<()> {
        let (global, support) = (written.resolved(), self.core.support.into());
        if !global.is_watched.get() {
            global.set(value);
            return Ok(());
        }
        let [name, spelling] = [global, written].map(|global| Value::from(Symbol::new(global.name)));
        let value = self.send(&support, sym!("admit_global"), &[name.clone(), value, spelling])?;
        global.set(value.clone());
        self.send(&support, sym!("trace_global"), &[name, value]).map(drop)
    }
}
