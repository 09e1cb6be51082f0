//! The C half of `Net::SSLeay`, on the system's OpenSSL 3.
//!
//! A program holds OpenSSL's objects as numbers, and frees them itself. [`handles`] keeps those numbers from dangling,
//! [`table`] lists the functions with their types, and what only arranges calls to them is in Perl.

mod callbacks;
mod calls;
mod handles;
mod revocation;
mod table;

use super::interface::*;

pub const XS: Entry = xs_module("Net::SSLeay", SUBS).serving("1.88", "1.94").binding(calls::open).with_source(concat!(
    include_str!("constants.pm"),
    include_str!("connections.pm"),
    include_str!("revocation.pm"),
    include_str!("certificates.pm")
));

static SUBS: &[Native] = subs![
    calls::names as "_names",
    calls::call as "_call",
    calls::peer_chain as "get_peer_cert_chain",
    calls::protocol as "_protocol",
    calls::parse_pkcs12 as "_parse_pkcs12",
    calls::add_extension as "_add_extension",
    revocation::identify as "_certificate_identifier",
    revocation::is_authentic as "_is_authentic_response",
    handles::release as "_release",
    handles::retain as "_retain",
    callbacks::set as "_set_callback",
];
