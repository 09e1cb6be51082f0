//! The text of what has been compiled, and the places in it where errors arose, for tools that quote source.
//!
//! Nothing is kept unless a tool has asked. Nothing here knows which language the text is in.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Host, Site};
use crate::value::Str;

/// How many of the latest marks, and of the latest string evals, are kept.
const REMEMBERED: usize = 32;

/// The text of a library's file. Some editors save in UTF-16, and say so with a byte order mark.
pub fn text_of_file(saved: &[u8]) -> Str {
    match encoding_rs::Encoding::for_bom(saved) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => Str::from_bytes(encoding.decode(saved).0.as_bytes()),
        _ => Str::from_bytes(saved),
    }
}

/// A text as its front end read it, so that spans are offsets into it.
pub struct Text {
    pub bytes: Vec<u8>,
    /// Where line 1 starts, after any code that the command line has put before it.
    pub start: usize,
}

impl Text {
    /// Where a line is, less its indentation and its end.
    pub fn line(&self, number: u32) -> Option<Range<usize>> {
        let ends = memchr::memchr_iter(b'\n', &self.bytes[self.start..]).map(|end| self.start + end + 1);
        let start = std::iter::once(self.start).chain(ends).nth(number.checked_sub(1)? as usize)?;
        let line = self.bytes[start..].split(|byte| *byte == b'\n').next()?.trim_ascii_end();
        Some(start + line.len() - line.trim_ascii_start().len()..start + line.len())
    }
}

/// Where an error arose.
pub struct Mark {
    pub file: Str,
    pub line: u32,
    pub span: Range<usize>,
    /// A front end made it, and so it is more exact than the mark of the exception that follows.
    pub is_from_compiler: bool,
    pub advice: Option<String>,
}

#[derive(Default)]
pub struct Sources {
    pub are_kept: bool,
    files: Vec<(Str, Text)>,
    evals: VecDeque<(Str, Text)>,
    /// The latest first.
    pub marks: VecDeque<Mark>,
}

impl Sources {
    pub fn text(&self, file: &Str) -> Option<&Text> {
        self.evals.iter().chain(self.files.iter().rev()).find(|(name, _)| name == file).map(|(_, text)| text)
    }

    /// The text of a line, or nothing if it is not known.
    pub fn quote(&self, file: &Str, line: u32) -> String {
        let bytes = self.text(file).and_then(|text| Some(&text.bytes[text.line(line)?]));
        String::from_utf8_lossy(bytes.unwrap_or_default()).into()
    }

    pub fn keep_file(&mut self, name: Str, text: Text) {
        self.files.retain(|(earlier, _)| *earlier != name);
        self.files.push((name, text));
    }

    pub fn keep_eval(&mut self, name: Str, text: Text) {
        self.evals.truncate(REMEMBERED);
        self.evals.push_front((name, text));
    }

    pub fn mark(&mut self, mark: Mark) {
        if self.are_kept {
            self.marks.truncate(REMEMBERED);
            self.marks.push_front(mark);
        }
    }
}

/// Marks the running op, which is raising an exception.
pub fn mark_running_op(host: &mut dyn Host) {
    let (Site { line, pragmas }, span) = (host.site(), host.span());
    let mark = Mark { file: pragmas.file.clone(), line: line.get(), span, is_from_compiler: false, advice: None };
    host.extension::<Sources>().mark(mark);
}

/// What to say of `a FIRST b SECOND c`, where `loner` is the one of the two that does not chain.
pub fn chain_hint(loner: &str, first: &str, second: &str) -> String {
    format!("`{loner}` does not chain: write `(a {first} b) {second} c` or `a {first} (b {second} c)`")
}
