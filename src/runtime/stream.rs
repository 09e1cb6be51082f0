//! Buffered streams of bytes over a file descriptor or a string variable.
//!
//! ```text
//! device -> filters -> input buffer -> records        put -> filters -> output buffer -> device
//! ```
//!
//! Invariant: a call that a signal interrupts fails with `Interrupted` and loses nothing, so the caller can
//! run its handlers and call again. Nothing here knows which language is reading or writing.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::rc::Rc;

use super::limits;
use crate::value::{Scalar, Str, Value};

/// Output leaves in blocks of this size, which decides how it interleaves with that of other streams.
const BLOCK: usize = 8192;
const LARGEST_READ: usize = 8 * BLOCK;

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

    pub fn number(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Gives up this handle, and leaves the descriptor open unless another handle closes it.
    pub fn release(self: Rc<Descriptor>) {
        std::mem::forget(Rc::into_inner(self));
    }

    /// As dropping this handle, but with the outcome: a network's file system may report a failed write only now.
    fn close(self: Rc<Descriptor>) -> io::Result<()> {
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

pub enum Device {
    File(Rc<Descriptor>),
    Memory(Memory),
}

impl Device {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Device::File(descriptor) => descriptor.file().read(buffer),
            Device::Memory(memory) => memory.read(buffer),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Device::File(descriptor) => descriptor.file().write(bytes),
            Device::Memory(memory) => memory.write(bytes),
        }
    }

    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match self {
            Device::File(descriptor) => descriptor.file().seek(target),
            Device::Memory(memory) => memory.seek(target),
        }
    }
}

/// A translation between the device's bytes and the program's, such as an encoding.
pub trait Filter {
    /// It may hold back an incomplete sequence, until more comes or `is_last`.
    fn decode(&mut self, bytes: &[u8], is_last: bool) -> Vec<u8>;

    fn encode(&mut self, bytes: &[u8]) -> Vec<u8>;

    /// The bytes that `decoded` came from, followed by those held back.
    fn undo(&self, decoded: &[u8]) -> Vec<u8>;

    /// Forgets what is held back, after a seek.
    fn reset(&mut self);

    /// Describes what could not be translated since the last call.
    fn take_complaints(&mut self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Buffering {
    None,
    Line,
    Block,
}

/// The output that is waiting, lent for additions that need no writing yet.
pub struct Block<'a>(&'a mut Vec<u8>);

impl Block<'_> {
    /// Declines what would fill the block.
    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) -> Option<()> {
        (self.0.len() + bytes.len() < BLOCK).then(|| match bytes {
            [byte] => self.0.push(*byte),
            _ => self.0.extend_from_slice(bytes),
        })
    }
}

pub struct Stream {
    device: Device,
    /// The first is next to the device.
    filters: Vec<Box<dyn Filter>>,
    /// Unread bytes lie from `start` to `end`. The rest is room, kept initialised.
    input: Vec<u8>,
    start: usize,
    end: usize,
    output: Vec<u8>,
    pub buffering: Buffering,
}

impl Stream {
    pub fn new(device: Device) -> Stream {
        let buffering = match &device {
            Device::Memory(_) => Buffering::None,
            Device::File(descriptor) if descriptor.file().is_terminal() => Buffering::Line,
            Device::File(_) => Buffering::Block,
        };
        Stream { device, filters: Vec::new(), input: Vec::new(), start: 0, end: 0, output: Vec::new(), buffering }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn descriptor(&self) -> Option<&Rc<Descriptor>> {
        if let Device::File(descriptor) = &self.device { Some(descriptor) } else { None }
    }

    /// The bytes that have been fetched and not yet consumed.
    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.input[self.start..self.end]
    }

    #[inline]
    pub fn consume(&mut self, count: usize) -> &[u8] {
        self.start += count;
        &self.input[self.start - count..self.start]
    }

    /// Makes `bytes` the next to be read.
    pub fn push_back(&mut self, bytes: &[u8]) {
        self.replace_unread([bytes, self.unread()].concat());
    }

    fn replace_unread(&mut self, bytes: Vec<u8>) {
        (self.start, self.end, self.input) = (0, bytes.len(), bytes);
    }

    /// Adds to the unread bytes. Returns false at the end of the input.
    pub fn fetch(&mut self) -> io::Result<bool> {
        self.flush()?;
        if self.start > 0 {
            self.input.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end > limits::ALLOCATION {
            return Err(io::Error::from_raw_os_error(libc::ENOMEM));
        }
        // Reads grow, so a short file costs one small buffer and a long one few calls.
        let room = self.input.len().clamp(BLOCK, LARGEST_READ).max(self.end / 2);
        self.input.resize(self.input.len().max(self.end + room), 0);
        let count = self.device.read(&mut self.input[self.end..self.end + room])?;
        if self.filters.is_empty() {
            self.end += count;
            return Ok(count > 0);
        }
        let raw = self.input[self.end..self.end + count].to_vec();
        let decoded = self.filters.iter_mut().fold(raw, |bytes, filter| filter.decode(&bytes, count == 0));
        self.input.truncate(self.end);
        self.input.extend_from_slice(&decoded);
        self.end = self.input.len();
        Ok(count > 0 || !decoded.is_empty())
    }

    /// Fetches until `count` bytes are unread or the input ends. Returns how many of them there are.
    pub fn fetch_up_to(&mut self, count: usize) -> io::Result<usize> {
        while self.unread().len() < count && self.fetch()? {}
        Ok(self.unread().len().min(count))
    }

    /// The length of the next record with its separator, or of all that is left. `separator` is not empty.
    #[inline]
    pub fn fetch_record(&mut self, separator: &[u8]) -> io::Result<usize> {
        let mut searched = 0;
        loop {
            let fresh = &self.unread()[searched..];
            let found = match separator {
                [byte] => memchr::memchr(*byte, fresh),
                _ => memchr::memmem::find(fresh, separator),
            };
            if let Some(at) = found {
                return Ok(searched + at + separator.len());
            }
            searched = self.unread().len().saturating_sub(separator.len() - 1);
            if !self.fetch()? {
                return Ok(self.unread().len());
            }
        }
    }

    /// Adds to the output. [`settle`](Self::settle) or [`flush`](Self::flush) sends it on.
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        if self.start < self.end {
            self.give_back_input();
        }
        match bytes {
            _ if !self.filters.is_empty() => self.put_filtered(bytes),
            [byte] => self.output.push(*byte),
            _ => self.output.extend_from_slice(bytes),
        }
    }

    /// Keeps all that `fill` adds to the output, or if that declines none of it.
    #[inline(always)]
    pub fn put_within_block(&mut self, fill: impl FnOnce(&mut Block) -> Option<()>) -> Option<()> {
        let length = self.output.len();
        let only_buffers = self.buffering == Buffering::Block && self.filters.is_empty() && self.start == self.end;
        let outcome = if only_buffers { fill(&mut Block(&mut self.output)) } else { None };
        if outcome.is_none() {
            self.output.truncate(length);
        }
        outcome
    }

    fn put_filtered(&mut self, bytes: &[u8]) {
        self.output.extend(self.filters.iter_mut().rev().fold(bytes.to_vec(), |bytes, filter| filter.encode(&bytes)));
    }

    /// Writes as much as the buffering asks for.
    #[inline]
    pub fn settle(&mut self) -> io::Result<()> {
        match self.buffering {
            Buffering::None => self.flush(),
            Buffering::Line if self.output.contains(&b'\n') => self.flush(),
            _ if self.output.len() < BLOCK => Ok(()),
            _ => self.write_out(self.output.len() / BLOCK * BLOCK),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.write_out(self.output.len())
    }

    /// Writes everything, whatever signals arrive.
    pub fn flush_fully(&mut self) -> io::Result<()> {
        loop {
            match self.flush() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }

    /// Lets go of the device. Output must have been flushed.
    pub fn close(self) -> io::Result<()> {
        if let Device::File(descriptor) = self.device { descriptor.close() } else { Ok(()) }
    }

    fn write_out(&mut self, count: usize) -> io::Result<()> {
        if count == 0 {
            return Ok(());
        }
        let outcome = self.device.write(&self.output[..count]);
        let done = match &outcome {
            Ok(written) => *written,
            Err(error) if matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) => 0,
            Err(_) => self.output.len(),
        };
        self.output.drain(..done);
        // A write that a signal cuts short reports only how far it got. Any other cause shows in the next.
        if outcome? < count { Err(io::Error::from_raw_os_error(libc::EINTR)) } else { Ok(()) }
    }

    /// How far the device is ahead of the reader.
    fn read_ahead(&self) -> usize {
        if self.filters.is_empty() {
            return self.unread().len();
        }
        self.filters.iter().rev().fold(self.unread().to_vec(), |bytes, filter| filter.undo(&bytes)).len()
    }

    /// Moves the device back to where the reader is. One that cannot seek keeps its input.
    pub fn give_back_input(&mut self) {
        if self.start < self.end {
            _ = self.move_device(SeekFrom::Current(0));
        }
    }

    fn move_device(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = self.device.seek(match target {
            SeekFrom::Current(offset) => SeekFrom::Current(offset.saturating_sub(self.read_ahead() as i64)),
            _ => target,
        })?;
        self.start = self.end;
        self.filters.iter_mut().for_each(|filter| filter.reset());
        Ok(position)
    }

    pub fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.flush()?;
        self.move_device(target)
    }

    pub fn tell(&mut self) -> io::Result<u64> {
        let position = self.device.seek(SeekFrom::Current(0))?;
        Ok((position + self.output.len() as u64).saturating_sub(self.read_ahead() as u64))
    }

    pub fn push_filter(&mut self, mut filter: Box<dyn Filter>) {
        self.replace_unread(filter.decode(self.unread(), false));
        self.filters.push(filter);
    }

    pub fn pop_filter(&mut self) {
        if let Some(filter) = self.filters.pop() {
            self.replace_unread(filter.undo(self.unread()));
        }
    }

    pub fn take_complaints(&mut self) -> Vec<String> {
        self.filters.iter_mut().flat_map(|filter| filter.take_complaints()).collect()
    }

    #[inline]
    pub fn is_filtered(&self) -> bool {
        !self.filters.is_empty()
    }
}
