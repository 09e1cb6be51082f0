//! `IO`: a stream, with its mode and its encodings.
//!
//! Invariant: a port's stream is never borrowed while Ruby code runs, or while its thread waits.

mod constants;
pub(super) mod control;
pub(super) mod lines;
pub(super) mod modes;
pub(super) mod opening;
pub(super) mod reading;
pub(super) mod writing;

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::os::fd::RawFd;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;
use modes::{Encodings, Mode};
use nix::poll::PollFlags;

use super::threads;
use crate::runtime::process::{self, Standard};
use crate::runtime::ruby::{Global, Receiver, Ruby, State, raise};
use crate::runtime::stream::{Descriptor, Stream};
use crate::runtime::{Cause, Flow, Unwind};
use crate::value::Value;
use crate::value::ruby::{Encoded, Symbol, sym};

#[derive(Default)]
enum Source {
    #[default]
    Uninitialized,
    Standard(Standard),
    Own(Stream),
    Closed,
}

/// The payload of an `IO`.
#[derive(Default)]
pub(super) struct Port {
    source: RefCell<Source>,
    mode: Cell<Mode>,
    encodings: Cell<Encodings>,
    /// The options for `String#encode`, if any.
    conversion: RefCell<Value>,
    path: RefCell<Option<Encoded>>,
    lines: Cell<i64>,
    /// How many reads have finished, by which one that has waited can tell that another thread has taken input.
    reads: Cell<u32>,
    /// Where writing goes, if that is another descriptor, as in a pipe both to and from a command.
    writer: RefCell<Option<Rc<Port>>>,
    /// The process that closing waits for.
    child: Cell<Option<i32>>,
    /// `$/` and `$.`, which every `gets` uses.
    line_globals: OnceCell<[&'static Global; 2]>,
}

#[derive(Default)]
struct Registry {
    /// The ports that may have output to write when the program ends or starts another.
    writers: Vec<Weak<Port>>,
    /// The descriptors whose numbers the program knows. It may use one after its `IO` has gone, as it could in CRuby
    /// until a collection, so each is closed only when descriptors run out.
    exposed: HashMap<RawFd, Rc<Descriptor>>,
}

impl Drop for Port {
    fn drop(&mut self) {
        if let Source::Own(mut stream) = self.source.take() {
            _ = stream.flush_fully();
            _ = let_go(stream, self.mode.get());
        }
    }
}

fn let_go(stream: Stream, mode: Mode) -> io::Result<()> {
    let Some(descriptor) = stream.descriptor().cloned() else { return Ok(()) };
    if mode.contains(Mode::BORROWED) {
        drop(stream);
        descriptor.release();
        return Ok(());
    }
    drop(descriptor);
    stream.close()
}

impl<'a> Receiver<'a> for &'a Port {
    #[inline]
    fn of(value: &'a Value) -> Option<Self> {
        value.holder()?.payload.get_or_init(|| Rc::new(Port::default())).downcast_ref()
    }
}

pub fn define_standard_streams(state: &State) {
    constants::define(state);
    for (constant, globals, which, mode) in [
        ("STDIN", "$stdin", Standard::Input, Mode::READABLE),
        ("STDOUT", "$stdout $>", Standard::Output, Mode::WRITABLE),
        ("STDERR", "$stderr", Standard::Error, Mode::WRITABLE),
    ] {
        let port = Port::default();
        port.source.replace(Source::Standard(which));
        port.mode.set(mode);
        port.path.replace(Some(Encoded::utf8(["<", constant, ">"].concat())));
        let stream = state.new_object(state.core.io).carrying(port);
        super::define_global(state, globals, stream.clone().into());
        state.put_constant(state.core.object, Symbol::new(constant), stream.into());
    }
}

/// Writes out what open files have buffered, as another process must find it.
pub fn flush_files(ruby: &mut Ruby) -> Flow<()> {
    let writers: Vec<_> = ruby.extension::<Registry>().writers.iter().filter_map(Weak::upgrade).collect();
    writers.iter().filter(|port| port.is_open()).try_for_each(|port| port.flush(ruby))
}

/// Calls `open`, and if descriptors have run out, again after closing the files that nothing can reach.
pub(super) fn with_descriptors<R>(ruby: &mut Ruby, mut open: impl FnMut() -> io::Result<R>) -> io::Result<R> {
    match open() {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
            ruby.collector.collect();
            ruby.extension::<Registry>().exposed.retain(|_, descriptor| Rc::strong_count(descriptor) > 1);
            open()
        }
        outcome => outcome,
    }
}

/// The port of an `IO`, or of something with `to_io`.
pub(super) fn port_of(ruby: &mut Ruby, value: &Value) -> Flow<Rc<Port>> {
    let io = ruby.convert(value, ruby.core.io, sym!("to_io"))?;
    let payload = <&Port>::of(&io).and(io.holder()).and_then(|object| object.payload.get().cloned());
    payload.and_then(|payload| payload.downcast().ok()).ok_or_else(|| ruby.wrong_receiver(&io))
}

pub(super) fn descriptor(stream: &Stream) -> io::Result<&Rc<Descriptor>> {
    stream.descriptor().ok_or(io::Error::from_raw_os_error(libc::EBADF))
}

impl Port {
    fn is_open(&self) -> bool {
        matches!(*self.source.borrow(), Source::Standard(_) | Source::Own(_))
    }

    /// Runs `action` once, unless the port is closed.
    #[inline]
    fn attempt<R>(&self, ruby: &mut Ruby, action: impl FnOnce(&mut Stream) -> io::Result<R>) -> Flow<io::Result<R>> {
        match &mut *self.source.borrow_mut() {
            Source::Own(stream) => Ok(action(stream)),
            Source::Standard(which) => Ok(process::with_standard_stream(ruby.host.perl(), *which, action)),
            Source::Closed => raise!(ruby, Io, "closed stream"),
            Source::Uninitialized => raise!(ruby, Io, "uninitialized stream"),
        }
    }

    /// Runs `action` until it is neither cut short by a signal nor would block. It waits for `events` in between.
    #[inline]
    fn persist<R>(
        &self,
        ruby: &mut Ruby,
        events: PollFlags,
        mut action: impl FnMut(&mut Stream) -> io::Result<R>,
    ) -> Flow<R> {
        loop {
            match self.attempt(ruby, &mut action)? {
                Ok(result) => return Ok(result),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => process::poll_signals(ruby.host.perl())?,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.wait_for(ruby, events)?,
                Err(error) => return Err(self.failure(ruby, &error, events)),
            }
        }
    }

    /// For an action that waits for nothing, unless it has output to flush.
    pub(super) fn using<R>(&self, ruby: &mut Ruby, action: impl FnMut(&mut Stream) -> io::Result<R>) -> Flow<R> {
        self.persist(ruby, PollFlags::POLLOUT, action)
    }

    pub(super) fn number(&self, ruby: &mut Ruby) -> Flow<RawFd> {
        self.using(ruby, |stream| Ok(descriptor(stream)?.number()))
    }

    fn wait_for(&self, ruby: &mut Ruby, events: PollFlags) -> Flow<()> {
        let (number, limit) = (self.number(ruby)?, None);
        threads::await_descriptors(ruby, &[(number, events)], limit)?;
        if !self.is_open() {
            raise!(ruby, Io, "stream closed in another thread");
        }
        Ok(())
    }

    #[cold]
    fn failure(&self, ruby: &mut Ruby, error: &io::Error, events: PollFlags) -> Unwind {
        let call = if events == PollFlags::POLLIN { "io_fread" } else { "io_write" };
        let subject = self.path.borrow().as_ref().map(|path| format!("@ {call} - {}", path.lossy()));
        let unwind = ruby.system_error(error, &subject.unwrap_or_default());
        // A program whose reader has gone ends quietly, as if the signal had reached it.
        if let (Cause::Exception(Value::Object(exception)), Source::Standard(_)) = (&*unwind.0, &*self.source.borrow())
            && error.kind() == io::ErrorKind::BrokenPipe
        {
            exception.put_field(sym!("@__signal"), libc::SIGPIPE.into());
        }
        unwind
    }

    /// Raises unless the port is open for `access`, which is reading or writing.
    #[inline]
    fn check(&self, ruby: &mut Ruby, access: Mode) -> Flow<()> {
        if self.mode.get().contains(access) && self.is_open() {
            return Ok(());
        }
        self.using(ruby, |_| Ok(()))?;
        raise!(ruby, Io, "not opened for {}", if access == Mode::READABLE { "reading" } else { "writing" })
    }

    pub(super) fn flush(&self, ruby: &mut Ruby) -> Flow<()> {
        self.using(ruby, Stream::flush)
    }
}
