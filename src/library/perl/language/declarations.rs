//! Pragmas that fill in a package: `constant`, `vars`, `subs` and `parent`.

use super::warnings::warn_user;
use super::{exporter, texts};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{arrays, convert, globs, hashes, methods, symbols};
use crate::runtime::{Flow, Host, Native, current_package};
use crate::value::{Array, Code, Definition, Label, Str, Value};

pub static CONSTANT: &[Native] = &[Native::scalar("import", 1, constant)];
pub static VARS: &[Native] = &[Native::scalar("import", 1, vars)];
pub static SUBS: &[Native] = &[Native::scalar("import", 1, subs)];
pub static PARENT: &[Native] = &[Native::scalar("import", 1, parent)];

fn constant(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    match &arguments[1..] {
        [] => {}
        [Value::HashRef(table), ..] => {
            for pair in hashes::pairs(host, table)?.chunks(2) {
                define_constant(host, &pair[0], &pair[1..])?;
            }
        }
        [other, ..] if other.is_reference() => {
            fail!(host, "Invalid reference type '{}' not 'HASH'", convert::reference_type(other).unwrap_or_default())
        }
        [name, values @ ..] => define_constant(host, name, values)?,
    }
    Ok(Value::Undef)
}

fn check_constant_name(host: &mut dyn Host, name: &Str, package: &Str) -> Flow<()> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    match name.bytes() {
        b"BEGIN" | b"UNITCHECK" => {
            fail!(host, "Constant name '{name}' is a Perl keyword")
        }
        b"DESTROY" | b"AUTOLOAD" | b"CHECK" | b"INIT" | b"END" => {
            warn_user(host, "constant", format!("Constant name '{name}' is a Perl keyword"))
        }
        [b'_', b'_', ..] => fail!(host, "Constant name '{name}' begins with '__'"),
        b"" | b"0" | b"1" => fail!(host, "Constant name '{name}' looks like boolean value"),
        bytes if bytes[0].is_ascii_digit() || !bytes.iter().all(is_word) => {
            fail!(host, "Constant name '{name}' is invalid")
        }
        bytes if symbols::is_always_global(bytes) && *package != *"main" => {
            fail!(host, "Constant name '{name}' is forced into main::")
        }
        bytes if symbols::is_always_global(bytes) => {
            warn_user(host, "constant", format!("Constant name '{name}' is forced into package main::"))
        }
        _ => Ok(()),
    }
}

fn define_constant(host: &mut dyn Host, name: &Value, values: &[Value]) -> Flow<()> {
    if !name.is_defined() {
        fail!(host, "Can't use undef as constant name");
    }
    let (qualifier, name) = symbols::split_name(&convert::text(host, name)?);
    let class = match qualifier {
        Some(package) => host.symbols.class(&package),
        None => current_package(host),
    };
    check_constant_name(host, &name, &class.name)?;
    let glob = host.symbols.entry(&class, &name);
    let definition = match values {
        [value] => Definition::Constant(value.clone()),
        _ => Definition::ConstantList(Array::holding(values.to_vec())),
    };
    let code =
        Code::with(Label { prototype: Some(Str::default()), ..Label::new(class.name.clone(), name) }, definition);
    match glob.code() {
        Some(declared) if !declared.is_defined() && declared.label().package == class.name => {
            declared.definition.swap(&code.definition);
            declared.relabel(|label| label.prototype = Some(Str::default()));
        }
        // The pragma has no warnings of its own, so only a change of value is reported.
        Some(old) if are_equal_constants(&old, &code) => host.symbols.set_code(&glob, Some(code)),
        _ => globs::assign(host, &glob, &code.into())?,
    }
    glob.mark_imported(b'&');
    host.symbols.global("constant::declared").hash().table_mut().insert(&glob.full_name(), 1.into());
    Ok(())
}

fn are_equal_constants(old: &Code, new: &Code) -> bool {
    match (&*old.definition.borrow(), &*new.definition.borrow()) {
        (Definition::Constant(old), Definition::Constant(new)) => convert::plain_text(old) == convert::plain_text(new),
        (Definition::ConstantList(_), Definition::ConstantList(_)) => true,
        _ => false,
    }
}

fn vars(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    for variable in texts(host, &arguments[1..])? {
        let Some((&sigil @ (b'$' | b'@' | b'%' | b'&' | b'*'), name)) = variable.bytes().split_first() else {
            fail!(host, "'{variable}' is not a valid variable name");
        };
        if name.len() > 1 && name.ends_with(b"]") || name.ends_with(b"}") {
            fail!(host, "Can't declare individual elements of hash or array");
        }
        let package = current_package(host);
        let glob = host.symbols.glob(&variable.slice(1..variable.len()), &package);
        exporter::share(host, sigil, &glob, &glob);
    }
    Ok(Value::Undef)
}

fn subs(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let package = current_package(host);
    for name in texts(host, &arguments[1..])? {
        let glob = host.symbols.entry(&package, &name);
        exporter::share(host, b'&', &glob, &glob);
    }
    Ok(Value::Undef)
}

fn parent(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let mut parents = texts(host, &arguments[1..])?;
    if parents.first().is_some_and(|first| *first == *"-norequire") {
        parents.remove(0);
    } else {
        parents.iter().try_for_each(|name| super::require(host, &name.to_string().replace('\'', "::")))?;
    }
    let package = current_package(host);
    let list = host.symbols.entry(&package, &"ISA".into()).array();
    let mut all = arrays::values(host, &list)?;
    all.extend(parents.into_iter().map(Value::from));
    arrays::assign(host, &list, all)?;
    methods::ancestors(host, &package).map(|_| Value::Undef)
}
