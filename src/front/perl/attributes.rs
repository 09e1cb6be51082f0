//! Attributes: those of a sub that the compiler knows, and handing the others to the `attributes` pragma.

use super::Parser;
use super::subs::Parsed;
use super::tokens::Token;
use crate::front::scopes::Captures;
use crate::optree::{OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::value::{Code, Str, Value};

impl Parser<'_> {
    pub(super) fn sub_attribute(&mut self, sub: &mut Parsed) -> Flow<()> {
        let token = self.queue[0];
        self.check_attribute_end(token)?;
        match self.spelling(token) {
            "lvalue" => sub.label.is_lvalue = true,
            "method" => sub.label.is_method = true,
            "const" if sub.label.name != *"__ANON__" => self.error_near(":const is not permitted on named subroutines"),
            spelling if spelling.starts_with("prototype(") => return self.prototype_attribute(sub),
            _ => sub.attributes.push(self.text(token)),
        }
        self.advance();
        Ok(())
    }

    fn prototype_attribute(&mut self, sub: &mut Parsed) -> Flow<()> {
        let (prototype, name) = (self.in_parentheses(), sub.label.full_name());
        self.check_prototype(&name, &prototype)?;
        let was_attribute = std::mem::replace(&mut sub.has_prototype_attribute, true);
        let Some(earlier) = sub.label.prototype.replace(prototype.clone()) else { return Ok(()) };
        if was_attribute {
            return self.warn(
                Category::Misc,
                format_args!("Attribute prototype({prototype}) discards earlier prototype attribute in same sub"),
            );
        }
        self.warn(
            Category::Prototype,
            format_args!("Prototype '{earlier}' overridden by attribute 'prototype({prototype})' in {name}"),
        )
    }

    /// Reports an attribute that something other than space, a colon or the end of the list follows.
    pub(super) fn check_attribute_end(&mut self, attribute: Token) -> Flow<()> {
        let rest = &self.source.shadow()[attribute.end..];
        let stray = match rest.trim_start().as_bytes() {
            [b'(', ..] if rest.starts_with('(') && !self.spelling(attribute).ends_with(')') => {
                return self.fatal("Unterminated attribute parameter in attribute list");
            }
            [b':', b':', ..] => ':',
            [stray @ (b'+' | b'-' | b'*' | b'/' | b'&' | b'|' | b'$' | b'@' | b'%' | b'"' | b'\''), ..] => {
                char::from(*stray)
            }
            _ => return Ok(()),
        };
        self.fatal(format_args!("Invalid separator character '{stray}' in attribute list"))
    }

    /// Hands attributes to the pragma while compiling, as `use attributes PACKAGE, SUB, LIST` would.
    pub(super) fn apply_attributes(&mut self, target: Code, attributes: Vec<Str>) -> Flow<()> {
        if !self.errors.is_empty() {
            return Ok(());
        }
        let arguments = [target.label().package.clone().into(), target.into()].into_iter();
        let arguments =
            arguments.chain(attributes.into_iter().map(Value::from)).map(|value| self.build.constant(value));
        let import = self.named_method_call(self.build.constant("attributes"), "import".into(), arguments.collect());
        self.scopes.open_function(Captures::WhenCompiled);
        self.run_as_begin(&[self.build.unary(OpCode::Require, self.build.constant("attributes.pm")), import])
    }

    /// An op that hands attributes to the pragma when it runs, and gives the reference that they apply to.
    pub(super) fn with_attributes(&mut self, reference: OpRef, package: Str, attributes: Vec<Str>) -> Flow<OpRef> {
        self.here(|host| host.require(&"attributes.pm".into()))?;
        let arguments = [self.build.constant(package), reference].into_iter();
        let arguments =
            arguments.chain(attributes.into_iter().map(|attribute| self.build.constant(attribute))).collect();
        Ok(self.named_method_call(self.build.constant("attributes"), "_apply".into(), arguments))
    }
}
