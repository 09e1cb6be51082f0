//! `Socket` and `Sys::Hostname`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::exports::Export::{ByDefault, OnRequest};
use super::exports::{self, Constants, Group};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::system::calls::{self, AddressInfo};
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::sockets::{pack_address, pack_family, parse_packed_ip};
use crate::runtime::perl::system::{bytes, int, os_text};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, hashes};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Hash, Str, Value};

pub const MESSAGE_FLAGS: Constants =
    constants! { MSG_CTRUNC MSG_DONTROUTE MSG_EOR MSG_OOB MSG_PEEK MSG_TRUNC MSG_WAITALL };

pub const RESOLVER_ERRORS: Constants = constants! {
    EAI_AGAIN EAI_BADFLAGS EAI_FAIL EAI_FAMILY EAI_MEMORY EAI_NONAME EAI_OVERFLOW EAI_SERVICE EAI_SOCKTYPE EAI_SYSTEM
};

const GROUPS: &[Group] = &[
    ByDefault.group("all", MESSAGE_FLAGS, ""),
    ByDefault.group(
        "all",
        constants! {
            AF_APPLETALK AF_DECnet AF_INET AF_INET6 AF_ROUTE AF_SNA AF_UNIX AF_UNSPEC PF_APPLETALK PF_DECnet PF_INET
            PF_INET6 PF_KEY PF_ROUTE PF_SNA PF_UNIX PF_UNSPEC SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET SOCK_STREAM
            SOL_SOCKET SOMAXCONN SO_ACCEPTCONN SO_BROADCAST SO_DEBUG SO_DONTROUTE SO_ERROR SO_KEEPALIVE SO_LINGER
            SO_OOBINLINE SO_RCVBUF SO_RCVLOWAT SO_RCVTIMEO SO_REUSEADDR SO_REUSEPORT SO_SNDBUF SO_SNDLOWAT SO_SNDTIMEO
            SO_TIMESTAMP SO_TYPE IP_HDRINCL IP_TOS IP_TTL MSG_DONTWAIT MSG_NOSIGNAL SHUT_RD SHUT_RDWR SHUT_WR SCM_RIGHTS
            SCM_TIMESTAMP IOV_MAX = 1024 UIO_MAXIOV = 1024;
            linux: AF_KEY AF_X25 PF_X25 SO_ATTACH_FILTER SO_BINDTODEVICE SO_DETACH_FILTER SO_DOMAIN SO_MARK SO_PASSCRED
            SO_PEERCRED SO_PRIORITY SO_PROTOCOL IP_OPTIONS IP_RECVOPTS IP_RETOPTS MSG_ERRQUEUE MSG_FASTOPEN MSG_FIN
            MSG_RST MSG_SYN SCM_CREDENTIALS AF_MAX = 46 PF_MAX = 46 IP_RECVRETOPTS = 7 MSG_PROXY = 0x10
            SO_SECURITY_AUTHENTICATION = 22 SO_SECURITY_ENCRYPTION_TRANSPORT = 23 SO_SECURITY_ENCRYPTION_NETWORK = 24
        },
        "INADDR_ANY INADDR_BROADCAST INADDR_LOOPBACK INADDR_NONE sockaddr_family pack_sockaddr_in unpack_sockaddr_in
         sockaddr_in pack_sockaddr_in6 unpack_sockaddr_in6 sockaddr_in6 pack_sockaddr_un unpack_sockaddr_un sockaddr_un
         inet_aton inet_ntoa",
    ),
    // Those of other systems can be imported, and fail when they are used.
    ByDefault.group("all", &[], "AF_802 AF_AAL AF_CCITT AF_CHAOS AF_CTF AF_DATAKIT AF_DLI AF_ECMA AF_GOSIP AF_HYLINK AF_IMPLINK AF_ISO AF_LAST
         AF_LAT AF_LINK AF_NBS AF_NIT AF_NS AF_OSI AF_OSINET AF_PUP AF_USER AF_WAN PF_802 PF_AAL PF_CCITT PF_CHAOS PF_CTF
         PF_DATAKIT PF_DLI PF_ECMA PF_GOSIP PF_HYLINK PF_IMPLINK PF_ISO PF_LAST PF_LAT PF_LINK PF_NBS PF_NIT PF_NS PF_OSI
         PF_OSINET PF_PUP PF_USER PF_WAN MSG_BCAST MSG_BTAG MSG_CTLFLAGS MSG_CTLIGNORE MSG_EOF MSG_ETAG MSG_MAXIOVLEN
         MSG_MCAST MSG_URG MSG_WIRE SCM_CONNECT SCM_CREDS SO_BACKLOG SO_CHAMELEON SO_DGRAM_ERRIND SO_DONTLINGER SO_FAMILY
         SO_PASSIFNAME SO_PROTOTYPE SO_STATE SO_USELOOPBACK SO_XOPEN SO_XSE"),
    OnRequest.group("all", &[], "TCP_CONNECTIONTIMEOUT TCP_INIT_CWND TCP_KEEPALIVE TCP_MAXRT TCP_NOOPT TCP_NOPUSH TCP_SACK_ENABLE TCP_STDURG"),
    OnRequest.group(
        "all",
        constants! {
            IPPROTO_IP IPPROTO_IPV6 IPPROTO_RAW IPPROTO_ICMP IPPROTO_IGMP IPPROTO_TCP IPPROTO_UDP IPPROTO_GRE IPPROTO_ESP
            IPPROTO_AH IPPROTO_ICMPV6 IPPROTO_SCTP IP_ADD_MEMBERSHIP IP_ADD_SOURCE_MEMBERSHIP IP_DROP_MEMBERSHIP
            IP_DROP_SOURCE_MEMBERSHIP IP_MULTICAST_IF IP_MULTICAST_LOOP IP_MULTICAST_TTL IPTOS_LOWDELAY = 0x10
            IPTOS_THROUGHPUT = 8 IPTOS_RELIABILITY = 4 IPTOS_MINCOST = 2 IPV6_MULTICAST_HOPS IPV6_MULTICAST_IF
            IPV6_MULTICAST_LOOP IPV6_UNICAST_HOPS IPV6_V6ONLY TCP_FASTOPEN TCP_KEEPCNT TCP_KEEPINTVL TCP_MAXSEG TCP_NODELAY;
            linux: SOCK_NONBLOCK SOCK_CLOEXEC SO_LOCK_FILTER SO_RCVBUFFORCE SO_SNDBUFFORCE IP_BIND_ADDRESS_NO_PORT
            IP_FREEBIND IP_MTU IP_MTU_DISCOVER IP_MULTICAST_ALL IP_NODEFRAG IP_PMTUDISC_DO IP_PMTUDISC_DONT
            IP_PMTUDISC_PROBE IP_PMTUDISC_WANT IP_RECVERR IP_TRANSPARENT IPV6_ADD_MEMBERSHIP IPV6_DROP_MEMBERSHIP
            IPV6_JOIN_GROUP = 20 IPV6_LEAVE_GROUP = 21 IPV6_MTU IPV6_MTU_DISCOVER IPV6_RECVERR IPV6_ROUTER_ALERT
            TCP_CONGESTION TCP_CORK TCP_DEFER_ACCEPT TCP_INFO TCP_KEEPIDLE TCP_LINGER2 TCP_MD5SIG TCP_QUICKACK TCP_SYNCNT
            TCP_USER_TIMEOUT TCP_WINDOW_CLAMP IPV6_ADDRFROM = 1 SO_BSDCOMPAT SO_BUSY_POLL SO_PEEK_OFF SO_RXQ_OVFL AF_LOCAL
            PF_LOCAL
        },
        "IN6ADDR_ANY IN6ADDR_LOOPBACK inet_pton inet_ntop pack_ip_mreq unpack_ip_mreq pack_ip_mreq_source
         unpack_ip_mreq_source pack_ipv6_mreq unpack_ipv6_mreq",
    ),
    OnRequest.group("all crlf", &[], "CR LF CRLF $CR $LF $CRLF"),
    OnRequest.group("all addrinfo", RESOLVER_ERRORS, ""),
    OnRequest.group(
        "all addrinfo",
        constants! {
            AI_ADDRCONFIG AI_ALL AI_CANONNAME AI_NUMERICHOST AI_NUMERICSERV AI_PASSIVE AI_V4MAPPED EAI_NODATA NI_DGRAM
            NI_NAMEREQD NI_NOFQDN NI_NUMERICHOST NI_NUMERICSERV NIx_NOHOST = 1 NIx_NOSERV = 2;
            linux: AI_IDN = 0x40 AI_CANONIDN = 0x80 NI_IDN = 32 EAI_ADDRFAMILY = { -9 }
            AI_IDN_ALLOW_UNASSIGNED = 0x100 AI_IDN_USE_STD3_ASCII_RULES = 0x200 NI_IDN_ALLOW_UNASSIGNED = 64
            NI_IDN_USE_STD3_ASCII_RULES = 128
        },
        "getaddrinfo getnameinfo EAI_BADHINTS EAI_PROTOCOL",
    ),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    let class = exports::publish(host, "Socket", GROUPS)?;
    let strings: [(&str, &[u8]); 9] = [
        ("INADDR_ANY", &Ipv4Addr::UNSPECIFIED.octets()),
        ("INADDR_BROADCAST", &Ipv4Addr::BROADCAST.octets()),
        ("INADDR_LOOPBACK", &Ipv4Addr::LOCALHOST.octets()),
        ("INADDR_NONE", &Ipv4Addr::BROADCAST.octets()),
        ("IN6ADDR_ANY", &Ipv6Addr::UNSPECIFIED.octets()),
        ("IN6ADDR_LOOPBACK", &Ipv6Addr::LOCALHOST.octets()),
        ("CR", b"\r"),
        ("LF", b"\n"),
        ("CRLF", b"\r\n"),
    ];
    strings.into_iter().for_each(|(name, value)| exports::define_constant(host, &class, name, value));
    Ok(())
}

pub static SOCKET: &[Native] = &[
    Native::scalar("inet_aton", 1, look_up_host),
    Native::scalar("inet_ntoa", 1, |host, given| format_ip(host, "inet_ntoa", &given[0], 4)),
    Native::scalar("inet_ntop", 2, |host, given| {
        ip_length(host, "inet_ntop", &given[0]).and_then(|length| format_ip(host, "inet_ntop", &given[1], length))
    }),
    Native::scalar("inet_pton", 2, parse_ip),
    Native::scalar("sockaddr_family", 1, |host, given| family_of(host, &given[0]).map(Value::from)),
    Native::scalar("pack_sockaddr_in", 2, |host, given| pack_internet(host, "pack_sockaddr_in", given, 4)),
    Native::scalar("pack_sockaddr_in6", 2, |host, given| pack_internet(host, "pack_sockaddr_in6", given, 16)),
    Native::scalar("pack_sockaddr_un", 1, pack_local),
    Native::list("unpack_sockaddr_in", 1, unpack_version_4),
    Native::list("unpack_sockaddr_in6", 1, unpack_version_6),
    Native::scalar("unpack_sockaddr_un", 1, unpack_local),
    Native::list("getaddrinfo", 0, resolve),
    Native::list("getnameinfo", 1, name_address),
    Native::scalar("AUTOLOAD", 0, |host, _| exports::missing_constant(host, "Socket")),
];

fn sized(host: &mut dyn Host, function: &str, value: &Value, length: usize) -> Flow<Str> {
    if !value.is_defined() {
        fail!(host, "Undefined address for Socket::{function}");
    }
    match convert::text(host, value)?.narrowed() {
        None => fail!(host, "Wide character in Socket::{function}"),
        Some(packed) if packed.len() == length => Ok(packed),
        Some(packed) => {
            fail!(host, "Bad arg length for Socket::{function}, length is {}, should be {length}", packed.len())
        }
    }
}

fn packed_ip(host: &mut dyn Host, function: &str, value: &Value, length: usize) -> Flow<IpAddr> {
    Ok(parse_packed_ip(sized(host, function, value, length)?.bytes()).unwrap_or(Ipv4Addr::UNSPECIFIED.into()))
}

fn format_ip(host: &mut dyn Host, function: &str, value: &Value, length: usize) -> Flow<Value> {
    Ok(packed_ip(host, function, value, length)?.to_string().into())
}

fn ip_length(host: &mut dyn Host, function: &str, family: &Value) -> Flow<usize> {
    match int(host, family)? {
        libc::AF_INET => Ok(4),
        libc::AF_INET6 => Ok(16),
        other => {
            fail!(host, "Bad address family for Socket::{function}, got {other}, should be either AF_INET or AF_INET6")
        }
    }
}

fn parse_ip(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(match (ip_length(host, "inet_pton", &arguments[0])?, convert::text(host, &arguments[1])?.to_string().parse()) {
        (4, Ok(IpAddr::V4(ip))) => ip.octets().as_slice().into(),
        (16, Ok(IpAddr::V6(ip))) => ip.octets().as_slice().into(),
        _ => Value::Undef,
    })
}

fn look_up_host(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let wanted = AddressInfo { family: libc::AF_INET, ..AddressInfo::default() };
    let answers = calls::resolve(bytes(host, &arguments[0])?.bytes(), b"", &wanted).unwrap_or_default();
    Ok(answers.first().and_then(|answer| answer.address.get(4..8)).into())
}

fn family_of(host: &mut dyn Host, address: &Value) -> Flow<i32> {
    match *bytes(host, address)?.bytes() {
        [_, family, ..] if size_of::<libc::sa_family_t>() == 1 => Ok(family.into()),
        [first, second, ..] => Ok(u16::from_ne_bytes([first, second]).into()),
        ref short => {
            fail!(host, "Bad arg length for Socket::sockaddr_family, length is {}, should be at least 2", short.len())
        }
    }
}

/// `PORT, ADDRESS, SCOPE, FLOW`
fn pack_internet(host: &mut dyn Host, function: &str, arguments: &[Value], length: usize) -> Flow<Value> {
    let mut number = |index| {
        arguments.get(index).filter(|value: &&Value| value.is_defined()).map_or(Ok(0), |value| int(host, value))
    };
    let (port, scope, flow) = (number(0)?, number(2)?, number(3)?);
    if port > 0xFFFF {
        let message = format!("Port number above 0xFFFF, will be truncated to {} for Socket::{function}", port as u16);
        warnings::warn_by_default(host, Category::Misc, message)?;
    }
    let ip = packed_ip(host, function, &arguments[1], length)?;
    Ok(pack_address(ip, port as u16, scope as u32, flow as u32).as_slice().into())
}

fn checked_address(host: &mut dyn Host, function: &str, address: &Value, family: i32, length: usize) -> Flow<Str> {
    let packed = sized(host, function, address, length)?;
    match family_of(host, address)? {
        found if found == family => Ok(packed),
        found => fail!(host, "Bad address family for Socket::{function}, got {found}, should be {family}"),
    }
}

fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, byte| number << 8 | u32::from(*byte))
}

fn unpack_version_4(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let address = checked_address(host, "unpack_sockaddr_in", &arguments[0], libc::AF_INET, 16)?;
    Ok(vec![big_endian(&address.bytes()[2..4]).into(), address.slice(4..8).into()])
}

fn unpack_version_6(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let address = checked_address(host, "unpack_sockaddr_in6", &arguments[0], libc::AF_INET6, 28)?;
    let [port, scope, flow] = [2..4, 24..28, 4..8].map(|range| big_endian(&address.bytes()[range]));
    let ip = address.slice(8..24).into();
    Ok(if want == Want::List { vec![port.into(), ip, scope.to_be().into(), flow.into()] } else { vec![ip] })
}

const LOCAL_LENGTH: usize = size_of::<libc::sockaddr_un>();

/// A name that starts with NUL is in Linux's abstract space, where every byte counts, and so is not padded.
fn pack_local(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if !arguments[0].is_defined() {
        fail!(host, "Undefined path for Socket::pack_sockaddr_un");
    }
    let mut address = [&pack_family(libc::AF_UNIX, LOCAL_LENGTH), convert::text(host, &arguments[0])?.bytes()].concat();
    if address.len() > LOCAL_LENGTH {
        let (length, room) = (address.len() - 2, LOCAL_LENGTH - 2);
        let message =
            format!("Path length ({length}) is longer than maximum supported length ({room}) and will be truncated");
        warnings::warn_by_default(host, Category::Misc, message)?;
    }
    let is_abstract = address.len() > 3 && address[2] == 0;
    address.resize(if is_abstract { address.len().min(LOCAL_LENGTH) } else { LOCAL_LENGTH }, 0);
    Ok(address.as_slice().into())
}

fn unpack_local(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    // The system leaves out the padding.
    let mut address = bytes(host, &arguments[0])?.bytes().to_vec();
    let length = address.len().clamp(2, LOCAL_LENGTH);
    address.resize(LOCAL_LENGTH, 0);
    checked_address(host, "unpack_sockaddr_un", &address.as_slice().into(), libc::AF_UNIX, LOCAL_LENGTH)?;
    let name = &address[2..length];
    Ok(name[..memchr::memchr(0, name).filter(|end| *end > 0).unwrap_or(name.len())].into())
}

fn resolver_status(code: i32) -> Value {
    Value::dual(code.into(), if code == 0 { Str::default() } else { Str::from_bytes(&calls::resolver_message(code)) })
}

fn read_hints(host: &mut dyn Host, hints: Option<&Value>) -> Flow<AddressInfo> {
    let hints = match hints {
        None | Some(Value::Undef) => return Ok(AddressInfo::default()),
        Some(Value::HashRef(hints)) => hints,
        Some(_) => fail!(host, "hints is not a HASH reference"),
    };
    let mut field = |name: &str| Ok(convert::plain_number(&hashes::fetch(host, hints, &name.into())?).clamped() as i32);
    let [flags, family, kind, protocol]: [Flow<i32>; 4] = ["flags", "family", "socktype", "protocol"].map(&mut field);
    Ok(AddressInfo { flags: flags?, family: family?, kind: kind?, protocol: protocol?, ..AddressInfo::default() })
}

/// `getaddrinfo HOST, SERVICE, HINTS`
fn resolve(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let mut text = |index| {
        arguments
            .get(index)
            .filter(|value: &&Value| value.is_defined())
            .map_or(Ok(Str::default()), |value| bytes(host, value))
    };
    let (name, service) = (text(0)?, text(1)?);
    let describe = |answer: AddressInfo| {
        let (record, numbers) = (Hash::default(), [answer.family, answer.kind, answer.protocol].map(Value::from));
        let values =
            numbers.into_iter().chain([answer.address.as_slice().into(), answer.canonical_name.as_deref().into()]);
        let fields = ["family", "socktype", "protocol", "addr", "canonname"].into_iter().zip(values);
        fields.for_each(|(key, value)| record.table_mut().insert(&key.into(), value));
        record.into()
    };
    Ok(match calls::resolve(name.bytes(), service.bytes(), &read_hints(host, arguments.get(2))?) {
        Ok(answers) => std::iter::once(resolver_status(0)).chain(answers.into_iter().map(describe)).collect(),
        Err(code) => vec![resolver_status(code)],
    })
}

/// `getnameinfo ADDRESS, FLAGS, UNWANTED`
fn name_address(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let [flags, unwanted] =
        [1, 2].map(|index| arguments.get(index).map_or(0, |value| convert::plain_number(value).clamped() as i32));
    let unasked = [(1, libc::NI_NUMERICHOST), (2, libc::NI_NUMERICSERV)]
        .map(|(bit, numeric)| (unwanted & bit != 0).then_some(numeric));
    let flags = unasked.iter().flatten().fold(flags, |flags, numeric| flags | numeric);
    Ok(match calls::name_address(bytes(host, &arguments[0])?.bytes(), flags) {
        Ok(names) => {
            let names =
                names.iter().zip(unasked).map(|(name, unasked)| unasked.is_none().then_some(name.as_slice()).into());
            std::iter::once(resolver_status(0)).chain(names).collect()
        }
        Err(code) => vec![resolver_status(code)],
    })
}

pub static HOSTNAME: &[Native] =
    &[Native::scalar("hostname", 0, |host, _| Ok(nix::unistd::gethostname().or_errno(host).map(os_text).into()))];

pub fn prepare_hostname(host: &mut dyn Host) -> Flow<()> {
    exports::publish(host, "Sys::Hostname", &[ByDefault.group("", &[], "hostname")]).map(drop)
}
