//! `Time::Piece`'s own `strptime`, which differs from the C library's: the text may end before the format does, `%p`
//! applies to any hour, and the names of days and months are the program's to change.

use std::ops::RangeInclusive;

use crate::runtime::Host;
use crate::runtime::perl::system::calls;
use crate::runtime::perl::system::time::{self, Zone};
use crate::runtime::perl::{convert, scalars};
use crate::value::{Hash, Value};

/// The fields, which may be out of range, and the text that the format does not account for.
pub fn parse<'a>(
    host: &mut dyn Host,
    text: &'a [u8],
    format: &[u8],
    zone: Zone,
    names: &Hash,
) -> Option<(libc::tm, &'a [u8])> {
    let parts = libc::tm { tm_mday: 1, tm_year: 70, tm_isdst: -1, ..calls::empty_time() };
    let mut parser = Parser { host, names, text, parts, knows_zone: zone == Zone::Local };
    parser.follow(format)?;
    // The day of the year counts only where no other day is given.
    if parser.parts.tm_mday == 0 && parser.parts.tm_mon == 0 {
        parser.parts.tm_mday = parser.parts.tm_yday + 1;
    }
    Some((parser.parts, parser.text))
}

struct Parser<'a, 'h> {
    host: &'h mut dyn Host,
    names: &'h Hash,
    text: &'a [u8],
    parts: libc::tm,
    /// The time is local, or the text has given an offset or `GMT`.
    knows_zone: bool,
}

impl Parser<'_, '_> {
    fn follow(&mut self, mut format: &[u8]) -> Option<()> {
        while !self.text.is_empty() {
            format = match format {
                [] => break,
                [b'%', b'E' | b'O', letter, rest @ ..] | [b'%', letter, rest @ ..] => {
                    self.directive(*letter)?;
                    self.after_field(*letter, rest)
                }
                [space, rest @ ..] if space.is_ascii_whitespace() => {
                    self.text = self.text.trim_ascii_start();
                    rest
                }
                [literal, rest @ ..] => {
                    self.text = self.text.strip_prefix(&[*literal])?;
                    rest
                }
            };
        }
        Some(())
    }

    /// Where white space follows a number in the text, the format goes on from its own next white space.
    fn after_field<'f>(&self, letter: u8, format: &'f [u8]) -> &'f [u8] {
        if !b"MSHIklUVWuwdemYy".contains(&letter) || !self.is_at_space() {
            return format;
        }
        &format[format.iter().position(u8::is_ascii_whitespace).unwrap_or(format.len())..]
    }

    fn is_at_space(&self) -> bool {
        self.text.first().is_some_and(u8::is_ascii_whitespace)
    }

    fn directive(&mut self, letter: u8) -> Option<()> {
        match letter {
            b'%' => self.text = self.text.strip_prefix(b"%")?,
            b'c' | b'+' => self.follow(b"%a %d %b %Y %I:%M:%S %p %Z")?,
            b'x' => self.follow(b"%a %d %b %Y")?,
            b'D' => self.follow(b"%m/%d/%y")?,
            b'F' => self.follow(b"%Y-%m-%d")?,
            b'R' => self.follow(b"%H:%M")?,
            b'T' => self.follow(b"%H:%M:%S")?,
            b'r' | b'X' => self.follow(b"%I:%M:%S %p")?,
            b'n' | b't' => self.text = self.is_at_space().then(|| self.text.trim_ascii_start())?,
            b'M' | b'S' | b'Y' | b'y' if self.is_at_space() => {}
            b'C' => self.parts.tm_year = 100 * self.number(2, 19..=99)? - 1900,
            b'Y' => self.parts.tm_year = self.number(4, 1900..=9999)? - 1900,
            b'y' => self.parts.tm_year = (self.number(2, 0..=99)? + 31) % 100 + 69,
            b'm' => self.parts.tm_mon = self.number(2, 1..=12)? - 1,
            b'B' => self.parts.tm_mon = self.name("month")?,
            b'b' | b'h' => self.parts.tm_mon = self.name("mon")?,
            b'd' | b'e' => self.parts.tm_mday = self.number(2, 0..=31)?,
            b'j' => (self.parts.tm_yday, self.parts.tm_mday) = (self.number(3, 1..=366)? - 1, 0),
            b'A' => self.parts.tm_wday = self.name("weekday")?,
            b'a' => self.parts.tm_wday = self.name("wday")?,
            b'u' => self.parts.tm_wday = self.number(1, 0..=7)? % 7,
            b'w' => self.parts.tm_wday = self.number(1, 0..=6)?,
            b'U' | b'V' | b'W' => _ = self.number(2, 0..=53)?,
            b'H' | b'k' => self.parts.tm_hour = self.number(2, 0..=23)?,
            b'I' | b'l' => self.parts.tm_hour = self.number(2, 0..=12)?,
            b'M' => self.parts.tm_min = self.number(2, 0..=59)?,
            b'S' => self.parts.tm_sec = self.number(2, 0..=60)?,
            b'p' | b'P' => self.half_of_day()?,
            b's' => self.epoch()?,
            b'Z' => self.zone_name()?,
            b'z' => self.zone_offset()?,
            _ => {}
        }
        Some(())
    }

    fn number(&mut self, most_digits: usize, range: RangeInclusive<i32>) -> Option<i32> {
        let length = self.text.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count();
        str::from_utf8(self.text.split_off(..length)?).ok()?.parse().ok().filter(|number| range.contains(number))
    }

    /// Passes a word, in any case.
    fn word(&mut self, word: &Value) -> Option<()> {
        let word = convert::plain_text(&scalars::fetch_quietly(word)?);
        let (start, rest) = self.text.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word.bytes()).then(|| self.text = rest)
    }

    fn entry(&self, key: &str) -> Option<Value> {
        scalars::fetch_quietly(self.names.table().get(&key.into())?)
    }

    /// The place of the next word in one of the lists of names.
    fn name(&mut self, list: &str) -> Option<i32> {
        let Value::ArrayRef(names) = self.entry(list)? else { return None };
        let names = names.elements().to_vec();
        names.iter().position(|name| self.word(name).is_some()).map(|index| index as i32)
    }

    fn half_of_day(&mut self) -> Option<()> {
        let mut starts = |key| self.entry(key).and_then(|word| self.word(&word)).is_some();
        let (_, hours) = [("AM", 0), ("PM", 12)].into_iter().find(|(key, _)| starts(key))?;
        (self.parts.tm_hour <= 12).then(|| self.parts.tm_hour = self.parts.tm_hour % 12 + hours)
    }

    fn epoch(&mut self) -> Option<()> {
        self.text = self.text.trim_ascii_start();
        let sign = usize::from(matches!(self.text.first(), Some(b'-' | b'+')));
        let length = sign + self.text[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = str::from_utf8(self.text.split_off(..length)?).ok()?;
        let seconds = if length == sign { 0 } else { digits.parse().ok()? };
        self.parts = time::break_down(self.host, seconds, if self.knows_zone { Zone::Local } else { Zone::Universal })?;
        Some(())
    }

    fn zone_name(&mut self) -> Option<()> {
        let length = self.text.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        self.knows_zone |= self.text.split_off(..length)? == b"GMT";
        (length == 0 || self.knows_zone).then_some(())
    }

    fn zone_offset(&mut self) -> Option<()> {
        let (offset, rest) = self.text.split_at_checked(5)?;
        let offset: i32 = str::from_utf8(offset).ok().filter(|offset| offset.starts_with(['+', '-']))?.parse().ok()?;
        self.parts.tm_hour -= offset / 100;
        self.parts.tm_min -= offset % 100;
        (self.text, self.knows_zone) = (rest, true);
        Some(())
    }
}
