//! Taking a string apart: into characters, bytes, lines and fields.

use unicode_segmentation::UnicodeSegmentation;

use super::{chomp, is_space};
use crate::library::ruby::regexps::Search;
use crate::library::ruby::yield_or_list;
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, characters, keywords, methods};
use crate::value::ruby::Text;
use crate::value::{Str, Value};

methods! { SPLITTING = |ruby, text: &Text, call|
    "chars" () => {
        give(ruby, call, characters::spans(&text.content()).map(|span| text.content().slice(span)).collect())?
    };
    "bytes" () => give(ruby, call, text.content().bytes().iter().copied().map(u32::from).collect())?;
    "codepoints" () => give(ruby, call, characters::codes(&text.content()).collect())?;
    "grapheme_clusters" () => give(ruby, call, text.lossy().graphemes(true).collect())?;
    "lines" (separator: Option<&Value>, options: Option<&Value>) => {
        let lines = match keywords::admit(ruby, call, 1, &["chomp"])?.first() {
            Some(Value::Undef) => vec![text.content()],
            Some(separator) => lines(&text.content(), ruby.string(separator)?.bytes(), call.asks("chomp")),
            None => lines(&text.content(), b"\n", call.asks("chomp")),
        };
        give(ruby, call, lines)?
    };
    "split" (pattern: Option<&Value>, limit: Option<i64>) => {
        let limit = limit.unwrap_or(0);
        let most = if limit > 0 { limit as usize } else { usize::MAX };
        let mut fields = match pattern.unwrap_or(Value::UNDEF) {
            _ if text.byte_count() == 0 => Vec::new(),
            Value::Undef => words(&text.content(), most),
            Value::Text(space) if space.content().bytes() == b" " => words(&text.content(), most),
            pattern => fields(ruby, text, pattern, most)?,
        };
        while limit == 0 && fields.pop_if(|last| last.is_empty()).is_some() {}
        give(ruby, call, fields)?
    };
}

fn give(ruby: &mut Ruby, call: &Call, items: Vec<impl Outcome>) -> Flow<Value> {
    yield_or_list(ruby, call, items.into_iter().map(Outcome::into_value).collect())
}

/// An empty separator stands for a blank line, and any more that follow it are dropped.
fn lines(text: &Str, separator: &[u8], chomps: bool) -> Vec<Str> {
    let (mut rest, mut lines, ending) =
        (text.bytes(), Vec::new(), if separator.is_empty() { b"\n\n" } else { separator });
    let finder = memchr::memmem::Finder::new(ending);
    while !rest.is_empty() {
        let (line, after) = rest.split_at(finder.find(rest).map_or(rest.len(), |at| at + ending.len()));
        lines.push(Str::from_storage(
            if chomps && line.ends_with(ending) { chomp(line, ending) } else { line },
            text.is_wide(),
        ));
        rest = &after[after.iter().take_while(|byte| separator.is_empty() && **byte == b'\n').count()..];
    }
    lines
}

fn words(text: &Str, most: usize) -> Vec<Str> {
    let (mut rest, mut words) = (text.bytes(), Vec::new());
    loop {
        rest = &rest[rest.iter().take_while(|byte| most > 1 && is_space(byte)).count()..];
        let end = rest.iter().position(is_space).filter(|_| words.len() + 1 < most);
        words.push(Str::from_storage(&rest[..end.unwrap_or(rest.len())], text.is_wide()));
        let Some(end) = end else { return words };
        rest = &rest[end..];
    }
}

fn fields(ruby: &mut Ruby, text: &Text, pattern: &Value, most: usize) -> Flow<Vec<Str>> {
    let (mut search, mut fields, mut start, mut count) = (Search::new(ruby, pattern, text)?, Vec::new(), 0, 1);
    while count < most && search.advance(ruby)? {
        let found = &search.found;
        // An empty match where a field starts would make an empty field between every two.
        if found.spans[1] > start {
            fields.push(found.subject.slice(start..found.spans[0].max(start)));
            fields.extend(found.groups(1).into_iter().flatten());
            (start, count) = (found.spans[1], count + 1);
        }
    }
    fields.push(search.found.subject.slice(start..search.found.subject.len()));
    Ok(fields)
}
