//! Quotes whose delimiters are outside ASCII, which all look alike to the grammar.

use super::Quoted;
use crate::front::perl::Parser;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, Hints};
use crate::value::{Str, utf8};

/// The character that closes a quote which `open` starts, under the feature `extra_paired_delimiters`.
fn mirror_of(open: u32) -> Option<u32> {
    let name = unicode_names2::name(char::from_u32(open).filter(|open| !open.is_alphanumeric())?)?.to_string();
    // Languages differ in which way their quotation marks face, so either may come first.
    let sides = [("LEFT", "RIGHT"), ("LESS-THAN", "GREATER-THAN"), ("RIGHT", "LEFT")];
    let (side, other) =
        sides[..if name.contains("QUOTATION") { 3 } else { 2 }].iter().find(|(side, _)| name.contains(side))?;
    unicode_names2::character(&name.replace(side, other)).map(u32::from)
}

/// The length of the text before the `close` that is not matched by an `open`.
fn quoted_length(text: &[u8], open: &[u8], close: &[u8]) -> Option<usize> {
    let mut depth = 0usize;
    (0..text.len()).find(|at| {
        let is_closing = text[*at..].starts_with(close);
        let is_last = is_closing && depth == 0;
        depth = if is_closing { depth.saturating_sub(1) } else { depth + usize::from(text[*at..].starts_with(open)) };
        is_last
    })
}

impl Parser<'_> {
    /// Reads the quote whose delimiter is at `start`, unless that is ASCII.
    pub(in crate::front::perl) fn wide_quoted(&mut self, start: usize) -> Flow<Option<Quoted>> {
        let Some(&first) = self.source.text().get(start).filter(|first| !first.is_ascii()) else { return Ok(None) };
        let is_utf8 = self.has_hint(Hints::UTF8);
        let (open, width) = if is_utf8 { utf8::decode(&self.source.text()[start..]) } else { (first.into(), 1) };
        let mirror = mirror_of(open).filter(|mirror| is_utf8 || *mirror < 0x100);
        let is_paired = self.has_feature(Features::EXTRA_PAIRED_DELIMITERS);
        let close = match mirror {
            Some(mirror) if is_paired => mirror,
            _ => open,
        };
        let [shown_open, shown_close] = [open, close].map(|delimiter| Str::from_iter([delimiter]));
        let stored_close = if is_utf8 { shown_close.encoded() } else { shown_close.bytes().into() };
        if mirror.is_some() {
            let (category, standing) = match is_paired {
                true => (Category::ExperimentalExtraPairedDelimiters, "experimental"),
                false => (Category::DeprecatedDelimiterWillBePaired, "deprecated"),
            };
            self.warn_by_default(category, format_args!("Use of '{shown_open}' is {standing} as a string delimiter"))?;
        }
        let (stored_open, rest) = self.source.text()[start..].split_at(width);
        let Some(length) = quoted_length(rest, stored_open, &stored_close) else {
            return self.fatal(format_args!("Can't find string terminator \"{shown_close}\" anywhere before EOF"));
        };
        let quoted = Quoted { text: rest[..length].to_vec(), start: start + width, open: first, close: first };
        self.move_to(quoted.start + length + stored_close.len());
        Ok(Some(quoted))
    }
}
