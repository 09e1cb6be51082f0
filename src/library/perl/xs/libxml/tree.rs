//! Who owns the nodes. A program holds a node through its one *proxy*, which keeps the node's document alive.
//!
//! Invariant: every node is either in its document's tree, or under one of that document's *orphans*. It refers to no
//! namespace outside its own ancestors and the document's spares. Nodes are freed only with the document, or by a sweep
//! of the orphans that have no proxy anywhere in them.
#![allow(unsafe_code)]

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::HashSet;

use super::super::interface::*;
use super::node::*;
use super::sys::*;
use crate::value::WeakReference;

/// Whether a program can see a document.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DocumentKind {
    Real,
    /// It only holds nodes that belong to no document.
    Placeholder,
}

pub struct Document {
    pub root: Node,
    /// It only stands in for the document that nodes made without one lack.
    pub is_placeholder: bool,
    pub orphans: RefCell<HashSet<Node>>,
    pub spares: RefCell<Vec<Namespace>>,
    /// Libxml2 is rearranging it, so callbacks may not use its nodes at all.
    pub is_sealed: Cell<bool>,
    sweep_at: Cell<usize>,
    /// How many calls into libxml2 are walking it. Meanwhile, no node is freed or leaves it.
    walkers: Cell<usize>,
}

impl Document {
    /// # Safety
    /// `root` is a document that nothing else owns.
    pub unsafe fn own(root: Node, kind: DocumentKind) -> Rc<Document> {
        let is_placeholder = kind == DocumentKind::Placeholder;
        let (orphans, spares, is_sealed, sweep_at, walkers) = Default::default();
        Rc::new(Document { root, is_placeholder, orphans, spares, is_sealed, sweep_at, walkers })
    }

    pub fn create(host: &mut dyn Host, kind: DocumentKind) -> Flow<Rc<Document>> {
        // SAFETY: the document is new.
        allocated(host, unsafe { xmlNewDoc(c"1.0".as_ptr()) }).map(|root| unsafe { Document::own(root, kind) })
    }

    pub fn is_walked(&self) -> bool {
        self.walkers.get() > 0
    }

    /// Takes in a node that has just been made for it.
    pub fn adopt_orphan(self: &Rc<Document>, host: &mut dyn Host, node: Option<Node>) -> Flow<Value> {
        let node = allocated(host, node)?;
        self.orphans.borrow_mut().insert(node);
        let value = wrap(host, node, self);
        self.sweep();
        Ok(value)
    }

    /// A DTD is kept, since references may point into it.
    pub fn sweep(&self) {
        let mut orphans = self.orphans.borrow_mut();
        if orphans.len() < self.sweep_at.get() + 64 || self.is_walked() {
            return;
        }
        let is_unused = |orphan: &Node| orphan.kind != DTD && orphan.subtree().all(|node| node.proxy.get().is_null());
        // SAFETY: nothing refers to these.
        orphans.extract_if(is_unused).for_each(|orphan| unsafe { xmlFreeNode(orphan) });
        self.sweep_at.set(2 * orphans.len());
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        let (dtds, others): (Vec<_>, Vec<_>) = self.orphans.take().into_iter().partition(|orphan| orphan.kind == DTD);
        // SAFETY: no proxy is left. Orphans go first, since freeing one looks at its document.
        unsafe {
            others.into_iter().chain(dtds).for_each(|orphan| xmlFreeNode(orphan));
            xmlFreeDoc(self.root);
            self.spares.take().into_iter().for_each(|spare| xmlFreeNs(spare));
        }
    }
}

/// Marks a document as being walked, for as long as it lives.
pub struct Walk(Rc<Document>);

impl Walk {
    pub fn of(document: Rc<Document>) -> Walk {
        document.walkers.update(|walkers| walkers + 1);
        Walk(document)
    }

    pub fn document(&self) -> &Rc<Document> {
        &self.0
    }
}

impl Drop for Walk {
    fn drop(&mut self) {
        self.0.walkers.update(|walkers| walkers - 1);
    }
}

pub struct Proxy {
    pub node: Node,
    document: RefCell<Rc<Document>>,
    /// What the node points back to.
    link: OnceCell<Box<Option<WeakReference>>>,
}

/// A node, as an argument.
#[derive(Clone)]
pub struct NodeArgument(Object<Proxy>);

impl std::ops::Deref for NodeArgument {
    type Target = Proxy;

    fn deref(&self) -> &Proxy {
        &self.0
    }
}

impl FromValue for NodeArgument {
    fn from_value(host: &mut dyn Host, value: &Value) -> Flow<NodeArgument> {
        match Object::<Proxy>::of(value) {
            Some(proxy) if !proxy.document.borrow().is_sealed.get() => Ok(NodeArgument(proxy)),
            Some(_) => fail!(host, "XML::LibXML cannot use a document from a callback of its own XInclude processing"),
            None => fail!(host, "XML::LibXML: the argument is not a node"),
        }
    }
}

impl Proxy {
    pub fn document(&self) -> Rc<Document> {
        self.document.borrow().clone()
    }

    fn of(node: Node) -> Option<Object<Proxy>> {
        // SAFETY: the pointer is null, or to the link of a proxy, which clears it when it goes.
        let link = unsafe { node.proxy.get().cast::<Option<WeakReference>>().as_ref() }?;
        Object::of(&link.as_ref()?.upgrade()?)
    }

    /// Tells the proxy of a node, if it has one, that the node is now in `document`.
    pub fn rehome(node: Node, document: &Rc<Document>) {
        Proxy::of(node).inspect(|proxy| drop(proxy.document.replace(document.clone())));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if self.link.get().is_some_and(|link| std::ptr::addr_eq(&raw const **link, self.node.proxy.get())) {
            self.node.proxy.set(std::ptr::null_mut());
        }
    }
}

/// Libxml2 copies, validates and canonicalizes by recursion.
pub fn check_depth(host: &mut dyn Host, top: Node) -> Flow<()> {
    const DEEPEST: usize = 2_000;
    let mut path = Vec::new();
    for node in top.subtree().filter(|node| node.kind == ELEMENT) {
        while path.pop_if(|above| node.parent.get() != Some(*above)).is_some() {}
        path.push(node);
        if path.len() > DEEPEST {
            fail!(host, "XML::LibXML cannot do that to elements that nest more than {DEEPEST} deep");
        }
    }
    Ok(())
}

pub fn allocated<T>(host: &mut dyn Host, made: Option<T>) -> Flow<T> {
    made.ok_or_else(|| errors::error(host, "XML::LibXML could not make the node"))
}

const CLASSES: [&str; 19] = [
    "Node",
    "Element",
    "Attr",
    "Text",
    "CDATASection",
    "Node",
    "Node",
    "PI",
    "Comment",
    "Document",
    "Node",
    "DocumentFragment",
    "Node",
    "Document",
    "Dtd",
    "Node",
    "Node",
    "Node",
    "Namespace",
];

/// The name of each kind's class, so that it is put together only once.
#[derive(Default)]
struct ClassNames([Option<Str>; CLASSES.len()]);

fn object(host: &mut dyn Host, kind: i32, content: Value) -> Value {
    let kind = Some(kind as usize).filter(|kind| *kind < CLASSES.len()).unwrap_or(0);
    let class = host.extension::<ClassNames>().0[kind]
        .get_or_insert_with(|| format!("XML::LibXML::{}", CLASSES[kind]).into())
        .clone();
    blessed(host, Value::ScalarRef(Scalar::holding(content)), class)
}

/// A new Perl object for a node of `document`.
pub fn wrap(host: &mut dyn Host, node: Node, document: &Rc<Document>) -> Value {
    if let Some(namespace) = node.as_namespace() {
        return wrap_namespace(host, namespace);
    }
    let proxy = Proxy::of(node).unwrap_or_else(|| {
        let proxy = Object::new(Proxy { node, document: document.clone().into(), link: OnceCell::new() });
        let link = proxy.link.get_or_init(|| Box::new(WeakReference::to(&proxy.clone().into())));
        node.proxy.set((&raw const **link).cast_mut().cast());
        proxy
    });
    object(host, node.kind, proxy.into())
}

/// A program gets only a copy of a namespace: its URI and its prefix.
pub fn wrap_namespace(host: &mut dyn Host, namespace: Namespace) -> Value {
    let parts = [&namespace.uri, &namespace.prefix].map(|part| bytes(part).map(characters).into());
    object(host, NAMESPACE, Array::holding(parts.into()).into())
}
