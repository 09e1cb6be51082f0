//! `POSIX`'s system calls, which take descriptors by number, and its locales.

use crate::runtime::perl::taint;
use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use nix::fcntl::OFlag;
use nix::sys::stat::Mode;
use nix::unistd::{self, AccessFlags};

use super::calls as posix;
use crate::library::perl::system::paths;
use crate::runtime::perl::errors;
use crate::runtime::perl::system::errno::{self, OrErrno};
use crate::runtime::perl::system::processes::numbers;
use crate::runtime::perl::system::{self, calls, checked, int, os_text, status, time, true_number};
use crate::runtime::perl::text::locale;
use crate::runtime::perl::{convert, scalars, signals};
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Hash, Value};

/// A system call on so many C `int`s.
macro_rules! call {
    ($name:literal, |$($operand:ident),+| $result:expr) => {
        Native::scalar($name, [$(stringify!($operand)),+].len(), |host, given| {
            let [$($operand),+] = numbers(host, given)?;
            outcome(host, $result)
        })
    };
}

pub static SYSTEM: &[Native] = &[
    call!("close", |descriptor| calls::close(descriptor)),
    call!("dup", |descriptor| calls::dup(descriptor)),
    call!("dup2", |descriptor, target| calls::dup2(descriptor, target)),
    call!("fpathconf", |descriptor, name| posix::fpathconf(descriptor, name)),
    call!("setgid", |group| posix::setgid(group as libc::gid_t)),
    call!("setpgid", |process, group| calls::setpgid(process, group)),
    call!("setuid", |user| posix::setuid(user as libc::uid_t)),
    call!("sysconf", |name| calls::sysconf(name)),
    call!("tcdrain", |descriptor| posix::tcdrain(descriptor)),
    call!("tcflow", |descriptor, action| posix::tcflow(descriptor, action)),
    call!("tcflush", |descriptor, queue| posix::tcflush(descriptor, queue)),
    call!("tcsendbreak", |descriptor, duration| posix::tcsendbreak(descriptor, duration)),
    call!("tcsetpgrp", |descriptor, group| posix::tcsetpgrp(descriptor, group)),
    Native::scalar("tcgetpgrp", 1, |host, given| Ok(posix::tcgetpgrp(int(host, &given[0])?).into())),
    Native::scalar("setsid", 0, |host, _| outcome(host, posix::setsid())),
    Native::scalar("nice", 1, nice),
    Native::scalar("_exit", 1, |host, given| calls::_exit(int(host, &given[0])?)),
    Native::scalar("abort", 0, |_, _| std::process::abort()),
    Native::scalar("pause", 0, |host, _| time::sleep_for(host, None).map(|()| Value::Undef)),
    Native::scalar("errno", 0, |host, _| Ok(host.errno.into())),
    Native::scalar("strerror", 1, |host, given| {
        Ok(locale::text(errno::message_in_locale(int(host, &given[0])?).as_bytes()).into())
    }),
    Native::scalar("getcwd", 0, paths::working_folder),
    Native::list("uname", 0, describe_system),
    Native::scalar("access", 2, |host, given| {
        on_path(host, given, |path, [mode]| Ok(unistd::access(&path, AccessFlags::from_bits_retain(mode)).map(|()| 0)?))
    }),
    Native::scalar("mkfifo", 2, |host, given| {
        taint::check_arguments(host, given, "mkfifo")?;
        on_path(host, given, |path, [mode]| Ok(unistd::mkfifo(&path, permissions(mode)).map(|()| 0)?))
    }),
    Native::scalar("pathconf", 2, |host, given| {
        on_path(host, given, |path, [name]| {
            checked(posix::path_limit(&CString::new(path.into_os_string().into_vec())?, name))
        })
    }),
    Native::scalar("lchown", 3, |host, given| {
        on_path(host, &[&given[2..3], &given[..2]].concat(), |path, [user, group]| {
            std::os::unix::fs::lchown(path, Some(user as u32), Some(group as u32)).map(|()| 0)
        })
    }),
    Native::scalar("open", 1, open),
    Native::aliasing("read", 3, read),
    Native::scalar("write", 2, write),
    Native::scalar("lseek", 3, |host, given| {
        let (descriptor, offset) = (int(host, &given[0])?, convert::integer(host, &given[1])?);
        Ok(checked(calls::lseek(descriptor, offset, int(host, &given[2])?)).or_errno(host).unwrap_or(-1).into())
    }),
    Native::list("pipe", 0, |host, _, _| {
        let mut ends = [0; 2];
        Ok(checked(posix::pipe(&mut ends)).or_errno(host).map_or(Vec::new(), |_| ends.map(Value::from).into()))
    }),
    Native::list("fstat", 1, |host, given, _| {
        Ok(on_descriptor(host, &given[0], File::metadata)?.as_ref().map(status::fields).unwrap_or_default())
    }),
    Native::scalar("ttyname", 1, |host, given| {
        Ok(on_descriptor(host, &given[0], |file| Ok(unistd::ttyname(file)?))?.map(os_text).into())
    }),
    Native::list("_terminal_settings", 1, terminal_settings),
    Native::scalar("_set_terminal", 8, set_terminal),
    Native::scalar("setlocale", 1, set_locale),
    Native::scalar("localeconv", 0, conventions),
    Native::list("_first_character", 1, |host, given, _| {
        let (length, character) = calls::first_character(system::bytes(host, &given[0])?.bytes());
        Ok(vec![length.into(), i64::from(character).into()])
    }),
    Native::scalar("_bytes_for", 1, |host, given| Ok(posix::bytes_for(int(host, &given[0])?).as_deref().into())),
    Native::scalar("strcoll", 2, |host, given| {
        Ok(calls::collate(convert::text(host, &given[0])?.bytes(), convert::text(host, &given[1])?.bytes()).into())
    }),
    Native::scalar("strxfrm", 1, |host, given| {
        Ok(posix::collation_key(convert::text(host, &given[0])?.bytes()).as_slice().into())
    }),
];

/// What a program gets from a system call that has just returned: `undef` for failure, and never false otherwise.
pub fn outcome(host: &mut dyn Host, result: impl Into<i64>) -> Flow<Value> {
    let result = checked(result.into()).or_errno(host);
    signals::poll(host).map(|()| result.map(true_number).into())
}

/// For a call on a name and some numbers.
fn on_path<const COUNT: usize>(
    host: &mut dyn Host,
    arguments: &[Value],
    call: impl FnOnce(PathBuf, [i32; COUNT]) -> io::Result<i64>,
) -> Flow<Value> {
    let (path, numbers) = (system::path(host, &arguments[0])?, numbers(host, &arguments[1..])?);
    Ok(path.and_then(|path| call(path, numbers).or_errno(host)).map(true_number).into())
}

fn on_descriptor<T>(host: &mut dyn Host, number: &Value, call: impl FnOnce(&File) -> io::Result<T>) -> Flow<Option<T>> {
    let result = Descriptor::borrowed(int(host, number)?, call).or_errno(host);
    signals::poll(host).map(|()| result)
}

fn permissions(bits: i32) -> Mode {
    Mode::from_bits_truncate(bits as libc::mode_t)
}

fn open(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if arguments.get(1).is_some_and(|flags| taint::opens_for_writing(convert::plain_number(flags).clamped() as i32)) {
        taint::check_arguments(host, arguments, "open")?;
    }
    on_path(host, arguments, |path, [flags, mode]| {
        let mode = permissions(if arguments.len() > 2 { mode } else { 0o666 });
        Ok(nix::fcntl::open(&path, OFlag::from_bits_retain(flags), mode)?.into_raw_fd().into())
    })
}

/// `read DESCRIPTOR, BUFFER, LENGTH`
fn read(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let length = convert::integer(host, &arguments[2])?.max(0) as usize;
    errors::check_size(host, length, 1, "read")?;
    let mut buffer = vec![0; length];
    let Some(count) = on_descriptor(host, &arguments[0], |mut file| file.read(&mut buffer))? else {
        return Ok(vec![Value::Undef]);
    };
    scalars::set(host, &scalars::cell_of(&arguments[1]), buffer[..count].into())?;
    Ok(vec![true_number(count as i64)])
}

/// `write DESCRIPTOR, TEXT, LENGTH`
fn write(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let text = convert::text(host, &arguments[1])?;
    let length = arguments.get(2).map_or(Ok(i64::MAX), |length| convert::integer(host, length))?;
    let bytes = &text.bytes()[..text.len().min(length.max(0) as usize)];
    Ok(on_descriptor(host, &arguments[0], |mut file| file.write(bytes))?.map(|count| true_number(count as i64)).into())
}

/// A niceness can be negative, so only the error's number tells of failure.
fn nice(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let increment = int(host, &arguments[0])?;
    nix::Error::clear();
    match (calls::nice(increment), nix::Error::last_raw()) {
        (-1, 1..) => outcome(host, -1),
        (niceness, _) => Ok(true_number(niceness.into())),
    }
}

fn describe_system(host: &mut dyn Host, _: &[Value], _: Want) -> Flow<Vec<Value>> {
    let Some(system) = nix::sys::utsname::uname().or_errno(host) else { return Ok(Vec::new()) };
    let names = [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()];
    Ok(names.map(|name| os_text(name).into()).into())
}

/// The four sets of flags, the two speeds, and then the control characters.
fn terminal_settings(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let mut all = posix::empty_terminal_settings();
    if checked(posix::tcgetattr(int(host, &arguments[0])?, &mut all)).or_errno(host).is_none() {
        return Ok(Vec::new());
    }
    let words =
        [all.c_iflag, all.c_oflag, all.c_cflag, all.c_lflag, posix::cfgetispeed(&all), posix::cfgetospeed(&all)];
    Ok(words.into_iter().chain(all.c_cc.map(libc::tcflag_t::from)).map(Value::from).collect())
}

/// `DESCRIPTOR, WHEN`, and then the settings.
fn set_terminal(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (mut all, [descriptor, when, settings @ ..]) =
        (posix::empty_terminal_settings(), numbers::<8>(host, arguments)?);
    // What the program cannot name stays as it is. If this fails, so does the call below.
    posix::tcgetattr(descriptor, &mut all);
    let [input, output, control, local, input_speed, output_speed] = settings.map(|word| word as libc::tcflag_t);
    (all.c_iflag, all.c_oflag, all.c_cflag, all.c_lflag) = (input, output, control, local);
    all.c_cc = numbers::<{ libc::NCCS }>(host, &arguments[8..])?.map(|character| character as libc::cc_t);
    posix::cfsetispeed(&mut all, input_speed);
    posix::cfsetospeed(&mut all, output_speed);
    outcome(host, posix::tcsetattr(descriptor, when, &all))
}

fn set_locale(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let name = arguments.get(1).filter(|name| name.is_defined()).map(|name| convert::text(host, name)).transpose()?;
    Ok(locale::choose(int(host, &arguments[0])?, name.as_ref().map(|name| name.bytes())).as_deref().into())
}

fn conventions(_: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    let conventions = Hash::default();
    for (name, text) in posix::conventions().into_iter().filter(|(_, text)| !text.is_empty()) {
        conventions.table_mut().insert(&name.into(), locale::text(&text).into());
    }
    for (name, number) in posix::monetary_numbers() {
        if number != libc::c_char::MAX && number != !0 {
            conventions.table_mut().insert(&name.into(), i32::from(number).into());
        }
    }
    Ok(conventions.into())
}
