//! Reading and writing scalar variables, whatever magic they carry.

use std::rc::Rc;

use super::magic::{self, ScalarMagic};
use super::{errors, globs};
use crate::runtime::peek;
use crate::runtime::{Flow, Host};
use crate::value::{Marks, Scalar, Value};

/// The direct value behind a variable or an element.
#[inline]
pub fn fetch(host: &mut dyn Host, place: &Value) -> Flow<Value> {
    if place.is_direct() { Ok(place.clone()) } else { fetch_indirect(host, place) }
}

#[inline]
pub fn get(host: &mut dyn Host, cell: &Scalar) -> Flow<Value> {
    let content = cell.raw();
    if content.is_direct() { Ok(content) } else { fetch_indirect(host, &content) }
}

fn fetch_indirect(host: &mut dyn Host, place: &Value) -> Flow<Value> {
    match place {
        Value::Alias(cell) => get(host, cell),
        Value::Weak(weak) => Ok(weak.upgrade().unwrap_or_default()),
        Value::Magic(hooks) => match hooks.get::<Rc<dyn ScalarMagic>>() {
            Some(magic) => nested(|| magic.get(host)),
            None => Err(not_a_scalar(host)),
        },
        _ => Ok(Value::Undef),
    }
}

/// The cell of an [instance of a class](super::classes) holds its fields, where magic would be.
#[cold]
fn not_a_scalar(host: &mut dyn Host) -> crate::runtime::Unwind {
    errors::error(host, "Not a SCALAR reference")
}

/// Magic may stand for another variable that has magic, as `\substr $$part, 0` does, and so on without end.
#[inline]
fn nested<R>(hook: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 4 << 20, hook)
}

/// Fetches each of `places` in turn.
pub fn fetch_all(host: &mut dyn Host, places: &mut [Value]) -> Flow<()> {
    for place in places.iter_mut().filter(|place| !place.is_direct()) {
        *place = fetch_indirect(host, place)?;
    }
    Ok(())
}

/// The value behind a place, if reading it runs no user code.
pub fn fetch_quietly(place: &Value) -> Option<Value> {
    match place {
        Value::Alias(cell) => fetch_quietly(&cell.raw()),
        Value::Weak(weak) => Some(weak.upgrade().unwrap_or_default()),
        Value::Magic(_) | Value::Slot(_) => None,
        _ => Some(place.clone().or_undef()),
    }
}

/// Assigns a direct value.
#[inline]
pub fn set(host: &mut dyn Host, cell: &Scalar, value: Value) -> Flow<()> {
    if cell.header().is_plain() {
        cell.replace(value).discard();
        return Ok(());
    }
    set_marked(host, cell, value)
}

fn set_marked(host: &mut dyn Host, cell: &Scalar, value: Value) -> Flow<()> {
    if cell.header().has(Marks::READ_ONLY) {
        return Err(errors::read_only(host));
    }
    cell.set_position(None);
    match (magic::of_scalar(cell), cell.raw()) {
        (Some(magic), _) if magic.is_hole() => cell.remove_magic(value),
        (Some(magic), _) => return nested(|| magic.set(host, value)),
        (None, Value::Magic(_)) => return Err(not_a_scalar(host)),
        // An entry of a stash is the glob itself.
        (_, Value::Glob(glob)) if cell.header().has(Marks::WATCHED) => return globs::assign(host, &glob, &value),
        _ if cell.is(peek::global_scalar(host, &host.globals.input_separator)) => {
            return super::specials::check_input_separator(host, &value).map(|()| drop(cell.replace(value)));
        }
        _ if cell.is(peek::global_scalar(host, &host.globals.warn_switch)) => {
            cell.replace(Value::Int(super::convert::plain_truth(&value).into()));
            return Ok(());
        }
        _ => drop(cell.replace(value)),
    }
    if cell.header().has(Marks::WATCHED) {
        host.symbols.epoch.advance();
    }
    Ok(())
}

/// The cell of an aliased argument, or a new one around a plain value.
pub fn cell_of(value: &Value) -> Scalar {
    if let Value::Alias(cell) = value { cell.clone() } else { Scalar::holding(value.clone().or_undef()) }
}

pub fn is_same_reference(left: &Value, right: &Value) -> bool {
    left.referent().zip(right.referent()).is_some_and(|(left, right)| left.address() == right.address())
}
