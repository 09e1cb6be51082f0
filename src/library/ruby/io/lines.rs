//! The arguments of `gets`, and where they say that a line ends. `IO` and `StringIO` share them.

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Ruby};
pub use crate::runtime::stream::InputState;
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Scan, sym};

/// How far past a limit a line may go, so as to end on a whole character.
const LONGEST_CHARACTER: usize = 16;

pub struct LineRule {
    /// Without one, a line is all that is left.
    separator: Option<Encoded>,
    /// Runs of empty lines separate, and are dropped.
    pub is_for_paragraphs: bool,
    pub limit: Option<usize>,
    pub chomps: bool,
}

/// A line at the start of some input.
pub struct Line {
    pub length: usize,
    /// Its length once it has been chomped, if that is asked for.
    pub kept: usize,
}

impl LineRule {
    /// Reads `separator = default, limit = nil, chomp: false`, of which the first two may each be given alone.
    #[inline]
    pub fn of(ruby: &mut Ruby, call: &Call, default: Value) -> Flow<LineRule> {
        let (separator, limit) = match call.positional() {
            [] => (default, Value::UNDEF),
            [separator @ (Value::Undef | Value::Text(_))] => (separator.clone(), Value::UNDEF),
            [only] => match ruby.try_convert(only, ruby.core.string, sym!("to_str"))? {
                Some(separator) => (separator, Value::UNDEF),
                None => (default, only),
            },
            [separator, limit] => (separator.clone(), limit),
            more => return Err(ruby.wrong_count(more.len(), 0, Some(2), "")),
        };
        let mut separator = if separator.is_nil() { None } else { Some(ruby.encoded(&separator)?) };
        let is_for_paragraphs = separator.as_ref().is_some_and(Encoded::is_empty);
        if is_for_paragraphs {
            separator = Some(Encoded::ascii("\n\n"));
        }
        let limit = if limit.is_nil() { None } else { usize::try_from(ruby.integer(limit)?).ok() };
        Ok(LineRule { separator, is_for_paragraphs, limit, chomps: call.has_keywords && call.asks("chomp") })
    }

    /// Spells the separator as the input does.
    #[inline]
    pub fn for_input_in(
        mut self,
        ruby: &mut Ruby,
        encoding: Encoding,
        is_converted: impl Fn() -> bool,
    ) -> Flow<LineRule> {
        self.separator = match self.separator {
            Some(separator) if separator.is_ascii() && encoding.unit() > 1 => {
                Some(Encoded::from_ascii_in(separator.bytes(), encoding))
            }
            Some(separator) if !separator.is_ascii() && is_converted() => {
                Some(super::modes::convert(ruby, separator, encoding, Value::UNDEF)?)
            }
            separator => separator,
        };
        Ok(self)
    }

    /// The line that `input` starts with, unless that takes more input. No separator starts before `searched`.
    #[inline]
    pub fn cut(&self, input: &[u8], encoding: Encoding, supply: InputState, searched: &mut usize) -> Option<Line> {
        let allowed = &input[..self.limit.map_or(input.len(), |limit| limit.min(input.len()))];
        if let Some(separator) = self.separator.as_ref().map(Encoded::bytes) {
            if let Some(at) = find(allowed, separator, encoding, *searched) {
                let has_return = separator == b"\n" && allowed[..at].ends_with(b"\r");
                let length = at + separator.len();
                return Some(Line { length, kept: if self.chomps { at - usize::from(has_return) } else { length } });
            }
            *searched = allowed.len().saturating_sub(separator.len() - 1);
        }
        let length = match self.limit {
            Some(limit) if limit <= input.len() => end_of_character(input, limit, encoding, supply)?,
            _ if supply == InputState::Ended => input.len(),
            _ => return None,
        };
        Some(Line { length, kept: length })
    }
}

#[inline]
fn find(input: &[u8], separator: &[u8], encoding: Encoding, mut start: usize) -> Option<usize> {
    if let [byte @ ..0x30] = separator {
        return memchr::memchr(*byte, input.get(start..)?).map(|at| start + at);
    }
    loop {
        let at = start + memchr::memmem::find(input.get(start..)?, separator)?;
        if encoding.start_of_character(input, at) == at {
            return Some(at);
        }
        start = at + 1;
    }
}

/// The first end of a character at or after `limit`.
fn end_of_character(input: &[u8], limit: usize, encoding: Encoding, supply: InputState) -> Option<usize> {
    let is_whole = |end: &usize| {
        let start = encoding.start_of_character(input, end.saturating_sub(1));
        *end == 0 || !matches!(encoding.scan(&input[start..*end]), Scan::Truncated)
    };
    let furthest = limit + LONGEST_CHARACTER;
    let fallback = (supply == InputState::Ended || input.len() >= furthest).then_some(input.len().min(furthest));
    (limit..=input.len().min(furthest)).find(is_whole).or(fallback)
}
