//! Guards for functions. One that declines goes to `other`, having changed nothing.

use super::operands::{Any, Local, Place, Stack, by_kind, can_deliver, deliver, discard_operands, through};
use super::text::{bytewise, index, integer, recased, short_hexadecimal, substring, vector_element};
use crate::machine::{Machine, Next, Pp};
use crate::optree::{OpCode, OpRef};
use crate::runtime::perl::functions::objects;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::{arithmetic, convert, overload};
use crate::value::{Str, Value, peek};

/// The pp function that tries `$attempt` on the operands of `$op`.
macro_rules! trying {
    ($op:expr, |$($operand:ident),*| $attempt:expr) => {
        by_kind!($op.operands.get().left, [Stack, Local], First => match $op.operands.get().target.is_stack() {
            true => |vm, op| attempt::<First, Stack, _>(vm, op, |[$($operand),*]| $attempt),
            false => |vm, op| attempt::<First, Local, _>(vm, op, |[$($operand),*]| $attempt),
        })
    };
}

pub fn function_for(op: OpRef) -> Pp {
    match op.was.get() {
        OpCode::Sqrt => trying!(op, |number| Some(Number::of(number)?.float())
            .filter(|number| *number >= 0.0)
            .map(|number| number.sqrt().into())),
        OpCode::Sin => trying!(op, |number| Some(Number::of(number)?.float().sin().into())),
        OpCode::Cos => trying!(op, |number| Some(Number::of(number)?.float().cos().into())),
        OpCode::Exp => trying!(op, |number| Some(Number::of(number)?.float().exp().into())),
        OpCode::Log => trying!(op, |number| Some(Number::of(number)?.float())
            .filter(|number| *number > 0.0)
            .map(|number| number.ln().into())),
        OpCode::Int => trying!(op, |number| match number {
            Value::Float(number) if number.get().abs() < 1e18 => Some(Value::Int(number.get() as i64)),
            Value::Str(text) if !text.is_numified() => None,
            _ => convert::quiet_number(number).map(|number| arithmetic::truncate(number).into()),
        }),
        OpCode::Negate => trying!(op, |number| Number::of(number).map(|number| arithmetic::negate(number).into())),
        OpCode::Abs => trying!(op, |number| Number::of(number).map(absolute)),
        OpCode::Defined => trying!(op, |value| value.is_direct().then(|| value.is_defined().into())),
        OpCode::Not => trying!(op, |value| convert::simple_truth(value).map(|truth| (!truth).into())),
        OpCode::Length => trying!(op, |text| match text {
            Value::Int(number) => Some(itoa::Buffer::new().format(*number).len().into()),
            _ => bytewise(text).map(|text| Value::Int(text.len() as i64)),
        }),
        OpCode::Ord => trying!(op, |text| match text {
            Value::Str(text) => Some(Value::Int(text.characters().next().unwrap_or(0).into())),
            _ => None,
        }),
        OpCode::Substr if op.original().arity() == 3 => {
            trying!(op, |text, offset, length| substring(text, offset, Some(integer(length)?)))
        }
        OpCode::Substr => trying!(op, |text, offset| substring(text, offset, None)),
        OpCode::Ref => trying!(op, |value| value.is_direct().then(|| objects::kind_of(value).into())),
        OpCode::Rv2Sv => trying!(op, |reference| match reference {
            Value::ScalarRef(cell) if !overload::may_redirect(cell.header()) => {
                Some(peek::scalar(cell)).filter(|value| value.is_direct()).cloned()
            }
            _ => None,
        }),
        OpCode::Index if op.original().arity() == 3 => {
            trying!(op, |text, part, position| index(text, part, integer(position)?))
        }
        OpCode::Index => trying!(op, |text, part| index(text, part, 0)),
        OpCode::Vec => trying!(op, |text, index, bits| vector_element(text, index, bits)),
        OpCode::Chr => trying!(op, |code| Some(Str::single(integer(code)?.try_into().ok()?).into())),
        OpCode::Hex => trying!(op, |digits| short_hexadecimal(digits)),
        OpCode::Uc => trying!(op, |text| recased::<b'a'>(text)),
        _ => trying!(op, |text| recased::<b'A'>(text)),
    }
}

/// `( operands? -- result? )`. The operands are on the stack if the first is.
#[inline(always)]
fn attempt<First: Place, Target: Place, const COUNT: usize>(
    vm: &mut Machine,
    op: OpRef,
    function: impl FnOnce([&Value; COUNT]) -> Option<Value>,
) -> Next {
    let operands = op.operands.get();
    if !can_deliver::<Target>(vm, &operands.target) {
        return op.other.get();
    }
    let are_stacked = First::taken(&operands.left) == 1;
    let operand = |index| match index {
        _ if are_stacked => through(vm, vm.stack.peek(COUNT - 1 - index)),
        0 => First::read(vm, &operands.left, 0),
        1 => Any::read(vm, &operands.right, 0),
        _ => Any::read(vm, &operands.third, 0),
    };
    let Some(result) = function(std::array::from_fn(operand)) else { return op.other.get() };
    discard_operands(vm, if are_stacked { COUNT } else { 0 });
    deliver::<Target>(vm, op, result)
}

#[inline(always)]
pub fn absolute(number: Number) -> Value {
    arithmetic::absolute(number).into()
}
