//! Reading numbers from strings: as far as possible for `to_i` and `to_f`, and wholly for `Integer` and `Float`.

use crate::runtime::ruby::big_integers;

use super::is_space;
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::{Str, Value};

methods! { NUMERALS = |ruby, text: Str, call|
    "to_i" (radix: Option<i64>) => match radix.unwrap_or(10) {
        radix @ ..0 => raise!(ruby, Argument, "invalid radix {radix}"),
        radix => lenient_integer(&text, checked_radix(ruby, radix)?),
    };
    "hex" () => lenient_integer(&text, Radix::Is(16));
    "oct" () => lenient_integer(&text, Radix::ByPrefixOr(8));
    "to_f" () => Reader::after_space(&text).float().unwrap_or(0.0);
}

#[derive(Clone, Copy)]
enum Radix {
    Is(u32),
    ByPrefixOr(u32),
}

fn checked_radix(ruby: &mut Ruby, radix: i64) -> Flow<Radix> {
    match radix {
        0 | -1 => Ok(Radix::ByPrefixOr(10)),
        -36..=-2 => Ok(Radix::ByPrefixOr(-radix as u32)),
        2..=36 => Ok(Radix::Is(radix as u32)),
        _ => raise!(ruby, Argument, "invalid radix {radix}"),
    }
}

fn lenient_integer(text: &Str, radix: Radix) -> Value {
    Reader::after_space(text).integer(radix).unwrap_or(Value::Int(0))
}

pub fn strict_integer(ruby: &mut Ruby, text: &Str, radix: i64) -> Flow<Option<Value>> {
    let mut reader = Reader::after_space(text);
    let integer = reader.integer(checked_radix(ruby, radix)?);
    Ok(if reader.rest.iter().all(is_space) { integer } else { None })
}

pub fn strict_float(text: &Str) -> Option<f64> {
    let mut reader = Reader::after_space(text);
    let is_hexadecimal = matches!(reader.rest, [b'0', b'x' | b'X', ..] | [b'+' | b'-', b'0', b'x' | b'X', ..]);
    let number = if is_hexadecimal { reader.hexadecimal_float() } else { reader.float() }?;
    let may_end_in_point = !reader.kept.contains(['.', 'e', 'E']);
    let rest = if let (true, [b'.', rest @ ..]) = (may_end_in_point, reader.rest) { rest } else { reader.rest };
    rest.iter().all(is_space).then_some(number)
}

struct Reader<'a> {
    rest: &'a [u8],
    /// What has been read, without underscores or a prefix.
    kept: String,
}

impl Reader<'_> {
    fn after_space(text: &Str) -> Reader<'_> {
        Reader {
            rest: &text.bytes()[text.bytes().iter().take_while(|byte| is_space(byte)).count()..],
            kept: String::new(),
        }
    }

    fn keep(&mut self, count: usize) {
        self.kept.extend(self.rest.split_off(..count).unwrap_or_default().iter().map(|byte| char::from(*byte)));
    }

    fn sign(&mut self) {
        self.keep(usize::from(matches!(self.rest, [b'+' | b'-', ..])));
    }

    /// One underscore may stand between two digits.
    fn digits(&mut self, radix: u32) -> bool {
        let (before, is_digit) = (self.kept.len(), |byte: &u8| char::from(*byte).is_digit(radix));
        while self.rest.first().is_some_and(is_digit) {
            self.keep(self.rest.iter().take_while(|byte| is_digit(byte)).count());
            self.rest =
                self.rest.strip_prefix(b"_").filter(|rest| rest.first().is_some_and(is_digit)).unwrap_or(self.rest);
        }
        self.kept.len() > before
    }

    fn integer(&mut self, radix: Radix) -> Option<Value> {
        self.sign();
        let prefixed = match self.rest {
            [b'0', letter, ..] => {
                b"bodx".iter().position(|known| *known == letter | 0x20).map(|index| [2, 8, 10, 16][index])
            }
            _ => None,
        };
        let radix = match radix {
            Radix::Is(radix) => radix,
            Radix::ByPrefixOr(usual) => prefixed.unwrap_or(if self.rest.starts_with(b"0") { 8 } else { usual }),
        };
        self.rest = &self.rest[if prefixed == Some(radix) { 2 } else { 0 }..];
        self.digits(radix).then_some(())?;
        i64::from_str_radix(&self.kept, radix)
            .ok()
            .map(Value::Int)
            .or_else(|| big_integers::parsed(&self.kept, radix).map(Value::from))
    }

    /// Such as `0x1.8p3`.
    fn hexadecimal_float(&mut self) -> Option<f64> {
        self.sign();
        let sign = if std::mem::take(&mut self.kept) == "-" { -1.0 } else { 1.0 };
        self.rest = &self.rest[2..];
        self.digits(16).then_some(())?;
        let whole_digits = self.kept.len();
        if let [b'.', rest @ ..] = self.rest {
            self.rest = rest;
            self.digits(16);
        }
        let digits = std::mem::take(&mut self.kept);
        let mantissa =
            digits.chars().filter_map(|digit| digit.to_digit(16)).fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit));
        let mut exponent = 0;
        if let [b'p' | b'P', rest @ ..] = self.rest {
            self.rest = rest;
            self.sign();
            self.digits(10);
            exponent = self.kept.parse::<f64>().ok()?.clamp(-1e5, 1e5) as i32;
        }
        self.kept = ".".into();
        Some(sign * libm::ldexp(mantissa, exponent - 4 * (digits.len() - whole_digits).min(1 << 20) as i32))
    }

    fn float(&mut self) -> Option<f64> {
        self.sign();
        self.digits(10);
        if let [b'.', b'0'..=b'9' | b'e' | b'E', ..] = self.rest {
            self.keep(1);
            self.digits(10);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.rest {
            self.keep(1);
            self.sign();
            self.digits(10);
        }
        self.kept.parse().ok()
    }
}
