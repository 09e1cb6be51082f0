//! Perl's built-in modules. They win over files on disk, so they work with no Perl installed.

mod entry;
mod language;
mod system;
mod text;

use crate::runtime::{Flow, Host, Native};
use crate::value::Str;

/// One module: subs written in Rust, Perl source to run after they are defined, or both.
pub struct Module {
    pub name: &'static str,
    pub natives: &'static [Native],
    pub source: Option<&'static str>,
}

static ENTRIES: &[&[entry::Entry]] = &[language::ENTRIES, system::ENTRIES, text::ENTRIES];

/// Defines what exists before any module is loaded.
pub fn install(host: &mut dyn Host) {
    language::install(host);
    system::install(host);
    text::install(host);
}

/// Defines the native subs of the module in `file`, such as `List/Util.pm`, and returns the module.
pub fn load(host: &mut dyn Host, file: &Str) -> Flow<Option<&'static Module>> {
    let Some(name) = file.to_string().strip_suffix(".pm").map(|stem| stem.replace('/', "::")) else { return Ok(None) };
    ENTRIES.iter().copied().flatten().find(|entry| entry.module.name == name).map(|entry| entry.load(host)).transpose()
}

pub fn module_names() -> impl Iterator<Item = &'static str> {
    ENTRIES.iter().copied().flatten().map(|entry| entry.module.name)
}

/// Defines the subs that an installed module expects of its C half. Returns whether they are built in.
fn load_native_half(host: &mut dyn Host, module: &Str) -> bool {
    let half = system::NATIVE_HALVES.iter().chain(language::OPTIONAL_HALVES).find(|(name, _)| module == *name);
    half.map(|(name, natives)| host.symbols.define_natives(name, natives)).is_some()
}
