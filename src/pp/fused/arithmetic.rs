//! Binary operators and increments on plain numbers.

use super::operands::numify_operand;
use super::operands::{
    Any, Place, by_kind, can_deliver, deliver, deliver_slowly, discard_operands, forget_operands, through,
};
use super::operations::{Add, Integral, Operation, by_operation};
use super::slowly;
use crate::machine::{Machine, Next, Pp};
use crate::optree::path::Operands;
use crate::optree::perl::operator;
use crate::optree::{Flags, OpCode, OpRef};
use crate::pp::perl::{assignment, operators};
use crate::runtime::perl::convert;
use crate::runtime::perl::numify;
use crate::runtime::perl::operators::Binary;
use crate::runtime::perl::operators::{advance_counter, counts_in_letters, quietly};
use crate::runtime::{Flow, Hints, Want};
use crate::value::Value;

pub fn operate_for(op: OpRef) -> Pp {
    let (code, is_pushed) = (op.was.get(), op.operands.get().target.is_stack());
    if (op.want() == Want::Void) == is_pushed {
        return by_operation!(code, [Add, Subtract], Operator => operate_and_keep::<Operator>, else operate_otherwise);
    }
    match code {
        OpCode::StringEqual | OpCode::StringNotEqual if is_pushed && !op.site.get().has(Hints::BYTES) => equate,
        _ if op.original().has(Flags::INTEGER) => by_operation!(
            code,
            [Add, Subtract, Multiply, Divide, Modulo, BitAnd, BitOr, BitXor, LeftShift, RightShift],
            Operator => by_right_operand::<Integral<Operator>>(op),
            else operate_otherwise
        ),
        _ => by_operation!(
            code,
            [Add, Subtract, Multiply, Divide, Modulo],
            Operator => by_all_operands::<Operator>(op),
            else rarer_operator_for(op)
        ),
    }
}

fn rarer_operator_for(op: OpRef) -> Pp {
    by_operation!(
        op.was.get(),
        [
            Power, BitAnd, BitOr, BitXor, LeftShift, RightShift,
            Compare, Less, Greater, LessEqual, GreaterEqual, Equal, NotEqual
        ],
        Operator => by_constant_and_target::<Operator>(op),
        else operate_otherwise
    )
}

// Each instance of `operate` adds to the size of the program, so an operator has as many as its use repays.

fn by_all_operands<Operator: Operation>(op: OpRef) -> Pp {
    let Operands { left, right, target, .. } = op.operands.get();
    by_kind!(left, [Stack, Local], Left => by_kind!(right, [Stack, Local, Constant], Right => {
        by_kind!(target, [Stack, Local], Target => operate::<Operator, Left, Right, Target>)
    }))
}

fn by_right_operand<Operator: Operation>(op: OpRef) -> Pp {
    by_kind!(op.operands.get().right, [Stack, Local, Constant], Right => operate::<Operator, Any, Right, Any>)
}

fn by_constant_and_target<Operator: Operation>(op: OpRef) -> Pp {
    let Operands { right, target, .. } = op.operands.get();
    by_kind!(right, [Constant], Right => by_kind!(target, [Stack], Target => operate::<Operator, Any, Right, Target>))
}

/// `( left? right? -- result? )`, where the result goes either to the stack or to a variable.
fn operate<Operator: Operation, Left: Place, Right: Place, Target: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let taken = Left::taken(&operands.left) + Right::taken(&operands.right);
    let (left, right) =
        (Left::read(vm, &operands.left, Right::taken(&operands.right)), Right::read(vm, &operands.right, 0));
    let Some(result) = Operator::apply(left, right) else { return operate_on_spelt::<Operator>(vm, op) };
    if Target::taken(&operands.target) == 1 {
        if taken == 0 && !vm.stack.has_room(1) {
            return operate_otherwise(vm, op);
        }
        forget_operands(vm, taken);
        vm.stack.push_in_room(result.into());
    } else {
        let Some(variable) = Target::variable(vm, &operands.target).filter(|old| old.owns_nothing()) else {
            return operate_on_spelt::<Operator>(vm, op);
        };
        std::mem::forget(std::mem::replace(variable, result.into()));
        forget_operands(vm, taken);
    }
    vm.proceed(op.next.get())
}

/// `( left? right? -- truth )`: `eq` and `ne`.
fn equate(vm: &mut Machine, op: OpRef) -> Next {
    let ((Value::Str(left), Value::Str(right)), true) = (both_operands(vm, op), vm.stack.has_room(1)) else {
        return operate_otherwise(vm, op);
    };
    let holds = left.equals(right) == (op.was.get() == OpCode::StringEqual);
    discard_operands(vm, op.arity());
    vm.stack.push_in_room(holds.into());
    vm.proceed(op.next.get())
}

/// As [`operate`], for fields of text that are used as numbers.
#[inline(never)]
fn operate_on_spelt<Operator: Operation>(vm: &mut Machine, op: OpRef) -> Next {
    let (left, right) = both_operands(vm, op);
    let is_bitwise = matches!(Operator::OPERATOR, Some(Binary::BitAnd | Binary::BitOr | Binary::BitXor));
    let is_numeric = !is_bitwise && !numify::is_pending(left) && !numify::is_pending(right) || numify_operands(vm, op);
    let (left, right) = both_operands(vm, op);
    match is_numeric.then(|| Operator::apply_to_spelt(left, right)).flatten() {
        Some(result) if can_deliver::<Any>(vm, &op.operands.get().target) => {
            discard_operands(vm, op.arity());
            deliver::<Any>(vm, op, result.into())
        }
        _ => operate_otherwise(vm, op),
    }
}

/// Numifies the operands of `op`, if it takes them as numbers and will not warn of them. Returns whether it did.
#[inline]
pub fn numify_operands(vm: &mut Machine, op: OpRef) -> bool {
    let (operands, (left, right)) = (op.operands.get(), both_operands(vm, op));
    let domain = operator::domain(op.original());
    let floats = operator::binary(op.was.get()).and_then(|operator| numify::by_operator(operator, domain, left, right));
    let Some(floats) = floats else { return false };
    if !numify::is_pending(left) && !numify::is_pending(right) {
        return true;
    }
    if convert::quiet_number(left).is_none() || convert::quiet_number(right).is_none() {
        return false;
    }
    numify_operand(vm, &operands.left, Any::taken(&operands.right), floats);
    numify_operand(vm, &operands.right, 0, floats);
    true
}

/// As [`operate`], for a result that is assigned and also wanted.
fn operate_and_keep<Operator: Operation>(vm: &mut Machine, op: OpRef) -> Next {
    let operands = op.operands.get();
    let result =
        Operator::apply(Any::read(vm, &operands.left, Any::taken(&operands.right)), Any::read(vm, &operands.right, 0));
    let has_room = vm.stack.has_room(1) && !op.original().has(Flags::INTEGER);
    let (Some(result), Some(variable), true) = (result, Any::variable(vm, &operands.target), has_room) else {
        return operate_otherwise(vm, op);
    };
    // The variable is also the left operand, and so holds a number.
    std::mem::forget(std::mem::replace(variable, result.into()));
    forget_operands(vm, Any::taken(&operands.right));
    vm.stack.push_in_room(result.into());
    vm.proceed(op.next.get())
}

/// What the operator of `op` gives, if it can tell without a warning or a call.
#[inline(always)]
pub fn quiet_result(op: OpRef, left: &Value, right: &Value) -> Option<Value> {
    let operator = operator::binary(op.was.get()).filter(|_| !op.site.get().has(Hints::OWN_ORDER))?;
    quietly(operator, operator::domain(op.original()), left, right)
}

/// The values of the two operands of `op`, of whatever kinds.
#[inline(always)]
pub fn both_operands(vm: &Machine, op: OpRef) -> (&Value, &Value) {
    let operands = op.operands.get();
    (
        through(vm, Any::read(vm, &operands.left, Any::taken(&operands.right))),
        through(vm, Any::read(vm, &operands.right, 0)),
    )
}

/// Between the fast path and the slow one: strings, large and negative numbers, and variables on the stack.
#[inline(never)]
fn operate_otherwise(vm: &mut Machine, op: OpRef) -> Next {
    let target = &op.operands.get().target;
    let is_kept = op.want() != Want::Void && !target.is_stack();
    if vm.stack.has_room(1) && can_deliver::<Any>(vm, target) {
        numify_operands(vm, op);
        let (left, right) = both_operands(vm, op);
        if let Some(result) = quiet_result(op, left, right) {
            discard_operands(vm, op.arity());
            if is_kept {
                vm.stack.push_in_room(result.clone());
            }
            return deliver::<Any>(vm, op, result);
        }
    }
    slowly(vm, op, |vm, op| {
        let operands = op.operands.get();
        let (right, left) = (vm.operand_place(&operands.right), vm.operand_place(&operands.left));
        let result = operators::apply_binary(vm, op.original(), left, right)?;
        if op.original().has(Flags::STACKED) { vm.give(op, result) } else { deliver_slowly(vm, op, result) }
    })
}

pub fn step_for(op: OpRef) -> Pp {
    let is_up = matches!(op.was.get(), OpCode::PreIncrement | OpCode::PostIncrement);
    by_kind!(op.operands.get().target, [Local], Target => match (op.want() == Want::Void, is_up) {
        (true, true) => step::<Target, 1, false>,
        (true, false) => step::<Target, -1, false>,
        (false, true) => step::<Target, 1, true>,
        (false, false) => step::<Target, -1, true>,
    })
}

/// `( -- value? )`: `++` and `--`.
fn step<Target: Place, const BY: i64, const IS_WANTED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let has_room = !IS_WANTED || vm.stack.has_room(1);
    let Some(Value::Int(number)) = Target::variable(vm, &op.operands.get().target) else {
        return if IS_WANTED { slowly(vm, op, step_slowly) } else { step_otherwise::<BY>(vm, op) };
    };
    let (Some(new), true) = (number.checked_add(BY), has_room) else { return slowly(vm, op, step_slowly) };
    let old = std::mem::replace(number, new);
    if IS_WANTED {
        vm.stack.push_in_room(Value::Int(if matches!(op.was.get(), OpCode::PostIncrement | OpCode::PostDecrement) {
            old
        } else {
            new
        }));
    }
    vm.proceed(op.next.get())
}

/// `( -- )`, for a variable that is undefined, or holds a float or a counter in letters.
#[inline(never)]
fn step_otherwise<const BY: i64>(vm: &mut Machine, op: OpRef) -> Next {
    let is_integral = op.original().has(Flags::INTEGER);
    if let Some(variable) = Any::variable(vm, &op.operands.get().target).filter(|_| !is_integral)
        && let Some(new) = Add::apply(if variable.is_defined() { variable } else { &Value::Int(0) }, &Value::Int(BY))
    {
        variable.overwrite_plain(new.into());
        return op.next.get();
    }
    if let (Some(Value::Str(text)), 1) = (Any::variable(vm, &op.operands.get().target), BY)
        && counts_in_letters(text)
    {
        advance_counter(text);
        return op.next.get();
    }
    slowly(vm, op, step_slowly)
}

fn step_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let variable = vm.operand_place(&op.operands.get().target);
    let result = assignment::step_place(vm, op.original(), variable)?;
    vm.give(op, result)
}
