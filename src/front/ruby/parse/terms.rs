//! Terms: literals, variables, brackets, and whatever starts with a keyword.

use num_bigint::Sign;

use super::expressions::Precedence;
use super::{Parser, Rule, Token};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::{LAST_LINE, LAST_MATCH};
use crate::front::ruby::nodes::{Form, Kind, Node};
use crate::optree::ruby::ScopeKind;
use crate::value::Value;
use crate::value::ruby::{Symbol, sym};

const NEVER_FIRST: [&str; 11] = ["end", "else", "elsif", "when", "in", "rescue", "ensure", "then", "do", "and", "or"];

impl Parser<'_> {
    pub(super) fn term(&mut self) -> Parsed<Node> {
        let token = self.peek(Rule::term);
        let start = token.start;
        let kind = match (token.rule, self.text(token)) {
            (Rule::word, word) if !NEVER_FIRST.contains(&word) => return self.word(token),
            (Rule::integer | Rule::float, _) => return self.number(token, Sign::Plus),
            (Rule::prefix, "-" | "+") if self.rest().get(1).is_some_and(u8::is_ascii_digit) => {
                return self.signed_number(token);
            }
            (Rule::quote | Rule::quoted_symbol | Rule::percent_literal | Rule::heredoc | Rule::character, _) => {
                let literal = self.quotation(token)?;
                if let Kind::RegularExpression { .. } = literal.kind {
                    self.note_own_pattern();
                }
                return Ok(literal);
            }
            (Rule::symbol, ":!@" | ":~@") => Kind::Symbol { unescaped: Symbol::new(&self.take(token).name()[1..2]) },
            (Rule::symbol, _) => Kind::Symbol { unescaped: self.take(Token { start: start + 1, ..token }) },
            (Rule::instance_variable, _) => Kind::InstanceVariableRead { name: self.take(token) },
            (Rule::class_variable, _) => Kind::ClassVariableRead { name: self.take(token) },
            (Rule::global_variable, _) => self.global(token),
            (Rule::lambda_arrow, _) => return self.lambda(token),
            (Rule::root_scope, _) => {
                self.source.position = token.end;
                Kind::ConstantPath { parent: None, name: self.identifier("a constant")? }
            }
            (Rule::opening, _) => self.bracketed(token)?,
            _ => return self.unexpected("an expression"),
        };
        Ok(self.node(start, kind))
    }

    pub(super) fn identifier(&mut self, expected: &str) -> Parsed<Symbol> {
        let token = self.peek(Rule::message);
        if token.rule == Rule::word { Ok(self.take(token)) } else { self.unexpected(expected) }
    }

    /// `$_`. The library's code means its caller's.
    pub(super) fn last_line(&mut self) -> Kind {
        let name = crate::value::ruby::sym!("$_");
        match self.script.origin {
            crate::runtime::ruby::Origin::BuiltIn => Kind::GlobalVariableRead { name },
            _ => Kind::BackReferenceRead { name, last_match: self.shared_variable(LAST_LINE) },
        }
    }

    fn global(&mut self, token: Token) -> Kind {
        let name = self.take(token);
        match name.name().as_bytes()[1] {
            b'_' if name.name() == "$_" => self.last_line(),
            b'~' | b'&' | b'`' | b'\'' | b'+' | b'1'..=b'9' => {
                Kind::BackReferenceRead { name, last_match: self.shared_variable(LAST_MATCH) }
            }
            _ => {
                // `English` gives the match variables such names, which need the frame to keep its last match.
                if name.name().contains("MATCH") {
                    self.shared_variable(LAST_MATCH);
                } else if name.name().contains("LINE") {
                    self.shared_variable(LAST_LINE);
                }
                Kind::GlobalVariableRead { name }
            }
        }
    }

    fn bracketed(&mut self, opening: Token) -> Parsed<Kind> {
        match self.take(opening).name() {
            "(" => Ok(Kind::Parentheses { body: self.enclosed(")", Self::statements)? }),
            "[" => Ok(Kind::Array { elements: self.bracketed_arguments("]")?.values }),
            _ => match self.bracketed_arguments("}")?.values {
                [] => Ok(Kind::Hash { elements: &[] }),
                [only] if let Kind::KeywordHash { elements } = only.kind => Ok(Kind::Hash { elements }),
                _ => self.fail("expected a `=>` between the hash key and value"),
            },
        }
    }

    fn word(&mut self, token: Token) -> Parsed<Node> {
        let (start, word) = (token.start, self.take(token));
        let kind = match word.name() {
            "nil" => Kind::Nil,
            "true" => Kind::True,
            "false" => Kind::False,
            "self" => Kind::SelfObject,
            "__FILE__" => return Ok(self.string_node(start, self.script.file.bytes())),
            "__LINE__" => Kind::Integer { value: self.arena.keep(Value::from(self.source.line_at(start) as i32)) },
            "__ENCODING__" => {
                let name = self.string_node(start, self.encoding.name().as_bytes());
                let statements = self.call_node(
                    start,
                    self.node(start, Kind::ConstantRead { name: sym!("Encoding") }),
                    sym!("find"),
                    &[name],
                );
                Kind::Begin { statements, rescue_clauses: &[], else_clause: None, ensure_clause: None }
            }
            "if" => return self.if_statement(start),
            "unless" => self.unless()?,
            "while" | "until" => self.repetition(word)?,
            "for" => self.for_loop()?,
            "case" => self.case()?,
            "begin" => self.enclosed("end", Self::clauses)?,
            "return" => {
                let value = self.jump_value()?;
                if let (Some(value), ScopeKind::File) = (value, self.table.kind) {
                    self.warn_by_default(value.line, "argument of top-level return is ignored");
                }
                Kind::Return { value }
            }
            "break" => self.jump_value().map(|value| self.jump(Kind::Break { value }))?,
            "next" => self.jump_value().map(|value| self.jump(Kind::Next { value }))?,
            "redo" => self.jump(Kind::Redo),
            "retry" => self.jump(Kind::Retry),
            "yield" => return self.yield_call(start),
            "super" => return self.super_call(start),
            "def" => self.method()?,
            "class" => self.class()?,
            "module" => self.module()?,
            "alias" => self.alias()?,
            "undef" => self.undef()?,
            "defined?" => Kind::Defined { value: self.keyword_operand()? },
            "not" => return self.keyword_operand().map(|operand| self.call_node(start, operand, sym!("!"), &[])),
            "BEGIN" => self.begin_block()?,
            "END" => self.end_block(start)?,
            _ => return self.name(start, word),
        };
        Ok(self.node(start, kind))
    }

    /// `BEGIN { }` moves to the front of the program, and leaves nothing where it stood.
    fn begin_block(&mut self) -> Parsed<Kind> {
        if !matches!(self.table.kind, ScopeKind::File | ScopeKind::Eval) {
            return self.fail("BEGIN blocks allowed only at toplevel");
        }
        let body = self.expect("{").and_then(|()| self.enclosed("}", Self::statements))?;
        self.first_to_run.push(body);
        Ok(Kind::Statements { body: &[] })
    }

    /// `END { }` is `at_exit`, the first time that it is reached.
    fn end_block(&mut self, start: usize) -> Parsed<Kind> {
        let (block, form) = (self.with_block(None)?.block, Form::Ordinary);
        let register =
            self.node(start, Kind::Call { receiver: None, name: sym!("at_exit"), arguments: &[], block, form });
        let name = self.shared_variable(&format!("%end{start}"));
        Ok(Kind::OrWrite { target: self.read_of(start, name), value: register })
    }

    /// The operand of `defined?` or `not`, which parentheses end.
    fn keyword_operand(&mut self) -> Parsed<Node> {
        if self.rest().starts_with(b"(") { self.term() } else { self.tighter_than(Precedence::Conditional) }
    }

    fn jump(&mut self, jump: Kind) -> Kind {
        self.doubtful_jumps += usize::from(self.table.kind != ScopeKind::Block || matches!(jump, Kind::Retry));
        jump
    }

    fn jump_value(&mut self) -> Parsed<Option<Node>> {
        if !self.starts_value() {
            return Ok(None);
        }
        let (start, values) = (self.skip_space(), self.argument_list(None)?.values);
        Ok(Some(self.one_value(start, values)))
    }
}
