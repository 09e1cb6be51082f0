//! `strptime`: reading the fields of a date and a time from text, by a template.

use num_bigint::BigInt;

use super::format::{DAYS, MONTHS, compound};

pub enum Reading {
    Number(BigInt),
    /// So many units, of which a second has ten to this power.
    Decimal(BigInt, u32),
    Text(Vec<u8>),
}

/// The fields are named as in the hash that `Date._strptime` gives.
#[derive(Default)]
pub struct Scanner<'a> {
    rest: &'a [u8],
    fields: Vec<(&'static str, Reading)>,
    century: Option<BigInt>,
    /// 0 or 12.
    meridian: Option<u32>,
}

pub fn scan(text: &[u8], template: &[u8]) -> Option<Vec<(&'static str, Reading)>> {
    let mut scanner = Scanner { rest: text, ..Scanner::default() };
    scanner.follow(template)?;
    if !scanner.rest.is_empty() {
        scanner.set("leftover", Reading::Text(scanner.rest.to_vec()));
    }
    for (name, reading) in &mut scanner.fields {
        match (*name, reading, &scanner.century, scanner.meridian) {
            ("year" | "cwyear", Reading::Number(year), Some(century), _) => *year += century * 100,
            ("hour", Reading::Number(hour), _, Some(meridian)) => *hour = &*hour % 12 + meridian,
            _ => {}
        }
    }
    Some(scanner.fields)
}

/// Whether a template starts with what reads a digit, so that the field before it cannot take all the digits.
fn starts_with_number(template: &[u8]) -> bool {
    match template {
        [b'%', b'E' | b'O', letter, ..] | [b'%', letter, ..] => b"CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy".contains(letter),
        [first, ..] => first.is_ascii_digit(),
        [] => false,
    }
}

impl<'a> Scanner<'a> {
    fn set(&mut self, name: &'static str, reading: Reading) {
        match self.fields.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = reading,
            None => self.fields.push((name, reading)),
        }
    }

    fn follow(&mut self, mut template: &[u8]) -> Option<()> {
        while let Some(byte) = template.split_off_first() {
            match (byte, template) {
                (b'%', [_, ..]) => {
                    let flags = template.iter().take_while(|byte| b"-0^#_:".contains(byte)).count();
                    let modifiers = usize::from(matches!(template[flags..], [b'E' | b'O', _, ..]));
                    template = &template[flags + modifiers..];
                    self.read(*template.split_off_first()?, template)?;
                }
                _ if byte.is_ascii_whitespace() || *byte == 0x0B => self.rest = self.rest.trim_ascii_start(),
                _ => self.rest = self.rest.strip_prefix(&[*byte])?,
            }
        }
        Some(())
    }

    fn read(&mut self, letter: u8, following: &[u8]) -> Option<()> {
        let most = |usual: usize| if starts_with_number(following) { usual } else { usize::MAX };
        let (name, number): (_, BigInt) = match letter {
            b'A' | b'a' => ("wday", self.name_among(&DAYS)?.into()),
            b'B' | b'b' | b'h' => ("mon", (self.name_among(&MONTHS)? + 1).into()),
            b'd' | b'e' => ("mday", self.padded(1..=31)?.into()),
            b'H' | b'k' => ("hour", self.padded(0..=24)?.into()),
            b'I' | b'l' => ("hour", self.padded(1..=12)?.into()),
            b'U' => ("wnum0", self.padded(0..=53)?.into()),
            b'W' => ("wnum1", self.padded(0..=53)?.into()),
            b'j' => ("yday", self.within(3, 1..=366)?.into()),
            b'M' => ("min", self.within(2, 0..=59)?.into()),
            b'm' => ("mon", self.within(2, 1..=12)?.into()),
            b'S' => ("sec", self.within(2, 0..=60)?.into()),
            b'u' => ("cwday", self.within(1, 1..=7)?.into()),
            b'V' => ("cweek", self.within(2, 1..=53)?.into()),
            b'w' => ("wday", self.within(1, 0..=6)?.into()),
            b's' => ("seconds", self.signed(usize::MAX)?),
            b'Y' | b'G' => {
                self.century = None;
                (if letter == b'Y' { "year" } else { "cwyear" }, self.signed(most(4))?)
            }
            b'y' | b'g' => {
                let year = self.within(2, 0..=99)?;
                self.century.get_or_insert(if year >= 69 { 19 } else { 20 }.into());
                (if letter == b'y' { "year" } else { "cwyear" }, year.into())
            }
            _ => return self.read_other(letter, most),
        };
        self.set(name, Reading::Number(number));
        Some(())
    }

    fn read_other(&mut self, letter: u8, most: impl Fn(usize) -> usize) -> Option<()> {
        match letter {
            b'C' => self.century = Some(self.signed(most(2))?),
            b'L' | b'N' => {
                let digits = self.digits(most(if letter == b'L' { 3 } else { 9 }))?;
                self.set("sec_fraction", Reading::Decimal(BigInt::parse_bytes(digits, 10)?, digits.len() as u32));
            }
            b'Q' => {
                let milliseconds = self.signed(usize::MAX)?;
                self.set("seconds", Reading::Decimal(milliseconds, 3));
            }
            b'P' | b'p' => {
                let index = ["a.m.", "p.m.", "am", "pm"].iter().position(|name| self.take_word(name))?;
                self.meridian = Some(index as u32 % 2 * 12);
            }
            b'Z' | b'z' => {
                let zone = self.rest.split_off(..zone_length(self.rest)?)?;
                self.set("zone", Reading::Text(zone.to_vec()));
            }
            b'n' | b't' => self.rest = self.rest.trim_ascii_start(),
            b'%' => self.rest = self.rest.strip_prefix(b"%")?,
            _ => match compound(letter) {
                Some(template) => self.follow(template.as_bytes())?,
                None => self.rest = self.rest.strip_prefix(&[b'%', letter])?,
            },
        }
        Some(())
    }

    fn take_word(&mut self, word: &str) -> bool {
        let is_next = self.rest.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()));
        is_next && self.rest.split_off(..word.len()).is_some()
    }

    /// A name may be cut to three letters.
    fn name_among(&mut self, names: &[&str]) -> Option<usize> {
        names.iter().position(|name| self.take_word(name) || self.take_word(&name[..3]))
    }

    fn digits(&mut self, most: usize) -> Option<&'a [u8]> {
        let count = self.rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        self.rest.split_off(..count).filter(|digits| !digits.is_empty())
    }

    fn within(&mut self, most: usize, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
        let number = self.digits(most)?.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'));
        range.contains(&number).then_some(number)
    }

    /// Two digits, or a space and one.
    fn padded(&mut self, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
        let most = if self.take_word(" ") { 1 } else { 2 };
        self.within(most, range)
    }

    fn signed(&mut self, most: usize) -> Option<BigInt> {
        let is_negative = !self.take_word("+") && self.take_word("-");
        BigInt::parse_bytes(self.digits(most)?, 10).map(|number| if is_negative { -number } else { number })
    }
}

/// A zone is an offset such as `+09:00` or `GMT-3.5`, a name such as `Tokyo Standard Time`, or one word.
fn zone_length(text: &[u8]) -> Option<usize> {
    let run =
        |start: usize, is_part: fn(&u8) -> bool| start + text[start..].iter().take_while(|byte| is_part(byte)).count();
    let letters = run(0, u8::is_ascii_alphabetic);
    let is_universal =
        ["", "gmt", "utc", "ut"].iter().any(|name| name.as_bytes().eq_ignore_ascii_case(&text[..letters]));
    if is_universal && matches!(text[letters..], [b'+' | b'-', b'0'..=b'9', ..]) {
        let mut end = run(letters + 1, u8::is_ascii_digit);
        for _ in 0..2 {
            if matches!(text[end..], [b':' | b'.' | b',', b'0'..=b'9', ..]) {
                end = run(end + 1, u8::is_ascii_digit);
            }
        }
        return Some(end);
    }
    let words = text[..run(0, |byte| byte.is_ascii_alphabetic() || b". ".contains(byte))].to_ascii_lowercase();
    let end_of = |ending: &str| memchr::memmem::find(&words, ending.as_bytes()).map(|at| at + ending.len());
    let long_name =
        end_of("standard time").or(end_of("daylight time")).or(end_of(" dst").filter(|end| *end == letters + 4));
    long_name.or((letters > 0).then_some(letters))
}
