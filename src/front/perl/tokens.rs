//! Running the grammar, and handing its tokens to the rest of the driver.
//!
//! The driver names the entry rule for what it expects next. That gives one token, or the few that make up the head of
//! a construct, and they wait in a queue.

use pest::Parser as _;
use std::collections::VecDeque;

use super::Parser;
use crate::front::source::{Letters, Source};
use crate::optree::{Span, descend};
use crate::runtime::{Flow, Hints, limits};
use crate::value::Str;

#[derive(pest_derive::Parser)]
#[grammar = "grammar.pest"]
struct Grammar;

/// Enough native stack for the grammar to reach the nesting limit.
const ROOM_FOR_NESTING: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Token {
    /// `Rule::gap` stands for text that the grammar could not place.
    pub rule: Rule,
    pub start: usize,
    pub end: usize,
}

/// Runs the grammar on `shadow` from `start`, and adds its tokens to `tokens`. Returns where the last rule ended.
/// It fails only when pest's own guard finds the native stack too deep.
pub fn read(entry: Rule, shadow: &str, start: usize, tokens: &mut VecDeque<Token>) -> Option<usize> {
    let parse = || Grammar::parse(entry, &shadow[start..]);
    let (mut opened_at, mut end) = (start, start);
    for edge in parse().or_else(|_| stacker::grow(ROOM_FOR_NESTING, parse)).ok()?.tokens() {
        match edge {
            pest::Token::Start { pos, .. } => opened_at = start + pos.pos(),
            pest::Token::End { rule, pos } => {
                end = start + pos.pos();
                let is_comment = rule == Rule::lexeme && shadow.as_bytes()[opened_at] == b'#';
                if !is_comment && !matches!(rule, Rule::read_ahead | Rule::to_end_of_line | Rule::pod_text) {
                    tokens.push_back(Token { rule, start: opened_at, end });
                }
            }
        }
    }
    Some(end)
}

impl Parser<'_> {
    /// Forgets any waiting tokens, and runs the grammar from the current position.
    pub(super) fn resume(&mut self, entry: Rule) -> Flow<Token> {
        let token = if self.filter.is_some() { self.read_filtered_tokens(entry)? } else { self.read_tokens(entry)? };
        if !self.has_source_rules() {
            return Ok(token);
        }
        self.apply_source_rules().map(|()| self.queue.front().copied().unwrap_or(token))
    }

    #[inline(always)]
    pub(super) fn read_tokens(&mut self, entry: Rule) -> Flow<Token> {
        self.queue.clear();
        self.source.allow(if self.has_hint(Hints::UTF8) { Letters::Unicode } else { Letters::None });
        // Indentation, comments and POD are most of a program's text, and a plain scan passes them much faster.
        let start = match entry {
            Rule::want_string_variable | Rule::want_string_subscript => self.source.position,
            Rule::want_statement => self.source.after_pod(),
            _ => self.source.after_space(),
        };
        if let Some(token) = self.ahead.token(&self.source, start, entry) {
            debug_assert!(self.is_first_token(entry, token), "{entry:?} does not give {:?}", self.spelling(token));
            self.queue.push_back(token);
            return Ok(token);
        }
        if read(entry, self.source.shadow(), start, &mut self.queue).is_none() {
            return self.too_deep();
        }
        let unplaced = || Token { rule: Rule::gap, start, end: start };
        Ok(self.queue.front().copied().unwrap_or_else(unplaced))
    }

    fn is_first_token(&self, entry: Rule, token: Token) -> bool {
        let mut tokens = VecDeque::new();
        read(entry, self.source.shadow(), token.start, &mut tokens);
        tokens.front().is_some_and(|first| (first.rule, first.end) == (token.rule, token.end))
    }

    /// The next token, from `entry` if none is waiting.
    #[inline]
    pub(super) fn peek(&mut self, entry: Rule) -> Flow<Token> {
        self.queue.front().copied().map_or_else(|| self.resume(entry), Ok)
    }

    /// Takes the token that was just peeked.
    #[inline]
    pub(super) fn advance(&mut self) -> Token {
        let position = self.source.position;
        let token = self.queue.pop_front().unwrap_or(Token { rule: Rule::gap, start: position, end: position });
        (self.previous_start, self.last_start, self.source.position) = (self.last_start, token.start, token.end);
        self.update_statement_line(token);
        self.build.span =
            Span { start: (self.source.offset + token.start) as u32, end: (self.source.offset + token.end) as u32 };
        token
    }

    /// Takes the next token if it is a `rule`.
    #[inline]
    pub(super) fn accept(&mut self, entry: Rule, rule: Rule) -> Flow<Option<Token>> {
        Ok((self.peek(entry)?.rule == rule).then(|| self.advance()))
    }

    /// Takes the next token if it is waiting already, and is a `rule`.
    pub(super) fn accept_waiting(&mut self, rule: Rule) -> Option<Token> {
        self.queue.front().is_some_and(|token| token.rule == rule).then(|| self.advance())
    }

    pub(super) fn expect(&mut self, entry: Rule, rule: Rule) -> Flow<Token> {
        match self.accept(entry, rule)? {
            Some(token) => Ok(token),
            None if entry == Rule::want_operator => self.missing_operator(),
            None => self.syntax_error(),
        }
    }

    /// Goes back, or on, to read from `position` in another way.
    pub(super) fn move_to(&mut self, position: usize) {
        self.queue.clear();
        self.source.position = position;
    }

    /// Takes `text` if it comes next, without the grammar.
    pub(super) fn accept_text(&mut self, text: &str) -> bool {
        let is_next = self.source.upcoming().starts_with(text);
        if is_next {
            self.move_to(self.source.after_space() + text.len());
        }
        is_next
    }

    pub(super) fn bytes(&self, token: Token) -> &[u8] {
        &self.source.text()[token.start..token.end]
    }

    /// The token as ASCII, for comparing with keywords and operators.
    #[inline]
    pub(super) fn spelling(&self, token: Token) -> &str {
        &self.source.shadow()[token.start..token.end]
    }

    /// Source bytes as a string, which they encode in UTF-8 under `use utf8`.
    pub(super) fn decode(&self, bytes: &[u8]) -> Str {
        Str::from_storage(
            bytes,
            self.has_hint(Hints::UTF8) && !bytes.is_ascii() && crate::value::utf8::is_well_formed(bytes),
        )
    }

    pub(super) fn text(&self, token: Token) -> Str {
        self.decode(self.bytes(token))
    }

    pub(super) fn line(&self) -> u32 {
        self.source.line_at(self.last_start)
    }

    /// Parses something inside a bracket or a block.
    pub(super) fn nested<R>(&mut self, parse: impl FnOnce(&mut Self) -> Flow<R>) -> Flow<R> {
        if self.nesting >= limits::NESTING {
            return self.too_deep();
        }
        self.nesting += 1;
        let result = descend(|| parse(self));
        self.nesting -= 1;
        result
    }

    /// Parses `text`, the content of a quote that starts at `start`, as a source of its own.
    pub(super) fn inside<R>(
        &mut self,
        text: Vec<u8>,
        start: usize,
        parse: impl FnOnce(&mut Self) -> Flow<R>,
    ) -> Flow<R> {
        let inner = Source::new(Str::from_bytes(&text), self.source.line_at(start), self.source.offset + start);
        self.outer_sources.push(std::mem::replace(&mut self.source, inner));
        let (waiting, last_start, span) =
            (std::mem::take(&mut self.queue), std::mem::take(&mut self.last_start), self.build.span);
        let statement_line = std::mem::replace(&mut self.statement_line, super::line_numbers::StatementLine::Fixed);
        let ahead = std::mem::take(&mut self.ahead);
        let result = self.nested(parse);
        (self.statement_line, self.ahead) = (statement_line, ahead);
        if let Some(outer) = self.outer_sources.pop() {
            // A heredoc inside the quote may have hidden text from which the waiting tokens were read.
            self.queue = if outer.heredoc_lines.1 > outer.position { Default::default() } else { waiting };
            (self.source, self.last_start, self.build.span) = (outer, last_start, span);
        }
        result
    }
}
