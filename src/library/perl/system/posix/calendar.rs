//! `POSIX`'s dates and times.

use crate::runtime::perl::convert;
use crate::runtime::perl::system::processes::numbers;
use crate::runtime::perl::system::time::{self, Zone};
use crate::runtime::perl::system::{calls, true_number};
use crate::runtime::perl::text::locale;
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Str, Value, utf8};

pub static CALENDAR: &[Native] = &[
    Native::scalar("strftime", 7, format_fields),
    Native::scalar("mktime", 6, |host, given| {
        let mut parts = parts_from(host, given)?;
        time::follow_time_zone(host);
        Ok(Some(calls::mktime(&mut parts)).filter(|time| *time != -1).map(true_number).into())
    }),
    Native::scalar("asctime", 6, |host, given| Ok((time::asctime(&parts_from(host, given)?) + "\n").into())),
    Native::scalar("ctime", 1, |host, given| {
        let parts = convert::integer(host, &given[0]).map(|time| time::break_down(host, time, Zone::Local))?;
        Ok(parts.map(|parts| time::asctime(&parts) + "\n").into())
    }),
    Native::scalar("difftime", 2, |host, given| {
        Ok((convert::float(host, &given[0])?.trunc() - convert::float(host, &given[1])?.trunc()).into())
    }),
    Native::list("tzset", 0, |host, _, _| {
        time::follow_time_zone(host);
        Ok(Vec::new())
    }),
    Native::list("tzname", 0, zone_names),
    Native::scalar("clock", 0, |_, _| Ok(((time::processor_times().take(2).sum::<f64>() * 1e6) as i64).into())),
    Native::list("times", 0, |_, _, _| {
        let seconds = std::iter::once(time::since_epoch().as_secs_f64()).chain(time::processor_times());
        Ok(seconds.map(|seconds| ((seconds * calls::sysconf(libc::_SC_CLK_TCK) as f64) as i64).into()).collect())
    }),
];

/// From fields as `localtime` gives them. The last three may be absent.
pub fn parts_from(host: &mut dyn Host, fields: &[Value]) -> Flow<libc::tm> {
    let [tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, summer] = numbers(host, fields)?;
    let tm_isdst = if fields.len() > 8 { summer } else { -1 };
    Ok(libc::tm {
        tm_sec,
        tm_min,
        tm_hour,
        tm_mday,
        tm_mon,
        tm_year,
        tm_wday,
        tm_yday,
        tm_isdst,
        ..calls::empty_time()
    })
}

pub fn format(format: &Str, parts: &libc::tm) -> Str {
    let text = calls::format_time(format.bytes(), parts);
    if format.is_wide() && utf8::is_well_formed(&text) { Str::from_wide_storage(&text) } else { locale::text(&text) }
}

/// The fields are brought into range with no regard to the zone, which gives only its name and offset.
fn format_fields(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let given = parts_from(host, &arguments[1..])?;
    let leap_second = i32::from(given.tm_sec == 60);
    let mut parts = libc::tm { tm_sec: given.tm_sec - leap_second, ..given };
    calls::timegm(&mut parts);
    let mut local = libc::tm { tm_isdst: given.tm_isdst, ..parts };
    time::follow_time_zone(host);
    calls::mktime(&mut local);
    (parts.tm_isdst, parts.tm_gmtoff, parts.tm_zone) = (local.tm_isdst, local.tm_gmtoff, local.tm_zone);
    parts.tm_sec += leap_second;
    Ok(format(&convert::text(host, &arguments[0])?, &parts).into())
}

/// The zone's names in winter and in summer, as the coming year has them.
fn zone_names(host: &mut dyn Host, _: &[Value], _: Want) -> Flow<Vec<Value>> {
    let month_from_now = |months: i64| time::break_down(host, time::now() + months * 30 * 86_400, Zone::Local);
    let year: Vec<libc::tm> = (0..12).filter_map(month_from_now).collect();
    let name = |summer| year.iter().find(|parts| parts.tm_isdst == summer).or(year.first());
    Ok([0, 1].map(|summer| name(summer).map(|parts| format(&"%Z".into(), parts)).into()).into())
}
