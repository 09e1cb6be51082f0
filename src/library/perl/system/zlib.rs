//! The streams and checksums behind `Compress::Raw::Zlib`. Its objects and their buffers are in Perl.

use std::cell::RefCell;

use crate::runtime::perl::convert;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::zlib::{BUFFER_ERROR, CHUNK, OK, Stream};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Opaque, Str, Value};

pub static ZLIB: &[Native] = &[
    Native::scalar("_deflater", 4, deflater),
    Native::scalar("_inflater", 1, inflater),
    Native::list("_convert", 4, convert_bytes),
    Native::scalar("_set_dictionary", 2, set_dictionary),
    Native::scalar("_set_level", 2, set_level),
    Native::scalar("_crc32", 2, |host, given| checksum(host, given, zlib_rs::crc32::crc32)),
    Native::scalar("_adler32", 2, |host, given| checksum(host, given, zlib_rs::adler32::adler32)),
    Native::scalar("crc32_combine", 3, |_, given| Ok(combined(given, zlib_rs::crc32::crc32_combine))),
    Native::scalar("adler32_combine", 3, |_, given| Ok(combined(given, zlib_rs::adler32::adler32_combine))),
];

fn wrap(stream: Option<Stream>) -> Value {
    stream.map(|stream| Value::IoRef(Opaque::wrapping(RefCell::new(stream)))).into()
}

fn integer(value: &Value) -> i32 {
    i32::try_from(convert::plain_number(value).clamped()).unwrap_or(i32::MAX)
}

fn bytes_of(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    convert::text(host, value)?.narrowed().ok_or_else(|| errors::error(host, "Wide character in Compress::Raw::Zlib"))
}

fn stream_in<'a>(host: &mut dyn Host, value: &'a Value) -> Flow<&'a RefCell<Stream>> {
    match value {
        Value::IoRef(opaque) if let Some(stream) = opaque.get() => Ok(stream),
        _ => fail!(host, "Not a Compress::Raw::Zlib stream"),
    }
}

/// `_deflater LEVEL, WINDOW_BITS, MEMORY_LEVEL, STRATEGY` is undefined if any of them is out of range.
fn deflater(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [level, window_bits, mem_level, strategy] = std::array::from_fn(|index| integer(&arguments[index]));
    Ok(wrap(Stream::deflating(level, window_bits, mem_level, strategy)))
}

/// `_inflater WINDOW_BITS`, where a negative number means no header, 16 more gzip's, and 32 more either kind.
fn inflater(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(wrap(Stream::inflating(integer(&arguments[0]))))
}

/// `_convert STREAM, INPUT, FLUSH, IS_LIMITED` gives the status, the length of input used, and the output.
/// A limited call stops after one buffer of output, and says so with a buffer error.
fn convert_bytes(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (stream, input) = (stream_in(host, &arguments[0])?, bytes_of(host, &arguments[1])?);
    let (flush, is_limited) = (integer(&arguments[2]), convert::plain_truth(&arguments[3]));
    let (mut output, mut used, mut buffer) = (Str::default(), 0, vec![0; CHUNK]);
    loop {
        let (status, read, written) = stream.borrow_mut().step(&input.bytes()[used..], &mut buffer, flush);
        used += read;
        errors::check_size(host, output.len() + written, 1, "decompression")?;
        output.push_storage(&buffer[..written]);
        if status != OK || written < CHUNK || is_limited {
            let status = if status == OK && written == CHUNK { BUFFER_ERROR } else { status };
            return Ok(vec![status.into(), used.into(), output.into()]);
        }
    }
}

/// Gives the checksum of the dictionary, unless the stream refuses it.
fn set_dictionary(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (stream, dictionary) = (stream_in(host, &arguments[0])?, bytes_of(host, &arguments[1])?);
    Ok(stream.borrow_mut().set_dictionary(dictionary.bytes()).into())
}

fn set_level(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(stream_in(host, &arguments[0])?.borrow_mut().set_level(integer(&arguments[1])).into())
}

fn checksum(host: &mut dyn Host, arguments: &[Value], update: fn(u32, &[u8]) -> u32) -> Flow<Value> {
    let start = convert::plain_number(&arguments[1]).bits() as u32;
    Ok(update(start, bytes_of(host, &arguments[0])?.bytes()).into())
}

fn combined(arguments: &[Value], combine: fn(u32, u32, u64) -> u32) -> Value {
    let [first, second, second_length] = std::array::from_fn(|index| convert::plain_number(&arguments[index]).bits());
    combine(first as u32, second as u32, second_length).into()
}
