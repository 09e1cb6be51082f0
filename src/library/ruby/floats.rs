//! `Float` and `Math`.

use std::f64::consts;

use super::numbers::whole;
use crate::runtime::ruby::{Call, Error, Ruby, State, float_text, keywords, methods, raise};
use crate::runtime::{Flow, Unwind};
use crate::value::Value;
use crate::value::ruby::Encoded;
use crate::value::ruby::{Symbol, sym};

methods! { FLOAT = |ruby, number: f64, call|
    "to_s inspect" () => Encoded::ascii(float_text(number));
    "to_i to_int" () => whole(ruby, number.trunc())?;
    "nan?" () => number.is_nan();
    "finite?" () => number.is_finite();
    "infinite?" () => number.is_infinite().then(|| number.signum() as i64);
    "next_float" () => number.next_up();
    "prev_float" () => number.next_down();
    "floor" (digits: Option<i64>) => round(ruby, call, number, digits, Rounding::Down)?;
    "ceil" (digits: Option<i64>) => round(ruby, call, number, digits, Rounding::Up)?;
    "truncate" (digits: Option<i64>) => {
        round(ruby, call, number, digits, if number < 0.0 { Rounding::Up } else { Rounding::Down })?
    };
    "round" (digits: Option<&Value>, options: Option<&Value>) => {
        let digits = keywords::admit(ruby, call, 1, &["half"])?.first().map(|digits| ruby.integer(digits)).transpose()?;
        let half = match call.keyword("half").filter(|half| !half.is_nil()) {
            Some(half) => ruby.send(&ruby.core.support.into(), sym!("rounding_mode"), &[half]).and_then(|half| ruby.name(&half))?,
            None => sym!("up"),
        };
        let rounding = match half.name() {
            "even" => Rounding::HalfEven,
            "down" => Rounding::HalfDown,
            _ => Rounding::HalfUp,
        };
        round(ruby, call, number, digits, rounding)?
    };
}

methods! { MATH = |ruby, math: &Value, call|
    "sqrt" (number: f64) => within(ruby, "sqrt", number, 0.0..=f64::INFINITY)?.sqrt();
    "cbrt" (number: f64) => number.cbrt();
    "sin" (angle: f64) => angle.sin();
    "cos" (angle: f64) => angle.cos();
    "tan" (angle: f64) => angle.tan();
    "asin" (number: f64) => within(ruby, "asin", number, -1.0..=1.0)?.asin();
    "acos" (number: f64) => within(ruby, "acos", number, -1.0..=1.0)?.acos();
    "atan" (number: f64) => number.atan();
    "atan2" (rise: f64, run: f64) => rise.atan2(run);
    "sinh" (number: f64) => number.sinh();
    "cosh" (number: f64) => number.cosh();
    "tanh" (number: f64) => number.tanh();
    "asinh" (number: f64) => number.asinh();
    "acosh" (number: f64) => within(ruby, "acosh", number, 1.0..=f64::INFINITY)?.acosh();
    "atanh" (number: f64) => within(ruby, "atanh", number, -1.0..=1.0)?.atanh();
    "exp" (number: f64) => number.exp();
    "expm1" (number: f64) => number.exp_m1();
    "log1p" (number: f64) => within(ruby, "log1p", number, -1.0..=f64::INFINITY)?.ln_1p();
    "log" (number: &Value, base: Option<&Value>) => {
        logarithm(ruby, "log", number, f64::ln)? / base.map_or(Ok(1.0), |base| logarithm(ruby, "log", base, f64::ln))?
    };
    "log2" (number: &Value) => logarithm(ruby, "log2", number, f64::log2)?;
    "log10" (number: &Value) => logarithm(ruby, "log10", number, f64::log10)?;
    "hypot" (first: f64, second: f64) => first.hypot(second);
    "erf" (number: f64) => libm::erf(number);
    "erfc" (number: f64) => libm::erfc(number);
    "gamma" (number: f64) => match libm::tgamma(number) {
        value if value.is_nan() && !number.is_nan() => within(ruby, "gamma", number, 0.0..=f64::INFINITY)?,
        value => value,
    };
    "lgamma" (number: f64) => libm::lgamma_r(within(ruby, "lgamma", number, f64::MIN..=f64::INFINITY)?);
    "frexp" (number: f64) => libm::frexp(number);
    "ldexp" (fraction: f64, exponent: i64) => libm::ldexp(fraction, exponent.clamp(-9_999, 9_999) as i32);
}

pub fn define_constants(state: &State) {
    let (float, math) = (state.core.float, state.core.math);
    let limits = [
        ("INFINITY", f64::INFINITY),
        ("NAN", f64::NAN),
        ("EPSILON", f64::EPSILON),
        ("MAX", f64::MAX),
        ("MIN", f64::MIN_POSITIVE),
    ];
    limits.into_iter().for_each(|(name, value)| state.put_constant(float, Symbol::new(name), value.into()));
    let sizes = [
        ("DIG", 15),
        ("MANT_DIG", 53),
        ("RADIX", 2),
        ("MAX_EXP", 1024),
        ("MIN_EXP", -1021),
        ("MAX_10_EXP", 308),
        ("MIN_10_EXP", -307),
    ];
    sizes.into_iter().for_each(|(name, value)| state.put_constant(float, Symbol::new(name), value.into()));
    state.put_constant(math, sym!("PI"), consts::PI.into());
    state.put_constant(math, sym!("E"), consts::E.into());
    state.put_constant(math, sym!("DomainError"), state.new_class(state.error_class(Error::Argument)).into());
}

#[inline]
fn within(ruby: &mut Ruby, name: &str, number: f64, domain: std::ops::RangeInclusive<f64>) -> Flow<f64> {
    if domain.contains(&number) || number.is_nan() {
        return Ok(number);
    }
    Err(domain_error(ruby, format!("Numerical argument is out of domain - {name}")))
}

pub(super) fn domain_error(ruby: &mut Ruby, message: String) -> Unwind {
    ruby.error_of("Math::DomainError", message)
}

/// An integer too large for a float is scaled down first.
fn logarithm(ruby: &mut Ruby, name: &str, number: &Value, function: fn(f64) -> f64) -> Flow<f64> {
    let (number, excess) = match number {
        Value::Big(number) if number.bits() > 1_000 => {
            (Value::from(&**number >> (number.bits() - 53)), number.bits() - 53)
        }
        _ => (number.clone(), 0),
    };
    let number = ruby.float(&number)?;
    Ok(function(within(ruby, name, number, 0.0..=f64::INFINITY)?) + excess as f64 * function(2.0))
}

#[derive(Clone, Copy)]
enum Rounding {
    Down,
    Up,
    HalfUp,
    HalfDown,
    HalfEven,
}

impl Rounding {
    /// `number * scale`, rounded. The product is inexact, and this corrects for that exactly as far as CRuby does.
    fn apply(self, number: f64, scale: f64) -> f64 {
        if let Rounding::HalfEven = self {
            let (whole, fraction) = (number.abs().trunc() * scale, number.abs().fract() * scale);
            let (below, excess) = (whole + fraction.floor(), fraction.fract());
            let is_tie = excess == 0.5 || (below + 0.5) / scale <= number.abs();
            return (below
                + if excess > 0.5 {
                    1.0
                } else if is_tie {
                    below % 2.0
                } else {
                    0.0
                })
            .copysign(number);
        }
        let near = (number * scale).round();
        let below = if near / scale > number { near - 1.0 } else { near };
        let (middle, is_positive) = ((below + 0.5) / scale, number > 0.0);
        let goes_up = match self {
            Rounding::Down => below < (number * scale).floor(),
            Rounding::Up => below < (number * scale).ceil(),
            _ if below / scale == number => false,

            Rounding::HalfUp if scale != 1.0 && near.abs() > (number * scale).abs() => near > below,
            _ if number != middle => number > middle,
            Rounding::HalfUp => is_positive,
            _ => !is_positive,
        };
        (below + f64::from(u8::from(goes_up))).copysign(number)
    }

    fn method(self) -> Symbol {
        Symbol::new(["floor", "ceil"].get(self as usize).unwrap_or(&"round"))
    }
}

fn round(ruby: &mut Ruby, call: &Call, number: f64, digits: Option<i64>, rounding: Rounding) -> Flow<Value> {
    let digits = digits.unwrap_or(0);
    if i32::try_from(digits).is_err() {
        raise!(ruby, Range, "integer {digits} too big to convert to 'int'");
    }
    let scale = if digits == 0 { 1.0 } else { 10f64.powf(digits as f64) };
    match digits {
        0 => whole(ruby, rounding.apply(number, 1.0)),
        ..0 => {
            let integer = whole(
                ruby,
                if rounding.method() == sym!("round") { number.trunc() } else { rounding.apply(number, 1.0) },
            )?;
            ruby.send_call(rounding.method(), &Call { receiver: &integer, ..*call })
        }
        _ if (number * scale).abs() < 2f64.powi(53) => Ok((rounding.apply(number, scale) / scale).into()),
        _ => Ok(number.into()),
    }
}
