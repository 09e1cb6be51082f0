//! Translations between a device's bytes and a program's, such as encodings.
//!
//! Decoding cannot be undone: `\n` may have been `\r\n` or not. So the bytes that unread input came from are kept, and
//! they say where the reader is in the file.

use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputState {
    Continues,
    Ended,
}

/// The lengths of some input, before and after a filter.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub source: usize,
    pub decoded: usize,
}

pub trait Filter {
    /// Decodes a run from the start of the non-empty `bytes`, and returns how many it used. It is called again for the
    /// rest until it uses none, as it may if they are the start of a sequence.
    fn decode(&mut self, bytes: &[u8], supply: InputState, out: &mut Vec<u8>) -> usize;

    /// The longest start of a run that decodes to at most `limit` bytes.
    fn measure(&self, run: &[u8], limit: usize) -> Run;

    fn encode(&mut self, bytes: &[u8], out: &mut Vec<u8>);

    /// Whether UTF-8 for characters below U+D000 is written as it is.
    fn keeps_plain_text(&self) -> bool {
        false
    }
}

/// A filter in its place in a stream.
pub(super) struct Stage {
    filter: Box<dyn Filter>,
    /// From `start` lie the bytes of `runs`, and then those that are not yet decoded.
    source: Vec<u8>,
    start: usize,
    runs: VecDeque<Run>,
    /// The sum of `runs`.
    total: Run,
}

impl Stage {
    pub fn new(filter: Box<dyn Filter>) -> Stage {
        Stage { filter, source: Vec::new(), start: 0, runs: VecDeque::new(), total: Run::default() }
    }

    pub fn translates_output(&self) -> bool {
        !self.filter.keeps_plain_text()
    }

    pub fn decode(&mut self, bytes: &[u8], supply: InputState) -> Vec<u8> {
        self.source.drain(..std::mem::take(&mut self.start));
        self.source.extend_from_slice(bytes);
        let mut out = Vec::with_capacity(bytes.len());
        while self.total.source < self.source.len() {
            let before = out.len();
            let source = self.filter.decode(&self.source[self.total.source..], supply, &mut out);
            if source == 0 {
                break;
            }
            let decoded = out.len() - before;
            self.runs.push_back(Run { source, decoded });
            self.total = Run { source: self.total.source + source, decoded: self.total.decoded + decoded };
        }
        out
    }

    fn pass(&mut self, Run { source, decoded }: Run) {
        self.start += source;
        self.total = Run { source: self.total.source - source, decoded: self.total.decoded - decoded };
    }

    /// Lets go of the runs that come before the last `unread` bytes of the output. Returns how much source is left.
    pub fn forget_whole_runs(&mut self, unread: usize) -> usize {
        while let Some(run) = self.runs.pop_front_if(|run| self.total.decoded - run.decoded >= unread) {
            self.pass(run);
        }
        self.source.len() - self.start
    }

    /// The bytes that the last `unread` bytes of the output came from, and those that are not yet decoded.
    pub fn unread_source(&mut self, unread: usize) -> &[u8] {
        self.forget_whole_runs(unread);
        if let Some(run) = self.runs.front_mut() {
            let limit = self.total.decoded.saturating_sub(unread);
            let read = self.filter.measure(&self.source[self.start..][..run.source], limit);
            *run = Run { source: run.source - read.source, decoded: run.decoded - read.decoded };
            self.pass(read);
        }
        &self.source[self.start..]
    }

    pub fn clear(&mut self) {
        self.source.clear();
        self.runs.clear();
        (self.start, self.total) = (0, Run::default());
    }
}

/// Passes `bytes` down through `stages`, of which the first is next to the device.
pub(super) fn encode(stages: &mut [Stage], bytes: &[u8], out: &mut Vec<u8>) {
    match stages {
        [] => out.extend_from_slice(bytes),
        [only] => only.filter.encode(bytes, out),
        [lower @ .., top] => {
            let mut encoded = Vec::with_capacity(bytes.len());
            top.filter.encode(bytes, &mut encoded);
            encode(lower, &encoded, out);
        }
    }
}
