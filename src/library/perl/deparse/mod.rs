//! Deparse: turns an op tree back into Perl source, in the layout of perl's B::Deparse.
//!
//! It reads the tree as the front end built it, whether or not the code has run.
//!
//! Invariant: the source runs like the tree. An op for which there is no such source is an error.

mod calls;
mod classes;
mod constants;
mod declarations;
mod functions;
mod loops;
mod operators;
mod patterns;
mod pragmas;
mod statements;
mod strings;
mod variables;

use std::collections::VecDeque;
use std::rc::Rc;

use crate::optree::{Arena, Body, OpRef};
use crate::runtime::perl::declarations::{Declaration, Declarations};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::warnings::WarningBits;
use crate::runtime::perl::{convert, features};
use crate::runtime::{Flow, Hints, Host, Native, Pragmas};
use crate::value::{Code, Definition, Str, Table, Value};

pub static NATIVES: &[Native] = &[Native::scalar("_text", 3, text_of_sub)];

struct Options {
    /// `-p`: parentheses around every operation.
    parenthesizes: bool,
    /// `-l`: a `#line` before every statement.
    numbers_lines: bool,
    /// `-q`: interpolation as the concatenation that it stands for.
    expands_strings: bool,
    /// `-sC`: `else` on the line of the brace before it.
    cuddles: bool,
    /// `-siN`
    indent: usize,
}

impl Options {
    /// The error is the option that is not known.
    fn parse(given: &[String]) -> Result<Options, &str> {
        let has = |name: &str| given.iter().any(|option| option == name);
        let mut options = Options {
            parenthesizes: has("-p"),
            numbers_lines: has("-l"),
            expands_strings: has("-q"),
            cuddles: false,
            indent: 4,
        };
        for option in given.iter().filter(|option| !matches!(option.as_str(), "-p" | "-l" | "-q")) {
            let style = option.strip_prefix("-s").ok_or(option.as_str())?;
            options.cuddles |= style.contains('C');
            match style.replace('C', "").as_str() {
                "" => {}
                rest => {
                    let width = rest.strip_prefix('i').and_then(|width| width.parse::<u8>().ok());
                    options.indent = width.ok_or(option.as_str())?.into();
                }
            }
        }
        Ok(options)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// Its `use` statements are known, and bring its pragmas with them.
    Program,
    /// Its pragmas are inferred from its statements.
    Sub,
}

struct Deparser<'a> {
    host: &'a mut dyn Host,
    options: Options,
    extent: Extent,
    /// Holds the copies of trees that have changed since they were built.
    arena: Rc<Arena>,
    /// What the source so far has put in force.
    pragmas: Rc<Pragmas>,
    /// The variables that the source so far has in scope, innermost last.
    names: Vec<variables::Name>,
    /// What the program declares further on, in order.
    declarations: VecDeque<Declaration>,
    depth: usize,
    /// The length of the text that was last put in parentheses.
    enclosed_length: usize,
    unsupported: Option<String>,
}

impl<'a> Deparser<'a> {
    fn new(host: &'a mut dyn Host, options: &[String], extent: Extent) -> Flow<Deparser<'a>> {
        let options = Options::parse(options)
            .map_err(|option| errors::error(host, format!("perlite does not support the Deparse option {option}")))?;
        let pragmas = Rc::new(Pragmas::new(Str::default(), host.symbols.main.clone()));
        let (arena, names, declarations, unsupported) = Default::default();
        Ok(Deparser {
            host,
            options,
            extent,
            arena,
            pragmas,
            names,
            declarations,
            depth: 0,
            enclosed_length: 0,
            unsupported,
        })
    }

    #[expect(unsafe_code, reason = "the deparser owns an arena")]
    fn tree(&self, body: &Body) -> OpRef {
        // SAFETY: the deparser gives out only text, so no op outlives it.
        body.root.as_built(unsafe { Arena::borrowed(&self.arena) })
    }

    fn refuse(&mut self, what: &str) -> String {
        self.unsupported.get_or_insert_with(|| what.into());
        String::new()
    }

    fn finish(self, text: String) -> Flow<String> {
        match self.unsupported {
            Some(what) => fail!(self.host, "perlite cannot deparse {what}"),
            None => Ok(text),
        }
    }
}

pub fn body_of(code: &Code) -> Option<&'static Body> {
    if let Definition::Compiled { body, .. } = &*code.definition.borrow() { body.get() } else { None }
}

/// The source of a program that was compiled while its [`Declarations`] were being noted.
pub fn program(host: &mut dyn Host, main: &Code, options: &[String]) -> Flow<Str> {
    let mut declarations = host.extension::<Declarations>().0.take().unwrap_or_default();
    declarations.sort_by_key(|declaration| declaration.position);
    let mut deparser = Deparser::new(host, options, Extent::Program)?;
    deparser.declarations = declarations.into();
    let mut lines = deparser.switches();
    if let Some(body) = body_of(main) {
        lines.extend(deparser.statements(&deparser.tree(body).kids()[1..], u32::MAX));
    }
    let data = deparser.data_section(&mut lines);
    let text = deparser.finish(lines.iter().map(|line| format!("{line}\n")).collect())?;
    Ok(Str::from_bytes(&[text.as_bytes(), data.bytes()].concat()))
}

/// `( code hints warnings options -- source )`, where the hints and warnings are those that the source will be read under.
fn text_of_sub(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Value::CodeRef(code) = &arguments[0] else { fail!(host, "Usage: ->coderef2text(CODEREF)") };
    let options: Vec<String> = arguments[3..].iter().map(|option| convert::plain_text(option).to_string()).collect();
    let mut deparser = Deparser::new(host, &options, Extent::Sub)?;
    let ambient = Rc::make_mut(&mut deparser.pragmas);
    ambient.hints = Hints::from_bits_retain(convert::plain_number(&arguments[1]).clamped() as u32);
    if ambient.hints.bits() & features::BUNDLE_MASK != features::BUNDLE_MASK {
        ambient.features = features::read(ambient.hints, &Table::default());
    }
    ambient.warnings = arguments[2].is_defined().then(|| WarningBits(convert::plain_text(&arguments[2])));
    let text = deparser.sub_definition(code);
    deparser.finish(text).map(Value::from)
}
