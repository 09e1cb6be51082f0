//! Operators on machine integers and floats. The `opt_` ops and the methods of the number classes share them.
//!
//! An operation gives `None` where it needs more: a big integer, an error or a method call.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use crate::value::{Numbers, Value};

pub trait Operation {
    fn integers(left: i64, right: i64) -> Option<Value>;

    #[inline(always)]
    fn floats(_: f64, _: f64) -> Option<Value> {
        None
    }

    /// For equality, the answer for a symbol and itself.
    const IF_SAME_SYMBOL: Option<bool> = None;

    /// Whatever it gives owns nothing, and neither do operands that it accepts.
    #[inline(always)]
    fn apply(left: &Value, right: &Value) -> Option<Value> {
        match (Numbers::of(left, right), left, right) {
            (Some(Numbers::Integers(left, right)), ..) => Self::integers(left, right),
            (Some(Numbers::Floats(left, right)), ..) => Self::floats(left, right),
            (None, Value::Symbol(left), Value::Symbol(right)) => {
                Self::IF_SAME_SYMBOL.map(|answer| ((left == right) == answer).into())
            }
            _ => None,
        }
    }
}

macro_rules! operations {
    ($($name:ident $(($if_same:literal))?: |$left:ident, $right:ident| $integers:expr $(, $floats:expr $(, if $condition:expr)?)?;)*) => {$(
        pub struct $name;

        impl Operation for $name {
            $(const IF_SAME_SYMBOL: Option<bool> = Some($if_same);)?

            #[inline(always)]
            fn integers($left: i64, $right: i64) -> Option<Value> {
                $integers.map(Value::from)
            }

            $(#[inline(always)]
            fn floats($left: f64, $right: f64) -> Option<Value> {
                $(if !$condition {
                    return None;
                })?
                Some($floats.into())
            })?
        }
    )*};
}

operations! {
    Plus: |left, right| left.checked_add(right), left + right;
    Minus: |left, right| left.checked_sub(right), left - right;
    Multiply: |left, right| left.checked_mul(right), left * right;
    Divide: |left, right| floored(left, right).map(|(quotient, _)| quotient), left / right;
    Modulo: |left, right| floored(left, right).map(|(_, remainder)| remainder), float_modulo(left, right), if (right != 0.0);
    And: |left, right| Some(left & right);
    Or: |left, right| Some(left | right);
    Xor: |left, right| Some(left ^ right);
    ShiftRight: |left, right| (right >= 0).then(|| left >> right.min(63));
    ShiftLeft: |left, right| (0..63).contains(&right).then(|| left << right).filter(|shifted| shifted >> right == left);
    Less: |left, right| Some(left < right), left < right;
    LessEqual: |left, right| Some(left <= right), left <= right;
    Greater: |left, right| Some(left > right), left > right;
    GreaterEqual: |left, right| Some(left >= right), left >= right;
    Equal (true): |left, right| Some(left == right), left == right;
    NotEqual (false): |left, right| Some(left != right), left != right;
}

/// The quotient rounded down, and the remainder with the sign of the divisor.
#[inline(always)]
fn floored(left: i64, right: i64) -> Option<(i64, i64)> {
    // Dividing in 32 bits is much quicker on many processors.
    if (left | right) >> 32 == 0 {
        return Some(((left as u32).checked_div(right as u32)?.into(), (left as u32 % right as u32).into()));
    }
    let (quotient, remainder) = (left.checked_div(right)?, left % right);
    Some(if remainder != 0 && (remainder < 0) != (right < 0) {
        (quotient - 1, remainder + right)
    } else {
        (quotient, remainder)
    })
}

fn float_modulo(left: f64, right: f64) -> f64 {
    let remainder = left % right;
    if remainder != 0.0 && (remainder < 0.0) != (right < 0.0) { remainder + right } else { remainder }
}

#[inline(always)]
pub fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(number.get()),
        Value::Int(number) => Some(*number as f64),
        Value::Big(number) => number.to_f64(),
        _ => None,
    }
}

pub fn as_big(value: &Value) -> Option<BigInt> {
    match value {
        Value::Int(number) => Some((*number).into()),
        Value::Big(number) => Some((**number).clone()),
        _ => None,
    }
}

/// The order of two numbers of any built-in kind, exactly.
pub fn number_order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => left.get().partial_cmp(&right.get()),
        (Value::Float(_), Value::Int(_) | Value::Big(_)) => number_order(right, left).map(Ordering::reverse),
        (_, Value::Float(right)) => {
            let (left, right) = (as_big(left)?, right.get());
            let Some(whole) = BigInt::from_f64(right.trunc()) else { return 0.0.partial_cmp(&right) };
            Some(left.cmp(&whole).then(0.0.partial_cmp(&right.fract())?))
        }
        _ => Some(as_big(left)?.cmp(&as_big(right)?)),
    }
}

/// `==`, if it needs no method.
#[inline(always)]
pub fn simply_equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left == right),
        (Value::Symbol(left), Value::Symbol(right)) => Some(left == right),
        (Value::Float(left), Value::Float(right)) => Some(left.get() == right.get()),
        (Value::Text(text), Value::Text(other)) if left.holder().is_none() => Some(text.equals(other)),
        (Value::Undef, _) => Some(right.is_nil()),
        (Value::DynamicSymbol(symbol), _) => Some(matches!(right, Value::DynamicSymbol(other) if symbol.is(other))),
        (Value::True, _) => Some(matches!(right, Value::True)),
        (Value::False, _) => Some(matches!(right, Value::False)),
        (Value::Symbol(_), _) | (Value::Int(_), Value::Undef | Value::Symbol(_) | Value::Text(_)) => Some(false),
        _ => None,
    }
}

/// `<=>`, if it needs no method.
#[inline]
pub fn simple_order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Float(left), Value::Float(right)) => left.get().partial_cmp(&right.get()),
        (Value::Text(text), Value::Text(other)) if left.holder().is_none() => {
            Some(text.encoded().compare(&other.encoded()))
        }
        (Value::ArrayRef(first), Value::ArrayRef(second)) if left.holder().is_none() => {
            flat_order(&first.elements(), &second.elements())
        }
        _ => None,
    }
}

/// Sorting by `[a, b]` is common enough to be answered here, as long as the arrays do not nest.
fn flat_order(left: &[Value], right: &[Value]) -> Option<Ordering> {
    let mut orders =
        left.iter().zip(right).map(|(left, right)| left.container().is_none().then(|| simple_order(left, right))?);
    orders.find(|order| *order != Some(Ordering::Equal)).unwrap_or(Some(left.len().cmp(&right.len())))
}
