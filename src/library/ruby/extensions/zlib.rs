//! The streams and checksums behind `Zlib`. A stream is an object that a `Zlib::ZStream` keeps.

use std::cell::RefCell;

use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, methods};
use crate::runtime::zlib::{CHUNK, OK, Stream};
use crate::value::ruby::Object;
use crate::value::{Str, Value};

methods! { ZLIB = |ruby, zlib: &Value, call|
    "__deflater" (level: i64, bits: i64, memory: i64, strategy: i64) => {
        wrap(ruby, Stream::deflating(narrow(level), narrow(bits), narrow(memory), narrow(strategy)))
    };
    "__inflater" (bits: i64) => wrap(ruby, Stream::inflating(narrow(bits)));
    "__convert" (stream: &Value, input: Str, flush: i64, most: i64) => {
        let stream = unwrap(ruby, stream)?;
        convert(ruby, stream, input.bytes(), narrow(flush), most as usize)?
    };
    "__totals" (stream: &Value) => {
        let (read, written) = unwrap(ruby, stream)?.borrow().totals();
        (read as i64, written as i64)
    };
    "__message" (stream: &Value) => unwrap(ruby, stream)?.borrow().error_message();
    "__set_dictionary" (stream: &Value, text: Str) => unwrap(ruby, stream)?.borrow_mut().set_dictionary(text.bytes());
    "__set_level" (stream: &Value, level: i64) => unwrap(ruby, stream)?.borrow_mut().set_level(narrow(level));
    "__crc32" (text: Str, start: i64) => zlib_rs::crc32::crc32(start as u32, text.bytes());
    "__adler32" (text: Str, start: i64) => zlib_rs::adler32::adler32(start as u32, text.bytes());
    "crc32_combine" (first: i64, second: i64, length: i64) => {
        zlib_rs::crc32::crc32_combine(first as u32, second as u32, length.max(0) as u64)
    };
    "adler32_combine" (first: i64, second: i64, length: i64) => {
        zlib_rs::adler32::adler32_combine(first as u32, second as u32, length.max(0) as u64)
    };
}

fn narrow(number: i64) -> i32 {
    i32::try_from(number).unwrap_or(i32::MAX)
}

fn wrap(ruby: &Ruby, stream: Option<Stream>) -> Option<Object> {
    stream.map(|stream| ruby.new_object(ruby.core.object).carrying(RefCell::new(stream)))
}

fn unwrap<'a>(ruby: &mut Ruby, stream: &'a Value) -> Flow<&'a RefCell<Stream>> {
    stream.payload().ok_or_else(|| ruby.wrong_receiver(stream))
}

/// Gives the status, the length of input used, and the output. It stops early once that has `most` bytes.
fn convert(ruby: &mut Ruby, stream: &RefCell<Stream>, input: &[u8], flush: i32, most: usize) -> Flow<Vec<Value>> {
    let (mut output, mut used, mut buffer) = (Str::default(), 0, [0; CHUNK]);
    loop {
        let (status, read, written) = stream.borrow_mut().step(&input[used..], &mut buffer, flush);
        used += read;
        ruby.check_size(output.len() + written, 1)?;
        output.push_storage(&buffer[..written]);
        if status != OK || written < CHUNK || output.len() >= most {
            return Ok(vec![status.into(), used.into(), output.into_value()]);
        }
    }
}
