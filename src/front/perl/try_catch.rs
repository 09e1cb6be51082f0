//! `try`, `catch`, `finally` and `defer`.

use super::Parser;
use super::tokens::Rule;

use crate::optree::context::in_void;
use crate::optree::{Detail, OpCode, OpRef, RegionKind, descend};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

impl Parser<'_> {
    fn accept_word(&mut self, word: &str) -> Flow<bool> {
        let token = self.peek(Rule::want_statement)?;
        let is_next = token.rule == Rule::bareword && self.spelling(token) == word;
        Ok(is_next.then(|| self.advance()).is_some())
    }

    /// `try BLOCK catch ($variable) BLOCK`, and perhaps `finally BLOCK`.
    pub(super) fn try_statement(&mut self) -> Flow<OpRef> {
        self.advance();
        let attempt = self.block()?;
        let attempt = self.region_block(RegionKind::Try, attempt.variables, &attempt.statements);
        if !self.accept_word("catch")? {
            return self.syntax_error();
        }

        let scope = self.open_scope();
        self.expect(Rule::want_term, Rule::open_paren)?;
        let variable = self.expect(Rule::want_term, Rule::variable)?;
        let variable = self.scopes.declare(&self.text(variable));
        self.scopes.introduce();
        self.expect(Rule::want_operator, Rule::close_paren)?;
        self.queue.clear();
        let handler = self.block_value()?;
        let mut statements =
            vec![self.build.op(OpCode::Catch, &[attempt, handler]).detailed(Detail::Lexical(variable))];
        if self.accept_word("finally")? {
            self.warn(Category::ExperimentalTry, "try/catch/finally is experimental")?;
            statements.insert(0, in_void(self.deferred_block("finally")?));
        }
        let variables = self.close_scope(scope);
        self.needs_scope = true;
        Ok(self.region_block(RegionKind::Block, variables, &statements))
    }

    pub(super) fn defer_statement(&mut self) -> Flow<OpRef> {
        self.advance();
        self.warn(Category::ExperimentalDefer, "defer is experimental")?;
        self.deferred_block("defer")
    }

    /// A block that runs when the current scope ends. It is a closure, which nothing may jump out of.
    fn deferred_block(&mut self, keyword: &str) -> Flow<OpRef> {
        let closure = self.block_closure()?;
        if let Detail::Body(body) = closure.detail.get() {
            let mut labels = Vec::new();
            body.root.get().any(|op| {
                if let (OpCode::NextState, Detail::Label(label)) = (op.code(), op.detail.get()) {
                    labels.push(label);
                }
                false
            });
            if let Some(jump) = Self::escaping_jump(body.root.get(), &[], &labels) {
                return self.fatal(format_args!("Can't \"{}\" out of a \"{keyword}\" block", jump.code().info().name));
            }
        }
        self.needs_scope = true;
        Ok(self.build.unary(OpCode::Defer, closure))
    }

    /// The first `return` under `op`, or jump that none of the `loops` or `labels` there is sure to take.
    fn escaping_jump(op: OpRef, loops: &[Option<&Str>], labels: &[&Str]) -> Option<OpRef> {
        let escapes = match (op.code(), op.detail.get()) {
            (OpCode::Next | OpCode::Last | OpCode::Redo, Detail::Label(label)) => !loops.contains(&Some(label)),
            (OpCode::Next | OpCode::Last | OpCode::Redo, _) => loops.is_empty() || !op.kids().is_empty(),
            (OpCode::Goto, Detail::Label(label)) => !labels.contains(&label),
            (code, _) => matches!(code, OpCode::Return | OpCode::Goto),
        };
        if escapes {
            return Some(op);
        }
        let own = if op.is(OpCode::LeaveLoop) { op.own_region().map(|region| region.label.as_ref()) } else { None };
        let loops: Vec<Option<&Str>> = loops.iter().copied().chain(own).collect();
        descend(|| op.kids().iter().find_map(|kid| Self::escaping_jump(kid, &loops, labels)))
    }
}
