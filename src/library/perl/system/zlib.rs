//! The streams and checksums behind `Compress::Raw::Zlib`. Its objects and their buffers are in Perl.

use std::cell::RefCell;

use zlib_rs::{Deflate, DeflateConfig, Inflate, InflateError, InflateFlush, Status};

use crate::runtime::perl::convert;
use crate::runtime::perl::errors::{self, fail};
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

/// zlib's status codes.
const OK: i32 = 0;
const STREAM_END: i32 = 1;
const STREAM_ERROR: i32 = -2;
const BUFFER_ERROR: i32 = -5;

const CHUNK: usize = 16 * 1024;

enum Stream {
    Deflating(Deflate),
    Inflating(Inflate),
}

impl Stream {
    fn into_value(self) -> Value {
        Value::IoRef(Opaque::wrapping(RefCell::new(self)))
    }

    /// How many bytes have gone in, and how many have come out.
    fn totals(&self) -> (u64, u64) {
        match self {
            Stream::Deflating(stream) => (stream.total_in(), stream.total_out()),
            Stream::Inflating(stream) => (stream.total_in(), stream.total_out()),
        }
    }

    /// Converts as much as fits. Returns the status, and how much of each buffer was used.
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> (i32, usize, usize) {
        let before = self.totals();
        let outcome = match (&mut *self, flush.try_into()) {
            (Stream::Deflating(stream), Ok(flush)) => {
                stream.compress(input, output, flush).map_err(|error| error as i32)
            }
            (Stream::Deflating(_), Err(_)) => Err(STREAM_ERROR),
            (Stream::Inflating(stream), _) => {
                stream.decompress(input, output, InflateFlush::SyncFlush).map_err(code_of)
            }
        };
        let status = match outcome {
            Ok(Status::Ok) => OK,
            Ok(Status::StreamEnd) => STREAM_END,
            Ok(Status::BufError) => BUFFER_ERROR,
            Err(code) => code,
        };
        let after = self.totals();
        (status, (after.0 - before.0) as usize, (after.1 - before.1) as usize)
    }
}

fn code_of(error: InflateError) -> i32 {
    zlib_rs::ReturnCode::from(error) as i32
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
    let (-1..=9, -15..=-9 | 8..=15 | 25..=31, 1..=9, Ok(strategy)) =
        (level, window_bits, mem_level, strategy.try_into())
    else {
        return Ok(Value::Undef);
    };
    let config = DeflateConfig { level, window_bits, mem_level, strategy, ..DeflateConfig::default() };
    Ok(Stream::Deflating(Deflate::new_with_config(config)).into_value())
}

/// `_inflater WINDOW_BITS`, where a negative number means no header, 16 more gzip's, and 32 more either kind.
fn inflater(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(match integer(&arguments[0]) {
        bits @ (-15..=-8 | 0 | 8..=16 | 24..=32 | 40..=47) => {
            Stream::Inflating(Inflate::new(bits >= 0, bits.unsigned_abs() as u8)).into_value()
        }
        _ => Value::Undef,
    })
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
    Ok(match &mut *stream.borrow_mut() {
        Stream::Deflating(stream) => stream.set_dictionary(dictionary.bytes()).ok().into(),
        Stream::Inflating(stream) => stream.set_dictionary(dictionary.bytes()).ok().into(),
    })
}

fn set_level(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(match &mut *stream_in(host, &arguments[0])?.borrow_mut() {
        Stream::Deflating(stream) => stream.set_level(integer(&arguments[1])).is_ok().into(),
        Stream::Inflating(_) => Value::False,
    })
}

fn checksum(host: &mut dyn Host, arguments: &[Value], update: fn(u32, &[u8]) -> u32) -> Flow<Value> {
    let start = convert::plain_number(&arguments[1]).bits() as u32;
    Ok(update(start, bytes_of(host, &arguments[0])?.bytes()).into())
}

fn combined(arguments: &[Value], combine: fn(u32, u32, u64) -> u32) -> Value {
    let [first, second, second_length] = std::array::from_fn(|index| convert::plain_number(&arguments[index]).bits());
    combine(first as u32, second as u32, second_length).into()
}
