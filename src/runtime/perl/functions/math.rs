//! Numeric functions.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::number::{self, Number};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arithmetic, convert, overload};
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

fn real(host: &mut dyn Host, name: &str, argument: &Value, function: fn(f64) -> Option<f64>) -> Flow<Value> {
    if let Some(result) = overload::strict_unary(host, name, argument)? {
        return Ok(result);
    }
    let number = convert::float(host, argument)?;
    match function(number) {
        Some(result) => Ok(result.into()),
        None => fail!(host, "Can't take {name} of {}", convert::plain_text(&number.into())),
    }
}

pub fn sin(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    real(host, "sin", &arguments[0], |number| Some(number.sin()))
}

pub fn cos(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    real(host, "cos", &arguments[0], |number| Some(number.cos()))
}

pub fn exp(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    real(host, "exp", &arguments[0], |number| Some(number.exp()))
}

pub fn log(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    real(host, "log", &arguments[0], |number| if number <= 0.0 { None } else { Some(number.ln()) })
}

pub fn sqrt(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    real(host, "sqrt", &arguments[0], |number| if number < 0.0 { None } else { Some(number.sqrt()) })
}

pub fn atan2(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if let Some(result) = overload::function(host, "atan2", &arguments[0], &arguments[1])? {
        return Ok(result);
    }
    let across = convert::float(host, &arguments[1])?;
    Ok(convert::float(host, &arguments[0])?.atan2(across).into())
}

pub fn int(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    match overload::unary(host, "int", &arguments[0])? {
        Some(result) => Ok(result),
        None => Ok(arithmetic::truncate(convert::number(host, &arguments[0])?).into()),
    }
}

pub fn abs(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if let Some(result) = overload::absolute(host, &arguments[0])? {
        return Ok(result);
    }
    let number = convert::number(host, &arguments[0])?;
    Ok(arithmetic::absolute(number).into())
}

pub fn hex(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let text = narrow_text(host, &arguments[0], "hex")?;
    read_digits(host, after_prefix(text.bytes(), b'x').unwrap_or(text.bytes()), 16)
}

pub fn oct(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let text = narrow_text(host, &arguments[0], "oct")?;
    let text = text.bytes().trim_ascii_start();
    let prefixed = [(b'x', 16), (b'b', 2), (b'o', 8)]
        .iter()
        .find_map(|(letter, radix)| Some((after_prefix(text, *letter)?, *radix)));
    let (digits, radix) = prefixed.unwrap_or((text, 8));
    read_digits(host, digits, radix)
}

fn narrow_text(host: &mut dyn Host, value: &Value, function: &str) -> Flow<Str> {
    let Some(text) = convert::text(host, value)?.narrowed() else { fail!(host, "Wide character in {function}") };
    Ok(text)
}

fn after_prefix(text: &[u8], letter: u8) -> Option<&[u8]> {
    let (first, rest) = text.strip_prefix(b"0").unwrap_or(text).split_first()?;
    first.eq_ignore_ascii_case(&letter).then_some(rest)
}

fn read_digits(host: &mut dyn Host, digits: &[u8], radix: u32) -> Flow<Value> {
    let (number, used) = number::parse_radix(digits, radix);
    let name = number::radix_name(radix);
    if matches!(number, Number::Float(_)) {
        warnings::warn_by_default(host, Category::Overflow, format_args!("Integer overflow in {name} number"))?;
    }
    if let Some(&stray) = digits.get(used).filter(|stray| radix != 8 || stray.is_ascii_digit()) {
        warnings::warn(host, Category::Digit, format_args!("Illegal {name} digit '{}' ignored", char::from(stray)))?;
    }
    if let Some(problem) = number::portability_problem(number, radix) {
        warnings::warn(host, Category::Portable, problem)?;
    }
    Ok(number.into())
}

/// The state of POSIX's `drand48`, which perl uses everywhere, so a seeded program gives the same numbers.
#[derive(Default)]
struct Generator(Option<u64>);

fn seeded(seed: u64) -> u64 {
    u64::from(seed as u32) << 16 | 0x330E
}

/// With `PERL_RAND_SEED`, the seeds of a run follow from that number.
fn fresh_seed(host: &mut dyn Host) -> u64 {
    #[derive(Default)]
    struct SeedCount(u64);
    let chosen = std::env::var("PERL_RAND_SEED").ok().and_then(|seed| seed.trim().parse::<u64>().ok());
    let Some(chosen) = chosen.filter(|seed| *seed != 0 && host.taint.is_none()) else {
        return std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id()) >> 32;
    };
    let count = &mut host.extension::<SeedCount>().0;
    *count += 1;
    chosen.wrapping_add((*count - 1).wrapping_mul(0x9E37_79B9))
}

/// A number from 0 up to, but not including, 1.
pub fn random_fraction(host: &mut dyn Host) -> f64 {
    const MODULUS: u64 = 1 << 48;
    let state = match &mut host.extension::<Generator>().0 {
        Some(state) => state,
        None => {
            let state = seeded(fresh_seed(host));
            host.extension::<Generator>().0.insert(state)
        }
    };
    *state = state.wrapping_mul(0x5_DEEC_E66D).wrapping_add(0xB) % MODULUS;
    *state as f64 / MODULUS as f64
}

pub fn rand(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let limit = arguments.first().map_or(Ok(1.0), |limit| convert::float(host, limit))?;
    Ok((random_fraction(host) * if limit == 0.0 { 1.0 } else { limit }).into())
}

pub fn srand(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let seed = match arguments.first().filter(|seed| seed.is_defined()) {
        Some(seed) => {
            let seed = convert::number(host, seed)?;
            if seed.float().abs() > u64::MAX as f64 {
                warnings::warn_by_default(host, Category::Overflow, "Integer overflow in srand")?;
            }
            seed.clamped().unsigned_abs()
        }
        None => fresh_seed(host),
    };
    host.extension::<Generator>().0 = Some(seeded(seed));
    Ok(if seed == 0 { "0 but true".into() } else { seed.into() })
}
