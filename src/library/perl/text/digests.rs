//! `Digest::MD5` and `Digest::SHA`. An object is a blessed scalar whose magic holds the state.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use hmac::{KeyInit, Mac, SimpleHmac};
use md5::Md5;
use sha1::Sha1;
use sha2::digest::common::BlockSizeUser;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};

use super::octets;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::magic::{self, ScalarMagic};
use crate::runtime::perl::{convert, deref};
use crate::runtime::{Flow, Host, Native};
use crate::value::{Scalar, Value};

/// The table of a module: its methods, and each function in the three notations.
macro_rules! natives {
    ($($name:literal $function:expr;)*) => {
        &[
            Native::scalar("_start", 2, start),
            Native::scalar("_copy", 2, copy),
            Native::scalar("add", 1, add),
            Native::scalar("digest", 1, |host, given| finish(host, given).map(raw)),
            Native::scalar("hexdigest", 1, |host, given| finish(host, given).map(hexadecimal)),
            Native::scalar("b64digest", 1, |host, given| finish(host, given).map(base64)),
            $(
                Native::scalar($name, 0, |host, given| $function(host, given).map(raw)),
                Native::scalar(concat!($name, "_hex"), 0, |host, given| $function(host, given).map(hexadecimal)),
                Native::scalar(concat!($name, "_base64"), 0, |host, given| $function(host, given).map(base64)),
            )*
        ]
    };
}

pub static MD5: &[Native] = natives! { "md5" digest::<Md5>; };

pub static SHA: &[Native] = natives! {
    "sha1" digest::<Sha1>;             "hmac_sha1" keyed::<Sha1>;
    "sha224" digest::<Sha224>;         "hmac_sha224" keyed::<Sha224>;
    "sha256" digest::<Sha256>;         "hmac_sha256" keyed::<Sha256>;
    "sha384" digest::<Sha384>;         "hmac_sha384" keyed::<Sha384>;
    "sha512" digest::<Sha512>;         "hmac_sha512" keyed::<Sha512>;
    "sha512224" digest::<Sha512_224>;  "hmac_sha512224" keyed::<Sha512_224>;
    "sha512256" digest::<Sha512_256>;  "hmac_sha512256" keyed::<Sha512_256>;
};

fn raw(digest: Vec<u8>) -> Value {
    digest.as_slice().into()
}

fn hexadecimal(digest: Vec<u8>) -> Value {
    let digits = digest.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    raw(digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]).collect())
}

fn base64(digest: Vec<u8>) -> Value {
    STANDARD_NO_PAD.encode(digest).into()
}

fn digest<D: Digest>(host: &mut dyn Host, parts: &[Value]) -> Flow<Vec<u8>> {
    let mut state = D::new();
    for part in parts {
        state.update(octets(host, part)?.bytes());
    }
    Ok(state.finalize().to_vec())
}

/// The key is the last argument.
fn keyed<D: Digest + BlockSizeUser>(host: &mut dyn Host, arguments: &[Value]) -> Flow<Vec<u8>> {
    let (key, parts) = arguments.split_last().unwrap_or((&Value::False, &[]));
    let mut state = SimpleHmac::<D>::new_from_slice(octets(host, key)?.bytes()).expect("a key may have any length");
    for part in parts {
        state.update(octets(host, part)?.bytes());
    }
    Ok(state.finalize().into_bytes().to_vec())
}

trait Algorithm {
    fn add(&mut self, bytes: &[u8]);
    /// Gives the digest, and starts afresh.
    fn finish(&mut self) -> Vec<u8>;
    fn duplicate(&self) -> Box<dyn Algorithm>;
}

impl<D: Digest + Clone + 'static> Algorithm for D {
    fn add(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn finish(&mut self) -> Vec<u8> {
        std::mem::replace(self, D::new()).finalize().to_vec()
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }
}

struct State {
    /// As `Digest::SHA` numbers its algorithms, with 5 for MD5.
    number: i64,
    algorithm: RefCell<Box<dyn Algorithm>>,
}

impl ScalarMagic for State {
    fn get(&self, _: &mut dyn Host) -> Flow<Value> {
        Ok(self.number.into())
    }
}

fn state_of(host: &mut dyn Host, object: &Value) -> Flow<Rc<State>> {
    let magic = if let Value::ScalarRef(cell) = object { magic::of_scalar(cell) } else { None };
    let Some(state) = magic.and_then(|magic| (magic as Rc<dyn Any>).downcast().ok()) else {
        fail!(host, "Not a reference to a digest object")
    };
    Ok(state)
}

fn attach(cell: Scalar, number: i64, algorithm: Box<dyn Algorithm>) -> Value {
    magic::attach_to_scalar(&cell, State { number, algorithm: RefCell::new(algorithm) });
    Value::ScalarRef(cell)
}

/// `_start(OBJECT, NUMBER)`: the object with a fresh state, or `undef` for an unknown algorithm.
fn start(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let number = convert::integer(host, &arguments[1])?;
    let algorithm: Box<dyn Algorithm> = match number {
        5 => Box::new(Md5::new()),
        1 => Box::new(Sha1::new()),
        224 => Box::new(Sha224::new()),
        256 => Box::new(Sha256::new()),
        384 => Box::new(Sha384::new()),
        512 => Box::new(Sha512::new()),
        512_224 => Box::new(Sha512_224::new()),
        512_256 => Box::new(Sha512_256::new()),
        _ => return Ok(Value::Undef),
    };
    Ok(attach(deref::scalar(host, &arguments[0])?, number, algorithm))
}

/// `_copy(OBJECT, ORIGINAL)`
fn copy(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let original = state_of(host, &arguments[1])?;
    let algorithm = original.algorithm.borrow().duplicate();
    Ok(attach(deref::scalar(host, &arguments[0])?, original.number, algorithm))
}

fn add(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let state = state_of(host, &arguments[0])?;
    for part in &arguments[1..] {
        let bytes = octets(host, part)?;
        state.algorithm.borrow_mut().add(bytes.bytes());
    }
    Ok(arguments[0].clone())
}

fn finish(host: &mut dyn Host, arguments: &[Value]) -> Flow<Vec<u8>> {
    Ok(state_of(host, &arguments[0])?.algorithm.borrow_mut().finish())
}
