//! zlib's streams, with its numbers for their settings and their status. Nothing here knows either language.

use zlib_rs::{Deflate, DeflateConfig, Inflate, InflateError, InflateFlush, Status};

/// zlib's status codes.
pub const OK: i32 = 0;
pub const STREAM_END: i32 = 1;
pub const STREAM_ERROR: i32 = -2;
pub const BUFFER_ERROR: i32 = -5;

/// A good size for the buffer that output goes to.
pub const CHUNK: usize = 16 * 1024;

pub enum Stream {
    Deflating(Deflate),
    Inflating(Inflate),
}

impl Stream {
    /// Gives nothing if any setting is out of range.
    pub fn deflating(level: i32, window_bits: i32, mem_level: i32, strategy: i32) -> Option<Stream> {
        let (-1..=9, -15..=-9 | 8..=15 | 25..=31, 1..=9, Ok(strategy)) =
            (level, window_bits, mem_level, strategy.try_into())
        else {
            return None;
        };
        let config = DeflateConfig { level, window_bits, mem_level, strategy, ..DeflateConfig::default() };
        Some(Stream::Deflating(Deflate::new_with_config(config)))
    }

    /// A negative number of bits means no header, 16 more gzip's, and 32 more either kind.
    pub fn inflating(window_bits: i32) -> Option<Stream> {
        let is_valid = matches!(window_bits, -15..=-8 | 0 | 8..=16 | 24..=32 | 40..=47);
        is_valid.then(|| Stream::Inflating(Inflate::new(window_bits >= 0, window_bits.unsigned_abs() as u8)))
    }

    /// How many bytes have gone in, and how many have come out.
    pub fn totals(&self) -> (u64, u64) {
        match self {
            Stream::Deflating(stream) => (stream.total_in(), stream.total_out()),
            Stream::Inflating(stream) => (stream.total_in(), stream.total_out()),
        }
    }

    pub fn error_message(&self) -> Option<&'static str> {
        match self {
            Stream::Deflating(stream) => stream.error_message(),
            Stream::Inflating(stream) => stream.error_message(),
        }
    }

    /// Converts as much as fits. Returns the status, and how much of each buffer was used.
    pub fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> (i32, usize, usize) {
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

    /// Gives the checksum of the dictionary, unless the stream refuses it.
    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> Option<u32> {
        match self {
            Stream::Deflating(stream) => stream.set_dictionary(dictionary).ok(),
            Stream::Inflating(stream) => stream.set_dictionary(dictionary).ok(),
        }
    }

    /// Returns whether the stream took it.
    pub fn set_level(&mut self, level: i32) -> bool {
        match self {
            Stream::Deflating(stream) => stream.set_level(level).is_ok(),
            Stream::Inflating(_) => false,
        }
    }
}

fn code_of(error: InflateError) -> i32 {
    zlib_rs::ReturnCode::from(error) as i32
}
