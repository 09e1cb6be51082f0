//! Guards for functions and strings. One that declines goes to `other`, having changed nothing.

use super::operands::{Any, Place, can_deliver, deliver, discard_operands, through};
use super::text::{index, integer, narrow, recased, substring, vector_element};
use crate::machine::{Machine, Next, Pp};
use crate::optree::path::Kind;
use crate::optree::{Detail, Flags, OpCode, OpRef};

use crate::runtime::perl::functions::objects;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::{arithmetic, convert, overload};
use crate::runtime::{Hints, Want};
use crate::value::{Str, Value, peek};

/// The pp function that tries `$attempt` on the op's operands.
macro_rules! trying {
    (|$($operand:ident),*| $attempt:expr) => {
        |vm: &mut Machine, op: OpRef| attempt(vm, op, |[$($operand),*]| $attempt)
    };
}

pub fn function_for(op: OpRef) -> Pp {
    match op.was.get() {
        OpCode::Sqrt => trying!(|number| Some(Number::of(number)?.float())
            .filter(|number| *number >= 0.0)
            .map(|number| number.sqrt().into())),
        OpCode::Int => trying!(|number| Number::of(number).map(|number| arithmetic::truncate(number).into())),
        OpCode::Negate => trying!(|number| Number::of(number).map(|number| arithmetic::negate(number).into())),
        OpCode::Abs => trying!(|number| Number::of(number).map(absolute)),
        OpCode::Defined => trying!(|value| value.is_direct().then(|| value.is_defined().into())),
        OpCode::Not => trying!(|value| convert::simple_truth(value).map(|truth| (!truth).into())),
        OpCode::Length => trying!(|text| match text {
            Value::Int(number) => Some(itoa::Buffer::new().format(*number).len().into()),
            _ => narrow(text).map(|text| text.len().into()),
        }),
        OpCode::Ord => {
            trying!(|text| narrow(text).map(|text| Value::Int(text.bytes().first().copied().unwrap_or(0).into())))
        }
        OpCode::Substr if op.original().arity() == 3 => {
            trying!(|text, offset, length| substring(text, offset, Some(integer(length)?)))
        }
        OpCode::Substr => trying!(|text, offset| substring(text, offset, None)),
        OpCode::Ref => trying!(|value| value.is_direct().then(|| objects::kind_of(value).into())),
        OpCode::Rv2Sv => trying!(|reference| match reference {
            Value::ScalarRef(cell) if !overload::may_redirect(cell.header()) => {
                Some(peek::scalar(cell)).filter(|value| value.is_direct()).cloned()
            }
            _ => None,
        }),
        OpCode::Index if op.original().arity() == 3 => {
            trying!(|text, part, position| index(text, part, integer(position)?))
        }
        OpCode::Index => trying!(|text, part| index(text, part, 0)),
        OpCode::Vec => trying!(|text, index, bits| vector_element(text, index, bits)),
        OpCode::Chr => trying!(|code| Some(Str::single(integer(code)?.try_into().ok()?).into())),
        OpCode::Uc => trying!(|text| recased(text, u8::to_ascii_uppercase)),
        _ => trying!(|text| recased(text, u8::to_ascii_lowercase)),
    }
}

/// `( operands? -- result? )`
#[inline(always)]
fn attempt<const COUNT: usize>(
    vm: &mut Machine,
    op: OpRef,
    function: impl FnOnce([&Value; COUNT]) -> Option<Value>,
) -> Next {
    let operands = op.operands.get();
    if !can_deliver::<Any>(vm, &operands.target) {
        return op.other.get();
    }
    let all = [&operands.left, &operands.right, &operands.third];
    let Some(result) = function(std::array::from_fn(|index| through(vm, Any::read(vm, all[index], COUNT - 1 - index))))
    else {
        return op.other.get();
    };
    discard_operands(vm, op.arity());
    deliver::<Any>(vm, op, result)
}

#[inline(always)]
pub fn absolute(number: Number) -> Value {
    if number.float().is_sign_negative() { arithmetic::negate(number) } else { number }.into()
}

/// `( operands -- string? )`: `multiconcat` of strings and numbers. An append goes straight into its variable.
pub fn concatenate(vm: &mut Machine, op: OpRef) -> Next {
    let (Detail::Concatenation(layout), target) = (op.detail.get(), &op.operands.get().target) else {
        return op.other.get();
    };
    let (count, appends) = (op.arity(), op.has(Flags::APPEND));
    let is_copied = target.is_stack() || op.want() == Want::Void;
    let size = |depth| match through(vm, vm.stack.peek(depth)) {
        Value::Str(text) => Some(text.len()),
        Value::Int(_) | Value::Float(_) => Some(8),
        _ => None,
    };
    let applies =
        is_copied && !op.has(Flags::STACKED) && !op.site.get().has(Hints::BYTES) && can_concatenate_into(vm, op);
    let Some(size) = applies.then(|| (0..count).map(size).sum::<Option<usize>>()).flatten() else {
        return op.other.get();
    };
    // The operands are made into values first, since one of them may be the variable that is appended to.
    for depth in 0..count {
        if !vm.stack.peek(depth).is_direct() {
            *vm.stack.peek_mut(depth) = through(vm, vm.stack.peek(depth)).clone();
        }
    }
    let mut joined = match Any::variable(vm, target).filter(|_| appends).map(std::mem::take) {
        Some(Value::Str(text)) => text,
        _ => Str::with_capacity(size + layout.segments.iter().flatten().map(Str::len).sum::<usize>()),
    };
    for (index, segment) in layout.segments.iter().enumerate() {
        segment.iter().for_each(|segment| joined.push(segment));
        if index < count {
            convert::append_simple(&mut joined, vm.stack.peek(count - 1 - index));
        }
    }
    discard_operands(vm, count);
    deliver::<Any>(vm, op, joined.into())
}

#[inline(always)]
fn can_concatenate_into(vm: &Machine, op: OpRef) -> bool {
    let target = &op.operands.get().target;
    let place = match target.kind {
        Kind::Local => vm.stack.local(target.index),
        Kind::Captured => &vm.frame().captures[target.index as usize],
        _ => return vm.stack.has_room(1),
    };
    let is_plain = !matches!(place, Value::Alias(cell) if !cell.header().is_plain());
    is_plain && (!op.has(Flags::APPEND) || matches!(peek::content(place), Value::Str(_) | Value::Undef))
}
