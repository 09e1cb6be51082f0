//! Taking a string apart: into characters, bytes, lines and fields.

use unicode_segmentation::UnicodeSegmentation;

use super::is_space;
use super::trimming::{line_end_before, separator};
use crate::library::ruby::regexps::Search;
use crate::library::ruby::yield_or_list;
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, keywords, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Text};

/// What becomes of the separator at the end of each line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Endings {
    Kept,
    Dropped,
}

methods! { SPLITTING = |ruby, text: &Text, call|
    "chars" () => {
        let content = text.encoded();
        give(ruby, call, content.characters().map(|character| content.slice(character.span)))?
    };
    "bytes" () => give(ruby, call, text.content().bytes().iter().copied().map(u32::from))?;
    "codepoints" () => match text.encoding().is_single_byte() {
        true => give(ruby, call, text.content().bytes().iter().copied().map(u32::from))?,
        false => ruby.codes(&text.encoded()).and_then(|codes| give(ruby, call, codes))?,
    };
    "grapheme_clusters" () => give(ruby, call, graphemes(&text.encoded()))?;
    "lines" (given: Option<&Value>, options: Option<&Value>) => {
        let (given, content) = (keywords::admit(ruby, call, 1, &["chomp"])?.first(), text.encoded());
        let endings = if call.asks("chomp") { Endings::Dropped } else { Endings::Kept };
        let lines = match separator(ruby, given)? {
            Some(separator) if !content.encoding().is_dummy() => lines(ruby, &content, separator, endings)?,
            _ => vec![content],
        };
        give(ruby, call, lines)?
    };
    "split" (pattern: Option<&Value>, limit: Option<i64>) => {
        let Ok(limit) = i32::try_from(limit.unwrap_or(0)) else { raise!(ruby, Range, "integer too big to convert to 'int'") };
        let mut fields = split(ruby, text, pattern.unwrap_or(Value::UNDEF), if limit > 0 { limit as usize } else { usize::MAX })?;
        while limit == 0 && fields.pop_if(|last| last.is_empty()).is_some() {}
        give(ruby, call, fields)?
    };
}

fn give(ruby: &mut Ruby, call: &Call, items: impl IntoIterator<Item: Outcome>) -> Flow<Value> {
    yield_or_list(ruby, call, items.into_iter().map(Outcome::into_value).collect())
}

fn graphemes(text: &Encoded) -> Vec<Encoded> {
    // What is not a character of Unicode stands alone, as a control character does.
    let as_unicode =
        |code: Option<u32>| if text.encoding().is_unicode() { code.and_then(char::from_u32) } else { None };
    let (unicode, mut start): (String, _) =
        (text.characters().map(|it| as_unicode(it.code).unwrap_or('\0')).collect(), 0);
    let cut = |cluster: &str| {
        let end = text.advance(start, cluster.chars().count()).unwrap_or(text.len());
        text.slice(std::mem::replace(&mut start, end)..end)
    };
    unicode.graphemes(true).map(cut).collect()
}

fn lines(ruby: &mut Ruby, text: &Encoded, separator: Encoded, endings: Endings) -> Flow<Vec<Encoded>> {
    let (is_newline, newline) = (separator.bytes() == b"\n", Encoded::from_ascii_in(b"\n", text.encoding()));
    if separator.is_empty() {
        return Ok(paragraphs(text, &newline, endings));
    }
    let separator = if is_newline { newline } else { separator };
    ruby.common_encoding(text, &separator)?;
    let (mut start, mut lines) = (0, Vec::new());
    while let Some(at) = text.find(separator.bytes(), start) {
        let after = at + separator.len();
        let end = match endings {
            Endings::Kept => after,
            Endings::Dropped if is_newline => line_end_before(text, after).unwrap_or(at).max(start),
            Endings::Dropped => at,
        };
        lines.push(text.slice(std::mem::replace(&mut start, after)..end));
    }
    lines.extend((start < text.len()).then(|| text.slice(start..text.len())));
    Ok(lines)
}

/// A paragraph ends with a blank line, and any more that follow are dropped.
fn paragraphs(text: &Encoded, newline: &Encoded, endings: Endings) -> Vec<Encoded> {
    let past_line_end = |at: usize| {
        let at = if text.ascii_at(at) == Some(b'\r') { at + newline.len() } else { at };
        (text.ascii_at(at) == Some(b'\n')).then_some(at + newline.len())
    };
    let (mut start, mut from, mut paragraphs) = (0, 0, Vec::new());
    while let Some(at) = text.find(newline.bytes(), from) {
        from = at + newline.len();
        let Some(after) = past_line_end(from) else { continue };
        let end = if endings == Endings::Kept { after } else { line_end_before(text, from).unwrap_or(at).max(start) };
        paragraphs.push(text.slice(start..end));
        start = std::iter::successors(Some(after), |at| past_line_end(*at)).last().unwrap_or(after);
        from = start;
    }
    paragraphs.extend((start < text.len()).then(|| text.slice(start..text.len())));
    paragraphs
}

fn split(ruby: &mut Ruby, text: &Text, pattern: &Value, most: usize) -> Flow<Vec<Encoded>> {
    if most == 1 {
        return Ok(Vec::from_iter((text.byte_count() > 0).then(|| text.encoded())));
    }
    let pattern = if pattern.is_nil() { ruby.field_separator()? } else { pattern.clone() };
    let search = if pattern.is_nil() { None } else { Some(Search::new(ruby, &pattern, text)?) };
    let plain = match search.as_ref().map(|search| &search.found.pattern) {
        Some(Value::Text(plain)) => Some(plain.clone()),
        _ => None,
    };
    if let Some(broken) = [Some(text), plain.as_ref()].into_iter().flatten().find(|text| !text.is_valid()) {
        return Err(ruby.broken(broken.encoding()));
    }
    let is_space =
        |plain: Text| plain.byte_count() == plain.encoding().unit() && plain.encoded().ascii_at(0) == Some(b' ');
    match search {
        _ if text.byte_count() == 0 => Ok(Vec::new()),
        Some(search) if !plain.is_some_and(is_space) => fields(ruby, search, most),
        _ => Ok(words(&text.encoded(), most)),
    }
}

fn words(text: &Encoded, most: usize) -> Vec<Encoded> {
    let (unit, mut words, mut at) = (text.encoding().unit(), Vec::new(), 0);
    let is_blank = |at: usize| text.ascii_at(at).is_some_and(|byte| is_space(&byte));
    loop {
        while is_blank(at) {
            at += unit;
        }
        let end = if words.len() + 1 < most { (at..text.len()).step_by(unit).find(|at| is_blank(*at)) } else { None };
        words.push(text.slice(at..end.unwrap_or(text.len())));
        let Some(end) = end else { return words };
        at = end;
    }
}

fn fields(ruby: &mut Ruby, mut search: Search, most: usize) -> Flow<Vec<Encoded>> {
    let (mut fields, mut start, mut count) = (Vec::new(), 0, 1);
    while count < most && search.advance(ruby)? {
        let found = &search.found;
        // An empty match where a field starts would make an empty field between every two.
        if found.spans[1] > start {
            fields.push(found.subject.slice(start..found.spans[0].max(start)));
            fields.extend((1..found.spans.len() / 2).filter_map(|group| found.group(group)));
            (start, count) = (found.spans[1], count + 1);
        }
    }
    fields.push(search.found.subject.slice(start..search.found.subject.len()));
    Ok(fields)
}
