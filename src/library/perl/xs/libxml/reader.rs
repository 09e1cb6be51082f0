//! The pull parser. It frees its nodes as it goes, so a program gets only copies of them.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr::null_mut;

use super::super::interface::foreign::c_string;
use super::super::interface::*;
use super::editing::{Depth, copy_node};
use super::input::{Source, close_input, guarded, read_input};
use super::node::Node;
use super::sys::{self, *};
use super::tree::{Document, DocumentKind, wrap, wrap_namespace};
use super::validation::{Compiled, Language, with_namespaces};
use super::{Xml, or_null, string, take_string};

pub static SUBS: &[Native] = subs![open as "open_reader", operations, operate, is_element, next_element, copy, document, path, matches, preserve_pattern, set_schema];

pub struct Reader {
    /// Null while it is in use.
    raw: Cell<Pointer>,
    /// Once it has been asked for its document, that is ours to free.
    document: Cell<Option<Node>>,
    schemas: RefCell<Vec<Object<Compiled>>>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: nothing is using the reader, or its document.
        unsafe {
            xmlFreeTextReader(self.raw.get());
            self.document.get().inspect(|document| xmlFreeDoc(*document));
        }
    }
}

impl Reader {
    fn call<T>(&self, host: &mut dyn Host, call: impl FnOnce(Pointer) -> T) -> Flow<T> {
        let raw = self.raw.replace(null_mut());
        if raw.is_null() {
            fail!(host, "Can't use an XML::LibXML::Reader from one of its own callbacks");
        }
        let result = guarded(host, || call(raw));
        self.raw.set(raw);
        result
    }
}

#[derive(Clone, Copy)]
enum ParameterTypes {
    Strings,
    Numbers,
}

#[derive(Clone, Copy)]
enum ReturnType {
    Number,
    LentString,
    OwnString,
}

/// The functions that take a reader and at most two more arguments, without the `xmlTextReader` in their names.
const OPERATIONS: &[(ParameterTypes, ReturnType, &str)] = &[
    (
        ParameterTypes::Numbers,
        ReturnType::Number,
        "Read Next NextSibling ReadState ReadAttributeValue AttributeCount Depth NodeType QuoteChar Standalone",
    ),
    (
        ParameterTypes::Numbers,
        ReturnType::Number,
        "HasAttributes HasValue IsDefault IsEmptyElement IsNamespaceDecl IsValid ByteConsumed Close",
    ),
    (
        ParameterTypes::Numbers,
        ReturnType::Number,
        "MoveToElement MoveToFirstAttribute MoveToNextAttribute MoveToAttributeNo",
    ),
    (
        ParameterTypes::Numbers,
        ReturnType::Number,
        "GetParserLineNumber GetParserColumnNumber GetParserProp SetParserProp",
    ),
    (ParameterTypes::Strings, ReturnType::Number, "MoveToAttribute MoveToAttributeNs"),
    (
        ParameterTypes::Numbers,
        ReturnType::LentString,
        "ConstBaseUri ConstEncoding ConstLocalName ConstName ConstNamespaceUri ConstPrefix",
    ),
    (ParameterTypes::Numbers, ReturnType::LentString, "ConstValue ConstXmlLang ConstXmlVersion"),
    (ParameterTypes::Numbers, ReturnType::OwnString, "GetAttributeNo ReadInnerXml ReadOuterXml"),
    (ParameterTypes::Strings, ReturnType::OwnString, "GetAttribute GetAttributeNs LookupNamespace"),
];

pub struct Operation(ParameterTypes, ReturnType, std::ptr::NonNull<std::ffi::c_void>);

/// The name of each, and then what `operate` knows it by.
fn operations(_: &mut dyn Host) -> Flow<Vec<Value>> {
    let all = OPERATIONS.iter().flat_map(|(takes, gives, names)| names.split(' ').map(|name| (*takes, *gives, name)));
    let find = |(takes, gives, name): (_, _, &str)| {
        Some([name.into(), Object::new(Operation(takes, gives, sys::symbol(&format!("xmlTextReader{name}"))?)).into()])
    };
    Ok(all.filter_map(find).flatten().collect())
}

fn operate(
    host: &mut dyn Host,
    operation: Object<Operation>,
    reader: Object<Reader>,
    first: Option<Xml>,
    second: Option<Xml>,
) -> Flow<Value> {
    let Operation(takes, gives, function) = *operation;
    let [first, second] = [&first, &second].map(|argument| match takes {
        ParameterTypes::Strings => or_null(argument) as isize,
        ParameterTypes::Numbers => argument.as_ref().and_then(|text| text.0.to_str().ok()?.parse().ok()).unwrap_or(0),
    });
    // SAFETY: the table says what the function takes and gives, and a C function ignores arguments beyond its own.
    reader.call(host, |raw| unsafe {
        let function: unsafe extern "C" fn(Pointer, isize, isize) -> isize = std::mem::transmute(function);
        let result = function(raw, first, second);
        match gives {
            ReturnType::Number => (result as i32).into(),
            ReturnType::LentString => string(result as Text),
            ReturnType::OwnString => take_string(result as Text),
        }
    })
}

/// Reads from `source`, through the sub `XML::LibXML::Reader::_read_from`, or without one from the file at `url`.
fn open(
    host: &mut dyn Host,
    source: Option<Value>,
    url: Option<Str>,
    encoding: Option<Xml>,
    options: i32,
) -> Flow<Option<Object<Reader>>> {
    let url = url.map(|url| c_string(url.bytes()));
    let (url, encoding) = (url.as_ref().map_or(std::ptr::null(), |url| url.as_ptr()), or_null(&encoding));
    // SAFETY: each string is null or ends in NUL, and the reader gives the source back to `close_input`, once.
    guarded(host, || unsafe {
        let raw = match source
            .map(|handle| Box::new(Source { read: "XML::LibXML::Reader::_read_from", close: None, handle }))
        {
            Some(source) => {
                xmlReaderForIO(read_input as _, close_input as _, Box::into_raw(source).cast(), url, encoding, options)
            }
            None => xmlReaderForFile(url, encoding, options),
        };
        (!raw.is_null())
            .then(|| Object::new(Reader { raw: raw.into(), document: Cell::default(), schemas: RefCell::default() }))
    })
}

/// Without a URI, the name is one with its prefix.
///
/// # Safety
/// The reader is live.
unsafe fn is_at_element(raw: Pointer, name: &Option<Xml>, uri: &Option<Xml>) -> bool {
    // SAFETY: the caller's promise. Each string is null, or ends in NUL.
    unsafe {
        let is = |wanted: &Option<Xml>, get: unsafe fn(Pointer) -> Text| {
            wanted.is_none() || xmlStrEqual(or_null(wanted), get(raw)) != 0
        };
        xmlTextReaderNodeType(raw) == super::node::ELEMENT
            && is(name, if uri.is_some() { xmlTextReaderConstLocalName } else { xmlTextReaderConstName })
            && is(uri, xmlTextReaderConstNamespaceUri)
    }
}

fn is_element(host: &mut dyn Host, reader: Object<Reader>, name: Option<Xml>, uri: Option<Xml>) -> Flow<bool> {
    // SAFETY: the reader is live.
    reader.call(host, |raw| unsafe { is_at_element(raw, &name, &uri) })
}

fn next_element(host: &mut dyn Host, reader: Object<Reader>, name: Option<Xml>, uri: Option<Xml>) -> Flow<i32> {
    // SAFETY: the reader is live.
    reader.call(host, |raw| unsafe {
        loop {
            let status = xmlTextReaderRead(raw);
            if status != 1 || is_at_element(raw, &name, &uri) {
                return status;
            }
        }
    })
}

/// Copies the current node. If it `preserves`, the node also stays in the reader's document.
fn copy(host: &mut dyn Host, reader: Object<Reader>, is_deep: bool, preserves: bool) -> Flow<Option<Value>> {
    // SAFETY: the reader is live, and its node stays so until it moves on.
    let node = reader.call(host, |raw| unsafe {
        if preserves {
            xmlTextReaderPreserve(raw);
        }
        let node = if is_deep { xmlTextReaderExpand(raw) } else { xmlTextReaderCurrentNode(raw) };
        xmlTextReaderCurrentNode(raw).or(node)
    })?;
    let Some(node) = node else { return Ok(None) };
    if let Some(namespace) = node.as_namespace() {
        return Ok(Some(wrap_namespace(host, namespace)));
    }
    let home = Document::create(host, DocumentKind::Real).map(|document| wrap(host, document.root, &document))?;
    let home = super::tree::NodeArgument::from_value(host, &home)?;
    copy_node(host, node, Some(home), Depth::deep_if(is_deep)).map(Some)
}

fn document(host: &mut dyn Host, reader: Object<Reader>) -> Flow<Option<Value>> {
    // SAFETY: the reader is live.
    let root = reader.call(host, |raw| unsafe { xmlTextReaderCurrentDoc(raw) })?;
    reader.document.update(|known| known.or(root));
    reader.document.get().map(|root| copy_node(host, root, None, Depth::Deep)).transpose()
}

fn path(host: &mut dyn Host, reader: Object<Reader>) -> Flow<Option<Value>> {
    // SAFETY: the reader and its node are live, and the result is ours.
    reader.call(host, |raw| unsafe { xmlTextReaderCurrentNode(raw).map(|node| take_string(xmlGetNodePath(node))) })
}

fn matches(host: &mut dyn Host, reader: Object<Reader>, pattern: Object<Compiled>) -> Flow<i32> {
    // SAFETY: the reader is live.
    reader.call(host, |raw| unsafe { xmlTextReaderCurrentNode(raw) }.is_some_and(|node| pattern.matches(node)).into())
}

fn preserve_pattern(host: &mut dyn Host, reader: Object<Reader>, pattern: Xml, namespaces: Rest) -> Flow<i32> {
    with_namespaces(host, &namespaces.0, |host, list| {
        // SAFETY: the reader is live, and copies what it needs of the strings.
        reader.call(host, |raw| unsafe { xmlTextReaderPreservePattern(raw, pattern.pointer(), list) })
    })
}

fn set_schema(host: &mut dyn Host, reader: Object<Reader>, schema: Object<Compiled>) -> Flow<i32> {
    reader.schemas.borrow_mut().push(schema.clone());
    // SAFETY: the reader is live, and keeps the schema, which is of that language.
    reader.call(host, |raw| unsafe {
        match schema.language {
            Language::Schema => xmlTextReaderSetSchema(raw, schema.raw),
            Language::RelaxNg => xmlTextReaderRelaxNGSetSchema(raw, schema.raw),
            Language::Pattern | Language::Regexp => -1,
        }
    })
}
