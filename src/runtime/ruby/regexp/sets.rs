//! Sets of characters in PCRE2's syntax: those that Ruby's escapes, POSIX brackets and properties name.

use std::fmt::Write;

use crate::runtime::pcre::{Form, Program};

/// Each class: its name, the ends of its ranges in ASCII, and its members in Unicode, or after `^` the others.
const CLASSES: [(&str, &[u8], &str); 14] = [
    ("alnum", b"09AZaz", r"\p{Alphabetic}\p{Nd}"),
    ("alpha", b"AZaz", r"\p{Alphabetic}"),
    ("ascii", b"\0\x7f", r"\x00-\x7f"),
    ("blank", b"\t\t  ", r"\t\p{Zs}"),
    ("cntrl", b"\0\x1f\x7f\x7f", r"\p{Cc}"),
    ("digit", b"09", r"\p{Nd}"),
    ("graph", b"!~", r"^\p{White_Space}\p{Cc}\p{Cn}\p{Cs}"),
    ("lower", b"az", r"\p{Lowercase}"),
    ("print", b" ~", r"^\p{Cc}\p{Cn}\p{Cs}"),
    ("punct", b"!/:@[`{~", r"\p{P}$+<=>\^`|~"),
    ("space", b"\t\r  ", r"\p{White_Space}"),
    ("upper", b"AZ", r"\p{Uppercase}"),
    ("word", b"09AZ__az", r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"),
    ("xdigit", b"09AFaf", "0-9A-Fa-f"),
];

/// The general categories, which PCRE2 knows only by their short names.
const CATEGORIES: &str = "letter=L casedletter=L& lc=L& uppercaseletter=Lu lowercaseletter=Ll titlecaseletter=Lt \
    modifierletter=Lm otherletter=Lo mark=M combiningmark=M nonspacingmark=Mn spacingmark=Mc enclosingmark=Me number=N \
    decimalnumber=Nd letternumber=Nl othernumber=No punctuation=P punct=P connectorpunctuation=Pc dashpunctuation=Pd \
    openpunctuation=Ps closepunctuation=Pe initialpunctuation=Pi finalpunctuation=Pf otherpunctuation=Po symbol=S \
    mathsymbol=Sm currencysymbol=Sc modifiersymbol=Sk othersymbol=So separator=Z spaceseparator=Zs lineseparator=Zl \
    paragraphseparator=Zp other=C control=Cc format=Cf surrogate=Cs privateuse=Co unassigned=Cn assigned=^Cn";

/// The long s and the Kelvin sign fold to letters of ASCII, which would so come into any range that held them.
const FOLDING_TO_ASCII: [u32; 4] = [0x17F, 0x180, 0x212A, 0x212B];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Polarity {
    Members,
    Others,
}

impl Polarity {
    pub fn flipped(self) -> Polarity {
        if self == Polarity::Members { Polarity::Others } else { Polarity::Members }
    }
}

/// Which characters a class is drawn from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repertoire {
    Bytes,
    /// Its members are ASCII, in a subject that is not.
    Ascii,
    /// The same, where case is ignored.
    FoldedAscii,
    Unicode,
}

/// A union.
#[derive(Default)]
pub struct Set {
    /// What can stand between one pair of brackets.
    members: String,
    /// Patterns for one character each.
    matchers: Vec<String>,
}

pub fn write_literal(out: &mut String, character: char) {
    _ = match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' => out.write_char(character),
        _ => write!(out, "\\x{{{:x}}}", u32::from(character)),
    };
}

/// The character, if `text` is what [`write_literal`] writes for one.
pub fn read_literal(text: &str) -> Option<char> {
    match text.strip_prefix(r"\x{").and_then(|code| code.strip_suffix('}')) {
        Some(code) => char::from_u32(u32::from_str_radix(code, 16).ok()?),
        None => text.parse().ok().filter(char::is_ascii_alphanumeric),
    }
}

impl Set {
    fn of_members(members: &str, polarity: Polarity) -> Set {
        let set = Set { members: members.into(), matchers: Vec::new() };
        if polarity == Polarity::Members { set } else { set.complement() }
    }

    fn of_matcher(matcher: String) -> Set {
        Set { members: String::new(), matchers: vec![matcher] }
    }

    /// The class that POSIX calls `name`.
    pub fn class(name: &str, polarity: Polarity, repertoire: Repertoire) -> Option<Set> {
        let (_, ranges, unicode) = CLASSES.iter().find(|(known, ..)| *known == name)?;
        Some(match (repertoire, unicode.strip_prefix('^')) {
            (Repertoire::Unicode, Some(others)) => Set::of_members(others, polarity.flipped()),
            (Repertoire::Unicode, None) => Set::of_members(unicode, polarity),
            _ => Set::of_ascii(ranges, polarity, repertoire),
        })
    }

    fn of_ascii(ranges: &[u8], polarity: Polarity, repertoire: Repertoire) -> Set {
        // Each range starts at one edge, and stops before the next.
        let mut edges: Vec<u32> =
            ranges.iter().zip([0, 1].iter().cycle()).map(|(end, past)| u32::from(*end) + past).collect();
        if polarity == Polarity::Others {
            edges.insert(0, 0);
            edges.extend(if repertoire == Repertoire::FoldedAscii { &FOLDING_TO_ASCII[..] } else { &[] });
            edges.push(if repertoire == Repertoire::Bytes { 0x100 } else { 0x11_0000 });
        }
        let mut set = Set::default();
        for pair in edges.chunks(2).filter(|pair| pair[0] < pair[1]) {
            _ = write!(set.members, "\\x{{{:x}}}-\\x{{{:x}}}", pair[0], pair[1] - 1);
        }
        set
    }

    /// `\p{name}`
    pub fn property(name: &str, polarity: Polarity, repertoire: Repertoire) -> Option<Set> {
        let name = name.replace([' ', '-', '_'], "").to_ascii_lowercase();
        let category = CATEGORIES.split_whitespace().find_map(|pair| pair.strip_prefix(&name)?.strip_prefix('='));
        if let (None, Some(class)) = (category, Set::class(name.trim_start_matches("xposix"), polarity, repertoire)) {
            return Some(class);
        }
        if !name.chars().all(|letter| letter.is_ascii_alphanumeric()) {
            return None;
        }
        // A script's name alone would take in the punctuation that it shares with others.
        let spellings = category.map_or_else(|| vec![format!("sc={name}"), name.clone()], |short| vec![short.into()]);
        let letter = if polarity == Polarity::Members { 'p' } else { 'P' };
        let mut escapes = spellings.into_iter().map(|spelling| format!("\\{letter}{{{spelling}}}"));
        let members = escapes.find(|escape| Program::compile(escape, Form::Utf8).is_ok())?;
        Some(Set { members, matchers: Vec::new() })
    }

    pub fn add_range(&mut self, first: char, last: char) {
        write_literal(&mut self.members, first);
        if last != first {
            self.members.push('-');
            write_literal(&mut self.members, last);
        }
    }

    pub fn add(&mut self, other: Set) {
        self.members += &other.members;
        self.matchers.extend(other.matchers);
    }

    pub fn complement(self) -> Set {
        Set::of_matcher(match self.matchers[..] {
            [] => format!("[^{}]", self.members),
            _ => format!("(?:(?!{})(?s:.))", self.matcher()),
        })
    }

    pub fn intersection(self, other: Set) -> Set {
        Set::of_matcher(format!("(?:(?={}){})", self.matcher(), other.matcher()))
    }

    /// One item of a pattern, which matches one member.
    pub fn matcher(mut self) -> String {
        if !self.members.is_empty() || self.matchers.is_empty() {
            self.matchers.insert(0, format!("[{}]", self.members));
        }
        if self.matchers.len() == 1 { self.matchers.concat() } else { format!("(?>{})", self.matchers.join("|")) }
    }
}
