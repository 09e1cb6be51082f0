//! Lowers Ruby's ops: operands move into their instruction, results go straight to variables, and conditions branch.
//!
//! Ruby pushes a variable's value at once, so an instruction may read one for itself only if nothing that runs in
//! between could assign to it.

mod counted_loops;
mod select;

use std::cell::Cell;

use crate::optree::instruction::ruby::{Operation, Operator};
use crate::optree::ruby::{BlockArgument, Scope};
use crate::optree::{Arena, Flags, Instruction, OpCode, OpRef, Operand, descend, regions, thread};
use crate::runtime::Want;
use crate::value::Value;
pub use select::{finish, redefine};

/// Lowers and threads a scope, and returns its first op. Once that is verified, [`finish`] must follow.
pub fn lower(scope: &Scope) -> Option<OpRef> {
    Lowerer { arena: scope.body.arena }.lower(scope.body.root.get());
    regions::lay_out(&scope.body);
    thread::thread(&scope.body)
}

struct Lowerer {
    arena: &'static Arena,
}

/// The operand for a variable or a constant that has been lowered.
fn inline_operand(op: OpRef) -> Option<Operand> {
    if let Instruction::Get(operand) = op.instruction() { Some(*operand) } else { None }
}

/// Whether `op` gives the same if it is read after later operands have run.
fn can_wait(op: OpRef) -> bool {
    op.is(OpCode::Const) || op.is(OpCode::PutSelf) || op.is(OpCode::GetLocal) && op.has(Flags::UNCHANGING)
}

impl Lowerer {
    fn lower(&self, op: OpRef) -> OpRef {
        use OpCode::{And, CondExpr, Const, GetField, GetLocal, LineSeq, Null, Or, PutSelf, SetLocal};
        match (op.code(), op.kids(), select::variable(op)) {
            (CondExpr, &[condition, then, otherwise], _) => self.branch(op, condition, then, otherwise),
            (And, &[left, right], _) if op.want() == Want::Void => {
                self.branch(op, left, right, self.make(Null, op, &[]))
            }
            (Or, &[left, right], _) if op.want() == Want::Void => {
                self.branch(op, left, self.make(Null, op, &[]), right)
            }
            (SetLocal, _, Some(local)) if op.want() != Want::Void => {
                let value = self.make(OpCode::Instruction, op, &[]).lowered(Instruction::Get(self.arena.keep(local)));
                let sequence = self.make(LineSeq, op, &[op, value]);
                op.want.set(Want::Void);
                self.lower(sequence)
            }
            (Const | PutSelf | GetLocal | GetField, _, Some(read)) => {
                op.lowered(Instruction::Get(self.arena.keep(read)))
            }
            (_, kids, _) => {
                let kids: Box<[OpRef]> = descend(|| kids.iter().map(|kid| self.lower(kid)).collect());
                op.kids.set(self.arena.keep_slice(&kids));
                self.combine(op)
            }
        }
    }

    /// Joins `op` with its kids, which have been lowered.
    fn combine(&self, op: OpRef) -> OpRef {
        use OpCode::{If, InvokeBlock, LeaveFrame, LineSeq, SendMessage, SetField, SetLocal};
        match (op.code(), op.call_site()) {
            (SetLocal | SetField, _) => self.delivering(op).unwrap_or_else(|| self.absorb(op)),
            (LeaveFrame, _) if matches!(op.kid(0).code(), If | LineSeq) => {
                self.set_kids(op, &[self.leaving(op.kid(0))]);
                op
            }
            (LeaveFrame, _) => self.absorb(op),
            (SendMessage, Some(site)) if op.arity() == 1 && site.block != BlockArgument::Passed => self.absorb(op),
            (InvokeBlock, _) => self.absorb_block(op),
            (code, _) if code.is_ruby_operator() => self.absorb(op),
            _ => op,
        }
    }

    /// The operation that `assignment` assigns, changed to put its result in the variable itself.
    fn delivering(&self, assignment: OpRef) -> Option<OpRef> {
        let (value, target) = (assignment.kid(0), select::variable(assignment)?);
        let (Instruction::Operator(operation), Want::Void) = (value.instruction(), assignment.want()) else {
            return None;
        };
        let is_element = operation.operator == Operator::Element && target.local_slot().is_some();
        (operation.operator.is_arithmetic() || is_element).then(|| {
            value.want.set(Want::Void);
            value.lowered(Instruction::Operator(self.arena.keep(Operation { target, ..operation.clone() })))
        })
    }

    fn make(&self, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
        super::make(self.arena, code, beside, kids)
    }

    fn set_kids(&self, op: OpRef, kids: &[OpRef]) {
        op.kids.set(self.arena.keep_slice(kids));
        op.arity.set(kids.len() as u32);
    }

    /// Gives the op its instruction, with whichever of its kids it can as operands.
    fn absorb(&self, op: OpRef) -> OpRef {
        let operands = self.take_operands(op);
        select::instruction(self.arena, op, operands).map_or(op, |instruction| op.lowered(instruction))
    }

    fn take_operands(&self, op: OpRef) -> [Operand; 3] {
        use OpCode::{CmpChainDup, Null, OptElement, OptEqual, OptNotEqual, OptShiftLeft, PutString};
        let (mut operands, mut left_over) = ([Operand::Stack; 3], vec![]);
        // In a chain, the operands are already where `cmpchain_dup` needs them.
        if op.kids().iter().any(|kid| kid.is(CmpChainDup) || kid.is(Null) && kid.kids().is_empty()) {
            return operands;
        }
        let only_reads_argument = matches!(op.code(), OptEqual | OptNotEqual | OptElement | OptShiftLeft);
        for (index, kid) in op.kids().iter().enumerate().rev() {
            let operand = match kid.constant() {
                Some(text) if index == 1 && kid.is(PutString) && only_reads_argument => Some(Operand::Literal(text)),
                _ if left_over.is_empty() || can_wait(kid) => inline_operand(kid),
                _ => None,
            };
            operands[index] = operand.unwrap_or(Operand::Stack);
            left_over.splice(..0, operand.is_none().then_some(*kid));
        }
        self.set_kids(op, &left_over);
        operands
    }

    /// Gives each way in which `value` can end its own `leave`, which can then read a variable or a constant.
    fn leaving(&self, value: OpRef) -> OpRef {
        let kids = match (value.code(), value.kids()) {
            (OpCode::If, &[test, then, otherwise]) => {
                descend(|| vec![test, self.leaving(then), self.leaving(otherwise)])
            }
            (OpCode::LineSeq, [leading @ .., last]) => [leading, &[descend(|| self.leaving(last))]].concat(),
            _ => return self.absorb(self.make(OpCode::LeaveFrame, value, &[value])),
        };
        value.kids.set(self.arena.keep_slice(&kids));
        value
    }

    fn absorb_block(&self, op: OpRef) -> OpRef {
        let Some((last, arguments)) = op.kids().split_last() else { return op };
        let Instruction::Get(block) = last.instruction() else { return op };
        self.set_kids(op, arguments);
        op.lowered(Instruction::Yield(block))
    }

    fn branch(&self, op: OpRef, condition: OpRef, then: OpRef, otherwise: OpRef) -> OpRef {
        descend(|| self.make(OpCode::If, op, &[self.test(condition), self.lower(then), self.lower(otherwise)]))
    }

    fn test(&self, condition: OpRef) -> OpRef {
        use OpCode::{And, CmpChainAnd, Or, TestAnd, TestOr};
        let op = condition.unwrapped();
        descend(|| match (op.code(), op.kids()) {
            (And, &[left, right]) => self.make(TestAnd, op, &[self.test(left), self.test(right)]),
            (Or, &[left, right]) => self.make(TestOr, op, &[self.test(left), self.test(right)]),
            // `block_given?`, and the like.
            (OpCode::CondExpr, &[inner, yes, no])
                if matches!([yes.constant(), no.constant()], [Some(Value::True), Some(Value::False)]) =>
            {
                self.test(inner)
            }
            (OpCode::CheckMissing, _) if let Some(parameter) = select::variable(op) => {
                self.make(OpCode::Instruction, op, &[]).lowered(Instruction::TestMissing(self.arena.keep(parameter)))
            }
            (CmpChainAnd, &[first, rest]) if let Some(middle) = self.unchain(first, rest.unwrapped()) => {
                self.set_kids(first, &[first.kid(0), middle]);
                self.make(TestAnd, op, &[self.test(first), self.test(rest)])
            }
            _ => self.test_of_value(self.lower(op)),
        })
    }

    fn test_of_value(&self, value: OpRef) -> OpRef {
        if let Instruction::Operator(operation) = value.instruction()
            && operation.operator.is_question()
        {
            return value.recoded(OpCode::Instruction).lowered(Instruction::TestOperator(operation));
        }
        let test = self.make(OpCode::Instruction, value, &[value]);
        test.arity.set(1);
        let [operand, ..] = self.take_operands(test);
        test.lowered(Instruction::TestTruthy(self.arena.keep(operand)))
    }

    /// Gives the rest of a chain its own read of the operand that it shares with `first`, if that is the same.
    fn unchain(&self, first: OpRef, rest: OpRef) -> Option<OpRef> {
        let middle = Some(first.kid(1).kid(0)).filter(|middle| can_wait(middle))?;
        let next = if rest.is(OpCode::CmpChainAnd) { rest.kid(0) } else { rest };
        self.set_kids(next, &[self.arena.keep(middle.clone()), next.kid(1)]);
        Some(middle)
    }
}

fn operation(operator: Operator, [left, right, value]: [Operand; 3]) -> Operation {
    Operation { operator, left, right, value, target: Operand::Stack, is_redefined: Cell::new(false) }
}
