//! Buffered reading: `readline`, `read`, `getc` and `eof`.

use std::io;

use super::layers::callback::CallbackLayer;
use super::{Channel, Direction, FileState, Handle, argv};
use crate::runtime::peek;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::text::transcoding::Strictness;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, deref, methods, overload, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Opaque, Scalar, Str, Value, WeakReference, utf8};

/// The handle that `$.`, `eof` and messages refer to. It is not kept open for their sake.
pub struct LastRead {
    pub name: Str,
    package: Str,
    address: usize,
    slot: Option<WeakReference>,
    glob: Option<WeakReference>,
}

impl LastRead {
    #[inline(always)]
    pub(super) fn is(&self, slot: &Opaque) -> bool {
        self.address == slot.header().address()
    }

    pub fn lines(&self) -> Option<i64> {
        FileState::behind(&self.slot.as_ref()?.upgrade()?).map(|file| file.lines.get())
    }
}

#[inline]
pub(super) fn note_last_read(host: &mut dyn Host, handle: &Handle) {
    let address = handle.slot.header().address();
    if host.io.last_read.as_ref().is_none_or(|last| last.address != address) {
        let slot = WeakReference::to(&Value::IoRef(handle.slot.clone()));
        let glob = WeakReference::to(&Value::GlobRef(handle.glob.clone()));
        let (name, package) = (handle.glob.name.clone(), handle.glob.package.clone());
        host.io.last_read = Some(LastRead { name, package, address, slot, glob }.into());
    }
}

pub(super) fn last_read(host: &mut dyn Host) -> Flow<Option<Handle>> {
    let Some(last) = host.io.last_read.clone() else { return Ok(None) };
    // A copy of a glob, as in `tell *FILE`, is gone by now. The package may still have the original.
    let mut original = || {
        let class = host.symbols.find_class(&last.package)?;
        host.symbols.find_entry(&class, &last.name).filter(|glob| glob.io().is_some_and(|slot| last.is(&slot)))
    };
    let glob = last.glob.as_ref().and_then(WeakReference::upgrade).or_else(|| original().map(Value::GlobRef));
    let reference = glob.or_else(|| last.slot.as_ref()?.upgrade());
    reference.map(|reference| Handle::of(host, &reference)).transpose()
}

/// Unlike other functions, `readline` takes an undefined handle even under `strict refs`.
#[inline]
fn source_handle(host: &mut dyn Host, source: &Value) -> Flow<Handle> {
    if source.is_defined() {
        return Handle::existing(host, source);
    }
    warnings::undefined(host).map(|()| Handle::nameless(host))
}

/// What `$/` asks for.
enum Records {
    EndingIn(Str),
    Paragraphs,
    OfLength(usize),
    Whole,
}

#[inline]
fn records(host: &mut dyn Host) -> Flow<Records> {
    match peek::global_value(host, &host.globals.input_separator) {
        Value::Str(separator) if !separator.is_empty() => Ok(Records::EndingIn(separator.clone())),
        _ => unusual_records(host),
    }
}

fn unusual_records(host: &mut dyn Host) -> Flow<Records> {
    let cell = host.globals.input_separator.scalar();
    Ok(match scalars::get(host, &cell)? {
        Value::Undef => Records::Whole,
        Value::ScalarRef(length) => match convert::integer(host, &Value::Alias(length))? {
            length @ 1.. => Records::OfLength(length as usize),
            0 => fail!(host, "Setting $/ to a reference to zero is forbidden"),
            _ => fail!(host, "Setting $/ to a reference to a negative integer is forbidden"),
        },
        value => match convert::text(host, &value)? {
            separator if separator.is_empty() => Records::Paragraphs,
            separator => Records::EndingIn(separator),
        },
    })
}

/// The end of a file stays its end until the program seeks or calls `clearerr`, even if the file grows.
#[inline]
fn has_ended(channel: &Channel) -> bool {
    channel.stream.has_ended && channel.stream.unread().is_empty()
}

/// How many bytes the next `count` characters take, or all that are left.
fn fetch_characters(channel: &mut Channel, count: usize) -> io::Result<usize> {
    if has_ended(channel) {
        return Ok(0);
    }
    if !channel.is_wide() {
        return channel.stream.fetch_up_to(count);
    }
    let mut length = 0;
    for _ in 0..count {
        if channel.stream.fetch_up_to(length + 1)? <= length {
            break;
        }
        length += channel.stream.unread()[length].leading_ones().max(1) as usize;
    }
    channel.stream.fetch_up_to(length)
}

fn skip_newlines(channel: &mut Channel) -> io::Result<()> {
    while channel.stream.fetch_up_to(1)? == 1 && channel.stream.unread()[0] == b'\n' {
        channel.stream.consume(1);
    }
    Ok(())
}

#[inline]
fn take_record(channel: &mut Channel, records: &Records) -> io::Result<Str> {
    let length = match records {
        _ if has_ended(channel) => return Ok(take(channel, 0)),
        Records::EndingIn(separator) if separator.is_wide() == channel.is_wide() || separator.bytes().is_ascii() => {
            channel.stream.fetch_record(separator.bytes())?
        }
        Records::EndingIn(separator) => {
            let stored = if channel.is_wide() { Some(separator.widened()) } else { separator.narrowed() };
            channel.stream.fetch_record(stored.as_ref().unwrap_or(separator).bytes())?
        }
        Records::Paragraphs => skip_newlines(channel).and_then(|()| channel.stream.fetch_record(b"\n\n"))?,
        Records::OfLength(count) => fetch_characters(channel, *count)?,
        Records::Whole => channel.stream.fetch_up_to(usize::MAX)?,
    };
    let record = take(channel, length);
    if matches!(records, Records::Paragraphs) {
        // The paragraph is already taken, so a failure here is left for the next read to meet.
        _ = skip_newlines(channel);
    }
    Ok(record)
}

#[inline]
fn take(channel: &mut Channel, length: usize) -> Str {
    let is_wide = channel.is_wide();
    Str::from_storage(channel.stream.consume(length), is_wide)
}

/// As in perl, `:utf8` leaves what is malformed as it is.
#[inline]
fn warn_if_malformed(host: &mut dyn Host, record: &Str) -> Flow<()> {
    if !record.is_wide() || !warnings::is_enabled(host, Category::Utf8) {
        return Ok(());
    }
    let Some(byte) = record.bytes().get(Strictness::Lax.valid_length(record.bytes())) else { return Ok(()) };
    warnings::warn(host, Category::Utf8, format_args!("utf8 \"\\x{byte:02X}\" does not map to Unicode"))
}

/// The next record of one file. `want` matters because a list has no record for an empty file.
#[inline]
pub(super) fn next_record(host: &mut dyn Host, handle: &Handle, want: Want) -> Flow<Option<Str>> {
    let records = records(host)?;
    if matches!(&records, Records::EndingIn(separator) if separator.is_wide() && separator.narrowed().is_none())
        && handle.channel.borrow().as_ref().is_some_and(|channel| channel.mode.reads() && !channel.is_wide())
    {
        fail!(host, "Wide character in $/");
    }
    let record = handle.attempt(host, Direction::Input, |channel| {
        let record = match take_record(channel, &records) {
            // Without blocking, what has arrived counts as a record.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && !channel.stream.unread().is_empty() => {
                take(channel, channel.stream.unread().len())
            }
            record => record?,
        };
        let is_first = !std::mem::replace(&mut channel.has_given_record, true);
        let counts = !record.is_empty() || is_first && want != Want::List && matches!(records, Records::Whole);
        Ok(counts.then_some(record))
    })?;
    match record {
        Some(Some(record)) => {
            handle.lines.update(|lines| lines.wrapping_add(1));
            return warn_if_malformed(host, &record).map(|()| Some(record));
        }
        Some(None) => host.errno = 0,
        None => {}
    }
    Ok(None)
}

/// How `<>` opens each name in `@ARGV`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Names {
    /// As `open` with two arguments would.
    Interpreted,
    /// `<<>>`
    Literal,
}

/// `readline` in scalar context.
#[inline]
pub fn read_line(host: &mut dyn Host, source: &Value, names: Names) -> Flow<Value> {
    if source.referent().is_some_and(overload::may_apply)
        && let Some(line) = overload::unary(host, "<>", source)?
    {
        return Ok(line);
    }
    let handle = source_handle(host, source)?;
    note_last_read(host, &handle);
    match handle.delegate(host, "READLINE", &[])? {
        Some(line) => Ok(line),
        None => next_line(host, &handle, names, Want::Scalar).map(Value::from),
    }
}

#[inline]
fn next_line(host: &mut dyn Host, handle: &Handle, names: Names, want: Want) -> Flow<Option<Str>> {
    if argv::is_argv(host, handle) {
        argv::next_record(host, handle, names, want)
    } else {
        next_record(host, handle, want)
    }
}

/// `readline` in list context.
pub fn read_lines(host: &mut dyn Host, source: &Value, names: Names) -> Flow<Vec<Value>> {
    if let Some(class) = overload::overloading_class(host, source)
        && let Some(method) = overload::method(host, &class, "<>")?
    {
        return host.call(&method, &[source.clone(), Value::Undef, Value::False], Want::List);
    }
    let handle = source_handle(host, source)?;
    note_last_read(host, &handle);
    let tie = handle.tie.borrow().as_ref().and_then(crate::runtime::perl::scalars::fetch_quietly);
    match tie {
        Some(object) => methods::call(host, &object, "READLINE", &[], Want::List),
        None => all_records(host, &handle, names),
    }
}

pub fn all_records(host: &mut dyn Host, handle: &Handle, names: Names) -> Flow<Vec<Value>> {
    std::iter::from_fn(|| next_line(host, handle, names, Want::List).transpose()).map(|line| Ok(line?.into())).collect()
}

pub fn read_characters(host: &mut dyn Host, handle: &Handle, count: usize) -> Flow<Option<Str>> {
    let mut would_block = false;
    let characters = handle.attempt(host, Direction::Input, |channel| {
        match (fetch_characters(channel, count), channel.stream.unread().len()) {
            (Ok(length), _) => Ok(take(channel, length)),
            (Err(error), length @ 1..) if error.kind() == io::ErrorKind::WouldBlock => {
                would_block = true;
                Ok(take(channel, length))
            }
            (Err(error), _) => Err(error),
        }
    });
    if would_block {
        host.errno = libc::EAGAIN;
    }
    characters
}

pub fn getc(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = match arguments.first() {
        Some(handle) => Handle::of(host, handle)?,
        None => Handle::standard_input(host),
    };
    if let Some(result) = handle.delegate(host, "GETC", &[])? {
        return Ok(result);
    }
    Ok(read_characters(host, &handle, 1)?.filter(|character| !character.is_empty()).into())
}

/// `read HANDLE, \BUFFER, LENGTH, OFFSET`
pub fn read(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    read_into_buffer(host, arguments, read_characters)
}

/// What `read` and `sysread` share: all but how the characters are got.
pub(super) fn read_into_buffer(
    host: &mut dyn Host,
    arguments: &[Value],
    get: fn(&mut dyn Host, &Handle, usize) -> Flow<Option<Str>>,
) -> Flow<Value> {
    let (handle, buffer) = (Handle::of(host, &arguments[0])?, deref::scalar(host, &arguments[1])?);
    if handle.tie.borrow().is_some() {
        return Ok(handle.delegate(host, "READ", &[&[Value::Alias(buffer)], &arguments[2..]].concat())?.into());
    }
    let Ok(length) = usize::try_from(convert::integer(host, &arguments[2])?) else { fail!(host, "Negative length") };
    let offset = arguments.get(3).map_or(Ok(0), |offset| convert::integer(host, offset))?;
    let kept = if offset < 0 { offset + text_in(host, &buffer)?.character_count() as i64 } else { offset };
    let Ok(kept) = usize::try_from(kept) else { fail!(host, "Offset outside string") };
    errors::check_size(host, kept, 1, "read")?;
    host.errno = 0;
    let Some(mut text) = get(host, &handle, length)? else {
        let unchanged = text_in(host, &buffer)?;
        return scalars::set(host, &buffer, unchanged.into()).map(|()| Value::Undef);
    };
    let count = text.character_count();
    if kept > 0 {
        let mut start = text_in(host, &buffer)?;
        if buffer.header().is_plain() {
            // Unshared, a buffer that is read into again and again grows in place.
            buffer.replace(Value::Undef);
        }
        start.push_storage(&vec![0; kept.saturating_sub(start.character_count())]);
        start.truncate(if start.is_wide() { utf8::offset(start.bytes(), kept) } else { kept });
        start.push(&text);
        text = start;
    }
    scalars::set(host, &buffer, text.into()).map(|()| count.into())
}

fn text_in(host: &mut dyn Host, buffer: &Scalar) -> Flow<Str> {
    let value = scalars::get(host, buffer)?;
    if value.is_defined() { convert::text(host, &value) } else { Ok(Str::default()) }
}

pub(super) fn is_at_end(host: &mut dyn Host, handle: &Handle) -> Flow<bool> {
    if !handle.is_open() {
        return Ok(true);
    }
    if let Some(callback_layer) = CallbackLayer::of(handle)
        && handle.channel.borrow().as_ref().is_some_and(|channel| channel.stream.unread().is_empty())
        && callback_layer.agrees(host, "eof", &[])?
    {
        return Ok(true);
    }
    let fetch = |channel: &mut Channel| if has_ended(channel) { Ok(0) } else { channel.stream.fetch_up_to(1) };
    Ok(handle.attempt(host, Direction::Input, fetch)? != Some(1))
}

/// `eof HANDLE`, and `eof` alone.
pub fn eof(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = match arguments.first() {
        Some(handle) => Some(Handle::of(host, handle)?),
        None => last_read(host)?,
    };
    let Some(handle) = handle else { return Ok(Value::True) };
    note_last_read(host, &handle);
    match handle.delegate(host, "EOF", &[arguments.len().into()])? {
        Some(result) => Ok(result),
        None => is_at_end(host, &handle).map(Value::from),
    }
}
