//! Native code for Ruby's instructions. Each mirrors the fast path in `pp/ruby`, and `None` means that the instruction
//! is left to that.

mod calls;
mod observe;
mod operators;
mod variables;

pub use observe::{Targets, observe};

use super::emit::Emitter;
use super::kinds::Kinds;
use crate::optree::Instruction;
use crate::optree::instruction::ruby::Jump;

impl Emitter<'_> {
    pub(super) fn ruby_instruction(&mut self) -> Option<()> {
        use Instruction::*;
        match self.op.instruction() {
            Get(_) => self.input(0, Kinds::DIRECT).and_then(|value| self.deliver(None, value)),
            Set(fields) => self.set(fields.target),
            GetConstant(_) => self.get_constant(),
            Operator(operation) | TestOperator(operation) if operation.is_redefined.get() => None,
            Operator(operation) => self.operator(operation),
            TestOperator(operation) => self.question(operation).and_then(|holds| self.decide(holds)),
            TestTruthy(_) => self.is_truthy().and_then(|holds| self.decide(holds)),
            ShortCircuit(truth) => {
                self.is_truthy().and_then(|holds| self.short_circuit(if *truth { holds } else { !holds }, 1))
            }
            Jump(jump) => self.jump(*jump),
            Send(_) => self.send(),
            LeaveScope(_) | LeaveBlock(_) => self.leave_scope(),
            // A `yield` is among the rest. The interpreter starts its block, and goes straight into that block's code.
            _ => None,
        }
    }

    /// An instruction of a method that has no frame.
    pub(super) fn inlined_ruby_instruction(&mut self) -> Option<()> {
        use Instruction::*;
        match self.op.instruction() {
            LeaveScope(_) => self.return_inlined(),
            Get(_) | Set(_) | Operator(_) | TestOperator(_) | TestTruthy(_) | ShortCircuit(_) | Send(_) => {
                self.ruby_instruction()
            }
            _ => None,
        }
    }

    fn is_truthy(&mut self) -> Option<super::emit::ir::Condition> {
        let value = self.input(0, Kinds::DIRECT)?;
        Some(!self.is(value, Kinds::UNDEF | Kinds::FALSE))
    }

    fn jump(&mut self, jump: Jump) -> Option<()> {
        (jump == Jump::Plain).then(|| {
            self.guard(self.no_signal_is_pending());
            self.goto(self.op.other.get());
        })
    }
}
