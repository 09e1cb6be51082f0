//! Calls the functions in the [table](super::table), checking each argument against its row.
//!
//! All their parameters are integers or pointers, which the supported platforms pass alike, so one signature serves.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::rc::Rc;
use std::sync::OnceLock;

use nix::errno::Errno;

use super::super::interface::foreign::{self, Library, c_slice, c_string, c_text, with_callbacks};
use super::super::interface::*;
use super::handles::{Foreign, Handles, Kind, object};
use super::table::{Outcome, Parameter, ROWS, Row};

static LIBRARY: OnceLock<Library> = OnceLock::new();

const LONGEST_DIGEST: usize = 64;
/// A larger read is made smaller, which a caller must allow for anyway.
const LARGEST_BUFFER: usize = 1 << 24;

pub fn open(host: &mut dyn Host) -> Flow<()> {
    let library = Library::open(&[c"libssl.so.3", c"libssl.3.dylib"])
        .ok_or_else(|| foreign::missing(host, c"libssl.so.3", "libssl3"))?;
    _ = LIBRARY.set(library);
    Ok(())
}

fn symbol(name: &str) -> Option<std::ptr::NonNull<std::ffi::c_void>> {
    LIBRARY.get()?.symbol(name)
}

/// A function that this OpenSSL lacks gives 0, as one that fails does.
///
/// # Safety
/// The arguments are what the function requires.
pub unsafe fn invoke(name: &str, arguments: &[usize]) -> usize {
    let Some(function) = symbol(name) else { return 0 };
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    // SAFETY: the caller's promise. A C function ignores arguments beyond its own.
    unsafe {
        let function: unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize) -> usize =
            std::mem::transmute(function);
        function(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7))
    }
}

/// The Perl name of each row, or nothing where the library lacks the function.
pub fn names(_: &mut dyn Host) -> Flow<Vec<Value>> {
    Ok(ROWS
        .iter()
        .map(|row| symbol(row.function).map(|_| row.name.strip_prefix("SSL_").unwrap_or(row.name)).into())
        .collect())
}

/// The arguments of one call, and all that they point to.
#[derive(Default)]
struct Arguments {
    words: Vec<usize>,
    objects: Vec<Rc<Foreign>>,
    given_away: Vec<Rc<Foreign>>,
    strings: Vec<CString>,
    data: Vec<Str>,
    buffer: Vec<u8>,
    digest_length: Box<u32>,
}

impl Arguments {
    fn add(&mut self, host: &mut dyn Host, parameter: Parameter, value: &Value) -> Flow<()> {
        match parameter {
            Parameter::Object(kind) | Parameter::Given(kind) => {
                let object = object(host, value, kind)?;
                self.words.push(object.address);
                if matches!(parameter, Parameter::Given(_)) { &mut self.given_away } else { &mut self.objects }
                    .push(object);
            }
            Parameter::Number => self.words.push(convert::plain_number(value).bits() as usize),
            Parameter::Fixed(number) => self.words.push(number as usize),
            Parameter::MaybeCString if convert::plain_text(value).is_empty() => self.words.push(0),
            Parameter::CString | Parameter::MaybeCString => {
                self.strings.push(c_string(convert::text(host, value)?.bytes()));
                self.words.extend(self.strings.last().map(|text| text.as_ptr() as usize));
            }
            Parameter::Data => {
                let data = convert::text(host, value)?;
                self.words.extend([data.bytes().as_ptr() as usize, data.len().min(i32::MAX as usize)]);
                self.data.push(data);
            }
            Parameter::Buffer => {
                let size = usize::from_value(host, value)?.min(LARGEST_BUFFER);
                self.buffer = vec![0; size + 1];
                self.words.extend([self.buffer.as_mut_ptr() as usize, size]);
            }
            Parameter::DigestBuffer => {
                self.buffer = vec![0; LONGEST_DIGEST];
                self.words.extend([self.buffer.as_mut_ptr() as usize, &raw mut *self.digest_length as usize]);
            }
        }
        Ok(())
    }

    /// Gives the function a reference of its own to what it takes over.
    fn give_away(&mut self, host: &mut dyn Host) {
        self.given_away.dedup_by_key(|object| object.address);
        for object in &self.given_away {
            match object.kind {
                // SAFETY: the object is live, and of a kind that this function counts.
                Kind::Certificate => _ = unsafe { invoke("X509_up_ref", &[object.address]) },
                // SAFETY: as above.
                Kind::Bio => _ = unsafe { invoke("BIO_up_ref", &[object.address]) },
                _ => Handles::of(host).forget(object.address),
            }
        }
    }
}

/// `_call ROW, ARGUMENTS`
pub fn call(host: &mut dyn Host, row: usize, given: Rest) -> Flow<Vec<Value>> {
    let Some(row) = ROWS.get(row) else { fail!(host, "Net::SSLeay has no such function") };
    let (mut arguments, mut given) = (Arguments::default(), given.0.into_iter());
    // Converting a value may run the program, which may free an object. So objects are looked up only after that.
    let plain = |value: Value, host: &mut dyn Host| {
        if value.is_reference() { convert::text(host, &value).map(Value::from) } else { Ok(value) }
    };
    let mut values = Vec::new();
    for parameter in row.parameters {
        let takes_value = !matches!(parameter, Parameter::Fixed(_) | Parameter::DigestBuffer);
        values.push(plain(takes_value.then(|| given.next()).flatten().into(), host)?);
    }
    row.parameters.iter().zip(&values).try_for_each(|(parameter, value)| arguments.add(host, *parameter, value))?;
    arguments.give_away(host);
    let replaced = match row.outcome {
        // SAFETY: the getter takes the same first argument as the function does.
        Outcome::Replaces(getter) => unsafe { invoke(getter, &arguments.words[..1]) },
        _ => 0,
    };
    Errno::set_raw(host.errno);
    // SAFETY: the arguments are what the row says, and `arguments` keeps them alive.
    let (result, errno) =
        with_callbacks(host, || (unsafe { invoke(row.function, &arguments.words) }, Errno::last_raw()))?;
    host.errno = errno;
    if replaced != 0 && arguments.words[1] != replaced {
        Handles::of(host).forget(replaced);
    }
    // SAFETY: the result is what the row says.
    Ok(unsafe { outcome(host, row, result, &arguments) })
}

/// # Safety
/// `result` is what the row's function has just given for these arguments.
unsafe fn outcome(host: &mut dyn Host, row: &Row, result: usize, arguments: &Arguments) -> Vec<Value> {
    let (handles, first) = (Handles::of(host), arguments.objects.first());
    // SAFETY: the caller's promise.
    let value = unsafe {
        match row.outcome {
            Outcome::Void => return Vec::new(),
            Outcome::Int | Outcome::Replaces(_) => (result as i32).into(),
            Outcome::Long => (result as i64).into(),
            Outcome::StaticText => c_text(result as _).into(),
            Outcome::Contents => {
                c_slice(result as *const u8, invoke("ASN1_STRING_length", &arguments.words) as i32).into()
            }
            Outcome::Filled => {
                let length = match row.function {
                    "RAND_bytes" => arguments.buffer.len() - 1,
                    _ => usize::try_from(result as i32).unwrap_or(0).max(*arguments.digest_length as usize),
                };
                return vec![arguments.buffer[..length.min(arguments.buffer.len())].into(), (result as i32).into()];
            }
            _ if result == 0 => 0.into(),
            Outcome::New(kind) | Outcome::Static(kind) => handles.adopt(kind, result).into(),
            Outcome::LentByContext(kind) => {
                handles.lend(kind, result, first.and_then(|connection| connection.uses.borrow().last().cloned())).into()
            }
            Outcome::Lent(kind) => handles.lend(kind, result, first.cloned()).into(),
        }
    };
    // A connection calls the subs of its context, so it keeps them.
    let connection = if row.function == "SSL_new" {
        handles.find(result)
    } else {
        if row.function == "SSL_set_SSL_CTX" { first.cloned() } else { None }
    };
    connection.inspect(|connection| connection.uses.borrow_mut().extend(arguments.objects.last().cloned()));
    vec![value]
}

/// The items of a stack.
///
/// # Safety
/// `stack` is null, or one of OpenSSL's stacks.
pub unsafe fn items(stack: usize) -> Vec<usize> {
    // SAFETY: the caller's promise. Null has a count of -1.
    unsafe {
        (0..invoke("OPENSSL_sk_num", &[stack]) as i32)
            .map(|index| invoke("OPENSSL_sk_value", &[stack, index as usize]))
            .collect()
    }
}

pub fn peer_chain(host: &mut dyn Host, connection: Value) -> Flow<Vec<Value>> {
    let connection = object(host, &connection, Kind::Connection)?;
    // SAFETY: the connection is live, and gives a stack of certificates.
    unsafe {
        let chain = items(invoke("SSL_get_peer_cert_chain", &[connection.address]));
        Ok(chain
            .into_iter()
            .map(|link| Handles::of(host).lend(Kind::Certificate, link, Some(connection.clone())).into())
            .collect())
    }
}

/// The protocol that was agreed on with ALPN, or else with NPN.
pub fn protocol(host: &mut dyn Host, connection: Value, is_alpn: bool) -> Flow<Option<Value>> {
    let connection = object(host, &connection, Kind::Connection)?;
    let (mut start, mut length) = (std::ptr::null::<u8>(), 0u32);
    let function = if is_alpn { "SSL_get0_alpn_selected" } else { "SSL_get0_next_proto_negotiated" };
    // SAFETY: the connection is live, and the function fills in where the name is.
    unsafe {
        invoke(function, &[connection.address, &raw mut start as usize, &raw mut length as usize]);
        Ok((length > 0).then(|| c_slice(start, length).into()))
    }
}

/// Gives the key, the certificate and the rest of the chain, last first.
pub fn parse_pkcs12(host: &mut dyn Host, bio: Value, password: Option<Str>) -> Flow<Vec<Value>> {
    let (bio, password) = (object(host, &bio, Kind::Bio)?, c_string(password.unwrap_or_default().bytes()));
    let mut parts = [0usize; 3];
    // SAFETY: each function is given what the last has made, and all that they make is adopted or freed.
    unsafe {
        let bundle = invoke("d2i_PKCS12_bio", &[bio.address, 0]);
        let [key, certificate, chain] = parts.each_mut().map(|part| std::ptr::from_mut(part) as usize);
        let is_parsed = bundle != 0
            && invoke("PKCS12_parse", &[bundle, password.as_ptr() as usize, key, certificate, chain]) as i32 == 1;
        invoke("PKCS12_free", &[bundle]);
        if !is_parsed {
            return Ok(Vec::new());
        }
        let links: Vec<_> = items(parts[2]).into_iter().rev().map(|link| (Kind::Certificate, link)).collect();
        invoke("OPENSSL_sk_free", &[parts[2]]);
        let all = [(Kind::Key, parts[0]), (Kind::Certificate, parts[1])].into_iter().chain(links);
        Ok(all.map(|(kind, address)| (address != 0).then(|| Handles::of(host).adopt(kind, address)).into()).collect())
    }
}

pub fn add_extension(
    host: &mut dyn Host,
    certificate: Value,
    issuer: Value,
    identifier: usize,
    text: Str,
) -> Flow<bool> {
    let (certificate, issuer) =
        (object(host, &certificate, Kind::Certificate)?, object(host, &issuer, Kind::Certificate)?);
    let (mut room, text) = ([0usize; 32], c_string(text.bytes()));
    let context = room.as_mut_ptr() as usize;
    // SAFETY: the certificates are live, and the room is more than an `X509V3_CTX` needs.
    unsafe {
        invoke("X509V3_set_ctx", &[context, issuer.address, certificate.address]);
        let extension = invoke("X509V3_EXT_conf_nid", &[0, context, identifier, text.as_ptr() as usize]);
        let is_added =
            extension != 0 && invoke("X509_add_ext", &[certificate.address, extension, usize::MAX]) as i32 == 1;
        invoke("X509_EXTENSION_free", &[extension]);
        Ok(is_added)
    }
}
