//! Where `\b{...}` divides text into graphemes, words, sentences or lines.

use unicode_segmentation::UnicodeSegmentation;

use super::line_breaks;
use super::tree::Segment;
use crate::runtime::Host;
use crate::value::{Str, utf8};

/// The text last divided into segments, and whether one starts or ends at each offset.
#[derive(Default)]
struct SegmentBoundaries(Option<(Str, Segment, Vec<bool>)>);

pub fn is_segment_boundary(host: &mut dyn Host, text: &Str, segment: Segment, position: usize) -> bool {
    let known = host.extension::<SegmentBoundaries>();
    if !known.0.as_ref().is_some_and(|(known, kind, _)| known.is(text) && *kind == segment) {
        let mut is_segment_boundary = vec![false; text.len() + 1];
        divisions(text, segment).into_iter().for_each(|offset| is_segment_boundary[offset.min(text.len())] = true);
        known.0 = Some((text.clone(), segment, is_segment_boundary));
    }
    known.0.as_ref().is_some_and(|(.., is_segment_boundary)| is_segment_boundary[position])
}

fn line_divisions(text: &Str) -> Vec<usize> {
    let is_start = |offset: &usize| !text.is_wide() || !utf8::is_continuation(text.bytes()[*offset]);
    let starts: Vec<usize> = (0..text.len()).filter(is_start).collect();
    let inner =
        line_breaks::opportunities(text.characters()).into_iter().filter_map(|index| starts.get(index).copied());
    inner.chain((!text.is_empty()).then_some(text.len())).collect()
}

fn divisions(text: &Str, segment: Segment) -> Vec<usize> {
    let decoded = text.to_string();
    let segments: &mut dyn Iterator<Item = &str> = match segment {
        Segment::Grapheme => &mut decoded.graphemes(true),
        Segment::Word => &mut decoded.split_word_bounds(),
        Segment::Sentence => &mut decoded.split_sentence_bounds(),
        Segment::Line => return line_divisions(text),
    };
    let (mut offsets, mut end, mut follows_space) = (vec![0; usize::from(!text.is_empty())], 0, false);
    for part in segments {
        // Perl keeps all of a run of white space together as one word.
        let is_space = segment == Segment::Word && part.chars().all(char::is_whitespace);
        offsets.pop_if(|_| std::mem::replace(&mut follows_space, is_space) && is_space);
        end += if text.is_wide() || text.is_ascii() { part.len() } else { part.chars().count() };
        offsets.push(end);
    }
    offsets
}
