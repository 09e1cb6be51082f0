//! Strings as sequences of characters, whichever way they are stored.
//!
//! Conversion to and from Rust's strings keeps characters: a byte above 127 is the code point of that value.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::fast::RandomState;

use super::{Short, Str, utf8};

impl Str {
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Str {
        Str::from_storage(bytes, false)
    }

    /// A wide string, from the UTF-8 that stores it.
    #[inline]
    pub fn from_wide_storage(bytes: &[u8]) -> Str {
        Str::from_storage(bytes, true)
    }

    /// The string alone, for a scalar that has not been used as a number.
    #[inline(always)]
    pub fn without_number(mut self) -> Str {
        self.clear_numified();
        self
    }

    /// The length of the storage, in bytes.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bytes().len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn character_count(&self) -> usize {
        if self.is_wide() { utf8::count(self.bytes()) } else { self.len() }
    }

    pub fn characters(&self) -> impl Iterator<Item = u32> + '_ {
        let (mut rest, wide) = (self.bytes(), self.is_wide());
        std::iter::from_fn(move || {
            let first = *rest.first()?;
            let (character, width) = if wide { utf8::decode(rest) } else { (first.into(), 1) };
            rest = &rest[width..];
            Some(character)
        })
    }

    /// A copy of part of the storage.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Str {
        match &self.bytes()[range.clone()] {
            [byte] if !self.is_wide() => Str::single(*byte),
            _ => self.copy_of(range),
        }
    }

    /// As [`slice`](Self::slice), inline, for one of many parts that are likely to be short.
    #[inline(always)]
    pub fn field(&self, range: Range<usize>) -> Str {
        match (&self.bytes()[range.clone()], self.short_part(range)) {
            ([], _) if !self.is_wide() => Str::empty(),
            ([byte], _) if !self.is_wide() => Str::single(*byte),
            (_, Some(short)) => Str::from_short(short, self.is_wide()),
            (bytes, None) => Str::from_storage(bytes, self.is_wide()),
        }
    }

    #[inline(never)]
    fn copy_of(&self, range: Range<usize>) -> Str {
        self.field(range)
    }

    /// Whether each character takes one byte of storage.
    #[inline(always)]
    pub fn is_bytewise(&self) -> bool {
        !self.is_wide() || self.is_ascii()
    }

    /// Compares with a short ASCII string, without a call. It may return false for equal strings that are long.
    #[inline(always)]
    pub fn equals_short_ascii(&self, ascii: &Str) -> bool {
        self.is(ascii) || ascii.len() <= 16 && are_equal(ascii.bytes(), self.bytes())
    }

    /// The characters in UTF-8.
    pub fn encoded(&self) -> Cow<'_, [u8]> {
        if self.is_wide() { self.bytes().into() } else { utf8::from_latin1(self.bytes()) }
    }

    /// The same characters, stored wide.
    pub fn widened(&self) -> Str {
        if self.is_wide() { self.clone() } else { Str::from_wide_storage(&self.encoded()) }
    }

    /// The same characters, stored as bytes, if all are below 256.
    pub fn narrowed(&self) -> Option<Str> {
        if !self.is_wide() {
            return Some(self.clone());
        }
        if self.is_ascii() {
            return Some(Str::from_bytes(self.bytes()));
        }
        // An overlong sequence is malformed, and must not come out as the character that it disguises.
        if self.bytes().windows(2).any(|pair| matches!(pair, [0xC0 | 0xC1 | 0xE0.., 0x80..0xC0])) {
            return None;
        }
        let bytes: Option<Vec<u8>> = self.characters().map(|character| u8::try_from(character).ok()).collect();
        Some(Str::from_bytes(&bytes?))
    }

    #[inline]
    pub fn push(&mut self, other: &Str) {
        self.push_stored(other.bytes(), other.is_wide());
    }

    /// Appends characters that are stored as bytes or, if `wide`, in UTF-8.
    #[inline(always)]
    pub fn push_stored(&mut self, bytes: &[u8], wide: bool) {
        if wide == self.is_wide() { self.push_storage(bytes) } else { self.push_mixed(bytes, wide) }
    }

    #[inline(never)]
    fn push_mixed(&mut self, bytes: &[u8], wide: bool) {
        if wide {
            if self.is_ascii() {
                self.set_wide(true)
            } else {
                *self = self.widened()
            }
            self.push_storage(bytes);
        } else {
            self.push_storage(&utf8::from_latin1(bytes));
        }
    }

    #[inline]
    pub fn push_character(&mut self, character: u32) {
        match u8::try_from(character) {
            Ok(byte) if byte.is_ascii() || !self.is_wide() => self.push_storage(&[byte]),
            _ => match char::from_u32(character) {
                Some(character) => self.push_stored(character.encode_utf8(&mut [0; 4]).as_bytes(), true),
                None => self.push_stored(&utf8::encode(character), true),
            },
        }
    }

    fn of_characters(text: &str) -> Str {
        if text.is_ascii() { Str::from_bytes(text.as_bytes()) } else { text.chars().map(u32::from).collect() }
    }

    /// As [`push_character`](Self::push_character) for each, with a run of ASCII added at once.
    pub fn push_characters(&mut self, characters: &[u32]) {
        for chunk in characters.chunks(64) {
            if chunk.iter().all(|code| *code < 0x80) {
                let mut bytes = [0; 64];
                bytes.iter_mut().zip(chunk).for_each(|(byte, code)| *byte = *code as u8);
                self.push_storage(&bytes[..chunk.len()]);
            } else {
                chunk.iter().for_each(|code| self.push_character(*code));
            }
        }
    }

    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_storage(text.as_bytes());
        } else {
            text.chars().for_each(|character| self.push_character(character.into()));
        }
    }

    /// Replaces a range of the storage with bytes in the same storage form.
    pub fn splice_storage(&mut self, range: Range<usize>, bytes: &[u8]) {
        if range.len() == bytes.len() {
            return self.bytes_mut()[range].copy_from_slice(bytes);
        }
        let shrinkage = range.len().saturating_sub(bytes.len());
        if range.start == 0 && shrinkage > 0 && self.cut_front(shrinkage).is_some() {
            return self.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
        }
        let (old_length, new_end) = (self.len(), range.start + bytes.len());
        self.push_storage(&bytes[..bytes.len().saturating_sub(range.len())]);
        self.bytes_mut().copy_within(range.end..old_length, new_end);
        self.bytes_mut()[range.start..new_end].copy_from_slice(bytes);
        self.truncate(new_end + old_length - range.end);
    }

    pub(super) fn hash_characters(&self) -> u32 {
        let narrowed = (self.is_wide() && !self.bytes().is_ascii()).then(|| self.narrowed()).flatten();
        let text = narrowed.as_ref().unwrap_or(self);
        text.short().map_or_else(|| hash_long(text.bytes()), hash_short)
    }
}

impl Default for Str {
    #[inline]
    fn default() -> Str {
        Str::empty()
    }
}

impl From<&str> for Str {
    #[inline]
    fn from(text: &str) -> Str {
        if text.is_empty() { Str::empty() } else { Str::of_characters(text) }
    }
}

impl From<String> for Str {
    fn from(text: String) -> Str {
        text.as_str().into()
    }
}

impl FromIterator<u32> for Str {
    fn from_iter<I: IntoIterator<Item = u32>>(characters: I) -> Str {
        let characters = characters.into_iter();
        let mut string = Str::with_capacity(characters.size_hint().0);
        characters.for_each(|character| string.push_character(character));
        string
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Str) -> bool {
        self.equals(other)
    }
}

impl Str {
    /// An inlined `==`, for hot loops.
    #[inline(always)]
    pub fn equals(&self, other: &Str) -> bool {
        if self.is_wide() != other.is_wide() {
            return self.equals_mixed(other);
        }
        self.len() == other.len()
            && match (self.short(), other.short()) {
                (Some(own), Some(other)) => own == other,
                _ => self.bytes() == other.bytes(),
            }
    }

    #[inline(never)]
    fn equals_mixed(&self, other: &Str) -> bool {
        if self.is_ascii() { are_equal(self.bytes(), other.bytes()) } else { self.characters().eq(other.characters()) }
    }
}

impl Eq for Str {}

/// Keys and words are short, and two overlapping loads compare them sooner than a call to `memcmp` returns.
#[inline(always)]
pub(super) fn are_equal(left: &[u8], right: &[u8]) -> bool {
    fn ends<const SIZE: usize>(bytes: &[u8]) -> (Option<&[u8; SIZE]>, Option<&[u8; SIZE]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    match left.len() {
        length if length != right.len() => false,
        0 => true,
        1 => left[0] == right[0],
        2..4 => ends::<2>(left) == ends(right),
        4..8 => ends::<4>(left) == ends(right),
        8..=16 => ends::<8>(left) == ends(right),
        _ => left == right,
    }
}

/// They are random, so that no input can choose keys that collide.
static SEEDS: LazyLock<RandomState> = LazyLock::new(RandomState::default);

#[inline(always)]
pub(super) fn hash_short(short: Short) -> u32 {
    SEEDS.hash_one(short.digest()) as u32
}

pub(super) fn hash_long(bytes: &[u8]) -> u32 {
    let mut hasher = SEEDS.build_hasher();
    hasher.write(bytes);
    hasher.finish() as u32
}

/// Compares with ASCII text, which both forms of storage spell alike.
impl PartialEq<str> for Str {
    fn eq(&self, ascii: &str) -> bool {
        self.bytes() == ascii.as_bytes()
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Str) -> Ordering {
        // UTF-8 sorts as its code points do.
        if self.is_wide() == other.is_wide() || self.is_ascii() || other.is_ascii() {
            self.bytes().cmp(other.bytes())
        } else {
            self.characters().cmp(other.characters())
        }
    }
}

impl PartialOrd for Str {
    #[inline]
    fn partial_cmp(&self, other: &Str) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::hash::Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.hash_code());
    }
}

impl fmt::Display for Str {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if (self.is_wide() || self.is_ascii())
            && let Ok(text) = str::from_utf8(self.bytes())
        {
            return out.write_str(text);
        }
        self.characters()
            .try_for_each(|code| out.write_char(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)))
    }
}

impl fmt::Write for Str {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
