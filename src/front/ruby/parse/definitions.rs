//! `def`, `class`, `module`, `alias` and `undef`.

use super::calls::is_constant;
use super::{Parser, Rule};
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::{Code, Excerpt, Form, Kind, Node};
use crate::optree::ruby::ScopeKind;
use crate::runtime::ruby::Origin;
use crate::value::Str;
use crate::value::ruby::Symbol;

impl Parser<'_> {
    fn method_name(&mut self) -> Parsed<Symbol> {
        let token = self.peek(Rule::definition_name);
        match self.text(token) {
            "" => self.unexpected("a method name"),
            "!@" | "~@" => Ok(Symbol::new(&self.take(token).name()[..1])),
            _ => Ok(self.take(token)),
        }
    }

    pub(super) fn method(&mut self) -> Parsed<Kind> {
        self.skip_lines();
        let (receiver, start) = (self.singleton()?, self.skip_space());
        let (first_pattern, jumps, heredoc_end) =
            (self.patterns.len(), self.doubtful_jumps, self.source.heredoc_lines.1);
        let (name, mut code) = self.named_method()?;
        let (end, text) = (self.source.position, &self.source.text()[start..self.source.position]);
        let is_in_library = match self.script.origin {
            Origin::File => true,
            // The library compiles a method of a core class from a `def` that stands alone.
            Origin::BuiltIn => self.table.kind != ScopeKind::File,
            Origin::Program | Origin::Eval(_) => false,
        };
        let stands_alone = heredoc_end <= start && self.source.heredoc_lines.1 <= end && !text.contains(&b'\r');
        if is_in_library && stands_alone && self.doubtful_jumps == jumps {
            let (line, patterns) = (self.source.line_at(start), self.nodes(&self.patterns[first_pattern..]));
            code.excerpt =
                Some(self.arena.keep(Excerpt { text: Str::from_bytes(text), start: start as u32, line, patterns }));
        }
        Ok(Kind::Def { receiver, name, code })
    }

    /// A definition, from its name on.
    pub fn named_method(&mut self) -> Parsed<(Symbol, Code)> {
        let name = self.method_name()?;
        self.refuse_reserved(name)?;
        let code = self.scope(ScopeKind::Method, |parser| {
            let parameters = if parser.eat("(") {
                parser.enclosed(")", |parser| parser.parameters(")"))?
            } else {
                parser.parameters("\n")?
            };
            parser.table.parameters.set(Some(parser.nodes(&parameters)));
            if !parser.eat("=") {
                return Ok((parameters, parser.body("end")?));
            }
            parser.skip_lines();
            Ok((parameters, parser.argument().and_then(|body| parser.rescue_modifier(body, Self::argument))?))
        })?;
        Ok((name, code))
    }

    /// The object in `def object.name`.
    fn singleton(&mut self) -> Parsed<Option<Node>> {
        let token = self.peek(Rule::term);
        let is_before_dot = matches!(self.source.text()[token.end..], [b'.', ..] | [b':', b':', ..]);
        let object = match (token.rule, self.text(token)) {
            (Rule::opening, "(") => self.term()?,
            _ if !is_before_dot => return Ok(None),
            (Rule::word, "self" | "nil" | "true" | "false")
            | (Rule::instance_variable | Rule::global_variable | Rule::class_variable, _) => self.term()?,
            _ => match self.take(token) {
                name if is_constant(name) => self.node(token.start, Kind::ConstantRead { name }),
                name if let Some(local) = self.table.find(name) => self.read_of(token.start, local),
                name => self.node(
                    token.start,
                    Kind::Call { receiver: None, name, arguments: &[], block: None, form: Form::Variable },
                ),
            },
        };
        if self.eat("::") { Ok(Some(object)) } else { self.expect(".").map(|()| Some(object)) }
    }

    fn class_body(&mut self) -> Parsed<Code> {
        self.scope(ScopeKind::Class, |parser| Ok((Vec::new(), parser.body("end")?)))
    }

    fn constant_path(&mut self, keyword: &str) -> Parsed<Node> {
        if self.table.home().kind == ScopeKind::Method && self.first_own_depth == 0 {
            return self.fail(format!("{keyword} definition in method body"));
        }
        let (start, mut path) = (self.skip_space(), None);
        let is_rooted = self.eat("::");
        if !is_rooted && !self.rest().first().is_some_and(u8::is_ascii_uppercase) {
            path = Some(self.term()?);
        }
        while path.is_none() || self.eat("::") {
            let name = self.identifier("a constant")?;
            let kind = if path.is_none() && !is_rooted {
                Kind::ConstantRead { name }
            } else {
                Kind::ConstantPath { parent: path, name }
            };
            path = Some(self.node(start, kind));
        }
        let is_named = |path: &Node| matches!(path.kind, Kind::ConstantRead { name } | Kind::ConstantPath { name, .. } if is_constant(name));
        path.filter(is_named).map_or_else(|| self.fail("class/module name must be CONSTANT"), Ok)
    }

    pub(super) fn class(&mut self) -> Parsed<Kind> {
        if self.eat("<<") {
            return Ok(Kind::SingletonClass { expression: self.expression()?, code: self.class_body()? });
        }
        let constant_path = self.constant_path("Class")?;
        let read_superclass = |parser: &mut Self| {
            parser.skip_lines();
            parser.expression()
        };
        let superclass = self.eat("<").then(|| self.claiming(Default::default(), read_superclass)).transpose()?;
        Ok(Kind::Class { constant_path, superclass, code: self.class_body()? })
    }

    pub(super) fn module(&mut self) -> Parsed<Kind> {
        Ok(Kind::Module { constant_path: self.constant_path("Module")?, code: self.class_body()? })
    }

    /// A method's name, bare or as a symbol.
    fn mentioned_method(&mut self) -> Parsed<Node> {
        let start = self.skip_lines();
        if self.sees(":") {
            self.term()
        } else {
            self.method_name().map(|unescaped| self.node(start, Kind::Symbol { unescaped }))
        }
    }

    pub(super) fn alias(&mut self) -> Parsed<Kind> {
        if !self.sees("$") {
            return Ok(Kind::AliasMethod { new_name: self.mentioned_method()?, old_name: self.mentioned_method()? });
        }
        Ok(Kind::AliasGlobalVariable { new_name: self.mentioned_global()?, old_name: self.mentioned_global()? })
    }

    fn mentioned_global(&mut self) -> Parsed<Symbol> {
        let token = self.peek(Rule::term);
        match (token.rule, self.text(token).as_bytes()) {
            (Rule::global_variable, [_, b'1'..=b'9', ..]) => self.fail("can't make alias for the number variables"),
            (Rule::global_variable, _) => Ok(self.take(token)),
            _ => self.unexpected("a global variable"),
        }
    }

    pub(super) fn undef(&mut self) -> Parsed<Kind> {
        let mut names = vec![self.mentioned_method()?];
        while self.eat(",") {
            names.push(self.mentioned_method()?);
        }
        Ok(Kind::Undef { names: self.nodes(&names) })
    }
}
