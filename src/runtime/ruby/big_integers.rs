//! The operations on integers whose cost grows faster than their size.
//!
//! Integers are stored as `num-bigint` has them. For long ones, `dashu` has much faster algorithms, and converting takes
//! only linear time.

use dashu_int::ops::{DivRem, Gcd, SquareRoot};
use dashu_int::{UBig, Word};
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{One, Zero};

/// Below this many bits, converting costs more than it saves.
const LONG: u64 = 6_000;

fn lent(number: &BigInt) -> UBig {
    let halves: Vec<u32> = number.iter_u32_digits().collect();
    let word = |halves: &[u32]| halves.iter().rev().fold(0u64, |word, half| word << 32 | u64::from(*half)) as Word;
    UBig::from_words(&halves.chunks(size_of::<Word>() / 4).map(word).collect::<Vec<_>>())
}

fn returned(sign: Sign, size: &UBig) -> BigInt {
    let halves = |word: &Word| {
        let word = *word;
        (0..Word::BITS / 32).map(move |half| (word >> (32 * half)) as u32)
    };
    BigInt::from_biguint(sign, BigUint::new(size.as_words().iter().flat_map(halves).collect()))
}

pub fn product(left: &BigInt, right: &BigInt) -> BigInt {
    if left.bits().min(right.bits()) < LONG {
        return left * right;
    }
    returned(left.sign() * right.sign(), &(lent(left) * lent(right)))
}

/// Rounds down, so that the remainder has the sign of the divisor, which must not be zero.
pub fn quotient_and_remainder(left: &BigInt, right: &BigInt) -> (BigInt, BigInt) {
    if right.bits().min(left.bits().saturating_sub(right.bits())) < LONG {
        return left.div_mod_floor(right);
    }
    let (quotient, remainder) = lent(left).div_rem(lent(right));
    let (quotient, remainder) = (returned(left.sign() * right.sign(), &quotient), returned(left.sign(), &remainder));
    if remainder.is_zero() || left.sign() == right.sign() {
        (quotient, remainder)
    } else {
        (quotient - 1, remainder + right)
    }
}

pub fn power(base: &BigInt, exponent: u32) -> BigInt {
    if base.magnitude().is_one() || base.bits() * u64::from(exponent) < 2 * LONG {
        return base.pow(exponent);
    }
    returned(if exponent.is_even() { Sign::Plus } else { base.sign() }, &lent(base).pow(exponent as usize))
}

pub fn greatest_common_divisor(left: &BigInt, right: &BigInt) -> BigInt {
    if left.is_zero() && right.is_zero() { BigInt::ZERO } else { returned(Sign::Plus, &lent(left).gcd(lent(right))) }
}

/// That of the number's size, rounded down.
pub fn square_root(number: &BigInt) -> BigInt {
    returned(Sign::Plus, &lent(number).sqrt())
}

/// The radix must be from 2 to 36.
pub fn to_digits(number: &BigInt, radix: u32) -> String {
    if number.bits() < LONG {
        return number.to_str_radix(radix);
    }
    format!("{}{}", if number.sign() == Sign::Minus { "-" } else { "" }, lent(number).in_radix(radix as u8))
}

/// Reads digits, which may have a sign before them.
pub fn parsed(text: &str, radix: u32) -> Option<BigInt> {
    let (sign, digits) = text.strip_prefix('-').map_or((Sign::Plus, text), |digits| (Sign::Minus, digits));
    UBig::from_str_radix(digits, radix).ok().map(|size| returned(sign, &size))
}
