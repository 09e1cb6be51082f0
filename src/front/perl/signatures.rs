//! Signatures: the ops that check the arguments and bind each parameter.

use super::Parser;
use super::expressions::Precedence;
use super::tokens::Rule;
use crate::optree::context::{in_scalar, in_void};
use crate::optree::{Arity, Detail, NamedParameter, OpCode, OpRef, Parameter, Passing};
use crate::runtime::Flow;
use crate::runtime::perl::classes::DefaultWhen;
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

impl Parser<'_> {
    /// `PARAMETERS )`, as the ops that check and bind them.
    pub(super) fn signature(&mut self) -> Flow<Vec<OpRef>> {
        self.build.site = self.new_site(self.line());
        let shifted = usize::from(self.scopes.function().method.is_some());
        let (mut arity, mut ops) = (Arity { shifted, ..Arity::default() }, Vec::new());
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
        if !arity.named.is_empty() {
            let message = "Named parameters in signatures are experimental";
            self.warn(Category::ExperimentalSignatureNamedParameters, message)?;
        }
        let check = self.build.leaf(OpCode::ArgCheck).detailed(Detail::Arity(self.keep(arity)));
        Ok([self.build.leaf(OpCode::NextState), check].into_iter().chain(ops).map(in_void).collect())
    }

    fn parameter(&mut self, arity: &mut Arity) -> Flow<OpRef> {
        if !matches!(self.peek(Rule::want_parameter)?.rule, Rule::parameter | Rule::comma_op) {
            self.error_near("A signature parameter must start with '$', '@' or '%'");
        }
        let token = self.expect(Rule::want_parameter, Rule::parameter)?;
        let spelling = self.declared_name(token);
        let is_named = spelling.bytes()[0] == b':';
        let name = spelling.slice(usize::from(is_named)..spelling.len());
        let when = self.queue.front().and_then(|next| DefaultWhen::of_operator(self.spelling(*next)));
        let has_default = when.is_some() && self.accept_waiting(Rule::assign_op).is_some();
        let default = if has_default { self.optional_operand(Precedence::Assign)? } else { None };
        if has_default && default.is_none() && name.len() > 1 && name.bytes()[0] == b'$' {
            self.error_near("Optional parameter lacks default expression");
        }
        let variable = (name.len() > 1).then(|| self.declare_my(super::declarations::SIGNATURE, &name)).transpose()?;
        self.scopes.introduce();
        let (index, passing) = (arity.required + arity.optional, passing(arity, &name, is_named));
        if let Err(problem) = count(arity, name.bytes()[0], &passing, when) {
            self.error_near(problem);
        }
        if has_default {
            // What follows the default was read as if it went on with the expression.
            self.queue.clear();
        }
        let default_when = when.unwrap_or(DefaultWhen::Missing);
        let parameter = Detail::Parameter(self.keep(Parameter { index, variable, passing, default_when }));
        let default =
            default.map(|default| self.build.op(OpCode::ArgDefault, &[in_scalar(default)]).detailed(parameter));
        Ok(self.build.scalars(OpCode::ArgElement, default.as_slice()).detailed(parameter))
    }
}

fn passing(arity: &Arity, variable: &Str, is_named: bool) -> Passing {
    if is_named {
        Passing::ByName(variable.slice(1..variable.len()))
    } else if arity.named.is_empty() {
        Passing::ByPosition
    } else {
        Passing::AllBut(arity.named.iter().map(|named| named.name.clone()).collect())
    }
}

/// Adds a parameter to those before it, or says why it cannot follow them.
fn count(arity: &mut Arity, sigil: u8, passing: &Passing, default: Option<DefaultWhen>) -> Result<(), &'static str> {
    let is_required = default.is_none();
    match (sigil, passing) {
        (b'$', _) if arity.slurpy.is_some() => return Err("Slurpy parameter not last"),
        _ if arity.slurpy.is_some() => return Err("Multiple slurpy parameters not allowed"),
        (b'$', _) if is_required && arity.optional > 0 => return Err("Mandatory parameter follows optional parameter"),
        (b'$', Passing::AllBut(_)) => return Err("Positional parameter follows named parameter"),
        (_, Passing::ByName(name)) if name.is_empty() => return Err("Named parameters must actually have a name"),
        (_, Passing::ByName(name)) if arity.named.iter().any(|other| other.name == *name) => {
            return Err("Duplicated subroutine parameter name");
        }
        (_, Passing::ByName(name)) => arity.named.push(NamedParameter { name: name.clone(), is_required }),
        (b'$', _) if is_required => arity.required += 1,
        (b'$', _) => arity.optional += 1,
        _ if is_required => arity.slurpy = Some(sigil),
        _ => return Err("A slurpy parameter may not have a default value"),
    }
    Ok(())
}
