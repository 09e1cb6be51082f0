//! Libxml2's own declarations, but for those of [nodes](super::node).
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_long, c_void};

use super::node::{Namespace, Node};

pub type Pointer = *mut c_void;
pub type Text = *const c_char;
/// A callback, whose real signature is that of the function that is given it.
pub type Callback = *const ();
type Found = Option<Node>;

/// Keeps a document's strings its own, so that its nodes can move to another.
pub const NO_DICTIONARY: c_int = 1 << 12;
/// Stores short text inside its node, where it cannot be changed.
pub const COMPACT: c_int = 1 << 16;

/// `xmlError`
#[repr(C)]
pub struct Error {
    pub domain: c_int,
    pub code: c_int,
    pub message: Text,
    pub level: c_int,
    pub file: Text,
    pub line: c_int,
    pub strings: [Text; 3],
    pub numbers: [c_int; 2],
    pub context: *const ParserContext,
}

/// The start of `xmlParserCtxt`.
#[repr(C)]
pub struct ParserContext {
    handlers: [Pointer; 2],
    pub document: Found,
    pub is_well_formed: c_int,
    replaces_entities: c_int,
    declaration: [Text; 2],
    flags: [c_int; 2],
    pub input: *const ParserInput,
}

/// The start of `xmlParserInput`.
#[repr(C)]
pub struct ParserInput {
    buffer: Pointer,
    pub file: Text,
    directory: Text,
    pub start: *const u8,
    pub current: *const u8,
    pub end: *const u8,
}

/// The start of `xmlXPathContext`.
#[repr(C)]
pub struct PathContext {
    pub document: Found,
    pub node: Found,
    tables: [usize; 8],
    pub namespaces: *mut Option<Namespace>,
    pub namespace_count: c_int,
    pub user: Pointer,
    pub size: c_int,
    pub position: c_int,
    is_pointer: c_int,
    lookups: [Pointer; 6],
    pub function: Text,
    pub function_uri: Text,
}

/// The start of `xmlXPathParserContext`.
#[repr(C)]
pub struct PathEvaluation {
    text: [Text; 2],
    pub error: c_int,
    pub context: *mut PathContext,
}

/// `xmlNodeSet`
#[repr(C)]
pub struct NodeSet {
    pub count: c_int,
    capacity: c_int,
    pub nodes: *const Node,
}

/// The start of `xmlXPathObject`.
#[repr(C)]
pub struct PathObject {
    pub kind: c_int,
    pub nodes: *mut NodeSet,
    pub truth: c_int,
    pub number: f64,
    pub text: Text,
}

c_library! {
    [c"libxml2.so.2", c"libxml2.2.dylib"], package "libxml2";
    fn xmlInitParser();
    fn xmlMemGet(free: *mut Option<unsafe extern "C" fn(Pointer)>, a: Pointer, b: Pointer, c: Pointer) -> c_int;
    fn __xmlParserVersion() -> *const Text;
    fn xmlStrdup(text: Text) -> Text;
    fn xmlStrEqual(left: Text, right: Text) -> c_int;
    fn xmlSetStructuredErrorFunc(data: Pointer, handler: Callback);
    fn xmlSetGenericErrorFunc(data: Pointer, handler: Callback);
    fn xmlRegisterDefaultInputCallbacks();
    fn xmlRegisterInputCallbacks(matches: Callback, open: Callback, read: Callback, close: Callback) -> c_int;
    fn xmlGetExternalEntityLoader() -> unsafe extern "C" fn(Text, Text, Pointer) -> *mut ParserInput;
    fn xmlSetExternalEntityLoader(loader: Callback);
    fn xmlParserInputBufferCreateMem(bytes: *const u8, length: c_int, encoding: c_int) -> Pointer;
    fn xmlNewIOInputStream(context: Pointer, buffer: Pointer, encoding: c_int) -> *mut ParserInput;
    fn xmlLoadCatalog(file: Text) -> c_int;
    fn xmlNewParserCtxt() -> *mut ParserContext;
    fn xmlFreeParserCtxt(context: *mut ParserContext);
    fn xmlCtxtUseOptions(context: *mut ParserContext, options: c_int) -> c_int;
    fn xmlCtxtReadMemory(context: *mut ParserContext, bytes: *const u8, length: c_int, url: Text, encoding: Text,
        options: c_int) -> Found;
    fn xmlCtxtReadFile(context: *mut ParserContext, url: Text, encoding: Text, options: c_int) -> Found;
    fn htmlReadMemory(bytes: *const u8, length: c_int, url: Text, encoding: Text, options: c_int) -> Found;
    fn htmlReadFile(url: Text, encoding: Text, options: c_int) -> Found;
    fn xmlCreatePushParserCtxt(handlers: Pointer, data: Pointer, bytes: Text, length: c_int,
        url: Text) -> *mut ParserContext;
    fn xmlParseChunk(context: *mut ParserContext, bytes: *const u8, length: c_int, is_last: c_int) -> c_int;
    fn xmlParseDTD(public: Text, system: Text) -> Found;
    fn xmlIOParseDTD(handlers: Pointer, buffer: Pointer, encoding: c_int) -> Found;
    fn xmlXIncludeProcessFlags(document: Node, options: c_int) -> c_int;

    fn xmlNewDoc(version: Text) -> Found;
    fn xmlFreeDoc(document: Node);
    fn xmlCopyDoc(document: Node, is_deep: c_int) -> Found;
    fn xmlDocCopyNode(node: Node, document: Node, depth: c_int) -> Found;
    fn xmlCopyDtd(dtd: Node) -> Found;
    fn xmlNewDtd(document: Found, name: Text, public: Text, system: Text) -> Found;
    fn xmlNewDocNode(document: Node, namespace: Pointer, name: Text, content: Text) -> Found;
    fn xmlNewDocProp(document: Node, name: Text, value: Text) -> Found;
    fn xmlNewDocText(document: Node, content: Text) -> Found;
    fn xmlNewDocComment(document: Node, content: Text) -> Found;
    fn xmlNewCDataBlock(document: Node, content: Text, length: c_int) -> Found;
    fn xmlNewDocPI(document: Node, name: Text, content: Text) -> Found;
    fn xmlNewReference(document: Node, name: Text) -> Found;
    fn xmlNewDocFragment(document: Node) -> Found;
    fn xmlFreeNode(node: Node);
    fn xmlFreeNodeList(first: Found);
    fn xmlSetTreeDoc(node: Node, document: Node);
    fn xmlNodeSetName(node: Node, name: Text);
    fn xmlNodeSetContent(node: Node, content: Text);
    fn xmlNodeAddContent(node: Node, content: Text);
    fn xmlNodeGetContent(node: Node) -> Text;
    fn xmlNodeGetBase(document: Node, node: Node) -> Text;
    fn xmlGetNodePath(node: Node) -> Text;
    fn xmlGetLineNo(node: Node) -> c_long;
    fn xmlIsBlankNode(node: Node) -> c_int;
    fn xmlGetNsProp(element: Node, name: Text, uri: Text) -> Text;
    fn xmlGetNoNsProp(element: Node, name: Text) -> Text;
    fn xmlGetID(document: Node, id: Text) -> Found;
    fn xmlIsID(document: Node, element: Found, attribute: Node) -> c_int;
    fn xmlAddID(context: Pointer, document: Node, id: Text, attribute: Node) -> Pointer;
    fn xmlRemoveID(document: Node, attribute: Node) -> c_int;
    fn xmlNewNs(element: Found, uri: Text, prefix: Text) -> Option<Namespace>;
    fn xmlFreeNs(namespace: Namespace);
    fn xmlSearchNs(document: Node, node: Node, prefix: Text) -> Option<Namespace>;
    fn xmlSearchNsByHref(document: Node, node: Node, uri: Text) -> Option<Namespace>;
    fn xmlGetNsList(document: Node, node: Node) -> *mut Option<Namespace>;
    fn xmlValidateName(name: Text, allows_space: c_int) -> c_int;

    fn xmlBufferCreate() -> Pointer;
    fn xmlBufferFree(buffer: Pointer);
    fn xmlBufferContent(buffer: Pointer) -> Text;
    fn xmlNodeDump(buffer: Pointer, document: Node, node: Node, level: c_int, indents: c_int) -> c_int;
    fn xmlDocDumpFormatMemory(document: Node, bytes: *mut *mut u8, length: *mut c_int, indents: c_int);
    fn htmlDocDumpMemory(document: Node, bytes: *mut *mut u8, length: *mut c_int);
    fn xmlC14NDocDumpMemory(document: Node, nodes: *mut NodeSet, mode: c_int, prefixes: *const Text, comments: c_int,
        bytes: *mut Text) -> c_int;
    fn __xmlSaveNoEmptyTags() -> *mut c_int;

    fn xmlXPathNewContext(document: Found) -> *mut PathContext;
    fn xmlXPathFreeContext(context: *mut PathContext);
    fn xmlXPathRegisterNs(context: *mut PathContext, prefix: Text, uri: Text) -> c_int;
    fn xmlXPathRegisteredNsCleanup(context: *mut PathContext);
    fn xmlXPathRegisterFuncLookup(context: *mut PathContext, lookup: Callback, data: Pointer);
    fn xmlXPathRegisterVariableLookup(context: *mut PathContext, lookup: Callback, data: Pointer);
    fn xmlXPathCtxtCompile(context: *mut PathContext, text: Text) -> Pointer;
    fn xmlXPathFreeCompExpr(expression: Pointer);
    fn xmlXPathCompiledEval(expression: Pointer, context: *mut PathContext) -> *mut PathObject;
    fn xmlXPathFreeObject(object: *mut PathObject);
    fn xmlXPathCastToBoolean(object: *mut PathObject) -> c_int;
    fn xmlXPathNewNodeSet(node: Found) -> *mut PathObject;
    fn xmlXPathNodeSetAddUnique(set: *mut NodeSet, node: Node) -> c_int;
    fn xmlXPathNewString(text: Text) -> *mut PathObject;
    fn xmlXPathNewFloat(number: f64) -> *mut PathObject;
    fn xmlXPathNewBoolean(truth: c_int) -> *mut PathObject;
    fn xmlXPathOrderDocElems(document: Node) -> c_long;
    fn valuePop(evaluation: *mut PathEvaluation) -> *mut PathObject;
    fn valuePush(evaluation: *mut PathEvaluation, object: *mut PathObject) -> c_int;

    fn xmlNewValidCtxt() -> Pointer;
    fn xmlFreeValidCtxt(context: Pointer);
    fn xmlValidateDocument(context: Pointer, document: Node) -> c_int;
    fn xmlValidateDtd(context: Pointer, document: Node, dtd: Node) -> c_int;
    fn xmlSchemaNewParserCtxt(url: Text) -> Pointer;
    fn xmlSchemaNewMemParserCtxt(bytes: *const u8, length: c_int) -> Pointer;
    fn xmlSchemaParse(context: Pointer) -> Pointer;
    fn xmlSchemaFreeParserCtxt(context: Pointer);
    fn xmlSchemaFree(schema: Pointer);
    fn xmlSchemaNewValidCtxt(schema: Pointer) -> Pointer;
    fn xmlSchemaValidateDoc(context: Pointer, document: Node) -> c_int;
    fn xmlSchemaValidateOneElement(context: Pointer, element: Node) -> c_int;
    fn xmlSchemaFreeValidCtxt(context: Pointer);
    fn xmlRelaxNGNewParserCtxt(url: Text) -> Pointer;
    fn xmlRelaxNGNewMemParserCtxt(bytes: *const u8, length: c_int) -> Pointer;
    fn xmlRelaxNGParse(context: Pointer) -> Pointer;
    fn xmlRelaxNGFreeParserCtxt(context: Pointer);
    fn xmlRelaxNGFree(schema: Pointer);
    fn xmlRelaxNGNewValidCtxt(schema: Pointer) -> Pointer;
    fn xmlRelaxNGValidateDoc(context: Pointer, document: Node) -> c_int;
    fn xmlRelaxNGFreeValidCtxt(context: Pointer);
    fn xmlRegexpCompile(text: Text) -> Pointer;
    fn xmlRegexpExec(pattern: Pointer, text: Text) -> c_int;
    fn xmlRegexpIsDeterminist(pattern: Pointer) -> c_int;
    fn xmlRegFreeRegexp(pattern: Pointer);
    fn xmlPatterncompile(text: Text, dictionary: Pointer, flags: c_int, namespaces: *const Text) -> Pointer;
    fn xmlPatternMatch(pattern: Pointer, node: Node) -> c_int;
    fn xmlFreePattern(pattern: Pointer);

    fn xmlReaderForFile(url: Text, encoding: Text, options: c_int) -> Pointer;
    fn xmlReaderForIO(read: Callback, close: Callback, data: Pointer, url: Text, encoding: Text,
        options: c_int) -> Pointer;
    fn xmlFreeTextReader(reader: Pointer);
    fn xmlTextReaderRead(reader: Pointer) -> c_int;
    fn xmlTextReaderNodeType(reader: Pointer) -> c_int;
    fn xmlTextReaderConstName(reader: Pointer) -> Text;
    fn xmlTextReaderConstLocalName(reader: Pointer) -> Text;
    fn xmlTextReaderConstNamespaceUri(reader: Pointer) -> Text;
    fn xmlTextReaderCurrentNode(reader: Pointer) -> Found;
    fn xmlTextReaderCurrentDoc(reader: Pointer) -> Found;
    fn xmlTextReaderExpand(reader: Pointer) -> Found;
    fn xmlTextReaderPreserve(reader: Pointer) -> Found;
    fn xmlTextReaderPreservePattern(reader: Pointer, pattern: Text, namespaces: *const Text) -> c_int;
    fn xmlTextReaderSetSchema(reader: Pointer, schema: Pointer) -> c_int;
    fn xmlTextReaderRelaxNGSetSchema(reader: Pointer, schema: Pointer) -> c_int;
}

pub fn symbol(name: &str) -> Option<std::ptr::NonNull<c_void>> {
    functions().library.symbol(name)
}

/// # Safety
/// Libxml2 has allocated `memory`, or it is null, and nothing uses it afterwards.
pub unsafe fn free(memory: Pointer) {
    let (mut free, null) = (None, std::ptr::null_mut());
    // SAFETY: the caller's promise.
    unsafe {
        xmlMemGet(&raw mut free, null, null, null);
        free.inspect(|free| free(memory));
    }
}
