//! The calls that `Process` is built on.

mod spawn;

use std::io;

use nix::sys::resource::{self, Resource};
use nix::time::ClockId;
use nix::unistd::{self, Gid, Pid, Uid};

use super::threads::{self, scheduler::Scheduler};
use super::{flush_files, signals as ruby_signals};
use crate::runtime::interrupt::Interrupter;
use crate::runtime::process::{self, calls, checked, signals};
use crate::runtime::ruby::{Outcome, Ruby, methods, raise};
use crate::runtime::{Cause, Flow};
use crate::value::ruby::{Map, sym};
use crate::value::{Array, Str, Value};

methods! { PROCESS = |ruby, process: &Value, call|
    "pid" () => std::process::id();
    "ppid" () => unistd::getppid().as_raw();
    "uid" () => unistd::getuid().as_raw();
    "euid" () => unistd::geteuid().as_raw();
    "gid" () => unistd::getgid().as_raw();
    "egid" () => unistd::getegid().as_raw();
    "groups" () => supplementary_groups().iter().map(|group| group.as_raw()).collect::<Vec<_>>();
    "getpgrp" () => unistd::getpgrp().as_raw();
    "getpgid" (process: i64) => system(ruby, unistd::getpgid(Some(pid(process))))?.as_raw();
    "getsid" (process: Option<&Value>) => {
        let process = process.filter(|process| !process.is_nil()).map(|process| ruby.integer(process)).transpose()?;
        system(ruby, unistd::getsid(process.map(pid)))?.as_raw()
    };
    "setpgid" (process: i64, group: i64) => {
        ruby.claim_process("Process.setpgid")?;
        system(ruby, unistd::setpgid(pid(process), pid(group))).map(|()| 0)?
    };
    "setsid" () => ruby.claim_process("Process.setsid").and_then(|()| system(ruby, unistd::setsid()))?.as_raw();
    "getpriority" (kind: i64, who: i64) => {
        nix::Error::clear();
        let priority = calls::getpriority(kind as i32, who as i32);
        system(ruby, if nix::Error::last_raw() == 0 { Ok(priority) } else { Err(nix::Error::last()) })?
    };
    "setpriority" (kind: i64, who: i64, priority: i64) => {
        ruby.claim_process("Process.setpriority")?;
        system(ruby, nix::Error::result(calls::setpriority(kind as i32, who as i32, priority as i32)))?
    };
    "clock_gettime" (clock: &Value, unit: Option<&Value>) => {
        let time = clock_of(ruby, clock).and_then(|clock| clock_reading(ruby, clock.now(), "clock_gettime"))?;
        in_unit(ruby, time, unit)?
    };
    "clock_getres" (clock: &Value, unit: Option<&Value>) => {
        let time = clock_of(ruby, clock).and_then(|clock| clock_reading(ruby, clock.res(), "clock_getres"))?;
        in_unit(ruby, time, unit)?
    };
}

methods! { PROCESS_SUPPORT = |ruby, process: &Value, call|
    "__constants" () => {
        let limits = LIMITS.iter().map(|(name, limit)| (format!("RLIMIT_{name}"), *limit as i32));
        CONSTANTS.iter().map(|(name, value)| (name.to_string(), *value)).chain(limits).collect::<Vec<_>>()
    };
    "__times" () => process::processor_times().collect::<Vec<_>>();
    "__limits" (kind: i64) => {
        let (soft, hard) = resource_of(ruby, kind).and_then(|kind| system(ruby, resource::getrlimit(kind)))?;
        (num_bigint::BigInt::from(soft), num_bigint::BigInt::from(hard))
    };
    "__set_limits" (kind: i64, soft: &Value, hard: &Value) => {
        ruby.claim_process("Process.setrlimit")?;
        let (kind, soft, hard) = (resource_of(ruby, kind)?, amount(ruby, soft)?, amount(ruby, hard)?);
        resource::setrlimit(kind, soft, hard).map_err(|error| ruby.system_error(&error.into(), "setrlimit"))?
    };
    // Each of these takes the real id and the effective one, of which -1 leaves one as it is.
    "__set_user" (real: i64, effective: i64) => {
        ruby.claim_process("Changing the user")?;
        system(ruby, nix::Error::result(calls::setreuid(real as u32, effective as u32))).map(drop)?
    };
    "__set_group" (real: i64, effective: i64) => {
        ruby.claim_process("Changing the group")?;
        system(ruby, nix::Error::result(calls::setregid(real as u32, effective as u32))).map(drop)?
    };
    "__set_groups" (groups: Array) => {
        ruby.claim_process("Changing the groups")?;
        let groups = groups.to_vec().iter().map(|id| Ok(Gid::from_raw(ruby.integer(id)? as u32))).collect::<Flow<Vec<_>>>()?;
        system(ruby, set_supplementary_groups(&groups))?
    };
    "__set_title" (title: Str) => process::set_title(ruby.host.perl(), title)?;
    "__fork" () => {
        ruby.claim_process("fork")?;
        fork(ruby)?
    };
    "__spawn" (plan: Map) => spawn::Plan::read(ruby, &plan)?.spawn(ruby)?;
    "__exec" (plan: Map) => {
        ruby.claim_process("exec")?;
        spawn::Plan::read(ruby, &plan)?.exec(ruby)?
    };
    "__wait" (process: i64, flags: i64) => wait(ruby, process as i32, flags as i32)?;
    "__remember" (status: &Value) => ruby.global("$?").set(status.clone());
}

methods! { SUPPORT = |ruby, support: &Value, call|
    "exit" (status: i64) => exit_at_once(ruby, status as i32)?;
    // Ends a process that has no main program to return to, as after a fork.
    "end_process" (error: &Value) => {
        let status = ruby.send(support, sym!("finish"), std::slice::from_ref(error)).and_then(|status| ruby.integer(&status));
        _ = threads::end_others(ruby).and_then(|()| flush_files(ruby));
        process::flush_handles(ruby.host.perl());
        ruby_signals::signal_in(error).inspect(|signal| ruby_signals::die_of(ruby.host.perl(), *signal));
        exit_at_once(ruby, status.map_or(1, |status| status as i32))?
    };
}

const CONSTANTS: &[(&str, i32)] = &[
    ("WNOHANG", libc::WNOHANG),
    ("WUNTRACED", libc::WUNTRACED),
    ("PRIO_PROCESS", libc::PRIO_PROCESS as i32),
    ("PRIO_PGRP", libc::PRIO_PGRP as i32),
    ("PRIO_USER", libc::PRIO_USER as i32),
    ("CLOCK_REALTIME", libc::CLOCK_REALTIME),
    ("CLOCK_MONOTONIC", libc::CLOCK_MONOTONIC),
    ("CLOCK_MONOTONIC_RAW", libc::CLOCK_MONOTONIC_RAW),
    ("CLOCK_PROCESS_CPUTIME_ID", libc::CLOCK_PROCESS_CPUTIME_ID),
    ("CLOCK_THREAD_CPUTIME_ID", libc::CLOCK_THREAD_CPUTIME_ID),
    #[cfg(target_os = "linux")]
    ("CLOCK_REALTIME_COARSE", libc::CLOCK_REALTIME_COARSE),
    #[cfg(target_os = "linux")]
    ("CLOCK_MONOTONIC_COARSE", libc::CLOCK_MONOTONIC_COARSE),
    #[cfg(target_os = "linux")]
    ("CLOCK_BOOTTIME", libc::CLOCK_BOOTTIME),
    #[cfg(target_os = "linux")]
    ("CLOCK_TAI", libc::CLOCK_TAI),
];

const LIMITS: &[(&str, Resource)] = &[
    ("AS", Resource::RLIMIT_AS),
    ("CORE", Resource::RLIMIT_CORE),
    ("CPU", Resource::RLIMIT_CPU),
    ("DATA", Resource::RLIMIT_DATA),
    ("FSIZE", Resource::RLIMIT_FSIZE),
    ("NOFILE", Resource::RLIMIT_NOFILE),
    ("STACK", Resource::RLIMIT_STACK),
    #[cfg(target_os = "linux")]
    ("MEMLOCK", Resource::RLIMIT_MEMLOCK),
    #[cfg(target_os = "linux")]
    ("MSGQUEUE", Resource::RLIMIT_MSGQUEUE),
    #[cfg(target_os = "linux")]
    ("NICE", Resource::RLIMIT_NICE),
    #[cfg(target_os = "linux")]
    ("NPROC", Resource::RLIMIT_NPROC),
    #[cfg(target_os = "linux")]
    ("RSS", Resource::RLIMIT_RSS),
    #[cfg(target_os = "linux")]
    ("RTPRIO", Resource::RLIMIT_RTPRIO),
    #[cfg(target_os = "linux")]
    ("RTTIME", Resource::RLIMIT_RTTIME),
    #[cfg(target_os = "linux")]
    ("SIGPENDING", Resource::RLIMIT_SIGPENDING),
];

fn pid(number: i64) -> Pid {
    Pid::from_raw(number as i32)
}

fn system<R>(ruby: &mut Ruby, outcome: nix::Result<R>) -> Flow<R> {
    outcome.map_err(|error| ruby.system_error(&error.into(), ""))
}

#[cfg(target_os = "linux")]
pub(super) fn supplementary_groups() -> Vec<Gid> {
    unistd::getgroups().unwrap_or_default()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn supplementary_groups() -> Vec<Gid> {
    vec![unistd::getegid()]
}

#[cfg(target_os = "linux")]
use unistd::setgroups as set_supplementary_groups;

#[cfg(not(target_os = "linux"))]
fn set_supplementary_groups(_: &[Gid]) -> nix::Result<()> {
    Err(nix::Error::ENOSYS)
}

fn resource_of(ruby: &mut Ruby, number: i64) -> Flow<Resource> {
    let found = LIMITS.iter().map(|(_, limit)| *limit).find(|limit| *limit as i64 == number);
    system(ruby, found.ok_or(nix::Error::EINVAL))
}

/// An amount of a resource, where what is past `i64` is no limit.
fn amount(ruby: &mut Ruby, given: &Value) -> Flow<libc::rlim_t> {
    if let Value::Big(_) = given { Ok(libc::RLIM_INFINITY) } else { ruby.integer(given).map(|amount| amount as _) }
}

fn clock_of(ruby: &mut Ruby, clock: &Value) -> Flow<ClockId> {
    let Some(name) = clock.symbol_name() else {
        return ruby.integer(clock).map(|number| ClockId::from_raw(number as _));
    };
    // The names of CRuby's emulated clocks end in that of the clock that they stand for.
    let found = CONSTANTS.iter().find(|(known, _)| known.starts_with("CLOCK_") && name.ends_with(known));
    system(ruby, found.map(|(_, number)| ClockId::from_raw(*number as _)).ok_or(nix::Error::EINVAL))
}

fn clock_reading(ruby: &mut Ruby, time: nix::Result<nix::sys::time::TimeSpec>, call: &str) -> Flow<i64> {
    let time = time.map_err(|error| ruby.system_error(&error.into(), call))?;
    Ok(time.tv_sec() * 1_000_000_000 + time.tv_nsec())
}

fn in_unit(ruby: &mut Ruby, nanoseconds: i64, unit: Option<&Value>) -> Flow<Value> {
    let name = match unit {
        None | Some(Value::Undef) => "float_second",
        Some(unit) if let Some(name) = unit.symbol_name() => name,
        Some(other) => raise!(ruby, Argument, "unexpected unit: {}", ruby.inspected(other)?),
    };
    Ok(match name {
        "float_second" => (nanoseconds as f64 / 1e9).into_value(),
        "float_millisecond" => (nanoseconds as f64 / 1e6).into_value(),
        "float_microsecond" => (nanoseconds as f64 / 1e3).into_value(),
        "second" => (nanoseconds / 1_000_000_000).into(),
        "millisecond" => (nanoseconds / 1_000_000).into(),
        "microsecond" => (nanoseconds / 1_000).into(),
        "nanosecond" => nanoseconds.into(),
        _ => raise!(ruby, Argument, "unexpected unit: {name}"),
    })
}

/// Ends the process with no `ensure` clause run and nothing flushed. An embedded program can only end itself.
fn exit_at_once(ruby: &mut Ruby, status: i32) -> Flow<()> {
    if process::is_confined(ruby.host.perl()) {
        return Err(Cause::Exit(status).into());
    }
    calls::_exit(status)
}

fn flush_everything(ruby: &mut Ruby) -> Flow<()> {
    flush_files(ruby)?;
    process::flush_handles(ruby.host.perl());
    Ok(())
}

fn fork(ruby: &mut Ruby) -> Flow<i32> {
    flush_everything(ruby)?;
    let child = ruby.extension::<Interrupter>().fork().map_err(|error| ruby.system_error(&error, "fork(2)"))?;
    if child == 0 {
        signals::forget_pending();
        Scheduler::of(ruby).keep_only_current();
        ruby.global("$$").set(std::process::id().into());
    }
    Ok(child)
}

/// The process that has changed, and its status. It is nothing if none has, and `flags` say not to wait.
fn wait(ruby: &mut Ruby, process: i32, flags: i32) -> Flow<Option<(i32, i32)>> {
    loop {
        let (mut status, when_blocked) = (0, if threads::are_several(ruby) { libc::WNOHANG } else { 0 });
        match checked(calls::waitpid(process, &mut status, flags | when_blocked)) {
            Ok(0) if flags & libc::WNOHANG != 0 => return Ok(None),
            Ok(0) => threads::nap(ruby)?,
            Ok(changed) => return Ok(Some((changed, status))),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => process::poll_signals(ruby.host.perl())?,
            Err(error) => return Err(ruby.system_error(&error, "")),
        }
    }
}

/// Waits for the command of a pipe, and leaves its status in `$?`.
pub(super) fn reap(ruby: &mut Ruby, child: i32) -> Flow<()> {
    let process = ruby.library_class("Process")?;
    ruby.send(&process.into(), sym!("__reap"), &[child.into()]).map(drop)
}

fn user_and_group(user: Option<i64>, group: Option<i64>) -> nix::Result<()> {
    group.map_or(Ok(()), |group| unistd::setgid(Gid::from_raw(group as u32)))?;
    user.map_or(Ok(()), |user| unistd::setuid(Uid::from_raw(user as u32)))
}
