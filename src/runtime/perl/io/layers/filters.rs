//! The filters behind `:crlf` and `:encoding(...)`. Above an encoding, the bytes are UTF-8.

use std::cell::RefCell;
use std::rc::Rc;

use crate::runtime::perl::text::transcoding::{Check, Codec, ConversionError, Fault, Recovery};
use crate::runtime::stream::{Filter, InputState, Run};
use crate::value::Str;

pub struct LineEnds;

impl Filter for LineEnds {
    fn decode(&mut self, bytes: &[u8], supply: InputState, out: &mut Vec<u8>) -> usize {
        // A carriage return at the end may be half of a line end.
        let bytes = if supply == InputState::Continues { bytes.strip_suffix(b"\r").unwrap_or(bytes) } else { bytes };
        let mut start = 0;
        for line_end in memchr::memmem::find_iter(bytes, b"\r\n") {
            out.extend_from_slice(&bytes[start..line_end]);
            start = line_end + 1;
        }
        out.extend_from_slice(&bytes[start..]);
        bytes.len()
    }

    fn measure(&self, run: &[u8], limit: usize) -> Run {
        let source = (0..limit).fold(0, |at, _| at + if run[at..].starts_with(b"\r\n") { 2 } else { 1 });
        Run { source, decoded: limit }
    }

    fn encode(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', bytes) {
            out.extend_from_slice(&bytes[start..newline]);
            out.push(b'\r');
            start = newline;
        }
        out.extend_from_slice(&bytes[start..]);
    }
}

/// What a channel's filters could not convert, until the program can be told.
pub type ConversionErrors = Rc<RefCell<Vec<ConversionError>>>;

/// The settings of an `:encoding` layer that needs none of a program's code.
#[derive(Clone)]
pub struct Translation {
    pub name: Str,
    pub codec: Codec,
    pub check: Check,
}

pub struct Transcoder {
    pub translation: Translation,
    pub complaints: ConversionErrors,
}

impl Transcoder {
    /// Returns how many bytes that passes.
    fn recover(&self, fault: Fault, out: &mut Vec<u8>) -> usize {
        self.complaints.borrow_mut().extend(fault.complaint);
        match fault.remedy {
            Recovery::Stop => return 0,
            Recovery::Substitute(bytes) => out.extend(bytes),
            Recovery::Escape { escape, .. } => out.extend(escape.into_bytes()),
        }
        fault.length
    }
}

impl Filter for Transcoder {
    /// A byte order mark and a fault are each a run of their own.
    fn decode(&mut self, bytes: &[u8], _: InputState, out: &mut Vec<u8>) -> usize {
        let Translation { codec, check, .. } = &mut self.translation;
        if let length @ 1.. = codec.read_mark(bytes) {
            return length;
        }
        if let length @ 1.. = codec.decode_run(bytes, out) {
            return length;
        }
        let fault = codec.decoding_fault(bytes, *check);
        self.recover(fault, out)
    }

    fn measure(&self, run: &[u8], limit: usize) -> Run {
        match self.translation.codec {
            Codec::Utf8(_) => Run { source: limit.min(run.len()), decoded: limit.min(run.len()) },
            codec => codec.measure(run, limit),
        }
    }

    fn encode(&mut self, mut text: &[u8], out: &mut Vec<u8>) {
        while !text.is_empty() {
            text = &text[self.translation.codec.encode_run(text, out)..];
            if !text.is_empty() {
                // To stop would lose the rest of the output.
                let fault = self.translation.codec.encoding_fault(text, self.translation.check - Check::RETURN);
                text = &text[self.recover(fault, out)..];
            }
        }
    }

    fn keeps_plain_text(&self) -> bool {
        matches!(self.translation.codec, Codec::Utf8(_))
    }
}
