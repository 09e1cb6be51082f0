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
use crate::value::{Glob, Str, Value};

const ACCUMULATOR: &str = "\x01";
const BREAK_CHARACTERS: &str = ":";
const PAGE_SEPARATOR: &str = "\x0c";

pub fn install_variables(glob: &Glob) {
    let defaults = [(ACCUMULATOR, ""), (BREAK_CHARACTERS, " \n-"), (PAGE_SEPARATOR, "\x0c")];
    if let Some((_, text)) = defaults.into_iter().find(|(name, _)| glob.name == **name) {
        glob.scalar().replace(text.into());
    }
}

fn variable(host: &mut dyn Host, name: &str) -> Flow<Str> {
    let cell = host.symbols.global(name).scalar();
    let value = scalars::get(host, &cell)?;
    if value.is_defined() { convert::text(host, &value) } else { Ok(Str::default()) }
}

/// Gives `$^A` a new text, and returns the old one.
fn replace_accumulator(host: &mut dyn Host, text: Str) -> Flow<Str> {
    let (old, cell) = (variable(host, ACCUMULATOR)?, host.symbols.global(ACCUMULATOR).scalar());
    scalars::set(host, &cell, Value::Str(text)).map(|()| old)
}
