//! `format` and `String#%`.

use num_bigint::{BigInt, BigUint, Sign};

use super::{Error, Ruby, arithmetic, raise};
use crate::runtime::{Flow, floats};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, sym};

#[derive(Default)]
struct Directive {
    is_left_aligned: bool,
    pads_with_zeros: bool,
    is_alternate: bool,
    /// What stands before a number that is not negative.
    positive_sign: &'static str,
    has_width: bool,
    width: usize,
    has_point: bool,
    precision: Option<usize>,
    argument: Option<Value>,
}

/// How the directives of a template choose their arguments. They must all agree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Addressing {
    InTurn,
    Numbered,
    Named,
}

struct Formatter<'a, 'r> {
    ruby: &'a mut Ruby<'r>,
    template: &'a Encoded,
    rest: &'a [u8],
    arguments: &'a [Value],
    used: usize,
    addressing: Option<Addressing>,
    out: Encoded,
}

pub fn format(ruby: &mut Ruby, template: &Encoded, arguments: &[Value]) -> Flow<Encoded> {
    if !template.encoding().is_ascii_compatible() {
        return Err(ruby.incompatibility(format!("ASCII incompatible encoding: {}", template.encoding())));
    }
    let out = Encoded::with_capacity(template.len() + 16, template.encoding());
    let mut formatter = Formatter { ruby, template, rest: template.bytes(), arguments, used: 0, addressing: None, out };
    while let Some(at) = memchr::memchr(b'%', formatter.rest) {
        formatter.copy(at)?;
        formatter.rest = &formatter.rest[1..];
        formatter.directive()?;
    }
    formatter.copy(formatter.rest.len())?;
    formatter.check_all_used().map(|()| formatter.out)
}

impl Formatter<'_, '_> {
    /// Copies some bytes of the template.
    fn copy(&mut self, count: usize) -> Flow<()> {
        let bytes = self.rest.split_off(..count).unwrap_or_default();
        if self.out.encoding() != self.template.encoding() {
            return self.ruby.join(&mut self.out, &self.template.alike(bytes));
        }
        self.out.push_bytes(bytes);
        Ok(())
    }

    fn check_all_used(&mut self) -> Flow<()> {
        const PROBLEM: &str = "too many arguments for format string";
        let goes_in_turn = self.addressing.is_none_or(|addressing| addressing == Addressing::InTurn);
        if !goes_in_turn || self.used >= self.arguments.len() || matches!(self.arguments, [Value::Map(_)]) {
            return Ok(());
        }
        if self.ruby.global("$DEBUG").get().is_truthy() {
            raise!(self.ruby, Argument, "{PROBLEM}");
        }
        self.ruby.warn_if_verbose(PROBLEM)
    }

    fn directive(&mut self) -> Flow<()> {
        let (mut directive, start) = (Directive::default(), self.rest.len());
        loop {
            let before = self.rest;
            let Some(&letter) = self.rest.split_off_first() else {
                raise!(self.ruby, Argument, "incomplete format specifier; use %% (double %) instead");
            };
            match letter {
                b'-' | b'0' | b'#' | b'+' | b' ' => self.flag(letter, &mut directive)?,
                b'1'..=b'9' | b'*' => {
                    self.rest = before;
                    self.width_or_position(&mut directive)?;
                }
                b'.' if directive.has_point => raise!(self.ruby, Argument, "precision given twice"),
                b'.' => (directive.has_point, directive.precision) = (true, self.number("precision")?.try_into().ok()),
                b'<' | b'{' if directive.argument.is_some() => {
                    raise!(self.ruby, Argument, "named after named or numbered")
                }
                b'<' => directive.argument = Some(self.named(['<', '>'])?),
                b'{' => {
                    directive.argument = Some(self.named(['{', '}'])?);
                    return self.convert(b's', directive);
                }
                b'%' if before.len() < start && directive.argument.is_none() => {
                    raise!(self.ruby, Argument, "invalid format character - %")
                }
                b'%' => {
                    self.out.push_bytes(b"%");
                    return Ok(());
                }
                _ => return self.convert(letter, directive),
            }
        }
    }

    fn flag(&mut self, letter: u8, directive: &mut Directive) -> Flow<()> {
        match letter {
            _ if directive.has_point => raise!(self.ruby, Argument, "flag after precision"),
            _ if directive.has_width => raise!(self.ruby, Argument, "flag after width"),
            b'-' => directive.is_left_aligned = true,
            b'0' => directive.pads_with_zeros = true,
            b'#' => directive.is_alternate = true,
            b'+' => directive.positive_sign = "+",
            _ if directive.positive_sign.is_empty() => directive.positive_sign = " ",
            _ => {}
        }
        Ok(())
    }

    fn width_or_position(&mut self, directive: &mut Directive) -> Flow<()> {
        if let Some(argument) = self.numbered()? {
            if directive.argument.replace(argument).is_some() {
                raise!(self.ruby, Argument, "value given twice");
            }
            return Ok(());
        }
        if directive.has_width || directive.has_point {
            raise!(
                self.ruby,
                Argument,
                "width {}",
                if directive.has_width { "given twice" } else { "after precision" }
            );
        }
        let number = self.number("width")?;
        (directive.has_width, directive.width) = (true, number.unsigned_abs() as usize);
        directive.is_left_aligned |= number < 0;
        Ok(())
    }

    /// The number that the template goes on with, and what follows it.
    fn digits(&self) -> (i64, usize) {
        let digits = self.rest.iter().take_while(|byte| byte.is_ascii_digit());
        digits.fold((0i64, 0), |(sum, count), digit| {
            (sum.saturating_mul(10).saturating_add((digit - b'0').into()), count + 1)
        })
    }

    /// The argument that `1$` or its like names.
    fn numbered(&mut self) -> Flow<Option<Value>> {
        let (number, length) = self.digits();
        if length == 0 || self.rest.get(length) != Some(&b'$') {
            return Ok(None);
        }
        self.rest = &self.rest[length + 1..];
        self.address(Addressing::Numbered)?;
        self.argument((number as usize).wrapping_sub(1)).map(Some)
    }

    /// Digits, or a `*` for an argument.
    fn number(&mut self, role: &str) -> Flow<i64> {
        let (mut number, length) = self.digits();
        self.rest = &self.rest[length..];
        if let (0, Some(rest)) = (length, self.rest.strip_prefix(b"*")) {
            self.rest = rest;
            let argument = self.numbered()?.map_or_else(|| self.next_argument(), Ok)?;
            number = self.ruby.integer(&argument)?;
        }
        if i32::try_from(number).is_err() {
            raise!(self.ruby, Argument, "{role} too big");
        }
        Ok(number)
    }

    fn address(&mut self, addressing: Addressing) -> Flow<()> {
        let word = |addressing| ["unnumbered", "numbered", "named"][addressing as usize];
        match *self.addressing.get_or_insert(addressing) {
            earlier if earlier != addressing => {
                raise!(self.ruby, Argument, "{} mixed with {}", word(addressing), word(earlier))
            }
            _ => Ok(()),
        }
    }

    fn argument(&mut self, index: usize) -> Flow<Value> {
        self.arguments.get(index).cloned().ok_or_else(|| self.ruby.error(Error::Argument, "too few arguments"))
    }

    fn next_argument(&mut self) -> Flow<Value> {
        self.address(Addressing::InTurn)?;
        self.used += 1;
        self.argument(self.used - 1)
    }

    fn named(&mut self, [open, close]: [char; 2]) -> Flow<Value> {
        let Some(end) = memchr::memchr(close as u8, self.rest) else {
            raise!(self.ruby, Argument, "malformed name - unmatched parenthesis");
        };
        let name = self.ruby.symbol_of(&self.template.alike(&self.rest[..end]))?;
        self.rest = &self.rest[end + 1..];
        self.address(Addressing::Named)?;
        let table = match self.arguments {
            [only] => self.ruby.try_convert(only, self.ruby.core.hash, sym!("to_hash"))?,
            _ => None,
        };
        let Some(Value::Map(map)) = &table else { raise!(self.ruby, Argument, "one hash required") };
        let value = self.ruby.lookup_or_default(map, &name.into())?;
        if value.is_nil() && self.ruby.lookup(map, &name.into())?.is_none() {
            let details = [("@__key", name.into()), ("@__receiver", map.clone().into())];
            return Err(self.ruby.error_with(Error::Key, format!("key{open}{name}{close} not found"), &details));
        }
        Ok(value)
    }

    fn convert(&mut self, letter: u8, mut directive: Directive) -> Flow<()> {
        match letter {
            _ if b"diuoxXbBfeEgGaAspc".contains(&letter) => {}
            b' '..=b'~' => raise!(self.ruby, Argument, "malformed format string - %{}", char::from(letter)),
            _ => raise!(self.ruby, Argument, "malformed format string"),
        }
        let value = directive.argument.take().map_or_else(|| self.next_argument(), Ok)?;
        let (text, limit) = match letter {
            b's' => (self.ruby.displayed(&value)?, directive.precision),
            b'p' => (self.ruby.inspection(&value)?, directive.precision),
            b'c' => (self.character(&value)?, Some(1)),
            b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => (self.float(letter, &value, &directive)?, None),
            _ => (self.integer(letter, &value, &directive)?, None),
        };
        let text = text.slice(0..limit.and_then(|limit| text.advance(0, limit)).unwrap_or(text.len()));
        let padding =
            vec![
                b' ';
                if directive.has_width { directive.width.saturating_sub(text.count_before(text.len())) } else { 0 }
            ];
        self.out.push_bytes(if directive.is_left_aligned { &[] } else { &padding });
        self.ruby.join(&mut self.out, &text)?;
        self.out.push_bytes(if directive.is_left_aligned { &padding } else { &[] });
        Ok(())
    }

    fn character(&mut self, value: &Value) -> Flow<Encoded> {
        if let Some(Value::Text(text)) = self.ruby.try_convert(value, self.ruby.core.string, sym!("to_str"))? {
            return Ok(text.encoded());
        }
        match (self.ruby.integer(value)?, self.out.encoding()) {
            (..0, _) => raise!(self.ruby, Argument, "invalid character"),
            (byte @ 0x80..0x100, Encoding::US_ASCII) => self.ruby.character(byte, Encoding::BINARY),
            (code, encoding) => self.ruby.character(code, encoding),
        }
    }

    fn integer(&mut self, letter: u8, value: &Value, directive: &Directive) -> Flow<Encoded> {
        let whole = match value {
            Value::Int(_) | Value::Big(_) => value.clone(),
            _ => self.ruby.send(&self.ruby.core.kernel.into(), sym!("Integer"), std::slice::from_ref(value))?,
        };
        if let (Value::Int(number @ 0..), b'd', None, "") =
            (&whole, letter, directive.precision, directive.positive_sign)
        {
            return Ok(spell(letter, "", '0', directive.zero_width(""), itoa::Buffer::new().format(*number)));
        }
        let number = arithmetic::as_big(&whole).unwrap_or_default();
        let (radix, prefix) = match letter.to_ascii_lowercase() {
            b'x' => (16, "0x"),
            b'o' => (8, "0"),
            b'b' => (2, "0b"),
            _ => (10, ""),
        };
        // The digits of a negative octal number in two's complement need no zero before them.
        let is_complement = number.sign() == Sign::Minus && radix != 10 && directive.positive_sign.is_empty();
        let is_marked = directive.is_alternate && number.sign() != Sign::NoSign && !(radix == 8 && is_complement);
        let prefix = if is_marked { prefix } else { "" };
        let (lead, digits, filler) = match number.sign() {
            _ if is_complement => {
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

    /// `%f` of an integer or a fraction, which loses nothing to a float.
    fn exact(&mut self, value: &Value, directive: &Directive) -> Flow<Encoded> {
        let mut part = |name| {
            Ok::<_, crate::runtime::Unwind>(arithmetic::as_big(&self.ruby.send(value, name, &[])?).unwrap_or_default())
        };
        let (top, bottom, places) =
            (part(sym!("numerator"))?, part(sym!("denominator"))?, directive.precision.unwrap_or(6));
        let scaled = top.magnitude() * BigUint::from(10u8).pow(places as u32) + bottom.magnitude() / 2u8;
        let digits = (scaled / bottom.magnitude().max(&BigUint::from(1u8))).to_string();
        let mut digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
        if places > 0 {
            digits.insert(digits.len() - places, '.');
        }
        let sign = if top.sign() == Sign::Minus { "-" } else { directive.positive_sign };
        Ok(spell(b'f', sign, '0', directive.zero_width(sign), &digits))
    }

    fn float(&mut self, letter: u8, value: &Value, directive: &Directive) -> Flow<Encoded> {
        let is_fraction = matches!(value, Value::Object(_)) && self.ruby.class_name(value) == "Rational";
        if letter == b'f' && (is_fraction || matches!(value, Value::Int(_) | Value::Big(_))) {
            return self.exact(value, directive);
        }
        let number = match arithmetic::as_float(value) {
            Some(number) => number,
            None => self
                .ruby
                .send(&self.ruby.core.kernel.into(), sym!("Float"), std::slice::from_ref(value))
                .and_then(|number| self.ruby.float(&number))?,
        };
        let sign = if number.is_sign_negative() && !number.is_nan() { "-" } else { directive.positive_sign };
        if !number.is_finite() {
            return Ok(Encoded::ascii(format!("{sign}{}", if number.is_nan() { "NaN" } else { "Inf" })));
        }
        let (size, precision, is_alternate) = (number.abs(), directive.precision.unwrap_or(6), directive.is_alternate);
        let size = match letter.to_ascii_lowercase() {
            b'f' => toward_even(size, |exponent| exponent + 1 + precision as i64),
            b'e' => toward_even(size, |_| 1 + precision as i64),
            b'g' => toward_even(size, |_| precision.max(1) as i64),
            _ => size,
        };
        let form = floats::Form::alternate_if(is_alternate);
        let (prefix, digits) = match letter.to_ascii_lowercase() {
            b'f' => ("", floats::fixed(size, precision, form)),
            b'e' => ("", floats::scientific(size, precision, form)),
            b'g' => ("", floats::general(size, precision, form)),
            _ => ("0x", floats::hexadecimal(size, directive.precision, form)),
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

fn spell(letter: u8, lead: &str, filler: char, fewest: usize, digits: &str) -> Encoded {
    let text = [lead, &filler.to_string().repeat(fewest.saturating_sub(digits.len())), digits].concat();
    Encoded::ascii(if letter.is_ascii_uppercase() { text.to_uppercase() } else { text })
}

/// A negative number in two's complement, with one of its endless leading digits.
fn complement(number: &BigInt, radix: u32) -> String {
    let width = number.magnitude().to_str_radix(radix).len() as u32 + 1;
    let digits = (BigInt::from(radix).pow(width) + number).to_str_radix(radix);
    let highest = char::from_digit(radix - 1, radix).unwrap_or('1');
    format!("{highest}{}", digits.trim_start_matches(highest))
}
