//! What the two languages share of their process: the standard streams, the environment and the time zone.
//!
//! Perl's handles and `%ENV` own that state, so output in both languages keeps its order. Ruby reaches it here.

use std::io;
use std::os::fd::RawFd;
use std::time::Duration;

use nix::poll::PollFlags;

pub use super::perl::io::flush_all as flush_handles;
pub use super::perl::signals::{self, poll as poll_signals};
pub use super::perl::system::calls::{self, kill};
pub use super::perl::system::errno::{message as error_message, names as error_names};
pub use super::perl::system::time::{duration, processor_times};
pub use super::perl::system::{
    OnExec, checked, denial_reason, environment_variable, is_confined, os_text, path_of, set_on_exec,
};

use super::perl::system::{time, title};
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
    let entry = |name: Str| Some(variable(host, name.bytes()).transpose()?.map(|value| (name, value)));
    names.into_iter().filter_map(entry).collect()
}

pub fn variable(host: &mut dyn Host, name: &[u8]) -> Flow<Option<Str>> {
    let variables = host.symbols.global("ENV").hash();
    let value = hashes::fetch(host, &variables, &name.into())?;
    Ok(value.is_defined().then(|| convert::plain_text(&value)))
}

/// Changes what `ps` shows.
pub fn set_title(host: &mut dyn Host, text: Str) -> Flow<()> {
    title::VARIABLE.set.map_or(Ok(()), |set| set(host, text.into()))
}

/// Without a value, the variable is removed.
pub fn set_environment_variable(host: &mut dyn Host, name: &[u8], value: Option<&[u8]>) -> Flow<()> {
    let variables = host.symbols.global("ENV").hash();
    match value {
        Some(value) => hashes::store(host, &variables, &name.into(), value.into()),
        None => hashes::delete(host, &variables, &name.into()).map(drop),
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
