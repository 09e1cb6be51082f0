//! The calls that `ENV`, `Time`, `Errno` and `Process` are built on.

use std::process::{Command, Stdio};

use super::{exceptions, flush_files};
use crate::runtime::process::{self, path_of};
use crate::runtime::ruby::characters::utf8;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::runtime::{Cause, Flow, Unwind};
use crate::value::{Array, Str, Value};

methods! { SUPPORT = |ruby, support: &Value, call|
    "environment" () => process::environment(ruby.host.perl())?
        .iter()
        .map(|(name, value)| (utf8(name.bytes()), utf8(value.bytes())))
        .collect::<Vec<_>>();
    "variable" (name: Str) => process::environment_variable(ruby.host.perl(), &String::from_utf8_lossy(name.bytes()))
        .map(|value| utf8(value.bytes()));
    "set_variable" (name: Str, value: Option<Str>) => {
        process::set_environment_variable(ruby.host.perl(), name.bytes(), value.as_ref().map(Str::bytes))?
    };
    "error_names" () => process::error_names().collect::<Vec<_>>();
    "error_message" (number: i64) => process::error_message(number as i32);
    "clocks" () => vec![
        ("REALTIME", libc::CLOCK_REALTIME),
        ("MONOTONIC", libc::CLOCK_MONOTONIC),
        ("PROCESS_CPUTIME_ID", libc::CLOCK_PROCESS_CPUTIME_ID),
    ];
    "nanoseconds" (clock: Option<i64>) => {
        let time = nix::time::ClockId::from_raw(clock.map_or(libc::CLOCK_REALTIME, |clock| clock as _)).now();
        time.map(|time| time.tv_sec() * 1_000_000_000 + time.tv_nsec())
            .map_err(|error| ruby.system_error(&error.into(), "clock_gettime"))?
    };
    // Gives the offset, whether it is summer time, and the name.
    "zone_at" (seconds: i64) => match process::local_zone_at(ruby.host.perl(), seconds) {
        Some(zone) => (zone.offset, (zone.is_summer, utf8(zone.name))),
        None => raise!(ruby, Range, "time out of range"),
    };
    "exit" (status: i64) => Err::<(), _>(Unwind::from(Cause::Exit(status as i32)))?;
    "backtrace" () => exceptions::lines(&ruby.host.backtrace(usize::MAX));
    "calling_file" () => ruby.host.backtrace(1).first().map(|place| utf8(place.file.bytes()));
    "run" (words: Array, captures: &Value) => run(ruby, &words.to_vec(), captures.is_truthy())?;
}

/// Runs a command to its end, and gives its wait status and any output.
fn run(ruby: &mut Ruby, words: &[Value], captures: bool) -> Flow<(i32, Str)> {
    let words = words.iter().map(|word| ruby.string(word)).collect::<Flow<Vec<_>>>()?;
    let Some((program, arguments)) = words.split_first() else { return Err(ruby.wrong_count(0, 1, None, "")) };
    let environment = process::environment(ruby.host.perl())?;
    flush_files(ruby)?;
    process::flush_handles(ruby.host.perl());
    let mut command = Command::new(path_of(program));
    command
        .args(arguments.iter().map(path_of))
        .env_clear()
        .envs(environment.iter().map(|(name, value)| (path_of(name), path_of(value))));
    command.stdin(Stdio::inherit()).stderr(Stdio::inherit()).stdout(if captures {
        Stdio::piped()
    } else {
        Stdio::inherit()
    });
    let (status, output) = process::run_to_end(ruby.host.perl(), &mut command)?
        .map_err(|error| ruby.system_error(&error, &path_of(program).to_string_lossy()))?;
    Ok((status, utf8(output)))
}
