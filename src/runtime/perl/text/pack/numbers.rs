//! Integers and floats as the bytes that a machine stores them in.

use crate::runtime::perl::number::Number;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Native,
    Little,
    Big,
}

impl Order {
    fn is_big(self) -> bool {
        self == Order::Big || self == Order::Native && cfg!(target_endian = "big")
    }

    /// The low `size` bytes of `bits` are the first `size` of the result.
    #[inline]
    pub fn encode(self, bits: u128, size: usize) -> [u8; 16] {
        if self.is_big() { (bits << (128 - 8 * size)).to_be_bytes() } else { bits.to_le_bytes() }
    }

    #[inline]
    pub fn read(self, bytes: &[u8]) -> u128 {
        let join = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
        if self.is_big() { bytes.iter().fold(0, join) } else { bytes.iter().rfold(0, join) }
    }
}

#[derive(Clone, Copy)]
pub struct IntegerType {
    pub size: usize,
    pub is_signed: bool,
    pub order: Order,
}

impl IntegerType {
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Number {
        let (bits, unused) = (self.order.read(bytes) as u64, 64 - 8 * self.size);
        if self.is_signed { Number::Int((bits as i64) << unused >> unused) } else { Number::from_wide(bits.into()) }
    }
}

/// Sixteen bytes hold the x87's 80-bit format.
#[derive(Clone, Copy)]
pub struct FloatType {
    pub size: usize,
    pub order: Order,
}

const EXTENDED_BIAS: i32 = 16_383;
const EXTENDED_SPECIAL: u128 = 0x7FFF;

impl FloatType {
    pub fn bits(self, number: f64) -> u128 {
        match self.size {
            4 => (number as f32).to_bits().into(),
            8 => number.to_bits().into(),
            _ => extended_bits(number),
        }
    }

    pub fn read(self, bytes: &[u8]) -> f64 {
        let bits = self.order.read(bytes);
        match self.size {
            4 => f32::from_bits(bits as u32).into(),
            8 => f64::from_bits(bits as u64),
            _ => extended_value(bits),
        }
    }
}

fn extended_bits(number: f64) -> u128 {
    let (biased, fraction) = ((number.to_bits() >> 52 & 0x7FF) as i32, number.to_bits() << 12 >> 1);
    let (exponent, mantissa) = match (biased, fraction.leading_zeros()) {
        (0, 64) => (0, 0),
        (0, zeros) => ((EXTENDED_BIAS - 1022 - zeros as i32) as u128, fraction << zeros),
        (0x7FF, _) => (EXTENDED_SPECIAL, 1 << 63 | fraction),
        _ => ((EXTENDED_BIAS - 1023 + biased) as u128, 1 << 63 | fraction),
    };
    u128::from(number.is_sign_negative()) << 79 | exponent << 64 | u128::from(mantissa)
}

fn extended_value(bits: u128) -> f64 {
    let magnitude = match (bits >> 64 & EXTENDED_SPECIAL, bits as u64) {
        (EXTENDED_SPECIAL, mantissa) if mantissa << 1 == 0 => f64::INFINITY,
        (EXTENDED_SPECIAL, _) => f64::NAN,
        (biased, mantissa) => {
            // In two steps, since the whole scale may be past a double's range when the result is not.
            let scale = (biased as i32 - EXTENDED_BIAS - 63).clamp(-2000, 2000);
            mantissa as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2)
        }
    };
    if bits >> 79 & 1 == 1 { -magnitude } else { magnitude }
}
