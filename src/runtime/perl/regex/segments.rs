//! Where `\b{...}` divides text into graphemes, words, sentences or lines.

use unicode_segmentation::UnicodeSegmentation;

use super::tree::Segment;
use crate::runtime::Host;
use crate::value::Str;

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

fn divisions(text: &Str, segment: Segment) -> Vec<usize> {
    let decoded = text.to_string();
    let segments: Vec<&str> = match segment {
        Segment::Grapheme => decoded.graphemes(true).collect(),
        Segment::Word => decoded.split_word_bounds().collect(),
        Segment::Sentence => decoded.split_sentence_bounds().collect(),
        Segment::Line => {
            let mut start = 0;
            let ends = unicode_linebreak::linebreaks(&decoded).map(|(end, _)| end).filter(|end| *end > 0);
            ends.map(|end| &decoded[std::mem::replace(&mut start, end)..end]).collect()
        }
    };
    let (mut offsets, mut end, mut follows_space) =
        (vec![0; usize::from(!text.is_empty() && segment != Segment::Line)], 0, false);
    for part in segments {
        // Perl keeps all of a run of white space together as one word.
        let is_space = segment == Segment::Word && part.trim().is_empty();
        offsets.pop_if(|_| std::mem::replace(&mut follows_space, is_space) && is_space);
        end += if text.is_wide() { part.len() } else { part.chars().count() };
        offsets.push(end);
    }
    offsets
}
