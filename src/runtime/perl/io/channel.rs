//! One opening of a file: its stream, its direction, and how its bytes stand for characters.

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::ops::Deref;
use std::rc::Rc;

use nix::fcntl::OFlag;

use super::layers::callback::CallbackLayer;
use super::layers::{ConversionErrors, Layer};
use crate::runtime::perl::system::processes;
use crate::runtime::stream::{Device, Stream};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    Append,
    /// `+<`
    Update,
    /// `+>`
    Rewrite,
    /// `+>>`
    ReadAndAppend,
}

impl Mode {
    /// The mode that `text` starts with, and the rest.
    pub fn split(text: &[u8]) -> Option<(Mode, &[u8])> {
        use Mode::*;
        [("+>>", ReadAndAppend), ("+>", Rewrite), ("+<", Update), (">>", Append), (">", Write), ("<", Read)]
            .into_iter()
            .find_map(|(spelling, mode)| Some((mode, text.strip_prefix(spelling.as_bytes())?)))
    }

    pub fn reads(self) -> bool {
        !matches!(self, Mode::Write | Mode::Append)
    }

    pub fn writes(self) -> bool {
        self != Mode::Read
    }

    pub fn appends(self) -> bool {
        matches!(self, Mode::Append | Mode::ReadAndAppend)
    }

    pub fn truncates(self) -> bool {
        matches!(self, Mode::Write | Mode::Rewrite)
    }

    /// As C's `fopen` spells it.
    pub fn letters(self) -> &'static str {
        match self {
            Mode::Read => "r",
            Mode::Write => "w",
            Mode::Append => "a",
            Mode::Update => "r+",
            Mode::Rewrite => "w+",
            Mode::ReadAndAppend => "a+",
        }
    }

    /// What the system's `open` is asked for.
    pub fn flags(self) -> OFlag {
        let mut flags = match (self.reads(), self.writes()) {
            (true, true) => OFlag::O_RDWR,
            (true, false) => OFlag::O_RDONLY,
            (false, _) => OFlag::O_WRONLY,
        };
        flags.set(OFlag::O_APPEND, self.appends());
        flags.set(OFlag::O_TRUNC, self.truncates());
        flags.set(OFlag::O_CREAT, self.appends() || self.truncates());
        flags
    }
}

/// What the bytes at the top of the layers are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Bytes,
    /// UTF-8, which nothing has checked unless an encoding lies below.
    Characters,
}

pub struct Channel {
    pub stream: Stream,
    pub mode: Mode,
    pub content: Content,
    /// From the device up, each with the content of the one below it.
    pub layers: Vec<(Layer, Content)>,
    /// The process at the other end of a pipe.
    pub child: Option<i32>,
    /// Present once it has had an encoding.
    pub complaints: Option<ConversionErrors>,
    /// The layer behind the stream's relay.
    pub callback_layer: Option<Rc<CallbackLayer>>,
    /// Whether a record has been read, since slurping an empty file gives one empty record.
    pub has_given_record: bool,
}

impl Channel {
    pub fn new(device: Device, mode: Mode) -> Channel {
        let layers = Layer::defaults(&device);
        let (stream, content) = (Stream::new(device), Content::Bytes);
        Channel {
            stream,
            mode,
            content,
            layers,
            child: None,
            complaints: None,
            callback_layer: None,
            has_given_record: false,
        }
    }

    #[inline]
    pub fn is_wide(&self) -> bool {
        self.content != Content::Bytes
    }

    /// Whether using it can leave work for [`Handle::run_layers`](super::Handle::run_layers).
    #[inline]
    pub(super) fn needs_attention(&self) -> bool {
        self.callback_layer.is_some()
            || self.complaints.as_ref().is_some_and(|complaints| !complaints.borrow().is_empty())
    }

    pub fn is_standard(&self) -> bool {
        self.stream.descriptor().is_some_and(|descriptor| descriptor.number() <= 2)
    }

    /// Carries on after its descriptor has been made a copy of `other`'s.
    pub(super) fn redirect(&mut self, other: Channel) {
        self.stream.discard_input();
        (self.mode, self.stream.failure, self.has_given_record) = (other.mode, None, false);
        std::mem::replace(&mut self.child, other.child).into_iter().for_each(processes::reap);
    }

    /// Writes everything, whatever signals arrive.
    pub fn flush(&mut self) -> io::Result<()> {
        self.stream.flush_fully()
    }

    /// Returns whether everything was written, and the child that must now be waited for.
    pub fn close(mut self) -> (io::Result<()>, Option<i32>) {
        let flushed = self.flush();
        if self.is_standard() {
            self.stream.give_back_input();
        }
        let failure = self.stream.failure;
        let closed = flushed.and(self.stream.close());
        (failure.map_or(closed, |code| Err(io::Error::from_raw_os_error(code))), self.child)
    }

    /// Closes and waits, where no program is there to learn how the child ended.
    pub fn abandon(self) -> io::Result<()> {
        // The driver of a layer reports its own losses.
        let writes = self.mode.writes() && self.callback_layer.is_none();
        let (outcome, child) = self.close();
        child.into_iter().for_each(processes::reap);
        if writes && child.is_none() { outcome } else { Ok(()) }
    }
}

pub type SharedChannel = Rc<RefCell<Option<Channel>>>;

/// A standard stream that `-` can stand for.
#[derive(Clone, Copy)]
pub enum Standard {
    Input,
    Output,
}

/// Where a handle keeps its channel. One opened on `-` uses that of a standard handle, buffer and all.
#[derive(Default)]
pub struct ChannelSlot {
    pub(super) own: SharedChannel,
    standard: OnceCell<[SharedChannel; 2]>,
    borrows: Cell<Option<Standard>>,
}

impl ChannelSlot {
    pub(super) fn borrow_standard(&self, standard: &[SharedChannel; 2], which: Standard) {
        self.standard.get_or_init(|| standard.clone());
        self.borrows.set(Some(which));
    }

    /// Stops using a standard handle's channel. Returns whether it did.
    pub(super) fn give_back(&self) -> bool {
        self.borrows.take().is_some()
    }
}

impl Deref for ChannelSlot {
    type Target = RefCell<Option<Channel>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.borrows.get().and_then(|which| Some(&self.standard.get()?[which as usize])).unwrap_or(&self.own)
    }
}
