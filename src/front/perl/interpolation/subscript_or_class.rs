//! Whether the brackets in a pattern such as `/$name[...]/` hold a subscript or a character class.
//!
//! perl has no rule for this. It weighs what is inside, so the same weights are needed for a program to mean the same.

use crate::front::perl::keywords;

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_among(byte: Option<&u8>, choices: &[u8]) -> bool {
    byte.is_some_and(|byte| choices.contains(byte))
}

/// `text` starts after the `[`. `is_global` says whether a package variable of some name exists.
pub fn is_subscript(text: &[u8], is_global: impl FnMut(&[u8]) -> bool) -> bool {
    let Some(end) = memchr::memchr(b']', text).filter(|end| *end > 0 && text[0] != b'^') else { return false };
    let mut scale = Scale { counts: [0; 256], previous: None, is_global };
    let (mut evidence_of_class, mut rest) = (opening_weight(text), text);
    while rest.len() > text.len() - end {
        let (weight, length) = scale.weigh(rest);
        (evidence_of_class, rest) = (evidence_of_class + weight, &rest[length.min(rest.len())..]);
    }
    evidence_of_class < 0
}

fn opening_weight(text: &[u8]) -> i64 {
    match text {
        [b'$', ..] => -1,
        [b'0'..=b'9', b']', ..] => -98,
        [b'0'..=b'9', b'0'..=b'9', b']', ..] => -8,
        _ => 2,
    }
}

/// Gives each piece a weight, which is positive where it suggests a class.
struct Scale<IsGlobal> {
    /// How often each byte has started a piece. A class seldom repeats one.
    counts: [i64; 256],
    previous: Option<u8>,
    is_global: IsGlobal,
}

impl<IsGlobal: FnMut(&[u8]) -> bool> Scale<IsGlobal> {
    /// The weight and the length of the piece that `text` starts with.
    fn weigh(&mut self, text: &[u8]) -> (i64, usize) {
        let (first, after) = (text[0], &text[1..]);
        let repeats = self.counts[usize::from(first)];
        let piece = match first {
            b'$' | b'@' | b'&' => (self.variable(first, after) - 10 * repeats, 1),
            b'\\' => self.escape(after),
            b'-' => (self.dash(after.first()), 1),
            _ => {
                let continues_run = self.previous.is_some_and(|previous| previous.checked_add(1) == Some(first));
                let (weight, length) = self.word(text);
                (weight + if continues_run { 5 } else { -repeats }, length)
            }
        };
        self.counts[usize::from(first)] += 1;
        self.previous = Some(first);
        piece
    }

    fn variable(&mut self, sigil: u8, after: &[u8]) -> i64 {
        match &after[..after.iter().take_while(|byte| is_word_byte(**byte) || **byte == b':').count()] {
            [] if sigil != b'$' || !is_among(after.first(), b"[#!%*<>()-=") => 0,
            [] if is_among(after.get(1), b"])} =") => -10,
            [] => -1,
            name if name.len() > 1 && (self.is_global)(name) => -100,
            _ => -10,
        }
    }

    fn escape(&self, after: &[u8]) -> (i64, usize) {
        let follows_quote = b"'\"".iter().any(|quote| self.counts[usize::from(*quote)] > 0);
        match after.first() {
            None | Some(b'w' | b'd' | b's' | b']') => (100, 1),
            _ if follows_quote => (1, 1),
            Some(b'0'..=b'9') => (40, 1 + after.iter().take_while(|byte| byte.is_ascii_digit()).count()),
            letter => (if is_among(letter, b"rnftbxcav") { 40 } else { 0 }, 1),
        }
    }

    /// It may be part of a range, or else the sign of an index.
    fn dash(&self, next: Option<&u8>) -> i64 {
        let signs = [
            (next == Some(&b'\\'), 50),
            (is_among(self.previous.as_ref(), b"aA01! "), 30),
            (is_among(next, b"zZ79~"), 30),
            (self.previous.is_none() && is_among(next, b"0123456789$"), -5),
        ];
        signs.iter().filter(|(is_there, _)| *is_there).map(|(_, weight)| weight).sum()
    }

    /// A word of two letters or more is one piece, along with the byte after it.
    fn word(&self, text: &[u8]) -> (i64, usize) {
        let is_inside_name = self.previous.is_some_and(|byte| is_word_byte(byte) || b"$@&".contains(&byte));
        let word = &text[..text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
        if is_inside_name || word.len() < 2 {
            return (0, 1);
        }
        (if str::from_utf8(word).is_ok_and(keywords::exists) { -150 } else { 0 }, word.len() + 1)
    }
}
