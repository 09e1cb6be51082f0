//! The instruction for each of Ruby's ops, given its operands. Under `--no-fuse` those are all on the stack.

use super::counted_loops;
use crate::optree::instruction::Move;
use crate::optree::instruction::ruby::{Jump, Operation, Operator};
use crate::optree::ruby::{Local, SELF_SLOT, Scope, ScopeKind};
use crate::optree::thread::skip_idle;
use crate::optree::verify::depth_before;
use crate::optree::{Arena, Detail, Instruction, OpCode, OpRef, Operand, Region, RegionKind};

/// The constant or the variable that an op reads or writes.
pub fn variable(op: OpRef) -> Option<Operand> {
    match (op.code(), op.detail.get()) {
        (OpCode::PutSelf, _) => Some(Operand::slot(SELF_SLOT)),
        (OpCode::Const, Detail::Constant(value)) => Some(Operand::Constant(value)),
        (_, Detail::Local(&Local { slot, level: 0, .. })) => Some(Operand::slot(slot)),
        (_, Detail::Local(&Local { slot, level, .. })) => Some(Operand::Outer { level, slot }),
        (_, Detail::Field(field)) => Some(Operand::Field(field)),
        _ => None,
    }
}

pub fn instruction(arena: &'static Arena, op: OpRef, operands: [Operand; 3]) -> Option<Instruction> {
    let first = || if operands[0].is_stack() { &Operand::Stack } else { arena.keep(operands[0]) };
    Some(match op.code() {
        OpCode::PutSelf | OpCode::GetLocal | OpCode::GetField => Instruction::Get(arena.keep(variable(op)?)),
        OpCode::SetLocal | OpCode::SetField => {
            Instruction::Set(arena.keep(Move { source: operands[0], target: variable(op)? }))
        }
        OpCode::SendMessage => Instruction::Send(first()),
        OpCode::InvokeBlock => Instruction::Yield(first()),
        OpCode::LeaveFrame => Instruction::LeaveScope(first()),
        OpCode::GetConstant => Instruction::GetConstant(op.constant_site()?),
        OpCode::CondExpr => Instruction::Choose,
        OpCode::And => Instruction::ShortCircuit(&true),
        OpCode::Or => Instruction::ShortCircuit(&false),
        OpCode::CmpChainAnd => Instruction::ChainAnd,
        code => Instruction::Operator(arena.keep(super::operation(Operator::of(code)?, operands))),
    })
}

/// Gives instructions to the ops of a verified scope that lack them, and settles those that depend on its regions.
pub fn finish(scope: &Scope) {
    let (root, arena) = (scope.body.root.get(), scope.body.arena);
    root.any(|op| {
        if let Instruction::Generic(_) = op.instruction() {
            instruction(arena, op, [Operand::Stack; 3]).inspect(|selected| op.instruction.set(*selected));
        }
        match (op.code(), op.instruction()) {
            (OpCode::Restart | OpCode::ExitLabel, _) => op.lowered(Instruction::Jump(resolve_jump(op))),
            (_, Instruction::LeaveScope(value)) if crosses_ensure(op) => op.lowered(Instruction::LeaveEnsured(value)),
            (_, Instruction::LeaveScope(value)) if scope.kind == ScopeKind::Block => {
                op.lowered(Instruction::LeaveBlock(value))
            }
            _ => op,
        };
        false
    });
    // The loops of a program are left alone: it may redefine their operators, or trace them.
    if scope.is_built_in {
        root.any(|op| {
            counted_loops::around(op)
                .inspect(|found| op.instruction.set(Instruction::CountedYield(arena.keep(*found))));
            false
        });
    }
}

/// Makes the operators with these codes call their methods.
pub fn redefine(scope: &Scope, redefined: &[OpCode]) {
    if redefined.is_empty() {
        return;
    }
    scope.body.root.get().any(|op| {
        op.fields::<Operation>().inspect(|it| it.is_redefined.set(redefined.contains(&it.operator.code())));
        false
    });
}

fn crosses_ensure(op: OpRef) -> bool {
    Region::crossed(op, op.own_region()).any(|region| region.kind == RegionKind::Ensured)
}

/// Links a jump to where it goes, which threading has only now decided.
fn resolve_jump(op: OpRef) -> &'static Jump {
    let target = op.own_region().and_then(|Region { targets, .. }| {
        if op.is(OpCode::Restart) { targets.redo.get() } else { skip_idle(targets.exit.get()) }
    });
    op.other.set(target);
    match target.map(depth_before) == Some(depth_before(op)) {
        _ if crosses_ensure(op) => &Jump::Ensured,
        true => &Jump::Plain,
        false => &Jump::Dropping,
    }
}
