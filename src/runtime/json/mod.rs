//! JSON text: reading it into a language's values, and writing its pieces. Nothing here knows which language.

mod parser;
mod writer;

pub use parser::{Builder, Dialect, Failure, Problem, parse, parse_prefix};
pub use writer::{Escaping, Layout, put_string};
