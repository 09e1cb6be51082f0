//! Signatures: the ops that check the number of arguments and bind each parameter.

use super::Parser;
use super::expressions::Level;
use super::tokens::Rule;
use crate::optree::context::{in_scalar, in_void};
use crate::optree::{Arity, Detail, OpCode, OpRef, Parameter};
use crate::runtime::Flow;

impl Parser<'_> {
    /// `PARAMETERS )`, as the ops that check and bind them.
    pub(super) fn signature(&mut self) -> Flow<Vec<OpRef>> {
        self.build.site = self.new_site(self.line());
        let (mut arity, mut ops) = (Arity { required: 0, optional: 0, slurpy: None }, Vec::new());
        while self.accept(Rule::want_parameter, Rule::close_paren)?.is_none() {
            ops.extend([self.build.leaf(OpCode::NextState), self.parameter(&mut arity)?]);
            if self.peek(Rule::want_parameter)?.rule != Rule::close_paren
                && self.accept(Rule::want_parameter, Rule::comma_op)?.is_none()
            {
                self.error_near("Illegal operator following parameter in a subroutine signature");
                return self.syntax_error();
            }
            while self.accept(Rule::want_parameter, Rule::comma_op)?.is_some() {}
        }
        self.queue.clear();
        let check = self.build.leaf(OpCode::ArgCheck).detailed(Detail::Arity(self.keep(arity)));
        Ok([self.build.leaf(OpCode::NextState), check].into_iter().chain(ops).map(in_void).collect())
    }

    fn parameter(&mut self, arity: &mut Arity) -> Flow<OpRef> {
        if !matches!(self.peek(Rule::want_parameter)?.rule, Rule::parameter | Rule::comma_op) {
            self.error_near("A signature parameter must start with '$', '@' or '%'");
        }
        let token = self.expect(Rule::want_parameter, Rule::parameter)?;
        let is_plain_assignment = self.queue.front().is_some_and(|next| self.spelling(*next) == "=");
        let (name, has_default) =
            (self.declared_name(token), is_plain_assignment && self.accept_waiting(Rule::assign_op).is_some());
        let default = if has_default { self.optional_operand(Level::Assign)? } else { None };
        if has_default && default.is_none() && name.len() > 1 && name.bytes()[0] == b'$' {
            self.error_near("Optional parameter lacks default expression");
        }
        let variable = (name.len() > 1).then(|| self.declare_my(super::declarations::SIGNATURE, &name)).transpose()?;
        self.scopes.introduce();
        let parameter = Detail::Parameter(self.keep(Parameter { index: arity.required + arity.optional, variable }));
        match (name.bytes()[0], arity.slurpy) {
            (b'$', Some(_)) => self.error_near("Slurpy parameter not last"),
            (_, Some(_)) => self.error_near("Multiple slurpy parameters not allowed"),
            (b'$', _) if has_default => arity.optional += 1,
            (b'$', _) if arity.optional > 0 => self.error_near("Mandatory parameter follows optional parameter"),
            (b'$', _) => arity.required += 1,
            _ if has_default => self.error_near("A slurpy parameter may not have a default value"),
            (sigil, _) => arity.slurpy = Some(sigil),
        }
        if has_default {
            // What follows the default was read as if it went on with the expression.
            self.queue.clear();
        }
        let default =
            default.map(|default| self.build.op(OpCode::ArgDefault, &[in_scalar(default)]).detailed(parameter));
        Ok(self.build.scalars(OpCode::ArgElement, default.as_slice()).detailed(parameter))
    }
}
