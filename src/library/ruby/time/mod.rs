//! `Time`: the methods that read its calendar and its clock. Making one, and arithmetic, are in `loaded/time.rb`.
//!
//! A time is a count of nanoseconds since 1970, which may be a Rational. A local one learns its offset and its zone's
//! name when they are first needed.

pub(super) mod calendar;
pub(super) mod format;
pub(super) mod scanning;

use calendar::{Civil, Reform, SECONDS_IN_DAY, UNIX_EPOCH_DAY};
use format::{Fraction, Kind, Moment};
use num_bigint::BigInt;

use crate::runtime::ruby::{Outcome, Ruby, methods, raise};
use crate::runtime::{Flow, process};
use crate::value::Value;
use crate::value::ruby::{Encoded, Object, sym};

const BILLION: i64 = 1_000_000_000;

methods! { TIME = |ruby, time: &Object, call|
    "to_i tv_sec" () => split(ruby, time)?.0;
    "nsec tv_nsec" () => split(ruby, time)?.1;
    "usec tv_usec" () => split(ruby, time)?.1 / 1000;
    "year" () => date(ruby, time)?.year;
    "month mon" () => date(ruby, time)?.month;
    "day mday" () => date(ruby, time)?.day;
    "yday" () => Reform::ALWAYS_GREGORIAN.day_of_year(clock(ruby, time)?.0);
    "wday" () => calendar::weekday(clock(ruby, time)?.0);
    "hour" () => clock(ruby, time)?.1 / 3600;
    "min" () => clock(ruby, time)?.1 / 60 % 60;
    "sec" () => clock(ruby, time)?.1 % 60;
    "utc_offset gmt_offset gmtoff" () => offset(ruby, time)?;
    "strftime" (template: Encoded) => {
        let moment = moment(ruby, time, template.bytes())?;
        formatted(ruby, &moment, &template)?
    };
}

methods! { TIME_CLASS = |ruby, class: &Value, call|
    "__now" () => {
        let now = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        now.as_nanos() as i64
    };
    // Days since 1970. A day past the end of its month is in the next.
    "__days" (year: i64, month: i64, day: i64) => {
        let first = Reform::ALWAYS_GREGORIAN.day_number(Civil { year, month: month as u32, day: 1 });
        let Some(first) = first else { raise!(ruby, Range, "time out of range") };
        first - UNIX_EPOCH_DAY + day - 1
    };
    // Gives the offset, and whether it is summer time.
    "__local_at" (seconds: i64) => local_zone(ruby, seconds).map(|zone| (zone.offset, zone.is_summer))?;
}

pub(super) fn formatted(ruby: &mut Ruby, moment: &Moment, template: &Encoded) -> Flow<Encoded> {
    if !template.encoding().is_ascii_compatible() {
        raise!(ruby, Argument, "format should have ASCII compatible encoding");
    }
    match moment.format(template.bytes()) {
        Ok(text) => Ok(template.alike(text)),
        Err(format::TooWide) => Err(ruby.system_error(&nix::Error::ERANGE.into(), &template.lossy())),
    }
}

/// The whole seconds in a count of nanoseconds, and the part of a second that is left.
pub(super) fn whole_and_fraction(ruby: &mut Ruby, nanoseconds: &Value) -> Flow<(i64, Fraction)> {
    if let Value::Int(count) = nanoseconds {
        return Ok((count.div_euclid(BILLION), Fraction::Nanoseconds(count.rem_euclid(BILLION))));
    }
    let mut part = |name| match ruby.send(nanoseconds, name, &[])? {
        Value::Big(number) => Flow::Ok((*number).clone()),
        number => Ok(BigInt::from(ruby.integer(&number)?)),
    };
    let (numerator, denominator) = (part(sym!("numerator"))?, part(sym!("denominator"))? * BILLION);
    let (seconds, numerator) = num_integer::Integer::div_mod_floor(&numerator, &denominator);
    // There must be room to add an offset.
    let Some(seconds) = i64::try_from(seconds).ok().filter(|seconds| seconds.unsigned_abs() < 1 << 62) else {
        raise!(ruby, Range, "time out of range")
    };
    Ok((seconds, Fraction::Exact { numerator, denominator }))
}

fn exactly(ruby: &mut Ruby, time: &Object) -> Flow<(i64, Fraction)> {
    let Some(nanoseconds) = time.field(sym!("@__nanoseconds")) else { raise!(ruby, Type, "uninitialized Time") };
    whole_and_fraction(ruby, &nanoseconds)
}

/// Seconds since 1970, and whole nanoseconds.
fn split(ruby: &mut Ruby, time: &Object) -> Flow<(i64, i64)> {
    Ok(match exactly(ruby, time)? {
        (seconds, Fraction::Nanoseconds(nanoseconds)) => (seconds, nanoseconds),
        (seconds, Fraction::Exact { numerator, denominator }) => {
            (seconds, (numerator * BILLION / denominator).try_into().unwrap_or(0))
        }
    })
}

fn local_zone(ruby: &mut Ruby, seconds: i64) -> Flow<process::LocalZone> {
    /// The C library's years have 32 bits. The calendar, and so each zone's rule, repeats after this long.
    const CYCLE: i64 = 146_097 * SECONDS_IN_DAY;
    let near = if seconds.abs() > 1000 * CYCLE { seconds % CYCLE + 10 * CYCLE * seconds.signum() } else { seconds };
    let Some(zone) = process::local_zone_at(ruby.host.perl(), near) else { raise!(ruby, Range, "time out of range") };
    Ok(zone)
}

fn offset(ruby: &mut Ruby, time: &Object) -> Flow<Value> {
    if let Some(offset) = time.field(sym!("@__offset")).filter(Value::is_truthy) {
        return Ok(offset);
    }
    let zone = split(ruby, time).and_then(|(seconds, _)| local_zone(ruby, seconds))?;
    time.put_field(sym!("@__offset"), zone.offset.into());
    time.put_field(sym!("@__zone"), Encoded::ascii(zone.name).into_value());
    time.put_field(sym!("@__is_summer"), zone.is_summer.into());
    Ok(zone.offset.into())
}

fn whole_offset(ruby: &mut Ruby, time: &Object) -> Flow<i64> {
    match offset(ruby, time)? {
        Value::Int(seconds) => Ok(seconds),
        exact => Ok(ruby.float(&exact)?.round() as i64),
    }
}

/// The Julian day, and the seconds since midnight, in the time's own zone.
fn clock(ruby: &mut Ruby, time: &Object) -> Flow<(i64, i64)> {
    let seconds = split(ruby, time)?.0 + whole_offset(ruby, time)?;
    Ok((seconds.div_euclid(SECONDS_IN_DAY) + UNIX_EPOCH_DAY, seconds.rem_euclid(SECONDS_IN_DAY)))
}

fn date(ruby: &mut Ruby, time: &Object) -> Flow<Civil> {
    clock(ruby, time).map(|(day, _)| Reform::ALWAYS_GREGORIAN.civil(day))
}

fn moment(ruby: &mut Ruby, time: &Object, template: &[u8]) -> Flow<Moment> {
    let ((day, seconds), offset) = (clock(ruby, time)?, whole_offset(ruby, time)?);
    let is_universal = time.field(sym!("@__kind")).is_some_and(|kind| kind.is_same(&sym!("utc").into()));
    // A zone's object is asked for its name only if that may be wanted.
    let follows_directive = |pair: &[u8]| {
        pair[1] == b'Z' && matches!(pair[0], b'%' | b'^' | b'#' | b'-' | b'_' | b'E' | b'O' | b'0'..=b'9')
    };
    let zone = match template.windows(2).any(follows_directive) {
        true => ruby
            .send(&time.clone().into(), sym!("__zone_name"), &[])
            .and_then(|name| ruby.string(&name))?
            .bytes()
            .to_vec(),
        false => Vec::new(),
    };
    let (kind, fraction) = (if is_universal { Kind::UniversalTime } else { Kind::LocalTime }, exactly(ruby, time)?.1);
    Ok(Moment { kind, day, reform: Reform::ALWAYS_GREGORIAN, seconds, fraction, offset, zone })
}
