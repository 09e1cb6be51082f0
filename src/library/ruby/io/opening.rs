//! Opening, duplicating, reopening and closing an `IO`.

use std::fs::{File, OpenOptions};
use std::io::{self, SeekFrom};
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::rc::Rc;

use super::control::{self, Blocking};
use super::modes::{Mode, Opening, Options, UniversalNewlines};
use super::{Port, Registry, Source, descriptor, let_go, port_of, with_descriptors};
use crate::library::ruby::threads::{self, scheduler::Scheduler};
use crate::library::ruby::{paths, processes};
use crate::runtime::Flow;
use crate::runtime::process::{self, calls, checked, path_of};
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::runtime::stream::{Buffering, Descriptor, Device, Memory, Stream};
use crate::value::ruby::{Module, sym};
use crate::value::{Scalar, Str, Value};

methods! { OPENING = |ruby, port: &Port, call|
    "__adopt" (number: i64, mode: &Value, options: &Value) => {
        let options = Options::of(ruby, options)?;
        let opening = Opening::parse(ruby, mode, &options)?;
        adopt(ruby, call.receiver, number as RawFd, opening)?;
        if options.get(sym!("autoclose")).is_some_and(|closes| !closes.is_truthy()) {
            port.lend(ruby)?;
        }
        port.path.replace(options.get(sym!("path")).map(|path| ruby.encoded(&path)).transpose()?);
    };
    "__open" (path: &Value, mode: &Value, permissions: &Value, options: &Value) => {
        let (path, options) = (paths::encoded(ruby, path)?, Options::of(ruby, options)?);
        let opening = Opening::parse(ruby, mode, &options)?;
        let permissions = match (permissions, &options.get(sym!("perm"))) {
            (Value::Undef, None) => 0o666,
            (Value::Undef, Some(given)) | (given, None) => ruby.integer(given)? as u32,
            _ => raise!(ruby, Argument, "perm specified twice"),
        };
        let file = open(ruby, path_of(path.storage()), opening.flags.unwrap_or(libc::O_RDONLY), permissions)?;
        port.path.replace(Some(path));
        attach(ruby, call.receiver, Descriptor::new(file), opening)?
    };
    "__copy" (original: &Value) => {
        let original = port_of(ruby, original)?;
        original.for_writing(|writer| writer.flush(ruby))?;
        port_of(ruby, call.receiver)?.become_copy_of(ruby, &original)?
    };
    "__reopen" (other: &Value) => {
        let (own, other) = (port_of(ruby, call.receiver)?, port_of(ruby, other)?);
        own.reopen_as(ruby, &other)?
    };
    // The flags that open a file as this one was.
    "__flags" () => match port.mode.get() & (Mode::READABLE | Mode::WRITABLE | Mode::APPENDS) {
        Mode::READABLE => libc::O_RDONLY,
        Mode::WRITABLE => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        mode => {
            let access = if mode.contains(Mode::READABLE) { libc::O_RDWR } else { libc::O_WRONLY };
            access | libc::O_CREAT | if mode.contains(Mode::APPENDS) { libc::O_APPEND } else { 0 }
        }
    };
    // Makes this the pipe of a command.
    "__serve" (child: i64, writer: &Value) => {
        port.child.set(Some(child as i32));
        port.writer.replace(if writer.is_nil() { None } else { Some(port_of(ruby, writer)?) });
    };
    "pid" () => port.using(ruby, |_| Ok(port.child.get()))?;
    "closed?" () => match *port.source.borrow() {
        Source::Uninitialized => raise!(ruby, Io, "uninitialized stream"),
        _ => !port.is_open(),
    };
    "close" () => port.close(ruby)?;
    "close_read" () => match port.writer.take() {
        Some(writer) => port.continue_as(ruby, &writer)?,
        None if port.is_open() && port.mode.get().contains(Mode::WRITABLE) => raise!(ruby, Io, "closing non-duplex IO for reading"),
        None => port.close(ruby)?,
    };
    "close_write" () => match port.writer.take() {
        Some(writer) => writer.close(ruby)?,
        None if port.child.get().is_some() && !port.mode.get().contains(Mode::WRITABLE) => {}
        None if port.is_open() && port.mode.get().contains(Mode::READABLE) => raise!(ruby, Io, "closing non-duplex IO for writing"),
        None => port.close(ruby)?,
    };
    "autoclose?" () => port.using(ruby, |_| Ok(!port.mode.get().contains(Mode::BORROWED)))?;
    "autoclose=" (closes: &Value) => match closes.is_truthy() {
        true => port.using(ruby, |_| Ok(port.mode.update(|mode| mode - Mode::BORROWED)))?,
        false => port.lend(ruby)?,
    };
    "fileno to_i" () => {
        let open = port.using(ruby, |stream| descriptor(stream).cloned())?;
        if matches!(*port.source.borrow(), Source::Own(_)) && !port.mode.get().contains(Mode::BORROWED) {
            ruby.extension::<Registry>().exposed.insert(open.number(), open.clone());
        }
        open.number()
    };
    "path to_path" () => port.path.borrow().clone();
}

methods! { SUPPORT = |ruby, support: &Value, call|
    "data_stream" (content: Str) => {
        let bytes_of = |content: &Value| if let Value::Str(bytes) = content { bytes.clone() } else { Str::default() };
        let memory = Memory { variable: Scalar::holding(content.into()), position: 0, appends: false, bytes_of };
        let data = Value::from(ruby.new_object(ruby.core.io));
        port_of(ruby, &data)?.start(ruby, Stream::new(Device::Memory(memory)), Mode::READABLE);
        data
    };
    // Neither end blocks, so that a thread which fills a pipe lets the one that empties it run.
    "pipe" (class: Module) => {
        let (reader, writer) = with_descriptors(ruby, io::pipe).map_err(|error| ruby.system_error(&error, ""))?;
        let mut end = |end: OwnedFd, mode: Mode, buffering: Buffering| {
            let (io, open) = (Value::from(ruby.new_object(class)), Descriptor::new(end));
            control::set_blocking(open.number(), Blocking::Never);
            let (port, mut stream) = (port_of(ruby, &io)?, Stream::new(Device::File(open)));
            stream.buffering = buffering;
            port.start(ruby, stream, mode);
            Flow::Ok(io)
        };
        (end(reader.into(), Mode::READABLE, Buffering::Block)?, end(writer.into(), Mode::WRITABLE, Buffering::None)?)
    };
    "descriptor_of" (io: &Value) => port_of(ruby, io)?.number(ruby)?;
    "writing_descriptor_of" (io: &Value) => port_of(ruby, io)?.for_writing(|port| port.number(ruby))?;
}

fn open(ruby: &mut Ruby, path: &Path, mut flags: i32, permissions: u32) -> Flow<File> {
    // Opening a named pipe waits for its other end, which another thread may be about to open.
    let is_shared_pipe = threads::are_several(ruby) && path.metadata().is_ok_and(|file| file.file_type().is_fifo());
    if is_shared_pipe {
        flags |= libc::O_NONBLOCK;
    }
    let (mut options, mode) = (OpenOptions::new(), Mode::of_flags(flags));
    options.read(mode.contains(Mode::READABLE)).write(mode.contains(Mode::WRITABLE));
    options.custom_flags(flags).mode(permissions);
    loop {
        match with_descriptors(ruby, || options.open(path)) {
            Err(error) if is_shared_pipe && error.raw_os_error() == Some(libc::ENXIO) => threads::nap(ruby)?,
            outcome => {
                return outcome
                    .map_err(|error| ruby.system_error(&error, &format!("@ rb_sysopen - {}", path.display())));
            }
        }
    }
}

fn attach(ruby: &mut Ruby, io: &Value, open: Rc<Descriptor>, opening: Opening) -> Flow<()> {
    let (port, mut stream) = (port_of(ruby, io)?, Stream::new(Device::File(open)));
    if opening.mode.contains(Mode::TEXT | Mode::READABLE) {
        stream.push_filter(Box::new(UniversalNewlines));
    }
    if opening.mode.contains(Mode::APPENDS) && !opening.mode.contains(Mode::READABLE) {
        _ = stream.seek(SeekFrom::End(0));
    }
    port.encodings.set(opening.encodings);
    port.conversion.replace(opening.conversion);
    port.start(ruby, stream, opening.mode);
    if opening.mode.contains(Mode::READS_MARK | Mode::READABLE) {
        port.follow_mark(ruby)?;
    }
    Ok(())
}

/// `IO.new`, for a descriptor that is open already.
fn adopt(ruby: &mut Ruby, io: &Value, number: RawFd, mut opening: Opening) -> Flow<()> {
    const ACCESS: Mode = Mode::READABLE.union(Mode::WRITABLE);
    let actual = checked(calls::control(number, libc::F_GETFL, 0)).map_err(|error| ruby.system_error(&error, ""))?;
    let actual = Mode::of_flags(actual);
    if opening.flags.is_none() {
        opening.mode = (opening.mode - ACCESS) | actual;
    } else if !actual.contains(opening.mode & ACCESS) {
        return Err(ruby.system_error(&io::Error::from_raw_os_error(libc::EINVAL), ""));
    }
    let open = if number <= libc::STDERR_FILENO {
        opening.mode |= Mode::BORROWED;
        Descriptor::adopt(number)
    } else {
        ruby.extension::<Registry>().exposed.entry(number).or_insert_with(|| Descriptor::adopt(number)).clone()
    };
    attach(ruby, io, open, opening)
}

impl Port {
    fn start(self: &Rc<Port>, ruby: &mut Ruby, stream: Stream, mode: Mode) {
        self.source.replace(Source::Own(stream));
        self.mode.set(mode);
        self.register(ruby);
    }

    fn register(self: &Rc<Port>, ruby: &mut Ruby) {
        let writers = &mut ruby.extension::<Registry>().writers;
        if writers.len() == writers.capacity() {
            writers.retain(|writer| writer.upgrade().is_some_and(|port| port.is_open()));
        }
        if self.mode.get().contains(Mode::WRITABLE) {
            writers.push(Rc::downgrade(self));
        }
    }

    /// Leaves the descriptor for the program to close.
    fn lend(&self, ruby: &mut Ruby) -> Flow<()> {
        let number = self.number(ruby)?;
        ruby.extension::<Registry>().exposed.remove(&number);
        self.mode.update(|mode| mode | Mode::BORROWED);
        Ok(())
    }

    fn take_settings_of(&self, other: &Port) {
        self.encodings.set(other.encodings.get());
        self.conversion.replace(other.conversion.borrow().clone());
        self.lines.set(other.lines.get());
        self.child.set(other.child.get());
    }

    fn become_copy_of(self: &Rc<Port>, ruby: &mut Ruby, original: &Port) -> Flow<()> {
        let (open, buffering) = original.using(ruby, |stream| {
            stream.flush()?;
            stream.give_back_input();
            Ok((descriptor(stream)?.clone(), stream.buffering))
        })?;
        let copy = with_descriptors(ruby, || open.file().try_clone()).map_err(|error| ruby.system_error(&error, ""))?;
        let mut stream = Stream::new(Device::File(Descriptor::new(copy)));
        stream.buffering = buffering;
        self.take_settings_of(original);
        self.path.replace(original.path.borrow().clone());
        self.start(ruby, stream, original.mode.get() - Mode::BORROWED);
        if let Some(writer) = original.writer.borrow().clone() {
            let copy = Rc::<Port>::default();
            copy.become_copy_of(ruby, &writer)?;
            self.writer.replace(Some(copy));
        }
        Ok(())
    }

    /// The descriptor keeps its number, so a child process sees the change too.
    fn reopen_as(self: &Rc<Port>, ruby: &mut Ruby, other: &Rc<Port>) -> Flow<()> {
        const ACCESS: Mode = Mode::READABLE.union(Mode::WRITABLE);
        if Rc::ptr_eq(self, other) {
            return Ok(());
        }
        if !self.is_open() {
            return self.become_copy_of(ruby, other);
        }
        let is_standard = matches!(*self.source.borrow(), Source::Standard(_));
        if is_standard && !other.mode.get().contains(self.mode.get() & ACCESS) {
            let name = self.path.borrow().as_ref().map(|path| path.lossy().into_owned()).unwrap_or_default();
            let [from, to] = [self, other].map(|port| if port.mode.get().contains(Mode::READABLE) { "r" } else { "w" });
            raise!(ruby, Argument, "{name} can't change access mode from \"{from}\" to \"{to}\"");
        }
        let (source, buffering) = other.using(ruby, |stream| {
            stream.flush()?;
            stream.give_back_input();
            Ok((descriptor(stream)?.number(), stream.buffering))
        })?;
        let target = self.using(ruby, |stream| {
            stream.flush()?;
            stream.give_back_input();
            stream.discard_input();
            let target = descriptor(stream)?.number();
            stream.buffering = if target == libc::STDERR_FILENO { Buffering::None } else { buffering };
            checked(calls::dup2(source, target))
        })?;
        if target <= libc::STDERR_FILENO {
            control::set_blocking(target, Blocking::Waits);
        } else {
            process::set_on_exec(target, process::OnExec::Close);
        }
        let kept = self.mode.get() & if is_standard { ACCESS | Mode::BORROWED } else { Mode::BORROWED };
        self.mode.set(kept | (other.mode.get() - Mode::BORROWED - if is_standard { ACCESS } else { Mode::empty() }));
        self.take_settings_of(other);
        if !is_standard || other.path.borrow().is_some() {
            self.path.replace(other.path.borrow().clone());
        }
        self.register(ruby);
        Ok(())
    }

    /// Closes the reading half of a two-way pipe. The writing half is then all of it.
    fn continue_as(&self, ruby: &mut Ruby, writer: &Port) -> Flow<()> {
        self.close_source(ruby)?;
        self.source.replace(writer.source.replace(Source::Closed));
        self.mode.set(writer.mode.get());
        Ok(())
    }

    fn close(&self, ruby: &mut Ruby) -> Flow<()> {
        if matches!(*self.source.borrow(), Source::Closed) {
            return Ok(());
        }
        let writer_closed = self.writer.take().map_or(Ok(()), |writer| writer.close(ruby));
        let closed = self.close_source(ruby);
        if let Some(child) = self.child.take() {
            processes::reap(ruby, child)?;
        }
        writer_closed.and(closed)
    }

    fn close_source(&self, ruby: &mut Ruby) -> Flow<()> {
        let flushed = self.flush(ruby);
        let Source::Own(stream) = self.source.replace(Source::Closed) else { return flushed };
        if let Some(number) = stream.descriptor().map(|open| open.number()) {
            ruby.extension::<Registry>().exposed.remove(&number);
            if threads::are_several(ruby) {
                Scheduler::of(ruby).wake_watchers_of(number);
            }
        }
        let closed = let_go(stream, self.mode.get());
        flushed.and_then(|()| closed.map_err(|error| ruby.system_error(&error, "")))
    }
}
