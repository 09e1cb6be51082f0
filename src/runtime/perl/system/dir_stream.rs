//! The C library's stream of the names in a folder, whose positions `telldir` and `seekdir` exchange.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_long};
use std::io;
use std::path::Path;
use std::ptr::NonNull;
use std::rc::Rc;

use nix::NixPath;

use crate::runtime::stream::Descriptor;
use crate::value::Str;

pub struct DirStream {
    /// Open until this is dropped.
    stream: NonNull<libc::DIR>,
    /// That of the stream, which closes it.
    descriptor: Option<Rc<Descriptor>>,
}

impl DirStream {
    pub fn open(path: &Path) -> io::Result<DirStream> {
        // SAFETY: the name ends in NUL.
        let stream = path.with_nix_path(|name| unsafe { libc::opendir(name.as_ptr()) })?;
        let stream = NonNull::new(stream).ok_or_else(io::Error::last_os_error)?;
        // SAFETY: the stream is open.
        Ok(DirStream { stream, descriptor: Some(Descriptor::adopt(unsafe { libc::dirfd(stream.as_ptr()) })) })
    }

    pub fn descriptor(&self) -> Option<Rc<Descriptor>> {
        self.descriptor.clone()
    }

    pub fn tell(&mut self) -> c_long {
        // SAFETY: the stream is open.
        unsafe { libc::telldir(self.stream.as_ptr()) }
    }

    pub fn seek(&mut self, position: c_long) {
        // SAFETY: the stream is open, and the system checks the position.
        unsafe { libc::seekdir(self.stream.as_ptr(), position) }
    }

    pub fn rewind(&mut self) {
        // SAFETY: the stream is open.
        unsafe { libc::rewinddir(self.stream.as_ptr()) }
    }
}

impl Iterator for DirStream {
    type Item = Str;

    fn next(&mut self) -> Option<Str> {
        // SAFETY: the stream is open, and the entry's name ends in NUL and is copied before the next call. An entry may
        // be shorter than its type, so no reference to it is made.
        unsafe {
            let entry = NonNull::new(libc::readdir(self.stream.as_ptr()))?.as_ptr();
            Some(Str::from_bytes(CStr::from_ptr((&raw const (*entry).d_name).cast()).to_bytes()))
        }
    }
}

impl Drop for DirStream {
    fn drop(&mut self) {
        self.descriptor.take().into_iter().for_each(Descriptor::release);
        // SAFETY: the stream is open, and is not used again.
        unsafe { libc::closedir(self.stream.as_ptr()) };
    }
}
