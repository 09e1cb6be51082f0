//! What the C half of a module is written with: ordinary functions, whose parameters and results are converted by type.
//!
//! ```text
//! pub const XS: Entry = xs_module("Some::Module", subs![repeat]).serving("1.00", "1.04");
//!
//! fn repeat(_: &mut dyn Host, text: Bytes, count: Option<usize>) -> Flow<Str> { .. }
//! ```
//!
//! A module imports all of this one, and needs little else from the interpreter.

#[macro_use]
pub mod foreign;

mod arguments;
mod objects;

pub use arguments::{Bytes, FromValue, Lvalue, Lvalues, Rest, Sub, Utf8, row};
pub use objects::{Fields, Object, blessed, call_function, characters, define_constants, warn};

pub use crate::library::perl::entry::{Entry, require, set_variable, variable, xs_module};
pub(crate) use crate::runtime::perl::errors::fail;
pub use crate::runtime::perl::{arrays, convert, deref, errors, hashes, methods, scalars};
pub use crate::runtime::{Flow, Host, Native, Want};
pub use crate::value::{Array, Code, Hash, Scalar, Str, Value};

/// A table of subs. Each row is a function, with `as "name"` if Perl knows it by another name than its own.
macro_rules! subs {
    ($($function:path $(as $name:literal)?),* $(,)?) => {
        &[$($crate::library::perl::xs::interface::row(
            subs!(@name $function $(, $name)?),
            &$function,
            |host, given| Sub::scalar(&$function, host, given),
            |host, given, want| Sub::list(&$function, host, given, want),
        )),*]
    };
    (@name $function:path) => { stringify!($function) };
    (@name $function:path, $name:literal) => { $name };
}
