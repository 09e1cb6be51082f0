//! Calls with the callee inside the instruction and, when the number of arguments is known, with no mark.

use super::facts::{as_single, inline_operand, is_pure, is_single, only_looks};
use super::lists::items_of;
use super::{Kids, Lowerer, Use};
use crate::optree::instruction::perl::{Callee, ContainerAction};
use crate::optree::{Access, Detail, Flags, Instruction, OpCode, OpRef, Operand, Parameter, Passing, context};
use crate::runtime::{Want, native};
use crate::value::Glob;

fn callee_of(op: OpRef) -> Option<Callee> {
    match (op.code(), op.detail.get()) {
        (OpCode::MethodNamed, Detail::Method(call)) => Some(Callee::Method(call)),
        (OpCode::Gv, Detail::Glob(glob)) => Some(Callee::Named(glob)),
        _ => inline_operand(op).map(Callee::Variable),
    }
}

impl Lowerer {
    pub(super) fn call(&mut self, op: OpRef) -> Option<OpRef> {
        if op.has(Flags::SHARES_ARGUMENTS | Flags::ASSIGNED | Flags::DEBUGGED) {
            return None;
        }
        let (callee, arguments) = op.kid(0).items().split_last()?;
        let callee = callee_of(callee.unwrapped())?;
        let arguments: Vec<OpRef> = arguments.iter().flat_map(|argument| items_of(argument)).collect();
        let is_fixed = arguments.iter().all(|argument| is_single(argument));
        let mut kids = Kids::from_iter((!is_fixed).then(|| op.kid(0).kid(0)));
        let may_copy = arguments.iter().skip(1).all(|argument| is_pure(argument));
        let named = if may_copy { callee.glob() } else { None };
        if let (Some(glob), &[block, array], Access::Read) = (named, &arguments[..], op.access())
            && native::search_in(glob).is_some()
            && is_array_of_items(array)
            && !array.has(Flags::INTRO)
            && only_looks(block)
        {
            let kids = [as_single(block), context::whole(array)].map(|kid| self.lower(kid, Use::Copy));
            self.temporaries += 1;
            return Some(self.emit(op, &kids, Instruction::CallSearch(glob)));
        }
        for argument in arguments {
            let argument = if is_fixed { as_single(argument) } else { argument };
            let copied = match named {
                Some(glob) if native::takes_values(glob) => self.copied_argument(argument, glob),
                _ => None,
            };
            kids.push(copied.unwrap_or_else(|| self.lower(argument, Use::Place)));
        }
        self.temporaries += 1;
        let call = if is_fixed { Instruction::Call } else { Instruction::CallList };
        Some(self.emit(op, &kids, call(self.keep(callee))))
    }

    /// An argument that would be given cells, as an instruction that first asks whether `callee` has use for them.
    fn copied_argument(&mut self, argument: OpRef, callee: &'static Glob) -> Option<OpRef> {
        match argument.code() {
            _ if is_array_of_items(argument) => {
                self.container(argument, argument, ContainerAction::ValuesFor(callee), None)
            }
            OpCode::ArrayElement | OpCode::HashElement if inline_operand(argument).is_none() => {
                self.element(argument, Operand::Stack, Some(callee))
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
        let store = self.store(op, &[], Operand::Argument(parameter.index as u32), Operand::lexical(variable));
        store.want.set(Want::Void);
        Some(store)
    }
}

fn is_array_of_items(op: OpRef) -> bool {
    matches!(op.code(), OpCode::PadAv | OpCode::Rv2Av) && op.want() == Want::List && !op.has(Flags::WHOLE)
}
