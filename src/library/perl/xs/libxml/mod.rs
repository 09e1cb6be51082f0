//! The C half of `XML::LibXML`, on the system's libxml2.
//!
//! Rust offers a few operations on trees that cannot leave a pointer dangling, whatever order they come in. The DOM's
//! rules and the module's many methods are in Perl, on top of those.

mod editing;
mod input;
mod node;
mod output;
mod reader;
mod reading;
mod sys;
mod tree;
mod validation;
mod xpath;

use std::ffi::CString;

use super::interface::foreign::{c_string, c_text};
use super::interface::*;

pub const XS: Entry =
    xs_module("XML::LibXML", &[]).serving("2.0128", "2.0210").binding(input::open).with_packages(PACKAGES).with_source(
        concat!(
            include_str!("parsing.pm"),
            include_str!("nodes.pm"),
            include_str!("elements.pm"),
            include_str!("documents.pm"),
            include_str!("queries.pm"),
            include_str!("sax.pm"),
            include_str!("reader.pm"),
        ),
    );

static PACKAGES: &[(&str, &[Native])] = &[
    ("XML::LibXML::_Tree", reading::SUBS),
    ("XML::LibXML::_Tree", editing::SUBS),
    ("XML::LibXML::_Tree", input::SUBS),
    ("XML::LibXML::_Tree", output::SUBS),
    ("XML::LibXML::_Tree", xpath::SUBS),
    ("XML::LibXML::_Tree", validation::SUBS),
    ("XML::LibXML::_Reader", reader::SUBS),
];

/// A string for libxml2. Bytes that are already UTF-8 are taken to be that, as the module has always done.
struct Xml(CString);

impl FromValue for Xml {
    fn from_value(host: &mut dyn Host, value: &Value) -> Flow<Xml> {
        let text = convert::text(host, value)?;
        Ok(Xml(if str::from_utf8(text.bytes()).is_ok() { c_string(text.bytes()) } else { c_string(&text.encoded()) }))
    }
}

impl Xml {
    fn pointer(&self) -> sys::Text {
        self.0.as_ptr()
    }
}

/// Text for a document. Bytes are in the encoding that it declares.
fn content_for(host: &mut dyn Host, root: node::Node, text: &Value) -> Flow<Xml> {
    let encoding = root.as_document().and_then(|fields| node::bytes(&fields.encoding).map(Str::from_bytes));
    match (text, encoding) {
        (Value::Str(bytes), Some(encoding))
            if !bytes.is_wide() && !bytes.is_ascii() && !encoding.bytes().eq_ignore_ascii_case(b"UTF-8") =>
        {
            let decoded = call_function(
                host,
                "XML::LibXML::Common::encodeToUTF8",
                &[encoding.into(), text.clone()],
                Want::Scalar,
            )?
            .pop();
            Ok(Xml(c_string(&convert::plain_text(&decoded.into()).encoded())))
        }
        _ => Xml::from_value(host, text),
    }
}

/// Null if it is missing or empty.
fn or_null(text: &Option<Xml>) -> sys::Text {
    text.as_ref().filter(|text| !text.0.is_empty()).map_or(std::ptr::null(), Xml::pointer)
}

/// # Safety
/// `text` is null, or ends in NUL.
#[allow(unsafe_code)]
unsafe fn string(text: sys::Text) -> Value {
    // SAFETY: the caller's promise.
    unsafe { c_text(text) }.map(characters).into()
}

/// # Safety
/// As for [`string`], and libxml2 has allocated the text for the caller.
#[allow(unsafe_code)]
unsafe fn take_string(text: sys::Text) -> Value {
    // SAFETY: the caller's promise.
    unsafe {
        let value = string(text);
        sys::free(text.cast_mut().cast());
        value
    }
}
