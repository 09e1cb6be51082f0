//! Changing case, and `succ`.

use crate::runtime::ruby::{characters, methods};
use crate::value::Str;
use crate::value::ruby::Symbol;

methods! { CASING = |ruby, text: Str, call|
    "upcase" (option: Option<Symbol>) => recased(text, option, |_, _| true);
    "downcase" (option: Option<Symbol>) => recased(text, option, |_, _| false);
    "capitalize" (option: Option<Symbol>) => recased(text, option, |index, _| index == 0);
    "swapcase" (option: Option<Symbol>) => recased(text, option, |_, character| character.is_lowercase());
    "succ next" () => characters::from_codes(&text, successor(characters::codes(&text).collect(), text.is_wide()));
}

/// `goes_up` gets each character with its index.
#[inline]
fn recased(mut text: Str, option: Option<Symbol>, goes_up: impl Fn(usize, char) -> bool) -> Str {
    let option = option.map_or("", Symbol::name);
    if !text.is_wide() || option == "ascii" || text.bytes().is_ascii() {
        for (index, byte) in text.bytes_mut().iter_mut().enumerate() {
            *byte = if goes_up(index, (*byte & 0x7F).into()) {
                byte.to_ascii_uppercase()
            } else {
                byte.to_ascii_lowercase()
            };
        }
        return text;
    }
    let mut codes = Vec::new();
    for (index, code) in characters::codes(&text).enumerate() {
        match char::from_u32(code) {
            Some(character) if goes_up(index, character) => codes.extend(character.to_uppercase().map(u32::from)),
            Some(character) if option == "fold" => {
                codes.extend(character.to_uppercase().flat_map(char::to_lowercase).map(u32::from))
            }
            Some(character) => codes.extend(character.to_lowercase().map(u32::from)),
            None => codes.push(code),
        }
    }
    characters::from_codes(&text, codes)
}

fn successor(mut codes: Vec<u32>, is_wide: bool) -> Vec<u32> {
    let character = |code: u32| {
        char::from_u32(code).filter(|character| character.is_alphanumeric() && (is_wide || character.is_ascii()))
    };
    let Some(mut at) = codes.iter().rposition(|code| character(*code).is_some()) else {
        return next_plainly(codes, is_wide);
    };
    loop {
        let (restart, carry) = match character(codes[at]) {
            Some('z') => ('a', 'a'),
            Some('Z') => ('A', 'A'),
            Some('9') => ('0', '1'),
            _ => {
                codes[at] += 1;
                return codes;
            }
        };
        codes[at] = restart.into();
        // A carry crosses punctuation only between two digits, or two letters.
        let takes_carry = |before: &usize| {
            before + 1 == at || character(codes[*before]).is_some_and(|other| other.is_ascii_digit() == (carry == '1'))
        };
        let Some(before) = codes[..at].iter().rposition(|code| character(*code).is_some()).filter(takes_carry) else {
            codes.insert(at, carry.into());
            return codes;
        };
        at = before;
    }
}

/// The successor of a string that has no letters or digits.
fn next_plainly(mut codes: Vec<u32>, is_wide: bool) -> Vec<u32> {
    for at in (0..codes.len()).rev() {
        let is_highest = if is_wide { matches!(codes[at], 0x7F | 0x10_FFFF | 0x11_00FF) } else { codes[at] == 0xFF };
        codes[at] = if is_highest { 0 } else { codes[at] + 1 };
        if !is_highest {
            break;
        }
        codes.splice(..0, (at == 0).then_some(1));
    }
    codes
}
