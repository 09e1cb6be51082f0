//! UCS-2, UTF-16 and UTF-32, as Encode::Unicode has them. What is illegal becomes U+FFFD, and is never escaped.

use super::{Check, ConversionError, Fault, REPLACEMENT, Recovery, is_noncharacter};
use crate::runtime::encodings::{ByteOrder, Encoding, Step};
use crate::runtime::perl::warnings::Category;
use crate::value::utf8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Ucs2,
    Utf16,
    Utf32,
}

#[derive(Clone, Copy)]
pub struct Units {
    name: &'static str,
    form: Form,
    /// Where the name does not say, it is unknown until a byte order mark is read or written.
    order: Option<ByteOrder>,
}

const ALL: [Units; 8] = [
    Units { name: "UCS-2BE", form: Form::Ucs2, order: Some(ByteOrder::Big) },
    Units { name: "UCS-2LE", form: Form::Ucs2, order: Some(ByteOrder::Little) },
    Units { name: "UTF-16", form: Form::Utf16, order: None },
    Units { name: "UTF-16BE", form: Form::Utf16, order: Some(ByteOrder::Big) },
    Units { name: "UTF-16LE", form: Form::Utf16, order: Some(ByteOrder::Little) },
    Units { name: "UTF-32", form: Form::Utf32, order: None },
    Units { name: "UTF-32BE", form: Form::Utf32, order: Some(ByteOrder::Big) },
    Units { name: "UTF-32LE", form: Form::Utf32, order: Some(ByteOrder::Little) },
];

const MARK: char = '\u{FEFF}';

impl Units {
    pub(super) fn named(name: &str) -> Option<Units> {
        ALL.into_iter().find(|units| units.name == name)
    }

    fn width(self) -> usize {
        if self.form == Form::Utf32 { 4 } else { 2 }
    }

    fn order(self) -> ByteOrder {
        self.order.unwrap_or(ByteOrder::Big)
    }

    pub(super) fn encoding(self) -> Encoding {
        if self.form == Form::Utf32 { Encoding::Utf32(self.order()) } else { Encoding::Utf16(self.order()) }
    }

    fn has(self, character: char) -> bool {
        !is_noncharacter(character.into()) && (self.form != Form::Ucs2 || character.len_utf16() == 1)
    }

    pub(super) fn read_mark(&mut self, bytes: &[u8]) -> usize {
        let (None, Some(first)) = (self.order, bytes.get(..self.width())) else { return 0 };
        let marked = [ByteOrder::Big, ByteOrder::Little].into_iter().find(|order| order.read(first) == u32::from(MARK));
        self.order = marked.or(Some(ByteOrder::Big));
        marked.map_or(0, |_| first.len())
    }

    pub(super) fn decode_run(self, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        let (mut encoding, mut done) = (self.encoding(), 0);
        while done < bytes.len()
            && let Step::Character(character, length) = encoding.read(&bytes[done..])
            && self.has(character)
        {
            Encoding::Utf8.write(character, out);
            done += length;
        }
        done
    }

    pub(super) fn decoding_fault(self, bytes: &[u8], check: Check) -> Fault {
        let (name, width, step) = (self.name, self.width(), self.encoding().read(bytes));
        let illegal = |length, category, message| Fault {
            length,
            complaint: Some(ConversionError { check, category, message }),
            remedy: Recovery::Substitute(REPLACEMENT.into()),
        };
        if matches!(step, Step::Incomplete) && check.contains(Check::STOP_AT_PARTIAL) {
            return Fault::PARTIAL;
        }
        let Some(unit) = bytes.get(..width).map(|unit| self.order().read(unit)) else {
            return Fault { remedy: Recovery::Stop, ..illegal(0, Category::Utf8, format!("{name}:Partial character")) };
        };
        match (unit, step) {
            (0xD800..=0xDFFF, _) if self.form != Form::Utf16 => {
                illegal(width, Category::Surrogate, format!("{name}:no surrogates allowed {unit:x}"))
            }
            (_, Step::Character(character, length)) => {
                let code = u32::from(character);
                illegal(length, Category::Nonchar, format!("{name}:Unicode character {code:x} is illegal"))
            }
            (0xD800..=0xDBFF, Step::Invalid(_)) => {
                illegal(width, Category::Surrogate, format!("{name}:Malformed LO surrogate {unit:x}"))
            }
            (0xD800..=0xDFFF, _) => {
                illegal(width, Category::Surrogate, format!("{name}:Malformed HI surrogate {unit:x}"))
            }
            _ => illegal(width, Category::NonUnicode, beyond_unicode(unit)),
        }
    }

    pub(super) fn encode_run(&mut self, text: &[u8], out: &mut Vec<u8>) -> usize {
        let (mut encoding, mut done) = (self.encoding(), 0);
        if self.order.replace(self.order()).is_none() {
            encoding.write(MARK, out);
        }
        while done < text.len()
            && let Step::Character(character, length) = Encoding::Utf8.read(&text[done..])
            && self.has(character)
        {
            encoding.write(character, out);
            done += length;
        }
        done
    }

    pub(super) fn encoding_fault(self, text: &[u8], check: Check) -> Fault {
        let (code, length) = utf8::decode(text);
        let (category, message) = match code {
            0xD800..=0xDFFF => (Category::Surrogate, format!("UTF-16 surrogate U+{code:04X}")),
            0x110000.. => (Category::NonUnicode, beyond_unicode(code)),
            _ if is_noncharacter(code) => (
                Category::Nonchar,
                format!("Unicode non-character U+{code:04X} is not recommended for open interchange"),
            ),
            0x10000.. => (Category::NonUnicode, format!("{}:code point \"\\x{{{code:x}}}\" too high", self.name)),
            _ => (Category::Utf8, "Malformed UTF-8 character".into()),
        };
        let mut substitute = Vec::new();
        self.encoding().write(char::REPLACEMENT_CHARACTER, &mut substitute);
        Fault {
            length,
            complaint: Some(ConversionError { check, category, message }),
            remedy: Recovery::Substitute(substitute),
        }
    }
}

fn beyond_unicode(code: u32) -> String {
    format!("Code point 0x{code:X} is not Unicode, may not be portable")
}
