//! `Array#pack`.

use num_traits::Signed;

use super::{Count, Directive, Kind, Layout, Template, text_encodings};
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, arithmetic, raise};
use crate::value::ruby::{Encoded, Encoding, sym};
use crate::value::{Array, Str, Value, utf8};

struct Packer<'a, 'r> {
    ruby: &'a mut Ruby<'r>,
    items: &'a Array,
    used: usize,
    out: Vec<u8>,
}

pub fn pack(ruby: &mut Ruby, template: &[u8], items: &Array, out: Vec<u8>) -> Flow<Encoded> {
    let (mut template, mut packer) = (Template::new(template), Packer { ruby, items, used: 0, out });
    let mut encoding = Encoding::US_ASCII;
    while let Some(directive) = template.next(packer.ruby)? {
        encoding = match (encoding, directive.letter) {
            (Encoding::UTF_8, _) | (Encoding::US_ASCII, b'U') => Encoding::UTF_8,
            (_, b'm' | b'M' | b'u') => encoding,
            _ => Encoding::BINARY,
        };
        packer.add(&directive, &template)?;
    }
    Ok(Encoded::new(packer.out, encoding))
}

impl Packer<'_, '_> {
    fn item(&mut self) -> Flow<Value> {
        let Some(item) = self.items.elements().at(self.used).cloned() else {
            raise!(self.ruby, Argument, "too few arguments")
        };
        self.used += 1;
        Ok(item)
    }

    fn string(&mut self) -> Flow<Str> {
        self.item().and_then(|item| self.ruby.string(&item))
    }

    /// Here `nil` is an empty string.
    fn string_or_nil(&mut self) -> Flow<Str> {
        self.item().and_then(|item| if item.is_nil() { Ok(Str::default()) } else { self.ruby.string(&item) })
    }

    fn resize(&mut self, length: usize, filler: u8) -> Flow<()> {
        self.ruby.check_size(length, 1).map(|length| self.out.resize(length, filler))
    }

    fn add(&mut self, directive: &Directive, template: &Template) -> Flow<()> {
        let Directive { letter, count, layout } = *directive;
        let mut repeats = 0..count.or_all(self.items.elements().count().saturating_sub(self.used));
        match letter {
            _ if let Some(layout) = layout => repeats.try_for_each(|_| self.number(layout)),
            b'U' => repeats.try_for_each(|_| self.character()),
            b'w' => repeats.try_for_each(|_| self.compressed()),
            b'a' | b'A' | b'Z' => self.text(letter, count),
            b'b' | b'B' | b'h' | b'H' => self.digits(letter, count),
            b'm' | b'u' => {
                self.string().map(|text| text_encodings::encode_lines(letter, count, text.bytes(), &mut self.out))
            }
            b'M' => {
                let text = self.item().and_then(|item| self.ruby.text_of(&item))?;
                text_encodings::encode_printable(text.bytes(), count.or_all(1), &mut self.out);
                Ok(())
            }
            b'x' => self.resize(self.out.len().saturating_add(count.or_all(0)), 0),
            b'@' => self.resize(count.or_all(0), 0),
            b'X' => match self.out.len().checked_sub(count.or_all(0)) {
                Some(length) => self.resize(length, 0),
                None => raise!(self.ruby, Argument, "X outside of string"),
            },
            _ => template.refuse(self.ruby, "pack", letter),
        }
    }

    fn number(&mut self, Layout { kind, size, is_big_endian }: Layout) -> Flow<()> {
        let item = self.item()?;
        let bits = match (kind, size) {
            (Kind::Float, 4) => (self.ruby.float(&item)? as f32).to_bits().into(),
            (Kind::Float, _) => self.ruby.float(&item)?.to_bits(),
            _ => self.ruby.low_bits(&item)?,
        };
        match is_big_endian {
            true => self.out.extend(&bits.to_be_bytes()[8 - size..]),
            false => self.out.extend(&bits.to_le_bytes()[..size]),
        }
        Ok(())
    }

    fn character(&mut self) -> Flow<()> {
        let item = self.item().and_then(|item| self.ruby.convert(&item, self.ruby.core.integer, sym!("to_int")))?;
        let code @ 0..0x8000_0000 = self.ruby.integer(&item)? else {
            raise!(self.ruby, Range, "pack(U): value out of range")
        };
        self.out.extend(utf8::encode(code as u32));
        Ok(())
    }

    /// Seven bits in each byte, with the top bit set in all but the last.
    fn compressed(&mut self) -> Flow<()> {
        let item = self.item().and_then(|item| self.ruby.convert(&item, self.ruby.core.integer, sym!("to_int")))?;
        let Some(number) = arithmetic::as_big(&item).filter(|number| !number.is_negative()) else {
            raise!(self.ruby, Argument, "can't compress negative numbers")
        };
        let digits = number.to_radix_be(128).1;
        self.out
            .extend(digits.iter().enumerate().map(|(index, digit)| digit | u8::from(index + 1 < digits.len()) << 7));
        Ok(())
    }

    fn text(&mut self, letter: u8, count: Count) -> Flow<()> {
        let text = self.string_or_nil()?;
        let end = self.out.len().saturating_add(count.or_all(text.len() + usize::from(letter == b'Z')));
        self.out.extend(text.bytes());
        self.resize(end, if letter == b'A' { b' ' } else { 0 })
    }

    /// Bits or hexadecimal digits. A capital letter puts the first of each byte in its highest place.
    fn digits(&mut self, letter: u8, count: Count) -> Flow<()> {
        let (text, width) = (self.string_or_nil()?, if letter.eq_ignore_ascii_case(&b'b') { 1 } else { 4 });
        let count = count.or_all(text.len());
        let given = &text.bytes()[..count.min(text.len())];
        let value = |digit: u8| (digit & 15) + if width == 4 && digit.is_ascii_alphabetic() { 9 } else { 0 };
        for group in given.chunks(8 / width) {
            let shift =
                |index: usize| if letter.is_ascii_uppercase() { 8 - width * (index + 1) } else { width * index };
            let placed =
                group.iter().enumerate().map(|(index, digit)| (value(*digit) & ((1 << width) - 1)) << shift(index));
            self.out.push(placed.sum());
        }
        let padding =
            if width == 1 { (count - given.len()).div_ceil(2) } else { count.div_ceil(2) - given.len().div_ceil(2) };
        self.resize(self.out.len().saturating_add(padding), 0)
    }
}
