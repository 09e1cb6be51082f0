//! The calls that `ENV` and `Errno` are built on, and where the running code is.

use super::exceptions;
use crate::runtime::process;
use crate::runtime::ruby::characters::utf8;
use crate::runtime::ruby::methods;
use crate::value::ruby::{Encoded, Symbol};
use crate::value::{Str, Value};

methods! { SUPPORT = |ruby, support: &Value, call|
    "environment" () => process::environment(ruby.host.perl())?
        .iter()
        .map(|(name, value)| (utf8(name.bytes()), utf8(value.bytes())))
        .collect::<Vec<_>>();
    "variable" (name: Str) => process::variable(ruby.host.perl(), name.bytes())?.map(|value| utf8(value.bytes()));
    "set_variable" (name: Str, value: Option<Str>) => {
        process::set_environment_variable(ruby.host.perl(), name.bytes(), value.as_ref().map(Str::bytes))?
    };
    // The variables that Marshal writes for a time, whose names have no `@`.
    "put_variable" (object: &Value, name: Symbol, value: &Value) => {
        ruby.holder_of(object).inspect(|holder| holder.put_field(name, value.clone()));
    };
    "variable_of" (object: &Value, name: Symbol) => object.holder().and_then(|holder| holder.field(name));
    // Text from the system, in the default internal encoding if there is one and it fits.
    "from_outside" (text: Encoded) => match ruby.encodings.internal.get() {
        Some(internal) => super::io::modes::convert(ruby, text.clone(), internal, Value::UNDEF).unwrap_or(text),
        None => text,
    };
    "path" (name: super::paths::Name) => name.0;
    "error_names" () => process::error_names().collect::<Vec<_>>();
    "error_message" (number: i64) => process::error_message(number as i32);
    "backtrace" () => exceptions::lines(&ruby.host.backtrace(usize::MAX));
}
