//! Perl's built-in modules. They win over files on disk, so they work with no Perl installed.

mod pragmas;
mod system;
mod text;
mod universal;

use crate::runtime::{Flow, Host, Native};
use crate::value::Str;

/// One module: subs written in Rust, Perl source to run after they are defined, or both.
pub struct Module {
    pub name: &'static str,
    pub natives: &'static [Native],
    pub source: Option<&'static str>,
}

static MODULES: &[&[Module]] = &[pragmas::MODULES, system::MODULES, text::MODULES];

/// Defines what exists before any module is loaded.
pub fn install(host: &mut dyn Host) {
    host.symbols.define_natives("UNIVERSAL", universal::UNIVERSAL);
}

/// Defines the native subs of the module in `file`, such as `List/Util.pm`, and returns the module.
pub fn load(host: &mut dyn Host, file: &Str) -> Flow<Option<&'static Module>> {
    let Some(name) = file.to_string().strip_suffix(".pm").map(|stem| stem.replace('/', "::")) else { return Ok(None) };
    let module = MODULES.iter().copied().flatten().find(|module| module.name == name);
    Ok(module.inspect(|module| host.symbols.define_natives(module.name, module.natives)))
}
