//! `utf8::` and `bytes::`, which show and change how a string is stored.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::functions::strings;
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host, Native, ScalarFunction, Want};
use crate::value::{DualPart, Marks, Position, Scalar, Str, Value, utf8};

pub static UTF8: &[Native] = &[
    Native::scalar("is_utf8", 1, |_, given| Ok(is_wide(&given[0]).into())),
    Native::scalar("valid", 1, |host, given| {
        convert::text(host, &given[0]).map(|text| (!text.is_wide() || utf8::is_well_formed(text.bytes())).into())
    }),
    Native::aliasing("upgrade", 1, upgrade),
    Native::aliasing("downgrade", 1, downgrade),
    Native::aliasing("encode", 1, encode),
    Native::aliasing("decode", 1, decode),
    Native::scalar("native_to_unicode", 1, |host, given| convert::integer(host, &given[0]).map(Value::from)),
    Native::scalar("unicode_to_native", 1, |host, given| convert::integer(host, &given[0]).map(Value::from)),
];

pub static BYTES: &[Native] = &[
    Native::scalar("length", 1, |host, given| on_bytes(host, given, 1, strings::length)).prototyped("_"),
    Native::scalar("ord", 1, |host, given| on_bytes(host, given, 1, strings::ord)).prototyped("_"),
    Native::scalar("index", 2, |host, given| on_bytes(host, given, 2, strings::index)).prototyped("$$;$"),
    Native::scalar("rindex", 2, |host, given| on_bytes(host, given, 2, strings::rindex)).prototyped("$$;$"),
    Native::aliasing("substr", 2, substr).prototyped("$$;$$"),
    Native::scalar("chr", 1, |host, given| Ok([convert::number(host, &given[0])?.bits() as u8][..].into()))
        .prototyped("_"),
];

pub fn is_wide(value: &Value) -> bool {
    !value.is_reference() && convert::plain_text(value).is_wide()
}

/// Calls `function` with its first `count` arguments as the bytes that they are stored in.
fn on_bytes(host: &mut dyn Host, arguments: &[Value], count: usize, function: ScalarFunction) -> Flow<Value> {
    let mut arguments = arguments.to_vec();
    for argument in arguments[..count].iter_mut().filter(|argument| argument.is_defined()) {
        *argument = convert::text(host, argument)?.bytes().into();
    }
    function(host, &arguments)
}

fn substr(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (cell, mut arguments) = (scalars::cell_of(&arguments[0]), arguments.to_vec());
    scalars::fetch_all(host, &mut arguments)?;
    if let [string, _, _, replacement] = &mut arguments[..] {
        let bytes = convert::text(host, string)?.bytes().into();
        scalars::set(host, &cell, bytes)?;
        (*string, *replacement) = (Value::ScalarRef(cell), convert::text(host, replacement)?.bytes().into());
        return Ok(vec![strings::substr(host, &arguments)?]);
    }
    Ok(vec![on_bytes(host, &arguments, 1, strings::substr)?])
}

/// Gives a variable the same characters in other storage, which even a constant allows. `pos` stays where it was.
fn restore(host: &mut dyn Host, cell: &Scalar, old: &Value, text: Str) -> Flow<()> {
    if matches!(old, Value::Pattern(_)) {
        return Ok(());
    }
    let before = convert::plain_text(old);
    let position = cell.position().map(|position| {
        let characters = host.offsets.character_offset(&before, position.offset);
        Position { offset: host.offsets.byte_offset(&text, characters), ..position }
    });
    let new = match old {
        Value::Dual(dual) if let DualPart::Number(number) = &dual.other => Value::dual(number.clone(), text),
        _ => text.into(),
    };
    if !cell.header().has(Marks::READ_ONLY | Marks::MAGIC) {
        scalars::set(host, cell, new)?;
    } else if !cell.header().has(Marks::MAGIC) && matches!(old, Value::Str(_)) {
        cell.replace(new);
    }
    cell.set_position(position);
    Ok(())
}

fn variable(host: &mut dyn Host, arguments: &[Value]) -> Flow<(Scalar, Value)> {
    let cell = scalars::cell_of(&arguments[0]);
    scalars::get(host, &cell).map(|value| (cell, value))
}

fn upgrade(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (cell, value) = variable(host, arguments)?;
    if !value.is_defined() {
        return Ok(vec![0.into()]);
    }
    let wide = convert::text(host, &value)?.widened();
    let length = wide.len();
    restore(host, &cell, &value, wide).map(|()| vec![length.into()])
}

fn downgrade(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (cell, value) = variable(host, arguments)?;
    if is_wide(&value) {
        match convert::plain_text(&value).narrowed() {
            Some(narrow) => restore(host, &cell, &value, narrow)?,
            None if convert::truth(host, arguments.get(1).unwrap_or(Value::UNDEF))? => return Ok(vec![Value::False]),
            None => fail!(host, "Wide character in subroutine entry"),
        }
    }
    Ok(vec![Value::True])
}

fn encode(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (cell, value) = variable(host, arguments)?;
    let text = convert::text(host, &value)?;
    let bytes = if !text.is_wide() && text.bytes().is_ascii() { text } else { Str::from_bytes(&text.encoded()) };
    scalars::set(host, &cell, bytes.into()).map(|()| Vec::new())
}

fn decode(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (cell, value) = variable(host, arguments)?;
    let Some(mut text) = convert::text(host, &value)?.narrowed() else { return Ok(vec![Value::False]) };
    let is_valid = utf8::is_well_formed(text.bytes());
    if is_valid && !text.bytes().is_ascii() {
        text.set_wide(true);
    }
    scalars::set(host, &cell, text.into()).map(|()| vec![is_valid.into()])
}
