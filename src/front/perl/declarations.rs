//! `my`, `our`, `state` and `local`.

use super::Parser;
use super::tokens::{Rule, Token};
use crate::optree::context::{self, in_void};
use crate::optree::{Access, Detail, Flags, Lexical, OpCode, OpRef, descend};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{convert, symbols};
use crate::value::{Definition, Glob, Str};

/// What messages call the declarator of a parameter.
pub const SIGNATURE: &str = "subroutine signature";

impl Parser<'_> {
    /// The sigil and name of a variable token, without any space, comment or braces.
    pub(super) fn declared_name(&self, token: Token) -> Str {
        let (sigil, rest) = self.bytes(token).split_at(1);
        if rest.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
            return Str::from_bytes(self.bytes(token));
        }
        let last_line = rest.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let name = last_line.iter().filter(|byte| !byte.is_ascii_whitespace() && !b"{}".contains(byte));
        self.decode(&sigil.iter().chain(name).copied().collect::<Vec<u8>>())
    }

    pub(super) fn check_lexical_name(&mut self, declarator: &str, name: &Str) -> Flow<()> {
        let bare = &name.bytes()[1..];
        if bare.contains(&b':') {
            self.error_near(format_args!("\"{declarator}\" variable {name} can't be in a package"));
        } else if bare == b"_"
            || bare.first().is_none_or(|first| first.is_ascii() && !first.is_ascii_alphabetic() && *first != b'_')
        {
            let place = if declarator == SIGNATURE { declarator.into() } else { format!("\"{declarator}\"") };
            self.error_near(format_args!("Can't use global {name} in {place}"));
        }
        let Some(is_earlier_statement) = self.scopes.clash(name) else { return Ok(()) };
        let extent = if is_earlier_statement { "scope" } else { "statement" };
        let declarator = if declarator == SIGNATURE { "my" } else { declarator };
        let kind = if name.bytes()[0] == b'&' { "subroutine" } else { "variable" };
        self.warn(
            Category::Shadow,
            format_args!("\"{declarator}\" {kind} {name} masks earlier declaration in same {extent}"),
        )
    }

    pub(super) fn declare_my(&mut self, declarator: &str, name: &Str) -> Flow<&'static Lexical> {
        self.check_lexical_name(declarator, name)?;
        self.needs_scope = true;
        Ok(self.scopes.declare(name))
    }

    pub(super) fn declare_our(&mut self, name: &Str) -> Flow<Glob> {
        let bare = name.slice(1..name.len());
        if symbols::split_name(&bare).0.is_some() {
            self.error_near(format_args!("No package name allowed for variable {name} in \"our\""));
        }
        let glob = self.host.symbols.glob(&bare, &self.pragmas.package);
        let is_in_this_scope = self.scopes.clash(name).is_some();
        if self.scopes.has_own_global(name, &glob) {
            self.warn(Category::Shadow, format_args!("\"our\" variable {name} redeclared"))?;
            if !is_in_this_scope {
                self.warn(Category::Shadow, "\t(Did you mean \"local\" instead of \"our\"?)\n")?;
            }
        } else if is_in_this_scope && !self.scopes.is_global(name) {
            self.check_lexical_name("our", name)?;
        }
        self.scopes.declare_global(name, &glob);

        Ok(glob)
    }

    /// What follows `my`, `our` or `state`.
    pub(super) fn declaration(&mut self, declarator: Token) -> Flow<OpRef> {
        let declarator = ["our", "state"].into_iter().find(|word| *word == self.spelling(declarator)).unwrap_or("my");
        let class = self.accept_waiting(Rule::name).map(|class| self.text(class));
        let class = class.map(|class| self.declared_class(class));
        let declared = self.declared_item(declarator)?;
        if let Some(class) = class.as_ref()
            && declared.is(OpCode::PadSv)
        {
            self.scopes.attach_class(class.clone());
        }
        let class = class.unwrap_or_else(|| self.pragmas.package.name.clone());
        self.check_lone_declaration(declarator, declared)?;
        if self.source.upcoming().starts_with(':') {
            self.resume(Rule::want_attributes)?;
        }
        if let Some(none) = self.accept_waiting(Rule::no_attributes)
            && self.source.shadow()[none.start - 1..].starts_with(":=")
        {
            return self.fatal("Use of := for an empty attribute list is not allowed");
        }
        let mut attributes = Vec::new();
        while let Some(token) = self.accept_waiting(Rule::attribute) {
            self.check_attribute_end(token)?;
            // Without threads, every variable is as shared as it can be.
            attributes.extend(Some(self.text(token)).filter(|attribute| *attribute != *"shared"));
        }
        if attributes.is_empty() { Ok(declared) } else { self.attributed(declared, &class, &attributes) }
    }

    /// The class in `my Class $variable`, which a constant may name.
    fn declared_class(&mut self, name: Str) -> Str {
        let name = match self.known_sub(&name).map(|sub| sub.definition.borrow().clone()) {
            Some(Definition::Constant(class)) => convert::plain_text(&class),
            _ if name == *"__PACKAGE__" => self.pragmas.package.name.clone(),
            _ => name,
        };
        if self.host.symbols.find_class(&name).is_none() {
            self.error_near(format_args!("No such class {name}"));
        }
        name
    }

    /// A variable that was declared with a class may only use the keys in that class's `%FIELDS`.
    pub(super) fn check_fields(&mut self, hash: OpRef, keys: OpRef) {
        let variable =
            if hash.is(OpCode::Rv2Hv) { hash.kids().first().and_then(|reference| reference.lexical()) } else { None };
        let Some((name, class)) =
            variable.and_then(|variable| Some((&variable.name, self.scopes.class_of(&variable.name)?)))
        else {
            return;
        };
        let fields = self.host.symbols.find_glob(&format!("{class}::FIELDS").into(), &self.pragmas.package);
        let Some(fields) = fields.and_then(|glob| glob.slots().hash.borrow().clone()) else { return };
        let keys = if keys.is_or_was(OpCode::List) { keys.items() } else { std::slice::from_ref(&keys) };
        for key in keys.iter().filter_map(|key| key.constant()).map(convert::plain_text) {
            if fields.table().get(&key).is_none() {
                self.error(format_args!("No such class field \"{key}\" in variable {name} of type {class}"));
            }
        }
    }

    fn declared_item(&mut self, declarator: &str) -> Flow<OpRef> {
        let token = self.peek(Rule::want_term)?;
        match (token.rule, self.spelling(token)) {
            (Rule::open_paren, _) => self.nested(|parser| parser.declared_list(declarator)),
            (Rule::unary_op, "\\") => {
                self.advance();
                self.allow_declared_reference()?;
                self.nested(|parser| parser.declared_item(declarator)).map(|declared| self.reference(declared))
            }
            (Rule::bareword, "undef") => {
                self.advance();
                self.call_arguments().map(|_| self.build.leaf(OpCode::Undef))
            }
            (Rule::variable, spelling)
                if spelling.starts_with(['$', '@', '%']) && !spelling[1..].starts_with(['$', '#']) =>
            {
                self.advance();
                self.declared_variable(declarator, &self.declared_name(token))
            }
            (Rule::variable | Rule::block_sigil, _) => {
                let what = self.term()?;
                self.error_near(format_args!("Can't declare {} in \"{declarator}\"", what.code().info().description));
                Ok(what)
            }
            _ => self.syntax_error(),
        }
    }

    fn declared_list(&mut self, declarator: &str) -> Flow<OpRef> {
        self.advance();
        let mut items = Vec::new();
        while self.peek(Rule::want_term)?.rule != Rule::close_paren {
            items.push(self.declared_item(declarator)?);
            if self.accept(Rule::want_operator, Rule::comma_op)?.is_none() {
                break;
            }
        }
        self.expect(Rule::want_operator, Rule::close_paren)?;
        Ok(self.list_of(items).flagged(Flags::PARENS))
    }

    pub(super) fn declared_variable(&mut self, declarator: &str, name: &Str) -> Flow<OpRef> {
        let op = match declarator {
            "our" => return self.declare_our(name).map(|glob| self.global(name.bytes()[0], &glob).flagged(Flags::OUR)),
            "state" => {
                self.check_lexical_name(declarator, name)?;
                self.build.lexical(self.scopes.declare_state(name)).flagged(Flags::OUR)
            }
            _ => self.declare_my(declarator, name).map(|lexical| self.build.lexical(lexical))?,
        };
        op.access.set(if op.is(OpCode::PadSv) { Access::Modify } else { Access::Read });
        Ok(op.flagged(Flags::INTRO))
    }

    /// Wraps each declared variable in a call that applies its attributes.
    fn attributed(&mut self, declared: OpRef, class: &Str, attributes: &[Str]) -> Flow<OpRef> {
        let sigil = match declared.code() {
            OpCode::Undef | OpCode::Stub => return Ok(declared),
            OpCode::Reference => {
                let variable = self.attributed(declared.kid(0).unflagged(Flags::WHOLE), class, attributes)?;
                return Ok(self.reference(variable));
            }
            OpCode::List => {
                let items = declared
                    .items()
                    .iter()
                    .map(|item| self.attributed(item, class, attributes))
                    .collect::<Flow<_>>()?;
                return Ok(self.list_of(items).flagged(Flags::PARENS));
            }
            OpCode::PadAv | OpCode::Rv2Av => b'@',
            OpCode::PadHv | OpCode::Rv2Hv => b'%',
            _ => b'$',
        };
        let parens = declared.flags.get() & Flags::PARENS;
        let reference = self.reference(declared.unflagged(Flags::PARENS));
        let applied = self.with_attributes(reference, class.clone(), attributes.to_vec())?;
        Ok(self.dereference(sigil, applied).flagged(parens | Flags::STACKED))
    }

    /// Runs `initialization` the first time, and gives `variable` after that.
    pub(super) fn once(&mut self, initialization: OpRef, variable: OpRef) -> OpRef {
        let flag = self.scopes.declare_state(&"$<once>".into());
        let once = self.build.op(OpCode::Once, &[in_void(self.build.leaf(OpCode::Null)), initialization, variable]);
        self.build.joined(once.detailed(Detail::Lexical(flag)))
    }

    fn localize_all(&mut self, ops: &[OpRef]) -> Flow<()> {
        descend(|| ops.iter().try_for_each(|op| self.localize(op).map(drop)))
    }

    pub(super) fn localize(&mut self, op: OpRef) -> Flow<OpRef> {
        use OpCode::*;
        self.needs_scope = true;
        match op.code() {
            List => self.localize_all(op.items())?,
            Null | CondExpr => self.localize_all(context::value_kids(op))?,
            Undef | Stub => {}
            Reference | References => {
                self.allow_declared_reference()?;
                self.localize_all(op.items())?;
            }

            LastIndex => _ = context::alias(op.flagged(Flags::INTRO), Access::Modify),
            PadSv | PadAv | PadHv => {
                let name = op.lexical().map(|lexical| lexical.name.clone()).unwrap_or_default();
                return self.fatal(format_args!("Can't localize lexical variable {name}"));
            }
            // Its value is a copy, which keeps the new slots once the glob has its old ones back.
            Rv2Gv => _ = op.flagged(Flags::INTRO),
            Rv2Sv | Rv2Av | Rv2Hv => op.flagged(Flags::INTRO).access.set(Access::Modify),
            ArrayElement | HashElement | ArraySlice | HashSlice => {
                _ = context::alias(op.flagged(Flags::INTRO), Access::Modify)
            }
            _ => _ = self.modified_by(op, "local"),
        }
        Ok(op)
    }
}
