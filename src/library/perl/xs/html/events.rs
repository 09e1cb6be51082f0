//! Chooses the handler for each parser event, and builds its arguments.

use std::rc::Rc;

use super::super::interface::*;
use super::argspec::{Argspec, Argument};
use super::entities::{self, Prefixes};
use super::markup::Token;
use super::{Options, Parser};
use crate::value::{Table, utf8};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Declaration,
    Comment,
    Start,
    End,
    Text,
    Process,
    StartDocument,
    EndDocument,
    /// It has no handler, and only counts as skipped text.
    Skipped,
}

/// In the order of [`Kind`], but for the last.
pub const EVENT_NAMES: [&str; 9] =
    ["declaration", "comment", "start", "end", "text", "process", "start_document", "end_document", "default"];

pub struct Handler {
    /// A sub, an array, the name of a method, or something false to have the event ignored.
    pub target: Value,
    pub argspec: Argspec,
}

pub struct Event<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// What the tokens are ranges of. That is the text, unless the event is implied.
    pub token_source: &'a [u8],
    pub tokens: &'a [Token],
    pub is_wide: bool,
    pub is_cdata: bool,
}

/// In characters, and all from zero.
#[derive(Clone, Copy, Default)]
struct Position {
    offset: usize,
    line: usize,
    column: usize,
}

#[derive(Default)]
pub struct Progress {
    position: Position,
    skipped: Str,
    /// Text that `unbroken_text` holds back, with where it starts and whether it is CDATA.
    unbroken: Option<(Str, Position, bool)>,
    /// The element that is being ignored, and how many of its kind are open.
    ignoring: Option<(Str, usize)>,
    /// An element that was never closed, and that ends before the next markup.
    pub open_element: Option<&'static str>,
}

pub fn decodes_entities(parser: &Parser) -> bool {
    let decodes = |argument: &Argument| match argument {
        Argument::Attributes | Argument::AttributeList => !parser.has(Options::ATTR_ENCODED),
        _ => matches!(argument, Argument::DecodedText),
    };
    parser.state.handlers.borrow().iter().flatten().any(|handler| handler.argspec.arguments.iter().any(decodes))
}

pub fn report_implied_end(host: &mut dyn Host, parser: &Parser, name: &[u8], is_wide: bool) -> Flow<()> {
    report(
        host,
        parser,
        &Event {
            kind: Kind::End,
            text: &[],
            token_source: name,
            tokens: &[Some(0..name.len())],
            is_wide,
            is_cdata: false,
        },
    )
}

pub fn end_document(host: &mut dyn Host, parser: &Parser) -> Flow<()> {
    flush_text(host, parser)?;
    parser.state.progress.borrow_mut().ignoring = None;
    report(
        host,
        parser,
        &Event { kind: Kind::EndDocument, text: &[], token_source: &[], tokens: &[], is_wide: false, is_cdata: false },
    )?;
    parser.state.progress.take();
    Ok(())
}

pub fn report(host: &mut dyn Host, parser: &Parser, event: &Event) -> Flow<()> {
    let state = &*parser.state;
    if state.is_stopped.get() {
        return Ok(());
    }
    let open = state.progress.borrow_mut().open_element.take_if(|_| !matches!(event.kind, Kind::Text | Kind::Comment));
    open.map_or(Ok(()), |name| report_implied_end(host, parser, name.as_bytes(), false))?;
    let position = advance(&mut state.progress.borrow_mut().position, event);
    let is_wanted = event.kind != Kind::Skipped && !is_filtered(parser, event);
    if !is_wanted {
        return skip(host, parser, event);
    }
    let Some(handler) = handler_for(parser, event.kind) else { return skip(host, parser, event) };
    if !handler.target.is_reference() && !convert::plain_truth(&handler.target) {
        return Ok(());
    }
    let joins = event.kind == Kind::Text && parser.has(Options::UNBROKEN_TEXT);
    if state.progress.borrow().unbroken.as_ref().is_some_and(|(.., is_cdata)| !joins || *is_cdata != event.is_cdata) {
        flush_text(host, parser)?;
    }
    if !joins {
        return deliver(host, parser, &handler, event, position);
    }
    let mut progress = state.progress.borrow_mut();
    progress
        .unbroken
        .get_or_insert_with(|| (Str::default(), position, event.is_cdata))
        .0
        .push(&event.string(event.text));
    Ok(())
}

/// Gives the position from before the event.
fn advance(position: &mut Position, event: &Event) -> Position {
    let before = *position;
    position.offset += event.count(event.text);
    match memchr::memrchr(b'\n', event.text) {
        Some(last) => {
            position.line += memchr::memchr_iter(b'\n', event.text).count();
            position.column = event.count(&event.text[last + 1..]);
        }
        None => position.column += position.offset - before.offset,
    }
    before
}

fn handler_for(parser: &Parser, kind: Kind) -> Option<Rc<Handler>> {
    let handlers = parser.state.handlers.borrow();
    [kind as usize, EVENT_NAMES.len() - 1]
        .into_iter()
        .find_map(|index| handlers[index].clone().filter(|handler| handler.target.is_defined()))
}

fn skip(host: &mut dyn Host, parser: &Parser, event: &Event) -> Flow<()> {
    if parser.state.wants_skipped_text.get() {
        if event.kind != Kind::Text {
            flush_text(host, parser)?;
        }
        parser.state.progress.borrow_mut().skipped.push(&event.string(event.text));
    }
    Ok(())
}

fn is_filtered(parser: &Parser, event: &Event) -> bool {
    let state = &*parser.state;
    let (reported, tags, elements) =
        (state.reported_tags.borrow(), state.ignored_tags.borrow(), state.ignored_elements.borrow());
    let ignoring = &mut state.progress.borrow_mut().ignoring;
    if !matches!(event.kind, Kind::Start | Kind::End) || reported.is_none() && tags.is_none() && elements.is_none() {
        return ignoring.is_some();
    }
    let name = event.name(parser, 0);
    if let Some((ignored, depth)) = ignoring {
        if *ignored == name {
            *depth = if event.kind == Kind::Start { *depth + 1 } else { *depth - 1 };
        }
        ignoring.take_if(|(_, depth)| *depth == 0);
        return true;
    }
    if elements.as_ref().is_some_and(|elements| elements.contains(&name)) {
        *ignoring = (event.kind == Kind::Start).then_some((name, 1));
        return true;
    }
    tags.as_ref().is_some_and(|tags| tags.contains(&name))
        || reported.as_ref().is_some_and(|tags| !tags.contains(&name))
}

fn flush_text(host: &mut dyn Host, parser: &Parser) -> Flow<()> {
    let Some((text, position, is_cdata)) = parser.state.progress.borrow_mut().unbroken.take() else { return Ok(()) };
    let event = Event {
        kind: Kind::Text,
        text: text.bytes(),
        token_source: &[],
        tokens: &[],
        is_wide: text.is_wide(),
        is_cdata,
    };
    let handler = handler_for(parser, Kind::Text).filter(|handler| convert::plain_truth(&handler.target));
    handler.map_or(Ok(()), |handler| deliver(host, parser, &handler, &event, position))
}

fn deliver(host: &mut dyn Host, parser: &Parser, handler: &Handler, event: &Event, position: Position) -> Flow<()> {
    let mut arguments = Vec::with_capacity(handler.argspec.arguments.len());
    for argument in &handler.argspec.arguments {
        match argument {
            Argument::AttributeList => {
                arguments.extend(event.attributes(parser).flat_map(|(name, value)| [name.into(), value]))
            }
            _ => arguments.push(event.argument(parser, argument, position).into()),
        }
    }
    if parser.state.wants_skipped_text.get() {
        parser.state.progress.borrow_mut().skipped = Str::default();
    }
    match (&handler.target, &arguments[..]) {
        (Value::ArrayRef(array), _) if handler.argspec.is_flat => array.elements_mut().extend(arguments),
        (Value::ArrayRef(array), _) => array.elements_mut().push(Array::holding(arguments).into()),
        (Value::CodeRef(code), _) => drop(host.call(code, &arguments, Want::Void)?),
        (method, [invocant, rest @ ..]) if matches!(handler.argspec.arguments[0], Argument::Parser) => {
            methods::call(host, invocant, &convert::plain_text(method).to_string(), rest, Want::Void)?;
        }
        (name, _) => drop(call_function(host, &convert::plain_text(name).to_string(), &arguments, Want::Void)?),
    }
    Ok(())
}

impl Event<'_> {
    fn string(&self, bytes: &[u8]) -> Str {
        Str::from_storage(bytes, self.is_wide)
    }

    fn count(&self, bytes: &[u8]) -> usize {
        if self.is_wide { utf8::count(bytes) } else { bytes.len() }
    }

    fn token(&self, index: usize) -> Option<&[u8]> {
        self.token_source.get(self.tokens.get(index)?.clone()?)
    }

    fn name(&self, parser: &Parser, index: usize) -> Str {
        let mut name = self.string(self.token(index).unwrap_or_default());
        if !parser.has(Options::XML_MODE | Options::CASE_SENSITIVE) && name.bytes().iter().any(u8::is_ascii_uppercase) {
            name.bytes_mut().make_ascii_lowercase();
        }
        name
    }

    /// What an attribute that has no value is given: its own name, unless the program has chosen something else.
    fn implied_value(&self, parser: &Parser, index: usize) -> Value {
        parser
            .state
            .boolean_value
            .borrow()
            .clone()
            .unwrap_or_else(|| self.string(self.token(index - 1).unwrap_or_default()).into())
    }

    fn decoded(&self, parser: &Parser, bytes: &[u8], prefixes: Prefixes) -> Str {
        if !parser.has(Options::UTF8_MODE) || !bytes.contains(&b'&') {
            return entities::decode(self.string(bytes), &parser.state.entities, prefixes);
        }
        let text =
            entities::decode(Str::from_storage(bytes, utf8::is_well_formed(bytes)), &parser.state.entities, prefixes);
        Str::from_bytes(&text.encoded())
    }

    fn attributes(&self, parser: &Parser) -> impl Iterator<Item = (Str, Value)> {
        let value = move |index| match self.token(index) {
            None => self.implied_value(parser, index),
            Some(token) => {
                let content = match token {
                    [b'"' | b'\'', inside @ .., _] => inside,
                    [b'`', inside @ .., _] if parser.has(Options::BACKQUOTE) => inside,
                    _ => token,
                };
                if parser.has(Options::ATTR_ENCODED) {
                    self.string(content)
                } else {
                    self.decoded(parser, content, Prefixes::Keep)
                }
                .into()
            }
        };
        let count = if self.kind == Kind::Start { self.tokens.len() } else { 0 };
        (1..count).step_by(2).map(move |index| (self.name(parser, index), value(index + 1)))
    }

    fn argument(&self, parser: &Parser, argument: &Argument, position: Position) -> Option<Value> {
        let list = |items: Vec<Value>| Value::from(Array::holding(items));
        let (has_tokens, is_start, is_text) =
            (!self.tokens.is_empty(), self.kind == Kind::Start, self.kind == Kind::Text);
        Some(match argument {
            Argument::Parser => parser.object.clone(),
            Argument::Tokens if has_tokens => {
                let token = |index| {
                    self.token(index)
                        .map_or_else(|| self.implied_value(parser, index), |token| self.string(token).into())
                };
                list((0..self.tokens.len()).map(token).collect())
            }
            Argument::TokenPositions if has_tokens && !self.text.is_empty() => {
                let place = |token: &Token| {
                    token
                        .clone()
                        .map_or([0, 0], |token| [self.count(&self.text[..token.start]), self.count(&self.text[token])])
                };
                list(self.tokens.iter().flat_map(place).map(Value::from).collect())
            }
            Argument::FirstToken => self.string(self.token(0)?).into(),
            Argument::TagName if has_tokens => self.name(parser, 0).into(),
            Argument::Tag if has_tokens => {
                let mut tag =
                    Str::from(["!", "#", "", "/", "", "?"].get(self.kind as usize).copied().unwrap_or_default());
                tag.push(&self.name(parser, 0));
                tag.into()
            }
            Argument::Attributes if is_start => {
                let mut table = Table::with_capacity(self.tokens.len() / 2);
                for (name, value) in self.attributes(parser) {
                    if table.get(&name).is_none() {
                        table.store(name, value);
                    }
                }
                Hash::holding(table).into()
            }
            Argument::AttributeNames if is_start => {
                list((1..self.tokens.len()).step_by(2).map(|index| self.name(parser, index).into()).collect())
            }
            Argument::Text => self.string(self.text).into(),
            Argument::DecodedText if is_text && self.is_cdata => self.string(self.text).into(),
            Argument::DecodedText if is_text => self.decoded(parser, self.text, Prefixes::Expand).into(),
            Argument::IsCdata if is_text => self.is_cdata.into(),
            Argument::SkippedText => parser.state.progress.borrow().skipped.clone().into(),
            Argument::Offset => position.offset.into(),
            Argument::EndOffset => (position.offset + self.count(self.text)).into(),
            Argument::Length => self.count(self.text).into(),
            Argument::Line => (position.line + 1).into(),
            Argument::Column => position.column.into(),
            Argument::Event => EVENT_NAMES[self.kind as usize].into(),
            Argument::Constant(value) => value.clone(),
            _ => return None,
        })
    }
}
