//! Tests: ops that go to `other` if their condition holds and to `next` if not, and leave no value.

use super::arithmetic::numify_operands;
use super::arithmetic::{both_operands, quiet_result};
use super::generally;
use super::operands::{Any, Place, by_kind, discard_operands, forget_operands, release_operands, through};
use super::operations::{Integral, Operation, Plain, by_operation};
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
    }, else string_comparison_for(op))
}

fn string_comparison_for(op: OpRef) -> Pp {
    let operands = op.operands.get();
    let has_word = matches!(operands.right.value, Value::Str(word) if word.is_ascii());
    by_kind!(operands.left, [Stack, Local], Left => match (op.was.get(), has_word) {
        _ if op.site.get().has(Hints::BYTES) => compare_otherwise,
        (OpCode::StringEqual, true) => equate_word::<true, Left>,
        (OpCode::StringNotEqual, true) => equate_word::<false, Left>,
        (OpCode::StringEqual, false) => equate_strings::<true, Left, Any>,
        (OpCode::StringNotEqual, false) => equate_strings::<false, Left, Any>,
        _ => compare_otherwise,
    })
}

/// `( left? right? -- )`
fn compare<Operator: Operation, Left: Place, Right: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (left, right) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0));
    let Some(Plain::Truth(holds)) = Operator::apply(left, right) else { return compare_spelt::<Operator>(vm, op) };
    forget_operands(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, holds)
}

/// As [`compare`], for fields of text that are used as numbers.
#[inline(never)]
fn compare_spelt<Operator: Operation>(vm: &mut Machine, op: OpRef) -> Next {
    numify_operands(vm, op);
    let (left, right) = both_operands(vm, op);
    let Some(Plain::Truth(holds)) = Operator::apply_to_spelt(left, right) else { return compare_otherwise(vm, op) };
    discard_operands(vm, op.arity());
    branch(vm, op, holds)
}

/// `( left? right? -- )`: `eq`, or else `ne`.
#[inline(never)]
fn equate_strings<const IS_EQUAL: bool, Left: Place, Right: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (Value::Str(left), Value::Str(right)) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0))
    else {
        return compare_otherwise(vm, op);
    };
    let holds = left.equals(right) == IS_EQUAL;
    discard_operands(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, holds)
}

/// As [`equate_strings`], with a short constant in ASCII on the right.
fn equate_word<const IS_EQUAL: bool, Left: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let (Value::Str(left), Value::Str(word)) = (Left::read(vm, &operands.left, 0), operands.right.value) else {
        return compare_otherwise(vm, op);
    };
    if word.len() > 16 || Left::taken(&operands.left) == 1 && !left.is_shared() {
        return equate_strings::<IS_EQUAL, Any, Any>(vm, op);
    }
    let holds = left.is_short_twin_of(word) == IS_EQUAL;
    release_operands(vm, Left::taken(&operands.left));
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
    let Some(holds) = simple_answer(value, ASKS_DEFINED).filter(|_| !is_taken || !value.is_last_owner()) else {
        return truth_otherwise(vm, op);
    };
    release_operands(vm, usize::from(is_taken));
    branch(vm, op, holds != IS_NEGATED)
}

/// As [`truth`], for a variable on the stack or a value that has to be freed.
#[inline(never)]
fn truth_otherwise(vm: &mut Machine, op: OpRef) -> Next {
    let value = through(vm, Any::read(vm, &op.operands.get().left, 0));
    let Some(holds) = simple_answer(value, op.has(Flags::DEFINED)) else { return decide(vm, op, truth_slowly) };
    discard_operands(vm, op.arity());
    branch(vm, op, holds != op.has(Flags::REVERSED))
}

fn truth_slowly(vm: &mut Machine, op: OpRef) -> Flow<bool> {
    let operand = vm.operand_place(&op.operands.get().left);
    answer_slowly(vm, op, operand)
}

/// Whether `operand` is what the test `op` asks it to be.
pub fn answer_slowly(vm: &mut Machine, op: OpRef, operand: Value) -> Flow<bool> {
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
