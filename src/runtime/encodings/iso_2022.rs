//! ISO-2022-JP, in which escape sequences switch between ASCII and the two-byte characters of JIS X 0208.

use std::sync::LazyLock;

use super::{Step, Table};

const ESCAPE: u8 = 0x1B;

static KANJI: LazyLock<&Table> = LazyLock::new(|| Table::named("jis0208-raw").expect("the table exists"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CharacterSet {
    Ascii,
    Kanji,
}

pub(super) fn read(chosen: &mut CharacterSet, bytes: &[u8]) -> Step {
    *chosen = match bytes {
        [ESCAPE, b'(', b'B' | b'J', ..] => CharacterSet::Ascii,
        [ESCAPE, b'$', b'B' | b'@', ..] => CharacterSet::Kanji,
        [ESCAPE] | [ESCAPE, b'(' | b'$'] => return Step::Incomplete,
        [ESCAPE | 0x80.., ..] => return Step::Invalid(1),
        [b'!'..=b'~', ..] if *chosen == CharacterSet::Kanji => return KANJI.read(bytes),
        _ => return Step::Character(bytes[0].into(), 1),
    };
    Step::Text("", 3)
}

pub(super) fn write(chosen: &mut CharacterSet, character: char, out: &mut Vec<u8>) -> Option<()> {
    let (set, sequence) = match character {
        '\0'..='\x7F' => (CharacterSet::Ascii, &[character as u8][..]),
        _ => (CharacterSet::Kanji, KANJI.sequence_for(character)?),
    };
    choose(chosen, set, out);
    out.extend_from_slice(sequence);
    Some(())
}

pub(super) fn choose(chosen: &mut CharacterSet, set: CharacterSet, out: &mut Vec<u8>) {
    if std::mem::replace(chosen, set) != set {
        out.extend_from_slice(match set {
            CharacterSet::Ascii => b"\x1B(B",
            CharacterSet::Kanji => b"\x1B$B",
        });
    }
}
