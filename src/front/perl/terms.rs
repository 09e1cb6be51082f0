//! Terms: what an expression starts with.

use super::tokens::{Rule, Token};
use super::{Parser, literals};
use crate::optree::{Flags, OpCode, OpRef, RegionKind};
use crate::runtime::perl::number::Number;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, Literal};
use crate::value::{Code, Value};

impl Parser<'_> {
    pub(super) fn term(&mut self) -> Flow<OpRef> {
        if !self.term_follows(Rule::want_term)? {
            return self.syntax_error();
        }
        let token = self.advance();
        match token.rule {
            Rule::variable | Rule::block_sigil | Rule::braced_element => self.variable(token),
            Rule::number => self.number(token),
            Rule::version_string => self.version_or_call(token),
            Rule::quoted_word | Rule::bare_key => Ok(self.build.constant(self.text(token))),
            Rule::open_paren => self.parenthesized(),
            Rule::open_bracket => self.constructor(OpCode::AnonList, Rule::close_bracket),
            Rule::open_brace => self.constructor(OpCode::AnonHash, Rule::close_brace),
            Rule::declarator if self.spelling(token) != "state" || self.has_feature(Features::STATE) => {
                self.declaration(token)
            }
            Rule::sub_keyword => self.anonymous_sub(super::subs::SubKind::Sub),
            Rule::block_keyword if self.spelling(token) == "do" => self.do_block(),
            Rule::block_keyword => self.eval_block(),
            Rule::bareword | Rule::class_name | Rule::declarator | Rule::modifier => {
                self.move_to(token.end);
                self.word(token)
            }
            Rule::plain_quote | Rule::pattern_quote | Rule::two_part_quote if self.is_lexical_sub(token) => {
                self.move_to(token.end);
                self.word(token)
            }
            _ => self.quote(token),
        }
    }

    pub(super) fn is_lexical_sub(&self, token: Token) -> bool {
        self.scopes.has_subs() && self.scopes.sub_stand_in(&self.sub_name(token)).is_some()
    }

    fn number(&mut self, token: Token) -> Flow<OpRef> {
        if let [b'1'..=b'9', ..] | [b'0'] = self.bytes(token)
            && let Ok(integer) = self.spelling(token).parse::<i64>()
            && !self.has_hint(Literal::Integer.hint())
        {
            return Ok(self.build.constant(integer));
        }
        let spelling = self.spelling(token).to_owned();
        let number = literals::number(&spelling).unwrap_or_else(|problem| {
            self.errors.push(format!("{problem} {}, at end of line\n", self.place(token.start)));
            Number::Int(0)
        });
        if spelling.ends_with('_') || ["__", "_.", "._"].iter().any(|slip| spelling.contains(slip)) {
            self.warn(Category::Syntax, "Misplaced _ in number")?;
        }
        if let Some(loss) = spelling.starts_with("0x").then(|| literals::binary_float_loss(&spelling)).flatten() {
            self.warn(Category::Overflow, format_args!("Hexadecimal float: {loss}"))?;
        }
        let kind = match spelling.as_bytes() {
            _ if spelling.contains(['p', 'P']) => Literal::Float,
            [b'0', next, ..] if !matches!(next, b'.' | b'e' | b'E') => Literal::Binary,
            _ if spelling.contains(['.', 'e', 'E']) => Literal::Float,
            _ => Literal::Integer,
        };
        if kind == Literal::Binary && !self.has_hint(kind.hint()) {
            self.check_portability(&spelling, number)?;
        }
        self.literal(kind, spelling.into(), number.into(), None)
    }

    fn handler_of(&self, kind: Literal) -> Option<Code> {
        let handler = self.has_hint(kind.hint()).then(|| self.pragmas.hint(kind.name()))?;
        if let Some(Value::CodeRef(handler)) = handler { Some(handler.clone()) } else { None }
    }

    /// The op for a literal, after any handler from `overload::constant` has seen it. For text, the handler is also
    /// told the `quote` that it stands in.
    pub(super) fn literal(&mut self, kind: Literal, spelling: Value, value: Value, quote: Option<&str>) -> Flow<OpRef> {
        let Some(handler) = self.handler_of(kind) else { return Ok(self.build.constant(value)) };
        let value = self.here(|host| host.call_scalar(&handler, &[spelling, value, quote.into()]))?;
        Ok(self.build.constant(value).flagged(Flags::FOLDED))
    }

    /// `v10` is a version string, unless it is the name of a sub.
    fn version_or_call(&mut self, token: Token) -> Flow<OpRef> {
        if self.known_sub(&self.text(token)).is_none() {
            return Ok(self.build.constant(literals::version_string(self.spelling(token))));
        }
        self.move_to(token.end);
        self.word(token)
    }

    /// What follows `(`: a group, or a list to be sliced.
    fn parenthesized(&mut self) -> Flow<OpRef> {
        let content = self.bracketed(Rule::close_paren)?;
        self.maybe_sliced(content.unwrap_or_else(|| self.build.leaf(OpCode::Stub)).flagged(Flags::PARENS))
    }

    pub(super) fn maybe_sliced(&mut self, mut list: OpRef) -> Flow<OpRef> {
        if self.accept(Rule::want_operator, Rule::open_bracket)?.is_some() {
            let indexes = Vec::from_iter(self.bracketed(Rule::close_bracket)?);
            list = self.build.op(OpCode::ListSlice, &[self.build.open_list(&indexes), self.build.open_list(&[list])]);
        }
        Ok(list)
    }

    fn constructor(&mut self, code: OpCode, closing: Rule) -> Flow<OpRef> {
        let items = Self::items_of(self.bracketed(closing)?);
        Ok(self.build.listed(code, &items))
    }

    pub(super) fn do_block(&mut self) -> Flow<OpRef> {
        self.block_value().map(|block| block.flagged(Flags::BODY_FIRST))
    }

    pub(super) fn eval_block(&mut self) -> Flow<OpRef> {
        let block = self.block()?;
        self.needs_scope = true;
        Ok(self.region_block(RegionKind::Eval, block.variables, &block.statements))
    }
}
