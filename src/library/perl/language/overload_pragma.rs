//! `use overload`: files a class's operators in its stash, where the runtime finds them.

use super::texts;
use super::warnings::warn_user;
use crate::runtime::perl::{convert, deref, globs, methods, overload};
use crate::runtime::{Flow, Host, Literal, Native, current_package};
use crate::value::{Class, Glob, Marks, Scalar, Str, Value};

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
    Native::scalar("OverloadedStringify", 1, has_conversion),
    Native::scalar("mycan", 2, |host, given| {
        let class = known_class(host, &given[0]);
        let glob = class.and_then(|class| methods::find_glob(host, &class, &convert::plain_text(&given[1])));
        Ok(glob.map(Value::GlobRef).into())
    }),
    Native::scalar("ov_method", 1, method_in_glob),
    Native::scalar("StrVal", 1, plain_string),
    Native::scalar("AddrRef", 1, plain_string),
    Native::scalar("constant", 0, add_constant_handlers),
    Native::scalar("remove_constant", 0, remove_constant_handlers),
];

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
            Some(deref::code(host, &method)?)
        } else {
            glob.replace_scalar(Scalar::holding(method));
            glob.scalar().header().mark(Marks::WATCHED);
            nil.clone()
        };
        host.symbols.set_code(&glob, code);
    }
    Ok(Value::Undef)
}

fn unoverload(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let class = current_package(host);
    for symbol in texts(host, &arguments[1..])? {
        if !is_overloadable(&symbol.to_string()) {
            warn_user(host, "overload", format!("overload arg '{symbol}' is invalid"))?;
        }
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

/// Whether a class has any way of its own to make a string.
fn has_conversion(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(class) = known_class(host, &arguments[0]) else { return Ok(Value::Undef) };
    let mut found =
        ["(\"\"", "(0+", "(bool", "(nomethod"].into_iter().map(|key| methods::find(host, &class, &key.into()));
    Ok(found.find_map(|code| code).into())
}

/// `ov_method GLOB, PACKAGE`. An operator that was overloaded by a method's name has that name in its scalar.
fn method_in_glob(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(glob) = globs::held_by(&arguments[0]) else { return Ok(Value::Undef) };
    let (name, class) = (glob.scalar().raw(), arguments.get(1).and_then(|package| known_class(host, package)));
    Ok(match (name, class) {
        (Value::Str(name), Some(class)) => methods::find(host, &class, &name).into(),
        _ => glob.code().into(),
    })
}

fn plain_string(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(if arguments[0].is_reference() { convert::address_text(&arguments[0]).into() } else { arguments[0].clone() })
}

fn literal_named(host: &mut dyn Host, name: &Value) -> Flow<Option<Literal>> {
    let name = convert::text(host, name)?;
    let literal = Literal::ALL.into_iter().find(|literal| name == *literal.name());
    if literal.is_none() {
        warn_user(host, "overload", format!("'{name}' is not an overloadable type"))?;
    }
    Ok(literal)
}

/// Files handlers for literals in `%^H`, where the compiler looks for them.
fn add_constant_handlers(host: &mut dyn Host, pairs: &[Value]) -> Flow<Value> {
    for pair in pairs.chunks(2) {
        let [name, handler] = pair else {
            warn_user(host, "overload", "Odd number of arguments for overload::constant".into())?;
            break;
        };
        let Some(literal) = literal_named(host, name)? else { continue };
        if matches!(handler, Value::CodeRef(_)) {
            host.globals.hints.hash().table_mut().insert(&literal.name().into(), handler.clone());
            host.compiling.hints |= literal.hint();
        } else {
            warn_user(host, "overload", format!("'{}' is not a code reference", convert::plain_text(handler)))?;
        }
    }
    Ok(Value::Undef)
}

fn remove_constant_handlers(host: &mut dyn Host, pairs: &[Value]) -> Flow<Value> {
    for name in pairs.iter().step_by(2) {
        if let Some(literal) = literal_named(host, name)? {
            host.globals.hints.hash().table_mut().remove(&literal.name().into());
            host.compiling.hints -= literal.hint();
        }
    }
    Ok(Value::Undef)
}
