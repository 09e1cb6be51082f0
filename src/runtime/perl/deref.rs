//! From a direct value to the thing that it refers to: by reference, by overloading, by glob or by name.

use super::errors::{self, fail};
use super::{convert, globs, overload, scalars, symbols, warnings};
use crate::runtime::{Flow, Hints, Host, Referent, Want, current_package};
use crate::value::{Array, Code, Definition, Glob, Hash, Label, Marks, Scalar, Str, Value};

impl Referent {
    fn article_and_name(self) -> &'static str {
        match self {
            Referent::Scalar => "a SCALAR",
            Referent::Array => "an ARRAY",
            Referent::Hash => "a HASH",
            Referent::Code => "a subroutine",
            Referent::Glob => "a symbol",
        }
    }

    fn operator(self) -> &'static str {
        match self {
            Referent::Scalar => "${}",
            Referent::Array => "@{}",
            Referent::Hash => "%{}",
            Referent::Code => "&{}",
            Referent::Glob => "*{}",
        }
    }

    /// A reference to a new, empty thing of this kind.
    pub fn create(self) -> Value {
        match self {
            Referent::Scalar => Value::ScalarRef(Scalar::default()),
            Referent::Array => Array::default().into(),
            Referent::Hash => Hash::default().into(),
            Referent::Glob => Value::GlobRef(Glob::named("main".into(), "$fh".into())),
            Referent::Code => Value::Undef,
        }
    }
}

/// A reference after any overloading, or the glob that a glob or a name stands for.
fn resolve(host: &mut dyn Host, value: &Value, referent: Referent) -> Flow<Value> {
    let mut value = value.clone();
    while let Some(result) = overload::dereference(host, referent.operator(), &value)? {
        if !result.is_reference() {
            fail!(host, "Overloaded dereference did not return a reference");
        }
        if scalars::is_same_reference(&std::mem::replace(&mut value, result), &value) {
            break;
        }
    }
    let glob = match value {
        _ if value.is_reference() => return Ok(value),
        Value::Glob(glob) => glob,
        Value::Undef => fail!(host, "Can't use an undefined value as {} reference", referent.article_and_name()),
        _ if host.site().has(Hints::STRICT_REFS) => {
            let name = convert::plain_text(&value);
            let start: Str = name.characters().take(32).collect();
            let more = if start.len() < name.len() { "..." } else { "" };
            fail!(
                host,
                "Can't use string (\"{start}\"{more}) as {} ref while \"strict refs\" in use",
                referent.article_and_name()
            )
        }
        _ => by_name(host, &value),
    };
    if referent == Referent::Array && glob.name == *"_" {
        host.expose_arguments();
    }
    Ok(Value::Glob(glob))
}

/// Makes `CORE::lc` and its like exist as subs, when a program first names one.
pub fn define_core_sub(host: &mut dyn Host, name: &Str) {
    let Some(function) = name.bytes().strip_prefix(b"CORE::").filter(|rest| !rest.contains(&b':')) else { return };
    let main = host.symbols.main.clone();
    if host.symbols.find_glob(name, &main).is_none() && host.require(&"CORE/Subs.pm".into()).is_ok() {
        // A word that is not a function leaves the sub undefined, which calling it reports.
        _ = super::methods::call(host, &"CORE::Subs".into(), "define", &[function.into()], Want::Void);
    }
}

fn by_name(host: &mut dyn Host, name: &Value) -> Glob {
    let (name, package) = (convert::plain_text(name), current_package(host));
    define_core_sub(host, &name);
    let has_glob_sigil = name.len() > 1 && name.bytes()[0] == b'*';
    host.symbols.computed_glob(&if has_glob_sigil { name.slice(1..name.len()) } else { name }, &package)
}

/// Whether `value` is the name of a glob that does not exist, and that `defined` should not create.
pub fn names_no_glob(host: &mut dyn Host, value: &Value) -> bool {
    let (Value::Str(name), package) = (value, current_package(host)) else { return false };
    let is_special =
        symbols::is_always_global(name.bytes()) && !name.bytes().last().is_some_and(u8::is_ascii_alphabetic);
    !is_special && name.bytes().first() > Some(&b'*') && host.symbols.find_glob(name, &package).is_none()
}

/// As [`names_no_glob`], where `strict refs` would refuse the name first.
pub fn names_nothing(host: &mut dyn Host, value: &Value) -> bool {
    !host.site().has(Hints::STRICT_REFS) && names_no_glob(host, value)
}

/// Whether reading through `value` should give nothing, which it does for `undef` outside `strict refs`.
pub fn is_absent(host: &mut dyn Host, value: &Value) -> Flow<bool> {
    let is_absent = !value.is_defined() && !host.site().has(Hints::STRICT_REFS);
    if is_absent {
        warnings::undefined(host)?;
    }
    Ok(is_absent)
}

#[inline]
pub fn scalar(host: &mut dyn Host, value: &Value) -> Flow<Scalar> {
    match value {
        Value::ScalarRef(cell) if !overload::may_redirect(cell.header()) => Ok(cell.clone()),
        _ => other_scalar(host, value),
    }
}

fn other_scalar(host: &mut dyn Host, value: &Value) -> Flow<Scalar> {
    match resolve(host, value, Referent::Scalar)? {
        Value::ScalarRef(cell) => Ok(cell),
        Value::Glob(glob) => Ok(glob.scalar()),
        Value::GlobRef(glob) => {
            let cell = Scalar::holding(Value::Glob(glob));
            cell.header().mark(Marks::WATCHED);
            Ok(cell)
        }
        _ => fail!(host, "Not a SCALAR reference"),
    }
}

#[inline]
pub fn array(host: &mut dyn Host, value: &Value) -> Flow<Array> {
    match value {
        Value::ArrayRef(array) if !overload::may_redirect(array.header()) => Ok(array.clone()),
        Value::Glob(glob) => {
            if glob.name.bytes() == b"_" {
                host.expose_arguments();
            }
            Ok(glob.array())
        }
        _ => match resolve(host, value, Referent::Array)? {
            Value::ArrayRef(array) => Ok(array),
            Value::Glob(glob) | Value::GlobRef(glob) => Ok(glob.array()),
            _ => fail!(host, "Not an ARRAY reference"),
        },
    }
}

#[inline]
pub fn hash(host: &mut dyn Host, value: &Value) -> Flow<Hash> {
    match value {
        Value::HashRef(hash) if !overload::may_redirect(hash.header()) => Ok(hash.clone()),
        Value::Glob(glob) => Ok(glob.hash()),
        _ => match resolve(host, value, Referent::Hash)? {
            Value::HashRef(hash) => Ok(hash),
            Value::Glob(glob) => Ok(glob.hash()),
            _ => fail!(host, "Not a HASH reference"),
        },
    }
}

pub fn glob(host: &mut dyn Host, value: &Value) -> Flow<Glob> {
    match value {
        Value::Glob(glob) => return Ok(glob.clone()),
        Value::GlobRef(glob) if !overload::may_redirect(glob.header()) => return Ok(glob.clone()),
        _ => {}
    }
    let resolved = resolve(host, value, Referent::Glob)?;
    if let Some(io) = super::io::file_in(&resolved) {
        let glob = Glob::named("main".into(), "$__ANONIO__".into());
        glob.slots().io.replace(Some(io));
        return Ok(glob);
    }
    globs::held_by(&resolved).ok_or_else(|| errors::error(host, "Not a GLOB reference"))
}

/// As [`glob`], where a name is allowed even under `strict refs`.
pub fn glob_or_name(host: &mut dyn Host, value: &Value) -> Flow<Glob> {
    if matches!(value, Value::Str(_) | Value::Int(_) | Value::Dual(_)) {
        Ok(by_name(host, value))
    } else {
        glob(host, value)
    }
}

/// The sub to call. If the glob has none, this is a stub under its name, which `AUTOLOAD` may define.
pub fn code(host: &mut dyn Host, value: &Value) -> Flow<Code> {
    match resolve(host, value, Referent::Code)? {
        Value::CodeRef(code) => Ok(code),
        Value::GlobRef(glob) if let Some(code) = glob.code() => Ok(code),
        Value::Glob(glob) => Ok(glob
            .code()
            .unwrap_or_else(|| Code::with(Label::new(glob.package.clone(), glob.name.clone()), Definition::Declared))),
        _ => fail!(host, "Not a CODE reference"),
    }
}

/// The sub that `\&{...}` refers to. A name is allowed under `strict refs`, and declares the sub.
pub fn declared_code(host: &mut dyn Host, value: &Value) -> Flow<Code> {
    if value.is_reference() && !matches!(value, Value::GlobRef(_)) || !value.is_defined() {
        return code(host, value);
    }
    let glob = glob_or_name(host, value)?;
    Ok(host.symbols.declare(&glob))
}

/// The sub that a reference, a glob or a name stands for, if one exists. Nothing is created.
pub fn existing_code(host: &mut dyn Host, value: &Value) -> Option<Code> {
    match value {
        Value::CodeRef(code) => Some(code.clone()),
        Value::Str(name) => {
            define_core_sub(host, name);
            let package = current_package(host);
            host.symbols.find_glob(name, &package)?.code()
        }
        _ => globs::held_by(value)?.code(),
    }
}

/// The defined sub that an element of `%SIG` stands for.
pub fn handler(host: &mut dyn Host, value: &Value) -> Option<Code> {
    existing_code(host, value).filter(Code::is_defined)
}
