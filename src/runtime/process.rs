//! What the two languages share of their process: the standard streams, the environment and the time zone.
//!
//! Perl's handles and `%ENV` own that state, so output in both languages keeps its order. Ruby reaches it here.

use std::io::{self, Read};
use std::os::fd::RawFd;
use std::process::Command;
use std::time::Duration;

use nix::poll::PollFlags;

pub use super::perl::io::flush_all as flush_handles;
pub use super::perl::signals::{self, poll as poll_signals};
pub use super::perl::system::calls::{self, kill};
pub use super::perl::system::errno::{message as error_message, names as error_names};
pub use super::perl::system::time::duration;
pub use super::perl::system::{environment_variable, is_confined, objection_to, os_text, path_of};

use super::perl::system::{checked, time};
use super::perl::{convert, hashes};
use super::stream::Stream;
use super::{Flow, Host};
use crate::value::Str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    Input,
    Output,
    Error,
}

pub fn with_standard_stream<R>(
    host: &mut dyn Host,
    which: Standard,
    action: impl FnOnce(&mut Stream) -> io::Result<R>,
) -> io::Result<R> {
    let glob = [&host.io.standard_input, &host.io.standard_output, &host.io.standard_error][which as usize].clone();
    let handle = host.io.handle(glob);
    let mut channel = handle.channel.borrow_mut();
    action(&mut channel.as_mut().ok_or(io::Error::from_raw_os_error(libc::EBADF))?.stream)
}

pub fn environment(host: &mut dyn Host) -> Flow<Vec<(Str, Str)>> {
    let variables = host.symbols.global("ENV").hash();
    let names: Vec<Str> = hashes::keys(host, &variables)?.iter().map(convert::plain_text).collect();
    let entry = |name: Str| Some((name.clone(), environment_variable(host, &String::from_utf8_lossy(name.bytes()))?));
    Ok(names.into_iter().filter_map(entry).collect())
}

/// Without a value, the variable is removed.
pub fn set_environment_variable(host: &mut dyn Host, name: &[u8], value: Option<&[u8]>) -> Flow<()> {
    let variables = host.symbols.global("ENV").hash();
    match value {
        Some(value) => hashes::store(host, &variables, &name.into(), value.into()),
        None => hashes::delete(host, &variables, &name.into()).map(drop),
    }
}

/// Runs a command to its end, and gives its wait status and any piped output. Signal handlers run meanwhile.
pub fn run_to_end(host: &mut dyn Host, command: &mut Command) -> Flow<io::Result<(i32, Vec<u8>)>> {
    let started = if is_confined(host) { command.spawn() } else { calls::passing_on_huge_pages(|| command.spawn()) };
    let (child, mut pipe) = match started {
        Ok(child) => (child.id() as i32, child.stdout),
        Err(error) => return Ok(Err(error)),
    };
    let (mut status, mut output, mut block) = (0, Vec::new(), vec![0; 1 << 16]);
    loop {
        // `std` would call again after a signal, without running its handler.
        let step = match &mut pipe {
            Some(pipe) => pipe.read(&mut block),
            None => checked(calls::waitpid(child, &mut status, 0)).map(|_| 0),
        };
        match step {
            Ok(0) if pipe.is_none() => return Ok(Ok((status, output))),
            Ok(0) => pipe = None,
            Ok(count) => output.extend_from_slice(&block[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => signals::dispatch(host)?,
            Err(error) => return Ok(Err(error)),
        }
    }
}

/// Waits until one of the descriptors is ready for its events, the time is up or a signal comes. Says which are ready.
pub fn poll(watched: &[(RawFd, PollFlags)], limit: Option<Duration>) -> Vec<bool> {
    let mut entries: Vec<_> =
        watched.iter().map(|(fd, events)| libc::pollfd { fd: *fd, events: events.bits(), revents: 0 }).collect();
    calls::poll_descriptors(&mut entries, limit);
    entries.iter().map(|entry| entry.revents != 0).collect()
}

pub struct LocalZone {
    /// Seconds east of Greenwich.
    pub offset: i64,
    pub is_summer: bool,
    pub name: Vec<u8>,
}

pub fn local_zone_at(host: &mut dyn Host, seconds: i64) -> Option<LocalZone> {
    let parts = time::break_down(host, seconds, time::Zone::Local)?;
    Some(LocalZone { offset: parts.tm_gmtoff, is_summer: parts.tm_isdst > 0, name: calls::format_time(b"%Z", &parts) })
}
