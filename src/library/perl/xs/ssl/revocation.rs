//! The steps of OCSP that need cryptography. Requests and responses cross as DER, which the Perl part reads and writes.
#![allow(unsafe_code)]

use super::super::interface::foreign::c_slice;
use super::super::interface::*;
use super::calls::{invoke, items};
use super::handles::{Kind, object};

/// The certificates of the peer, and of those who vouch for it as far as that is known.
///
/// # Safety
/// The connection is live.
unsafe fn known_certificates(connection: usize) -> Vec<usize> {
    // SAFETY: the caller's promise. Each function gives a stack of certificates, or null.
    ["SSL_get0_verified_chain", "SSL_get_peer_cert_chain"]
        .iter()
        .flat_map(|chain| unsafe { items(invoke(chain, &[connection])) })
        .collect()
}

/// Gives nothing if the certificate's issuer is not known.
pub fn identify(host: &mut dyn Host, connection: Value, certificate: Value) -> Flow<Option<Value>> {
    let (connection, certificate) =
        (object(host, &connection, Kind::Connection)?, object(host, &certificate, Kind::Certificate)?);
    let mut buffer = [0u8; 512];
    // SAFETY: the objects are live, and the identifier is written only once it is known to fit.
    unsafe {
        let has_issued = |issuer: &usize| invoke("X509_check_issued", &[*issuer, certificate.address]) as i32 == 0;
        let Some(issuer) = known_certificates(connection.address).into_iter().find(has_issued) else { return Ok(None) };
        let identifier = invoke("OCSP_cert_to_id", &[0, certificate.address, issuer]);
        let (length, mut end) = (invoke("i2d_OCSP_CERTID", &[identifier, 0]) as i32 as usize, buffer.as_mut_ptr());
        let fits = identifier != 0 && length <= buffer.len();
        if fits {
            invoke("i2d_OCSP_CERTID", &[identifier, &raw mut end as usize]);
        }
        invoke("OCSP_CERTID_free", &[identifier]);
        Ok(fits.then(|| buffer[..length].into()))
    }
}

/// Whether a basic response is signed by someone whom the connection's context trusts to answer for its certificates.
pub fn is_authentic(host: &mut dyn Host, connection: Value, response: Bytes) -> Flow<bool> {
    let (connection, mut start) = (object(host, &connection, Kind::Connection)?, response.as_ptr());
    // SAFETY: the connection is live, the response comes with its length, and what is parsed from it is freed.
    unsafe {
        let basic = invoke("d2i_OCSP_BASICRESP", &[0, &raw mut start as usize, response.len()]);
        if basic == 0 {
            return Ok(false);
        }
        known_certificates(connection.address)
            .into_iter()
            .for_each(|link| _ = invoke("OCSP_basic_add1_cert", &[basic, link]));
        let store = invoke("SSL_CTX_get_cert_store", &[invoke("SSL_get_SSL_CTX", &[connection.address])]);
        let is_authentic = invoke("OCSP_basic_verify", &[basic, 0, store, 0]) as i32 > 0;
        invoke("OCSP_BASICRESP_free", &[basic]);
        Ok(is_authentic)
    }
}

/// What the server has stapled to its certificate.
///
/// # Safety
/// The connection is live.
pub unsafe fn stapled(connection: usize) -> Option<Value> {
    const GET_RESPONSE: usize = 70;
    let mut start = std::ptr::null::<u8>();
    // SAFETY: the caller's promise. The command fills in where the response is, and gives its length.
    unsafe {
        let length = invoke("SSL_ctrl", &[connection, GET_RESPONSE, 0, &raw mut start as usize]) as isize;
        (!start.is_null()).then(|| c_slice(start, length).into())
    }
}
