//! The tables of `tr///`.

use std::ops::RangeInclusive;

use crate::value::Str;

pub type Ranges = Vec<RangeInclusive<u32>>;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub complement: bool,
    pub delete: bool,
    pub squeeze: bool,
    /// `/r`: the result is returned, and the variable is left alone.
    pub returns_copy: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Unlisted,
    Deleted,
    Becomes(u32),
}

pub struct Transliteration {
    search: Ranges,
    replacement: Ranges,
    pub options: Options,
    /// The fates of the first 256 characters.
    low: Vec<Fate>,
    /// What each byte becomes, if every one stays a byte whatever its neighbours.
    byte_map: Option<Box<[u8; 256]>>,
}

/// The characters that are in none of `ranges`, up to `last`.
pub fn complement(mut ranges: Ranges, last: u32) -> Ranges {
    ranges.sort_by_key(|range| *range.start());
    let (mut gaps, mut next) = (Vec::new(), Some(0));
    for range in ranges {
        gaps.extend(next.filter(|next| next < range.start()).map(|next| next..=last.min(range.start() - 1)));
        next = next.zip(range.end().checked_add(1)).map(|(next, after)| next.max(after));
    }
    gaps.extend(next.map(|next| next..=last));
    gaps.retain(|gap| !gap.is_empty());
    gaps
}

fn size(range: &RangeInclusive<u32>) -> u64 {
    u64::from(range.end() - range.start()) + 1
}

impl Transliteration {
    pub fn new(search: Ranges, replacement: Ranges, options: Options) -> Transliteration {
        let search = if options.complement { complement(search, u32::MAX) } else { search };
        let replacement = if replacement.is_empty() && !options.delete { search.clone() } else { replacement };
        let mut table = Transliteration { search, replacement, options, low: Vec::new(), byte_map: None };
        table.low = (0..256).map(|character| table.look_up(character)).collect();
        let bytes = (0..=u8::MAX).zip(&table.low).map(|(byte, fate)| match fate {
            Fate::Unlisted => Some(byte),
            Fate::Becomes(other) if !options.squeeze => u8::try_from(*other).ok(),
            _ => None,
        });
        table.byte_map = bytes.collect::<Option<Vec<u8>>>().and_then(|bytes| bytes.try_into().ok());
        table
    }

    fn look_up(&self, character: u32) -> Fate {
        let Some(found) = self.search.iter().position(|range| range.contains(&character)) else {
            return Fate::Unlisted;
        };
        let mut index =
            self.search[..found].iter().map(size).sum::<u64>() + u64::from(character - self.search[found].start());
        for range in &self.replacement {
            if index < size(range) {
                return Fate::Becomes(range.start() + index as u32);
            }
            index -= size(range);
        }
        self.replacement
            .last()
            .filter(|_| !self.options.delete)
            .map_or(Fate::Deleted, |last| Fate::Becomes(*last.end()))
    }

    fn fate(&self, character: u32) -> Fate {
        self.low.get(character as usize).copied().unwrap_or_else(|| self.look_up(character))
    }

    /// Whether it changes no string, and so may be applied to a constant.
    pub fn only_counts(&self) -> bool {
        !self.options.squeeze && self.search == self.replacement
    }

    pub fn count(&self, text: &Str) -> usize {
        if text.is_wide() {
            return text.characters().filter(|character| self.fate(*character) != Fate::Unlisted).count();
        }
        text.bytes().iter().filter(|byte| self.low[usize::from(**byte)] != Fate::Unlisted).count()
    }

    pub fn apply(&self, mut text: Str) -> Str {
        if let Some(map) = self.byte_map.as_ref().filter(|_| !text.is_wide()) {
            text.bytes_mut().iter_mut().for_each(|byte| *byte = map[usize::from(*byte)]);
            return text;
        }
        let (mut changed, mut previous) = (Str::with_capacity(text.len()), Fate::Unlisted);
        changed.set_wide(text.is_wide());
        for character in text.characters() {
            let fate = self.fate(character);
            match fate {
                Fate::Deleted => continue,
                Fate::Unlisted => changed.push_character(character),
                Fate::Becomes(_) if self.options.squeeze && fate == previous => {}
                Fate::Becomes(other) => changed.push_character(other),
            }
            previous = fate;
        }
        changed
    }
}
