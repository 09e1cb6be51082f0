//! The content of a Ruby string: bytes, and the encoding that they are read in.
//!
//! Invariant: the storage is wide exactly if the encoding is UTF-8 or US-ASCII. Code that knows only a [`Str`] can
//! so take it for UTF-8 or binary.

use std::cmp::Ordering;
use std::ops::Range;

use super::encoding::{Encoding, Scan};
use crate::value::{Str, utf8};

#[derive(Clone)]
pub struct Encoded {
    pub(super) storage: Str,
    pub(super) encoding: Encoding,
}

pub struct Character {
    pub span: Range<usize>,
    /// Absent if the bytes are not a character of the encoding.
    pub code: Option<u32>,
}

/// Two strings that cannot be joined or compared, by their encodings.
#[derive(Clone, Copy)]
pub struct Mismatch(pub Encoding, pub Encoding);

impl From<Str> for Encoded {
    #[inline]
    fn from(storage: Str) -> Encoded {
        Encoded { encoding: if storage.is_wide() { Encoding::UTF_8 } else { Encoding::BINARY }, storage }
    }
}

impl Encoded {
    #[inline]
    pub fn new(bytes: impl AsRef<[u8]>, encoding: Encoding) -> Encoded {
        Encoded { storage: Str::from_storage(bytes.as_ref(), encoding.is_within_utf8()), encoding }
    }

    #[inline]
    pub fn with_capacity(capacity: usize, encoding: Encoding) -> Encoded {
        let mut storage = Str::with_capacity(capacity);
        storage.set_wide(encoding.is_within_utf8());
        Encoded { storage, encoding }
    }

    #[inline]
    pub fn utf8(bytes: impl AsRef<[u8]>) -> Encoded {
        Encoded::new(bytes, Encoding::UTF_8)
    }

    #[inline]
    pub fn ascii(bytes: impl AsRef<[u8]>) -> Encoded {
        Encoded::new(bytes, Encoding::US_ASCII)
    }

    /// The text of a name: US-ASCII if it can be, and otherwise UTF-8.
    #[inline]
    pub fn of_name(name: &str) -> Encoded {
        if name.is_ascii() { Encoded::ascii(name) } else { Encoded::utf8(name) }
    }

    /// ASCII text, as the characters of any encoding.
    pub fn from_ascii_in(ascii: &[u8], encoding: Encoding) -> Encoded {
        if encoding.unit() == 1 {
            return Encoded::new(ascii, encoding);
        }
        let bytes: Vec<u8> = ascii.iter().filter_map(|byte| encoding.character((*byte).into())).flatten().collect();
        Encoded::new(bytes, encoding)
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.storage.bytes()
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.storage.bytes_mut()
    }

    #[inline]
    pub fn storage(&self) -> &Str {
        &self.storage
    }

    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.storage.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.storage.is_empty()
    }

    /// The same bytes, read in another encoding.
    #[inline]
    pub fn relabelled(mut self, encoding: Encoding) -> Encoded {
        self.relabel(encoding);
        self
    }

    #[inline]
    pub fn relabel(&mut self, encoding: Encoding) {
        if self.storage.is_wide() != encoding.is_within_utf8() {
            self.storage.set_wide(encoding.is_within_utf8());
        }
        self.encoding = encoding;
    }

    /// Other bytes in the same encoding.
    #[inline]
    pub fn alike(&self, bytes: impl AsRef<[u8]>) -> Encoded {
        Encoded::new(bytes, self.encoding)
    }

    #[inline]
    pub fn slice(&self, span: Range<usize>) -> Encoded {
        if span == (0..self.len()) { self.clone() } else { self.alike(&self.bytes()[span]) }
    }

    #[inline]
    pub fn is_ascii(&self) -> bool {
        self.encoding.is_ascii_compatible() && self.storage.is_ascii()
    }

    /// Whether each byte is one character.
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.is_ascii() || self.encoding.is_single_byte()
    }

    pub fn is_valid(&self) -> bool {
        self.is_ascii() || self.encoding.is_valid(self.bytes())
    }

    #[inline]
    pub fn ascii_at(&self, at: usize) -> Option<u8> {
        self.encoding.ascii_at(self.bytes(), at)
    }

    /// The size of the character at the byte `at`. At the end, it is 1.
    #[inline]
    pub fn width_at(&self, at: usize) -> usize {
        if at < self.len() { self.encoding.width(&self.bytes()[at..]) } else { 1 }
    }

    #[inline]
    pub fn is_boundary(&self, at: usize) -> bool {
        let is_plainly_one = |byte: &u8| self.encoding == Encoding::UTF_8 && !utf8::is_continuation(*byte);
        self.bytes().get(at).is_none_or(is_plainly_one) || self.encoding.start_of_character(self.bytes(), at) == at
    }

    #[inline]
    pub fn character_at(&self, at: usize) -> Option<Character> {
        let rest = self.bytes().get(at..).filter(|rest| !rest.is_empty())?;
        Some(match self.encoding.scan(rest) {
            Scan::Valid(width) => Character { span: at..at + width, code: Some(self.encoding.code(&rest[..width])) },
            _ => Character { span: at..at + self.encoding.width(rest), code: None },
        })
    }

    pub fn characters(&self) -> impl Iterator<Item = Character> {
        std::iter::successors(self.character_at(0), |previous| self.character_at(previous.span.end))
    }

    /// Where the character before the byte `end` starts.
    pub fn start_before(&self, end: usize) -> usize {
        self.encoding.start_of_character(self.bytes(), end.saturating_sub(1))
    }

    /// How many characters come before the byte at `end`.
    pub fn count_before(&self, end: usize) -> usize {
        let bytes = &self.bytes()[..end];
        match self.encoding {
            _ if self.is_narrow() => end,
            Encoding::UTF_8 => {
                bytes.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
            }
            _ => self.characters().take_while(|character| character.span.start < end).count(),
        }
    }

    /// The byte that is `count` characters after the one at `start`, unless that is past the end.
    pub fn advance(&self, start: usize, count: usize) -> Option<usize> {
        (0..count).try_fold(start, |at, _| (at < self.len()).then(|| at + self.width_at(at)))
    }

    /// Where `needle` first stands as whole characters, at or after the byte `start`.
    pub fn find(&self, needle: &[u8], mut start: usize) -> Option<usize> {
        loop {
            let at = start + memchr::memmem::find(self.bytes().get(start..)?, needle)?;
            if self.is_boundary(at) && self.is_boundary(at + needle.len()) {
                return Some(at);
            }
            start = at + 1;
        }
    }

    /// Where `needle` last stands as whole characters, at or before the byte `start`.
    pub fn find_last(&self, needle: &[u8], mut start: usize) -> Option<usize> {
        loop {
            let at = memchr::memmem::rfind(&self.bytes()[..self.len().min(start + needle.len())], needle)?;
            if self.is_boundary(at) && self.is_boundary(at + needle.len()) {
                return Some(at);
            }
            start = at.checked_sub(1)?;
        }
    }

    /// The encoding of the two joined.
    #[inline]
    pub fn encoding_with(&self, other: &Encoded) -> Result<Encoding, Mismatch> {
        if self.encoding == other.encoding { Ok(self.encoding) } else { self.encoding_with_another(other) }
    }

    fn encoding_with_another(&self, other: &Encoded) -> Result<Encoding, Mismatch> {
        let (first, second) = (self.encoding, other.encoding);
        if other.is_empty() || first.is_ascii_compatible() && other.is_ascii() {
            Ok(first)
        } else if self.is_empty() || second.is_ascii_compatible() && self.is_ascii() {
            Ok(second)
        } else {
            Err(Mismatch(first, second))
        }
    }

    #[inline]
    pub fn push(&mut self, addition: &Encoded) -> Result<(), Mismatch> {
        self.relabel(self.encoding_with(addition)?);
        self.push_bytes(addition.bytes());
        Ok(())
    }

    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.storage.push_storage(bytes);
    }

    /// Whether equal bytes would mean equal characters.
    #[inline]
    pub fn is_comparable_with(&self, other: &Encoded) -> bool {
        self.encoding == other.encoding || self.encoding_with_another(other).is_ok()
    }

    pub fn compare(&self, other: &Encoded) -> Ordering {
        let tie = || if self.is_comparable_with(other) { Ordering::Equal } else { self.encoding.cmp(&other.encoding) };
        self.bytes().cmp(other.bytes()).then_with(tie)
    }

    /// The characters, with U+FFFD for what is not UTF-8.
    pub fn lossy(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }
}
