//! Expat's own declarations.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

pub type Pointer = *mut c_void;
pub type Text = *const c_char;
/// A callback, whose real signature is that of the function that is given it.
pub type Callback = *const ();

/// `XML_Content`
#[repr(C)]
pub struct Model {
    pub kind: c_uint,
    pub quantity: c_uint,
    pub name: Text,
    pub count: c_uint,
    pub children: *const Model,
}

/// `XML_Encoding`
#[repr(C)]
pub struct Encoding {
    pub map: [c_int; 256],
    pub data: Pointer,
    pub convert: Option<unsafe extern "C" fn(Pointer, *const u8) -> c_int>,
    pub release: Option<unsafe extern "C" fn(Pointer)>,
}

c_library! {
    [c"libexpat.so.1", c"libexpat.1.dylib"], package "libexpat1";
    fn XML_ParserCreate(encoding: Text) -> Pointer;
    fn XML_ParserCreateNS(encoding: Text, separator: c_char) -> Pointer;
    fn XML_ExternalEntityParserCreate(parser: Pointer, context: Text, encoding: Text) -> Pointer;
    fn XML_ParserFree(parser: Pointer);
    fn XML_Parse(parser: Pointer, bytes: *const u8, length: c_int, is_final: c_int) -> c_int;
    fn XML_StopParser(parser: Pointer, can_resume: u8) -> c_int;
    fn XML_SetUserData(parser: Pointer, data: Pointer);
    fn XML_SetParamEntityParsing(parser: Pointer, when: c_int) -> c_int;
    fn XML_SetBase(parser: Pointer, base: Text) -> c_int;
    fn XML_GetBase(parser: Pointer) -> Text;
    fn XML_GetErrorCode(parser: Pointer) -> c_int;
    fn XML_ErrorString(code: c_int) -> Text;
    fn XML_GetCurrentLineNumber(parser: Pointer) -> c_long;
    fn XML_GetCurrentColumnNumber(parser: Pointer) -> c_long;
    fn XML_GetCurrentByteIndex(parser: Pointer) -> c_long;
    fn XML_GetCurrentByteCount(parser: Pointer) -> c_int;
    fn XML_GetSpecifiedAttributeCount(parser: Pointer) -> c_int;
    fn XML_GetInputContext(parser: Pointer, offset: *mut c_int, size: *mut c_int) -> *const u8;
    fn XML_DefaultCurrent(parser: Pointer);
    fn XML_FreeContentModel(parser: Pointer, model: *const Model);
    fn XML_SetElementHandler(parser: Pointer, start: Callback, end: Callback);
    fn XML_SetNamespaceDeclHandler(parser: Pointer, start: Callback, end: Callback);
    fn XML_SetUnknownEncodingHandler(parser: Pointer, handler: Callback, data: Pointer);
    fn XML_SetExternalEntityRefHandlerArg(parser: Pointer, data: Pointer);
    fn XML_SetCharacterDataHandler(parser: Pointer, handler: Callback);
    fn XML_SetProcessingInstructionHandler(parser: Pointer, handler: Callback);
    fn XML_SetCommentHandler(parser: Pointer, handler: Callback);
    fn XML_SetStartCdataSectionHandler(parser: Pointer, handler: Callback);
    fn XML_SetEndCdataSectionHandler(parser: Pointer, handler: Callback);
    fn XML_SetDefaultHandler(parser: Pointer, handler: Callback);
    fn XML_SetDefaultHandlerExpand(parser: Pointer, handler: Callback);
    fn XML_SetUnparsedEntityDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetNotationDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetExternalEntityRefHandler(parser: Pointer, handler: Callback);
    fn XML_SetEntityDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetElementDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetAttlistDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetStartDoctypeDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetEndDoctypeDeclHandler(parser: Pointer, handler: Callback);
    fn XML_SetXmlDeclHandler(parser: Pointer, handler: Callback);
}
