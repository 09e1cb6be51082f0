//! What programs compute with: values, strings, containers and their reference counts.
//!
//! A [`Value`] is two words. Numbers live in it; everything else is a counted handle. Variables and
//! elements hold their value directly, and are *promoted* to a shared [`Scalar`] cell only when something
//! aliases or captures them.
//!
//! Invariant: dropping a value never runs user code. An object that needs a destructor waits in the
//! [`released`] queue until the machine drains it.
//!
//! Nothing here knows about ops, syntax or coercion rules.

mod arena;
mod array;
pub mod census;
mod class;
mod code;
mod glob;
mod hash;
mod heap;
mod index;
mod opaque;

pub mod released;
pub mod ruby;
mod scalar;
mod short;
mod string;
mod table;
mod text;
pub mod utf8;

pub use arena::Arena;
pub use array::{Array, Elements};
pub use class::{Class, Destructor, Epoch, Package};
pub use code::{Code, Definition, Label, PatternBlock};
pub use glob::{Glob, GlobSlots};
pub use hash::Hash;
pub use heap::{Handle, Header, Marks};
pub use opaque::{Erased, Opaque};
pub use scalar::{Position, Scalar, WeakReference};
pub use short::Short;
pub use string::Str;
#[cfg(feature = "jit")]
pub use string::native_layout as string_layout;
pub use table::Table;

use heap::Body;

/// Variants that own nothing come first, so one comparison tells whether a count must change. The five that are not
/// direct lie together for the same reason.
#[repr(u64)]
#[derive(Default)]
pub enum Value {
    Int(i64),
    Float(Float),
    /// Only for integers above `i64::MAX`.
    Unsigned(u64),
    #[default]
    Undef,
    False,
    True,
    Symbol(ruby::Symbol),
    Module(ruby::Module),
    Block(ruby::LentBlock),

    /// A hole in an array, or a deleted hash entry. It never leaves its container.
    Missing,
    /// An alias to a local, by its place on the machine's stack. It never reaches the heap.
    Slot(usize),
    /// A promoted variable or element. On the stack it stands for the variable itself.
    Alias(Scalar),
    /// Only inside a cell: reads and writes go to hooks that the runtime defines.
    Magic(Opaque),
    /// Only inside a cell: a reference that does not keep its target alive.
    Weak(Handle<WeakReference>),

    Str(Str),
    Dual(Handle<Dual>),
    Glob(Glob),
    /// A compiled regular expression: what a `qr//` reference points at.
    Pattern(Opaque),
    ScalarRef(Scalar),
    ArrayRef(Array),
    HashRef(Hash),
    CodeRef(Code),
    GlobRef(Glob),
    IoRef(Opaque),

    Big(ruby::Big),
    Text(ruby::Text),
    Map(ruby::Map),
    Object(ruby::Object),
    Environment(ruby::Environment),
    DynamicSymbol(ruby::DynamicSymbol),
}

/// A float kept as its bits, so that every payload of [`Value`] travels in an integer register.
#[derive(Clone, Copy)]
pub struct Float(u64);

impl Float {
    #[inline(always)]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A value whose string and number are unrelated, such as `$!`.
pub struct Dual {
    pub text: Str,
    pub other: DualPart,
}

/// What a [`Dual`] holds besides its string.
pub enum DualPart {
    Number(Value),
    /// The source text of a version string such as `v1.2.3`.
    VersionLiteral(Str),
    /// Under taint checks: the real value, which has come from outside the program.
    Tainted(Value),
}

impl Body for Dual {}

/// The operands of a fast path of arithmetic, in one form.
pub enum Numbers {
    Integers(i64, i64),
    Floats(f64, f64),
}

impl Numbers {
    /// An integer is paired with a float only if it converts to a float exactly.
    #[inline(always)]
    pub fn of(left: &Value, right: &Value) -> Option<Numbers> {
        let exactly = |number: i64| (number.unsigned_abs() < 1 << 53).then_some(number as f64);
        Some(match (left, right) {
            (Value::Int(left), Value::Int(right)) => Numbers::Integers(*left, *right),
            (Value::Float(left), Value::Float(right)) => Numbers::Floats(left.get(), right.get()),
            (Value::Float(left), Value::Int(right)) => Numbers::Floats(left.get(), exactly(*right)?),
            (Value::Int(left), Value::Float(right)) => Numbers::Floats(exactly(*left)?, right.get()),
            _ => return None,
        })
    }
}

impl Value {
    pub const UNDEF: &'static Value = &Value::Undef;

    pub fn dual(number: Value, text: Str) -> Value {
        Value::Dual(Handle::new(Dual { text, other: DualPart::Number(number) }))
    }

    pub fn version_string(text: Str, literal: Str) -> Value {
        Value::Dual(Handle::new(Dual { text, other: DualPart::VersionLiteral(literal) }))
    }

    /// Meaningful only for a value that [is direct](Self::is_direct).
    #[inline(always)]
    pub fn is_defined(&self) -> bool {
        !matches!(self, Value::Undef | Value::Missing)
    }

    /// Whether this is a value itself, and not an alias or other indirection to one.
    #[inline(always)]
    pub fn is_direct(&self) -> bool {
        !matches!(self, Value::Missing | Value::Slot(_) | Value::Alias(_) | Value::Magic(_) | Value::Weak(_))
    }

    #[inline(always)]
    pub fn is_reference(&self) -> bool {
        self.referent().is_some()
    }

    /// The header of what a reference points at.
    #[inline(always)]
    pub fn referent(&self) -> Option<&Header> {
        match self {
            Value::ScalarRef(target) => Some(target.header()),
            Value::ArrayRef(target) => Some(target.header()),
            Value::HashRef(target) => Some(target.header()),
            Value::CodeRef(target) => Some(target.header()),
            Value::GlobRef(target) => Some(target.header()),
            Value::IoRef(target) => Some(target.header()),
            _ => None,
        }
    }

    /// The class of the object that a reference points at.
    #[inline]
    pub fn class(&self) -> Option<Class> {
        self.referent()?.class()
    }

    /// Looks at the content of a variable or element, promoted or not. It may still be magic, weak or a hole.
    #[inline(always)]
    pub fn with_content<R>(&self, look: impl FnOnce(&Value) -> R) -> R {
        if let Value::Alias(cell) = self { look(&cell.value.borrow()) } else { look(self) }
    }

    /// Turns a variable or element into a shared cell, unless it is one already.
    #[inline(always)]
    pub fn promote(&mut self) -> Scalar {
        if let Value::Alias(cell) = self { cell.clone() } else { self.move_to_cell() }
    }

    fn move_to_cell(&mut self) -> Scalar {
        let cell = Scalar::holding(self.take().or_undef());
        self.overwrite_plain(Value::Alias(cell.clone()));
        cell
    }

    /// Turns a hole into `undef`, for a value that is being read out of a container.
    #[inline(always)]
    pub fn or_undef(self) -> Value {
        if matches!(self, Value::Missing) { Value::Undef } else { self }
    }

    /// Overwrites this place, without the call that dropping a plain number would cost.
    #[inline(always)]
    pub fn overwrite(&mut self, value: Value) {
        self.replace(value).discard();
    }
}

macro_rules! value_from {
    ($($source:ty => |$name:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline(always)]
            fn from($name: $source) -> Value {
                $value
            }
        }
    )*};
}

use value_from;

value_from! {
    bool => |truth| if truth { Value::True } else { Value::False };
    i64 => |number| Value::Int(number);
    i32 => |number| Value::Int(number.into());
    u32 => |number| Value::Int(number.into());
    u64 => |number| i64::try_from(number).map_or(Value::Unsigned(number), Value::Int);
    usize => |number| Value::from(number as u64);
    f64 => |number| Value::Float(Float(number.to_bits()));
    Str => |text| Value::Str(text.without_number());
    &Str => |text| Value::Str(text.clone());
    &str => |text| Value::Str(text.into());
    String => |text| Value::Str(text.as_str().into());
    &[u8] => |bytes| Value::Str(Str::from_bytes(bytes));
    Array => |array| Value::ArrayRef(array);
    Hash => |hash| Value::HashRef(hash);
    Code => |code| Value::CodeRef(code);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Undef, Into::into)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_two_words() {
        assert_eq!(size_of::<super::Value>(), 16);
        assert_eq!(size_of::<Option<super::Value>>(), 16);
    }
}
