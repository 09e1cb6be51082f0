//! Character offsets into wide strings.
//!
//! Finding one means counting from a known place. Programs walk a string in order, so the last place found
//! is remembered, which keeps such a walk linear.

use crate::value::{Str, utf8};

/// Below this many bytes, counting from the start is as quick, and leaves the cache to a longer string.
const WORTH_CACHING: usize = 64;

#[derive(Default)]
pub struct OffsetCache {
    identity: usize,
    character: usize,
    byte: usize,
    character_count: Option<usize>,
}

impl OffsetCache {
    fn select(&mut self, text: &Str) {
        if !text.is_indexed_as(self.identity) {
            *self = OffsetCache { identity: text.mark_indexed(), ..OffsetCache::default() };
        }
    }

    #[inline]
    pub fn length(&mut self, text: &Str) -> usize {
        if !text.is_wide() || text.len() < WORTH_CACHING {
            return text.character_count();
        }
        self.select(text);
        *self.character_count.get_or_insert_with(|| text.character_count())
    }

    /// Where character number `index` starts, or the end of the string if it is shorter.
    #[inline]
    pub fn byte_offset(&mut self, text: &Str, index: usize) -> usize {
        match text.bytes() {
            bytes if !text.is_wide() => index.min(bytes.len()),
            bytes if bytes.len() < WORTH_CACHING => utf8::offset(bytes, index),
            bytes => {
                let index = index.min(self.length(text));
                self.byte = match index.checked_sub(self.character) {
                    Some(ahead) => self.byte + utf8::offset(&bytes[self.byte..], ahead),
                    None => {
                        let mut starts = (0..self.byte).rev().filter(|at| !utf8::is_continuation(bytes[*at]));
                        starts.nth(self.character - index - 1).unwrap_or(0)
                    }
                };
                self.character = index;
                self.byte
            }
        }
    }

    /// How many characters come before the byte at `offset`.
    #[inline]
    pub fn character_offset(&mut self, text: &Str, offset: usize) -> usize {
        let (bytes, offset) = (text.bytes(), offset.min(text.len()));
        if !text.is_wide() {
            return offset;
        }
        if bytes.len() < WORTH_CACHING {
            return utf8::count(&bytes[..offset]);
        }
        self.select(text);
        self.character = if offset >= self.byte {
            self.character + utf8::count(&bytes[self.byte..offset])
        } else {
            self.character - utf8::count(&bytes[offset..self.byte])
        };
        self.byte = offset;
        self.character
    }
}
