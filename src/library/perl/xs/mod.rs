//! The XS (C) parts of installed modules, rewritten in Rust. Each folder is one distribution, and stands alone.
//!
//! [`interface`] is what they are written with. `docs/c-modules.md` lists them, and shows how to add one.

#[macro_use]
mod interface;

mod accessors;
mod bzip2;
mod char_width;
mod collate;
mod csv;
mod dbi;
mod expat;
mod fast_calc;
mod gettext;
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
    accessors::XS,
    bzip2::XS,
    char_width::XS,
    collate::XS,
    csv::XS,
    dbi::XS,
    expat::XS,
    fast_calc::XS,
    gettext::XS,
    html::XS,
    json::XS,
    json::CPANEL_XS,
    libxml::XS,
    moose::XS,
    opcode::XS,
    pty::XS,
    read_key::XS,
    set_object::XS,
    sqlite::XS,
    ssl::XS,
    utf8_strict::XS,
    utf8_strict::DRIVER,
    yaml::XS,
];
