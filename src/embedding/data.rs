//! What passes between Rust and a program: copies of plain data, and handles to anything else.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use num_bigint::BigInt;

use crate::program::Language;

/// Data nested more deeply than this, as all cyclic data is, cannot be passed.
pub(super) const DEEPEST: usize = 200;

/// A value of either language, for a host that does not know its shape.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// `undef` or `nil`.
    #[default]
    Nothing,
    Boolean(bool),
    Integer(i64),
    /// An integer that does not fit an `i64`.
    BigInteger(BigInt),
    Float(f64),
    /// A string of characters, or one that is all ASCII.
    Text(String),
    Bytes(Vec<u8>),
    /// An array, which in Perl is passed by reference.
    List(Vec<Data>),
    /// A hash whose keys are strings or symbols, in its own order.
    Map(IndexMap<String, Data>),
    /// A hash with other keys.
    Pairs(Vec<(Data, Data)>),
    /// Code or an object.
    Handle(Handle),
}

impl Data {
    /// A `Map` if every key is text, and all differ.
    pub(super) fn of_pairs(pairs: Vec<(Data, Data)>) -> Data {
        let text =
            |(key, _): &(Data, Data)| if let Data::Text(key) = key { Some((key.clone(), Data::Nothing)) } else { None };
        match pairs.iter().map(text).collect::<Option<IndexMap<_, _>>>().filter(|map| map.len() == pairs.len()) {
            Some(mut map) => {
                map.values_mut().zip(pairs).for_each(|(place, (_, value))| *place = value);
                Data::Map(map)
            }
            None => Data::Pairs(pairs),
        }
    }
}

macro_rules! data_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Data {
            fn from(value: $source) -> Data {
                Data::$variant(value.into())
            }
        }
    )*};
}

data_from!(bool => Boolean, i32 => Integer, i64 => Integer, f64 => Float, &str => Text, String => Text, Handle => Handle);

impl From<BigInt> for Data {
    fn from(number: BigInt) -> Data {
        i64::try_from(&number).map_or(Data::BigInteger(number), Data::Integer)
    }
}

impl<T: Into<Data>> FromIterator<T> for Data {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Data {
        Data::List(items.into_iter().map(Into::into).collect())
    }
}

/// Keeps a sub, a block or an object alive in its interpreter, to be called or passed back later.
///
/// It is only a ticket, so it can go to another thread and outlive the interpreter. Any other interpreter refuses it.
#[derive(Clone)]
pub struct Handle(Arc<Ticket>);

struct Ticket {
    number: u64,
    language: Language,
    returns: Returns,
}

/// The numbers of the handles that have been dropped, whose values their interpreter has yet to let go of.
#[derive(Clone, Default)]
pub(super) struct Returns(Arc<Mutex<Vec<u64>>>);

impl Returns {
    pub fn take(&self) -> Vec<u64> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.returns.0.lock().unwrap_or_else(PoisonError::into_inner).push(self.number);
    }
}

impl Handle {
    pub(super) fn new(number: u64, language: Language, returns: Returns) -> Handle {
        Handle(Arc::new(Ticket { number, language, returns }))
    }

    /// The language whose value it holds.
    pub fn language(&self) -> Language {
        self.0.language
    }

    /// Its number, if it is from the interpreter that has `returns`.
    pub(super) fn number_in(&self, returns: &Returns) -> Option<u64> {
        Arc::ptr_eq(&self.0.returns.0, &returns.0).then_some(self.0.number)
    }
}

/// A handle equals its clones.
impl PartialEq for Handle {
    fn eq(&self, other: &Handle) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Handle {}

impl fmt::Debug for Handle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Handle({} {})", self.language().name(), self.0.number)
    }
}

/// Source that has been [compiled](crate::Interpreter::compile), and can be run any number of times.
#[derive(Clone, Debug)]
pub struct Script(pub(super) Handle);
