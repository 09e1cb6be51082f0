//! Hashes with string keys, and the rarely needed parts that they share with arrays.

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::rc::Weak;

use super::heap::Body;
use super::{Epoch, Handle, Header, Marks, Opaque, Package, Table, Value};

pub type Hash = Handle<HashBody>;

#[derive(Default)]
pub struct HashBody {
    pub(super) table: RefCell<Table>,
    pub extras: Extras,
}

impl Body for HashBody {
    const REFERENCE: Option<fn(Hash) -> Value> = Some(Value::HashRef);
    const LISTED_AS: Option<super::census::Kind> = Some(super::census::Kind::Hash);
}

impl Hash {
    #[inline]
    pub fn holding(table: Table) -> Hash {
        Handle::new(HashBody { table: RefCell::new(table), extras: Extras::default() })
    }

    /// The stored entries, which a tied hash does not use. Never hold this across user code.
    #[inline(always)]
    pub fn table(&self) -> Ref<'_, Table> {
        self.table.borrow()
    }

    #[inline(always)]
    pub fn table_mut(&self) -> RefMut<'_, Table> {
        if self.header().has(Marks::WATCHED) {
            self.extras.notify_watcher();
        }
        self.table.borrow_mut()
    }

    /// The entries, unless the hash has marks.
    #[inline(always)]
    pub fn plain(&self) -> Option<&RefCell<Table>> {
        self.header().is_plain().then_some(&self.table)
    }

    #[inline(always)]
    pub fn plain_mut(&self) -> Option<RefMut<'_, Table>> {
        self.plain()?.try_borrow_mut().ok()
    }

    /// How many more entries `each` may return, counting down from the size of the hash when it started.
    pub fn entries_left(&self) -> &Cell<usize> {
        &self.extras.rare().cursor
    }

    /// For changes that cannot affect method lookup, such as adding an empty glob to a stash.
    pub fn table_unwatched(&self) -> RefMut<'_, Table> {
        self.table.borrow_mut()
    }
}

/// One word for what most containers never use.
#[derive(Default)]
pub struct Extras(OnceCell<Box<Rare>>);

#[derive(Default)]
pub struct Rare {
    pub(super) cursor: Cell<usize>,
    pub(super) shadow: OnceCell<super::ruby::Object>,
    pub(super) share: RefCell<Option<Box<super::ruby::Share>>>,
    magic: RefCell<Option<Opaque>>,
    watcher: OnceCell<Epoch>,
    /// The package whose stash this hash is.
    pub package: RefCell<Weak<Package>>,
}

impl Extras {
    pub fn rare(&self) -> &Rare {
        self.0.get_or_init(Box::default)
    }

    #[inline]
    pub fn magic(&self) -> Option<Opaque> {
        self.0.get()?.magic.borrow().clone()
    }

    /// `header` is that of the container which owns these extras.
    pub fn set_magic(&self, header: &Header, hooks: Option<Opaque>) {
        header.set_marks(Marks::MAGIC, hooks.is_some());
        self.rare().magic.replace(hooks);
    }

    /// Makes every write to the container advance `epoch`.
    pub fn watch(&self, header: &Header, epoch: &Epoch) {
        header.mark(Marks::WATCHED);
        self.rare().watcher.get_or_init(|| epoch.clone());
    }

    #[cold]
    pub(super) fn notify_watcher(&self) {
        if let Some(epoch) = self.rare().watcher.get() {
            epoch.advance();
        }
    }
}
