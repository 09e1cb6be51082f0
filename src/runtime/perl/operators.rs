//! What each operator does with any two values: overloading first, then coercion, then the operation.

use std::cmp::Ordering;

use super::errors::{self, fail};
use super::number::{self, Number};
use super::warnings::{self, Category};
use super::{arithmetic, convert, overload};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Str, Value};

macro_rules! binary_operators {
    ($($variant:ident $symbol:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Binary { $($variant),* }

        impl Binary {
            /// The key under which `use overload` files it.
            pub fn symbol(self) -> &'static str {
                match self { $(Binary::$variant => $symbol),* }
            }

            /// The key of its assigning form.
            pub fn assigning_symbol(self) -> &'static str {
                match self { $(Binary::$variant => concat!($symbol, "=")),* }
            }
        }
    };
}

binary_operators! {
    Add "+" Subtract "-" Multiply "*" Divide "/" Modulo "%" Power "**" LeftShift "<<" RightShift ">>"
    BitAnd "&" BitOr "|" BitXor "^" StringAnd "&." StringOr "|." StringXor "^." Concat "." Repeat "x"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!=" Compare "<=>"
    StringLess "lt" StringGreater "gt" StringLessEqual "le" StringGreaterEqual "ge" StringEqual "eq"
    StringNotEqual "ne" StringCompare "cmp"
}

impl Binary {
    /// For a comparison such as `<` or `lt`, the three-way operator that it is based on.
    pub fn three_way(self) -> Option<Binary> {
        use Binary::*;
        match self {
            Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual | Compare => Some(Compare),
            StringLess | StringGreater | StringLessEqual | StringGreaterEqual | StringEqual | StringNotEqual
            | StringCompare => Some(StringCompare),
            _ => None,
        }
    }

    /// The result of the comparison, given the ordering of its operands. `None` means that one is NaN.
    #[inline]
    pub fn answer(self, order: Option<Ordering>) -> Value {
        use Binary::*;
        let holds: fn(Ordering) -> bool = match self {
            Less | StringLess => Ordering::is_lt,
            Greater | StringGreater => Ordering::is_gt,
            LessEqual | StringLessEqual => Ordering::is_le,
            GreaterEqual | StringGreaterEqual => Ordering::is_ge,
            Equal | StringEqual => Ordering::is_eq,
            NotEqual | StringNotEqual => return (order != Some(Ordering::Equal)).into(),
            _ => return order.map(|order| order as i64).into(),
        };
        order.is_some_and(holds).into()
    }
}

/// The pragmas that change what an operator does.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Domain {
    pub integer: bool,
    pub numeric_bits: bool,
}

/// `left OP right`, for direct values.
pub fn binary(host: &mut dyn Host, operator: Binary, domain: Domain, left: &Value, right: &Value) -> Flow<Value> {
    binary_on_variables(host, operator, domain, [left, right], [left, right])
}

/// As [`binary`], where the method of an overloaded operator is given `variables`, and so can assign to them.
#[inline]
pub fn binary_on_variables(
    host: &mut dyn Host,
    operator: Binary,
    domain: Domain,
    [left, right]: [&Value; 2],
    variables: [&Value; 2],
) -> Flow<Value> {
    match overload::binary(host, operator, domain, [left, right], variables, overload::Form::Plain)? {
        Some(result) => Ok(result),
        None => builtin(host, operator, domain, left, right),
    }
}

/// The new value for `left OP= right`.
pub fn assigning(host: &mut dyn Host, operator: Binary, domain: Domain, left: &Value, right: &Value) -> Flow<Value> {
    use Binary::*;
    if let Some(result) =
        overload::binary(host, operator, domain, [left, right], [left, right], overload::Form::Assigning)?
    {
        return Ok(result);
    }
    // Accumulating into an undefined variable is an idiom, and not worth a warning.
    let start = match (left, operator) {
        (Value::Undef, Add | Subtract) => Value::Int(0),
        (Value::Undef, BitOr | BitXor) if convert::is_numeric(right) => Value::Int(0),
        (Value::Undef, Concat | BitOr | BitXor | StringOr | StringXor) if !domain.numeric_bits => Str::default().into(),
        (Value::Undef, BitOr | BitXor) => Value::Int(0),
        _ => left.clone(),
    };
    builtin(host, operator, domain, &start, right)
}

fn builtin(host: &mut dyn Host, operator: Binary, domain: Domain, left: &Value, right: &Value) -> Flow<Value> {
    use Binary::*;
    let on_strings = || !domain.numeric_bits && !convert::is_numeric(left) && !convert::is_numeric(right);
    match operator {
        Concat => {
            let mut joined = operand_text(host, left)?;
            joined.push(&operand_text(host, right)?);
            Ok(joined.into())
        }
        Repeat => repeat(host, left, right),
        StringAnd | StringOr | StringXor => string_bits(host, operator, left, right),
        BitAnd | BitOr | BitXor if on_strings() => string_bits(host, operator, left, right),
        _ if operator.three_way() == Some(StringCompare) => {
            let (left, right) = (operand_text(host, left)?, operand_text(host, right)?);
            Ok(operator.answer(Some(super::text::locale::order(host.site(), &left, &right))))
        }
        _ => on_numbers(host, operator, domain, left, right),
    }
}

fn on_numbers(host: &mut dyn Host, operator: Binary, domain: Domain, left: &Value, right: &Value) -> Flow<Value> {
    let (second, first) = (convert::number(host, right)?, convert::number(host, left)?);
    match numeric_from(operator, domain, (left, first), (right, second)) {
        Some(result) => Ok(result),
        None => fail!(host, "Illegal {}", if operator == Binary::Divide { "division by zero" } else { "modulus zero" }),
    }
}

/// As [`numeric`], given also the values that the numbers came from. perl works in floats unless each is a number
/// or spells an integer, so `"3.0" + 1` is a float.
#[inline]
fn numeric_from(operator: Binary, domain: Domain, left: (&Value, Number), right: (&Value, Number)) -> Option<Value> {
    let may_be_integer = |(operand, number): (&Value, Number)| match operand {
        Value::Str(text) => !matches!(number, Number::Float(_)) && number::parse(text.bytes()).1,
        _ => operand.is_defined(),
    };
    let in_floats: fn(f64, f64) -> f64 = match operator {
        Binary::Add => |left, right| left + right,
        Binary::Subtract => |left, right| left - right,
        Binary::Multiply => |left, right| left * right,
        Binary::Divide if right.1.float() != 0.0 => |left, right| left / right,
        Binary::Power => f64::powf,
        _ => return numeric(operator, domain, left.1, right.1),
    };
    if domain.integer || may_be_integer(left) && may_be_integer(right) {
        numeric(operator, domain, left.1, right.1)
    } else {
        Some(in_floats(left.1.float(), right.1.float()).into())
    }
}

/// The longest string that [`quietly`] makes by repetition.
const QUIET_REPETITION: usize = 1 << 16;

/// Whether two references are equal, if they stand for nothing but their addresses.
fn are_same_object(left: &Value, right: &Value) -> Option<bool> {
    let address = |value: &Value| match value {
        Value::ArrayRef(_) | Value::HashRef(_) | Value::CodeRef(_) => {
            value.referent().filter(|object| !overload::may_apply(object)).map(|object| object.address())
        }
        _ => None,
    };
    Some(address(left)? == address(right)?)
}

/// `left OP right` outside `use bytes`, for the strings and numbers on which it neither warns nor fails.
#[inline]
pub fn quietly(operator: Binary, domain: Domain, left: &Value, right: &Value) -> Option<Value> {
    use Binary::*;
    match (operator, left, right) {
        (Concat, ..) => {
            let size = |value: &Value| if let Value::Str(text) = value { text.len() } else { 8 };
            let mut joined = Str::with_capacity(size(left) + size(right));
            (convert::append_simple(&mut joined, left) && convert::append_simple(&mut joined, right))
                .then(|| joined.into())
        }
        (Repeat, Value::Str(text), &Value::Int(count @ 0..)) => ((count as usize).saturating_mul(text.len())
            < QUIET_REPETITION)
            .then(|| repeated(text, count as usize).into()),
        (Repeat | StringAnd | StringOr | StringXor, ..) => None,
        (BitAnd | BitOr | BitXor, ..) if !convert::is_numeric(left) && !convert::is_numeric(right) => None,
        (StringEqual, Value::Str(left), Value::Str(right)) => Some((left == right).into()),
        (Equal | NotEqual | StringEqual | StringNotEqual, ..) if left.is_reference() => {
            Some((are_same_object(left, right)? == matches!(operator, Equal | StringEqual)).into())
        }
        _ if operator.three_way() == Some(StringCompare) => Some(operator.answer(Some(quiet_order(left, right)?))),
        _ => {
            numeric_from(operator, domain, (left, convert::quiet_number(left)?), (right, convert::quiet_number(right)?))
        }
    }
}

fn quiet_order(left: &Value, right: &Value) -> Option<Ordering> {
    /// ASCII is in the same order among bytes as among characters.
    fn spelling<'a>(value: &'a Value, buffer: &'a mut itoa::Buffer) -> Option<&'a [u8]> {
        match value {
            Value::Str(text) => Some(text.bytes()),
            Value::Int(number) => Some(buffer.format(*number).as_bytes()),
            Value::True => Some(b"1"),
            Value::False => Some(b""),
            _ => None,
        }
    }
    match (left, right) {
        (Value::Str(left), Value::Str(right)) => Some(left.cmp(right)),
        _ => Some(spelling(left, &mut itoa::Buffer::new())?.cmp(spelling(right, &mut itoa::Buffer::new())?)),
    }
}

/// A string as the running statement sees it: under `use bytes`, as its storage.
pub fn operand_text(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    let text = convert::text(host, value)?;
    Ok(if text.is_wide() && host.site().has(Hints::BYTES) { Str::from_bytes(text.bytes()) } else { text })
}

/// A numeric operator on numbers. `None` is a division by zero.
#[inline]
pub fn numeric(operator: Binary, domain: Domain, left: Number, right: Number) -> Option<Value> {
    use Binary::*;
    if domain.integer && operator != Power {
        return integral(operator, left.wrapped(), right.wrapped());
    }
    Some(match operator {
        Add => arithmetic::add(left, right).into(),
        Subtract => arithmetic::subtract(left, right).into(),
        Multiply => arithmetic::multiply(left, right).into(),
        Divide => arithmetic::divide(left, right)?.into(),
        Modulo => arithmetic::modulo(left, right)?.into(),
        Power => arithmetic::power(left, right).into(),
        LeftShift => arithmetic::shift_left(left.bits(), right.clamped()).into(),
        RightShift => arithmetic::shift_left(left.bits(), right.clamped().saturating_neg()).into(),
        BitAnd => (left.bits() & right.bits()).into(),
        BitOr => (left.bits() | right.bits()).into(),
        BitXor => (left.bits() ^ right.bits()).into(),
        _ => operator.answer(left.compare(right)),
    })
}

/// A numeric operator under `use integer`. `None` is a division by zero.
#[inline(always)]
pub fn integral(operator: Binary, left: i64, right: i64) -> Option<Value> {
    use Binary::*;
    Some(Value::Int(match operator {
        Divide | Modulo if right == 0 => return None,
        Add => left.wrapping_add(right),
        Subtract => left.wrapping_sub(right),
        Multiply => left.wrapping_mul(right),
        Divide => left.wrapping_div(right),
        Modulo => left.wrapping_rem(right),
        LeftShift => arithmetic::shift_left_signed(left, right),
        RightShift => arithmetic::shift_left_signed(left, right.saturating_neg()),
        BitAnd => left & right,
        BitOr => left | right,
        BitXor => left ^ right,
        _ => return Some(operator.answer(Some(left.cmp(&right)))),
    }))
}

pub fn repeat_count(host: &mut dyn Host, count: &Value) -> Flow<usize> {
    let count = convert::number(host, count)?;
    if !count.float().is_finite() {
        warnings::warn(host, Category::Numeric, "Non-finite repeat count does nothing")?;
        return Ok(0);
    }
    if count.clamped() < 0 {
        warnings::warn(host, Category::Numeric, "Negative repeat count does nothing")?;
    }
    Ok(count.clamped().max(0) as usize)
}

fn repeat(host: &mut dyn Host, text: &Value, count: &Value) -> Flow<Value> {
    let count = repeat_count(host, count)?;
    let text = convert::text(host, text)?;
    errors::check_size(host, count, text.len(), "string repetition")?;
    Ok(repeated(&text, count).into())
}

fn repeated(text: &Str, count: usize) -> Str {
    let (mut repeated, size) = (Str::with_capacity(text.len() * count), text.len() * count);
    repeated.set_wide(text.is_wide());
    // Blocks of many copies make a long string sooner than single ones.
    let block: smallvec::SmallVec<[u8; 64]> = match text.bytes() {
        [byte] => smallvec::smallvec![*byte; 64],
        bytes => smallvec::SmallVec::from_slice(bytes),
    };
    while repeated.len() < size {
        repeated.push_storage(&block[..block.len().min(size - repeated.len())]);
    }
    repeated
}

fn bit_string(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    match convert::text(host, value)?.narrowed() {
        Some(bytes) => Ok(bytes),
        None => fail!(
            host,
            "Use of strings with code points over 0xFF as arguments to {} operator is not allowed",
            host.operation()
        ),
    }
}

fn string_bits(host: &mut dyn Host, operator: Binary, left: &Value, right: &Value) -> Flow<Value> {
    let (left, right) = (bit_string(host, left)?, bit_string(host, right)?);
    let (shorter, mut result) = if left.len() < right.len() { (left, right) } else { (right, left) };
    if matches!(operator, Binary::BitAnd | Binary::StringAnd) {
        result.truncate(shorter.len());
    }
    let pairs = result.bytes_mut().iter_mut().zip(shorter.bytes());
    match operator {
        Binary::BitAnd | Binary::StringAnd => pairs.for_each(|(byte, other)| *byte &= other),
        Binary::BitOr | Binary::StringOr => pairs.for_each(|(byte, other)| *byte |= other),
        _ => pairs.for_each(|(byte, other)| *byte ^= other),
    }
    Ok(result.into())
}

pub fn complement(host: &mut dyn Host, domain: Domain, value: &Value) -> Flow<Value> {
    if let Some(result) = overload::complement(host, domain, value)? {
        return Ok(result);
    }
    if !domain.numeric_bits && !convert::is_numeric(value) && !value.is_reference() {
        return string_complement(host, value);
    }
    let bits = !convert::number(host, value)?.bits();
    Ok(if domain.integer { Value::Int(bits as i64) } else { bits.into() })
}

pub fn string_complement(host: &mut dyn Host, value: &Value) -> Flow<Value> {
    if let Some(result) = overload::strict_unary(host, "~.", value)? {
        return Ok(result);
    }
    let mut bytes = bit_string(host, value)?;
    bytes.bytes_mut().iter_mut().for_each(|byte| *byte = !*byte);
    Ok(bytes.into())
}

pub fn negate(host: &mut dyn Host, domain: Domain, value: &Value) -> Flow<Value> {
    if let Some(result) = overload::negate(host, value)? {
        return Ok(result);
    }
    if let Value::Str(text) = value
        && let Some(negated) = negate_word(text)
    {
        return Ok(negated.into());
    }
    let number = convert::number(host, value)?;
    Ok(if domain.integer { number.wrapped().wrapping_neg().into() } else { arithmetic::negate(number).into() })
}

/// `-"word"` is `"-word"`, and `-"-word"` is `"+word"`.
fn negate_word(text: &Str) -> Option<Str> {
    let (sign, skipped) = match *text.bytes().first()? {
        b'+' | b'-' if number::parse(text.bytes()).1 => return None,
        b'+' => ("-", 1),
        b'-' => ("+", 1),
        first if first.is_ascii_alphabetic() || first == b'_' => ("-", 0),
        _ => return None,
    };
    let mut negated = Str::from(sign);
    negated.push(&text.slice(skipped..text.len()));
    Some(negated)
}

pub fn not(host: &mut dyn Host, value: &Value) -> Flow<Value> {
    match overload::not(host, value)? {
        Some(result) => Ok(result),
        None => Ok((!convert::truth(host, value)?).into()),
    }
}

/// The new value for `++` (a `step` of 1) or `--` (-1).
pub fn step(host: &mut dyn Host, value: &Value, step: i64) -> Flow<Value> {
    if let Some(result) = overload::step(host, value, step)? {
        return Ok(result);
    }
    let number = match value {
        Value::Undef => Number::Int(0),
        Value::Str(text) if text.is_empty() => Number::Int(0),
        Value::Str(text) if step > 0 && counts_in_letters(text) => return Ok(next_counter(text).into()),
        // As in perl, an object is not converted, and only `++` warns of a string that is not a number.
        _ if value.is_reference() || step < 0 => convert::plain_number(value),
        _ => convert::number(host, value)?,
    };
    // The least integer becomes a float as it is decremented.
    let number =
        if matches!(number, Number::Int(i64::MIN)) && step < 0 { Number::Float(number.float()) } else { number };
    if let Number::Float(float) = number
        && float.is_finite()
        && float.abs() >= number::EXACT_FLOAT_LIMIT
        && (float + step as f64 == float || float.signum() != step as f64)
    {
        let verb = if step > 0 { "incrementing" } else { "decrementing" };
        warnings::warn(host, Category::Imprecision, format_args!("Lost precision when {verb} {float:.6} by 1"))?;
    }
    Ok(arithmetic::add(number, Number::Int(step)).into())
}

/// A string that `++` can turn into a number, since that prints the same. `"007"` must keep its zeros.
fn is_short_numeral(text: &[u8]) -> bool {
    matches!(text, [b'0'] | [b'1'..=b'9', ..]) && text.len() < 19
}

/// Whether `++` applies the magic string increment to this string.
pub fn is_counter(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().skip_while(|byte| byte.is_ascii_alphabetic()).all(u8::is_ascii_digit)
}

/// Whether it [is a counter](is_counter) that `++` leaves a string.
#[inline]
pub fn counts_in_letters(text: &Str) -> bool {
    !text.is_numified() && !is_short_numeral(text.bytes()) && is_counter(text.bytes())
}

pub fn next_counter(text: &Str) -> Str {
    let mut next = text.clone();
    advance_counter(&mut next);
    next
}

pub fn advance_counter(text: &mut Str) {
    for byte in text.bytes_mut().iter_mut().rev() {
        match *byte {
            b'z' => *byte = b'a',
            b'Z' => *byte = b'A',
            b'9' => *byte = b'0',
            _ => return *byte += 1,
        }
    }
    let carry = text.bytes()[0].max(b'1');
    text.splice_storage(0..0, &[carry]);
}
