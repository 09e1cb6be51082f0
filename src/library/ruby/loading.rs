//! Loading code: the library's own files, and the program's.

use super::{records, sets};
use crate::runtime::ruby::{Origin, Outcome, Script, State, characters, methods};
use crate::value::ruby::{Module, Symbol};
use crate::value::{Str, Value};

/// Each file of `loaded/`, and the constants that load it. One with none waits to be required.
macro_rules! features {
    ($($name:literal: $constants:literal,)*) => {
        &[$(($name, $constants, include_str!(concat!("loaded/", $name, ".rb")))),*]
    };
}

const FEATURES: &[(&str, &str, &str)] = features! {
    "argf": "ARGF",
    "data": "Data",
    "dir": "Dir",
    "encoding": "Encoding",
    "enumerator": "Enumerator",
    "env": "ENV",
    "errno": "Errno",
    "file": "File",
    "lazy": "",
    "method": "Method",
    "pp": "PP",
    "process": "Process GC",
    "rational": "Rational",
    "complex": "Complex",
    "set": "Set",
    "signal": "Signal",
    "stringio": "",
    "struct": "Struct",
    "time": "Time",
    "top": "TOPLEVEL_BINDING RUBY_DESCRIPTION",
    "marshal": "Marshal",
    "benchmark": "",
    "forwardable": "",
    "json": "",
    "ostruct": "",
    "singleton": "",
    "strscan": "",
    "tempfile": "",
    "tmpdir": "",
};

pub fn define_autoloads(state: &State) {
    for (feature, constants, _) in FEATURES {
        let entry = |name| ((state.core.object, Symbol::new(name)), format!("perlite/{feature}").into_value());
        state.autoloads.borrow_mut().extend(constants.split_whitespace().map(entry));
    }
}

methods! { SUPPORT = |ruby, support: &Value, call|
    // Gives false if the library has no such file.
    "load_built_in" (feature: Str) => {
        let found = FEATURES.iter().find(|(name, ..)| name.as_bytes() == feature.bytes());
        let Some((_, constants, text)) = found else { return Ok(false.into()) };
        for name in constants.split_whitespace() {
            ruby.autoloads.borrow_mut().remove(&(ruby.core.object, Symbol::new(name)));
        }
        let script =
            Script { text: characters::utf8(text), file: "<internal>".into(), line: 1, origin: Origin::BuiltIn };
        ruby.host.evaluate(script, None).map(|_| true)?
    };
    // Gives a class that has just been opened its native methods.
    "adopt" (class: Module) => {
        let singleton = ruby.singleton_class(&class.into())?;
        let tables = match ruby.module_name(class).as_str() {
            "Set" => vec![(class, sets::SET)],
            "Struct" => vec![(class, records::RECORD), (class, records::STRUCT)],
            _ => vec![(class, records::RECORD), (singleton, records::DATA_CLASS)],
        };
        tables.into_iter().for_each(|(module, table)| super::define_methods(ruby, module, table))
    };
    "run_file" (text: Str, file: Str) => {
        let text = crate::runtime::sources::text_of_file(text.bytes());
        ruby.host.evaluate(Script { text, file, line: 1, origin: Origin::File }, None)?
    };
}
