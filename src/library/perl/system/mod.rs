//! Modules for files, processes, sockets and time.

use super::entry::Entry;

pub static ENTRIES: &[Entry] = &[];
