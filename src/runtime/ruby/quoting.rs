//! Strings as source text: `inspect`, `dump` and `undump`.

use std::io::Write;

use crate::runtime::pcre::{Form, Program, Spans, Start, Subject};
use crate::value::Str;
use crate::value::ruby::{Character, Encoded, Encoding};

const CONTROLS: &[u8] = b"\n\t\r\x0c\x0b\x08\x07\x1b";
const CONTROL_LETTERS: &[u8] = b"ntrfvbae";

/// `String#inspect`, for messages and listings.
pub fn quoted(text: &Str) -> String {
    quoted_text(&text.clone().into(), Encoding::UTF_8).lossy().into_owned()
}

/// `String#inspect`. Characters beyond ASCII stand for themselves only if the text is in the encoding of the `result`.
pub fn quoted_text(text: &Encoded, result: Encoding) -> Encoded {
    let (encoding, mut out) = (text.encoding(), Vec::with_capacity(text.len() + 2));
    let knows_ascii = !encoding.is_dummy();
    out.push(b'"');
    for character in text.characters() {
        match character.code {
            Some(code @ ..0x80) if knows_ascii => match ascii_escape(text, &character, code as u8) {
                Some(letter) => out.extend([b'\\', letter]),
                None if matches!(code, 0x20..0x7F) => out.push(code as u8),
                None => write_code(&mut out, text, &character),
            },
            Some(code) if encoding == result && is_printable(encoding, code) => {
                out.extend(&text.bytes()[character.span])
            }
            _ => write_code(&mut out, text, &character),
        }
    }
    out.push(b'"');
    Encoded::new(out, result)
}

/// The text with all but printable ASCII escaped, and no quotes.
pub(super) fn escaped(text: &Encoded) -> Encoded {
    let mut out = Vec::new();
    for character in text.characters() {
        match character.code {
            Some(code @ 0x20..0x7F) => out.push(code as u8),
            Some(code @ ..0x20) if let Some(letter) = control_letter(code as u8) => out.extend([b'\\', letter]),
            _ => write_code(&mut out, text, &character),
        }
    }
    Encoded::ascii(out)
}

/// `String#dump`
pub fn dumped(text: &Encoded) -> Encoded {
    let encoding = text.encoding();
    let (source, mut out) = (
        if encoding == Encoding::UTF_8 { text.clone() } else { text.clone().relabelled(Encoding::BINARY) },
        vec![b'"'],
    );
    for character in source.characters() {
        match character.code {
            Some(code @ ..0x80) => match ascii_escape(&source, &character, code as u8) {
                Some(letter) => out.extend([b'\\', letter]),
                None if matches!(code, 0x20..0x7F) => out.push(code as u8),
                None => _ = write!(out, "\\x{code:02X}"),
            },
            _ => write_code(&mut out, &source, &character),
        }
    }
    out.push(b'"');
    if encoding.is_ascii_compatible() {
        return Encoded::new(out, encoding);
    }
    _ = write!(out, ".dup.force_encoding(\"{}\")", encoding.name());
    Encoded::new(out, Encoding::BINARY)
}

fn control_letter(byte: u8) -> Option<u8> {
    CONTROLS.iter().position(|control| *control == byte).map(|index| CONTROL_LETTERS[index])
}

/// What follows the backslash, if an ASCII character has a short escape.
fn ascii_escape(text: &Encoded, character: &Character, byte: u8) -> Option<u8> {
    match byte {
        b'"' | b'\\' => Some(byte),
        b'#' if matches!(text.ascii_at(character.span.end), Some(b'{' | b'$' | b'@')) => Some(byte),
        _ => control_letter(byte),
    }
}

fn write_code(out: &mut Vec<u8>, text: &Encoded, character: &Character) {
    _ = match (character.code, text.encoding().is_unicode()) {
        (None, _) => text.bytes()[character.span.clone()].iter().try_for_each(|byte| write!(out, "\\x{byte:02X}")),
        (Some(code @ ..0x100), false) => write!(out, "\\x{code:02X}"),
        (Some(code), false) => write!(out, "\\x{{{code:X}}}"),
        (Some(code @ ..0x1_0000), true) => write!(out, "\\u{code:04X}"),
        (Some(code), true) => write!(out, "\\u{{{code:X}}}"),
    };
}

fn is_printable(encoding: Encoding, code: u32) -> bool {
    match char::from_u32(code) {
        _ if !encoding.is_unicode() => encoding != Encoding::BINARY && code >= 0xA0,
        Some('\u{2028}' | '\u{2029}') | None => false,
        Some(character) => character.is_alphanumeric() || !character.is_control() && is_assigned(character),
    }
}

/// Only the pattern engine has a table of this.
fn is_assigned(character: char) -> bool {
    thread_local! {
        static UNASSIGNED: Option<Program> = Program::compile("\\p{Cn}", Form::Utf8).ok();
    }
    let subject = Subject::examine(
        Str::from_wide_storage(character.encode_utf8(&mut [0; 4]).as_bytes()),
        &mut Default::default(),
    );
    let matches =
        |program: &Program| program.find(&subject, Start { offset: 0, must_advance: false }, &mut Spans::new());
    UNASSIGNED.with(|program| !program.as_ref().is_some_and(|program| matches(program).unwrap_or(false)))
}

/// `String#undump`
pub fn undumped(text: &Encoded) -> Result<Encoded, &'static str> {
    const UNWRAPPED: &str = "invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form";
    if !text.is_ascii() {
        return Err("non-ASCII character detected");
    }
    if text.bytes().contains(&0) {
        return Err("string contains null byte");
    }
    let rest = text.bytes().strip_prefix(b"\"").filter(|rest| !rest.is_empty()).ok_or(UNWRAPPED)?;
    let mut reader = DumpReader { rest, out: Vec::new(), has_unicode: false, has_bytes: false };
    reader.read()?;
    let encoding = match reader.rest {
        [] if reader.has_unicode => Encoding::UTF_8,
        [] => text.encoding(),
        _ if reader.has_unicode => return Err("dumped string contained Unicode escape but used force_encoding"),
        rest => {
            let call = rest.strip_prefix(b".dup").unwrap_or(rest).strip_prefix(b".force_encoding(\"");
            let name = call.and_then(|call| call.strip_suffix(b"\")")).ok_or(UNWRAPPED)?;
            Encoding::named(name).ok_or("dumped string has unknown encoding name")?
        }
    };
    Ok(Encoded::new(reader.out, encoding))
}

struct DumpReader<'a> {
    rest: &'a [u8],
    out: Vec<u8>,
    has_unicode: bool,
    /// Whether an escape has stood for a byte beyond ASCII.
    has_bytes: bool,
}

impl DumpReader<'_> {
    /// Reads up to and past the closing quote.
    fn read(&mut self) -> Result<(), &'static str> {
        loop {
            match *self.rest.split_off_first().ok_or("unterminated dumped string")? {
                b'"' => return Ok(()),
                b'\\' => self.escape()?,
                byte => self.out.push(byte),
            }
            if self.has_unicode && self.has_bytes {
                return Err("hex escape and Unicode escape are mixed");
            }
        }
    }

    fn escape(&mut self) -> Result<(), &'static str> {
        match *self.rest.split_off_first().ok_or("invalid escape")? {
            b'x' => {
                let byte = self.hexadecimal(2..=2).ok_or("invalid hex escape")? as u8;
                self.has_bytes |= !byte.is_ascii();
                self.out.push(byte);
            }
            b'u' if self.rest.starts_with(b"{") => {
                self.rest = self.rest[1..].trim_ascii_start();
                while *self.rest.first().ok_or("unterminated Unicode escape")? != b'}' {
                    self.unicode(1..=6)?;
                    self.rest = self.rest.trim_ascii_start();
                }
                self.rest = &self.rest[1..];
            }
            b'u' => self.unicode(4..=4)?,
            byte @ (b'"' | b'\\' | b'#') => self.out.push(byte),
            letter => match CONTROL_LETTERS.iter().position(|known| *known == letter) {
                Some(index) => self.out.push(CONTROLS[index]),
                None => self.out.extend([b'\\', letter]),
            },
        }
        Ok(())
    }

    fn unicode(&mut self, digits: std::ops::RangeInclusive<usize>) -> Result<(), &'static str> {
        let code = self.hexadecimal(digits).ok_or("invalid Unicode escape")?;
        self.has_unicode = true;
        self.out.extend(Encoding::UTF_8.character(code).ok_or("invalid Unicode codepoint")?);
        Ok(())
    }

    fn hexadecimal(&mut self, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
        let count = self.rest.iter().take(*digits.end()).take_while(|byte| byte.is_ascii_hexdigit()).count();
        let number = u32::from_str_radix(str::from_utf8(self.rest.split_off(..count)?).ok()?, 16).ok()?;
        digits.contains(&count).then_some(number)
    }
}
