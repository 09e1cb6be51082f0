//! Encode's two kinds of UTF-8.

use super::{Check, Fault, is_noncharacter, perl_escape};
use crate::runtime::perl::text::malformed;
use crate::value::utf8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// `utf8`: whatever a string can hold, such as surrogates and code points past Unicode.
    Lax,
    /// `UTF-8`: only what Unicode allows in interchange.
    Strict,
}

impl Strictness {
    pub(super) fn copy_run(self, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        let length = self.valid_length(bytes);
        out.extend_from_slice(&bytes[..length]);
        length
    }

    /// How much of the start of `bytes` has no fault.
    pub fn valid_length(self, bytes: &[u8]) -> usize {
        let mut sound = 0;
        loop {
            // Going a piece at a time keeps the work linear in text with many noncharacters.
            let piece = &bytes[sound..bytes.len().min(sound + 1024)];
            let valid = str::from_utf8(piece).map_or_else(|error| error.valid_up_to(), str::len);
            if self == Strictness::Strict
                && let Some(at) = first_noncharacter(&piece[..valid])
            {
                return sound + at;
            }
            sound += valid;
            if sound == bytes.len() {
                return sound;
            }
            if valid == 0 {
                let sequence = first_sequence(&bytes[sound..]);
                if self == Strictness::Strict || !utf8::is_well_formed(sequence) {
                    return sound;
                }
                sound += sequence.len();
            }
        }
    }

    pub(super) fn decoding_fault(self, bytes: &[u8], check: Check) -> Fault {
        let sequence = first_sequence(bytes);
        let could_go_on = match self {
            Strictness::Lax => bytes[0] >= 0xC2 && sequence.len() < malformed::width(bytes[0]),
            Strictness::Strict => str::from_utf8(sequence).is_err_and(|error| error.error_len().is_none()),
        };
        if could_go_on && sequence.len() == bytes.len() && check.contains(Check::STOP_AT_PARTIAL) {
            return Fault::PARTIAL;
        }
        let spell: fn(&u8) -> String = if check.contains(Check::HTML_ESCAPE) {
            |byte| format!("&#{byte};")
        } else if check.contains(Check::XML_ESCAPE) {
            |byte| format!("&#x{byte:02X};")
        } else {
            perl_escape
        };
        Fault::in_bytes(check, if self == Strictness::Strict { "UTF-8" } else { "utf8" }, sequence, spell)
    }
}

/// The first byte, with as many of the continuation bytes that it asks for as are there.
fn first_sequence(bytes: &[u8]) -> &[u8] {
    let wanted = bytes[1..].iter().take(malformed::width(bytes[0]) - 1);
    &bytes[..=wanted.take_while(|byte| utf8::is_continuation(**byte)).count()]
}

fn first_noncharacter(valid: &[u8]) -> Option<usize> {
    // Each starts with one of the highest bytes, which most text lacks.
    if valid.iter().fold(0, |highest, byte| highest.max(*byte)) < 0xEF {
        return None;
    }
    (0..valid.len()).find(|at| valid[*at] >= 0xEF && is_noncharacter(utf8::decode(&valid[*at..]).0))
}
