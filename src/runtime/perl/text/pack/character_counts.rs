//! A cache of character counts in UTF-8 text, so that a template which aligns or measures repeatedly takes linear time.
//!
//! Invariant: a tally serves one text, which only grows unless [`CharacterCounts::truncate`] is told.

use std::ops::Range;

use crate::value::utf8;

const BLOCK: usize = 256;

/// For each whole block that has been asked about, the characters up to its end.
#[derive(Default)]
pub struct CharacterCounts(Vec<usize>);

impl CharacterCounts {
    pub fn characters(&mut self, text: &[u8], span: Range<usize>) -> usize {
        if span.len() < BLOCK {
            return utf8::count(&text[span]);
        }
        self.total(&text[..span.end]) - self.total(&text[..span.start])
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length / BLOCK);
    }

    fn total(&mut self, prefix: &[u8]) -> usize {
        let (blocks, rest) = prefix.as_chunks::<BLOCK>();
        for block in blocks.get(self.0.len()..).unwrap_or_default() {
            self.0.push(self.0.last().unwrap_or(&0) + utf8::count(block));
        }
        self.0[..blocks.len()].last().unwrap_or(&0) + utf8::count(rest)
    }
}
