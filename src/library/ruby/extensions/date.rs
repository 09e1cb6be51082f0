//! The calendar behind `Date` and `DateTime`.
//!
//! A date is a Julian day, the nanoseconds since its midnight, an offset, and the day on which the Gregorian calendar
//! starts. The first two are in the date's own zone.

use crate::library::ruby::time::calendar::{self, Civil, Reform};
use crate::library::ruby::time::format::{Kind, Moment};
use crate::library::ruby::time::scanning::{self, Reading};
use crate::library::ruby::time::{formatted, whole_and_fraction};
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Receiver, Ruby, methods};
use crate::value::Value;
use crate::value::ruby::{Encoded, Map, Object, Symbol, sym};

/// Days further than this from day zero are refused, which leaves room for any arithmetic here.
const FURTHEST: u64 = 1 << 60;

/// The usual start of the Gregorian calendar, which a date does not store.
const ITALY: f64 = 2_299_161.0;

struct Date<'a> {
    object: &'a Object,
    day: i64,
    reform: Reform,
}

impl<'a> Receiver<'a> for Date<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        let object = value.holder()?;
        let Value::Int(day) = object.field(sym!("@__day"))? else { return None };
        let start = if let Some(Value::Float(start)) = object.field(sym!("@__start")) { start.get() } else { ITALY };
        (day.unsigned_abs() < FURTHEST).then_some(Date { object, day, reform: Reform(start) })
    }
}

methods! { DATE = |ruby, date: Date, call|
    "jd" () => date.day;
    "year" () => date.reform.civil(date.day).year;
    "month mon" () => date.reform.civil(date.day).month;
    "day mday" () => date.reform.civil(date.day).day;
    "yday" () => date.reform.day_of_year(date.day);
    "wday" () => calendar::weekday(date.day);
    "cwyear" () => date.reform.week_of(date.day).0;
    "cweek" () => date.reform.week_of(date.day).1;
    "__format" (template: Encoded) => {
        let moment = moment(ruby, &date)?;
        formatted(ruby, &moment, &template)?
    };
    // The same time on another day.
    "__on" (day: i64) => on(ruby, &date, day);
    "__months_later" (count: i64) => months_later(&date, count).map(|day| on(ruby, &date, day));
}

// Each of these gives a Julian day, or nil if there is no such date. A negative part counts from the end.
methods! { DATE_CLASS = |ruby, class: &Value, call|
    "__civil_day" (year: i64, month: i64, day: i64, start: f64) => civil_day(Reform(start), year, month, day);
    "__ordinal_day" (year: i64, day: i64, start: f64) => ordinal_day(Reform(start), year, day);
    "__commercial_day" (year: i64, week: i64, day: i64, start: f64) => commercial_day(Reform(start), year, week, day);
    "__scan" (text: Encoded, template: Encoded) => {
        let Some(fields) = scanning::scan(text.bytes(), template.bytes()) else { return Ok(Value::Undef) };
        let entry = |(name, reading)| Ok((Symbol::of_static(name), value_of(ruby, reading, &text)?));
        Map::of_keywords(fields.into_iter().map(entry).collect::<Flow<Vec<_>>>()?.into_iter())
    };
}

fn value_of(ruby: &mut Ruby, reading: Reading, text: &Encoded) -> Flow<Value> {
    match reading {
        Reading::Number(number) => Ok(number.into()),
        Reading::Text(bytes) => Ok(text.alike(bytes).into_value()),
        Reading::Decimal(units, places) => {
            let parts = [units.into(), num_bigint::BigInt::from(10).pow(places).into()];
            ruby.send(&ruby.core.kernel.into(), sym!("Rational"), &parts)
        }
    }
}

fn on(ruby: &Ruby, date: &Date, day: i64) -> Object {
    let other = ruby.new_object(date.object.class.get().real());
    // Most dates have only their three own fields, and can share a shape without looking for it.
    if date.object.fields.borrow().len() == 3 && other.fields.borrow().is_empty() {
        other.copy_from(date.object);
    } else {
        let names = [sym!("@__day"), sym!("@__nanoseconds"), sym!("@__offset"), sym!("@__start")];
        names.into_iter().for_each(|name| _ = date.object.field(name).map(|value| other.put_field(name, value)));
    }
    other.put_field(sym!("@__day"), day.into());
    other
}

fn moment(ruby: &mut Ruby, date: &Date) -> Flow<Moment> {
    let (seconds, fraction) = whole_and_fraction(ruby, &date.object.field(sym!("@__nanoseconds")).unwrap_or_default())?;
    let offset = ruby.integer(&date.object.field(sym!("@__offset")).unwrap_or_default())?;
    let zone = match offset {
        0 => b"+00:00".to_vec(),
        _ => format!("{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600, offset.abs() / 60 % 60)
            .into(),
    };
    Ok(Moment { kind: Kind::Date, day: date.day, reform: date.reform, seconds, fraction, offset, zone })
}

/// A day that the month lacks becomes the last before it that it has.
fn months_later(date: &Date, count: i64) -> Option<i64> {
    let Civil { year, month, day } = date.reform.civil(date.day);
    let months = (year * 12 + i64::from(month) - 1).checked_add(count)?;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12) as u32 + 1);
    (1..=day).rev().find_map(|day| date.reform.day_number(Civil { year, month, day }))
}

fn near(day: i64) -> Option<i64> {
    (day.unsigned_abs() < FURTHEST).then_some(day)
}

fn civil_day(reform: Reform, year: i64, month: i64, day: i64) -> Option<i64> {
    let month = u32::try_from(if month < 0 { month + 13 } else { month }).ok()?;
    if day >= 0 {
        return near(reform.day_number(Civil { year, month, day: day.try_into().ok()? })?);
    }
    let found = near(reform.last_day_of(year, month)?.checked_add(day + 1)?)?;
    let date = reform.civil(found);
    ((date.year, date.month) == (year, month)).then_some(found)
}

fn ordinal_day(reform: Reform, year: i64, day: i64) -> Option<i64> {
    let found = match day {
        ..0 => reform.last_day_of(year, 12)?.checked_add(day + 1)?,
        _ => reform.first_day_of(year)?.checked_add(day - 1)?,
    };
    (reform.civil(near(found)?).year == year).then_some(found)
}

fn commercial_day(reform: Reform, year: i64, week: i64, day: i64) -> Option<i64> {
    let day = Some(if day < 0 { day + 8 } else { day }).filter(|day| (1..=7).contains(day))?;
    // The first week is the one with the fourth of January.
    let first_monday = |year| near(reform.first_day_of(year)?).map(|first| first + 3 - (first + 3).rem_euclid(7));
    let monday = match week {
        -53..=-1 => first_monday(year.checked_add(1)?)? + week * 7,
        1..=53 => first_monday(year)? + (week - 1) * 7,
        _ => return None,
    };
    (reform.week_of(monday).0 == year).then_some(monday + day - 1)
}
