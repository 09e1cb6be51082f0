//! Classes and modules that are freed: anonymous ones, and the singleton classes of those and of ordinary objects.
//!
//! Each has an arena of its own, for itself, its methods and the contexts that name it. A program holds it as a counted
//! [`Object`], never as a `Value::Module`, so the cycle collector can tell when it has become unreachable.
//!
//! Invariant: whatever refers into the arena also holds the class. An instance does, in a hidden variable. Another
//! collectable class does, in [`Collectable::hold`]. Running code does, as the `self` of its frame or of one around it.
//! Anything else that would, such as a constant, *pins* the class first, and it then lasts as any other does.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::{ContextTable, Method, MethodBody, Module, ModuleKind, Object};
use crate::value::{Arena, Value};

/// What a collectable class has besides what any module does.
pub struct Collectable {
    pub contexts: ContextTable,
    /// The class lasts as long as the interpreter.
    pub is_pinned: Cell<bool>,
    /// The methods in the arena that hold a proc, replaced or not.
    procs: RefCell<Vec<&'static Method>>,
    /// The other collectable classes that it refers to.
    held: RefCell<HashMap<Module, Value>>,
}

impl Collectable {
    pub fn hold(&self, other: Module) {
        self.held.borrow_mut().entry(other).or_insert_with(|| other.object().clone().into());
    }
}

impl Module {
    /// What it has for being collectable, unless it lasts as long as the interpreter.
    #[inline(always)]
    pub fn unpinned(self) -> Option<&'static Collectable> {
        self.collectable.get().copied().filter(|own| !own.is_pinned.get())
    }

    /// Keeps a method for as long as this module. The module must already hold all that the method names.
    pub fn keep_method(self, method: Method) -> &'static Method {
        let method = self.arena.keep(method);
        if let (Some(own), MethodBody::Proc(_)) = (self.collectable.get(), &method.body) {
            own.procs.borrow_mut().push(method);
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

/// Visits what `holder` holds by having a collectable singleton class, or by being a collectable class.
pub(super) fn for_each_held(holder: &Value, look: &mut impl FnMut(&Value)) {
    let Some(class) = holder.holder().map(|object| object.class.get()) else { return };
    // A singleton class's reference to its own object is counted as this one.
    if class.collectable.get().is_some() && class.attached().is_some_and(|attached| attached.is_same(holder)) {
        look(&class.into());
    }
    let Some(class) = holder.as_collectable_class() else { return };
    // That of any other class is counted as the object's reference to itself.
    look(class.attached().unwrap_or(holder));
    for table in [&class.constants, &class.class_variables] {
        _ = table.try_borrow().map(|table| table.iter().for_each(|(_, value)| look(value)));
    }
    let Some(own) = class.collectable.get() else { return };
    own.held.borrow().values().for_each(&mut *look);
    for method in own.procs.borrow().iter() {
        if let MethodBody::Proc(proc) = &method.body {
            look(proc);
        }
    }
}

/// The owner of the collectable classes of one interpreter.
#[derive(Default)]
pub struct CollectableClasses {
    arenas: RefCell<HashMap<Module, Rc<Arena>>>,
    /// Caches of constants know a module by its address, so this must change before an address is used again.
    pub constant_epoch: OnceCell<&'static Cell<u64>>,
}

impl CollectableClasses {
    /// `object` is to stand for the new class.
    pub fn create(&self, kind: ModuleKind, parent: Option<Module>, object: Object) -> Module {
        let owner = Rc::new(Arena::default());
        // SAFETY: whatever refers to the class counts as a holder of the object that keeps `owner`.
        #[expect(unsafe_code, reason = "a collectable class has an arena of its own")]
        let arena = unsafe { Arena::borrowed(&owner) };
        let (class, contexts) = (Module::new(arena, kind, parent), ContextTable::new(arena));
        let (is_pinned, procs, held) = Default::default();
        _ = class.collectable.set(arena.keep(Collectable { contexts, is_pinned, procs, held }));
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
            class.object().fields.borrow_mut().fill(Value::Undef);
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
        for class in self.arenas.borrow().keys() {
            class
                .object()
                .payload
                .get()
                .and_then(|payload| payload.downcast_ref())
                .inspect(|ClassLink(link)| link.set(None));
        }
        drop(self.arenas.take());
    }
}
