//! Encodings: how the bytes of a string make characters.
//!
//! A character's *code* is its Unicode number in a Unicode encoding, and otherwise its bytes read as one number.
//! Nothing here converts from one encoding to another.

mod list;

use smallvec::SmallVec;

use self::list::ENCODINGS;
use crate::value::utf8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Encoding(u8);

#[derive(Clone, Copy, PartialEq, Eq)]
enum ByteOrder {
    Big,
    Little,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    /// Every byte is a character.
    Byte,
    Ascii,
    /// It has a name, and its characters cannot be told apart without converting it.
    Dummy,
    Utf8,
    Cesu8,
    Utf16(ByteOrder),
    Utf32(ByteOrder),
    Euc,
    EucJp,
    EucTw,
    ShiftJis,
    Big5,
    Gbk,
    Gb18030,
    Mule,
}

/// What some bytes start with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scan {
    /// A character of this many bytes.
    Valid(usize),
    /// The start of a character, and then nothing.
    Truncated,
    Invalid,
}

pub type CharacterBytes = SmallVec<[u8; 8]>;

impl Encoding {
    pub const BINARY: Encoding = Encoding(0);
    pub const UTF_8: Encoding = Encoding(1);
    pub const US_ASCII: Encoding = Encoding(2);
    pub const EUC_JP: Encoding = Encoding(10);
    pub const WINDOWS_31J: Encoding = Encoding(11);
    pub const LATIN_1: Encoding = Encoding(22);

    pub fn all() -> impl Iterator<Item = Encoding> {
        (0..ENCODINGS.len() as u8).map(Encoding)
    }

    pub fn named(name: &[u8]) -> Option<Encoding> {
        Encoding::all().find(|encoding| encoding.names().any(|known| known.as_bytes().eq_ignore_ascii_case(name)))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        ENCODINGS[self.index()].0.split(' ')
    }

    pub fn name(self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    #[inline]
    fn scheme(self) -> Scheme {
        ENCODINGS[self.index()].1
    }

    pub fn is_dummy(self) -> bool {
        self.scheme() == Scheme::Dummy
    }

    /// Whether ASCII text has its usual bytes.
    #[inline]
    pub fn is_ascii_compatible(self) -> bool {
        self <= Encoding::US_ASCII || !matches!(self.scheme(), Scheme::Dummy | Scheme::Utf16(_) | Scheme::Utf32(_))
    }

    pub fn is_unicode(self) -> bool {
        matches!(self.scheme(), Scheme::Utf8 | Scheme::Cesu8 | Scheme::Utf16(_) | Scheme::Utf32(_))
    }

    #[inline]
    pub fn is_single_byte(self) -> bool {
        matches!(self.scheme(), Scheme::Byte | Scheme::Ascii | Scheme::Dummy)
    }

    /// Whether its strings are stored as those that Perl calls wide.
    #[inline]
    pub fn is_within_utf8(self) -> bool {
        self == Encoding::UTF_8 || self == Encoding::US_ASCII
    }

    /// The size of the smallest character.
    #[inline]
    pub fn unit(self) -> usize {
        match self.scheme() {
            Scheme::Utf16(_) => 2,
            Scheme::Utf32(_) => 4,
            _ => 1,
        }
    }

    /// `bytes` must not be empty.
    #[inline]
    pub fn scan(self, bytes: &[u8]) -> Scan {
        match (self.scheme(), bytes[0]) {
            (Scheme::Utf16(order), _) => scan_utf16(order, bytes),
            (Scheme::Utf32(order), _) => match bytes.get(..4).map(|unit| char::from_u32(order.read(unit))) {
                Some(Some(_)) => Scan::Valid(4),
                Some(None) => Scan::Invalid,
                None => Scan::Truncated,
            },
            (Scheme::Byte | Scheme::Dummy, _) | (_, ..0x80) => Scan::Valid(1),
            (Scheme::Utf8, _) => scan_utf8(bytes),
            (scheme, _) => scan_legacy(scheme, bytes),
        }
    }

    /// The size of what counts as the first character, valid or not.
    #[inline]
    pub fn width(self, bytes: &[u8]) -> usize {
        match self.scan(bytes) {
            Scan::Valid(width) => width,
            _ => self.unit().min(bytes.len()),
        }
    }

    /// How many of the bytes, which start with no character, are the start of one. It is at least one unit.
    pub fn invalid_width(self, bytes: &[u8]) -> usize {
        let could_go_on = |width: &usize| self.scan(&bytes[..*width]) == Scan::Truncated;
        match (1..=bytes.len()).take_while(could_go_on).last() {
            Some(width) if width == bytes.len() => width,
            width => (width.unwrap_or(0) / self.unit()).max(1).saturating_mul(self.unit()).min(bytes.len()),
        }
    }

    /// The code of a valid character.
    #[inline]
    pub fn code(self, character: &[u8]) -> u32 {
        let joined = |high: u32, low: u32| 0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF);
        match (self.scheme(), character) {
            (_, [byte]) => u32::from(*byte),
            (Scheme::Cesu8, [_, _, _, low @ ..]) if !low.is_empty() => {
                joined(utf8::decode(character).0, utf8::decode(low).0)
            }
            (Scheme::Utf8 | Scheme::Cesu8, _) => utf8::decode(character).0,
            (Scheme::Utf16(order), [_, _, _, _]) => joined(order.read(&character[..2]), order.read(&character[2..])),
            (Scheme::Utf16(order) | Scheme::Utf32(order), _) => order.read(character),
            _ => ByteOrder::Big.read(character),
        }
    }

    /// The character with a code, if there is one.
    pub fn character(self, code: u32) -> Option<CharacterBytes> {
        let units = || Some(SmallVec::<[u16; 2]>::from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])));
        let bytes: CharacterBytes = match self.scheme() {
            Scheme::Utf8 => CharacterBytes::from_slice(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes()),
            Scheme::Cesu8 => units()?.into_iter().flat_map(|unit| utf8::encode(unit.into())).collect(),
            Scheme::Utf16(order) => units()?.into_iter().flat_map(|unit| order.write(unit.into(), 2)).collect(),
            Scheme::Utf32(order) => order.write(code, 4),
            _ => ByteOrder::Big.write(code, 1 + code.checked_ilog2().unwrap_or(0) as usize / 8),
        };
        (self.scan(&bytes) == Scan::Valid(bytes.len())).then_some(bytes)
    }

    /// The ASCII character that starts at the byte `at`, if one does. Those from `0` up can also be the second byte of
    /// a character in some encodings, which this does not notice.
    #[inline]
    pub fn ascii_at(self, bytes: &[u8], at: usize) -> Option<u8> {
        let code = match self.scheme() {
            Scheme::Utf16(order) | Scheme::Utf32(order) => order.read(bytes.get(at..at + self.unit())?),
            _ => u32::from(*bytes.get(at)?),
        };
        (code < 0x80).then_some(code as u8)
    }

    /// Where the character that holds the byte `at` starts.
    pub fn start_of_character(self, bytes: &[u8], at: usize) -> usize {
        // Reading can start from a place at which no character can be continued.
        let mut start = match self.scheme() {
            _ if at >= bytes.len() || self.is_single_byte() => return at,
            Scheme::Utf8 => (at.saturating_sub(3)..=at).rfind(|at| !utf8::is_continuation(bytes[*at])).unwrap_or(at),
            Scheme::Utf16(_) => (at - at % 2).saturating_sub(2),
            Scheme::Utf32(_) => at - at % 4,
            _ => bytes[..=at].iter().rposition(|byte| *byte < b'0').unwrap_or(0),
        };
        loop {
            let end = start + self.width(&bytes[start..]);
            if end > at {
                return start;
            }
            start = end;
        }
    }

    pub fn is_valid(self, mut bytes: &[u8]) -> bool {
        match self.scheme() {
            Scheme::Byte | Scheme::Dummy => return true,
            Scheme::Utf8 => return str::from_utf8(bytes).is_ok(),
            _ => {}
        }
        while !bytes.is_empty() {
            let Scan::Valid(width) = self.scan(bytes) else { return false };
            bytes = &bytes[width..];
        }
        true
    }
}

/// As messages name it.
impl std::fmt::Display for Encoding {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if *self == Encoding::BINARY { "BINARY (ASCII-8BIT)" } else { self.name() })
    }
}

impl ByteOrder {
    fn read(self, bytes: &[u8]) -> u32 {
        let shifted_in = |number: u32, byte: &u8| number << 8 | u32::from(*byte);
        match self {
            ByteOrder::Big => bytes.iter().fold(0, shifted_in),
            ByteOrder::Little => bytes.iter().rfold(0, shifted_in),
        }
    }

    fn write(self, number: u32, size: usize) -> CharacterBytes {
        match self {
            ByteOrder::Big => CharacterBytes::from_slice(&number.to_be_bytes()[4 - size..]),
            ByteOrder::Little => CharacterBytes::from_slice(&number.to_le_bytes()[..size]),
        }
    }
}

/// A character of `width` bytes, in which each after the first `fits` its index.
#[inline]
fn sequence(bytes: &[u8], width: usize, fits: impl Fn(usize, u8) -> bool) -> Scan {
    if !bytes.iter().enumerate().take(width).skip(1).all(|(index, byte)| fits(index, *byte)) {
        return Scan::Invalid;
    }
    if bytes.len() < width { Scan::Truncated } else { Scan::Valid(width) }
}

#[inline]
fn scan_utf8(bytes: &[u8]) -> Scan {
    let (width, second) = match bytes[0] {
        0xC2..=0xDF => (2, 0x80..=0xBF),
        0xE0 => (3, 0xA0..=0xBF),
        0xED => (3, 0x80..=0x9F),
        0xE1..=0xEF => (3, 0x80..=0xBF),
        0xF0 => (4, 0x90..=0xBF),
        0xF1..=0xF3 => (4, 0x80..=0xBF),
        0xF4 => (4, 0x80..=0x8F),
        _ => return Scan::Invalid,
    };
    sequence(bytes, width, |index, byte| if index == 1 { second.contains(&byte) } else { utf8::is_continuation(byte) })
}

fn scan_utf16(order: ByteOrder, bytes: &[u8]) -> Scan {
    let high = usize::from(order == ByteOrder::Little);
    match bytes.get(high) {
        Some(0xD8..=0xDB) => sequence(bytes, 4, |index, byte| index != high + 2 || matches!(byte, 0xDC..=0xDF)),
        Some(0xDC..=0xDF) => Scan::Invalid,
        _ => sequence(bytes, 2, |_, _| true),
    }
}

/// The first byte is not ASCII.
fn scan_legacy(scheme: Scheme, bytes: &[u8]) -> Scan {
    let euc = |width| sequence(bytes, width, |_, byte| matches!(byte, 0xA1..=0xFE));
    let mule = |width| sequence(bytes, width, |_, byte| byte >= 0xA0);
    match (scheme, bytes) {
        (Scheme::Cesu8, [0xED, 0xA0..=0xAF, ..]) => sequence(bytes, 6, |index, byte| match index {
            3 => byte == 0xED,
            4 => matches!(byte, 0xB0..=0xBF),
            _ => utf8::is_continuation(byte),
        }),
        (Scheme::Cesu8, [..0xF0, ..]) => scan_utf8(bytes),
        (Scheme::Euc | Scheme::EucJp | Scheme::EucTw, [0xA1..=0xFE, ..]) | (Scheme::EucJp, [0x8E, ..]) => euc(2),
        (Scheme::EucJp, [0x8F, ..]) => euc(3),
        (Scheme::EucTw, [0x8E, ..]) => euc(4),
        (Scheme::ShiftJis, [0xA1..=0xDF, ..]) | (Scheme::Gbk, [0x80, ..]) => Scan::Valid(1),
        (Scheme::ShiftJis, [0x81..=0x9F | 0xE0..=0xFC, ..]) => {
            sequence(bytes, 2, |_, byte| matches!(byte, 0x40..=0x7E | 0x80..=0xFC))
        }
        (Scheme::Big5, [0x81..=0xFE, ..]) => sequence(bytes, 2, |_, byte| matches!(byte, 0x40..=0x7E | 0xA1..=0xFE)),
        (Scheme::Gb18030, [0x81..=0xFE, b'0'..=b'9', ..]) => {
            sequence(
                bytes,
                4,
                |index, byte| if index == 2 { matches!(byte, 0x81..=0xFE) } else { byte.is_ascii_digit() },
            )
        }
        (Scheme::Gbk | Scheme::Gb18030, [0x81..=0xFE, ..]) => {
            sequence(bytes, 2, |_, byte| matches!(byte, 0x40..=0x7E | 0x80..=0xFE))
        }
        (Scheme::Mule, [0x81..=0x8F, ..]) => mule(2),
        (Scheme::Mule, [0x90..=0x9B, ..]) => mule(3),
        (Scheme::Mule, [0x9C | 0x9D, ..]) => mule(4),
        _ => Scan::Invalid,
    }
}
