//! Globs: a name, and one slot for each kind of thing that the name can stand for.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::heap::Body;
use super::{Array, Code, Handle, Hash, Opaque, Scalar, Str, Value};

pub type Glob = Handle<GlobBody>;

pub struct GlobBody {
    pub package: Str,
    pub name: Str,
    /// Shared between globs by `*a = *b`.
    pub(super) slots: RefCell<Rc<GlobSlots>>,
    /// The sigils, as bits, that were assigned from another package. `strict` and overrides ask for them.
    imported: Cell<u8>,
    /// The sub that was defined in this glob becomes anonymous when the glob goes. perl keeps the subs of `main`
    /// without globs, and a copy of a glob names nothing.
    pub names_its_sub: Cell<bool>,
    /// Moose has put another module's sub here, and nothing has been assigned since.
    pub is_reexport: Cell<bool>,
    /// How many ops and computed names have led to it, up to 255.
    mentions: Cell<u8>,
}

impl Drop for GlobBody {
    fn drop(&mut self) {
        let code = if self.names_its_sub.get() { self.slots.get_mut().code.borrow().clone() } else { None };
        if let Some(code) = code.filter(|code| code.label().name == self.name && code.label().package == self.package) {
            code.relabel(|label| label.name = "__ANON__".into());
        }
    }
}

impl Body for GlobBody {
    const REFERENCE: Option<fn(Glob) -> Value> = Some(Value::GlobRef);
}

#[derive(Clone, Default)]
pub struct GlobSlots {
    pub scalar: RefCell<Scalar>,
    pub array: RefCell<Option<Array>>,
    pub hash: RefCell<Option<Hash>>,
    pub code: RefCell<Option<Code>>,
    pub io: RefCell<Option<Opaque>>,
    pub format: RefCell<Option<Code>>,
    /// The full name of the glob that first had these slots, once another shares them.
    pub origin: OnceCell<Str>,
    /// `local` has just made these slots, and is about to assign. The old value is hidden, not redefined.
    pub awaits_assignment: Cell<bool>,
}

fn sigil_bit(sigil: u8) -> u8 {
    b"$@%&".iter().position(|known| *known == sigil).map_or(u8::MAX, |index| 1 << index)
}

impl Glob {
    pub fn named(package: Str, name: Str) -> Glob {
        Handle::new(GlobBody {
            package,
            name,
            slots: RefCell::default(),
            imported: Cell::new(0),
            names_its_sub: Cell::new(false),
            is_reexport: Cell::new(false),
            mentions: Cell::new(0),
        })
    }

    /// Another glob with the same name and slots: what a scalar holds after `$copy = *name`.
    pub fn duplicate(&self) -> Glob {
        let copy = Glob::named(self.package.clone(), self.name.clone());
        copy.replace_slots(self.slots());
        copy
    }

    pub fn full_name(&self) -> Str {
        let mut name = self.package.clone();
        name.push_str("::");
        name.push(&self.name);
        name
    }

    /// After `*a = *b`, both globs go by the name of `b`.
    pub fn effective_name(&self) -> Str {
        self.slots.borrow().origin.get().cloned().unwrap_or_else(|| self.full_name())
    }

    /// Makes this glob another name for `other`.
    pub fn share_slots_of(&self, other: &Glob) {
        other.slots().origin.get_or_init(|| other.full_name());
        self.replace_slots(other.slots());
    }

    #[inline]
    pub fn slots(&self) -> Rc<GlobSlots> {
        self.slots.borrow().clone()
    }

    /// For fast paths and native code to find their way in.
    #[inline(always)]
    pub fn slots_cell(&self) -> &RefCell<Rc<GlobSlots>> {
        &self.slots
    }

    pub fn replace_slots(&self, slots: Rc<GlobSlots>) -> Rc<GlobSlots> {
        self.slots.replace(slots)
    }

    #[inline]
    pub fn scalar(&self) -> Scalar {
        self.slots.borrow().scalar.borrow().clone()
    }

    #[inline]
    pub fn replace_scalar(&self, cell: Scalar) -> Scalar {
        self.slots.borrow().scalar.replace(cell)
    }

    #[inline]
    pub fn array(&self) -> Array {
        self.slots.borrow().array.borrow_mut().get_or_insert_default().clone()
    }

    #[inline]
    pub fn hash(&self) -> Hash {
        self.slots.borrow().hash.borrow_mut().get_or_insert_default().clone()
    }

    #[inline]
    pub fn code(&self) -> Option<Code> {
        self.slots.borrow().code.borrow().clone()
    }

    #[inline]
    pub fn io(&self) -> Option<Opaque> {
        self.slots.borrow().io.borrow().clone()
    }

    pub fn note_mention(&self) {
        self.mentions.update(|count| count.saturating_add(1));
    }

    pub fn mentions(&self) -> u8 {
        self.mentions.get()
    }

    /// Whether anything else has the same slots, such as another glob.
    pub fn shares_slots(&self) -> bool {
        Rc::strong_count(&self.slots.borrow()) > 1
    }

    pub fn is_imported(&self, sigil: u8) -> bool {
        self.imported.get() & sigil_bit(sigil) != 0
    }

    /// `*` stands for every sigil.
    pub fn mark_imported(&self, sigil: u8) {
        self.imported.set(self.imported.get() | sigil_bit(sigil));
    }
}
