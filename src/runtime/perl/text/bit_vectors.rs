//! `vec`: a string as an array of unsigned integers.

use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::magic::ScalarMagic;
use crate::runtime::perl::taint;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Scalar, Str, Value};

#[derive(Clone, Copy)]
pub struct Element {
    index: i64,
    bits: usize,
}

fn bytes_of(host: &mut dyn Host, string: &Value) -> Flow<Str> {
    let Some(bytes) = convert::text(host, string)?.narrowed() else {
        fail!(host, "Use of strings with code points over 0xFF as arguments to vec is forbidden")
    };
    Ok(bytes)
}

impl Element {
    pub fn new(host: &mut dyn Host, index: &Value, bits: &Value) -> Flow<Element> {
        let (bits, index) = (convert::integer(host, bits)?, convert::integer(host, index)?);
        match bits {
            1 | 2 | 4 | 8 | 16 | 32 => {}
            64 => warnings::warn(host, Category::Portable, "Bit vector size > 32 non-portable")?,
            _ => fail!(host, "Illegal number of bits in vec"),
        }
        Ok(Element { index, bits: bits as usize })
    }

    /// An element of a size that is neither refused nor warned of.
    #[inline]
    pub fn portable(index: i64, bits: i64) -> Option<Element> {
        matches!(bits, 1 | 2 | 4 | 8 | 16 | 32).then_some(Element { index, bits: bits as usize })
    }

    /// The bytes that hold it, and how far it is shifted within them.
    #[inline]
    fn place(self) -> Option<(std::ops::Range<usize>, usize)> {
        let first_bit = usize::try_from(self.index).ok()?.checked_mul(self.bits)?;
        Some((first_bit / 8..first_bit / 8 + self.bits.div_ceil(8), first_bit % 8))
    }

    pub fn read(self, host: &mut dyn Host, string: &Value) -> Flow<Value> {
        bytes_of(host, string).map(|text| self.within(text.bytes()).into())
    }

    #[inline]
    pub fn within(self, string: &[u8]) -> u64 {
        let bits = self.place().and_then(|(range, shift)| {
            // Zeros follow the end of the string.
            let bytes = string.get(range.start..)?.iter().chain(std::iter::repeat(&0)).take(range.len());
            Some(bytes.fold(0, |bits, byte| bits << 8 | u64::from(*byte)) >> shift)
        });
        bits.unwrap_or(0) & u64::MAX >> (64 - self.bits)
    }

    /// Writes it, if it is inside `text` already.
    #[inline]
    pub fn overwrite(self, text: &mut Str, value: u64) -> Option<()> {
        let (range, shift) = self.place().filter(|(range, _)| range.end <= text.len())?;
        self.write(text, range, shift, value);
        Some(())
    }

    fn write(self, text: &mut Str, range: std::ops::Range<usize>, shift: usize, value: u64) {
        if let Some(missing @ 1..) = range.end.checked_sub(text.len()) {
            text.push_storage(&vec![0; missing]);
        }
        match &mut text.bytes_mut()[range] {
            [byte] => {
                let mask = u8::MAX >> (8 - self.bits) << shift;
                *byte = *byte & !mask | (value as u8) << shift & mask;
            }
            bytes => bytes.copy_from_slice(&value.to_be_bytes()[8 - self.bits / 8..]),
        }
    }
}

/// `vec` as a variable.
pub struct ElementOf(pub Scalar, pub Element);

impl ScalarMagic for ElementOf {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        let string = scalars::get(host, &self.0)?;
        if string.is_defined() { taint::following(|| self.1.read(host, &string)) } else { Ok(Value::Int(0)) }
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        self.write(host, value).and_then(|()| taint::spread_to(host, &self.0))
    }

    fn is_lvalue(&self) -> bool {
        true
    }
}

impl ElementOf {
    fn write(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        let (ElementOf(cell, element), value) = (self, convert::number(host, &value)?.bits());
        let (range, shift) = match element.place() {
            Some(place) => place,
            None if element.index < 0 => fail!(host, "Negative offset to vec in lvalue context"),
            None => fail!(host, "Out of memory! The offset to vec in lvalue context is past the limit of 4 GiB"),
        };
        errors::check_size(host, range.end, 1, "vec in lvalue context")?;
        let string = scalars::get(host, cell)?;
        let mut text = if string.is_defined() { bytes_of(host, &string)? } else { Str::default() };
        drop(string);
        if cell.header().is_plain() {
            // Taking the variable's handle away leaves this one unshared.
            cell.replace(Value::Undef);
        }
        element.write(&mut text, range, shift, value);
        scalars::set(host, cell, text.into())
    }
}
