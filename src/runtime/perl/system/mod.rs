//! The operating system: files by name, processes, time, sockets and the system's databases.
//!
//! This file converts between Perl's values and what system calls take and give. A name is the string's
//! storage, as in perl, so it need not be UTF-8.

pub mod calls;
pub mod commands;
mod confinement;
pub mod databases;
pub mod dir_stream;
pub mod directories;
pub mod environment;
pub mod errno;
pub mod files;
#[cfg(target_os = "linux")]
pub mod ipc;
pub mod processes;
pub mod sockets;
pub mod status;
pub mod time;
pub mod title;
pub mod variables;
pub mod wildcards;

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use confinement::{Confinement, claim_process, denial_reason, is_confined, release_confinement};

use super::errors::fail;
use super::warnings::{self, Category};
use super::{convert, hashes};
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

pub fn os_text(text: impl AsRef<OsStr>) -> Str {
    Str::from_bytes(text.as_ref().as_bytes())
}

pub fn path_of(name: &Str) -> &Path {
    Path::new(OsStr::from_bytes(name.bytes().strip_suffix(b"\0").unwrap_or(name.bytes())))
}

/// A name with a NUL inside is no file's. Warns of one, calling it a `noun`, and sets `$!`.
pub fn is_free_of_nul(host: &mut dyn Host, name: &Str, noun: &str) -> Flow<bool> {
    if !path_of(name).as_os_str().as_bytes().contains(&0) {
        return Ok(true);
    }
    let message = format!("Invalid \\0 character in {noun} for {}: {name}", host.operation());
    warnings::warn(host, Category::Syscalls, message.replace('\0', "\\0"))?;
    host.errno = libc::ENOENT;
    Ok(false)
}

/// Gives nothing, and sets `$!`, for a name that no file can have.
pub fn checked_path(host: &mut dyn Host, name: &Str) -> Flow<Option<PathBuf>> {
    Ok(is_free_of_nul(host, name, "pathname")?.then(|| path_of(name).to_owned()))
}

pub fn path(host: &mut dyn Host, name: &Value) -> Flow<Option<PathBuf>> {
    convert::text(host, name).and_then(|name| checked_path(host, &name))
}

/// After a failure on a name that was perhaps read and not chomped.
pub fn warn_of_newline(host: &mut dyn Host, name: &Str, operation: &str) -> Flow<()> {
    if !name.bytes().ends_with(b"\n") {
        return Ok(());
    }
    warnings::warn(host, Category::Newline, format_args!("Unsuccessful {operation} on filename containing newline"))
}

/// A C `int`.
pub fn int(host: &mut dyn Host, value: &Value) -> Flow<i32> {
    convert::integer(host, value).map(|number| number as i32)
}

/// A string that must be bytes.
pub fn bytes(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    let Some(bytes) = convert::text(host, value)?.narrowed() else {
        fail!(host, "Wide character in {}", host.operation())
    };
    Ok(bytes)
}

/// The result of a system call that fails by returning a negative number.
pub fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// A result that must be true even when it is zero.
pub fn true_number(number: i64) -> Value {
    if number == 0 { "0 but true".into() } else { number.into() }
}

/// What becomes of a descriptor when the process starts another program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnExec {
    Inherit,
    Close,
}

/// Whether a descriptor stays open in a program that this one starts.
pub fn set_on_exec(descriptor: i32, action: OnExec) {
    calls::control(descriptor, libc::F_SETFD, if action == OnExec::Inherit { 0 } else { libc::FD_CLOEXEC });
}

pub fn environment_variable(host: &mut dyn Host, name: &str) -> Option<Str> {
    let environment = host.symbols.global("ENV").hash();
    hashes::fetch(host, &environment, &name.into())
        .ok()
        .filter(Value::is_defined)
        .map(|text| convert::plain_text(&text))
}

/// Whether the process was started in a locale whose text is UTF-8.
pub fn is_utf8_locale() -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().flat_map(std::env::var).find(|name| !name.is_empty());
    locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}
