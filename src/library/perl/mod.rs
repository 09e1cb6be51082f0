//! Perl's built-in modules. They win over files on disk, so they work with no Perl installed.

pub mod deparse;
mod entry;
mod language;
mod system;
mod text;
mod xs;

use crate::runtime::{Flow, Host, Native};
use crate::value::Str;

/// One module: subs written in Rust, Perl source to run after they are defined, or both.
pub struct Module {
    pub name: &'static str,
    pub natives: &'static [Native],
    pub source: Option<&'static str>,
}

static ENTRIES: &[&[entry::Entry]] =
    &[language::ENTRIES, system::ENTRIES, text::ENTRIES, text::encode::ENTRIES, xs::ENTRIES];

/// Defines what exists before any module is loaded.
pub fn install(host: &mut dyn Host) {
    language::install(host);
    system::install(host);
    text::install(host);
}

/// Defines the native subs of the module in `file`, such as `List/Util.pm`, and returns the module.
pub fn load(host: &mut dyn Host, file: &Str) -> Flow<Option<&'static Module>> {
    find(file).map(|entry| entry.load(host)).transpose()
}

pub fn has(file: &Str) -> bool {
    find(file).is_some()
}

fn find(file: &Str) -> Option<&'static entry::Entry> {
    let file = file.to_string();
    let (stem, extension) = file.rsplit_once('.').filter(|(_, extension)| matches!(*extension, "pm" | "so"))?;
    let name = stem.replace('/', "::");
    entries().find(|entry| entry.module.name == name && entry.is_xs_module() == (extension == "so"))
}

fn entries() -> impl Iterator<Item = &'static entry::Entry> {
    ENTRIES.iter().copied().flatten()
}

pub fn module_names() -> impl Iterator<Item = &'static str> {
    entries().filter(|entry| !entry.is_xs_module()).map(|entry| entry.module.name)
}
