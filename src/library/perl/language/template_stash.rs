//! The C half of `Template::Stash::XS`, which looks up the variables of a template.
//!
//! A field of a hash, a sub in one and a method are handled here. Any other step of a path goes to the Perl half.

use crate::runtime::perl::{arrays, convert, errors, hashes, methods, scalars};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Code, Hash, Str, Value};

pub static STASH: &[Native] = &[Native::scalar("get", 2, get), Native::scalar("set", 3, set)];

/// The name of a variable, unless it may be private or is a path.
fn public_name(item: &Value) -> Option<&Str> {
    let Value::Str(name) = item else { return None };
    (!name.bytes().starts_with(b"_") && !name.bytes().contains(&b'.')).then_some(name)
}

/// The fields that a name in `root` stands for: those of the stash, or of a hash that is no object.
fn fields<'a>(stash: &Value, root: &'a Value) -> Option<&'a Hash> {
    let Value::HashRef(hash) = root else { return None };
    (!hash.header().is_blessed() || scalars::is_same_reference(stash, root)).then_some(hash)
}

/// `$stash->get(NAME, ARGUMENTS)`, or `$stash->get([NAME, ARGUMENTS, ...])`
fn get(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (stash, path, given) = (&arguments[0], &arguments[1], arguments.get(2).unwrap_or(Value::UNDEF));
    let found = match path {
        Value::ArrayRef(steps) => {
            let mut root = stash.clone();
            for step in arrays::values(host, steps)?.chunks(2) {
                if root.is_defined() {
                    root = member(host, stash, &root, &step[0], step.get(1).unwrap_or(Value::UNDEF))?;
                }
            }
            root
        }
        _ if public_name(path).is_some() => member(host, stash, stash, path, given)?,
        _ => return methods::call_scalar(host, stash, "Template::Stash::get", &arguments[1..]),
    };
    if found.is_defined() {
        Ok(found)
    } else {
        methods::call_scalar(host, stash, "undefined", &[path.clone(), given.clone()])
    }
}

/// `root.item(given)`
fn member(host: &mut dyn Host, stash: &Value, root: &Value, item: &Value, given: &Value) -> Flow<Value> {
    match (public_name(item), fields(stash, root)) {
        (Some(_), Some(hash)) => match hashes::fetch(host, hash, item)? {
            Value::CodeRef(code) if !code.header().is_blessed() => return call(host, &code, None, given),
            Value::Undef => {}
            value => return Ok(value),
        },
        (Some(name), None) if let Some(method) = method_of(host, stash, root, name)? => {
            return call(host, &method, Some(root), given);
        }
        _ => {}
    }
    methods::call_scalar(host, stash, "_dotop", &[root.clone(), item.clone(), given.clone()])
}

/// The method of an object that is not itself a stash.
fn method_of(host: &mut dyn Host, stash: &Value, object: &Value, name: &Str) -> Flow<Option<Code>> {
    let (Some(class), Some(stash_class)) = (object.class(), stash.class()) else { return Ok(None) };
    if methods::is_subclass(host, &class, &stash_class.name)? {
        return Ok(None);
    }
    Ok(methods::find(host, &class, name).filter(Code::is_defined))
}

/// Several results become an array, and `(undef, ERROR)` an exception.
fn call(host: &mut dyn Host, code: &Code, invocant: Option<&Value>, given: &Value) -> Flow<Value> {
    let mut arguments = Vec::from_iter(invocant.cloned());
    if let Value::ArrayRef(given) = given {
        arguments.extend(arrays::aliases(host, given)?);
    }
    let results = host.call(code, &arguments, Want::List)?;
    match &results[..] {
        [Value::Undef, error, ..] if error.is_reference() => Err(errors::throw(host, error.clone())),
        [Value::Undef, error, ..] if error.is_defined() => {
            let message = convert::text(host, error)?;
            let message = errors::located(host, message);
            Err(errors::throw(host, message))
        }
        [] | [Value::Undef, ..] => Ok(Value::Undef),
        [only] => Ok(only.clone()),
        _ => Ok(crate::value::Array::holding(results).into()),
    }
}

/// `$stash->set(NAME, VALUE, IS_DEFAULT)`
fn set(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    match arguments {
        [Value::HashRef(stash), name, value] if public_name(name).is_some() => {
            hashes::store(host, stash, name, value.clone())?;
            Ok(if value.is_defined() { value.clone() } else { "".into() })
        }
        _ => methods::call_scalar(host, &arguments[0], "Template::Stash::set", &arguments[1..]),
    }
}
