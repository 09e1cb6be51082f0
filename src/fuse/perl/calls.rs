//! Calls with the callee inside the op and, when the number of arguments is known, with no mark.

use super::lists::items_of;
use super::{inline_operand, is_pure, only_looks};
use crate::fuse::{Fuser, Parts, Use, as_single, is_single};
use crate::optree::path::{Kind, Operand, Operands};
use crate::optree::{Access, Builder, Detail, Flags, OpCode, OpRef};
use crate::optree::{Parameter, Passing};
use crate::runtime::{Want, native};

impl Fuser {
    pub(super) fn call(&mut self, op: OpRef) -> Option<OpRef> {
        let (callee, arguments) = op
            .kid(0)
            .items()
            .split_last()
            .filter(|_| !op.has(Flags::SHARES_ARGUMENTS | Flags::ASSIGNED | Flags::DEBUGGED))?;
        let mut parts = Parts::of(op);
        match callee.unwrapped() {
            method if method.is(OpCode::MethodNamed) => {}
            glob if glob.is(OpCode::Gv) => {
                parts.operands.left = Operand { kind: Kind::Constant, ..glob.operands.get().left }
            }
            variable => parts.operands.left = inline_operand(variable)?,
        }
        let arguments: Vec<OpRef> = arguments.iter().flat_map(|argument| items_of(argument)).collect();
        let is_fixed = arguments.iter().all(|argument| is_single(argument));
        parts.kids.extend((!is_fixed).then(|| op.kid(0).kid(0)));
        let callee_glob = Some(parts.operands.left).filter(|callee| callee.glob().is_some_and(native::takes_values));
        let may_copy = arguments.iter().skip(1).all(|argument| is_pure(argument));
        let is_looked_through = may_copy
            && op.access() == Access::Read
            && parts.operands.left.glob().is_some_and(native::only_shows)
            && arguments.first().is_some_and(|block| only_looks(block));
        for argument in arguments {
            let argument = if is_fixed { as_single(argument) } else { argument };
            let copied = match callee_glob.filter(|_| may_copy) {
                Some(callee) => self.copied_argument(argument, callee),
                None if is_looked_through && is_array_of_items(argument) => {
                    self.array_argument(argument, parts.operands.left).map(|guard| guard.flagged(Flags::PROBE))
                }
                None => None,
            };
            parts.kids.push(copied.unwrap_or_else(|| self.fuse(argument, Use::Place)));
        }
        self.loud_ops += 1;
        let call = self.assemble(if is_fixed { OpCode::CallFixed } else { OpCode::CallMarked }, parts);
        Some(if callee.is(OpCode::MethodNamed) { call.detailed(callee.detail.get()) } else { call })
    }

    /// An argument that would be given cells, as an op that first asks whether the sub in `callee` has use for them.
    fn copied_argument(&mut self, argument: OpRef, callee: Operand) -> Option<OpRef> {
        match argument.code() {
            _ if is_array_of_items(argument) => self.array_argument(argument, callee),
            OpCode::ArrayElement | OpCode::HashElement if inline_operand(argument).is_none() => {
                let element = self.element(argument, Operand::STACK)?;
                element.operands.set(self.arena.keep(Operands { third: callee, ..*element.operands.get() }));
                Some(element)
            }
            _ => None,
        }
    }

    /// A scalar parameter of a signature, with no default.
    pub(super) fn parameter(&mut self, op: OpRef) -> Option<OpRef> {
        let (Detail::Parameter(parameter @ Parameter { passing: Passing::ByPosition, .. }), []) =
            (op.detail.get(), op.kids())
        else {
            return None;
        };
        let variable = parameter.variable.filter(|variable| variable.sigil() == b'$')?;
        let mut parts = Parts::of(op);
        parts.operands.right = Operand { kind: Kind::Argument, index: parameter.index as u32, ..Operand::STACK };
        parts.operands.target = Operand::of(Builder::beside(self.arena, op).lexical(variable))?;
        let store = self.assemble(OpCode::Store, parts);
        store.want.set(Want::Void);
        Some(store)
    }
}

fn is_array_of_items(op: OpRef) -> bool {
    matches!(op.code(), OpCode::PadAv | OpCode::Rv2Av) && op.want() == Want::List && !op.has(Flags::WHOLE)
}
