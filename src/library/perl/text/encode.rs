//! The conversions of `Encode`. Each goes in runs: as far as it can, and then the check decides what follows.

use encoding_rs::{DecoderResult, EncoderResult};

use super::{optional, storage};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::encodings::{ByteOrder, Encoding};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, errors, scalars};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Code, Str, Value, utf8};

pub static ENCODE: &[Native] = &[
    Native::aliasing("_encode", 3, |host, given, _| convert(host, given, Conversion::encode)),
    Native::aliasing("_decode", 3, |host, given, _| convert(host, given, Conversion::decode)),
    Native::scalar("encode_utf8", 1, |host, given| match &given[0] {
        Value::Undef => Ok(Value::Undef),
        text => Ok(convert::text(host, text)?.encoded().as_ref().into()),
    })
    .prototyped("$"),
    Native::scalar("is_utf8", 1, |host, given| {
        let is_sound = |text: Str| utf8::is_well_formed(text.bytes());
        let must_be_sound = convert::truth(host, optional(given, 1))?;
        Ok((storage::is_wide(&given[0]) && (!must_be_sound || is_sound(convert::plain_text(&given[0])))).into())
    })
    .prototyped("$;$"),
    Native::aliasing("_utf8_on", 1, |host, given, _| set_wide(host, &given[0], true)).prototyped("$"),
    Native::aliasing("_utf8_off", 1, |host, given, _| set_wide(host, &given[0], false)).prototyped("$"),
];

fn set_wide(host: &mut dyn Host, variable: &Value, is_wide: bool) -> Flow<Vec<Value>> {
    let cell = scalars::cell_of(variable);
    let Value::Str(text) = scalars::get(host, &cell)? else { return Ok(vec![Value::Undef]) };
    scalars::set(host, &cell, Str::from_storage(text.bytes(), is_wide).into())?;
    Ok(vec![text.is_wide().into()])
}

bitflags::bitflags! {
    /// What to do with data that cannot be converted. The values are Encode's.
    #[derive(Clone, Copy)]
    struct Check: i64 {
        const DIE = 0x1;
        const WARN = 0x2;
        const RETURN = 0x4;
        const LEAVE_SOURCE = 0x8;
        const ONLY_PRAGMA_WARNINGS = 0x10;
        const PERL_ESCAPE = 0x100;
        const HTML_ESCAPE = 0x200;
        const XML_ESCAPE = 0x400;
        const STOP_AT_PARTIAL = 0x800;
    }
}

struct Conversion<'a> {
    host: &'a mut dyn Host,
    encoding: Encoding,
    name: Str,
    check: Check,
    /// Gives the replacement for what cannot be converted.
    fallback: Option<Code>,
}

/// Gives the result, and what is left of the source.
type Direction<'a> = fn(&mut Conversion<'a>, Str) -> Flow<(Str, Str)>;

/// `(LABEL, NAME, SOURCE, CHECK)`. A check leaves in the source only what was not converted.
fn convert<'a>(host: &'a mut dyn Host, arguments: &[Value], direction: Direction<'a>) -> Flow<Vec<Value>> {
    let (label, name) = (convert::text(host, &arguments[0])?, convert::text(host, &arguments[1])?);
    let Some(encoding) = Encoding::named(&label.to_string()) else { fail!(host, "Unknown encoding '{name}'") };
    let source = scalars::fetch(host, &arguments[2])?;
    if !source.is_defined() {
        return Ok(vec![Value::Undef]);
    }
    let (check, fallback) = match scalars::fetch(host, optional(arguments, 3))? {
        Value::CodeRef(code) => (Check::PERL_ESCAPE | Check::LEAVE_SOURCE, Some(code)),
        bits => (Check::from_bits_retain(convert::plain_number(&bits).clamped()), None),
    };
    let source = convert::text(host, &source)?;
    let mut conversion = Conversion { host, encoding, name, check, fallback };
    let (result, rest) = direction(&mut conversion, source)?;
    let cell = scalars::cell_of(&arguments[2]);
    let is_constant = cell.header().has(crate::value::Marks::READ_ONLY);
    if !check.is_empty() && !check.contains(Check::LEAVE_SOURCE) && !is_constant {
        scalars::set(conversion.host, &cell, rest.into())?;
    }
    Ok(vec![result.into()])
}

impl Conversion<'_> {
    /// Dies or warns as the check says. Returns whether to go on.
    fn complain(&mut self, message: String) -> Flow<bool> {
        if self.check.contains(Check::DIE) {
            return Err(errors::error(self.host, message));
        }
        if self.check.contains(Check::WARN | Check::ONLY_PRAGMA_WARNINGS) {
            warnings::warn(self.host, Category::Utf8, message)?;
        } else if self.check.contains(Check::WARN) {
            let message = errors::located(self.host, message.into());
            errors::emit_warning(self.host, &message)?;
        }
        Ok(!self.check.contains(Check::RETURN))
    }

    fn shown_name(&self) -> Str {
        if self.encoding == Encoding::StrictUtf8 { "UTF-8".into() } else { self.name.clone() }
    }

    fn call_fallback(&mut self, codes: &[Value]) -> Flow<Option<Str>> {
        let Some(code) = self.fallback.clone() else { return Ok(None) };
        let replacement = self.host.call_scalar(&code, codes)?;
        convert::text(self.host, &replacement).map(Some)
    }

    fn encode(&mut self, source: Str) -> Flow<(Str, Str)> {
        let (text, mut out) = (source.encoded(), Vec::with_capacity(source.len()));
        if let Encoding::Utf16(ByteOrder::Marked) | Encoding::Utf32(ByteOrder::Marked) = self.encoding {
            encode_run(self.encoding, "\u{FEFF}".as_bytes(), &mut out);
        }
        let mut rest = &text[encode_run(self.encoding, &text, &mut out)..];
        while !rest.is_empty() {
            let (code, width) = utf8::decode(rest);
            let name = self.shown_name();
            if !self.complain(format!("\"\\x{{{code:04x}}}\" does not map to {name}"))? {
                break;
            }
            match self.call_fallback(&[code.into()])? {
                Some(bytes) => out.extend(bytes.narrowed().unwrap_or(bytes).bytes()),
                None => _ = encode_run(self.encoding, self.stand_in(code).as_bytes(), &mut out),
            }
            rest = &rest[width + encode_run(self.encoding, &rest[width..], &mut out)..];
        }
        Ok((Str::from_bytes(&out), Str::from_storage(rest, true)))
    }

    fn stand_in(&self, code: u32) -> String {
        match self.encoding {
            _ if self.check.contains(Check::PERL_ESCAPE) => format!("\\x{{{code:04x}}}"),
            _ if self.check.contains(Check::HTML_ESCAPE) => format!("&#{code};"),
            _ if self.check.contains(Check::XML_ESCAPE) => format!("&#x{code:x};"),
            Encoding::StrictUtf8 | Encoding::Utf16(_) | Encoding::Utf32(_) => char::REPLACEMENT_CHARACTER.into(),
            _ => "?".into(),
        }
    }

    fn decode(&mut self, source: Str) -> Flow<(Str, Str)> {
        let Some(source) = source.narrowed() else { fail!(self.host, "Wide character") };
        let (mut rest, mut out) = (self.read_byte_order(source.bytes())?, Str::with_capacity(source.len()));
        out.set_wide(true);
        loop {
            let (sound, damaged) = decode_run(self.encoding, rest, &mut out);
            rest = &rest[sound..];
            let is_partial = damaged > rest.len();
            if rest.is_empty() || is_partial && self.check.contains(Check::STOP_AT_PARTIAL) {
                break;
            }
            let (damaged, after) = rest.split_at(damaged.clamp(1, rest.len()));
            let escaped: String = damaged.iter().map(|byte| format!("\\x{byte:02X}")).collect();
            let name = self.shown_name();
            if !self.complain(format!("{name} \"{escaped}\" does not map to Unicode"))? {
                break;
            }
            let codes: Vec<Value> = damaged.iter().map(|byte| u32::from(*byte).into()).collect();
            let is_escaped = self.check.intersects(Check::PERL_ESCAPE | Check::HTML_ESCAPE | Check::XML_ESCAPE);
            let stand_in = if is_escaped { escaped.as_str() } else { "\u{FFFD}" };
            out.push(&self.call_fallback(&codes)?.unwrap_or_else(|| stand_in.into()));
            rest = after;
        }
        Ok((out, Str::from_bytes(rest)))
    }

    /// Passes the mark at the start of data whose encoding needs one.
    fn read_byte_order<'b>(&mut self, bytes: &'b [u8]) -> Flow<&'b [u8]> {
        let (order, big, little): (_, &[u8], &[u8]) = match &mut self.encoding {
            Encoding::Utf16(order @ ByteOrder::Marked) => (order, b"\xFE\xFF", b"\xFF\xFE"),
            Encoding::Utf32(order @ ByteOrder::Marked) => (order, b"\0\0\xFE\xFF", b"\xFF\xFE\0\0"),
            _ => return Ok(bytes),
        };
        *order = if bytes.starts_with(little) { ByteOrder::Little } else { ByteOrder::Big };
        Ok(bytes.strip_prefix(big).or(bytes.strip_prefix(little)).unwrap_or(bytes))
    }
}

/// Encodes UTF-8 up to the first character that the encoding lacks, and returns how many bytes that was.
fn encode_run(encoding: Encoding, text: &[u8], out: &mut Vec<u8>) -> usize {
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
fn decode_run(encoding: Encoding, bytes: &[u8], out: &mut Str) -> (usize, usize) {
    match encoding {
        Encoding::Utf8 | Encoding::StrictUtf8 => {
            let mut sound = 0;
            loop {
                sound += std::str::from_utf8(&bytes[sound..]).map_or_else(|error| error.valid_up_to(), str::len);
                let width = bytes.get(sound).map_or(0, |lead| lead.leading_ones() as usize);
                let tail = bytes.iter().skip(sound + 1).take(width.saturating_sub(1));
                let present = 1 + tail.take_while(|byte| utf8::is_continuation(**byte)).count();
                if encoding == Encoding::Utf8 && present == width && utf8::is_well_formed(&bytes[sound..sound + width])
                {
                    sound += width;
                    continue;
                }
                out.push_storage(&bytes[..sound]);
                return (sound, if sound + present == bytes.len() { width } else { present });
            }
        }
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

fn units(bytes: &[u8], width: usize, order: ByteOrder) -> impl Iterator<Item = u32> {
    let join = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
    bytes.chunks_exact(width).map(move |unit| {
        if order == ByteOrder::Little { unit.iter().rfold(0, join) } else { unit.iter().fold(0, join) }
    })
}
