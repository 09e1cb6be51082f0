//! The clock, the calendar and sleeping.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::{TimeSpec, TimeValLike};

use super::errno::OrErrno;
use super::{calls, environment_variable, path_of};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, signals};
use crate::runtime::{Flow, Host, Want};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Local,
    Universal,
}

pub fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub fn now() -> i64 {
    since_epoch().as_secs() as i64
}

pub fn time(_: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    Ok(now().into())
}

/// Makes the C library follow `$ENV{TZ}`.
pub fn follow_time_zone(host: &mut dyn Host) {
    let zone = environment_variable(host, "TZ").filter(|zone| !zone.bytes().contains(&0));
    calls::set_time_zone(zone.as_ref().map(|zone| path_of(zone).as_os_str()));
}

pub fn break_down(host: &mut dyn Host, time: i64, zone: Zone) -> Option<libc::tm> {
    if zone == Zone::Local {
        follow_time_zone(host);
    }
    let mut parts = calls::empty_time();
    let call = if zone == Zone::Local { calls::localtime_r } else { calls::gmtime_r };
    (!call(&time, &mut parts).is_null()).then_some(parts)
}

/// The nine fields of `localtime`.
pub fn fields(parts: &libc::tm) -> Vec<Value> {
    let libc::tm { tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst, .. } = *parts;
    [tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst].map(Value::from).into()
}

/// `Thu Jan  1 00:00:00 1970`, in any locale.
pub fn asctime(parts: &libc::tm) -> String {
    let name = |names: &'static str, index: i32| names.split(' ').nth(index as usize).unwrap_or("???");
    let day = name("Sun Mon Tue Wed Thu Fri Sat", parts.tm_wday);
    let month = name("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", parts.tm_mon);
    let libc::tm { tm_sec, tm_min, tm_hour, tm_mday, tm_year, .. } = *parts;
    format!("{day} {month} {tm_mday:2} {tm_hour:02}:{tm_min:02}:{tm_sec:02} {}", i64::from(tm_year) + 1900)
}

/// Any later time is in a year that does not fit a C `int`.
const LATEST: f64 = 67_767_976_233_316_800.0;

fn calendar(host: &mut dyn Host, time: Option<&Value>, zone: Zone, want: Want) -> Flow<Vec<Value>> {
    let time = time.map_or(Ok(now() as f64), |time| convert::float(host, time))?.floor();
    let parts = if time <= LATEST { break_down(host, time as i64, zone) } else { None };
    let Some(parts) = parts else {
        let (call, size) = (host.operation(), if time < 0.0 { "small" } else { "large" });
        warnings::warn(host, Category::Overflow, format_args!("{call}({time:.0}) too {size}"))?;
        warnings::warn(host, Category::Overflow, format_args!("{call}({time:.0}) failed"))?;
        return Ok(Vec::new());
    };
    Ok(if want == Want::List { fields(&parts) } else { vec![asctime(&parts).into()] })
}

pub fn localtime(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    calendar(host, arguments.first(), Zone::Local, want)
}

pub fn gmtime(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    calendar(host, arguments.first(), Zone::Universal, want)
}

/// User and system time, of this process and then of its children.
pub fn processor_times() -> impl Iterator<Item = f64> {
    let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].into_iter().flat_map(getrusage);
    usages.flat_map(|usage| [usage.user_time(), usage.system_time()]).map(|time| time.num_microseconds() as f64 / 1e6)
}

pub fn times(_: &mut dyn Host, _: &[Value], want: Want) -> Flow<Vec<Value>> {
    let in_ticks = processor_times().map(|seconds| ((seconds * 100.0).floor() / 100.0).into());
    Ok(in_ticks.take(if want == Want::List { 4 } else { 1 }).collect())
}

/// A program's number of seconds, which may be negative or absurd.
pub fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.clamp(0.0, i32::MAX.into())).unwrap_or_default()
}

/// Sleeps for that long, or for ever, unless a signal comes first.
pub fn pause(length: Option<Duration>) -> nix::Result<()> {
    let length = TimeSpec::from(length.unwrap_or(duration(f64::MAX)));
    nix::Error::result(calls::nanosleep(length.as_ref(), None)).map(drop)
}

/// As [`pause`], and then runs any signal's handler.
pub fn sleep_for(host: &mut dyn Host, length: Option<Duration>) -> Flow<()> {
    pause(length).or_errno(host);
    signals::poll(host)
}

pub fn sleep(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let seconds = arguments.first().map(|seconds| convert::integer(host, seconds)).transpose()?;
    if seconds.is_some_and(i64::is_negative) {
        warnings::warn_by_default(host, Category::Misc, "sleep() with negative argument")?;
        host.errno = libc::EINVAL;
        return Ok(0.into());
    }
    let started = now();
    sleep_for(host, seconds.map(|seconds| duration(seconds as f64)))?;
    Ok((now() - started).into())
}

pub fn alarm(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    super::claim_process(host, "alarm")?;
    let Ok(seconds) = u32::try_from(convert::integer(host, &arguments[0])?) else {
        warnings::warn_by_default(host, Category::Misc, "alarm() with negative argument")?;
        host.errno = libc::EINVAL;
        return Ok(Value::Undef);
    };
    Ok(calls::alarm(seconds).into())
}
