//! `succ`: counting in letters and digits.

use super::replace;
use crate::runtime::ruby::methods;
use crate::value::ruby::{CharacterBytes, Encoded, Encoding};

methods! { SUCCESSION = |ruby, text: Encoded, call|
    "succ next" () => successor(&text);
    "succ! next!" () => replace(ruby, call, successor(&text))?;
}

/// A character, or bytes that are none.
enum Piece {
    Code(u32),
    Stray(CharacterBytes),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Digit,
    Letter,
}

fn successor(text: &Encoded) -> Encoded {
    let encoding = text.encoding();
    if let [front @ .., last @ (b'0'..=b'8' | b'a'..=b'y' | b'A'..=b'Y')] = text.bytes()
        && encoding.is_within_utf8()
    {
        let mut result = text.alike(front);
        result.push_bytes(&[last + 1]);
        return result;
    }
    let mut pieces: Vec<_> = text
        .characters()
        .map(|it| it.code.map_or_else(|| Piece::Stray(text.bytes()[it.span].into()), Piece::Code))
        .collect();
    if count_alphanumerics(&mut pieces, encoding).is_none() {
        count_characters(&mut pieces, encoding);
    }
    let mut result = text.alike("");
    for piece in pieces {
        match piece {
            Piece::Code(code) => result.push_bytes(&encoding.character(code).unwrap_or_default()),
            Piece::Stray(bytes) => result.push_bytes(&bytes),
        }
    }
    result
}

fn kind_of(code: u32, encoding: Encoding) -> Option<Kind> {
    let character = char::from_u32(code).filter(|character| character.is_ascii() || encoding.is_unicode())?;
    if character.is_ascii_digit() { Some(Kind::Digit) } else { character.is_alphabetic().then_some(Kind::Letter) }
}

/// Gives nothing if there is no letter or digit.
fn count_alphanumerics(pieces: &mut Vec<Piece>, encoding: Encoding) -> Option<()> {
    let last_before = |pieces: &[Piece], end: usize| {
        (0..end).rev().find_map(|at| match pieces[at] {
            Piece::Code(code) => Some((at, code, kind_of(code, encoding)?)),
            Piece::Stray(_) => None,
        })
    };
    let (mut at, mut code, mut kind) = last_before(pieces, pieces.len())?;
    loop {
        let is_alike = |other: &u32| kind_of(*other, encoding) == Some(kind);
        if let Some(next) = [code + 1, code + 2].into_iter().find(is_alike) {
            pieces[at] = Piece::Code(next);
            return Some(());
        }
        let first = (0..code).rev().take_while(is_alike).last().unwrap_or(code);
        pieces[at] = Piece::Code(first);
        // A carry crosses punctuation only between two digits, or two letters.
        let Some(before) = last_before(pieces, at).filter(|(before, _, other)| before + 1 == at || *other == kind)
        else {
            pieces.insert(at, Piece::Code(first + u32::from(kind == Kind::Digit)));
            return Some(());
        };
        (at, code, kind) = before;
    }
}

/// A character goes on to the next of its size, and the last of those back to the first.
fn count_characters(pieces: &mut Vec<Piece>, encoding: Encoding) {
    const LARGEST_GAP: u32 = 0x900;
    let size = |code| encoding.character(code).map(|bytes| bytes.len());
    let mut carry_at = None;
    for (at, piece) in pieces.iter_mut().enumerate().rev() {
        let Piece::Code(code) = piece else { continue };
        let is_alike = |other: &u32| size(*other) == size(*code);
        if let Some(next) = (*code..=code.saturating_add(LARGEST_GAP)).skip(1).find(is_alike) {
            *code = next;
            return;
        }
        (*code, carry_at) = ((0..*code).find(is_alike).unwrap_or(*code), Some(at));
    }
    if !pieces.is_empty() {
        pieces.insert(carry_at.unwrap_or(0), Piece::Code(1));
    }
}
