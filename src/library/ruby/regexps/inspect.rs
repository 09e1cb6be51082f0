//! `Regexp#inspect` and `Regexp#to_s`.

use crate::runtime::ruby::regexp::{EXTENDED, IGNORE_CASE, MULTILINE, NO_ENCODING, Regexp};
use crate::value::ruby::{Encoded, Encoding};

const LETTERS: [(i64, u8); 3] = [(MULTILINE, b'm'), (IGNORE_CASE, b'i'), (EXTENDED, b'x')];

fn letters(options: i64) -> String {
    LETTERS.iter().filter(|(bit, _)| options & bit != 0).map(|(_, letter)| char::from(*letter)).collect()
}

pub fn options_from_letters(letters: &[u8]) -> Option<i64> {
    letters.iter().try_fold(0, |options, letter| Some(options | LETTERS.iter().find(|(_, known)| known == letter)?.0))
}

/// `Regexp#inspect`
pub fn literal(source: &Encoded, options: i64) -> Encoded {
    let ending = format!("/{}{}", letters(options), if options & NO_ENCODING == 0 { "" } else { "n" });
    let encoding = if source.encoding().is_ascii_compatible() { source.encoding() } else { Encoding::US_ASCII };
    Encoded::new([b"/", &between_slashes(source, Encoding::UTF_8)[..], ending.as_bytes()].concat(), encoding)
}

/// `Regexp#to_s`. A source that is one group with options gives them to the result, in place of nesting.
pub fn embeddable(regexp: &Regexp) -> Encoded {
    let (source, options) = unwrapped(regexp).unwrap_or((regexp.source.clone(), regexp.options));
    let off = letters(!options);
    let opening = format!("(?{}{}{off}:", letters(options), if off.is_empty() { "" } else { "-" });
    let mut text = Encoded::from_ascii_in(opening.as_bytes(), source.encoding());
    match source.encoding().unit() {
        1 => text.push_bytes(&between_slashes(&source, source.encoding())),
        _ => text.push_bytes(source.bytes()),
    }
    text.push_bytes(Encoded::from_ascii_in(b")", source.encoding()).bytes());
    text
}

fn unwrapped(regexp: &Regexp) -> Option<(Encoded, i64)> {
    let (mut rest, mut options) = (regexp.source.bytes(), regexp.options);
    while let Some(group) = rest.strip_prefix(b"(?") {
        let (switches, after) = group.split_at(group.iter().position(|byte| b":)".contains(byte))?);
        let mut sides = switches.splitn(2, |byte| *byte == b'-').map(options_from_letters);
        options = (options | sides.next()??) & !sides.next().unwrap_or(Some(0))?;
        rest = &after[1..];
        if after[0] == b':' {
            let inner = regexp.source.alike(rest.strip_suffix(b")")?);
            return Regexp::new(inner.clone(), options).is_ok().then_some((inner, options));
        }
    }
    Some((regexp.source.alike(rest), options))
}

/// Characters beyond ASCII stand for themselves only if the source is in the encoding `shown`.
fn between_slashes(source: &Encoded, shown: Encoding) -> Vec<u8> {
    let (mut text, mut is_escaped) = (Vec::new(), false);
    for character in source.characters() {
        let bytes = &source.bytes()[character.span];
        match character.code {
            Some(0x2F) if !is_escaped => text.extend(b"\\/"),
            Some(code @ (9..=13 | 0x20..0x7F)) => text.push(code as u8),
            Some(code @ ..0x80) if is_escaped => text.push(code as u8),
            Some(0x80..) if source.encoding() == shown => text.extend(bytes),
            Some(code @ 0x80..) if source.encoding().is_unicode() => text.extend(format!("\\u{{{code:X}}}").bytes()),
            Some(code @ 0x100..) => text.extend(format!("\\x{{{code:X}}}").bytes()),
            Some(code) => text.extend(format!("\\x{code:02X}").bytes()),
            None => text.extend(bytes.iter().flat_map(|byte| format!("\\x{byte:02X}").into_bytes())),
        }
        is_escaped = character.code == Some(0x5C) && !is_escaped;
    }
    text
}
