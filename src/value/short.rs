//! A string of at most sixteen bytes, held as one number.
//!
//! Keys, words and fields are mostly this short, and their lengths vary, so code that branches on the length is often
//! mispredicted. A [`Short`] is copied, compared, hashed and read as a number without such a branch.
//!
//! Invariant: the string ends at the number's highest byte, and the bytes below its first are zero.

#[derive(Clone, Copy)]
pub struct Short {
    bits: u128,
    length: usize,
}

/// The number that has `byte` in every place.
const fn repeated(byte: u8) -> u128 {
    u128::from_ne_bytes([byte; Short::MOST])
}

/// For each length, the bits that a string of that length has.
static MASKS: [u128; Short::MOST + 1] = {
    let (mut masks, mut length) = ([0; Short::MOST + 1], 1);
    while length <= Short::MOST {
        masks[length] = u128::MAX << (8 * (Short::MOST - length));
        length += 1;
    }
    masks
};

impl Short {
    pub const MOST: usize = size_of::<u128>();

    /// The last `length` bytes of `window`.
    #[inline(always)]
    pub(super) fn ending(window: [u8; Short::MOST], length: usize) -> Option<Short> {
        Some(Short { bits: u128::from_le_bytes(window) & MASKS.get(length)?, length })
    }

    /// Slower than taking one [from a string](super::Str::short), since nothing before a slice may be read.
    #[inline]
    pub fn of(bytes: &[u8]) -> Option<Short> {
        fn ends<const SIZE: usize>(bytes: &[u8], number: impl Fn([u8; SIZE]) -> u128) -> Option<u128> {
            let (first, last) = (number(*bytes.first_chunk()?), number(*bytes.last_chunk()?));
            Some(first << (8 * (Short::MOST - bytes.len())) | last << (8 * (Short::MOST - SIZE)))
        }
        let bits = match bytes.len() {
            17.. => return None,
            8.. => ends(bytes, |end| u64::from_le_bytes(end).into())?,
            4.. => ends(bytes, |end| u32::from_le_bytes(end).into())?,
            _ => bytes.iter().fold(0, |bits, byte| bits >> 8 | u128::from(*byte) << 120),
        };
        Some(Short { bits, length: bytes.len() })
    }

    /// Sixteen bytes that end with the string.
    #[inline(always)]
    pub(super) fn window(self) -> [u8; Short::MOST] {
        self.bits.to_le_bytes()
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        self.length
    }

    /// A number that differs for nearly all different strings.
    #[inline(always)]
    pub(super) fn digest(self) -> u128 {
        self.bits ^ self.length as u128
    }

    /// A number that is lower only for a string that sorts earlier.
    #[inline(always)]
    pub fn rank(self) -> u128 {
        self.bits.swap_bytes().unbounded_shl(8 * (Short::MOST - self.length) as u32)
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.bits & repeated(0x80) == 0
    }

    /// Changes the case of the 26 letters from `first` on. The string must be ASCII.
    #[inline(always)]
    pub fn recased(self, first: u8) -> Short {
        // Adding sets the top bit of each byte that is at least the bound, and never carries.
        let reaching = |bound: u8| self.bits.wrapping_add(repeated(0x80 - bound));
        let letters = (reaching(first) ^ reaching(first + 26)) & repeated(0x80);
        Short { bits: self.bits ^ letters >> 2, ..self }
    }

    /// The number that it spells, if it is one to eight decimal digits and nothing else.
    #[inline(always)]
    pub fn decimal(self) -> Option<u32> {
        let mask = (1..=8).contains(&self.length).then(|| MASKS[self.length])?;
        let digits = ((self.bits ^ repeated(b'0') & mask) >> 64) as u64;
        let exceeds_nine = (digits | digits.wrapping_add(repeated(0x80 - 10) as u64)) & repeated(0x80) as u64;
        // Each step joins neighbouring groups of digits, of which the lower is the more significant.
        let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
        let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
        (exceeds_nine == 0).then_some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
    }
}

impl PartialEq for Short {
    #[inline(always)]
    fn eq(&self, other: &Short) -> bool {
        (self.length == other.length) & (self.bits == other.bits)
    }
}

#[cfg(test)]
mod tests {
    use super::Short;
    use crate::value::Str;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_part_is_what_its_bytes_are(bytes in prop::collection::vec(any::<u8>(), 0..40), start in 0..40usize, length in 0..20usize) {
            let (start, end) = (start.min(bytes.len()), bytes.len().min(start + length));
            let (part, expected) = (Str::from_bytes(&bytes).slice(start..end), &bytes[start..end]);
            prop_assert_eq!(part.bytes(), expected);
            prop_assert!(part.short() == Short::of(expected));
            prop_assert_eq!(part.hash_code(), Str::hash_code_of(expected));
        }

        #[test]
        fn recases_as_the_standard_library_does(text in "[\\x00-\\x7F]{0,16}") {
            let short = Short::of(text.as_bytes()).unwrap();
            prop_assert!(Some(short.recased(b'A')) == Short::of(text.to_ascii_lowercase().as_bytes()));
            prop_assert!(Some(short.recased(b'a')) == Short::of(text.to_ascii_uppercase().as_bytes()));
        }

        #[test]
        fn reads_digits_as_the_standard_library_does(text in "[0-9]{0,9}|[0-9/:\\x00\u{b0}]{0,4}") {
            let expected = if text.len() <= 8 { text.parse().ok() } else { None };
            prop_assert_eq!(Short::of(text.as_bytes()).unwrap().decimal(), expected);
        }
    }
}
