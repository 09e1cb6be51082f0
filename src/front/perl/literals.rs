//! The values of numbers and version strings.

use crate::runtime::perl::number::{self, Number};
use crate::value::{Str, Value};

/// The error describes a digit that the base does not have.
pub fn number(spelling: &str) -> Result<Number, String> {
    let plain = spelling.replace('_', "").to_ascii_lowercase();
    let (digits, radix, base) = match plain.as_bytes() {
        [b'0', b'x', ..] if plain.contains('p') => return Ok(Number::Float(hexadecimal_float(&plain[2..]))),
        [b'0', b'x', digits @ ..] => (digits, 16, "hexadecimal"),
        [b'0', b'b', digits @ ..] => (digits, 2, "binary"),
        [b'0', b'o', digits @ ..] => (digits, 8, "octal"),
        digits @ [b'0', b'0'..=b'9', ..] if !plain.contains(['.', 'e']) => (digits, 8, "octal"),
        decimal => return Ok(number::parse(decimal).0),
    };
    let (number, used) = number::parse_radix(digits, radix);
    digits.get(used).map_or(Ok(number), |stray| Err(format!("Illegal {base} digit '{}'", char::from(*stray))))
}

fn hexadecimal_float(spelling: &str) -> f64 {
    let (mantissa, exponent) = spelling.split_once('p').unwrap_or((spelling, "0"));
    let fraction_digits = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let (whole, _) = number::parse_radix(mantissa.replace('.', "").as_bytes(), 16);
    let exponent = exponent.parse::<i32>().unwrap_or(0).saturating_sub(4 * fraction_digits);
    // In two steps, so that a subnormal result does not pass through zero.
    whole.float() * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// `v1.22.333` is the string of those three code points, and remembers its spelling.
pub fn version_string(spelling: &str) -> Value {
    let parts = spelling.trim_start_matches('v').split('.').map(|part| part.replace('_', "").parse().unwrap_or(0));
    Value::version_string(parts.collect::<Str>(), spelling.into())
}
