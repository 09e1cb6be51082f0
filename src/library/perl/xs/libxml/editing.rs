//! Makes, moves and changes nodes, and keeps the [invariant](super::tree) as it does. Adjacent text is never merged.
#![allow(unsafe_code)]

use super::super::interface::foreign::with_callbacks;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use super::super::interface::*;
use super::node::*;
use super::reading::attribute_named;
use super::sys::*;
use super::tree::{Document, DocumentKind, NodeArgument, Proxy, allocated, check_depth, wrap};
use super::{Xml, content_for, or_null};

pub static SUBS: &[Native] = subs![
    new_document, create, create_dtd, copy, insert, unlink as "remove", adopt, set_subset, set_name, set_content,
    append_content, set_attribute,
    declare, set_namespace, redeclare,
];

pub fn check_idle(host: &mut dyn Host, document: &Document) -> Flow<()> {
    if document.is_walked() {
        fail!(host, "XML::LibXML cannot do that to a document from a callback that is reading it");
    }
    Ok(())
}

/// What is inside a DTD is also in its tables, so it has to stay as it is.
fn check_changeable(host: &mut dyn Host, node: Node) -> Flow<()> {
    if node.ancestors().skip(1).any(|above| matches!(above.kind, DTD | ENTITY_DECLARATION))
        || (15..=17).contains(&node.kind)
    {
        fail!(host, "perlite does not support changing the declarations in a DTD in XML::LibXML");
    }
    Ok(())
}

fn new_document(host: &mut dyn Host) -> Flow<Value> {
    Document::create(host, DocumentKind::Real).map(|document| wrap(host, document.root, &document))
}

fn home(host: &mut dyn Host, neighbour: Option<NodeArgument>) -> Flow<Rc<Document>> {
    neighbour.map_or_else(|| Document::create(host, DocumentKind::Placeholder), |neighbour| Ok(neighbour.document()))
}

/// Makes a node in the document of `neighbour`, or in none.
fn create(
    host: &mut dyn Host,
    neighbour: Option<NodeArgument>,
    kind: i32,
    name: Xml,
    content: Option<Value>,
) -> Flow<Value> {
    let document = home(host, neighbour)?;
    let content = content.map(|content| content_for(host, document.root, &content)).transpose()?;
    let (root, text) = (document.root, content.as_ref().map_or(null(), Xml::pointer));
    // SAFETY: the document is live, and each string is null or ends in NUL.
    let node = unsafe {
        match kind {
            ELEMENT => xmlNewDocNode(root, null_mut(), name.pointer(), null()),
            ATTRIBUTE => {
                xmlNewDocProp(root, name.pointer(), null()).inspect(|attribute| set_value(*attribute, text, root))
            }
            TEXT => xmlNewDocText(root, text),
            CDATA => xmlNewCDataBlock(
                root,
                text,
                content.as_ref().map_or(0, |content| content.0.count_bytes().min(i32::MAX as usize) as i32),
            ),
            REFERENCE => xmlNewReference(root, name.pointer()),
            INSTRUCTION => xmlNewDocPI(root, name.pointer(), text),
            COMMENT => xmlNewDocComment(root, text),
            _ => xmlNewDocFragment(root),
        }
    };
    document.adopt_orphan(host, node)
}

/// Takes in a DTD that belongs to no document.
pub fn adopt_orphan_dtd(host: &mut dyn Host, neighbour: Option<NodeArgument>, dtd: Option<Node>) -> Flow<Value> {
    let document = home(host, neighbour)?;
    // SAFETY: both are live.
    dtd.inspect(|dtd| unsafe { xmlSetTreeDoc(*dtd, document.root) });
    document.adopt_orphan(host, dtd)
}

fn create_dtd(
    host: &mut dyn Host,
    neighbour: NodeArgument,
    name: Xml,
    public: Option<Xml>,
    system: Option<Xml>,
) -> Flow<Value> {
    // SAFETY: each string is null, or ends in NUL.
    adopt_orphan_dtd(host, Some(neighbour), unsafe {
        xmlNewDtd(None, name.pointer(), or_null(&public), or_null(&system))
    })
}

/// Whether a copy of a node has the node's descendants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Shallow,
    Deep,
}

impl Depth {
    pub fn deep_if(is_deep: bool) -> Depth {
        if is_deep { Depth::Deep } else { Depth::Shallow }
    }
}

/// Copies a node of any document into that of `neighbour`. A document's copy is a new one.
pub fn copy_node(host: &mut dyn Host, node: Node, neighbour: Option<NodeArgument>, depth: Depth) -> Flow<Value> {
    let is_deep = depth == Depth::Deep;
    const WITH_ATTRIBUTES: i32 = 2;
    if is_deep {
        check_depth(host, node)?;
    }
    // SAFETY: the node and the document are live, and each copy is new.
    unsafe {
        match node.kind {
            DOCUMENT | HTML_DOCUMENT => {
                let document = Document::own(
                    with_callbacks(host, || xmlCopyDoc(node, is_deep.into())).and_then(|copy| allocated(host, copy))?,
                    DocumentKind::Real,
                );
                Ok(wrap(host, document.root, &document))
            }
            DTD => adopt_orphan_dtd(host, neighbour, xmlCopyDtd(node)),
            15..=17 => Ok(Value::Undef),
            ATTRIBUTE => {
                let document = home(host, neighbour)?;
                let (copy, value) = (xmlNewDocProp(document.root, node.name.get(), null()), xmlNodeGetContent(node));
                copy.inspect(|copy| set_value(*copy, value, document.root));
                free(value.cast_mut().cast());
                copy.as_ref().and_then(Node::namespace).zip(node.namespace()).inspect(|(new, old)| new.set(old.get()));
                copy.inspect(|copy| reconcile(*copy, &document));
                document.adopt_orphan(host, copy)
            }
            _ => {
                let document = home(host, neighbour)?;
                let copy = with_callbacks(host, || {
                    xmlDocCopyNode(node, document.root, if is_deep { 1 } else { WITH_ATTRIBUTES })
                })?;
                document.adopt_orphan(host, copy)
            }
        }
    }
}

fn copy(host: &mut dyn Host, held: NodeArgument, neighbour: NodeArgument, is_deep: bool) -> Flow<Value> {
    copy_node(host, held.node, Some(neighbour), Depth::deep_if(is_deep))
}

/// The link that points to the first of `node` and its siblings.
fn head(parent: &Node, node: Node) -> &Link {
    match parent.element() {
        Some(element) if node.kind == ATTRIBUTE => &element.attributes,
        _ => &parent.first,
    }
}

fn forget_id(attribute: Node, root: Node) {
    if attribute.kind == ATTRIBUTE {
        // SAFETY: both are live. It does nothing to an attribute that is no ID.
        unsafe { xmlRemoveID(root, attribute) };
    }
}

fn note_id(attribute: Node, root: Node) {
    // SAFETY: both are live, and the table copies the value.
    unsafe {
        if attribute.kind == ATTRIBUTE
            && attribute.parent.get().is_some()
            && xmlIsID(root, attribute.parent.get(), attribute) != 0
        {
            let value = xmlNodeGetContent(attribute);
            xmlAddID(null_mut(), root, value, attribute);
            free(value.cast_mut().cast());
        }
    }
}

/// Takes a node out of its tree, its document's orphans, or the place of a subset. The caller gives it a new place.
fn detach(node: Node, document: &Document) {
    node.subtree().for_each(|inner| forget_id(inner, document.root));
    document.orphans.borrow_mut().remove(&node);
    for subset in
        document.root.as_document().into_iter().flat_map(|fields| [&fields.internal_subset, &fields.external_subset])
    {
        subset.update(|dtd| dtd.filter(|dtd| *dtd != node));
    }
    let (previous, next) = (node.previous.take(), node.next.take());
    previous.inspect(|previous| previous.next.set(next));
    next.inspect(|next| next.previous.set(previous));
    if let Some(parent) = node.parent.take() {
        head(&parent, node).update(|first| if first == Some(node) { next } else { first });
        parent.last.update(|last| if last == Some(node) { previous } else { last });
    }
}

fn is_same(left: Namespace, right: Namespace) -> bool {
    bytes(&left.uri) == bytes(&right.uri)
}

/// Makes each name in a subtree refer to a declaration that is in scope, adding any that is missing.
fn reconcile(top: Node, document: &Document) {
    for node in top.subtree() {
        let Some((field, used)) = node.namespace().and_then(|field| Some((field, field.get()?))) else { continue };
        let element = if node.kind == ATTRIBUTE { node.parent.get() } else { Some(node) };
        // SAFETY: the nodes and the namespace are live, and a new namespace copies its strings.
        let found = unsafe {
            let in_scope = element.and_then(|element| xmlSearchNs(document.root, element, used.prefix.get()));
            let declare_on = |element| xmlNewNs(element, used.uri.get(), used.prefix.get());
            let outermost = if in_scope.is_none() && top.kind == ELEMENT && !used.prefix.get().is_null() {
                Some(top)
            } else {
                element
            };
            let spare = || {
                let mut spares = document.spares.borrow_mut();
                let known = spares
                    .iter()
                    .copied()
                    .find(|spare| is_same(*spare, used) && bytes(&spare.prefix) == bytes(&used.prefix));
                known.or_else(|| declare_on(None).inspect(|spare| spares.push(*spare)))
            };
            in_scope
                .filter(|found| is_same(*found, used))
                .or_else(|| outermost.and_then(|element| declare_on(Some(element))))
                .or_else(spare)
        };
        field.set(found);
    }
}

/// Makes spares of the declarations on an element that its new ancestors repeat.
fn drop_repeated_declarations(element: Node, parent: Node, document: &Document) {
    let is_repeated = |own: &Namespace| {
        // SAFETY: the nodes and the namespace are live.
        unsafe { xmlSearchNs(document.root, parent, own.prefix.get()) }.is_some_and(|outer| is_same(outer, *own))
    };
    element
        .declarations()
        .filter(is_repeated)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|own| retire(element, own, document));
}

fn retire(element: Node, namespace: Namespace, document: &Document) {
    let Some(fields) = element.element() else { return };
    match element.declarations().find(|other| other.next.get() == Some(namespace)) {
        Some(before) => before.next.set(namespace.next.take()),
        None => fields.declarations.set(namespace.next.take()),
    }
    document.spares.borrow_mut().push(namespace);
}

/// Detaches a node, and makes it one of `target`'s. The old document is given back, since names still refer into it.
fn take(host: &mut dyn Host, held: &NodeArgument, target: &Rc<Document>) -> Flow<Rc<Document>> {
    let (node, source) = (held.node, held.document());
    check_changeable(host, node)?;
    if node.as_document().is_some() || node.kind == DTD && !Rc::ptr_eq(&source, target) {
        fail!(host, "HIERARCHY_REQUEST_ERR\n");
    }
    if !Rc::ptr_eq(&source, target) {
        check_idle(host, &source)?;
    }
    detach(node, &source);
    if !Rc::ptr_eq(&source, target) {
        let texts = |inner: Node| {
            std::iter::once(inner).chain(chain(if inner.kind == ATTRIBUTE { inner.first.get() } else { None }))
        };
        for inner in node.subtree().flat_map(texts) {
            if inner.kind == REFERENCE
                && let Some(reference) = inner.ordinary()
            {
                [&inner.first, &inner.last].into_iter().for_each(|entity| entity.set(None));
                reference.content.set(null());
            }
            inner.document.set(Some(target.root));
            Proxy::rehome(inner, target);
        }
    }
    Ok(source)
}

fn adopt(host: &mut dyn Host, held: NodeArgument, neighbour: NodeArgument) -> Flow<()> {
    let document = neighbour.document();
    let _source = take(host, &held, &document)?;
    reconcile(held.node, &document);
    document.orphans.borrow_mut().insert(held.node);
    document.sweep();
    Ok(())
}

fn unlink(host: &mut dyn Host, held: NodeArgument) -> Flow<()> {
    if held.node.as_document().is_some() { Ok(()) } else { adopt(host, held.clone(), held) }
}

/// Puts a node among the children or the attributes of `parent`: before another of them, or last.
fn insert(host: &mut dyn Host, parent: NodeArgument, held: NodeArgument, before: Option<NodeArgument>) -> Flow<()> {
    let (above, node, before, document) = (parent.node, held.node, before.map(|before| before.node), parent.document());
    let fits = match node.kind {
        ATTRIBUTE => above.kind == ELEMENT,
        DTD => above.as_document().is_some_and(|fields| fields.internal_subset.get().is_none_or(|dtd| dtd == node)),
        FRAGMENT => false,
        _ => matches!(above.kind, ELEMENT | FRAGMENT | DOCUMENT | HTML_DOCUMENT),
    };
    let is_sibling = |before: Node| {
        before != node && before.parent.get() == Some(above) && (before.kind == ATTRIBUTE) == (node.kind == ATTRIBUTE)
    };
    if !fits
        || node.first.get().is_some() && above.ancestors().any(|ancestor| ancestor == node)
        || above == node
        || !before.is_none_or(is_sibling)
    {
        fail!(host, "HIERARCHY_REQUEST_ERR\n");
    }
    check_changeable(host, above)?;
    let _source = take(host, &held, &document)?;
    link(above, node, before);
    drop_repeated_declarations(node, above, &document);
    reconcile(node, &document);
    node.subtree().for_each(|inner| note_id(inner, document.root));
    if node.kind == DTD
        && let Some(fields) = above.as_document()
    {
        fields.internal_subset.set(Some(node));
    }
    Ok(())
}

fn link(parent: Node, node: Node, before: Option<Node>) {
    let last = || if node.kind == ATTRIBUTE { parent.attributes().last() } else { parent.last.replace(Some(node)) };
    let previous = before.map_or_else(last, |before| before.previous.replace(Some(node)));
    previous.as_ref().map_or(head(&parent, node), |previous| &previous.next).set(Some(node));
    node.parent.set(Some(parent));
    node.previous.set(previous);
    node.next.set(before);
}

/// Makes a DTD the external subset of a document that has none.
fn set_subset(host: &mut dyn Host, held: NodeArgument, dtd: NodeArgument) -> Flow<()> {
    let Some(fields) =
        held.node.as_document().filter(|fields| fields.external_subset.get().is_none() && dtd.node.kind == DTD)
    else {
        fail!(host, "HIERARCHY_REQUEST_ERR\n");
    };
    take(host, &dtd, &held.document())?;
    fields.external_subset.set(Some(dtd.node));
    Ok(())
}

fn set_name(host: &mut dyn Host, held: NodeArgument, name: Xml) -> Flow<()> {
    check_changeable(host, held.node)?;
    check_idle(host, &held.document())?;
    // SAFETY: the node is live. A kind whose name is fixed is left alone.
    unsafe { xmlNodeSetName(held.node, name.pointer()) };
    Ok(())
}

/// # Safety
/// `value` is null, or ends in NUL.
unsafe fn set_value(attribute: Node, value: Text, root: Node) {
    forget_id(attribute, root);
    // SAFETY: the caller's promise. The text inside an attribute has no proxy.
    unsafe {
        xmlFreeNodeList(attribute.first.take());
        attribute.last.set(None);
        xmlNewDocText(root, if value.is_null() { c"".as_ptr() } else { value })
            .inspect(|text| link(attribute, *text, None));
    }
    note_id(attribute, root);
}

fn set_content(host: &mut dyn Host, held: NodeArgument, content: Value) -> Flow<()> {
    let content = content_for(host, held.document().root, &content)?;
    check_changeable(host, held.node)?;
    // SAFETY: the node is live, and these kinds have no children to free.
    unsafe {
        match held.node.kind {
            ATTRIBUTE => set_value(held.node, content.pointer(), held.document().root),
            TEXT | CDATA | INSTRUCTION | COMMENT => xmlNodeSetContent(held.node, content.pointer()),
            _ => {}
        }
    }
    Ok(())
}

fn append_content(host: &mut dyn Host, held: NodeArgument, content: Value) -> Flow<()> {
    let content = content_for(host, held.document().root, &content)?;
    check_changeable(host, held.node)?;
    if matches!(held.node.kind, TEXT | CDATA | INSTRUCTION | COMMENT) {
        // SAFETY: the node is live, and only its own text grows.
        unsafe { xmlNodeAddContent(held.node, content.pointer()) };
    }
    Ok(())
}

/// Sets an attribute that is in no namespace.
fn set_attribute(host: &mut dyn Host, held: NodeArgument, name: Xml, value: Option<Value>) -> Flow<()> {
    let value = value.map(|value| content_for(host, held.document().root, &value)).transpose()?;
    let (element, root) = (held.node, held.document().root);
    check_changeable(host, element)?;
    // SAFETY: the document is live, and the strings end in NUL.
    unsafe {
        let create =
            || xmlNewDocProp(root, name.pointer(), null()).inspect(|attribute| link(element, *attribute, None));
        let attribute =
            (element.kind == ELEMENT).then(|| attribute_named(element, &name, None).or_else(create)).flatten();
        set_value(allocated(host, attribute)?, or_null(&value), root);
    }
    Ok(())
}

/// Fails if the element declares that prefix already.
fn declare(host: &mut dyn Host, held: NodeArgument, uri: Xml, prefix: Option<Xml>) -> Flow<bool> {
    check_changeable(host, held.node)?;
    // SAFETY: the element is live, and the strings are copied.
    Ok(held.node.kind == ELEMENT && unsafe { xmlNewNs(Some(held.node), uri.pointer(), or_null(&prefix)) }.is_some())
}

/// Puts a name in a namespace, which is declared if need be, or without a URI in none.
fn set_namespace(host: &mut dyn Host, held: NodeArgument, uri: Option<Xml>, prefix: Option<Xml>) -> Flow<()> {
    let (node, document) = (held.node, held.document());
    check_changeable(host, node)?;
    let Some(field) = node.namespace() else { return Ok(()) };
    // SAFETY: the strings are copied. The model is freed only once the name refers to something else.
    unsafe {
        let is_xml = prefix.as_ref().is_some_and(|prefix| prefix.0.to_bytes() == b"xml");
        let model =
            (!or_null(&uri).is_null() && !is_xml).then(|| xmlNewNs(None, or_null(&uri), or_null(&prefix))).flatten();
        field.set(if is_xml { xmlSearchNs(document.root, node, c"xml".as_ptr()) } else { model });
        reconcile(node, &document);
        model.inspect(|model| xmlFreeNs(*model));
    }
    Ok(())
}

/// Changes a declaration of the element's. Without a URI it is removed, and the names that used it are in no namespace.
fn redeclare(
    host: &mut dyn Host,
    held: NodeArgument,
    old_prefix: Option<Xml>,
    uri: Option<Xml>,
    prefix: Option<Xml>,
) -> Flow<bool> {
    let (element, document) = (held.node, held.document());
    check_changeable(host, element)?;
    check_idle(host, &document)?;
    // SAFETY: both strings are null, or end in NUL.
    let is_it = |namespace: &Namespace| unsafe { xmlStrEqual(namespace.prefix.get(), or_null(&old_prefix)) } != 0;
    let Some(namespace) = element.declarations().find(is_it) else { return Ok(false) };
    if or_null(&uri).is_null() {
        element.subtree().for_each(|node| {
            node.namespace().into_iter().for_each(|field| field.update(|used| used.filter(|used| *used != namespace)))
        });
        retire(element, namespace, &document);
        return Ok(true);
    }
    for (field, new) in [(&namespace.uri, &uri), (&namespace.prefix, &prefix)] {
        // SAFETY: a namespace owns its strings, and nothing is reading them.
        unsafe { free(field.replace(xmlStrdup(or_null(new))).cast_mut().cast()) };
    }
    Ok(true)
}
