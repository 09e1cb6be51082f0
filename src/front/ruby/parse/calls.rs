//! Calls: their receivers, arguments and blocks, with parentheses or without.

use super::{Claimed, Parser, Rule};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::{LAST_LINE, LAST_MATCH};
use crate::front::ruby::nodes::{Form, Kind, Node, Nodes};
use crate::front::ruby::warnings;
use crate::optree::ruby::ScopeKind;
use crate::runtime::ruby::Origin;
use crate::value::ruby::{Symbol, sym};

/// Methods that can reach the locals of their caller.
const EXPOSING: [&str; 6] = ["binding", "eval", "instance_eval", "class_eval", "module_eval", "local_variables"];

#[derive(Clone, Copy, Default)]
pub(super) struct Arguments {
    pub values: Nodes,
    pub block: Option<Node>,
}

pub(super) fn is_constant(name: Symbol) -> bool {
    name.name().starts_with(char::is_uppercase) && !name.name().ends_with(['?', '!'])
}

/// What a name may be, which decides what `name -1` means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Callee {
    /// Not a local, so a method or a constant. An operator after it may start an argument.
    Unknown,
    /// After a local, an operator is only an operator.
    Local,
}

impl Parser<'_> {
    /// A term, and the calls and subscripts that follow it.
    pub(super) fn postfix(&mut self) -> Parsed<Node> {
        let (start, mut term) = (self.skip_space(), self.term()?);
        loop {
            self.continue_at(&[".", "&."]);
            let token = self.peek(Rule::after_term);
            term = match (token.rule, self.text(token)) {
                (Rule::method_dot | Rule::root_scope, _) => {
                    let joint = self.take(token);
                    self.message(start, term, joint)?
                }
                (Rule::opening, "[") => {
                    self.source.position = token.end;
                    let Arguments { values: arguments, block } = self.bracketed_arguments("]")?;
                    let kind =
                        Kind::Call { receiver: Some(term), name: sym!("[]"), arguments, block, form: Form::Ordinary };
                    self.node_on_line(start, token.start, kind)
                }
                _ => return Ok(term),
            };
        }
    }

    /// What follows `.`, `&.` or `::`.
    fn message(&mut self, start: usize, receiver: Node, joint: Symbol) -> Parsed<Node> {
        let (position, token) = (self.skip_lines(), self.peek(Rule::message));
        let name = match token.rule {
            Rule::message if self.sees("(") => sym!("call"),
            Rule::message => return self.unexpected("a method name"),
            _ => self.take(token),
        };
        let arguments = self.arguments(Callee::Unknown)?;
        if joint == sym!("::") && is_constant(name) && arguments.is_none() {
            return Ok(self.node(start, Kind::ConstantPath { parent: Some(receiver), name }));
        }
        let form = if joint == sym!("&.") { Form::SafeNavigation } else { Form::Ordinary };
        let Arguments { values: arguments, block } = self.with_block(arguments)?;
        self.note_call(name, arguments);
        Ok(self.node_on_line(start, position, Kind::Call { receiver: Some(receiver), name, arguments, block, form }))
    }

    /// A word that is not a keyword: a local, a constant, or a call on `self`.
    pub(super) fn name(&mut self, start: usize, name: Symbol) -> Parsed<Node> {
        let local = self.table.find(name).filter(|local| !self.is_outer_implicit(local));
        let arguments = self.arguments(if local.is_some() { Callee::Local } else { Callee::Unknown })?;
        let has_block = self.sees("{") && !self.claimed.brace || self.sees_word("do") && !self.claimed.keyword_do;
        match (local, arguments) {
            (Some(local), None) if !has_block => return Ok(self.local_read(start, local)),
            (_, None) if is_constant(name) && !has_block => {
                if !name.name().contains(char::is_lowercase) {
                    self.note_own_pattern();
                }
                return Ok(self.node(start, Kind::ConstantRead { name }));
            }
            (_, None) if !has_block && let Some(parameter) = self.implicit_parameter(name)? => {
                return Ok(self.local_read(start, parameter));
            }
            _ if name == sym!("block_given?") => {
                let block = self.method_block();
                return Ok(self.node(start, Kind::BlockGiven { block }));
            }
            _ => {}
        }
        let is_bare = arguments.is_none() && !has_block && !name.name().ends_with(['?', '!']);
        let (Arguments { values: arguments, block }, form) =
            (self.with_block(arguments)?, if is_bare { Form::Variable } else { Form::Ordinary });
        self.note_call(name, arguments);
        Ok(self.node(start, Kind::Call { receiver: None, name, arguments, block, form }))
    }

    /// The library's code sets its caller's `$~`, unless it has a pattern of its own: a literal, or perhaps a constant.
    pub(super) fn note_own_pattern(&mut self) {
        if self.script.origin == Origin::BuiltIn {
            self.shared_variable(LAST_MATCH);
        }
    }

    /// Makes room for what some methods need of their caller's frame.
    fn note_call(&mut self, name: Symbol, arguments: Nodes) {
        if name == sym!("block_given?") {
            self.method_block();
        }
        if name == sym!("last_match") {
            self.shared_variable(LAST_MATCH);
        }
        if name == sym!("print") && arguments.iter().all(|it| matches!(it.kind, Kind::Splat { .. })) {
            self.last_line();
        }
        if EXPOSING.contains(&name.name()) && !(arguments.is_empty() && name.name().ends_with("_eval")) {
            self.table.outward().for_each(|table| table.is_exposed.set(true));
            self.method_block();
            self.shared_variable(LAST_MATCH);
            self.shared_variable(LAST_LINE);
        }
    }

    /// The arguments after a name, if it has any.
    fn arguments(&mut self, callee: Callee) -> Parsed<Option<Arguments>> {
        match self.rest() {
            [b'(', ..] => {
                self.source.position += 1;
                return self.bracketed_arguments(")").map(Some);
            }
            [b' ' | b'\t' | b'\\', ..] => {}
            [b'"' | b'\'' | b'@' | b'$', ..] | [b'-', b'>', ..] if callee == Callee::Unknown => {}
            // Only a name that ends in `?` or `!` can touch a word.
            [next, ..] if super::is_word_byte(*next) => {}
            [b':', next, ..] if *next != b':' => {}
            _ => return Ok(None),
        }
        match self.peek(Rule::command).rule {
            Rule::command => Ok(None),
            Rule::likely_argument if callee == Callee::Local || self.claimed.colon && self.sees(":") => Ok(None),
            _ => self
                .claiming(Claimed { keyword_do: true, ..self.claimed }, |parser| parser.argument_list(None))
                .map(Some),
        }
    }

    pub(super) fn bracketed_arguments(&mut self, closer: &str) -> Parsed<Arguments> {
        self.enclosed(closer, |parser| parser.argument_list(Some(closer)))
    }

    /// Values and keywords with commas between them. The keywords become one hash, which comes last.
    pub(super) fn argument_list(&mut self, closer: Option<&str>) -> Parsed<Arguments> {
        let (start, mut values, mut keywords, mut block) = (self.skip_space(), Vec::new(), Vec::new(), None);
        while !closer.is_some_and(|closer| self.sees_after_lines(closer)) {
            let items =
                if self.sees_forwarding() { self.forwarded()? } else { vec![self.list_item(closer.is_some())?] };
            for item in items {
                match item.kind {
                    Kind::Assoc { .. } | Kind::AssocSplat { .. } => keywords.push(item),
                    Kind::BlockArgument { .. } => block = Some(item),
                    _ => values.push(item),
                }
            }
            closer.inspect(|_| _ = self.skip_lines());
            if !self.eat(",") {
                break;
            }
            self.skip_lines();
        }
        self.default_warnings.extend(warnings::duplicated_keys(&keywords));
        values.extend(
            (!keywords.is_empty()).then(|| self.node(start, Kind::KeywordHash { elements: self.nodes(&keywords) })),
        );
        Ok(Arguments { values: self.nodes(&values), block })
    }

    fn sees_forwarding(&mut self) -> bool {
        self.sees("...") && self.rest()[3..].trim_ascii_start().starts_with(b")")
    }

    /// What `...` passes on.
    fn forwarded(&mut self) -> Parsed<Vec<Node>> {
        let start = self.skip_space();
        self.eat("...");
        let [rest, expression] = [self.anonymous("*")?, self.anonymous("&")?];
        let kinds = [Kind::Splat { expression: Some(rest) }, Kind::BlockArgument { expression }];
        Ok(kinds.map(|kind| self.node(start, kind)).into())
    }

    fn anonymous(&mut self, sign: &str) -> Parsed<Node> {
        let Some(parameter) = self.table.find(Symbol::new(sign)) else {
            return self.fail(format!("no anonymous {sign} parameter"));
        };
        Ok(self.read_of(self.source.position, parameter))
    }

    /// What follows `*`, `**` or `&`.
    fn signed(&mut self, sign: &str) -> Parsed<Node> {
        self.skip_lines();
        if self.starts_value() { self.argument() } else { self.anonymous(sign) }
    }

    fn list_item(&mut self, is_bracketed: bool) -> Parsed<Node> {
        let (start, label) = (self.skip_space(), self.label());
        let kind = if let Some(key) = label {
            Kind::Assoc {
                key: self.node(start, Kind::Symbol { unescaped: key }),
                value: self.labelled_value(start, key, is_bracketed)?,
            }
        } else if self.eat("**") {
            Kind::AssocSplat { value: self.signed("**")? }
        } else if self.eat("*") {
            Kind::Splat { expression: Some(self.signed("*")?) }
        } else if self.eat("&") {
            Kind::BlockArgument { expression: self.signed("&")? }
        } else {
            let first = if self.sees_word("not") { self.negation()? } else { self.argument()? };
            let key = match self.quoted_label(first) {
                Some(key) => key,
                None if self.eat("=>") => first,
                None => return if is_bracketed { self.one_line_match(first) } else { Ok(first) },
            };
            self.skip_lines();
            Kind::Assoc { key, value: self.argument()? }
        };
        Ok(self.node(start, kind))
    }

    /// `name:`
    pub(super) fn label(&mut self) -> Option<Symbol> {
        // Most arguments have no colon, which is quicker to see than to ask the grammar.
        self.skip_space();
        self.rest()
            .iter()
            .find(|byte| !super::is_word_byte(**byte) && !b"?!".contains(byte))
            .filter(|byte| **byte == b':')?;
        let token = Some(self.peek(Rule::key)).filter(|token| token.rule == Rule::label)?;
        Some(Symbol::new(self.take(token).name().trim_end_matches(':')))
    }

    /// `"name":`, of which the string has been parsed.
    pub(super) fn quoted_label(&mut self, string: Node) -> Option<Node> {
        let is_string = matches!(string.kind, Kind::String { .. } | Kind::InterpolatedString { .. });
        (is_string && self.sees(":") && !self.follows_space() && self.eat(":")).then(|| self.symbol_of(string))
    }

    /// In `{x:, y:}` each key is also its value.
    fn labelled_value(&mut self, start: usize, key: Symbol, is_bracketed: bool) -> Parsed<Node> {
        let here = self.skip_space();
        if is_bracketed || self.sees("\n") {
            self.skip_lines();
        }
        if self.starts_value() || self.sees_word("if") && is_bracketed {
            return self.argument();
        }
        self.source.position = here;
        self.name(start, key)
    }

    /// Adds a literal block, if one follows.
    pub(super) fn with_block(&mut self, arguments: Option<Arguments>) -> Parsed<Arguments> {
        let (start, mut arguments) = (self.skip_space(), arguments.unwrap_or_default());
        let closer = if !self.claimed.brace && self.eat("{") {
            "}"
        } else if !self.claimed.keyword_do && self.eat_word("do") {
            "end"
        } else {
            return Ok(arguments);
        };
        if arguments.block.is_some() {
            return self.fail("both block arg and actual block given");
        }
        let code = self.block(closer)?;
        arguments.block = Some(self.node(start, Kind::Block { code }));
        Ok(arguments)
    }

    pub(super) fn yield_call(&mut self, start: usize) -> Parsed<Node> {
        let before = self.source.text()[..start].trim_ascii_end();
        let is_only_asked = before.strip_suffix(b"(").unwrap_or(before).ends_with(b"defined?");
        if self.table.home().kind != ScopeKind::Method && !is_only_asked {
            return self.fail("Invalid yield");
        }
        let (block, arguments) = (self.method_block(), self.arguments(Callee::Unknown)?.unwrap_or_default());
        if arguments.block.is_some() {
            return self.fail("block argument should not be given");
        }
        Ok(self.node(start, Kind::Yield { block, arguments: arguments.values }))
    }

    /// Without arguments it passes the method's parameters, and without a block, the method's block.
    pub(super) fn super_call(&mut self, start: usize) -> Parsed<Node> {
        let given = self.arguments(Callee::Unknown)?;
        let Arguments { values, block } = self.with_block(given)?;
        if given.is_none() && self.table.home().kind != ScopeKind::Method {
            return Ok(self.node(start, Kind::StraySuper));
        }
        let arguments = if given.is_some() { values } else { self.own_parameters(start) };
        let own_block = self
            .method_block()
            .map(|block| self.node(start, Kind::BlockArgument { expression: self.read_of(start, block) }));
        Ok(self.node(start, Kind::Super { arguments, block: block.or(own_block) }))
    }

    fn own_parameters(&self, start: usize) -> Nodes {
        let (mut values, mut keywords) = (Vec::new(), Vec::new());
        for parameter in self.table.home().parameters.get().unwrap_or_default() {
            let (node, read) = (|kind| self.node(start, kind), |variable| self.read_of(start, variable));
            match parameter.kind {
                Kind::RequiredParameter { name, .. } | Kind::OptionalParameter { name, .. } => values.push(read(name)),
                Kind::RestParameter { name } => values.push(node(Kind::Splat { expression: Some(read(name)) })),
                Kind::RequiredKeywordParameter { name } | Kind::OptionalKeywordParameter { name, .. } => keywords
                    .push(node(Kind::Assoc { key: node(Kind::Symbol { unescaped: name.name }), value: read(name) })),
                Kind::KeywordRestParameter { name } => keywords.push(node(Kind::AssocSplat { value: read(name) })),
                _ => {}
            }
        }
        values.extend(
            (!keywords.is_empty()).then(|| self.node(start, Kind::KeywordHash { elements: self.nodes(&keywords) })),
        );
        self.nodes(&values)
    }
}
