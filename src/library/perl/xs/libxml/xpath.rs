//! Evaluates XPath, with the program's namespaces, functions and variables.
//!
//! A *scope* is the hash behind an `XPathContext`. Values cross as a class, such as `XML::LibXML::Number`, and
//! its data.
#![allow(unsafe_code)]

use super::node::{Namespace, bytes};
use std::cell::RefCell;
use std::ffi::c_int;
use std::ptr::{null, null_mut};

use super::super::interface::foreign::{c_slice, c_string, c_text, callback};
use super::super::interface::*;
use super::input::{ask, guarded};
use super::sys::*;
use super::tree::{NodeArgument, Walk, wrap};
use super::{Xml, string};

pub static SUBS: &[Native] = subs![evaluate, index_elements, is_path];

const NODE_SET: c_int = 1;
const BOOLEAN: c_int = 2;
const NUMBER: c_int = 3;

/// A context is slow to make, so those that are not in use are kept.
struct Context(*mut PathContext);

thread_local! {
    static IDLE: RefCell<Vec<Context>> = const { RefCell::new(Vec::new()) };
}

impl Context {
    fn take(host: &mut dyn Host) -> Flow<Context> {
        // SAFETY: a context needs no document.
        let context = IDLE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Context(unsafe { xmlXPathNewContext(None) }));
        if context.0.is_null() {
            fail!(host, "Out of memory during XPath evaluation");
        }
        Ok(context)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: nothing is using it.
        unsafe { xmlXPathFreeContext(self.0) };
    }
}

/// The result of an expression, with every document that its nodes may be in.
pub struct Selection {
    result: *mut PathObject,
    scope: Hash,
    walks: RefCell<Vec<Walk>>,
}

impl Drop for Selection {
    fn drop(&mut self) {
        // SAFETY: the result is ours or null, and its nodes are still live.
        unsafe { xmlXPathFreeObject(self.result) };
    }
}

impl Selection {
    pub fn nodes(&self) -> *mut NodeSet {
        // SAFETY: the result is live, or null.
        unsafe { self.result.as_ref() }
            .filter(|result| result.kind == NODE_SET)
            .map_or(null_mut(), |result| result.nodes)
    }

    /// # Safety
    /// `object` is live, and comes from this evaluation.
    unsafe fn export(&self, host: &mut dyn Host, object: &PathObject) -> Vec<Value> {
        // SAFETY: the caller's promise. The kind says which field holds.
        unsafe {
            match object.kind {
                NODE_SET => {
                    let (nodes, walks) = (
                        object.nodes.as_ref().map_or(&[][..], |set| c_slice(set.nodes, set.count)),
                        self.walks.borrow(),
                    );
                    let export = |node: &super::node::Node| {
                        let is_home = |walk: &&Walk| {
                            node.as_namespace().is_some() || node.document.get() == Some(walk.document().root)
                        };
                        walks.iter().find(is_home).map(|walk| wrap(host, *node, walk.document()))
                    };
                    std::iter::once("XML::LibXML::NodeList".into()).chain(nodes.iter().filter_map(export)).collect()
                }
                BOOLEAN => vec!["XML::LibXML::Boolean".into(), object.truth.into()],
                NUMBER => vec!["XML::LibXML::Number".into(), object.number.into()],
                _ => vec!["XML::LibXML::Literal".into(), string(object.text)],
            }
        }
    }

    /// Takes an array of nodes, a boolean, a number or a string.
    fn import(&self, host: &mut dyn Host, value: &Value) -> Flow<*mut PathObject> {
        let nodes = if let Value::ArrayRef(nodes) = value { arrays::values(host, nodes)? } else { Vec::new() };
        let nodes = nodes.iter().map(|node| NodeArgument::from_value(host, node)).collect::<Flow<Vec<_>>>()?;
        let text = Xml::from_value(host, &if value.is_reference() { "".into() } else { value.clone() })?;
        // SAFETY: the nodes' documents are walked until the evaluation is over, and the string is copied.
        Ok(unsafe {
            match value {
                Value::ArrayRef(_) => {
                    let set = xmlXPathNewNodeSet(None);
                    if !set.is_null() {
                        for held in nodes.iter() {
                            self.walks.borrow_mut().push(Walk::of(held.document()));
                            xmlXPathNodeSetAddUnique((*set).nodes, held.node);
                        }
                    }
                    set
                }
                Value::True | Value::False => xmlXPathNewBoolean(convert::plain_truth(value).into()),
                Value::Int(_) | Value::Unsigned(_) | Value::Float(_) => {
                    xmlXPathNewFloat(convert::plain_number(value).float())
                }
                _ => xmlXPathNewString(text.pointer()),
            }
        })
    }
}

fn namespaces_of(scope: &Hash) -> Vec<[std::ffi::CString; 2]> {
    let Value::HashRef(namespaces) = scope.field("namespaces") else { return Vec::new() };
    let text = |uri: &Value| convert::plain_text(&scalars::fetch_quietly(uri).into());
    namespaces
        .table()
        .iter()
        .map(|(prefix, uri)| [c_string(&prefix.encoded()), c_string(&text(uri).encoded())])
        .collect()
}

pub fn select(host: &mut dyn Host, held: &NodeArgument, path: &Xml, scope: Hash) -> Flow<Box<Selection>> {
    let (context, namespaces, root) = (Context::take(host)?, namespaces_of(&scope), held.document().root);
    let place = |key| if scope.field(key).is_defined() { scope.integer(key) as c_int } else { -1 };
    let (position, size, has_functions) = (place("position"), place("size"), scope.is_set("functions"));
    let mut selection =
        Box::new(Selection { result: null_mut(), scope, walks: vec![Walk::of(held.document())].into() });
    let (raw, data, mut result) = (context.0, (&raw mut *selection).cast(), null_mut());
    // SAFETY: the context is ours alone, and all that it is given outlives the evaluation, and is taken away after it.
    let outcome = guarded(host, || unsafe {
        let scoped = held
            .node
            .as_document()
            .and_then(|_| super::node::chain(root.first.get()).find(|node| node.element().is_some()));
        let in_scope = xmlGetNsList(root, scoped.unwrap_or(held.node));
        let count =
            if in_scope.is_null() { 0 } else { (0..).take_while(|index| (*in_scope.add(*index)).is_some()).count() };
        let is_registered =
            |found: &Namespace| namespaces.iter().any(|[prefix, _]| bytes(&found.prefix) == Some(prefix.to_bytes()));
        let mut visible: Vec<_> = c_slice(in_scope, count)
            .iter()
            .copied()
            .filter(|found| !found.as_ref().is_some_and(is_registered))
            .collect();
        ((*raw).document, (*raw).node, (*raw).user) = (Some(root), Some(held.node), data);
        ((*raw).namespaces, (*raw).namespace_count, (*raw).position, (*raw).size) =
            (visible.as_mut_ptr(), visible.len() as c_int, position, size);
        for [prefix, uri] in &namespaces {
            xmlXPathRegisterNs(raw, prefix.as_ptr(), uri.as_ptr());
        }
        xmlXPathRegisterFuncLookup(raw, if has_functions { find_function as _ } else { null() }, data);
        xmlXPathRegisterVariableLookup(raw, find_variable as _, data);
        let expression = xmlXPathCtxtCompile(raw, path.pointer());
        result = xmlXPathCompiledEval(expression, raw);
        xmlXPathFreeCompExpr(expression);
        xmlXPathRegisteredNsCleanup(raw);
        ((*raw).namespaces, (*raw).namespace_count, (*raw).document, (*raw).node) = (null_mut(), 0, None, None);
        free(in_scope.cast());
    });
    selection.result = result;
    // After an error its count of depth may be off, so it is not used again.
    if !result.is_null() {
        IDLE.with_borrow_mut(|idle| idle.push(context));
    }
    outcome.map(|()| selection)
}

fn evaluate(host: &mut dyn Host, held: NodeArgument, path: Xml, scope: Hash, wants_truth: bool) -> Flow<Vec<Value>> {
    let selection = select(host, &held, &path, scope)?;
    // SAFETY: the result is live or null, and comes from this evaluation.
    Ok(unsafe {
        match selection.result.as_ref() {
            None => Vec::new(),
            Some(_) if wants_truth => {
                vec!["XML::LibXML::Boolean".into(), xmlXPathCastToBoolean(selection.result).into()]
            }
            Some(result) => selection.export(host, result),
        }
    })
}

fn is_path(host: &mut dyn Host, path: Xml) -> Flow<bool> {
    let context = Context::take(host)?;
    // SAFETY: the context is ours, and the expression is freed at once.
    guarded(host, || unsafe {
        let expression = xmlXPathCtxtCompile(context.0, path.pointer());
        xmlXPathFreeCompExpr(expression);
        !expression.is_null()
    })
}

fn index_elements(_: &mut dyn Host, held: NodeArgument) -> Flow<i64> {
    // SAFETY: the document is live.
    Ok(unsafe { xmlXPathOrderDocElems(held.document().root) })
}

/// # Safety
/// The name ends in NUL, and so does the URI unless it is null.
unsafe fn function_named(selection: &Selection, name: Text, uri: Text) -> Option<Value> {
    let Value::HashRef(functions) = selection.scope.field("functions") else { return None };
    // SAFETY: the caller's promise.
    let key = unsafe { [b"{", c_text(uri).unwrap_or_default(), b"}", c_text(name)?].concat() };
    functions.table().get(&convert::plain_text(&characters(&key))).and_then(scalars::fetch_quietly)
}

unsafe extern "C" fn find_function(selection: &Selection, name: Text, uri: Text) -> Callback {
    // SAFETY: these come from libxml2.
    if unsafe { function_named(selection, name, uri) }.is_some() { call_function as _ } else { null() }
}

unsafe extern "C" fn call_function(evaluation: *mut PathEvaluation, count: c_int) {
    const INVALID_EXPRESSION: c_int = 7;
    // SAFETY: the context is one that `select` has prepared, and the arguments are on the stack, and ours to free.
    unsafe {
        let context = &*(*evaluation).context;
        let selection = &*context.user.cast::<Selection>();
        let mut arguments = vec![function_named(selection, context.function, context.function_uri).into()];
        for argument in (0..count).map(|_| valuePop(evaluation)).filter(|argument| !argument.is_null()) {
            arguments.extend(callback(|host| Ok(Array::holding(selection.export(host, &*argument)).into())));
            xmlXPathFreeObject(argument);
        }
        match ask("XML::LibXML::XPathContext::_call_function", &arguments)
            .and_then(|answer| callback(|host| selection.import(host, &answer)))
        {
            Some(result) => _ = valuePush(evaluation, result),
            None => (*evaluation).error = INVALID_EXPRESSION,
        }
    }
}

unsafe extern "C" fn find_variable(selection: &Selection, name: Text, uri: Text) -> *mut PathObject {
    // SAFETY: each string is null, or ends in NUL.
    let arguments = unsafe { [selection.scope.clone().into(), string(name), string(uri)] };
    let value = ask("XML::LibXML::XPathContext::_variable", &arguments).filter(Value::is_defined);
    value.and_then(|value| callback(|host| selection.import(host, &value))).unwrap_or(null_mut())
}
