//! The escapes that mean one character, which strings and patterns share.

/// The character for the `n` of `\n`, and its like.
pub fn control(letter: u8) -> Option<u32> {
    b"abtnfre".iter().position(|known| *known == letter).map(|index| b"\x07\x08\t\n\x0C\r\x1B"[index].into())
}

/// The character for what follows `\c`, with a warning if it is a plain one; or else the error.
pub fn control_of(next: Option<u8>) -> Result<(u32, Option<String>), &'static str> {
    match next {
        Some(b'{') => Err("Use \";\" instead of \"\\c{\""),
        Some(letter @ b' '..=b'~') => {
            let code = letter.to_ascii_uppercase() ^ 0x40;
            let (letter, plain) = (char::from(letter), char::from(code));
            let escape = if plain.is_ascii_alphanumeric() || plain == '_' { "" } else { "\\" };
            let remark = || format!("\"\\c{letter}\" is more clearly written simply as \"{escape}{plain}\"");
            Ok((code.into(), (b' '..=b'~').contains(&code).then(remark)))
        }
        _ => Err("Character following \"\\c\" must be printable ASCII"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Radix {
    Octal = 8,
    Hexadecimal = 16,
}

impl Radix {
    pub fn letter(self) -> char {
        if self == Radix::Octal { 'o' } else { 'x' }
    }

    pub fn name(self) -> &'static str {
        if self == Radix::Octal { "octal" } else { "hex" }
    }
}

/// A character that is no digit, and so ends a number.
pub struct IllegalDigit {
    /// How many characters come before it.
    pub index: usize,
    pub warning: String,
}

/// The value of what stands in the braces of `\x{...}` or `\o{...}`.
pub fn braced_number(content: &str, radix: Radix) -> (u32, Option<IllegalDigit>) {
    let text = content.trim_matches([' ', '\t']);
    let is_digit_at = |at: usize| text[at..].starts_with(|digit: char| digit.is_digit(radix as u32));
    let stray = text.char_indices().find(|&(at, found)| !(is_digit_at(at) || found == '_' && is_digit_at(at + 1)));
    let digits = text[..stray.map_or(text.len(), |(at, _)| at)].replace('_', "");
    let code = u32::from_str_radix(&format!("0{digits}"), radix as u32).unwrap_or(u32::MAX);
    let stray = stray.map(|(at, found)| {
        let (name, letter, width) = (radix.name(), radix.letter(), if radix == Radix::Octal { 3 } else { 2 });
        let resolved = format!("\\{letter}{{{digits:0>width$}}}");
        let warning =
            format!("Non-{name} character '{found}' terminates \\{letter} early.  Resolved as \"{resolved}\"");
        IllegalDigit { index: at + content.len() - content.trim_start_matches([' ', '\t']).len(), warning }
    });
    (code, stray)
}
