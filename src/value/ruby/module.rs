//! Classes and modules, their methods, and the context in which a method's code runs.
//!
//! All three are kept for the life of the interpreter, so a call counts no references and a cache can hold them.
//! The exceptions are the [collectable](super::collectable) classes.
//!
//! Invariant: a class's `serial` changes whenever a lookup that starts there could give a new answer, and no
//! two classes ever share one. It is all that a call site compares.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::{HashMap, HashSet, HashTable};

use super::{Attribute, Collectable, Object, Symbol};
use crate::value::{Arena, Erased, Str, Table, Value};

#[derive(Clone, Copy)]
pub struct Module(&'static ModuleData);

pub enum ModuleKind {
    Module,
    Class,
    /// The class of this one object.
    Singleton(Value),
    /// A class with the modules that `extend` has added. Objects that were extended alike share it, until they need a
    /// singleton class.
    Extended,
    /// Methods for this module, which only code that asks for them sees.
    Refinement(Module),
}

/// What is known of a constant besides its value.
#[derive(Clone, Default)]
pub struct ConstantNotes {
    pub is_private: bool,
    pub is_deprecated: bool,
    /// The file and the line that define it.
    pub place: Option<(Str, u32)>,
}

/// What the instances of a class are made of. Subclasses inherit it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Object,
    Array,
    Text,
    Map,
    Range,
    /// `allocate` cannot make one.
    Special,
}

pub struct ModuleData {
    pub serial: Cell<u64>,
    pub kind: ModuleKind,
    pub storage: Cell<Storage>,
    pub name: RefCell<Option<String>>,
    /// Whether the name is a path of constants from the top level, and so will not change.
    pub has_lasting_name: Cell<bool>,
    pub superclass: Option<Module>,
    /// The modules that it prepends, itself, and those that it includes, in the order of lookup.
    pub own_ancestors: RefCell<Vec<Module>>,
    /// Its subclasses, and whatever includes or prepends it.
    pub dependents: RefCell<Vec<Module>>,
    pub methods: RefCell<HashMap<Symbol, &'static Method>>,
    pub constants: RefCell<Table<Symbol>>,
    pub constant_notes: RefCell<HashMap<Symbol, ConstantNotes>>,
    /// Those that `refine` has made in it.
    pub refinements: RefCell<Vec<Module>>,
    pub class_variables: RefCell<Table<Symbol>>,
    /// Holds it and its methods.
    pub(super) arena: &'static Arena,
    /// What the library knows of its instances, such as the members of a `Struct`.
    pub layout: OnceCell<Rc<dyn Any>>,
    variants: RefCell<Vec<&'static Method>>,
    /// Set if it can be freed before the interpreter is.
    pub collectable: OnceCell<&'static Collectable>,

    lookups: RefCell<HashTable<(Symbol, Option<&'static Method>)>>,
    object: OnceCell<Object>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Visibility {
    Public,
    Protected,
    Private,
}

/// What `private` and its like, without arguments, have said of the methods that follow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DefaultVisibility {
    Is(Visibility),
    ModuleFunction,
}

#[derive(Clone)]
pub struct Method {
    pub body: MethodBody,
    pub context: &'static Context,
    pub visibility: Visibility,
    pub owner: Module,
    /// The name that it was defined under, which an alias keeps.
    pub name: Symbol,
    /// Greater for a later definition.
    pub order: u64,
}

#[derive(Clone)]
pub enum MethodBody {
    /// Made by `def`. It holds a scope, or the text of one that is compiled when it is first needed.
    Compiled(Erased),
    Native(Erased),
    /// A `def` in a built-in file, compiled when it is first called.
    Source(&'static str, OnceCell<Erased>),
    Reader(Rc<Attribute>),
    Writer(Rc<Attribute>),
    /// Left by `public` or `private` on an inherited method, which is looked up afresh. A module has that of `Object` in
    /// reserve, since it need not be among the ancestors.
    Inherited(Option<&'static Method>),
    /// Made by `define_method`.
    Proc(Value),
    Intrinsic(Intrinsic),
    /// Left by `undef`, to hide an inherited method.
    Undefined,
}

/// Methods that start another method or a block, and that the machine runs without native stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    New,
    Call,
    Send,
    PublicSend,
}

/// What running code knows of where it was written and defined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    pub nesting: Nesting,
    pub definee: Definee,
    /// The owner and the name of the method, from which `super` goes on.
    pub method: Option<(Module, Symbol)>,
    /// How often `super` has come through that owner already. A module can be among the ancestors more than once.
    pub visits: u8,
    /// The name that it was called by, if that is another.
    pub alias: Option<Symbol>,
    /// The modules whose refinements are in use, the latest first.
    pub using: &'static [Module],
    /// Absent until the code has said, and then only for the rest of its frame.
    pub visibility: Option<DefaultVisibility>,
}

impl Context {
    pub const TOP: Context = Context {
        nesting: &[],
        definee: Definee::TopLevel,
        method: None,
        visits: 0,
        alias: None,
        using: &[],
        visibility: None,
    };

    /// The modules that it names, the owner of its method first. Those that it uses are never singleton classes.
    pub fn modules(&self) -> impl Iterator<Item = Module> {
        let definee = if let Definee::Module(module) = self.definee { Some(module) } else { None };
        self.method.map(|(owner, _)| owner).into_iter().chain(definee).chain(self.nesting.iter().copied())
    }
}

/// The one copy of each context and list of modules in an arena.
pub struct ContextTable {
    pub arena: &'static Arena,
    contexts: RefCell<HashSet<&'static Context>>,
    lists: RefCell<HashSet<&'static [Module]>>,
}

impl ContextTable {
    pub fn new(arena: &'static Arena) -> ContextTable {
        ContextTable { arena, contexts: RefCell::default(), lists: RefCell::default() }
    }

    pub fn context(&self, context: Context) -> &'static Context {
        let known = self.contexts.borrow().get(&context).copied();
        known.unwrap_or_else(|| self.contexts.borrow_mut().get_or_insert(self.arena.keep(context)))
    }

    pub fn list(&self, modules: &[Module]) -> &'static [Module] {
        let known = self.lists.borrow().get(modules).copied();
        known.unwrap_or_else(|| self.lists.borrow_mut().get_or_insert(self.arena.keep_slice(modules)))
    }
}

/// The `class` and `module` bodies around some code, innermost first.
pub type Nesting = &'static [Module];

/// Where `def` puts a method.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Definee {
    TopLevel,
    Module(Module),
    /// Under `instance_eval`.
    SingletonOfSelf,
}

impl Module {
    pub fn next_serial() -> u64 {
        static LAST: AtomicU64 = AtomicU64::new(1);
        LAST.fetch_add(1, Ordering::Relaxed)
    }

    /// A module that is not yet an object: [`become_object`](Self::become_object) must follow.
    pub fn new(arena: &'static Arena, kind: ModuleKind, superclass: Option<Module>) -> Module {
        let module = Module(arena.keep(ModuleData {
            serial: Cell::new(Module::next_serial()),
            kind,
            storage: Cell::new(superclass.map_or(Storage::Object, |parent| parent.storage.get())),
            name: RefCell::default(),
            has_lasting_name: Cell::new(false),
            superclass,
            own_ancestors: RefCell::default(),
            dependents: RefCell::default(),
            methods: RefCell::default(),
            constants: RefCell::default(),
            constant_notes: RefCell::default(),
            refinements: RefCell::default(),
            class_variables: RefCell::default(),
            arena,
            layout: OnceCell::new(),
            variants: RefCell::default(),
            collectable: OnceCell::new(),

            lookups: RefCell::default(),
            object: OnceCell::new(),
        }));
        module.own_ancestors.borrow_mut().push(module);
        superclass.inspect(|parent| parent.dependents.borrow_mut().push(module));
        module
    }

    pub fn become_object(self, object: Object) -> Module {
        _ = self.0.object.set(object);
        self
    }

    /// What holds the module's own class and instance variables.
    #[inline(always)]
    pub fn object(self) -> &'static Object {
        self.0.object.get().expect("a module becomes an object before a program can see it")
    }

    pub fn layout<T: Any>(self) -> Option<&'static T> {
        self.0.layout.get()?.downcast_ref()
    }

    #[inline]
    pub fn is_class(self) -> bool {
        !matches!(self.kind, ModuleKind::Module | ModuleKind::Refinement(_))
    }

    /// The module that it refines, if it is a refinement.
    pub fn refined(self) -> Option<Module> {
        if let ModuleKind::Refinement(target) = self.kind { Some(target) } else { None }
    }

    pub fn is_private_constant(self, name: Symbol) -> bool {
        self.constant_notes.borrow().get(&name).is_some_and(|notes| notes.is_private)
    }

    #[inline]
    pub fn attached(self) -> Option<&'static Value> {
        if let ModuleKind::Singleton(attached) = &self.0.kind { Some(attached) } else { None }
    }

    /// This class, and its superclasses.
    pub fn lineage(self) -> impl Iterator<Item = Module> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// The nearest class that is not a singleton's.
    #[inline]
    pub fn real(self) -> Module {
        self.lineage()
            .find(|class| !matches!(class.kind, ModuleKind::Singleton(_) | ModuleKind::Extended))
            .unwrap_or(self)
    }

    pub fn ancestors(self) -> Vec<Module> {
        let mut ancestors = Vec::with_capacity(16);
        self.lineage().for_each(|class| ancestors.extend_from_slice(&class.own_ancestors.borrow()));
        ancestors
    }

    #[inline]
    pub fn descends_from(self, ancestor: Module) -> bool {
        if ancestor.is_class() {
            return self.lineage().any(|class| class == ancestor);
        }
        self.lineage().any(|class| class.own_ancestors.borrow().contains(&ancestor))
    }

    #[inline]
    pub fn find_method(self, name: Symbol) -> Option<&'static Method> {
        let known = self.lookups.borrow().find(lookup_hash(name), |(other, _)| *other == name).copied();
        known.map_or_else(|| self.look_up(name), |(_, method)| method)
    }

    #[inline(never)]
    fn look_up(self, name: Symbol) -> Option<&'static Method> {
        let method = self.first_method(&self.ancestors(), name);
        self.lookups.borrow_mut().insert_unique(lookup_hash(name), (name, method), |(name, _)| lookup_hash(*name));
        method
    }

    /// As [`find_method`](Self::find_method), for code that is `using` some modules.
    pub fn find_refined_method(self, name: Symbol, using: &[Module]) -> Option<&'static Method> {
        if using.is_empty() { self.find_method(name) } else { self.first_method(&self.refined_ancestors(using), name) }
    }

    /// The refinements of a class come before all that it prepends.
    fn refined_ancestors(self, using: &[Module]) -> Vec<Module> {
        let refinements: Vec<Module> = using.iter().flat_map(|module| module.refinements.borrow().clone()).collect();
        let of = |target: Module| refinements.iter().copied().filter(move |it| it.refined() == Some(target));
        let mut ancestors = Vec::new();
        for class in self.lineage() {
            ancestors.extend(of(class));
            for ancestor in class.own_ancestors.borrow().iter().copied() {
                ancestors.extend((ancestor != class).then(|| of(ancestor)).into_iter().flatten().chain([ancestor]));
            }
        }
        ancestors
    }

    /// What `super` calls from the method of `owner`, and the [`visits`](Context::visits) of that.
    pub fn find_method_after(
        self,
        owner: Module,
        visits: u8,
        name: Symbol,
        using: &[Module],
    ) -> Option<(&'static Method, u8)> {
        let ancestors = if owner.refined().is_some() { self.refined_ancestors(using) } else { self.ancestors() };
        let places = (1..).zip(&ancestors).filter(|(_, ancestor)| **ancestor == owner);
        // A module's method can be bound to an object that does not include it.
        let (passed, ahead) =
            ancestors.split_at(places.take(usize::from(visits) + 1).last().map_or(0, |(after, _)| after));
        let method = self.first_method(ahead, name)?;
        let visits = passed.iter().filter(|ancestor| **ancestor == method.owner).count();
        Some((method, visits.try_into().unwrap_or(u8::MAX)))
    }

    fn first_method(self, ancestors: &[Module], name: Symbol) -> Option<&'static Method> {
        let mut entries = ancestors.iter().filter_map(|ancestor| ancestor.methods.borrow().get(&name).copied());
        let is_defined = |method: &&Method| !matches!(method.body, MethodBody::Undefined);
        let first = entries.next().filter(is_defined)?;
        let MethodBody::Inherited(reserve) = first.body else { return Some(first) };
        let inherited = entries.find(|method| !matches!(method.body, MethodBody::Inherited(_))).or(reserve);
        inherited.filter(is_defined).map(|method| {
            self.variant_of(Method { visibility: first.visibility, owner: first.owner, ..method.clone() })
        })
    }

    /// Keeps an ancestor's method with another visibility, owner or context. Each such variant is kept once.
    pub fn variant_of(self, method: Method) -> &'static Method {
        let key = |it: &Method| (it.order, it.name, std::ptr::from_ref(it.context), it.visibility, it.owner);
        let known = self.variants.borrow().iter().copied().rfind(|known| key(known) == key(&method));
        known.unwrap_or_else(|| {
            let copy = self.keep_method(method);
            self.variants.borrow_mut().push(copy);
            copy
        })
    }

    /// Makes every cached lookup that could have passed through this module stale.
    pub fn invalidate(self) {
        let mut pending = vec![self];
        while let Some(module) = pending.pop() {
            module.serial.set(Module::next_serial());
            module.lookups.borrow_mut().clear();
            // A call of `new` on the class remembers its `initialize`.
            if module.attached().is_none() {
                module.object().class.get().serial.set(Module::next_serial());
            }
            pending.extend(module.dependents.borrow().iter().copied().chain(module.refined()));
        }
    }
}

#[inline(always)]
fn lookup_hash(name: Symbol) -> u64 {
    (name.address() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26)
}

impl std::ops::Deref for Module {
    type Target = ModuleData;

    #[inline(always)]
    fn deref(&self) -> &ModuleData {
        self.0
    }
}

impl PartialEq for Module {
    #[inline(always)]
    fn eq(&self, other: &Module) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Module {}

impl std::hash::Hash for Module {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
