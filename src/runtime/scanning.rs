//! Finding every byte of one kind in a line or a record.
//!
//! Fields are too short for `memchr` to repay its start, and a loop that tests each byte mispredicts at each field.
//! So a block of bytes is first turned into a mask, without branches, and then only the set bits are visited.

use std::ops::Range;

const BLOCK: usize = 64;

/// One bit for each byte, the first byte's lowest. Bytes past the end count as `filler`.
#[inline(always)]
fn mask(bytes: &[u8], filler: u8, is_wanted: impl Fn(u8) -> bool) -> u64 {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let (mut block, length) = ([filler; BLOCK], bytes.len().min(BLOCK));
    block[..length].copy_from_slice(&bytes[..length]);
    block.iter_mut().for_each(|byte| *byte = is_wanted(*byte).into());
    let gathered =
        block.as_chunks::<8>().0.iter().map(|flags| u64::from_le_bytes(*flags).wrapping_mul(GATHER_LOW_BITS) >> 56);
    gathered.enumerate().fold(0, |mask, (index, bits)| mask | bits << (8 * index))
}

#[inline(always)]
fn for_each_bit(mut mask: u64, mut visit: impl FnMut(usize)) {
    while mask != 0 {
        visit(mask.trailing_zeros() as usize);
        mask &= mask - 1;
    }
}

/// Visits the position of each `wanted`.
#[inline(always)]
pub fn for_each_byte(bytes: &[u8], wanted: u8, mut visit: impl FnMut(usize)) {
    for start in (0..bytes.len()).step_by(BLOCK) {
        for_each_bit(mask(&bytes[start..], !wanted, |byte| byte == wanted), |bit| visit(start + bit));
    }
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    (byte.wrapping_sub(b'\t') <= b'\r' - b'\t') | (byte == b' ')
}

/// Visits each run of bytes that are not ASCII white space.
#[inline(always)]
pub fn for_each_word(bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let (mut word_start, mut ends_in_word) = (0, 0);
    for start in (0..=bytes.len()).step_by(BLOCK) {
        let in_words = mask(&bytes[start..], b' ', |byte| !is_space(byte));
        let after_words = in_words << 1 | ends_in_word;
        let mut starts = in_words & !after_words;
        for_each_bit(after_words & !in_words, |end| {
            if std::mem::take(&mut ends_in_word) == 0 {
                word_start = start + starts.trailing_zeros() as usize;
                starts &= starts.wrapping_sub(1);
            }
            visit(word_start..start + end);
        });
        if starts != 0 {
            word_start = start + starts.trailing_zeros() as usize;
        }
        ends_in_word = in_words >> (BLOCK - 1);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn masks_find_what_a_plain_loop_finds(runs in prop::collection::vec(("[ \t\r,a\u{e9}]", 1..70usize), 0..12)) {
            let text: String = runs.iter().map(|(piece, count)| piece.repeat(*count)).collect();
            let (mut words, mut commas) = (Vec::new(), Vec::new());
            super::for_each_word(text.as_bytes(), |word| words.push(&text[word]));
            super::for_each_byte(text.as_bytes(), b',', |at| commas.push(at));
            prop_assert_eq!(words, Vec::from_iter(text.split_ascii_whitespace()));
            prop_assert_eq!(commas, Vec::from_iter(text.match_indices(',').map(|(at, _)| at)));
        }
    }
}
