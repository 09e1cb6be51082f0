//! `puts` and `print`, to anything that has `write`.

use super::ports::Port;
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, characters, methods};
use crate::value::ruby::{MethodBody, Symbol, sym};
use crate::value::{Str, Value};

methods! { FUNCTIONS = |ruby, caller: &Value, call|
    "puts" (items: &[Value]) => match ruby.global("$stdout").get() {
        out if out.is_same(caller) || is_plain(ruby, &out, sym!("puts")) => puts(ruby, &out, items)?.into_value(),
        out => ruby.send(&out, sym!("puts"), items)?,
    };
    "print" (items: &[Value]) => print(ruby, &ruby.global("$stdout").get(), items)?;
}

methods! { SUPPORT = |ruby, support: &Value, call|
    "puts" (out: &Value, items: &[Value]) => puts(ruby, out, items)?;
    "print" (out: &Value, items: &[Value]) => print(ruby, out, items)?;
}

/// Whether `out` is an `IO` whose method `name` is still the built-in one.
fn is_plain(ruby: &Ruby, out: &Value, name: Symbol) -> bool {
    let method = ruby.class_of(out).find_method(name);
    method.is_some_and(|method| method.owner == ruby.core.io && matches!(method.body, MethodBody::Native(_)))
}

pub(super) fn print(ruby: &mut Ruby, out: &Value, items: &[Value]) -> Flow<()> {
    let last_line = items.is_empty().then(|| ruby.global("$_").get());
    let ending = Some(ruby.global("$\\").get()).filter(|ending| !ending.is_nil());
    items
        .iter()
        .chain(&last_line)
        .chain(&ending)
        .try_for_each(|item| ruby.text_of(item).and_then(|text| write(ruby, out, text)))
}

pub(super) fn puts(ruby: &mut Ruby, out: &Value, items: &[Value]) -> Flow<()> {
    if items.is_empty() {
        return write(ruby, out, characters::utf8("\n"));
    }
    items.iter().try_for_each(|item| put_line(ruby, out, item))
}

fn put_line(ruby: &mut Ruby, out: &Value, item: &Value) -> Flow<()> {
    let mut text = match ruby.try_array(item)? {
        Some(array) => {
            match ruby.unless_recursive(sym!("puts"), [item, Value::UNDEF], |ruby| puts(ruby, out, &array.to_vec()))? {
                Some(()) => return Ok(()),
                None => characters::utf8("[...]"),
            }
        }
        None => ruby.text_of(item)?,
    };
    if !text.bytes().ends_with(b"\n") {
        text.push_storage(b"\n");
    }
    write(ruby, out, text)
}

fn write(ruby: &mut Ruby, out: &Value, text: Str) -> Flow<()> {
    match out.payload::<Port>().filter(|_| is_plain(ruby, out, sym!("write"))) {
        Some(port) => port.write(ruby, text.bytes()),
        None => ruby.send(out, sym!("write"), &[text.into_value()]).map(drop),
    }
}
