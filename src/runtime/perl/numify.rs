//! Using a string as a number caches the number in the scalar, as in perl. Programs can see the difference.
//!
//! perl keeps the number beside the string, and a few operators look for it: `&`, `|`, `^`, `~`, `++` and `..`. JSON
//! encoders ask those operators. Likewise a whole float that has met an integer becomes one, and prints all its digits.
//!
//! Invariant: nothing here changes what a scalar is equal to, so it ignores whether the scalar is read-only.

use super::convert;
use super::number::{self, Number};
use super::operators::{Binary, Domain};
use crate::value::{Array, Value};

/// What an operator makes of a float that is whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WholeFloat {
    BecomesInteger,
    Stays,
}

/// How `operator` numifies its operands, or `None` if it takes them as strings or hands them to an object.
#[inline]
pub fn by_operator(operator: Binary, domain: Domain, left: &Value, right: &Value) -> Option<WholeFloat> {
    use Binary::*;
    let is_fraction = |value: &Value| matches!(value, Value::Float(_)) && whole(value).is_none();
    let are_floats = matches!((left, right), (Value::Float(_), Value::Float(_)));
    match operator {
        _ if left.is_reference() || right.is_reference() => None,
        Concat | Repeat | StringAnd | StringOr | StringXor => None,
        _ if operator.three_way() == Some(StringCompare) => None,
        BitAnd | BitOr | BitXor
            if !domain.numeric_bits && !convert::is_numeric(left) && !convert::is_numeric(right) =>
        {
            None
        }
        Divide | Modulo | Power if !is_fraction(right) => Some(WholeFloat::BecomesInteger),
        _ if are_floats => Some(WholeFloat::Stays),
        _ => Some(WholeFloat::BecomesInteger),
    }
}

/// The integer that a float is equal to, if perl would convert it.
#[inline]
pub fn whole(value: &Value) -> Option<i64> {
    let Value::Float(float) = value else { return None };
    Number::Float(float.get()).exact().map(|whole| whole as i64)
}

/// Whether using `value` as a number could change it.
#[inline(always)]
pub fn is_pending(value: &Value) -> bool {
    match value {
        Value::Str(text) => !text.is_numified(),
        Value::Float(float) => number::is_whole(float.get()),
        _ => false,
    }
}

/// Records that a variable or an element, promoted or not, has been used as a number.
#[inline]
pub fn place(place: &mut Value, floats: WholeFloat) {
    match place {
        Value::Alias(cell) => cell.update(|content| content_of(content, floats)),
        _ => content_of(place, floats),
    }
}

#[inline]
pub fn content_of(content: &mut Value, floats: WholeFloat) {
    if let Value::Str(text) = content {
        text.mark_numified();
    } else if floats == WholeFloat::BecomesInteger
        && let Some(whole) = whole(content)
        && !matches!(content, Value::Float(zero) if whole == 0 && zero.get().is_sign_negative())
    {
        content.overwrite_plain(Value::Int(whole));
    }
}

/// Numifies the elements that are numerals. Any other string has yet to be warned about.
pub fn elements(array: &Array) {
    if array.header().is_plain() {
        let mut elements = array.elements_mut();
        let numerals = elements.iter_mut().filter(|element| element.with_content(is_numeral));
        numerals.for_each(|element| place(element, WholeFloat::Stays));
    }
}

/// Whether `value` can be numified before it is used, since using it will not warn.
#[inline]
pub fn is_numeral(value: &Value) -> bool {
    is_pending(value) && convert::quiet_number(value).is_some()
}
