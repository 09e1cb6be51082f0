//! The system's calls behind `socket`. Addresses are the system's own structures, as binary strings.
//!
//! No call here waits. One that would have to gives `nil`, and the Ruby half then lets other threads run.

use std::io;
use std::os::fd::RawFd;

use nix::sys::socket::SockaddrLike;

use crate::library::ruby::io::control::{Blocking, set_blocking};
use crate::library::ruby::io::{port_of, with_descriptors};
use crate::library::ruby::paths;
use crate::runtime::process::calls::{self, AddressInfo};
use crate::runtime::process::{OnExec, checked, set_on_exec};
use crate::runtime::ruby::{Outcome, Ruby, characters, methods};
use crate::runtime::{Flow, Unwind};
use crate::value::{Str, Value};

macro_rules! numbers {
    ($($name:ident)*) => { vec![$((stringify!($name), libc::$name as i64)),*] };
}

methods! { SOCKET_CLASS = |ruby, class: &Value, call|
    "__numbers" () => numbers!(
        AF_INET AF_INET6 AF_UNIX AF_UNSPEC AF_LOCAL PF_INET PF_INET6 PF_UNIX PF_UNSPEC PF_LOCAL
        SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET SOL_SOCKET SOMAXCONN SHUT_RD SHUT_WR SHUT_RDWR SCM_RIGHTS
        IPPROTO_IP IPPROTO_ICMP IPPROTO_TCP IPPROTO_UDP IPPROTO_IPV6 IPPROTO_ICMPV6 IPPROTO_RAW
        SO_ACCEPTCONN SO_BROADCAST SO_DEBUG SO_DONTROUTE SO_ERROR SO_KEEPALIVE SO_LINGER SO_OOBINLINE SO_RCVBUF SO_RCVLOWAT
        SO_RCVTIMEO SO_REUSEADDR SO_REUSEPORT SO_SNDBUF SO_SNDLOWAT SO_SNDTIMEO SO_TYPE
        TCP_NODELAY TCP_MAXSEG TCP_KEEPINTVL TCP_KEEPCNT IP_TTL IP_TOS IP_HDRINCL IP_ADD_MEMBERSHIP IP_DROP_MEMBERSHIP
        IP_MULTICAST_IF IP_MULTICAST_LOOP IP_MULTICAST_TTL IPV6_V6ONLY IPV6_UNICAST_HOPS IPV6_MULTICAST_HOPS
        IPV6_MULTICAST_IF IPV6_MULTICAST_LOOP MSG_OOB MSG_PEEK MSG_DONTROUTE MSG_DONTWAIT MSG_EOR MSG_TRUNC MSG_CTRUNC
        MSG_WAITALL AI_PASSIVE AI_CANONNAME AI_NUMERICHOST AI_NUMERICSERV AI_V4MAPPED AI_ALL AI_ADDRCONFIG
        NI_NOFQDN NI_NUMERICHOST NI_NAMEREQD NI_NUMERICSERV NI_DGRAM NI_MAXHOST EAI_AGAIN EAI_BADFLAGS EAI_FAIL EAI_FAMILY
        EAI_MEMORY EAI_NODATA EAI_NONAME EAI_OVERFLOW EAI_SERVICE EAI_SOCKTYPE EAI_SYSTEM
    );
    "__create" (family: i64, kind: i64, protocol: i64) => {
        let made = with_descriptors(ruby, || checked(calls::socket(family as i32, kind as i32, protocol as i32)));
        made.map(prepared).map_err(|error| ruby.system_error(&error, "socket(2)"))?
    };
    "__pair" (family: i64, kind: i64, protocol: i64) => {
        let mut ends = [0; 2];
        let made = with_descriptors(ruby, || checked(calls::socketpair(family as i32, kind as i32, protocol as i32, &mut ends)));
        made.map(|_| ends.map(prepared).to_vec()).map_err(|error| ruby.system_error(&error, "socketpair(2)"))?
    };
    "__bind" (io: &Value, address: Str, subject: Str) => {
        attempt(ruby, io, &subject.to_string(), |socket| calls::bind(socket, address.bytes()))?
    };
    "__connect" (io: &Value, address: Str, subject: Str) => {
        attempt(ruby, io, &subject.to_string(), |socket| calls::connect(socket, address.bytes()))?
    };
    "__listen" (io: &Value, backlog: i64) => attempt(ruby, io, "listen(2)", |socket| checked(calls::listen(socket, backlog as i32)))?;
    "__shutdown" (io: &Value, how: i64) => attempt(ruby, io, "shutdown(2)", |socket| checked(calls::shutdown(socket, how as i32)))?;
    "__accept" (io: &Value) => attempt(ruby, io, "accept(2)", calls::accept)?.map(|(socket, peer)| (prepared(socket), binary(peer)));
    "__own_address" (io: &Value) => attempt(ruby, io, "getsockname(2)", calls::own_address)?.map(binary);
    "__peer_address" (io: &Value) => attempt(ruby, io, "getpeername(2)", calls::peer_address)?.map(binary);
    "__option" (io: &Value, level: i64, name: i64) => {
        attempt(ruby, io, "getsockopt(2)", |socket| calls::socket_option(socket, level as i32, name as i32))?.map(binary)
    };
    "__set_option" (io: &Value, level: i64, name: i64, value: Str) => {
        attempt(ruby, io, "setsockopt(2)", |socket| calls::set_socket_option(socket, level as i32, name as i32, value.bytes()))?
    };
    "__transmit" (io: &Value, message: Str, flags: i64, target: Option<Str>) => {
        let (flags, target) = (flags as i32 | libc::MSG_DONTWAIT, target.as_ref().map(Str::bytes));
        attempt(ruby, io, "sendto(2)", |socket| calls::send(socket, message.bytes(), flags, target))?.map(|count| count as i64)
    };
    "__receive" (io: &Value, most: i64, flags: i64) => {
        let mut message = vec![0; ruby.check_size(most as usize, 1)?];
        let received = attempt(ruby, io, "recvfrom(2)", |socket| calls::receive(socket, &mut message, flags as i32 | libc::MSG_DONTWAIT))?;
        received.map(|(length, sender)| (binary(&message[..message.len().min(length as usize)]), binary(sender)))
    };
    "__resolve" (host: Str, service: Str, family: i64, kind: i64, protocol: i64, flags: i64) => {
        let [flags, family, kind, protocol] = [flags, family, kind, protocol].map(|number| number as i32);
        let wanted = AddressInfo { flags, family, kind, protocol, ..AddressInfo::default() };
        let answers = calls::resolve(host.bytes(), service.bytes(), &wanted);
        answers.map_err(|code| resolver_error(ruby, "getaddrinfo(3)", code))?.into_iter().map(answer_fields).collect::<Vec<_>>()
    };
    "__names" (address: Str, flags: i64) => {
        let names = calls::name_address(address.bytes(), flags as i32).map_err(|code| resolver_error(ruby, "getnameinfo", code))?;
        names.map(|name| characters::utf8(&name)).to_vec()
    };
    "__interface_hosts" () => {
        let interfaces = nix::ifaddrs::getifaddrs().map_err(|error| ruby.system_error(&error.into(), "getifaddrs"))?;
        let host = |address: nix::sys::socket::SockaddrStorage| {
            let wide = address.as_sockaddr_in6().map(|address| address.ip().to_string());
            wide.or_else(|| Some(address.as_sockaddr_in()?.ip().to_string()))
        };
        interfaces.filter_map(|interface| host(interface.address?)).collect::<Vec<_>>()
    };
    "__family" (address: Str) => {
        let family = address.bytes().get(std::mem::offset_of!(libc::sockaddr, sa_family)..).and_then(<[u8]>::first_chunk);
        family.map_or(libc::AF_UNSPEC, |family| libc::sa_family_t::from_ne_bytes(*family).into())
    };
    "__local_address" (path: Str) => {
        let (mut address, start) = (vec![0; nix::sys::socket::UnixAddr::size() as usize], std::mem::offset_of!(libc::sockaddr, sa_family));
        let family = (libc::AF_UNIX as libc::sa_family_t).to_ne_bytes();
        address[start..][..family.len()].copy_from_slice(&family);
        let room = &mut address[std::mem::offset_of!(libc::sockaddr_un, sun_path)..];
        room.get_mut(..path.len()).map(|room| room.copy_from_slice(path.bytes())).map(|()| binary(address))
    };
    "gethostname" () => nix::unistd::gethostname().map(paths::value).map_err(|error| ruby.system_error(&error.into(), "gethostname(3)"))?;
}

fn binary(bytes: impl AsRef<[u8]>) -> Str {
    Str::from_bytes(bytes.as_ref())
}

fn prepared(socket: RawFd) -> RawFd {
    set_on_exec(socket, OnExec::Close);
    set_blocking(socket, Blocking::Never);
    socket
}

fn attempt<R>(
    ruby: &mut Ruby,
    io: &Value,
    subject: &str,
    call: impl FnOnce(RawFd) -> io::Result<R>,
) -> Flow<Option<R>> {
    match call(port_of(ruby, io)?.number(ruby)?) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EINTR | libc::EINPROGRESS)) => Ok(None),
        outcome => outcome.map(Some).map_err(|error| ruby.system_error(&error, subject)),
    }
}

fn answer_fields(answer: AddressInfo) -> Vec<Value> {
    let name = answer.canonical_name.map(|name| characters::utf8(&name)).into_value();
    vec![binary(answer.address).into_value(), answer.family.into(), answer.kind.into(), answer.protocol.into(), name]
}

fn resolver_error(ruby: &mut Ruby, function: &str, code: i32) -> Unwind {
    let message = format!("{function}: {}", String::from_utf8_lossy(&calls::resolver_message(code)));
    let class = ruby.library_class("Socket::ResolutionError");
    let made = class.and_then(|class| {
        ruby.send(&class.into(), crate::value::ruby::sym!("new"), &[message.into_value(), code.into()])
    });
    made.map_or_else(|unwind| unwind, |exception| ruby.throw(exception))
}
