//! UTF-8 as wide strings store it: surrogates and code points past Unicode are characters too, which is
//! why the standard library's strict codec does not serve.

use std::borrow::Cow;

use smallvec::SmallVec;

#[inline(always)]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

pub fn count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !is_continuation(**byte)).count()
}

/// The byte offset of character number `index`, or the length if there are not that many.
pub fn offset(bytes: &[u8], index: usize) -> usize {
    let (mut start, mut left) = (0, index);
    // Whole words are skipped by counting the characters that start in them.
    for word in bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)) {
        let continuations = word >> 7 & !word >> 6 & u64::from_ne_bytes([1; 8]);
        let Some(fewer) = left.checked_sub(8 - (continuations.wrapping_mul(u64::from_ne_bytes([1; 8])) >> 56) as usize)
        else {
            break;
        };
        (start, left) = (start + 8, fewer);
    }
    (start..bytes.len()).filter(|at| !is_continuation(bytes[*at])).nth(left).unwrap_or(bytes.len())
}

/// The first character of non-empty `bytes`, and its width. A malformed byte stands for itself.
#[inline]
pub fn decode(bytes: &[u8]) -> (u32, usize) {
    let width = bytes[0].leading_ones() as usize;
    match bytes.get(1..width) {
        Some(tail) if width > 1 && tail.iter().all(|byte| is_continuation(*byte)) => {
            let lead = u32::from(bytes[0]) & (0x7F >> width);
            (tail.iter().fold(lead, |code, byte| code << 6 | u32::from(byte & 0x3F)), width)
        }
        _ => (bytes[0].into(), 1),
    }
}

pub fn encode(character: u32) -> SmallVec<[u8; 8]> {
    if character < 0x80 {
        return SmallVec::from_slice(&[character as u8]);
    }
    // A sequence of n bytes carries 5n + 1 bits.
    let width = character.ilog2().div_ceil(5).max(2);
    let group = |index: u32| (u64::from(character) >> (6 * index)) as u8;
    let lead = !(0xFF >> width) | group(width - 1);
    std::iter::once(lead).chain((0..width - 1).rev().map(|index| 0x80 | group(index) & 0x3F)).collect()
}

pub fn from_latin1(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.is_ascii() {
        return bytes.into();
    }
    bytes.iter().map(|byte| char::from(*byte)).collect::<String>().into_bytes().into()
}

/// Whether `bytes` is the shortest encoding of some characters.
pub fn is_well_formed(mut bytes: &[u8]) -> bool {
    while let Err(error) = std::str::from_utf8(bytes) {
        bytes = &bytes[error.valid_up_to()..];
        let (character, width) = decode(bytes);
        if encode(character).len() != width {
            return false;
        }
        bytes = &bytes[width..];
    }
    true
}
