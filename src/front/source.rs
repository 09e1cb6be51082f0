//! Source text, and the ASCII shadow of it that the grammar reads.
//!
//! pest needs UTF-8 and scripts are bytes, so the parser sees a copy in which each byte above 127 is one
//! of two control characters, by whether it can be in a name. Invariant: the two have the same length, so a position means the same in both.

use memchr::memmem::Finder;
use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use crate::value::{Str, utf8};

pub const NAME_BYTE: u8 = 0x1E;
const OTHER_BYTE: u8 = 0x1F;

/// Which characters outside ASCII can be in a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Letters {
    All,
    None,
    /// Those that Unicode allows in identifiers, encoded in UTF-8.
    Unicode,
}

/// Whether a heredoc's terminator may be indented.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heredoc {
    Plain,
    /// `<<~`, and in Ruby also `<<-`.
    Indented,
}

pub struct Source {
    /// Shared with the string that it came from, unless it has had to be changed.
    text: Str,
    shadow: String,
    /// What the shadow follows. Absent if the text is ASCII.
    letters: Option<Letters>,
    /// Where each line after the first starts.
    line_starts: Vec<u32>,
    /// The latest answer of [`lines_before`](Self::lines_before).
    last_line: Cell<usize>,
    first_line: i64,
    /// Grows whenever the shadow changes.
    pub revision: u32,
    /// How far the parser has read.
    pub position: usize,
    /// Where this text starts in the file, if it is the content of a quote.
    pub offset: usize,
    /// The end of the line that has heredocs, and the end of the last of their bodies.
    pub heredoc_lines: (usize, usize),
}

fn shadow_of(text: &[u8]) -> String {
    let shadow = |byte: &u8| match *byte {
        0x80.. => NAME_BYTE,
        // The two control characters themselves can delimit a quote, so they must not be mistaken for letters.
        NAME_BYTE => 0x1C,
        OTHER_BYTE => 0x1D,
        ascii => ascii,
    };
    String::from_utf8(text.iter().map(shadow).collect()).unwrap_or_default()
}

fn first_outside_ascii(text: &[u8]) -> Option<usize> {
    Some(encoding_rs::Encoding::ascii_valid_up_to(text)).filter(|at| *at < text.len())
}

pub fn without_byte_order_mark(saved: &[u8]) -> &[u8] {
    saved.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(saved)
}

fn without_returns(mut rest: &[u8]) -> Str {
    let mut text = Str::with_capacity(rest.len());
    while let Some(at) = memchr::memmem::find(rest, b"\r\n") {
        text.push_storage(&rest[..at]);
        rest = &rest[at + 1..];
    }
    text.push_storage(rest);
    text
}

/// Where each line after the first starts, in a text that has `offset` bytes before it.
fn line_starts(text: &[u8], offset: usize) -> impl Iterator<Item = u32> {
    memchr::memchr_iter(b'\n', text).map(move |at| (offset + at + 1) as u32)
}

impl Source {
    pub fn new(text: Str, first_line: u32, offset: usize) -> Source {
        let letters = (!text.is_ascii()).then_some(Letters::All);
        let (shadow, line_starts) = (shadow_of(text.bytes()), line_starts(text.bytes(), 0).collect());
        Source {
            text,
            shadow,
            letters,
            line_starts,
            last_line: Cell::new(0),
            first_line: first_line.into(),
            revision: 0,
            position: 0,
            offset,
            heredoc_lines: (0, 0),
        }
    }

    /// A file as it was saved: a byte order mark and the carriage returns of CRLF are not part of the program.
    pub fn from_file(saved: &Str) -> Source {
        let text = without_byte_order_mark(saved.bytes());
        let is_clean = text.len() == saved.len() && memchr::memchr(b'\r', text).is_none();
        Source::new(if is_clean { saved.clone() } else { without_returns(text) }, 1, 0)
    }

    /// Text for `eval` keeps its carriage returns, since its strings may mean them. Before whole lines are read from
    /// it, this drops those of CRLF after the current line, if that ends in one.
    pub fn expect_lines(&mut self) {
        let start = self.next_line(self.position);
        if !self.text()[..start].ends_with(b"\r\n") || self.heredoc_lines.0 == start {
            return;
        }
        let rest = without_returns(&self.text()[start..]);
        self.text.truncate(start);
        self.text.push_storage(rest.bytes());
        self.shadow.replace_range(start.., &shadow_of(rest.bytes()));
        self.revision += 1;
        self.line_starts.retain(|line| *line as usize <= start);
        self.line_starts.extend(line_starts(rest.bytes(), start));
        self.letters.inspect(|letters| self.reshadow(*letters));
    }

    /// Adds to the end of the text.
    pub fn append(&mut self, text: &[u8]) {
        self.line_starts.extend(line_starts(text, self.text.len()));
        self.text.push_storage(text);
        self.shadow.push_str(&shadow_of(text));
        self.revision += 1;
        if !text.is_ascii() {
            self.letters = Some(Letters::All);
        }
    }

    /// Where the lines start that come after the current one and the bodies of its heredocs.
    pub fn following_lines(&self) -> usize {
        self.next_line(self.position).max(self.heredoc_lines.1)
    }

    /// Removes the [following lines](Self::following_lines), and returns them.
    pub fn take_following_lines(&mut self) -> Vec<u8> {
        let end = self.following_lines();
        self.shadow.truncate(end);
        self.line_starts.truncate(self.line_starts.partition_point(|start| *start as usize <= end));
        self.revision += 1;
        let following = self.text()[end..].to_vec();
        self.text.truncate(end);
        following
    }

    /// What follows the current line, which ends the program. It keeps every byte of `saved`, unless that has CRLF there.
    pub fn data<'a>(&'a self, saved: &'a [u8]) -> &'a [u8] {
        match memchr::memchr_iter(b'\n', saved).nth(self.lines_before(self.position)) {
            Some(end) if !saved[..end].ends_with(b"\r") => &saved[end + 1..],
            _ => &self.text()[self.next_line(self.position)..],
        }
    }

    pub fn text(&self) -> &[u8] {
        self.text.bytes()
    }

    pub fn shadow(&self) -> &str {
        &self.shadow
    }

    /// Changes which characters can be in a name, from the current position on.
    #[inline]
    pub fn allow(&mut self, letters: Letters) {
        if self.letters.is_some_and(|current| current != letters) {
            self.letters = Some(letters);
            self.reshadow(letters);
        }
    }

    fn reshadow(&mut self, letters: Letters) {
        self.revision += 1;
        let mut at = self.position;
        while let Some(gap) = first_outside_ascii(&self.text()[at..]) {
            at += gap;
            let (code, width) = utf8::decode(&self.text()[at..]);
            let is_in_name = self.shadow[..at]
                .ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_' || last == NAME_BYTE.into());
            let is_allowed = if is_in_name { unicode_ident::is_xid_continue } else { unicode_ident::is_xid_start };
            let is_letter = match letters {
                // The middle dots and a few symbols are in Unicode's identifiers, but not in `\w`.
                Letters::Unicode => {
                    width > 1
                        && !matches!(code, 0xB7 | 0x387 | 0x2118 | 0x212E | 0x30FB | 0xFF65)
                        && char::from_u32(code).is_some_and(is_allowed)
                }
                other => other == Letters::All,
            };
            if self.shadow.as_bytes()[at] != b' ' {
                let stand_in = char::from(if is_letter { NAME_BYTE } else { OTHER_BYTE });
                self.shadow.replace_range(at..at + width, &String::from_iter(std::iter::repeat_n(stand_in, width)));
            }
            at += width;
        }
    }

    /// Hides text from the grammar, as with the body of a heredoc.
    pub fn blank(&mut self, range: Range<usize>) {
        let spaces: String =
            self.text()[range.clone()].iter().map(|byte| if *byte == b'\n' { '\n' } else { ' ' }).collect();
        self.shadow.replace_range(range, &spaces);
        self.revision += 1;
    }

    /// Shows the grammar text that was hidden from it.
    pub fn reveal(&mut self, range: Range<usize>) {
        self.shadow.replace_range(range.clone(), &shadow_of(&self.text()[range]));
        self.revision += 1;
    }

    /// Hides the lines up to `terminator` that follow the current one. Returns where they are, and what comes
    /// before the terminator on its line.
    pub fn take_heredoc(&mut self, terminator: &[u8], kind: Heredoc) -> Option<(Range<usize>, Vec<u8>)> {
        self.expect_lines();
        let line_end = self.next_line(self.position);
        let start = if self.heredoc_lines.0 == line_end { self.heredoc_lines.1 } else { line_end };
        let mut at = start;
        // The end of the text is an empty line.
        while at < self.text.len() || terminator.is_empty() && at > start && self.text().ends_with(b"\n") {
            let next = self.next_line(at);
            let line = self.text()[at..next].strip_suffix(b"\n").unwrap_or(&self.text()[at..next]);
            let is_margin =
                |before: &&[u8]| before.is_empty() || kind == Heredoc::Indented && before.trim_ascii().is_empty();
            if let Some(indentation) = line.strip_suffix(terminator).filter(is_margin).map(<[u8]>::to_vec) {
                self.blank(start..next);
                self.heredoc_lines = (line_end, next);
                return Some((start..at, indentation));
            }
            at = next;
        }
        None
    }

    /// How many lines come before the one that holds `position`.
    pub fn lines_before(&self, position: usize) -> usize {
        let position = position.min(self.text.len().saturating_sub(1)) as u32;
        // The parser asks about each statement in turn, so the answer is nearly always just past the last one.
        let (last, starts) = (self.last_line.get().min(self.line_starts.len()), &self.line_starts);
        let near = last.saturating_sub(1)..starts.len().min(last + 16);
        let is_near = starts.get(near.start).is_some_and(|start| *start <= position)
            && starts.get(near.end).is_none_or(|start| *start > position);
        let searched = if is_near { near } else { 0..starts.len() };
        self.last_line.set(searched.start + starts[searched].partition_point(|start| *start <= position));
        self.last_line.get()
    }

    pub fn line_at(&self, position: usize) -> u32 {
        (self.first_line + self.lines_before(position) as i64) as u32
    }

    /// Makes the line that holds `position` have this number.
    pub fn renumber(&mut self, position: usize, line: u32) {
        self.first_line = i64::from(line) - self.lines_before(position) as i64;
    }

    /// Where the line after the one that holds `position` starts, or the end of the text.
    pub fn next_line(&self, position: usize) -> usize {
        memchr::memchr(b'\n', &self.text()[position..]).map_or(self.text.len(), |at| position + at + 1)
    }

    /// Where the next thing that is neither space nor a comment starts.
    #[inline]
    pub fn after_space(&self) -> usize {
        self.after_space_from(self.position)
    }

    /// As [`after_space`](Self::after_space), where a statement of Perl is due and so POD may stand.
    #[inline]
    pub fn after_pod(&self) -> usize {
        static POD_END: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n=cut"));
        let mut at = self.after_space();
        while let [b'=', b'a'..=b'z' | b'A'..=b'Z', pod @ ..] = &self.shadow.as_bytes()[at..] {
            let end = POD_END.find(pod).map_or(self.text.len(), |cut| self.next_line(at + "=p\n".len() + cut));
            at = self.after_space_from(end);
        }
        at
    }

    #[inline]
    pub fn after_space_from(&self, mut at: usize) -> usize {
        let bytes = self.shadow.as_bytes();
        loop {
            match bytes.get(at) {
                Some(b'#') => at = self.next_line(at),
                Some(b' ' | b'\t'..=b'\r' | 0) => at += 1,
                _ => return at,
            }
        }
    }

    /// What comes next, after any space.
    pub fn upcoming(&self) -> &str {
        &self.shadow[self.after_space()..]
    }
}
