//! `ARGV`: the handle that reads each of the files named in `@ARGV` in turn.

use super::input::{self, Names};
use super::{Handle, Mode, in_place, open};
use crate::runtime::perl::system::errno;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arrays, convert, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Str, Value};

#[inline]
pub(super) fn is_argv(host: &dyn Host, handle: &Handle) -> bool {
    handle.glob.is(&host.io.arguments) || handle.glob.name == *"ARGV" && handle.glob.package == *"main"
}

#[inline]
pub(super) fn next_record(host: &mut dyn Host, argv: &Handle, names: Names, want: Want) -> Flow<Option<Str>> {
    while argv.is_open() || open_next(host, argv, names)? {
        if let record @ Some(_) = input::next_record(host, argv, want)? {
            return Ok(record);
        }
        argv.is_in_arguments.set(true);
        argv.close_implicitly();
    }
    Ok(None)
}

/// `eof()`: whether every file is at its end.
pub fn eof(host: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    let glob = host.io.arguments.clone();
    let argv = host.io.handle(glob);
    input::note_last_read(host, &argv);
    if let Some(result) = argv.delegate(host, "EOF", &[2.into()])? {
        return Ok(result);
    }
    while input::is_at_end(host, &argv)? {
        let is_last = argv.is_in_arguments.get() && arrays::length(host, &argv.glob.array())? == 0;
        if is_last || !open_next(host, &argv, Names::Interpreted)? {
            return Ok(Value::True);
        }
    }
    Ok(Value::False)
}

/// Opens the next file that can be opened, or standard input if there never were any.
fn open_next(host: &mut dyn Host, argv: &Handle, names: Names) -> Flow<bool> {
    in_place::finish_current(host)?;
    let (files, name) = (argv.glob.array(), argv.glob.scalar());
    if !argv.is_in_arguments.replace(true) {
        argv.lines.set(0);
        if arrays::length(host, &files)? == 0 {
            scalars::set(host, &name, "-".into())?;
            return open::open_by_text(host, argv, &"-".into()).map(|opened| opened.is_defined());
        }
    }
    while arrays::length(host, &files)? > 0 {
        let file = crate::runtime::perl::functions::lists::shift(host, &[files.clone().into()])?;
        let file = convert::text(host, &file)?;
        scalars::set(host, &name, (&file).into())?;
        if open_file(host, argv, &file, names)? {
            return Ok(true);
        }
    }
    argv.is_in_arguments.set(false);
    Ok(false)
}

fn open_file(host: &mut dyn Host, argv: &Handle, file: &Str, names: Names) -> Flow<bool> {
    let backup = in_place::backup_pattern(host)?;
    let opened = match (names, &backup) {
        (Names::Interpreted, None) => open::open_by_text(host, argv, file)?,
        _ => open::open_path(host, argv, Mode::Read, file)?,
    };
    if !opened.is_defined() {
        let reason = errno::message(host.errno);
        warnings::warn_by_default(host, Category::Inplace, format_args!("Can't open {file}: {reason}"))?;
        return Ok(false);
    }
    backup.map_or(Ok(true), |backup| in_place::begin(host, argv, file, &backup))
}
