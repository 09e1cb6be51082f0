//! `Time::HiRes`.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use nix::sys::time::{TimeSpec, TimeVal, TimeValLike};
use nix::time::ClockId;

use super::exports;
use super::exports::Export::OnRequest;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::status::{self, Links};
use crate::runtime::perl::system::{calls, checked, claim_process, files, int, time};
use crate::runtime::perl::{arrays, convert, deref, scalars};
use crate::runtime::{Flow, Host, Native, Want, floats};
use crate::value::Value;

pub static HI_RES: &[Native] = &[
    Native::scalar("time", 0, |_, _| Ok(now().into())).prototyped(""),
    Native::list("gettimeofday", 0, time_of_day).prototyped(""),
    Native::scalar("tv_interval", 1, interval),
    Native::scalar("sleep", 0, |host, given| sleep(host, "sleep", given.first(), 1.0)).prototyped(";@"),
    Native::scalar("usleep", 1, |host, given| sleep(host, "usleep", given.first(), 1e6)).prototyped("$"),
    Native::scalar("nanosleep", 1, |host, given| sleep(host, "nanosleep", given.first(), 1e9)).prototyped("$"),
    Native::scalar("clock_nanosleep", 2, sleep_by_clock).prototyped("$$;$"),
    Native::scalar("alarm", 1, |host, given| alarm(host, "alarm", given, 1.0)).prototyped("$;$"),
    Native::scalar("ualarm", 1, |host, given| alarm(host, "ualarm", given, 1e6)).prototyped("$;$"),
    Native::list("setitimer", 2, set_timer).prototyped("$$;$"),
    Native::list("getitimer", 1, get_timer).prototyped("$"),
    Native::scalar("clock_gettime", 0, |host, given| ask_clock(host, given, ClockId::now)).prototyped(";$"),
    Native::scalar("clock_getres", 0, |host, given| ask_clock(host, given, ClockId::res)).prototyped(";$"),
    Native::scalar("clock", 0, |_, _| Ok(time::processor_times().take(2).sum::<f64>().into())).prototyped(""),
    Native::list("stat", 0, |host, given, want| stat(host, given, Links::Follow, want)).prototyped(";$"),
    Native::list("lstat", 0, |host, given, want| stat(host, given, Links::Describe, want)).prototyped(";$"),
    Native::scalar("utime", 2, set_times).prototyped("$$@"),
    Native::scalar("AUTOLOAD", 0, |host, _| exports::missing_constant(host, "Time::HiRes")),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    let constants = constants! {
        CLOCKS_PER_SEC = 1_000_000 CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_PROCESS_CPUTIME_ID CLOCK_REALTIME
        CLOCK_THREAD_CPUTIME_ID ITIMER_PROF ITIMER_REAL ITIMER_VIRTUAL TIMER_ABSTIME = ABSOLUTE
        d_usleep = 1 d_ualarm = 1 d_gettimeofday = 1 d_getitimer = 1 d_setitimer = 1 d_nanosleep = 1 d_clock_gettime = 1
        d_clock_getres = 1 d_clock = 1 d_clock_nanosleep = 1 d_hires_stat = 1 d_futimens = 1 d_utimensat = 1
        d_hires_utime = 1;
        linux: CLOCK_BOOTTIME CLOCK_MONOTONIC_COARSE CLOCK_REALTIME_COARSE
    };
    let others = "time gettimeofday tv_interval sleep usleep nanosleep clock_nanosleep alarm ualarm setitimer getitimer
        clock_gettime clock_getres clock stat lstat utime CLOCK_HIGHRES CLOCK_MONOTONIC_FAST CLOCK_MONOTONIC_PRECISE
        CLOCK_PROF CLOCK_REALTIME_FAST CLOCK_REALTIME_PRECISE CLOCK_REALTIME_RAW CLOCK_SECOND CLOCK_SOFTTIME
        CLOCK_TIMEOFDAY CLOCK_UPTIME CLOCK_UPTIME_COARSE CLOCK_UPTIME_FAST CLOCK_UPTIME_PRECISE CLOCK_UPTIME_RAW
        CLOCK_VIRTUAL ITIMER_REALPROF";
    exports::publish(host, "Time::HiRes", &[OnRequest.group("", constants, others)]).map(drop)
}

/// The flag of `clock_nanosleep` for a time to wake at.
const ABSOLUTE: i32 = 1;

fn now() -> f64 {
    time::since_epoch().as_micros() as f64 / 1e6
}

fn time_of_day(_: &mut dyn Host, _: &[Value], want: Want) -> Flow<Vec<Value>> {
    let time = time::since_epoch();
    Ok(if want == Want::List { vec![time.as_secs().into(), time.subsec_micros().into()] } else { vec![now().into()] })
}

fn interval(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut parts = |time: Option<&Value>| -> Flow<[f64; 2]> {
        let time = match time.filter(|time| time.is_defined()) {
            Some(pair) => deref::array(host, pair).and_then(|pair| arrays::values(host, &pair))?,
            None => time_of_day(host, &[], Want::List)?,
        };
        Ok([0, 1].map(|index| time.get(index).map_or(0.0, |part| convert::plain_number(part).float())))
    };
    let (start, end) = (parts(arguments.first())?, parts(arguments.get(1))?);
    Ok((end[0] - start[0] + (end[1] - start[1]) / 1e6).into())
}

/// A length of time, given in units of which `per_second` make a second.
fn length(host: &mut dyn Host, function: &str, amount: &Value, per_second: f64) -> Flow<Duration> {
    match convert::float(host, amount)? {
        amount if amount < 0.0 => fail!(host, "Time::HiRes::{function}({amount}): negative time not invented yet"),
        amount => Ok(time::duration(amount / per_second)),
    }
}

fn sleep(host: &mut dyn Host, function: &str, amount: Option<&Value>, per_second: f64) -> Flow<Value> {
    let length = amount.map(|amount| length(host, function, amount, per_second)).transpose()?;
    let started = Instant::now();
    time::sleep_for(host, length)?;
    Ok((started.elapsed().as_micros() as f64 * per_second / 1e6).into())
}

fn sleep_by_clock(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut amount = convert::float(host, &arguments[1])?;
    if arguments.get(2).map_or(Ok(0), |flags| int(host, flags))? & ABSOLUTE != 0 {
        let now = ask_clock(host, arguments, ClockId::now)?;
        amount = (amount - convert::plain_number(&now).float() * 1e9).max(0.0);
    }
    sleep(host, "clock_nanosleep", Some(&amount.into()), 1e9)
}

fn timer(first: Duration, then: Duration) -> libc::itimerval {
    let [it_value, it_interval] =
        [first, then].map(|length| *TimeVal::microseconds(length.as_micros() as i64).as_ref());
    libc::itimerval { it_value, it_interval }
}

/// The seconds until it rings, and those between rings.
fn readings(timer: libc::itimerval) -> [f64; 2] {
    [timer.it_value, timer.it_interval].map(|time| TimeVal::from(time).num_microseconds() as f64 / 1e6)
}

fn swap_timer(host: &mut dyn Host, function: &str, which: i32, times: &[Value], per_second: f64) -> Flow<[f64; 2]> {
    claim_process(host, function)?;
    let first = length(host, function, &times[0], per_second)?;
    let then = times.get(1).map_or(Ok(Duration::ZERO), |then| length(host, function, then, per_second))?;
    let mut old = timer(Duration::ZERO, Duration::ZERO);
    checked(calls::setitimer(which, &timer(first, then), &mut old)).or_errno(host);
    Ok(readings(old))
}

fn alarm(host: &mut dyn Host, function: &str, arguments: &[Value], per_second: f64) -> Flow<Value> {
    refuse_negative(host, function, arguments)?;
    Ok((swap_timer(host, function, libc::ITIMER_REAL, arguments, per_second)?[0] * per_second).into())
}

fn set_times(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    refuse_negative(host, "utime", &arguments[..2])?;
    files::set_times(host, arguments, |time| time)
}

/// For a function that takes two times, of which the second may be absent.
fn refuse_negative(host: &mut dyn Host, function: &str, times: &[Value]) -> Flow<()> {
    let [first, second] = [0, 1].map(|index| times.get(index).map_or(0.0, |time| convert::plain_number(time).float()));
    if first < 0.0 || second < 0.0 {
        let [first, second] = [first, second].map(|time| floats::general(time, 6, floats::Form::Plain));
        fail!(host, "Time::HiRes::{function}({first}, {second}): negative time not invented yet");
    }
    Ok(())
}

fn report(readings: [f64; 2], want: Want) -> Vec<Value> {
    readings.into_iter().take(if want == Want::List { 2 } else { 1 }).map(Value::from).collect()
}

fn set_timer(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let which = int(host, &arguments[0])?;
    Ok(report(swap_timer(host, "setitimer", which, &arguments[1..], 1.0)?, want))
}

fn get_timer(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let mut current = timer(Duration::ZERO, Duration::ZERO);
    let outcome = checked(calls::getitimer(int(host, &arguments[0])?, &mut current)).or_errno(host);
    Ok(outcome.map_or(Vec::new(), |_| report(readings(current), want)))
}

fn ask_clock(host: &mut dyn Host, arguments: &[Value], question: fn(ClockId) -> nix::Result<TimeSpec>) -> Flow<Value> {
    let clock = arguments.first().map_or(Ok(libc::CLOCK_REALTIME), |clock| int(host, clock).map(|clock| clock as _))?;
    let answer = question(ClockId::from_raw(clock)).or_errno(host);
    Ok(answer.map_or(-1.0, |time| time.tv_sec() as f64 + time.tv_nsec() as f64 / 1e9).into())
}

fn stat(host: &mut dyn Host, arguments: &[Value], links: Links, want: Want) -> Flow<Vec<Value>> {
    let topic = host.globals.topic.scalar();
    let operand = arguments.first().cloned().map_or_else(|| scalars::get(host, &topic), Ok)?;
    let file = status::metadata(host, &operand, links)?;
    let (Some(file), Want::List) = (&file, want) else {
        return Ok(if want == Want::List { Vec::new() } else { vec![file.is_some().into()] });
    };
    let times =
        [(file.atime(), file.atime_nsec()), (file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec())];
    let mut fields = status::fields(file);
    fields.splice(8..11, times.map(|(whole, part)| (whole as f64 + part as f64 / 1e9).into()));
    Ok(fields)
}
