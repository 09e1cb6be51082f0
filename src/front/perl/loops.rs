//! Loops, in perl's shape:
//!
//! ```text
//! leaveloop
//!   enterloop
//!   and
//!     CONDITION
//!     lineseq: BODY, CONTINUE, unstack
//! ```

use super::Parser;
use super::blocks::Block;
use super::tokens::{Rule, Token};
use crate::front::scopes::{Found, Variables};
use crate::optree::context::{self, in_scalar, in_void};
use crate::optree::{Access, Detail, Flags, Iteration, OpCode, OpRef, Region, RegionKind};
use crate::runtime::Flow;
use crate::value::{Glob, Str};

/// What a loop is built from. `test` is `and` to go on while the condition holds, or `or` until it does.
struct Loop {
    region: Region,
    enter: OpRef,
    test: Option<(OpCode, OpRef)>,
    body: Vec<OpRef>,
    continuation: Option<OpRef>,
}

/// The variable of a `foreach`, before its list has been read.
enum LoopVariable {
    Own(Vec<Binding>),
    Global(Glob),
}

/// How one item of each pass is bound.
enum Binding {
    Lexical(Str),
    /// `\VARIABLE`: the variable of this op is aliased to whatever each item refers to.
    Referenced(OpRef),
}

impl Parser<'_> {
    fn assemble(&mut self, parts: Loop) -> OpRef {
        let Loop { region, enter, test, mut body, continuation } = parts;
        let (kind, region) = (region.kind, Detail::Region(self.keep(region)));
        body.extend(continuation);
        if kind.repeats() {
            body.push(self.build.leaf(OpCode::Unstack).detailed(region));
        }
        if kind.repeats() || continuation.is_some() {
            body.iter().rev().skip(1).take(2).for_each(|op| _ = in_void(op));
        }
        let mut inner = self.sequence(OpCode::LineSeq, &body).detailed(region);
        inner.flagged(if continuation.is_some() { Flags::HAS_CONTINUE } else { Flags::empty() });
        if let Some((code, condition)) = test {
            inner = self.build.logical(
                code,
                if condition.is(OpCode::Iter) { condition.detailed(region) } else { condition },
                inner,
            );
        }
        if kind.repeats() {
            in_void(inner);
        }
        self.needs_scope = true;
        let exit = if kind == RegionKind::ModifierLoop { OpCode::Leave } else { OpCode::LeaveLoop };
        self.build.op(exit, &[in_void(enter).detailed(region), inner]).detailed(region)
    }

    fn loop_region(kind: RegionKind, label: Option<&Str>, variables: Variables) -> Region {
        Region { label: label.cloned(), ..Region::new(kind, variables.own) }
    }

    /// The body's ops, and its `continue` block. The body needs a scope of its own only if something follows it,
    /// if the condition declares a variable, or if a `redo` must end the body's variables.
    fn loop_body(&mut self, block: Block, mut continuation: Option<OpRef>) -> Flow<(Vec<OpRef>, Option<OpRef>)> {
        if continuation.is_none() {
            self.looked_ahead_to = self.source.after_space();
        }
        if continuation.is_none() && self.accept(Rule::want_statement, Rule::continue_keyword)?.is_some() {
            let block = self.block()?;
            continuation = Some(self.scoped(block));
        }
        let may_restart = block.statements.first().is_some_and(|first| Some(first.span.get().start) <= self.last_redo);
        if continuation.is_some() || may_restart || self.scopes.has_own_lexical() {
            return Ok((vec![self.scoped(block)], continuation));
        }
        self.scopes.adopt(block.variables);
        Ok((block.statements, None))
    }

    pub(super) fn bare_block(
        &mut self,
        label: Option<&Str>,
        prepare: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<OpRef> {
        let scope = self.open_scope();
        let block = self.block_after(prepare)?;
        let (body, continuation) = self.loop_body(block, None)?;
        let region = Self::loop_region(RegionKind::BareBlock, label, self.close_scope(scope));
        Ok(self.assemble(Loop { region, enter: self.build.leaf(OpCode::EnterLoop), test: None, body, continuation }))
    }

    /// The test of a `while`. A bare read assigns to `$_`, and any read goes on until it gives `undef`.
    fn loop_test(&mut self, code: OpCode, condition: OpRef) -> Flow<Option<(OpCode, OpRef)>> {
        let is_read = |op: OpRef| matches!(op.code(), OpCode::ReadLine | OpCode::ReadDir | OpCode::Glob | OpCode::Each);
        let mut condition = self.condition(condition)?;
        if code == OpCode::And && is_read(condition) {
            let topic = self.topic();
            condition = self.assignment(topic, condition.unflagged(Flags::PARENS))?;
        }
        if code == OpCode::And && condition.is(OpCode::Assign) && is_read(condition.kid(0)) {
            condition = self.build.unary(OpCode::Defined, condition);
        }
        let is_endless = self.constant_truth(condition) == Some(code == OpCode::And);
        Ok(if is_endless { None } else { Some((code, condition)) })
    }

    pub(super) fn while_loop(&mut self, label: Option<&Str>) -> Flow<OpRef> {
        let keyword = self.advance();
        let code = if self.spelling(keyword) == "while" { OpCode::And } else { OpCode::Or };
        let scope = self.open_scope();
        self.expect(Rule::want_term, Rule::open_paren)?;
        let test = self.bracketed(Rule::close_paren)?.map_or(Ok(None), |condition| self.loop_test(code, condition))?;
        self.scopes.introduce();
        let block = self.block()?;
        let (body, continuation) = self.loop_body(block, None)?;
        let region = Self::loop_region(RegionKind::Loop, label, self.close_scope(scope));
        Ok(self.assemble(Loop { region, enter: self.build.leaf(OpCode::EnterLoop), test, body, continuation }))
    }

    /// `STATEMENT while CONDITION`. A `do` block runs once before the first test.
    pub(super) fn modifier_loop(&mut self, code: OpCode, condition: OpRef, statement: OpRef) -> Flow<OpRef> {
        let (test, region) = (
            self.loop_test(code, condition)?,
            Region::new(RegionKind::ModifierLoop, self.declared_in(&[condition, statement])),
        );
        let op = self.assemble(Loop {
            region,
            enter: self.build.leaf(OpCode::Enter),
            test,
            body: vec![statement],
            continuation: None,
        });
        Ok(op.flagged(statement.flags.get() & Flags::BODY_FIRST))
    }

    /// The slots of the `my` variables among `ops`, which a loop must clear on each pass.
    fn declared_in(&self, ops: &[OpRef]) -> Vec<u32> {
        let mut slots = Vec::new();
        for op in ops.iter().filter(|op| !op.has(Flags::BODY_FIRST)) {
            op.any(|op| {
                if op.has(Flags::INTRO)
                    && let Some(crate::optree::Home::Local(slot)) = op.lexical().map(|lexical| lexical.home)
                {
                    slots.push(slot);
                }
                false
            });
        }
        slots
    }

    pub(super) fn modifier_foreach(&mut self, list: OpRef, statement: OpRef) -> OpRef {
        let iteration = Iteration {
            variables: Vec::new(),
            lexicals: &[],
            global: Some(self.host.globals.topic.clone()),
            reversed: false,
        };
        let region = Region::new(RegionKind::Loop, self.declared_in(&[statement]));
        self.assemble_foreach(region, iteration, list, (vec![statement], None))
    }

    /// Either kind of `for`. The C style is a statement, and then a loop.
    pub(super) fn for_loop(&mut self, label: Option<&Str>) -> Flow<Vec<OpRef>> {
        self.advance();
        self.in_name_scope(|parser| {
            let variable = parser.loop_variable()?;
            parser.expect(Rule::want_term, Rule::open_paren)?;
            let first = parser.nested(Self::optional_expression)?;
            if variable.is_none() && parser.accept(Rule::want_operator, Rule::semicolon)?.is_some() {
                return parser.counting_loop(label, first);
            }
            parser.expect(Rule::want_operator, Rule::close_paren)?;
            let variable = variable.unwrap_or_else(|| LoopVariable::Global(parser.host.globals.topic.clone()));
            let list = first.unwrap_or_else(|| parser.build.leaf(OpCode::Stub));
            parser.foreach(label, variable, list).map(|op| vec![op])
        })
    }

    /// Whether a statement starts with `for` and a bare word.
    pub(super) fn lacks_loop_variable(&self, keyword: Token) -> bool {
        let rest = self.source.shadow()[keyword.end..].trim_start();
        let after_word = rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
        self.spelling(keyword).starts_with("for")
            && after_word.len() < rest.len()
            && !after_word.trim_start().starts_with('$')
    }

    fn counting_loop(&mut self, label: Option<&Str>, initializer: Option<OpRef>) -> Flow<Vec<OpRef>> {
        self.scopes.introduce();
        let scope = self.open_scope();
        let test = self
            .nested(Self::optional_expression)?
            .map_or(Ok(None), |condition| self.loop_test(OpCode::And, condition))?;
        self.scopes.introduce();
        self.expect(Rule::want_operator, Rule::semicolon)?;
        let step = self.bracketed(Rule::close_paren)?;
        let block = self.block()?;
        let (body, continuation) = self.loop_body(block, step)?;
        let region = Self::loop_region(RegionKind::Loop, label, self.close_scope(scope));
        let op = self.assemble(Loop { region, enter: self.build.leaf(OpCode::EnterLoop), test, body, continuation });
        let before = initializer
            .into_iter()
            .flat_map(|initializer| [in_void(initializer), in_void(self.build.leaf(OpCode::Unstack))]);
        Ok(before.chain([op]).collect())
    }

    fn loop_variable(&mut self) -> Flow<Option<LoopVariable>> {
        let backslash = self.accept_waiting(Rule::unary_op);
        let declarator = self.accept_waiting(Rule::declarator);
        self.accept_waiting(Rule::name);
        let inner_backslash = self.accept_waiting(Rule::unary_op);
        if inner_backslash.is_some() {
            self.allow_declared_reference()?;
        }
        if backslash.or(inner_backslash).is_some() {
            return Ok(Some(LoopVariable::Own(vec![self.referenced_loop_variable(declarator)?])));
        }
        if let Some(declarator) = declarator
            && self.accept_waiting(Rule::open_paren).is_some()
        {
            if self.spelling(declarator) != "my" {
                return self.fatal("Missing $ on loop variable");
            }

            return self.several_loop_variables(declarator).map(Some);
        }
        let Some(token) = self.accept_waiting(Rule::variable) else { return Ok(None) };
        let name = self.loop_variable_name(token)?;
        Ok(Some(match declarator.map(|declarator| self.spelling(declarator)) {
            Some("our") => LoopVariable::Global(self.declare_our(&name)?),
            Some(_) => LoopVariable::Own(vec![Binding::Lexical(name)]),
            // An outer lexical is hidden for the loop's duration, just as a new one would hide it.
            None => match self.scopes.find(self.host, &name) {
                Some(Found::Lexical(_)) => LoopVariable::Own(vec![Binding::Lexical(name)]),
                Some(Found::Global(glob)) => LoopVariable::Global(glob),
                None => LoopVariable::Global(self.package_variable(b'$', &name.slice(1..name.len()))),
            },
        }))
    }

    fn referenced_loop_variable(&mut self, declarator: Option<Token>) -> Flow<Binding> {
        self.allow_aliasing()?;
        let token = self.expect(Rule::want_term, Rule::variable)?;
        let name = self.declared_name(token);
        let variable = match declarator.map(|declarator| self.spelling(declarator).to_owned()) {
            Some(declarator) => self.declared_variable(&declarator, &name)?,
            None => self.named_variable(name.bytes()[0], &name.slice(1..name.len())),
        };
        Ok(Binding::Referenced(match variable.lexical() {
            Some(_) if name.bytes()[0] == b'&' => self.dereference(b'&', variable),
            Some(_) => variable,
            None => variable.flagged(Flags::INTRO),
        }))
    }

    fn loop_variable_name(&mut self, token: Token) -> Flow<Str> {
        if token.end - token.start > super::variables::LONGEST_VARIABLE {
            self.fatal("Identifier too long")
        } else if self.bytes(token)[0] == b'$' {
            Ok(self.declared_name(token))
        } else {
            self.fatal("Missing $ on loop variable")
        }
    }

    fn several_loop_variables(&mut self, declarator: Token) -> Flow<LoopVariable> {
        let mut bindings = Vec::new();
        loop {
            if let Some(operator) = self.accept_waiting(Rule::unary_op) {
                if self.spelling(operator) != "\\" {
                    return self.syntax_error();
                }
                self.allow_declared_reference()?;
                bindings.push(self.referenced_loop_variable(Some(declarator))?);
            } else if let Some(token) = self.accept_waiting(Rule::variable) {
                bindings.push(Binding::Lexical(self.loop_variable_name(token)?));
            } else if self.accept_waiting(Rule::comma_op).is_none() {
                return self.expect(Rule::want_operator, Rule::close_paren).map(|_| LoopVariable::Own(bindings));
            }
        }
    }

    /// Declares the lexical that takes an item. For a reference, `aliasing` gets the op that goes on from there.
    fn bind_item(&mut self, binding: Binding, aliasing: &mut Vec<OpRef>) -> (&'static crate::optree::Lexical, u32) {
        match binding {
            Binding::Lexical(name) => self.scopes.declare_loop_variable(&name),
            Binding::Referenced(variable) => {
                let (item, slot) = self.scopes.declare_loop_variable(&"$<item>".into());
                aliasing.push(in_void(self.alias(variable, self.build.lexical(item))));
                (item, slot)
            }
        }
    }

    fn foreach(&mut self, label: Option<&Str>, variable: LoopVariable, list: OpRef) -> Flow<OpRef> {
        self.scopes.introduce();
        let scope = self.open_scope();
        let mut binding = Vec::new();
        let (declared, global) = match variable {
            LoopVariable::Own(own) => (own.into_iter().map(|own| self.bind_item(own, &mut binding)).collect(), None),
            LoopVariable::Global(glob) => (Vec::new(), Some(glob)),
        };
        self.scopes.introduce();
        let block = self.block()?;
        let mut body = self.loop_body(block, None)?;
        body.0.splice(..0, binding);
        let region = Self::loop_region(RegionKind::Loop, label, self.close_scope(scope));
        let (lexicals, variables): (Vec<_>, _) = declared.into_iter().unzip();
        let lexicals = self.build.arena.keep_slice(&lexicals);
        Ok(self.assemble_foreach(region, Iteration { variables, lexicals, global, reversed: false }, list, body))
    }

    /// Two cases build no list: a lone array is iterated in place, even in reverse, and a lone range is counted.
    fn assemble_foreach(
        &mut self,
        region: Region,
        mut iteration: Iteration,
        mut list: OpRef,
        body: (Vec<OpRef>, Option<OpRef>),
    ) -> OpRef {
        let is_array = |op: OpRef| matches!(op.code(), OpCode::PadAv | OpCode::Rv2Av);
        if let (OpCode::Reverse, &[array]) = (list.code(), list.items())
            && is_array(array)
        {
            (list, iteration.reversed) = (array, true);
        }
        let (items, flags) = match list.unwrapped() {
            array if is_array(array) => {
                (vec![context::whole(context::vivify_container(array))], Flags::STACKED | Flags::ON_ARRAY)
            }
            range if range.is(OpCode::Flop) => (range.kid(0).kid(0).kids().to_vec(), Flags::STACKED),
            _ => (vec![context::in_list(self.aliased(list, Access::Modify))], Flags::empty()),
        };
        let mut kids =
            vec![self.build.leaf(OpCode::PushMark).nulled(), self.build.marked(OpCode::List, &items).nulled()];
        kids.extend(iteration.global.as_ref().map(|glob| self.build.glob(glob)));
        let enter = self.build.op(OpCode::EnterIter, &kids).flagged(flags);
        let test = Some((OpCode::And, in_scalar(self.build.leaf(OpCode::Iter))));
        self.assemble(Loop {
            region: Region { iteration: Some(self.keep(iteration)), ..region },
            enter,
            test,
            body: body.0,
            continuation: body.1,
        })
    }
}
