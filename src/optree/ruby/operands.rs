//! Gives the ops that read and write variables their operands, once their scope is about to run.
//!
//! Operands are larger than ops, and much code never runs, so the front end leaves only each op's detail.

use super::{Local, SELF_SLOT};
use crate::optree::path::{Kind, Operand, Operands};
use crate::optree::{Arena, Body, Detail, OpCode, OpRef};

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

pub fn attach(body: &Body) {
    body.root.get().any(|op| {
        operands_for(body.arena, op).inspect(|operands| op.operands.set(operands));
        false
    });
}

fn operands_for(arena: &'static Arena, op: OpRef) -> Option<&'static Operands> {
    let field = Operand { kind: Kind::Field, origin: Some(op), ..Operand::STACK };
    Some(match (op.code(), op.detail.get()) {
        (OpCode::PutSelf, _) => for_local(arena, SELF_SLOT, 0, Direction::Read),
        (OpCode::GetLocal, Detail::Local(&Local { slot, level, .. })) => for_local(arena, slot, level, Direction::Read),
        (OpCode::SetLocal, Detail::Local(&Local { slot, level, .. })) => {
            for_local(arena, slot, level, Direction::Write)
        }
        (OpCode::GetField, _) => arena.keep(directed(field, Direction::Read)),
        (OpCode::SetField, _) => arena.keep(directed(field, Direction::Write)),
        _ => return None,
    })
}

/// All the ops of a file that do the same with the same slot share their operands.
fn for_local(arena: &'static Arena, slot: u32, level: u16, direction: Direction) -> &'static Operands {
    // The key is odd, so it is the address of nothing else that the arena shares.
    let key = (slot as usize) << 18 | usize::from(level) << 2 | (direction as usize) << 1 | 1;
    let kind = if level == 0 { Kind::Local } else { Kind::Outer };
    arena.shared(key, || directed(Operand { kind, index: slot, level, ..Operand::STACK }, direction))
}

fn directed(variable: Operand, direction: Direction) -> Operands {
    match direction {
        Direction::Read => Operands { left: variable, ..Operands::NONE },
        Direction::Write => Operands { target: variable, ..Operands::NONE },
    }
}
