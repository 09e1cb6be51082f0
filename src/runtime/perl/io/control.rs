//! Functions on a handle that move no data: `close`, `seek`, `binmode`, `select` and the like.

use std::fs::OpenOptions;
use std::io::{self, SeekFrom};

use super::layers::callback::CallbackLayer;
use super::layers::{self, Change};
use super::{Direction, Handle, in_place, input};
use crate::runtime::perl::convert;
use crate::runtime::perl::signals;
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::{self, calls, processes};
use crate::runtime::{Flow, Host};
use crate::value::Value;

pub fn close(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = match arguments.first() {
        Some(handle) => Handle::existing(host, handle)?,
        None => Handle::selected(host),
    };
    if let Some(result) = handle.delegate(host, "CLOSE", &[])? {
        return Ok(result);
    }
    if in_place::finish(host, &handle)? {
        return Ok(Value::True);
    }
    handle.lines.set(0);
    handle.page.number.set(0);
    handle.page.lines_left.set(handle.page.length.get());
    if handle.channel.give_back() {
        return Ok(Value::True);
    }
    if let Some(callback_layer) = CallbackLayer::of(&handle) {
        return callback_layer.close(host, &handle).map(Value::from);
    }
    let Some(channel) = handle.channel.take() else {
        host.errno = libc::EBADF;
        return Ok(Value::False);
    };
    let (written, child) = channel.close();
    let status = child.map(|child| processes::wait_for(host, child)).transpose()?;
    if status.is_some_and(|status| status > 0) {
        host.errno = 0;
    }
    Ok((written.or_errno(host).is_some() && status.unwrap_or(0) == 0).into())
}

pub fn binmode(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    if let Some(result) = handle.delegate(host, "BINMODE", &arguments[1..])? {
        return Ok(result);
    }
    if handle.attempt(host, Direction::Either, |_| Ok(()))?.is_none() {
        return Ok(Value::Undef);
    }
    let changes = match arguments.get(1) {
        Some(list) => convert::text(host, list).and_then(|list| layers::parse(host, &list))?,
        None => Some(vec![Change::Raw]),
    };
    let Some(changes) = changes else { return Ok(Value::Undef) };
    if !layers::apply(host, &handle, changes)? {
        return Ok(Value::Undef);
    }
    // A new encoding has already met what was read ahead.
    handle.run_layers(host).map(|_| Value::True)
}

pub fn fileno(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::existing(host, &arguments[0])?;
    if let Some(result) = handle.delegate(host, "FILENO", &[])? {
        return Ok(result);
    }
    if let Some(callback_layer) = CallbackLayer::of(&handle) {
        return callback_layer.call(host, "fileno", &[]);
    }
    let descriptor = system::directories::any_descriptor(&handle);
    Ok(descriptor.map(|descriptor| descriptor.number()).or(handle.is_open().then_some(-1)).into())
}

/// Returns the handle that was selected: by name if that finds it, and otherwise by reference.
pub fn select(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (old, main) = (host.io.selected.clone(), host.symbols.main.clone());
    if let Some(new) = arguments.first() {
        host.io.selected = Handle::of(host, new)?.glob;
    }
    let named = host.symbols.find_glob(&old.full_name(), &main);
    let is_named = named.is_some_and(|named| std::rc::Rc::ptr_eq(&named.slots(), &old.slots()));
    Ok(if is_named { old.full_name().into() } else { Value::GlobRef(old) })
}

pub fn tell(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = match arguments.first() {
        Some(handle) => Some(Handle::of(host, handle)?),
        None => input::last_read(host)?,
    };
    let Some(handle) = handle.ok_or(nix::Error::EBADF).or_errno(host) else { return Ok((-1).into()) };
    input::note_last_read(host, &handle);
    if let Some(result) = handle.delegate(host, "TELL", &[])? {
        return Ok(result);
    }
    if let Some(callback_layer) = CallbackLayer::of(&handle) {
        return callback_layer.call(host, "tell", &[CallbackLayer::unread(&handle)]);
    }
    Ok(handle.attempt(host, Direction::Either, |channel| channel.stream.tell())?.map_or((-1).into(), Value::from))
}

/// The arguments POSITION and WHENCE.
pub(super) fn seek_target(host: &mut dyn Host, arguments: &[Value]) -> Flow<Option<SeekFrom>> {
    let target = match (convert::integer(host, &arguments[0])?, convert::integer(host, &arguments[1])?) {
        (offset @ 0.., 0) => Ok(SeekFrom::Start(offset as u64)),
        (offset, 1) => Ok(SeekFrom::Current(offset)),
        (offset, 2) => Ok(SeekFrom::End(offset)),
        _ => Err(nix::Error::EINVAL),
    };
    Ok(target.or_errno(host))
}

pub fn seek(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    input::note_last_read(host, &handle);
    if let Some(result) = handle.delegate(host, "SEEK", &arguments[1..])? {
        return Ok(result);
    }
    if let Some(callback_layer) = CallbackLayer::of(&handle) {
        let has_moved =
            callback_layer.agrees(host, "seek", &[&[CallbackLayer::unread(&handle)], &arguments[1..]].concat())?;
        if has_moved && let Some(channel) = &mut *handle.channel.borrow_mut() {
            channel.stream.discard_input();
        }
        return Ok(has_moved.into());
    }
    let Some(target) = seek_target(host, &arguments[1..])? else { return Ok(Value::False) };
    let position = handle.attempt(host, Direction::Either, |channel| {
        channel.has_given_record = false;
        channel.stream.seek(target)
    })?;
    Ok(position.is_some().into())
}

/// Flushes, and gives the descriptor's number.
fn settled_descriptor(host: &mut dyn Host, handle: &Handle) -> Flow<Option<i32>> {
    if handle.flush(host)?.or_errno(host).is_none() {
        return Ok(None);
    }
    handle.attempt(host, Direction::Either, |channel| {
        channel.stream.give_back_input();
        channel.stream.descriptor().map(|descriptor| descriptor.number()).ok_or(io::Error::from(nix::Error::EBADF))
    })
}

pub fn truncate(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let length = convert::integer(host, &arguments[1])?;
    let truncate = |number| system::checked(calls::ftruncate(number, length));
    let outcome = match Handle::if_given(host, &arguments[0])? {
        Some(handle) if !handle.is_open() => Some(Err(nix::Error::EBADF.into())),
        Some(handle) => settled_descriptor(host, &handle)?.map(truncate),
        None => system::path(host, &arguments[0])?.map(|path| {
            OpenOptions::new().write(true).open(path).and_then(|file| truncate(std::os::fd::AsRawFd::as_raw_fd(&file)))
        }),
    };
    Ok(outcome.and_then(|outcome| outcome.or_errno(host)).map(|_| true).into())
}

pub fn flock(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (handle, operation) = (Handle::of(host, &arguments[0])?, system::int(host, &arguments[1])?);
    let Some(number) = settled_descriptor(host, &handle)? else { return Ok(0.into()) };
    let locked = system::checked(calls::flock(number, operation)).or_errno(host);
    signals::poll(host)?;
    Ok(i32::from(locked.is_some()).into())
}
