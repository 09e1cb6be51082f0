//! Strings, numbers and names as `Data::Dumper` spells them in Perl source.

use std::fmt::Write;

use super::style::Style;
use crate::value::Str;

pub fn single_quoted(text: &Str) -> Str {
    let mut quoted = Str::from("'");
    for code in text.characters() {
        if code == u32::from(b'\'') || code == u32::from(b'\\') {
            quoted.push_str("\\");
        }
        quoted.push_character(code);
    }
    quoted.push_str("'");
    quoted
}

/// Which characters of a string are written as escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    /// Only those that need it.
    Needed,
    /// All but printable ASCII, as under `Useqq`.
    All,
}

/// Double quotes are used if they are asked for, or if a wide string has more than ASCII.
pub fn quoted(text: &Str, escapes: Escapes) -> Str {
    if escapes == Escapes::Needed && (!text.is_wide() || text.bytes().is_ascii()) {
        return single_quoted(text);
    }
    let (mut quoted, mut characters) = (Str::from("\""), text.characters().peekable());
    while let Some(code) = characters.next() {
        let is_before_digit = characters.peek().is_some_and(|next| (0x30..=0x39).contains(next));
        _ = match u8::try_from(code) {
            Ok(byte @ (b'\\' | b'"' | b'$' | b'@')) => write!(quoted, "\\{}", char::from(byte)),
            _ if code > 0x7F && text.is_wide() => write!(quoted, "\\x{{{code:x}}}"),
            Ok(byte) if escapes == Escapes::Needed || (b' '..=b'~').contains(&byte) => quoted.write_char(byte.into()),
            Ok(byte) if let Some(at) = b"\x07\x08\t\n\x0C\r\x1B".iter().position(|known| *known == byte) => {
                write!(quoted, "\\{}", &"abtnfre"[at..=at])
            }
            _ if is_before_digit => write!(quoted, "\\{code:03o}"),
            _ => write!(quoted, "\\{code:o}"),
        };
    }
    quoted.push_str("\"");
    quoted
}

/// Whether the text is a small integer as Perl would print it.
pub fn is_plain_integer(text: &Str) -> bool {
    let digits = text.bytes().strip_prefix(b"-").unwrap_or(text.bytes());
    *text == *"0" || matches!(digits, [b'1'..=b'9', rest @ ..] if rest.len() < 9 && rest.iter().all(u8::is_ascii_digit))
}

pub fn is_identifier(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

pub fn glob(full_name: &Str, escapes: Escapes) -> String {
    let full_name =
        full_name.bytes().strip_prefix(b"main::").map_or(full_name.clone(), |_| full_name.slice(4..full_name.len()));
    let name = full_name.to_string();
    if name.strip_prefix("::").unwrap_or(&name).split("::").all(|part| is_identifier(part.as_bytes())) {
        return format!("*{name}");
    }
    format!("*{{{}}}", quoted(&full_name, escapes))
}

/// `qr/source/flags`. A `$` that would start a variable there is interpolated instead.
pub fn pattern(source: &Str, flags: &str, style: &Style) -> Str {
    let (mut out, mut is_escaped, mut codes) = (Str::from("qr/"), false, source.characters().peekable());
    while let Some(code) = codes.next() {
        let is_last_of_branch = codes.peek().is_none_or(|next| [')', '|'].map(u32::from).contains(next));
        match char::from_u32(code) {
            _ if code > 0x7F && source.is_wide() && !style.is_like_pure_perl => _ = write!(out, "\\x{{{code:x}}}"),
            Some('/') if !is_escaped => out.push_str("\\/"),
            Some('$') if !is_escaped && !is_last_of_branch => out.push_str("${\\q($)}"),
            _ => out.push_character(code),
        }
        is_escaped = code == u32::from(b'\\') && !is_escaped;
    }
    _ = write!(out, "/{flags}");
    out
}
