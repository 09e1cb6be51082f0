//! What documents, nodes and strings are checked against: DTDs, schemas, patterns and regular expressions.
#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use super::super::interface::*;
use super::Xml;
use super::input::{guarded, length_of};
use super::node::{DTD, ELEMENT, Node};
use super::sys::*;
use super::tree::NodeArgument;

pub static SUBS: &[Native] = subs![compile, validate, validate_with_dtd, matches_text, is_deterministic];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Schema,
    RelaxNg,
    Pattern,
    Regexp,
}

pub struct Compiled {
    pub language: Language,
    pub raw: Pointer,
}

impl Drop for Compiled {
    fn drop(&mut self) {
        let free = match self.language {
            Language::Schema => xmlSchemaFree,
            Language::RelaxNg => xmlRelaxNGFree,
            Language::Pattern => xmlFreePattern,
            Language::Regexp => xmlRegFreeRegexp,
        };
        // SAFETY: it is of that language, and nothing is using it.
        unsafe { free(self.raw) };
    }
}

impl Compiled {
    pub fn matches(&self, node: Node) -> bool {
        // SAFETY: it is a pattern, and the node is live.
        self.language == Language::Pattern
            && node.as_namespace().is_none()
            && unsafe { xmlPatternMatch(self.raw, node) } == 1
    }
}

/// Calls `run` with a list of URIs and prefixes, as libxml2 takes them.
pub fn with_namespaces<T>(
    host: &mut dyn Host,
    pairs: &[Value],
    run: impl FnOnce(&mut dyn Host, *const Text) -> Flow<T>,
) -> Flow<T> {
    let pairs = pairs.iter().map(|text| Xml::from_value(host, text)).collect::<Flow<Vec<_>>>()?;
    let list: Vec<Text> = pairs[..pairs.len() & !1].iter().map(Xml::pointer).chain([null(), null()]).collect();
    run(host, list.as_ptr())
}

/// `language` is the last part of the name of its class. A schema is `source` itself, or the file that it names.
fn compile(
    host: &mut dyn Host,
    language: String,
    source: Value,
    is_location: bool,
    namespaces: Rest,
) -> Flow<Option<Object<Compiled>>> {
    let (text, bytes) = (Xml::from_value(host, &source)?, convert::text(host, &source)?);
    let (start, length) = (bytes.bytes().as_ptr(), length_of(host, &bytes)?);
    let (language, raw) = with_namespaces(host, &namespaces.0, |host, namespaces| {
        // SAFETY: each string ends in NUL or comes with its length, and each parser is freed after its one use.
        guarded(host, || unsafe {
            match language.as_str() {
                "Schema" => {
                    let parser = if is_location {
                        xmlSchemaNewParserCtxt(text.pointer())
                    } else {
                        xmlSchemaNewMemParserCtxt(start, length)
                    };
                    let schema = xmlSchemaParse(parser);
                    xmlSchemaFreeParserCtxt(parser);
                    (Language::Schema, schema)
                }
                "RelaxNG" => {
                    let parser = if is_location {
                        xmlRelaxNGNewParserCtxt(text.pointer())
                    } else {
                        xmlRelaxNGNewMemParserCtxt(start, length)
                    };
                    let schema = xmlRelaxNGParse(parser);
                    xmlRelaxNGFreeParserCtxt(parser);
                    (Language::RelaxNg, schema)
                }
                "Pattern" => (Language::Pattern, xmlPatterncompile(text.pointer(), null_mut(), 0, namespaces)),
                _ => (Language::Regexp, xmlRegexpCompile(text.pointer())),
            }
        })
    })?;
    Ok((!raw.is_null()).then(|| Object::new(Compiled { language, raw })))
}

/// Runs a validator, which may load files through the program's callbacks, while those cannot use the document.
fn sealed(host: &mut dyn Host, held: &NodeArgument, validate: impl FnOnce(Node) -> i32) -> Flow<i32> {
    let document = held.document();
    super::tree::check_depth(host, document.root)?;
    document.is_sealed.set(true);
    let status = guarded(host, || validate(document.root));
    document.is_sealed.set(false);
    status
}

/// Gives 0 if the node is valid, or matches.
fn validate(host: &mut dyn Host, compiled: Object<Compiled>, held: NodeArgument) -> Flow<i32> {
    if compiled.language == Language::Pattern {
        return Ok((!compiled.matches(held.node)).into());
    }
    // SAFETY: it is of that language, the document is live, and each validator is freed after its one use.
    sealed(host, &held, |root| unsafe {
        match compiled.language {
            Language::Schema => {
                let validator = xmlSchemaNewValidCtxt(compiled.raw);
                let status = if held.node.kind == ELEMENT {
                    xmlSchemaValidateOneElement(validator, held.node)
                } else {
                    xmlSchemaValidateDoc(validator, root)
                };
                xmlSchemaFreeValidCtxt(validator);
                status
            }
            Language::RelaxNg => {
                let validator = xmlRelaxNGNewValidCtxt(compiled.raw);
                let status = xmlRelaxNGValidateDoc(validator, root);
                xmlRelaxNGFreeValidCtxt(validator);
                status
            }
            Language::Pattern | Language::Regexp => -1,
        }
    })
}

/// Gives 1 if the document is valid.
fn validate_with_dtd(host: &mut dyn Host, held: NodeArgument, dtd: Option<NodeArgument>) -> Flow<i32> {
    // SAFETY: the document and the DTD are live, and the validator is freed after its one use.
    sealed(host, &held, |root| unsafe {
        let validator = xmlNewValidCtxt();
        let status = match dtd.as_ref().map(|dtd| dtd.node) {
            _ if validator.is_null() => return 0,
            Some(dtd) if dtd.kind == DTD => xmlValidateDtd(validator, root, dtd),
            _ => xmlValidateDocument(validator, root),
        };
        xmlFreeValidCtxt(validator);
        status
    })
}

fn matches_text(_: &mut dyn Host, compiled: Object<Compiled>, text: Xml) -> Flow<i32> {
    // SAFETY: it is a regular expression, and the text ends in NUL.
    Ok(if compiled.language == Language::Regexp { unsafe { xmlRegexpExec(compiled.raw, text.pointer()) } } else { -1 })
}

fn is_deterministic(_: &mut dyn Host, compiled: Object<Compiled>) -> Flow<i32> {
    // SAFETY: it is a regular expression.
    Ok(if compiled.language == Language::Regexp { unsafe { xmlRegexpIsDeterminist(compiled.raw) } } else { -1 })
}
