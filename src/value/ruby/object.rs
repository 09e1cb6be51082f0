//! Objects: a class, and instance variables laid out by a shape.
//!
//! Objects that were given the same variables in the same order share a [`Shape`], so code that has seen one
//! of them knows where the variable is in the next.
//!
//! Invariant: a payload holds no value that could lead back to its object, unless it is a [`Holding`](super::Holding).
//! Built-in classes keep those in hidden variables, where the cycle collector sees them.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Module, Symbol};
use crate::value::heap::Body;
use crate::value::{Arena, Handle, Str, Value};

pub type Object = Handle<ObjectBody>;

pub type FieldList = SmallVec<[Value; 3]>;

pub struct ObjectBody {
    pub class: Cell<Module>,
    pub shape: Cell<&'static Shape>,
    /// One for each name of the shape. A removed variable leaves `Value::Missing`.
    pub fields: RefCell<FieldList>,
    pub payload: Payload,
}

/// What a built-in class keeps in an object besides variables. The box saves a word in each object that has none.
#[derive(Default)]
pub struct Payload(OnceCell<Box<Rc<dyn Any>>>);

impl Payload {
    #[inline]
    pub fn get(&self) -> Option<&Rc<dyn Any>> {
        self.0.get().map(|content| &**content)
    }

    /// Gives the content back if there is one already.
    #[inline]
    pub fn set(&self, content: Rc<dyn Any>) -> Result<(), Rc<dyn Any>> {
        self.0.set(Box::new(content)).map_err(|refused| *refused)
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> Rc<dyn Any>) -> &Rc<dyn Any> {
        self.0.get_or_init(|| Box::new(make()))
    }
}

impl Body for ObjectBody {
    const REFERENCE: Option<fn(Object) -> Value> = Some(Value::Object);
}

impl Drop for ObjectBody {
    #[inline]
    fn drop(&mut self) {
        while let Some(field) = self.fields.get_mut().pop() {
            field.discard();
        }
    }
}

const MOST_SPARE_FIELDS: usize = 12;
const MOST_FORMER_SHAPES: usize = 12;

pub struct Shape {
    arena: &'static Arena,
    /// The shape without the last variable, and that variable's name.
    last: Option<(&'static Shape, Symbol)>,
    count: u32,
    /// How many variables the objects that start like this have gone on to have, within reason.
    room: Cell<u32>,
    successors: RefCell<hashbrown::HashMap<Symbol, &'static Shape>>,
}

impl Shape {
    pub fn empty(arena: &'static Arena) -> &'static Shape {
        arena.keep(Shape { arena, last: None, count: 0, room: Cell::new(0), successors: RefCell::default() })
    }

    /// The names, the latest first.
    fn names(&'static self) -> impl Iterator<Item = (&'static Shape, Symbol)> {
        std::iter::successors(self.last, |(shorter, _)| shorter.last)
    }

    pub fn index_of(&'static self, name: Symbol) -> Option<usize> {
        self.names().find(|(_, other)| *other == name).map(|(shorter, _)| shorter.count as usize)
    }

    pub fn with(&'static self, name: Symbol) -> &'static Shape {
        let longer = || {
            let count = self.count + 1;
            let longer = self.arena.keep(Shape {
                arena: self.arena,
                last: Some((self, name)),
                count,
                room: Cell::new(count),
                successors: RefCell::default(),
            });
            longer.names().take(MOST_SPARE_FIELDS).for_each(|(shorter, _)| shorter.room.update(|room| room.max(count)));
            longer
        };
        self.successors.borrow_mut().entry(name).or_insert_with(longer)
    }

    /// How many more variables an object that has just got this shape should make room for, with the last one.
    pub fn expected_growth(&self) -> usize {
        (self.room.get() + 1 - self.count).max(self.count / 4) as usize
    }
}

/// An instance variable's name, and where it was last found.
pub struct FieldCache {
    pub name: Symbol,
    /// The address of the shape that the rest holds for.
    pub shape: Cell<usize>,
    /// Past the end if the shape lacks the variable.
    pub index: Cell<usize>,
    /// The shape after a write, once there has been one.
    pub written: Cell<Option<&'static Shape>>,
    /// The shapes that it knew before, each with its `index` and `written`. A superclass's code sees many in turn.
    former: RefCell<Vec<(usize, usize, Option<&'static Shape>)>>,
}

/// A variable that a method reads or writes, as `attr_accessor` makes them.
pub struct Attribute {
    pub field: FieldCache,
    /// The file and line that defined it, unless it is built in.
    pub location: Option<(Str, u32)>,
}

impl FieldCache {
    pub fn new(name: Symbol) -> FieldCache {
        FieldCache {
            name,
            shape: Cell::new(0),
            index: Cell::new(0),
            written: Cell::new(None),
            former: RefCell::default(),
        }
    }

    #[inline(always)]
    pub fn knows(&self, object: &Object) -> bool {
        self.shape.get() == std::ptr::from_ref(object.shape.get()).addr()
    }

    #[inline]
    pub fn know(&self, object: &Object) {
        if !self.knows(object) {
            self.refill_cache(object);
        }
    }

    fn refill_cache(&self, object: &Object) {
        let (shape, known) = (object.shape.get(), (self.shape.get(), self.index.get(), self.written.get()));
        let address = std::ptr::from_ref(shape).addr();
        let mut former = self.former.borrow_mut();
        let (_, index, written) = match former.iter_mut().find(|entry| entry.0 == address) {
            Some(entry) => std::mem::replace(entry, known),
            None => {
                former.truncate(MOST_FORMER_SHAPES - 1);
                former.extend((known.0 != 0).then_some(known));
                shape
                    .index_of(self.name)
                    .map_or((address, shape.count as usize, None), |index| (address, index, Some(shape)))
            }
        };
        self.shape.set(address);
        self.index.set(index);
        self.written.set(written);
    }
}

impl Object {
    #[inline]
    pub fn of(class: Module, shape: &'static Shape) -> Object {
        let (class, shape) = (Cell::new(class), Cell::new(shape));
        Handle::new(ObjectBody { class, shape, fields: RefCell::default(), payload: Payload::default() })
    }

    /// Gives the object its payload, unless it has one.
    pub fn carrying(self, payload: impl Any) -> Object {
        _ = self.payload.set(Rc::new(payload));
        self
    }

    pub fn field(&self, name: Symbol) -> Option<Value> {
        let index = self.shape.get().index_of(name)?;
        self.fields.borrow().get(index).filter(|value| !matches!(value, Value::Missing)).cloned()
    }

    #[inline]
    pub fn field_at(&self, index: usize) -> Value {
        self.fields.borrow().get(index).cloned().unwrap_or_default().or_undef()
    }

    /// Writes without asking whether the object is frozen, or telling the cycle collector.
    pub fn put_field(&self, name: Symbol, value: Value) {
        match self.shape.get().index_of(name) {
            Some(index) => {
                let old = std::mem::replace(&mut self.fields.borrow_mut()[index], value);
                old.discard();
            }
            None => {
                self.shape.set(self.shape.get().with(name));
                self.push_field(value);
            }
        }
    }

    /// Adds the variable that its shape has just gained.
    #[inline]
    pub fn push_field(&self, value: Value) {
        let mut fields = self.fields.borrow_mut();
        if fields.len() == fields.capacity() {
            fields.reserve_exact(self.shape.get().expected_growth());
        }
        fields.push(value);
    }

    /// The variables that a program can list. Those that built-in classes keep start with `@__`.
    pub fn visible_fields(&self) -> Vec<(Symbol, Value)> {
        let names = self.shape.get().names().map(|(_, name)| name).filter(|name| !name.name().starts_with("@__"));
        let mut fields: Vec<_> = names.filter_map(|name| Some((name, self.field(name)?))).collect();
        fields.reverse();
        fields
    }

    pub fn copy_from(&self, other: &Object) {
        let fields = other.fields.borrow().iter().cloned().collect();
        self.shape.set(other.shape.get());
        self.fields.replace(fields);
        _ = other.payload.get().map(|payload| self.payload.set(payload.clone()));
    }
}
