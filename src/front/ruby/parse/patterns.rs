//! The patterns of `case`/`in`, `=>` and `in`.
//!
//! A local in a pattern is bound. Any expression that is not one of the pattern nodes is compared with `===`.

use super::calls::is_constant;
use super::expressions::Precedence;
use super::{Parser, Rule};
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::{Kind, Node};
use crate::value::ruby::{Symbol, sym};

const VALUE_KEYWORDS: [&str; 6] = ["nil", "true", "false", "self", "__FILE__", "__LINE__"];

/// What ends a hash pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PatternEnd {
    Line,
    Bracket,
}

impl Parser<'_> {
    pub(super) fn one_line_match(&mut self, value: Node) -> Parsed<Node> {
        let kind = if self.eat("=>") {
            Kind::MatchRequired { value, pattern: self.top_pattern()? }
        } else if !self.claimed.keyword_in && self.eat_word("in") {
            Kind::MatchPredicate { value, pattern: self.top_pattern()? }
        } else {
            return Ok(value);
        };
        Ok(self.node(value.span.start as usize, kind))
    }

    pub(super) fn in_clause(&mut self) -> Parsed<Node> {
        let (start, pattern) = (self.skip_space(), self.top_pattern()?);
        let guard = match self.eat_word("unless") {
            true => Some(self.condition().map(|condition| self.call_node(start, condition, sym!("!"), &[]))?),
            false => self.eat_word("if").then(|| self.condition()).transpose()?,
        };
        let statements = self.then_body()?;
        Ok(self.node(start, Kind::In { pattern, guard, statements }))
    }

    /// At the top, an array or a hash pattern needs no brackets.
    fn top_pattern(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        self.bound.clear();
        if self.starts_hash_pattern() {
            return self.hash_pattern(start, None, PatternEnd::Line);
        }
        let first = self.element_pattern()?;
        if self.sees(",") || matches!(first.kind, Kind::Splat { .. }) {
            self.array_pattern(start, None, vec![first])
        } else {
            Ok(first)
        }
    }

    fn starts_hash_pattern(&mut self) -> bool {
        let is_quoted_label = |rest: &[u8]| {
            rest.iter().position(|byte| *byte == b'"').is_some_and(|end| rest.get(end + 1) == Some(&b':'))
        };
        self.peek(Rule::key).rule == Rule::label
            || self.sees("**")
            || self.rest().strip_prefix(b"\"").is_some_and(is_quoted_label)
    }

    fn starts_pattern(&mut self) -> bool {
        self.starts_value() || self.sees("^")
    }

    fn binding(&mut self, start: usize, name: Symbol) -> Parsed<Node> {
        if !name.name().starts_with('_') {
            if self.bound.contains(&name) {
                return self.fail("duplicated variable name");
            }
            self.bound.push(name);
        }
        self.assigned_local(name).map(|name| self.node(start, Kind::LocalVariableRead { name }))
    }

    /// The name after `*` or `**`, if there is one.
    fn rest_binding(&mut self) -> Parsed<Option<Node>> {
        let start = self.source.position;
        let is_named = self.rest().first().copied().is_some_and(super::is_word_byte);
        is_named.then(|| self.identifier("a name").and_then(|name| self.binding(start, name))).transpose()
    }

    fn element_pattern(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        if self.eat("*") {
            self.rest_binding().map(|expression| self.node(start, Kind::Splat { expression }))
        } else {
            self.pattern()
        }
    }

    fn array_pattern(&mut self, start: usize, constant: Option<Node>, mut elements: Vec<Node>) -> Parsed<Node> {
        while !elements.is_empty() && self.eat(",") {
            self.skip_lines();
            let is_open = !self.starts_pattern();
            elements.push(if is_open {
                self.node(start, Kind::Splat { expression: None })
            } else {
                self.element_pattern()?
            });
        }
        let splats: Vec<usize> =
            (0..elements.len()).filter(|index| matches!(elements[*index].kind, Kind::Splat { .. })).collect();
        if splats.len() > 1 && splats != [0, elements.len() - 1] {
            return self.fail("unexpected multiple '*' rest patterns in an array pattern");
        }
        Ok(self.node(start, Kind::ArrayPattern { constant, elements: self.nodes(&elements) }))
    }

    fn hash_pattern(&mut self, start: usize, constant: Option<Node>, ending: PatternEnd) -> Parsed<Node> {
        let (mut elements, mut rest) = (Vec::new(), None);
        while self.starts_hash_pattern() {
            let here = self.skip_space();
            if self.eat("**") {
                rest = if self.eat_word("nil") {
                    Some(self.node(here, Kind::NoKeywordsParameter))
                } else {
                    Some(self.rest_binding()?.unwrap_or_else(|| self.node(here, Kind::ImplicitRest)))
                };
                break;
            }
            let key = match self.label() {
                Some(unescaped) => Some(self.node(here, Kind::Symbol { unescaped })),
                None => self.term().map(|string| self.quoted_label(string))?,
            };
            let Some((key, Kind::Symbol { unescaped })) = key.map(|key| (key, key.kind)) else {
                return self.fail("symbol literal with interpolation is not allowed");
            };
            let has_same_key = |element: &Node| matches!(element.kind, Kind::Assoc { key, .. } if matches!(key.kind, Kind::Symbol { unescaped: other } if other == unescaped));
            if elements.iter().any(has_same_key) {
                return self.fail("duplicated key name");
            }
            if ending == PatternEnd::Bracket {
                self.skip_lines();
            }
            let value = if self.starts_pattern() { self.pattern()? } else { self.binding(here, unescaped)? };
            elements.push(self.node(here, Kind::Assoc { key, value }));
            if self.eat(",") {
                self.skip_lines();
            }
        }
        Ok(self.node(start, Kind::HashPattern { constant, elements: self.nodes(&elements), rest }))
    }

    fn pattern(&mut self) -> Parsed<Node> {
        let (start, mut left) = (self.skip_space(), self.nested(Self::primary_pattern)?);
        while !self.sees("||") && self.eat("|") {
            self.skip_lines();
            let right = self.nested(Self::primary_pattern)?;
            left = self.node(start, Kind::AlternationPattern { left, right });
        }
        while self.eat("=>") {
            let target = self.identifier("a name").and_then(|name| self.binding(start, name))?;
            left = self.node(start, Kind::CapturePattern { value: left, target });
        }
        Ok(left)
    }

    /// What is inside the brackets of `[...]`, `Const[...]` or `Const(...)`.
    fn bracketed_pattern(&mut self, start: usize, constant: Option<Node>, closer: &str) -> Parsed<Node> {
        self.enclosed(closer, |parser| {
            let is_empty = parser.sees_after_lines(closer);
            if parser.starts_hash_pattern() {
                return parser.hash_pattern(start, constant, PatternEnd::Bracket);
            }
            let first = if is_empty { Vec::new() } else { vec![parser.element_pattern()?] };
            parser.array_pattern(start, constant, first)
        })
    }

    fn primary_pattern(&mut self) -> Parsed<Node> {
        let (start, token) = (self.skip_space(), self.peek(Rule::term));
        if self.eat("[") {
            return self.bracketed_pattern(start, None, "]");
        } else if self.eat("{") {
            self.skip_lines();
            return self.enclosed("}", |parser| parser.hash_pattern(start, None, PatternEnd::Bracket));
        } else if self.eat("(") {
            return self.enclosed(")", Self::pattern);
        } else if self.eat("^") {
            let expression = self.term()?;
            if let Kind::Call { name, .. } = expression.kind {
                return self.fail(format!("{name}: no such local variable"));
            }
            return Ok(self.node(start, Kind::PinnedExpression { expression }));
        }
        let value = match token.rule {
            Rule::range => None,
            Rule::word if !VALUE_KEYWORDS.contains(&self.text(token)) => match self.take(token) {
                name if is_constant(name) => {
                    Some(self.constant_pattern(self.node(start, Kind::ConstantRead { name }))?)
                }
                name => return self.binding(start, name),
            },
            Rule::root_scope => Some(self.term().and_then(|constant| self.constant_pattern(constant))?),
            _ => Some(self.term()?),
        };
        let dots = self.peek(Rule::after_term);
        if dots.rule != Rule::range {
            return value.map_or_else(|| self.unexpected("a pattern"), Ok);
        }
        let is_exclusive = self.take(dots) == sym!("...");
        let right = self.starts_value().then(|| self.tighter_than(Precedence::Power)).transpose()?;
        Ok(self.node(start, Kind::Range { left: value, right, is_exclusive }))
    }

    fn constant_pattern(&mut self, mut constant: Node) -> Parsed<Node> {
        let start = constant.span.start as usize;
        while self.rest().starts_with(b"::") && self.eat("::") {
            let name = self.identifier("a constant")?;
            constant = self.node(start, Kind::ConstantPath { parent: Some(constant), name });
        }
        let closer = match self.rest() {
            [b'(', ..] => ")",
            [b'[', ..] => "]",
            _ => return Ok(constant),
        };
        self.source.position += 1;
        self.bracketed_pattern(start, Some(constant), closer)
    }
}
