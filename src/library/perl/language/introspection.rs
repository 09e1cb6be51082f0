//! What lets a program look inside its own subs and values: `Internals`, `Sub::Util`, and the native part of `B`.

use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::number::Number;
use crate::runtime::perl::{convert, debugger, deref, globs, hashes, scalars, symbols, versions};
use crate::runtime::{Called, Flow, Host, Native, Want, current_package};
use crate::value::{Code, Definition, DualPart, Marks, Value};

pub static INTERNALS: &[Native] = &[
    Native::scalar("SvREADONLY", 1, read_only).prototyped("\\[$%@];$"),
    Native::aliasing("SvREFCNT", 1, reference_count).prototyped("\\[$%@];$"),
    Native::scalar("hv_clear_placeholders", 1, forget_spare_keys).prototyped("\\%"),
];

pub static SUB_UTIL: &[Native] = &[
    Native::scalar("subname", 1, |host, given| {
        code_in(host, &given[0]).map(|code| globs::sub_name(host, &code.label()).into())
    }),
    Native::scalar("set_subname", 2, set_name),
    Native::scalar("prototype", 1, |host, given| {
        Ok(deref::existing_code(host, &given[0]).and_then(|code| code.label().prototype.clone()).into())
    }),
    Native::scalar("set_prototype", 2, set_prototype),
];

pub static SUB_NAME: &[Native] = &[Native::scalar("subname", 2, set_name)];

pub fn prepare_sub_name(host: &mut dyn Host) -> Flow<()> {
    super::set_list(host, "Sub::Name::EXPORT", ["subname"]);
    super::offer(host, "Sub::Name", SUB_NAME)
}

pub static CORE_SUBS: &[Native] = &[Native::scalar("_running_sub", 1, |host, given| {
    let level = convert::integer(host, &given[0])? as usize;
    let mut calls = (level..).map_while(|level| host.caller(level));
    Ok(calls.find_map(|call| if let Called::Sub { code, .. } = call.called { Some(code) } else { None }).into())
})];

pub static B: &[Native] = &[
    Native::list("_describe_sub", 1, describe_sub),
    Native::scalar("_flags", 1, flags),
    Native::scalar("_version_literal", 1, |_, given| Ok(versions::literal(&given[0]).cloned().into())),
    Native::scalar("_is_imported", 2, |host, given| {
        let sigil = convert::text(host, &given[1])?.bytes().first().copied().unwrap_or(b'*');
        Ok(globs::held_by(&given[0]).is_some_and(|glob| glob.is_imported(sigil)).into())
    }),
    Native::scalar("sub_generation", 0, |host, _| Ok(host.symbols.generation().into())),
];

fn read_only(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(header) = arguments[0].referent() else { fail!(host, "Usage: Internals::SvREADONLY(SCALAR[, ON])") };
    if let Some(setting) = arguments.get(1) {
        header.set_marks(Marks::READ_ONLY, convert::truth(host, setting)?);
    }
    Ok(header.has(Marks::READ_ONLY).into())
}

/// The reference that brought the thing here is not counted.
fn reference_count(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let reference = scalars::fetch(host, &arguments[0])?;
    let Some(header) = reference.referent() else { fail!(host, "Usage: Internals::SvREFCNT(SCALAR[, REFCOUNT])") };
    // Nor is the copy of it that has just been made.
    Ok(vec![header.count().saturating_sub(2).into()])
}

fn forget_spare_keys(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Value::HashRef(hash) = &arguments[0] else { fail!(host, "Usage: Internals::hv_clear_placeholders(hv)") };
    hashes::spare_keys(host, hash).clear();
    Ok(Value::Undef)
}

fn code_in(host: &mut dyn Host, value: &Value) -> Flow<Code> {
    deref::existing_code(host, value).ok_or_else(|| errors::error(host, "Not a subroutine reference"))
}

fn set_name(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (package, name) = symbols::split_name(&convert::text(host, &arguments[0])?);
    package.iter().for_each(|package| drop(host.symbols.class(package)));
    let package = package.unwrap_or_else(|| current_package(host).name.clone());
    let code = code_in(host, &arguments[1])?;
    let former_name = code.label().full_name();
    code.relabel(|label| (label.package, label.name, label.is_lexical) = (package, name, false));
    let new_name = code.label().full_name();
    debugger::note_renaming(host, former_name, new_name)?;
    Ok(arguments[1].clone())
}

fn set_prototype(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let prototype = arguments[0].is_defined().then(|| convert::plain_text(&arguments[0]));
    match &arguments[1] {
        Value::CodeRef(code) => code.relabel(|label| label.prototype = prototype),
        other if other.is_reference() => fail!(host, "set_prototype: not a subroutine reference"),
        _ => fail!(host, "set_prototype: not a reference"),
    }
    Ok(arguments[1].clone())
}

/// The package, name, file, line and kind of a sub, and whether it can be assigned to.
fn describe_sub(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let code = code_in(host, &arguments[0])?;
    let kind = match *code.definition.borrow() {
        Definition::Declared => "declared",
        Definition::Constant(_) | Definition::ConstantList(_) => "constant",
        Definition::Native(_) => "native",
        Definition::Compiled { .. } => "compiled",
    };
    let label = code.label();
    let (file, line) = label.origin.clone().unzip();
    Ok(vec![
        globs::package_name(host, &label.package).into(),
        label.name.clone().into(),
        file.into(),
        line.into(),
        kind.into(),
        label.is_lvalue.into(),
    ])
}

/// The flags of the number that perl keeps beside a string once it has used that as one. Only an exact number is public.
fn kept_number(string: &Value) -> u32 {
    let private = 0x3000;
    let is_digits = convert::plain_text(string).bytes().iter().all(|byte| !b".eEnN".contains(byte));
    match convert::plain_number(string) {
        _ if !convert::looks_like_number(string) => private,
        Number::Int(_) if is_digits => 0x1100,
        Number::Unsigned(_) if is_digits => 0x8000_1100,
        number if number.float() > i64::MAX as f64 => private | 0x8000_0200,
        number if number.float().fract() == 0.0 && number.float() >= i64::MIN as f64 => private | 0x300,
        _ => private | 0x200,
    }
}

/// The flags that perl would keep for the scalar behind a reference.
fn flags(_: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    const INTEGER: u32 = 0x1100;
    const FLOAT: u32 = 0x2200;
    const STRING: u32 = 0x4400;
    let Value::ScalarRef(cell) = &arguments[0] else { return Ok(0.into()) };
    let kind = match scalars::fetch_quietly(&cell.raw()).unwrap_or_default() {
        Value::Int(_) => INTEGER,
        Value::Unsigned(_) => INTEGER | 0x8000_0000,
        Value::Float(_) => FLOAT,
        Value::Str(text) => {
            STRING
                | if text.is_numified() { kept_number(&text.clone().into()) } else { 0 }
                | if text.is_wide() { 0x2000_0000 } else { 0 }
        }
        Value::Dual(dual) if matches!(dual.other, DualPart::VersionLiteral(_) | DualPart::Tainted(Value::Str(_))) => {
            STRING
        }
        Value::Dual(_) | Value::True | Value::False => INTEGER | FLOAT | STRING,
        other => u32::from(other.is_reference()) * 0x800,
    };
    Ok((kind | if cell.header().has(Marks::READ_ONLY) { 0x0800_0000 } else { 0 }).into())
}
