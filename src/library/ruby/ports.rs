//! `IO`: reading and writing through a stream.
//!
//! Invariant: a port's stream is never borrowed while Ruby code runs.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, SeekFrom};
use std::rc::{Rc, Weak};

use super::printing::{print, puts};
use super::strings::chomp;
use crate::runtime::Flow;
use crate::runtime::process::{self, Standard};
use crate::runtime::ruby::{Receiver, Ruby, State, keywords, methods, raise};
use crate::runtime::stream::{Buffering, Descriptor, Device, Memory, Stream};
use crate::value::ruby::{Module, Object, Symbol, sym};
use crate::value::{Scalar, Str, Value};

enum Source {
    Standard(Standard),
    Own(Stream),
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    Both,
}

/// The payload of an `IO`.
pub(super) struct Port {
    source: RefCell<Source>,
    access: Access,
    is_binary: Cell<bool>,
    lines: Cell<i64>,
}

/// The files that may have output to write when the program ends.
#[derive(Default)]
struct Writers(Vec<Weak<Port>>);

impl Drop for Port {
    fn drop(&mut self) {
        if let Source::Own(stream) = self.source.get_mut() {
            _ = stream.flush_fully();
        }
    }
}

impl<'a> Receiver<'a> for &'a Port {
    fn of(value: &'a Value) -> Option<Self> {
        value.payload()
    }
}

methods! { IO = |ruby, port: &Port, call|
    "write" (items: &[Value]) => items.iter().try_fold(0, |total, item| {
        let text = ruby.text_of(item)?;
        port.write(ruby, text.bytes()).map(|()| total + text.len())
    })?;
    "puts" (items: &[Value]) => puts(ruby, call.receiver, items)?;
    "print" (items: &[Value]) => print(ruby, call.receiver, items)?;
    "flush" () => port.using(ruby, Access::Both, Stream::flush).map(|()| call.receiver)?;
    "sync" () => port.using(ruby, Access::Both, |stream| Ok(stream.buffering == Buffering::None))?;
    "sync=" (is_on: &Value) => port.using(ruby, Access::Both, |stream| {
        stream.buffering = if is_on.is_truthy() { Buffering::None } else { Buffering::Block };
        stream.flush()
    })?;
    "gets" (separator: Option<&Value>, limit: Option<&Value>, options: Option<&Value>) => {
        let separator = match keywords::admit(ruby, call, 2, &["chomp"])? {
            [] => ruby.global("$/").get(),
            [separator] | [separator, Value::Undef] if !matches!(separator, Value::Int(_)) => separator.clone(),
            _ => raise!(ruby, NotImplemented, "perlite does not support a limit on the length of a line"),
        };
        let separator = Some(&separator)
            .filter(|separator| !separator.is_nil())
            .map(|separator| ruby.string(separator))
            .transpose()?;
        port.read_line(ruby, separator.as_ref().map(Str::bytes), call.asks("chomp"))?
    };
    "read" (count: Option<&Value>) => {
        match count.filter(|count| !count.is_nil()).map(|count| ruby.integer(count)).transpose()? {
            Some(count @ ..0) => raise!(ruby, Argument, "negative length {count} given"),
            Some(count) => {
                Some(port.read(ruby, count as usize, false)?).filter(|bytes| count == 0 || !bytes.is_empty())
            }
            None => Some(port.read(ruby, usize::MAX, !port.is_binary.get())?),
        }
    };
    "getc" () => port.using(ruby, Access::Read, |stream| {
        let lead =
            stream.fetch_up_to(1).map(|_| stream.unread().first().map_or(0, |lead| lead.leading_ones() as usize))?;
        let ahead = stream
            .fetch_up_to(lead.clamp(1, 4))
            .map(|count| Str::from_storage(&stream.unread()[..count], !port.is_binary.get()))?;
        let span = crate::value::ruby::Encoded::from(ahead.clone()).character_at(0).map(|character| character.span);
Ok(span.inspect(|span| _ = stream.consume(span.end)).map(|span| ahead.slice(span)))
    })?;
    "ungetc" (text: Str) => port.using(ruby, Access::Read, |stream| Ok(stream.push_back(text.bytes())))?;
    "eof? eof" () => port.using(ruby, Access::Read, |stream| stream.fetch_up_to(1))? == 0;
    "pos tell" () => port.using(ruby, Access::Both, Stream::tell)? as i64;
    "seek" (offset: i64, origin: Option<&Value>) => {
        let target = match origin.map(|origin| ruby.inspected(origin)).transpose()?.as_deref() {
            Some("1" | ":CUR") => SeekFrom::Current(offset),
            Some("2" | ":END") => SeekFrom::End(offset),
            _ => SeekFrom::Start(offset as u64),
        };
        port.using(ruby, Access::Both, |stream| stream.seek(target)).map(|_| 0)?
    };
    "truncate" (length: i64) => port
        .using(ruby, Access::Write, |stream| {
            stream.flush().and_then(|()| descriptor(stream)?.file().set_len(length as u64))
        })
        .map(|()| 0)?;
    "lineno" () => port.lines.get();
    "lineno=" (count: i64) => port.lines.set(count);
    "binmode" () => Some(port.is_binary.set(true)).map(|()| call.receiver);
    "binmode?" () => port.is_binary.get();
    "fileno to_i" () => port.using(ruby, Access::Both, |stream| Ok(descriptor(stream)?.number()))?;
    "tty? isatty" () => {
        port.using(ruby, Access::Both, |stream| Ok(stream.descriptor().is_some_and(|open| open.file().is_terminal())))?
    };
    "closed?" () => matches!(*port.source.borrow(), Source::Closed);
    "close" () => if !matches!(*port.source.borrow(), Source::Closed) {
        let flushed = port.using(ruby, Access::Both, Stream::flush);
        let closed = if let Source::Own(stream) = port.source.replace(Source::Closed) { stream.close() } else { Ok(()) };
        flushed.and_then(|()| closed.map_err(|error| ruby.system_error(&error, "")))?
    };
}

methods! { SUPPORT = |ruby, support: &Value, call|
    "define_data" (content: Str) => {
        let bytes_of = |content: &Value| if let Value::Str(bytes) = content { bytes.clone() } else { Str::default() };
        let memory = Memory { variable: Scalar::holding(content.into()), position: 0, appends: false, bytes_of };
        let data = ruby.new_object(ruby.core.io);
        attach(ruby, &data, Device::Memory(memory), Access::Read);
        ruby.put_constant(ruby.core.object, sym!("DATA"), data.into())
    };
    "pipe" (class: Module) => {
        let (reader, writer) = io::pipe().map_err(|error| ruby.system_error(&error, ""))?;
        let ends = (ruby.new_object(class), ruby.new_object(class));
        attach(ruby, &ends.0, Device::File(Descriptor::new(reader)), Access::Read);
        attach(ruby, &ends.1, Device::File(Descriptor::new(writer)), Access::Write);
        ends
    };
}

pub fn define_standard_streams(state: &State) {
    for (constant, globals, which, access) in [
        ("STDIN", "$stdin", Standard::Input, Access::Read),
        ("STDOUT", "$stdout $>", Standard::Output, Access::Write),
        ("STDERR", "$stderr", Standard::Error, Access::Write),
    ] {
        let stream = state.new_object(state.core.io).carrying(Port::new(Source::Standard(which), access));
        super::define_global(state, globals, stream.clone().into());
        state.put_constant(state.core.object, Symbol::new(constant), stream.into());
    }
    for (name, origin) in [("SEEK_SET", 0), ("SEEK_CUR", 1), ("SEEK_END", 2)] {
        state.put_constant(state.core.io, Symbol::new(name), origin.into());
    }
}

pub(super) fn attach(ruby: &mut Ruby, object: &Object, device: Device, access: Access) {
    let port = Rc::new(Port::new(Source::Own(Stream::new(device)), access));
    let writers = &mut ruby.extension::<Writers>().0;
    if writers.len() == writers.capacity() {
        writers.retain(|writer| writer.strong_count() > 0);
    }
    writers.extend((access != Access::Read).then(|| Rc::downgrade(&port)));
    _ = object.payload.set(port);
}

/// Writes out what open files have buffered, as another process must find it.
pub fn flush_files(ruby: &mut Ruby) -> Flow<()> {
    let writers: Vec<_> = ruby.extension::<Writers>().0.iter().filter_map(Weak::upgrade).collect();
    let mut open = writers.iter().filter(|port| !matches!(*port.source.borrow(), Source::Closed));
    open.try_for_each(|port| port.using(ruby, Access::Both, Stream::flush))
}

fn descriptor(stream: &Stream) -> io::Result<&Descriptor> {
    stream.descriptor().map(|descriptor| &**descriptor).ok_or(io::Error::from_raw_os_error(libc::EBADF))
}

impl Port {
    fn new(source: Source, access: Access) -> Port {
        Port { source: source.into(), access, is_binary: false.into(), lines: 0.into() }
    }

    /// `Access::Both` stands for any. An action that a signal interrupts is tried again.
    fn using<R>(&self, ruby: &mut Ruby, need: Access, mut action: impl FnMut(&mut Stream) -> io::Result<R>) -> Flow<R> {
        loop {
            let outcome = match &mut *self.source.borrow_mut() {
                Source::Closed => raise!(ruby, Io, "closed stream"),
                _ if need == Access::Read && self.access == Access::Write => raise!(ruby, Io, "not opened for reading"),
                _ if need == Access::Write && self.access == Access::Read => raise!(ruby, Io, "not opened for writing"),
                Source::Standard(which) => process::with_standard_stream(ruby.host.perl(), *which, &mut action),
                Source::Own(stream) => action(stream),
            };
            match outcome {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => process::poll_signals(ruby.host.perl())?,
                _ => return outcome.map_err(|error| ruby.system_error(&error, "")),
            }
        }
    }

    pub(super) fn write(&self, ruby: &mut Ruby, mut bytes: &[u8]) -> Flow<()> {
        self.using(ruby, Access::Write, |stream| {
            stream.put(std::mem::take(&mut bytes));
            stream.settle()
        })
    }

    fn read(&self, ruby: &mut Ruby, most: usize, is_text: bool) -> Flow<Str> {
        self.using(ruby, Access::Read, |stream| {
            stream.fetch_up_to(most).map(|count| Str::from_storage(stream.consume(count), is_text))
        })
    }

    /// Without a separator the line is all that is left. With an empty one it is a paragraph.
    fn read_line(&self, ruby: &mut Ruby, separator: Option<&[u8]>, chomps: bool) -> Flow<Option<Str>> {
        let ending = separator.map(|separator| if separator.is_empty() { b"\n\n" } else { separator });
        let line = self.using(ruby, Access::Read, |stream| {
            while separator == Some(b"") && stream.fetch_up_to(1)? > 0 && stream.unread()[0] == b'\n' {
                stream.consume(1);
            }
            let length =
                if let Some(ending) = ending { stream.fetch_record(ending) } else { stream.fetch_up_to(usize::MAX) }?;
            let line = stream.consume(length);
            let kept =
                ending.filter(|ending| chomps && line.ends_with(ending)).map_or(line, |ending| chomp(line, ending));
            Ok((length > 0).then(|| Str::from_storage(kept, !self.is_binary.get())))
        })?;
        self.lines.update(|count| count + i64::from(line.is_some()));
        ruby.global("$.").set(self.lines.get().into());
        Ok(line)
    }
}
