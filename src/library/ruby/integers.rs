//! `Integer`, of any size.

use crate::runtime::ruby::big_integers;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use super::numbers::{big, check_bits, operate, power};
use crate::runtime::Flow;
use crate::runtime::ruby::arithmetic::{self, Operation};
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding};
use crate::value::ruby::{MapKey, sym};

methods! { INTEGER = |ruby, number: &Value, call|
    "&" (other: &Value) => operate::<arithmetic::And>(ruby, number, "&", other, |left, right| left & right)?;
    "|" (other: &Value) => operate::<arithmetic::Or>(ruby, number, "|", other, |left, right| left | right)?;
    "^" (other: &Value) => operate::<arithmetic::Xor>(ruby, number, "^", other, |left, right| left ^ right)?;
    "<<" (count: &Value) => distance(ruby, count).and_then(|count| shift_left(ruby, number, count))?;
    ">>" (count: &Value) => distance(ruby, count).and_then(|count| shift_left(ruby, number, count.saturating_neg()))?;
    "digits" (radix: Option<&Value>) => ruby.whole_number(radix.unwrap_or(&Value::Int(10))).and_then(|radix| digits(ruby, number, &radix))?;
    "[]" (first: &Value, length: Option<&Value>) => match (number, first, length) {
        (Value::Int(number), Value::Int(index @ 0..), None) => Value::Int(number >> index.min(&63) & 1),
        _ => ruby.send_call(sym!("__bits"), call)?,
    };
    "even?" () => !is_odd(number);
    "odd?" () => is_odd(number);
    "to_i to_int ord numerator" () => number;
    "hash" () => MapKey::simple_hash(number).unwrap_or_else(|| wide(number).iter_u32_digits().fold(0, Ruby::combine));
    "bit_length" () => {
        Some(wide(number)).map(|number| if number.is_negative() { (!number).bits() } else { number.bits() } as i64)
    };
    "to_s inspect" (radix: Option<i64>) => match (number, radix.unwrap_or(10)) {
        (Value::Int(number), 10) => Encoded::ascii(itoa::Buffer::new().format(*number)),
        (_, radix @ 2..=36) => Encoded::ascii(big_integers::to_digits(&wide(number), radix as u32)),
        (_, radix) => raise!(ruby, Argument, "invalid radix {radix}"),
    };
    "chr" (encoding: Option<Encoding>) => match (number, encoding) {
        (Value::Int(code @ 0..0x80), None) => Encoded::ascii([*code as u8]),
        (Value::Int(code), None) => {
            let wider = if *code > 0xFF { ruby.encodings.internal.get() } else { None };
            ruby.character(*code, wider.unwrap_or(Encoding::BINARY))?
        }
        (Value::Int(code), Some(encoding)) => ruby.character(*code, encoding)?,
        _ => raise!(ruby, Range, "bignum out of char range"),
    };
    "gcd" (other: &Value) => match (number, other) {
        (Value::Int(left @ -0x7FFF_FFFF_FFFF_FFFF..), Value::Int(right @ -0x7FFF_FFFF_FFFF_FFFF..)) => Value::Int(left.gcd(right)),
        _ => big_integers::greatest_common_divisor(&wide(number), &operand(ruby, other)?).into(),
    };
    "pow" (exponent: &Value, modulus: Option<&Value>) => match modulus {
        Some(modulus) => modular_power(ruby, number, exponent, modulus)?.into(),
        None => power(ruby, number, exponent)?,
    };
}

fn wide(number: &Value) -> BigInt {
    arithmetic::as_big(number).unwrap_or_default()
}

fn operand(ruby: &mut Ruby, value: &Value) -> Flow<BigInt> {
    let Some(number) = arithmetic::as_big(value) else { raise!(ruby, Type, "not an integer") };
    Ok(number)
}

fn is_odd(number: &Value) -> bool {
    if let Value::Int(number) = number { number & 1 == 1 } else { big(number).is_some_and(|number| number.is_odd()) }
}

/// The lowest first.
fn digits(ruby: &mut Ruby, number: &Value, radix: &Value) -> Flow<Vec<Value>> {
    if let (&Value::Int(number @ 0..), &Value::Int(radix @ 2..)) = (number, radix) {
        let quotients = std::iter::successors(Some(number), |rest| Some(rest / radix).filter(|rest| *rest > 0));
        return Ok(quotients.map(|rest| Value::Int(rest % radix)).collect());
    }
    let (number, radix) = (wide(number), operand(ruby, radix)?);
    match u32::try_from(&radix) {
        _ if radix.is_negative() => raise!(ruby, Argument, "negative radix"),
        Ok(0 | 1) => raise!(ruby, Argument, "invalid radix {radix}"),
        _ if number.is_negative() => Err(super::floats::domain_error(ruby, "out of domain".into())),
        Ok(small @ ..=256) => {
            Ok(number.to_radix_le(small).1.into_iter().map(|digit| u32::from(digit).into()).collect())
        }
        _ => {
            let quotients =
                std::iter::successors(Some(number), |rest| Some(rest / &radix).filter(|rest| !rest.is_zero()));
            Ok(quotients.map(|rest| (rest % &radix).into()).collect())
        }
    }
}

/// Any distance past the range of a machine integer does the same as the end of that range.
#[inline]
fn distance(ruby: &mut Ruby, count: &Value) -> Flow<i64> {
    Ok(match ruby.whole_number(count)? {
        Value::Int(count) => count,
        huge => {
            if wide(&huge).is_negative() {
                i64::MIN
            } else {
                i64::MAX
            }
        }
    })
}

fn shift_left(ruby: &mut Ruby, number: &Value, count: i64) -> Flow<Value> {
    if let Some(shifted) = arithmetic::ShiftLeft::apply(number, &count.into()) {
        return Ok(shifted);
    }
    let (number, distance) = (big(number).unwrap_or_default(), count.unsigned_abs());
    if count < 0 || number.is_zero() {
        return Ok((&*number >> distance.min(number.bits() + 1)).into());
    }
    if distance >> 35 > 0 {
        raise!(ruby, Range, "shift width too big");
    }
    check_bits(ruby, number.bits().saturating_add(distance)).map(|()| (&*number << distance).into())
}

fn modular_power(ruby: &mut Ruby, base: &Value, exponent: &Value, modulus: &Value) -> Flow<BigInt> {
    let Some(exponent) = arithmetic::as_big(exponent) else {
        raise!(ruby, Type, "Integer#pow() 2nd argument not allowed unless a 1st argument is integer")
    };
    let Some(modulus) = arithmetic::as_big(modulus) else {
        raise!(ruby, Type, "Integer#pow() 2nd argument not allowed unless all arguments are integers")
    };
    if exponent.is_negative() {
        raise!(ruby, Range, "Integer#pow() 1st argument cannot be negative when 2nd argument specified");
    }
    if modulus.is_zero() {
        raise!(ruby, ZeroDivision, "divided by 0");
    }
    Ok(wide(base).modpow(&exponent, &modulus))
}

pub(super) fn square_root(ruby: &mut Ruby, number: &Value) -> Flow<BigInt> {
    operand(ruby, number).map(|number| big_integers::square_root(&number))
}
