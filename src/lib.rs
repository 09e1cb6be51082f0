//! perlite runs Perl 5 and Ruby programs. An [`Interpreter`] is the way in, and `docs/architecture.md` is the map
//! of this crate.
//!
//! ```
//! use perlite::{Interpreter, Language};
//!
//! let answer = Interpreter::new().eval(Language::Perl, "my $n = 5; 1 < $n < 10 ? 'within' : 'outside'");
//! assert_eq!(answer, Ok("within".into()));
//! ```
#![cfg_attr(
    not(feature = "jit"),
    allow(dead_code, unused_imports, reason = "the lower layers keep what native code reads")
)]

/// The examples of the manual are doc tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;

mod bridge;
mod dump;
mod embedding;
mod front;
#[cfg(feature = "jit")]
mod jit;
mod library;
mod lower;
mod machine;
mod optree;
mod pp;
mod program;
mod runtime;
mod stages;
mod value;

pub use dump::pointing::Pointing;
pub use dump::profile::Profile;
pub use dump::{Dump, Order, Style};
pub use embedding::{
    Arguments, Class, Context, Data, Error, Exception, Handle, Interpreter, Location, Mismatch, Reply, Script,
};
pub use indexmap::IndexMap;
pub use num_bigint::BigInt;
pub use program::out_of_memory::end_for_lack_of_memory;
pub use program::{Language, Program};
pub use runtime::interrupt::Interrupter;
pub use runtime::meter::Metered;
pub use runtime::perl::taint::Taint;
pub use value::ruby::after_large_collections;

pub use machine::{Jit, JitMode};
