//! `format` and `String#%`.

use num_bigint::{BigInt, Sign};

use super::{Error, Ruby, arithmetic, characters, raise};
use crate::runtime::{Flow, floats};
use crate::value::ruby::{Symbol, sym};
use crate::value::{Str, Value};

#[derive(Default)]
struct Directive {
    is_left_aligned: bool,
    pads_with_zeros: bool,
    is_alternate: bool,
    /// What stands before a number that is not negative.
    positive_sign: &'static str,
    width: usize,
    precision: Option<usize>,
    argument: Option<Value>,
}

struct Formatter<'a, 'r> {
    ruby: &'a mut Ruby<'r>,
    rest: &'a [u8],
    arguments: &'a [Value],
    used: usize,
    out: Str,
}

pub fn format(ruby: &mut Ruby, template: &Str, arguments: &[Value]) -> Flow<Str> {
    let out = Str::from_storage(b"", template.is_wide());
    let mut formatter = Formatter { ruby, rest: template.bytes(), arguments, used: 0, out };
    while let Some(at) = memchr::memchr(b'%', formatter.rest) {
        formatter.out.push_storage(&formatter.rest[..at]);
        formatter.rest = &formatter.rest[at + 1..];
        formatter.directive()?;
    }
    formatter.out.push_storage(formatter.rest);
    Ok(formatter.out)
}

impl Formatter<'_, '_> {
    fn directive(&mut self) -> Flow<()> {
        let mut directive = Directive::default();
        loop {
            let before = self.rest;
            let Some(&letter) = self.rest.split_off_first() else {
                raise!(self.ruby, Argument, "incomplete format specifier; use %% (double %) instead");
            };
            match letter {
                b'-' => directive.is_left_aligned = true,
                b'0' => directive.pads_with_zeros = true,
                b'#' => directive.is_alternate = true,
                b'+' => directive.positive_sign = "+",
                b' ' if directive.positive_sign.is_empty() => directive.positive_sign = " ",
                b' ' => {}
                b'1'..=b'9' | b'*' => {
                    self.rest = before;
                    self.width_or_position(&mut directive)?;
                }
                b'.' => directive.precision = self.number()?.try_into().ok(),
                b'<' => directive.argument = Some(self.named(['<', '>'])?),
                b'{' => {
                    directive.argument = Some(self.named(['{', '}'])?);
                    return self.convert(b's', directive);
                }
                b'%' => {
                    self.out.push_storage(b"%");
                    return Ok(());
                }
                _ => return self.convert(letter, directive),
            }
        }
    }

    fn width_or_position(&mut self, directive: &mut Directive) -> Flow<()> {
        let number = self.number()?;
        if let Some(rest) = self.rest.strip_prefix(b"$") {
            (self.rest, directive.argument) = (rest, Some(self.argument((number as usize).wrapping_sub(1))?));
        } else {
            directive.width = number.unsigned_abs() as usize;
            directive.is_left_aligned |= number < 0;
        }
        Ok(())
    }

    /// Digits, or a `*` for the next argument.
    fn number(&mut self) -> Flow<i64> {
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let number = match rest.strip_prefix(b"*").filter(|_| digits.is_empty()) {
            Some(rest) => {
                self.rest = rest;
                self.next_argument().and_then(|number| self.ruby.integer(&number))?
            }
            None => {
                self.rest = rest;
                digits.iter().fold(0i64, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
            }
        };
        if i32::try_from(number).is_err() {
            raise!(self.ruby, Argument, "width too big");
        }
        Ok(number)
    }

    fn argument(&mut self, index: usize) -> Flow<Value> {
        self.arguments.get(index).cloned().ok_or_else(|| self.ruby.error(Error::Argument, "too few arguments"))
    }

    fn next_argument(&mut self) -> Flow<Value> {
        self.used += 1;
        self.argument(self.used - 1)
    }

    fn named(&mut self, [open, close]: [char; 2]) -> Flow<Value> {
        let Some(end) = memchr::memchr(close as u8, self.rest) else {
            raise!(self.ruby, Argument, "malformed name - unmatched parenthesis");
        };
        let name = Symbol::new(&String::from_utf8_lossy(&self.rest[..end]));
        self.rest = &self.rest[end + 1..];
        let [Value::Map(map)] = self.arguments else { raise!(self.ruby, Argument, "one hash required") };
        let value = self.ruby.lookup_or_default(map, &name.into())?;
        if value.is_nil() && map.keyword(name).is_none() {
            let details = [("@__key", name.into()), ("@__receiver", map.clone().into())];
            return Err(self.ruby.error_with(Error::Key, format!("key{open}{name}{close} not found"), &details));
        }
        Ok(value)
    }

    fn convert(&mut self, letter: u8, mut directive: Directive) -> Flow<()> {
        if !b"diuoxXbBfeEgGaAspc".contains(&letter) {
            raise!(self.ruby, Argument, "malformed format string - %{}", letter as char);
        }
        let value = directive.argument.take().map_or_else(|| self.next_argument(), Ok)?;
        let (text, limit) = match (letter, &value) {
            (b's', _) => (self.ruby.text_of(&value)?, directive.precision),
            (b'p', _) => (characters::utf8(self.ruby.inspected(&value)?), directive.precision),
            (b'c', Value::Text(text)) => (text.content(), Some(1)),
            (b'c', _) => (self.ruby.integer(&value).and_then(|code| self.ruby.character(code))?, None),
            (b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', _) => (self.float(letter, &value, &directive)?, None),
            _ => (self.integer(letter, &value, &directive)?, None),
        };
        let end = limit.and_then(|limit| characters::offset(&text, 0, limit)).unwrap_or(text.len());
        let padding = vec![b' '; directive.width.saturating_sub(characters::count_before(&text, end))];
        let (before, after) = if directive.is_left_aligned { (&[][..], &padding[..]) } else { (&padding[..], &[][..]) };
        [before, &text.bytes()[..end], after].into_iter().for_each(|part| self.out.push_storage(part));
        Ok(())
    }

    fn integer(&mut self, letter: u8, value: &Value, directive: &Directive) -> Flow<Str> {
        let whole = match value {
            Value::Int(_) | Value::Big(_) => value.clone(),
            _ => self.ruby.send(&self.ruby.core.kernel.into(), sym!("Integer"), std::slice::from_ref(value))?,
        };
        let number = arithmetic::as_big(&whole).unwrap_or_default();
        let (radix, prefix) = match letter.to_ascii_lowercase() {
            b'x' => (16, "0x"),
            b'o' => (8, "0"),
            b'b' => (2, "0b"),
            _ => (10, ""),
        };
        let prefix = if directive.is_alternate && number.sign() != Sign::NoSign { prefix } else { "" };
        let (lead, digits, filler) = match number.sign() {
            Sign::Minus if radix != 10 && directive.positive_sign.is_empty() => {
                let digits = complement(&number, radix);
                (format!("{prefix}.."), digits.clone(), digits.chars().next().unwrap_or('0'))
            }
            Sign::Minus => (format!("-{prefix}"), number.magnitude().to_str_radix(radix), '0'),
            _ => (format!("{}{prefix}", directive.positive_sign), number.to_str_radix(radix), '0'),
        };
        let dots = if filler == '0' { 0 } else { 2 };
        let fewest = directive.precision.map_or(directive.zero_width(&lead), |digits| digits.saturating_sub(dots));
        Ok(spell(letter, &lead, filler, fewest, &digits))
    }

    fn float(&mut self, letter: u8, value: &Value, directive: &Directive) -> Flow<Str> {
        let number = match arithmetic::as_float(value) {
            Some(number) => number,
            None => self
                .ruby
                .send(&self.ruby.core.kernel.into(), sym!("Float"), std::slice::from_ref(value))
                .and_then(|number| self.ruby.float(&number))?,
        };
        let sign = if number.is_sign_negative() && !number.is_nan() { "-" } else { directive.positive_sign };
        if !number.is_finite() {
            return Ok(characters::utf8(format!("{sign}{}", if number.is_nan() { "NaN" } else { "Inf" })));
        }
        let (size, precision, is_alternate) = (number.abs(), directive.precision.unwrap_or(6), directive.is_alternate);
        let size = match letter.to_ascii_lowercase() {
            b'f' => toward_even(size, |exponent| exponent + 1 + precision as i64),
            b'e' => toward_even(size, |_| 1 + precision as i64),
            b'g' => toward_even(size, |_| precision.max(1) as i64),
            _ => size,
        };
        let (prefix, digits) = match letter.to_ascii_lowercase() {
            b'f' => ("", floats::fixed(size, precision, is_alternate)),
            b'e' => ("", floats::scientific(size, precision, is_alternate)),
            b'g' => ("", floats::general(size, precision, is_alternate)),
            _ => ("0x", floats::hexadecimal(size, directive.precision, is_alternate)),
        };
        let lead = format!("{sign}{prefix}");
        Ok(spell(letter, &lead, '0', directive.zero_width(&lead), &digits))
    }
}

impl Directive {
    /// How many digits the `0` flag asks for after `lead`.
    fn zero_width(&self, lead: &str) -> usize {
        if self.pads_with_zeros && !self.is_left_aligned { self.width.saturating_sub(lead.len()) } else { 0 }
    }
}

/// CRuby takes a number within rounding error of a tie, such as 12.345 in two places, to be one, and rounds it to the
/// even digit. `kept` gives the count of digits that stay, from the decimal exponent.
fn toward_even(size: f64, kept: impl Fn(i64) -> i64) -> f64 {
    let exponent = size.log10().floor().clamp(-999.0, 999.0) as i64;
    let (count, power) = (kept(exponent), |exponent: i64| 10f64.powi(exponent as i32));
    let scale = power(count - 1 - exponent);
    let (whole, error) = ((size * scale).floor(), (2.0 * size * scale + 7.0 * power(count - 1)) * f64::EPSILON);
    if (1..=14).contains(&count) && (size * scale - whole - 0.5).abs() <= error {
        (whole + whole % 2.0) / scale
    } else {
        size
    }
}

fn spell(letter: u8, lead: &str, filler: char, fewest: usize, digits: &str) -> Str {
    let text = [lead, &filler.to_string().repeat(fewest.saturating_sub(digits.len())), digits].concat();
    characters::utf8(if letter.is_ascii_uppercase() { text.to_uppercase() } else { text })
}

/// A negative number in two's complement, with one of its endless leading digits.
fn complement(number: &BigInt, radix: u32) -> String {
    let width = number.magnitude().to_str_radix(radix).len() as u32 + 1;
    let digits = (BigInt::from(radix).pow(width) + number).to_str_radix(radix);
    let highest = char::from_digit(radix - 1, radix).unwrap_or('1');
    format!("{highest}{}", digits.trim_start_matches(highest))
}
