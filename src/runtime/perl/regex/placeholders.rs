//! Lets the engine search a string that has code points past Unicode.
//!
//! It searches a copy in which each of those has a placeholder from planes 4 to 13. Nothing there is assigned, so a
//! placeholder has the properties that perl gives the original. The pattern is spelt anew, with the same substitution.
//!
//! Invariant: placeholders keep the order of their originals, so a range of originals is a range of placeholders. A
//! character of those planes has a placeholder too, so no two characters become the same.

use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::runtime::pcre::{Spans, Subject, UNSET};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::transliteration::Ranges;
use crate::runtime::{Flow, Host};
use crate::value::{Str, utf8};

const FIRST: u32 = 0x4_0000;
const LAST: u32 = 0xD_FFFD;
const LAST_OF_UNICODE: u32 = char::MAX as u32;

pub struct Placeholders {
    original: Str,
    pub subject: Subject,
    /// The characters that have placeholders, in order.
    pub originals: Rc<[u32]>,
    /// Where each of those ends in the original, and in the copy.
    ends: Vec<(usize, usize)>,
}

/// Those of the last subject, which a scan searches many times.
#[derive(Default)]
struct Latest(Option<Rc<Placeholders>>);

fn needs_placeholder(code: u32) -> bool {
    matches!(code, FIRST..=LAST) || code > LAST_OF_UNICODE
}

impl Placeholders {
    pub fn of(host: &mut dyn Host, text: &Str) -> Flow<Rc<Placeholders>> {
        if let Some(known) = host.extension::<Latest>().0.as_ref().filter(|known| known.original.is(text)) {
            return Ok(known.clone());
        }
        let mut originals: Vec<u32> = text.characters().filter(|code| needs_placeholder(*code)).collect();
        originals.sort_unstable();
        originals.dedup();
        if originals.len() > (LAST - FIRST) as usize {
            fail!(host, "Cannot match a string with more than {} different code points past Unicode", LAST - FIRST);
        }
        let (mut copy, mut ends, mut end) = (Str::from_wide_storage(b""), Vec::new(), 0);
        for code in text.characters() {
            end += utf8::encode(code).len();
            copy.push_character(originals.binary_search(&code).map_or(code, |index| FIRST + index as u32));
            if needs_placeholder(code) {
                ends.push((end, copy.len()));
            }
        }
        let subject = Subject::examine(copy, &mut host.offsets);
        let placeholders = Rc::new(Placeholders { original: text.clone(), subject, originals: originals.into(), ends });
        Ok(host.extension::<Latest>().0.insert(placeholders).clone())
    }

    pub fn offset_in_copy(&self, offset: usize) -> usize {
        let bytes = self.original.bytes();
        let offset =
            (offset..).find(|at| !bytes.get(*at).copied().is_some_and(utf8::is_continuation)).unwrap_or(offset);
        let before = &self.ends[..self.ends.partition_point(|(end, _)| *end <= offset)];
        before.last().map_or(offset, |(in_original, in_copy)| offset - in_original + in_copy)
    }

    /// Turns offsets in the copy into offsets in the original.
    pub fn restore(&self, spans: &mut Spans) {
        for offset in spans.iter_mut().filter(|offset| **offset != UNSET) {
            let before = &self.ends[..self.ends.partition_point(|(_, end)| end <= offset)];
            *offset = before.last().map_or(*offset, |(in_original, in_copy)| *offset - in_copy + in_original);
        }
    }
}

/// What `ranges` of a pattern are in a copy that has placeholders for `originals`.
pub fn substitute(ranges: Ranges, originals: &[u32]) -> Ranges {
    let pieces = |range: RangeInclusive<u32>| {
        let (first, last) = range.into_inner();
        let start = originals.partition_point(|code| *code < first) as u32;
        let end = originals.partition_point(|code| *code <= last) as u32;
        [first..=last.min(FIRST - 1), FIRST + start..=FIRST + end - 1, first.max(LAST + 1)..=last.min(LAST_OF_UNICODE)]
    };
    ranges.into_iter().flat_map(pieces).filter(|range| !range.is_empty()).collect()
}
