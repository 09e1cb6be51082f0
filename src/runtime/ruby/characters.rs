//! The characters of a string. In UTF-8, a byte that belongs to no character counts as one; in binary, each does.

use std::ops::Range;

use super::{Ruby, raise};
use crate::runtime::Flow;
use crate::value::Str;

/// Added to a byte that is not part of a character, to give it a code that no character has.
pub const STRAY: u32 = 0x11_0000;

#[inline]
pub fn utf8(bytes: impl AsRef<[u8]>) -> Str {
    Str::from_storage(bytes.as_ref(), true)
}

/// The size of the character at `at`. At the end, it is 1.
#[inline]
pub fn width_at(text: &Str, at: usize) -> usize {
    let expected = match text.bytes().get(at) {
        Some(lead @ 0xC2..) if text.is_wide() => lead.leading_ones() as usize,
        _ => return 1,
    };
    if text.bytes().get(at..at + expected).is_some_and(|bytes| str::from_utf8(bytes).is_ok()) { expected } else { 1 }
}

pub fn spans(text: &Str) -> impl Iterator<Item = Range<usize>> {
    let span_at = |at: usize| (at < text.len()).then(|| at..at + width_at(text, at));
    std::iter::successors(span_at(0), move |span| span_at(span.end))
}

/// How many characters come before the byte at `end`.
pub fn count_before(text: &Str, end: usize) -> usize {
    let bytes = &text.bytes()[..end];
    if !text.is_wide() || bytes.is_ascii() {
        return end;
    }
    bytes.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}

/// The byte that is `count` characters after the one at `start`, unless that is past the end.
pub fn offset(text: &Str, start: usize, count: usize) -> Option<usize> {
    (0..count).try_fold(start, |at, _| (at < text.len()).then(|| at + width_at(text, at)))
}

pub fn codes(text: &Str) -> impl Iterator<Item = u32> {
    spans(text).map(|span| match &text.bytes()[span] {
        &[byte] if byte < 0x80 || !text.is_wide() => byte.into(),
        &[byte] => STRAY + u32::from(byte),
        bytes => String::from_utf8_lossy(bytes).chars().next().map_or(0, u32::from),
    })
}

/// A string in the encoding of `model`.
pub fn from_codes(model: &Str, codes: impl IntoIterator<Item = u32>) -> Str {
    let mut text = Str::from_storage(b"", model.is_wide());
    for code in codes {
        match char::from_u32(code).filter(|_| model.is_wide()) {
            Some(character) => text.push_storage(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => text.push_storage(&[code as u8]),
        }
    }
    text
}

impl Ruby<'_> {
    /// The UTF-8 string of one character.
    pub fn character(&mut self, code: i64) -> Flow<Str> {
        let Some(character) = u32::try_from(code).ok().and_then(char::from_u32) else {
            raise!(self, Range, "{code} out of char range");
        };
        Ok(utf8(character.encode_utf8(&mut [0; 4])))
    }
}
