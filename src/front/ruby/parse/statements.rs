//! Statements, their modifiers, and multiple assignment.

use super::{Parser, Rule};
use crate::front::ruby::nodes::{Form, Kind, Node};
use crate::front::ruby::{Parsed, warnings};
use crate::optree::ruby::ScopeKind;
use crate::value::ruby::sym;

const CLOSING_WORDS: [&str; 7] = ["end", "else", "elsif", "when", "in", "rescue", "ensure"];

impl Parser<'_> {
    fn is_at_end_of_body(&mut self) -> bool {
        self.skip_terminators();
        matches!(self.rest(), [] | [b'}' | b')', ..])
            || CLOSING_WORDS.iter().any(|word| self.sees_word(word))
            || self.is_at_data()
    }

    pub(super) fn statements(&mut self) -> Parsed<Node> {
        let (start, mut body) = (self.skip_space(), Vec::<Node>::new());
        while !self.is_at_end_of_body() {
            self.warnings.extend(body.last().and_then(|previous| warnings::useless_statement(previous)));
            body.push(self.statement()?);
            if !self.sees("\n") && !self.sees(";") && !self.is_at_end_of_body() {
                return self.unexpected("the end of the statement");
            }
        }
        Ok(self.node(start, Kind::Statements { body: self.nodes(&body) }))
    }

    fn statement(&mut self) -> Parsed<Node> {
        let (start, mut statements) = (self.skip_space(), self.simple_statement()?);
        loop {
            let is_body_first =
                matches!(statements.kind, Kind::Begin { .. }) && self.source.text()[start..].starts_with(b"begin");
            let kind = if self.eat_word("if") {
                Kind::If { predicate: self.condition()?, statements, subsequent: None }
            } else if self.eat_word("unless") {
                Kind::Unless { predicate: self.condition()?, statements, else_clause: None }
            } else if self.eat_word("while") {
                Kind::While { predicate: self.condition()?, statements, is_body_first }
            } else if self.eat_word("until") {
                Kind::Until { predicate: self.condition()?, statements, is_body_first }
            } else if self.sees_word("rescue") {
                self.rescue_modifier(statements, Self::simple_statement)?.kind
            } else {
                return Ok(statements);
            };
            statements = self.node(start, kind);
        }
    }

    /// `attempt rescue fallback`, if that is what follows.
    pub(super) fn rescue_modifier(&mut self, attempt: Node, fallback: fn(&mut Self) -> Parsed<Node>) -> Parsed<Node> {
        if !self.eat_word("rescue") {
            return Ok(attempt);
        }
        let (start, statements) = (self.skip_lines(), fallback(self)?);
        let rescue_clauses =
            self.nodes(&[self.node(start, Kind::Rescue { exceptions: &[], reference: None, statements })]);
        Ok(self.node(
            attempt.span.start as usize,
            Kind::Begin { statements: attempt, rescue_clauses, else_clause: None, ensure_clause: None },
        ))
    }

    fn simple_statement(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        if self.sees("*") {
            return self.multiple_assignment(start, None);
        }
        let first = self.expression()?;
        match first.kind {
            _ if !self.sees(",") => Ok(first),
            Kind::Write { target, value } => {
                let value = self.more_values(value)?;
                Ok(self.node(start, Kind::Write { target, value }))
            }
            _ => self.multiple_assignment(start, Some(first)),
        }
    }

    /// Without its `=`, it is a part in parentheses of a larger one.
    fn multiple_assignment(&mut self, start: usize, first: Option<Node>) -> Parsed<Node> {
        let target = self.targets(start, first)?;
        if self.sees(")") {
            return Ok(target);
        }
        self.expect("=")?;
        self.skip_lines();
        let first = self.splat_or_argument()?;
        let value = self.more_values(first).and_then(|value| self.rescue_modifier(value, Self::simple_statement))?;
        Ok(self.node(start, Kind::Write { target, value }))
    }

    /// The left side of a multiple assignment, or of a `for`.
    pub(super) fn targets(&mut self, start: usize, first: Option<Node>) -> Parsed<Node> {
        let mut targets = vec![if let Some(first) = first { self.target(first)? } else { self.next_target()? }];
        while self.eat(",") {
            self.skip_lines();
            if !self.is_at_end_of_targets() {
                targets.push(self.next_target()?);
            }
        }
        if targets.iter().filter(|target| matches!(target.kind, Kind::Splat { .. })).count() > 1 {
            return self.fail("multiple splats in multiple assignment");
        }
        Ok(self.node(start, Kind::MultiTarget { targets: self.nodes(&targets) }))
    }

    fn is_at_end_of_targets(&mut self) -> bool {
        self.sees("=") || self.sees(")") || self.sees(",") || self.sees_word("in")
    }

    fn next_target(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        if self.eat("(") {
            return self.enclosed(")", |parser| parser.targets(start, None));
        }
        if !self.eat("*") {
            return self.postfix().and_then(|node| self.target(node));
        }
        let expression =
            if self.is_at_end_of_targets() { None } else { Some(self.postfix().and_then(|node| self.target(node))?) };
        Ok(self.node(start, Kind::Splat { expression }))
    }

    /// Makes a node that has been parsed as a read into what is assigned to.
    pub(super) fn target(&mut self, node: Node) -> Parsed<Node> {
        let name = match node.kind {
            Kind::LocalVariableRead { name } => {
                name.reads.set(name.reads.get() - 1);
                name.name
            }
            Kind::ItLocalVariableRead { name } => name.name,
            Kind::Call { receiver: None, name, form: Form::Variable, .. } => name,
            Kind::Call { receiver: Some(_), name, arguments, block: None, .. }
                if name == sym!("[]")
                    || arguments.is_empty()
                        && name.name().ends_with(|last: char| last.is_alphanumeric() || last == '_') =>
            {
                return Ok(node);
            }
            Kind::Parentheses { body }
                if let Kind::Statements { body: [inner] } = body.kind
                    && let Kind::MultiTarget { .. } = inner.kind =>
            {
                return Ok(inner);
            }
            Kind::ConstantRead { .. } | Kind::ConstantPath { .. }
                if self.table.home().kind == ScopeKind::Method && self.first_own_depth == 0 && !self.sees("||=") =>
            {
                return self.fail("dynamic constant assignment");
            }
            Kind::BackReferenceRead { name, .. } if name != sym!("$~") && name != sym!("$_") => {
                return self.fail(format!("Can't set variable {name}"));
            }
            Kind::InstanceVariableRead { .. }
            | Kind::ClassVariableRead { .. }
            | Kind::GlobalVariableRead { .. }
            | Kind::BackReferenceRead { .. }
            | Kind::ConstantRead { .. }
            | Kind::ConstantPath { .. } => return Ok(node),
            _ => return self.fail("this cannot be assigned to"),
        };
        let name = self.assigned_local(name)?;
        Ok(self.node(node.span.start as usize, Kind::LocalVariableRead { name }))
    }

    pub(super) fn splat_or_argument(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        if !self.eat("*") {
            return self.argument();
        }
        let expression = Some(self.argument()?);
        Ok(self.node(start, Kind::Splat { expression }))
    }

    /// Values with commas between them, of which the first has been parsed.
    pub(super) fn value_list(&mut self, first: Node) -> Parsed<Vec<Node>> {
        let mut values = vec![first];
        while self.eat(",") {
            self.skip_lines();
            values.push(self.splat_or_argument()?);
        }
        Ok(values)
    }

    /// The right side of an assignment, where several values make an array.
    pub(super) fn more_values(&mut self, first: Node) -> Parsed<Node> {
        let values = self.value_list(first)?;
        Ok(self.one_value(first.span.start as usize, &values))
    }

    pub(super) fn one_value(&self, start: usize, values: &[Node]) -> Node {
        match values {
            [only] if !matches!(only.kind, Kind::Splat { .. }) => only,
            _ => self.node(start, Kind::Array { elements: self.nodes(values) }),
        }
    }

    /// Whether what follows can be the operand of `return`, `..` and their like.
    pub(super) fn starts_value(&mut self) -> bool {
        let token = self.peek(Rule::term);
        if token.rule == Rule::word {
            self.peek(Rule::command).rule == Rule::definite_argument
        } else {
            token.rule != Rule::term || self.sees("*")
        }
    }
}
