//! Numbers to and from text, as Perl reads and prints them.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::runtime::decimals;
use crate::value::{Str, Value};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    Int(i64),
    /// Only above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
}

/// From this size up, a float cannot represent every integer.
pub const EXACT_FLOAT_LIMIT: f64 = (1u64 << 53) as f64;

/// A whole float below this size prints as the integer would.
pub const PRINTED_IN_FULL: f64 = 1e15;

/// Whether a float has no fraction, or is too large to show one. Adding the constant rounds any smaller float.
#[inline(always)]
pub fn is_whole(number: f64) -> bool {
    const ROUNDING: f64 = (3u64 << 51) as f64;
    (number + ROUNDING) - ROUNDING == number || number.abs() >= PRINTED_IN_FULL
}

impl Number {
    #[inline]
    pub fn of(value: &Value) -> Option<Number> {
        match value {
            Value::Int(number) => Some(Number::Int(*number)),
            Value::Float(number) => Some(Number::Float(number.get())),
            Value::Unsigned(number) => Some(Number::Unsigned(*number)),
            _ => None,
        }
    }

    /// The narrowest form that holds `wide`; a float if no integer does.
    #[inline]
    pub fn from_wide(wide: i128) -> Number {
        match (i64::try_from(wide), u64::try_from(wide)) {
            (Ok(number), _) => Number::Int(number),
            (_, Ok(number)) => Number::Unsigned(number),
            _ => Number::Float(wide as f64),
        }
    }

    /// The integer that arithmetic should use for this number, if it is exactly one.
    #[inline]
    pub fn exact(self) -> Option<i128> {
        match self {
            Number::Int(number) => Some(number.into()),
            Number::Unsigned(number) => Some(number.into()),
            Number::Float(number) => {
                (number.abs() < EXACT_FLOAT_LIMIT && number as i64 as f64 == number).then_some((number as i64).into())
            }
        }
    }

    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Number::Int(number) => number as f64,
            Number::Unsigned(number) => number as f64,
            Number::Float(number) => number,
        }
    }

    /// The 64 bits that bitwise operators see.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Number::Int(number) => number as u64,
            Number::Unsigned(number) => number,
            Number::Float(number) if number < 0.0 => number as i64 as u64,
            Number::Float(number) => number as u64,
        }
    }

    /// As `use integer` sees it: what is too large wraps round.
    #[inline]
    pub fn wrapped(self) -> i64 {
        self.bits() as i64
    }

    /// As a count or an index: what is too large stays large.
    #[inline]
    pub fn clamped(self) -> i64 {
        match self {
            Number::Int(number) => number,
            Number::Unsigned(_) => i64::MAX,
            Number::Float(number) => number as i64,
        }
    }

    #[inline]
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self.exact(), other.exact()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }

    pub fn append_to(self, text: &mut Str) {
        match self {
            Number::Int(number) => text.push_storage(itoa::Buffer::new().format(number).as_bytes()),
            Number::Unsigned(number) => text.push_storage(itoa::Buffer::new().format(number).as_bytes()),
            Number::Float(number) => append_float(number, text),
        }
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Value {
        match number {
            Number::Int(number) => Value::Int(number),
            Number::Unsigned(number) => Value::Unsigned(number),
            Number::Float(number) => number.into(),
        }
    }
}

const SIGNIFICANT_DIGITS: i32 = 15;

/// C's `%.15g`, except that zero has no sign.
fn append_float(number: f64, text: &mut Str) {
    if number.abs() < PRINTED_IN_FULL && number as i64 as f64 == number {
        return Number::Int(number as i64).append_to(text);
    }
    if !number.is_finite() {
        return text.push_str(if number.is_nan() {
            "NaN"
        } else if number < 0.0 {
            "-Inf"
        } else {
            "Inf"
        });
    }
    if let Some((digits, places)) = decimals::significant(number.abs(), SIGNIFICANT_DIGITS as u32) {
        text.push_storage(if number < 0.0 { b"-" } else { b"" });
        return decimals::write_fixed(digits, places, |part| text.push_storage(part));
    }
    let scientific = format!("{:.14e}", number.abs());
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let (first, fraction) = (&mantissa[..1], mantissa[2..].trim_end_matches('0'));
    let sign = if number < 0.0 { "-" } else { "" };
    let places = exponent.unsigned_abs() as usize;
    _ = match exponent {
        -4..0 => write!(text, "{sign}0.{first:0>places$}{fraction}"),
        0..SIGNIFICANT_DIGITS if fraction.len() <= places => write!(text, "{sign}{first}{fraction:0<places$}"),
        0..SIGNIFICANT_DIGITS => write!(text, "{sign}{first}{}.{}", &fraction[..places], &fraction[places..]),
        _ => write!(text, "{sign}{first}{}{fraction}e{exponent:+03}", if fraction.is_empty() { "" } else { "." }),
    };
}

pub fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0B
}

/// The number that `text` starts with, and whether nothing but space is left over.
#[inline]
pub fn parse(text: &[u8]) -> (Number, bool) {
    parse_short(text).map_or_else(|| parse_any(text), |number| (number, true))
}

/// A few digits, perhaps with a minus sign and a point. One division of exact floats rounds them correctly.
#[inline]
fn parse_short(text: &[u8]) -> Option<Number> {
    let whole = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    if let Some(number) = (1..=18).contains(&text.len()).then(|| text.iter().try_fold(0, whole))? {
        return Some(Number::Int(number));
    }
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (mut sum, mut point) = (0i64, None);
    for (at, byte) in (1..=16).contains(&digits.len()).then_some(digits)?.iter().enumerate() {
        match byte {
            b'0'..=b'9' => sum = sum * 10 + i64::from(byte - b'0'),
            b'.' if at > 0 && point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    let sum = if digits.len() == text.len() { sum } else { Some(-sum).filter(|sum| *sum != 0)? };
    let scale = |point: usize| 10u64.pow((digits.len() - 1 - point) as u32) as f64;
    Some(point.map_or(Number::Int(sum), |point| Number::Float(sum as f64 / scale(point))))
}

fn parse_any(text: &[u8]) -> (Number, bool) {
    let trimmed = &text[text.iter().take_while(|byte| is_space(**byte)).count()..];
    let decimal = parse_decimal(trimmed);
    let may_be_special = decimal.is_none_or(|(_, length)| trimmed.get(length) == Some(&b'#'));
    let Some((number, length)) = may_be_special.then(|| parse_special(trimmed)).flatten().or(decimal) else {
        return (Number::Int(0), false);
    };
    let is_clean = trimmed[length..].iter().all(|byte| is_space(*byte)) || text == b"0 but true";
    (if is_clean { whole_if_scientific(number, trimmed) } else { number }, is_clean)
}

/// perl reads `"1e17"` as an integer, and `"100000000000000000.0"` as a float.
fn whole_if_scientific(number: Number, spelling: &[u8]) -> Number {
    match number {
        Number::Float(float) if float != 0.0 && float.fract() == 0.0 => {
            let whole = Number::from_wide(float as i128);
            if whole.exact().is_some() && memchr::memchr2(b'e', b'E', spelling).is_some() { whole } else { number }
        }
        _ => number,
    }
}

fn parse_decimal(text: &[u8]) -> Option<(Number, usize)> {
    let digits_from = |start: usize| start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let after_sign = |start: usize| start + usize::from(matches!(text.get(start), Some(b'+' | b'-')));
    let start = after_sign(0);
    let integer_end = digits_from(start);
    let mut end = if text.get(integer_end) == Some(&b'.') { digits_from(integer_end + 1) } else { integer_end };
    if integer_end == start && end <= start + 1 {
        return None;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) && digits_from(after_sign(end + 1)) > after_sign(end + 1) {
        end = digits_from(after_sign(end + 1));
    }
    if let Some(number) = parse_short(&text[..end]) {
        return Some((number, end));
    }
    let literal = std::str::from_utf8(&text[..end]).ok()?;
    let number = match literal.parse::<i128>() {
        Ok(integer) if integer != 0 || text[0] != b'-' => Number::from_wide(integer),
        _ => Number::Float(literal.parse().ok()?),
    };
    Some((number, end))
}

/// Infinity and NaN, also as other systems' C libraries spell them.
fn parse_special(text: &[u8]) -> Option<(Number, usize)> {
    let after = |start: usize, words: &[&str]| {
        let is_next = |word: &&&str| {
            text[start..].get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()))
        };
        words.iter().find(is_next).map(|word| start + word.len())
    };
    let sign = usize::from(matches!(text.first(), Some(b'+' | b'-')));
    text.get(sign).filter(|initial| matches!(initial.to_ascii_lowercase(), b'1' | b'i' | b'n' | b'q' | b's'))?;
    let hash = after(sign, &["1.#", "1#"]);
    let start = hash.unwrap_or(sign);
    let past_zeros = |end: usize| end + text[end..].iter().take_while(|byte| hash.is_some() && **byte == b'0').count();
    if let Some(end) = after(start, &["infinity", "inf"]) {
        return Some((Number::Float(if text[0] == b'-' { f64::NEG_INFINITY } else { f64::INFINITY }), past_zeros(end)));
    }
    let end =
        after(start, &["nanq", "nans", "nan", "qnan", "snan"]).or_else(|| after(hash?, &["ind"]).map(past_zeros))?;
    let payload =
        text[end..].strip_prefix(b"(").and_then(|rest| memchr::memchr(b')', rest).map(|length| &rest[..length]));
    let is_number = |payload: &&[u8]| match payload {
        [b'0', b'x' | b'b', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit),
        digits => !digits.is_empty() && digits.iter().all(u8::is_ascii_digit),
    };
    Some((Number::Float(f64::NAN), end + payload.filter(is_number).map_or(0, |payload| payload.len() + 2)))
}

/// Reads digits in base 2, 8 or 16, with underscores between them. Also returns how many bytes were used.
pub fn parse_radix(text: &[u8], radix: u32) -> (Number, usize) {
    let short = |sum: i64, byte: &u8| Some(sum * i64::from(radix) + i64::from(char::from(*byte).to_digit(radix)?));
    if let Some(number) = Some(text).filter(|text| text.len() < 16).and_then(|text| text.iter().try_fold(0, short)) {
        return (Number::Int(number), text.len());
    }
    let digit_at = |at: usize| text.get(at).and_then(|byte| char::from(*byte).to_digit(radix));
    let (mut exact, mut approximate, mut at) = (Some(0u64), 0.0, 0);
    while let Some(digit) = digit_at(at).or_else(|| if text.get(at) == Some(&b'_') { digit_at(at + 1) } else { None }) {
        exact = exact.and_then(|sum| sum.checked_mul(radix.into())?.checked_add(digit.into()));
        approximate = approximate * f64::from(radix) + f64::from(digit);
        at += 1 + usize::from(text[at] == b'_');
    }
    (exact.map_or(Number::Float(approximate), |sum| Number::from_wide(sum.into())), at)
}

pub fn radix_name(radix: u32) -> &'static str {
    match radix {
        2 => "binary",
        8 => "octal",
        _ => "hexadecimal",
    }
}

/// The warning for a number in base 2, 8 or 16 that needs more than 32 bits.
pub fn portability_problem(number: Number, radix: u32) -> Option<&'static str> {
    (number.float() > f64::from(u32::MAX)).then_some(match radix {
        2 => "Binary number > 0b11111111111111111111111111111111 non-portable",
        8 => "Octal number > 037777777777 non-portable",
        _ => "Hexadecimal number > 0xffffffff non-portable",
    })
}
