//! Encodings that expat does not know, from the `.enc` maps that come with `XML::Parser`.
//!
//! A map has a header of 48 bytes, a code point or a negative length for each first byte, a record of 68 bytes for each
//! prefix of a sequence, and a table of 16-bit code points and prefix numbers. All numbers are big-endian.
#![allow(unsafe_code)]

use std::ffi::c_int;

use super::super::interface::foreign::{c_slice, c_text, callback};
use super::super::interface::*;
use super::sys::{Encoding, Pointer, Text};

const PREFIXES: usize = 48 + 4 * 256;
const PREFIX_SIZE: usize = 68;

struct Map(Str);

impl Map {
    fn short(&self, at: usize) -> Option<usize> {
        Some(u16::from_be_bytes(*self.0.bytes().get(at..)?.first_chunk()?).into())
    }

    fn first(&self, byte: u8) -> c_int {
        let entry = self.0.bytes().get(48 + 4 * usize::from(byte)..).and_then(<[u8]>::first_chunk);
        entry.map_or(-1, |entry| c_int::from_be_bytes(*entry))
    }

    fn code_point(&self, sequence: &[u8]) -> Option<usize> {
        let (table, mut prefix) = (PREFIXES + PREFIX_SIZE * self.short(44)?, 0);
        for byte in sequence {
            let start = PREFIXES + PREFIX_SIZE * prefix;
            let record = self.0.bytes().get(start..start + PREFIX_SIZE)?;
            let is_in = |set: usize| record[set + usize::from(byte >> 3)] >> (byte & 7) & 1 == 1;
            prefix = self.short(table + 2 * (self.short(start + 2)? + usize::from(byte.checked_sub(record[0])?)))?;
            if !is_in(4) {
                return is_in(36).then_some(prefix);
            }
        }
        None
    }
}

pub unsafe extern "C" fn describe(_: Pointer, name: Text, encoding: &mut Encoding) -> c_int {
    // SAFETY: expat passes a name that ends in NUL.
    let name = unsafe { c_text(name) }.into();
    let found = callback(|host| call_function(host, "XML::Parser::Expat::_encoding_map", &[name], Want::Scalar));
    let Some(Value::Str(map)) = found.and_then(|mut found| found.pop()) else { return 0 };
    let map = Box::new(Map(map));
    encoding.map = std::array::from_fn(|byte| map.first(byte as u8));
    (encoding.data, encoding.convert, encoding.release) =
        (Box::into_raw(map).cast(), Some(decode as _), Some(release as _));
    1
}

unsafe extern "C" fn decode(map: Pointer, sequence: *const u8) -> c_int {
    // SAFETY: `describe` made the map, and expat passes as many bytes as that says the first begins.
    let (map, sequence) = unsafe {
        let map = &*map.cast::<Map>();
        (map, c_slice(sequence, map.first(*sequence).saturating_neg()))
    };
    map.code_point(sequence).map_or(-1, |code| code as c_int)
}

unsafe extern "C" fn release(map: Pointer) {
    // SAFETY: expat gives back, once, what `describe` made.
    drop(unsafe { Box::from_raw(map.cast::<Map>()) });
}
