//! What passes between Rust and a program: plain data one way or the other, and the reasons why there is none.

use std::collections::BTreeMap;
use std::fmt;

/// Data nested more deeply than this, as all cyclic data is, cannot be passed.
pub(super) const DEEPEST: usize = 200;

/// A copy of a value that holds no code and no object.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Data {
    /// `undef` or `nil`.
    #[default]
    Nothing,
    Boolean(bool),
    /// A larger integer arrives as a `Float`.
    Integer(i64),
    Float(f64),
    /// A string of characters, or one that is all ASCII.
    Text(String),
    Bytes(Vec<u8>),
    /// An array, which in Perl is passed by reference.
    List(Vec<Data>),
    /// A hash, likewise. Its keys become text.
    Map(BTreeMap<String, Data>),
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

data_from!(bool => Boolean, i32 => Integer, i64 => Integer, f64 => Float, &str => Text, String => Text);

impl<T: Into<Data>> FromIterator<T> for Data {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Data {
        Data::List(items.into_iter().map(Into::into).collect())
    }
}

/// Why code gave no result. The interpreter can be used again after any of these.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It did not compile, or it raised an exception: the message.
    Exception(String),
    /// It called `exit` with this status.
    Exit(i32),
    /// An [`Interrupter`](crate::Interrupter) stopped it.
    Interrupted,
    /// It ran past the [time limit](crate::Interpreter::set_time_limit).
    TimeLimit,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Exception(message) => out.write_str(message.trim_end()),
            Error::Exit(status) => write!(out, "The program exited with status {status}"),
            Error::Interrupted => out.write_str("Interrupted"),
            Error::TimeLimit => out.write_str("The time limit was reached"),
        }
    }
}

impl std::error::Error for Error {}
