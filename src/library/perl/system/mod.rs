//! Modules for files, processes, sockets and time.

use super::Module;

pub static MODULES: &[Module] = &[];
