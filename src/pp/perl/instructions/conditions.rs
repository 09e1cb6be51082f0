//! Tests: instructions that go to `other` if their condition holds and to `next` if not, and leave no value.

use super::arithmetic::{apply_generic, apply_to_numerals, both_operands, numify_operands, quiet_result};
use super::generic;
use super::operands::{Any, Mode, by_mode, discard_operands, forget_operands, release_operands};
use super::operations::{Integral, Operation, Plain, by_operation};
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::{BinaryOp, Condition, TestValue, Trigger};
use crate::optree::{Instruction, OpRef};
use crate::runtime::perl::convert;
use crate::runtime::perl::operators::{self, Binary};
use crate::runtime::{Flow, Hints, Want};
use crate::value::Value;

#[inline(always)]
pub fn branch(vm: &mut Machine, op: OpRef, holds: bool) -> Next {
    // Two calls, and not one with a chosen argument: the processor then predicts the branch itself.
    if holds { vm.proceed(op.other.get()) } else { vm.proceed(op.next.get()) }
}

/// Runs the slow path of a test.
#[inline(never)]
pub fn decide<T>(vm: &mut Machine, op: OpRef, fields: &T, test: fn(&mut Machine, OpRef, &T) -> Flow<bool>) -> Next {
    vm.current = op;
    match test(vm, op, fields) {
        Ok(true) => op.other.get(),
        Ok(false) => op.next.get(),
        Err(unwind) => vm.unwind(unwind),
    }
}

pub fn comparison_for(op: OpRef, binary: &BinaryOp) -> Pp {
    by_operation!(binary.operator, [Less, Greater, LessEqual, GreaterEqual, Equal, NotEqual], Operator => {
        if binary.domain.integer {
            return compare::<Integral<Operator>, Any, Any>;
        }
        by_mode!(binary.left, [Stack, Local], Left => by_mode!(binary.right, [Stack, Local, Constant], Right => compare::<Operator, Left, Right>))
    }, else string_comparison_for(op, binary))
}

fn string_comparison_for(op: OpRef, binary: &BinaryOp) -> Pp {
    let has_word = matches!(binary.right.constant(), Some(Value::Str(word)) if word.is_ascii());
    by_mode!(binary.left, [Stack, Local], Left => match (binary.operator, has_word) {
        _ if op.site.get().has(Hints::BYTES) => compare_fallback,
        (Binary::StringEqual, true) => equate_word::<true, Left>,
        (Binary::StringNotEqual, true) => equate_word::<false, Left>,
        (Binary::StringEqual, false) => equate_strings::<true, Left, Any>,
        (Binary::StringNotEqual, false) => equate_strings::<false, Left, Any>,
        _ => compare_fallback,
    })
}

/// `( left? right? -- )`
fn compare<Operator: Operation, Left: Mode, Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &BinaryOp = op.fields()?;
    let (left, right) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0));
    let Some(Plain::Truth(holds)) = Operator::apply(left, right) else { return compare_numerals::<Operator>(vm, op) };
    forget_operands(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, holds)
}

/// As [`compare`], for fields of text that are used as numbers.
#[inline(never)]
fn compare_numerals<Operator: Operation>(vm: &mut Machine, op: OpRef) -> Next {
    let binary = op.fields()?;
    let Some(Plain::Truth(holds)) = apply_to_numerals::<Operator>(vm, binary) else {
        numify_operands(vm, binary);
        return compare_fallback(vm, op);
    };
    discard_operands(vm, op.arity());
    branch(vm, op, holds)
}

/// `( left? right? -- )`: `eq`, or else `ne`.
#[inline(never)]
fn equate_strings<const IS_EQUAL: bool, Left: Mode, Right: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &BinaryOp = op.fields()?;
    let (Value::Str(left), Value::Str(right)) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0))
    else {
        return compare_fallback(vm, op);
    };
    let holds = left.equals(right) == IS_EQUAL;
    discard_operands(vm, Left::taken(&operands.left) + Right::taken(&operands.right));
    branch(vm, op, holds)
}

/// As [`equate_strings`], with a short constant in ASCII on the right.
fn equate_word<const IS_EQUAL: bool, Left: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let operands: &BinaryOp = op.fields()?;
    let (Value::Str(left), Value::Str(word)) = (Left::read(vm, &operands.left, 0), operands.right.constant()?) else {
        return compare_fallback(vm, op);
    };
    if word.len() > 16 || Left::taken(&operands.left) == 1 && !left.is_shared() {
        return equate_strings::<IS_EQUAL, Any, Any>(vm, op);
    }
    let holds = left.equals_short_ascii(word) == IS_EQUAL;
    release_operands(vm, Left::taken(&operands.left));
    branch(vm, op, holds)
}

/// `( left? right? -- )`
#[inline(never)]
fn compare_fallback(vm: &mut Machine, op: OpRef) -> Next {
    let binary: &BinaryOp = op.fields()?;
    let Some(answer) = quiet_result(op, binary.operator, binary.domain, both_operands(vm, binary)) else {
        return decide(vm, op, binary, compare_slow_path);
    };
    let holds = matches!(answer, Value::True);
    answer.discard();
    discard_operands(vm, op.arity());
    branch(vm, op, holds)
}

fn compare_slow_path(vm: &mut Machine, op: OpRef, binary: &BinaryOp) -> Flow<bool> {
    let answer = apply_generic(vm, op, binary)?;
    convert::truth(vm, &answer)
}

pub fn truth_for(test: &TestValue) -> Pp {
    by_mode!(test.value, [Stack, Local], Source => match test.condition {
        Condition::True => |vm, op| truth::<Source>(vm, op, Condition::True),
        Condition::Not => |vm, op| truth::<Source>(vm, op, Condition::Not),
        Condition::Defined => |vm, op| truth::<Source>(vm, op, Condition::Defined),
    })
}

/// Whether a value is defined, or else whether it is true, if that takes no call.
#[inline(always)]
pub fn simple_answer(value: &Value, condition: Condition) -> Option<bool> {
    match condition {
        Condition::Defined => value.is_direct().then(|| value.is_defined()),
        Condition::True | Condition::Not => convert::simple_truth(value),
    }
}

/// `( value? -- )`
#[inline(always)]
fn truth<Source: Mode>(vm: &mut Machine, op: OpRef, condition: Condition) -> Next {
    let TestValue { value: operand, .. } = op.fields()?;
    let (value, is_taken) = (Source::read(vm, operand, 0), Source::taken(operand) == 1);
    let (Some(holds), false) = (simple_answer(value, condition), is_taken && value.is_last_owner()) else {
        return truth_fallback(vm, op);
    };
    release_operands(vm, usize::from(is_taken));
    branch(vm, op, holds != (condition == Condition::Not))
}

/// As [`truth`], for a variable on the stack or a value that has to be freed.
#[inline(never)]
fn truth_fallback(vm: &mut Machine, op: OpRef) -> Next {
    let test: &TestValue = op.fields()?;
    let Some(holds) = simple_answer(vm.through(Any::read(vm, &test.value, 0)), test.condition) else {
        return decide(vm, op, test, |vm, _, test| {
            let operand = vm.operand_place(&test.value);
            answer_slow_path(vm, test.condition, operand)
        });
    };
    discard_operands(vm, op.arity());
    branch(vm, op, holds != (test.condition == Condition::Not))
}

pub fn answer_slow_path(vm: &mut Machine, condition: Condition, operand: Value) -> Flow<bool> {
    let value = vm.fetch(operand)?;
    match condition {
        Condition::True => convert::truth(vm, &value),
        Condition::Not => operators::not(vm, &value).and_then(|negation| convert::truth(vm, &negation)),
        Condition::Defined => Ok(value.is_defined()),
    }
}

pub fn logical_for(trigger: Trigger) -> Pp {
    match trigger {
        Trigger::True => |vm, op| logical(vm, op, Trigger::True),
        Trigger::False => |vm, op| logical(vm, op, Trigger::False),
        Trigger::Undefined => |vm, op| logical(vm, op, Trigger::Undefined),
    }
}

/// Whether the top value makes the right side run, if that takes no call.
#[inline(always)]
fn fires(vm: &Machine, trigger: Trigger) -> Option<bool> {
    let condition = if trigger == Trigger::Undefined { Condition::Defined } else { Condition::True };
    Some(simple_answer(vm.through(vm.stack.peek(0)), condition)? == (trigger == Trigger::True))
}

/// `and`, `or` and `dor`.
#[inline(always)]
fn logical(vm: &mut Machine, op: OpRef, trigger: Trigger) -> Next {
    let Some(fires) = fires(vm, trigger) else { return generic(vm, op) };
    if fires || op.want() == Want::Void {
        vm.stack.pop().discard();
    }
    if fires { op.other.get() } else { op.next.get() }
}

/// `&&=`, `||=` and `//=`.
pub fn logical_assignment(vm: &mut Machine, op: OpRef) -> Next {
    let Instruction::LogicalAssign(&trigger) = op.instruction() else { return None };
    let Some(fires) = fires(vm, trigger) else { return generic(vm, op) };
    if fires {
        return op.other.get();
    }
    discard_operands(vm, usize::from(op.want() == Want::Void));
    op.next.get()
}
