//! Calls of pure functions on constants, which are computed once, while compiling.
//!
//! Only arguments that can neither fail nor warn are folded, so that those happen when the program runs.

use super::Parser;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::perl::convert;
use crate::runtime::perl::functions::{math, strings};
use crate::runtime::perl::number::Number;
use crate::runtime::{Hints, ScalarFunction};
use crate::value::Value;

/// A longer result of `x` is not worth keeping for as long as the code.
const LONGEST_REPETITION: i64 = 1024;

/// Whether `value` is a numeral that is too short to overflow.
fn has_digits(value: &Value, radix: u32) -> bool {
    let text = convert::plain_text(value);
    (1..=8).contains(&text.len())
        && !value.is_reference()
        && text.bytes().iter().all(|byte| char::from(*byte).is_digit(radix))
}

fn function_for(code: OpCode, arguments: &[Value]) -> Option<ScalarFunction> {
    use OpCode::*;
    let is_number = |value: &Value| Number::of(value).is_some_and(|number| number.float().is_finite());
    let is_positive = |value: &Value| is_number(value) && Number::of(value).is_some_and(|number| number.float() > 0.0);
    Some(match (code, arguments) {
        (Chr, [Value::Int(0..0xD800)]) => strings::chr,
        (Ord, [Value::Str(_)]) => strings::ord,
        (Length, [Value::Str(_)]) => strings::length,
        (Lc, [Value::Str(text)]) if text.is_ascii() => strings::lc,
        (Uc, [Value::Str(text)]) if text.is_ascii() => strings::uc,
        (QuoteMeta, [Value::Str(text)]) if text.is_ascii() => strings::quotemeta,
        (Oct, [only]) if has_digits(only, 8) => math::oct,
        (Hex, [only]) if has_digits(only, 16) => math::hex,
        (Int, [only]) if is_number(only) => math::int,
        (Abs, [only]) if is_number(only) => math::abs,
        (Sin, [only]) if is_number(only) => math::sin,
        (Cos, [only]) if is_number(only) => math::cos,
        (Exp, [only]) if is_number(only) => math::exp,
        (Log, [only]) if is_positive(only) => math::log,
        (Sqrt, [only]) if is_positive(only) => math::sqrt,
        (Atan2, [y, x]) if is_number(y) && is_number(x) => math::atan2,
        _ => return None,
    })
}

impl Parser<'_> {
    /// The constant that the call `op` gives, or else `op`.
    pub(super) fn folded_call(&mut self, op: OpRef) -> OpRef {
        let value_of = |item: &OpRef| {
            if item.is(OpCode::Const) && !item.has(Flags::BARE) { item.constant().cloned() } else { None }
        };
        let is_candidate =
            op.items().first().is_some_and(|first| first.is(OpCode::Const)) && !self.has_hint(Hints::OWN_ORDER);
        let Some(arguments) =
            is_candidate.then(|| op.items().iter().map(value_of).collect::<Option<Vec<_>>>()).flatten()
        else {
            return op;
        };
        match function_for(op.code(), &arguments).map(|function| self.here(|host| function(host, &arguments))) {
            Some(Ok(value)) => self.build.constant(value).flagged(Flags::FOLDED),
            _ => op,
        }
    }
}

/// `TEXT x COUNT`, if it is short.
pub fn repetition(text: &Value, count: &Value) -> Option<Value> {
    let (Value::Str(text), &Value::Int(count @ 0..=LONGEST_REPETITION)) = (text, count) else { return None };
    let is_short = text.len() as i64 * count <= LONGEST_REPETITION;
    is_short.then(|| crate::value::Str::from_storage(&text.bytes().repeat(count as usize), text.is_wide()).into())
}
