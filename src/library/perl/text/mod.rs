//! Modules that encode, digest and serialise text and data.

mod storage;

use super::Module;
use crate::runtime::Host;

pub static MODULES: &[Module] = &[];

/// Defines what exists before any module is loaded.
pub fn install(host: &mut dyn Host) {
    host.symbols.define_natives("utf8", storage::UTF8);
    host.symbols.define_natives("bytes", storage::BYTES);
}
