//! Scans a document that arrives in chunks. Markup that is incomplete waits for the next chunk.

use super::super::interface::*;
use super::entities::is_probably_utf8;
use super::events::{self, Event, Kind};
use super::markup::{Cursor, Markup, Token, is_space, starts_name};
use super::{Options, Parser};
use crate::runtime::perl::warnings::{self, Category};

/// The elements whose content is not markup, and whether entities in it are left alone too.
const LITERAL_ELEMENTS: [(&str, bool); 7] = [
    ("script", true),
    ("style", true),
    ("xmp", true),
    ("iframe", true),
    ("plaintext", true),
    ("title", false),
    ("textarea", false),
];

/// In the order in which one overrides another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Include,
    ReplaceableData,
    Data,
    Ignore,
}

#[derive(Default)]
pub struct Document {
    waiting: Str,
    has_started: bool,
    literal: Option<(&'static str, bool)>,
    /// Each is the strongest of those that are open so far.
    sections: Vec<Section>,
    is_last_try: bool,
}

struct Scanner<'a> {
    host: &'a mut dyn Host,
    parser: &'a Parser,
    document: Document,
    text: Str,
    /// Where what has not been reported starts.
    start: usize,
    tokens: Vec<Token>,
}

/// Gives the parser, unless a handler has stopped it.
pub fn parse(host: &mut dyn Host, parser: Parser, chunk: Value) -> Flow<Option<Value>> {
    scan(host, &parser, |scanner| {
        let Value::CodeRef(generator) = &chunk else { return scanner.feed(&chunk) };
        while !parser.state.is_stopped.get() {
            match scanner.host.call_scalar(generator, &[])? {
                chunk if convert::plain_text(&chunk).is_empty() => return scanner.finish(),
                chunk => scanner.feed(&chunk)?,
            }
        }
        Ok(())
    })?;
    Ok((!parser.state.is_stopped.take()).then_some(parser.object))
}

pub fn eof(host: &mut dyn Host, parser: Parser) -> Flow<Value> {
    if parser.state.is_parsing.get() {
        parser.state.is_stopped.set(true);
    } else {
        scan(host, &parser, Scanner::finish)?;
        parser.state.is_stopped.set(false);
    }
    Ok(parser.object)
}

fn scan<'a>(host: &'a mut dyn Host, parser: &'a Parser, work: impl FnOnce(&mut Scanner<'a>) -> Flow<()>) -> Flow<()> {
    if parser.state.is_parsing.replace(true) {
        fail!(host, "Parse loop not allowed");
    }
    let mut document = parser.state.document.take();
    let text = std::mem::take(&mut document.waiting);
    let mut scanner = Scanner { host, parser, document, text, start: 0, tokens: Vec::new() };
    let outcome = work(&mut scanner);
    if outcome.is_ok() && !parser.state.is_stopped.get() {
        scanner.drop_reported();
        scanner.document.waiting = scanner.text;
    }
    parser.state.document.replace(scanner.document);
    parser.state.is_parsing.set(false);
    outcome
}

impl Scanner<'_> {
    fn drop_reported(&mut self) {
        if self.start > 0 {
            self.text = self.text.slice(std::mem::take(&mut self.start)..self.text.len());
        }
    }

    fn feed(&mut self, chunk: &Value) -> Flow<()> {
        let mut chunk = convert::text(self.host, chunk)?;
        if self.parser.has(Options::UTF8_MODE) {
            chunk = Bytes::from_value(self.host, &chunk.into())?.0;
        }
        if self.begin()? {
            self.warn_of_encoding(&chunk)?;
        }
        self.drop_reported();
        if self.text.is_empty() {
            self.text = chunk
        } else {
            self.text.push(&chunk)
        }
        self.run()
    }

    /// Returns whether the document starts only now.
    fn begin(&mut self) -> Flow<bool> {
        let is_new = !std::mem::replace(&mut self.document.has_started, true);
        if is_new { self.report(Kind::StartDocument, self.start).map(|()| true) } else { Ok(false) }
    }

    fn warn_of_encoding(&mut self, chunk: &Str) -> Flow<()> {
        const UNDECODED: &str = "Parsing of undecoded UTF-8 will give garbage when decoding entities";
        let decodes = !self.parser.has(Options::UTF8_MODE) && events::decodes_entities(self.parser);
        let message = match (chunk.bytes(), chunk.is_wide()) {
            ([0xEF, 0xBF, 0xBE, ..], true) => "Parsing string decoded with wrong endianness",
            ([0xC3, 0xAF, 0xC2, 0xBB, 0xC2, 0xBF, ..], true) if decodes => UNDECODED,
            (
                [0xFF, 0xFE, 0, 0, ..] | [0xFE, 0xFF, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0xFF, 0xFE, ..],
                false,
            ) => "Parsing of undecoded UTF-32",
            ([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..], false) => "Parsing of undecoded UTF-16",
            (bytes, false) if decodes && is_probably_utf8(bytes) => UNDECODED,
            _ => return Ok(()),
        };
        let switch = self.host.globals.warn_switch.scalar();
        if convert::plain_truth(&scalars::get(self.host, &switch)?) {
            warnings::warn_by_default(self.host, Category::Utf8, message)
        } else {
            Ok(())
        }
    }

    /// Reports what lies before `end`, with the tokens that have been collected.
    fn report(&mut self, kind: Kind, end: usize) -> Flow<()> {
        let section = self.document.sections.last().copied();
        let is_cdata = self.document.literal.map_or(section == Some(Section::Data), |(_, is_cdata)| is_cdata);
        let (start, kind) = (
            std::mem::replace(&mut self.start, end),
            if section == Some(Section::Ignore) { Kind::Skipped } else { kind },
        );
        let text = &self.text.bytes()[start..end];
        let tokens = if kind == Kind::Text { &[][..] } else { &self.tokens };
        let event = Event { kind, text, token_source: text, tokens, is_wide: self.text.is_wide(), is_cdata };
        if kind == Kind::Text && text.is_empty() { Ok(()) } else { events::report(self.host, self.parser, &event) }
    }

    fn run(&mut self) -> Flow<()> {
        while !self.parser.state.is_stopped.get() && self.start < self.text.len() {
            let goes_on = match (self.document.literal, self.document.sections.last()) {
                (Some((name, _)), _) => self.literal_content(name)?,
                (_, Some(Section::Data | Section::ReplaceableData)) => self.section_content()?,
                _ => self.text_and_markup()?,
            };
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    fn literal_content(&mut self, name: &str) -> Flow<bool> {
        let rest = &self.text.bytes()[self.start..];
        let end_tag = |at: usize| {
            let after = at + 2 + name.len();
            let close = after + rest.get(after..)?.iter().position(|byte| !is_space(*byte))?;
            (rest[at + 2..after].eq_ignore_ascii_case(name.as_bytes()) && rest[close] == b'>')
                .then_some((at, close + 1))
        };
        let can_end = name != "plaintext" || self.parser.has(Options::CLOSING_PLAINTEXT);
        if !can_end {
            return Ok(false);
        }
        let Some((at, end)) = memchr::memmem::find_iter(rest, "</").find_map(end_tag) else {
            return Ok(false);
        };
        let end = self.start + end;
        self.report(Kind::Text, self.start + at)?;
        (self.tokens, self.document.literal) = (vec![Some(2..2 + name.len())], None);
        self.report(Kind::End, end).map(|()| true)
    }

    fn section_content(&mut self) -> Flow<bool> {
        let Some(length) = memchr::memmem::find(&self.text.bytes()[self.start..], b"]]>") else { return Ok(false) };
        self.end_section(self.start + length).map(|()| true)
    }

    fn end_section(&mut self, at: usize) -> Flow<()> {
        self.report(Kind::Text, at)?;
        self.report(Kind::Skipped, at + 3)?;
        self.document.sections.pop();
        Ok(())
    }

    fn text_and_markup(&mut self) -> Flow<bool> {
        let (text, mut at) = (self.text.clone(), self.start);
        loop {
            let rest = &text.bytes()[at..];
            let open = memchr::memchr(b'<', rest);
            if !self.document.sections.is_empty()
                && let Some(close) = memchr::memmem::find(&rest[..open.unwrap_or(rest.len())], b"]]>")
            {
                return self.end_section(at + close).map(|()| true);
            }
            let Some(open) = open else { return self.text_so_far().map(|()| false) };
            at += open;
            self.report(Kind::Text, at)?;
            self.tokens.clear();
            let (options, is_last_try) = (self.parser.state.options.get(), self.document.is_last_try);
            match (Cursor { text: &text.bytes()[at..], at: 0, options, is_last_try, tokens: &mut self.tokens }).markup()
            {
                None => return Ok(false),
                Some(Markup::Text) => at += 1,
                Some(Markup::Section { length }) => return self.begin_section(length).map(|()| true),
                Some(Markup::Found { kind, length, is_empty_element }) => {
                    return self.found(kind, length, is_empty_element).map(|()| true);
                }
            }
        }
    }

    /// Holds back the last word and the space before it, since the next chunk may go on with either.
    fn text_so_far(&mut self) -> Flow<()> {
        let rest = &self.text.bytes()[self.start..];
        let word = rest.iter().rposition(|byte| is_space(*byte)).unwrap_or(0);
        self.report(
            Kind::Text,
            self.start + rest[..word].iter().rposition(|byte| !is_space(*byte)).map_or(0, |last| last + 1),
        )
    }

    fn begin_section(&mut self, length: usize) -> Flow<()> {
        let markup = &self.text.bytes()[self.start..];
        let kind = |token: &std::ops::Range<usize>| match &markup[token.clone()].to_ascii_lowercase()[..] {
            b"cdata" => Section::Data,
            b"rcdata" => Section::ReplaceableData,
            b"ignore" => Section::Ignore,
            _ => Section::Include,
        };
        let strongest = self.tokens.iter().flatten().map(kind).chain(self.document.sections.last().copied()).max();
        self.document.sections.push(strongest.unwrap_or(Section::Include));
        self.report(Kind::Skipped, self.start + length)
    }

    fn found(&mut self, kind: Kind, length: usize, is_empty_element: bool) -> Flow<()> {
        let (text, start) = (self.text.clone(), self.start);
        let name = self.tokens.first().cloned().flatten().map_or(&[][..], |name| &text.bytes()[start..][name]);
        self.report(kind, start + length)?;
        if is_empty_element {
            return events::report_implied_end(self.host, self.parser, name, text.is_wide());
        }
        if kind == Kind::Start && !self.parser.has(Options::XML_MODE) {
            self.document.literal =
                LITERAL_ELEMENTS.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known.as_bytes()));
        }
        Ok(())
    }

    /// Makes the best of what is still open at the end of the document.
    fn finish(&mut self) -> Flow<()> {
        self.begin()?;
        while let Some((name, _)) = self.document.literal
            && self.start < self.text.len()
        {
            match name {
                "script" | "style" => events::report_implied_end(self.host, self.parser, name.as_bytes(), false)?,
                "title" => self.parser.state.progress.borrow_mut().open_element = Some(name),
                _ => break,
            }
            self.document.literal = None;
            self.run()?;
        }
        let is_markup = |scanner: &Self| {
            scanner.document.literal.is_none() && scanner.text.bytes()[scanner.start..].starts_with(b"<")
        };
        if is_markup(self) && !self.parser.has(Options::STRICT_COMMENT) {
            self.document.is_last_try = true;
            self.run()?;
        }
        let is_unfinished =
            self.text.bytes().get(self.start + 1).is_none_or(|next| starts_name(*next) || b"/!?".contains(next));
        let kind = if is_markup(self) && is_unfinished && !self.parser.has(Options::STRICT_COMMENT) {
            Kind::Comment
        } else {
            Kind::Text
        };
        self.tokens = vec![Some(1..self.text.len() - self.start)];
        self.report(kind, self.text.len())?;
        (self.tokens, self.document) = Default::default();
        events::end_document(self.host, self.parser)
    }
}
