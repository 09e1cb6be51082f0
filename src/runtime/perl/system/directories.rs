//! Directory handles.

use std::rc::Rc;

use super::dir_stream::DirStream;
use super::errno::OrErrno;
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::Handle;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Host, Want};
use crate::value::Value;

/// The descriptor of a file handle or of a directory handle.
pub fn any_descriptor(handle: &Handle) -> Option<Rc<Descriptor>> {
    handle.descriptor().or_else(|| handle.directory.borrow().as_ref()?.descriptor())
}

/// As [`any_descriptor`], with a warning and `$!` if there is none.
pub fn require_any_descriptor(host: &mut dyn Host, handle: &Handle) -> Flow<Option<Rc<Descriptor>>> {
    any_descriptor(handle).map_or_else(|| handle.require_descriptor(host, "filehandle"), |found| Ok(Some(found)))
}

pub fn opendir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    if handle.is_open() {
        fail!(host, "Cannot open {} as a dirhandle: it is already open as a filehandle", handle.glob.name);
    }
    let Some(path) = super::path(host, &arguments[1])? else { return Ok(Value::Undef) };
    handle.directory.take();
    handle.directory.replace(DirStream::open(&path).or_errno(host));
    Ok(handle.directory.borrow().as_ref().map(|_| true).into())
}

fn with_directory<T>(host: &mut dyn Host, handle: &Value, action: impl FnOnce(&mut DirStream) -> T) -> Flow<Option<T>> {
    let handle = Handle::of(host, handle)?;
    let result = handle.directory.borrow_mut().as_mut().map(action);
    if result.is_none() {
        let message = format!("{}() attempted on invalid dirhandle {}", host.operation(), handle.glob.name);
        warnings::warn(host, Category::Io, message)?;
        host.errno = libc::EBADF;
    }
    Ok(result)
}

pub fn readdir(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let most = if want == Want::List { usize::MAX } else { 1 };
    Ok(with_directory(host, &arguments[0], |listing| listing.take(most).map(Value::from).collect())?
        .unwrap_or_default())
}

pub fn telldir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    with_directory(host, &arguments[0], DirStream::tell).map(Value::from)
}

pub fn seekdir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let position = convert::integer(host, &arguments[1])?;
    Ok(with_directory(host, &arguments[0], |listing| listing.seek(position))?.map(|()| true).into())
}

pub fn rewinddir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(with_directory(host, &arguments[0], DirStream::rewind)?.map(|()| true).into())
}

pub fn closedir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let was_open = with_directory(host, &arguments[0], |_| true)?;
    Handle::of(host, &arguments[0])?.directory.take();
    Ok(was_open.into())
}
