//! `StringIO`: reading and writing a string at a position.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::library::ruby::io::lines::{InputState, LineRule};
use crate::library::ruby::io::modes::{self, Mode, Opening, Options};
use crate::library::ruby::io::reading::{Buffer, length_of, low_byte, mark_in};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Receiver, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Object, Text, sym};

/// A copy of a `StringIO` shares this, but is closed on its own.
#[derive(Default)]
struct Content {
    string: RefCell<Option<Text>>,
    position: Cell<usize>,
    lines: Cell<i64>,
    /// If it is not that of the string.
    encoding: Cell<Option<Encoding>>,
    /// The mode before anything was closed.
    opened_as: Cell<Mode>,
}

struct StringIo<'a> {
    object: &'a Object,
    content: &'a Content,
}

impl<'a> Receiver<'a> for StringIo<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        let object = value.holder()?;
        Some(StringIo { object, content: object.payload.get_or_init(|| Rc::new(Content::default())).downcast_ref()? })
    }
}

methods! { STRING_IO = |ruby, io: StringIo, call|
    "__open" (string: &Value, mode: &Value, options: &Value) => {
        let options = Options::of(ruby, options)?;
        let opening = Opening::parse(ruby, mode, &options)?;
        io.open(ruby, string, &opening)?
    };
    "string" () => io.content.string.borrow().clone();
    "string=" (string: &Value) => {
        let opening = Opening::parse(ruby, Value::UNDEF, &Options::default())?;
        io.open(ruby, string, &opening).map(|()| string)?
    };
    "pos tell" () => io.content.position.get();
    "pos=" (position: i64) => io.move_to(ruby, Some(position)).map(|()| position)?;
    "seek" (offset: i64, origin: Option<i64>) => {
        if !io.mode().intersects(Mode::READABLE | Mode::WRITABLE) {
            raise!(ruby, Io, "closed stream");
        }
        let origins = [0, io.content.position.get(), io.bytes().len()];
        let origin = usize::try_from(origin.unwrap_or(0)).ok().and_then(|origin| origins.get(origin));
        io.move_to(ruby, origin.and_then(|origin| offset.checked_add(*origin as i64))).map(|()| 0)?
    };
    "lineno" () => io.content.lines.get();
    "lineno=" (count: i64) => io.content.lines.set(count);
    "size length" () => io.bytes().len();
    "eof? eof" () => io.readable(ruby)?.len() <= io.content.position.get();
    "closed_read?" () => !io.mode().contains(Mode::READABLE);
    "closed_write?" () => !io.mode().contains(Mode::WRITABLE);
    "close" () => io.set_mode(io.mode() - Mode::READABLE - Mode::WRITABLE);
    "close_read" () => io.close(ruby, Mode::READABLE, "reading")?;
    "close_write" () => io.close(ruby, Mode::WRITABLE, "writing")?;
    "external_encoding" () => ruby.encoding_object(io.encoding())?;
    "__set_encoding" (encoding: Encoding) => {
        io.content.encoding.set(Some(encoding));
        io.writable_string().inspect(|string| string.relabel(encoding));
    };
    "set_encoding_by_bom" () => {
        let found = if io.mode().contains(Mode::READABLE) { io.follow_mark() } else { None };
        found.map(|encoding| ruby.encoding_object(encoding)).transpose()?
    };
    "write" (items: &[Value]) => items.iter().map(|item| ruby.displayed(item).and_then(|text| io.write(ruby, text))).sum::<Flow<usize>>()?;
    "truncate" (length: i64) => {
        let string = io.writable(ruby)?;
        let Ok(length) = usize::try_from(length) else { return Err(ruby.system_error(&nix::Error::EINVAL.into(), "negative length")) };
        pad(ruby, &string, length)?;
        string.splice(length..string.byte_count(), b"");
        0
    };
    "read" (length: Option<&Value>, buffer: Option<&Value>) => {
        let (whole, buffer) = (io.readable(ruby)?, Buffer::of(ruby, buffer)?);
        match length.filter(|length| !length.is_nil()).map(|length| length_of(ruby, length)).transpose()? {
            None => buffer.holding(io.take(&whole, usize::MAX)),
            Some(length) => {
                let bytes = io.take(&whole, length);
                let is_at_end = bytes.is_empty() && length > 0;
                let filled = buffer.filled(bytes);
                if is_at_end { Value::Undef } else { filled }
            }
        }
    };
    "getc" () => {
        let whole = io.readable(ruby)?;
        whole.character_at(io.content.position.get()).map(|character| io.take(&whole, character.span.len()))
    };
    "getbyte" () => io.take(&io.readable(ruby)?, 1).bytes().first().map(|byte| i64::from(*byte));
    "gets" (arguments: &[Value]) => {
        let line = rule(ruby, call).and_then(|rule| io.read_line(ruby, rule))?.into_value();
        crate::library::ruby::special_variables::set_last_line(ruby, &line);
        line
    };
    "__line" (arguments: &[Value]) => {
        let rule = rule(ruby, call)?;
        if rule.limit == Some(0) {
            raise!(ruby, Argument, "invalid limit: 0 for each_line");
        }
        io.read_line(ruby, rule)?
    };
    "ungetc" (given: &Value) => {
        let text = match given {
            Value::Undef => Encoded::ascii(""),
            Value::Int(code) => ruby.character(*code, io.encoding())?,
            _ => ruby.encoded(given).and_then(|text| io.converted(ruby, text))?,
        };
        io.push_back(ruby, text.bytes())?
    };
    "ungetbyte" (given: &Value) => {
        let bytes = match given {
            Value::Undef => Vec::new(),
            Value::Int(_) | Value::Big(_) => vec![low_byte(ruby, given)?],
            _ => ruby.string(given)?.bytes().to_vec(),
        };
        io.push_back(ruby, &bytes)?
    };
}

fn rule(ruby: &mut Ruby, call: &Call) -> Flow<LineRule> {
    let default = ruby.global("$/").get();
    LineRule::of(ruby, call, default)
}

/// Lengthens a string with zeros.
fn pad(ruby: &mut Ruby, string: &Text, length: usize) -> Flow<()> {
    let lacking = ruby.check_size(length, 1)?.saturating_sub(string.byte_count());
    if lacking > 0 {
        string.append_bytes(&vec![0; lacking]);
    }
    Ok(())
}

impl StringIo<'_> {
    fn mode(&self) -> Mode {
        let Some(Value::Int(bits)) = self.object.field(sym!("@__mode")) else { return Mode::empty() };
        Mode::from_bits_truncate(bits as u16)
    }

    fn set_mode(&self, mode: Mode) {
        self.object.put_field(sym!("@__mode"), i64::from(mode.bits()).into());
    }

    fn close(&self, ruby: &mut Ruby, side: Mode, activity: &str) -> Flow<()> {
        if !self.content.opened_as.get().contains(side) {
            raise!(ruby, Io, "closing non-duplex IO for {activity}");
        }
        self.set_mode(self.mode() - side);
        Ok(())
    }

    fn open(&self, ruby: &mut Ruby, string: &Value, opening: &Opening) -> Flow<()> {
        ruby.check_frozen(&self.object.clone().into())?;
        let string = if string.is_nil() { None } else { Some(ruby.text(string)?) };
        let is_frozen = string.clone().is_some_and(|string| Value::from(string).is_frozen());
        let mode = match opening.flags {
            None if is_frozen => opening.mode,
            None => opening.mode | Mode::WRITABLE,
            Some(_) if is_frozen && opening.mode.contains(Mode::WRITABLE) => {
                return Err(ruby.system_error(&nix::Error::EACCES.into(), ""));
            }
            Some(_) => opening.mode,
        };
        if let Some(string) = &string
            && opening.flags.is_some_and(|flags| flags & libc::O_TRUNC != 0)
        {
            ruby.check_frozen(&string.clone().into())?;
            string.splice(0..string.byte_count(), b"");
        }
        self.set_mode(mode);
        self.content.opened_as.set(mode);
        self.content.string.replace(string);
        self.content.position.set(0);
        self.content.lines.set(0);
        // The default encodings are those of files.
        self.content.encoding.set(opening.encodings.external.filter(|_| opening.names_encoding));
        if mode.contains(Mode::READS_MARK) {
            self.follow_mark();
        }
        Ok(())
    }

    fn follow_mark(&self) -> Option<Encoding> {
        if self.content.position.get() > 0 {
            return None;
        }
        let (length, encoding) = mark_in(self.bytes().bytes())?;
        self.content.position.set(length);
        self.content.encoding.set(Some(encoding));
        Some(encoding)
    }

    fn move_to(&self, ruby: &mut Ruby, position: Option<i64>) -> Flow<()> {
        let position = position.and_then(|position| usize::try_from(position).ok());
        let Some(position) = position else { return Err(ruby.system_error(&nix::Error::EINVAL.into(), "")) };
        self.content.position.set(position);
        Ok(())
    }

    fn encoding(&self) -> Encoding {
        let own = || self.content.string.borrow().as_ref().map_or(Encoding::BINARY, Text::encoding);
        self.content.encoding.get().unwrap_or_else(own)
    }

    fn bytes(&self) -> Encoded {
        self.content.string.borrow().as_ref().map_or_else(|| Encoded::ascii(""), Text::encoded)
    }

    /// The whole string, whose own encoding may not be the one to read it in.
    fn readable(&self, ruby: &mut Ruby) -> Flow<Encoded> {
        if !self.mode().contains(Mode::READABLE) {
            raise!(ruby, Io, "not opened for reading");
        }
        Ok(self.bytes())
    }

    fn writable_string(&self) -> Option<Text> {
        let string = self.content.string.borrow().clone()?;
        (self.mode().contains(Mode::WRITABLE) && !Value::from(string.clone()).is_frozen()).then_some(string)
    }

    fn writable(&self, ruby: &mut Ruby) -> Flow<Text> {
        ruby.check_frozen(&self.object.clone().into())?;
        match self.writable_string() {
            Some(string) => Ok(string),
            None if !self.mode().contains(Mode::WRITABLE) => raise!(ruby, Io, "not opened for writing"),
            // One with no string discards what is written.
            None if self.content.string.borrow().is_none() => Ok(Text::utf8("")),
            None => raise!(ruby, Io, "not modifiable string"),
        }
    }

    fn rest_of<'a>(&self, whole: &'a Encoded) -> &'a [u8] {
        whole.bytes().get(self.content.position.get()..).unwrap_or_default()
    }

    fn take(&self, whole: &Encoded, most: usize) -> Encoded {
        let rest = self.rest_of(whole);
        let taken = &rest[..rest.len().min(most)];
        self.content.position.update(|position| position + taken.len());
        Encoded::new(taken, self.encoding())
    }

    fn skip_empty_lines(&self, whole: &Encoded) {
        let count = self.rest_of(whole).iter().take_while(|byte| **byte == b'\n').count();
        self.content.position.update(|position| position + count);
    }

    fn read_line(&self, ruby: &mut Ruby, rule: LineRule) -> Flow<Option<Encoded>> {
        let (whole, encoding) = (self.readable(ruby)?, self.encoding());
        let rule = rule.for_input_in(ruby, encoding, || false)?;
        if rule.is_for_paragraphs {
            self.skip_empty_lines(&whole);
        }
        let (start, rest) = (self.content.position.get(), self.rest_of(&whole));
        let found = rule.cut(rest, encoding, InputState::Ended, &mut 0).filter(|line| line.length > 0);
        let Some(line) = found else { return Ok((rule.limit == Some(0)).then(|| Encoded::new("", encoding))) };
        self.content.position.set(start + line.length);
        self.content.lines.update(|count| count + 1);
        if !rule.is_for_paragraphs || !rest[..line.length].ends_with(b"\n\n") {
            return Ok(Some(Encoded::new(&rest[..line.kept], encoding)));
        }
        // Unlike a file, a string keeps all the empty lines that end a paragraph.
        self.skip_empty_lines(&whole);
        let kept = if rule.chomps { line.kept } else { self.content.position.get() - start };
        Ok(Some(Encoded::new(&rest[..kept], encoding)))
    }

    fn converted(&self, ruby: &mut Ruby, text: Encoded) -> Flow<Encoded> {
        let (own, other) = (self.encoding(), text.encoding());
        let is_raw = |encoding| matches!(encoding, Encoding::BINARY | Encoding::US_ASCII);
        if own == other || is_raw(own) || other == Encoding::BINARY || own.is_ascii_compatible() && text.is_ascii() {
            return Ok(text);
        }
        modes::convert(ruby, text, own, Value::UNDEF)
    }

    fn write(&self, ruby: &mut Ruby, text: Encoded) -> Flow<usize> {
        let (string, text) = (self.writable(ruby)?, self.converted(ruby, text)?);
        if text.is_empty() {
            return Ok(0);
        }
        let start = if self.mode().contains(Mode::APPENDS) { string.byte_count() } else { self.content.position.get() };
        pad(ruby, &string, start)?;
        if start < string.byte_count() {
            string.splice(start..string.byte_count().min(start + text.len()), text.bytes());
        } else if string.encoding() != Encoding::US_ASCII || string.append(&text).is_err() {
            string.append_bytes(text.bytes());
        }
        self.content.position.set(start + text.len());
        Ok(text.len())
    }

    /// The bytes replace those before the position, and the string grows at its start if there are too few.
    fn push_back(&self, ruby: &mut Ruby, bytes: &[u8]) -> Flow<()> {
        self.readable(ruby)?;
        let Some(string) = self.content.string.borrow().clone() else { return Ok(()) };
        if Value::from(string.clone()).is_frozen() {
            raise!(ruby, Io, "not modifiable string");
        }
        if !bytes.is_empty() {
            let end = self.content.position.get();
            pad(ruby, &string, end)?;
            self.content.position.set(end.saturating_sub(bytes.len()));
            string.splice(self.content.position.get()..end, bytes);
        }
        Ok(())
    }
}
