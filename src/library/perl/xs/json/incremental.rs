//! `incr_parse`: finds where each value in a growing buffer ends, so that no byte is looked at more than twice.

use super::super::interface::*;
use super::decoding::{self, Extent};
use super::{Flags, Json, TOO_DEEP};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Within {
    #[default]
    Structure,
    Text(u8),
    Escape(u8),
    Comment,
    Number,
    Word,
}

#[derive(Clone, Copy, Default)]
pub struct Scan {
    at: usize,
    depth: i64,
    within: Within,
    is_complete: bool,
}

impl Scan {
    /// Stops early if it gets deeper than `deepest`.
    fn advance(&mut self, text: &[u8], json: &Json, deepest: i64) {
        while let Some(&byte) = text.get(self.at)
            && !self.is_complete
            && self.depth <= deepest
        {
            let is_outermost = self.depth <= 0;
            match (self.within, byte) {
                (Within::Number, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') | (Within::Word, b'a'..=b'z') => {}
                (Within::Number | Within::Word, _) => return self.is_complete = true,
                (Within::Comment, b'\n' | b'\r') => self.within = Within::Structure,
                (Within::Escape(quote), _) => self.within = Within::Text(quote),
                (Within::Text(quote), b'\\') => self.within = Within::Escape(quote),
                (Within::Text(quote), _) if byte == quote => {
                    (self.within, self.is_complete) = (Within::Structure, is_outermost)
                }
                (Within::Text(_) | Within::Comment, _) | (_, b' ' | b'\t' | b'\n' | b'\r') => {}
                (_, b'"') => self.within = Within::Text(byte),
                (_, b'\'') if json.has(Flags::ALLOW_SINGLEQUOTE) => self.within = Within::Text(byte),
                (_, b'#') => self.within = Within::Comment,
                (_, b'[' | b'{' | b'(') => self.depth += 1,
                (_, b')') => self.depth -= 1,
                (_, b']' | b'}') => (self.depth, self.is_complete) = (self.depth - 1, self.depth <= 1),
                (_, b'-' | b'0'..=b'9') if is_outermost => self.within = Within::Number,
                (_, b'a'..=b'z') if is_outermost => self.within = Within::Word,
                _ => self.is_complete = is_outermost,
            }
            self.at += 1;
        }
        self.is_complete |= self.within == Within::Number && text.last().is_some_and(u8::is_ascii_digit);
        self.is_complete |=
            self.within == Within::Word && [&b"true"[..], b"false", b"null"].iter().any(|word| text.ends_with(word));
    }
}

/// The buffer, stored as UTF-8. It is taken out of its variable, so that it can grow in place.
fn take_text(host: &mut dyn Host, json: &Json) -> Flow<Str> {
    let held = json.buffer.replace(Value::Undef);
    if held.is_defined() && held.is_direct() { decoding::source(host, json, &held) } else { Ok(Str::default()) }
}

pub fn incr_parse(host: &mut dyn Host, json: Object<Json>, more: Option<Value>, want: Want) -> Flow<Vec<Value>> {
    let more = more.map(|more| decoding::source(host, &json, &more)).transpose()?;
    let mut text = take_text(host, &json)?;
    more.inspect(|more| text.push(more));
    let (mut values, mut used) = (Vec::new(), 0);
    let outcome = (|| {
        while want == Want::List || want == Want::Scalar && values.is_empty() {
            let Some(end) = next_end(host, &json, &text.bytes()[used..])? else { break };
            let (value, length) = decoding::read(host, &json, &text.slice(used..used + end), Extent::Prefix)?;
            json.scan.take();
            used += length;
            values.push(value);
        }
        Ok(())
    })();
    let scan = *json.scan.borrow();
    if scan.depth == 0
        && scan.within == Within::Structure
        && !scan.is_complete
        && scan.at > 0
        && scan.at == text.len() - used
        && text.bytes()[used..].trim_ascii().is_empty()
    {
        used += json.scan.take().at;
    }
    json.buffer.replace(if used == 0 { text } else { text.slice(used..text.len()) }.into());
    outcome.map(|()| values)
}

fn next_end(host: &mut dyn Host, json: &Json, text: &[u8]) -> Flow<Option<usize>> {
    let mut scan = *json.scan.borrow();
    let deepest = json.settings.integer("max_depth");
    scan.advance(text, json, deepest);
    json.scan.replace(scan);
    let limit = json.settings.integer("max_size");
    if limit > 0 && scan.at as i64 > limit {
        fail!(host, "attempted decode of JSON text of {} bytes size, but max_size is set to {limit}", scan.at);
    }
    if scan.depth > deepest {
        fail!(host, "{TOO_DEEP}");
    }
    let end = (scan.at..text.len()).find(|at| !crate::value::utf8::is_continuation(text[*at])).unwrap_or(text.len());
    Ok(scan.is_complete.then_some(end))
}

pub fn incr_skip(host: &mut dyn Host, json: Object<Json>) -> Flow<()> {
    let text = take_text(host, &json)?;
    let start = (json.scan.take().at..text.len()).find(|at| !crate::value::utf8::is_continuation(text.bytes()[*at]));
    json.buffer.replace(text.slice(start.unwrap_or(text.len())..text.len()).into());
    Ok(())
}

pub fn incr_reset(_: &mut dyn Host, json: Object<Json>) -> Flow<()> {
    json.scan.take();
    json.buffer.replace(Value::Undef);
    Ok(())
}

pub fn buffer(host: &mut dyn Host, json: Object<Json>) -> Flow<Value> {
    if json.scan.borrow().at > 0 {
        fail!(host, "incr_text can not be called when the incremental parser already started parsing");
    }
    Ok(Value::ScalarRef(json.buffer.clone()))
}
