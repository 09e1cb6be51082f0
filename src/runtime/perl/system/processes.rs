//! Processes: forking, waiting, signalling, and their groups and priorities.

use std::io;

use super::errno::OrErrno;
use super::{calls, checked, int};
use crate::runtime::interrupt::Interrupter;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::{self as files, Channel, Mode};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars, signals};
use crate::runtime::stream::{Descriptor, Device};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Marks, Value};

/// Sets `$?`.
pub fn set_status(host: &mut dyn Host, status: i32) -> i32 {
    host.globals.status.scalar().replace(status.into());
    host.symbols.global("\x03HILD_ERROR_NATIVE").scalar().replace(status.into());
    status
}

/// The process that has ended, and its status. Signal handlers run meanwhile.
fn await_child(host: &mut dyn Host, process: i32, options: i32) -> Flow<(i32, i32)> {
    loop {
        let mut status = 0;
        match checked(calls::waitpid(process, &mut status, options)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => signals::dispatch(host)?,
            outcome => {
                let ended = outcome.or_errno(host).unwrap_or(-1);
                return Ok((ended, set_status(host, if ended > 0 { status } else { -1 })));
            }
        }
    }
}

/// Returns the status, which is also left in `$?`.
pub fn wait_for(host: &mut dyn Host, child: i32) -> Flow<i32> {
    Ok(await_child(host, child, 0)?.1)
}

/// Waits for a child whose status nobody wants.
pub fn reap(child: i32) {
    while checked(calls::waitpid(child, &mut 0, 0)).is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
}

pub fn wait(host: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    Ok(await_child(host, -1, 0)?.0.into())
}

pub fn waitpid(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (process, options) = (int(host, &arguments[0])?, int(host, &arguments[1])?);
    Ok(await_child(host, process, options)?.0.into())
}

fn split(host: &mut dyn Host) -> Option<i32> {
    files::flush_all(host);
    let child = host.extension::<Interrupter>().fork().or_errno(host)?;
    if child == 0 {
        signals::forget_pending();
        host.symbols.global("$").scalar().replace(std::process::id().into());
    }
    Some(child)
}

pub fn fork(host: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    super::claim_process(host, "fork")?;
    Ok(split(host).into())
}

/// Gives the parent its end of a pipe to the child's standard input or output, and the child nothing.
pub fn fork_with_pipe(host: &mut dyn Host, mode: Mode) -> Option<Option<Channel>> {
    let (reader, writer) = io::pipe().or_errno(host)?;
    let (reader, writer) = (Descriptor::new(reader), Descriptor::new(writer));
    let (ours, theirs, standard) = if mode.reads() { (reader, writer, 1) } else { (writer, reader, 0) };
    let child = split(host)?;
    if child != 0 {
        return Some(Some(Channel { child: Some(child), ..Channel::new(Device::File(ours), mode) }));
    }
    // Either end may itself have the standard number, if that was closed.
    drop(ours);
    if theirs.number() == standard {
        super::set_on_exec(standard, super::OnExec::Inherit);
        theirs.release();
    } else {
        calls::dup2(theirs.number(), standard);
    }
    Some(None)
}

/// `kill SIGNAL, LIST`. A negative signal goes to process groups.
pub fn kill(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some((signal, processes)) = arguments.split_first() else { return Ok(0.into()) };
    let spelling = convert::text(host, signal)?.to_string();
    let (name, sign) = spelling.strip_prefix('-').map_or((spelling.as_str(), 1), |name| (name, -1));
    let Some(number) = name.parse().ok().or_else(|| signals::number(name.strip_prefix("SIG").unwrap_or(name))) else {
        warnings::warn_by_default(
            host,
            Category::Signal,
            format_args!("Unrecognized signal name \"{spelling}\" in kill"),
        )?;
        host.errno = libc::EINVAL;
        return Ok(0.into());
    };
    let mut count = 0;
    for process in processes {
        let text = if process.is_defined() { convert::text(host, process)? } else { "".into() };
        if !convert::looks_like_number(&text.into()) {
            fail!(host, "Can't kill a non-numeric process ID");
        }
        count +=
            i32::from(checked(calls::kill(int(host, process)?.wrapping_mul(sign), number)).or_errno(host).is_some());
    }
    signals::poll(host).map(|()| count.into())
}

/// The arguments as numbers, with zero for those that are absent.
pub fn numbers<const COUNT: usize>(host: &mut dyn Host, arguments: &[Value]) -> Flow<[i32; COUNT]> {
    let mut numbers = [0; COUNT];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = int(host, argument)?;
    }
    Ok(numbers)
}

pub fn getppid(_: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    Ok(std::os::unix::process::parent_id().into())
}

pub fn getpgrp(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [process] = numbers(host, arguments)?;
    Ok(checked(calls::getpgid(process)).or_errno(host).unwrap_or(-1).into())
}

pub fn setpgrp(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [process, group] = numbers(host, arguments)?;
    Ok(i32::from(checked(calls::setpgid(process, group)).or_errno(host).is_some()).into())
}

pub fn getpriority(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [kind, who] = numbers(host, arguments)?;
    Ok(calls::getpriority(kind, who).into())
}

pub fn setpriority(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [kind, who, priority] = numbers(host, arguments)?;
    Ok(i32::from(checked(calls::setpriority(kind, who, priority)).or_errno(host).is_some()).into())
}

/// `syscall NUMBER, LIST`. A string is passed by address, and keeps what the call writes into it.
pub fn syscall(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (number, mut words, mut buffers) = (convert::integer(host, &arguments[0])?, [0; 6], Vec::new());
    if arguments.len() > 1 + words.len() {
        fail!(host, "Too many args to syscall");
    }
    for (word, argument) in words.iter_mut().zip(&arguments[1..]) {
        let value = scalars::fetch(host, argument)?;
        if convert::is_numeric(&value) || !value.is_defined() {
            *word = convert::plain_number(&value).wrapped();
        } else {
            let mut buffer = [convert::text(host, &value)?.bytes(), b"\0"].concat();
            *word = buffer.as_mut_ptr().expose_provenance() as i64;
            buffers.push((scalars::cell_of(argument), buffer));
        }
    }
    let result = calls::raw(number, words).or_errno(host).unwrap_or(-1);
    for (variable, buffer) in buffers.iter().filter(|(variable, _)| !variable.header().has(Marks::READ_ONLY)) {
        scalars::set(host, variable, buffer[..buffer.len() - 1].into())?;
    }
    Ok(vec![result.into()])
}
