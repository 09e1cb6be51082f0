//! The conversions of `Encode`. Each goes in runs: as far as it can, and then the check decides what follows.

mod runs;

use self::runs::{decode_run, encode_run};
use super::{optional, storage};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::encodings::{ByteOrder, Encoding};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, errors, scalars};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Code, Marks, Str, Value, utf8};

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
    let is_constant = cell.header().has(Marks::READ_ONLY);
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
