//! Reads the source of a pattern as characters, and finds whether it ties the pattern to one encoding.

use super::converted::stand_in;
use super::{FIXED_ENCODING, NO_ENCODING};
use crate::runtime::ruby::transcoding::Codec;
use crate::value::ruby::{Encoded, Encoding, Scan};

struct Reader<'a> {
    rest: &'a [char],
    encoding: Encoding,
    out: Vec<char>,
    fixed: Option<Encoding>,
    has_property: bool,
}

/// In the result, escapes of bytes beyond ASCII have become the characters that they spell.
pub fn read(source: &Encoded, options: i64) -> Result<(Vec<char>, Option<Encoding>), String> {
    let has_no_encoding = options & NO_ENCODING != 0;
    match source.encoding() {
        dummy if dummy.is_dummy() => return Err("can't make regexp with dummy encoding".into()),
        other if has_no_encoding && other != Encoding::BINARY && !source.is_ascii() => {
            return Err("/.../n has a non escaped non ASCII character in non ASCII-8BIT script".into());
        }
        _ => {}
    }
    let encoding = if has_no_encoding { Encoding::BINARY } else { source.encoding() };
    let characters = characters_of(source).ok_or("invalid multibyte character")?;
    let fixed = (!source.is_ascii()).then_some(encoding);
    let mut reader = Reader { rest: &characters, encoding, out: Vec::new(), fixed, has_property: false };
    while let Some(&character) = reader.rest.split_off_first() {
        if character == '\\' { reader.escape()? } else { reader.out.push(character) }
    }
    let is_asked = options & FIXED_ENCODING != 0;
    match reader.fixed {
        Some(fixed) if fixed != encoding && (is_asked || has_no_encoding) => {
            Err("incompatible character encoding".into())
        }
        None if is_asked || reader.has_property && encoding != Encoding::US_ASCII => Ok((reader.out, Some(encoding))),
        fixed => Ok((reader.out, fixed)),
    }
}

fn characters_of(source: &Encoded) -> Option<Vec<char>> {
    let encoding = source.encoding();
    if source.is_ascii() || encoding == Encoding::UTF_8 {
        return Some(str::from_utf8(source.bytes()).ok()?.chars().collect());
    }
    let codec = Codec::of(encoding);
    source.characters().map(|it| it.code.map(|_| stand_in(encoding, codec, &source.bytes()[it.span]))).collect()
}

/// Reads up to `most` digits, if there is one.
pub fn number(rest: &mut &[char], radix: u32, most: usize) -> Option<u32> {
    let count = rest.iter().take(most).take_while(|digit| digit.is_digit(radix)).count();
    let digits = rest.split_off(..count)?.iter().filter_map(|digit| digit.to_digit(radix));
    digits.reduce(|number, digit| number.saturating_mul(radix).saturating_add(digit))
}

/// Reads what follows the backslash of an escape that stands for a byte.
pub fn escaped_byte(rest: &mut &[char]) -> Result<u8, &'static str> {
    let (mut mask, mut meta) = (0xFF, 0);
    loop {
        let (modifier, length) = match *rest {
            ['c', ..] => ('C', 1),
            [modifier @ ('C' | 'M'), '-', ..] => (*modifier, 2),
            _ => return plain_byte(rest).map(|byte| byte & mask | meta),
        };
        if modifier == 'C' {
            mask = 0x9F
        } else {
            meta = 0x80
        }
        *rest = &rest[length..];
        match rest.split_off_first().filter(|next| next.is_ascii()).ok_or("too short escape sequence")? {
            '\\' => {}
            '?' if modifier == 'C' => return Ok(0x7F | meta),
            plain => return Ok(*plain as u8 & mask | meta),
        }
    }
}

fn plain_byte(rest: &mut &[char]) -> Result<u8, &'static str> {
    if let Some(code) = number(rest, 8, 3) {
        return code.try_into().map_err(|_| "invalid escape code");
    }
    match rest.split_off_first().ok_or("too short escape sequence")? {
        'x' => number(rest, 16, 2).map(|code| code as u8).ok_or("invalid hex escape"),
        letter => {
            let index = "ntrfvae\\".find(*letter).ok_or("unexpected escape sequence")?;
            Ok(b"\n\t\r\x0c\x0b\x07\x1b\\"[index])
        }
    }
}

impl Reader<'_> {
    fn escape(&mut self) -> Result<(), &'static str> {
        match self.rest {
            [] => return Err("too short escape sequence"),
            ['x' | 'M' | 'C' | 'c', ..] | ['2' | '3', '0'..='7', '0'..='7', ..] => return self.bytes(),
            ['u', ..] => return self.unicode(),
            [letter, ..] => self.has_property |= matches!(letter, 'p' | 'P'),
        }
        self.out.extend(['\\', self.rest[0]]);
        self.rest = &self.rest[1..];
        Ok(())
    }

    /// Adds a character that must not be taken for syntax.
    fn push_literal(&mut self, character: char, encoding: Encoding) -> Result<(), &'static str> {
        if character.is_ascii() {
            self.out.extend(format!("\\x{:02X}", u32::from(character)).chars());
            return Ok(());
        }
        self.out.push(character);
        if *self.fixed.get_or_insert(encoding) == encoding {
            Ok(())
        } else {
            Err("escaped non ASCII character in UTF-8 regexp")
        }
    }

    fn bytes(&mut self) -> Result<(), &'static str> {
        let mut bytes = vec![escaped_byte(&mut self.rest)?];
        let encoding = if self.encoding == Encoding::US_ASCII { Encoding::BINARY } else { self.encoding };
        loop {
            match encoding.scan(&bytes) {
                Scan::Valid(_) => return self.push_literal(stand_in(encoding, Codec::of(encoding), &bytes), encoding),
                Scan::Invalid => return Err("invalid multibyte escape"),
                Scan::Truncated => {
                    self.rest = self.rest.strip_prefix(&['\\']).ok_or("too short escaped multibyte character")?;
                    bytes.push(escaped_byte(&mut self.rest)?);
                }
            }
        }
    }

    fn unicode(&mut self) -> Result<(), &'static str> {
        let Some(list) = self.rest.strip_prefix(&['u', '{']) else {
            let digits = self.rest.get(1..5).filter(|digits| digits.iter().all(char::is_ascii_hexdigit));
            self.rest = self.rest.get(5..).unwrap_or_default();
            return self.code_point(digits.ok_or("invalid Unicode escape")?);
        };
        let end = list.iter().position(|character| *character == '}').ok_or("invalid Unicode list")?;
        let codes: Vec<_> = list[..end].split(char::is_ascii_whitespace).filter(|digits| !digits.is_empty()).collect();
        self.rest = &list[end + 1..];
        if codes.is_empty() || !codes.concat().iter().all(char::is_ascii_hexdigit) {
            return Err("invalid Unicode list");
        }
        codes.into_iter().try_for_each(|digits| self.code_point(digits))
    }

    fn code_point(&mut self, mut digits: &[char]) -> Result<(), &'static str> {
        let character = number(&mut digits, 16, usize::MAX).and_then(char::from_u32);
        self.push_literal(character.ok_or("invalid Unicode range")?, Encoding::UTF_8)
    }
}
