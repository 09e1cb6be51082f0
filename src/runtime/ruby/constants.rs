//! Looking up and setting constants and class variables.

use super::{Ruby, State, raise};
use crate::runtime::Flow;
use crate::value::Value;
use crate::value::ruby::{Module, Nesting, Symbol, sym};

impl State {
    /// Sets a constant without checks. A module without a name gets it.
    pub fn put_constant(&self, module: Module, name: Symbol, value: Value) {
        if let Value::Module(named) = &value
            && named.name.borrow().as_ref().is_none_or(|name| name.starts_with('#'))
        {
            let prefix = if module == self.core.object { String::new() } else { self.module_name(module) + "::" };
            named.name.replace(Some(prefix + name.name()));
        }
        module.constants.borrow_mut().insert(&name, value);
        self.constant_epoch.set(self.constant_epoch.get() + 1);
    }

    pub fn innermost(&self, nesting: Nesting) -> Module {
        nesting.first().copied().unwrap_or(self.core.object)
    }
}

impl Ruby<'_> {
    pub fn own_constant(&mut self, module: Module, name: Symbol) -> Flow<Option<Value>> {
        let pending = self.autoloads.borrow_mut().remove(&(module, name));
        if let Some(feature) = pending {
            self.send(&self.core.kernel.into(), sym!("require"), &[feature])?;
        }
        Ok(module.constants.borrow().get(&name).cloned())
    }

    fn first_constant(&mut self, modules: &[Module], name: Symbol) -> Flow<Option<(Module, Value)>> {
        for module in modules {
            if let Some(value) = self.own_constant(*module, name)? {
                return Ok(Some((*module, value)));
            }
        }
        Ok(None)
    }

    /// What a bare name finds: in the bodies around it, then in the ancestors of the innermost, then at the top.
    pub fn lexical_constant(&mut self, nesting: Nesting, name: Symbol) -> Flow<Option<Value>> {
        let innermost = self.innermost(nesting);
        let attached = if let Some(Value::Module(attached)) = innermost.attached() { *attached } else { innermost };
        let modules = [nesting, &attached.ancestors(), &innermost.ancestors(), &self.core.object.ancestors()].concat();
        Ok(self.first_constant(&modules, name)?.map(|(_, value)| value))
    }

    /// What `module::NAME` finds, and whether it is private. It does not reach the top level.
    pub fn scoped_constant(&mut self, module: Module, name: Symbol) -> Flow<Option<(Value, bool)>> {
        let mut modules = module.ancestors();
        modules.retain(|ancestor| *ancestor != self.core.object || module == self.core.object);
        let found = self.first_constant(&modules, name)?;
        Ok(found.map(|(owner, value)| (value, owner.private_constants.borrow().contains(&name))))
    }

    pub fn public_constant(&mut self, module: Module, name: Symbol) -> Flow<Option<Value>> {
        match self.scoped_constant(module, name)? {
            Some((_, true)) => {
                let message = format!("private constant {}::{name} referenced", self.module_name(module));
                Err(self.name_error(message, &module.into(), name))
            }
            found => Ok(found.map(|(value, _)| value)),
        }
    }

    /// A class or module of the library, by its full name. It is loaded if need be.
    pub fn library_class(&mut self, path: &str) -> Flow<Module> {
        path.split("::").map(Symbol::new).try_fold(self.core.object, |home, name| {
            let value = self.own_constant(home, name)?.map_or_else(|| self.missing_constant(home, name), Ok)?;
            self.module(&value)
        })
    }

    pub fn missing_constant(&mut self, module: Module, name: Symbol) -> Flow<Value> {
        self.send(&module.into(), sym!("const_missing"), &[name.into()])
    }

    pub fn set_constant(&mut self, module: Module, name: Symbol, value: Value) -> Flow<()> {
        self.check_frozen(&module.into())?;
        self.autoloads.borrow_mut().remove(&(module, name));
        if module.constants.borrow().get(&name).is_some() {
            self.warn(&format!("already initialized constant {}", self.qualified(module, name)))?;
        }
        self.put_constant(module, name, value);
        self.send(&module.into(), sym!("const_added"), &[name.into()]).map(drop)
    }

    pub fn qualified(&self, module: Module, name: Symbol) -> String {
        if module == self.core.object { name.to_string() } else { format!("{}::{name}", self.module_name(module)) }
    }

    /// The module whose class variables the code in `nesting` uses.
    pub fn class_variable_scope(&mut self, nesting: Nesting) -> Flow<Module> {
        match nesting.iter().find(|module| module.attached().is_none()) {
            Some(module) => Ok(*module),
            None => raise!(self, Runtime, "class variable access from toplevel"),
        }
    }

    /// The ancestor that has a class variable.
    pub fn class_variable_owner(&self, module: Module, name: Symbol) -> Option<Module> {
        let attached =
            if let Some(Value::Module(attached)) = module.attached() { attached.ancestors() } else { Vec::new() };
        module
            .ancestors()
            .into_iter()
            .chain(attached)
            .rfind(|owner| owner.class_variables.borrow().get(&name).is_some())
    }

    pub fn class_variable(&mut self, module: Module, name: Symbol) -> Flow<Value> {
        let found = self
            .class_variable_owner(module, name)
            .and_then(|owner| owner.class_variables.borrow().get(&name).cloned());
        found.ok_or_else(|| {
            let message = format!("uninitialized class variable {name} in {}", self.module_name(module));
            self.name_error(message, &module.into(), name)
        })
    }

    pub fn set_class_variable(&mut self, module: Module, name: Symbol, value: Value) -> Flow<()> {
        let owner = self.class_variable_owner(module, name).unwrap_or(module);
        self.check_frozen(&owner.into())?;
        owner.class_variables.borrow_mut().insert(&name, value);
        Ok(())
    }
}
