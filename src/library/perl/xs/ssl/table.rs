//! The functions of OpenSSL that a program may call, with their types. A row must agree with the library's header.
//!
//! A name that starts with `_` is for the Perl part of this half.

use super::handles::Kind::{self, *};
use Outcome::*;
use Parameter::*;

#[derive(Clone, Copy)]
pub enum Parameter {
    Object(Kind),
    /// The function takes the object over.
    Given(Kind),
    /// An `int` or a `long`.
    Number,
    CString,
    /// Null if it is undefined or empty.
    MaybeCString,
    /// Two C arguments: a pointer and a length.
    Data,
    /// Two C arguments: room for as many bytes as the Perl argument says, and that number.
    Buffer,
    /// Two C arguments: room for a digest, and where its length goes.
    DigestBuffer,
    /// This has no Perl argument.
    Fixed(isize),
}

#[derive(Clone, Copy)]
pub enum Outcome {
    Void,
    Int,
    Long,
    StaticText,
    /// The `int`, and as many bytes of the buffer.
    Filled,
    /// The bytes of an ASN.1 string.
    Contents,
    New(Kind),
    /// Something that belongs to the first argument.
    Lent(Kind),
    /// Something of the first argument's, a connection, that lasts as long as its context does.
    LentByContext(Kind),
    Static(Kind),
    /// An `int`. The part of the first argument that this function gives is no more.
    Replaces(&'static str),
}

pub struct Row {
    pub name: &'static str,
    pub function: &'static str,
    pub parameters: &'static [Parameter],
    pub outcome: Outcome,
}

/// A row's Perl name is that of its function without `SSL_`, unless it has another after `as`.
macro_rules! rows {
    ($($function:ident $(as $name:ident)? ($($parameter:expr),*) $outcome:expr;)*) => {
        &[$(Row {
            name: [$(stringify!($name),)? stringify!($function)][0],
            function: stringify!($function),
            parameters: &[$($parameter),*],
            outcome: $outcome,
        }),*]
    };
}

const NULL: Parameter = Fixed(0);
const CTX: Parameter = Object(Context);
const SSL: Parameter = Object(Connection);
const BIO: Parameter = Object(Bio);
const X509: Parameter = Object(Certificate);

pub static ROWS: &[Row] = rows! {
    OpenSSL_version_num() Long;
    OpenSSL_version(Number) StaticText;
    ERR_get_error() Long;
    ERR_peek_error() Long;
    ERR_clear_error() Void;
    ERR_error_string(Number, NULL) StaticText;
    RAND_bytes as _random_bytes(Buffer) Filled;
    RAND_seed(Data) Void;
    RAND_poll() Int;
    RAND_status() Int;
    RAND_load_file(CString, Number) Int;
    SSL_alert_desc_string_long as alert_desc_string_long(Number) StaticText;
    SSL_alert_type_string_long as alert_type_string_long(Number) StaticText;

    TLS_method() Static(Method);
    TLS_client_method() Static(Method);
    TLS_server_method() Static(Method);
    SSL_CTX_new as CTX_new_with_method(Object(Method)) New(Context);
    SSL_CTX_set_options(CTX, Number) Long;
    SSL_CTX_get_options(CTX) Long;
    SSL_CTX_clear_options(CTX, Number) Long;
    SSL_CTX_ctrl as CTX_set_mode(CTX, Fixed(33), Number, NULL) Long;
    SSL_CTX_ctrl as CTX_get_mode(CTX, Fixed(33), NULL, NULL) Long;
    SSL_CTX_ctrl as CTX_set_read_ahead(CTX, Fixed(41), Number, NULL) Long;
    SSL_CTX_ctrl as CTX_sess_set_cache_size(CTX, Fixed(42), Number, NULL) Long;
    SSL_CTX_ctrl as CTX_set_session_cache_mode(CTX, Fixed(44), Number, NULL) Long;
    SSL_CTX_ctrl as CTX_get_session_cache_mode(CTX, Fixed(45), NULL, NULL) Long;
    SSL_CTX_ctrl as CTX_set_min_proto_version(CTX, Fixed(123), Number, NULL) Long;
    SSL_CTX_ctrl as CTX_set_max_proto_version(CTX, Fixed(124), Number, NULL) Long;
    SSL_CTX_ctrl as CTX_set_tmp_dh(CTX, Fixed(3), NULL, Object(DhParameters)) Long;
    SSL_CTX_ctrl as CTX_set_tmp_ecdh(CTX, Fixed(4), NULL, Object(EcKey)) Long;
    SSL_CTX_ctrl as CTX_add_extra_chain_cert(CTX, Fixed(14), NULL, Given(Certificate)) Long;
    SSL_CTX_ctrl as CTX_set1_groups_list(CTX, Fixed(92), NULL, CString) Long;
    SSL_CTX_ctrl as CTX_set1_curves_list(CTX, Fixed(92), NULL, CString) Long;
    SSL_CTX_set_cipher_list(CTX, CString) Int;
    SSL_CTX_set_ciphersuites(CTX, CString) Int;
    SSL_CTX_set_security_level(CTX, Number) Void;
    SSL_CTX_get_security_level(CTX) Int;
    SSL_CTX_set_timeout(CTX, Number) Long;
    SSL_CTX_set_num_tickets(CTX, Number) Int;
    SSL_CTX_set_post_handshake_auth(CTX, Number) Void;
    SSL_CTX_set_session_id_context(CTX, Data) Int;
    SSL_CTX_set_alpn_protos as _offer_protocols(CTX, Data) Int;
    SSL_CTX_set_verify_depth(CTX, Number) Void;
    SSL_CTX_get_verify_mode(CTX) Int;
    SSL_CTX_load_verify_locations(CTX, MaybeCString, MaybeCString) Int;
    SSL_CTX_set_default_verify_paths(CTX) Int;
    SSL_CTX_get_cert_store(CTX) Lent(Store);
    SSL_CTX_get0_param(CTX) Lent(VerifyParameters);
    SSL_CTX_use_certificate(CTX, X509) Int;
    SSL_CTX_use_certificate_file(CTX, CString, Number) Int;
    SSL_CTX_use_certificate_chain_file(CTX, CString) Int;
    SSL_CTX_use_PrivateKey(CTX, Object(Key)) Int;
    SSL_CTX_use_PrivateKey_file(CTX, CString, Number) Int;
    SSL_CTX_use_RSAPrivateKey_file(CTX, CString, Number) Int;
    SSL_CTX_check_private_key(CTX) Int;
    SSL_CTX_add_client_CA(CTX, X509) Int;
    SSL_CTX_set_client_CA_list(CTX, Given(NameList)) Void;
    SSL_load_client_CA_file(CString) New(NameList);

    SSL_new(CTX) New(Connection);
    SSL_set_SSL_CTX(SSL, CTX) Lent(Context);
    SSL_get_SSL_CTX(SSL) Lent(Context);
    SSL_set_fd as _set_descriptor(SSL, Number) Int;
    SSL_get_fd(SSL) Int;
    SSL_set_bio(SSL, Given(Bio), Given(Bio)) Void;
    SSL_set_connect_state(SSL) Void;
    SSL_set_accept_state(SSL) Void;
    SSL_connect(SSL) Int;
    SSL_accept(SSL) Int;
    SSL_do_handshake(SSL) Int;
    SSL_renegotiate(SSL) Int;
    SSL_get_state(SSL) Int;
    SSL_get_state as state(SSL) Int;
    SSL_is_init_finished(SSL) Int;
    SSL_state_string_long(SSL) StaticText;
    SSL_read as _read(SSL, Buffer) Filled;
    SSL_peek as _peek(SSL, Buffer) Filled;
    SSL_write(SSL, Data) Int;
    SSL_pending(SSL) Int;
    SSL_has_pending(SSL) Int;
    SSL_want(SSL) Int;
    SSL_get_error(SSL, Number) Int;
    SSL_shutdown(SSL) Int;
    SSL_get_shutdown(SSL) Int;
    SSL_set_shutdown(SSL, Number) Void;
    SSL_set_quiet_shutdown(SSL, Number) Void;
    SSL_set_options(SSL, Number) Long;
    SSL_get_options(SSL) Long;
    SSL_ctrl as set_mode(SSL, Fixed(33), Number, NULL) Long;
    SSL_ctrl as get_mode(SSL, Fixed(33), NULL, NULL) Long;
    SSL_ctrl as clear_mode(SSL, Fixed(78), Number, NULL) Long;
    SSL_ctrl as set_tlsext_host_name(SSL, Fixed(55), NULL, CString) Long;
    SSL_ctrl as set_tlsext_status_type(SSL, Fixed(65), Number, NULL) Long;
    SSL_set_cipher_list(SSL, CString) Int;
    SSL_get_cipher_list(SSL, Number) StaticText;
    SSL_get_servername(SSL, NULL) StaticText;
    SSL_get_current_cipher(SSL) Static(Cipher);
    SSL_CIPHER_get_name(Object(Cipher)) StaticText;
    SSL_CIPHER_get_bits(Object(Cipher), NULL) Int;
    SSL_version(SSL) Int;
    SSL_get_version(SSL) StaticText;
    SSL_get_verify_result(SSL) Long;
    SSL_get0_param(SSL) Lent(VerifyParameters);
    SSL_get_certificate(SSL) LentByContext(Certificate);
    SSL_get1_peer_certificate as get_peer_certificate(SSL) New(Certificate);
    SSL_use_certificate_file(SSL, CString, Number) Int;
    SSL_use_PrivateKey_file(SSL, CString, Number) Int;
    SSL_session_reused(SSL) Int;
    SSL_get_session(SSL) Lent(Session);
    SSL_get1_session(SSL) New(Session);
    SSL_set_session(SSL, Object(Session)) Int;
    SSL_SESSION_dup(Object(Session)) New(Session);
    SSL_SESSION_is_resumable(Object(Session)) Int;

    BIO_s_mem() Static(BioMethod);
    BIO_new(Object(BioMethod)) New(Bio);
    BIO_new_file(CString, CString) New(Bio);
    BIO_write(BIO, Data) Int;
    BIO_read as _read_bio(BIO, Buffer) Filled;
    BIO_ctrl as BIO_pending(BIO, Fixed(10), NULL, NULL) Long;
    BIO_ctrl as BIO_eof(BIO, Fixed(2), NULL, NULL) Long;
    PEM_read_bio_X509(BIO, NULL, NULL, NULL) New(Certificate);
    PEM_read_bio_X509_CRL(BIO, NULL, NULL, NULL) New(RevocationList);
    PEM_read_bio_DHparams(BIO, NULL, NULL, NULL) New(DhParameters);
    PEM_read_bio_PrivateKey as _read_key(BIO, NULL, NULL, MaybeCString) New(Key);
    PEM_write_bio_X509 as _write_certificate(BIO, X509) Int;
    PEM_write_bio_PrivateKey as _write_key(BIO, Object(Key), NULL, NULL, NULL, NULL, NULL) Int;
    d2i_X509_bio(BIO, NULL) New(Certificate);

    X509_STORE_add_cert(Object(Store), X509) Int;
    X509_STORE_add_crl(Object(Store), Object(RevocationList)) Int;
    X509_STORE_set_flags(Object(Store), Number) Int;
    X509_STORE_CTX_get_current_cert(Object(Verification)) Lent(Certificate);
    X509_STORE_CTX_get_error(Object(Verification)) Int;
    X509_STORE_CTX_get_error_depth(Object(Verification)) Int;
    X509_STORE_CTX_set_error(Object(Verification), Number) Void;
    X509_VERIFY_PARAM_set_flags(Object(VerifyParameters), Number) Int;
    X509_VERIFY_PARAM_set1_host(Object(VerifyParameters), Data) Int;
    X509_verify_cert_error_string(Number) StaticText;

    X509_new() New(Certificate);
    X509_get_version(X509) Long;
    X509_set_version(X509, Number) Int;
    X509_get_serialNumber(X509) Lent(Integer);
    X509_getm_notBefore as X509_get_notBefore(X509) Lent(Time);
    X509_getm_notAfter as X509_get_notAfter(X509) Lent(Time);
    X509_get_subject_name(X509) Lent(Name);
    X509_get_issuer_name(X509) Lent(Name);
    X509_set_subject_name(X509, Object(Name)) Replaces("X509_get_subject_name");
    X509_set_issuer_name(X509, Object(Name)) Replaces("X509_get_issuer_name");
    X509_get_pubkey(X509) New(Key);
    X509_set_pubkey(X509, Object(Key)) Int;
    X509_sign(X509, Object(Key), Object(Digest)) Int;
    X509_verify(X509, Object(Key)) Int;
    X509_check_issued(X509, X509) Int;
    X509_check_host(X509, Data, Number, NULL) Int;
    X509_digest as _digest_certificate(X509, Object(Digest), DigestBuffer) Filled;
    X509_pubkey_digest as _digest_key(X509, Object(Digest), DigestBuffer) Filled;
    X509_get_signature_nid as _signature_algorithm(X509) Int;
    X509_get_ext_count(X509) Int;
    X509_get_ext_by_NID as _find_extension(X509, Number, Number) Int;
    X509_get_ext(X509, Number) Lent(Extension);
    X509_EXTENSION_get_object(Object(Extension)) Lent(Identifier);
    X509_EXTENSION_get_critical(Object(Extension)) Int;
    X509_EXTENSION_get_data(Object(Extension)) Lent(Text);
    X509V3_EXT_print as _print_extension(BIO, Object(Extension), Number, NULL) Int;
    X509_NAME_oneline as _name_on_one_line(Object(Name), Buffer) StaticText;
    X509_NAME_print_ex as _print_name(BIO, Object(Name), NULL, Number) Int;
    X509_NAME_cmp(Object(Name), Object(Name)) Int;
    X509_NAME_entry_count(Object(Name)) Int;
    X509_NAME_get_entry(Object(Name), Number) Lent(NameEntry);
    X509_NAME_get_index_by_NID as _find_entry(Object(Name), Number, Fixed(-1)) Int;
    X509_NAME_add_entry_by_txt as _add_entry(Object(Name), CString, Number, Data, Number, Number) Int;
    X509_NAME_ENTRY_get_object(Object(NameEntry)) Lent(Identifier);
    X509_NAME_ENTRY_get_data(Object(NameEntry)) Lent(Text);
    ASN1_STRING_get0_data as _contents(Object(Text)) Contents;
    ASN1_INTEGER_set(Object(Integer), Number) Int;
    ASN1_INTEGER_get(Object(Integer)) Long;
    ASN1_TIME_set(Object(Time), Number) Void;
    ASN1_TIME_print as _print_time(BIO, Object(Time)) Int;
    X509_gmtime_adj(Object(Time), Number) Int;
    OBJ_nid2obj(Number) Static(Identifier);
    OBJ_obj2nid(Object(Identifier)) Int;
    OBJ_obj2txt as _identifier_text(Buffer, Object(Identifier), Number) Filled;
    OBJ_nid2sn(Number) StaticText;
    OBJ_nid2ln(Number) StaticText;
    OBJ_sn2nid(CString) Int;
    OBJ_ln2nid(CString) Int;
    OBJ_txt2nid(CString) Int;

    EVP_get_digestbyname(CString) Static(Digest);
    EVP_sha1() Static(Digest);
    EVP_sha256() Static(Digest);
    EVP_sha512() Static(Digest);
    EVP_PKEY_new() New(Key);
    EVP_PKEY_get_bits as EVP_PKEY_bits(Object(Key)) Int;
    EVP_PKEY_get_id as EVP_PKEY_id(Object(Key)) Int;
    EVP_PKEY_set1_RSA as _set_rsa_key(Object(Key), Object(RsaKey)) Int;
    EVP_PKEY_set1_EC_KEY as _set_ec_key(Object(Key), Object(EcKey)) Int;
    RSA_generate_key(Number, Number, NULL, NULL) New(RsaKey);
    EC_KEY_new_by_curve_name(Number) New(EcKey);
    EC_KEY_generate_key as _generate_ec_key(Object(EcKey)) Int;
};
