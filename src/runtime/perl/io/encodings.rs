//! The filters behind `:crlf` and `:encoding(...)`. Above an encoding, the bytes are UTF-8.

use std::io::Write;

use encoding_rs::{DecoderResult, EncoderResult};

use super::code_pages::CodePage;
use crate::runtime::stream::Filter;

#[derive(Default)]
pub struct LineEnds {
    /// A carriage return that ended the last input, and may be half of a line end.
    holds_return: bool,
}

impl Filter for LineEnds {
    fn decode(&mut self, bytes: &[u8], is_last: bool) -> Vec<u8> {
        let mut decoded = Vec::with_capacity(bytes.len() + 1);
        for &byte in bytes {
            if std::mem::replace(&mut self.holds_return, byte == b'\r') && byte != b'\n' {
                decoded.push(b'\r');
            }
            decoded.extend((byte != b'\r').then_some(byte));
        }
        decoded.extend((is_last && std::mem::take(&mut self.holds_return)).then_some(b'\r'));
        decoded
    }

    fn encode(&mut self, bytes: &[u8]) -> Vec<u8> {
        bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(b"\r\n".as_slice())
    }

    fn undo(&self, decoded: &[u8]) -> Vec<u8> {
        let mut bytes = LineEnds::default().encode(decoded);
        bytes.extend(self.holds_return.then_some(b'\r'));
        bytes
    }

    fn reset(&mut self) {
        self.holds_return = false;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrder {
    Big,
    Little,
    /// Read from a byte order mark, and written as big with one.
    Marked,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    StrictUtf8,
    Ascii,
    Latin1,
    Utf16(ByteOrder),
    Utf32(ByteOrder),
    Page(&'static CodePage),
    Other(&'static encoding_rs::Encoding),
}

impl Encoding {
    pub fn named(name: &str) -> Option<Encoding> {
        let name = name.to_lowercase();
        Some(match name.replace(['-', '_'], "").as_str() {
            "utf8" if name == "utf8" => Encoding::Utf8,
            "utf8" | "utf8strict" => Encoding::StrictUtf8,
            // The web's labels for these two stand for windows-1252.
            "ascii" | "usascii" | "ansix3.41968" => Encoding::Ascii,
            "latin1" | "iso88591" => Encoding::Latin1,
            "utf16" => Encoding::Utf16(ByteOrder::Marked),
            "utf16be" | "ucs2" | "ucs2be" => Encoding::Utf16(ByteOrder::Big),
            "utf16le" | "ucs2le" => Encoding::Utf16(ByteOrder::Little),
            "utf32" => Encoding::Utf32(ByteOrder::Marked),
            "utf32be" => Encoding::Utf32(ByteOrder::Big),
            "utf32le" => Encoding::Utf32(ByteOrder::Little),
            "shiftjis" | "cp932" => Encoding::Other(encoding_rs::SHIFT_JIS),
            "cp936" => Encoding::Other(encoding_rs::GBK),
            "latin9" => Encoding::Other(encoding_rs::ISO_8859_15),
            "macroman" => Encoding::Other(encoding_rs::MACINTOSH),
            plain if let Some(page) = CodePage::named(plain) => Encoding::Page(page),
            _ => Encoding::Other(encoding_rs::Encoding::for_label_no_replacement(name.as_bytes())?),
        })
    }

    pub fn name(self) -> String {
        let suffix = |order| ["BE", "LE", ""][order as usize];
        match self {
            Encoding::Utf8 => "utf8".into(),
            Encoding::StrictUtf8 => "utf-8-strict".into(),
            Encoding::Ascii => "ascii".into(),
            Encoding::Latin1 => "iso-8859-1".into(),
            Encoding::Utf16(order) => format!("UTF-16{}", suffix(order)),
            Encoding::Utf32(order) => format!("UTF-32{}", suffix(order)),
            Encoding::Page(page) => page.name.into(),
            Encoding::Other(encoding) => match encoding.name() {
                "Shift_JIS" => "shiftjis".into(),
                "GBK" => "cp936".into(),
                "Big5" => "big5-eten".into(),
                "macintosh" => "MacRoman".into(),
                name => name.to_lowercase().replace("windows-", "cp").replace("ibm", "cp"),
            },
        }
    }

    pub fn is_utf8(self) -> bool {
        matches!(self, Encoding::Utf8 | Encoding::StrictUtf8)
    }
}

/// What cannot be translated is spelt as an escape, such as `\x{263a}`.
pub struct Transcoder {
    encoding: Encoding,
    /// The start of a character whose end has not been read.
    held: Vec<u8>,
    decoder: Option<encoding_rs::Decoder>,
    complaints: Vec<String>,
}

impl Transcoder {
    pub fn new(encoding: Encoding) -> Transcoder {
        Transcoder { encoding, held: Vec::new(), decoder: None, complaints: Vec::new() }
    }

    fn set_order(&mut self, order: ByteOrder) {
        if let Encoding::Utf16(own) | Encoding::Utf32(own) = &mut self.encoding {
            *own = order;
        }
    }

    fn decode_units(&mut self, width: usize, mut order: ByteOrder, text: &mut String) {
        let mut bytes = std::mem::take(&mut self.held);
        if order == ByteOrder::Marked && bytes.len() >= width {
            order = if bytes.starts_with(b"\xFF\xFE") { ByteOrder::Little } else { ByteOrder::Big };
            self.set_order(order);
            if order == ByteOrder::Little || bytes[..width].ends_with(b"\xFE\xFF") {
                bytes.drain(..width);
            }
        }
        let join = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
        let unit = |unit: &[u8]| {
            if order == ByteOrder::Little { unit.iter().rfold(0, join) } else { unit.iter().fold(0, join) }
        };
        let mut units: Vec<u32> = bytes.chunks_exact(width).map(unit).collect();
        units.pop_if(|last| width == 2 && (0xD800..0xDC00).contains(last));
        self.held = bytes.split_off(units.len() * width);
        if width == 2 {
            text.push_str(&String::from_utf16_lossy(&units.iter().map(|unit| *unit as u16).collect::<Vec<_>>()));
        } else {
            text.extend(units.into_iter().map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)));
        }
    }

    fn decode_other(&mut self, encoding: &'static encoding_rs::Encoding, is_last: bool, text: &mut String) {
        let decoder = self.decoder.get_or_insert_with(|| encoding.new_decoder_without_bom_handling());
        let bytes = std::mem::take(&mut self.held);
        let mut rest = bytes.as_slice();
        loop {
            text.reserve(3 * rest.len() + 16);
            let (result, read) = decoder.decode_to_string_without_replacement(rest, text, is_last);
            if let (DecoderResult::Malformed(..), Some(byte)) = (&result, rest[..read].last()) {
                text.push_str(&format!("\\x{byte:02X}"));
            }
            rest = &rest[read..];
            if result == DecoderResult::InputEmpty {
                self.decoder.take_if(|_| is_last);
                return;
            }
        }
    }

    /// Returns whether the encoding has the character.
    fn encode_character(&self, character: char, bytes: &mut Vec<u8>) -> bool {
        let mut put = |order, unit: &[u8]| match order {
            ByteOrder::Little => bytes.extend(unit.iter().rev()),
            _ => bytes.extend(unit),
        };
        match (self.encoding, u8::try_from(character)) {
            (Encoding::Utf16(order), _) => {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| put(order, &unit.to_be_bytes()));
            }
            (Encoding::Utf32(order), _) => put(order, &u32::from(character).to_be_bytes()),
            (Encoding::Page(page), _) => return page.encode(character).map(|byte| bytes.push(byte)).is_some(),
            (_, Ok(byte @ ..0x80)) | (Encoding::Latin1, Ok(byte)) => bytes.push(byte),
            (Encoding::Other(encoding), _) => {
                let (text, mut encoded) = (character.to_string(), [0; 16]);
                let (result, _, length) =
                    encoding.new_encoder().encode_from_utf8_without_replacement(&text, &mut encoded, true);
                bytes.extend(&encoded[..length]);
                return result == EncoderResult::InputEmpty;
            }
            _ => return false,
        }
        true
    }
}

impl Filter for Transcoder {
    fn decode(&mut self, bytes: &[u8], is_last: bool) -> Vec<u8> {
        let mut text = String::with_capacity(bytes.len());
        self.held.extend_from_slice(bytes);
        match self.encoding {
            Encoding::Utf16(order) => self.decode_units(2, order, &mut text),
            Encoding::Utf32(order) => self.decode_units(4, order, &mut text),
            Encoding::Other(encoding) => self.decode_other(encoding, is_last, &mut text),
            encoding => self.held.drain(..).for_each(|byte| {
                let character = match encoding {
                    Encoding::Page(page) => page.decode(byte),
                    _ => (byte.is_ascii() || encoding == Encoding::Latin1).then_some(byte.into()),
                };
                match character {
                    Some(character) => text.push(character),
                    None => text.push_str(&format!("\\x{byte:02X}")),
                }
            }),
        }
        text.into_bytes()
    }

    fn encode(&mut self, text: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(text.len());
        if matches!(self.encoding, Encoding::Utf16(ByteOrder::Marked) | Encoding::Utf32(ByteOrder::Marked)) {
            self.set_order(ByteOrder::Big);
            self.encode_character('\u{FEFF}', &mut bytes);
        }
        for character in String::from_utf8_lossy(text).chars() {
            if !self.encode_character(character, &mut bytes) {
                let code = u32::from(character);
                _ = write!(bytes, "\\x{{{code:04x}}}");
                self.complaints.push(format!("\"\\x{{{code:04x}}}\" does not map to {}", self.encoding.name()));
            }
        }
        bytes
    }

    fn undo(&self, decoded: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        String::from_utf8_lossy(decoded).chars().for_each(|character| _ = self.encode_character(character, &mut bytes));
        [bytes.as_slice(), &self.held].concat()
    }

    fn reset(&mut self) {
        self.held.clear();
        self.decoder = None;
    }

    fn take_complaints(&mut self) -> Vec<String> {
        std::mem::take(&mut self.complaints)
    }
}
