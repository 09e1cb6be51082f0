//! `lc`, `uc`, `fc`, `lcfirst` and `ucfirst`.

use crate::runtime::perl::text::ctype::Ctype;
use crate::runtime::perl::warnings::{self, Category};
use smallvec::SmallVec;

use super::has_unicode_rules;
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::text::{case, locale};
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

#[derive(Clone, Copy)]
enum Case {
    Lower,
    Upper,
    Title,
    Fold,
}

/// The characters that have Unicode's cases.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UnicodeRange {
    All,
    /// A locale that is not in UTF-8 has the first 256 characters to itself, and pairs none with a later one.
    PastLatin1,
}

/// Changes the case of the first `limit` characters.
fn change_case(host: &mut dyn Host, value: &Value, case: Case, limit: usize) -> Flow<Value> {
    let mut text = operand_text(host, value)?;
    if host.site().has(locale::HINT)
        && let Some(ctype) = locale::ctype()
    {
        return Ok(recased_by_locale(&text, case, limit, &ctype).into());
    }
    if text.is_ascii() || !has_unicode_rules(host, &text) {
        let end = limit.min(text.len());
        match case {
            Case::Lower | Case::Fold => text.bytes_mut()[..end].make_ascii_lowercase(),
            Case::Upper | Case::Title => text.bytes_mut()[..end].make_ascii_uppercase(),
        }
        return Ok(text.into());
    }
    if text.is_wide()
        && limit == usize::MAX
        && !host.site().has(locale::HINT)
        && let Some(changed) = recased_whole(&text, case)
    {
        return Ok(Str::from_wide_storage(changed.as_bytes()).into());
    }
    warn_of_caseless(host, &text, limit)?;
    let reach =
        if host.site().has(locale::HINT) && !locale::is_utf8() { UnicodeRange::PastLatin1 } else { UnicodeRange::All };
    Ok(recased_by_character(&text, case, limit, reach).into())
}

/// A surrogate or a code point past Unicode's has no case, and is most often damaged data.
fn warn_of_caseless(host: &mut dyn Host, text: &Str, limit: usize) -> Flow<()> {
    text.characters().take(limit).filter(|code| char::from_u32(*code).is_none()).try_for_each(|code| {
        let (category, what) = match code {
            ..0x11_0000 => (Category::Surrogate, format!("UTF-16 surrogate U+{code:04X}")),
            _ => (Category::NonUnicode, format!("non-Unicode code point 0x{code:04X}")),
        };
        let message = format!("Operation \"{}\" returns its argument for {what}", host.operation());
        warnings::warn_by_default(host, category, message)
    })
}

/// The locale has the cases of the first 256 characters, and Unicode those of the rest.
fn recased_by_locale(text: &Str, case: Case, limit: usize, ctype: &Ctype) -> Str {
    let mut changed = Str::with_capacity(text.len());
    changed.set_wide(text.is_wide());
    for (index, code) in text.characters().enumerate() {
        match (u8::try_from(code), char::from_u32(code), case) {
            (_, None, _) => changed.push_character(code),
            _ if index >= limit => changed.push_character(code),
            (Ok(byte), _, Case::Lower | Case::Fold) => changed.push_character(ctype.lower(byte).into()),
            (Ok(byte), _, Case::Upper | Case::Title) => changed.push_character(ctype.upper(byte).into()),
            (_, Some(character), _) => push_recased(&mut changed, character, case, UnicodeRange::PastLatin1),
        }
    }
    changed
}

fn recased_by_character(text: &Str, case: Case, limit: usize, reach: UnicodeRange) -> Str {
    let (mut changed, mut iotas) = (Str::with_capacity(text.len() + 8), 0);
    changed.set_wide(text.is_wide());
    for (index, code) in text.characters().enumerate() {
        let changeable = if index < limit { char::from_u32(code) } else { None };
        let Some(character) = changeable else {
            changed.push_character(code);
            continue;
        };
        // A subscript iota becomes a letter, which must come after the marks that it stood among.
        if iotas > 0 && !unicode_normalization::char::is_combining_mark(character) {
            (0..std::mem::take(&mut iotas)).for_each(|_| changed.push_character('Ι'.into()));
        }
        match (character, case) {
            (..'\u{80}', Case::Lower | Case::Fold) => changed.push_storage(&[(code as u8).to_ascii_lowercase()]),
            (..'\u{80}', _) => changed.push_storage(&[(code as u8).to_ascii_uppercase()]),
            ('\u{345}', Case::Upper) => iotas += 1,
            _ => push_recased(&mut changed, character, case, reach),
        }
    }
    (0..iotas).for_each(|_| changed.push_character('Ι'.into()));
    changed
}

/// The standard library is quicker, and differs only over the final sigma and the subscript iota.
fn recased_whole(text: &Str, case: Case) -> Option<String> {
    match (std::str::from_utf8(text.bytes()).ok()?, case) {
        (text, Case::Lower) if !text.contains('Σ') => Some(text.to_lowercase()),
        (text, Case::Upper) if !text.contains('\u{345}') => Some(text.to_uppercase()),
        _ => None,
    }
}

fn push_recased(out: &mut Str, character: char, case: Case, reach: UnicodeRange) {
    let mapped: SmallVec<[char; 4]> = match case {
        Case::Lower => character.to_lowercase().collect(),
        Case::Upper => character.to_uppercase().collect(),
        Case::Title => case::titled(character).chars().collect(),
        Case::Fold => case::folded(character).collect(),
    };
    let is_allowed = reach == UnicodeRange::All || mapped.iter().chain([&character]).all(|part| *part > 'ÿ');
    if is_allowed { &mapped[..] } else { std::slice::from_ref(&character) }
        .iter()
        .for_each(|part| out.push_character((*part).into()));
}

pub fn lc(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    change_case(host, &arguments[0], Case::Lower, usize::MAX)
}

pub fn uc(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    change_case(host, &arguments[0], Case::Upper, usize::MAX)
}

pub fn fc(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    change_case(host, &arguments[0], Case::Fold, usize::MAX)
}

pub fn lcfirst(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    change_case(host, &arguments[0], Case::Lower, 1)
}

pub fn ucfirst(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    change_case(host, &arguments[0], Case::Title, 1)
}
