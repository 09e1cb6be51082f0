//! Converting characters from one encoding to another, by way of Unicode.

use crate::runtime::encodings::{Step, Table};
use crate::value::ruby::{CharacterBytes, Encoded, Encoding, Scan};

/// What the characters of an encoding are in Unicode.
#[derive(Clone, Copy)]
pub struct Codec {
    encoding: Encoding,
    mapping: Mapping,
}

#[derive(Clone, Copy)]
enum Mapping {
    /// The codes below this one are those of Unicode, and no other has a meaning there.
    SameBelow(u32),
    Table(&'static Table),
}

impl Codec {
    pub const ASCII: Codec = Codec { encoding: Encoding::US_ASCII, mapping: Mapping::SameBelow(0x80) };
    pub fn of(encoding: Encoding) -> Option<Codec> {
        let mapping = match encoding {
            Encoding::BINARY | Encoding::US_ASCII => Mapping::SameBelow(0x80),
            Encoding::LATIN_1 => Mapping::SameBelow(0x100),
            _ if encoding.is_unicode() => Mapping::SameBelow(0x11_0000),
            _ => Mapping::Table(table_for(encoding)?),
        };
        Some(Codec { encoding, mapping })
    }

    /// `character` must be one valid character.
    pub fn decode(self, character: &[u8]) -> Option<char> {
        match self.mapping {
            Mapping::SameBelow(end) => char::from_u32(self.encoding.code(character)).filter(|it| u32::from(*it) < end),
            Mapping::Table(_) if self.encoding.is_ascii_compatible() && character[0].is_ascii() => {
                Some(character[0].into())
            }
            Mapping::Table(table) => match table.read(character) {
                Step::Character(found, width) if width == character.len() => Some(found),
                _ => None,
            },
        }
    }

    pub fn encode(self, character: char) -> Option<CharacterBytes> {
        match self.mapping {
            Mapping::SameBelow(end) if u32::from(character) < end => self.encoding.character(character.into()),
            Mapping::SameBelow(_) => None,
            Mapping::Table(_) if self.encoding.is_ascii_compatible() && character.is_ascii() => {
                self.encoding.character(character.into())
            }
            Mapping::Table(table) => table.sequence_for(character).map(CharacterBytes::from_slice),
        }
    }
}

fn table_for(encoding: Encoding) -> Option<&'static Table> {
    let name = match encoding.name() {
        "Shift_JIS" => "shiftjis",
        "eucJP-ms" | "CP51932" => "euc-jp",
        "Big5" => "big5-eten",
        "IBM037" => "cp37",
        "TIS-620" => "iso-8859-11",
        "macIceland" => "MacIcelandic",
        "macRomania" => "MacRomanian",
        "macUkraine" => "MacUkrainian",
        // CRuby converts none of these.
        "MacJapanese" | "macThai" | "Windows-1258" => return None,

        _ => return encoding.names().find_map(Table::named),
    };
    Table::named(name)
}

/// Why a conversion stopped. Each has the size of the bytes that it could not take.
#[derive(Clone, Copy)]
pub enum TranscodeError {
    Invalid(usize),
    /// The input ends inside a character.
    Incomplete(usize),
    /// The character has no meaning in Unicode.
    Unknown(usize),
    /// The target lacks this character.
    Lacking(usize, char),
    /// The output has reached its limit.
    Full,
}

/// Converts as much of `input` as it can, into at most `limit` bytes, and leaves `input` at what is left.
pub fn convert(from: Codec, to: Codec, input: &mut &[u8], limit: usize) -> (Encoded, Option<TranscodeError>) {
    let mut out = Encoded::with_capacity(input.len().min(limit).min(1 << 12), to.encoding);
    while !input.is_empty() {
        match convert_first(from, to, input) {
            Ok((_, bytes)) if out.len() + bytes.len() > limit => return (out, Some(TranscodeError::Full)),
            Ok((width, bytes)) => {
                out.push_bytes(&bytes);
                *input = &input[width..];
            }
            Err(obstacle) => return (out, Some(obstacle)),
        }
    }
    (out, None)
}

fn convert_first(from: Codec, to: Codec, input: &[u8]) -> Result<(usize, CharacterBytes), TranscodeError> {
    let width = match from.encoding.scan(input) {
        Scan::Valid(width) => width,
        Scan::Truncated => return Err(TranscodeError::Incomplete(input.len())),
        Scan::Invalid => return Err(TranscodeError::Invalid(from.encoding.invalid_width(input))),
    };
    let character = from.decode(&input[..width]).ok_or(TranscodeError::Unknown(width))?;
    Ok((width, to.encode(character).ok_or(TranscodeError::Lacking(width, character))?))
}
