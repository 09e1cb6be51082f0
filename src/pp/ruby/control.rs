//! Branches, jumps and returns.

use super::operands::{Any, Place, by_kind};
use crate::machine::{Machine, Next, Pp};
use crate::optree::ruby::{Scope, ScopeKind};
use crate::optree::thread::skip_idle;
use crate::optree::verify::depth_before;
use crate::optree::{Flags, OpCode, OpRef, Region, RegionKind};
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
pub fn logical<const GOES_ON: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let goes_on = vm.stack.peek(0).is_truthy() == GOES_ON;
    if goes_on || op.want() == Want::Void {
        vm.stack.pop().discard();
    }
    if goes_on { op.other.get() } else { op.next.get() }
}

pub fn test_for(op: OpRef) -> Pp {
    if op.is(OpCode::CondExpr) {
        return |vm, op| if vm.stack.pop().is_truthy() { op.other.get() } else { op.next.get() };
    }
    by_kind!(op.operands.get().left, [Stack, Local], Source => test::<Source>)
}

/// `( value? -- )`
fn test<Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = &op.operands.get().left;
    let Some(value) = Source::find(vm, operand, 0).filter(|value| Source::is_shared(operand, value)) else {
        return test_slowly(vm, op);
    };
    let holds = value.is_truthy();
    Source::release(vm, operand);
    branch(vm, op, holds)
}

#[inline(never)]
fn test_slowly(vm: &mut Machine, op: OpRef) -> Next {
    let holds = Any::take(vm, &op.operands.get().left).is_truthy();
    branch(vm, op, holds)
}

fn crosses_ensure(op: OpRef) -> bool {
    Region::crossed(op, op.own_region()).any(|region| region.kind == RegionKind::Ensured)
}

/// Also settles where the jump goes, which threading has only now decided.
pub fn jump_for(op: OpRef) -> Pp {
    let target = op.own_region().and_then(|Region { targets, .. }| {
        if op.is(OpCode::Restart) { targets.redo.get() } else { skip_idle(targets.exit.get()) }
    });
    op.other.set(target);
    if crosses_ensure(op) {
        return jump!(|vm: &mut Machine, op| escape(
            Escape::Within(vm.frames().len() - 1, Erased::new(op, None)),
            Value::Undef
        ));
    }
    if target.map(depth_before) != Some(depth_before(op)) {
        return jump_slowly;
    }
    |vm, op| if signals::are_pending() { jump_slowly(vm, op) } else { op.other.get() }
}

#[inline(never)]
fn jump_slowly(vm: &mut Machine, op: OpRef) -> Next {
    (jump!(|vm: &mut Machine, op: OpRef| signals::poll(vm).map(|()| vm.jump_to(op.other.get()?))))(vm, op)
}

fn escape(target: Escape, value: Value) -> Flow<Next> {
    Err(Cause::Escape(target, value).into())
}

pub fn leave_for(op: OpRef, scope: &Scope) -> Pp {
    if crosses_ensure(op) {
        return jump!(|vm: &mut Machine, op: OpRef| {
            escape(Escape::Return(vm.frames().len() - 1), Any::take(vm, &op.operands.get().left))
        });
    }
    by_kind!(op.operands.get().left, [Stack, Local, Constant], Source => if scope.kind == ScopeKind::Block { leave_block::<Source> } else { leave::<Source> })
}

/// `( value? -- )`
fn leave_block<Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    if vm.frame().call.has(Flags::STEPS) { super::stepping::leave::<Source>(vm, op) } else { leave::<Source>(vm, op) }
}

/// `( value? -- )`
#[inline(never)]
fn leave<Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let Some(result) = Source::take_quickly(vm, &op.operands.get().left) else { return leave_slowly(vm, op) };
    vm.leave_scope_quickly(result, op, finish_leaving)
}

#[inline(never)]
fn leave_slowly(vm: &mut Machine, op: OpRef) -> Next {
    let result = Any::take(vm, &op.operands.get().left);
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
