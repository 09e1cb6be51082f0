//! Writes the punctuation and the strings of JSON. The language walks its own values.

use std::io::Write;

/// What is escaped, beyond what must be.
#[derive(Clone, Copy, Default)]
pub struct Escaping {
    pub non_ascii: bool,
    /// What would end a `<script>` element or a line of JavaScript: `/`, U+2028 and U+2029.
    pub for_scripts: bool,
    pub slashes: bool,
}

/// The space between tokens.
#[derive(Default)]
pub struct Layout {
    pub indent: Vec<u8>,
    pub before_colon: Vec<u8>,
    pub after_colon: Vec<u8>,
    pub object_line_end: Vec<u8>,
    pub array_line_end: Vec<u8>,
}

impl Layout {
    /// Starts a line at this depth.
    #[inline]
    pub fn put_break(&self, out: &mut Vec<u8>, line_end: &[u8], depth: usize) {
        out.extend_from_slice(line_end);
        if !self.indent.is_empty() {
            (0..depth).for_each(|_| out.extend_from_slice(&self.indent));
        }
    }

    #[inline]
    pub fn put_colon(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.before_colon);
        out.push(b':');
        out.extend_from_slice(&self.after_colon);
    }
}

pub fn put_string(out: &mut Vec<u8>, mut text: &str, escaping: Escaping) {
    let may_need_escape = |byte: u8| match byte {
        b'"' | b'\\' | ..b' ' => true,
        b'/' => escaping.for_scripts || escaping.slashes,
        0x80.. => escaping.non_ascii || escaping.for_scripts,
        _ => false,
    };
    out.push(b'"');
    while let Some(at) = text.bytes().position(may_need_escape) {
        let (plain, rest) = text.split_at(at);
        let mut characters = rest.chars();
        out.extend_from_slice(plain.as_bytes());
        characters.next().inspect(|character| put_character(out, *character, escaping));
        text = characters.as_str();
    }
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

fn put_character(out: &mut Vec<u8>, character: char, escaping: Escaping) {
    match character {
        '"' | '\\' | '/' => out.extend([b'\\', character as u8]),
        '\x08' => out.extend(b"\\b"),
        '\x0C' => out.extend(b"\\f"),
        '\n' => out.extend(b"\\n"),
        '\r' => out.extend(b"\\r"),
        '\t' => out.extend(b"\\t"),
        '\u{80}'.. if !escaping.non_ascii && !matches!(character, '\u{2028}' | '\u{2029}') => {
            out.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
    }
}
