//! Making singleton classes, and extending objects without one.

use super::{Mixing, State};
use crate::value::Value;
use crate::value::ruby::{Module, ModuleKind, Object};

impl State {
    pub(super) fn new_singleton(&self, attached: Value, parent: Module) -> Module {
        // `Class` is not yet an object when the first class is made.
        let class = if parent == self.core.class { parent } else { parent.object().class.get() };
        if let Value::Text(_) = attached {
            self.collector.follows_strings.set(true);
        }
        if attached.as_module().is_none_or(|module| module.unpinned().is_some() && module.attached().is_none()) {
            return self.new_collectable(ModuleKind::Singleton(attached), Some(parent), class).0;
        }
        self.pin(parent);
        let object = Object::of(class, self.empty_shape);
        Module::new(self.arena, ModuleKind::Singleton(attached), Some(parent)).become_object(object)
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
        let old = holder.class.get();
        if old.attached().is_some() || old.unpinned().or(mixin.unpinned()).is_some() {
            return None;
        }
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
}
