//! Blocks and parameters, the implicit ones too: `it`, and `_1` to `_9`.

use super::expressions::Precedence;
use super::{Claimed, Parser, Rule, Token};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::{Naming, Purpose, Variable};
use crate::front::ruby::nodes::{Code, Kind, Node};
use crate::optree::ruby::ScopeKind;
use crate::value::ruby::{Symbol, sym};

/// The number of `_1` to `_9`.
fn number_of(name: Symbol) -> Option<u8> {
    if let [b'_', digit @ b'1'..=b'9'] = name.name().as_bytes() { Some(digit - b'0') } else { None }
}

/// The order in which the kinds of parameter must come.
fn rank(parameter: Kind, previous: u8) -> u8 {
    match parameter {
        Kind::RequiredParameter { .. } if previous == 0 => 0,
        Kind::OptionalParameter { .. } => 1,
        Kind::RestParameter { .. } | Kind::ImplicitRest => 2,
        Kind::RequiredParameter { .. } => 3,
        Kind::RequiredKeywordParameter { .. } | Kind::OptionalKeywordParameter { .. } => 4,
        Kind::KeywordRestParameter { .. } | Kind::NoKeywordsParameter | Kind::ForwardingParameter => 5,
        _ => 6,
    }
}

impl Parser<'_> {
    pub(super) fn block(&mut self, closer: &str) -> Parsed<Code> {
        self.scope(ScopeKind::Block, |parser| {
            let mut parameters = Vec::new();
            if parser.sees_after_lines("|") && parser.eat("|") {
                parameters =
                    parser.claiming(Claimed { bar: true, ..Claimed::default() }, |parser| parser.parameters("|"))?;
                parser.expect("|")?;
            }
            Ok((parameters, parser.body(closer)?))
        })
    }

    pub(super) fn lambda(&mut self, arrow: Token) -> Parsed<Node> {
        self.source.position = arrow.end;
        let code = self.scope(ScopeKind::Block, |parser| {
            let parameters = match parser.eat("(") {
                true => parser.enclosed(")", |parser| parser.parameters(")"))?,
                false if parser.sees("{") || parser.sees_word("do") => Vec::new(),
                false => parser
                    .claiming(Claimed { keyword_do: true, brace: true, ..Claimed::default() }, |parser| {
                        parser.parameters("{")
                    })?,
            };
            let closer = if parser.eat_word("do") { "end" } else { parser.expect("{").map(|()| "}")? };
            Ok((parameters, parser.body(closer)?))
        })?;
        Ok(self.node(arrow.start, Kind::Lambda { code }))
    }

    /// The parameters up to `closer`, and then a block's own locals.
    pub(super) fn parameters(&mut self, closer: &str) -> Parsed<Vec<Node>> {
        let (mut parameters, mut last_rank, spans_lines) = (Vec::new(), 0, closer != "\n");
        self.table.naming.set(Naming::Declared);
        while !(if spans_lines { self.sees_after_lines(closer) } else { self.sees(closer) || self.sees("=") }
            || self.sees(";"))
        {
            let start = self.skip_space();
            for kind in self.parameter(closer)? {
                let rank = rank(kind, last_rank);
                if rank < last_rank || rank == last_rank && matches!(rank, 2 | 5 | 6) {
                    return self.fail("unexpected parameter order");
                }
                last_rank = rank;
                parameters.push(self.node(start, kind));
            }
            if !self.eat(",") {
                break;
            }
            parameters
                .extend((self.sees_after_lines("|") && last_rank == 0).then(|| self.node(start, Kind::ImplicitRest)));
        }
        if self.table.kind == ScopeKind::Block && self.eat(";") {
            self.named(Purpose::Other, None)?.reads.set(1);
            while self.eat(",") {
                self.named(Purpose::Other, None)?.reads.set(1);
            }
        }
        Ok(parameters)
    }

    fn parameter(&mut self, closer: &str) -> Parsed<Vec<Kind>> {
        let start = self.skip_space();
        if self.eat("...") {
            let name = |sign, purpose| self.add_variable(self.table, Symbol::new(sign), purpose);
            return Ok(vec![
                Kind::RestParameter { name: name("*", Purpose::Parameter) },
                Kind::ForwardingParameter,
                Kind::BlockParameter { name: name("&", Purpose::Block) },
            ]);
        }
        Ok(vec![if let Some(label) = self.label() {
            let name = self.declare(label, Purpose::Parameter)?;
            if closer == ")" {
                self.skip_lines();
            }
            if self.starts_value() && !self.sees(closer) || self.sees("{") && closer != "{" {
                Kind::OptionalKeywordParameter { name, value: self.tighter_than(Precedence::Assignment)? }
            } else {
                Kind::RequiredKeywordParameter { name }
            }
        } else if self.eat("**") {
            if self.eat_word("nil") {
                Kind::NoKeywordsParameter
            } else {
                Kind::KeywordRestParameter { name: self.named(Purpose::Parameter, Some("**"))? }
            }
        } else if self.eat("*") {
            Kind::RestParameter { name: self.named(Purpose::Parameter, Some("*"))? }
        } else if self.eat("&") {
            Kind::BlockParameter { name: self.named(Purpose::Block, Some("&"))? }
        } else if self.sees("(") {
            let name = self.add_variable(self.table, Symbol::new(&format!("%parts{start}")), Purpose::Parameter);
            Kind::RequiredParameter { name, pattern: Some(self.part()?) }
        } else {
            let name = self.named(Purpose::Parameter, None)?;
            if self.eat("=") {
                self.skip_lines();
                Kind::OptionalParameter { name, value: self.argument()? }
            } else {
                Kind::RequiredParameter { name, pattern: None }
            }
        }])
    }

    /// A parameter that takes an array apart, or one part of that.
    fn part(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        let kind = if self.eat("(") {
            let parts = self.enclosed(")", |parser| {
                let mut parts = vec![parser.part()?];
                while parser.eat(",") {
                    parts.push(parser.part()?);
                }
                Ok(parts)
            })?;
            Kind::MultiTarget { targets: self.nodes(&parts) }
        } else if self.eat("*") {
            Kind::Splat { expression: (self.peek(Rule::message).rule == Rule::word).then(|| self.part()).transpose()? }
        } else {
            return self.named(Purpose::Other, None).map(|part| self.read_of(start, part));
        };
        Ok(self.node(start, kind))
    }

    /// Declares the name that follows, or else the anonymous parameter with that sign.
    fn named(&mut self, purpose: Purpose, sign: Option<&str>) -> Parsed<&'static Variable> {
        match sign {
            Some(sign) if self.peek(Rule::message).rule != Rule::word => {
                Ok(self.add_variable(self.table, Symbol::new(sign), purpose))
            }
            _ => self.identifier("a parameter").and_then(|name| self.declare(name, purpose)),
        }
    }

    fn declare(&mut self, name: Symbol, purpose: Purpose) -> Parsed<&'static Variable> {
        self.refuse_reserved(name)?;
        match self.table.own(name) {
            Some(_) if !name.name().starts_with('_') => self.fail("duplicated argument name"),
            _ if super::calls::is_constant(name) => self.fail("formal argument cannot be a constant"),
            _ => Ok(self.add_variable(self.table, name, purpose)),
        }
    }

    pub(super) fn refuse_reserved(&self, name: Symbol) -> Parsed<()> {
        number_of(name).map_or(Ok(()), |_| self.fail(format!("{name} is reserved for numbered parameters")))
    }

    /// A block does not see the `it` or the `_1` of a block around it.
    pub(super) fn is_outer_implicit(&self, local: &Variable) -> bool {
        local.is_implicit() && !std::ptr::eq(local.table, self.table)
    }

    pub(super) fn local_read(&self, start: usize, local: &'static Variable) -> Node {
        let read = self.read_of(start, local);
        if local.is_implicit() && local.name == sym!("it") {
            self.node(start, Kind::ItLocalVariableRead { name: local })
        } else {
            read
        }
    }

    /// The parameter that `name` makes, on its first mention in a block.
    pub(super) fn implicit_parameter(&mut self, name: Symbol) -> Parsed<Option<&'static Variable>> {
        let (number, Some(block)) =
            (number_of(name), self.table.outward().find(|table| table.naming.get() != Naming::Transparent))
        else {
            return Ok(None);
        };
        if block.kind != ScopeKind::Block
            || number.is_none() && (name != sym!("it") || self.peek(Rule::after_term).rule == Rule::assignment)
        {
            return Ok(None);
        }
        let is_numbered_outside = block.outward().skip(1).any(|outer| outer.naming.get() == Naming::Numbered);
        match (block.naming.get(), number) {
            (Naming::Declared, None) => return self.fail("`it` is not allowed when an ordinary parameter is defined"),
            (Naming::Declared, _) => {
                return self.fail("numbered parameters are not allowed when an ordinary parameter is defined");
            }
            (Naming::Numbered, None) => {
                return self.fail("`it` is not allowed when a numbered parameter is already used");
            }
            (Naming::It, Some(_)) => return self.fail("numbered parameters are not allowed when `it` is already used"),
            (Naming::NumberedInside, Some(_)) => return self.fail("numbered parameter is already used in inner block"),
            (_, Some(_)) if is_numbered_outside => {
                return self.fail("numbered parameter is already used in outer block");
            }
            _ => block.naming.set(if number.is_some() { Naming::Numbered } else { Naming::It }),
        }
        let undecided = block.outward().filter(|outer| number.is_some() && outer.naming.get() == Naming::Undecided);
        undecided.for_each(|outer| outer.naming.set(Naming::NumberedInside));
        let names = (1..number.unwrap_or(0)).map(|earlier| Symbol::new(&format!("_{earlier}"))).chain([name]);
        Ok(names
            .map(|name| block.own(name).unwrap_or_else(|| self.add_variable(block, name, Purpose::Parameter)))
            .last())
    }

    pub(super) fn add_implicit_parameters(&self, parameters: &mut Vec<Node>, body: Node) {
        let variables = self.table.variables.borrow();
        let implicit = variables.iter().filter(|variable| variable.is_implicit());
        parameters.extend(
            implicit.map(|name| self.node(body.span.start as usize, Kind::RequiredParameter { name, pattern: None })),
        );
    }
}
