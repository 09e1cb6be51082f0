//! Instructions that ride on the op that they speed up, and fall back on that op's own function.
//!
//! They are picked last, since many depend on how the regions around them have been laid out. None calls the next
//! instruction directly, as threading has not counted them.

use crate::optree::instruction::perl::{LoopControl, Trigger};
use crate::optree::regions::find_loop;
use crate::optree::{Body, Detail, Flags, Instruction, OpCode, OpRef, Region, RegionKind};
use crate::runtime::perl::regex::{Operator, Replacement};
use crate::runtime::{Hints, Want};

pub fn select(body: &Body) {
    body.root.get().any(|op| {
        instruction_for(op).inspect(|instruction| op.instruction.set(*instruction));
        false
    });
}

fn instruction_for(op: OpRef) -> Option<Instruction> {
    let is_bytewise = || op.site.get().has(Hints::BYTES);
    Some(match op.code() {
        OpCode::Const if op.want() != Want::Void => Instruction::Constant(op.constant()?),
        OpCode::PushMark => Instruction::PushMark,
        OpCode::Push if op.want() == Want::Void => Instruction::PushList,
        OpCode::Splice if op.want() != Want::Caller => Instruction::Splice,
        OpCode::Reverse if op.want() == Want::List => Instruction::ReverseList,
        OpCode::AnonList => Instruction::NewArray,
        OpCode::AnonHash => Instruction::NewHash,
        OpCode::Join if op.want() != Want::Void && !is_bytewise() => Instruction::Join,
        OpCode::Sort => Instruction::Sort,
        OpCode::Substr if op.arity() == 4 && !is_bytewise() => Instruction::ReplacePart,
        OpCode::ReadLine if op.want() == Want::Scalar && op.arity() == 1 => Instruction::ReadLine(op.folded()),
        OpCode::ScalarChomp if op.want() == Want::Void => Instruction::Chomp,
        OpCode::Print | OpCode::Say => Instruction::Print,
        OpCode::Split | OpCode::Match | OpCode::Substitute => for_pattern(op, op.compiled()?)?,
        OpCode::EnterSub | OpCode::MethodStart | OpCode::ArgCheck | OpCode::LeaveSub | OpCode::Return => for_call(op)?,
        _ => for_logical(op).or_else(|| for_region(op))?,
    })
}

fn for_pattern(op: OpRef, operator: &'static Operator) -> Option<Instruction> {
    let is_fixed = operator.template.operand_count == 0;
    let is_usual_match = operator.has_matched.is_none() && operator.constant_subject.get().is_none();
    let is_usual_substitution = !matches!(operator.replacement, Replacement::Operand) && !operator.returns_copy;
    match (op.code(), op.want()) {
        (OpCode::Split, Want::List) if is_fixed => Some(Instruction::Split(op.folded())),
        _ if op.site.get().has(Hints::BYTES) => None,
        (OpCode::Match, _) if is_usual_match && !operator.is_global => Some(Instruction::Match(operator)),
        (OpCode::Match, Want::Scalar | Want::Void) if is_usual_match => Some(Instruction::MatchNext(operator)),
        (OpCode::Substitute, _) if is_usual_substitution => Some(Instruction::Substitute(operator)),
        _ => None,
    }
}

fn for_call(op: OpRef) -> Option<Instruction> {
    let takes_returns = |region: &Region| matches!(region.kind, RegionKind::Eval | RegionKind::Barrier);
    match (op.code(), op.detail.get()) {
        (OpCode::EnterSub, _) if op.has(Flags::SHARES_ARGUMENTS | Flags::ASSIGNED | Flags::DEBUGGED) => None,
        (OpCode::EnterSub, _) => Some(Instruction::CallComputed),
        (OpCode::ArgCheck, Detail::Arity(arity)) if arity.named.is_empty() => Some(Instruction::CheckArguments(arity)),
        (OpCode::MethodStart, Detail::MethodStart(start)) => Some(Instruction::MethodStart(start)),
        (OpCode::ArgCheck | OpCode::MethodStart, _) => None,
        _ if Region::outward(op.region.get()).any(takes_returns) => None,
        _ => Some(Instruction::ReturnList),
    }
}

fn for_logical(op: OpRef) -> Option<Instruction> {
    Some(match op.code() {
        OpCode::And => Instruction::Logical(&Trigger::True),
        OpCode::Or => Instruction::Logical(&Trigger::False),
        OpCode::Dor => Instruction::Logical(&Trigger::Undefined),
        OpCode::AndAssign => Instruction::LogicalAssign(&Trigger::True),
        OpCode::OrAssign => Instruction::LogicalAssign(&Trigger::False),
        OpCode::DorAssign => Instruction::LogicalAssign(&Trigger::Undefined),
        OpCode::Next if leaves_plain_blocks(op) => Instruction::LoopControl(&LoopControl::Next),
        OpCode::Last if leaves_plain_blocks(op) => Instruction::LoopControl(&LoopControl::Last),
        _ => return None,
    })
}

/// Whether a loop control needs only to clear variables and jump.
fn leaves_plain_blocks(op: OpRef) -> bool {
    let label = if let Detail::Label(label) = op.detail.get() { Some(label) } else { None };
    let Some(target) = find_loop(op, label) else { return false };
    target.kind == RegionKind::Loop
        && op.arity() == 0
        && target.targets.exit.get().is_some_and(|exit| exit.want() == Want::Void)
        && Region::crossed(op, Some(target))
            .all(|region| region.kind == RegionKind::Block && region.state_slots().is_empty())
}

fn for_region(op: OpRef) -> Option<Instruction> {
    use OpCode::{Enter, EnterIter, EnterLoop, GrepWhile, Leave, LeaveLoop, MapWhile, Unstack};
    let region = op.own_region()?;
    let has_global = region.iteration.as_ref().is_some_and(|iteration| iteration.global.is_some());
    let is_block = matches!(region.kind, RegionKind::Block | RegionKind::Barrier);
    let instruction = match (op.code(), op.want()) {
        (Unstack, _) => Instruction::BackEdge,
        (EnterLoop | Enter, _) if !region.state_slots().is_empty() => Instruction::EnterRegion,
        (EnterIter, _) if op.has(Flags::STACKED) && !op.has(Flags::ON_ARRAY) && !has_global => Instruction::EnterRange,
        (MapWhile, _) if region.variables.is_empty() => Instruction::MapStep,
        (GrepWhile, _) if region.variables.is_empty() => Instruction::GrepStep,
        (Leave | LeaveLoop, Want::Scalar) if is_block && !op.has(Flags::TAIL) => {
            return Some(Instruction::LeaveWithValue);
        }
        (Leave | LeaveLoop, Want::Void) if region.kind != RegionKind::Barrier => Instruction::LeaveRegion,
        (LeaveLoop, Want::Caller) if region.iteration.is_some() => Instruction::LeaveRegion,
        _ => return None,
    };
    Some(instruction(region))
}
