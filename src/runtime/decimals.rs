//! The decimal digits of floats of everyday sizes, found exactly in integers, which is several times quicker than
//! the general method.

/// `number`, which is not negative, times ten to the power `places`, rounded half to even. Declines a number that is
/// very large or very small.
#[inline]
pub fn scaled(number: f64, places: u32) -> Option<u64> {
    let (mantissa, exponent) = (number.to_bits() & ((1 << 52) - 1) | 1 << 52, (number.to_bits() >> 52) as u32);
    let Some(shift @ 1..120) = 1075u32.checked_sub(exponent) else { return (number == 0.0).then_some(0) };
    let product = u128::from(mantissa) * u128::from(10u64.checked_pow(places)?);
    u64::try_from((product + (1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift).ok()
}

/// Passes the text of `scaled`, with a point before its last `places` digits, to `write` in parts.
#[inline]
pub fn write_fixed(scaled: u64, places: usize, mut write: impl FnMut(&[u8])) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(scaled).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    write(if whole.is_empty() { b"0" } else { whole });
    if places > 0 {
        write(&b".0000000000000000000"[..=places - fraction.len()]);
        write(fraction);
    }
}

/// `number` to `count` significant digits, without zeros at the end of its fraction, as the arguments of
/// [`write_fixed`]. Declines what C's `%g` writes with an exponent.
#[inline]
pub fn significant(number: f64, count: u32) -> Option<(u64, usize)> {
    let limit = 10u64.checked_pow(count).filter(|limit| (1e-4..(limit - 1) as f64).contains(&number))?;
    // The binary exponent tells the decimal one, or one less.
    let exponent = (((number.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    let most = u32::try_from(count as i32 - 1 - exponent).ok()?;
    let (mut digits, mut places) = match scaled(number, most)? {
        digits if digits <= limit => (digits, most),
        _ => (scaled(number, most.checked_sub(1)?)?, most - 1),
    };
    while places > 0 && digits % 10 == 0 {
        (digits, places) = (digits / 10, places - 1);
    }
    Some((digits, places as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(scaled: u64, places: usize) -> String {
        let mut text = Vec::new();
        write_fixed(scaled, places, |part| text.extend(part));
        String::from_utf8(text).unwrap()
    }

    proptest::proptest! {
        #[test]
        fn digits_agree_with_the_general_method(digits in 1u64..1 << 53, cut in 0..53, power in 0..20, places in 0u32..8) {
            let number = (digits >> cut) as f64 / 10f64.powi(power);
            if let Some(scaled) = scaled(number, places) {
                assert_eq!(text(scaled, places as usize), format!("{number:.*}", places as usize));
            }
            if let Some((scaled, places)) = significant(number, 15) {
                assert_eq!(text(scaled, places).parse::<f64>(), format!("{number:.14e}").parse());
            }
        }
    }
}
