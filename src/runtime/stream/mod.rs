//! Buffered streams of bytes over a file descriptor, a string variable or a program's own code.
//!
//! ```text
//! device -> filters -> input buffer -> records        put -> filters -> output buffer -> device
//! ```
//!
//! Invariant: a call that a signal interrupts fails with `Interrupted` and loses nothing, so the caller can
//! run its handlers and call again. Nothing here knows which language is reading or writing.

mod device;
mod filter;

use std::io::{self, IsTerminal, SeekFrom};
use std::rc::Rc;

pub use device::{Descriptor, Device, Inbox, Memory, Relay};
pub use filter::{Filter, InputState, Run};

use self::filter::Stage;
use super::limits;

/// Output leaves in blocks of this size, which decides how it interleaves with that of other streams.
const BLOCK: usize = 8192;
const LARGEST_READ: usize = 8 * BLOCK;
/// Reading a string takes no system call, so reading far ahead would save nothing.
const READ_FROM_MEMORY: usize = 512;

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
    stages: Vec<Stage>,
    /// Whether some filter changes even plain text that is written.
    translates_output: bool,
    /// Unread bytes lie from `start` to `end`. The rest is room, kept initialised.
    input: Vec<u8>,
    start: usize,
    end: usize,
    /// The position of the device after the last fetch, once `tell` has asked for it.
    fetched_to: Option<u64>,
    output: Vec<u8>,
    pub buffering: Buffering,
    /// The error of a read or write that failed, which stays until its owner clears it.
    pub failure: Option<i32>,
    /// Whether a read has met the end of a file, since the stream last moved or its owner cleared this.
    pub has_ended: bool,
}

impl Stream {
    pub fn new(device: Device) -> Stream {
        let buffering = match &device {
            Device::Memory(_) | Device::Relay(_) => Buffering::None,
            Device::File(descriptor) if descriptor.file().is_terminal() => Buffering::Line,
            Device::File(_) => Buffering::Block,
        };
        let (stages, input, output) = Default::default();
        Stream {
            device,
            stages,
            translates_output: false,
            input,
            start: 0,
            end: 0,
            fetched_to: None,
            output,
            buffering,
            failure: None,
            has_ended: false,
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn descriptor(&self) -> Option<&Rc<Descriptor>> {
        match &self.device {
            Device::File(descriptor) => Some(descriptor),
            Device::Memory(_) => None,
            Device::Relay(relay) => relay.descriptor.as_ref(),
        }
    }

    pub fn relay(&mut self) -> Option<&mut Relay> {
        if let Device::Relay(relay) = &mut self.device { Some(relay) } else { None }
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
        // Something else may have moved the device, so `tell` asks once for each buffer.
        self.fetched_to = None;
        if self.start > 0 {
            self.input.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end > limits::ALLOCATION {
            return Err(io::Error::from_raw_os_error(libc::ENOMEM));
        }
        // Reads grow, so a short file costs one small buffer and a long one few calls.
        let usual = match self.device {
            Device::Memory(_) if self.stages.is_empty() => READ_FROM_MEMORY,
            _ => self.input.len().clamp(BLOCK, LARGEST_READ),
        };
        let room = usual.max((self.end / 2).min(LARGEST_READ));
        self.input.resize(self.input.len().max(self.end + room), 0);
        let outcome = self.device.read(&mut self.input[self.end..self.end + room]);
        let count = self.note(outcome)?;
        self.has_ended = count == 0 && matches!(self.device, Device::File(_));

        let added = if self.stages.is_empty() { count } else { self.filter_input(count) };
        self.end += added;
        Ok(count > 0 || added > 0)
    }

    /// Replaces the `count` bytes after the unread ones with what the filters make of them. Returns its length.
    fn filter_input(&mut self, count: usize) -> usize {
        self.stages.iter_mut().rfold(self.end, |unread, stage| stage.forget_whole_runs(unread));
        let supply = if count == 0 { InputState::Ended } else { InputState::Continues };
        let raw = self.input[self.end..self.end + count].to_vec();
        let decoded = self.stages.iter_mut().fold(raw, |bytes, stage| stage.decode(&bytes, supply));
        self.input.resize(self.input.len().max(self.end + decoded.len()), 0);
        self.input[self.end..self.end + decoded.len()].copy_from_slice(&decoded);
        decoded.len()
    }

    /// Remembers a failure, unless calling again may cure it.
    fn note<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| {
            if !is_transient(error) {
                self.failure = Some(error.raw_os_error().unwrap_or(libc::EIO));
            }
        })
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
            _ if !self.stages.is_empty() => self.put_filtered(bytes),
            [byte] => self.output.push(*byte),
            _ => self.output.extend_from_slice(bytes),
        }
    }

    /// Keeps all that `fill` adds to the output, or if that declines none of it. It must add only
    /// [plain text](Filter::keeps_plain_text).
    #[inline(always)]
    pub fn put_within_block(&mut self, fill: impl FnOnce(&mut Block) -> Option<()>) -> Option<()> {
        let length = self.output.len();
        let only_buffers = self.buffering == Buffering::Block && !self.translates_output && self.start == self.end;
        let outcome = if only_buffers { fill(&mut Block(&mut self.output)) } else { None };
        if outcome.is_none() {
            self.output.truncate(length);
        }
        outcome
    }

    fn put_filtered(&mut self, bytes: &[u8]) {
        filter::encode(&mut self.stages, bytes, &mut self.output);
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
        let outcome = self.note(outcome);
        let done = match &outcome {
            Ok(written) => *written,
            Err(error) if is_transient(error) => 0,
            Err(_) => self.output.len(),
        };
        self.output.drain(..done);
        // A write that a signal cuts short reports only how far it got. Any other cause shows in the next.
        if outcome? < count { Err(io::Error::from_raw_os_error(libc::EINTR)) } else { Ok(()) }
    }

    /// How far the device is ahead of the reader.
    pub fn read_ahead(&mut self) -> usize {
        self.stages.iter_mut().rfold(self.end - self.start, |unread, stage| stage.unread_source(unread).len())
    }

    /// Moves the device back to where the reader is. One that cannot seek keeps its input.
    pub fn give_back_input(&mut self) {
        if self.read_ahead() > 0 {
            _ = self.move_device(SeekFrom::Current(0));
        }
    }

    /// Forgets what has been read ahead.
    pub fn discard_input(&mut self) {
        (self.start, self.fetched_to, self.has_ended) = (self.end, None, false);
        self.stages.iter_mut().for_each(Stage::clear);
        if let Some(relay) = self.relay() {
            relay.inbox = Inbox::Empty;
        }
    }

    fn move_device(&mut self, target: SeekFrom) -> io::Result<u64> {
        let target = match target {
            SeekFrom::Current(offset) => SeekFrom::Current(offset.saturating_sub(self.read_ahead() as i64)),
            _ => target,
        };
        self.device.seek(target).inspect(|_| self.discard_input())
    }

    pub fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.flush()?;
        self.move_device(target)
    }

    pub fn tell(&mut self) -> io::Result<u64> {
        let has_input = self.start < self.end;
        let known = if has_input { self.fetched_to } else { None };
        let position = known.map_or_else(|| self.device.seek(SeekFrom::Current(0)), Ok)?;
        self.fetched_to = has_input.then_some(position);
        Ok((position + self.output.len() as u64).saturating_sub(self.read_ahead() as u64))
    }

    pub fn push_filter(&mut self, filter: Box<dyn Filter>) {
        let mut stage = Stage::new(filter);
        self.replace_unread(stage.decode(self.unread(), InputState::Continues));
        self.stages.push(stage);
        self.translates_output = self.stages.iter().any(Stage::translates_output);
    }

    pub fn pop_filter(&mut self) {
        if let Some(mut stage) = self.stages.pop() {
            self.replace_unread(stage.unread_source(self.end - self.start).to_vec());
        }
        self.translates_output = self.stages.iter().any(Stage::translates_output);
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock)
}
