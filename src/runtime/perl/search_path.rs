//! Finding the source that `require` and `do` ask for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::errors::fail;
use super::{arrays, convert};
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

pub struct Found {
    /// What messages call the file.
    pub path: Str,
    /// What `%INC` records.
    pub origin: Value,
    pub text: Str,
}

/// Looks in `@INC`, unless `name` says for itself where the file is. On failure `$!` says why.
pub fn find(host: &mut dyn Host, name: &Str) -> Flow<Option<Found>> {
    if is_explicit(name) {
        return Ok(read(host, name.clone()));
    }
    host.errno = libc::ENOENT;
    let include = host.globals.include.array();
    for folder in arrays::values(host, &include)? {
        let mut path = convert::text(host, &folder)?;
        path.push_str(if path.bytes().ends_with(b"/") { "" } else { "/" });
        path.push(name);
        if let Some(found) = read(host, path) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn is_explicit(name: &Str) -> bool {
    ["/", "./", "../"].iter().any(|start| name.bytes().starts_with(start.as_bytes()))
}

fn read(host: &mut dyn Host, path: Str) -> Option<Found> {
    match std::fs::read(OsStr::from_bytes(path.bytes())) {
        Ok(bytes) => Some(Found { origin: path.clone().into(), path, text: Str::from_bytes(&bytes) }),
        Err(error) => {
            host.errno = error.raw_os_error().unwrap_or(libc::ENOENT);
            None
        }
    }
}

pub fn not_found<T>(host: &mut dyn Host, name: &Str) -> Flow<T> {
    if is_explicit(name) {
        fail!(host, "Can't locate {name}");
    }
    let module = name.to_string().strip_suffix(".pm").map(|stem| stem.replace('/', "::"));
    let advice = module.map_or(String::new(), |module| format!(" (you may need to install the {module} module)"));
    let include = host.globals.include.array();
    let folders = arrays::values(host, &include)?;
    let folders = convert::join(host, &" ".into(), &folders)?;
    fail!(host, "Can't locate {name} in @INC{advice} (@INC contains: {folders})")
}
