//! Where `Marshal.load` gets its bytes, and the numbers in them.

use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, raise};
use crate::value::ruby::{Encoded, Encoding, sym};
use crate::value::{Str, Value};

pub enum Source {
    Text {
        bytes: Str,
        position: usize,
    },
    /// It is read no further than the end of the object.
    Stream(Value),
}

impl Source {
    #[inline]
    pub fn byte(&mut self, ruby: &mut Ruby) -> Flow<u8> {
        match self {
            Source::Text { bytes, position } => {
                let Some(byte) = bytes.bytes().get(*position) else { raise!(ruby, Argument, "marshal data too short") };
                *position += 1;
                Ok(*byte)
            }
            Source::Stream(stream) => match ruby.send(stream, sym!("getbyte"), &[])? {
                Value::Undef => raise!(ruby, EndOfFile, "end of file reached"),
                byte => Ok(ruby.integer(&byte)? as u8),
            },
        }
    }

    pub fn take(&mut self, ruby: &mut Ruby, count: i64) -> Flow<Encoded> {
        let taken = match (self, usize::try_from(count)) {
            (_, Err(_)) => None,
            (Source::Text { bytes, position }, Ok(count)) => bytes.bytes()[*position..].get(..count).map(|taken| {
                *position += count;
                Encoded::new(taken, Encoding::BINARY)
            }),
            (Source::Stream(_), Ok(0)) => Some(Encoded::new([], Encoding::BINARY)),
            (Source::Stream(stream), Ok(count)) => match ruby.send(stream, sym!("read"), &[count.into()])? {
                Value::Undef => None,
                text => Some(ruby.encoded(&text)?.relabelled(Encoding::BINARY)).filter(|text| text.len() == count),
            },
        };
        let Some(taken) = taken else { raise!(ruby, Argument, "marshal data too short") };
        Ok(taken)
    }

    /// One byte holds a small number, or else the sign and the length of a larger one.
    #[inline]
    pub fn number(&mut self, ruby: &mut Ruby) -> Flow<i64> {
        let lead = i64::from(self.byte(ruby)? as i8);
        if !(1..=4).contains(&lead.abs()) {
            return Ok(lead - 5 * lead.signum());
        }
        let mut bytes = [if lead < 0 { 0xFF } else { 0 }; 8];
        for byte in &mut bytes[..lead.unsigned_abs() as usize] {
            *byte = self.byte(ruby)?;
        }
        Ok(i64::from_le_bytes(bytes))
    }

    pub fn count(&mut self, ruby: &mut Ruby) -> Flow<usize> {
        let Ok(count) = self.number(ruby)?.try_into() else {
            raise!(ruby, Argument, "negative array size (or size too big)")
        };
        Ok(count)
    }

    /// Bytes, after their count.
    pub fn text(&mut self, ruby: &mut Ruby) -> Flow<Encoded> {
        self.number(ruby).and_then(|count| self.take(ruby, count))
    }
}
