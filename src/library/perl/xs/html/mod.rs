//! The C half of `HTML::Parser` and `HTML::Entities`.
//!
//! [`markup`] recognises one piece of markup, [`scanning`] walks a document that arrives in chunks, and [`events`]
//! filters what is found and calls the handlers. No part of the parser's state is borrowed while one runs.

mod argspec;
mod entities;
mod events;
mod markup;
mod scanning;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use super::interface::*;
use events::{EVENT_NAMES, Handler};

pub const XS: Entry = xs_module("HTML::Parser", SUBS)
    .serving("3.72", "3.83")
    .with_packages(PACKAGES)
    .with_source(include_str!("options.pm"));

static SUBS: &[Native] = subs![
    allocate as "_alloc_pstate", scanning::parse, scanning::eof, handler, boolean_attribute_value,
    switch as "_switch", set_tags as "_set_tags",
];

static PACKAGES: &[(&str, &[Native])] = &[("HTML::Entities", entities::SUBS)];

bitflags::bitflags! {
    /// Each is the method of the same name, in lower case.
    #[derive(Clone, Copy, Default)]
    struct Options: u16 {
        const STRICT_COMMENT = 1;
        const STRICT_NAMES = 1 << 1;
        const XML_MODE = 1 << 2;
        const UNBROKEN_TEXT = 1 << 3;
        const MARKED_SECTIONS = 1 << 4;
        const ATTR_ENCODED = 1 << 5;
        const CASE_SENSITIVE = 1 << 6;
        const STRICT_END = 1 << 7;
        const CLOSING_PLAINTEXT = 1 << 8;
        const UTF8_MODE = 1 << 9;
        const EMPTY_ELEMENT_TAGS = 1 << 10;
        const XML_PIC = 1 << 11;
        const BACKQUOTE = 1 << 12;
    }
}

type Tags = RefCell<Option<HashSet<Str>>>;

#[derive(Default)]
struct State {
    options: Cell<Options>,
    handlers: RefCell<[Option<Rc<Handler>>; EVENT_NAMES.len()]>,
    boolean_value: RefCell<Option<Value>>,
    reported_tags: Tags,
    ignored_tags: Tags,
    ignored_elements: Tags,
    entities: Hash,
    is_parsing: Cell<bool>,
    /// A handler has called `eof`.
    is_stopped: Cell<bool>,
    wants_skipped_text: Cell<bool>,
    document: RefCell<scanning::Document>,
    progress: RefCell<events::Progress>,
}

struct Parser {
    object: Value,
    state: Object<State>,
}

const STATE_KEY: &str = "_hparser_xs_state";

impl FromValue for Parser {
    fn from_value(host: &mut dyn Host, object: &Value) -> Flow<Parser> {
        let Value::HashRef(hash) = object else { fail!(host, "Not a reference to a hash") };
        let held = hash.field(STATE_KEY);
        match Object::of(&held) {
            Some(state) => Ok(Parser { object: object.clone(), state }),
            None if held.is_reference() => fail!(host, "Lost parser state magic"),
            None if held.is_defined() => fail!(host, "{STATE_KEY} element is not a reference"),
            None => fail!(host, "Can't find '{STATE_KEY}' element in HTML::Parser hash"),
        }
    }
}

impl Parser {
    fn has(&self, options: Options) -> bool {
        self.state.options.get().intersects(options)
    }
}

fn allocate(host: &mut dyn Host, object: Hash) -> Flow<()> {
    let state = Object::new(State { entities: entities::standard(host), ..State::default() });
    object.set_field(STATE_KEY, Value::ScalarRef(Scalar::constant(state.into())));
    Ok(())
}

/// Gives the state that the option was in.
fn switch(_: &mut dyn Host, parser: Parser, name: String, state: Option<bool>) -> Flow<bool> {
    let (option, options) = (Options::from_name(&name).unwrap_or_default(), parser.state.options.get());
    state.inspect(|is_on| parser.state.options.set(if *is_on { options | option } else { options - option }));
    Ok(options.intersects(option))
}

fn boolean_attribute_value(_: &mut dyn Host, parser: Parser, value: Rest) -> Flow<Option<Value>> {
    let old = parser.state.boolean_value.borrow().clone();
    value.0.into_iter().take(1).for_each(|value| *parser.state.boolean_value.borrow_mut() = Some(value));
    Ok(old)
}

fn set_tags(_: &mut dyn Host, parser: Parser, list: String, tags: Rest) -> Flow<()> {
    let list = match list.as_str() {
        "report_tags" => &parser.state.reported_tags,
        "ignore_tags" => &parser.state.ignored_tags,
        _ => &parser.state.ignored_elements,
    };
    list.replace((!tags.0.is_empty()).then(|| tags.0.iter().map(convert::plain_text).collect()));
    Ok(())
}

/// `handler EVENT, CALLBACK, ARGSPEC` gives the callback that the event had.
fn handler(host: &mut dyn Host, parser: Parser, event: String, given: Rest) -> Flow<Value> {
    let Some(index) = EVENT_NAMES.iter().position(|name| *name == event) else {
        fail!(host, "No handler for {event} events")
    };
    let old = parser.state.handlers.borrow()[index].clone();
    if let Some(target) = given.0.first() {
        let argspec = match given.0.get(1) {
            Some(text) => convert::text(host, text).and_then(|text| argspec::parse(host, &text))?,
            None => old.as_ref().map(|old| old.argspec.clone()).unwrap_or_default(),
        };
        if target.is_reference() && !matches!(target, Value::CodeRef(_) | Value::ArrayRef(_)) {
            fail!(host, "Only code or array references allowed as handler");
        }
        parser.state.wants_skipped_text.update(|wants| wants || argspec.has_skipped_text());
        parser.state.handlers.borrow_mut()[index] = Some(Rc::new(Handler { target: target.clone(), argspec }));
    }
    Ok(old.map(|old| old.target.clone()).into())
}
