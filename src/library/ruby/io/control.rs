//! Asking about an `IO` and changing its settings: position, encodings, flags, locks and readiness.

use std::io::{self, IsTerminal, SeekFrom};
use std::os::fd::RawFd;
use std::time::{Duration, Instant};

use nix::poll::PollFlags;

use super::modes::{Encodings, Mode, Options};
use super::{Port, descriptor, port_of};
use crate::library::ruby::files::status;
use crate::library::ruby::threads;
use crate::runtime::Flow;
use crate::runtime::process::calls::{self, Control};
use crate::runtime::process::{self, checked};
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::runtime::stream::Stream;
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocking {
    Waits,
    Never,
}

methods! { CONTROL = |ruby, port: &Port, call|
    "pos tell" () => port.using(ruby, Stream::tell)? as i64;
    "seek" (offset: i64, origin: Option<&Value>) => port.seek(ruby, offset, origin).map(|_| 0)?;
    "sysseek" (offset: i64, origin: Option<&Value>) => {
        if port.has_unread(ruby)? {
            raise!(ruby, Io, "sysseek for buffered IO");
        }
        port.seek(ruby, offset, origin)? as i64
    };
    "rewind" () => {
        port.seek(ruby, 0, None)?;
        port.lines.replace(0);
        0
    };
    "tty? isatty" () => port.using(ruby, |stream| Ok(stream.descriptor().is_some_and(|open| open.file().is_terminal())))?;
    "stat" () => {
        let metadata = port.metadata(ruby)?;
        status::wrap(ruby, metadata)?
    };
    "binmode?" () => port.using(ruby, |_| Ok(port.mode.get().contains(Mode::BINARY)))?;
    "binmode" () => {
        if port.mode.get().contains(Mode::TEXT | Mode::READABLE) {
            port.using(ruby, |stream| Ok(stream.pop_filter()))?;
        }
        port.using(ruby, |_| Ok(port.mode.update(|mode| (mode - Mode::TEXT) | Mode::BINARY)))?;
        port.encodings.set(Encodings { external: Some(Encoding::BINARY), internal: None });
        port.conversion.take();
        call.receiver
    };
    "external_encoding" () => match port.encodings.get().external {
        None if port.mode.get().contains(Mode::WRITABLE) => Value::Undef,
        _ => ruby.encoding_object(port.external(ruby))?,
    };
    "internal_encoding" () => port.encodings.get().internal.map(|internal| ruby.encoding_object(internal)).transpose()?;
    "set_encoding" (first: &Value, rest: &[Value]) => {
        let options = Options::of(ruby, if call.has_keywords { rest.last().unwrap_or(first) } else { Value::UNDEF })?;
        let encodings = match call.positional() {
            [Value::Undef] | [Value::Undef, Value::Undef] => Encodings::resolve(ruby, None, None),
            [both] | [both, Value::Undef] => Encodings::parse(ruby, both, &mut Mode::empty())?,
            [external, internal] => {
                let (external, internal) = (ruby.encoding(external)?, Encodings::internal_in(ruby, internal)?);
                Encodings::resolve(ruby, Some(external), Some(internal))
            }
            others => return Err(ruby.wrong_count(others.len(), 1, Some(2), "")),
        };
        let conversion = options.conversion(ruby)?;
        encodings.check(ruby, port.mode.get(), &conversion)?;
        port.encodings.set(encodings);
        port.conversion.replace(conversion);
        call.receiver
    };
    "set_encoding_by_bom" () => {
        match port.using(ruby, |_| Ok(port.encodings.get()))? {
            _ if !port.mode.get().contains(Mode::BINARY) => raise!(ruby, Argument, "ASCII incompatible encoding needs binmode"),
            Encodings { internal: Some(_), .. } => raise!(ruby, Argument, "encoding conversion is set"),
            Encodings { external: Some(set), .. } if set != Encoding::BINARY => {
                raise!(ruby, Argument, "encoding is set to {} already", set.name())
            }
            _ => {}
        }
        let found = if port.mode.get().contains(Mode::READABLE) { port.follow_mark(ruby)? } else { None };
        found.map(|encoding| ruby.encoding_object(encoding)).transpose()?
    };
    "close_on_exec?" () => calls::control(port.number(ruby)?, libc::F_GETFD, 0) & libc::FD_CLOEXEC != 0;
    "close_on_exec=" (closes: &Value) => process::set_on_exec(port.number(ruby)?, if closes.is_truthy() { process::OnExec::Close } else { process::OnExec::Inherit });
    "fcntl" (request: i64, argument: Option<&Value>) => port.control(ruby, Control::File, request, argument)?;
    "ioctl" (request: i64, argument: Option<&Value>) => port.control(ruby, Control::Device, request, argument)?;
}

methods! { FILE = |ruby, port: &Port, call|
    "size" () => port.metadata(ruby)?.len() as i64;
    "truncate" (length: i64) => {
        port.check(ruby, Mode::WRITABLE)?;
        port.flush(ruby)?;
        port.using(ruby, |stream| checked(calls::ftruncate(descriptor(stream)?.number(), length)))?
    };
    "chmod" (mode: i64) => {
        let permissions = crate::library::ruby::files::permissions(ruby, mode)?;
        port.using(ruby, |stream| descriptor(stream)?.file().set_permissions(permissions.clone())).map(|()| 0)?
    };
    "chown" (owner: &Value, group: &Value) => {
        let [owner, group] = crate::library::ruby::files::owners(ruby, [owner, group])?;
        port.using(ruby, |stream| std::os::unix::fs::fchown(descriptor(stream)?.file(), owner, group)).map(|()| 0)?
    };
    "flock" (operation: i64) => port.lock(ruby, operation as i32)?;
}

methods! { SUPPORT = |ruby, support: &Value, call|
    "select" (readers: &Value, writers: &Value, urgent: &Value, limit: &Value) => {
        let limit = threads::limit_of(ruby, limit)?;
        select(ruby, [readers, writers, urgent], limit)?
    };
    "blocks?" (io: &Value) => calls::control(port_of(ruby, io)?.number(ruby)?, libc::F_GETFL, 0) & libc::O_NONBLOCK == 0;
    "set_blocking" (io: &Value, blocks: &Value) => {
        set_blocking(port_of(ruby, io)?.number(ruby)?, if blocks.is_truthy() { Blocking::Waits } else { Blocking::Never })
    };
    "count_unread" (io: &Value) => port_of(ruby, io)?.using(ruby, |stream| Ok(stream.unread().len()))?;
}

pub fn set_blocking(number: RawFd, blocking: Blocking) {
    let flags = calls::control(number, libc::F_GETFL, 0);
    let wanted = if blocking == Blocking::Never { flags | libc::O_NONBLOCK } else { flags & !libc::O_NONBLOCK };
    if flags >= 0 && wanted != flags {
        calls::control(number, libc::F_SETFL, wanted);
    }
}

/// Those of each list that are ready, or nothing if the time runs out first.
fn select(ruby: &mut Ruby, lists: [&Value; 3], limit: Option<Duration>) -> Flow<Option<Vec<Vec<Value>>>> {
    const EVENTS: [PollFlags; 3] = [PollFlags::POLLIN, PollFlags::POLLOUT, PollFlags::POLLPRI];
    let (mut entries, deadline) = (Vec::new(), limit.map(|limit| Instant::now() + limit));
    for (kind, list) in lists.into_iter().enumerate() {
        let items = match list {
            Value::Undef => Vec::new(),
            Value::ArrayRef(items) => items.to_vec(),
            _ => raise!(ruby, Type, "wrong argument type {} (expected Array)", ruby.class_name(list)),
        };
        for item in items {
            let port = port_of(ruby, &item)?;
            let writer = if EVENTS[kind] == PollFlags::POLLOUT { port.writer.borrow().clone() } else { None };
            entries.push((kind, item, writer.unwrap_or(port)));
        }
    }
    loop {
        let watched = entries.iter().map(|(kind, _, port)| Ok((port.number(ruby)?, EVENTS[*kind])));
        let (watched, mut ready) = (watched.collect::<Flow<Vec<_>>>()?, vec![Vec::new(); 3]);
        for ((kind, item, port), is_ready) in entries.iter().zip(process::poll(&watched, Some(Duration::ZERO))) {
            if is_ready || EVENTS[*kind] == PollFlags::POLLIN && port.has_unread(ruby)? {
                ready[*kind].push(item.clone());
            }
        }
        if ready.iter().any(|items| !items.is_empty()) {
            return Ok(Some(ready));
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return Ok(None);
        }
        threads::await_descriptors(ruby, &watched, deadline)?;
    }
}

impl Port {
    pub fn metadata(&self, ruby: &mut Ruby) -> Flow<std::fs::Metadata> {
        self.using(ruby, |stream| stream.flush().and_then(|()| descriptor(stream)?.file().metadata()))
    }

    fn seek(&self, ruby: &mut Ruby, offset: i64, origin: Option<&Value>) -> Flow<u64> {
        let origin = match origin {
            None => libc::SEEK_SET,
            Some(name) if name.symbol_name() == Some("SET") => libc::SEEK_SET,
            Some(name) if name.symbol_name() == Some("CUR") => libc::SEEK_CUR,
            Some(name) if name.symbol_name() == Some("END") => libc::SEEK_END,
            Some(number) => ruby.integer(number)? as i32,
        };
        self.using(ruby, |stream| match origin {
            libc::SEEK_SET => stream.seek(SeekFrom::Start(offset as u64)),
            libc::SEEK_CUR => stream.seek(SeekFrom::Current(offset)),
            libc::SEEK_END => stream.seek(SeekFrom::End(offset)),
            _ => {
                let found = checked(calls::lseek(descriptor(stream)?.number(), offset, origin))?;
                stream.seek(SeekFrom::Start(found as u64))
            }
        })
    }

    /// A string argument is a structure, which gets what the system leaves in it.
    fn control(&self, ruby: &mut Ruby, control: Control, request: i64, argument: Option<&Value>) -> Flow<i32> {
        let number = self.number(ruby)?;
        let outcome = match argument.unwrap_or(Value::UNDEF) {
            Value::Undef | Value::False => control.with_number(number, request, 0),
            Value::True => control.with_number(number, request, 1),
            given @ Value::Text(text) => {
                ruby.check_frozen(given)?;
                let mut structure = text.content().bytes().to_vec();
                let outcome = control.with_structure(number, request, &mut structure);
                text.replace(Encoded::new(structure, text.encoding()));
                outcome
            }
            given => control.with_number(number, request, ruby.integer(given)?),
        };
        outcome.map_err(|error| ruby.system_error(&error, ""))
    }

    fn lock(&self, ruby: &mut Ruby, operation: i32) -> Flow<Value> {
        self.flush(ruby)?;
        loop {
            // Another thread may be the holder.
            let when_blocked = if threads::are_several(ruby) { libc::LOCK_NB } else { 0 };
            match checked(calls::flock(self.number(ruby)?, operation | when_blocked))
                .map_err(|error| (error.kind(), error))
            {
                Ok(_) => return Ok(0.into()),
                Err((io::ErrorKind::WouldBlock, _)) if operation & libc::LOCK_NB != 0 => return Ok(Value::False),
                Err((io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted, _)) => threads::nap(ruby)?,
                Err((_, error)) => return Err(ruby.system_error(&error, "")),
            }
        }
    }
}
