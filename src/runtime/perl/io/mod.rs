//! Files and handles.

use std::io::Write;

use super::convert;
use super::symbols::Symbols;
use crate::runtime::{Flow, Host};
use crate::value::{Class, Glob, Opaque, Str, Value};

pub struct State {
    output: std::io::BufWriter<std::io::Stdout>,
}

impl State {
    pub fn new(_: &mut Symbols) -> State {
        State { output: std::io::BufWriter::new(std::io::stdout()) }
    }
}

/// `, <FH> line 5`, for messages.
pub fn input_position(_: &dyn Host) -> String {
    String::new()
}

pub fn write_error(host: &mut dyn Host, text: &Str) -> Flow<()> {
    flush_all(host);
    _ = std::io::stderr().write_all(text.bytes());
    Ok(())
}

pub fn flush_all(host: &mut dyn Host) {
    _ = host.io.output.flush();
}

pub fn print(host: &mut dyn Host, _handle: Option<&Value>, items: &[Value], end: &str) -> Flow<Value> {
    let mut text = convert::join(host, &Str::default(), items)?;
    text.push_str(end);
    Ok(host.io.output.write_all(text.narrowed().unwrap_or(text).bytes()).is_ok().into())
}

/// Makes `glob` read the text after `__DATA__`, which starts at `offset` in `source`.
pub fn open_data(_: &mut dyn Host, _glob: &Glob, _source: &Str, _offset: usize) {}

pub fn set_tie(_: &mut dyn Host, _: &Glob, _: Option<Value>) {}

pub fn tie_of(_: &Glob) -> Option<Value> {
    None
}

pub fn class_of_handle(host: &mut dyn Host, io: &Opaque) -> Class {
    io.header().class().unwrap_or_else(|| host.symbols.class(&"IO::File".into()))
}

pub fn install_variables(_: &Glob) {}
