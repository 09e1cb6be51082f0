//! Builds ops from nodes.
//!
//! Ruby has few ops. Most of its syntax is spelt out here with temporaries, branches and calls, some of them to the
//! library's support module.
//!
//! Invariant: ops are built in the order in which they run. A temporary is free again once the node that asked for
//! it is built, and that order is what makes it safe.

mod assignments;
mod calls;
mod control;
mod defined;
mod literals;
mod patterns;
mod scopes;
mod variables;

use crate::optree::Packer;
use crate::optree::Span;
use crate::optree::ruby::DeferredMethod;
use crate::value::ruby::Encoding;
use std::rc::{Rc, Weak};

use self::control::RunsWhen;
use super::locals::Table;
use super::magic::MagicComments;
use super::nodes::{Code, Kind, Node, Nodes};
use super::{Diagnostic, Parsed};
use crate::optree::context::in_void;
use crate::optree::ruby::Scope;
use crate::optree::{Arena, Builder, OpCode, OpRef, Region, descend};
use crate::runtime::ruby::{Origin, Ruby, Script, State};
use crate::runtime::{Pragmas, Site, Want};
use crate::value::ruby::{Symbol, sym};
use crate::value::{Erased, Label, Value};

type Built = Parsed<OpRef>;

pub(super) struct Generator {
    ops: Builder,
    owner: Weak<Arena>,
    label: Rc<Label>,
    /// Where the ops of each scope are built. Those of most methods never run, and so are only kept packed.
    draft: &'static Arena,
    packer: Packer,
    state: &'static State,
    is_built_in: bool,
    freezes_strings: bool,
    encoding: Encoding,
    /// Where the text that was parsed starts in its file.
    offset: u32,
    scope: OpenScope,
}

/// The scope that is being built.
struct OpenScope {
    table: &'static Table,
    name: Symbol,
    block_depth: u32,
    next_temporary: u32,
    slot_count: u32,
    inner: Vec<&'static Scope>,
    loops: Vec<control::Loop>,
    /// Where `retry` goes, and where `redo` in a block does.
    retry: Option<&'static Region>,
    redo: Option<&'static Region>,
}

pub fn build(
    ruby: &mut Ruby,
    script: &Script,
    code: Code,
    outer: &[&'static Scope],
    magic: MagicComments,
) -> Parsed<Erased> {
    let (owner, draft_owner) = (Rc::<Arena>::default(), Rc::default());
    // SAFETY: the result holds the first. What is built in the draft is packed out of it before this returns.
    #[expect(unsafe_code, reason = "the compiler owns arenas")]
    let (arena, draft) = unsafe { (Arena::borrowed(&owner), Arena::borrowed(&draft_owner)) };
    let pragmas = Rc::new(Pragmas::new(script.file.clone(), ruby.host.perl().symbols.main.clone()));
    let ops = Builder::new(arena, arena.keep(Site { line: script.line.into(), pragmas }));
    let file_name = if script.origin == Origin::Program { sym!("<main>") } else { sym!("<top (required)>") };
    let (name, block_depth) = outer.first().map_or((file_name, 0), |scope| (scope.name, scope.block_depth));
    let mut generator = Generator {
        ops,
        owner: Rc::downgrade(&owner),
        label: Rc::new(Label::new("".into(), "".into())),
        draft,
        packer: Packer::default(),
        state: ruby.state,
        is_built_in: script.origin == Origin::BuiltIn,
        freezes_strings: magic.freezes_strings.unwrap_or_else(|| {
            script.origin != Origin::BuiltIn
                && ruby.extension::<crate::runtime::ruby::Features>().freezes_string_literals
        }),
        encoding: magic.encoding,
        offset: 0,
        scope: OpenScope::new(code.table, name, block_depth),
    };
    generator.scope_from(code, name, block_depth).map(Scope::held)
}

impl Generator {
    /// `draft` must last until this returns.
    pub(super) fn build_deferred(
        state: &'static State,
        method: &DeferredMethod,
        code: Code,
        draft: &'static Arena,
    ) -> Parsed<&'static Scope> {
        let mut generator = Generator {
            ops: Builder::new(method.arena, method.site),
            owner: method.owner.clone(),
            label: method.label.clone(),
            draft,
            packer: Packer::default(),
            state,
            is_built_in: method.is_built_in,
            freezes_strings: method.freezes_strings,
            encoding: method.encoding,
            offset: method.offset,
            scope: OpenScope::new(code.table, method.name, 0),
        };
        generator.ops.span = method.span;
        generator.scope_from(code, method.name, 0)
    }

    fn keep<T: 'static>(&self, value: T) -> &'static T {
        self.ops.arena.keep(value)
    }

    fn fail<T>(&self, message: &str) -> Parsed<T> {
        let span = self.ops.span.start as usize..self.ops.span.end as usize;
        Err(Box::new(Diagnostic { span, ..Diagnostic::on_line(self.ops.site.line.get(), message) }))
    }

    fn value(&mut self, node: Node) -> Built {
        self.node(node, Want::Scalar)
    }

    fn effect(&mut self, node: Node) -> Built {
        self.node(node, Want::Void).map(in_void)
    }

    fn optional(&mut self, node: Option<Node>, want: Want) -> Built {
        if let Some(node) = node { self.node(node, want) } else { Ok(self.nil()) }
    }

    fn nil(&self) -> OpRef {
        self.ops.constant(Value::Undef)
    }

    /// Ops in a row, of which the last gives the value.
    fn sequence(&self, ops: &[OpRef]) -> OpRef {
        match ops {
            [] => self.nil(),
            [only] => only,
            [leading @ .., _] => {
                leading.iter().for_each(|op| _ = in_void(op));
                self.ops.op(OpCode::LineSeq, ops)
            }
        }
    }

    fn site_of(&self, line: u32) -> &'static Site {
        let site = self.ops.site;
        if site.line.get() == line {
            site
        } else {
            self.keep(Site { line: line.into(), pragmas: site.pragmas.clone() })
        }
    }

    /// Gives the ops that follow the place of `node` in its file.
    fn move_to(&mut self, node: Node) {
        self.ops.span = Span { start: self.offset + node.span.start, end: self.offset + node.span.end };
    }

    /// With `Want::Void`, the op may have any value, and the caller must put it in void context.
    fn node(&mut self, node: Node, want: Want) -> Built {
        let (around, next_temporary) = (self.ops, self.scope.next_temporary);
        self.ops.site = self.site_of(node.line);
        self.move_to(node);
        let op = descend(|| self.by_kind(node, want));
        (self.ops, self.scope.next_temporary) = (around, next_temporary);
        op
    }

    /// Only the value of the last can be wanted.
    fn statements(&mut self, body: Nodes, want: Want) -> Built {
        let wants = (1..=body.len()).map(|count| if count == body.len() { want } else { Want::Void });
        let ops = body.iter().zip(wants).map(|(statement, want)| self.node(statement, want));
        ops.collect::<Parsed<Vec<_>>>().map(|ops| self.sequence(&ops))
    }

    fn by_kind(&mut self, node: Node, want: Want) -> Built {
        use Kind::*;
        match node.kind {
            Statements { body } => self.statements(body, want),
            Parentheses { body } => self.node(body, want),
            SelfObject => Ok(self.self_object()),
            LocalVariableRead { .. }
            | ItLocalVariableRead { .. }
            | InstanceVariableRead { .. }
            | ClassVariableRead { .. }
            | GlobalVariableRead { .. }
            | BackReferenceRead { .. }
            | ConstantRead { .. }
            | ConstantPath { .. } => self.variable(node),

            Write { target, value } => self.write(target, value, want),
            OperatorWrite { target, binary_operator, value } => {
                self.operator_write(target, binary_operator, value, want)
            }
            OrWrite { target, value } => self.logical_write(OpCode::Or, target, value, want),
            AndWrite { target, value } => self.logical_write(OpCode::And, target, value, want),
            MatchWrite { call, last_match, targets } => self.match_write(call, last_match, targets),

            Call { receiver, name, arguments, block, form } => self.call(receiver, name, arguments, block, form),
            ComparisonChain { left, comparisons } => self.chain(left, comparisons),
            Super { arguments, block } => self.super_call(arguments, block),
            StraySuper => Ok(self.support("stray_super", &[])),
            Yield { block, arguments } => self.yield_call(block, arguments),
            BlockGiven { block } => Ok(self.truth_of(self.raw_block(block))),
            Lambda { code } => self.with_literal_block(self.support_module(), sym!("lambda"), code),
            For { collection, code } => {
                self.value(collection).and_then(|collection| self.with_literal_block(collection, sym!("each"), code))
            }

            And { left, right } => self.logical(OpCode::And, left, right, want),
            Or { left, right } => self.logical(OpCode::Or, left, right, want),
            Defined { value } => self.defined(value),
            If { predicate, statements, subsequent } => {
                self.branch(RunsWhen::IfTrue, predicate, statements, subsequent, want)
            }
            Unless { predicate, statements, else_clause } => {
                self.branch(RunsWhen::IfFalse, predicate, statements, else_clause, want)
            }
            FlipFlop { left, right, is_exclusive, state } => self.flip_flop(left, right, is_exclusive, state),
            While { predicate, statements, is_body_first } => {
                let first_test =
                    if is_body_first { control::FirstTest::AfterBody } else { control::FirstTest::BeforeBody };
                self.repetition(RunsWhen::IfTrue, predicate, statements, first_test, want)
            }
            Until { predicate, statements, is_body_first } => {
                let first_test =
                    if is_body_first { control::FirstTest::AfterBody } else { control::FirstTest::BeforeBody };
                self.repetition(RunsWhen::IfFalse, predicate, statements, first_test, want)
            }
            Case { predicate, conditions, else_clause } => self.case(predicate, conditions, else_clause, want),
            Begin { statements, rescue_clauses, else_clause, ensure_clause } => {
                self.begin(statements, rescue_clauses, else_clause, ensure_clause, want)
            }
            Return { .. } | Break { .. } | Next { .. } | Redo | Retry => self.jump(node.kind),

            CaseMatch { predicate, conditions, else_clause } => {
                self.case_match(predicate, conditions, else_clause, want)
            }
            MatchPredicate { value, pattern } => self.match_predicate(value, pattern),
            MatchRequired { value, pattern } => self.match_required(value, pattern),

            Def { .. }
            | Class { .. }
            | Module { .. }
            | SingletonClass { .. }
            | AliasMethod { .. }
            | AliasGlobalVariable { .. }
            | Undef { .. } => self.definition(node),
            _ => self.literal(node),
        }
    }
}
