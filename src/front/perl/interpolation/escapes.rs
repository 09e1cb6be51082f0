//! The escapes that stand for characters, in strings and in patterns.

use crate::front::perl::Parser;
use crate::runtime::Flow;
use crate::runtime::perl::text::character_names;
use crate::runtime::perl::text::escapes::{self, Radix};
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

impl Parser<'_> {
    /// An escape in a pattern, as it was written, except that a name becomes numbers while its pragma is in force.
    /// A wide character after the backslash is read as text next.
    pub(super) fn pattern_escape(&mut self, start: usize) -> Flow<Str> {
        let length = match &self.source.text()[start + 1..] {
            [b'N', b'{', name @ ..] if !super::is_quantifier(name) && !name.trim_ascii_start().starts_with(b"U+") => {
                let codes: Vec<String> =
                    self.named_characters()?.characters().map(|code| format!("{code:02X}")).collect();
                return Ok(if codes.is_empty() {
                    "\\N{_}".into()
                } else {
                    format!("\\N{{U+{}}}", codes.join(".")).into()
                });
            }
            [b'c', ..0x80, ..] => 3,
            [0x80..=0xFF, ..] => 1,
            _ => 2,
        };
        self.move_to(start + length);
        Ok(self.decode(&self.source.text()[start..start + length]))
    }

    /// Reads the rest of the escape that starts with a backslash and `letter`.
    pub(in crate::front::perl) fn escaped_text(&mut self, letter: u8) -> Flow<Str> {
        let is_braced = self.source.text().get(self.source.position) == Some(&b'{');
        let character = match letter {
            _ if let Some(code) = escapes::control(letter) => code,
            b'x' if !is_braced => self.escape_digits(Radix::Hexadecimal, 2),
            b'x' => self.braced_number(Radix::Hexadecimal)?,
            b'o' => self.braced_number(Radix::Octal)?,
            b'N' => return self.named_characters(),
            b'c' => self.control_character()?,
            b'0'..=b'7' | 0x80.. => {
                self.source.position -= 1;
                if !letter.is_ascii() {
                    return Ok(Str::default());
                }
                self.escape_digits(Radix::Octal, 3)
            }
            _ if letter.is_ascii_alphanumeric() => {
                self.warn(Category::Misc, format_args!("Unrecognized escape \\{} passed through", char::from(letter)))?;
                letter.into()
            }
            _ => letter.into(),
        };
        Ok(Str::from_iter([character]))
    }

    fn control_character(&mut self) -> Flow<u32> {
        let Some(&letter) = self.source.text().get(self.source.position) else {
            return self.fatal("Missing control char name in \\c");
        };
        self.source.position += 1;
        let (code, remark) = escapes::control_of(Some(letter)).or_else(|problem| self.fatal(problem))?;
        remark.map_or(Ok(()), |remark| self.warn(Category::Syntax, remark)).map(|()| code)
    }

    fn escape_digits(&mut self, radix: Radix, most: usize) -> u32 {
        let rest = self.source.text()[self.source.position..].iter().take(most);
        let digits = rest.map_while(|digit| char::from(*digit).to_digit(radix as u32));
        let (count, value) = digits.fold((0, 0), |(count, value), digit| (count + 1, value * radix as u32 + digit));
        self.source.position += count;
        value
    }

    fn braced_number(&mut self, radix: Radix) -> Flow<u32> {
        let content = self.braced_text(radix.letter())?;
        if content.is_empty() && radix == Radix::Octal {
            return self.fatal("Empty \\o{}");
        }
        let (code, stray) = escapes::braced_number(&content.to_string(), radix);
        stray.map_or(Ok(()), |stray| self.warn(Category::Digit, stray.warning)).map(|()| code)
    }

    fn braced_text(&mut self, letter: char) -> Flow<Str> {
        let Some(rest) = self.source.text()[self.source.position..].strip_prefix(b"{") else {
            return self.fatal(format_args!("Missing braces on \\{letter}{{}}"));
        };
        let Some(length) = memchr::memchr(b'}', rest) else {
            return self.fatal(format_args!("Missing right brace on \\{letter}{{}}"));
        };
        let text = self.decode(rest[..length].trim_ascii());
        self.move_to(self.source.position + length + 2);
        Ok(text)
    }

    fn named_characters(&mut self) -> Flow<Str> {
        let name = self.braced_text('N')?;
        let (is_number, text) =
            (name.bytes().starts_with(b"U+"), self.here(|host| character_names::translate(host, &name))?);
        match text {
            Some(text) => Ok(text.widened()),
            None if is_number => self.fatal("Invalid hexadecimal number in \\N{U+...}"),
            None => self.fatal(format_args!("Unknown charname '{name}'")),
        }
    }
}
