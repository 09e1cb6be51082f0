//! The digits of a finite float that is not negative, in each of `sprintf`'s notations.

/// A float has no more nonzero digits than this, and Rust's formatter has a limit of its own.
const EXACT_DIGITS: usize = 1_100;

/// Whether a directive has `sprintf`'s `#` flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// There is always a decimal point, and `%g` keeps its trailing zeros.
    Alternate,
}

impl Form {
    pub fn alternate_if(has_flag: bool) -> Form {
        if has_flag { Form::Alternate } else { Form::Plain }
    }
}

/// `%f`
pub fn fixed(number: f64, precision: usize, form: Form) -> String {
    let mut digits =
        short_fixed(number, precision).unwrap_or_else(|| format!("{number:.*}", precision.min(EXACT_DIGITS)));
    complete_fraction(&mut digits, precision, form);
    digits
}

/// As [`fixed`], where integers can do it exactly. The formatter takes its slowest path for a whole number.
fn short_fixed(number: f64, precision: usize) -> Option<String> {
    let (mantissa, shift) = (number.to_bits() & ((1 << 52) - 1) | 1 << 52, 1075 - (number.to_bits() >> 52) as i32);
    if precision > 9 || !(1..100).contains(&shift) {
        return None;
    }
    let scaled = u128::from(mantissa) * u128::from(10u32.pow(precision as u32));
    // Round half to even.
    let rounded = (scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
    let mut buffer = itoa::Buffer::new();
    let plain = buffer.format(u64::try_from(rounded).ok()?);
    let mut digits = String::with_capacity(32);
    digits.extend(std::iter::repeat_n('0', (precision + 1).saturating_sub(plain.len())));
    digits.push_str(plain);
    if precision > 0 {
        digits.insert(digits.len() - precision, '.');
    }
    Some(digits)
}

fn complete_fraction(digits: &mut String, precision: usize, form: Form) {
    digits.extend(std::iter::repeat_n('0', precision.saturating_sub(EXACT_DIGITS)));
    digits.extend((form == Form::Alternate && precision == 0).then_some('.'));
}

fn mantissa_and_exponent(number: f64, precision: usize, form: Form) -> (String, i64) {
    let mut digits = format!("{number:.*e}", precision.min(EXACT_DIGITS));
    let mark = digits.find('e').unwrap_or(0);
    let exponent = digits[mark + 1..].parse().unwrap_or(0);
    digits.truncate(mark);
    complete_fraction(&mut digits, precision, form);
    (digits, exponent)
}

/// `%e`
pub fn scientific(number: f64, precision: usize, form: Form) -> String {
    let (mantissa, exponent) = mantissa_and_exponent(number, precision, form);
    format!("{mantissa}e{exponent:+03}")
}

/// `%g`
pub fn general(number: f64, precision: usize, form: Form) -> String {
    let precision = precision.max(1);
    let trimmed = |digits: String| match digits.contains('.') && form == Form::Plain {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    };
    let (mantissa, exponent) = mantissa_and_exponent(number, precision - 1, form);
    if (-4..precision as i64).contains(&exponent) {
        return trimmed(fixed(number, (precision as i64 - 1 - exponent) as usize, form));
    }
    format!("{}e{exponent:+03}", trimmed(mantissa))
}

/// `%a`, without its `0x`.
pub fn hexadecimal(number: f64, precision: Option<usize>, form: Form) -> String {
    const FRACTION_DIGITS: usize = 13;
    let (bits, biased) = (number.to_bits() & ((1 << 52) - 1), (number.to_bits() >> 52) as i32);
    let (mut mantissa, exponent) = match (biased, bits) {
        (0, 0) => (0, 0),
        (0, _) => (bits << (bits.leading_zeros() - 11), -1011 - bits.leading_zeros() as i32),
        _ => (bits | 1 << 52, biased - 1023),
    };
    if let Some(kept) = precision.filter(|kept| *kept < FRACTION_DIGITS) {
        // Round half to even.
        let dropped = 4 * (FRACTION_DIGITS - kept);
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped << dropped;
    }
    let digits = format!("{mantissa:014x}");
    let mut fraction = digits[1..].trim_end_matches('0').to_owned();
    fraction.extend(std::iter::repeat_n('0', precision.unwrap_or(0).saturating_sub(fraction.len())));
    let point = if form == Form::Alternate || !fraction.is_empty() { "." } else { "" };
    format!("{}{point}{fraction}p{exponent:+}", &digits[..1])
}
