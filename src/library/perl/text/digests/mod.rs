//! `Digest::MD5` and `Digest::SHA`. An object is a blessed scalar whose magic holds the state.

mod hasher;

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

use self::hasher::{Algorithm, Hasher};
use super::octets;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::magic::{self, ScalarMagic};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, deref};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Scalar, Value};

/// The table of a module: its methods, and each function in the three notations.
macro_rules! natives {
    ($($name:literal $function:expr;)*) => {
        &[
            Native::scalar("_start", 2, start),
            Native::scalar("_copy", 2, copy),
            Native::list("_state", 1, save),
            Native::scalar("_restore", 4, restore),
            Native::scalar("_add_bits", 3, add_bits),
            Native::scalar("add", 1, add),
            Native::scalar("digest", 1, |host, given| finish(host, given).map(raw)),
            Native::scalar("hexdigest", 1, |host, given| finish(host, given).map(hexadecimal)),
            Native::scalar("b64digest", 1, |host, given| finish(host, given).map(base64)),
            $(
                Native::scalar($name, 0, |host, given| $function(host, $name, given).map(raw)),
                Native::scalar(concat!($name, "_hex"), 0, |host, given| $function(host, concat!($name, "_hex"), given).map(hexadecimal)),
                Native::scalar(concat!($name, "_base64"), 0, |host, given| $function(host, concat!($name, "_base64"), given).map(base64)),
            )*
        ]
    };
}

pub static MD5: &[Native] = natives! { "md5" md5; };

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

/// Warns if it seems to have been called as a method, which would digest the invocant too.
fn md5(host: &mut dyn Host, name: &str, parts: &[Value]) -> Flow<Vec<u8>> {
    let is_object = |value: &Value| value.class().is_some_and(|class| class.name == *"Digest::MD5");
    let slip = match parts {
        [only] if is_object(only) => Some("called as method"),
        [only] if only.is_reference() => Some("called with reference argument"),
        [Value::Str(first), _, ..] if *first == *"Digest::MD5" => Some("probably called as class method"),
        [first, _, ..] if is_object(first) => Some("probably called as method"),
        _ => None,
    };
    if let Some(slip) = slip {
        warnings::warn(host, Category::Syntax, format_args!("&Digest::MD5::{name} function {slip}"))?;
    }
    digest::<Md5>(host, name, parts)
}

fn digest<D: Digest>(host: &mut dyn Host, _: &str, parts: &[Value]) -> Flow<Vec<u8>> {
    let mut state = D::new();
    for part in parts {
        state.update(octets(host, part)?.bytes());
    }
    Ok(state.finalize().to_vec())
}

/// The key is the last argument.
fn keyed<D: Digest + BlockSizeUser>(host: &mut dyn Host, _: &str, arguments: &[Value]) -> Flow<Vec<u8>> {
    let (key, parts) = arguments.split_last().unwrap_or((&Value::False, &[]));
    let mut state = SimpleHmac::<D>::new_from_slice(octets(host, key)?.bytes()).expect("a key may have any length");
    for part in parts {
        state.update(octets(host, part)?.bytes());
    }
    Ok(state.finalize().into_bytes().to_vec())
}

struct State(RefCell<Hasher>);

impl ScalarMagic for State {
    fn get(&self, _: &mut dyn Host) -> Flow<Value> {
        Ok(self.0.borrow().algorithm.number().into())
    }
}

fn state_of(host: &mut dyn Host, object: &Value) -> Flow<Rc<State>> {
    let magic = if let Value::ScalarRef(cell) = object { magic::of_scalar(cell) } else { None };
    let Some(state) = magic.and_then(|magic| (magic as Rc<dyn Any>).downcast().ok()) else {
        fail!(host, "Not a reference to a digest object")
    };
    Ok(state)
}

fn attach(cell: Scalar, hasher: Hasher) -> Value {
    magic::attach_to_scalar(&cell, State(RefCell::new(hasher)));
    Value::ScalarRef(cell)
}

/// `_start OBJECT, NUMBER`: the object with a fresh state, or `undef` for an unknown algorithm.
fn start(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(algorithm) = Algorithm::numbered(convert::integer(host, &arguments[1])?) else { return Ok(Value::Undef) };
    Ok(attach(deref::scalar(host, &arguments[0])?, Hasher::new(algorithm)))
}

/// `_copy OBJECT, ORIGINAL`
fn copy(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let hasher = state_of(host, &arguments[1])?.0.borrow().clone();
    Ok(attach(deref::scalar(host, &arguments[0])?, hasher))
}

/// The high and low halves of the count of bits, the unfinished block, and the eight words.
fn save(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let hasher = state_of(host, &arguments[0])?.0.borrow().clone();
    let start = [((hasher.bit_count >> 64) as u64).into(), (hasher.bit_count as u64).into(), hasher.pending().into()];
    Ok(start.into_iter().chain(hasher.words.map(Value::from)).collect())
}

/// `_restore OBJECT`, and then what [`save`] gives.
fn restore(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let number = |index: usize| arguments.get(index).map_or(0, |number| convert::plain_number(number).bits());
    let (bit_count, block) = (u128::from(number(1)) << 64 | u128::from(number(2)), octets(host, &arguments[3])?);
    let words = std::array::from_fn(|index| number(4 + index));
    state_of(host, &arguments[0])?.0.borrow_mut().restore(words, bit_count, block.bytes());
    Ok(arguments[0].clone())
}

fn add(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let state = state_of(host, &arguments[0])?;
    for part in &arguments[1..] {
        let bytes = octets(host, part)?;
        state.0.borrow_mut().add(bytes.bytes());
    }
    Ok(arguments[0].clone())
}

/// `_add_bits OBJECT, BYTES, COUNT`
fn add_bits(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (bytes, count) = (octets(host, &arguments[1])?, convert::integer(host, &arguments[2])?.max(0) as usize);
    state_of(host, &arguments[0])?.0.borrow_mut().add_bits(bytes.bytes(), count.min(8 * bytes.len()));
    Ok(arguments[0].clone())
}

fn finish(host: &mut dyn Host, arguments: &[Value]) -> Flow<Vec<u8>> {
    Ok(state_of(host, &arguments[0])?.0.borrow_mut().finish())
}
