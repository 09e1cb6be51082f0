//! Tests: ops that go to `other` if their condition holds and to `next` if not, and leave no value.

use super::arithmetic::{Integral, Operation, Plain, both_operands, by_operation, quiet_result};
use super::generally;
use super::operands::{Any, Place, by_kind, discard_operands, forget_operands, through};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{Flags, OpCode, OpRef};
use crate::pp::perl::operators;
use crate::runtime::perl::convert;
use crate::runtime::{Flow, Hints, Want};
use crate::value::Value;

#[inline(always)]
pub fn branch(vm: &mut Machine, op: OpRef, holds: bool) -> Next {
    // Two calls, and not one with a chosen argument: the processor then predicts the branch itself.
    if holds { vm.proceed(op.other.get()) } else { vm.proceed(op.next.get()) }
}

/// Runs the slow path of a test.
#[inline(never)]
pub fn decide(vm: &mut Machine, op: OpRef, test: fn(&mut Machine, OpRef) -> Flow<bool>) -> Next {
    vm.current = op;
    match test(vm, op) {
        Ok(true) => op.other.get(),
        Ok(false) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

pub fn comparison_for(op: OpRef) -> Pp {
    let operands = op.operands.get();
    by_operation!(op.was.get(), [Less, Greater, LessEqual, GreaterEqual, Equal, NotEqual], Operator => {
        if op.original().has(Flags::INTEGER) {
            return compare::<Integral<Operator>, Any, Any>;
        }
        by_kind!(operands.left, [Stack, Local], Left => by_kind!(operands.right, [Stack, Local, Constant], Right => compare::<Operator, Left, Right>))
    }, else by_kind!(operands.left, [Stack, Local], Left => by_kind!(operands.right, [Constant], Right => match op.was.get() {
        _ if op.site.get().has(Hints::BYTES) => compare_otherwise,
        OpCode::StringEqual => equate_strings::<true, Left, Right>,
        OpCode::StringNotEqual => equate_strings::<false, Left, Right>,
        _ => compare_otherwise,
    })))
}

/// `( left? right? -- )`
fn compare<Operator: Operation, Left: Place, Right: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (left, right) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0));
    let Some(Plain::Truth(holds)) = Operator::apply(left, right) else { return compare_otherwise(vm, op) };
    forget_operands(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, holds)
}

/// `( left? right? -- )`: `eq`, or else `ne`.
fn equate_strings<const IS_EQUAL: bool, Left: Place, Right: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (Value::Str(left), Value::Str(right)) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0))
    else {
        return compare_otherwise(vm, op);
    };
    let holds = (left.is(right) || left == right) == IS_EQUAL;
    discard_operands(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, holds)
}

/// `( left? right? -- )`
#[inline(never)]
fn compare_otherwise(vm: &mut Machine, op: OpRef) -> Next {
    let (left, right) = both_operands(vm, op);
    let Some(answer) = quiet_result(op, left, right) else { return decide(vm, op, compare_slowly) };
    let holds = matches!(answer, Value::True);
    answer.discard();
    discard_operands(vm, op.arity());
    branch(vm, op, holds)
}

fn compare_slowly(vm: &mut Machine, op: OpRef) -> Flow<bool> {
    let operands = op.operands.get();
    let (right, left) = (vm.operand_place(&operands.right), vm.operand_place(&operands.left));
    let answer = operators::apply_binary(vm, op.original(), left, right)?;
    convert::truth(vm, &answer)
}

pub fn truth_for(op: OpRef) -> Pp {
    by_kind!(op.operands.get().left, [Stack, Local], Source => match (op.has(Flags::DEFINED), op.has(Flags::REVERSED)) {
        (true, _) => truth::<Source, true, false>,
        (_, true) => truth::<Source, false, true>,
        _ => truth::<Source, false, false>,
    })
}

#[inline(always)]
fn simple_answer(value: &Value, asks_defined: bool) -> Option<bool> {
    if asks_defined { value.is_direct().then(|| value.is_defined()) } else { convert::simple_truth(value) }
}

/// `( value? -- )`
fn truth<Source: Place, const ASKS_DEFINED: bool, const IS_NEGATED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let operand = &op.operands.get().left;
    let (value, is_taken) = (Source::read(vm, operand, 0), Source::taken(operand) == 1);
    let answer = simple_answer(if is_taken { through(vm, value) } else { value }, ASKS_DEFINED);
    let Some(holds) = answer.filter(|_| !is_taken || !value.is_last_owner()) else {
        return decide(vm, op, truth_slowly);
    };
    if is_taken {
        vm.stack.pop().discard_shared();
    }
    branch(vm, op, holds != IS_NEGATED)
}

fn truth_slowly(vm: &mut Machine, op: OpRef) -> Flow<bool> {
    let operand = vm.operand_place(&op.operands.get().left);
    let mut value = vm.fetch(operand)?;
    if op.has(Flags::REVERSED) {
        value = crate::runtime::perl::operators::not(vm, &value)?;
    }
    if op.has(Flags::DEFINED) { Ok(value.is_defined()) } else { convert::truth(vm, &value) }
}

pub fn logical_for(op: OpRef) -> Pp {
    match op.code() {
        OpCode::And => logical::<false, true>,
        OpCode::Or => logical::<false, false>,
        _ => logical::<true, false>,
    }
}

/// The shortcut for `and`, `or` and `dor`, which run their right side if the answer is `GOES_ON`.
fn logical<const ASKS_DEFINED: bool, const GOES_ON: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let Some(answer) = simple_answer(through(vm, vm.stack.peek(0)), ASKS_DEFINED) else { return generally(vm, op) };
    if answer == GOES_ON || op.want() == Want::Void {
        vm.stack.pop().discard();
    }
    if answer == GOES_ON { op.other.get() } else { op.next.get() }
}

/// The shortcut for `&&=`, `||=` and `//=`.
pub fn logical_assignment(vm: &mut Machine, op: OpRef) -> Next {
    let Some(answer) = simple_answer(through(vm, vm.stack.peek(0)), op.is(OpCode::DorAssign)) else {
        return generally(vm, op);
    };
    if answer == op.is(OpCode::AndAssign) {
        return op.other.get();
    }
    discard_operands(vm, usize::from(op.want() == Want::Void));
    op.next.get()
}
