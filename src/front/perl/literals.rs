//! The values of numbers and version strings.

use crate::runtime::perl::number::{self, Number};
use crate::value::{Str, Value};

/// The error describes a digit that the base does not have.
pub fn number(spelling: &str) -> Result<Number, String> {
    let plain = spelling.replace('_', "").to_ascii_lowercase();
    let (digits, radix, base) = match plain.as_bytes() {
        [b'0', b'x', ..] => (&plain[2..], 16, "hexadecimal"),
        [b'0', b'b', ..] => (&plain[2..], 2, "binary"),
        [b'0', b'o', ..] => (&plain[2..], 8, "octal"),
        [b'0', b'0'..=b'9', ..] => (&plain[1..], 8, "octal"),
        decimal if decimal.contains(&b'e') => return Ok(Number::Float(number::parse(decimal).0.float())),
        decimal => return Ok(number::parse(decimal).0),
    };
    if let Some((mantissa, exponent)) = digits.split_once('p') {
        return Ok(Number::Float(binary_float(mantissa, radix, exponent)));
    }
    let (number, used) = number::parse_radix(digits.as_bytes(), radix);
    match digits[used..].chars().next() {
        Some(stray) => Err(format!("Illegal {base} digit '{stray}'")),
        None if digits.is_empty() => Err(format!("No digits found for {base} literal")),
        None => Ok(number),
    }
}

/// A mantissa in base 2, 8 or 16, times a power of two.
fn binary_float(mantissa: &str, radix: u32, exponent: &str) -> f64 {
    let fraction_digits = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let (whole, _) = number::parse_radix(mantissa.replace('.', "").as_bytes(), radix);
    let exponent = exponent.parse::<i32>().unwrap_or(0).saturating_sub(radix.ilog2() as i32 * fraction_digits);
    // In two steps, so that a subnormal result does not pass through zero.
    whole.float() * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// `v1.22.333` is the string of those three code points, and remembers its spelling.
pub fn version_string(spelling: &str) -> Value {
    let parts = spelling.trim_start_matches('v').split('.').map(|part| part.replace('_', "").parse().unwrap_or(0));
    Value::version_string(parts.collect::<Str>(), spelling.into())
}

/// What a float that is spelt in hexadecimal loses, if anything.
pub fn binary_float_loss(spelling: &str) -> Option<&'static str> {
    let plain = spelling.replace('_', "").to_ascii_lowercase();
    let (mantissa, exponent) = plain.strip_prefix("0x")?.split_once('p')?;
    let digits = mantissa.replace('.', "");
    let digits = digits.trim_start_matches('0').as_bytes();
    let value = |digit: &u8| char::from(*digit).to_digit(16).unwrap_or(0);
    let spare_bits = digits.first().map_or(0, |first| value(first).leading_zeros() - 28)
        + digits
            .last()
            .filter(|last| **last != b'0' && mantissa.contains('.'))
            .map_or(0, |last| value(last).trailing_zeros());
    match exponent.parse::<i32>().ok()? {
        _ if 4 * digits.len() > (f64::MANTISSA_DIGITS + spare_bits) as usize => Some("mantissa overflow"),
        ..-1022 => Some("exponent underflow"),
        1024.. => Some("exponent overflow"),
        _ => None,
    }
}
