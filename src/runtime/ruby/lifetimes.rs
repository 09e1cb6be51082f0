//! Making [collectable](crate::value::ruby::Collectable) classes, and keeping each for as long as it is needed.

use super::State;
use crate::value::Value;
use crate::value::ruby::{ContextTable, Method, Module, ModuleKind, Object};

/// About what an empty class takes.
const BYTES_OF_A_CLASS: usize = 1_500;

impl State {
    /// A class that lasts only while the value does. Without a parent, it is a module.
    pub fn new_anonymous(&self, parent: Option<Module>) -> (Module, Value) {
        let Some(parent) = parent else { return self.new_collectable(ModuleKind::Module, None, self.core.module) };
        let metaclass = parent.object().class.get();
        let (class, value) = self.new_collectable(ModuleKind::Class, Some(parent), metaclass);
        class.object().class.set(self.new_singleton(value.clone(), metaclass));
        (class, value)
    }

    /// `class` is that of the new module's object, and must last as long as `parent` does.
    pub(super) fn new_collectable(&self, kind: ModuleKind, parent: Option<Module>, class: Module) -> (Module, Value) {
        let module = self.collector.classes.create(kind, parent, Object::of(class, self.empty_shape));
        let value = Value::from(module);
        parent.inspect(|parent| self.hold(module, *parent));
        self.collector.add_pressure(BYTES_OF_A_CLASS);
        self.collector.suspect(&value);
        (module, value)
    }

    /// An instance of a collectable class, which it holds.
    #[cold]
    pub(super) fn new_holding_object(&self, class: Module) -> Object {
        let object = Object::of(class, self.holding_shape);
        object.push_field(class.into());
        object
    }

    /// Keeps `other` for at least as long as `holder`.
    pub fn hold(&self, holder: Module, other: Module) {
        match holder.unpinned() {
            Some(own) if other != holder && other.unpinned().is_some() => own.hold(other),
            Some(_) => {}
            None => self.pin(other),
        }
    }

    /// Keeps a module for the life of the interpreter.
    #[inline(always)]
    pub fn pin(&self, module: Module) {
        if module.unpinned().is_some() {
            self.pin_collectable(module);
        }
    }

    /// Its own singleton class lasts as long.
    #[cold]
    fn pin_collectable(&self, module: Module) {
        for class in [module].into_iter().chain(self.existing_singleton(&module.into())) {
            class.collectable.get().inspect(|own| own.is_pinned.set(true));
            self.arena.keep(class.object().clone());
        }
    }

    /// Where something that names `modules` is kept: with the first that is collectable, which holds the others.
    pub(super) fn table_for(&self, mut modules: impl Iterator<Item = Module>) -> &ContextTable {
        let Some((home, own)) = modules.find_map(|module| Some((module, module.unpinned()?))) else {
            return &self.contexts;
        };
        modules.for_each(|other| self.hold(home, other));
        &own.contexts
    }

    /// Keeps a method for as long as `module`, which is to have it.
    pub(super) fn keep_method(&self, module: Module, method: Method) -> &'static Method {
        method.context.modules().chain([method.owner]).for_each(|other| self.hold(module, other));
        module.keep_method(method)
    }
}
