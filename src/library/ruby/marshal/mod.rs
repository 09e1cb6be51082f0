//! `Marshal`, in CRuby's format 4.8.
//!
//! Each value is a tag and its content. Objects and symbols are numbered in the order in which they first appear, and
//! are written as that number when they appear again.

mod reader;
mod source;
mod writer;

use self::source::Source;
use crate::optree::descend;
use crate::runtime::ruby::{Outcome, Ruby, keywords, methods, raise};
use crate::runtime::{Flow, limits};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Module, sym};

const VERSION: [u8; 2] = [4, 8];

/// The built-in classes whose objects have state that cannot be written.
const OPAQUE: &[&str] = &[
    "Proc",
    "Method",
    "UnboundMethod",
    "Binding",
    "Enumerator",
    "Fiber",
    "Thread",
    "Thread::Mutex",
    "Monitor",
    "Dir",
    "File::Stat",
    "StringScanner",
    "Digest::Base",
    "Zlib::ZStream",
    "Encoding::Converter",
    "ObjectSpace::WeakMap",
];

mod tag {
    pub const NIL: u8 = b'0';
    pub const TRUE: u8 = b'T';
    pub const FALSE: u8 = b'F';
    pub const FIXNUM: u8 = b'i';
    pub const BIGNUM: u8 = b'l';
    pub const FLOAT: u8 = b'f';
    pub const STRING: u8 = b'"';
    pub const REGEXP: u8 = b'/';
    pub const SYMBOL: u8 = b':';
    pub const SYMBOL_LINK: u8 = b';';
    pub const LINK: u8 = b'@';
    pub const ARRAY: u8 = b'[';
    pub const HASH: u8 = b'{';
    pub const HASH_WITH_DEFAULT: u8 = b'}';
    pub const STRUCT: u8 = b'S';
    pub const OBJECT: u8 = b'o';
    pub const CLASS: u8 = b'c';
    pub const MODULE: u8 = b'm';
    pub const CLASS_OR_MODULE: u8 = b'M';
    /// What `_dump` gave.
    pub const USER_DEFINED: u8 = b'u';
    /// What `marshal_dump` gave.
    pub const USER_MARSHAL: u8 = b'U';
    /// What `_dump_data` gave.
    pub const DATA: u8 = b'd';
    /// The three prefixes: the object has instance variables after it, is extended, or is of a subclass.
    pub const VARIABLES: u8 = b'I';
    pub const EXTENDED: u8 = b'e';
    pub const USER_CLASS: u8 = b'C';
}

methods! { MARSHAL = |ruby, module: &Value, call|
    "dump" (value: &Value, second: Option<&Value>, third: Option<&Value>) => match (second, third) {
        (None, _) => dump(ruby, value, Value::UNDEF)?,
        (Some(limit @ Value::Int(_)), None) => dump(ruby, value, limit)?,
        (Some(out), limit) => {
            prepare_stream(ruby, out, &["write"])?;
            let bytes = dump(ruby, value, limit.unwrap_or(Value::UNDEF))?;
            ruby.send(out, sym!("write"), &[bytes]).map(|_| out.clone())?
        }
    };
    "load restore" (input: &Value, rest: &[Value]) => {
        let visitor = keywords::admit(ruby, call, 2, &["freeze"])?.get(1).cloned().unwrap_or_default();
        let source = match ruby.try_convert(input, ruby.core.string, sym!("to_str"))? {
            Some(text) => Source::Text { bytes: ruby.string(&text)?, position: 0 },
            None => prepare_stream(ruby, input, &["getbyte", "read"]).map(|()| Source::Stream(input.clone()))?,
        };
        let results = if call.asks("freeze") { reader::Results::Frozen } else { reader::Results::Mutable };
        reader::load(ruby, source, visitor, results)?
    };
}

fn dump(ruby: &mut Ruby, value: &Value, limit: &Value) -> Flow<Value> {
    let limit = if limit.is_nil() { -1 } else { ruby.integer(limit)? };
    Ok(Encoded::new(writer::dump(ruby, value, limit)?, Encoding::BINARY).into_value())
}

fn prepare_stream(ruby: &mut Ruby, stream: &Value, needed: &[&str]) -> Flow<()> {
    for name in needed {
        if !ruby.has_method(stream, crate::value::ruby::Symbol::new(name))? {
            raise!(ruby, Type, "instance of IO needed");
        }
    }
    ruby.try_send(stream, sym!("binmode"), &[]).map(drop)
}

/// Runs the work on data that is nested `depth` deep, which may be as deep as calls may.
#[inline]
fn nested<R>(ruby: &mut Ruby, depth: usize, work: impl FnOnce(&mut Ruby) -> Flow<R>) -> Flow<R> {
    if depth > limits::RUBY_CALL_DEPTH {
        raise!(ruby, Stack, "stack level too deep");
    }
    descend(|| work(ruby))
}

/// Asks by name, so that no class is loaded only to be asked about.
fn descends_from(class: Module, names: &[&str]) -> bool {
    class.lineage().any(|class| class.name.borrow().as_deref().is_some_and(|name| names.contains(&name)))
}
