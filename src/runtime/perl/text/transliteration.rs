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
enum Mapping {
    Unlisted,
    Deleted,
    Becomes(u32),
}

pub struct Transliteration {
    pub search: Ranges,
    pub replacement: Ranges,
    pub options: Options,
    /// The fates of the first 256 characters.
    low: [Mapping; 256],
    /// The character that each byte stands for is in the search list.
    is_listed: Box<[bool; 256]>,
    /// It neither lists nor makes any character outside ASCII, and so can treat a wide string as bytes.
    is_ascii: bool,
    /// No byte becomes a wider character.
    keeps_bytes: bool,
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
        let is_ascii = search.iter().chain(&replacement).all(|range| *range.end() < 0x80);
        let is_listed = Box::new(std::array::from_fn(|byte| search.iter().any(|range| range.contains(&(byte as u32)))));
        let mut table = Transliteration {
            search,
            replacement,
            options,
            low: [Mapping::Unlisted; 256],
            is_listed,
            is_ascii,
            keeps_bytes: false,
            byte_map: None,
        };
        table.low = std::array::from_fn(|character| table.look_up(character as u32));
        table.keeps_bytes = !table.low.iter().any(|mapping_of| matches!(mapping_of, Mapping::Becomes(0x100..)));
        let bytes = (0..=u8::MAX).zip(&table.low).map(|(byte, mapping_of)| match mapping_of {
            Mapping::Unlisted => Some(byte),
            Mapping::Becomes(other) if !options.squeeze => u8::try_from(*other).ok(),
            _ => None,
        });
        table.byte_map = bytes.collect::<Option<Vec<u8>>>().and_then(|bytes| bytes.try_into().ok());
        table
    }

    fn look_up(&self, character: u32) -> Mapping {
        let Some(found) = self.search.iter().position(|range| range.contains(&character)) else {
            return Mapping::Unlisted;
        };
        let mut index =
            self.search[..found].iter().map(size).sum::<u64>() + u64::from(character - self.search[found].start());
        for range in &self.replacement {
            if index < size(range) {
                return Mapping::Becomes(range.start() + index as u32);
            }
            index -= size(range);
        }
        match self.replacement.last() {
            Some(last) if !self.options.delete => Mapping::Becomes(*last.end()),
            _ => Mapping::Deleted,
        }
    }

    fn mapping_of(&self, character: u32) -> Mapping {
        self.low.get(character as usize).copied().unwrap_or_else(|| self.look_up(character))
    }

    /// Whether it changes no string, and so may be applied to a constant.
    #[inline]
    pub fn only_counts(&self) -> bool {
        !self.options.squeeze && self.search == self.replacement
    }

    pub fn count(&self, text: &Str) -> usize {
        if text.is_wide() && !self.is_ascii {
            return text.characters().filter(|character| self.mapping_of(*character) != Mapping::Unlisted).count();
        }
        text.bytes().iter().filter(|byte| self.is_listed[usize::from(**byte)]).count()
    }

    /// Deletes and squeezes in place, where no byte becomes a wider character.
    fn shrink(&self, mut text: Str) -> Str {
        let (bytes, mut kept, mut previous) = (text.bytes_mut(), 0, Mapping::Unlisted);
        for at in 0..bytes.len() {
            let mapping_of = self.low[usize::from(bytes[at])];
            bytes[kept] = if let Mapping::Becomes(other) = mapping_of { other as u8 } else { bytes[at] };
            let is_squeezed = self.options.squeeze && mapping_of == previous && mapping_of != Mapping::Unlisted;
            kept += usize::from(mapping_of != Mapping::Deleted && !is_squeezed);
            previous = if mapping_of == Mapping::Deleted { previous } else { mapping_of };
        }
        text.truncate(kept);
        text
    }

    pub fn apply(&self, mut text: Str) -> Str {
        let is_bytewise = !text.is_wide() || self.is_ascii;
        if is_bytewise && let Some(map) = self.byte_map.as_ref() {
            text.bytes_mut().iter_mut().for_each(|byte| *byte = map[usize::from(*byte)]);
            return text;
        }
        if is_bytewise && self.keeps_bytes {
            return self.shrink(text);
        }
        let (mut changed, mut previous) = (Str::with_capacity(text.len()), Mapping::Unlisted);
        changed.set_wide(text.is_wide());
        for character in text.characters() {
            let mapping_of = self.mapping_of(character);
            match mapping_of {
                Mapping::Deleted => continue,
                Mapping::Unlisted => changed.push_character(character),
                Mapping::Becomes(_) if self.options.squeeze && mapping_of == previous => {}
                Mapping::Becomes(other) => changed.push_character(other),
            }
            previous = mapping_of;
        }
        changed
    }
}
