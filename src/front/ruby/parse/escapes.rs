//! The escapes that stand for characters, in strings and in `?a`.

use super::Parser;
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::Node;
use crate::value::utf8;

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

    fn code_point(&mut self, most: usize, text: &mut Vec<u8>) -> Parsed<()> {
        let Some(character) = char::from_u32(self.digits(16, most)?) else {
            return self.fail("invalid Unicode codepoint");
        };
        text.extend(character.to_string().bytes());
        Ok(())
    }

    /// The escape that starts with a backslash and `byte`.
    pub(super) fn escape(&mut self, byte: u8, text: &mut Vec<u8>) -> Parsed<()> {
        match byte {
            b'\n' => {}
            b'x' => text.push(self.digits(16, 2)? as u8),
            b'0'..=b'7' => {
                self.source.position -= 1;
                text.push(self.digits(8, 3)? as u8);
            }
            b'u' if self.byte_at(0) == Some(b'{') && self.eat("{") => {
                while !self.eat("}") {
                    self.code_point(6, text)?;
                }
            }
            b'u' => self.code_point(4, text)?,
            b'c' | b'C' | b'M' => {
                self.source.position += usize::from(byte != b'c' && self.byte_at(0) == Some(b'-'));
                self.nested(|parser| parser.one_character(text))?;
                text.last_mut()
                    .into_iter()
                    .for_each(|last| *last = if byte == b'M' { *last | 0x80 } else { control(*last) });
            }
            _ => text.push(named_control(byte)),
        }
        Ok(())
    }

    fn one_character(&mut self, text: &mut Vec<u8>) -> Parsed<()> {
        match self.next_byte()? {
            b'\\' => return self.next_byte().and_then(|byte| self.escape(byte, text)),
            byte => text.push(byte),
        }
        while self.byte_at(0).is_some_and(utf8::is_continuation) {
            text.push(self.next_byte()?);
        }
        Ok(())
    }

    /// `?a`
    pub(super) fn character(&mut self, start: usize) -> Parsed<Node> {
        let mut text = Vec::new();
        self.one_character(&mut text).map(|()| self.string_node(start, &text))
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
