//! The Perl front end: the driver of `grammar.pest`, which builds ops as it goes.
//!
//! There is no syntax tree besides the op tree. As in perl, each construct becomes ops at once and gets its
//! context afterwards, which is how the trees come out in perl's shapes.
//!
//! One [`Parser`] does it all. Its methods are grouped into files by the part of the language that they read.

mod aliasing;
mod arenas;
mod assignments;
mod attributes;
mod blocks;
mod calls;
mod classes;
mod debugging;
mod declarations;
mod diagnostics;
mod expressions;
mod filters;
mod folding;
mod formats;
mod functions;
mod interpolation;
mod keywords;
mod lexical_subs;
mod line_numbers;
mod list_operators;
mod literals;
mod loops;
mod modules;
mod operators;
mod patterns;
mod prototypes;
mod quotes;
mod read_ahead;
mod signatures;
mod statements;
mod subs;
mod subscripts;
mod switch;
mod syntax_errors;
mod terms;
mod tokens;
mod try_catch;
mod variables;
mod versions;
mod warnings;

use std::collections::VecDeque;
use std::rc::Rc;

use super::scopes::{Captures, Scopes};
use super::source::Source;
use crate::optree::context::{apply, in_void};
use crate::optree::{Builder, CompileHost, CompileRequest, Flags, OpCode, OpRef, RegionKind, SourceKind};
use crate::runtime::perl::phases;
use crate::runtime::{Features, Flow, Hints, Pragmas, Site, Want};
use crate::value::{Code, Glob, Label, Str, Value};
use tokens::Token;

struct Parser<'a> {
    host: &'a mut dyn CompileHost,
    kind: SourceKind,
    /// The text as it was given, which `__DATA__` reads.
    saved_text: Str,
    source: Source,
    /// The sources around a quote whose content is being parsed.
    outer_sources: Vec<Source>,
    /// Tokens that the grammar has given, and the driver has not yet taken.
    queue: VecDeque<Token>,
    ahead: read_ahead::ReadAhead,
    /// Where the last token that was taken starts.
    last_start: usize,
    /// Where the token before that one starts.
    previous_start: usize,
    /// The start of the last token that was peeked at, to see whether a compound statement continues.
    looked_ahead_to: usize,
    statement_line: line_numbers::StatementLine,
    /// Where the latest `redo` is in the file.
    last_redo: Option<u32>,
    arenas: arenas::Arenas,
    build: Builder,
    scopes: Scopes,
    pragmas: Rc<Pragmas>,
    /// `%^H` itself. Ops keep only a copy of it that holds no objects.
    hint_table: blocks::HintTable,
    /// The current block has something that needs `enter` and `leave` around it.
    needs_scope: bool,
    in_lvalue_sub: bool,
    in_given: bool,
    /// The package variables that the main program brought into being.
    first_mentions: Vec<warnings::PendingWarning<Glob>>,
    /// The current sub's calls of subs that were not known yet.
    early_calls: Vec<warnings::PendingWarning<Glob>>,
    /// Ops that deserve a warning if they turn out to be in scalar context.
    list_ops: Vec<OpRef>,
    nesting: usize,
    /// Errors after which parsing goes on, to find more.
    errors: Vec<String>,
    /// The barewords in the open subs. Each is an error under `strict subs`, unless a construct accepts it or folding
    /// removes it.
    barewords: Vec<OpRef>,
    unit_checks: Vec<Code>,
    /// The definitions of the current block's lexical subs, which run when it is entered.
    hoisted: Vec<OpRef>,
    /// The newest source filter, from which the rest of the text is still to come.
    filter: Option<Value>,
    /// How many `BEGIN` blocks are being read.
    open_begin_blocks: usize,
    /// The classes whose end is still to come, each with the number of blocks around its declarations.
    open_classes: Vec<(usize, crate::value::Class)>,
}

/// Compiles a program, a file or the text of an `eval`, into code that takes no arguments.
pub fn compile(host: &mut dyn CompileHost, request: CompileRequest) -> Flow<Code> {
    host.compile_depth += 1;
    crate::optree::perl::mask::begin_compilation();
    let mut parser = Parser::new(host, request);
    let compiled = parser.unit();
    // A program that fails to compile still gets its `UNITCHECK` blocks, ahead of its `CHECK` blocks.
    if parser.kind == SourceKind::Program {
        parser.host.phases.check.append(&mut parser.unit_checks);
    }
    drop(parser);
    host.compile_depth -= 1;
    compiled
}

impl<'a> Parser<'a> {
    fn new(host: &'a mut dyn CompileHost, request: CompileRequest) -> Parser<'a> {
        let CompileRequest { kind, text, mut pragmas, visible } = request;
        if text.is_wide() {
            pragmas.hints |= Hints::UTF8;
        } else if kind == SourceKind::Eval && pragmas.features.contains(Features::UNICODE_EVAL) {
            pragmas.hints -= Hints::UTF8;
        }
        let (arenas, pragmas) = (arenas::Arenas::new(kind), Rc::new(pragmas));
        let arena = arenas.current();
        Parser {
            host,
            kind,
            source: if kind == SourceKind::Eval { Source::new(text.clone(), 1, 0) } else { Source::from_file(&text) },
            saved_text: text,
            outer_sources: Vec::new(),
            queue: VecDeque::new(),
            ahead: Default::default(),
            last_start: 0,
            previous_start: 0,
            looked_ahead_to: usize::MAX,
            statement_line: line_numbers::StatementLine::Fixed,
            last_redo: None,
            build: Builder::new(arena, arena.keep(Site { line: 1.into(), pragmas: pragmas.clone() })),
            scopes: Scopes::new(arenas.lasting(), visible),
            arenas,
            pragmas,
            hint_table: Default::default(),
            needs_scope: false,
            in_lvalue_sub: false,
            in_given: false,
            first_mentions: Vec::new(),
            early_calls: Vec::new(),
            list_ops: Vec::new(),
            nesting: 0,
            errors: Vec::new(),
            barewords: Vec::new(),
            unit_checks: Vec::new(),
            hoisted: Vec::new(),
            filter: None,
            open_begin_blocks: 0,
            open_classes: Vec::new(),
        }
    }

    fn unit(&mut self) -> Flow<Code> {
        let caller = self.host.move_to(self.build.leaf(OpCode::Null));
        self.host.move_to(caller);
        let want = if self.kind == SourceKind::Eval { caller.want() } else { Want::Caller };
        self.scopes.open_function(Captures::WhenCompiled);
        let statements = self.statements()?;
        self.expect_end()?;
        self.check_barewords(0);
        self.complete_classes(0);
        if self.kind == SourceKind::File {
            // `require` asks the last op whether the file must give a true value.
            self.build.site = self.new_site(self.build.site.line.get());
        }
        self.replace_hint_table(Default::default());
        let root = if self.kind == SourceKind::Program {
            let mut useless = Vec::new();
            statements.last().inspect(|last| self.find_useless(last, &mut useless));
            self.report_useless(useless)?;
            let no_variables = super::scopes::Variables::default();
            in_void(self.region_block(RegionKind::Block, no_variables, &statements).flagged(Flags::PARENS))
        } else {
            let body = apply(self.sequence(OpCode::LineSeq, &statements), Want::Caller);
            self.build.op(OpCode::LeaveSub, &[body])
        };
        let code = self.finish_code(Label::new(self.pragmas.package.name.clone(), "__ANON__".into()), root);
        self.stop_if_failed()?;
        self.report_scalar_contexts(0, want)?;
        let early_calls = std::mem::take(&mut self.early_calls);
        self.report_early_calls(early_calls)?;
        self.report_single_mentions()?;
        while let Some(block) = self.unit_checks.pop() {
            self.here(|host| phases::run_queued(host, &block))?;
        }
        Ok(code)
    }

    fn has_feature(&self, feature: Features) -> bool {
        self.pragmas.features.contains(feature)
    }

    fn has_hint(&self, hint: Hints) -> bool {
        self.pragmas.hints.intersects(hint)
    }

    fn keep<T: 'static>(&self, value: T) -> &'static T {
        self.build.arena.keep(value)
    }
}
