//! Pragmas that fill in a package: `constant`, `vars`, `subs`, `parent` and `overload`.

use super::warnings::warn_user;
use super::{exporter, texts};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{arrays, convert, globs, hashes, methods, overload, symbols};
use crate::runtime::{Flow, Hints, Host, Native, current_package};
use crate::value::{Array, Class, Code, Definition, Glob, Label, Marks, Scalar, Str, Value};

pub static CONSTANT: &[Native] = &[Native::scalar("import", 1, constant)];
pub static VARS: &[Native] = &[Native::scalar("import", 1, vars)];
pub static SUBS: &[Native] = &[Native::scalar("import", 1, subs)];
pub static PARENT: &[Native] = &[Native::scalar("import", 1, parent)];
pub static OVERLOAD: &[Native] = &[
    Native::scalar("import", 1, |host, given| {
        let class = current_package(host);
        overload(host, &class, &given[1..])
    }),
    Native::scalar("OVERLOAD", 1, |host, given| {
        class_of(host, &given[0]).and_then(|class| overload(host, &class, &given[1..]))
    }),
    Native::scalar("unimport", 1, unoverload),
    Native::scalar("nil", 0, |_, _| Ok(Value::Undef)),
    Native::scalar("Overloaded", 1, is_overloaded),
    Native::scalar("Method", 2, overloading_method),
    Native::scalar("StrVal", 1, plain_string),
    Native::scalar("AddrRef", 1, plain_string),
    Native::scalar("constant", 0, |host, given| overload_constants(host, given, true)),
    Native::scalar("remove_constant", 0, |host, given| overload_constants(host, given, false)),
];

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
        _ => globs::assign(host, &glob, &code.into())?,
    }
    glob.mark_imported(b'&');
    host.symbols.global("constant::declared").hash().table_mut().insert(&glob.full_name(), 1.into());
    Ok(())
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

/// `%overload::ops`
const OPERATORS: [(&str, &str); 15] = [
    ("with_assign", "+ - * / % ** << >> x ."),
    ("assign", "+= -= *= /= %= **= <<= >>= x= .="),
    ("num_comparison", "< <= > >= == !="),
    ("3way_comparison", "<=> cmp"),
    ("str_comparison", "lt le gt ge eq ne"),
    ("binary", "& &= | |= ^ ^= &. &.= |. |.= ^. ^.="),
    ("unary", "neg ! ~ ~."),
    ("mutators", "++ --"),
    ("func", "atan2 cos sin exp abs log sqrt int"),
    ("conversion", "bool \"\" 0+ qr"),
    ("iterators", "<>"),
    ("filetest", "-X"),
    ("dereferencing", "${} @{} %{} &{} *{}"),
    ("matching", "~~"),
    ("special", "nomethod fallback ="),
];

pub fn is_overloadable(symbol: &str) -> bool {
    OPERATORS.iter().any(|(_, symbols)| symbols.split(' ').any(|known| known == symbol))
}

pub fn prepare_overload(host: &mut dyn Host) -> Flow<()> {
    let table = host.symbols.global("overload::ops").hash();
    OPERATORS.iter().for_each(|(kind, symbols)| table.table_mut().insert(&(*kind).into(), (*symbols).into()));
    super::warnings::register(host, "overload")
}

fn class_of(host: &mut dyn Host, subject: &Value) -> Flow<Class> {
    subject.class().map_or_else(|| convert::text(host, subject).map(|name| host.symbols.class(&name)), Ok)
}

fn operator_key(symbol: &Str) -> Str {
    if *symbol == *"fallback" { "()".into() } else { format!("({symbol}").into() }
}

fn overload(host: &mut dyn Host, class: &Class, pairs: &[Value]) -> Flow<Value> {
    let nil = host.symbols.global("overload::nil").code();
    let marker = host.symbols.entry(class, &"((".into());
    host.symbols.set_code(&marker, nil.clone());
    for pair in pairs.chunks(2) {
        let (symbol, method) = (convert::text(host, &pair[0])?, pair.get(1).cloned().unwrap_or_default());
        if !is_overloadable(&symbol.to_string()) {
            warn_user(host, "overload", format!("overload arg '{symbol}' is invalid"))?;
        }
        let glob: Glob = host.symbols.entry(class, &operator_key(&symbol));
        let code = if method.is_reference() && symbol != *"fallback" {
            Some(crate::runtime::perl::deref::code(host, &method)?)
        } else {
            glob.replace_scalar(Scalar::holding(method));
            glob.scalar().header().mark(Marks::WATCHED, true);
            nil.clone()
        };
        host.symbols.set_code(&glob, code);
    }
    Ok(Value::Undef)
}

fn unoverload(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let class = current_package(host);
    for symbol in texts(host, &arguments[1..])? {
        class.stash.table_mut().remove(&operator_key(&symbol));
    }
    Ok(Value::Undef)
}

fn known_class(host: &mut dyn Host, subject: &Value) -> Option<Class> {
    if subject.is_reference() { subject.class() } else { host.symbols.find_class(&convert::plain_text(subject)) }
}

fn is_overloaded(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(known_class(host, &arguments[0]).is_some_and(|class| overload::is_used_by(host, &class)).into())
}

fn overloading_method(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(class) = known_class(host, &arguments[0]) else { return Ok(Value::Undef) };
    overload::declared_method(host, &class, &convert::plain_text(&arguments[1]).to_string()).map(Value::from)
}

fn plain_string(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(if arguments[0].is_reference() { convert::address_text(&arguments[0]).into() } else { arguments[0].clone() })
}

/// Files handlers for literals in `%^H`, where the compiler looks for them.
fn overload_constants(host: &mut dyn Host, pairs: &[Value], on: bool) -> Flow<Value> {
    let table = host.globals.hints.hash();
    for pair in pairs.chunks(2) {
        let kind = convert::text(host, &pair[0])?;
        match (Hints::for_literals(&kind.to_string()), pair.get(1).or((!on).then_some(Value::UNDEF))) {
            (_, None) => warn_user(host, "overload", "Odd number of arguments for overload::constant".into())?,
            (None, _) => warn_user(host, "overload", format!("'{kind}' is not an overloadable type"))?,
            (Some(hint), Some(handler)) if !on || matches!(handler, Value::CodeRef(_)) => {
                if on {
                    table.table_mut().insert(&kind, handler.clone())
                } else {
                    drop(table.table_mut().remove(&kind))
                }
                host.compiling.hints.set(hint, on);
            }
            (_, Some(other)) => {
                warn_user(host, "overload", format!("'{}' is not a code reference", convert::plain_text(other)))?
            }
        }
    }
    Ok(Value::Undef)
}
