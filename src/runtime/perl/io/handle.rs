//! Handles: finding the one that an argument names, and using it if it is open.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::ops::Deref;
use std::rc::Rc;

use super::channel::{Channel, ChannelSlot};
use super::layers::callback::CallbackLayer;
use crate::runtime::perl::system::dir_stream::DirStream;
use crate::runtime::perl::system::errno::{self, OrErrno};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{deref, globs, methods, overload, signals};
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Hints, Host, Want};
use crate::value::{Glob, Opaque, Str, Value, WeakReference};

/// The content of a glob's I/O slot.
#[derive(Default)]
pub struct FileState {
    /// That of the glob for which it was made.
    name: Str,
    pub channel: ChannelSlot,
    pub directory: RefCell<Option<DirStream>>,
    pub tie: RefCell<Option<Value>>,
    /// `$.`
    pub lines: Cell<i64>,
    /// `$|`
    pub flushes: Cell<bool>,
    pub page: Page,
    /// What it reads is not tainted.
    pub is_trusted: Cell<bool>,
    was_opened: Cell<bool>,
    /// Whether `<>` has begun on `@ARGV`, and not yet reached its end.
    pub(super) is_in_arguments: Cell<bool>,
}

/// What `write` keeps for each handle.
pub struct Page {
    /// `$~`, where it is not the handle's own name.
    pub format: RefCell<Option<Str>>,
    /// `$^`, where it is not the handle's name and `_TOP`.
    pub top_format: RefCell<Option<Str>>,
    /// `$=`
    pub length: Cell<i64>,
    /// `$-`
    pub lines_left: Cell<i64>,
    /// `$%`
    pub number: Cell<i64>,
}

impl Default for Page {
    fn default() -> Page {
        let (format, top_format, lines_left, number) = Default::default();
        Page { format, top_format, length: Cell::new(60), lines_left, number }
    }
}

impl FileState {
    pub(super) fn named(name: Str) -> FileState {
        let mut file = FileState::default();
        file.name = name;
        file
    }

    pub(super) fn behind(reference: &Value) -> Option<&FileState> {
        if let Value::IoRef(slot) = reference { slot.get() } else { None }
    }

    pub fn is_open(&self) -> bool {
        self.channel.borrow().is_some()
    }

    pub fn descriptor(&self) -> Option<Rc<Descriptor>> {
        self.channel.borrow().as_ref()?.stream.descriptor().cloned()
    }

    pub fn install(&self, channel: Channel) {
        self.close_implicitly();
        self.channel.replace(Some(channel));
        self.is_trusted.set(false);
        self.was_opened.set(true);
    }

    pub(super) fn close_implicitly(&self) {
        self.channel.give_back();
        if let Some(Err(error)) = self.channel.take().map(Channel::abandon) {
            self.report_loss(&error);
        }
    }

    /// Writes straight to standard error, since no interpreter may be in reach.
    pub(super) fn report_loss(&self, error: &io::Error) {
        if error.kind() != io::ErrorKind::BrokenPipe {
            let reason = errno::describe(error);
            _ = writeln!(io::stderr(), "Warning: unable to close filehandle {} properly: {reason}.", self.name);
        }
    }
}

impl Drop for FileState {
    fn drop(&mut self) {
        if Rc::strong_count(&self.channel.own) == 1 {
            self.close_implicitly();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
    Either,
}

/// A glob, together with its I/O slot.
#[derive(Clone)]
pub struct Handle {
    pub glob: Glob,
    pub(super) slot: Opaque,
}

impl Deref for Handle {
    type Target = FileState;

    #[inline]
    fn deref(&self) -> &FileState {
        self.slot.get().expect("an I/O slot holds a file")
    }
}

impl Handle {
    #[inline]
    pub(super) fn new(glob: Glob, slot: Opaque) -> Handle {
        Handle { glob, slot }
    }

    /// The handle that a glob, a reference or a name stands for.
    #[inline]
    pub fn of(host: &mut dyn Host, value: &Value) -> Flow<Handle> {
        let glob = match value {
            Value::Glob(glob) => glob.clone(),
            Value::GlobRef(glob) if !overload::may_apply(glob.header()) => glob.clone(),
            Value::Undef if !host.site().has(Hints::STRICT_REFS) => {
                return warnings::undefined_in(host, "ref-to-glob cast").map(|()| Handle::nameless(host));
            }
            _ => deref::glob_or_name(host, value)?,
        };
        Ok(host.io.handle(glob))
    }

    /// One that has never been opened.
    pub(super) fn nameless(host: &mut dyn Host) -> Handle {
        host.io.handle(Glob::named("main".into(), Str::default()))
    }

    /// As [`of`](Self::of), for a function that opens nothing, and so adds no name to a package.
    #[inline]
    pub fn existing(host: &mut dyn Host, value: &Value) -> Flow<Handle> {
        match value {
            Value::Str(name) if deref::names_no_glob(host, value) => {
                Ok(host.io.handle(Glob::named("main".into(), name.clone())))
            }
            _ => Handle::of(host, value),
        }
    }

    pub fn weak_reference(&self) -> Option<WeakReference> {
        WeakReference::to(&Value::IoRef(self.slot.clone()))
    }

    /// The handle in an argument that may instead be a file name.
    pub fn if_given(host: &mut dyn Host, value: &Value) -> Flow<Option<Handle>> {
        if let Value::ScalarRef(cell) = value
            && crate::runtime::perl::tie::is_tied(value)
            && let glob @ Value::Glob(_) = crate::runtime::perl::scalars::get(host, cell)?
        {
            return Handle::of(host, &glob).map(Some);
        }
        let is_handle = matches!(value, Value::IoRef(_)) || globs::held_by(value).is_some();
        is_handle.then(|| Handle::of(host, value)).transpose()
    }

    #[inline]
    pub fn selected(host: &mut dyn Host) -> Handle {
        let glob = host.io.selected.clone();
        host.io.handle(glob)
    }

    pub fn standard_input(host: &mut dyn Host) -> Handle {
        let glob = host.io.standard_input.clone();
        host.io.handle(glob)
    }

    pub fn of_or_selected(host: &mut dyn Host, value: Option<&Value>) -> Flow<Handle> {
        match value {
            Some(value) => Handle::of(host, value),
            None => Ok(Handle::selected(host)),
        }
    }

    /// Calls `method` if the handle is tied.
    #[inline]
    pub fn delegate(&self, host: &mut dyn Host, method: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let Some(object) = self.tie.borrow().as_ref().and_then(crate::runtime::perl::scalars::fetch_quietly) else {
            return Ok(None);
        };
        Ok(Some(methods::call(host, &object, method, arguments, Want::Scalar)?.pop().into()))
    }

    /// Does `action`, again after each signal that interrupts it. Gives nothing, and sets `$!`, if it fails
    /// or if the handle is not open in that direction.
    #[inline]
    pub fn attempt<T>(
        &self,
        host: &mut dyn Host,
        direction: Direction,
        mut action: impl FnMut(&mut Channel) -> io::Result<T>,
    ) -> Flow<Option<T>> {
        let allows = |channel: &&mut Channel| match direction {
            Direction::Input => channel.mode.reads(),
            Direction::Output => channel.mode.writes(),
            Direction::Either => true,
        };
        loop {
            let act = |channel: &mut Channel| (action(channel), channel.needs_attention());
            let acted = self.channel.borrow_mut().as_mut().filter(allows).map(act);
            let Some((mut outcome, needs_attention)) = acted else {
                return self.refuse(host, direction, "filehandle").map(|()| None);
            };
            if needs_attention {
                outcome = self.run_layers(host)?.and(outcome);
            }
            match outcome {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => signals::dispatch(host)?,
                outcome => return Ok(outcome.or_errno(host)),
            }
        }
    }

    /// Runs the code that the layers could not run while the channel was borrowed.
    #[cold]
    pub(super) fn run_layers(&self, host: &mut dyn Host) -> Flow<io::Result<()>> {
        let complaints = self.channel.borrow().as_ref().and_then(|channel| Some(channel.complaints.as_ref()?.take()));
        complaints.into_iter().flatten().try_for_each(|complaint| complaint.report(host))?;
        CallbackLayer::of(self).map_or(Ok(Ok(())), |callback_layer| callback_layer.serve(host, self))
    }

    /// Sends on all output, through every layer.
    pub fn flush(&self, host: &mut dyn Host) -> Flow<io::Result<()>> {
        let flushed = self.channel.borrow_mut().as_mut().map_or(Ok(()), Channel::flush);
        let Some(callback_layer) = CallbackLayer::of(self) else { return Ok(flushed) };
        Ok(flushed.and(self.run_layers(host)?).and(callback_layer.insist(host, self, "flush", &[])?))
    }

    /// The descriptor, for a system call. `noun` is what a warning calls the handle if it is closed.
    pub fn require_descriptor(&self, host: &mut dyn Host, noun: &str) -> Flow<Option<Rc<Descriptor>>> {
        if !self.is_open() {
            self.refuse(host, Direction::Either, noun)?;
        }
        Ok(self.descriptor().ok_or(nix::Error::EBADF).or_errno(host))
    }

    #[cold]
    pub fn refuse(&self, host: &mut dyn Host, wanted: Direction, noun: &str) -> Flow<()> {
        // A warning may be fatal, and its handler may change `$!`.
        host.errno = libc::EBADF;
        let name = if self.glob.name.is_empty() { String::new() } else { format!(" {}", self.glob.name) };
        if self.is_open() {
            let only = if wanted == Direction::Input { "output" } else { "input" };
            warnings::warn(host, Category::Io, format_args!("Filehandle{name} opened only for {only}"))?;
        } else {
            let (category, state) =
                if self.was_opened.get() { (Category::Closed, "closed") } else { (Category::Unopened, "unopened") };
            let operation = host.operation().to_string().replace("<HANDLE>", "readline");
            let call = if operation.starts_with('-') { "" } else { "()" };
            warnings::warn(host, category, format_args!("{operation}{call} on {state} {noun}{name}"))?;
            if self.directory.borrow().is_some() {
                let hint = format_args!("\t(Are you trying to call {operation}{call} on dirhandle{name}?)\n");
                warnings::warn(host, category, hint)?;
            }
        }
        host.errno = libc::EBADF;
        Ok(())
    }

    /// A failed `open` leaves a handle closed, and no longer unopened.
    pub(super) fn mark_closed(&self) {
        self.was_opened.set(true);
    }
}
