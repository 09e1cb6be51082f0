//! The state of a digest that is being made, as an object that `Digest::Base` keeps.

use std::cell::RefCell;

use sha2::digest::Digest;
use sha2::digest::common::BlockSizeUser;

use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::ruby::{Object, Symbol};
use crate::value::{Str, Value};

trait Hasher {
    fn add(&mut self, bytes: &[u8]);
    /// Gives the digest, and starts afresh.
    fn finish(&mut self) -> Str;
    fn copy(&self) -> Box<dyn Hasher>;
    /// Those of the digest and of a block, in bytes.
    fn lengths(&self) -> (usize, usize);
}

impl<D: Digest + BlockSizeUser + Clone + 'static> Hasher for D {
    fn add(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn finish(&mut self) -> Str {
        Str::from_bytes(&std::mem::replace(self, D::new()).finalize())
    }

    fn copy(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }

    fn lengths(&self) -> (usize, usize) {
        (<D as Digest>::output_size(), D::block_size())
    }
}

type State = RefCell<Box<dyn Hasher>>;

methods! { BASE_CLASS = |ruby, class: &Value, call|
    "__start" (algorithm: Symbol) => wrap(ruby, match algorithm.name() {
        "MD5" => Box::new(md5::Md5::new()),
        "RMD160" => Box::new(ripemd::Ripemd160::new()),
        "SHA1" => Box::new(sha1::Sha1::new()),
        "SHA256" => Box::new(sha2::Sha256::new()),
        "SHA384" => Box::new(sha2::Sha384::new()),
        "SHA512" => Box::new(sha2::Sha512::new()),
        _ => raise!(ruby, Argument, "unknown digest {algorithm}"),
    });
    "__add" (state: &Value, text: Str) => unwrap(ruby, state)?.borrow_mut().add(text.bytes());
    "__finish" (state: &Value) => unwrap(ruby, state)?.borrow_mut().finish();
    "__lengths" (state: &Value) => unwrap(ruby, state)?.borrow().lengths();
    "__copy" (state: &Value) => {
        let copy = unwrap(ruby, state)?.borrow().copy();
        wrap(ruby, copy)
    };
}

fn wrap(ruby: &Ruby, hasher: Box<dyn Hasher>) -> Object {
    ruby.new_object(ruby.core.object).carrying(State::new(hasher))
}

fn unwrap<'a>(ruby: &mut Ruby, state: &'a Value) -> Flow<&'a State> {
    state.payload().ok_or_else(|| ruby.wrong_receiver(state))
}
