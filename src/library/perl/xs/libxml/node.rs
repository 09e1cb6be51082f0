//! Libxml2's nodes, as pointers that can be followed.
//!
//! Invariant: a [`Node`] or a [`Namespace`] is kept only while its [document](super::tree::Document) is, and none is
//! kept across a sweep, but in a proxy. Every kind of node starts with the same fields, and the others are reached only
//! after its kind has been checked.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Deref;
use std::ptr::NonNull;

use super::super::interface::foreign::c_text;
use super::sys::{Pointer, Text};

pub const ELEMENT: c_int = 1;
pub const ATTRIBUTE: c_int = 2;
pub const TEXT: c_int = 3;
pub const CDATA: c_int = 4;
pub const REFERENCE: c_int = 5;
pub const INSTRUCTION: c_int = 7;
pub const COMMENT: c_int = 8;
pub const DOCUMENT: c_int = 9;
pub const FRAGMENT: c_int = 11;
pub const HTML_DOCUMENT: c_int = 13;
pub const DTD: c_int = 14;
pub const ENTITY_DECLARATION: c_int = 17;
pub const NAMESPACE: c_int = 18;
pub const INCLUSION_START: c_int = 19;
pub const INCLUSION_END: c_int = 20;

pub type Link = Cell<Option<Node>>;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(NonNull<Common>);

#[repr(C)]
pub struct Common {
    /// A weak reference to its proxy, if it has one.
    pub proxy: Cell<Pointer>,
    pub kind: c_int,
    pub name: Cell<Text>,
    pub first: Link,
    pub last: Link,
    pub parent: Link,
    pub next: Link,
    pub previous: Link,
    pub document: Link,
}

/// What elements, text and the like have.
#[repr(C)]
pub struct Ordinary {
    common: Common,
    pub namespace: Cell<Option<Namespace>>,
    pub content: Cell<Text>,
    pub attributes: Link,
    pub declarations: Cell<Option<Namespace>>,
}

#[repr(C)]
pub struct DocumentFields {
    common: Common,
    pub compression: Cell<c_int>,
    pub standalone: Cell<c_int>,
    pub internal_subset: Link,
    pub external_subset: Link,
    old_namespaces: Pointer,
    pub version: Cell<Text>,
    pub encoding: Cell<Text>,
    tables: [Pointer; 2],
    pub url: Cell<Text>,
}

#[repr(C)]
pub struct DtdFields {
    common: Common,
    tables: [Pointer; 4],
    pub public: Cell<Text>,
    pub system: Cell<Text>,
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Namespace(NonNull<NamespaceFields>);

#[repr(C)]
pub struct NamespaceFields {
    pub next: Cell<Option<Namespace>>,
    kind: c_int,
    pub uri: Cell<Text>,
    pub prefix: Cell<Text>,
}

impl Deref for Node {
    type Target = Common;

    fn deref(&self) -> &Common {
        // SAFETY: by the module's invariant the node is live.
        unsafe { self.0.as_ref() }
    }
}

impl Deref for Namespace {
    type Target = NamespaceFields;

    fn deref(&self) -> &NamespaceFields {
        // SAFETY: by the module's invariant the namespace is live.
        unsafe { self.0.as_ref() }
    }
}

pub fn bytes(text: &Cell<Text>) -> Option<&[u8]> {
    // SAFETY: this is a field of something live, so it is null or ends in NUL. Callers copy or compare it at once.
    unsafe { c_text(text.get()) }
}

pub fn chain(first: Option<Node>) -> impl Iterator<Item = Node> {
    std::iter::successors(first, |node| node.next.get())
}

impl Node {
    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    fn view<T>(&self, is_one: bool) -> Option<&T> {
        // SAFETY: the callers below have checked that the node's kind has these fields.
        is_one.then(|| unsafe { self.0.cast().as_ref() })
    }

    pub fn ordinary(&self) -> Option<&Ordinary> {
        self.view(matches!(self.kind, ELEMENT | TEXT..=COMMENT | FRAGMENT | INCLUSION_START | INCLUSION_END))
    }

    pub fn element(&self) -> Option<&Ordinary> {
        self.view(matches!(self.kind, ELEMENT | INCLUSION_START))
    }

    pub fn as_document(&self) -> Option<&DocumentFields> {
        self.view(matches!(self.kind, DOCUMENT | HTML_DOCUMENT))
    }

    pub fn as_dtd(&self) -> Option<&DtdFields> {
        self.view(self.kind == DTD)
    }

    /// XPath and the reader pass namespaces off as nodes. Their kind is in the same place.
    pub fn as_namespace(self) -> Option<Namespace> {
        // SAFETY: both structures have the kind as their second word.
        (unsafe { self.0.cast::<NamespaceFields>().as_ref() }.kind == NAMESPACE).then(|| Namespace(self.0.cast()))
    }

    /// That of an element or an attribute, which have it in the same place.
    pub fn namespace(&self) -> Option<&Cell<Option<Namespace>>> {
        #[repr(C)]
        struct Named(Common, Cell<Option<Namespace>>);
        self.view::<Named>(matches!(self.kind, ELEMENT | ATTRIBUTE | INCLUSION_START | INCLUSION_END))
            .map(|named| &named.1)
    }

    pub fn uri(&self) -> Option<Vec<u8>> {
        self.namespace()?.get().and_then(|namespace| bytes(&namespace.uri).map(<[u8]>::to_vec))
    }

    pub fn attributes(self) -> impl Iterator<Item = Node> {
        chain(self.element().and_then(|element| element.attributes.get()))
    }

    pub fn declarations(self) -> impl Iterator<Item = Namespace> {
        std::iter::successors(self.element().and_then(|element| element.declarations.get()), |namespace| {
            namespace.next.get()
        })
    }

    pub fn ancestors(self) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(self), |node| node.parent.get())
    }

    /// The node and all below it, with their attributes. What a reference or a DTD holds is left out.
    pub fn subtree(self) -> impl Iterator<Item = Node> {
        let after = move |node: &Node| {
            let child = if matches!(node.kind, ATTRIBUTE | REFERENCE | DTD) { None } else { node.first.get() };
            child.or_else(|| node.ancestors().take_while(|above| *above != self).find_map(|above| above.next.get()))
        };
        std::iter::successors(Some(self), after).flat_map(|node| std::iter::once(node).chain(node.attributes()))
    }
}
