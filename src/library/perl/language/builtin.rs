//! `builtin`: functions that exist without being loaded, and are imported lexically.

use super::scalar_util;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::specials::VERSION;
use crate::runtime::perl::symbols::LexicalImports;
use crate::runtime::perl::{convert, features, globs, taint};
use crate::runtime::{Flow, Host, Native, Want, current_package};
use crate::value::{Glob, Str, Value};

pub static BUILTIN: &[Native] = &[
    Native::scalar("import", 1, import),
    Native::scalar("true", 0, |_, _| Ok(Value::True)).prototyped(""),
    Native::scalar("false", 0, |_, _| Ok(Value::False)).prototyped(""),
    Native::scalar("inf", 0, |_, _| Ok(f64::INFINITY.into())).prototyped(""),
    Native::scalar("nan", 0, |_, _| Ok(f64::NAN.into())).prototyped(""),
    Native::scalar("is_bool", 1, |_, given| Ok(matches!(given[0], Value::True | Value::False).into())).prototyped("$"),
    Native::aliasing("weaken", 1, scalar_util::weaken).prototyped("$"),
    Native::aliasing("unweaken", 1, scalar_util::unweaken).prototyped("$"),
    Native::aliasing("is_weak", 1, scalar_util::is_weak).prototyped("$"),
    Native::scalar("blessed", 1, scalar_util::blessed).prototyped("$"),
    Native::scalar("refaddr", 1, scalar_util::refaddr).prototyped("$"),
    Native::scalar("reftype", 1, scalar_util::reftype).prototyped("$"),
    Native::scalar("created_as_string", 1, |_, given| {
        Ok(matches!(taint::bare(&given[0]), Value::Str(_) | Value::Dual(_)).into())
    })
    .prototyped("$"),
    Native::scalar("created_as_number", 1, |_, given| Ok(Number::of(taint::bare(&given[0])).is_some().into()))
        .prototyped("$"),
    Native::scalar("stringify", 1, |host, given| convert::text(host, &given[0]).map(Value::from)).prototyped("$"),
    Native::scalar("ceil", 1, |host, given| Ok(convert::float(host, &given[0])?.ceil().into())).prototyped("$"),
    Native::scalar("floor", 1, |host, given| Ok(convert::float(host, &given[0])?.floor().into())).prototyped("$"),
    Native::scalar("is_tainted", 1, |_, given| Ok(taint::is_tainted(&given[0]).into())).prototyped("$"),
    Native::scalar("trim", 1, trim).prototyped("$"),
    Native::list("indexed", 0, indexed).prototyped("@"),
    Native::scalar("load_module", 1, load_module).prototyped("$"),
    Native::scalar("export_lexically", 0, export_lexically),
];

fn import(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    for word in super::texts(host, &arguments[1..])?.iter().map(Str::to_string) {
        let names = match word.strip_prefix(':') {
            Some(version) => bundle(host, version)?,
            None if BUILTIN[1..].iter().any(|native| word == native.name) => &[word.as_str()],
            None => fail!(host, "'{word}' is not recognised as a builtin function"),
        };
        for name in names {
            let glob = host.symbols.global(&format!("builtin::{name}"));
            host.extension::<LexicalImports>().0.push((format!("&{name}").into(), glob));
        }
    }
    Ok(Value::Undef)
}

fn bundle(host: &mut dyn Host, version: &str) -> Flow<&'static [&'static str]> {
    match version.strip_prefix("5.").and_then(|rest| rest.split('.').next()?.parse().ok()) {
        Some(minor) if (10..=VERSION[1]).contains(&minor) => Ok(features::builtin_bundle(minor)),
        Some(_) => fail!(host, "Builtin version bundle \":{version}\" is not supported by Perl 5.{}.0", VERSION[1]),
        None => fail!(host, "Invalid version bundle \"{version}\""),
    }
}

fn export_lexically(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if host.compile_depth == 0 {
        fail!(host, "export_lexically can only be called at compile time");
    }
    if arguments.len() % 2 == 1 {
        fail!(host, "Odd number of elements in export_lexically");
    }
    for [name, target] in arguments.as_chunks().0 {
        let name = convert::text(host, name)?.to_string();
        let (sigil, bare) = if name.starts_with(['$', '@', '%', '&']) { name.split_at(1) } else { ("&", &*name) };
        let needed = match (sigil, target) {
            ("&", Value::CodeRef(_)) | ("$", Value::ScalarRef(_)) => None,
            ("@", Value::ArrayRef(_)) | ("%", Value::HashRef(_)) => None,
            _ if !target.is_reference() => fail!(host, "Second argument to export_lexically() must be a reference"),
            ("&", _) => Some("a CODE"),
            ("$", _) => Some("a SCALAR"),
            ("@", _) => Some("an ARRAY"),
            _ => Some("a HASH"),
        };
        if let Some(kind) = needed {
            fail!(host, "Lexical export requires {kind} reference");
        }
        // A glob that is in no stash can be reached only by the name that the compiler is given for it.
        let glob = Glob::named(current_package(host).name.clone(), bare.into());
        globs::assign(host, &glob, target)?;
        host.extension::<LexicalImports>().0.push((format!("{sigil}{bare}").into(), glob));
    }
    Ok(Value::Undef)
}

fn load_module(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if !arguments[0].is_defined() {
        fail!(host, "Usage: builtin::load_module(defined string)");
    }
    let name = convert::text(host, &arguments[0])?.to_string();
    let is_word = |part: &str| !part.is_empty() && part.chars().all(|next| next == '_' || next.is_alphanumeric());
    if !name.split("::").all(is_word) {
        fail!(host, "Bareword in require maps to disallowed filename \"{}.pm\"", name.replace("::", "/"));
    }
    taint::check(host, "require")?;
    super::require(host, &name).map(|()| arguments[0].clone())
}

fn trim(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let characters: Vec<u32> = convert::text(host, &arguments[0])?.characters().collect();
    let is_ink = |code: &u32| !char::from_u32(*code).is_some_and(char::is_whitespace);
    let inked =
        characters.iter().position(is_ink).unwrap_or(0)..characters.iter().rposition(is_ink).map_or(0, |at| at + 1);
    Ok(Value::Str(characters[inked].iter().copied().collect()))
}

fn indexed(_: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let pairs = arguments.iter().enumerate().flat_map(|(index, value)| [index.into(), value.clone()]);
    Ok(if want == Want::List { pairs.collect() } else { vec![(2 * arguments.len()).into()] })
}
