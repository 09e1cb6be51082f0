//! Converting as much text as an encoding can, and saying where it had to stop.

use encoding_rs::{DecoderResult, EncoderResult};

use crate::runtime::perl::io::encodings::{ByteOrder, Encoding};
use crate::value::{Str, utf8};

/// Encodes UTF-8 up to the first character that the encoding lacks, and returns how many bytes that was.
pub fn encode_run(encoding: Encoding, text: &[u8], out: &mut Vec<u8>) -> usize {
    let valid = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let mut put = |order, unit: &[u8]| match order {
        ByteOrder::Little => out.extend(unit.iter().rev()),
        _ => out.extend(unit),
    };
    match encoding {
        Encoding::Utf8 => {
            out.extend(text);
            return text.len();
        }
        Encoding::StrictUtf8 => out.extend(valid.bytes()),
        Encoding::Utf16(order) => valid.encode_utf16().for_each(|unit| put(order, &unit.to_be_bytes())),
        Encoding::Utf32(order) => valid.chars().for_each(|unit| put(order, &u32::from(unit).to_be_bytes())),
        Encoding::Ascii | Encoding::Latin1 => {
            let last = if encoding == Encoding::Ascii { '\x7F' } else { 'ÿ' };
            let end = valid.find(|character| character > last).unwrap_or(valid.len());
            out.extend(valid[..end].chars().map(|character| character as u8));
            return end;
        }
        Encoding::Page(page) => {
            let mut characters = valid.char_indices();
            let lacked = characters.find(|(_, character)| page.encode(*character).map(|byte| out.push(byte)).is_none());
            return lacked.map_or(valid.len(), |(at, _)| at);
        }
        Encoding::Other(other) => {
            out.reserve(4 * valid.len() + 16);
            let (result, read) = other.new_encoder().encode_from_utf8_to_vec_without_replacement(valid, out, true);
            return read - if let EncoderResult::Unmappable(lacked) = result { lacked.len_utf8() } else { 0 };
        }
    }
    valid.len()
}

/// Decodes up to the first damage. Returns how many bytes that was, and how many the damage takes, which is
/// more than are left if it is a character cut short.
pub fn decode_run(encoding: Encoding, bytes: &[u8], out: &mut Str) -> (usize, usize) {
    match encoding {
        Encoding::Utf8 | Encoding::StrictUtf8 => decode_utf8(encoding, bytes, out),
        Encoding::Ascii | Encoding::Latin1 => {
            let sound = bytes.iter().take_while(|byte| encoding == Encoding::Latin1 || byte.is_ascii()).count();
            out.push_stored(&bytes[..sound], false);
            (sound, 1)
        }
        Encoding::Utf16(order) => {
            let characters = char::decode_utf16(units(bytes, 2, order).map(|unit| unit as u16)).map_while(Result::ok);
            let characters = characters.inspect(|character| out.push_character((*character).into()));
            let sound: usize = characters.map(|character| 2 * character.len_utf16()).sum();
            let is_half_a_pair = units(&bytes[sound..], 2, order).map(|unit| unit >> 10).eq([0xD800 >> 10]);
            (sound, if is_half_a_pair { 4 } else { 2 })
        }
        Encoding::Utf32(order) => {
            let codes = units(bytes, 4, order).take_while(|code| char::from_u32(*code).is_some());
            (4 * codes.map(|code| out.push_character(code)).count(), 4)
        }
        Encoding::Page(page) => {
            (bytes.iter().map_while(|byte| page.decode(*byte)).map(|code| out.push_character(code.into())).count(), 1)
        }
        Encoding::Other(other) => {
            let (mut decoder, mut text) = (other.new_decoder_without_bom_handling(), String::new());
            text.reserve(3 * bytes.len() + 16);
            let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
            out.push_storage(text.as_bytes());
            let DecoderResult::Malformed(length, after) = result else { return (read, 0) };
            let is_partial = read == bytes.len() && after == 0 && !other.is_single_byte();
            (read.saturating_sub(usize::from(length + after)), usize::from(length) + usize::from(is_partial))
        }
    }
}

/// Perl's lax `utf8` also takes surrogates, and code points past Unicode.
fn decode_utf8(encoding: Encoding, bytes: &[u8], out: &mut Str) -> (usize, usize) {
    let mut sound = 0;
    loop {
        sound += std::str::from_utf8(&bytes[sound..]).map_or_else(|error| error.valid_up_to(), str::len);
        let width = bytes.get(sound).map_or(0, |lead| lead.leading_ones() as usize);
        let tail = bytes.iter().skip(sound + 1).take(width.saturating_sub(1));
        let present = 1 + tail.take_while(|byte| utf8::is_continuation(**byte)).count();
        if encoding == Encoding::Utf8 && present == width && utf8::is_well_formed(&bytes[sound..sound + width]) {
            sound += width;
            continue;
        }
        out.push_storage(&bytes[..sound]);
        return (sound, if sound + present == bytes.len() { width } else { present });
    }
}

fn units(bytes: &[u8], width: usize, order: ByteOrder) -> impl Iterator<Item = u32> {
    let join = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
    bytes.chunks_exact(width).map(move |unit| {
        if order == ByteOrder::Little { unit.iter().rfold(0, join) } else { unit.iter().fold(0, join) }
    })
}
