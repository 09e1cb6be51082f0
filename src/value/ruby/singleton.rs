//! The singleton class of an object that is not a module, which is freed with that object.
//!
//! Such a class has an arena of its own, for itself, its methods and the contexts that name it. A program holds it as
//! a counted [`Object`], never as a `Value::Module`, so the cycle collector can tell when it has become unreachable.
//!
//! Invariant: whatever refers into the arena also holds the class or its object. Running code does, as the `self` of
//! its frame or of one around it. Anything else that would, such as a method of another class, *pins* the class first.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::{ContextTable, Method, MethodBody, Module, ModuleKind, Object};
use crate::value::{Arena, Value};

/// What a collectable singleton class has besides what any module does.
pub struct Collectable {
    pub contexts: ContextTable,
    /// The class lasts as long as the interpreter.
    pub is_pinned: Cell<bool>,
    /// The methods in the arena that hold a proc, replaced or not.
    procs: RefCell<Vec<&'static Method>>,
}

impl Collectable {
    pub fn keep_method(&self, method: Method) -> &'static Method {
        let method = self.contexts.arena.keep(method);
        if let MethodBody::Proc(_) = method.body {
            self.procs.borrow_mut().push(method);
        }
        method
    }
}

/// The payload of the class's object. It is emptied when the class is freed.
struct ClassLink(Cell<Option<Module>>);

impl Value {
    #[inline]
    pub fn as_module(&self) -> Option<Module> {
        if let Value::Module(module) = self { Some(*module) } else { self.as_collectable_class() }
    }

    pub(super) fn as_collectable_class(&self) -> Option<Module> {
        // A copy of the object shares its payload, but does not stand for the class.
        let class = self.payload::<ClassLink>()?.0.get()?;
        self.holder()?.is(class.object()).then_some(class)
    }
}

/// Visits what `holder` holds by having a collectable singleton class, or by being one.
pub(super) fn for_each_held(holder: &Value, look: &mut impl FnMut(&Value)) {
    let Some(class) = holder.holder().map(|object| object.class.get()) else { return };
    // The class's own reference to its object is counted as this one.
    if class.collectable.get().is_some() && class.attached().is_some_and(|attached| attached.is_same(holder)) {
        look(&class.into());
    }
    let Some(class) = holder.as_collectable_class() else { return };
    class.attached().into_iter().for_each(&mut *look);
    for table in [&class.constants, &class.class_variables] {
        _ = table.try_borrow().map(|table| table.iter().for_each(|(_, value)| look(value)));
    }
    for method in class.collectable.get().map(|own| own.procs.borrow()).iter().flat_map(|procs| procs.iter()) {
        if let MethodBody::Proc(proc) = &method.body {
            look(proc);
        }
    }
}

/// The owner of the collectable singleton classes of one interpreter.
#[derive(Default)]
pub struct SingletonClasses {
    arenas: RefCell<HashMap<Module, Rc<Arena>>>,
    /// Caches of constants know a module by its address, so this must change before an address is used again.
    pub constant_epoch: OnceCell<&'static Cell<u64>>,
}

impl SingletonClasses {
    /// `object` is to stand for the new class.
    pub fn create(&self, attached: Value, parent: Module, object: Object) -> Module {
        let owner = Rc::new(Arena::default());
        // SAFETY: whatever refers to the class counts as a holder of the object that keeps `owner`.
        #[expect(unsafe_code, reason = "a singleton class has an arena of its own")]
        let arena = unsafe { Arena::borrowed(&owner) };
        let class = Module::new(arena, ModuleKind::Singleton(attached), Some(parent));
        let contexts = ContextTable::new(arena);
        _ = class.collectable.set(arena.keep(Collectable {
            contexts,
            is_pinned: false.into(),
            procs: RefCell::default(),
        }));
        self.arenas.borrow_mut().insert(class, owner);
        class.become_object(object.carrying(ClassLink(Some(class).into())))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.arenas.borrow().is_empty()
    }

    pub(super) fn free(&self, garbage: &HashSet<Module>) {
        if garbage.is_empty() {
            return;
        }
        let mut ancestors = HashSet::<Module>::new();
        for class in garbage {
            ancestors.extend(class.own_ancestors.borrow().iter().copied().chain(class.superclass));
            class.attached().and_then(Value::holder).inspect(|object| object.class.set(class.real()));
            Value::from(*class).payload().inspect(|ClassLink(link)| link.set(None));
        }
        for ancestor in ancestors {
            ancestor.dependents.borrow_mut().retain(|dependent| !garbage.contains(dependent));
        }
        self.constant_epoch.get().inspect(|epoch| epoch.update(|epoch| epoch + 1));
        let arenas: Vec<_> = garbage.iter().map(|class| self.arenas.borrow_mut().remove(class)).collect();
        drop(arenas);
    }

    /// For the end of the interpreter, when no other class is left to refer to them.
    pub(super) fn free_all(&self) {
        drop(self.arenas.take());
    }
}
