//! The switches that mean the same in both languages.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use perlite::{Dump, Order, Program, Style};

pub fn apply(program: &mut Program, name: &str, value: &[u8]) {
    match name {
        "c" => program.checks_only = true,
        "I" => program.include.push(OsStr::from_bytes(value).into()),
        "no-fuse" => program.unfused = true,
        "concise" => listing(program).style = Style::Concise,
        "terse" => listing(program).style = Style::Terse,
        "exec" => listing(program).order = Order::Exec,
        "tree" => listing(program).order = Order::Tree,
        "src" => listing(program).source = true,
        "sub" => listing(program).subs.push(String::from_utf8_lossy(value).into()),
        // `--ruby` has had its effect by now.
        _ => {}
    }
}

fn listing(program: &mut Program) -> &mut Dump {
    program.dump.get_or_insert_default()
}
