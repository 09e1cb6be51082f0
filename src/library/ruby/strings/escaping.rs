//! Escaping text for HTML and for URLs, as `erb/escape` and `cgi/escape` do.

use crate::runtime::ruby::methods;
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding};

const ENTITIES: [(u8, &str); 5] = [(b'&', "&amp;"), (b'<', "&lt;"), (b'>', "&gt;"), (b'"', "&quot;"), (b'\'', "&#39;")];

methods! { SUPPORT = |ruby, support: &Value, call|
    "escape_html" (text: Encoded) => escape_html(&text);
    "unescape_html" (text: Encoded) => unescape_html(&text);
    // `space` is how a space is written.
    "escape_url" (text: Encoded, space: Encoded) => escape_url(&text, space.bytes());
    // `plus` is what a plus sign stands for.
    "unescape_url" (text: Encoded, plus: Encoded) => unescape_url(&text, plus.bytes());
}

fn escape_html(text: &Encoded) -> Encoded {
    let entity = |byte: &u8| ENTITIES.iter().find(|(special, _)| special == byte).map(|(_, entity)| entity.as_bytes());
    let Some(first) = text.bytes().iter().position(|byte| entity(byte).is_some()) else { return text.clone() };
    let mut out = text.bytes()[..first].to_vec();
    for byte in &text.bytes()[first..] {
        match entity(byte) {
            Some(entity) => out.extend(entity),
            None => out.push(*byte),
        }
    }
    text.alike(out)
}

fn unescape_html(text: &Encoded) -> Encoded {
    const LONGEST_NAME: usize = 32;
    let (mut rest, mut out) = (text.bytes(), text.alike(""));
    while let Some(at) = memchr::memchr(b'&', rest) {
        out.push_bytes(&rest[..at]);
        rest = &rest[at + 1..];
        let end = rest.iter().take(LONGEST_NAME).position(|byte| *byte == b';');
        match end.and_then(|end| Some((end, text.encoding().character(entity_code(&rest[..end], text.encoding())?)?))) {
            Some((end, character)) => {
                out.push_bytes(&character);
                rest = &rest[end + 1..];
            }
            None => out.push_bytes(b"&"),
        }
    }
    out.push_bytes(rest);
    out
}

fn entity_code(name: &[u8], encoding: Encoding) -> Option<u32> {
    let (digits, radix) = match name {
        b"apos" => return Some(b'\''.into()),
        [b'#', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'#', digits @ ..] => (digits, 10),
        _ => {
            return ENTITIES
                .iter()
                .find(|(_, entity)| entity.trim_matches(['&', ';']).as_bytes() == name)
                .map(|it| it.0.into());
        }
    };
    let end = match encoding {
        Encoding::UTF_8 => 0x10_FFFF,
        Encoding::LATIN_1 => 0xFF,
        _ => 0x80,
    };
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
    u32::from_str_radix(digits, radix).ok().filter(|code| *code < end)
}

fn escape_url(text: &Encoded, space: &[u8]) -> Encoded {
    let mut out = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        match byte {
            b' ' => out.extend(space),
            _ if byte.is_ascii_alphanumeric() || b"-._~".contains(byte) => out.push(*byte),
            _ => out.extend(format!("%{byte:02X}").bytes()),
        }
    }
    text.alike(out)
}

fn unescape_url(text: &Encoded, plus: &[u8]) -> Encoded {
    let (mut rest, mut out) = (text.bytes(), Vec::with_capacity(text.len()));
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let Some(byte) = rest.split_off_first() {
        match (byte, rest) {
            (b'+', _) => out.extend(plus),
            (b'%', [high, low, after @ ..]) if let Some((high, low)) = digit(high).zip(digit(low)) => {
                out.push((high << 4 | low) as u8);
                rest = after;
            }
            _ => out.push(*byte),
        }
    }
    text.alike(out)
}
