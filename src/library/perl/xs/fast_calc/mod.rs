//! The C half of `Math::BigInt::FastCalc`: its most frequent steps. It inherits the others from `Math::BigInt::Calc`.
//!
//! A number is an array of its parts, least significant first.

use super::interface::*;

pub const XS: Entry = xs_module(
    "Math::BigInt::FastCalc",
    subs![copy as "_copy", compare as "_acmp", is_zero as "_is_zero", is_one as "_is_one",
        strip_zeros as "__strip_zeros"],
)
.serving("0.5000", "0.5020");

fn part(value: &Value) -> i64 {
    convert::plain_number(&scalars::fetch_quietly(value).into()).clamped()
}

fn copy(host: &mut dyn Host, _: Value, number: Array) -> Flow<Value> {
    let parts = arrays::values(host, &number)?;
    Ok(blessed(host, Array::holding(parts), "Math::BigInt::FastCalc"))
}

fn compare(_: &mut dyn Host, _: Value, left: Array, right: Array) -> Flow<i32> {
    let (left, right) = (left.elements(), right.elements());
    Ok(left.len().cmp(&right.len()).then_with(|| left.iter().rev().map(part).cmp(right.iter().rev().map(part))) as i32)
}

fn is_zero(_: &mut dyn Host, _: Value, number: Array) -> Flow<bool> {
    Ok(matches!(&number.elements()[..], [only] if part(only) == 0))
}

fn is_one(_: &mut dyn Host, _: Value, number: Array) -> Flow<bool> {
    Ok(matches!(&number.elements()[..], [only] if part(only) == 1))
}

fn strip_zeros(_: &mut dyn Host, number: Array) -> Flow<Array> {
    let length = number.elements().iter().rposition(|value| part(value) != 0).map_or(0, |last| last + 1);
    if length == 0 {
        number.elements_mut().replace(vec![0.into()])
    } else {
        number.elements_mut().resize(length)
    }
    Ok(number)
}
