//! Directory handles. The names are read when the handle is opened or rewound.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::rc::Rc;

use nix::dir::Dir;
use nix::fcntl::OFlag;

use super::errno::OrErrno;
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::Handle;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Host, Want};
use crate::value::{Str, Value};

pub struct Directory {
    pub descriptor: Rc<Descriptor>,
    names: Vec<Str>,
    position: usize,
}

impl Directory {
    fn read(descriptor: Rc<Descriptor>) -> std::io::Result<Directory> {
        let flags = OFlag::O_RDONLY | OFlag::O_CLOEXEC;
        let mut entries = Dir::openat(descriptor.file(), ".", flags, nix::sys::stat::Mode::empty())?;
        let names = entries.iter().flatten().map(|entry| Str::from_bytes(entry.file_name().to_bytes())).collect();
        Ok(Directory { descriptor, names, position: 0 })
    }
}

/// The descriptor of a file handle or of a directory handle.
pub fn any_descriptor(handle: &Handle) -> Option<Rc<Descriptor>> {
    handle.descriptor().or_else(|| Some(handle.directory.borrow().as_ref()?.descriptor.clone()))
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
    let file = OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY).open(path);
    handle.directory.replace(file.and_then(|file| Directory::read(Descriptor::new(file))).or_errno(host));
    Ok(handle.directory.borrow().as_ref().map(|_| true).into())
}

fn with_directory<T>(host: &mut dyn Host, handle: &Value, action: impl FnOnce(&mut Directory) -> T) -> Flow<Option<T>> {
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
    let names = with_directory(host, &arguments[0], |directory| {
        let rest = directory.names.iter().skip(directory.position);
        let names: Vec<Value> = rest.take(if want == Want::List { usize::MAX } else { 1 }).map(Value::from).collect();
        directory.position += names.len();
        names
    });
    names.map(Option::unwrap_or_default)
}

pub fn telldir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    with_directory(host, &arguments[0], |directory| directory.position).map(Value::from)
}

pub fn seekdir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let position = convert::integer(host, &arguments[1])?.max(0) as usize;
    Ok(with_directory(host, &arguments[0], |directory| directory.position = position)?.map(|()| true).into())
}

pub fn rewinddir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let rewind = |directory: &mut Directory| Directory::read(directory.descriptor.clone()).map(|new| *directory = new);
    Ok(with_directory(host, &arguments[0], rewind)?.and_then(|outcome| outcome.or_errno(host)).map(|()| true).into())
}

pub fn closedir(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let was_open = with_directory(host, &arguments[0], |_| true)?;
    Handle::of(host, &arguments[0])?.directory.take();
    Ok(was_open.into())
}
