//! Perl's operators on plain numbers, as types. Each declines where only the general arithmetic knows the answer.

use std::mem::ManuallyDrop;

use crate::runtime::perl::convert;
use crate::runtime::perl::number::is_whole;
use crate::runtime::perl::number::{Number, PRINTED_IN_FULL};
use crate::runtime::perl::operators::{Binary, integral};
use crate::value::{Numbers, Value};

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
            // A whole float counts as an integer unless a string spells it, which the general arithmetic can tell.
            Number::Float(number) if is_whole(number) => None,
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
        // A whole float that meets an integer has to become one, in its variable too.
        if let (Value::Int(_), Value::Float(float)) | (Value::Float(float), Value::Int(_)) = (left, right)
            && is_whole(float.get())
        {
            return None;
        }
        match Numbers::of(left, right)? {
            Numbers::Integers(left, right) => Self::integers(left, right),
            Numbers::Floats(left, right) => Self::floats(left, right),
        }
    }

    /// As [`apply`](Self::apply), for operands that may spell their numbers.
    #[inline(always)]
    fn apply_to_numerals(left: &Value, right: &Value) -> Option<Plain> {
        let [left, right] = [Plain::of(left)?, Plain::of(right)?].map(|number| ManuallyDrop::new(Value::from(number)));
        Self::apply(&left, &right)
    }
}

/// What an operator gives for two floats, given its `result` in floats. Two whole ones give an integer.
#[inline(always)]
fn of_floats(result: f64, left: f64, right: f64) -> Option<Plain> {
    if !is_whole(result) {
        return Some(Plain::Float(result));
    }
    std::hint::cold_path();
    let number = if is_whole(left) && is_whole(right) { Plain::Int(result as i64) } else { Plain::Float(result) };
    // Past this size, only the general arithmetic knows whether the integer is exact.
    (result.abs() < PRINTED_IN_FULL && left.abs() < PRINTED_IN_FULL).then_some(number)
}

#[inline(always)]
fn divide_floats(left: f64, right: f64) -> Option<Plain> {
    (right != 0.0 && left.abs() < PRINTED_IN_FULL).then_some(Plain::Float(left / right))
}

/// A power of two stays a float in perl, as does the square of anything too large.
#[inline(always)]
fn square(base: i64) -> Option<Plain> {
    let magnitude = u32::try_from(base.unsigned_abs()).ok()?;
    let square = base.checked_mul(base)?;
    Some(if magnitude == 0 || magnitude.is_power_of_two() { Plain::Float(square as f64) } else { Plain::Int(square) })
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
    Add: |left, right| left.checked_add(right).map(Plain::Int), of_floats(left + right, left, right);
    Subtract: |left, right| left.checked_sub(right).map(Plain::Int), of_floats(left - right, left, right);
    Multiply: |left, right| left.checked_mul(right).map(Plain::Int), of_floats(left * right, left, right);
    Divide: |left, right| divide_integers(left, right), divide_floats(left, right);
    Modulo: |left, right| (right > 0).then(|| Plain::Int(remainder(left, right)));
    BitAnd: |left, right| Some(left & right).filter(|bits| *bits >= 0).map(Plain::Int);
    BitOr: |left, right| Some(left | right).filter(|bits| *bits >= 0).map(Plain::Int);
    BitXor: |left, right| Some(left ^ right).filter(|bits| *bits >= 0).map(Plain::Int);
    LeftShift: |left, right| (0..left.leading_zeros().into()).contains(&right).then(|| Plain::Int(left << right));
    RightShift: |left, right| (left >= 0 && (0..64).contains(&right)).then(|| Plain::Int(left >> right));
    Power: |left, right| if right == 2 { square(left) } else { None },
        (right == 2.0 && !is_whole(left)).then_some(Plain::Float(left * left));
    Compare: |left, right| Some(Plain::Int(left.cmp(&right) as i64)),
        left.partial_cmp(&right).map(|order| Plain::Int(order as i64));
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
    // The quotient of a large integer stays one if it is exact.
    let is_exact = left.unsigned_abs() > 1 << 53 && left.checked_rem(right).is_none_or(|rest| rest == 0);
    (right != 0 && !is_exact).then(|| Plain::Float(left as f64 / right as f64))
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

/// Binds `$operation` to the type for an op's operator in `$function`, if it is among those listed.
macro_rules! by_operation {
    ($code:expr, [$($name:ident),*], $operation:ident => $function:expr, else $otherwise:expr) => {
        match $code {
            $($crate::runtime::perl::operators::Binary::$name => {
                type $operation = $crate::pp::perl::instructions::operations::$name;
                $function
            })*
            _ => $otherwise,
        }
    };
}
pub(crate) use by_operation;
