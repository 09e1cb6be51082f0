//! The C half of `Compress::Raw::Bzip2`, on the system's libbz2. Its objects and their buffers are in Perl.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_uint};

use super::interface::foreign::c_text;
use super::interface::*;

pub const XS: Entry =
    xs_module("Compress::Raw::Bzip2", subs![start as "_start", convert_bytes as "_convert", bzlibversion])
        .serving("2.060", "2.213")
        .binding(open)
        .with_source(include_str!("Bzip2.pm"));

/// `bz_stream`. The library keeps its address, so it stays in a box.
#[repr(C)]
#[derive(Default)]
pub struct Raw {
    input: usize,
    input_left: c_uint,
    total_in: [c_uint; 2],
    output: usize,
    output_left: c_uint,
    total_out: [c_uint; 2],
    private: [usize; 4],
}

c_library! {
    [c"libbz2.so.1", c"libbz2.so.1.0", c"libbz2.dylib"], package "libbz2-1.0";
    fn BZ2_bzlibVersion() -> *const c_char;
    fn BZ2_bzCompressInit(stream: *mut Raw, block_size: c_int, verbosity: c_int, effort: c_int) -> c_int;
    fn BZ2_bzCompress(stream: *mut Raw, action: c_int) -> c_int;
    fn BZ2_bzCompressEnd(stream: *mut Raw) -> c_int;
    fn BZ2_bzDecompressInit(stream: *mut Raw, verbosity: c_int, is_small: c_int) -> c_int;
    fn BZ2_bzDecompress(stream: *mut Raw) -> c_int;
    fn BZ2_bzDecompressEnd(stream: *mut Raw) -> c_int;
}

const CHUNK: usize = 16 * 1024;
const STREAM_END: c_int = 4;

struct Stream {
    raw: RefCell<Box<Raw>>,
    compresses: bool,
}

impl Drop for Stream {
    fn drop(&mut self) {
        let end = if self.compresses { BZ2_bzCompressEnd } else { BZ2_bzDecompressEnd };
        // SAFETY: the stream is of that kind. One that failed to start has no state, which the library checks.
        unsafe { end(&raw mut **self.raw.get_mut()) };
    }
}

fn bzlibversion(_: &mut dyn Host) -> Flow<Value> {
    // SAFETY: this is a static string.
    Ok(unsafe { c_text(BZ2_bzlibVersion()) }.into())
}

/// Gives the status and the stream. `setting` is the effort of compression, or whether decompression saves memory.
fn start(_: &mut dyn Host, block_size: Option<i32>, setting: i32) -> Flow<Vec<Value>> {
    let mut raw = Box::<Raw>::default();
    // SAFETY: the stream is all zeros, which asks for the standard allocator.
    let status = unsafe {
        match block_size {
            Some(block_size) => BZ2_bzCompressInit(&raw mut *raw, block_size, 0, setting),
            None => BZ2_bzDecompressInit(&raw mut *raw, 0, setting),
        }
    };
    Ok(vec![status.into(), Object::new(Stream { raw: raw.into(), compresses: block_size.is_some() }).into()])
}

/// Gives the status, the length of input used, and the output. A limited call stops after one buffer of output.
fn convert_bytes(
    host: &mut dyn Host,
    stream: Object<Stream>,
    input: Bytes,
    action: i32,
    is_limited: bool,
) -> Flow<Vec<Value>> {
    let (mut output, mut rest, mut buffer) = (Str::default(), &input[..], [0u8; CHUNK]);
    loop {
        let (status, read, written) = {
            let (raw, offered) = (&mut **stream.raw.borrow_mut(), rest.len().min(1 << 30));
            (raw.input, raw.input_left) = (rest.as_ptr() as usize, offered as c_uint);
            (raw.output, raw.output_left) = (buffer.as_mut_ptr() as usize, CHUNK as c_uint);
            // SAFETY: the stream is of that kind, and has just been told of both buffers and their lengths.
            let status = unsafe { if stream.compresses { BZ2_bzCompress(raw, action) } else { BZ2_bzDecompress(raw) } };
            (status, offered - raw.input_left as usize, CHUNK - raw.output_left as usize)
        };
        rest = &rest[read..];
        errors::check_size(host, output.len() + written, 1, "decompression")?;
        output.push_storage(&buffer[..written]);
        let is_drained = rest.is_empty() && if stream.compresses { status == 1 } else { written < CHUNK };
        if status < 0 || status == STREAM_END || is_drained || is_limited {
            return Ok(vec![status.into(), (input.len() - rest.len()).into(), output.into()]);
        }
    }
}
