//! `strftime`, for `Time` and `Date`.

use num_bigint::BigInt;

use super::calendar::{self, Civil, Reform, SECONDS_IN_DAY, UNIX_EPOCH_DAY};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// A wider field is refused, as in CRuby.
const WIDEST: usize = 1 << 20;

/// The part of a second.
pub enum Fraction {
    Nanoseconds(i64),
    Exact { numerator: BigInt, denominator: BigInt },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    LocalTime,
    UniversalTime,
    /// A `Date` has two more directives: `%Q` and `%+`.
    Date,
}

/// A reading of a calendar and a clock.
pub struct Moment {
    pub kind: Kind,
    pub day: i64,
    pub reform: Reform,
    /// Since midnight.
    pub seconds: i64,
    pub fraction: Fraction,
    /// Seconds east of Greenwich.
    pub offset: i64,
    pub zone: Vec<u8>,
}

pub struct TooWide;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Case {
    #[default]
    AsItIs,
    Upper,
    Swapped,
}

#[derive(Clone, Copy, Default)]
struct Directive {
    is_unpadded: bool,
    filler: Option<u8>,
    case: Case,
    width: Option<usize>,
    colons: usize,
}

enum Field<'a> {
    /// With its usual width and filler.
    Number(i128, usize, u8),
    Text(&'a [u8]),
    Compound(&'static str),
    Fraction(usize),
    Offset,
}

/// The template that a letter such as `F` stands for.
pub fn compound(letter: u8) -> Option<&'static str> {
    Some(match letter {
        b'c' => "%a %b %e %H:%M:%S %Y",
        b'D' | b'x' => "%m/%d/%y",
        b'F' => "%Y-%m-%d",
        b'R' => "%H:%M",
        b'r' => "%I:%M:%S %p",
        b'T' | b'X' => "%H:%M:%S",
        b'v' => "%e-%^b-%Y",
        b'+' => "%a %b %e %H:%M:%S %Z %Y",
        _ => return None,
    })
}

/// Reads what follows a `%`, up to and with its letter.
fn take_directive(rest: &mut &[u8]) -> Option<(Directive, u8)> {
    let mut directive = Directive::default();
    loop {
        match *rest.split_off_first()? {
            digit @ b'0'..=b'9' if digit != b'0' || directive.width.is_some() => {
                let width = directive.width.unwrap_or(0).saturating_mul(10);
                directive.width = Some(width.saturating_add(usize::from(digit - b'0')));
            }
            b'-' if directive.width.is_none() => directive.is_unpadded = true,
            b'0' => directive.filler = Some(b'0'),
            b'_' if directive.width.is_none() => directive.filler = Some(b' '),
            b'^' if directive.width.is_none() => directive.case = Case::Upper,
            b'#' if directive.width.is_none() => directive.case = Case::Swapped,
            b':' if directive.colons < 3 => directive.colons += 1,
            b'E' if rest.first().is_some_and(|letter| b"cCxXyY".contains(letter)) => {}
            b'O' if rest.first().is_some_and(|letter| b"deHkIlmMSuUVwWy".contains(letter)) => {}
            letter => return (directive.colons == 0 || letter == b'z').then_some((directive, letter)),
        }
    }
}

fn pad(out: &mut Vec<u8>, filler: u8, count: usize) {
    out.extend(std::iter::repeat_n(filler, count));
}

/// Zeros go after the sign, and spaces before it.
fn put_number(out: &mut Vec<u8>, sign: &str, magnitude: u128, width: usize, filler: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(magnitude);
    let lacking = width.saturating_sub(sign.len() + digits.len());
    pad(out, b' ', if filler == b' ' { lacking } else { 0 });
    out.extend(sign.bytes());
    pad(out, b'0', if filler == b'0' { lacking } else { 0 });
    out.extend(digits.bytes());
}

fn put_text(out: &mut Vec<u8>, text: &[u8], directive: Directive) {
    if !directive.is_unpadded {
        pad(out, directive.filler.unwrap_or(b' '), directive.width.unwrap_or(0).saturating_sub(text.len()));
    }
    match directive.case {
        Case::AsItIs => out.extend(text),
        Case::Swapped if !text.iter().any(u8::is_ascii_lowercase) => out.extend(text.to_ascii_lowercase()),
        Case::Upper | Case::Swapped => out.extend(text.to_ascii_uppercase()),
    }
}

impl Moment {
    pub fn format(&self, template: &[u8]) -> Result<Vec<u8>, TooWide> {
        let (mut out, mut rest, date) = (Vec::with_capacity(template.len() * 2), template, self.reform.civil(self.day));
        while let Some((byte, mut after)) = rest.split_first() {
            let directive = if *byte == b'%' { take_directive(&mut after) } else { None };
            let Some((directive, field)) = directive.and_then(|(it, letter)| Some((it, self.field(letter, date)?)))
            else {
                out.push(*byte);
                rest = &rest[1..];
                continue;
            };
            if directive.width.is_some_and(|width| width > WIDEST) {
                return Err(TooWide);
            }
            self.put(&mut out, field, directive)?;
            rest = after;
        }
        Ok(out)
    }

    fn field(&self, letter: u8, date: Civil) -> Option<Field<'_>> {
        let zeros = |number: i64, width| Field::Number(number.into(), width, b'0');
        let spaces = |number: i64| Field::Number(number.into(), 2, b' ');
        let whole_year = |year: i64| zeros(year, if year < 0 { 5 } else { 4 });
        let (hour, weekday) = (self.seconds / 3600, calendar::weekday(self.day));
        let (month_name, day_name) = (MONTHS[date.month as usize - 1].as_bytes(), DAYS[weekday as usize].as_bytes());
        Some(match letter {
            b'Y' => whole_year(date.year),
            b'C' => zeros(date.year.div_euclid(100), 2),
            b'y' => zeros(date.year.rem_euclid(100), 2),
            b'm' => zeros(date.month.into(), 2),
            b'B' => Field::Text(month_name),
            b'b' | b'h' => Field::Text(&month_name[..3]),
            b'd' => zeros(date.day.into(), 2),
            b'e' => spaces(date.day.into()),
            b'j' => zeros(self.reform.day_of_year(self.day), 3),
            b'H' => zeros(hour, 2),
            b'k' => spaces(hour),
            b'I' => zeros((hour + 11) % 12 + 1, 2),
            b'l' => spaces((hour + 11) % 12 + 1),
            b'M' => zeros(self.seconds / 60 % 60, 2),
            b'S' => zeros(self.seconds % 60, 2),
            b'L' => Field::Fraction(3),
            b'N' => Field::Fraction(9),
            b's' => Field::Number(self.seconds_since_epoch(), 1, b'0'),
            b'Q' if self.kind == Kind::Date => {
                Field::Number(self.seconds_since_epoch() * 1000 + self.digits(3).parse::<i128>().ok()?, 1, b'0')
            }
            b'p' => Field::Text(if hour < 12 { b"AM" } else { b"PM" }),
            b'P' => Field::Text(if hour < 12 { b"am" } else { b"pm" }),
            b'A' => Field::Text(day_name),
            b'a' => Field::Text(&day_name[..3]),
            b'u' => zeros((weekday + 6) % 7 + 1, 1),
            b'w' => zeros(weekday, 1),
            b'U' => zeros((self.reform.day_of_year(self.day) + 6 - weekday) / 7, 2),
            b'W' => zeros((self.reform.day_of_year(self.day) + 6 - (weekday + 6) % 7) / 7, 2),
            b'G' => whole_year(self.reform.week_of(self.day).0),
            b'g' => zeros(self.reform.week_of(self.day).0.rem_euclid(100), 2),
            b'V' => zeros(self.reform.week_of(self.day).1, 2),
            b'z' => Field::Offset,
            b'Z' => Field::Text(&self.zone),
            b'n' => Field::Text(b"\n"),
            b't' => Field::Text(b"\t"),
            b'%' => Field::Text(b"%"),
            b'+' if self.kind != Kind::Date => return None,
            _ => Field::Compound(compound(letter)?),
        })
    }

    fn seconds_since_epoch(&self) -> i128 {
        (i128::from(self.day) - i128::from(UNIX_EPOCH_DAY)) * i128::from(SECONDS_IN_DAY)
            + i128::from(self.seconds - self.offset)
    }

    fn put(&self, out: &mut Vec<u8>, field: Field, directive: Directive) -> Result<(), TooWide> {
        match field {
            Field::Number(number, width, filler) => {
                let width = if directive.is_unpadded { 0 } else { directive.width.unwrap_or(width) };
                let sign = if number < 0 { "-" } else { "" };
                put_number(out, sign, number.unsigned_abs(), width, directive.filler.unwrap_or(filler));
            }
            Field::Text(text) => put_text(out, text, directive),
            Field::Compound(template) => {
                let case = if directive.case == Case::Upper { Case::Upper } else { Case::AsItIs };
                put_text(out, &self.format(template.as_bytes())?, Directive { case, ..directive });
            }
            Field::Fraction(count) => out.extend(self.digits(directive.width.unwrap_or(count)).bytes()),
            Field::Offset => self.put_offset(out, directive),
        }
        Ok(())
    }

    /// The first `count` decimals of the fraction.
    fn digits(&self, count: usize) -> String {
        match &self.fraction {
            Fraction::Nanoseconds(nanoseconds) => {
                format!("{nanoseconds:09}").chars().chain(std::iter::repeat('0')).take(count).collect()
            }
            Fraction::Exact { numerator, denominator } => {
                let digits = (numerator * BigInt::from(10).pow(count as u32) / denominator).to_string();
                "0".repeat(count.saturating_sub(digits.len())) + &digits
            }
        }
    }

    fn put_offset(&self, out: &mut Vec<u8>, directive: Directive) {
        let (size, is_unknown) = (self.offset.abs(), self.kind == Kind::UniversalTime && directive.is_unpadded);
        let (minutes, seconds) = (size / 60 % 60, size % 60);
        let rest = match directive.colons {
            0 => format!("{minutes:02}"),
            3 if minutes == 0 && seconds == 0 => String::new(),
            3 if seconds == 0 => format!(":{minutes:02}"),
            1 => format!(":{minutes:02}"),
            _ => format!(":{minutes:02}:{seconds:02}"),
        };
        let is_short = directive.is_unpadded && (directive.filler == Some(b' ') || self.kind == Kind::Date);
        let width = directive.width.unwrap_or(0).saturating_sub(rest.len()).max(if is_short { 2 } else { 3 });
        let sign = if self.offset < 0 || is_unknown { "-" } else { "+" };
        put_number(out, sign, (size / 3600) as u128, width, directive.filler.unwrap_or(b'0'));
        out.extend(rest.bytes());
    }
}
