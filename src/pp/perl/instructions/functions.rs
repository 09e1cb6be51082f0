//! The guards for named functions. One that declines goes to `other`, having changed nothing.

use super::operands::{Any, Local, Mode, Stack, by_mode, can_deliver, deliver, discard_operands};
use super::text::{index, integer, recased, short_hexadecimal, short_length, substring, vector_element};
use crate::machine::{Machine, Next, Pp};
use crate::optree::OpRef;
use crate::optree::Operand;
use crate::optree::instruction::perl::{Builtin, FunctionCall};
use crate::runtime::peek;
use crate::runtime::perl::functions::objects;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::{arithmetic, convert, overload};
use crate::value::{Str, Value};

/// Gives `$function`, with `$constant` bound to the value of `$builtin` as a constant.
macro_rules! by_builtin {
    ($builtin:expr, $constant:ident => $function:expr) => {
        by_builtin!($builtin, $constant => $function;
            Sqrt Sin Cos Exp Log Int Negate Abs Defined Not Length Ord Chr Hex Lc Uc Ref Dereference Substr SubstrToEnd
            Index IndexFrom Vec NegateInteger ByteLength)
    };
    ($builtin:expr, $constant:ident => $function:expr; $($name:ident)*) => {
        match $builtin {$(
            Builtin::$name => {
                const $constant: Builtin = Builtin::$name;
                $function
            }
        )*}
    };
}
pub(crate) use by_builtin;

pub fn function_for(call: &FunctionCall) -> Pp {
    by_builtin!(call.function, FUNCTION => by_mode!(call.operands[0], [Stack, Local], First => match call.target.is_stack() {
        true => |vm, op| attempt::<First, Stack>(vm, op, FUNCTION),
        false => |vm, op| attempt::<First, Local>(vm, op, FUNCTION),
    }))
}

/// What `function` gives, if it can tell without a warning or a call. Arguments past its count are ignored.
#[inline(always)]
pub fn apply(vm: &Machine, function: Builtin, [first, second, third]: [&Value; 3]) -> Option<Value> {
    let float = || Number::of(first).map(Number::float);
    match function {
        Builtin::Sqrt => float().filter(|number| *number >= 0.0).map(|number| number.sqrt().into()),
        Builtin::Sin => Some(float()?.sin().into()),
        Builtin::Cos => Some(float()?.cos().into()),
        Builtin::Exp => Some(float()?.exp().into()),
        Builtin::Log => float().filter(|number| *number > 0.0).map(|number| number.ln().into()),
        Builtin::Int => match first {
            Value::Float(number) if number.get().abs() < 1e18 => Some(Value::Int(number.get() as i64)),
            Value::Str(text) if !text.is_numified() => None,
            _ => convert::quiet_number(first).map(|number| arithmetic::truncate(number).into()),
        },
        Builtin::Negate => Number::of(first).map(|number| arithmetic::negate(number).into()),
        Builtin::NegateInteger => Some(Value::Int(integer(first)?.wrapping_neg())),
        Builtin::ByteLength => {
            if let Value::Str(text) = first {
                Some(text.len().into())
            } else {
                None
            }
        }
        Builtin::Abs => Number::of(first).map(absolute),
        Builtin::Defined => first.is_direct().then(|| first.is_defined().into()),
        Builtin::Not => convert::simple_truth(first).map(|truth| (!truth).into()),
        Builtin::Length => match first {
            Value::Int(number) => Some(itoa::Buffer::new().format(*number).len().into()),
            Value::Str(text) if text.is_bytewise() => Some(text.len().into()),
            Value::Str(text) => short_length(text),
            _ => None,
        },
        Builtin::Ord => match first {
            Value::Str(text) => Some(Value::Int(text.characters().next().unwrap_or(0).into())),
            _ => None,
        },
        Builtin::Chr => Some(Str::single(integer(first)?.try_into().ok()?).into()),
        Builtin::Hex => short_hexadecimal(first),
        Builtin::Lc => recased::<b'A'>(first),
        Builtin::Uc => recased::<b'a'>(first),
        Builtin::Ref => first.is_direct().then(|| objects::kind_of(first).into()),
        Builtin::Dereference => match first {
            Value::ScalarRef(cell) if !overload::may_redirect(cell.header()) => {
                Some(peek::scalar(vm, cell)).filter(|value| value.is_direct()).cloned()
            }
            _ => None,
        },
        Builtin::Substr => substring(first, second, Some(integer(third)?)),
        Builtin::SubstrToEnd => substring(first, second, None),
        Builtin::Index => index(first, second, 0),
        Builtin::IndexFrom => index(first, second, integer(third)?),
        Builtin::Vec => vector_element(first, second, third),
    }
}

/// `( operands? -- result? )`. The operands are on the stack if the first is.
#[inline(always)]
fn attempt<First: Mode, Target: Mode>(vm: &mut Machine, op: OpRef, function: Builtin) -> Next {
    let FunctionCall { operands, target, .. } = op.fields()?;
    if !can_deliver::<Target>(vm, target) {
        return op.other.get();
    }
    let (are_stacked, count) = (First::taken(&operands[0]) == 1, function.argument_count());
    let first = if are_stacked { vm.through(vm.stack.peek(count - 1)) } else { First::read(vm, &operands[0], 0) };
    let (second, third) =
        (later_argument::<First>(vm, operands, 1, count), later_argument::<First>(vm, operands, 2, count));
    let Some(result) = apply(vm, function, [first, second, third]) else { return op.other.get() };
    discard_operands(vm, if are_stacked { count } else { 0 });
    deliver::<Target>(vm, op, target, result)
}

#[inline(always)]
fn later_argument<'a, First: Mode>(vm: &'a Machine, operands: &[Operand], index: usize, count: usize) -> &'a Value {
    match index {
        _ if index >= count => Value::UNDEF,
        _ if First::taken(&operands[0]) == 1 => vm.through(vm.stack.peek(count - 1 - index)),
        _ => Any::read(vm, &operands[index], 0),
    }
}

#[inline(always)]
pub fn absolute(number: Number) -> Value {
    arithmetic::absolute(number).into()
}
