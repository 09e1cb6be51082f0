//! Turns nodes into text.
#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use super::super::interface::foreign::c_slice;
use super::super::interface::*;
use super::input::guarded;
use super::sys::*;
use super::tree::{NodeArgument, Walk, check_depth};
use super::{Xml, string, take_string};

pub static SUBS: &[Native] = subs![serialize_node, serialize_document, canonicalize];

/// Runs `write` with `$XML::LibXML::setTagCompression` in force.
fn writing<T>(host: &mut dyn Host, write: impl FnOnce() -> T) -> Flow<T> {
    let spells_out_empty_tags = convert::plain_truth(&variable(host, "XML::LibXML::setTagCompression")?);
    // SAFETY: this is the thread's own setting.
    unsafe { *__xmlSaveNoEmptyTags() = spells_out_empty_tags.into() };
    guarded(host, write)
}

fn serialize_node(host: &mut dyn Host, held: NodeArgument, indents: i32) -> Flow<Value> {
    // SAFETY: the node and its document are live, and the buffer is copied before it is freed.
    writing(host, || unsafe {
        let buffer = xmlBufferCreate();
        xmlNodeDump(buffer, held.document().root, held.node, 0, (indents > 0).into());
        let text = string(xmlBufferContent(buffer));
        xmlBufferFree(buffer);
        text
    })
}

/// Gives bytes in the document's own encoding.
fn serialize_document(host: &mut dyn Host, held: NodeArgument, indents: i32, is_html: bool) -> Flow<Option<Value>> {
    let (root, mut bytes, mut length) = (held.document().root, null_mut(), 0);
    // SAFETY: the document is live, and the result is copied before it is freed.
    writing(host, || unsafe {
        if is_html {
            htmlDocDumpMemory(root, &raw mut bytes, &raw mut length);
        } else {
            xmlDocDumpFormatMemory(root, &raw mut bytes, &raw mut length, (indents > 0).into());
        }
        let text = (!bytes.is_null()).then(|| c_slice(bytes, length).into());
        free(bytes.cast());
        text
    })
}

/// Writes the whole document, or the nodes that an XPath selects. `prefixes` are those that exclusive mode includes.
fn canonicalize(
    host: &mut dyn Host,
    held: NodeArgument,
    path: Option<Xml>,
    scope: Hash,
    mode: i32,
    keeps_comments: bool,
    prefixes: Rest,
) -> Flow<Value> {
    let prefixes = prefixes.0.iter().map(|prefix| Xml::from_value(host, prefix)).collect::<Flow<Vec<_>>>()?;
    let list: Vec<Text> = prefixes.iter().map(Xml::pointer).chain([null()]).collect();
    let walk = Walk::of(held.document());
    check_depth(host, walk.document().root)?;
    let selection = path.map(|path| super::xpath::select(host, &held, &path, scope)).transpose()?;
    let nodes = selection.as_ref().map_or(null_mut(), |selection| selection.nodes());
    if selection.is_some() && nodes.is_null() {
        fail!(host, "cannot canonize empty nodeset!");
    }
    let mut text = null();
    // SAFETY: the document and the selection are live, the list ends with null, and the result is ours.
    guarded(host, || unsafe {
        xmlC14NDocDumpMemory(walk.document().root, nodes, mode, list.as_ptr(), keeps_comments.into(), &raw mut text);
        take_string(text)
    })
}
