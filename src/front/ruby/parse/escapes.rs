//! The escapes that stand for characters, in strings and in `?a`.

use super::Parser;
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::Node;
use crate::value::ruby::{Encoded, Encoding, Scan};

/// The text of a literal, as it is being read.
#[derive(Default)]
pub(super) struct Literal {
    pub bytes: Vec<u8>,
    /// An escape has named a character of Unicode beyond ASCII.
    has_unicode: bool,
    /// The source itself has bytes that are not of its encoding.
    is_misencoded: bool,
}

impl Parser<'_> {
    /// Reads up to `most` digits.
    fn digits(&mut self, radix: u32, most: usize) -> Parsed<u32> {
        let digits: Vec<u32> =
            (0..most).map_while(|offset| char::from(self.byte_at(offset)?).to_digit(radix)).collect();
        self.source.position += digits.len();
        digits
            .into_iter()
            .reduce(|number, digit| number * radix + digit)
            .map_or_else(|| self.fail("invalid escape sequence"), Ok)
    }

    fn code_point(&mut self, digits: std::ops::RangeInclusive<usize>, text: &mut Literal) -> Parsed<()> {
        let start = self.source.position;
        let code = self.digits(16, *digits.end())?;
        let character = match char::from_u32(code) {
            Some(character) if digits.contains(&(self.source.position - start)) => character,
            _ => return self.fail("invalid Unicode escape sequence"),
        };
        text.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
        text.has_unicode |= !character.is_ascii();
        Ok(())
    }

    /// The escape that starts with a backslash and `byte`.
    pub(super) fn escape(&mut self, byte: u8, text: &mut Literal) -> Parsed<()> {
        match byte {
            b'\n' => {}
            b'x' => text.bytes.push(self.digits(16, 2)? as u8),
            b'0'..=b'7' => {
                self.source.position -= 1;
                text.bytes.push(self.digits(8, 3)? as u8);
            }
            b'u' if self.byte_at(0) == Some(b'{') && self.eat("{") => {
                while !self.eat("}") {
                    self.code_point(1..=6, text)?;
                    if self.byte_at(0).is_some_and(|next| next.is_ascii_hexdigit()) {
                        return self.fail("invalid Unicode escape sequence; maximum length is 6 digits");
                    }
                }
            }
            b'u' => self.code_point(4..=4, text)?,
            b'c' | b'C' | b'M' => {
                if byte != b'c' && self.next_byte()? != b'-' {
                    return self.fail("Invalid escape character syntax");
                }
                self.nested(|parser| parser.one_character(text))?;
                if let Some(last) = text.bytes.last_mut() {
                    *last = if byte == b'M' { *last | 0x80 } else { control(*last) };
                }
            }
            0x80.. => self.raw_character(text),
            _ => text.bytes.push(named_control(byte)),
        }
        Ok(())
    }

    /// Adds the character whose first byte has just been read. Its other bytes may look like delimiters.
    pub(super) fn raw_character(&mut self, text: &mut Literal) {
        let rest = &self.source.text()[self.source.position - 1..];
        let width = self.encoding.width(rest);
        text.is_misencoded |= !matches!(self.encoding.scan(rest), Scan::Valid(_));
        text.bytes.extend(&rest[..width]);
        self.source.position += width - 1;
    }

    fn one_character(&mut self, text: &mut Literal) -> Parsed<()> {
        match self.next_byte()? {
            b'\\' => self.next_byte().and_then(|byte| self.escape(byte, text)),
            _ => {
                self.raw_character(text);
                Ok(())
            }
        }
    }

    /// `?a`
    pub(super) fn character(&mut self, start: usize) -> Parsed<Node> {
        let mut text = Literal::default();
        self.one_character(&mut text)?;
        Ok(self.literal_node(start, text).unwrap_or_else(|| self.string_node(start, b"")))
    }

    /// Gives nothing for empty text.
    pub(super) fn literal_node(&self, start: usize, text: Literal) -> Option<Node> {
        let encoding = match self.encoding {
            _ if text.has_unicode => Encoding::UTF_8,
            // A script that was saved as Latin-1, and does not say so, still runs.
            Encoding::UTF_8 if text.is_misencoded => Encoding::LATIN_1,
            Encoding::US_ASCII if !text.bytes.is_ascii() => Encoding::BINARY,
            encoding => encoding,
        };
        (!text.bytes.is_empty()).then(|| self.text_node(start, Encoded::new(text.bytes, encoding)))
    }
}

/// What `\n` and its like stand for. Any other letter stands for itself.
fn named_control(letter: u8) -> u8 {
    b"ntrsabefv".iter().position(|known| *known == letter).map_or(letter, |index| b"\n\t\r \x07\x08\x1b\x0c\x0b"[index])
}

/// `\C-a`
fn control(plain: u8) -> u8 {
    if plain == b'?' { 0x7f } else { plain & 0x9f }
}
