//! The C halves of `JSON::XS` and `Cpanel::JSON::XS`, on the parser and writer that Ruby's `json` uses.

mod decoding;
mod encoding;
mod incremental;

use std::cell::{Cell, RefCell};

use super::interface::*;

pub const XS: Entry = xs_module("JSON::XS", &[])
    .serving("4.0", "4.04")
    .with_packages(PACKAGES)
    .with_source(concat!(include_str!("methods.pm"), include_str!("JSON-XS.pm")));

pub const CPANEL_XS: Entry = xs_module("Cpanel::JSON::XS", &[])
    .serving("4.25", "4.37")
    .with_packages(PACKAGES)
    .with_source(concat!(include_str!("methods.pm"), include_str!("Cpanel-JSON-XS.pm")));

static PACKAGES: &[(&str, &[Native])] = &[(
    "JSON::XS::_Coder",
    subs![
        new,
        switch,
        setting,
        encoding::encode,
        decoding::decode,
        decoding::decode_prefix,
        incremental::incr_parse,
        incremental::incr_skip,
        incremental::incr_reset,
        incremental::buffer,
        is_float,
    ],
)];

bitflags::bitflags! {
    /// Each is the method of the same name, in lower case.
    #[derive(Clone, Copy)]
    struct Flags: u32 {
        const ASCII = 1;
        const LATIN1 = 1 << 1;
        const UTF8 = 1 << 2;
        const INDENT = 1 << 3;
        const CANONICAL = 1 << 4;
        const SPACE_BEFORE = 1 << 5;
        const SPACE_AFTER = 1 << 6;
        const ALLOW_NONREF = 1 << 7;
        const SHRINK = 1 << 8;
        const ALLOW_BLESSED = 1 << 9;
        const CONVERT_BLESSED = 1 << 10;
        const RELAXED = 1 << 11;
        const ALLOW_UNKNOWN = 1 << 12;
        const ALLOW_TAGS = 1 << 13;
        const BINARY = 1 << 14;
        const ALLOW_BAREKEY = 1 << 15;
        const ALLOW_SINGLEQUOTE = 1 << 16;
        const ALLOW_BIGNUM = 1 << 17;
        const ESCAPE_SLASH = 1 << 18;
        const ALLOW_STRINGIFY = 1 << 19;
        const UNBLESSED_BOOL = 1 << 20;
        const ALLOW_DUPKEYS = 1 << 21;
        const REQUIRE_TYPES = 1 << 22;
        const TYPE_ALL_STRING = 1 << 23;
        const DUPKEYS_AS_ARRAYREF = 1 << 24;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flavour {
    Original,
    Cpanel,
}

struct Json {
    flavour: Flavour,
    flags: Cell<Flags>,
    /// The options that have values, by the names of their methods.
    settings: Hash,
    buffer: Scalar,
    scan: RefCell<incremental::Scan>,
}

impl Json {
    fn has(&self, flags: Flags) -> bool {
        self.flags.get().intersects(flags)
    }
}

fn new(_: &mut dyn Host, is_cpanel: bool, settings: Hash) -> Flow<Object<Json>> {
    let (flavour, flags) = if is_cpanel {
        (Flavour::Cpanel, Flags::empty())
    } else {
        (Flavour::Original, Flags::ALLOW_NONREF | Flags::ALLOW_DUPKEYS)
    };
    Ok(Object::new(Json {
        flavour,
        flags: flags.into(),
        settings,
        buffer: Scalar::default(),
        scan: RefCell::default(),
    }))
}

/// Gives the state that the flag is left in.
fn switch(host: &mut dyn Host, json: Object<Json>, name: String, state: Option<bool>) -> Flow<bool> {
    let Some(flag) = Flags::from_name(&name) else { fail!(host, "Unknown JSON option {name}") };
    json.flags.update(|flags| if state.unwrap_or(flags.contains(flag)) { flags | flag } else { flags - flag });
    Ok(json.has(flag))
}

fn setting(_: &mut dyn Host, json: Object<Json>) -> Flow<Hash> {
    Ok(json.settings.clone())
}

fn is_float(_: &mut dyn Host, value: Value) -> Flow<bool> {
    Ok(matches!(value, Value::Float(_)))
}

const TOO_DEEP: &str = "json text or perl structure exceeds maximum nesting level (max_depth set too low?)";
