//! `sprintf`. See its entry in perlfunc.

use smallvec::SmallVec;

use super::floats;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::number::Number;
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, hashes, methods};
use crate::runtime::{Flow, Host, decimals};
use crate::value::{Str, Value, utf8};

/// What stands between a `%` and its conversion letter.
#[derive(Default)]
struct Directive {
    argument: Option<usize>,
    /// What a number that is not negative starts with.
    plus: &'static str,
    left_justified: bool,
    zero_padded: bool,
    alternate: bool,
    /// What joins the ordinals of a `%vd`.
    vector: Option<Str>,
    width: usize,
    precision: Option<usize>,
    /// How many high bits of an integer `h` or `hh` drops.
    dropped_bits: u32,
}

struct Formatter<'a> {
    host: &'a mut dyn Host,
    /// What is left of the format.
    rest: &'a [u8],
    arguments: &'a [Value],
    next_argument: usize,
    /// Unused arguments are no mistake once one was chosen by number, or a directive was invalid.
    may_leave_arguments: bool,
    out: Str,
}

/// The first value is the format.
pub fn format(host: &mut dyn Host, values: &[Value]) -> Flow<Str> {
    let Some((template, arguments)) = values.split_first() else { return Ok(Str::default()) };
    let template = operand_text(host, template)?;
    let out = Str::with_capacity(template.len() + 10 * arguments.len());
    let mut formatter =
        Formatter { host, rest: template.bytes(), arguments, next_argument: 0, may_leave_arguments: false, out };
    formatter.run(template.is_wide()).map(|()| formatter.out)
}

pub fn sprintf(host: &mut dyn Host, values: &[Value]) -> Flow<Value> {
    format(host, values).map(Value::from)
}

impl<'a> Formatter<'a> {
    fn run(&mut self, is_wide: bool) -> Flow<()> {
        self.out.set_wide(is_wide);
        while let Some(at) = self.rest.iter().position(|byte| *byte == b'%') {
            self.out.push_stored(&self.rest[..at], is_wide);
            let (from_percent, next_argument) = (&self.rest[at..], self.next_argument);
            self.rest = &from_percent[1..];
            if self.convert_simple() {
                continue;
            }
            let directive = self.short_directive().map_or_else(|| self.directive(), Ok)?;
            let letter = self.rest.split_off_first().copied();
            if !letter.map_or(Ok(false), |letter| self.convert(directive, letter))? {
                self.next_argument = next_argument;
                self.reject(from_percent, letter.is_none())?;
            }
        }
        self.out.push_stored(self.rest, is_wide);
        if self.next_argument < self.arguments.len() && !self.may_leave_arguments {
            self.warn(Category::Redundant, "Redundant argument")?;
        }
        Ok(())
    }

    fn warn(&mut self, category: Category, problem: &str) -> Flow<()> {
        let operation = self.host.operation();
        warnings::warn(self.host, category, format_args!("{problem} in {operation}"))
    }

    /// The `%` of an invalid directive stands for itself, and what follows it is read again.
    fn reject(&mut self, from_percent: &'a [u8], is_cut_short: bool) -> Flow<()> {
        let show = |byte: &u8| match byte {
            b' '..=b'~' => char::from(*byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let directive = String::from_iter(from_percent[..from_percent.len() - self.rest.len()].iter().map(show));
        let shown = if is_cut_short { "end of string".into() } else { format!("\"{directive}\"") };
        (self.rest, self.may_leave_arguments) = (&from_percent[1..], true);
        self.out.push_storage(b"%");
        let operation = self.host.operation();
        warnings::warn(self.host, Category::Printf, format_args!("Invalid conversion in {operation}: {shown}"))
    }

    fn accept(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).inspect(|rest| self.rest = rest).is_some()
    }

    fn count(&mut self) -> Flow<usize> {
        let mut count = 0usize;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            (count, self.rest) = (count.saturating_mul(10).saturating_add(usize::from(digit - b'0')), rest);
        }
        self.checked(count)
    }

    fn checked(&mut self, count: usize) -> Flow<usize> {
        if count > usize::MAX / 4 {
            fail!(self.host, "Integer overflow in format string for {} ", self.host.operation());
        }
        Ok(count)
    }

    /// `3$`
    fn argument_number(&mut self) -> Flow<Option<usize>> {
        let before = self.rest;
        if let [b'1'..=b'9', ..] = before {
            let number = self.count()?;
            if self.accept(b'$') {
                self.may_leave_arguments = true;
                return Ok(Some(number - 1));
            }
            self.rest = before;
        }
        Ok(None)
    }

    fn argument(&mut self, chosen: Option<usize>) -> Flow<&'a Value> {
        let index = chosen.unwrap_or(self.next_argument);
        self.next_argument += usize::from(chosen.is_none());
        match self.arguments.get(index) {
            Some(argument) => Ok(argument),
            None => self.warn(Category::Missing, "Missing argument").map(|()| const { &Value::False }),
        }
    }

    fn starred_argument(&mut self) -> Flow<Option<&'a Value>> {
        if !self.accept(b'*') {
            return Ok(None);
        }
        let chosen = self.argument_number()?;
        self.argument(chosen).map(Some)
    }

    /// The usual directive, such as `%-10s` or `%05.2f`.
    #[inline]
    fn short_directive(&mut self) -> Option<Directive> {
        let number = |text: &'a [u8]| match text {
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] => {
                (usize::from((tens - b'0') * 10 + (ones - b'0')), rest)
            }
            [ones @ b'0'..=b'9', rest @ ..] => (usize::from(ones - b'0'), rest),
            rest => (0, rest),
        };
        let (left_justified, rest) = self.rest.strip_prefix(b"-").map_or((false, self.rest), |rest| (true, rest));
        let (zero_padded, (width, rest)) = (rest.starts_with(b"0"), number(rest));
        let (precision, rest) =
            rest.strip_prefix(b".").map(number).map_or((None, rest), |(places, rest)| (Some(places), rest));
        matches!(rest, [b's' | b'd' | b'f' | b'x' | b'X' | b'b' | b'o' | b'g' | b'e', ..]).then(|| {
            self.rest = rest;
            Directive { left_justified, zero_padded, width, precision, ..Directive::default() }
        })
    }

    #[inline(never)]
    fn directive(&mut self) -> Flow<Directive> {
        let mut directive = Directive { argument: self.argument_number()?, ..Directive::default() };
        while let [flag, rest @ ..] = self.rest {
            match flag {
                b'+' => directive.plus = "+",
                b' ' if directive.plus.is_empty() => directive.plus = " ",
                b' ' => {}
                b'-' => directive.left_justified = true,
                b'0' => directive.zero_padded = true,
                b'#' => directive.alternate = true,
                _ => break,
            }
            self.rest = rest;
        }
        let mut starred = self.starred_argument()?;
        if self.accept(b'v') {
            directive.vector = Some(starred.map_or(Ok(Str::single(b'.')), |joint| convert::text(self.host, joint))?);
            directive.zero_padded |= self.accept(b'0');
            starred = self.starred_argument()?;
        }
        let width = match starred {
            Some(width) => convert::integer(self.host, width)?,
            None => self.count()? as i64,
        };
        directive.left_justified |= width < 0;
        directive.width = self.checked(width.unsigned_abs() as usize)?;
        if self.accept(b'.') {
            directive.precision = match self.starred_argument()? {
                Some(precision) => {
                    let precision = convert::integer(self.host, precision)?;
                    let size = self.checked(precision.unsigned_abs() as usize)?;
                    (precision >= 0).then_some(size)
                }
                None => Some(self.count()?),
            };
        }
        (directive.dropped_bits, self.rest) = match self.rest {
            [b'h', b'h', rest @ ..] => (56, rest),
            [b'h', rest @ ..] => (48, rest),
            [b'l', b'l', rest @ ..] | [b'l' | b'q' | b'L' | b'V' | b'z' | b't' | b'j', rest @ ..] | rest => (0, rest),
        };
        Ok(directive)
    }

    /// Carries out a directive. Returns whether it was valid.
    fn convert(&mut self, directive: Directive, letter: u8) -> Flow<bool> {
        if letter == b'%' && directive.vector.is_none() {
            errors::check_size(self.host, directive.width, 1, "sprintf")?;
            self.text(&directive, &"%".into());
            return Ok(true);
        }
        let is_integer = matches!(letter, b'd' | b'i' | b'D' | b'u' | b'U' | b'o' | b'O' | b'x' | b'X' | b'b' | b'B');
        let is_float = matches!(letter.to_ascii_lowercase(), b'e' | b'f' | b'g' | b'a') && directive.dropped_bits == 0;
        if !is_integer && (directive.vector.is_some() || !is_float && !matches!(letter, b'c' | b's' | b'p' | b'n')) {
            return Ok(false);
        }
        let precision = if letter == b's' { 0 } else { directive.precision.unwrap_or(0) };
        errors::check_size(self.host, directive.width.max(precision), 1, "sprintf")?;
        let argument = self.argument(directive.argument)?;
        match (letter, &directive.vector) {
            (_, Some(joint)) => self.vector(&directive, letter, argument, joint)?,
            (b's', _) => operand_text(self.host, argument).map(|text| self.text(&directive, &text))?,
            (b'n', _) => fail!(self.host, "Use of \"%n\" in printf format not supported"),
            (b'p', _) => self.integer(&directive, b'x', Number::Int(std::ptr::from_ref(argument).addr() as i64)),
            _ => convert::number(self.host, argument).and_then(|number| self.number(directive, letter, number))?,
        }
        Ok(true)
    }

    /// `%%`, and a bare `%s` or `%d` of what needs no conversion.
    #[inline]
    fn convert_simple(&mut self) -> bool {
        match (self.rest, self.arguments.get(self.next_argument)) {
            ([b'%', ..], _) => self.out.push_storage(b"%"),
            ([b's', ..], Some(Value::Str(text))) if !text.is_wide() => self.out.push(text),
            ([b's' | b'd', ..], Some(Value::Int(number))) => Number::Int(*number).append_to(&mut self.out),
            _ => return false,
        }
        self.next_argument += usize::from(self.rest[0] != b'%');
        self.rest = &self.rest[1..];
        true
    }

    fn repeat(&mut self, run: &[u8; 16], mut count: usize) {
        while count > 0 {
            self.out.push_storage(&run[..count.min(run.len())]);
            count = count.saturating_sub(run.len());
        }
    }

    /// Writes `prefix`, `zeros` zeros and a body of `length` characters, padded to the directive's width.
    #[inline]
    fn pad(
        &mut self,
        directive: &Directive,
        prefix: [&str; 2],
        zeros: usize,
        length: usize,
        body: impl FnOnce(&mut Str),
    ) {
        if directive.width <= length && zeros == 0 && prefix.iter().all(|part| part.is_empty()) {
            return body(&mut self.out);
        }
        self.pad_fully(directive, prefix, zeros, length, body)
    }

    fn pad_fully(
        &mut self,
        directive: &Directive,
        prefix: [&str; 2],
        zeros: usize,
        length: usize,
        body: impl FnOnce(&mut Str),
    ) {
        let gap = directive.width.saturating_sub(prefix[0].len() + prefix[1].len() + zeros + length);
        let (before, zeros, after) = match directive {
            Directive { left_justified: true, .. } => (0, zeros, gap),
            Directive { zero_padded: true, .. } => (0, zeros + gap, 0),
            _ => (gap, zeros, 0),
        };
        self.repeat(&[b' '; 16], before);
        prefix.iter().filter(|part| !part.is_empty()).for_each(|part| self.out.push_storage(part.as_bytes()));
        self.repeat(&[b'0'; 16], zeros);
        body(&mut self.out);
        self.repeat(&[b' '; 16], after);
    }

    fn text(&mut self, directive: &Directive, text: &Str) {
        let most = directive.precision.unwrap_or(usize::MAX).min(text.len());
        let end = if text.is_wide() && most < text.len() { utf8::offset(text.bytes(), most) } else { most };
        let length = if text.is_wide() && directive.width > 0 { utf8::count(&text.bytes()[..end]) } else { end };
        self.pad(directive, ["", ""], 0, length, |out| out.push_stored(&text.bytes()[..end], text.is_wide()));
    }

    fn number(&mut self, mut directive: Directive, letter: u8, number: Number) -> Flow<()> {
        match letter {
            _ if !number.float().is_finite() => {
                let mut name = convert::plain_text(&number.into());
                if letter == b'c' {
                    fail!(self.host, "Cannot printf {name} with 'c'");
                }
                if number.float() > 0.0 && !directive.plus.is_empty() {
                    name = "+Inf".into();
                }
                self.text(&Directive { precision: None, ..directive }, &name);
            }
            b'c' => {
                let code = u32::try_from(number.wrapped()).unwrap_or(char::REPLACEMENT_CHARACTER.into());
                self.text(&directive, &Str::from_iter([code]));
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'a' | b'A' => self.float(&directive, letter, number.float()),
            _ => {
                directive.zero_padded &= directive.precision.is_none();
                self.integer(&directive, letter, number);
            }
        }
        Ok(())
    }

    fn integer(&mut self, directive: &Directive, letter: u8, number: Number) {
        let dropped = if matches!(letter, b'D' | b'U' | b'O') { 0 } else { directive.dropped_bits };
        let (sign, magnitude) = match (letter, number.wrapped() << dropped >> dropped) {
            (b'd' | b'i' | b'D', signed) => (if signed < 0 { "-" } else { directive.plus }, signed.unsigned_abs()),
            _ => ("", number.bits() << dropped >> dropped),
        };
        let (mut decimal, mut other) = (itoa::Buffer::new(), [0; 64]);
        let (digits, mark) = match letter {
            _ if magnitude == 0 && directive.precision == Some(0) => (&[][..], ""),
            b'x' => (binary_digits(&mut other, magnitude, 4, b'a'), "0x"),
            b'X' => (binary_digits(&mut other, magnitude, 4, b'A'), "0X"),
            b'o' | b'O' => (binary_digits(&mut other, magnitude, 3, b'a'), ""),
            b'b' => (binary_digits(&mut other, magnitude, 1, b'a'), "0b"),
            b'B' => (binary_digits(&mut other, magnitude, 1, b'a'), "0B"),
            _ => (decimal.format(magnitude).as_bytes(), ""),
        };
        let needs_octal_mark = directive.alternate && matches!(letter, b'o' | b'O') && digits != b"0";
        let zeros = directive.precision.unwrap_or(0).saturating_sub(digits.len()).max(needs_octal_mark.into());
        let mark = if directive.alternate && magnitude != 0 { mark } else { "" };
        self.pad(directive, [sign, mark], zeros, digits.len(), |out| out.push_storage(digits));
    }

    fn float(&mut self, directive: &Directive, letter: u8, number: f64) {
        let precision = directive.precision.unwrap_or(6);
        let sign = if number.is_sign_negative() { "-" } else { directive.plus };
        let own_point = super::locale::own_point(self.host.site());
        if let (b'f', false, 0..20, None) = (letter, directive.alternate, precision, &own_point)
            && let Some(scaled) = decimals::scaled(number.abs(), precision as u32)
        {
            let length =
                (scaled.checked_ilog10().unwrap_or(0) as usize).max(precision) + 1 + usize::from(precision > 0);
            return self.pad(directive, [sign, ""], 0, length, |out| {
                decimals::write_fixed(scaled, precision, |part| out.push_storage(part))
            });
        }
        let form = floats::Form::alternate_if(directive.alternate);
        let mut digits = match letter.to_ascii_lowercase() {
            b'f' => floats::fixed(number.abs(), precision, form),
            b'e' => floats::scientific(number.abs(), precision, form),
            b'g' => floats::general(number.abs(), precision, form),
            _ => floats::hexadecimal(number.abs(), directive.precision, form),
        };
        if letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        let mark = match letter {
            b'a' => "0x",
            b'A' => "0X",
            _ => "",
        };
        if let Some(point) = own_point {
            digits = digits.replace('.', &point.to_string());
        }
        self.pad(directive, [sign, mark], 0, digits.chars().count(), |out| out.push_str(&digits));
    }

    /// The ordinal of each character, or each part of a version object.
    fn vector(&mut self, directive: &Directive, letter: u8, argument: &Value, joint: &Str) -> Flow<()> {
        let ordinals: SmallVec<[u32; 16]> = match (argument, argument.class()) {
            (Value::HashRef(version), Some(class)) if methods::is_subclass(self.host, &class, &"version".into())? => {
                let original = hashes::fetch(self.host, version, &"original".into())?;
                let original = if original.is_defined() { &original } else { argument };
                let text = convert::text(self.host, original)?.to_string().replace(['v', '_'], "");
                text.split('.').map(|part| part.parse().unwrap_or(0)).collect()
            }
            _ => operand_text(self.host, argument)?.characters().collect(),
        };
        for (index, ordinal) in ordinals.into_iter().enumerate() {
            if index > 0 {
                self.out.push(joint);
            }
            if let (b'd', Directive { plus: "", width: 0, precision: None, dropped_bits: 0, .. }) = (letter, directive)
            {
                self.out.push_storage(itoa::Buffer::new().format(ordinal).as_bytes());
                continue;
            }
            let plus = if index == 0 { directive.plus } else { "" };
            self.number(Directive { plus, vector: None, ..*directive }, letter, Number::Int(ordinal.into()))?;
        }
        Ok(())
    }
}

/// The digits of `number`, in a radix of `bits` bits whose digit for ten is `ten`.
pub fn binary_digits(buffer: &mut [u8; 64], mut number: u64, bits: u32, ten: u8) -> &[u8] {
    let mut start = buffer.len();
    loop {
        let digit = (number & ((1 << bits) - 1)) as u8;
        start -= 1;
        buffer[start] = if digit < 10 { b'0' + digit } else { ten + digit - 10 };
        number >>= bits;
        if number == 0 {
            return &buffer[start..];
        }
    }
}
