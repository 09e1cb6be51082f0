//! Writing to an `IO`.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use super::modes::{self, Mode};
use super::{Port, control, descriptor};
use crate::library::ruby::printing::{print, puts};
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, methods};
use crate::runtime::stream::{Buffering, Stream};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, sym};

/// The stream moves what a pipe has not taken to the front of its buffer, so it is given no more than this at once.
const CHUNK: usize = 1 << 16;

methods! { WRITING = |ruby, port: &Port, call|
    "write" (items: &[Value]) => {
        let mut total = 0;
        for item in items {
            let text = ruby.displayed(item)?;
            total += port.write(ruby, text)?;
        }
        total
    };
    "puts" (items: &[Value]) => puts(ruby, call.receiver, items)?;
    "print" (items: &[Value]) => print(ruby, call.receiver, items)?;
    "flush" () => port.for_writing(|port| port.flush(ruby)).map(|()| call.receiver)?;
    "sync" () => port.for_writing(|port| port.using(ruby, |stream| Ok(stream.buffering == Buffering::None)))?;
    "sync=" (is_on: &Value) => port.for_writing(|port| port.using(ruby, |stream| {
        stream.buffering = if is_on.is_truthy() { Buffering::None } else { Buffering::Block };
        stream.flush()
    }))?;
    "fsync fdatasync" () => port.for_writing(|port| {
        port.using(ruby, |stream| stream.flush().and_then(|()| descriptor(stream)?.file().sync_all()))
    }).map(|()| 0)?;
    "syswrite" (item: &Value) => {
        let text = ruby.displayed(item).and_then(|text| port.encoded_for_output(ruby, text))?;
        port.for_writing(|port| {
            port.check(ruby, Mode::WRITABLE)?;
            port.flush(ruby)?;
            port.using(ruby, |stream| write_once(stream, text.bytes()))
        })?
    };
    // Gives false if it would have to wait.
    "__write_now" (item: &Value) => {
        let text = ruby.displayed(item)?;
        port.for_writing(|port| {
            port.check(ruby, Mode::WRITABLE)?;
            port.flush(ruby)?;
            control::set_blocking(port.number(ruby)?, control::Blocking::Never);
            port.using(ruby, |stream| match write_once(stream, text.bytes()) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(Value::False),
                outcome => outcome.map(Outcome::into_value),
            })
        })?
    };
    "pwrite" (item: &Value, offset: i64) => {
        let text = ruby.displayed(item)?;
        port.check(ruby, Mode::WRITABLE)?;
        port.flush(ruby)?;
        port.using(ruby, |stream| descriptor(stream)?.file().write_at(text.bytes(), offset as u64))?
    };
}

fn write_once(stream: &mut Stream, bytes: &[u8]) -> io::Result<usize> {
    stream.give_back_input();
    descriptor(stream)?.file().write(bytes)
}

impl Port {
    #[inline]
    pub(super) fn for_writing<R>(&self, action: impl FnOnce(&Port) -> R) -> R {
        let writer: Option<Rc<Port>> = self.writer.borrow().clone();
        action(writer.as_deref().unwrap_or(self))
    }

    #[inline]
    fn encoded_for_output(&self, ruby: &mut Ruby, text: Encoded) -> Flow<Encoded> {
        let target = self.encodings.get().external.filter(|external| *external != Encoding::BINARY);
        let is_right_already =
            |target: Encoding| target == text.encoding() || target.is_ascii_compatible() && text.is_ascii();
        if self.conversion.borrow().is_nil() && target.is_none_or(is_right_already) {
            return Ok(text);
        }
        let (mut options, target) = (self.conversion.borrow().clone(), target.unwrap_or(text.encoding()));
        if self.mode.get().contains(Mode::TEXT) && !options.is_nil() {
            options = ruby.send(&options, sym!("except"), &[sym!("universal_newline").into()])?;
        }
        modes::convert(ruby, text, target, &options)
    }

    /// Returns how many bytes that came to.
    #[inline]
    pub fn write(&self, ruby: &mut Ruby, text: Encoded) -> Flow<usize> {
        if text.is_empty() {
            return Ok(0);
        }
        let text = self.encoded_for_output(ruby, text)?;
        self.for_writing(|port| {
            port.check(ruby, Mode::WRITABLE)?;
            text.bytes().chunks(CHUNK).try_for_each(|mut chunk| {
                port.using(ruby, |stream| {
                    stream.put(std::mem::take(&mut chunk));
                    // A terminal shows a prompt that has no newline.
                    if stream.buffering == Buffering::Line { stream.flush() } else { stream.settle() }
                })
            })
        })?;
        Ok(text.len())
    }
}
