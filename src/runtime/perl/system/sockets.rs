//! Sockets. Addresses and options are the C library's structures, packed in strings.

use std::io;
use std::net::IpAddr;

use super::errno::OrErrno;
use super::processes::numbers;
use super::{bytes, calls, checked, int};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::io::{Direction, Handle, Mode, open, unbuffered};
use crate::runtime::perl::{convert, deref, scalars, signals};
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Host};
use crate::value::Value;

fn adopt(host: &mut dyn Host, handle: &Value, socket: i32) -> Flow<bool> {
    let handle = Handle::of(host, handle)?;
    Ok(open::open_descriptor(host, &handle, Descriptor::adopt(socket), Mode::Update))
}

/// Makes a call on the socket behind `handle`. Gives nothing, and sets `$!`, if that fails.
fn on_socket<T>(host: &mut dyn Host, handle: &Value, call: impl FnOnce(i32) -> io::Result<T>) -> Flow<Option<T>> {
    let socket = Handle::of(host, handle)?.require_descriptor(host, "socket")?;
    let result = socket.and_then(|socket| call(socket.number()).or_errno(host));
    signals::poll(host).map(|()| result)
}

fn success<T>(result: Option<T>) -> Value {
    result.map(|_| true).into()
}

pub fn socket(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [domain, kind, protocol] = numbers(host, &arguments[1..])?;
    let socket = checked(calls::socket(domain, kind, protocol)).or_errno(host);
    Ok(socket.map(|socket| adopt(host, &arguments[0], socket)).transpose()?.into())
}

pub fn socketpair(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let ([domain, kind, protocol], mut ends) = (numbers(host, &arguments[2..])?, [0; 2]);
    if checked(calls::socketpair(domain, kind, protocol, &mut ends)).or_errno(host).is_none() {
        return Ok(Value::Undef);
    }
    Ok((adopt(host, &arguments[0], ends[0])? & adopt(host, &arguments[1], ends[1])?).into())
}

pub fn bind(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let address = bytes(host, &arguments[1])?;
    on_socket(host, &arguments[0], |socket| calls::bind(socket, address.bytes())).map(success)
}

pub fn connect(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let address = bytes(host, &arguments[1])?;
    on_socket(host, &arguments[0], |socket| calls::connect(socket, address.bytes())).map(success)
}

pub fn listen(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let backlog = int(host, &arguments[1])?;
    on_socket(host, &arguments[0], |socket| checked(calls::listen(socket, backlog))).map(success)
}

/// `accept NEW, LISTENER` gives the peer's address.
pub fn accept(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some((socket, peer)) = on_socket(host, &arguments[1], calls::accept)? else { return Ok(Value::Undef) };
    Ok(adopt(host, &arguments[0], socket)?.then_some(peer.as_slice()).into())
}

pub fn shutdown(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let how = int(host, &arguments[1])?;
    let result = on_socket(host, &arguments[0], |socket| checked(calls::shutdown(socket, how)))?;
    Ok(i32::from(result.is_some()).into())
}

pub fn getsockname(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(on_socket(host, &arguments[0], calls::own_address)?.as_deref().into())
}

pub fn getpeername(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(on_socket(host, &arguments[0], calls::peer_address)?.as_deref().into())
}

pub fn getsockopt(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [level, name] = numbers(host, &arguments[1..])?;
    Ok(on_socket(host, &arguments[0], |socket| calls::socket_option(socket, level, name))?.as_deref().into())
}

/// The value is a packed structure, or a number that stands for a C `int`.
pub fn setsockopt(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let [level, name] = numbers(host, &arguments[1..])?;
    let value = match &arguments[3] {
        Value::Str(_) => bytes(host, &arguments[3])?.bytes().to_vec(),
        number => int(host, number)?.to_ne_bytes().to_vec(),
    };
    on_socket(host, &arguments[0], |socket| calls::set_socket_option(socket, level, name, &value)).map(success)
}

fn carries_bytes(host: &mut dyn Host, handle: &Value) -> Flow<bool> {
    let handle = Handle::of(host, handle)?;
    Ok(!handle.is_open() || unbuffered::byte_descriptor(host, &handle, Direction::Either)?.is_some())
}

/// `send SOCKET, MESSAGE, FLAGS, TO`
pub fn send(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if !carries_bytes(host, &arguments[0])? {
        return Ok(Value::Undef);
    }
    let (message, flags) = (bytes(host, &arguments[1])?, int(host, &arguments[2])?);
    let to = arguments.get(3).map(|to| bytes(host, to)).transpose()?;
    host.errno = 0;
    let send = |socket| calls::send(socket, message.bytes(), flags, to.as_ref().map(|to| to.bytes()));
    Ok(on_socket(host, &arguments[0], send)?.map(|count| count as i64).into())
}

/// `recv SOCKET, \BUFFER, LENGTH, FLAGS` gives the sender's address.
pub fn recv(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if !carries_bytes(host, &arguments[0])? {
        return Ok(Value::Undef);
    }
    let (buffer, flags) = (deref::scalar(host, &arguments[1])?, int(host, &arguments[3])?);
    let Ok(length) = usize::try_from(convert::integer(host, &arguments[2])?) else { fail!(host, "Negative length") };
    errors::check_size(host, length, 1, "recv")?;
    let mut message = vec![0; length];
    host.errno = 0;
    let received = on_socket(host, &arguments[0], |socket| calls::receive(socket, &mut message, flags))?;
    let Some((count, sender)) = received else { return Ok(Value::Undef) };
    scalars::set(host, &buffer, message[..length.min(count as usize)].into())?;
    Ok(sender.as_slice().into())
}

/// An internet address of four or sixteen bytes.
pub fn parse_packed_ip(packed: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(packed).map(IpAddr::from).or(<[u8; 16]>::try_from(packed).map(IpAddr::from)).ok()
}

/// The start of every socket address. Some systems keep the structure's length there too.
pub fn pack_family(family: i32, length: usize) -> [u8; 2] {
    if size_of::<libc::sa_family_t>() == 1 { [length as u8, family as u8] } else { (family as u16).to_ne_bytes() }
}

/// A `sockaddr_in` or a `sockaddr_in6`.
pub fn pack_address(ip: IpAddr, port: u16, scope: u32, flow: u32) -> Vec<u8> {
    let port = port.to_be_bytes();
    match ip {
        IpAddr::V4(ip) => [&pack_family(libc::AF_INET, 16)[..], &port, &ip.octets(), &[0; 8]].concat(),
        IpAddr::V6(ip) => {
            [&pack_family(libc::AF_INET6, 28)[..], &port, &flow.to_be_bytes(), &ip.octets(), &scope.to_ne_bytes()]
                .concat()
        }
    }
}
