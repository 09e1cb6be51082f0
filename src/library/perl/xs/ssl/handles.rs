//! The objects of OpenSSL that a program holds, by address.
//!
//! Invariant: an address is in the table only while its object lives, and a call holds its arguments until it returns.
//! So a number that was forged or freed is an error, and freeing an object from its own callback only takes
//! effect later.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;

use super::super::interface::*;
use super::calls::invoke;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Method,
    Context,
    Connection,
    Session,
    Cipher,
    Digest,
    Bio,
    BioMethod,
    Certificate,
    RevocationList,
    Store,
    Verification,
    VerifyParameters,
    Name,
    NameList,
    NameEntry,
    Extension,
    Identifier,
    Integer,
    Time,
    Text,
    Key,
    RsaKey,
    EcKey,
    DhParameters,
}

impl Kind {
    /// What the names of its `_free` and `_up_ref` functions start with.
    fn prefix(self) -> &'static str {
        match self {
            Kind::Context => "SSL_CTX",
            Kind::Connection => "SSL",
            Kind::Session => "SSL_SESSION",
            Kind::Bio => "BIO",
            Kind::Certificate => "X509",
            Kind::RevocationList => "X509_CRL",
            Kind::Store => "X509_STORE",
            Kind::Key => "EVP_PKEY",
            Kind::RsaKey => "RSA",
            Kind::EcKey => "EC_KEY",
            Kind::DhParameters => "DH",
            _ => "",
        }
    }
}

pub struct Foreign {
    pub kind: Kind,
    pub address: usize,
    /// Whether this holds one of OpenSSL's references, and is not just a part of something that does.
    is_owner: bool,
    /// What it is a part of, or the contexts that a connection has used.
    pub uses: RefCell<Vec<Rc<Foreign>>>,
    /// The program's subs, by the names that [`callbacks`](super::callbacks) gives them.
    pub callbacks: Hash,
}

impl Drop for Foreign {
    fn drop(&mut self) {
        if self.is_owner && !self.kind.prefix().is_empty() {
            // SAFETY: this gives up the reference that was taken when the object was added.
            unsafe { invoke(&format!("{}_free", self.kind.prefix()), &[self.address]) };
        }
    }
}

struct Counted {
    object: Rc<Foreign>,
    count: Cell<usize>,
    /// What has been lent on its behalf, and goes with it.
    loans: Vec<usize>,
}

#[derive(Default)]
pub struct Handles(HashMap<usize, Counted>);

impl Handles {
    pub fn of(host: &mut dyn Host) -> &mut Handles {
        host.extension()
    }

    pub fn find(&self, address: usize) -> Option<Rc<Foreign>> {
        self.0.get(&address).map(|held| held.object.clone())
    }

    /// Counts one more reference of the program's to `object`.
    fn add(&mut self, object: Foreign) -> usize {
        let address = object.address;
        let held = self.0.entry(address).or_insert_with(|| Counted {
            object: Rc::new(object),
            count: 0.into(),
            loans: Vec::new(),
        });
        held.count.update(|count| count + 1);
        address
    }

    /// # Safety
    /// The caller gives up a reference to a live object of that kind, or it is one that is never freed.
    pub unsafe fn adopt(&mut self, kind: Kind, address: usize) -> usize {
        self.add(Foreign { kind, address, is_owner: true, uses: RefCell::default(), callbacks: Hash::default() })
    }

    /// # Safety
    /// `address` is a live object of that kind, and the kind has a count.
    pub unsafe fn share(&mut self, kind: Kind, address: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe {
            invoke(&format!("{}_up_ref", kind.prefix()), &[address]);
            self.adopt(kind, address)
        }
    }

    /// Makes an object usable for as long as `owner` is, or without one until it is [forgotten](Self::forget).
    ///
    /// # Safety
    /// `address` is an object of that kind, which either has a count or lives that long.
    pub unsafe fn lend(&mut self, kind: Kind, address: usize, owner: Option<Rc<Foreign>>) -> usize {
        let is_known = self.0.contains_key(&address);
        if let Some(held) = owner.as_ref().and_then(|owner| self.0.get_mut(&owner.address)) {
            if is_known && held.loans.contains(&address) {
                return address;
            }
            held.loans.push(address);
        }
        if !kind.prefix().is_empty() {
            // SAFETY: the caller's promise.
            return unsafe { self.share(kind, address) };
        }
        self.add(Foreign {
            kind,
            address,
            is_owner: false,
            uses: RefCell::new(owner.into_iter().collect()),
            callbacks: Hash::default(),
        })
    }

    pub fn release(&mut self, address: usize) {
        match self.0.get(&address) {
            Some(held) if held.count.get() > 1 => held.count.update(|count| count - 1),
            _ => self.forget(address),
        }
    }

    pub fn forget(&mut self, address: usize) {
        for loan in self.0.remove(&address).map(|held| held.loans).unwrap_or_default() {
            match self.find(loan) {
                Some(part) if !part.is_owner && part.uses.borrow().iter().all(|whole| whole.address != address) => {}
                Some(part) if !part.is_owner => self.forget(loan),
                _ => self.release(loan),
            }
        }
    }
}

pub fn object(host: &mut dyn Host, value: &Value, kind: Kind) -> Flow<Rc<Foreign>> {
    let address = convert::plain_number(value).bits() as usize;
    let is_text = |found: Kind| kind == Kind::Text && matches!(found, Kind::Integer | Kind::Time);
    match Handles::of(host).find(address) {
        Some(object) if object.kind == kind || is_text(object.kind) => Ok(object),
        _ => fail!(host, "Net::SSLeay: '{}' is not a live {kind:?} object", convert::plain_text(value)),
    }
}

/// Like OpenSSL's own functions, it accepts null.
pub fn release(host: &mut dyn Host, address: Option<usize>) -> Flow<i32> {
    Handles::of(host).release(address.unwrap_or(0));
    Ok(1)
}

pub fn retain(host: &mut dyn Host, address: usize) -> Flow<i32> {
    Ok(Handles::of(host).0.get(&address).map(|held| held.count.update(|count| count + 1)).is_some().into())
}
