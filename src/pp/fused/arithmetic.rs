//! Binary operators and increments on plain numbers.

use std::mem::ManuallyDrop;

use super::operands::{
    Any, Place, by_kind, can_deliver, deliver, deliver_slowly, discard_operands, forget_operands, through,
};
use super::slowly;
use crate::machine::{Machine, Next, Pp};
use crate::optree::perl::operator;
use crate::optree::{Flags, OpCode, OpRef};
use crate::pp::perl::{assignment, operators};
use crate::runtime::perl::convert;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::operators::{Binary, advance_counter, counts_in_letters, integral, quietly};
use crate::runtime::{Flow, Hints, Want};
use crate::value::Value;

/// A result that owns nothing, so that abandoning it costs nothing.
#[derive(Clone, Copy)]
pub enum Plain {
    Int(i64),
    Float(f64),
    Truth(bool),
}

impl Plain {
    /// The number that `value` is or spells.
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Plain> {
        if let Value::Int(number) = value {
            return Some(Plain::Int(*number));
        }
        match convert::quiet_number(value)? {
            Number::Int(number) => Some(Plain::Int(number)),
            Number::Float(number) => Some(Plain::Float(number)),
            Number::Unsigned(_) => None,
        }
    }
}

impl From<Plain> for Value {
    #[inline(always)]
    fn from(plain: Plain) -> Value {
        match plain {
            Plain::Int(number) => Value::Int(number),
            Plain::Float(number) => number.into(),
            Plain::Truth(truth) => truth.into(),
        }
    }
}

/// Below this, an integer prints the same whether it is held as one or as a float. Past it, only the
/// general arithmetic knows which perl would keep.
const PRINTS_ALIKE: f64 = 1e15;

/// The part of an operator that applies to integers, and the part that applies to floats.
pub trait Operation {
    const OPERATOR: Option<Binary> = None;

    fn integers(left: i64, right: i64) -> Option<Plain>;

    #[inline(always)]
    fn floats(_: f64, _: f64) -> Option<Plain> {
        None
    }

    #[inline(always)]
    fn apply(left: &Value, right: &Value) -> Option<Plain> {
        let exactly = |number: i64| (number.unsigned_abs() < 1 << 53).then_some(number as f64);
        match (left, right) {
            (Value::Int(left), Value::Int(right)) => Self::integers(*left, *right),
            (Value::Float(left), Value::Float(right)) => Self::floats(left.get(), right.get()),
            (Value::Float(left), Value::Int(right)) => Self::floats(left.get(), exactly(*right)?),
            (Value::Int(left), Value::Float(right)) => Self::floats(exactly(*left)?, right.get()),
            _ => None,
        }
    }

    /// As [`apply`](Self::apply), for operands that may spell their numbers.
    #[inline(always)]
    fn apply_to_spelt(left: &Value, right: &Value) -> Option<Plain> {
        let [left, right] = [Plain::of(left)?, Plain::of(right)?].map(|number| ManuallyDrop::new(Value::from(number)));
        Self::apply(&left, &right)
    }
}

#[inline(always)]
fn moderate(result: f64) -> Option<Plain> {
    (result.abs() < PRINTS_ALIKE).then_some(Plain::Float(result))
}

/// A product or a quotient of zero may be a negative zero, which integer arithmetic would not give.
#[inline(always)]
fn moderate_product(result: f64) -> Option<Plain> {
    moderate(result).filter(|_| result.to_bits() != (-0.0f64).to_bits())
}

macro_rules! operations {
    ($($name:ident: |$left:ident, $right:ident| $integers:expr $(, $floats:expr)?;)*) => {$(
        pub struct $name;

        impl Operation for $name {
            const OPERATOR: Option<Binary> = Some(Binary::$name);

            #[inline(always)]
            fn integers($left: i64, $right: i64) -> Option<Plain> {
                $integers
            }

            $(#[inline(always)]
            fn floats($left: f64, $right: f64) -> Option<Plain> {
                $floats
            })?
        }
    )*};
}

operations! {
    Add: |left, right| left.checked_add(right).map(Plain::Int), moderate(left + right);
    Subtract: |left, right| left.checked_sub(right).map(Plain::Int), moderate(left - right);
    Multiply: |left, right| left.checked_mul(right).map(Plain::Int), moderate_product(left * right);
    Divide: |left, right| divide_integers(left, right), moderate_product(left / right);
    Modulo: |left, right| (right > 0).then(|| Plain::Int(remainder(left, right)));
    BitAnd: |left, right| Some(left & right).filter(|bits| *bits >= 0).map(Plain::Int);
    BitOr: |left, right| Some(left | right).filter(|bits| *bits >= 0).map(Plain::Int);
    BitXor: |left, right| Some(left ^ right).filter(|bits| *bits >= 0).map(Plain::Int);
    LeftShift: |left, right| (left >= 0 && (0..left.leading_zeros().into()).contains(&right)).then(|| Plain::Int(left << right));
    RightShift: |left, right| (left >= 0 && (0..64).contains(&right)).then(|| Plain::Int(left >> right));
    Power: |left, right| (right == 2).then(|| left.checked_mul(left).filter(|square| *square < 1 << 53))?.map(Plain::Int),
        (right == 2.0).then(|| moderate(left * left))?;
    Compare: |left, right| Some(Plain::Int(left.cmp(&right) as i64)), left.partial_cmp(&right).map(|order| Plain::Int(order as i64));
    Less: |left, right| Some(Plain::Truth(left < right)), Some(Plain::Truth(left < right));
    Greater: |left, right| Some(Plain::Truth(left > right)), Some(Plain::Truth(left > right));
    LessEqual: |left, right| Some(Plain::Truth(left <= right)), Some(Plain::Truth(left <= right));
    GreaterEqual: |left, right| Some(Plain::Truth(left >= right)), Some(Plain::Truth(left >= right));
    Equal: |left, right| Some(Plain::Truth(left == right)), Some(Plain::Truth(left == right));
    NotEqual: |left, right| Some(Plain::Truth(left != right)), Some(Plain::Truth(left != right));
}

pub struct Unspecialized;

impl Operation for Unspecialized {
    #[inline(always)]
    fn integers(_: i64, _: i64) -> Option<Plain> {
        None
    }
}

#[inline(always)]
fn divide_integers(left: i64, right: i64) -> Option<Plain> {
    if left.unsigned_abs() >= PRINTS_ALIKE as u64 || right.unsigned_abs() >= PRINTS_ALIKE as u64 || right == 0 {
        return None;
    }
    let quotient = left as f64 / right as f64;
    Some(if quotient as i64 * right == left { Plain::Int(quotient as i64) } else { Plain::Float(quotient) })
}

/// `right` is positive. Dividing in 32 bits is much quicker on many processors.
#[inline(always)]
fn remainder(left: i64, right: i64) -> i64 {
    if (left | right) >> 32 == 0 {
        (left as u32).checked_rem(right as u32).unwrap_or(0).into()
    } else {
        left.checked_rem_euclid(right).unwrap_or(0)
    }
}

/// An operator under `use integer`.
pub struct Integral<Ordinary>(Ordinary);

impl<Ordinary: Operation> Operation for Integral<Ordinary> {
    const OPERATOR: Option<Binary> = Ordinary::OPERATOR;

    #[inline(always)]
    fn integers(left: i64, right: i64) -> Option<Plain> {
        let result = ManuallyDrop::new(integral(Ordinary::OPERATOR?, left, right)?);
        Some(if let Value::Int(number) = *result {
            Plain::Int(number)
        } else {
            Plain::Truth(matches!(*result, Value::True))
        })
    }
}

/// Binds `$operation` to the type for an op's operator, from those listed and else [`Unspecialized`].
macro_rules! by_operation {
    ($code:expr, [$($name:ident),*], $operation:ident => $function:expr, else $otherwise:expr) => {
        match $code {
            $($crate::optree::OpCode::$name => {
                type $operation = $crate::pp::fused::arithmetic::$name;
                $function
            })*
            _ => $otherwise,
        }
    };
}
pub(super) use by_operation;

pub fn operate_for(op: OpRef) -> Pp {
    let operands = op.operands.get();
    macro_rules! by_operands {
        ($operator:ty, $targets:tt) => {
            by_kind!(operands.left, [Stack, Local], Left => by_kind!(operands.right, [Stack, Local, Constant], Right => {
                by_kind!(operands.target, $targets, Target => operate::<$operator, Left, Right, Target> as Pp)
            }))
        };
    }
    match (op.was.get(), op.original().has(Flags::INTEGER)) {
        _ if (op.want() == Want::Void) == operands.target.is_stack() => {
            by_operation!(op.was.get(), [Add, Subtract], Operator => operate_and_keep::<Operator>, else operate_otherwise)
        }
        (OpCode::StringEqual | OpCode::StringNotEqual, _)
            if operands.target.is_stack() && !op.site.get().has(Hints::BYTES) =>
        {
            equate
        }
        (code, true) => by_operation!(
            code,
            [Add, Subtract, Multiply, Divide, Modulo, BitAnd, BitOr, BitXor, LeftShift, RightShift],
            Operator => by_kind!(operands.right, [Stack, Local, Constant], Right => operate::<Integral<Operator>, Any, Right, Any>),
            else operate_otherwise
        ),
        (code, false) => by_operation!(
            code,
            [Add, Subtract, Multiply, Divide, Modulo],
            Operator => by_operands!(Operator, [Stack, Local]),
            else by_operation!(
                code,
                [Power, BitAnd, BitOr, BitXor, LeftShift, RightShift, Compare, Less, Greater, LessEqual, GreaterEqual, Equal, NotEqual],
                Operator => by_kind!(operands.right, [Constant], Right => by_kind!(operands.target, [Stack], Target => operate::<Operator, Any, Right, Target>)),
                else operate_otherwise
            )
        ),
    }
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
            return operate_otherwise(vm, op);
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
    // Two strings make some operators work on their bytes.
    let is_bitwise = matches!(Operator::OPERATOR, Some(Binary::BitAnd | Binary::BitOr | Binary::BitXor));
    let is_numeric = !is_bitwise || !matches!((left, right), (Value::Str(_), Value::Str(_)));
    match is_numeric.then(|| Operator::apply_to_spelt(left, right)).flatten() {
        Some(result) if can_deliver::<Any>(vm, &op.operands.get().target) => {
            discard_operands(vm, op.arity());
            deliver::<Any>(vm, op, result.into())
        }
        _ => operate_otherwise(vm, op),
    }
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
    let operator = operator::binary(op.was.get()).filter(|_| !op.site.get().has(Hints::BYTES))?;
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
