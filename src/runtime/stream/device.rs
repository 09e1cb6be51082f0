//! Where a stream's bytes come from and go to.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::rc::Rc;

use crate::runtime::limits;
use crate::value::{Scalar, Str, Value};

/// An open file descriptor. Unlike a `File`, it tolerates a program closing the number behind its back.
pub struct Descriptor(ManuallyDrop<File>);

impl Descriptor {
    pub fn new(file: impl Into<OwnedFd>) -> Rc<Descriptor> {
        Rc::new(Descriptor(ManuallyDrop::new(file.into().into())))
    }

    /// Takes charge of a descriptor that is known only by its number. A negative one stands for one that is not open.
    #[allow(unsafe_code)]
    pub fn adopt(number: RawFd) -> Rc<Descriptor> {
        // SAFETY: the number is not -1, the `File` is never dropped, and each call on a number that is not open just
        // fails. As in perl, a program that names a descriptor answers for whose it is.
        Descriptor::new(unsafe { OwnedFd::from_raw_fd(if number < 0 { RawFd::MAX } else { number }) })
    }

    /// Uses a descriptor by its number, without taking charge of it.
    pub fn borrowed<T>(number: RawFd, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        if number < 0 {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        let descriptor = Descriptor::adopt(number);
        let outcome = action(descriptor.file());
        descriptor.release();
        outcome
    }

    pub fn file(&self) -> &File {
        &self.0
    }

    /// One read of at most `most` bytes. A large `most` costs nothing extra.
    #[allow(unsafe_code)]
    pub fn read_up_to(&self, most: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        bytes.reserve(most);
        // SAFETY: the system writes at most `most` bytes, and says how many.
        unsafe {
            let count = libc::read(self.number(), bytes.as_mut_ptr().cast(), most);
            bytes.set_len(usize::try_from(count).map_err(|_| io::Error::last_os_error())?);
        }
        Ok(())
    }

    pub fn number(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Gives up this handle, and leaves the descriptor open unless another handle closes it.
    pub fn release(self: Rc<Descriptor>) {
        std::mem::forget(Rc::into_inner(self));
    }

    /// As dropping this handle, but with the outcome: a network's file system may report a failed write only now.
    pub(super) fn close(self: Rc<Descriptor>) -> io::Result<()> {
        let Some(last) = Rc::into_inner(self).map(ManuallyDrop::new) else { return Ok(()) };
        match nix::unistd::close(last.number()) {
            // It is closed all the same.
            Err(nix::Error::EINTR) => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        _ = nix::unistd::close(self.number());
    }
}

/// A string variable, read and written as a file.
pub struct Memory {
    pub variable: Scalar,
    pub position: usize,
    pub appends: bool,
    /// The bytes of whatever the variable holds, by the rules of the language.
    pub bytes_of: fn(&Value) -> Str,
}

impl Memory {
    fn content(&self) -> Str {
        (self.bytes_of)(&self.variable.raw())
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content().bytes().get(self.position..).unwrap_or_default().read(buffer)?;
        self.position += count;
        Ok(count)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.position > limits::ALLOCATION {
            return Err(io::Error::from_raw_os_error(libc::EFBIG));
        }
        // Taking the string out leaves it unshared, so it grows in place.
        let mut content = (self.bytes_of)(&self.variable.replace(Value::Undef));
        let start = if self.appends { content.len() } else { self.position };
        content.push_storage(&vec![0; start.saturating_sub(content.len())]);
        self.position = start + bytes.len();
        let overlap = self.position.min(content.len()) - start;
        content.bytes_mut()[start..start + overlap].copy_from_slice(&bytes[..overlap]);
        content.push_storage(&bytes[overlap..]);
        self.variable.replace(content.into());
        Ok(bytes.len())
    }

    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => isize::try_from(offset).ok().map(isize::cast_unsigned),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset as isize),
            SeekFrom::End(offset) => self.content().len().checked_add_signed(offset as isize),
        };
        self.position = position.ok_or(io::Error::from_raw_os_error(libc::EINVAL))?;
        Ok(self.position as u64)
    }
}

/// Stands for a program's own code, which cannot be run from here. A read that finds nothing waiting fails as if it had
/// been interrupted, and the stream's owner then runs the code and reads again.
#[derive(Default)]
pub struct Relay {
    /// That of the file which the code itself uses.
    pub descriptor: Option<Rc<Descriptor>>,
    pub inbox: Inbox,
    /// What has been written, and is still to be handed to the code.
    pub outbox: Vec<u8>,
}

#[derive(Default)]
pub enum Inbox {
    #[default]
    Empty,
    Awaited,
    Holding(VecDeque<u8>),
    Ended,
}

impl Relay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.inbox {
            Inbox::Holding(bytes) if !bytes.is_empty() => bytes.read(buffer),
            Inbox::Ended => Ok(0),
            inbox => {
                *inbox = Inbox::Awaited;
                Err(io::Error::from_raw_os_error(libc::EINTR))
            }
        }
    }
}

pub enum Device {
    File(Rc<Descriptor>),
    Memory(Memory),
    Relay(Relay),
}

impl Device {
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Device::File(descriptor) => descriptor.file().read(buffer),
            Device::Memory(memory) => memory.read(buffer),
            Device::Relay(relay) => relay.read(buffer),
        }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Device::File(descriptor) => descriptor.file().write(bytes),
            Device::Memory(memory) => memory.write(bytes),
            Device::Relay(relay) => relay.outbox.write(bytes),
        }
    }

    pub(super) fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match self {
            Device::File(descriptor) => descriptor.file().seek(target),
            Device::Memory(memory) => memory.seek(target),
            Device::Relay(_) => Err(io::Error::from_raw_os_error(libc::ESPIPE)),
        }
    }
}
