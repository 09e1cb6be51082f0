//! `split`. See its entry in perlfunc.

use super::operations::Scan;
use super::{Modifiers, Pattern, Regex};
use crate::runtime::perl::number::is_space;
use crate::runtime::{Features, Flow, Host};
use crate::value::{Position, Str, Value, utf8};

pub enum Separator {
    /// `" "`: runs of white space, of which one at the start is ignored.
    Blanks,
    Pattern(Regex),
}

/// A `limit` of zero drops empty fields at the end, and a negative one is no limit.
pub fn split(host: &mut dyn Host, separator: Separator, text: Str, limit: i64) -> Flow<Vec<Value>> {
    let cuts = usize::try_from(limit.saturating_sub(1)).unwrap_or(usize::MAX);
    let mut fields = Vec::with_capacity(8);
    let rest = match separator {
        Separator::Blanks => at_blanks(host, &text, cuts, &mut fields),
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

fn at_blanks(host: &dyn Host, text: &Str, cuts: usize, fields: &mut Vec<Value>) -> usize {
    let is_unicode = text.is_wide() || host.site().pragmas.features.contains(Features::UNICODE_STRINGS);
    let bytes = text.bytes();
    let run_end = |mut at: usize, of_blanks: bool| {
        while let Some(&byte) = bytes.get(at) {
            let (is_blank, width) = if byte.is_ascii() || !is_unicode {
                (is_space(byte), 1)
            } else {
                let (code, width) = if text.is_wide() { utf8::decode(&bytes[at..]) } else { (byte.into(), 1) };
                (char::from_u32(code).is_some_and(char::is_whitespace), width)
            };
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

fn at_matches(host: &mut dyn Host, mut regex: Regex, text: &Str, cuts: usize, fields: &mut Vec<Value>) -> Flow<usize> {
    if regex.pattern.source == *"^" && !regex.pattern.modifiers.multiline {
        regex =
            Pattern::compile(host, &regex.pattern.source, Modifiers { multiline: true, ..regex.pattern.modifiers })?
                .into();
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
