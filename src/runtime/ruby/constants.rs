//! Looking up and setting constants and class variables.

use super::{Location, Outcome, Ruby, State, raise};
use crate::runtime::Flow;
use crate::value::Value;
use crate::value::ruby::{Module, Nesting, Symbol, sym};

/// The ancestors, with each class before the modules that it prepends.
pub fn constant_homes(module: Module) -> Vec<Module> {
    let mut homes = Vec::new();
    for class in module.lineage() {
        homes.push(class);
        homes.extend(class.own_ancestors.borrow().iter().filter(|ancestor| **ancestor != class));
    }
    homes
}

impl State {
    /// Sets a constant without checks. A module without a lasting name gets it.
    pub fn put_constant(&self, module: Module, name: Symbol, mut value: Value) {
        if let Some(named) = value.as_module() {
            // A path of constants is followed without counting references.
            self.pin(named);
            value = named.into();
            self.set_module_name(named, module, name);
        }
        module.constants.borrow_mut().insert(&name, value);
        self.constant_epoch.set(self.constant_epoch.get() + 1);
    }

    fn set_module_name(&self, named: Module, home: Module, name: Symbol) {
        let mut pending = vec![(named, home, name)];
        while let Some((named, home, name)) = pending.pop() {
            let is_lasting = home == self.core.object || home.has_lasting_name.get();
            if named.has_lasting_name.get() || !is_lasting && named.name.borrow().is_some() {
                continue;
            }
            // What perlite adds to Ruby is kept in `Kernel`, and named as if it were at the top.
            let is_top = home == self.core.object || home == self.core.kernel && !self.is_running.get();
            let path = if is_top { name.to_string() } else { format!("{}::{name}", self.module_name(home)) };
            named.name.replace(Some(path));
            named.has_lasting_name.set(is_lasting);
            for (name, value) in named.constants.borrow().iter() {
                if let (Some(inner), true) = (value.as_module(), is_lasting) {
                    pending.push((inner, named, *name));
                }
            }
        }
    }

    /// Where a bare name is sought: in the bodies around it, then in the ancestors of the innermost, then at the top.
    pub fn lexical_homes(&self, nesting: Nesting) -> Vec<Module> {
        let innermost = self.innermost(nesting);
        let attached = innermost.attached().and_then(Value::as_module).unwrap_or(innermost);
        let mut homes = nesting.to_vec();
        homes.extend(constant_homes(attached));
        if attached != innermost {
            homes.extend(constant_homes(innermost));
        }
        if !innermost.is_class() {
            homes.extend(constant_homes(self.core.object));
        }
        homes
    }

    /// Where `module::NAME` is sought, which does not reach the top level.
    pub fn scoped_homes(&self, module: Module) -> Vec<Module> {
        let mut homes = constant_homes(module);
        homes.retain(|home| *home != self.core.object || module == self.core.object);
        homes
    }

    pub fn innermost(&self, nesting: Nesting) -> Module {
        nesting.first().copied().unwrap_or(self.core.object)
    }
}

impl Ruby<'_> {
    /// Loads the constant if it is waiting for that.
    pub fn own_constant(&mut self, module: Module, name: Symbol) -> Flow<Option<Value>> {
        let defined = || module.constants.borrow().get(&name).cloned();
        if let Some(value) = defined() {
            return Ok(Some(value));
        }
        let Some(feature) = self.autoloads.borrow().get(&(module, name)).cloned() else { return Ok(None) };
        if self.send(&self.core.support.into(), sym!("autoload"), &[feature])?.is_truthy() {
            self.autoloads.borrow_mut().remove(&(module, name));
        }
        Ok(defined())
    }

    /// The file that would define a constant, unless that has been loaded or is being.
    pub fn awaited_feature(&mut self, module: Module, name: Symbol) -> Flow<Option<Value>> {
        let Some(feature) = self.autoloads.borrow().get(&(module, name)).cloned() else { return Ok(None) };
        let is_awaited = self.send(&self.core.support.into(), sym!("awaited?"), std::slice::from_ref(&feature))?;
        Ok(is_awaited.is_truthy().then_some(feature))
    }

    /// The first of `homes` that has a constant. Nothing is loaded.
    pub fn constant_owner(&mut self, homes: &[Module], name: Symbol) -> Flow<Option<Module>> {
        for home in homes.iter().copied() {
            if home.constants.borrow().get(&name).is_some() || self.awaited_feature(home, name)?.is_some() {
                return Ok(Some(home));
            }
        }
        Ok(None)
    }

    /// The constant in the first of `homes` that has it, and that module.
    pub fn first_constant(&mut self, homes: &[Module], name: Symbol) -> Flow<Option<(Module, Value)>> {
        for home in homes.iter().copied() {
            if let Some(value) = self.own_constant(home, name)? {
                return self.warn_if_deprecated(home, name).map(|()| Some((home, value)));
            }
        }
        Ok(None)
    }

    pub fn warn_if_deprecated(&mut self, module: Module, name: Symbol) -> Flow<()> {
        if !module.constant_notes.borrow().get(&name).is_some_and(|notes| notes.is_deprecated) {
            return Ok(());
        }
        // No use of it may be cached, since each warns.
        self.constant_epoch.update(|epoch| epoch + 1);
        let message = format!(
            "constant {}::{name} is deprecated",
            if module == self.core.object { String::new() } else { self.module_name(module) }
        );
        self.send(&self.core.support.into(), sym!("deprecated"), &[message.into_value()]).map(drop)
    }

    pub fn lexical_constant(&mut self, nesting: Nesting, name: Symbol) -> Flow<Option<Value>> {
        let homes = self.lexical_homes(nesting);
        let found = match self.first_constant(&homes, name)? {
            // An autoload may have added the module that has it.
            None if homes != self.lexical_homes(nesting) => self.first_constant(&self.lexical_homes(nesting), name)?,
            found => found,
        };
        Ok(found.map(|(_, value)| value))
    }

    /// What `module::NAME` finds.
    pub fn public_constant(&mut self, module: Module, name: Symbol) -> Flow<Option<Value>> {
        self.first_constant(&self.scoped_homes(module), name).and_then(|found| self.unless_private(module, name, found))
    }

    /// A private constant is missing to a module that has its own `const_missing`.
    fn unless_private(&mut self, module: Module, name: Symbol, found: Option<(Module, Value)>) -> Flow<Option<Value>> {
        let Some(owner) = found.as_ref().map(|(owner, _)| *owner).filter(|owner| owner.is_private_constant(name))
        else {
            return Ok(found.map(|(_, value)| value));
        };
        if self
            .class_of(&module.into())
            .find_method(sym!("const_missing"))
            .is_some_and(|it| it.owner != self.core.module)
        {
            return Ok(None);
        }
        let message = format!("private constant {}::{name} referenced", self.module_name(owner));
        Err(self.name_error(message, &owner.into(), name))
    }

    /// A class or module of the library, by its full name. It is loaded if need be.
    pub fn library_class(&mut self, path: &str) -> Flow<Module> {
        path.split("::").map(Symbol::new).try_fold(self.core.object, |home, name| {
            let value = self.own_constant(home, name)?.map_or_else(|| self.missing_constant(home, name), Ok)?;
            self.module(&value)
        })
    }

    pub fn missing_constant(&mut self, module: Module, name: Symbol) -> Flow<Value> {
        match self.send(&self.core.support.into(), sym!("preloaded_constant"), &[name.into()])? {
            Value::Undef => self.send(&module.into(), sym!("const_missing"), &[name.into()]),
            preloaded => Ok(preloaded),
        }
    }

    pub fn set_constant(&mut self, module: Module, name: Symbol, value: Value) -> Flow<()> {
        self.check_frozen_module(module)?;
        if module.constants.borrow().get(&name).is_some() {
            self.warn(&format!("already initialized constant {}", self.qualified(module, name)))?;
            let place = module.constant_notes.borrow().get(&name).and_then(|notes| notes.place.clone());
            if let Some((file, line)) = place {
                self.warn_at(&format!("{file}:{line}: "), &format!("previous definition of {name} was here"))?;
            }
        }
        self.define_constant(module, name, value);
        self.send(&module.into(), sym!("const_added"), &[name.into()]).map(drop)
    }

    /// As [`put_constant`](State::put_constant), for the running code.
    pub fn define_constant(&mut self, module: Module, name: Symbol, value: Value) {
        self.autoloads.borrow_mut().remove(&(module, name));
        self.note_place_of_constant(module, name);
        self.put_constant(module, name, value);
    }

    pub fn note_place_of_constant(&mut self, module: Module, name: Symbol) {
        if let Some(Location { file, line, .. }) = self.host.running_place() {
            module.constant_notes.borrow_mut().entry(name).or_default().place = Some((file, line));
        }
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
        let attached = module.attached().and_then(Value::as_module);
        let has_it = |owner: &Module| owner.class_variables.borrow().get(&name).is_some();
        let classes = module.lineage().chain(attached.into_iter().flat_map(Module::lineage));
        classes.filter_map(|class| class.own_ancestors.borrow().iter().copied().rfind(has_it)).last()
    }

    /// As [`class_variable_owner`](Self::class_variable_owner). It is an error that a descendant has one too.
    fn sole_owner(&mut self, module: Module, name: Symbol) -> Flow<Option<Module>> {
        let owner = self.class_variable_owner(module, name);
        match owner {
            Some(owner) if owner != module && module.class_variables.borrow().get(&name).is_some() => {
                raise!(
                    self,
                    Runtime,
                    "class variable {name} of {} is overtaken by {}",
                    self.module_name(module),
                    self.module_name(owner)
                )
            }
            _ => Ok(owner),
        }
    }

    pub fn class_variable(&mut self, module: Module, name: Symbol) -> Flow<Value> {
        let found = self.sole_owner(module, name)?.and_then(|owner| owner.class_variables.borrow().get(&name).cloned());
        found.ok_or_else(|| {
            let message = format!("uninitialized class variable {name} in {}", self.module_name(module));
            self.name_error(message, &module.into(), name)
        })
    }

    pub fn set_class_variable(&mut self, module: Module, name: Symbol, value: Value) -> Flow<()> {
        let owner = self.sole_owner(module, name)?.unwrap_or(module);
        self.check_frozen(&owner.into())?;
        owner.class_variables.borrow_mut().insert(&name, value);
        Ok(())
    }
}
