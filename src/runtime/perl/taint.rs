//! Taint: the mark on data from outside the program, and the checks that keep it from doing harm.
//!
//! A tainted scalar is a [`Dual`](crate::value::Dual) around the real one, so the mark goes wherever the value is copied,
//! and no other value has room for it. Reading such a scalar's text or number is *noted*. Whatever an operation makes
//! while a read is noted is tainted too, and a dangerous operation is refused.
//!
//! Invariant: without `-T` or `-t` no value is tainted, and so nothing is ever noted.

use std::cell::Cell;
use std::os::unix::fs::PermissionsExt;

use super::errors::fail;
use super::regex::Regex;
use super::regex::descend;
use super::system::path_of;
use super::warnings::{self, Category};
use super::{convert, hashes, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Dual, DualPart, Handle, Marks, Scalar, Str, Value};

/// What happens when tainted data reaches a dangerous operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taint {
    /// It dies, as under `-T`.
    Fatal,
    /// It warns and goes on, as under `-t`.
    Warning,
}

thread_local!(static IS_NOTED: Cell<bool> = const { Cell::new(false) });

#[cold]
pub fn note() {
    IS_NOTED.set(true);
}

pub fn is_noted() -> bool {
    IS_NOTED.get()
}

/// Runs one operation, and returns whether it read tainted data. What the operation around it has noted is kept.
pub fn watch<R>(operation: impl FnOnce() -> R) -> (R, bool) {
    let outer = IS_NOTED.replace(false);
    (operation(), IS_NOTED.replace(outer))
}

/// The value that `make` gives, tainted if it was made from tainted data.
pub fn following(make: impl FnOnce() -> Flow<Value>) -> Flow<Value> {
    let (value, has_read_taint) = watch(make);
    value.map(|value| tainted_if(has_read_taint, value))
}

fn content(value: &Value) -> Option<&Value> {
    let Value::Dual(dual) = value else { return None };
    if let DualPart::Tainted(content) = &dual.other { Some(content) } else { None }
}

pub fn is_tainted(value: &Value) -> bool {
    content(value).is_some() || Regex::of(value).is_some_and(|regex| regex.is_tainted)
}

/// Returns the value without its taint, and records that tainted data was read.
pub fn bare(value: &Value) -> &Value {
    content(value).inspect(|_| note()).unwrap_or(value)
}

/// Only strings and numbers can be tainted.
pub fn tainted(value: Value) -> Value {
    let is_data =
        matches!(value, Value::Str(_) | Value::Int(_) | Value::Unsigned(_) | Value::Float(_) | Value::Dual(_));
    if !is_data || is_tainted(&value) {
        return value;
    }
    Value::Dual(Handle::new(Dual { text: convert::plain_text(&value), other: DualPart::Tainted(value) }))
}

#[inline]
pub fn tainted_if(is_tainted: bool, value: Value) -> Value {
    if is_tainted { tainted(value) } else { value }
}

/// Taints a result, and all that is in the containers which were made for it.
pub fn taint_result(result: &mut Value) {
    let is_new = result.referent().is_some_and(|header| header.count() == 1 && !header.has(Marks::MAGIC));
    match result {
        Value::ArrayRef(array) if is_new => descend(|| array.elements_mut().iter_mut().for_each(taint_result)),
        Value::HashRef(hash) if is_new => {
            descend(|| hash.table_mut().iter_mut().for_each(|(_, value)| taint_result(value)));
        }
        Value::ScalarRef(cell) if is_new => descend(|| cell.update(taint_result)),
        _ => *result = tainted(std::mem::take(result)),
    }
}

/// Taints what a variable holds. Its match position stays.
pub fn taint_variable(host: &mut dyn Host, cell: &Scalar) -> Flow<()> {
    if cell.header().has(Marks::MAGIC) {
        let value = scalars::get(host, cell)?;
        return if is_tainted(&value) { Ok(()) } else { scalars::set(host, cell, tainted(value)) };
    }
    if !cell.header().has(Marks::READ_ONLY) {
        cell.replace(tainted(cell.raw()));
    }
    Ok(())
}

/// Taints a variable after a partial write, if the write used tainted data.
pub fn spread_to(host: &mut dyn Host, cell: &Scalar) -> Flow<()> {
    if is_noted() { taint_variable(host, cell) } else { Ok(()) }
}

/// Refuses a dangerous operation that has read tainted data.
pub fn check(host: &mut dyn Host, operation: &str) -> Flow<()> {
    if is_noted() { refuse(host, &format!("dependency in {operation}")) } else { Ok(()) }
}

/// As [`check`], for a built-in sub that has yet to read its arguments.
pub fn check_arguments(host: &mut dyn Host, arguments: &[Value], operation: &str) -> Flow<()> {
    if host.taint.is_some() && arguments.iter().any(|value| is_tainted(value) || value.class().is_some()) {
        arguments.iter().try_for_each(|argument| convert::text(host, argument).map(drop))?;
    }
    check(host, operation)
}

pub fn opens_for_writing(flags: i32) -> bool {
    flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC | libc::O_APPEND) != libc::O_RDONLY
}

#[cold]
fn refuse(host: &mut dyn Host, what: &str) -> Flow<()> {
    if host.taint == Some(Taint::Warning) {
        return warnings::warn_by_default(
            host,
            Category::Taint,
            format_args!("Insecure {what} while running with -t switch"),
        );
    }
    fail!(host, "Insecure {what} while running with -T switch")
}

/// Refuses to start a program while tainted data could decide which one runs, or how a shell reads its command.
pub fn check_environment(host: &mut dyn Host) -> Flow<()> {
    if host.taint.is_none() {
        return Ok(());
    }
    let environment = host.symbols.global("ENV").hash();
    if !environment.header().has(Marks::MAGIC) {
        fail!(host, "%ENV is aliased to another variable while running with -T switch");
    }
    for name in ["PATH", "TERM", "IFS", "CDPATH", "ENV", "BASH_ENV"] {
        let value = hashes::fetch(host, &environment, &name.into())?;
        let text = watch(|| convert::plain_text(&value)).0;
        let is_plain_word = text.bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.+".contains(byte));
        if is_tainted(&value) && !(name == "TERM" && is_plain_word) {
            refuse(host, &format!("$ENV{{{name}}}"))?;
        } else if name == "PATH" && !text.is_empty() && has_unsafe_folder(&text) {
            refuse(host, "directory in $ENV{PATH}")?;
        }
    }
    Ok(())
}

/// Whether a search path has a folder that is relative, or that anyone may write to.
fn has_unsafe_folder(path: &Str) -> bool {
    path.bytes().split(|byte| *byte == b':').any(|folder| {
        let facts = std::fs::metadata(path_of(&Str::from_bytes(folder)));
        !folder.starts_with(b"/") || facts.is_ok_and(|facts| facts.permissions().mode() & 0o002 != 0)
    })
}
