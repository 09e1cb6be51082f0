//! The operators that integers and floats share, for the cases that the `opt_` ops do not handle.

use crate::runtime::ruby::big_integers::{self, quotient_and_remainder};
use std::borrow::Cow;
use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::runtime::ruby::arithmetic::{self, Operation, as_float, number_order};
use crate::runtime::ruby::{Error, Outcome, Ruby, float_text, methods, raise};
use crate::runtime::{Flow, Unwind, limits};
use crate::value::Value;
use crate::value::ruby::sym;

methods! { OPERATORS = |ruby, number: &Value, call|
    "+" (other: &Value) => operate::<arithmetic::Plus>(ruby, number, "+", other, |left, right| left + right)?;
    "-" (other: &Value) => operate::<arithmetic::Minus>(ruby, number, "-", other, |left, right| left - right)?;
    "*" (other: &Value) => operate::<arithmetic::Multiply>(ruby, number, "*", other, big_integers::product)?;
    "/" (other: &Value) => {
        operate::<arithmetic::Divide>(ruby, number, "/", other, |left, right| quotient_and_remainder(left, right).0)?
    };
    "% modulo" (other: &Value) => {
        operate::<arithmetic::Modulo>(ruby, number, "%", other, |left, right| quotient_and_remainder(left, right).1)?
    };
    "**" (other: &Value) => power(ruby, number, other)?;
    "-@" () => match number {
        Value::Int(number) if let Some(negated) = number.checked_neg() => negated.into_value(),
        Value::Float(number) => (-number.get()).into(),
        _ => (-&*big(number).unwrap_or_default()).into(),
    };
    "abs magnitude" () => match number {
        Value::Int(number) if let Some(size) = number.checked_abs() => size.into_value(),
        Value::Float(number) => number.get().abs().into(),
        _ => big(number).unwrap_or_default().abs().into(),
    };
    "<" (other: &Value) => compare(ruby, number, "<", other, Ordering::is_lt)?;
    "<=" (other: &Value) => compare(ruby, number, "<=", other, Ordering::is_le)?;
    ">" (other: &Value) => compare(ruby, number, ">", other, Ordering::is_gt)?;
    ">=" (other: &Value) => compare(ruby, number, ">=", other, Ordering::is_ge)?;
    "<=>" (other: &Value) => match as_float(other) {
        Some(_) => order(number, other).into_value(),
        None => match as_float(number).filter(|number| number.is_infinite()).zip(infinity_of(ruby, number, other)?) {
            Some((own, sign)) => (own.signum() as i64).cmp(&sign).into_value(),
            None => ruby.coerce(number, "<=>", other)?.into(),
        },
    };
    "== ===" (other: &Value) => match other {
        _ if other.holder().is_some() => ruby.send(other, sym!("=="), std::slice::from_ref(number))?.is_truthy(),
        _ => order(number, other) == Some(Ordering::Equal),
    };
    "eql?" (other: &Value) => {
        ruby.class_of(number) == ruby.class_of(other) && order(number, other) == Some(Ordering::Equal)
    };
    "to_f" () => as_float(number);
    "zero?" () => as_float(number) == Some(0.0);
    "positive?" () => as_float(number) > Some(0.0);
    "negative?" () => as_float(number).is_some_and(|number| number < 0.0);
}

/// What an infinite float learns by asking the other `infinite?`: 1, -1, or 0 if it is finite.
fn infinity_of(ruby: &mut Ruby, number: &Value, other: &Value) -> Flow<Option<i64>> {
    if !matches!(number, Value::Float(number) if number.get().is_infinite()) {
        return Ok(None);
    }
    Ok(match ruby.try_send(other, sym!("infinite?"), &[])? {
        Some(answer) if answer.is_truthy() => Some(ruby.read_order(&answer, number, other)? as i64),
        answer => answer.map(|_| 0),
    })
}

pub(super) fn big(value: &Value) -> Option<Cow<'_, BigInt>> {
    match value {
        Value::Int(number) => Some(Cow::Owned((*number).into())),
        Value::Big(number) => Some(Cow::Borrowed(number)),
        _ => None,
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    arithmetic::simple_order(left, right).or_else(|| number_order(left, right))
}

pub(super) fn operate<Operator: Operation>(
    ruby: &mut Ruby,
    left: &Value,
    name: &str,
    right: &Value,
    on_big: fn(&BigInt, &BigInt) -> BigInt,
) -> Flow<Value> {
    if let Some(result) = Operator::apply(left, right) {
        return Ok(result);
    }
    if let Some((left, right)) = big(left).zip(big(right)) {
        if right.is_zero() && matches!(name, "/" | "%") {
            raise!(ruby, ZeroDivision, "divided by 0");
        }
        check_bits(ruby, left.bits().saturating_add(right.bits()))?;
        return Ok(on_big(&left, &right).into());
    }
    match as_float(left).zip(as_float(right)) {
        Some((_, 0.0)) if name == "%" => raise!(ruby, ZeroDivision, "divided by 0"),
        Some(_) if matches!(name, "&" | "|" | "^") => Err(cannot_coerce(ruby, left, right)),
        Some((first, second)) => Operator::floats(first, second).ok_or_else(|| cannot_coerce(ruby, left, right)),
        None => coerced(ruby, left, name, right),
    }
}

pub(super) fn coerced(ruby: &mut Ruby, left: &Value, name: &str, right: &Value) -> Flow<Value> {
    ruby.coerce(left, name, right)?.ok_or_else(|| cannot_coerce(ruby, left, right))
}

fn cannot_coerce(ruby: &mut Ruby, left: &Value, right: &Value) -> Unwind {
    let other =
        if right.identity().is_none() { ruby.inspected(right).unwrap_or_default() } else { ruby.class_name(right) };
    ruby.error(Error::Type, format!("{other} can't be coerced into {}", ruby.class_name(left)))
}

fn compare(ruby: &mut Ruby, left: &Value, name: &str, right: &Value, holds: fn(Ordering) -> bool) -> Flow<Value> {
    if as_float(right).is_some() {
        return Ok(order(left, right).is_some_and(holds).into());
    }
    ruby.coerce(left, name, right)?.filter(|answer| !answer.is_nil()).ok_or_else(|| ruby.failed_comparison(left, right))
}

pub(super) fn check_bits(ruby: &mut Ruby, bits: u64) -> Flow<()> {
    if bits > limits::INTEGER_BITS {
        raise!(ruby, Argument, "integer is too large: the limit is {} bits", limits::INTEGER_BITS);
    }
    Ok(())
}

pub(super) fn power(ruby: &mut Ruby, base: &Value, exponent: &Value) -> Flow<Value> {
    if let (Value::Int(base), Value::Int(exponent @ 0..64)) = (base, exponent)
        && let Some(result) = base.checked_pow(*exponent as u32)
    {
        return Ok(result.into());
    }
    let by_way_of = |ruby: &mut Ruby, conversion| {
        ruby.send(base, conversion, &[]).and_then(|base| ruby.send(&base, sym!("**"), std::slice::from_ref(exponent)))
    };
    match (big(base).zip(big(exponent)), as_float(base).zip(as_float(exponent))) {
        (Some((_, exponent)), _) if exponent.is_negative() => by_way_of(ruby, sym!("to_r")),
        (Some((base, exponent)), _) => {
            // Of a huge exponent, a base of 0, 1 or -1 feels only the parity.
            let exponent = exponent.to_u32().unwrap_or(u32::MAX - u32::from(exponent.is_even()));
            check_bits(ruby, base.bits().saturating_sub(1).saturating_mul(exponent.into()))?;
            Ok(big_integers::power(&base, exponent).into())
        }
        (_, Some((base, exponent))) if base < 0.0 && exponent.fract().abs() > 0.0 => by_way_of(ruby, sym!("to_c")),
        (_, Some((base, exponent))) => Ok(base.powf(exponent).into()),
        _ => coerced(ruby, base, "**", exponent),
    }
}

/// A float with no fraction, as an integer.
pub(super) fn whole(ruby: &mut Ruby, number: f64) -> Flow<Value> {
    if number.abs() < 9e18 {
        return Ok(Value::Int(number as i64));
    }
    let Some(number) = BigInt::from_f64(number) else { raise!(ruby, FloatDomain, "{}", float_text(number)) };
    Ok(number.into())
}
