//! Classes: a named table of symbols, and the caches that method lookup keeps for it.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use hashbrown::HashMap;

use super::{Code, Glob, Hash, Str};

/// A counter that advances whenever any method lookup might give a new answer.
#[derive(Clone)]
pub struct Epoch(Rc<Cell<u64>>);

impl Default for Epoch {
    fn default() -> Epoch {
        Epoch(Rc::new(Cell::new(1)))
    }
}

impl Epoch {
    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.0.get()
    }

    /// For native code to read.
    #[cfg(feature = "jit")]
    pub fn counter(&self) -> &Cell<u64> {
        &self.0
    }

    pub fn advance(&self) {
        self.0.set(self.0.get() + 1);
    }
}

pub type Class = Rc<Package>;

pub struct Package {
    pub name: Str,
    pub stash: Hash,
    /// Its stash has been undefined, and not used by name since.
    pub is_anonymous: Cell<bool>,
    /// Ancestors are ordered by C3, and not depth first.
    pub uses_c3: Cell<bool>,
    /// What the `class` keyword has declared, in a form that the runtime defines.
    pub layout: RefCell<Option<Rc<dyn std::any::Any>>>,
    /// The epoch at which the class was last found to have no destructor.
    pub plain_release_at: Cell<u64>,
    /// The epoch at which the class was found to overload nothing.
    pub not_overloaded_at: Cell<u64>,
    /// The epoch at which the class was found not to overload `@{}` and its like.
    pub plain_dereference_at: Cell<u64>,
    epoch: Epoch,
    cache: RefCell<LookupCache>,
}

#[derive(Default)]
pub struct LookupCache {
    made_at: u64,
    pub ancestors: Option<Rc<[Str]>>,
    pub methods: HashMap<Str, Option<Code>>,
    pub destructor: Option<Destructor>,
    pub is_overloaded: Option<bool>,
    /// The globs that `use overload` has made, by what follows the `(` of their names.
    pub operators: Vec<(u64, Option<Glob>)>,
}

#[derive(Clone)]
pub enum Destructor {
    Method(Code),
    /// There is no `DESTROY`, but an `AUTOLOAD` stands in for it.
    Autoloaded,
}

impl Package {
    pub fn new(name: Str, stash: Hash, epoch: &Epoch) -> Class {
        stash.extras.watch(stash.header(), epoch);
        let class = Rc::new(Package {
            name,
            stash,
            is_anonymous: Cell::new(false),
            uses_c3: Cell::new(false),
            layout: RefCell::default(),
            plain_release_at: Cell::new(0),
            not_overloaded_at: Cell::new(0),
            plain_dereference_at: Cell::new(0),
            epoch: epoch.clone(),
            cache: RefCell::default(),
        });
        class.stash.extras.rare().package.replace(Rc::downgrade(&class));
        class
    }

    /// What `ref` says of its objects.
    #[inline]
    pub fn shown_name(&self) -> Str {
        if self.is_anonymous.get() { "__ANON__".into() } else { self.name.clone() }
    }

    #[inline(always)]
    pub fn may_destroy(&self) -> bool {
        self.plain_release_at.get() != self.epoch.now()
    }

    #[inline(always)]
    pub fn may_overload(&self) -> bool {
        self.not_overloaded_at.get() != self.epoch.now()
    }

    #[inline(always)]
    pub fn may_overload_dereference(&self) -> bool {
        self.plain_dereference_at.get() != self.epoch.now()
    }

    /// What is known in the current epoch.
    pub fn cache(&self) -> RefMut<'_, LookupCache> {
        let mut cache = self.cache.borrow_mut();
        if cache.made_at != self.epoch.now() {
            *cache = LookupCache { made_at: self.epoch.now(), ..LookupCache::default() };
        }
        cache
    }
}
