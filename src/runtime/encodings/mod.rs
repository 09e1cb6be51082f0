//! Character encodings: between bytes and Unicode, a character or a run at a time.
//!
//! A conversion goes as far as it can and says where and why it stopped. What follows from that, and which other names
//! an encoding has, is for each language to say.

mod iso_2022;
mod tables;

pub use iso_2022::CharacterSet;
pub use tables::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    Big,
    Little,
}

impl ByteOrder {
    /// The number that all of `bytes` spell.
    pub fn read(self, bytes: &[u8]) -> u32 {
        let join = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
        match self {
            ByteOrder::Big => bytes.iter().fold(0, join),
            ByteOrder::Little => bytes.iter().rfold(0, join),
        }
    }

    fn write(self, big_endian: &[u8], out: &mut Vec<u8>) {
        match self {
            ByteOrder::Big => out.extend_from_slice(big_endian),
            ByteOrder::Little => out.extend(big_endian.iter().rev()),
        }
    }
}

/// An encoding, together with any state that it has reached.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf16(ByteOrder),
    Utf32(ByteOrder),
    Table(&'static Table),
    /// With the character set that the last escape sequence chose.
    Iso2022Jp(CharacterSet),
}

/// What some bytes start with. Each number says how many of them it takes.
#[derive(Clone, Copy)]
pub enum Step {
    Character(char, usize),
    /// Several characters, or none for an escape sequence.
    Text(&'static str, usize),
    Invalid(usize),
    /// The start of a character, without its end.
    Incomplete,
}

/// Why decoding stopped short of the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DecodeError {
    /// This many bytes are no character.
    Invalid(usize),
    Incomplete,
}

impl Encoding {
    /// `UTF-8`, `UTF-16BE` and its kin, `ISO-2022-JP`, or the [name of a table](Table::named), in any case.
    pub fn named(name: &str) -> Option<Encoding> {
        Some(match name.to_ascii_uppercase().as_str() {
            "UTF-8" => Encoding::Utf8,
            "UTF-16BE" => Encoding::Utf16(ByteOrder::Big),
            "UTF-16LE" => Encoding::Utf16(ByteOrder::Little),
            "UTF-32BE" => Encoding::Utf32(ByteOrder::Big),
            "UTF-32LE" => Encoding::Utf32(ByteOrder::Little),
            "ISO-2022-JP" => Encoding::Iso2022Jp(CharacterSet::Ascii),
            _ => Encoding::Table(Table::named(name)?),
        })
    }

    /// What the non-empty `bytes` start with.
    #[inline]
    pub fn read(&mut self, bytes: &[u8]) -> Step {
        match self {
            Encoding::Utf8 => read_utf8(bytes),
            Encoding::Utf16(order) => read_utf16(*order, bytes),
            Encoding::Utf32(order) => match bytes.get(..4).map(|unit| char::from_u32(order.read(unit))) {
                Some(Some(character)) => Step::Character(character, 4),
                Some(None) => Step::Invalid(4),
                None => Step::Incomplete,
            },
            Encoding::Table(table) => table.read(bytes),
            Encoding::Iso2022Jp(chosen) => iso_2022::read(chosen, bytes),
        }
    }

    /// Adds a character to `out`. Gives nothing if the encoding lacks it.
    #[inline]
    pub fn write(&mut self, character: char, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Encoding::Utf8 => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Encoding::Utf16(order) => {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| order.write(&unit.to_be_bytes(), out));
            }
            Encoding::Utf32(order) => order.write(&u32::from(character).to_be_bytes(), out),
            Encoding::Table(table) => out.extend_from_slice(table.sequence_for(character)?),
            Encoding::Iso2022Jp(chosen) => iso_2022::write(chosen, character, out)?,
        }
        Some(())
    }

    /// Adds what must end a text: the way back to the first state.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if let Encoding::Iso2022Jp(chosen) = self {
            iso_2022::choose(chosen, CharacterSet::Ascii, out);
        }
    }

    /// Adds the UTF-8 for `bytes` to `out`, up to any damage. Returns how many bytes that used.
    pub fn decode(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> (usize, Option<DecodeError>) {
        let mut done = 0;
        loop {
            done += self.copy_ascii(&bytes[done..], out);
            if done == bytes.len() {
                return (done, None);
            }
            match self.read(&bytes[done..]) {
                Step::Character(character, length) => {
                    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                    done += length;
                }
                Step::Text(text, length) => {
                    out.extend_from_slice(text.as_bytes());
                    done += length;
                }
                Step::Invalid(length) => return (done, Some(DecodeError::Invalid(length))),
                Step::Incomplete => return (done, Some(DecodeError::Incomplete)),
            }
        }
    }

    /// Adds the bytes for the UTF-8 `text` to `out`, up to what is malformed or a character that the encoding lacks.
    /// Returns how much of `text` that used.
    pub fn encode(&mut self, text: &[u8], out: &mut Vec<u8>) -> usize {
        let mut done = 0;
        loop {
            done += self.copy_ascii(&text[done..], out);
            if done == text.len() {
                return done;
            }
            match read_utf8(&text[done..]) {
                Step::Character(character, length) if self.write(character, out).is_some() => done += length,
                _ => return done,
            }
        }
    }

    /// Copies the ASCII that `bytes` start with, if the encoding leaves that as it is. Returns its length.
    #[inline]
    fn copy_ascii(&self, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        let extends_ascii = match self {
            Encoding::Utf8 => true,
            Encoding::Table(table) => table.extends_ascii(),
            _ => false,
        };
        if !extends_ascii {
            return 0;
        }
        let length = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(bytes.len());
        out.extend_from_slice(&bytes[..length]);
        length
    }
}

#[inline]
fn read_utf8(bytes: &[u8]) -> Step {
    let width = (bytes[0].leading_ones() as usize).clamp(1, bytes.len());
    match str::from_utf8(&bytes[..width]) {
        Ok(text) => text.chars().next().map_or(Step::Incomplete, |character| Step::Character(character, width)),
        Err(error) => error.error_len().map_or(Step::Incomplete, Step::Invalid),
    }
}

fn read_utf16(order: ByteOrder, bytes: &[u8]) -> Step {
    let units = bytes.as_chunks::<2>().0.iter().map(|unit| order.read(unit) as u16);
    match char::decode_utf16(units).next() {
        Some(Ok(character)) => Step::Character(character, 2 * character.len_utf16()),
        Some(Err(error)) if bytes.len() >= 4 || error.unpaired_surrogate() >= 0xDC00 => Step::Invalid(2),
        _ => Step::Incomplete,
    }
}
