//! `class`, `field`, and what makes a sub a method.

use std::rc::Rc;

use super::operators::Precedence;
use super::{Deparser, body_of};
use crate::optree::{OpCode, OpRef};
use crate::runtime::Site;
use crate::runtime::perl::classes::{DefaultWhen, Field, Initializer};
use crate::runtime::perl::declarations::Attribute;
use crate::value::{Label, Str};

pub fn keyword(label: &Label) -> &'static str {
    if label.takes_instance { "method" } else { "sub" }
}

/// Whether `op` is the variable that `__CLASS__` reads.
pub fn is_class_name(op: OpRef) -> bool {
    op.lexical().is_some_and(|lexical| lexical.name == *"$<class>")
}

/// Each with a space before it.
fn attribute_list(attributes: &[Attribute]) -> String {
    let as_text = |(name, value): &Attribute| match value {
        Some(value) => format!(" :{name}({value})"),
        None => format!(" :{name}"),
    };
    attributes.iter().map(as_text).collect()
}

impl Deparser<'_> {
    /// It changes the package, so no `package` statement comes before it.
    pub(super) fn class(&mut self, site: &Site, version: Option<Str>, attributes: &[Attribute]) -> String {
        Rc::make_mut(&mut self.pragmas).package = site.pragmas.package.clone();
        let version = version.map(|version| format!(" {version}")).unwrap_or_default();
        format!("class {}{version}{};", site.pragmas.package.name, attribute_list(attributes))
    }

    pub(super) fn field(&mut self, name: &Str, attributes: &[Attribute], field: &Field) -> String {
        let default = field.default.as_ref().map(|(when, initializer)| {
            format!(" {} {}", DefaultWhen::OPERATORS[*when as usize].0, self.initializer(initializer))
        });
        format!("field {}{}{};", self.declare_name(name), attribute_list(attributes), default.unwrap_or_default())
    }

    fn initializer(&mut self, initializer: &Initializer) -> String {
        match initializer {
            Initializer::Constant(value) => self.literal(value, 1),
            Initializer::Computed(code) => match body_of(code).and_then(|body| self.tree(body).kid(0).kids().last()) {
                Some(value) => self.expression(value, Precedence::Assign),
                None => self.refuse("this field"),
            },
        }
    }

    /// A sub's statements, less the one that starts a method, which stands for no source.
    pub(super) fn after_method_start(&mut self, statements: &'static [OpRef]) -> &'static [OpRef] {
        match statements {
            [_, start, rest @ ..] if start.is(OpCode::MethodStart) => {
                self.declare_name(&"$self".into());
                rest
            }
            _ => statements,
        }
    }
}
