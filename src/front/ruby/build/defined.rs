//! `defined?`

use super::{Built, Generator};
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::{Kind, Node};
use crate::optree::{OpCode, OpRef, RegionKind, descend};
use crate::value::ruby::Encoded;

impl Generator {
    /// Receivers are evaluated, and one that raises is not defined.
    pub(super) fn defined(&mut self, node: Node) -> Built {
        let (answer, mut tests) = (self.temporary(), Vec::new());
        let description = self.add_existence(node, &mut tests)?;
        let description = self.frozen_string(&Encoded::ascii(description));
        if tests.is_empty() {
            return Ok(description);
        }
        let decide =
            self.set_local(answer, self.ops.conditional(self.join_tests(OpCode::And, tests), description, self.nil()));
        Ok(self.ops.conditional(self.attempt(RegionKind::Rescued, decide), self.nil(), self.get_local(answer)))
    }

    /// Adds the tests that must hold for `node` to be defined, and returns what it then is.
    fn add_existence(&mut self, node: Node, tests: &mut Vec<OpRef>) -> Parsed<&'static str> {
        let mut require_all = |generator: &mut Self, nodes: &[Node]| {
            nodes.iter().try_for_each(|node| descend(|| generator.add_existence(node, tests)).map(drop))
        };
        let (description, test) = match node.kind {
            Kind::Parentheses { body } => return descend(|| self.add_existence(body, tests)),
            Kind::Statements { body: [only] } => return descend(|| self.add_existence(only, tests)),
            Kind::Statements { body: [] } => return Ok("nil"),
            Kind::Nil => return Ok("nil"),
            Kind::SelfObject => return Ok("self"),
            Kind::True => return Ok("true"),
            Kind::False => return Ok("false"),
            Kind::LocalVariableRead { .. } | Kind::ItLocalVariableRead { .. } => return Ok("local-variable"),
            Kind::Write { .. } | Kind::OperatorWrite { .. } | Kind::OrWrite { .. } | Kind::AndWrite { .. } => {
                return Ok("assignment");
            }
            Kind::BlockGiven { .. } => return Ok("method"),
            Kind::Array { elements } => return require_all(self, elements).map(|()| "expression"),
            Kind::InstanceVariableRead { name } => {
                ("instance-variable", self.support("has_field", &[self.self_object(), self.ops.constant(name)]))
            }
            Kind::ClassVariableRead { name } => {
                ("class variable", self.support("has_class_variable", &[self.ops.constant(name)]))
            }
            Kind::GlobalVariableRead { name } => {
                ("global-variable", self.support("has_global", &[self.ops.constant(name)]))
            }
            Kind::BackReferenceRead { name, .. } if matches!(name.name(), "$~" | "$_") => return Ok("global-variable"),
            Kind::BackReferenceRead { .. } => ("global-variable", self.value(node)?),
            Kind::ConstantRead { name } => ("constant", self.support("has_constant", &[self.ops.constant(name)])),
            Kind::ConstantPath { parent, .. } => {
                require_all(self, parent.as_slice())?;
                let (module, name) = self.constant_home(node)?;
                ("constant", self.support("has_constant", &[self.ops.constant(name), module]))
            }
            Kind::Yield { block, .. } => ("yield", self.raw_block(block)),
            Kind::Super { .. } | Kind::StraySuper => ("super", self.support("has_super", &[self.self_object()])),
            Kind::Call { block: Some(block), .. } if matches!(block.kind, Kind::Block { .. }) => {
                return Ok("expression");
            }
            Kind::Call { receiver, name, arguments, .. } => {
                require_all(self, &[receiver.as_slice(), arguments].concat())?;
                let object = if let Some(receiver) = receiver { self.value(receiver)? } else { self.self_object() };
                (
                    "method",
                    match receiver {
                        Some(_) => self.support("may_call", &[object, self.ops.constant(name), self.self_object()]),
                        None => self.support("responds", &[object, self.ops.constant(name), self.ops.constant(true)]),
                    },
                )
            }
            _ => return Ok("expression"),
        };
        tests.push(test);
        Ok(description)
    }
}
