//! Modules that encode, digest and serialise text and data, and those that look inside strings and patterns.

mod digests;
mod dumper;
pub mod encode;
mod mime;
mod names;
mod normalize;
mod patterns;
mod storable;
mod storage;

use super::entry::{Entry, entry, variable};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::locale;
use crate::runtime::perl::{convert, methods};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Str, Value};

pub static ENTRIES: &[Entry] = &[
    entry("Data::Dumper", "2.184", dumper::DUMPER).loading(&["Carp"]).with_source(include_str!("Data-Dumper.pm")),
    entry("Digest::base", "1.20", &[]).with_source(include_str!("digests/Digest-base.pm")),
    entry("Digest::MD5", "2.58", digests::MD5)
        .loading(&["Digest::base"])
        .with_source(include_str!("digests/Digest-MD5.pm")),
    entry("Digest::SHA", "6.02", digests::SHA)
        .loading(&["Digest::base", "Fcntl"])
        .with_source(include_str!("digests/Digest-SHA.pm")),
    entry("MIME::Base64", "3.16", mime::BASE64).with_source(include_str!("MIME-Base64.pm")),
    entry("MIME::QuotedPrint", "3.16", mime::QUOTED_PRINTABLE)
        .loading(&["MIME::Base64"])
        .with_source(include_str!("MIME-QuotedPrint.pm")),
    entry("Storable", "3.26", storable::STORABLE)
        .loading(&["Carp", "Fcntl"])
        .with_source(include_str!("storable/Storable.pm")),
    entry("Tie::Hash::NamedCapture", "0.13", &[]),
    entry("Unicode::Normalize", "1.31", normalize::NORMALIZE)
        .loading(&["Carp"])
        .with_source(include_str!("Unicode-Normalize.pm")),
    entry("charnames", "1.50", names::CHARNAMES).with_source(include_str!("charnames.pm")),
    entry("locale", "1.10", &[]).loading(&["Config"]).with_source(include_str!("locale.pm")).prepared(|_| {
        locale::adopt();
        Ok(())
    }),
    entry("re", "0.43", &[]).with_source(include_str!("re.pm")),
];

/// Defines what exists before any module is loaded.
pub fn install(host: &mut dyn Host) {
    host.symbols.define_natives("utf8", storage::UTF8);
    host.symbols.define_natives("bytes", storage::BYTES);
    host.symbols.define_natives("re", patterns::RE);
    host.symbols.define_natives("Tie::Hash::NamedCapture", patterns::NAMED_CAPTURE);
}

/// A value as a string of bytes, which it must be able to be.
fn octets(host: &mut dyn Host, value: &Value) -> Flow<Str> {
    let Some(bytes) = convert::text(host, value)?.narrowed() else { fail!(host, "Wide character in subroutine entry") };
    Ok(bytes)
}

/// The source of a sub, from after its keyword.
fn source_of(host: &mut dyn Host, code: &Value) -> Flow<Str> {
    host.require(&"B/Deparse.pm".into())?;
    let deparser = methods::call(host, &"B::Deparse".into(), "new", &[], Want::Scalar)?.pop().into();
    let source = methods::call(host, &deparser, "coderef2text", std::slice::from_ref(code), Want::Scalar)?.pop().into();
    convert::text(host, &source)
}

fn optional(arguments: &[Value], index: usize) -> &Value {
    arguments.get(index).unwrap_or(Value::UNDEF)
}

/// Runs one level of a walk over nested data, on a native stack that grows as deep as the data is.
fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, level)
}
