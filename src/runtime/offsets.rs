//! Character offsets into wide strings.
//!
//! Finding one means counting from a known place. Programs walk a few strings at a time, each in order, so the
//! last place found in each is remembered, which keeps such a walk linear.

use std::ops::Range;

use crate::value::{Str, utf8};

/// Below this many bytes, counting from the start is as quick, and leaves the cache to a longer string.
const WORTH_CACHING: usize = 64;

#[derive(Default)]
struct CachedOffset {
    identity: usize,
    character: usize,
    byte: usize,
    /// How many bytes have been counted, and how many characters they make. The string may have grown since.
    counted: (usize, usize),
    /// How many bytes are known to be strictly UTF-8.
    validated: usize,
    /// The length at which the rest was found not to be.
    invalid_at: Option<usize>,
}

/// The string used last comes first.
#[derive(Default)]
pub struct OffsetCache([CachedOffset; 6]);

impl OffsetCache {
    #[inline]
    fn select(&mut self, text: &Str) -> &mut CachedOffset {
        if !text.is_indexed_as(self.0[0].identity) {
            self.bring_forward(text);
        }
        &mut self.0[0]
    }

    fn bring_forward(&mut self, text: &Str) {
        let is_known = self.0.iter().any(|place| text.is_indexed_as(place.identity));
        // A string that has changed, or a new one in the storage of an old, takes over that entry.
        let identity = text.mark_indexed();
        let entry = self.0.iter().position(|place| place.identity == identity).unwrap_or(self.0.len() - 1);
        self.0[..=entry].rotate_right(1);
        if !is_known {
            self.0[0] = CachedOffset { identity, ..CachedOffset::default() };
        }
    }

    /// Whether a string is long and strictly UTF-8. Ruby counts each stray byte as a character, which the cache does
    /// not, so it asks this first.
    pub fn serves(&mut self, text: &Str) -> bool {
        text.len() >= WORTH_CACHING && self.select(text).is_unicode(text.bytes())
    }

    #[inline]
    pub fn length(&mut self, text: &Str) -> usize {
        if text.is_bytewise() {
            return text.len();
        }
        if text.len() < WORTH_CACHING {
            return text.character_count();
        }
        self.select(text).count(text.bytes())
    }

    /// As [`Str::splice_storage`], for a range of whole characters. A walk that changes what it passes keeps its place.
    pub fn splice(&mut self, text: &mut Str, range: Range<usize>, bytes: &[u8]) {
        if text.len() < WORTH_CACHING || text.is_bytewise() {
            return text.splice_storage(range, bytes);
        }
        let count = self.length(text) - utf8::count(&text.bytes()[range.clone()]) + utf8::count(bytes);
        let (character, byte) = (self.character_offset(text, range.start), range.start);
        text.splice_storage(range, bytes);
        let place = self.select(text);
        *place = CachedOffset {
            identity: place.identity,
            character,
            byte,
            counted: (text.len(), count),
            ..CachedOffset::default()
        };
    }

    /// Where character number `index` starts, or the end of the string if it is shorter.
    #[inline]
    pub fn byte_offset(&mut self, text: &Str, index: usize) -> usize {
        match text.bytes() {
            bytes if text.is_bytewise() => index.min(bytes.len()),
            bytes if bytes.len() < WORTH_CACHING => utf8::offset(bytes, index),
            bytes => {
                let count = self.length(text);
                self.select(text).walk(bytes, count, index.min(count))
            }
        }
    }

    /// How many characters come before the byte at `offset`.
    #[inline]
    pub fn character_offset(&mut self, text: &Str, offset: usize) -> usize {
        let (bytes, offset) = (text.bytes(), offset.min(text.len()));
        if text.is_bytewise() {
            return offset;
        }
        if bytes.len() < WORTH_CACHING {
            return utf8::count(&bytes[..offset]);
        }
        let place = self.select(text);
        let character = if offset >= place.byte {
            place.character + utf8::count(&bytes[place.byte..offset])
        } else {
            place.character - utf8::count(&bytes[offset..place.byte])
        };
        if bytes.get(offset).is_none_or(|byte| !utf8::is_continuation(*byte)) {
            (place.character, place.byte) = (character, offset);
        }
        character
    }
}

impl CachedOffset {
    #[inline]
    fn count(&mut self, bytes: &[u8]) -> usize {
        let (length, characters) = self.counted;
        if length < bytes.len() {
            self.counted = (bytes.len(), characters + utf8::count(&bytes[length..]));
        }
        self.counted.1
    }

    fn is_unicode(&mut self, bytes: &[u8]) -> bool {
        if self.validated < bytes.len() && self.invalid_at != Some(bytes.len()) {
            match str::from_utf8(&bytes[self.validated..]) {
                Ok(_) => self.validated = bytes.len(),
                Err(_) => self.invalid_at = Some(bytes.len()),
            }
        }
        self.validated == bytes.len()
    }

    /// The offset of character number `index` of `count`. One that is nearer to an end is found from there, and
    /// does not disturb a walk through the middle.
    fn walk(&mut self, bytes: &[u8], count: usize, index: usize) -> usize {
        let back_from = |end: usize, steps: usize| {
            (0..end).rev().filter(|at| !utf8::is_continuation(bytes[*at])).take(steps).last().unwrap_or(end)
        };
        let distance = index.abs_diff(self.character);
        let byte = match index.checked_sub(self.character) {
            _ if index < distance => utf8::offset(bytes, index),
            _ if count - index < distance => back_from(bytes.len(), count - index),
            Some(ahead) => self.byte + utf8::offset(&bytes[self.byte..], ahead),
            None => back_from(self.byte, distance),
        };
        if index.min(count - index) > WORTH_CACHING / 4 {
            (self.character, self.byte) = (index, byte);
        }
        byte
    }
}
