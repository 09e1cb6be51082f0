//! `JSON`: Ruby's values to and from the text that `runtime/json` reads and writes.

mod generator;
mod parser;

use crate::runtime::ruby::methods;
use crate::value::Value;
use crate::value::ruby::{Encoded, Map};

methods! { JSON = |ruby, json: &Value, call|
    "__parse" (text: Encoded, options: Map) => parser::parse(ruby, text, &options)?;
    // Asks a value for its `to_json`, unless that is the built-in one.
    "__generate" (value: &Value, state: &Value) => generator::generate(ruby, value, state, generator::Entry::Dispatch)?;
    // The built-in `to_json`.
    "__to_json" (value: &Value, state: &Value) => generator::generate(ruby, value, state, generator::Entry::Plain)?;
}
