//! `print`, `say` and `printf`.

use super::{Channel, Direction, Handle};
use crate::runtime::peek;
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::text::{sprintf, transcoding};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Glob, Scalar, Str, Value};

pub fn print(host: &mut dyn Host, handle: &Handle, items: &[Value]) -> Flow<Value> {
    if let Some(result) = handle.delegate(host, "PRINT", items)? {
        return Ok(result);
    }
    let terminator = setting(host, |host| &host.io.record_terminator)?;
    write_list(host, handle, items, terminator.as_ref().map(Piece::Text))
}

pub fn say(host: &mut dyn Host, handle: &Handle, items: &[Value]) -> Flow<Value> {
    if handle.tie.borrow().is_none() {
        return write_list(host, handle, items, Some(Piece::Ascii(b"\n")));
    }
    // A tied handle is told of the newline through `$\`.
    let outer = host.io.record_terminator.replace_scalar(Scalar::holding("\n".into()));
    let result = print(host, handle, items);
    host.io.record_terminator.replace_scalar(outer);
    result
}

pub fn printf(host: &mut dyn Host, handle: &Handle, items: &[Value]) -> Flow<Value> {
    if let Some(result) = handle.delegate(host, "PRINTF", items)? {
        return Ok(result);
    }
    let text = if items.is_empty() { Str::default() } else { sprintf::format(host, items)? };
    write_text(host, handle, &text).map(success)
}

fn success(is_written: bool) -> Value {
    is_written.then_some(1).into()
}

/// `$,` or `$\`.
#[inline]
fn setting(host: &mut dyn Host, glob: fn(&dyn Host) -> &Glob) -> Flow<Option<Str>> {
    if matches!(peek::global_value(host, glob(host)), Value::Undef) {
        return Ok(None);
    }
    let cell = glob(host).scalar();
    let value = scalars::get(host, &cell)?;
    value.is_defined().then(|| convert::text(host, &value)).transpose()
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Ascii(&'a [u8]),
    Text(&'a Str),
}

#[inline(always)]
pub(super) fn is_written_as_stored(text: &Str, to_wide_channel: bool) -> bool {
    match (text.is_wide(), to_wide_channel) {
        (false, false) => true,
        (true, true) => !may_be_illegal(text),
        _ => text.bytes().is_ascii(),
    }
}

/// Buffers a piece, unless it needs converting or checking for this channel.
#[inline]
fn put_as_stored(channel: &mut Channel, piece: Piece) -> bool {
    match piece {
        Piece::Ascii(bytes) => channel.stream.put(bytes),
        Piece::Text(text) if is_written_as_stored(text, channel.is_wide()) => channel.stream.put(text.bytes()),
        Piece::Text(_) => return false,
    }
    true
}

#[inline]
fn write_list(host: &mut dyn Host, handle: &Handle, items: &[Value], terminator: Option<Piece>) -> Flow<Value> {
    let file = &**handle;
    if !file.channel.borrow().as_ref().is_some_and(|channel| channel.mode.writes()) {
        return handle.refuse(host, Direction::Output, "filehandle").map(|()| Value::Undef);
    }
    let separator = if items.len() > 1 { setting(host, |host| &host.io.field_separator)? } else { None };
    let put = |host: &mut dyn Host, piece: Piece| {
        let is_done = file.channel.borrow_mut().as_mut().is_none_or(|channel| put_as_stored(channel, piece));
        if let (false, Piece::Text(text)) = (is_done, piece) { put_converted(host, handle, text) } else { Ok(()) }
    };
    for (index, item) in items.iter().enumerate() {
        if index > 0
            && let Some(separator) = separator.as_ref()
        {
            put(host, Piece::Text(separator))?;
        }
        match item {
            Value::Str(text) => put(host, Piece::Text(text))?,
            Value::Int(number) => put(host, Piece::Ascii(itoa::Buffer::new().format(*number).as_bytes()))?,
            _ => convert::text(host, item).and_then(|text| put(host, Piece::Text(&text)))?,
        }
    }
    terminator.map_or(Ok(()), |terminator| put(host, terminator))?;
    send(host, handle).map(success)
}

/// Every character that is unfit for interchange starts with such a byte.
fn may_be_illegal(text: &Str) -> bool {
    text.bytes().iter().max().is_some_and(|highest| *highest >= 0xED)
}

fn warn_if_illegal(host: &mut dyn Host, code: u32) -> Flow<()> {
    let (category, message) = match code {
        0xD800..=0xDFFF => (Category::Surrogate, format!("Unicode surrogate U+{code:04X} is illegal in UTF-8")),
        0x110000.. => {
            let operation = host.operation();
            (Category::NonUnicode, format!("Code point 0x{code:X} is not Unicode, may not be portable in {operation}"))
        }
        _ if transcoding::is_noncharacter(code) => {
            let advice = format!("is not recommended for open interchange in {}", host.operation());
            (Category::Nonchar, format!("Unicode non-character U+{code:04X} {advice}"))
        }
        _ => return Ok(()),
    };
    warnings::warn(host, category, message)
}

fn put_converted(host: &mut dyn Host, handle: &Handle, text: &Str) -> Flow<()> {
    let is_wide = handle.channel.borrow().as_ref().is_some_and(Channel::is_wide);
    if is_wide {
        text.characters().filter(|code| *code >= 0xD800).try_for_each(|code| warn_if_illegal(host, code))?;
    }
    let converted = match (is_wide, host.site().has(Hints::BYTES)) {
        (true, _) => Some(text.widened()),
        (false, true) => Some(text.clone()),
        (false, false) => text.narrowed(),
    };
    if converted.is_none() {
        let operation = host.operation();
        warnings::warn_by_default(host, Category::Utf8, format_args!("Wide character in {operation}"))?;
    }
    if let Some(channel) = &mut *handle.channel.borrow_mut() {
        channel.stream.put(converted.as_ref().unwrap_or(text).bytes());
    }
    Ok(())
}

/// Sends on what the buffering and `$|` ask for. Returns whether every write so far has succeeded.
#[inline]
fn send(host: &mut dyn Host, handle: &Handle) -> Flow<bool> {
    let flushes = handle.flushes.get();
    let sent = handle.attempt(host, Direction::Output, |channel| {
        let outcome = if flushes { channel.stream.flush() } else { channel.stream.settle() };
        outcome.map(|()| (channel.stream.failure.is_none(), channel.callback_layer.is_some()))
    })?;
    match sent {
        Some((true, true)) if flushes => Ok(handle.flush(host)?.or_errno(host).is_some()),
        _ => Ok(matches!(sent, Some((true, _)))),
    }
}

/// Writes one string with no separators, to a handle that is not tied. Returns whether that succeeded.
pub fn write_text(host: &mut dyn Host, handle: &Handle, text: &Str) -> Flow<bool> {
    Ok(write_list(host, handle, &[], Some(Piece::Text(text)))?.is_defined())
}

#[derive(Default)]
struct IsDelegatingError(bool);

/// Writes a warning or a last message to `STDERR`, wherever that leads by now.
pub fn write_error(host: &mut dyn Host, text: &Str) -> Flow<()> {
    let glob = host.io.standard_error.clone();
    let handle = host.io.handle(glob);
    // What a tied handle's own method warns of goes to the stream underneath.
    if !std::mem::replace(&mut host.extension::<IsDelegatingError>().0, true) {
        let delegated = handle.delegate(host, "PRINT", &[text.into()]);
        host.extension::<IsDelegatingError>().0 = false;
        if delegated?.is_some() {
            return Ok(());
        }
    }
    if text.narrowed().is_none() && handle.channel.borrow().as_ref().is_some_and(|channel| !channel.is_wide()) {
        let operation = host.operation();
        if operation == *"warn" || operation == *"die" {
            warnings::warn_by_default(host, Category::Utf8, format_args!("Wide character in {operation}"))?;
        }
    }
    if let Some(channel) = handle.channel.borrow_mut().as_mut().filter(|channel| channel.mode.writes()) {
        let converted = if channel.is_wide() { Some(text.widened()) } else { text.narrowed() };
        channel.stream.put(converted.as_ref().unwrap_or(text).bytes());
    }
    // There is nowhere to report a failure to write this.
    handle.flush(host).map(drop)
}
