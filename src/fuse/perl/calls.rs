//! Calls with the callee inside the op and, when the number of arguments is known, with no mark.

use super::inline_operand;
use super::lists::items_of;
use crate::fuse::{Fuser, Parts, Use, as_single, is_single};
use crate::optree::path::{Kind, Operand};
use crate::optree::{Builder, Detail, Flags, OpCode, OpRef};
use crate::runtime::Want;

impl Fuser {
    pub(super) fn call(&mut self, op: OpRef) -> Option<OpRef> {
        let (callee, arguments) =
            op.kid(0).items().split_last().filter(|_| !op.has(Flags::SHARES_ARGUMENTS | Flags::ASSIGNED))?;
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
        for argument in arguments {
            self.stacked_operand(&mut parts, if is_fixed { as_single(argument) } else { argument }, Use::Place);
        }
        self.loud_ops += 1;
        let call = self.assemble(if is_fixed { OpCode::CallFixed } else { OpCode::CallMarked }, parts);
        Some(if callee.is(OpCode::MethodNamed) { call.detailed(callee.detail.get()) } else { call })
    }

    /// A scalar parameter of a signature, with no default.
    pub(super) fn parameter(&mut self, op: OpRef) -> Option<OpRef> {
        let (Detail::Parameter(parameter), []) = (op.detail.get(), op.kids()) else { return None };
        let variable = parameter.variable.filter(|variable| variable.sigil() == b'$')?;
        let mut parts = Parts::of(op);
        parts.operands.right = Operand { kind: Kind::Argument, index: parameter.index as u32, ..Operand::STACK };
        parts.operands.target = Operand::of(Builder::beside(self.arena, op).lexical(variable))?;
        let store = self.assemble(OpCode::Store, parts);
        store.want.set(Want::Void);
        Some(store)
    }
}
