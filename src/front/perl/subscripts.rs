//! What follows a term: subscripts, slices, arrows, and postfix `++`.

use super::Parser;
use super::tokens::{Rule, Token};
use super::variables::{Base, LAST_INDEX};
use crate::optree::context::{self, in_scalar};
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::runtime::{Features, Flow};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    Square,
    Curly,
}

impl Bracket {
    pub fn of(rule: Rule) -> Option<Bracket> {
        match rule {
            Rule::open_bracket => Some(Bracket::Square),
            Rule::open_brace => Some(Bracket::Curly),
            _ => None,
        }
    }

    /// The sigil of the container that it subscripts.
    pub fn sigil(self) -> u8 {
        if self == Bracket::Square { b'@' } else { b'%' }
    }
}

/// Whether a further subscript may follow without an arrow.
fn ends_in_subscript(op: OpRef) -> bool {
    let is_indirect_call = op.is(OpCode::EnterSub) && op.has(Flags::PROBE);
    !op.has(Flags::PARENS)
        && (is_indirect_call
            || matches!(
                op.code(),
                OpCode::ArrayElement | OpCode::HashElement | OpCode::ListSlice | OpCode::GlobElement
            ))
}

/// What a slice gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SliceKind {
    /// `@x[...]` and `@x{...}`
    Values,
    /// `%x[...]` and `%x{...}`
    Pairs,
}

impl Parser<'_> {
    pub(super) fn postfixes(&mut self, mut term: OpRef) -> Flow<OpRef> {
        loop {
            let token = self.peek(Rule::want_operator)?;
            term = match token.rule {
                Rule::arrow => {
                    self.advance();
                    self.after_arrow(term)?
                }
                Rule::open_bracket | Rule::open_brace | Rule::open_paren if ends_in_subscript(term) => {
                    self.after_arrow(term)?
                }
                Rule::step_op => {
                    self.advance();
                    self.stepped(
                        term,
                        if self.spelling(token) == "++" { OpCode::PostIncrement } else { OpCode::PostDecrement },
                    )
                }
                _ => return Ok(term),
            };
        }
    }

    pub(super) fn after_arrow(&mut self, term: OpRef) -> Flow<OpRef> {
        let token = self.peek(Rule::want_member)?;
        if let Some(bracket) = Bracket::of(token.rule) {
            if Self::is_aggregate(term) && !term.has(Flags::PARENS) {
                return self.fatal(format_args!(
                    "Can't use {} as a reference",
                    if matches!(term.code(), OpCode::PadAv | OpCode::Rv2Av) { "an array" } else { "a hash" }
                ));
            }
            return self.element(self.dereference(bracket.sigil(), term), bracket);
        }
        match token.rule {
            Rule::open_paren => self
                .call_arguments()
                .map(|arguments| self.call(in_scalar(term), arguments.unwrap_or_default()).flagged(Flags::PROBE)),
            Rule::postfix_dereference => self.postfix_dereference(term, token),
            _ => self.method_call(term),
        }
    }

    /// `->@*`, `->@[...]` and their like.
    fn postfix_dereference(&mut self, reference: OpRef, token: Token) -> Flow<OpRef> {
        self.advance();
        let (sigil, is_whole) = (
            if self.spelling(token) == "$#*" { LAST_INDEX } else { self.bytes(token)[0] },
            token.end - token.start > 1,
        );
        let bracket = if is_whole { None } else { Bracket::of(self.peek(Rule::want_operator)?.rule) };
        self.subscripted(sigil, Base::Reference(reference), bracket)
    }

    /// What is in the next pair of brackets.
    fn subscript(&mut self, bracket: Bracket) -> Flow<Option<OpRef>> {
        self.advance();
        if bracket == Bracket::Curly {
            self.reset_statement_line();
            self.peek(Rule::want_key)?;
        }
        self.bracketed(if bracket == Bracket::Square { Rule::close_bracket } else { Rule::close_brace })
    }

    pub(super) fn element(&mut self, container: OpRef, bracket: Bracket) -> Flow<OpRef> {
        let start = self.source.after_space();
        let Some(mut subscript) = self.subscript(bracket)? else { return self.syntax_error() };
        if bracket == Bracket::Square && subscript.is(OpCode::List) {
            self.check_list_as_index(container, start)?;
        }
        if bracket == Bracket::Curly && subscript.is(OpCode::List) {
            if !self.has_feature(Features::MULTIDIMENSIONAL) {
                self.error_near("Multidimensional hash lookup is disabled");
            }
            let separator = self.named_variable(b'$', &";".into());
            subscript = self.build.listed(OpCode::Join, &[separator, subscript]);
        }
        self.check_fields(container, subscript);
        let code = if bracket == Bracket::Square { OpCode::ArrayElement } else { OpCode::HashElement };
        Ok(self.build.binary(code, context::whole(context::vivify_container(container)), subscript))
    }

    pub(super) fn slice(&mut self, container: OpRef, bracket: Bracket, kind: SliceKind) -> Flow<OpRef> {
        let code = match (bracket, kind) {
            (Bracket::Square, SliceKind::Values) => OpCode::ArraySlice,
            (Bracket::Curly, SliceKind::Values) => OpCode::HashSlice,
            (Bracket::Square, SliceKind::Pairs) => OpCode::ArrayPairs,
            (Bracket::Curly, SliceKind::Pairs) => OpCode::HashPairs,
        };
        let subscripts = context::in_list(self.subscript(bracket)?.unwrap_or_else(|| self.build.leaf(OpCode::Stub)));
        self.check_fields(container, subscripts);
        let slice = self.build.marked(code, &[subscripts, context::whole(context::vivify_container(container))]);
        if kind == SliceKind::Values {
            return self.check_slice(slice).map(|()| slice);
        }
        self.list_ops.push(slice);
        Ok(slice.flagged(Flags::PAIRS))
    }

    /// `*glob{THING}`
    pub(super) fn glob_element(&mut self, glob: OpRef) -> Flow<OpRef> {
        let Some(thing) = self.subscript(Bracket::Curly)? else { return self.syntax_error() };
        Ok(self.build.binary(OpCode::GlobElement, context::alias(glob, Access::Modify), thing))
    }
}
