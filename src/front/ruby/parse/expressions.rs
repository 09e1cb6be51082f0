//! Operators, by precedence, and chains of comparisons.

use super::{Claimed, Parser, Rule, Token};
use crate::front::ruby::locals::LAST_MATCH;
use crate::front::ruby::nodes::{Kind, Node};
use crate::front::ruby::{Diagnostic, Parsed};
use crate::optree::descend;
use crate::runtime::sources::chain_hint;
use crate::value::ruby::{Symbol, sym};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Assignment,
    Conditional,
    Range,
    Or,
    And,
    Equality,
    Relational,
    BitOr,
    BitAnd,
    Shift,
    Additive,
    Multiplicative,
    Power,
}

fn precedence_of(operator: Rule) -> Option<Precedence> {
    Some(match operator {
        Rule::question => Precedence::Conditional,
        Rule::range => Precedence::Range,
        Rule::logical_or => Precedence::Or,
        Rule::logical_and => Precedence::And,
        Rule::chaining_equality | Rule::non_chaining_equality => Precedence::Equality,
        Rule::chaining_relational => Precedence::Relational,
        Rule::bit_or => Precedence::BitOr,
        Rule::bit_and => Precedence::BitAnd,
        Rule::shift => Precedence::Shift,
        Rule::additive => Precedence::Additive,
        Rule::multiplicative => Precedence::Multiplicative,
        Rule::power => Precedence::Power,
        _ => return None,
    })
}

impl Parser<'_> {
    /// An expression with `and`, `or` and `not`.
    pub(super) fn expression(&mut self) -> Parsed<Node> {
        let (start, mut left) = (self.skip_space(), self.negation()?);
        loop {
            let is_and = self.eat_word("and");
            if !is_and && !self.eat_word("or") {
                return Ok(left);
            }
            if matches!(
                left.kind,
                Kind::Return { .. } | Kind::Break { .. } | Kind::Next { .. } | Kind::Redo | Kind::Retry
            ) {
                return self.fail("unexpected void value expression");
            }
            self.skip_lines();
            let right = self.negation()?;
            left = self.node(start, if is_and { Kind::And { left, right } } else { Kind::Or { left, right } });
        }
    }

    pub(super) fn negation(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        if self.sees("not(") || !self.eat_word("not") {
            return self.argument().and_then(|value| self.one_line_match(value));
        }
        let operand = self.nested(Self::negation)?;
        Ok(self.call_node(start, operand, sym!("!"), &[]))
    }

    /// An expression that can stand between commas.
    pub(super) fn argument(&mut self) -> Parsed<Node> {
        self.tighter_than(Precedence::Assignment)
    }

    pub(super) fn tighter_than(&mut self, floor: Precedence) -> Parsed<Node> {
        let (start, mut left) = (self.skip_space(), self.nested(Self::operand)?);
        while let Some((token, level)) = self.next_operator().filter(|(_, level)| *level > floor) {
            left = match token.rule {
                Rule::question => self.conditional(left, token)?,
                Rule::range => self.range(start, Some(left), token)?,
                Rule::chaining_relational | Rule::chaining_equality | Rule::non_chaining_equality => {
                    self.comparisons(left, level)?
                }
                _ => {
                    let (name, _) = (self.take(token), self.skip_lines());
                    let right = if level == Precedence::Power {
                        self.nested(|parser| parser.tighter_than(Precedence::Multiplicative))
                    } else {
                        self.tighter_than(level)
                    }?;
                    match level {
                        Precedence::And => self.node(start, Kind::And { left, right }),
                        Precedence::Or => self.node(start, Kind::Or { left, right }),
                        _ => self.call_node(start, left, name, &[right]),
                    }
                }
            };
        }
        Ok(left)
    }

    fn next_operator(&mut self) -> Option<(Token, Precedence)> {
        self.continue_at(&["&&", "||"]);
        let token = self.peek(Rule::after_term);
        if self.claimed.bar && self.rest().starts_with(b"|") {
            return None;
        }
        Some((token, precedence_of(token.rule)?))
    }

    /// Moves to a later line if that starts with one of these, and so goes on with the expression.
    pub(super) fn continue_at(&mut self, openings: &[&str]) {
        let here = self.skip_space();
        if !self.sees("\n") {
            return;
        }
        // Every level of an expression asks at the end of its line, and the comments after that may be long.
        if self.next_line_start.0 != here {
            self.next_line_start = (here, self.skip_lines());
        }
        self.source.position = self.next_line_start.1;
        if !openings.iter().any(|opening| self.sees(opening)) || self.sees("..") {
            self.source.position = here;
        }
    }

    /// A run of comparisons of one level.
    fn comparisons(&mut self, left: Node, level: Precedence) -> Parsed<Node> {
        let (start, mut comparisons, mut loner) = (left.span.start as usize, Vec::new(), None);
        while let Some((token, _)) = self.next_operator().filter(|(_, next)| *next == level) {
            let name = self.take(token);
            loner = loner.or((token.rule == Rule::non_chaining_equality).then_some(name));
            if let Some(loner) = loner
                && let Some(Kind::Comparison { name: previous, .. }) = comparisons.last().map(|last: &Node| last.kind)
            {
                let message = format!("'{loner}' does not chain; put parentheses around one of the comparisons");
                let advice = Some(chain_hint(loner.name(), previous.name(), name.name()));
                let line = self.source.line_at(token.start);
                return Err(Box::new(Diagnostic { line, message, span: token.start..token.end, advice }));
            }
            self.skip_lines();
            let right = self.tighter_than(level)?;
            comparisons.push(self.node(token.start, Kind::Comparison { name, right }));
        }
        match comparisons[..] {
            [only] if let Kind::Comparison { name, right } = only.kind => {
                self.binding_captures(self.call_node(start, left, name, &[right]))
            }
            _ => Ok(self.node(start, Kind::ComparisonChain { left, comparisons: self.nodes(&comparisons) })),
        }
    }

    /// `/(?<name>...)/ =~ text` assigns to `name`.
    fn binding_captures(&mut self, call: Node) -> Parsed<Node> {
        let Kind::Call { receiver: Some(pattern), name, .. } = call.kind else { return Ok(call) };
        let (Kind::RegularExpression { content, .. }, "=~") = (pattern.kind, name.name()) else { return Ok(call) };
        let Kind::String { unescaped } = content.kind else { return Ok(call) };
        let (start, source, mut targets) = (call.span.start as usize, unescaped.lossy(), Vec::new());
        for (group, _) in source.split("(?<").skip(1).filter_map(|rest| rest.split_once('>')) {
            if group.starts_with(|first: char| first.is_lowercase() || first == '_')
                && group.bytes().all(super::is_word_byte)
            {
                let name = self.assigned_local(Symbol::new(group))?;
                targets.push(self.node(start, Kind::LocalVariableRead { name }));
            }
        }
        if targets.is_empty() {
            return Ok(call);
        }
        let last_match = self.shared_variable(LAST_MATCH);
        Ok(self.node(start, Kind::MatchWrite { call, last_match, targets: self.nodes(&targets) }))
    }

    fn conditional(&mut self, condition: Node, question: Token) -> Parsed<Node> {
        self.source.position = question.end;
        self.skip_lines();
        let predicate = self.as_condition(condition);
        let statements =
            self.claiming(Claimed { colon: true, ..self.claimed }, |parser| parser.nested(Self::argument))?;
        self.skip_lines();
        self.expect(":")?;
        self.skip_lines();
        let subsequent = Some(self.nested(Self::argument)?);
        Ok(self.node(condition.span.start as usize, Kind::If { predicate, statements, subsequent }))
    }

    pub(super) fn range(&mut self, start: usize, left: Option<Node>, dots: Token) -> Parsed<Node> {
        let is_exclusive = self.take(dots) == sym!("...");
        let right = if self.starts_value() { Some(self.tighter_than(Precedence::Range)?) } else { None };
        if self.peek(Rule::after_term).rule == Rule::range {
            return self.fail("unexpected range operator; .. and ... are non-associative operators");
        }
        Ok(self.node(start, Kind::Range { left, right, is_exclusive }))
    }

    /// A term with its prefixes and postfixes. An assignment to it binds tighter than any operator on its left.
    fn operand(&mut self) -> Parsed<Node> {
        let token = self.peek(Rule::term);
        match token.rule {
            Rule::range => return self.range(token.start, None, token),
            Rule::prefix if !self.is_signed_number(token) => return self.prefixed(token),
            _ => {}
        }
        let term = self.postfix()?;
        let operator = self.peek(Rule::after_term);
        if operator.rule == Rule::assignment { self.assignment(term, operator) } else { Ok(term) }
    }

    /// The sign of `-2.abs` belongs to the number, and that of `-2 ** 2` does not.
    fn is_signed_number(&mut self, sign: Token) -> bool {
        let [b'-' | b'+', b'0'..=b'9', ..] = self.rest() else { return false };
        self.source.position = sign.end;
        self.source.position = self.peek(Rule::term).end;
        let is_base = self.sees("**");
        self.source.position = sign.start;
        !is_base
    }

    fn prefixed(&mut self, token: Token) -> Parsed<Node> {
        let (name, operand) = match self.take(token).name() {
            "-" => (sym!("-@"), self.tighter_than(Precedence::Multiplicative)?),
            "+" => (sym!("+@"), self.nested(Self::operand)?),
            "!" => (sym!("!"), self.nested(Self::operand).map(|operand| self.as_condition(operand))?),
            _ => {
                // A pattern's `~` reads `$_`.
                self.last_line();
                (sym!("~"), self.nested(Self::operand)?)
            }
        };
        Ok(self.call_node(token.start, operand, name, &[]))
    }

    fn assignment(&mut self, left: Node, operator: Token) -> Parsed<Node> {
        let target = self.target(left)?;
        let operator = self.take(operator).name();
        if let (Kind::LocalVariableRead { name }, false) = (target.kind, operator == "=") {
            name.reads.set(name.reads.get() + 1);
        }
        self.skip_lines();
        let first = self.splat_or_argument()?;
        let takes_list = matches!(first.kind, Kind::Splat { .. }) || matches!(target.kind, Kind::MultiTarget { .. });
        let value = if takes_list { self.more_values(first)? } else { first };
        let value = self.rescue_modifier(value, Self::argument)?;
        let kind = match operator {
            "=" => Kind::Write { target, value },
            "||=" => Kind::OrWrite { target, value },
            "&&=" => Kind::AndWrite { target, value },
            _ => Kind::OperatorWrite { target, binary_operator: Symbol::new(&operator[..operator.len() - 1]), value },
        };
        Ok(self.node(left.span.start as usize, kind))
    }

    pub(super) fn condition(&mut self) -> Parsed<Node> {
        self.skip_lines();
        self.expression().map(|condition| self.as_condition(condition))
    }

    /// In a condition, a regular expression matches `$_` and a range is a flip-flop.
    fn as_condition(&mut self, node: Node) -> Node {
        let start = node.span.start as usize;
        let mut inner = |node| descend(|| self.as_condition(node));
        let kind = match node.kind {
            Kind::And { left, right } => Kind::And { left: inner(left), right: inner(right) },
            Kind::Or { left, right } => Kind::Or { left: inner(left), right: inner(right) },
            Kind::Parentheses { body } if let Kind::Statements { body: [only] } = body.kind => return inner(only),
            Kind::Begin { statements, rescue_clauses, else_clause: None, ensure_clause }
                if let Kind::Statements { body: [first @ .., last] } = statements.kind
                    && matches!(last.kind, Kind::Range { .. } | Kind::RegularExpression { .. }) =>
            {
                let body = [first, &[inner(last)]].concat();
                let statements = self.node(start, Kind::Statements { body: self.nodes(&body) });
                Kind::Begin { statements, rescue_clauses, else_clause: None, ensure_clause }
            }
            Kind::RegularExpression { .. } => {
                if self.script.file != *"-e" {
                    self.warn_by_default(node.line, "regex literal in condition");
                }
                let line = self.last_line();
                return self.call_node(start, node, sym!("=~"), &[self.node(start, line)]);
            }
            Kind::Range { left: Some(left), right: Some(right), is_exclusive } => {
                let [left, right] = [left, right].map(inner).map(|side| self.as_line_test(side));
                Kind::FlipFlop { left, right, is_exclusive, state: self.shared_variable(&format!("%flip{start}")) }
            }
            _ => return node,
        };
        self.node(start, kind)
    }

    /// A number on one side of a flip-flop is compared with `$.`.
    fn as_line_test(&self, side: Node) -> Node {
        let (Kind::Integer { .. }, start) = (side.kind, side.span.start as usize) else { return side };
        self.call_node(start, side, sym!("=="), &[self.node(start, Kind::GlobalVariableRead { name: sym!("$.") })])
    }
}
