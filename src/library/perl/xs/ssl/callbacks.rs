//! The program's subs, as OpenSSL calls them. One that dies makes the handshake fail.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint};

use super::super::interface::foreign::{c_slice, callback};
use super::super::interface::*;
use super::calls::invoke;
use super::handles::{Handles, Kind, object};

const ALERT_FATAL: c_int = 2;
const NO_ACKNOWLEDGEMENT: c_int = 3;

/// `_set_callback OWNER, NAME, SUB, MODE`. The owner is a context, or for `connection_verify` a connection.
pub fn set(host: &mut dyn Host, owner: Value, name: String, code: Option<Code>, mode: Option<usize>) -> Flow<i32> {
    const SET_SERVER_NAME_CALLBACK: usize = 53;
    const SET_STATUS_CALLBACK: usize = 63;
    let owner = object(host, &owner, if name == "connection_verify" { Kind::Connection } else { Kind::Context })?;
    let (at, mode) = (owner.address, mode.unwrap_or(0));
    let or_null = |function: *const ()| if code.is_some() { function as usize } else { 0 };
    // SAFETY: the owner is live, and each callback has the signature that its setter expects.
    unsafe {
        match name.as_str() {
            "verify" => invoke("SSL_CTX_set_verify", &[at, mode, or_null(verify as _)]),
            "connection_verify" => invoke("SSL_set_verify", &[at, mode, or_null(verify as _)]),
            "server_name" => {
                invoke("SSL_CTX_callback_ctrl", &[at, SET_SERVER_NAME_CALLBACK, or_null(server_name as _)])
            }
            "status" => invoke("SSL_CTX_callback_ctrl", &[at, SET_STATUS_CALLBACK, or_null(status as _)]),
            "new_session" => invoke("SSL_CTX_sess_set_new_cb", &[at, or_null(new_session as _)]),
            "old_session" => invoke("SSL_CTX_sess_set_remove_cb", &[at, or_null(old_session as _)]),
            "alpn" => invoke("SSL_CTX_set_alpn_select_cb", &[at, or_null(choose_by_alpn as _)]),
            "npn" => invoke("SSL_CTX_set_next_proto_select_cb", &[at, or_null(choose_by_npn as _)]),
            "npn_offer" => invoke("SSL_CTX_set_next_protos_advertised_cb", &[at, or_null(offer_by_npn as _)]),
            "password" => {
                invoke("SSL_CTX_set_default_passwd_cb_userdata", &[at, if code.is_some() { at } else { 0 }]);
                invoke("SSL_CTX_set_default_passwd_cb", &[at, or_null(password as _)])
            }
            _ => fail!(host, "Net::SSLeay has no {name} callback"),
        }
    };
    owner.callbacks.set_field(name.trim_start_matches("connection_"), code);
    Ok(1)
}

/// Calls the sub of a connection or a context, or that of the latest of its contexts which has one.
fn ask(host: &mut dyn Host, owner: usize, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
    let Some(owner) = Handles::of(host).find(owner) else { return Ok(None) };
    let contexts = owner.uses.borrow().clone();
    match std::iter::once(&owner)
        .chain(contexts.iter().rev())
        .map(|holder| holder.callbacks.field(name))
        .find(Value::is_defined)
    {
        Some(Value::CodeRef(code)) => host.call_scalar(&code, arguments).map(Some),
        _ => Ok(None),
    }
}

fn number(answer: &Value) -> c_int {
    convert::plain_number(answer).clamped() as c_int
}

unsafe extern "C" fn verify(is_good: c_int, check: usize) -> c_int {
    let answer = callback(|host| {
        // SAFETY: the check is live until this returns, and knows its connection.
        let connection = unsafe {
            Handles::of(host).lend(Kind::Verification, check, None);
            invoke("X509_STORE_CTX_get_ex_data", &[check, invoke("SSL_get_ex_data_X509_STORE_CTX_idx", &[])])
        };
        let answer = ask(host, connection, "verify", &[is_good.into(), check.into()]);
        Handles::of(host).forget(check);
        answer
    });
    answer.map_or(0, |answer| answer.as_ref().map_or(is_good, number))
}

unsafe extern "C" fn server_name(connection: usize, _: usize, _: usize) -> c_int {
    callback(|host| ask(host, connection, "server_name", &[connection.into()]))
        .map_or(ALERT_FATAL, |answer| number(&answer.into()))
}

unsafe extern "C" fn status(connection: usize, _: usize) -> c_int {
    // SAFETY: OpenSSL passes a live connection.
    let arguments = [connection.into(), unsafe { super::revocation::stapled(connection) }.into()];
    callback(|host| ask(host, connection, "status", &arguments)).map_or(-1, |answer| answer.as_ref().map_or(1, number))
}

/// # Safety
/// The session is live.
unsafe fn tell_of_session(owner: usize, name: &str, session: usize) {
    callback(|host| {
        // SAFETY: the caller's promise.
        unsafe { Handles::of(host).share(Kind::Session, session) };
        let answer = ask(host, owner, name, &[owner.into(), session.into()]);
        Handles::of(host).release(session);
        answer
    });
}

unsafe extern "C" fn new_session(connection: usize, session: usize) -> c_int {
    // SAFETY: OpenSSL passes a live session.
    unsafe { tell_of_session(connection, "new_session", session) };
    0
}

unsafe extern "C" fn old_session(context: usize, session: usize) {
    // SAFETY: OpenSSL passes a live session.
    unsafe { tell_of_session(context, "old_session", session) };
}

unsafe extern "C" fn password(buffer: *mut u8, size: c_int, is_writing: c_int, context: usize) -> c_int {
    let answer = callback(|host| ask(host, context, "password", &[is_writing.into()])).flatten();
    let text = convert::plain_text(&answer.into());
    let length = text.len().min(usize::try_from(size).unwrap_or(0));
    // SAFETY: the buffer has room for `size` bytes.
    unsafe { buffer.copy_from(text.bytes().as_ptr(), length) };
    length as c_int
}

/// Asks for a string, and gives where it is. The connection keeps it for as long as OpenSSL may read it.
fn lasting_answer(connection: usize, name: &str, offered: &[u8]) -> Option<(*const u8, usize)> {
    callback(|host| {
        let answer = ask(host, connection, name, &[connection.into(), offered.into()])?.filter(Value::is_defined);
        Ok(answer.zip(Handles::of(host).find(connection)).map(|(answer, connection)| {
            let text = convert::plain_text(&answer);
            connection.callbacks.set_field("protocols", &text);
            (text.bytes().as_ptr(), text.len())
        }))
    })?
}

/// # Safety
/// The arguments are those of OpenSSL's callbacks that choose a protocol.
unsafe fn choose(name: &str, connection: usize, chosen: *mut *const u8, length: *mut u8, offered: &[u8]) -> c_int {
    let Some((start, count @ 1..=255)) = lasting_answer(connection, name, offered) else { return NO_ACKNOWLEDGEMENT };
    // SAFETY: the caller's promise.
    unsafe { (*chosen, *length) = (start, count as u8) };
    0
}

unsafe extern "C" fn choose_by_alpn(
    connection: usize,
    chosen: *mut *const u8,
    length: *mut u8,
    offered: *const u8,
    size: c_uint,
) -> c_int {
    // SAFETY: these come from OpenSSL.
    unsafe { choose("alpn", connection, chosen, length, c_slice(offered, size)) }
}

unsafe extern "C" fn choose_by_npn(
    connection: usize,
    chosen: *mut *const u8,
    length: *mut u8,
    offered: *const u8,
    size: c_uint,
) -> c_int {
    // SAFETY: these come from OpenSSL.
    unsafe { choose("npn", connection, chosen, length, c_slice(offered, size)) }
}

unsafe extern "C" fn offer_by_npn(connection: usize, offered: *mut *const u8, length: *mut c_uint) -> c_int {
    let Some((start, count)) = lasting_answer(connection, "npn_offer", &[]) else { return NO_ACKNOWLEDGEMENT };
    // SAFETY: OpenSSL passes where it wants these.
    unsafe { (*offered, *length) = (start, count as c_uint) };
    0
}
