//! Subjects in other encodings, as the UTF-8 that the engine reads.

use crate::runtime::pcre::Subject;
use crate::runtime::ruby::characters;
use crate::runtime::ruby::transcoding::Codec;
use crate::value::ruby::{Encoded, Encoding};

pub struct Converted {
    original: Encoded,
    pub subject: Subject,
    /// Where each character starts, and the last ends: in the original, and in the subject.
    edges: Vec<(usize, usize)>,
}

impl Converted {
    pub fn new(original: &Encoded) -> Converted {
        let (codec, mut text, mut edges) = (Codec::of(original.encoding()), String::new(), Vec::new());
        for character in original.characters() {
            edges.push((character.span.start, text.len()));
            text.push(stand_in(original.encoding(), codec, &original.bytes()[character.span]));
        }
        edges.push((original.len(), text.len()));
        let subject = Subject::examine(characters::utf8(text), &mut Default::default()).taken_as_stored();
        Converted { original: original.clone(), subject, edges }
    }

    pub fn is_of(&self, text: &Encoded) -> bool {
        self.original.storage().is(text.storage()) && self.original.encoding() == text.encoding()
    }

    pub fn inward(&self, offset: usize) -> Option<usize> {
        self.edges.get(self.edges.partition_point(|(outer, _)| *outer < offset)).map(|(_, inner)| *inner)
    }

    pub fn outward(&self, offset: usize) -> usize {
        let index = self.edges.partition_point(|(_, inner)| *inner < offset);
        self.edges.get(index).map_or(self.original.len(), |(outer, _)| *outer)
    }
}

/// What the engine sees for a valid character. One that Unicode lacks gets a number from the planes that are not in use.
pub fn stand_in(encoding: Encoding, codec: Option<Codec>, character: &[u8]) -> char {
    let code = encoding.code(character);
    let known = match char::from_u32(code) {
        same if code < 0x80 || encoding == Encoding::BINARY || encoding.is_unicode() => same,
        _ => codec.and_then(|codec| codec.decode(character)),
    };
    known.or(char::from_u32(0x4_0000 + code % 0x9_FFFF)).unwrap_or(char::REPLACEMENT_CHARACTER)
}
