//! Ruby's front end: source text, then a tree of [nodes](nodes), then ops.
//!
//! Nodes come first because the left side of an assignment, and whether a scope needs a slot for its block or its
//! last match, are known only after they have been read. They live in an arena of their own, which is freed as soon
//! as the ops are built.

mod build;
mod deferred;
mod listing;
mod locals;
mod magic;
mod nodes;
mod parse;
mod warnings;

pub use deferred::compile_method;
use std::ops::Range;
use std::rc::Rc;

use self::magic::MagicComments;
use super::source::Source;
use crate::optree::Arena;
use crate::optree::ruby::Scope;
use crate::runtime::ruby::characters;
use crate::runtime::ruby::{Error, Origin, Outcome, Ruby, Script};
use crate::runtime::sources::{Mark, Sources};
use crate::runtime::{Flow, native_stack};
use crate::value::{Erased, Str, Value};
use nodes::Code;

const NODE_BYTES_OF_A_BYTE: usize = 12;

/// A syntax error or a warning.
struct Diagnostic {
    line: u32,
    message: String,
    /// What a report underlines. If it is empty, that is the whole line.
    span: Range<usize>,
    advice: Option<String>,
}

impl Diagnostic {
    fn on_line(line: u32, message: impl Into<String>) -> Diagnostic {
        Diagnostic { line, message: message.into(), span: 0..0, advice: None }
    }
}

type Parsed<T> = Result<T, Box<Diagnostic>>;

pub fn compile(ruby: &mut Ruby, script: Script, outer: &[&'static Scope]) -> Flow<Erased> {
    with_nodes(ruby, &script, outer, |ruby, code, magic| build::build(ruby, &script, code, outer, magic))
}

/// What `--ast` prints.
pub fn list_nodes(ruby: &mut Ruby, script: &Script) -> Flow<String> {
    with_nodes(ruby, script, &[], |_, code, _| Ok(listing::render(code)))
}

/// Whether the text is a Ruby program.
pub fn accepts(text: &[u8]) -> bool {
    let (nodes, script) = (
        Rc::<Arena>::default(),
        Script { text: Str::from_bytes(text), file: "-".into(), line: 1, origin: Origin::File },
    );
    // SAFETY: no node leaves this function.
    #[expect(unsafe_code, reason = "the parser's nodes have an arena of their own")]
    let arena = unsafe { Arena::borrowed(&nodes) };
    let parses = |magic| parse::Parser::new(arena, source_of(&script), &script, magic, &[]).program().is_ok();
    MagicComments::of(&script).is_ok_and(parses)
}

fn source_of(script: &Script) -> Source {
    let mut source = Source::from_file(&script.text);
    source.renumber(0, script.line);
    source
}

fn with_nodes<R>(
    ruby: &mut Ruby,
    script: &Script,
    outer: &[&'static Scope],
    use_nodes: impl FnOnce(&mut Ruby, Code, MagicComments) -> Parsed<R>,
) -> Flow<R> {
    let magic = MagicComments::of(script).map_err(|problem| ruby.error(Error::Argument, problem))?;
    let (result, default_warnings, warnings) =
        with_parser(ruby, script, source_of(script), magic, outer, |ruby, parser| {
            let result = parser.program().and_then(|code| use_nodes(ruby, code, magic))?;
            Ok((result, std::mem::take(&mut parser.default_warnings), std::mem::take(&mut parser.warnings)))
        })?;
    let mut remarks = match ruby.global("$VERBOSE").get() {
        _ if script.origin == Origin::BuiltIn => Vec::new(),
        Value::Undef => Vec::new(),
        Value::True => default_warnings.into_iter().chain(warnings).collect(),
        _ => default_warnings,
    };
    remarks.sort_by_key(|remark| remark.line);
    remarks.iter().try_for_each(|remark| ruby.warn_at(&format!("{}: ", place(script, remark)), &remark.message))?;
    Ok(result)
}

fn place(script: &Script, remark: &Diagnostic) -> String {
    format!("{}:{}", String::from_utf8_lossy(script.file.bytes()), remark.line as i32)
}

/// Gives `read` a parser, whose nodes last until it returns, and raises its error.
fn with_parser<R>(
    ruby: &mut Ruby,
    script: &Script,
    source: Source,
    magic: MagicComments,
    outer: &[&'static Scope],
    read: impl FnOnce(&mut Ruby, &mut parse::Parser) -> Parsed<R>,
) -> Flow<R> {
    let nodes = Rc::new(Arena::with_capacity(NODE_BYTES_OF_A_BYTE * script.text.len().min(1 << 12)));
    // SAFETY: the parser and its nodes end before this function does, and ops keep none of them.
    #[expect(unsafe_code, reason = "the nodes have an arena of their own")]
    let arena = unsafe { Arena::borrowed(&nodes) };
    let mut parser = parse::Parser::new(arena, source, script, magic, outer);
    native_stack::for_parsing(|| read(ruby, &mut parser)).map_err(|error| {
        let (line, file, span) = (parser.line_text(error.line), script.file.clone(), error.span.clone());
        let mark = Mark { file, line: error.line, span, is_from_compiler: true, advice: error.advice.clone() };
        ruby.extension::<Sources>().mark(mark);
        let message = format!("{}: syntax error: {}\n> {line}", place(script, &error), error.message);
        ruby.error_with(Error::Syntax, message, &[("@__path", characters::utf8(script.file.bytes()).into_value())])
    })
}
