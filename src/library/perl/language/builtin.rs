//! `builtin`: functions that exist without being loaded, and are imported lexically.

use super::scalar_util;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::symbols::LexicalImports;
use crate::runtime::perl::{convert, number::Number};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

pub static BUILTIN: &[Native] = &[
    Native::scalar("import", 1, import),
    Native::scalar("true", 0, |_, _| Ok(Value::True)).prototyped(""),
    Native::scalar("false", 0, |_, _| Ok(Value::False)).prototyped(""),
    Native::scalar("is_bool", 1, |_, given| Ok(matches!(given[0], Value::True | Value::False).into())).prototyped("$"),
    Native::aliasing("weaken", 1, scalar_util::weaken).prototyped("$"),
    Native::aliasing("unweaken", 1, scalar_util::unweaken).prototyped("$"),
    Native::aliasing("is_weak", 1, scalar_util::is_weak).prototyped("$"),
    Native::scalar("blessed", 1, scalar_util::blessed).prototyped("$"),
    Native::scalar("refaddr", 1, scalar_util::refaddr).prototyped("$"),
    Native::scalar("reftype", 1, scalar_util::reftype).prototyped("$"),
    Native::scalar("created_as_string", 1, |_, given| Ok(matches!(given[0], Value::Str(_) | Value::Dual(_)).into()))
        .prototyped("$"),
    Native::scalar("created_as_number", 1, |_, given| Ok(Number::of(&given[0]).is_some().into())).prototyped("$"),
    Native::scalar("ceil", 1, |host, given| Ok(convert::float(host, &given[0])?.ceil().into())).prototyped("$"),
    Native::scalar("floor", 1, |host, given| Ok(convert::float(host, &given[0])?.floor().into())).prototyped("$"),
    Native::scalar("trim", 1, trim).prototyped("$"),
    Native::list("indexed", 0, indexed).prototyped("@"),
];

fn import(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    for name in super::texts(host, &arguments[1..])? {
        if !BUILTIN[1..].iter().any(|native| name == *native.name) {
            fail!(host, "'{name}' is not recognised as a builtin function");
        }
        let glob = host.symbols.global(&format!("builtin::{name}"));
        host.extension::<LexicalImports>().0.push(glob);
    }
    Ok(Value::Undef)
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
