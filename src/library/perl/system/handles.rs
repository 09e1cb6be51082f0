//! The methods of handles that no named operator provides, and `PerlIO`'s view of their layers.

use nix::poll::PollFlags;

use super::exports::{self, Constants};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::io::input::{self, Names};
use crate::runtime::perl::io::layers::{self, Layer};
use crate::runtime::perl::io::{Channel, Content, Direction, Handle, unbuffered};
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::{self, calls, checked, directories, time, true_number};
use crate::runtime::perl::{convert, deref, globs, scalars, signals};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Hash, Str, Value, utf8};

static HANDLE: &[Native] = &[
    Native::scalar("getline", 0, read_line),
    Native::scalar("gets", 0, read_line),
    Native::list("getlines", 0, read_lines),
    Native::scalar("ungetc", 2, push_back),
    Native::scalar("flush", 1, flush),
    Native::scalar("sync", 1, synchronize),
    Native::scalar("blocking", 1, blocking).prototyped("$;$"),
    Native::scalar("error", 1, |host, given| {
        Ok(on_channel(host, &given[0], |channel| i32::from(channel.stream.failure.is_some()))?.unwrap_or(1).into())
    }),
    Native::scalar("clearerr", 1, |host, given| {
        Ok(on_channel(host, &given[0], |channel| (channel.stream.failure, channel.stream.has_ended) = (None, false))?
            .map_or(-1, |()| 0)
            .into())
    }),
    Native::scalar("untaint", 1, |host, given| {
        let handle = Handle::of(host, &given[0])?;
        handle.is_trusted.set(handle.is_open());
        Ok(if handle.is_open() { 0 } else { -1 }.into())
    }),
    Native::scalar("setbuf", 0, |host, _| fail!(host, "IO::Handle::setbuf not implemented on this architecture")),
    Native::scalar("setvbuf", 0, |host, _| fail!(host, "IO::Handle::setvbuf not implemented on this architecture")),
];

static POLL: &[Native] = &[Native::aliasing("_poll", 1, poll)];
static SOCKET: &[Native] = &[Native::scalar("sockatmark", 1, is_at_mark).prototyped("$")];

const BUFFERING: Constants = constants! { _IOFBF _IOLBF _IONBF };
const EVENTS: Constants =
    constants! { POLLIN POLLPRI POLLOUT POLLRDNORM POLLWRNORM POLLRDBAND POLLWRBAND POLLERR POLLHUP POLLNVAL };

/// `IO` holds the native subs of all its classes.
pub fn prepare_io(host: &mut dyn Host) -> Flow<()> {
    for (package, natives) in [("IO::Handle", HANDLE), ("IO::Poll", POLL), ("IO::Socket", SOCKET)] {
        host.symbols.define_natives(package, natives);
    }
    for (package, constants) in
        [("IO::Handle", super::file_control::SEEK), ("IO::Handle", BUFFERING), ("IO::Poll", EVENTS)]
    {
        let class = host.symbols.class(&package.into());
        constants.iter().for_each(|(name, value)| exports::define_constant(host, &class, name, *value));
    }
    Ok(())
}

/// Gives nothing, with no warning, if the handle is closed.
fn on_channel<T>(host: &mut dyn Host, handle: &Value, action: impl FnOnce(&mut Channel) -> T) -> Flow<Option<T>> {
    let handle = Handle::of(host, handle)?;
    let result = handle.channel.borrow_mut().as_mut().map(action);
    Ok(result.ok_or(nix::Error::EINVAL).or_errno(host))
}

fn read_line(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [handle] = arguments else { fail!(host, "usage: $io->getline()") };
    input::read_line(host, handle, Names::Interpreted)
}

fn read_lines(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    match (arguments, want) {
        ([handle], Want::List) => input::read_lines(host, handle, Names::Interpreted),
        ([_], _) => fail!(host, "Can't call $io->getlines in a scalar context, use $io->getline"),
        _ => fail!(host, "usage: $io->getlines()"),
    }
}

fn push_back(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Ok(character) = u32::try_from(convert::integer(host, &arguments[1])?) else {
        fail!(host, "Negative character number in ungetc")
    };
    let pushed = on_channel(host, &arguments[0], |channel| {
        let narrow = u8::try_from(character).ok().map(|byte| vec![byte]);
        let bytes = if channel.is_wide() { Some(utf8::encode(character).to_vec()) } else { narrow };
        bytes.map(|bytes| channel.stream.push_back(&bytes))
    })?;
    match pushed {
        Some(Some(())) => Ok(character.into()),
        Some(None) => fail!(host, "Wide character number in ungetc"),
        None => Ok((-1).into()),
    }
}

fn flush(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let handle = Handle::of(host, &arguments[0])?;
    let writes = handle.channel.borrow().as_ref().is_some_and(|channel| channel.mode.writes());
    let outcome = if writes { handle.flush(host)? } else { Err(nix::Error::EINVAL.into()) };
    Ok(outcome.or_errno(host).map(|()| true_number(0)).into())
}

fn synchronize(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let descriptor = directories::any_descriptor(&Handle::of(host, &arguments[0])?);
    let outcome = descriptor.map_or(Err(nix::Error::EINVAL.into()), |descriptor| descriptor.file().sync_all());
    Ok(outcome.or_errno(host).map(|()| true_number(0)).into())
}

/// Returns the setting that it had.
fn blocking(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let number = Handle::of(host, &arguments[0])?.descriptor().map_or(-1, |descriptor| descriptor.number());
    let Some(flags) = checked(calls::control(number, libc::F_GETFL, 0)).or_errno(host) else { return Ok(Value::Undef) };
    if let Some(wanted) = arguments.get(1) {
        let new = if convert::truth(host, wanted)? { flags & !libc::O_NONBLOCK } else { flags | libc::O_NONBLOCK };
        if checked(calls::control(number, libc::F_SETFL, new)).or_errno(host).is_none() {
            return Ok(Value::Undef);
        }
    }
    Ok(i32::from(flags & libc::O_NONBLOCK == 0).into())
}

fn is_at_mark(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let socket = Handle::of(host, &arguments[0])?.descriptor().map_or(-1, |descriptor| descriptor.number());
    Ok(checked(calls::sockatmark(socket)).or_errno(host).map(|answer| true_number(answer.into())).into())
}

/// `_poll MILLISECONDS, DESCRIPTOR, EVENTS, ...` replaces each set of events with those that have happened.
fn poll(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (milliseconds, pairs) = (convert::float(host, &arguments[0])?, arguments[1..].chunks_exact(2));
    let mut watch = |pair: &[Value]| {
        Ok((system::int(host, &pair[0])?, PollFlags::from_bits_truncate(system::int(host, &pair[1])? as i16)))
    };
    let watched = pairs.clone().map(&mut watch).collect::<Flow<Vec<_>>>()?;
    let timeout = (milliseconds >= 0.0).then(|| time::duration(milliseconds / 1000.0));
    let events = unbuffered::await_events(&watched, timeout).or_errno(host);
    signals::poll(host)?;
    let Some(events) = events else { return Ok(vec![(-1).into()]) };
    for (pair, events) in pairs.zip(&events) {
        scalars::set(host, &scalars::cell_of(&pair[1]), i32::from(events.bits()).into())?;
    }
    Ok(vec![events.iter().filter(|events| !events.is_empty()).count().into()])
}

pub static PERL_IO: &[Native] = &[Native::list("get_layers", 1, list_layers).prototyped("*;@")];

pub static LAYER: &[Native] = &[Native::scalar("find", 2, |host, given| {
    let name = convert::text(host, &given[1])?.to_string();
    if !layers::NAMES.contains(&name.as_str()) {
        return Ok(Value::Undef);
    }
    let (layer, class) = (Hash::default(), host.symbols.class(&"PerlIO::Layer".into()));
    layer.table_mut().insert(&"name".into(), name.into());
    layer.header().set_class(class);
    Ok(layer.into())
})];

/// The bit of a layer's flags that `PerlIO::F_UTF8` names.
const CARRIES_CHARACTERS: i32 = 0x8000;

/// `get_layers HANDLE, output => 1, details => 1`
fn list_layers(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (mut direction, mut is_detailed) = (Direction::Input, false);
    for option in arguments[1..].chunks(2) {
        let [name, value] = option else { fail!(host, "Usage: PerlIO::get_layers(filehandle[,args])") };
        match (convert::text(host, name)?.bytes(), convert::truth(host, value)?) {
            (b"output", true) | (b"input", false) => direction = Direction::Output,
            (b"output" | b"input", _) => direction = Direction::Input,
            (b"details", wanted) => is_detailed = wanted,
            (other, _) => {
                return Err(errors::error(host, format!("get_layers: unknown argument '{}'", Str::from_bytes(other))));
            }
        }
    }
    let handle = match &arguments[0] {
        Value::ScalarRef(cell) => scalars::get(host, cell).map(|held| globs::held_by(&held))?,
        other => globs::held_by(other),
    };
    let glob = match (handle, &arguments[0]) {
        (Some(glob), _) => glob,
        (None, Value::IoRef(_) | Value::Str(_) | Value::Int(_)) => deref::glob_or_name(host, &arguments[0])?,
        _ => return Ok(Vec::new()),
    };
    let handle = host.io.handle(glob);
    let channel = handle.channel.borrow();
    let Some(channel) = channel.as_ref().filter(|channel| direction == Direction::Input || channel.mode.writes())
    else {
        return Ok(Vec::new());
    };
    let describe = |(layer, content): (&Layer, Content)| -> Vec<Value> {
        let is_wide = content == Content::Characters;
        let flags = if is_wide { CARRIES_CHARACTERS } else { 0 };
        match (is_detailed, layer.argument()) {
            (true, argument) => vec![layer.name().into(), argument.into(), flags.into()],
            (false, argument) => {
                let name = argument.map_or(layer.name().into(), |argument| format!("{}({argument})", layer.name()));
                std::iter::once(name.into()).chain(is_wide.then(|| "utf8".into())).collect()
            }
        }
    };
    Ok(layers::stack(channel).flat_map(describe).collect())
}
