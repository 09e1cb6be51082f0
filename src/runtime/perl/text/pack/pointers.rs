//! The strings that `p` and `P` point at.
//!
//! Each pointer is to a copy that is kept here for a while, and `unpack` follows no other, so that a program
//! cannot read memory that is not its own.

use std::collections::VecDeque;

use crate::runtime::perl::errors;
use crate::runtime::{Flow, Host};
use crate::value::Str;

const KEPT: usize = 1_024;

#[derive(Default)]
struct Targets(VecDeque<Box<[u8]>>);

pub fn address_of(host: &mut dyn Host, text: &Str) -> usize {
    let (targets, copy) = (&mut host.extension::<Targets>().0, [text.bytes(), b"\0"].concat().into_boxed_slice());
    let address = copy.as_ptr().expose_provenance();
    targets.truncate(KEPT - 1);
    targets.push_front(copy);
    address
}

/// `length` bytes at `address`, or those up to a null.
pub fn follow(host: &mut dyn Host, address: usize, length: Option<usize>) -> Flow<Str> {
    let found = host.extension::<Targets>().0.iter().find_map(|target| {
        let rest = target.get(address.checked_sub(target.as_ptr().addr())?..)?;
        rest.get(..length.or_else(|| memchr::memchr(0, rest))?).map(Str::from_bytes)
    });
    found.ok_or_else(|| errors::unsupported(host, "unpacking a pointer that pack did not make"))
}
