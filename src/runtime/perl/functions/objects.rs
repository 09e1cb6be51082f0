//! Functions on references, classes and subs.

use crate::runtime::perl::classes::Instance;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::regex::SingleMatches;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arrays, convert, destruction, hashes, methods, overload, scalars};
use crate::runtime::{Flow, Host, Want, current_package};
use crate::value::{Marks, Str, Value};

pub fn reference_kind(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(kind_of(&arguments[0]).into())
}

/// What `ref` says of a direct value.
#[inline]
pub fn kind_of(value: &Value) -> Str {
    thread_local!(static COMMON: [Str; 3] = ["", "ARRAY", "HASH"].map(Str::from));
    let common = |index: usize| COMMON.with(|names| names[index].clone());
    match (value.referent().and_then(|object| object.with_class(|class| Some(class?.shown_name()))), value) {
        (Some(name), _) => name,
        (_, Value::ArrayRef(_)) => common(1),
        (_, Value::HashRef(_)) => common(2),
        _ if !value.is_reference() => common(0),
        _ => convert::reference_type(value).unwrap_or_default().into(),
    }
}

pub fn bless(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let class = match arguments.get(1) {
        None => current_package(host),
        Some(name) if name.is_reference() && overload::overloading_class(host, name).is_none() => {
            fail!(host, "Attempt to bless into a reference")
        }
        Some(name) => {
            let name = convert::text(host, name)?;
            if name.is_empty() {
                warnings::warn(host, Category::Misc, "Explicit blessing to '' (assuming package main)")?;
            }
            host.symbols.class(&name)
        }
    };
    match arguments[0].referent() {
        None => fail!(host, "Can't bless non-reference value"),
        _ if class.layout.borrow().is_some() => fail!(host, "Attempt to bless into a class"),
        _ if Instance::behind(host, &arguments[0]).is_some() => fail!(host, "Can't bless an object reference"),
        Some(object) if object.has(Marks::READ_ONLY) => return Err(errors::read_only(host)),
        Some(_) => destruction::bless(host, &arguments[0], class),
    }
    Ok(arguments[0].clone())
}

/// The `isa` operator, which defers to a class's own `isa` method.
pub fn isa(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    if arguments[0].class().is_none() {
        return Ok(Value::False);
    }
    let answer = methods::call(host, &arguments[0], "isa", &arguments[1..], Want::Scalar)?.pop().into();
    convert::truth(host, &answer).map(Value::from)
}

/// `study`, which does nothing in perl either.
pub fn study(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok((!convert::text(host, &arguments[0])?.is_empty()).into())
}

/// `reset LETTERS` clears the variables of the current package whose names start with one of the letters.
pub fn reset(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(letters) = arguments.first() else {
        let package = current_package(host);
        host.extension::<SingleMatches>().reset(&package.name);
        return Ok(Value::True);
    };
    let (letters, package) = (convert::text(host, letters)?, current_package(host));
    let is_chosen = |first: &u8| {
        letters.bytes().contains(first)
            || letters.bytes().windows(3).any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(first))
    };
    let names: Vec<_> = package.stash.table().iter().map(|(name, _)| name.clone()).collect();
    for name in
        names.iter().filter(|name| name.bytes().first().is_some_and(is_chosen) && !name.bytes().ends_with(b"::"))
    {
        let glob = host.symbols.entry(&package, name);
        scalars::set(host, &glob.scalar(), Value::Undef)?;
        arrays::assign(host, &glob.array(), Vec::new())?;
        hashes::clear(host, &glob.hash())?;
    }
    Ok(Value::True)
}
