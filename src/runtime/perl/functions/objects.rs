//! Functions on references, classes and subs.

use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, destruction, methods, overload};
use crate::runtime::{Flow, Host, Want, current_package};
use crate::value::{Marks, Value};

pub fn reference_kind(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(match arguments[0].class() {
        Some(class) => class.name.clone().into(),
        None => convert::reference_type(&arguments[0]).unwrap_or_default().into(),
    })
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

/// `lock` and `study`, which do nothing in a perl without threads either.
pub fn affirm(_: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    Ok(Value::True)
}
