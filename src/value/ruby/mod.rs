//! The kinds of value that only Ruby has. Its `nil`, booleans, numbers and arrays are those that Perl uses.

mod collectable;
mod cycles;
mod dynamic_symbol;
mod encoded;
mod encoding;
mod map;
mod module;
mod object;
mod reachability;
mod sharing;
mod symbol;
mod text;
mod weak;

use std::any::Any;
use std::cell::RefCell;

use num_bigint::BigInt;

pub use collectable::Collectable;
pub use cycles::{Collector, Holder, Holding, after_large_collections};
pub use dynamic_symbol::DynamicSymbol;
pub use encoded::{Character, Encoded, Mismatch};
pub use encoding::{CharacterBytes, Encoding, Scan};
pub use map::{Map, MapKey};
pub use module::{
    ConstantNotes, Context, ContextTable, DefaultVisibility, Definee, Intrinsic, Method, MethodBody, ModuleData,
};
pub use module::{Module, ModuleKind, Nesting, Storage, Visibility};
pub use object::{Attribute, FieldCache, FieldList, Object, ObjectBody, Shape};
pub(super) use sharing::Share;
pub(crate) use symbol::sym;
pub use symbol::{Spelling, Symbol};
pub use text::Text;
pub use weak::WeakValue;

use super::heap::Body;
use super::{Handle, Marks, Value};

/// An integer outside the range of `i64`.
pub type Big = Handle<BigInt>;

impl Body for BigInt {}

/// A block that has been passed to a call and has not escaped. It never reaches the heap.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct LentBlock {
    /// The frame that it was written in, which is still running.
    pub frame: u32,
    /// Which of that frame's blocks it is.
    pub index: u32,
}

/// The locals of a frame, moved to the heap because a closure may outlive it.
pub type Environment = Handle<EnvironmentBody>;

pub struct EnvironmentBody {
    /// The slice is never replaced, so the machine can keep a pointer into it.
    pub slots: RefCell<Box<[Value]>>,
    /// Keeps the code of the scope, and so of its blocks.
    pub scope: super::Erased,
    /// Whether its frame is one that a `return` in its blocks leaves.
    pub takes_returns: bool,
}

impl Body for EnvironmentBody {
    const REFERENCE: Option<fn(Environment) -> Value> = Some(Value::Environment);
}

impl Value {
    #[inline(always)]
    pub fn is_truthy(&self) -> bool {
        !matches!(self, Value::Undef | Value::False)
    }

    #[inline(always)]
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Undef)
    }

    /// The object that holds this value's class and instance variables. An array, string or hash has one, its
    /// *shadow*, only once it needs more than its built-in class.
    #[inline]
    pub fn holder(&self) -> Option<&Object> {
        match self {
            Value::Object(object) => Some(object),
            Value::Module(module) => Some(module.object()),
            Value::Text(text) => text.shadow.get(),
            Value::Map(map) => map.shadow.get(),
            Value::ArrayRef(array) if array.header().has(Marks::SHADOWED) => array.extras.rare().shadow.get(),
            _ => None,
        }
    }

    /// As [`holder`](Self::holder), making the shadow if need be. Numbers and their like cannot have one.
    pub fn holder_or(&self, make: impl FnOnce() -> Object) -> Option<&Object> {
        let shadow = match self {
            Value::Text(text) => &text.shadow,
            Value::Map(map) => &map.shadow,
            Value::ArrayRef(array) => &array.extras.rare().shadow,
            _ => return self.holder(),
        };
        let shadow = shadow.get_or_init(make);
        self.identity()?.mark(Marks::SHADOWED);
        Some(shadow)
    }

    /// The header of a value that can change, and so differs from every other.
    #[inline]
    pub fn identity(&self) -> Option<&super::Header> {
        match self {
            Value::Object(object) => Some(object.header()),
            Value::Module(module) => Some(module.object().header()),
            Value::Text(text) => Some(text.header()),
            Value::Map(map) => Some(map.header()),
            Value::ArrayRef(array) => Some(array.header()),
            Value::Environment(environment) => Some(environment.header()),
            _ => None,
        }
    }

    /// Ruby's `equal?`.
    #[inline]
    pub fn is_same(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(left), Value::Int(right)) => left == right,
            (Value::Symbol(left), Value::Symbol(right)) => left == right,
            (Value::Float(left), Value::Float(right)) => left.get().to_bits() == right.get().to_bits(),
            (Value::Big(left), Value::Big(right)) => left.is(right),
            (Value::DynamicSymbol(left), Value::DynamicSymbol(right)) => left.is(right),
            (Value::Undef, Value::Undef) | (Value::True, Value::True) | (Value::False, Value::False) => true,
            _ => self.identity().zip(other.identity()).is_some_and(|(left, right)| std::ptr::eq(left, right)),
        }
    }

    #[inline]
    pub fn is_frozen(&self) -> bool {
        self.identity().is_none_or(|header| header.has(Marks::READ_ONLY))
    }

    pub fn frozen(self) -> Value {
        self.identity().inspect(|header| header.mark(Marks::READ_ONLY));
        self
    }

    /// What an object of a built-in class keeps for its native methods.
    #[inline]
    pub fn payload<T: Any>(&self) -> Option<&T> {
        if let Value::Object(object) = self { object.payload.get()?.downcast_ref() } else { None }
    }
}

super::value_from! {
    Symbol => |symbol| if symbol.is_dynamic() { Value::dynamic_form_of(symbol) } else { Value::Symbol(symbol) };
    Module => |module| module.unpinned().map_or(Value::Module(module), |_| Value::Object(module.object().clone()));
    Text => |text| Value::Text(text);
    Map => |map| Value::Map(map);
    Object => |object| Value::Object(object);
    BigInt => |number| i64::try_from(&number).map_or_else(|_| Value::Big(Handle::new(number)), Value::Int);
}
