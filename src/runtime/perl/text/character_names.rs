//! The names that `\N{...}` and `charnames` know characters by.

use crate::runtime::perl::convert;
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

/// The controls, which Unicode names only by aliases, and the usual abbreviations. The first name is the official one.
static ALIASES: &[(u32, &[&str])] = &[
    (0x00, &["NULL", "NUL"]),
    (0x01, &["START OF HEADING", "SOH"]),
    (0x02, &["START OF TEXT", "STX"]),
    (0x03, &["END OF TEXT", "ETX"]),
    (0x04, &["END OF TRANSMISSION", "EOT"]),
    (0x05, &["ENQUIRY", "ENQ"]),
    (0x06, &["ACKNOWLEDGE", "ACK"]),
    (0x07, &["ALERT", "BEL"]),
    (0x08, &["BACKSPACE", "BS"]),
    (0x09, &["CHARACTER TABULATION", "HORIZONTAL TABULATION", "TAB", "HT"]),
    (0x0A, &["LINE FEED", "LINE FEED (LF)", "NEW LINE", "END OF LINE", "LF", "NL", "EOL"]),
    (0x0B, &["LINE TABULATION", "VERTICAL TABULATION", "VT"]),
    (0x0C, &["FORM FEED", "FORM FEED (FF)", "FF"]),
    (0x0D, &["CARRIAGE RETURN", "CARRIAGE RETURN (CR)", "CR"]),
    (0x1A, &["SUBSTITUTE", "SUB"]),
    (0x1B, &["ESCAPE", "ESC"]),
    (0x20, &["SPACE", "SP"]),
    (0x7F, &["DELETE", "DEL"]),
    (0x85, &["NEXT LINE", "NEXT LINE (NEL)", "NEL"]),
    (0xA0, &["NO-BREAK SPACE", "NBSP"]),
    (0xAD, &["SOFT HYPHEN", "SHY"]),
    (0x200B, &["ZERO WIDTH SPACE", "ZWSP"]),
    (0x200C, &["ZERO WIDTH NON-JOINER", "ZWNJ"]),
    (0x200D, &["ZERO WIDTH JOINER", "ZWJ"]),
    (0x200E, &["LEFT-TO-RIGHT MARK", "LRM"]),
    (0x200F, &["RIGHT-TO-LEFT MARK", "RLM"]),
    (0xFEFF, &["ZERO WIDTH NO-BREAK SPACE", "BYTE ORDER MARK", "BOM", "ZWNBSP"]),
];

/// The number after a `U+`.
pub fn code_point(digits: &str) -> Option<u32> {
    let is_sound =
        digits.split('_').all(|part| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_hexdigit()));
    is_sound.then(|| u32::from_str_radix(&digits.replace('_', ""), 16).ok())?
}

/// The character for `U+263A`, a full name, or a short one such as `greek:Sigma`.
pub fn character(name: &str) -> Option<u32> {
    let name = name.trim();
    if let Some(digits) = name.strip_prefix("U+") {
        return code_point(digits);
    }
    if let Some((script, letter)) = name.split_once(':') {
        let case = if letter.contains(char::is_uppercase) { "CAPITAL" } else { "SMALL" };
        return by_full_name(&format!("{script} {case} LETTER {letter}"))
            .or_else(|| by_full_name(&format!("{script} LETTER {letter}")));
    }
    by_full_name(name)
}

fn by_full_name(name: &str) -> Option<u32> {
    // Every name starts with a letter, and unicode_names2 panics at a leading hyphen.
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return None;
    }
    let alias = ALIASES.iter().find(|(_, names)| names.contains(&name));
    alias.map(|(code, _)| *code).or_else(|| unicode_names2::character(name).map(u32::from))
}

/// The text for `\N{name}` in the running statement. `charnames`, and modules like it, leave a sub in `%^H` that
/// translates names.
pub fn translate(host: &mut dyn Host, name: &Str) -> Flow<Option<Str>> {
    match host.site().pragmas.hint("charnames").cloned() {
        Some(Value::CodeRef(translator)) if !name.bytes().starts_with(b"U+") => {
            let text = host.call_scalar(&translator, &[name.into()])?;
            Ok(text.is_defined().then(|| convert::plain_text(&text)))
        }
        _ => text(host, name),
    }
}

/// As [`character`], and then among the named sequences and rarer aliases of an installed Perl's tables.
pub fn text(host: &mut dyn Host, name: &Str) -> Flow<Option<Str>> {
    if let Some(code) = character(&name.to_string()) {
        return Ok(Some(Str::from_iter([code]).widened()));
    }
    if let Err(unwind) = host.require(&"_charnames.pm".into()) {
        return unwind.into_exception().map(|_| None);
    }
    let Some(lookup) = host.symbols.global("_charnames::lookup_name").code() else { return Ok(None) };
    let text = host.call_scalar(&lookup, &[name.into(), Value::False, Value::True, Value::False])?;
    Ok(text.is_defined().then(|| convert::plain_text(&text).widened()))
}

pub fn name(code: u32) -> Option<Str> {
    let alias = ALIASES.iter().find(|(known, _)| *known == code).map(|(_, names)| names[0].into());
    alias.or_else(|| Some(unicode_names2::name(char::from_u32(code)?)?.to_string().into()))
}
