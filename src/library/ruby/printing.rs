//! `puts` and `print`, to anything that has `write`.

use super::io::Port;
use crate::runtime::Flow;
use crate::runtime::ruby::{Outcome, Ruby, methods};
use crate::value::Value;
use crate::value::ruby::{Encoded, MethodBody, Symbol, sym};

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
    let last_line = items.is_empty().then(|| super::special_variables::last_line(ruby));
    let ending = Some(ruby.global("$\\").get()).filter(|ending| !ending.is_nil());
    let between = ruby.separators.item.get();
    for (index, item) in items.iter().chain(&last_line).enumerate() {
        if index > 0 && !between.is_nil() {
            write_item(ruby, out, &between)?;
        }
        write_item(ruby, out, item)?;
    }
    ending.map_or(Ok(()), |ending| write_item(ruby, out, &ending))
}

fn write_item(ruby: &mut Ruby, out: &Value, item: &Value) -> Flow<()> {
    ruby.displayed(item).and_then(|text| write(ruby, out, text))
}

pub(super) fn puts(ruby: &mut Ruby, out: &Value, items: &[Value]) -> Flow<()> {
    if items.is_empty() {
        return write(ruby, out, Encoded::ascii("\n"));
    }
    items.iter().try_for_each(|item| put_line(ruby, out, item))
}

fn put_line(ruby: &mut Ruby, out: &Value, item: &Value) -> Flow<()> {
    let mut text = match ruby.try_array(item)? {
        Some(array) => {
            let put_all = |ruby: &mut Ruby| array.to_vec().iter().try_for_each(|item| put_line(ruby, out, item));
            match ruby.unless_recursive(sym!("puts"), [item, Value::UNDEF], put_all)? {
                Some(()) => return Ok(()),
                None => Encoded::ascii("[...]"),
            }
        }
        None => ruby.displayed(item)?,
    };
    if text.is_empty() || text.ascii_at(text.len().saturating_sub(text.encoding().unit())) != Some(b'\n') {
        match text.encoding().unit() {
            1 => text.push_bytes(b"\n"),
            _ => text.push_bytes(Encoded::from_ascii_in(b"\n", text.encoding()).bytes()),
        }
    }
    write(ruby, out, text)
}

fn write(ruby: &mut Ruby, out: &Value, text: Encoded) -> Flow<()> {
    match out.payload::<Port>() {
        Some(port) if is_plain(ruby, out, sym!("write")) => port.write(ruby, text).map(drop),
        _ => ruby.send(out, sym!("write"), &[text.into_value()]).map(drop),
    }
}
