//! Branches, jumps and returns.

use super::operands::{Any, Mode, by_mode, by_slot, sole};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::ruby::Jump;
use crate::optree::{Instruction, OpRef, Operand};
use crate::runtime::process::signals;
use crate::runtime::{Cause, Escape, Flow, Unwind, Want};
use crate::value::{Erased, Value};

#[inline(always)]
pub fn branch(vm: &mut Machine, op: OpRef, holds: bool) -> Next {
    // Two calls, and not one with a chosen argument: the processor then predicts the branch itself.
    if holds { vm.proceed(op.other.get()) } else { vm.proceed(op.next.get()) }
}

/// `( right result -- right )` and on along the chain if the result is true; else `( right result -- result )`.
pub fn cmpchain_and(vm: &mut Machine, op: OpRef) -> Next {
    let result = vm.stack.pop();
    if result.is_truthy() {
        return op.other.get();
    }
    vm.stack.pop().discard();
    vm.push_if_wanted(op, result);
    op.next.get()
}

/// `( left -- )` and on to the right side if its truth is `GOES_ON`; else `( left -- left )`.
pub fn short_circuit<const GOES_ON: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let goes_on = vm.stack.peek(0).is_truthy() == GOES_ON;
    if goes_on || op.want() == Want::Void {
        vm.stack.pop().discard();
    }
    if goes_on { op.other.get() } else { op.next.get() }
}

/// `( condition -- )`
pub fn choose(vm: &mut Machine, op: OpRef) -> Next {
    if vm.stack.pop().is_truthy() { op.other.get() } else { op.next.get() }
}

pub fn test_for(value: &Operand) -> Pp {
    by_slot!(value, [Stack, Local], Source => test::<Source>)
}

/// `( value? -- )`
fn test<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = sole::<Source>(op)?;
    let Some(value) = Source::find(vm, operand, 0).filter(|value| Source::is_shared(operand, value)) else {
        return test_slow_path(vm, op, operand);
    };
    let holds = value.is_truthy();
    Source::release(vm, operand);
    branch(vm, op, holds)
}

#[inline(never)]
fn test_slow_path(vm: &mut Machine, op: OpRef, operand: &Operand) -> Next {
    let holds = Any::take(vm, operand).is_truthy();
    branch(vm, op, holds)
}

pub fn jump_for(jump: Jump) -> Pp {
    match jump {
        Jump::Plain => |vm, op| if signals::are_pending() { jump_slow_path(vm, op) } else { op.other.get() },
        Jump::Dropping => jump_slow_path,
        Jump::Ensured => {
            jump!(|vm: &mut Machine, op| escape(
                Escape::Within(vm.frames().len() - 1, Erased::new(op, None)),
                Value::Undef
            ))
        }
    }
}

#[inline(never)]
fn jump_slow_path(vm: &mut Machine, op: OpRef) -> Next {
    (jump!(|vm: &mut Machine, op: OpRef| signals::poll(vm).map(|()| vm.jump_to(op.other.get()?))))(vm, op)
}

fn escape(target: Escape, value: Value) -> Flow<Next> {
    Err(Cause::Escape(target, value).into())
}

/// `( value? -- )`
pub fn leave_through_ensure(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Instruction::LeaveEnsured(value) = op.instruction() else { return Ok(None) };
    escape(Escape::Return(vm.frames().len() - 1), Any::take(vm, value))
}

pub fn leave_for(value: &Operand) -> Pp {
    by_mode!(value, [Stack, Local, Constant], Source => leave::<Source>)
}

pub fn leave_block_for(value: &Operand) -> Pp {
    by_mode!(value, [Stack, Local, Constant], Source => leave_block::<Source>)
}

/// `( value? -- )`
fn leave_block<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    match (vm.frame().call.instruction(), op.instruction()) {
        (Instruction::CountedYield(_), Instruction::LeaveBlock(value)) => {
            super::counted_loops::leave::<Source>(vm, value)
        }
        _ => leave::<Source>(vm, op),
    }
}

/// `( value? -- )`
#[inline(never)]
fn leave<Source: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let (Instruction::LeaveScope(value) | Instruction::LeaveBlock(value)) = op.instruction() else { return None };
    let Some(result) = Source::take_fast_path(vm, value) else { return leave_slow_path(vm, value) };
    vm.leave_scope_fast_path(result, op, finish_leaving)
}

#[inline(never)]
fn leave_slow_path(vm: &mut Machine, value: &Operand) -> Next {
    let result = Any::take(vm, value);
    vm.leave_scope(result)
}

#[inline(never)]
fn finish_leaving(vm: &mut Machine, _: OpRef) -> Next {
    let result = vm.stack.pop();
    vm.leave_scope(result)
}

/// `( value -- )`
pub fn throw(vm: &mut Machine, escape: fn(&mut Machine, Value) -> Unwind) -> Flow<Next> {
    let value = vm.stack.pop();
    Err(escape(vm, value))
}

/// `( caught -- nil )`
pub fn rethrow(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let caught = vm.stack.pop();
    vm.resume_unwinding(caught).map(|()| vm.push_if_wanted(op, Value::Undef))
}
