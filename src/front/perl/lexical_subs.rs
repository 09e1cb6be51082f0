//! `my sub`, `state sub` and `our sub`.
//!
//! A lexical sub is a variable that holds a closure. While compiling, a stand-in carries its prototype.

use super::Parser;
use super::subs::{Parsed, SubKind};
use crate::front::scopes::Captures;
use crate::optree::Flags;
use crate::optree::{Home, Lexical};
use crate::runtime::Flow;
use crate::value::{Code, Definition, Label, Str, Value};

impl Parser<'_> {
    /// `my sub NAME ...`, `state sub` or `our sub`. The first two are a variable that holds a closure.
    pub(super) fn lexical_sub(&mut self) -> Flow<()> {
        let [declarator, keyword, token] = [self.advance(), self.advance(), self.advance()];
        let kind = if self.spelling(keyword) == "method" { SubKind::Method } else { SubKind::Sub };
        if kind == SubKind::Method && !self.has_feature(crate::runtime::Features::CLASS) {
            return self.syntax_error();
        }
        let (declarator, name, declared) =
            (self.spelling(declarator).to_owned(), self.text(token), self.sub_name(token));
        if declarator == "our" {
            self.declare_our(&declared)?;
            return self.define_sub(&name, kind);
        }
        self.check_lexical_name(&declarator, &declared)?;
        let variable =
            if declarator == "state" { self.scopes.declare_state(&declared) } else { self.scopes.declare(&declared) };
        let pending = self.scopes.attach_sub(Code::with(self.lexical_label(name.clone()), Definition::Declared));
        if kind == SubKind::Method {
            // Unlike a lexical sub, a lexical method can name itself.
            self.scopes.introduce_one(pending);
        }
        self.define_lexical_sub(variable, kind.label(self.lexical_label(name)))?;
        self.scopes.introduce_one(pending);
        Ok(())
    }

    pub(super) fn lexical_label(&self, name: Str) -> Label {
        Label { name, is_lexical: true, ..self.anonymous_label() }
    }

    /// Defines a lexical sub that an enclosing function has declared. Until now, the declaration stood in for it.
    pub(super) fn define_outer_sub(&mut self, variable: &Lexical, name: Str) -> Flow<()> {
        let Parsed { label, root, .. } = self.parse_sub(self.lexical_label(name), Captures::WhenDefined)?;
        let Some(root) = root else {
            self.close_function();
            return self.end_statement();
        };
        let code = self.finish_code(label, root);
        self.scopes.sub_stand_in(&variable.name).inspect(|stand_in| stand_in.define_as(&code));
        Ok(())
    }

    /// The closure is made when the block is entered, so that code above its definition can reach it too.
    pub(super) fn define_lexical_sub(&mut self, variable: &'static Lexical, label: Label) -> Flow<()> {
        let settled = self.scopes.settled_variable(variable);
        let timing = if settled.is_some() { Captures::WhenDefined } else { Captures::WhenCreated };
        let Parsed { label, root, attributes, .. } = self.parse_sub(label, timing)?;
        self.scopes.latest_sub(&variable.name).inspect(|stand_in| stand_in.relabel(|known| *known = label.clone()));
        if let (Some(cell), Some(root)) = (&settled, root) {
            let mut code = self.finish_code(label, root);
            match cell.raw() {
                Value::CodeRef(declared) if !declared.is_defined() => {
                    declared.define_as(&code);
                    code = declared;
                }
                _ => drop(cell.replace(code.clone().into())),
            }
            return if attributes.is_empty() { Ok(()) } else { self.apply_attributes(code, attributes) };
        }
        let mut closure = match root {
            Some(root) => self.finish_closure(label, root),
            None => {
                self.close_function();
                self.end_statement()?;
                self.build.constant(
                    self.scopes.latest_sub(&variable.name).unwrap_or_else(|| Code::with(label, Definition::Declared)),
                )
            }
        };
        if !attributes.is_empty() {
            closure = self.with_attributes(closure, self.pragmas.package.name.clone(), attributes)?;
        }
        let mut definition =
            self.alias(self.dereference(b'&', self.build.lexical(variable)), closure).flagged(Flags::DEFINED);
        if matches!(variable.home, Home::Captured(_)) {
            definition = self.once(definition, self.build.lexical(variable));
        }
        self.needs_scope = true;
        match (&settled, closure.constant()) {
            (Some(cell), Some(declared)) => drop(cell.replace(declared.clone())),
            _ => self.hoisted.push(definition),
        }
        Ok(())
    }
}
