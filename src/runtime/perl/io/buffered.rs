//! The fast path of `readline` and `print`, for the usual case that needs only the buffer and no system call.
//!
//! Invariant: no system call is made and no user code runs. A function that declines has changed nothing, and
//! leaves the work to [`input`](super::input) or [`output`](super::output).

use super::{FileState, output};
use crate::runtime::Runtime;
use crate::runtime::peek;
use crate::runtime::perl::text::locale;
use crate::runtime::perl::{convert, overload};
use crate::runtime::stream::Block;
use crate::value::{Glob, Opaque, Str, Value};

#[inline(always)]
fn glob_of(handle: &Value) -> Option<&Glob> {
    match handle {
        Value::Glob(glob) => Some(glob),
        Value::GlobRef(glob) if !overload::may_apply(glob.header()) => Some(glob),
        _ => None,
    }
}

#[inline(always)]
fn untied(slot: &Opaque) -> Option<&FileState> {
    slot.get::<FileState>().filter(|file| file.tie.borrow().is_none())
}

/// `$/`, if it is one ASCII character.
#[inline(always)]
pub fn line_ending(runtime: &Runtime) -> Option<u8> {
    let Value::Str(separator) = peek::global_value(runtime, &runtime.globals.input_separator) else { return None };
    if let [ending @ ..0x80] = *separator.bytes() { Some(ending) } else { None }
}

/// Makes `line` the next, if all of that is in the buffer of the handle that was last read.
#[inline(always)]
pub fn read_line(runtime: &Runtime, handle: &Value, line: &mut Str) -> bool {
    let mut read = || {
        let is_last_read = |slot: &&Opaque| runtime.io.last_read.as_ref().is_some_and(|last| last.is(slot));
        let file = untied(peek::global_io(runtime, glob_of(handle)?).filter(is_last_read)?)?;
        let mut channel = file.channel.try_borrow_mut().ok()?;
        let channel = channel.as_mut().filter(|channel| channel.has_given_record)?;
        let (unread, is_wide) = (channel.stream.unread(), channel.is_wide());
        let record = &unread[..=memchr::memchr(line_ending(runtime)?, unread)?];
        let length =
            (channel.mode.reads() && (!is_wide || std::str::from_utf8(record).is_ok())).then_some(record.len())?;
        line.refill(channel.stream.consume(length), is_wide);
        file.lines.update(|lines| lines.wrapping_add(1));
        Some(())
    };
    read().is_some()
}

#[derive(Clone, Copy)]
pub enum Ending {
    /// `$\`
    RecordTerminator,
    Newline,
}

/// Prints strings and numbers, if they fit in what is left of a block.
#[inline(always)]
pub fn print<'a>(
    runtime: &Runtime,
    handle: Option<&Value>,
    items: impl Iterator<Item = &'a Value>,
    ending: Ending,
) -> bool {
    let print = || {
        let glob = handle.map_or(Some(&runtime.io.selected), glob_of)?;
        let file = untied(peek::global_io(runtime, glob)?).filter(|file| !file.flushes.get())?;
        let mut channel = file.channel.try_borrow_mut().ok()?;
        let channel = channel.as_mut().filter(|channel| channel.mode.writes() && channel.stream.failure.is_none())?;
        let is_wide = channel.is_wide();
        channel.stream.put_within_block(|block| {
            for (index, item) in items.enumerate() {
                if index > 0 {
                    put_setting(block, peek::global_value(runtime, &runtime.io.field_separator), is_wide)?;
                }
                put(block, item, is_wide)?;
            }
            match ending {
                Ending::RecordTerminator => {
                    put_setting(block, peek::global_value(runtime, &runtime.io.record_terminator), is_wide)
                }
                Ending::Newline => block.put(b"\n"),
            }
        })
    };
    print().is_some()
}

#[inline(always)]
fn put_setting(block: &mut Block, setting: &Value, is_wide: bool) -> Option<()> {
    match setting {
        Value::Undef => Some(()),
        setting => put(block, setting, is_wide),
    }
}

#[inline(always)]
fn put(block: &mut Block, item: &Value, is_wide: bool) -> Option<()> {
    match item {
        Value::Str(text) if output::is_written_as_stored(text, is_wide) => block.put(text.bytes()),
        Value::Float(_) if locale::has_own_point() => None,
        Value::Int(_) | Value::Float(_) => put_number(block, item),
        _ => None,
    }
}

#[inline(never)]
fn put_number(block: &mut Block, number: &Value) -> Option<()> {
    match number {
        Value::Int(integer) => block.put(itoa::Buffer::new().format(*integer).as_bytes()),
        _ => block.put(convert::plain_text(number).bytes()),
    }
}
