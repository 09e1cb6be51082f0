//! `lc`, `uc`, `fc`, `lcfirst` and `ucfirst`.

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

/// Changes the case of the first `limit` characters.
fn change_case(host: &mut dyn Host, value: &Value, case: Case, limit: usize) -> Flow<Value> {
    let mut text = operand_text(host, value)?;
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
        return Ok(Str::from_storage(changed.as_bytes(), true).into());
    }
    let is_c_locale = host.site().has(locale::HINT) && !locale::is_utf8();
    Ok(recased_singly(&text, case, limit, is_c_locale).into())
}

fn recased_singly(text: &Str, case: Case, limit: usize, is_c_locale: bool) -> Str {
    let (mut changed, mut iotas) = (Str::with_capacity(text.len() + 8), 0);
    changed.set_wide(text.is_wide());
    for (index, code) in text.characters().enumerate() {
        let Some(character) = char::from_u32(code).filter(|_| index < limit) else {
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
            _ => push_recased(&mut changed, character, case, is_c_locale),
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

fn push_recased(out: &mut Str, character: char, case: Case, is_c_locale: bool) {
    let mapped: SmallVec<[char; 4]> = match case {
        Case::Lower => character.to_lowercase().collect(),
        Case::Upper => character.to_uppercase().collect(),
        Case::Title => case::titled(character).chars().collect(),
        Case::Fold => case::folded(character).collect(),
    };
    // The C locale knows only ASCII's letters among the first 256 characters, and pairs none with a later one.
    let is_allowed = !is_c_locale || mapped.iter().chain([&character]).all(|part| *part > 'ÿ');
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
