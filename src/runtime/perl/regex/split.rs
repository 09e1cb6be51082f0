//! `split`. See its entry in perlfunc.

use std::ops::Range;

use memchr::memmem::Finder;

use super::operations::Scan;
use super::{Modifiers, Pattern, Regex};

use crate::runtime::{Features, Flow, Host, scanning};
use crate::value::{Position, Str, Value, utf8};

pub enum Separator<'a> {
    /// `" "`: runs of white space, of which one at the start is ignored.
    Blanks,
    Pattern(&'a Regex),
}

/// A way of splitting bytes that needs neither the engine nor Unicode.
#[derive(Clone, Copy)]
pub enum SimpleCut {
    Blanks,
    /// `/\s+/`, which differs in giving an empty field for white space at the start.
    Spaces,
    Byte(u8),
}

impl SimpleCut {
    #[inline(always)]
    pub fn of(host: &dyn Host, separator: &Separator, text: &Str) -> Option<SimpleCut> {
        match separator {
            _ if text.is_wide() => None,
            Separator::Blanks => {
                let has_unicode_rules = host.site().pragmas.features.contains(Features::UNICODE_STRINGS);
                (!has_unicode_rules || text.is_ascii()).then_some(SimpleCut::Blanks)
            }
            Separator::Pattern(regex) if regex.pattern.source == *r"\s+" => {
                text.is_ascii().then_some(SimpleCut::Spaces)
            }
            Separator::Pattern(regex) => {
                <[u8; 1]>::try_from(regex.pattern.literal()?.needle()).ok().map(|[byte]| SimpleCut::Byte(byte))
            }
        }
    }

    /// As [`for_each_field`](Self::for_each_field), with any limit that it can keep to. Returns whether it could.
    #[inline(always)]
    pub fn for_each_field_within(self, bytes: &[u8], limit: i64, mut visit: impl FnMut(Range<usize>)) -> bool {
        match self {
            _ if limit == 0 || bytes.is_empty() => self.for_each_field(bytes, visit),
            SimpleCut::Byte(separator) => {
                let cuts = usize::try_from(limit.saturating_sub(1)).unwrap_or(usize::MAX);
                let rest = at_byte(separator, bytes, cuts, &mut visit);
                visit(rest..bytes.len());
            }
            SimpleCut::Blanks | SimpleCut::Spaces => return false,
        }
        true
    }

    /// As with a limit of zero.
    #[inline(always)]
    pub fn for_each_field(self, bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
        let SimpleCut::Byte(separator) = self else {
            let first_word = || bytes.iter().position(|byte| !scanning::is_space(*byte));
            if matches!(self, SimpleCut::Spaces) && first_word().is_some_and(|start| start > 0) {
                visit(0..0);
            }
            return scanning::for_each_word(bytes, visit);
        };
        let Some(last) = bytes.iter().rposition(|byte| *byte != separator) else { return };
        let mut start = 0;
        scanning::for_each_byte(&bytes[..last], separator, |at| visit(std::mem::replace(&mut start, at + 1)..at));
        visit(start..last + 1);
    }
}

/// A `limit` of zero drops empty fields at the end, and a negative one is no limit.
pub fn split(host: &mut dyn Host, separator: Separator, text: Str, limit: i64) -> Flow<Vec<Value>> {
    let cuts = usize::try_from(limit.saturating_sub(1)).unwrap_or(usize::MAX);
    let mut fields = Vec::with_capacity(16);
    if let Some(cut) = SimpleCut::of(host, &separator, &text)
        && limit == 0
    {
        cut.for_each_field(text.bytes(), |field| fields.push(text.field(field).into()));
        return Ok(fields);
    }
    let rest = match separator {
        Separator::Blanks
            if (text.is_wide() || host.site().pragmas.features.contains(Features::UNICODE_STRINGS))
                && !text.is_ascii() =>
        {
            at_blanks(&text, cuts, &mut fields, |bytes| {
                let (code, width) = if text.is_wide() { utf8::decode(bytes) } else { (bytes[0].into(), 1) };
                (char::from_u32(code).is_some_and(char::is_whitespace), width)
            })
        }
        Separator::Blanks => at_blanks(&text, cuts, &mut fields, |bytes| (scanning::is_space(bytes[0]), 1)),
        Separator::Pattern(regex) if let Some(&[byte]) = regex.pattern.literal().map(Finder::needle) => {
            at_byte(byte, text.bytes(), cuts, |field| fields.push(text.slice(field).into()))
        }
        Separator::Pattern(regex) if let Some(literal) = regex.pattern.literal() => {
            at_text(literal, &text, cuts, &mut fields)
        }
        Separator::Pattern(regex) if regex.pattern.source.is_empty() => into_characters(&text, cuts, &mut fields),
        Separator::Pattern(regex) => at_matches(host, regex, &text, cuts, &mut fields)?,
    };
    if rest < text.len() || limit != 0 && !fields.is_empty() {
        fields.push(text.slice(rest..text.len()).into());
    } else if limit == 0 {
        while fields.pop_if(|last| !matches!(last, Value::Str(field) if !field.is_empty())).is_some() {}
    }
    Ok(fields)
}

// Each of these makes at most `cuts` fields, and returns where the rest of the text starts.

/// `classify` tells whether the first character of some bytes is a blank, and its width.
fn at_blanks(text: &Str, cuts: usize, fields: &mut Vec<Value>, classify: impl Fn(&[u8]) -> (bool, usize)) -> usize {
    let bytes = text.bytes();
    let run_end = |mut at: usize, of_blanks: bool| {
        while at < bytes.len() {
            let (is_blank, width) = classify(&bytes[at..]);
            if is_blank != of_blanks {
                break;
            }
            at += width;
        }
        at
    };
    let mut start = run_end(0, true);
    while fields.len() < cuts {
        let end = run_end(start, false);
        if end == bytes.len() {
            break;
        }
        fields.push(text.slice(start..end).into());
        start = run_end(end, true);
    }
    start
}

#[inline(always)]
fn at_byte(separator: u8, bytes: &[u8], mut cuts: usize, mut visit: impl FnMut(Range<usize>)) -> usize {
    /// A line is scanned whole, but only so much of a long text as the cuts need.
    const PART: usize = 256;
    let mut start = 0;
    for (index, part) in bytes.chunks(PART).enumerate() {
        scanning::for_each_byte(part, separator, |at| {
            if cuts > 0 {
                cuts -= 1;
                visit(std::mem::replace(&mut start, index * PART + at + 1)..index * PART + at);
            }
        });
        if cuts == 0 {
            break;
        }
    }
    start
}

fn at_text(separator: &Finder, text: &Str, cuts: usize, fields: &mut Vec<Value>) -> usize {
    let mut start = 0;
    for at in separator.find_iter(text.bytes()).take(cuts) {
        fields.push(text.slice(start..at).into());
        start = at + separator.needle().len();
    }
    start
}

fn into_characters(text: &Str, cuts: usize, fields: &mut Vec<Value>) -> usize {
    let mut start = 0;
    fields.reserve(text.len().min(cuts));
    while start < text.len() && fields.len() < cuts {
        let width = if text.is_wide() { utf8::decode(&text.bytes()[start..]).1 } else { 1 };
        fields.push(text.slice(start..start + width).into());
        start += width;
    }
    start
}

fn at_matches(host: &mut dyn Host, regex: &Regex, text: &Str, cuts: usize, fields: &mut Vec<Value>) -> Flow<usize> {
    let Pattern { source, modifiers, .. } = &*regex.pattern;
    if *source == *"^" && !modifiers.multiline {
        let line_start = Pattern::compile(host, source, Modifiers { multiline: true, ..*modifiers })?;
        return at_matches(host, &line_start.into(), text, cuts, fields);
    }
    let (mut scan, mut start) = (Scan::new(host, regex, text.clone(), None), 0);
    for _ in 0..cuts {
        // An empty separator never makes an empty field.
        scan.resume_at(Position { offset: start, after_empty_match: true });
        if start == text.len() || !scan.advance(host)? {
            break;
        }
        let separator = scan.span(0).unwrap_or_default();
        fields.push(text.slice(start..separator.start.max(start)).into());
        fields.extend(scan.groups());
        start = separator.end;
    }
    Ok(start)
}
