//! Perl's arithmetic on numbers: exact in integers for as long as 64 bits allow, and in floats after that.

use super::number::Number;

fn exactly(left: Number, right: Number, combine: impl FnOnce(i128, i128) -> Option<i128>) -> Option<Number> {
    let result = Number::from_wide(combine(left.exact()?, right.exact()?)?);
    (!matches!(result, Number::Float(_))).then_some(result)
}

pub fn add(left: Number, right: Number) -> Number {
    exactly(left, right, i128::checked_add).unwrap_or_else(|| Number::Float(left.float() + right.float()))
}

pub fn subtract(left: Number, right: Number) -> Number {
    exactly(left, right, i128::checked_sub).unwrap_or_else(|| Number::Float(left.float() - right.float()))
}

pub fn multiply(left: Number, right: Number) -> Number {
    exactly(left, right, i128::checked_mul).unwrap_or_else(|| Number::Float(left.float() * right.float()))
}

/// `None` for a division by zero.
pub fn divide(left: Number, right: Number) -> Option<Number> {
    // A float divides smaller integers exactly, so perl leaves their quotient a float even if it is whole.
    let is_large = left.exact().is_some_and(|left| left.unsigned_abs() > 1 << 53);
    let whole = |left: i128, right: i128| (is_large && left.checked_rem(right)? == 0).then(|| left / right);
    (right.float() != 0.0)
        .then(|| exactly(left, right, whole).unwrap_or_else(|| Number::Float(left.float() / right.float())))
}

/// The result has the sign of `right`. `None` for a modulus of zero.
pub fn modulo(left: Number, right: Number) -> Option<Number> {
    let truncated = |number: Number| match number {
        Number::Float(float) => (float.abs() < u64::MAX as f64).then_some(float as i128),
        _ => number.exact(),
    };
    if let (Some(left), Some(right)) = (truncated(left), truncated(right)) {
        let remainder = left.checked_rem(right)?;
        return Some(Number::from_wide(if remainder != 0 && (remainder < 0) != (right < 0) {
            remainder + right
        } else {
            remainder
        }));
    }
    let (left, right) = (left.float().round(), right.float().round());
    let remainder = left % right;
    let wraps = remainder != 0.0 && (remainder < 0.0) != (right < 0.0);
    (right != 0.0).then_some(Number::Float(if wraps { remainder + right } else { remainder }))
}

pub fn power(base: Number, exponent: Number) -> Number {
    let whole = |base: i128, exponent: i128| {
        let (magnitude, exponent) = (base.unsigned_abs(), u32::try_from(exponent).ok()?);
        // perl keeps to integers only when the bit length of the base proves that the result fits.
        let fits = u64::from(u128::BITS - magnitude.leading_zeros()) * u64::from(exponent) <= 64;
        // A power of two is exact in a float, and is left as one.
        let stays_float = magnitude == 0 || magnitude.is_power_of_two();
        if fits && !stays_float { base.checked_pow(exponent) } else { None }
    };
    exactly(base, exponent, whole).unwrap_or_else(|| Number::Float(base.float().powf(exponent.float())))
}

pub fn negate(number: Number) -> Number {
    match number {
        Number::Float(float) => Number::Float(-float),
        _ => Number::from_wide(-number.exact().unwrap_or(0)),
    }
}

#[inline]
pub fn absolute(number: Number) -> Number {
    match number.exact() {
        Some(whole) => Number::from_wide(whole.abs()),
        None => Number::Float(number.float().abs()),
    }
}

/// Rounds toward zero.
pub fn truncate(number: Number) -> Number {
    match number {
        Number::Float(float) if float > i64::MIN as f64 && float < u64::MAX as f64 => Number::from_wide(float as i128),
        _ => number,
    }
}

/// A negative count shifts the other way.
pub fn shift_left(bits: u64, count: i64) -> u64 {
    let distance = u32::try_from(count.unsigned_abs()).unwrap_or(u32::MAX);
    if count >= 0 { bits.unbounded_shl(distance) } else { bits.unbounded_shr(distance) }
}

pub fn shift_left_signed(bits: i64, count: i64) -> i64 {
    let distance = u32::try_from(count.unsigned_abs()).unwrap_or(u32::MAX);
    if count >= 0 { bits.unbounded_shl(distance) } else { bits.unbounded_shr(distance) }
}
