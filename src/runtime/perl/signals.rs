//! `%SIG`.

use std::sync::atomic::{AtomicBool, Ordering};

use super::magic::{self, HashMagic};
use super::{convert, errors};
use crate::runtime::{Flow, Host};
use crate::value::{Hash, Value};

static PENDING: AtomicBool = AtomicBool::new(false);

/// The machine asks this at back edges and calls.
#[inline(always)]
pub fn are_pending() -> bool {
    PENDING.load(Ordering::Relaxed)
}

#[cold]
pub fn dispatch(_: &mut dyn Host) -> Flow<()> {
    PENDING.store(false, Ordering::Relaxed);
    Ok(())
}

pub fn install(hash: &Hash) {
    magic::attach_to_hash(hash, Handlers);
}

struct Handlers;

fn slot<'a>(host: &'a mut dyn Host, key: &Value) -> Option<&'a mut Value> {
    match convert::plain_text(key).bytes() {
        b"__DIE__" => Some(&mut host.hooks.die),
        b"__WARN__" => Some(&mut host.hooks.warn),
        _ => None,
    }
}

impl HashMagic for Handlers {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        Ok(slot(host, key).cloned().into())
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        Ok(self.fetch(host, key)?.is_defined())
    }

    fn next_key(&self, _: &mut dyn Host, _: Option<&Value>) -> Flow<Option<Value>> {
        Ok(None)
    }

    fn store(&self, host: &mut dyn Host, key: &Value, value: Value) -> Flow<()> {
        let Some(slot) = slot(host, key) else { return Err(errors::unsupported(host, "signal handlers")) };
        *slot = value;
        Ok(())
    }

    fn delete(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        Ok(slot(host, key).map(std::mem::take).into())
    }
}
