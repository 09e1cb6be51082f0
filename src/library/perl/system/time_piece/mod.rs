//! What the installed `Time::Piece` expects of its C half.

mod parsing;

use super::posix::calendar::{format, parts_from};
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::system::calls;
use crate::runtime::perl::system::time::{self, Zone};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Array, Hash, Str, Value};

pub static TIME_PIECE: &[Native] = &[
    Native::scalar("_tzset", 0, |host, _| {
        time::follow_time_zone(host);
        Ok(Value::Undef)
    }),
    Native::list("_crt_localtime", 1, |host, given, _| fields_at(host, &given[0], Zone::Local)).prototyped("$"),
    Native::list("_crt_gmtime", 1, |host, given, _| fields_at(host, &given[0], Zone::Universal)).prototyped("$"),
    Native::list("_mini_mktime", 6, |host, given, _| {
        parts_from(host, given).map(|parts| normalized(libc::tm { tm_isdst: 0, ..parts }))
    }),
    Native::scalar("_strftime", 2, format_time),
    Native::list("_strptime", 4, parse_time),
    Native::scalar("_get_localization", 0, names),
];

fn break_down(host: &mut dyn Host, time: &Value, zone: Zone) -> Flow<libc::tm> {
    let time = convert::integer(host, time)?;
    time::break_down(host, time, zone).ok_or_else(|| errors::error(host, format!("The time {time} is out of range")))
}

fn fields_at(host: &mut dyn Host, time: &Value, zone: Zone) -> Flow<Vec<Value>> {
    Ok(time::fields(&break_down(host, time, zone)?))
}

/// The fields of an object, with no epoch yet and in no zone.
fn normalized(given: libc::tm) -> Vec<Value> {
    let leap_second = i32::from(given.tm_sec == 60);
    let mut parts = libc::tm { tm_sec: given.tm_sec - leap_second, ..given };
    calls::timegm(&mut parts);
    (parts.tm_sec, parts.tm_isdst) = (parts.tm_sec + leap_second, given.tm_isdst);
    [time::fields(&parts), vec![0.into(), 0.into()]].concat()
}

/// `_strftime FORMAT, EPOCH, IS_LOCAL`
fn format_time(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let zone = if arguments.get(2).is_none_or(convert::plain_truth) { Zone::Local } else { Zone::Universal };
    let mut parts = break_down(host, &arguments[1], zone)?;
    if zone == Zone::Universal {
        parts.tm_zone = c"UTC".as_ptr().cast_mut();
    }
    Ok(format(&convert::text(host, &arguments[0])?, &parts).into())
}

/// `_strptime TEXT, FORMAT, IS_LOCAL, NAMES`
fn parse_time(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (text, format) = (convert::text(host, &arguments[0])?, convert::text(host, &arguments[1])?);
    let zone = if convert::plain_truth(&arguments[2]) { Zone::Local } else { Zone::Universal };
    let Value::HashRef(names) = &arguments[3] else { fail!(host, "_strptime requires a Hash Reference of locales") };
    let Some((parts, rest)) = parsing::parse(host, text.bytes(), format.bytes(), zone, names) else {
        fail!(host, "Error parsing time")
    };
    if !rest.is_empty() {
        let garbage = format!("Garbage at end of string in strptime: {}", Str::from_bytes(rest));
        for warning in [garbage.as_str(), "Perhaps a format flag did not match the actual input?"] {
            let warning = errors::located(host, warning.into());
            errors::emit_warning(host, &warning)?;
        }
    }
    Ok(normalized(parts))
}

/// The names of days and months, in the C library's locale.
fn names(_: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    let spell = |directive: &str, index: i32| -> Value {
        let parts = libc::tm { tm_wday: index % 7, tm_mon: index % 12, tm_hour: index, ..calls::empty_time() };
        format(&Str::from(directive), &parts).into()
    };
    let list = |directive, count| Array::holding((0..count).map(|index| spell(directive, index)).collect()).into();
    let names = Hash::default();
    let lists =
        [("wday", "%a", 7), ("weekday", "%A", 7), ("mon", "%b", 12), ("month", "%B", 12), ("alt_month", "%B", 12)];
    lists.into_iter().for_each(|(key, directive, count)| names.table_mut().insert(&key.into(), list(directive, count)));
    [("AM", 1), ("PM", 13)]
        .into_iter()
        .for_each(|(key, hour)| names.table_mut().insert(&key.into(), spell("%p", hour)));
    Ok(names.into())
}
