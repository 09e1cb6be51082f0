//! Calls of subs and methods.

use super::Deparser;
use super::operators::Precedence;
use super::statements::inner;
use super::variables::is_identifier;
use crate::optree::{Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::convert;
use crate::value::Glob;

/// The keywords that are not in the op table.
const SYNTAX: &str = "and break catch chomp chop cmp continue default defer defined delete do dump else elsif eq eval \
    evalbytes exec exists finally for foreach format ge given goto grep gt if isa last le local lt m map my ne next no \
    not or our package pos print printf q qq qr qw qx redo require return s say scalar sort split state sub system tr \
    try undef unless until use when while x xor y __FILE__ __LINE__ __PACKAGE__ AUTOLOAD DESTROY BEGIN END INIT CHECK";

fn is_keyword(name: &str) -> bool {
    SYNTAX.split(' ').any(|word| word == name)
        || OpCode::ALL.iter().any(|code| code.info().prototype.is_some() && code.info().description == name)
}

pub fn method_name(op: OpRef) -> Option<String> {
    if let Detail::Method(call) = op.detail.get() { Some(call.name.to_string()) } else { None }
}

impl Deparser<'_> {
    pub(super) fn call(&mut self, op: OpRef) -> String {
        let Some((callee, arguments)) = op.kid(0).items().split_last() else { return self.refuse("this call") };
        if matches!(callee.code(), OpCode::MethodNamed | OpCode::Method) {
            return self.with_attributes(op).unwrap_or_else(|| self.method_call(callee, arguments));
        }
        let callee = callee.kid(0);
        if op.has(Flags::SHARES_ARGUMENTS) {
            return self.dereference(b'&', callee);
        }
        if !op.has(Flags::AMPERSAND)
            && let Some(glob) = callee.glob()
            && let Some(list) = self.prototyped_arguments(glob, arguments)
        {
            return format!("{}({list})", self.sub_name(glob));
        }
        let name = match callee.code() {
            OpCode::ArrayElement | OpCode::HashElement | OpCode::Const | OpCode::EnterSub
                if !op.has(Flags::AMPERSAND) =>
            {
                self.expression_before_arrow(callee) + "->"
            }
            _ if callee.any(|op| op.has(Flags::INTRO)) && !op.has(Flags::AMPERSAND) => {
                self.expression_before_arrow(callee) + "->"
            }
            _ => self.dereference(b'&', callee),
        };
        format!("{name}({})", self.unprototyped_arguments(arguments))
    }

    pub(super) fn sub_name(&self, glob: &Glob) -> String {
        let name = self.global_name(b'&', glob).split_off(1);
        if is_keyword(&name) || !is_identifier(&name) { glob.full_name().to_string() } else { name }
    }

    /// Arguments for a call that no prototype will give their contexts.
    fn unprototyped_arguments(&mut self, arguments: &[OpRef]) -> String {
        let argument = |op: &OpRef| match op.code() {
            OpCode::Scalar if op.has(Flags::IMPLIED) => format!("scalar({})", self.expression(op, Precedence::Comma)),
            _ => self.expression(op, Precedence::Comma),
        };
        arguments.iter().map(argument).collect::<Vec<_>>().join(", ")
    }

    /// The arguments as the prototype of the sub in `glob` wants them written, unless they were not read by it.
    fn prototyped_arguments(&mut self, glob: &Glob, arguments: &[OpRef]) -> Option<String> {
        let Some(prototype) = glob.code().and_then(|code| code.label().prototype.clone()) else {
            return Some(self.unprototyped_arguments(arguments));
        };
        let mut slots = prototype.bytes().iter().filter(|slot| !slot.is_ascii_whitespace()).peekable();
        let (mut written, mut is_optional) = (Vec::new(), false);
        for &argument in arguments {
            is_optional |= slots.next_if_eq(&&b';').is_some();
            let is_single = matches!(argument.code(), OpCode::Const | OpCode::Scalar | OpCode::Reference);
            written.push(match slots.next_if(|slot| !b"@%".contains(slot)) {
                None if slots.peek().is_some() && !argument.has(Flags::IMPLIED) => argument,
                Some(b'\\') if argument.is(OpCode::Reference) => {
                    if slots.next() == Some(&b'[') {
                        slots.find(|slot| **slot == b']');
                    }
                    argument.kid(0)
                }
                Some(b'&') if inner(argument).is(OpCode::Reference) => argument,
                Some(b'$' | b'_' | b'*' | b'+') if is_single => argument,
                _ => return None,
            });
        }
        (is_optional || slots.next().is_none_or(|slot| b";@%".contains(slot))).then(|| {
            written.iter().map(|argument| self.expression(argument, Precedence::Comma)).collect::<Vec<_>>().join(", ")
        })
    }

    fn method_call(&mut self, method: OpRef, operands: &[OpRef]) -> String {
        let mut text = self.expression_before_arrow(operands[0]);
        text += "->";
        text += &method_name(method).unwrap_or_else(|| self.expression(method.kid(0), Precedence::Arrow));
        if operands.len() > 1 {
            text += &format!("({})", self.unprototyped_arguments(&operands[1..]));
        }
        text
    }

    /// The variable or sub with attributes, if `call` is the one by which the front end applies them.
    pub(super) fn with_attributes(&mut self, call: OpRef) -> Option<String> {
        let [class, _, reference, attributes @ .., method] = call.kid(0).items() else { return None };
        let text =
            |op: &OpRef| op.constant().map(|value| convert::plain_text(&super::constants::content(value)).to_string());
        if method_name(method)? != "_apply" || text(class)? != "attributes" || !reference.is(OpCode::Reference) {
            return None;
        }
        let attributes = format!(":{}", attributes.iter().filter_map(text).collect::<Vec<_>>().join(" "));
        Some(match reference.kid(0) {
            closure if closure.is(OpCode::AnonCode) => self.anonymous_sub(closure, &attributes),
            variable => format!("{} {attributes}", self.expression(variable, Precedence::Comma)),
        })
    }
}
