//! Making singleton classes, and keeping those that are [collectable](Collectable) for as long as they are needed.

use super::{Mixing, State};
use crate::value::Value;
use crate::value::ruby::{Collectable, ContextTable, FieldCache, Method, Module, ModuleKind, Symbol};

/// About what an empty singleton class takes.
const BYTES_OF_A_CLASS: usize = 1_500;

impl Module {
    fn unpinned(self) -> Option<&'static Collectable> {
        self.collectable.get().copied().filter(|own| !own.is_pinned.get())
    }
}

impl State {
    pub(super) fn new_singleton(&self, attached: Value, parent: Module) -> Module {
        // `Class` is not yet an object when the first class is made.
        let object = self.new_object(if parent == self.core.class { parent } else { parent.object().class.get() });
        if attached.as_module().is_some() {
            return Module::new(self.arena, ModuleKind::Singleton(attached), Some(parent)).become_object(object);
        }
        self.collector.add_pressure(BYTES_OF_A_CLASS);
        let singleton = self.collector.singleton_classes.create(attached, parent, object);
        self.collector.suspect(&singleton.into());
        singleton
    }

    /// `value`'s singleton class, if it has been made.
    pub fn existing_singleton(&self, value: &Value) -> Option<Module> {
        Some(self.class_of(value)).filter(|class| class.attached().is_some_and(|attached| attached.is_same(value)))
    }

    pub fn singleton(&self, value: &Value) -> Option<Module> {
        if matches!(value, Value::Undef | Value::True | Value::False) {
            return Some(self.class_of(value));
        }
        self.existing_singleton(value).or_else(|| {
            let holder = self.holder_of(value)?;
            // At every level, the singleton class of a class inherits from that of its superclass.
            let inherited = if let Some(class) = value.as_module() {
                class.superclass.and_then(|it| self.singleton(&it.into()))
            } else {
                None
            };
            let old = holder.class.get();
            let singleton = self.new_singleton(value.clone(), inherited.unwrap_or(old.real()));
            holder.class.set(self.taking_extensions(singleton, old));
            Some(singleton)
        })
    }

    /// Gives a new class the modules that `extend` has added to `old`.
    fn taking_extensions(&self, class: Module, old: Module) -> Module {
        if let ModuleKind::Extended = old.kind {
            let mixins = &old.own_ancestors.borrow()[1..];
            mixins.iter().for_each(|mixin| mixin.dependents.borrow_mut().push(class));
            class.own_ancestors.borrow_mut().extend(mixins);
        }
        class
    }

    /// Extends an object without making it a singleton class, which costs more. Gives nothing if it has or needs one.
    pub fn extend_without_singleton(&self, value: &Value, mixin: Module) -> Option<()> {
        let holder = if value.as_module().is_some() { None } else { self.holder_of(value) }?;
        let old = Some(holder.class.get()).filter(|class| class.attached().is_none())?;
        let known = self.extensions.borrow().get(&(old, mixin)).copied();
        holder.class.set(known.unwrap_or_else(|| {
            let class = Module::new(self.arena, ModuleKind::Extended, Some(old.real()));
            self.mix_in(
                self.taking_extensions(class.become_object(self.new_object(self.core.class)), old),
                mixin,
                Mixing::Include,
            );
            self.extensions.borrow_mut().insert((old, mixin), class);
            class
        }));
        Some(())
    }

    /// Keeps a module for the life of the interpreter, as all but collectable singleton classes are anyway.
    #[inline(always)]
    pub fn pin(&self, module: Module) {
        if let Some(own) = module.unpinned() {
            self.pin_collectable(module, own);
        }
    }

    #[cold]
    fn pin_collectable(&self, class: Module, own: &Collectable) {
        own.is_pinned.set(true);
        self.arena.keep(Value::from(class));
    }

    /// Where something that names `modules` is kept: with the first that is collectable. Any other is pinned.
    pub(super) fn table_for(&self, mut modules: impl Iterator<Item = Module>) -> &ContextTable {
        let Some((home, own)) = modules.find_map(|module| Some((module, module.unpinned()?))) else {
            return &self.contexts;
        };
        modules.filter(|module| *module != home).for_each(|other| self.pin(other));
        &own.contexts
    }

    /// Keeps a method for as long as `module`, which is to have it.
    pub(super) fn keep_method(&self, module: Module, method: Method) -> &'static Method {
        let named = method.context.modules().chain([method.owner]);
        named.filter(|other| *other != module).for_each(|other| self.pin(other));
        match module.collectable.get() {
            Some(own) => own.keep_method(method),
            None => self.arena.keep(method),
        }
    }

    /// A copy of an attribute may outlive a collectable class, so all those share a cache for each variable.
    pub fn attribute_cache(&self, module: Module, field: Symbol) -> &'static FieldCache {
        let create = || self.arena.keep(FieldCache::new(field));
        match module.collectable.get() {
            Some(_) => self.attribute_caches.borrow_mut().entry(field).or_insert_with(create),
            None => create(),
        }
    }
}
