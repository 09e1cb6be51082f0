//! `Scalar::Util`.

use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::taint;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, destruction, overload, scalars, versions};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{DualPart, Handle, Marks, Value, WeakReference, released};

pub static SCALAR_UTIL: &[Native] = &[
    Native::scalar("blessed", 1, blessed).prototyped("$"),
    Native::scalar("reftype", 1, reftype).prototyped("$"),
    Native::scalar("refaddr", 1, refaddr).prototyped("$"),
    Native::scalar("dualvar", 2, dualvar).prototyped("$$"),
    Native::scalar("isdual", 1, is_dual).prototyped("$"),
    Native::scalar("isvstring", 1, |_, given| Ok(versions::is_dotted(&given[0]).into())).prototyped("$"),
    Native::scalar("looks_like_number", 1, looks_like_number).prototyped("$"),
    Native::scalar("tainted", 1, |_, given| Ok(i64::from(taint::is_tainted(&given[0])).into())).prototyped("$"),
    Native::aliasing("readonly", 1, is_read_only).prototyped("$"),
    Native::aliasing("weaken", 1, weaken).prototyped("$"),
    Native::aliasing("unweaken", 1, unweaken).prototyped("$"),
    Native::aliasing("isweak", 1, is_weak).prototyped("$"),
];

pub fn blessed(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(arguments[0].class().map(|class| class.shown_name()).into())
}

pub fn reftype(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(convert::reference_type(&arguments[0]).into())
}

pub fn refaddr(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(arguments[0].referent().map(|header| header.address()).into())
}

fn dualvar(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(Value::dual(convert::number(host, &arguments[0])?.into(), convert::text(host, &arguments[1])?))
}

fn is_dual(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(match &arguments[0] {
        Value::Dual(dual) => matches!(dual.other, DualPart::Number(_)),
        Value::Str(text) => text.is_numified(),
        other => matches!(other, Value::True | Value::False),
    }
    .into())
}

fn looks_like_number(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(convert::looks_like_number(&overload::convert(host, &arguments[0], overload::Conversion::Number)?).into())
}

fn is_read_only(_: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let is_read_only = scalars::cell_of(&arguments[0]).header().has(Marks::READ_ONLY);
    Ok(vec![Value::Int(if is_read_only { 0x0800_0000 } else { 0 })])
}

pub fn weaken(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (cell, floor) = (scalars::cell_of(&arguments[0]), released::length());
    match (WeakReference::to(&cell.raw()), matches!(cell.raw(), Value::Weak(_) | Value::Undef | Value::Magic(_))) {
        (Some(_), _) if cell.header().has(Marks::READ_ONLY) => return Err(errors::read_only(host)),
        (Some(weak), _) => drop(cell.replace(Value::Weak(Handle::new(weak)))),
        (None, true) if holds_weakly(&arguments[0]) => {
            warnings::warn(host, Category::Misc, "Reference is already weak")?
        }
        (None, true) => {}
        (None, false) => fail!(host, "Can't weaken a nonreference"),
    }
    destruction::drain(host, floor).map(|()| Vec::new())
}

pub fn unweaken(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let cell = scalars::cell_of(&arguments[0]);
    match cell.raw() {
        Value::Weak(weak) => drop(cell.replace(weak.upgrade().into())),
        Value::Undef => {}
        strong if strong.is_reference() => warnings::warn(host, Category::Misc, "Reference is not weak")?,
        _ => fail!(host, "Can't unweaken a nonreference"),
    }
    Ok(Vec::new())
}

fn holds_weakly(variable: &Value) -> bool {
    matches!(scalars::cell_of(variable).raw(), Value::Weak(weak) if weak.upgrade().is_some())
}

pub fn is_weak(_: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    Ok(vec![holds_weakly(&arguments[0]).into()])
}
