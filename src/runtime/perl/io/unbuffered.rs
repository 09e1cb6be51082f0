//! Functions that go straight to a handle's descriptor: `sysread`, `syswrite`, `fcntl` and their kin.
//!
//! A signal makes each fail with `EINTR`, after its handler has run.

use std::io::{Seek, Write};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout};

use super::{Direction, Handle, control, input};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::{self, calls, time};
use crate::runtime::perl::{convert, deref, scalars, signals};
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Host, Want};
use crate::value::{Marks, Scalar, Str, Value};

/// One read gives no more than this, however much is asked for.
const LARGEST_READ: usize = 1 << 30;

pub fn byte_descriptor(host: &mut dyn Host, handle: &Handle, direction: Direction) -> Flow<Option<Rc<Descriptor>>> {
    match handle.attempt(host, direction, |channel| Ok(channel.is_wide()))? {
        Some(true) => fail!(host, "{}() isn't allowed on :utf8 handles", host.operation()),
        Some(false) => handle.require_descriptor(host, "filehandle"),
        None => Ok(None),
    }
}

pub fn sysread(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    input::read_into_buffer(host, arguments, |host, handle, length| {
        let Some(descriptor) = byte_descriptor(host, handle, Direction::Input)? else { return Ok(None) };
        let ReadBuffer(buffer) = host.extension();
        let text = descriptor.read_up_to(length.min(LARGEST_READ), buffer).map(|()| Str::from_bytes(buffer));
        if buffer.capacity() > LARGEST_KEPT_BUFFER {
            *buffer = Vec::new();
        }
        let text = text.or_errno(host);
        signals::poll(host).map(|()| text)
    })
}

/// Programs ask `sysread` for far more than it gets, and so much room is slow to allocate each time.
#[derive(Default)]
struct ReadBuffer(Vec<u8>);

const LARGEST_KEPT_BUFFER: usize = 2 << 20;

/// `syswrite HANDLE, TEXT, LENGTH, OFFSET`
pub fn syswrite(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    if handle.tie.borrow().is_some() {
        let mut rest = arguments[1..].to_vec();
        if let [text] = rest.as_slice() {
            rest.push(convert::text(host, text)?.character_count().into());
        }
        return Ok(handle.delegate(host, "WRITE", &rest)?.into());
    }
    host.errno = 0;
    let Some(descriptor) = byte_descriptor(host, &handle, Direction::Output)? else { return Ok(Value::Undef) };
    let text = system::bytes(host, &arguments[1])?;
    let length = arguments.get(2).map_or(Ok(i64::MAX), |length| convert::integer(host, length))?;
    let Ok(length) = usize::try_from(length) else { fail!(host, "Negative length") };
    let offset = arguments.get(3).map_or(Ok(0), |offset| convert::integer(host, offset))?;
    let start = usize::try_from(if offset < 0 { offset + text.len() as i64 } else { offset });
    let Some(rest) = start.ok().and_then(|start| text.bytes().get(start..)) else {
        fail!(host, "Offset outside string")
    };
    let count = descriptor.file().write(&rest[..length.min(rest.len())]).or_errno(host);
    signals::poll(host).map(|()| count.into())
}

pub fn sysseek(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    if let Some(result) = handle.delegate(host, "SEEK", &arguments[1..])? {
        return Ok(result);
    }
    let Some(descriptor) = handle.require_descriptor(host, "filehandle")? else { return Ok(Value::Undef) };
    let position =
        control::seek_target(host, &arguments[1..])?.and_then(|to| descriptor.file().seek(to).or_errno(host));
    Ok(position.map(|position| system::true_number(position as i64)).into())
}

/// `fcntl HANDLE, REQUEST, ARGUMENT`, where a string argument is a structure that the call may change.
pub fn fcntl(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    control_device(host, arguments, calls::Control::File)
}

pub fn ioctl(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    control_device(host, arguments, calls::Control::Device)
}

fn control_device(host: &mut dyn Host, arguments: &[Value], call: calls::Control) -> Flow<Vec<Value>> {
    let handle = scalars::fetch(host, &arguments[0]).and_then(|handle| Handle::of(host, &handle))?;
    let Some(descriptor) = handle.require_descriptor(host, "filehandle")? else { return Ok(vec![Value::Undef]) };
    let (request, argument) = (convert::integer(host, &arguments[1])?, scalars::fetch(host, &arguments[2])?);
    let outcome = if convert::is_numeric(&argument) {
        call.with_number(descriptor.number(), request, convert::integer(host, &argument)?)
    } else {
        let mut structure = convert::plain_text(&argument).bytes().to_vec();
        let outcome = call.with_structure(descriptor.number(), request, &mut structure);
        update(host, &scalars::cell_of(&arguments[2]), &structure)?;
        outcome
    };
    Ok(vec![outcome.or_errno(host).map(|result| system::true_number(result.into())).into()])
}

fn update(host: &mut dyn Host, variable: &Scalar, bytes: &[u8]) -> Flow<()> {
    if variable.header().has(Marks::READ_ONLY) { Ok(()) } else { scalars::set(host, variable, bytes.into()) }
}

/// `select \READABLE, \WRITABLE, \EXCEPTIONAL, TIMEOUT`
pub fn select_ready(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let mut sets = Vec::new();
    for (argument, event) in arguments.iter().zip([PollFlags::POLLIN, PollFlags::POLLOUT, PollFlags::POLLPRI]) {
        let variable = deref::scalar(host, argument)?;
        let bits = scalars::get(host, &variable)?;
        if bits.is_defined() {
            sets.push((variable, system::bytes(host, &bits)?.bytes().to_vec(), event));
        }
    }
    let seconds = arguments[3].is_defined().then(|| convert::float(host, &arguments[3])).transpose()?;
    let (timeout, started) = (seconds.map(time::duration), Instant::now());
    let ready = wait_until_ready(&mut sets, timeout).or_errno(host);
    sets.iter().try_for_each(|(variable, bits, _)| update(host, variable, bits))?;
    signals::poll(host)?;
    let left = if want == Want::List { timeout.map(|timeout| timeout.saturating_sub(started.elapsed())) } else { None };
    let count = ready.map_or((-1).into(), Value::from);
    Ok(std::iter::once(count).chain(left.map(|left| left.as_secs_f64().into())).collect())
}

/// Clears the bit of each descriptor that is not ready, and counts those that are.
fn wait_until_ready(sets: &mut [(Scalar, Vec<u8>, PollFlags)], timeout: Option<Duration>) -> nix::Result<usize> {
    let members = |(set, (_, bits, _)): (usize, &(Scalar, Vec<u8>, PollFlags))| {
        (0..8 * bits.len()).filter(|bit| bits[bit / 8] >> (bit % 8) & 1 == 1).map(|bit| (set, bit)).collect::<Vec<_>>()
    };
    let watched: Vec<(usize, usize)> = sets.iter().enumerate().flat_map(members).collect();
    if watched.is_empty() {
        return time::pause(timeout).map(|()| 0);
    }
    let wanted: Vec<_> = watched.iter().map(|(set, number)| (*number as i32, sets[*set].2)).collect();
    let events = await_events(&wanted, timeout)?;
    if events.iter().any(|events| events.contains(PollFlags::POLLNVAL)) {
        return Err(nix::Error::EBADF);
    }
    let mut count = 0;
    for ((set, number), events) in watched.into_iter().zip(events) {
        let (_, bits, wanted) = &mut sets[set];
        // The end of a stream, or an error, makes a read or a write return at once.
        if events.intersects(*wanted) || !events.is_empty() && *wanted != PollFlags::POLLPRI {
            count += 1;
        } else {
            bits[number / 8] &= !(1 << (number % 8));
        }
    }
    Ok(count)
}

/// What has happened to each descriptor, once something that is watched for has or the time is up.
pub fn await_events(watched: &[(i32, PollFlags)], timeout: Option<Duration>) -> nix::Result<Vec<PollFlags>> {
    let descriptors: Vec<_> = watched.iter().map(|(number, _)| Descriptor::adopt(*number)).collect();
    let mut polled: Vec<PollFd> =
        watched.iter().zip(&descriptors).map(|((_, events), own)| PollFd::new(own.file().as_fd(), *events)).collect();
    let milliseconds = timeout.map(|timeout| timeout.as_micros().div_ceil(1000).try_into().unwrap_or(PollTimeout::MAX));
    let outcome = nix::poll::poll(&mut polled, milliseconds.unwrap_or(PollTimeout::NONE));
    let events = polled.iter().map(|polled| polled.revents().unwrap_or(PollFlags::empty())).collect();
    descriptors.into_iter().for_each(Descriptor::release);
    outcome.map(|_| events)
}
