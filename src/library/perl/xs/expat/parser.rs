//! A parser, and what a program can ask of it. It cannot be fed from one of its own handlers.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr::null;

use super::super::interface::foreign::{c_slice, c_string, c_text, with_callbacks};
use super::super::interface::*;
use super::handlers::{self, Event};
use super::sys::*;
use crate::value::Handle;

pub static SUBS: &[Native] = subs![
    create as "ParserCreate", release as "_release", feed as "_feed", set_handler as "_set_handler", owner as "_owner",
    set_base as "SetBase", base as "GetBase", line as "GetCurrentLineNumber", column as "GetCurrentColumnNumber",
    byte as "GetCurrentByteIndex", error_code as "GetErrorCode", error_string as "ErrorString",
    specified_attributes as "GetSpecifiedAttributeCount", input as "_input", default_current as "DefaultCurrent",
    recognized as "RecognizedString", element_index as "ElementIndex", skip_until as "SkipUntil",
    handlers::name_in_namespace as "GenerateNSName",
];

pub const NAMESPACE_SEPARATOR: u8 = b'|';

pub struct EntityParser {
    pub raw: Pointer,
    pub is_parsing: bool,
}

#[derive(Default)]
pub struct Expat {
    /// The document's parser, and then one for each external entity that is being read. It is never empty.
    pub levels: RefCell<Vec<EntityParser>>,
    /// The Perl object, which holds this. It is a weak reference.
    pub owner: RefCell<Value>,
    pub handlers: RefCell<[Option<Code>; Event::COUNT]>,
    pub has_namespaces: bool,
    pub expands_entities: bool,
    pub elements_seen: Cell<usize>,
    /// The index of each open element.
    pub open_elements: RefCell<Vec<usize>>,
    pub skips_until: Cell<usize>,
    /// While this is there, it gets what the default handler would.
    pub recognized: RefCell<Option<Vec<u8>>>,
}

impl Drop for Expat {
    fn drop(&mut self) {
        // SAFETY: nothing is parsing, since that would hold this.
        self.levels.take().iter().rev().for_each(|level| unsafe { XML_ParserFree(level.raw) });
    }
}

impl Expat {
    pub fn raw(&self) -> Pointer {
        self.levels.borrow().last().map_or(std::ptr::null_mut(), |level| level.raw)
    }

    /// The parser whose event is being handled. That of an external entity is made before its handler is called.
    fn running(&self) -> Option<Pointer> {
        self.levels.borrow().iter().rfind(|level| level.is_parsing).map(|level| level.raw)
    }

    pub fn owner(&self) -> Value {
        scalars::fetch_quietly(&self.owner.borrow()).unwrap_or_default()
    }

    fn is_parsing(&self) -> bool {
        self.levels.borrow().last().is_some_and(|level| level.is_parsing)
    }

    fn set_parsing(&self, is_parsing: bool) {
        self.levels.borrow_mut().last_mut().into_iter().for_each(|level| level.is_parsing = is_parsing);
    }
}

type Parser = Object<Expat>;

fn create(host: &mut dyn Host, owner: Hash, encoding: Value, has_namespaces: bool) -> Flow<Parser> {
    const UNLESS_STANDALONE: i32 = 1;
    let encoding = convert::plain_truth(&encoding).then(|| c_string(convert::plain_text(&encoding).bytes()));
    let encoding = encoding.as_ref().map_or(null(), |name| name.as_ptr());
    // SAFETY: the name is null, or ends in NUL.
    let raw = unsafe {
        if has_namespaces { XML_ParserCreateNS(encoding, NAMESPACE_SEPARATOR as _) } else { XML_ParserCreate(encoding) }
    };
    if raw.is_null() {
        fail!(host, "Out of memory during XML parsing");
    }
    let mut expat = Expat::default();
    (expat.has_namespaces, expat.expands_entities) = (has_namespaces, !owner.is_set("NoExpand"));
    expat.levels.get_mut().push(EntityParser { raw, is_parsing: false });
    *expat.owner.get_mut() =
        crate::value::WeakReference::to(&owner.clone().into()).map(|weak| Value::Weak(Handle::new(weak))).into();
    let parser = Object::new(expat);
    // SAFETY: the parser is live.
    unsafe { XML_SetParamEntityParsing(raw, if owner.is_set("ParseParamEnt") { UNLESS_STANDALONE } else { 0 }) };
    handlers::install(&parser);
    Ok(parser)
}

/// Lets go of the handlers, which may well refer to the Perl object.
fn release(_: &mut dyn Host, parser: Parser) -> Flow<()> {
    parser.handlers.take();
    handlers::update(&parser);
    Ok(())
}

fn owner(_: &mut dyn Host, parser: Parser) -> Flow<Value> {
    Ok(parser.owner())
}

fn feed(host: &mut dyn Host, parser: Parser, text: Str, is_final: bool) -> Flow<bool> {
    if parser.is_parsing() {
        fail!(host, "Parse already in progress (Expat)");
    }
    let (raw, mut rest) = (parser.raw(), text.bytes());
    parser.set_parsing(true);
    let outcome = with_callbacks(host, || {
        loop {
            let piece = rest.split_off(..rest.len().min(1 << 29)).unwrap_or_default();
            // SAFETY: the parser is live, and is not parsing already.
            let is_good =
                unsafe { XML_Parse(raw, piece.as_ptr(), piece.len() as i32, (is_final && rest.is_empty()).into()) }
                    != 0;
            if !is_good || rest.is_empty() {
                return is_good;
            }
        }
    });
    parser.set_parsing(false);
    outcome
}

fn set_handler(host: &mut dyn Host, parser: Parser, event: usize, code: Option<Code>) -> Flow<()> {
    let Some(old) = parser.handlers.borrow_mut().get_mut(event).map(|slot| std::mem::replace(slot, code)) else {
        fail!(host, "Unknown Expat handler type");
    };
    drop(old);
    handlers::update(&parser);
    Ok(())
}

/// Defines subs that are one call on the innermost parser.
macro_rules! queries {
    ($(fn $name:ident($raw:ident $(, $parameter:ident: $kind:ty)*) -> $result:ty $body:block)*) => {$(
        fn $name(_: &mut dyn Host, parser: Parser $(, $parameter: $kind)*) -> Flow<$result> {
            let $raw = parser.running().unwrap_or(parser.raw());
            // SAFETY: the parser is live, each string ends in NUL, and each result is copied at once.
            Ok(unsafe { $body })
        }
    )*};
}

queries! {
    fn base(raw) -> Value { c_text(XML_GetBase(raw)).into() }
    fn set_base(raw, base: Option<Str>) -> i32 {
        XML_SetBase(raw, base.map(|base| c_string(base.bytes())).as_ref().map_or(null(), |base| base.as_ptr()))
    }
    fn line(raw) -> i64 { XML_GetCurrentLineNumber(raw) }
    fn column(raw) -> i64 { XML_GetCurrentColumnNumber(raw) }
    fn byte(raw) -> i64 { XML_GetCurrentByteIndex(raw) }
    fn error_code(raw) -> i32 { XML_GetErrorCode(raw) }
    fn specified_attributes(raw) -> i32 { XML_GetSpecifiedAttributeCount(raw) }
}

/// The input from `before` bytes ahead of the current event to `after` bytes past it, with where that is and its
/// length.
fn input(_: &mut dyn Host, parser: Parser, before: usize, after: usize) -> Flow<Vec<Value>> {
    let (raw, mut offset, mut size) = (parser.running().unwrap_or(parser.raw()), 0, 0);
    // SAFETY: the parser is live, and gives its buffer with the size.
    let (buffer, length) = unsafe {
        (c_slice(XML_GetInputContext(raw, &raw mut offset, &raw mut size), size), XML_GetCurrentByteCount(raw))
    };
    let (offset, length) = (usize::try_from(offset).unwrap_or(0), usize::try_from(length).unwrap_or(0));
    let (start, end) = (offset.saturating_sub(before), (offset + length).saturating_add(after).min(buffer.len()));
    Ok(match buffer.get(start..end) {
        Some(text) if size > 0 => vec![text.into(), (offset - start).into(), length.into()],
        _ => Vec::new(),
    })
}

fn error_string(_: &mut dyn Host, code: i32) -> Flow<Value> {
    // SAFETY: the result is null or a static string.
    Ok(unsafe { c_text(XML_ErrorString(code)) }.into())
}

fn default_current(host: &mut dyn Host, parser: Parser) -> Flow<()> {
    let Some(raw) = parser.running() else { return Ok(()) };
    // SAFETY: the parser is live, and is in a handler.
    with_callbacks(host, || unsafe { XML_DefaultCurrent(raw) })
}

fn recognized(host: &mut dyn Host, parser: Parser) -> Flow<Value> {
    parser.recognized.replace(Some(Vec::new()));
    handlers::update(&parser);
    let outcome = default_current(host, parser.clone());
    let text = parser.recognized.take().unwrap_or_default();
    handlers::update(&parser);
    outcome.map(|()| characters(&text))
}

fn element_index(_: &mut dyn Host, parser: Parser) -> Flow<usize> {
    Ok(parser.open_elements.borrow().last().copied().unwrap_or(0))
}

fn skip_until(_: &mut dyn Host, parser: Parser, index: usize) -> Flow<()> {
    if index > parser.elements_seen.get() {
        parser.skips_until.set(index);
        handlers::update(&parser);
    }
    Ok(())
}
