//! The halves of installed modules that perl has in C. Each folder is one distribution, and stands alone.
//!
//! [`interface`] is what they are written with. `docs/c-modules.md` lists them, and shows how to add one.

#[macro_use]
mod interface;

mod accessors;
mod bzip2;
mod collate;
mod csv;
mod dbi;
mod expat;
mod fast_calc;
mod html;
mod json;
mod libxml;
mod moose;
mod opcode;
mod pty;
mod read_key;
mod set_object;
mod sqlite;
mod ssl;
mod utf8_strict;
mod yaml;

pub use opcode::check_loadable;

use super::entry::Entry;

pub static ENTRIES: &[Entry] = &[
    accessors::HALF,
    bzip2::HALF,
    collate::HALF,
    csv::HALF,
    dbi::HALF,
    expat::HALF,
    fast_calc::HALF,
    html::HALF,
    json::HALF,
    json::CPANEL_HALF,
    libxml::HALF,
    moose::HALF,
    opcode::HALF,
    pty::HALF,
    read_key::HALF,
    set_object::HALF,
    sqlite::HALF,
    ssl::HALF,
    utf8_strict::HALF,
    utf8_strict::DRIVER,
    yaml::HALF,
];
