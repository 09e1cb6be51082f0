//! `POSIX`'s mathematics, and its parsing of numbers.

use std::num::FpCategory;

use super::calls;
use crate::runtime::perl::convert::{self, float};
use crate::runtime::perl::system::int;
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

/// A function of so many floats.
macro_rules! of_floats {
    ($name:literal, |$($operand:ident),*| $result:expr) => {
        Native::scalar($name, [$(stringify!($operand)),*].len(), |host, given| {
            let [$($operand),*] = floats(host, given)?;
            Ok($result.into())
        })
    };
}

pub static NUMBERS: &[Native] = &[
    of_floats!("acos", |x| x.acos()),
    of_floats!("acosh", |x| calls::acosh(x)),
    of_floats!("asin", |x| x.asin()),
    of_floats!("asinh", |x| calls::asinh(x)),
    of_floats!("atan", |x| x.atan()),
    of_floats!("atanh", |x| calls::atanh(x)),
    of_floats!("cbrt", |x| x.cbrt()),
    of_floats!("ceil", |x| whole(x.ceil())),
    of_floats!("copysign", |x, y| x.copysign(y)),
    of_floats!("cosh", |x| x.cosh()),
    of_floats!("erf", |x| calls::erf(x)),
    of_floats!("erfc", |x| calls::erfc(x)),
    of_floats!("exp2", |x| x.exp2()),
    of_floats!("expm1", |x| x.exp_m1()),
    of_floats!("fabs", |x| x.abs()),
    of_floats!("fdim", |x, y| calls::fdim(x, y)),
    of_floats!("floor", |x| whole(x.floor())),
    of_floats!("fma", |x, y, z| x.mul_add(y, z)),
    of_floats!("fmax", |x, y| x.max(y)),
    of_floats!("fmin", |x, y| x.min(y)),
    of_floats!("fmod", |x, y| x % y),
    of_floats!("fpclassify", |x| category(x)),
    of_floats!("hypot", |x, y| x.hypot(y)),
    of_floats!("ilogb", |x| calls::ilogb(x)),
    of_floats!("isfinite", |x| i32::from(x.is_finite())),
    of_floats!("isgreater", |x, y| i32::from(x > y)),
    of_floats!("isgreaterequal", |x, y| i32::from(x >= y)),
    of_floats!("isinf", |x| i32::from(x.is_infinite())),
    of_floats!("isless", |x, y| i32::from(x < y)),
    of_floats!("islessequal", |x, y| i32::from(x <= y)),
    of_floats!("islessgreater", |x, y| i32::from(x.partial_cmp(&y).is_some_and(|order| order.is_ne()))),
    of_floats!("isnan", |x| i32::from(x.is_nan())),
    of_floats!("isnormal", |x| i32::from(x.is_normal())),
    of_floats!("issignaling", |x| i32::from(x.is_nan() && x.to_bits() & QUIET == 0)),
    of_floats!("isunordered", |x, y| i32::from(x.is_nan() || y.is_nan())),
    of_floats!("j0", |x| calls::jn(0, x)),
    of_floats!("j1", |x| calls::jn(1, x)),
    of_floats!("jn", |order, x| calls::jn(order as i32, x)),
    of_floats!("ldexp", |x, exponent| calls::ldexp(x, exponent as i32)),
    of_floats!("lgamma", |x| calls::lgamma(x)),
    of_floats!("log10", |x| x.log10()),
    of_floats!("log1p", |x| x.ln_1p()),
    of_floats!("log2", |x| x.log2()),
    of_floats!("logb", |x| calls::logb(x)),
    of_floats!("lrint", |x| x.round_ties_even() as i64),
    of_floats!("lround", |x| x.round() as i64),
    of_floats!("nearbyint", |x| x.round_ties_even()),
    of_floats!("nextafter", |x, y| calls::nextafter(x, y)),
    of_floats!("nexttoward", |x, y| calls::nextafter(x, y)),
    of_floats!("pow", |x, y| x.powf(y)),
    of_floats!("remainder", |x, y| calls::remquo(x, y, &mut 0)),
    of_floats!("rint", |x| x.round_ties_even()),
    of_floats!("round", |x| whole(x.round())),
    of_floats!("scalbn", |x, exponent| calls::ldexp(x, exponent as i32)),
    of_floats!("signbit", |x| i32::from(x.is_sign_negative())),
    of_floats!("sinh", |x| x.sinh()),
    of_floats!("tan", |x| x.tan()),
    of_floats!("tanh", |x| x.tanh()),
    of_floats!("tgamma", |x| calls::tgamma(x)),
    of_floats!("trunc", |x| whole(x.trunc())),
    of_floats!("y0", |x| calls::yn(0, x)),
    of_floats!("y1", |x| calls::yn(1, x)),
    of_floats!("yn", |order, x| calls::yn(order as i32, x)),
    of_floats!("getpayload", |x| x.to_bits() & (QUIET - 1)),
    Native::scalar("nan", 0, |_, given| {
        let payload = given.first().map_or(0, |payload| convert::plain_number(payload).bits());
        Ok(f64::from_bits(f64::NAN.to_bits() | payload & (QUIET - 1)).into())
    }),
    Native::scalar("_signalling_nan", 1, |_, given| {
        let payload = convert::plain_number(&given[0]).bits() & (QUIET - 1);
        Ok(f64::from_bits(f64::INFINITY.to_bits() | payload.max(1)).into())
    }),
    Native::list("frexp", 1, |host, given, _| {
        let mut exponent = 0;
        Ok(vec![calls::frexp(float(host, &given[0])?, &mut exponent).into(), exponent.into()])
    }),
    Native::list("modf", 1, |host, given, _| {
        let mut whole = 0.0;
        Ok(vec![calls::modf(float(host, &given[0])?, &mut whole).into(), whole.into()])
    }),
    Native::list("remquo", 2, |host, given, _| {
        let ([x, y], mut quotient) = (floats(host, given)?, 0);
        Ok(vec![calls::remquo(x, y, &mut quotient).into(), quotient.into()])
    }),
    Native::list("strtod", 1, |host, given, want| parse(host, given, want, |text, _| calls::parse_float(text))),
    Native::list("strtold", 1, |host, given, want| parse(host, given, want, |text, _| calls::parse_float(text))),
    Native::list("strtol", 1, |host, given, want| parse(host, given, want, calls::parse_signed)),
    Native::list("strtoul", 1, |host, given, want| parse(host, given, want, calls::parse_unsigned)),
    Native::scalar("ULONG_MAX", 0, |_, _| Ok(u64::MAX.into())).prototyped(""),
];

/// The bit that tells a quiet NaN from a signalling one. Its payload lies below.
const QUIET: u64 = 1 << 51;

fn floats<const COUNT: usize>(host: &mut dyn Host, arguments: &[Value]) -> Flow<[f64; COUNT]> {
    let mut numbers = [0.0; COUNT];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = float(host, argument)?;
    }
    Ok(numbers)
}

/// An integer where that prints as the float would, since it is quicker to index and count with.
fn whole(number: f64) -> Value {
    if number != 0.0 && number.abs() < 1e15 { (number as i64).into() } else { number.into() }
}

/// As the `FP_` constants number them.
fn category(number: f64) -> i32 {
    match number.classify() {
        FpCategory::Nan => 0,
        FpCategory::Infinite => 1,
        FpCategory::Zero => 2,
        FpCategory::Subnormal => 3,
        FpCategory::Normal => 4,
    }
}

/// `TEXT, BASE` gives the number, and in list context how many bytes are left over.
fn parse<T: Into<Value>>(
    host: &mut dyn Host,
    arguments: &[Value],
    want: Want,
    parse: fn(&[u8], i32) -> (T, usize),
) -> Flow<Vec<Value>> {
    let (text, base) = (convert::text(host, &arguments[0])?, arguments.get(1).map_or(Ok(0), |base| int(host, base))?);
    nix::Error::set_raw(host.errno);
    let (number, left) = parse(text.bytes(), base);
    host.errno = nix::Error::last_raw();
    Ok(std::iter::once(number.into()).chain((want == Want::List).then(|| left.into())).collect())
}
