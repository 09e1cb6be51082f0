//! `Array#pack` and `String#unpack`, whose templates are nearly those of Perl's `pack`, and run on it.

use crate::runtime::ruby::{Error, Outcome, Ruby, characters, methods};
use crate::runtime::{Flow, Unwind, Want, process};
use crate::value::{Array, Str, Value};

methods! { SUPPORT = |ruby, support: &Value, call|
    "pack" (template: Str, items: Array) => {
        let mut arguments = vec![translated(&template)];
        for item in items.to_vec() {
            arguments.push(for_pack(ruby, &item)?);
        }
        let packed = process::pack(ruby.host.perl(), &arguments).map_err(|unwind| reraised(ruby, unwind))?;
        match packed {
            Value::Str(text) if template.bytes().starts_with(b"U") => {
                characters::utf8(text.widened().bytes()).into_value()
            }
            bytes => for_ruby(&bytes),
        }
    };
    "unpack" (template: Str, text: Str) => {
        let text =
            Str::from_storage(text.bytes(), template.bytes().starts_with(b"U") && str::from_utf8(text.bytes()).is_ok());
        let items = process::unpack(ruby.host.perl(), &[translated(&template), text.into()], Want::List);
        items.map_err(|unwind| reraised(ruby, unwind))?.iter().map(for_ruby).collect::<Vec<_>>()
    };
    "encode_base64" (bytes: Str) => base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes.bytes());
    "decode_base64" (text: Str) => {
        let digits: Vec<u8> =
            text.bytes().iter().copied().filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
        let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD_NO_PAD, digits);
        Str::from_bytes(&bytes.map_err(|_| ruby.error(Error::Argument, "invalid base64"))?)
    };
}

fn translated(template: &Str) -> Value {
    let letters = [("E", "d<"), ("G", "d>"), ("e", "f<"), ("g", "f>"), ("D", "d"), ("F", "f"), ("_", "!")];
    letters
        .iter()
        .fold(String::from_utf8_lossy(template.bytes()).into_owned(), |template, (from, to)| template.replace(from, to))
        .into()
}

fn for_pack(ruby: &mut Ruby, item: &Value) -> Flow<Value> {
    Ok(match item {
        Value::Int(_) | Value::Float(_) => item.clone(),
        Value::Big(number) => u64::try_from(&**number & num_bigint::BigInt::from(u64::MAX)).unwrap_or(0).into(),
        _ => ruby.string(item)?.bytes().into(),
    })
}

fn for_ruby(item: &Value) -> Value {
    match item {
        Value::Str(bytes) => bytes.clone().into_value(),
        Value::Unsigned(number) => num_bigint::BigInt::from(*number).into(),
        _ => item.clone(),
    }
}

fn reraised(ruby: &mut Ruby, unwind: Unwind) -> Unwind {
    match unwind.into_exception() {
        Ok(Value::Str(message)) => ruby.error(Error::Argument, message.to_string().split(" at ").next()),
        Ok(_) => ruby.error(Error::Argument, "invalid template"),
        Err(unwind) => unwind,
    }
}
