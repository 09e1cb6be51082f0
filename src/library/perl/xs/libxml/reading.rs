//! What a program can find out about a node.
#![allow(unsafe_code)]

use super::super::interface::*;
use super::node::*;
use super::sys::*;
use super::tree::{NodeArgument, wrap, wrap_namespace};
use super::{Xml, or_null, take_string};

pub static SUBS: &[Native] = subs![
    kind, key, name, qualified_name, prefix, uri, content, text, line, path, base, is_blank, parent, first,
    last as "last_child", next as "following", previous, children, attributes, declarations, document, subset,
    namespace_for_prefix, namespace_for_uri, attribute, attribute_value, element_with_id, is_id, is_name, property,
];

fn field(text: &std::cell::Cell<Text>) -> Option<Value> {
    bytes(text).map(characters)
}

fn kind(_: &mut dyn Host, held: NodeArgument) -> Flow<i32> {
    Ok(held.node.kind)
}

fn key(_: &mut dyn Host, held: NodeArgument) -> Flow<usize> {
    Ok(held.node.address())
}

fn name(_: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    Ok(field(&held.node.name))
}

fn qualified_name(_: &mut dyn Host, held: NodeArgument) -> Flow<Value> {
    let node = held.node;
    let namespace = node.namespace().and_then(|namespace| namespace.get());
    Ok(match (node.kind, namespace.as_ref().and_then(|namespace| bytes(&namespace.prefix))) {
        (TEXT, _) => "#text".into(),
        (CDATA, _) => "#cdata-section".into(),
        (COMMENT, _) => "#comment".into(),
        (DOCUMENT | HTML_DOCUMENT, _) => "#document".into(),
        (FRAGMENT, _) => "#document-fragment".into(),
        (_, Some(prefix)) => characters(&[prefix, b":", bytes(&node.name).unwrap_or_default()].concat()),
        _ => field(&node.name).into(),
    })
}

fn prefix(_: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    Ok(held.node.namespace().and_then(|namespace| field(&namespace.get()?.prefix)))
}

fn uri(_: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    Ok(held.node.uri().map(|uri| characters(&uri)))
}

/// The value of a node that has one.
fn content(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    #[repr(C)]
    struct Entity(Common, Text, Text);
    Ok(match held.node.kind {
        // SAFETY: an entity's declaration starts with these fields, and the second is its replacement text.
        ENTITY_DECLARATION => Some(unsafe { super::string((*(held.node.address() as *const Entity)).2) }),
        ATTRIBUTE | TEXT..=COMMENT => Some(text(host, held)?),
        _ => None,
    })
}

fn text(_: &mut dyn Host, held: NodeArgument) -> Flow<Value> {
    // SAFETY: the node is live, and the result is ours.
    let text = unsafe { take_string(xmlNodeGetContent(held.node)) };
    Ok(if text.is_defined() { text } else { "".into() })
}

/// Defines subs that are one call on a node.
macro_rules! queries {
    ($(fn $name:ident($node:ident, $root:pat_param $(, $parameter:ident: $kind:ty)*) -> $result:ty $body:block)*) => {$(
        fn $name(_: &mut dyn Host, held: NodeArgument $(, $parameter: $kind)*) -> Flow<$result> {
            let ($node, $root) = (held.node, held.document().root);
            // SAFETY: the node and its document are live, and each string ends in NUL.
            Ok(unsafe { $body })
        }
    )*};
}

queries! {
    fn line(node, _) -> i64 { xmlGetLineNo(node) }
    fn path(node, _) -> Value { take_string(xmlGetNodePath(node)) }
    fn base(node, root) -> Value { take_string(xmlNodeGetBase(root, node)) }
    fn is_blank(node, _) -> bool { xmlIsBlankNode(node) != 0 }
    fn is_id(node, root) -> i32 {
        let element = if node.kind == ATTRIBUTE { node.parent.get() } else { None };
        if element.is_some() { xmlIsID(root, element, node) } else { 0 }
    }
    fn attribute_value(node, _, name: Xml, uri: Option<Xml>) -> Value {
        let (name, uri) = (name.pointer(), or_null(&uri));
        take_string(if uri.is_null() { xmlGetNoNsProp(node, name) } else { xmlGetNsProp(node, name, uri) })
    }
}

fn is_name(_: &mut dyn Host, name: Xml) -> Flow<bool> {
    // SAFETY: the name ends in NUL.
    Ok(unsafe { xmlValidateName(name.pointer(), 0) } == 0)
}

fn found(host: &mut dyn Host, held: &NodeArgument, node: Option<Node>) -> Flow<Option<Value>> {
    Ok(node.map(|node| wrap(host, node, &held.document())))
}

fn all(host: &mut dyn Host, held: &NodeArgument, nodes: impl Iterator<Item = Node>) -> Flow<Vec<Value>> {
    let document = held.document();
    Ok(nodes.map(|node| wrap(host, node, &document)).collect())
}

/// The text inside an attribute is not offered, since setting the attribute frees it. Nor is a predefined entity, which
/// belongs to no document.
fn child(held: &NodeArgument, link: &Link) -> Option<Node> {
    link.get().filter(|child| held.node.kind != ATTRIBUTE && child.document.get() == Some(held.document().root))
}

fn parent(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    found(host, &held, held.node.parent.get())
}

fn first(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    found(host, &held, child(&held, &held.node.first))
}

fn last(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    found(host, &held, child(&held, &held.node.last))
}

fn next(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    found(host, &held, held.node.next.get())
}

fn previous(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    found(host, &held, held.node.previous.get())
}

fn children(host: &mut dyn Host, held: NodeArgument) -> Flow<Vec<Value>> {
    all(
        host,
        &held,
        chain(child(&held, &held.node.first)).take(if held.node.kind == REFERENCE { 1 } else { usize::MAX }),
    )
}

fn attributes(host: &mut dyn Host, held: NodeArgument) -> Flow<Vec<Value>> {
    all(host, &held, held.node.attributes())
}

pub fn attribute_named(element: Node, name: &Xml, uri: Option<&[u8]>) -> Option<Node> {
    element
        .attributes()
        .find(|attribute| bytes(&attribute.name) == Some(name.0.to_bytes()) && attribute.uri().as_deref() == uri)
}

fn attribute(host: &mut dyn Host, held: NodeArgument, name: Xml, uri: Option<Xml>) -> Flow<Option<Value>> {
    found(
        host,
        &held,
        attribute_named(held.node, &name, uri.as_ref().map(|uri| uri.0.to_bytes()).filter(|uri| !uri.is_empty())),
    )
}

fn declarations(host: &mut dyn Host, held: NodeArgument) -> Flow<Vec<Value>> {
    Ok(held.node.declarations().map(|namespace| wrap_namespace(host, namespace)).collect())
}

fn document(host: &mut dyn Host, held: NodeArgument) -> Flow<Option<Value>> {
    found(host, &held, Some(held.document()).filter(|document| !document.is_placeholder).map(|document| document.root))
}

fn subset(host: &mut dyn Host, held: NodeArgument, is_external: bool) -> Flow<Option<Value>> {
    let dtd = held
        .node
        .as_document()
        .and_then(|fields| if is_external { &fields.external_subset } else { &fields.internal_subset }.get());
    found(host, &held, dtd)
}

fn element_with_id(host: &mut dyn Host, held: NodeArgument, id: Xml) -> Flow<Option<Value>> {
    // SAFETY: the document is live, and its table of IDs holds only live attributes.
    let attribute = unsafe { xmlGetID(held.document().root, id.pointer()) };
    found(host, &held, attribute.and_then(|attribute| attribute.parent.get()))
}

fn namespace_for_prefix(host: &mut dyn Host, held: NodeArgument, prefix: Option<Xml>) -> Flow<Option<Value>> {
    // SAFETY: the node and its document are live.
    Ok(unsafe { xmlSearchNs(held.document().root, held.node, or_null(&prefix)) }
        .map(|namespace| wrap_namespace(host, namespace)))
}

fn namespace_for_uri(host: &mut dyn Host, held: NodeArgument, uri: Xml) -> Flow<Option<Value>> {
    // SAFETY: the node and its document are live.
    Ok(unsafe { xmlSearchNsByHref(held.document().root, held.node, uri.pointer()) }
        .map(|namespace| wrap_namespace(host, namespace)))
}

/// Gives a field of a document or a DTD, after setting it if there is a new value.
fn property(host: &mut dyn Host, held: NodeArgument, name: String, new: Rest) -> Flow<Option<Value>> {
    let text = new.0.first().filter(|new| new.is_defined()).map(|new| Xml::from_value(host, new)).transpose()?;
    let number = |field: &std::cell::Cell<i32>| {
        new.0.first().inspect(|new| field.set(convert::plain_number(new).clamped() as i32));
        Ok(Some(field.get().into()))
    };
    let string = match (name.as_str(), held.node.as_document(), held.node.as_dtd()) {
        ("compression", Some(document), _) => return number(&document.compression),
        ("standalone", Some(document), _) => return number(&document.standalone),
        ("version", Some(document), _) => &document.version,
        ("encoding", Some(document), _) => &document.encoding,
        ("url", Some(document), _) => &document.url,
        ("public", _, Some(dtd)) if new.0.is_empty() => &dtd.public,
        ("system", _, Some(dtd)) if new.0.is_empty() => &dtd.system,
        _ => fail!(host, "This node has no {name}"),
    };
    if !new.0.is_empty() {
        super::editing::check_idle(host, &held.document())?;
        // SAFETY: a document owns these strings, and nothing is reading them.
        unsafe { free(string.replace(xmlStrdup(or_null(&text))).cast_mut().cast()) };
    }
    Ok(field(string))
}
