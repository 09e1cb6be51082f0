//! `String#unpack`.

use num_bigint::{BigInt, Sign};

use super::{Count, Directive, Kind, Layout, Template, text_encodings};
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, raise};
use crate::value::ruby::{Encoded, Encoding};
use crate::value::{Value, utf8};

struct Unpacker<'a, 'r> {
    ruby: &'a mut Ruby<'r>,
    bytes: &'a [u8],
    position: usize,
    items: Vec<Value>,
}

/// It stops once it has `most` items.
pub fn unpack(ruby: &mut Ruby, template: &[u8], bytes: &[u8], position: usize, most: usize) -> Flow<Vec<Value>> {
    let (mut template, mut unpacker) = (Template::new(template), Unpacker { ruby, bytes, position, items: Vec::new() });
    while unpacker.items.len() < most
        && let Some(directive) = template.next(unpacker.ruby)?
    {
        unpacker.read(&directive, &template)?;
    }
    Ok(unpacker.items)
}

impl<'a> Unpacker<'a, '_> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// As many of `count` bytes as there are.
    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken = &self.rest()[..count.min(self.rest().len())];
        self.position += taken.len();
        taken
    }

    fn give(&mut self, bytes: &[u8], encoding: Encoding) {
        self.items.push(Encoded::new(bytes, encoding).into_value());
    }

    fn read(&mut self, directive: &Directive, template: &Template) -> Flow<()> {
        let (Directive { letter, count, layout }, left) = (*directive, self.rest().len());
        match letter {
            _ if let Some(layout) = layout => self.numbers(layout, count)?,
            b'U' => self.repeat(count, Self::character)?,
            b'w' => self.repeat(count, |unpacker| Ok(unpacker.compressed()))?,
            b'a' | b'A' | b'Z' => self.text(letter, count),
            b'b' | b'B' | b'h' | b'H' => self.digits(letter, count),
            b'm' | b'M' | b'u' => self.decode_text(letter, count)?,
            b'x' => self.move_to(self.position.checked_add(count.or_all(left)), letter)?,
            b'X' => self.move_to(self.position.checked_sub(count.or_all(left)), letter)?,
            b'@' => self.move_to(Some(if count == Count::Absent { 0 } else { count.or_all(left) }), letter)?,
            _ => template.refuse(self.ruby, "unpack", letter)?,
        }
        Ok(())
    }

    fn move_to(&mut self, position: Option<usize>, letter: u8) -> Flow<()> {
        let Some(position) = position.filter(|position| *position <= self.bytes.len()) else {
            raise!(self.ruby, Argument, "{} outside of string", char::from(letter))
        };
        self.position = position;
        Ok(())
    }

    /// Each that the string is too short for is `nil`.
    fn numbers(&mut self, Layout { kind, size, is_big_endian }: Layout, count: Count) -> Flow<()> {
        let available = self.rest().len() / size;
        let count = self.ruby.check_size(count.or_all(available), size_of::<Value>())?;
        for bytes in self.take(count.min(available) * size).chunks(size) {
            let shifted_in = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
            let bits = if is_big_endian { bytes.iter().fold(0, shifted_in) } else { bytes.iter().rfold(0, shifted_in) };
            self.items.push(match (kind, 64 - 8 * size) {
                (Kind::Float, 0) => f64::from_bits(bits).into(),
                (Kind::Float, _) => f64::from(f32::from_bits(bits as u32)).into(),
                (Kind::Signed, unused) => Value::Int((bits << unused) as i64 >> unused),
                (Kind::Unsigned, _) => i64::try_from(bits).map_or_else(|_| BigInt::from(bits).into(), Value::Int),
            });
        }
        self.items.extend(std::iter::repeat_n(Value::Undef, count.saturating_sub(available)));
        Ok(())
    }

    fn repeat(&mut self, count: Count, read: fn(&mut Self) -> Flow<Option<Value>>) -> Flow<()> {
        for _ in 0..count.or_all(usize::MAX) {
            let Some(item) = read(self)? else { break };
            self.items.push(item);
        }
        Ok(())
    }

    fn character(&mut self) -> Flow<Option<Value>> {
        let width = match self.rest().first().map(|lead| lead.leading_ones() as usize) {
            None => return Ok(None),
            Some(1 | 7..) => raise!(self.ruby, Argument, "malformed UTF-8 character"),
            Some(ones) => ones.max(1),
        };
        let bytes = self.take(width);
        if bytes.len() < width {
            raise!(
                self.ruby,
                Argument,
                "malformed UTF-8 character (expected {width} bytes, given {} bytes)",
                bytes.len()
            );
        }
        if !bytes[1..].iter().all(|byte| utf8::is_continuation(*byte)) {
            raise!(self.ruby, Argument, "malformed UTF-8 character");
        }
        let lead = u32::from(bytes[0]) & if width == 1 { 0x7F } else { 0x7F >> width };
        let code = bytes[1..].iter().fold(lead, |code, byte| code << 6 | u32::from(byte & 0x3F));
        if utf8::encode(code).len() < width {
            raise!(self.ruby, Argument, "redundant UTF-8 sequence");
        }
        Ok(Some(code.into()))
    }

    fn compressed(&mut self) -> Option<Value> {
        let bytes = self.take(self.rest().iter().position(u8::is_ascii)? + 1);
        BigInt::from_radix_be(Sign::Plus, &bytes.iter().map(|byte| byte & 0x7F).collect::<Vec<_>>(), 128)
            .map(Value::from)
    }

    fn text(&mut self, letter: u8, count: Count) {
        let terminated = if letter == b'Z' { memchr::memchr(0, self.rest()).map(|end| end + 1) } else { None };
        let field = self.take(count.or_all(terminated.unwrap_or(usize::MAX)));
        let end = match letter {
            b'A' => field.iter().rposition(|byte| !b" \0".contains(byte)).map_or(0, |last| last + 1),
            b'Z' => memchr::memchr(0, field).unwrap_or(field.len()),
            _ => field.len(),
        };
        self.give(&field[..end], Encoding::BINARY);
    }

    fn digits(&mut self, letter: u8, count: Count) {
        let (width, count) = (if letter.eq_ignore_ascii_case(&b'b') { 1 } else { 4 }, count.or_all(usize::MAX));
        let shift = |index: usize| if letter.is_ascii_uppercase() { 8 - width * (index + 1) } else { width * index };
        let digit =
            |byte: u8, index: usize| b"0123456789abcdef"[usize::from(byte >> shift(index)) & ((1 << width) - 1)];
        let digits = self
            .take(count.div_ceil(8 / width))
            .iter()
            .flat_map(|byte| (0..8 / width).map(|index| digit(*byte, index)));
        self.give(&digits.take(count).collect::<Vec<_>>(), Encoding::US_ASCII);
    }

    fn decode_text(&mut self, letter: u8, count: Count) -> Flow<()> {
        let text = self.take(usize::MAX);
        let bytes = match (letter, count) {
            (b'm', Count::Exactly(0)) => match text_encodings::decode_strict_base64(text) {
                Some(bytes) => bytes,
                None => raise!(self.ruby, Argument, "invalid base64"),
            },
            (b'm', _) => text_encodings::decode_base64(text),
            (b'u', _) => text_encodings::decode_uu(text),
            _ => text_encodings::decode_printable(text),
        };
        self.give(&bytes, if letter == b'M' && bytes.is_ascii() { Encoding::US_ASCII } else { Encoding::BINARY });
        Ok(())
    }
}
