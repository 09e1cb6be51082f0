//! `Encode` and its family. The conversions are here, and the names and classes of encodings are in Perl.

mod conversion;

use self::conversion::{Direction, convert_in_place};
use super::{optional, storage};
use crate::library::perl::entry::{Entry, entry};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::transcoding::Check;
use crate::runtime::perl::{convert, deref, hashes, methods, scalars};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Str, Value, utf8};

/// The source of a module that only defines encodings.
macro_rules! family {
    ($name:literal, $version:literal) => {
        entry($name, $version, &[]).with_source(concat!("require Encode; Encode::_define_family('", $name, "'); 1"))
    };
}

pub static ENTRIES: &[Entry] = &[
    entry("Encode", "3.17", ENCODE).prepared(define_methods).with_source(include_str!("Encode.pm")),
    entry("Encode::Alias", "2.24", &[]).with_source(include_str!("Encode-Alias.pm")),
    entry("Encode::Alias::Standard", "2.24", &[]).with_source(include_str!("Encode-Alias-Standard.pm")),
    entry("Encode::Config", "2.05", &[]).with_source(include_str!("Encode-Config.pm")),
    entry("Encode::Encoding", "2.08", &[]).with_source(include_str!("Encode-Encoding.pm")),
    entry("Encode::JP", "2.05", &[]).with_source(include_str!("Encode-JP.pm")),
    entry("Encode::MIME::Name", "1.03", &[]).with_source(include_str!("Encode-MIME-Name.pm")),
    entry("Encode::Unicode", "2.20", METHODS).with_source(include_str!("Encode-Unicode.pm")),
    family!("Encode::Byte", "2.04"),
    family!("Encode::CN", "2.03"),
    family!("Encode::EBCDIC", "2.02"),
    family!("Encode::KR", "2.03"),
    family!("Encode::Symbol", "2.02"),
    family!("Encode::TW", "2.03"),
];

static ENCODE: &[Native] = &[
    Native::aliasing("encode", 2, encode).prototyped("$$;$"),
    Native::aliasing("decode", 2, decode).prototyped("$$;$"),
    Native::aliasing("str2bytes", 2, encode).prototyped("$$;$"),
    Native::aliasing("bytes2str", 2, decode).prototyped("$$;$"),
    Native::aliasing("from_to", 3, from_to).prototyped("$$$;$"),
    Native::aliasing("decode_utf8", 1, |host, given, _| {
        let encoding = find(host, &"utf8".into())?;
        Ok(vec![call(host, &encoding, "decode", &given[0], optional(given, 1))?])
    })
    .prototyped("$;$"),
    Native::scalar("encode_utf8", 1, |host, given| match &given[0] {
        Value::Undef => Ok(Value::Undef),
        text => Ok(convert::text(host, text)?.encoded().as_ref().into()),
    })
    .prototyped("$"),
    Native::scalar("is_utf8", 1, |host, given| {
        let is_sound = |text: Str| utf8::is_well_formed(text.bytes());
        let must_be_sound = convert::truth(host, optional(given, 1))?;
        Ok((storage::is_wide(&given[0]) && (!must_be_sound || is_sound(convert::plain_text(&given[0])))).into())
    })
    .prototyped("$;$"),
    Native::aliasing("_utf8_on", 1, |host, given, _| restore(host, &given[0], Str::from_wide_storage)).prototyped("$"),
    Native::aliasing("_utf8_off", 1, |host, given, _| restore(host, &given[0], Str::from_bytes)).prototyped("$"),
];

/// Those of every encoding that is built in.
static METHODS: &[Native] = &[
    Native::aliasing("encode", 2, |host, given, _| convert_in_place(host, given, Direction::Encode)),
    Native::aliasing("decode", 2, |host, given, _| convert_in_place(host, given, Direction::Decode)),
];

fn define_methods(host: &mut dyn Host) -> Flow<()> {
    ["Encode::XS", "Encode::utf8"].into_iter().for_each(|class| host.symbols.define_natives(class, METHODS));
    Ok(())
}

/// Gives a variable's storage another meaning. Returns whether it was UTF-8.
fn restore(host: &mut dyn Host, variable: &Value, string_of: fn(&[u8]) -> Str) -> Flow<Vec<Value>> {
    let cell = scalars::cell_of(variable);
    let text = match scalars::get(host, &cell)? {
        value @ (Value::Str(_) | Value::Dual(_)) => convert::plain_text(&value),
        _ => return Ok(vec![Value::Undef]),
    };
    scalars::set(host, &cell, string_of(text.bytes()).into())?;
    Ok(vec![text.is_wide().into()])
}

/// The object for an encoding. A name that has been met before needs no search.
fn find(host: &mut dyn Host, name: &Value) -> Flow<Value> {
    let name = scalars::fetch(host, name)?;
    if !name.is_defined() {
        fail!(host, "Encoding name should not be undef");
    }
    for known in ["Encode::Encoding", "Encode::Alias::Alias"] {
        let known = host.symbols.global(known).hash();
        if let Value::Str(_) = name
            && let encoding = hashes::fetch(host, &known, &name)?
            && encoding.is_reference()
        {
            return Ok(encoding);
        }
    }
    let search = Value::GlobRef(host.symbols.global("Encode::find_encoding"));
    let search = deref::code(host, &search)?;
    match host.call_scalar(&search, std::slice::from_ref(&name))? {
        Value::Undef => fail!(host, "Unknown encoding '{}'", convert::text(host, &name)?),
        encoding => Ok(encoding),
    }
}

/// Calls a method of an encoding, which sees the caller's variable only if the check lets it change that.
fn call(host: &mut dyn Host, encoding: &Value, method: &str, source: &Value, check: &Value) -> Flow<Value> {
    let check = scalars::fetch(host, check)?;
    let source = if consumes(conversion::check_of(&check)) { source.clone() } else { scalars::fetch(host, source)? };
    methods::call_scalar(host, encoding, method, &[source, if check.is_defined() { check } else { Value::False }])
}

/// Whether a conversion leaves in its source only what it could not convert.
fn consumes(check: Check) -> bool {
    !check.is_empty() && !check.contains(Check::LEAVE_SOURCE)
}

fn encode(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let encoding = find(host, &arguments[0])?;
    Ok(vec![call(host, &encoding, "encode", &arguments[1], optional(arguments, 2))?])
}

fn decode(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let encoding = find(host, &arguments[0])?;
    Ok(vec![call(host, &encoding, "decode", &arguments[1], optional(arguments, 2))?])
}

/// `from_to OCTETS, FROM, TO, CHECK` gives the new length, if all was converted.
fn from_to(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (from, to) = (find(host, &arguments[1])?, find(host, &arguments[2])?);
    let check = scalars::fetch(host, optional(arguments, 3))?;
    let text = scalars::cell_of(&call(host, &from, "decode", &arguments[0], Value::UNDEF)?);
    let octets = call(host, &to, "encode", &Value::Alias(text.clone()), &check)?;
    let is_whole = !consumes(conversion::check_of(&check)) || convert::plain_text(&text.raw()).is_empty();
    let length = (octets.is_defined() && is_whole).then(|| convert::plain_text(&octets).character_count());
    scalars::set(host, &scalars::cell_of(&arguments[0]), octets)?;
    Ok(vec![length.into()])
}
