//! Flags the variables and elements that are used as numbers, since that [changes them](crate::runtime::perl::numify).
//!
//! An operator is handed its variables themselves, and numifies those itself. Anything else that takes a number gets
//! only a value, so the op that reads the variable or the element must do it.

use super::operator;
use crate::optree::context::value_kids;
use crate::optree::{Access, Detail, Flags, OpCode, OpRef, descend};
use crate::runtime::perl::convert;
use crate::runtime::perl::operators::Binary;
use crate::value::Value;

/// Marks those operands of `op` that it takes as numbers.
pub fn mark(op: OpRef) {
    use OpCode::*;
    let items = op.items();
    let numbers = match op.code() {
        Negate | Int | Abs | Sqrt | Sin | Cos | Exp | Log | Atan2 | Chr | Rand | Sleep | LocalTime | GmTime => items,
        ArrayElement | Repeat | RepeatList | Vec => items.get(1..).unwrap_or_default(),
        Substr => items.get(1..items.len().min(3)).unwrap_or_default(),
        Index | Rindex => items.get(2..).unwrap_or_default(),
        Sort if matches!(op.detail.get(), Detail::Order(order) if order.numeric) => {
            return items.iter().for_each(|item| mark_list(item));
        }
        Sprintf | Printf => return mark_formatted(&items[usize::from(op.has(Flags::STACKED))..]),
        _ if is_numeric_operator(op) => {
            let is_variable = |operand: &&OpRef| matches!(operand.unwrapped().code(), PadSv | Rv2Sv);
            return items.iter().filter(|operand| !is_variable(operand)).for_each(|operand| mark_scalar(operand));
        }
        _ => return,
    };
    numbers.iter().for_each(|operand| mark_scalar(operand));
}

/// Whether `op` takes its operands as numbers, whatever they turn out to be.
fn is_numeric_operator(op: OpRef) -> bool {
    use Binary::*;
    match operator::binary(op.code()) {
        None | Some(Concat | Repeat | StringAnd | StringOr | StringXor) => false,
        Some(BitAnd | BitOr | BitXor) => {
            op.has(Flags::NUMERIC) || op.kids().iter().any(|operand| gives_number(operand))
        }
        Some(operator) => operator.three_way() != Some(StringCompare),
    }
}

fn gives_number(op: OpRef) -> bool {
    use OpCode::*;
    op.constant().is_some_and(convert::is_numeric)
        || matches!(op.code(), Add | Subtract | Multiply | Divide | Modulo | Power | LeftShift | RightShift)
}

fn mark_scalar(op: OpRef) {
    use OpCode::*;
    match op.code() {
        PadSv | Rv2Sv | ArrayElement | HashElement if op.access() == Access::Read => _ = op.flagged(Flags::NUMIFIED),
        And | Or | Dor | Scalar => descend(|| op.kids().iter().for_each(|kid| mark_scalar(kid))),
        Null | CondExpr => descend(|| value_kids(op).iter().for_each(|kid| mark_scalar(kid))),
        _ => {}
    }
}

fn mark_list(op: OpRef) {
    match op.code() {
        OpCode::PadAv | OpCode::Rv2Av => _ = op.flagged(Flags::NUMIFIED),
        _ if op.is_or_was(OpCode::List) => descend(|| op.items().iter().for_each(|item| mark_list(item))),
        _ => mark_scalar(op),
    }
}

/// The arguments of `%d`, `%f` and their like, as far as a constant format can be paired with single values.
fn mark_formatted(items: &[OpRef]) {
    let [format, arguments @ ..] = items else { return };
    let Some(Value::Str(format)) = format.constant() else { return };
    let mut format = format.bytes().iter();
    for argument in
        arguments.iter().take_while(|argument| argument.code().info().output == crate::optree::Output::Scalar)
    {
        match next_conversion(&mut format) {
            Some(b's') => {}
            Some(b'*' | b'$' | b'v') | None => return,
            Some(_) => mark_scalar(argument),
        }
    }
}

/// The letter of the next directive that takes an argument, or the first character in it that takes others.
fn next_conversion(format: &mut std::slice::Iter<u8>) -> Option<u8> {
    loop {
        format.find(|byte| **byte == b'%')?;
        let letter = *format.find(|byte| !byte.is_ascii_digit() && !b"-+ #.hlqL".contains(byte))?;
        if letter != b'%' {
            return Some(letter);
        }
    }
}
