//! Parsing: the errors that it reports, and the program's ways of supplying files and entities.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::sync::{Once, OnceLock};

use super::super::interface::foreign::{c_slice, c_string, c_text, callback, with_callbacks};
use super::super::interface::*;
use super::editing::{adopt_orphan_dtd, check_idle};
use super::node::{self, Node};
use super::sys::{self, *};
use super::tree::{Document, DocumentKind, NodeArgument, wrap};
use super::{Xml, or_null, string};

pub static SUBS: &[Native] =
    subs![version, take_errors, parse, parse_dtd, start_push, push as "push_chunk", finish_push, include, load_catalog];

/// The module shows no more than the first hundred.
const MOST_ERRORS: usize = 200;

thread_local! {
    /// Those of the innermost call that is under way, or of the last to finish.
    static ERRORS: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

static STANDARD_LOADER: OnceLock<unsafe extern "C" fn(Text, Text, Pointer) -> *mut ParserInput> = OnceLock::new();

pub fn open(host: &mut dyn Host) -> Flow<()> {
    static PREPARED: Once = Once::new();
    sys::open(host)?;
    // SAFETY: each callback has the signature that its setter expects. The error handlers are those of this thread.
    unsafe {
        PREPARED.call_once(|| {
            xmlInitParser();
            xmlRegisterDefaultInputCallbacks();
            xmlRegisterInputCallbacks(matches_input as _, open_input as _, read_input as _, close_input as _);
            STANDARD_LOADER.get_or_init(|| xmlGetExternalEntityLoader());
            xmlSetExternalEntityLoader(load_entity as _);
        });
        xmlSetStructuredErrorFunc(null_mut(), note_error as _);
        xmlSetGenericErrorFunc(null_mut(), ignore_message as _);
    }
    Ok(())
}

/// Makes a call that may report errors, which [`take_errors`] then gives.
pub fn guarded<T>(host: &mut dyn Host, call: impl FnOnce() -> T) -> Flow<T> {
    ERRORS.take();
    with_callbacks(host, call)
}

/// Runs the program from a callback, without letting its own calls mix their errors with those so far.
pub fn ask(function: &str, arguments: &[Value]) -> Option<Value> {
    let errors = ERRORS.take();
    let answer = callback(|host| call_function(host, function, arguments, Want::Scalar));
    ERRORS.set(errors);
    answer.map(|mut answer| answer.pop().into())
}

fn take_errors(_: &mut dyn Host) -> Flow<Vec<Value>> {
    Ok(ERRORS.take())
}

/// Every error is also reported in structured form.
extern "C" fn ignore_message() {}

unsafe extern "C" fn note_error(_: Pointer, error: &Error) {
    const HAS_PARSER: [c_int; 6] = [1, 3, 4, 5, 8, 23];
    if ERRORS.with_borrow(Vec::len) >= MOST_ERRORS {
        return;
    }
    let fields = Hash::default();
    let numbers = [("domain", error.domain), ("code", error.code), ("level", error.level), ("line", error.line)];
    numbers
        .into_iter()
        .chain(["num1", "num2"].into_iter().zip(error.numbers))
        .for_each(|(key, number)| fields.set_field(key, number));
    // SAFETY: each string is null or ends in NUL, and in these domains a context is that of a parser.
    unsafe {
        for (key, text) in [("message", error.message), ("file", error.file)]
            .into_iter()
            .chain(["str1", "str2", "str3"].into_iter().zip(error.strings))
        {
            fields.set_field(key, c_text(text));
        }
        let input = if HAS_PARSER.contains(&error.domain) {
            error.context.as_ref().and_then(|parser| parser.input.as_ref())
        } else {
            None
        };
        if let Some(input) =
            input.filter(|input| !input.start.is_null() && input.start <= input.current && input.current <= input.end)
        {
            let (line, column) = line_around(
                c_slice(input.start, input.end.offset_from(input.start)),
                input.current.offset_from_unsigned(input.start),
            );
            fields.set_field("context", line);
            fields.set_field("column", column);
        }
    }
    ERRORS.with_borrow_mut(|errors| errors.push(fields.into()));
}

/// Up to 80 bytes of the line, and the column in the whole of it.
fn line_around(text: &[u8], at: usize) -> (&[u8], usize) {
    let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let last = if text.get(at).is_some_and(is_end) {
        text[..at].iter().rposition(|byte| !is_end(byte)).unwrap_or(0)
    } else {
        at
    };
    let start = text[..last].iter().rposition(is_end).map_or(0, |end| end + 1);
    let shown = &text[start.max(last.saturating_sub(80))..];
    (&shown[..shown.iter().take(80).take_while(|byte| !is_end(byte)).count()], at - start)
}

unsafe extern "C" fn matches_input(url: Text) -> c_int {
    // SAFETY: the URL ends in NUL.
    ask("XML::LibXML::InputCallback::_callback_match", &[unsafe { string(url) }])
        .is_none_or(|answer| convert::plain_truth(&answer))
        .into()
}

/// Where input comes from: the sub that reads it, and what that is given.
pub struct Source {
    pub read: &'static str,
    pub close: Option<&'static str>,
    pub handle: Value,
}

unsafe extern "C" fn open_input(url: Text) -> Option<Box<Source>> {
    // SAFETY: the URL ends in NUL.
    let handle =
        ask("XML::LibXML::InputCallback::_callback_open", &[unsafe { string(url) }]).unwrap_or_else(|| true.into());
    let (read, close) =
        ("XML::LibXML::InputCallback::_callback_read", Some("XML::LibXML::InputCallback::_callback_close"));
    handle.is_defined().then(|| Box::new(Source { read, close, handle }))
}

pub unsafe extern "C" fn read_input(source: &Source, buffer: *mut u8, size: c_int) -> c_int {
    let text = ask(source.read, &[source.handle.clone(), size.into()]).map(|text| convert::plain_text(&text));
    let Some(text) = text.filter(|text| text.len() <= usize::try_from(size).unwrap_or(0)) else { return -1 };
    // SAFETY: the buffer has room for `size` bytes.
    unsafe { buffer.copy_from(text.bytes().as_ptr(), text.len()) };
    text.len() as c_int
}

pub extern "C" fn close_input(source: Box<Source>) -> c_int {
    source.close.and_then(|close| ask(close, &[source.handle]));
    0
}

/// The program answers with the entity's text, or with nothing to have it loaded as usual.
unsafe extern "C" fn load_entity(url: Text, public: Text, parser: Pointer) -> *mut ParserInput {
    // SAFETY: the arguments come from libxml2. The buffer copies the text, and the stream takes the buffer over.
    unsafe {
        match ask("XML::LibXML::_load_entity", &[string(url), string(public)]) {
            Some(Value::Undef) => STANDARD_LOADER.get().map_or(null_mut(), |load| load(url, public, parser)),
            Some(Value::Str(text)) if let Ok(length) = text.len().try_into() => {
                let stream =
                    xmlNewIOInputStream(parser, xmlParserInputBufferCreateMem(text.bytes().as_ptr(), length, 0), 0);
                stream.as_mut().into_iter().for_each(|stream| stream.file = xmlStrdup(url));
                stream
            }
            _ => null_mut(),
        }
    }
}

fn version(_: &mut dyn Host) -> Flow<Value> {
    // SAFETY: this is a static string.
    Ok(unsafe { string(*__xmlParserVersion()) })
}

pub fn length_of(host: &mut dyn Host, text: &Str) -> Flow<c_int> {
    text.len().try_into().map_err(|_| errors::error(host, "XML::LibXML cannot read a string of 2 GiB or more"))
}

fn safe_options(options: c_int) -> c_int {
    options & !COMPACT | NO_DICTIONARY
}

/// # Safety
/// `root` is a document that has just been parsed.
unsafe fn own(root: Option<Node>) -> Option<std::rc::Rc<Document>> {
    // SAFETY: the caller's promise.
    root.map(|root| unsafe { Document::own(root, DocumentKind::Real) })
}

/// Parses the text, or without any the file at `url`.
fn parse(
    host: &mut dyn Host,
    text: Option<Str>,
    url: Option<Str>,
    encoding: Option<Xml>,
    options: i32,
    is_html: bool,
) -> Flow<Option<Value>> {
    let length = text.as_ref().map_or(Ok(0), |text| length_of(host, text))?;
    let url = url.map(|url| c_string(url.bytes()));
    let (url, encoding, options) =
        (url.as_ref().map_or(null(), |url| url.as_ptr()), or_null(&encoding), safe_options(options));
    // SAFETY: the text comes with its length, and each other string is null or ends in NUL.
    let document = guarded(host, || unsafe {
        let parser = xmlNewParserCtxt();
        let root = match (&text, is_html) {
            (Some(text), false) => xmlCtxtReadMemory(parser, text.bytes().as_ptr(), length, url, encoding, options),
            (Some(text), true) => {
                htmlReadMemory(text.bytes().as_ptr(), length, url, encoding, options & !NO_DICTIONARY)
            }
            (None, false) => xmlCtxtReadFile(parser, url, encoding, options),
            (None, true) => htmlReadFile(url, encoding, options & !NO_DICTIONARY),
        };
        xmlFreeParserCtxt(parser);
        own(root)
    })?;
    Ok(document.map(|document| wrap(host, document.root, &document)))
}

fn parse_dtd(host: &mut dyn Host, text: Option<Str>, public: Option<Xml>, system: Option<Xml>) -> Flow<Option<Value>> {
    let length = text.as_ref().map_or(Ok(0), |text| length_of(host, text))?;
    // SAFETY: the text comes with its length, and the parser takes its buffer over.
    let dtd = guarded(host, || unsafe {
        match &text {
            Some(text) => xmlIOParseDTD(null_mut(), xmlParserInputBufferCreateMem(text.bytes().as_ptr(), length, 0), 0),
            None => xmlParseDTD(or_null(&public), or_null(&system)),
        }
    })?;
    dtd.map(|dtd| adopt_orphan_dtd(host, None, Some(dtd))).transpose()
}

/// It is null while it is parsing, and after it has finished.
struct PushParser(Cell<*mut ParserContext>);

impl PushParser {
    /// Frees the parser, and gives what it has built.
    fn end(&self) -> Option<std::rc::Rc<Document>> {
        // SAFETY: the parser is not in use, and leaves its document to us.
        unsafe {
            let parser = self.0.replace(null_mut()).as_mut()?;
            let document = own(parser.document.take());
            xmlFreeParserCtxt(parser);
            document
        }
    }
}

impl Drop for PushParser {
    fn drop(&mut self) {
        self.end();
    }
}

fn start_push(_: &mut dyn Host, options: i32) -> Flow<Object<PushParser>> {
    // SAFETY: all the arguments may be null, and so may the parser.
    let parser = unsafe { xmlCreatePushParserCtxt(null_mut(), null_mut(), null(), 0, null()) };
    // SAFETY: as above.
    unsafe { xmlCtxtUseOptions(parser, safe_options(options)) };
    Ok(Object::new(PushParser(parser.into())))
}

/// Returns whether the document is well-formed so far.
fn push(host: &mut dyn Host, parser: Object<PushParser>, text: Str, is_last: bool) -> Flow<bool> {
    let (length, raw) = (length_of(host, &text)?, parser.0.replace(null_mut()));
    if raw.is_null() {
        fail!(host, "parse already in progress");
    }
    // SAFETY: the parser is live, and nothing else can reach it.
    let outcome = guarded(host, || unsafe {
        xmlParseChunk(raw, text.bytes().as_ptr(), length, is_last.into());
        (*raw).is_well_formed != 0
    });
    parser.0.set(raw);
    outcome
}

fn finish_push(host: &mut dyn Host, parser: Object<PushParser>) -> Flow<Option<Value>> {
    Ok(parser.end().map(|document| wrap(host, document.root, &document)))
}

/// Processing frees what is inside each `include`, and may free that too, so the program must hold none of those.
fn include(host: &mut dyn Host, held: NodeArgument, options: i32) -> Flow<i32> {
    let document = held.document();
    check_idle(host, &document)?;
    let is_inclusion = |node: &Node| {
        node.kind == node::ELEMENT
            && node::bytes(&node.name) == Some(b"include")
            && node.uri().is_some_and(|uri| uri.ends_with(b"/XInclude"))
    };
    let is_held = |node: Node| !node.proxy.get().is_null();
    if document.root.subtree().filter(is_inclusion).flat_map(Node::subtree).any(is_held) {
        fail!(host, "perlite does not support processing an XInclude while the program holds one of its nodes");
    }
    document.is_sealed.set(true);
    // SAFETY: the document is live, and sealed, so that the nodes which this frees cannot gain a proxy meanwhile.
    let count = guarded(host, || unsafe { xmlXIncludeProcessFlags(document.root, safe_options(options)) });
    document.is_sealed.set(false);
    count
}

fn load_catalog(host: &mut dyn Host, file: Str) -> Flow<i32> {
    // SAFETY: the name ends in NUL.
    guarded(host, || unsafe { xmlLoadCatalog(c_string(file.bytes()).as_ptr()) })
}
