//! Formats. See perlform.
//!
//! A format is compiled to a sub that calls `formline` for each of its lines, which adds text to `$^A`.
//! `write` calls that sub, and sends the text to a handle a page at a time.

mod filling;
pub mod pages;
mod picture;

pub use filling::{fill, formline};
pub use picture::Picture;

use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Glob, Scalar, Str, Value};

#[derive(Clone, Copy)]
enum Variable {
    /// `$^A`
    Accumulator,
    /// `$:`
    BreakCharacters,
    /// `$^L`
    PageSeparator,
}

/// The name and the first value of each [`Variable`].
const VARIABLES: [(&str, &str); 3] = [("\x01", ""), (":", " \n-"), ("\x0c", "\x0c")];

/// Those of the [`VARIABLES`] that have been looked up.
pub type Globs = [Option<Glob>; 3];

fn cell_of(host: &mut dyn Host, variable: Variable) -> Scalar {
    if let Some(glob) = &host.io.format_globs[variable as usize] {
        return glob.scalar();
    }
    let glob = host.symbols.global(VARIABLES[variable as usize].0);
    host.io.format_globs[variable as usize].insert(glob).scalar()
}

pub fn install_variables(glob: &Glob) {
    if let Some((_, text)) = VARIABLES.into_iter().find(|(name, _)| glob.name == **name) {
        glob.scalar().replace(text.into());
    }
}

fn variable(host: &mut dyn Host, variable: Variable) -> Flow<Str> {
    let cell = cell_of(host, variable);
    let value = scalars::get(host, &cell)?;
    if value.is_defined() { convert::text(host, &value) } else { Ok(Str::default()) }
}

/// Gives `$^A` a new text, and returns the old one.
fn replace_accumulator(host: &mut dyn Host, text: Str) -> Flow<Str> {
    let cell = cell_of(host, Variable::Accumulator);
    if let Some(Value::Str(old)) = cell.plain_mut().as_deref_mut() {
        return Ok(std::mem::replace(old, text));
    }
    let old = variable(host, Variable::Accumulator)?;
    scalars::set(host, &cell, Value::Str(text)).map(|()| old)
}
