//! Binary operators and increments on plain numbers.

use super::operands::{
    Any, Mode, by_mode, can_deliver, deliver, deliver_slow_path, discard_operands, forget_operands, numify_operand,
};
use super::operations::{Add, Integral, Operation, Plain, by_operation};
use super::slow_path;
use crate::machine::{Machine, Next, Pp};
use crate::optree::instruction::perl::{BinaryOp, Increment, Update};
use crate::optree::{Flags, OpRef, Operand};
use crate::pp::perl::{assignment, operators};
use crate::runtime::perl::convert;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::operators::{Binary, Domain, advance_counter, counts_in_letters, quietly};
use crate::runtime::{Flow, Hints, Want};
use crate::value::Value;

pub fn binary_for(op: OpRef, binary: &BinaryOp) -> Pp {
    let (operator, is_pushed) = (binary.operator, binary.target.is_stack());
    if (op.want() == Want::Void) == is_pushed {
        return match binary.domain.integer || is_pushed {
            true => operate_fallback,
            false => {
                by_operation!(operator, [Add, Subtract], Operator => operate_and_keep::<Operator>, else operate_fallback)
            }
        };
    }
    match operator {
        Binary::StringEqual | Binary::StringNotEqual if is_pushed && !op.site.get().has(Hints::BYTES) => equate,
        _ if binary.domain.integer => by_operation!(
            operator,
            [Add, Subtract, Multiply, Divide, Modulo, BitAnd, BitOr, BitXor, LeftShift, RightShift],
            Operator => by_right_operand::<Integral<Operator>>(binary),
            else operate_fallback
        ),
        _ => by_operation!(
            operator,
            [Add, Subtract, Multiply, Divide, Modulo],
            Operator => by_all_operands::<Operator>(binary),
            else rarer_operator_for(binary)
        ),
    }
}

fn rarer_operator_for(binary: &BinaryOp) -> Pp {
    by_operation!(
        binary.operator,
        [
            Power, BitAnd, BitOr, BitXor, LeftShift, RightShift,
            Compare, Less, Greater, LessEqual, GreaterEqual, Equal, NotEqual
        ],
        Operator => by_constant_and_target::<Operator>(binary),
        else operate_fallback
    )
}

// Each instance of `operate` adds to the size of the program, so an operator has as many as its use repays.

fn by_all_operands<Operator: Operation>(BinaryOp { left, right, target, .. }: &BinaryOp) -> Pp {
    by_mode!(left, [Stack, Local], Left => by_mode!(right, [Stack, Local, Constant], Right => {
        by_mode!(target, [Stack, Local], Target => operate::<Operator, Left, Right, Target>)
    }))
}

fn by_right_operand<Operator: Operation>(binary: &BinaryOp) -> Pp {
    by_mode!(binary.right, [Stack, Local, Constant], Right => operate::<Operator, Any, Right, Any>)
}

fn by_constant_and_target<Operator: Operation>(BinaryOp { right, target, .. }: &BinaryOp) -> Pp {
    by_mode!(right, [Constant], Right => by_mode!(target, [Stack], Target => operate::<Operator, Any, Right, Target>))
}

/// `( left? right? -- result? )`, where the result goes either to the stack or to a variable.
fn operate<Operator: Operation, Left: Mode, Right: Mode, Target: Mode>(vm: &mut Machine, op: OpRef) -> Next {
    let BinaryOp { left, right, target, .. } = op.fields()?;
    let taken = Left::taken(left) + Right::taken(right);
    let Some(result) = Operator::apply(Left::read(vm, left, Right::taken(right)), Right::read(vm, right, 0)) else {
        return operate_on_strings::<Operator>(vm, op);
    };
    if Target::taken(target) == 1 {
        if taken == 0 && !vm.stack.has_room(1) {
            return operate_fallback(vm, op);
        }
        forget_operands(vm, taken);
        vm.stack.push_in_room(result.into());
    } else {
        let Some(variable) = Target::variable(vm, target).filter(|old| old.owns_nothing()) else {
            return operate_on_strings::<Operator>(vm, op);
        };
        variable.overwrite_plain(result.into());
        forget_operands(vm, taken);
    }
    vm.proceed(op.next.get())
}

/// `( left? right? -- truth )`: `eq` and `ne`.
fn equate(vm: &mut Machine, op: OpRef) -> Next {
    let binary = op.fields()?;
    let ((Value::Str(left), Value::Str(right)), true) = (both_operands(vm, binary), vm.stack.has_room(1)) else {
        return operate_fallback(vm, op);
    };
    let holds = left.equals(right) == (binary.operator == Binary::StringEqual);
    discard_operands(vm, op.arity());
    vm.stack.push_in_room(holds.into());
    vm.proceed(op.next.get())
}

/// As [`operate`], for fields of text that are used as numbers.
#[inline(never)]
fn operate_on_strings<Operator: Operation>(vm: &mut Machine, op: OpRef) -> Next {
    let binary = op.fields()?;
    match apply_to_numerals::<Operator>(vm, binary) {
        Some(result) if can_deliver::<Any>(vm, &binary.target) => {
            discard_operands(vm, op.arity());
            deliver::<Any>(vm, op, &binary.target, result.into())
        }
        _ => operate_fallback(vm, op),
    }
}

/// Applies the operator to operands that may spell their numbers, and numifies them.
#[inline(always)]
pub fn apply_to_numerals<Operator: Operation>(vm: &mut Machine, binary: &BinaryOp) -> Option<Plain> {
    let (left, right) = both_operands(vm, binary);
    let is_bitwise = matches!(Operator::OPERATOR, Some(Binary::BitAnd | Binary::BitOr | Binary::BitXor));
    if is_bitwise {
        numify::by_operator(binary.operator, binary.domain, left, right)?;
    }
    // This declines whole floats, so only strings can be left to numify.
    let result = Operator::apply_to_numerals(left, right)?;
    let [is_left_pending, is_right_pending] = [left, right].map(numify::is_pending);
    if is_left_pending {
        numify_operand(vm, &binary.left, binary.right.taken(), WholeFloat::Stays);
    }
    if is_right_pending {
        numify_operand(vm, &binary.right, 0, WholeFloat::Stays);
    }
    Some(result)
}

/// Numifies the operands, if the operator takes them as numbers and will not warn of them. Returns whether it did.
#[inline]
pub fn numify_operands(vm: &mut Machine, binary: &BinaryOp) -> bool {
    let (left, right) = both_operands(vm, binary);
    let Some(floats) = numify::by_operator(binary.operator, binary.domain, left, right) else { return false };
    if !numify::is_pending(left) && !numify::is_pending(right) {
        return true;
    }
    if convert::quiet_number(left).is_none() || convert::quiet_number(right).is_none() {
        return false;
    }
    numify_operand(vm, &binary.left, binary.right.taken(), floats);
    numify_operand(vm, &binary.right, 0, floats);
    true
}

/// As [`operate`], for a result that is assigned and also wanted.
fn operate_and_keep<Operator: Operation>(vm: &mut Machine, op: OpRef) -> Next {
    let BinaryOp { left, right, target, .. } = op.fields()?;
    let result = Operator::apply(Any::read(vm, left, right.taken()), Any::read(vm, right, 0));
    let has_room = vm.stack.has_room(1);
    let (Some(result), Some(variable), true) = (result, Any::variable(vm, target), has_room) else {
        return operate_fallback(vm, op);
    };
    // The variable is also the left operand, and so holds a number.
    variable.overwrite_plain(result.into());
    forget_operands(vm, right.taken());
    vm.stack.push_in_room(result.into());
    vm.proceed(op.next.get())
}

/// What `operator` gives where `op` is, if it can tell without a warning or a call.
#[inline(always)]
pub fn quiet_result(op: OpRef, operator: Binary, domain: Domain, (left, right): (&Value, &Value)) -> Option<Value> {
    if op.site.get().has(Hints::OWN_ORDER) { None } else { quietly(operator, domain, left, right) }
}

/// The values of the two operands, of whatever kinds.
#[inline(always)]
pub fn both_operands<'a>(vm: &'a Machine, BinaryOp { left, right, .. }: &BinaryOp) -> (&'a Value, &'a Value) {
    (vm.through(Any::read(vm, left, right.taken())), vm.through(Any::read(vm, right, 0)))
}

/// Between the fast path and the slow one: strings, large and negative numbers, and variables on the stack.
#[inline(never)]
fn operate_fallback(vm: &mut Machine, op: OpRef) -> Next {
    let binary @ BinaryOp { operator, domain, target, .. } = op.fields()?;
    if vm.stack.has_room(1) && can_deliver::<Any>(vm, target) {
        numify_operands(vm, binary);
        if let Some(result) = quiet_result(op, *operator, *domain, both_operands(vm, binary)) {
            discard_operands(vm, op.arity());
            if op.want() != Want::Void && !target.is_stack() {
                vm.stack.push_in_room(result.clone());
            }
            return deliver::<Any>(vm, op, target, result);
        }
    }
    slow_path(vm, op, binary, |vm, op, binary| {
        let result = apply_generic(vm, op, binary)?;
        if op.original().has(Flags::STACKED) {
            vm.give(op, result)
        } else {
            deliver_slow_path(vm, op, &binary.target, result)
        }
    })
}

/// Takes the operands, and applies the operator as the op of the tree does.
pub fn apply_generic(vm: &mut Machine, op: OpRef, binary: &BinaryOp) -> Flow<Value> {
    let (right, left) = (operand_of(vm, op, 1, &binary.right), operand_of(vm, op, 0, &binary.left));
    operators::apply_binary(vm, op.original(), left, right)
}

/// What the kid at `index` of an operator would have pushed.
pub fn operand_of(vm: &mut Machine, op: OpRef, index: usize, operand: &Operand) -> Value {
    match op.original().kids().get(index) {
        Some(kid) if !operand.is_stack() => vm.place_read_by(kid.unwrapped(), operand),
        _ => vm.operand_place(operand),
    }
}

pub fn increment_for(op: OpRef, fields: &Increment) -> Pp {
    by_mode!(fields.variable, [Local], Target => match op.want() {
        Want::Void => increment::<Target, false>,
        _ => increment::<Target, true>,
    })
}

/// `( -- value? )`: `++` and `--`.
fn increment<Target: Mode, const IS_WANTED: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let Increment { variable, by, form } = op.fields()?;
    let has_room = !IS_WANTED || vm.stack.has_room(1);
    let Some(Value::Int(number)) = Target::variable(vm, variable) else { return increment_fallback(vm, op) };
    let (Some(new), true) = (number.checked_add(*by), has_room) else { return increment_fallback(vm, op) };
    let old = std::mem::replace(number, new);
    if IS_WANTED {
        vm.stack.push_in_room(Value::Int(if *form == Update::Postfix { old } else { new }));
    }
    vm.proceed(op.next.get())
}

/// For a variable that is undefined, or holds a float or a counter in letters.
#[inline(never)]
fn increment_fallback(vm: &mut Machine, op: OpRef) -> Next {
    let fields @ &Increment { ref variable, by, .. } = op.fields()?;
    match Any::variable(vm, variable) {
        _ if op.want() != Want::Void => {}
        Some(Value::Str(text)) if by == 1 && counts_in_letters(text) => {
            advance_counter(text);
            return op.next.get();
        }
        Some(old) if !op.original().has(Flags::INTEGER) => {
            if let Some(new) = Add::apply(if old.is_defined() { old } else { &Value::Int(0) }, &Value::Int(by)) {
                old.overwrite_plain(new.into());
                return op.next.get();
            }
        }
        _ => {}
    }
    slow_path(vm, op, fields, |vm, op, fields| {
        let variable = vm.operand_place(&fields.variable);
        let result = assignment::step_place(vm, op.original(), variable)?;
        vm.give(op, result)
    })
}
