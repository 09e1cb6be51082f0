//! The shared cell that a variable or element becomes once it is aliased, captured or given magic.
//!
//! Invariant: a cell never holds `Value::Alias`, `Value::Slot` or `Value::Missing`.

use std::cell::{Cell, RefCell, RefMut};

use super::array::ArrayBody;
use super::code::CodeBody;
use super::glob::GlobBody;
use super::hash::HashBody;
use super::heap::{Body, WeakHandle};
use super::opaque::OpaqueBody;
use super::{Handle, Marks, Opaque, Value};

pub type Scalar = Handle<ScalarBody>;

#[derive(Default)]
pub struct ScalarBody {
    pub value: RefCell<Value>,
    /// A packed [`Position`], valid while the cell is marked as positioned.
    position: Cell<usize>,
}

impl Body for ScalarBody {
    const REFERENCE: Option<fn(Scalar) -> Value> = Some(Value::ScalarRef);
    const LISTED_AS: Option<super::census::Kind> = Some(super::census::Kind::Scalar);
}

/// Where the last `//g` match on a string ended.
#[derive(Clone, Copy)]
pub struct Position {
    /// In bytes of storage.
    pub offset: usize,
    /// The match was empty, so the next one must not be empty at the same place.
    pub after_empty_match: bool,
}

impl Scalar {
    #[inline]
    pub fn holding(value: Value) -> Scalar {
        debug_assert!(!matches!(value, Value::Alias(_) | Value::Slot(_) | Value::Missing));
        Handle::new(ScalarBody { value: RefCell::new(value), position: Cell::new(0) })
    }

    pub fn constant(value: Value) -> Scalar {
        let cell = Scalar::holding(value);
        cell.header().mark(Marks::READ_ONLY);
        cell
    }

    /// The content as stored, which may be magic or a weak reference.
    #[inline(always)]
    pub fn raw(&self) -> Value {
        self.value.borrow().clone()
    }

    /// The content, if a write needs no more than overwriting it.
    #[inline(always)]
    pub fn plain_mut(&self) -> Option<RefMut<'_, Value>> {
        self.header().is_plain().then(|| self.value.try_borrow_mut().ok())?
    }

    /// Replaces the content, whatever the cell's marks say.
    #[inline(always)]
    pub fn replace(&self, value: Value) -> Value {
        debug_assert!(!matches!(value, Value::Alias(_) | Value::Slot(_) | Value::Missing));
        self.value.borrow_mut().replace(value)
    }

    /// Changes the content where it is, whatever the cell's marks say.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(&mut Value)) {
        change(&mut self.value.borrow_mut());
    }

    pub fn magic(&self) -> Option<Opaque> {
        if let Value::Magic(hooks) = &*self.value.borrow() { Some(hooks.clone()) } else { None }
    }

    pub fn set_magic(&self, hooks: Opaque) {
        self.replace(Value::Magic(hooks));
        self.header().mark(Marks::MAGIC);
    }

    /// Makes the cell ordinary again, holding `value`.
    pub fn remove_magic(&self, value: Value) {
        self.replace(value);
        self.header().unmark(Marks::MAGIC);
    }

    #[inline]
    pub fn position(&self) -> Option<Position> {
        let packed = self.position.get();
        let position = Position { offset: packed >> 1, after_empty_match: packed & 1 == 1 };
        self.header().has(Marks::POSITIONED).then_some(position)
    }

    #[inline]
    pub fn set_position(&self, position: Option<Position>) {
        self.header().set_marks(Marks::POSITIONED, position.is_some());
        if let Some(Position { offset, after_empty_match }) = position {
            self.position.set(offset << 1 | usize::from(after_empty_match));
        }
    }
}

/// A reference that reads as `undef` once its target has gone.
pub enum WeakReference {
    Scalar(WeakHandle<ScalarBody>),
    Array(WeakHandle<ArrayBody>),
    Hash(WeakHandle<HashBody>),
    Code(WeakHandle<CodeBody>),
    Glob(WeakHandle<GlobBody>),
    Io(WeakHandle<OpaqueBody>),
}

impl Body for WeakReference {}

impl WeakReference {
    pub fn to(reference: &Value) -> Option<WeakReference> {
        Some(match reference {
            Value::ScalarRef(target) => WeakReference::Scalar(target.downgrade()),
            Value::ArrayRef(target) => WeakReference::Array(target.downgrade()),
            Value::HashRef(target) => WeakReference::Hash(target.downgrade()),
            Value::CodeRef(target) => WeakReference::Code(target.downgrade()),
            Value::GlobRef(target) => WeakReference::Glob(target.downgrade()),
            Value::IoRef(target) => WeakReference::Io(target.downgrade()),
            _ => return None,
        })
    }

    pub fn upgrade(&self) -> Option<Value> {
        match self {
            WeakReference::Scalar(target) => target.upgrade().map(Value::ScalarRef),
            WeakReference::Array(target) => target.upgrade().map(Value::ArrayRef),
            WeakReference::Hash(target) => target.upgrade().map(Value::HashRef),
            WeakReference::Code(target) => target.upgrade().map(Value::CodeRef),
            WeakReference::Glob(target) => target.upgrade().map(Value::GlobRef),
            WeakReference::Io(target) => target.upgrade().map(Value::IoRef),
        }
    }
}
