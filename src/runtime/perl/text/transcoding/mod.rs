//! Encode's rules for converting text, which its functions and the `:encoding` layer share.
//!
//! A conversion goes in runs. Each goes as far as it can, and ends at a [`Fault`], where the [`Check`] decides what
//! follows. Nothing here runs a program's code, apart from [`ConversionError::report`].

mod units;
mod utf8_rules;

pub use units::Units;
pub use utf8_rules::Strictness;

use crate::runtime::encodings::{Encoding, Step};
use crate::runtime::perl::errors;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::stream::Run;
use crate::runtime::{Flow, Host};
use crate::value::utf8;

const REPLACEMENT: &str = "\u{FFFD}";

bitflags::bitflags! {
    /// What to do with data that cannot be converted. The values are Encode's.
    #[derive(Clone, Copy)]
    pub struct Check: i64 {
        const DIE = 0x1;
        const WARN = 0x2;
        const RETURN = 0x4;
        const LEAVE_SOURCE = 0x8;
        const ONLY_PRAGMA_WARNINGS = 0x10;
        const PERL_ESCAPE = 0x100;
        const HTML_ESCAPE = 0x200;
        const XML_ESCAPE = 0x400;
        const STOP_AT_PARTIAL = 0x800;

        const ANY_ESCAPE = 0x700;
    }
}

pub struct ConversionError {
    check: Check,
    category: Category,
    message: String,
}

impl ConversionError {
    /// Dies or warns, if the check asks for either.
    pub fn report(self, host: &mut dyn Host) -> Flow<()> {
        if self.check.contains(Check::DIE) {
            Err(errors::error(host, self.message))
        } else if self.check.contains(Check::WARN | Check::ONLY_PRAGMA_WARNINGS) {
            warnings::warn(host, self.category, self.message)
        } else if self.check.contains(Check::WARN) {
            let message = errors::located(host, self.message.into());
            errors::emit_warning(host, &message)
        } else {
            Ok(())
        }
    }
}

pub enum Recovery {
    /// Leave it, and all that follows it, unconverted.
    Stop,
    Substitute(Vec<u8>),
    /// Write `escape`, or what the program's own sub makes of `codes`.
    Escape {
        escape: String,
        codes: Vec<u32>,
    },
}

/// Something that cannot be converted.
pub struct Fault {
    /// How many bytes it takes.
    pub length: usize,
    pub complaint: Option<ConversionError>,
    pub remedy: Recovery,
}

impl Fault {
    /// The start of a character, which more input may complete.
    const PARTIAL: Fault = Fault { length: 0, complaint: None, remedy: Recovery::Stop };

    fn unmapped(check: Check, length: usize, message: String, escaped: Recovery, substitute: &[u8]) -> Fault {
        let remedy = if check.contains(Check::RETURN) {
            Recovery::Stop
        } else if check.intersects(Check::ANY_ESCAPE) {
            escaped
        } else {
            Recovery::Substitute(substitute.to_vec())
        };
        Fault { length, complaint: Some(ConversionError { check, category: Category::Utf8, message }), remedy }
    }

    /// The first character of `text` is one that the encoding lacks.
    fn in_text(check: Check, name: &str, text: &[u8], substitute: &[u8]) -> Fault {
        let (code, length) = utf8::decode(text);
        let escape = if check.contains(Check::PERL_ESCAPE) {
            format!("\\x{{{code:04x}}}")
        } else if check.contains(Check::HTML_ESCAPE) {
            format!("&#{code};")
        } else {
            format!("&#x{code:x};")
        };
        let message = format!("\"\\x{{{code:04x}}}\" does not map to {name}");
        Fault::unmapped(check, length, message, Recovery::Escape { escape, codes: vec![code] }, substitute)
    }

    /// `bytes` are no character. `spell` gives the escape for each.
    fn in_bytes(check: Check, name: &str, bytes: &[u8], spell: fn(&u8) -> String) -> Fault {
        let message =
            format!("{name} \"{}\" does not map to Unicode", String::from_iter(bytes.iter().map(perl_escape)));
        let (escape, codes) = (bytes.iter().map(spell).collect(), bytes.iter().copied().map(u32::from).collect());
        Fault::unmapped(check, bytes.len(), message, Recovery::Escape { escape, codes }, REPLACEMENT.as_bytes())
    }
}

fn perl_escape(byte: &u8) -> String {
    format!("\\x{byte:02X}")
}

/// An encoding as Encode has it, with any state that it has reached.
#[derive(Clone, Copy)]
pub enum Codec {
    Utf8(Strictness),
    Units(Units),
    Mapped(Encoding),
}

impl Codec {
    /// `name` is the one that Encode gives back, and no alias.
    pub fn named(name: &str) -> Option<Codec> {
        match name {
            "utf8" => Some(Codec::Utf8(Strictness::Lax)),
            "utf-8-strict" => Some(Codec::Utf8(Strictness::Strict)),
            _ => Units::named(name).map(Codec::Units).or_else(|| Encoding::named(name).map(Codec::Mapped)),
        }
    }

    /// Passes the byte order mark that data may start with, if the encoding needs one. Returns its length.
    pub fn read_mark(&mut self, bytes: &[u8]) -> usize {
        if let Codec::Units(units) = self { units.read_mark(bytes) } else { 0 }
    }

    /// Adds UTF-8 to `out`, and returns how many of `bytes` that used.
    pub fn decode_run(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        match self {
            Codec::Utf8(strictness) => strictness.copy_run(bytes, out),
            Codec::Units(units) => units.decode_run(bytes, out),
            Codec::Mapped(encoding) => encoding.decode(bytes, out).0,
        }
    }

    /// Why [`decode_run`](Self::decode_run) stopped at `bytes`.
    pub fn decoding_fault(mut self, bytes: &[u8], check: Check) -> Fault {
        match &mut self {
            Codec::Utf8(strictness) => strictness.decoding_fault(bytes, check),
            Codec::Units(units) => units.decoding_fault(bytes, check),
            Codec::Mapped(encoding) => match encoding.read(bytes) {
                Step::Incomplete => Fault::PARTIAL,
                _ => Fault::in_bytes(check, describe(*encoding).0, &bytes[..1], perl_escape),
            },
        }
    }

    /// Adds bytes to `out`, and returns how much of the UTF-8 `text` that used.
    pub fn encode_run(&mut self, text: &[u8], out: &mut Vec<u8>) -> usize {
        match self {
            Codec::Utf8(Strictness::Lax) => {
                out.extend_from_slice(text);
                text.len()
            }
            Codec::Utf8(strictness) => strictness.copy_run(text, out),
            Codec::Units(units) => units.encode_run(text, out),
            Codec::Mapped(encoding) => {
                let length = encoding.encode(text, out);
                encoding.finish(out);
                length
            }
        }
    }

    /// Why [`encode_run`](Self::encode_run) stopped at `text`.
    pub fn encoding_fault(self, text: &[u8], check: Check) -> Fault {
        match self {
            Codec::Utf8(_) => Fault::in_text(check, "UTF-8", text, REPLACEMENT.as_bytes()),
            Codec::Units(units) => units.encoding_fault(text, check),
            Codec::Mapped(encoding) => {
                let (name, substitute) = describe(encoding);
                Fault::in_text(check, name, text, substitute)
            }
        }
    }

    /// The longest start of `bytes` that has no fault, and decodes to at most `limit` bytes.
    pub fn measure(self, bytes: &[u8], limit: usize) -> Run {
        let mut encoding = match self {
            Codec::Utf8(_) => Encoding::Utf8,
            Codec::Units(units) => units.encoding(),
            Codec::Mapped(encoding) => encoding,
        };
        let mut run = Run::default();
        while run.source < bytes.len() {
            let (source, decoded) = match encoding.read(&bytes[run.source..]) {
                Step::Character(character, length) => (length, character.len_utf8()),
                Step::Text(text, length) => (length, text.len()),
                Step::Invalid(_) | Step::Incomplete => break,
            };
            if run.decoded + decoded > limit {
                break;
            }
            run = Run { source: run.source + source, decoded: run.decoded + decoded };
        }
        run
    }
}

/// The name of an encoding, and what it writes for a character that it lacks.
fn describe(encoding: Encoding) -> (&'static str, &'static [u8]) {
    if let Encoding::Table(table) = encoding { (table.name, &table.substitute) } else { ("iso-2022-jp", b"?") }
}

/// Unicode keeps these out of text that programs exchange.
pub fn is_noncharacter(code: u32) -> bool {
    (0xFDD0..=0xFDEF).contains(&code) || code & 0xFFFE == 0xFFFE
}
