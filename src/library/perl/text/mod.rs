//! Modules that encode, digest and serialise text and data.

use super::Module;

pub static MODULES: &[Module] = &[];
