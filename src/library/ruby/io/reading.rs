//! Reading from an `IO`.

use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use nix::poll::PollFlags;

use super::lines::{InputState, LineRule};
use super::modes::{self, Mode};
use super::{Port, control, descriptor};
use crate::library::ruby::threads;
use crate::runtime::ruby::{Call, Global, Outcome, Ruby, methods, raise};
use crate::runtime::stream::Stream;
use crate::runtime::{Flow, Unwind, process};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Scan, Text};

methods! { READING = |ruby, port: &Port, call|
    "gets" (arguments: &[Value]) => {
        let line = port.rule(ruby, call).and_then(|rule| port.read_line(ruby, &rule))?.into_value();
        crate::library::ruby::special_variables::set_last_line(ruby, &line);
        line
    };
    // The line for an iterator, which leaves `$_` alone and cannot do with empty lines.
    "__line" (arguments: &[Value]) => port.walking_rule(ruby, call, "each_line").and_then(|rule| port.read_line(ruby, &rule))?;
    "readlines" (arguments: &[Value]) => {
        let rule = port.walking_rule(ruby, call, "readlines")?;
        std::iter::from_fn(|| port.read_line(ruby, &rule).transpose()).collect::<Flow<Vec<_>>>()?
    };
    "read" (length: Option<&Value>, buffer: Option<&Value>) => {
        let length = length.filter(|length| !length.is_nil()).map(|length| length_of(ruby, length)).transpose()?;
        let buffer = Buffer::of(ruby, buffer)?;
        match length {
            None => port.read_all(ruby).map(|text| buffer.holding(text))?,
            Some(length) => {
                let bytes = port.read_bytes(ruby, length, length)?;
                let is_at_end = bytes.is_empty() && length > 0;
                let filled = buffer.filled(bytes);
                if is_at_end { Value::Undef } else { filled }
            }
        }
    };
    "readpartial" (length: &Value, buffer: Option<&Value>) => {
        let (length, buffer) = (length_of(ruby, length)?, Buffer::of(ruby, buffer)?);
        let bytes = port.read_available(ruby, length)?;
        buffer.filled_unless_at_end(ruby, bytes, length)?
    };
    "sysread" (length: &Value, buffer: Option<&Value>) => {
        let (length, buffer) = (length_of(ruby, length)?, Buffer::of(ruby, buffer)?);
        port.check(ruby, Mode::READABLE)?;
        if length == 0 {
            return Ok(buffer.0.map_or_else(|| Encoded::new("", Encoding::BINARY).into_value(), Value::from));
        }
        if port.has_unread(ruby)? {
            raise!(ruby, Io, "sysread for buffered IO");
        }
        let bytes = port.read_available(ruby, length)?;
        buffer.filled_unless_at_end(ruby, bytes, length)?
    };
    // Gives false if it would have to wait.
    "__read_now" (length: &Value, buffer: &Value) => {
        let (length, buffer) = (length_of(ruby, length)?, Buffer::of(ruby, Some(buffer))?);
        port.check(ruby, Mode::READABLE)?;
        if length > 0 && !port.has_unread(ruby)? && !port.is_ready(ruby)? {
            control::set_blocking(port.number(ruby)?, control::Blocking::Never);
            return Ok(Value::False);
        }
        let bytes = port.read_available(ruby, length)?;
        let is_at_end = bytes.is_empty() && length > 0;
        let filled = buffer.filled(bytes);
        if is_at_end { Value::Undef } else { filled }
    };
    "pread" (length: i64, offset: i64, buffer: Option<&Value>) => {
        let Ok(length) = usize::try_from(length) else { raise!(ruby, Argument, "negative string size (or size too big)") };
        let (mut bytes, buffer) = (vec![0; ruby.check_size(length, 1)?], Buffer::of(ruby, buffer)?);
        port.check(ruby, Mode::READABLE)?;
        port.flush(ruby)?;
        let count = port.using(ruby, |stream| descriptor(stream)?.file().read_at(&mut bytes, offset as u64))?;
        buffer.filled_unless_at_end(ruby, Encoded::new(&bytes[..count], Encoding::BINARY), length)?
    };
    "getc" () => {
        let encoding = port.external(ruby);
        let character = port.reading(ruby, |stream, supply, _| match stream.unread() {
            [] => (supply == InputState::Ended).then_some(None),
            unread if supply == InputState::Continues && matches!(encoding.scan(unread), Scan::Truncated) => None,
            unread => Some(Some(Encoded::new(stream.consume(encoding.width(unread)), encoding))),
        })?;
        character.map(|character| port.decoded(ruby, character)).transpose()?
    };
    "getbyte" () => port.reading(ruby, |stream, supply, _| match stream.unread() {
        [] => (supply == InputState::Ended).then_some(None),
        _ => Some(Some(i64::from(stream.consume(1)[0]))),
    })?;
    "ungetbyte" (given: &Value) => {
        let bytes = match given {
            Value::Undef => Vec::new(),
            Value::Int(_) | Value::Big(_) => vec![low_byte(ruby, given)?],
            _ => ruby.string(given)?.bytes().to_vec(),
        };
        port.push_back(ruby, &bytes)?
    };
    "ungetc" (given: &Value) => {
        let (external, internal) = (port.external(ruby), port.encodings.get().internal);
        let text = match given {
            Value::Int(code) => ruby.character(*code, internal.unwrap_or(external))?,
            _ => ruby.encoded(given)?,
        };
        let text = if internal.is_some() { modes::convert(ruby, text, external, Value::UNDEF)? } else { text };
        port.push_back(ruby, text.bytes())?
    };
    "eof? eof" () => port.reading(ruby, |stream, supply, _| match stream.unread() {
        [] => (supply == InputState::Ended).then_some(true),
        _ => Some(false),
    })?;
    "lineno" () => port.check(ruby, Mode::READABLE).map(|()| port.lines.get())?;
    "lineno=" (count: i64) => {
        port.check(ruby, Mode::READABLE)?;
        if i32::try_from(count).is_err() {
            raise!(ruby, Range, "integer {count} too big to convert to 'int'");
        }
        port.lines.set(count)
    };
}

pub fn length_of(ruby: &mut Ruby, length: &Value) -> Flow<usize> {
    match ruby.integer(length)? {
        length @ ..0 => raise!(ruby, Argument, "negative length {length} given"),
        length => Ok(length as usize),
    }
}

pub fn low_byte(ruby: &mut Ruby, number: &Value) -> Flow<u8> {
    let byte = ruby.send(number, crate::value::ruby::sym!("&"), &[255.into()])?;
    Ok(ruby.integer(&byte)? as u8)
}

pub fn end_of_file(ruby: &mut Ruby) -> Unwind {
    ruby.error(crate::runtime::ruby::Error::EndOfFile, "end of file reached")
}

/// The string that a read is to go into, if the program gave one.
pub struct Buffer(Option<Text>);

impl Buffer {
    pub fn of(ruby: &mut Ruby, given: Option<&Value>) -> Flow<Buffer> {
        let Some(given) = given.filter(|given| !given.is_nil()) else { return Ok(Buffer(None)) };
        let text = ruby.text(given)?;
        ruby.check_frozen(&text.clone().into())?;
        Ok(Buffer(Some(text)))
    }

    pub fn holding(self, content: Encoded) -> Value {
        let Some(text) = self.0 else { return content.into_value() };
        text.replace(content);
        text.into()
    }

    /// As [`holding`](Self::holding), but the string keeps its encoding.
    pub fn filled(self, bytes: Encoded) -> Value {
        let encoding = self.0.as_ref().map_or(Encoding::BINARY, Text::encoding);
        self.holding(bytes.relabelled(encoding))
    }

    fn filled_unless_at_end(self, ruby: &mut Ruby, bytes: Encoded, wanted: usize) -> Flow<Value> {
        let is_at_end = bytes.is_empty() && wanted > 0;
        let filled = self.filled(bytes);
        if is_at_end { Err(end_of_file(ruby)) } else { Ok(filled) }
    }
}

impl Port {
    #[inline]
    pub(super) fn external(&self, ruby: &Ruby) -> Encoding {
        self.encodings.get().external.unwrap_or(ruby.encodings.external.get())
    }

    #[inline]
    fn line_globals(&self, ruby: &Ruby) -> &[&'static Global; 2] {
        self.line_globals.get_or_init(|| ["$/", "$."].map(|name| ruby.global(name)))
    }

    #[inline]
    fn rule(&self, ruby: &mut Ruby, call: &Call) -> Flow<LineRule> {
        let (default, encoding) = (self.line_globals(ruby)[0].get(), self.external(ruby));
        LineRule::of(ruby, call, default)?.for_input_in(ruby, encoding, || self.encodings.get().internal.is_some())
    }

    fn walking_rule(&self, ruby: &mut Ruby, call: &Call, method: &str) -> Flow<LineRule> {
        let rule = self.rule(ruby, call)?;
        if rule.limit == Some(0) {
            raise!(ruby, Argument, "invalid limit: 0 for {method}");
        }
        Ok(rule)
    }

    pub(super) fn has_unread(&self, ruby: &mut Ruby) -> Flow<bool> {
        self.using(ruby, |stream| Ok(!stream.unread().is_empty()))
    }

    /// Whether a read of the device would return at once.
    fn is_ready(&self, ruby: &mut Ruby) -> Flow<bool> {
        let number = self.using(ruby, |stream| Ok(stream.descriptor().map(|open| open.number())))?;
        Ok(number.is_none_or(|number| process::poll(&[(number, PollFlags::POLLIN)], Some(Duration::ZERO))[0]))
    }

    /// Calls `read`, which reads the device once. Other threads run until that would not block.
    fn read_device<R>(&self, ruby: &mut Ruby, read: impl FnMut(&mut Stream) -> io::Result<R>) -> Flow<R> {
        while threads::are_several(ruby) && !self.is_ready(ruby)? {
            self.wait_for(ruby, PollFlags::POLLIN)?;
        }
        self.persist(ruby, PollFlags::POLLIN, read)
    }

    /// Fetches input until `take` has enough. It can keep its progress through the unread bytes in its last argument.
    #[inline]
    pub(super) fn reading<R>(
        &self,
        ruby: &mut Ruby,
        mut take: impl FnMut(&mut Stream, InputState, &mut usize) -> Option<R>,
    ) -> Flow<R> {
        self.check(ruby, Mode::READABLE)?;
        let (mut supply, mut progress) = (InputState::Continues, 0);
        loop {
            if let Some(taken) = self.using(ruby, |stream| Ok(take(stream, supply, &mut progress)))? {
                self.reads.update(|count| count.wrapping_add(1));
                return Ok(taken);
            }
            let reads = self.reads.get();
            supply = if self.read_device(ruby, Stream::fetch)? { InputState::Continues } else { InputState::Ended };
            if self.reads.get() != reads {
                progress = 0;
            }
        }
    }

    #[inline]
    fn decoded(&self, ruby: &mut Ruby, text: Encoded) -> Flow<Encoded> {
        let Some(internal) = self.encodings.get().internal else { return Ok(text) };
        let options = self.conversion.borrow().clone();
        modes::convert(ruby, text, internal, &options)
    }

    fn read_all(&self, ruby: &mut Ruby) -> Flow<Encoded> {
        let (bytes, encoding) = (self.read_bytes(ruby, usize::MAX, usize::MAX)?, self.external(ruby));
        self.decoded(ruby, bytes.relabelled(encoding))
    }

    fn read_bytes(&self, ruby: &mut Ruby, fewest: usize, most: usize) -> Flow<Encoded> {
        self.reading(ruby, |stream, supply, _| {
            let count = stream.unread().len();
            (count >= fewest || supply == InputState::Ended)
                .then(|| Encoded::new(stream.consume(count.min(most)), Encoding::BINARY))
        })
    }

    /// What is buffered, or else what one read of the device gives, with nothing read ahead.
    fn read_available(&self, ruby: &mut Ruby, most: usize) -> Flow<Encoded> {
        const LARGEST_READ: usize = 1 << 24;
        self.check(ruby, Mode::READABLE)?;
        if most == 0 || self.using(ruby, |stream| Ok(!stream.unread().is_empty() || stream.descriptor().is_none()))? {
            return self.read_bytes(ruby, most.min(1), most);
        }
        self.flush(ruby)?;
        let mut bytes = vec![0; most.min(LARGEST_READ)];
        let count = self.read_device(ruby, |stream| descriptor(stream)?.file().read(&mut bytes))?;
        Ok(Encoded::new(&bytes[..count], Encoding::BINARY))
    }

    #[inline]
    fn read_line(&self, ruby: &mut Ruby, rule: &LineRule) -> Flow<Option<Encoded>> {
        let encoding = self.external(ruby);
        if rule.is_for_paragraphs {
            self.skip_empty_lines(ruby)?;
        }
        let (line, is_cut_short) = self.reading(ruby, |stream, supply, searched| {
            let line = rule.cut(stream.unread(), encoding, supply, searched)?;
            let bytes = stream.consume(line.length);
            let is_cut_short = rule.limit.is_some_and(|limit| line.length >= limit) && !bytes.ends_with(b"\n");
            let is_line = line.length > 0 || rule.limit == Some(0);
            Some((is_line.then(|| Encoded::new(&bytes[..line.kept], encoding)), is_cut_short))
        })?;
        let Some(line) = line else { return Ok(None) };
        if rule.is_for_paragraphs && !is_cut_short {
            self.skip_empty_lines(ruby)?;
        }
        if !is_cut_short {
            self.lines.update(|count| count + 1);
            self.line_globals(ruby)[1].set(self.lines.get().into());
        }
        self.decoded(ruby, line).map(Some)
    }

    fn skip_empty_lines(&self, ruby: &mut Ruby) -> Flow<()> {
        self.reading(ruby, |stream, supply, _| {
            stream.consume(stream.unread().iter().take_while(|byte| **byte == b'\n').count());
            (!stream.unread().is_empty() || supply == InputState::Ended).then_some(())
        })
    }

    fn push_back(&self, ruby: &mut Ruby, bytes: &[u8]) -> Flow<()> {
        self.check(ruby, Mode::READABLE)?;
        self.using(ruby, |stream| {
            stream.push_back(bytes);
            Ok(())
        })
    }

    /// Takes the encoding that a byte order mark at this point names, and drops the mark.
    pub(super) fn follow_mark(&self, ruby: &mut Ruby) -> Flow<Option<Encoding>> {
        let found = self.reading(ruby, |stream, supply, _| {
            let may_grow =
                MARKS.iter().any(|(mark, _)| mark.len() > stream.unread().len() && mark.starts_with(stream.unread()));
            if may_grow && supply == InputState::Continues {
                return None;
            }
            let found = mark_in(stream.unread());
            Some(found.inspect(|(length, _)| _ = stream.consume(*length)).map(|(_, encoding)| encoding))
        })?;
        if let Some(encoding) = found {
            let internal = self.encodings.get().internal;
            self.encodings.set(modes::Encodings::resolve(ruby, Some(encoding), internal.map(Some)));
        }
        Ok(found)
    }
}

const MARKS: [(&[u8], &str); 5] = [
    (b"\xEF\xBB\xBF", "UTF-8"),
    (b"\xFF\xFE\0\0", "UTF-32LE"),
    (b"\xFF\xFE", "UTF-16LE"),
    (b"\xFE\xFF", "UTF-16BE"),
    (b"\0\0\xFE\xFF", "UTF-32BE"),
];

/// The length of the byte order mark that `input` starts with, and the encoding that it names.
pub fn mark_in(input: &[u8]) -> Option<(usize, Encoding)> {
    let (mark, name) = MARKS.iter().find(|(mark, _)| input.starts_with(mark))?;
    Some((mark.len(), Encoding::named(name.as_bytes())?))
}
