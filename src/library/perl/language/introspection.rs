//! What lets a program look inside its own subs and values: `Internals`, `Sub::Util`, and the native parts of
//! `attributes`, `Hash::Util` and `B`.

use crate::runtime::perl::errors;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::versions;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{convert, deref, globs, hashes, scalars, symbols, warnings};
use crate::runtime::{Called, Flow, Host, Native, Want};
use crate::value::{Code, Definition, DualPart, Label, Marks, Value};

pub static INTERNALS: &[Native] = &[
    Native::scalar("SvREADONLY", 1, read_only).prototyped("\\[$%@];$"),
    Native::scalar("SvREFCNT", 1, reference_count).prototyped("\\[$%@];$"),
    Native::scalar("hv_clear_placeholders", 1, forget_spare_keys).prototyped("\\%"),
];

pub static SUB_UTIL: &[Native] = &[
    Native::scalar("subname", 1, |host, given| Ok(code_in(host, &given[0])?.label().full_name().into())),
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

pub static ATTRIBUTES: &[Native] = &[
    Native::scalar("reftype", 1, super::scalar_util::reftype).prototyped("$"),
    Native::list("_fetch_attrs", 1, built_in_attributes),
    Native::list("_modify_attrs", 1, apply_built_in_attributes),
    Native::scalar("_guess_stash", 1, |_, given| {
        Ok(if let Value::CodeRef(code) = &given[0] { code.label().package.clone().into() } else { Value::Undef })
    }),
];

pub static HASH_UTIL: &[Native] = &[
    Native::list("hidden_ref_keys", 1, spare_keys),
    Native::scalar("num_buckets", 1, |host, given| Ok(occupancy(host, &given[0])?.1.into())).prototyped("\\%"),
    Native::scalar("used_buckets", 1, |host, given| Ok(occupancy(host, &given[0])?.0.into())).prototyped("\\%"),
    Native::scalar("bucket_ratio", 1, bucket_ratio).prototyped("\\%"),
    Native::scalar("hash_value", 1, |host, given| Ok(convert::text(host, &given[0])?.hash_code().into()))
        .prototyped("$;$"),
    Native::aliasing("hv_store", 3, store_alias).prototyped("\\%$$"),
];

pub static CORE_SUBS: &[Native] = &[Native::scalar("_running_sub", 1, |host, given| {
    let level = convert::integer(host, &given[0])? as usize;
    let mut calls = (level..).map_while(|level| host.caller(level));
    Ok(calls.find_map(|call| if let Called::Sub { code, .. } = call.called { Some(code) } else { None }).into())
})];

pub static B: &[Native] = &[
    Native::list("_describe_sub", 1, describe_sub),
    Native::scalar("_flags", 1, flags),
    Native::scalar("_source", 1, |host, given| Ok(code_in(host, &given[0])?.label().text.clone().into())),
    Native::scalar("_version_literal", 1, |_, given| Ok(versions::literal(&given[0]).cloned().into())),
    Native::scalar("_is_imported", 2, |host, given| {
        let sigil = convert::text(host, &given[1])?.bytes().first().copied().unwrap_or(b'*');
        Ok(crate::runtime::perl::globs::held_by(&given[0]).is_some_and(|glob| glob.is_imported(sigil)).into())
    }),
    Native::scalar("sub_generation", 0, |host, _| Ok(host.symbols.epoch.now().into())),
];

fn read_only(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(header) = arguments[0].referent() else { fail!(host, "Usage: Internals::SvREADONLY(SCALAR[, ON])") };
    if let Some(setting) = arguments.get(1) {
        header.mark(Marks::READ_ONLY, convert::truth(host, setting)?);
    }
    Ok(header.has(Marks::READ_ONLY).into())
}

/// The reference that brought the thing here is not counted.
fn reference_count(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Some(header) = arguments[0].referent() else { fail!(host, "Usage: Internals::SvREFCNT(SCALAR[, REFCOUNT])") };
    Ok((header.count() - 1).into())
}

fn forget_spare_keys(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let Value::HashRef(hash) = &arguments[0] else { fail!(host, "Usage: Internals::hv_clear_placeholders(hv)") };
    hashes::spare_keys(host, hash).clear();
    Ok(Value::Undef)
}

fn spare_keys(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let Value::HashRef(hash) = &arguments[0] else { fail!(host, "Not a HASH reference") };
    Ok(hashes::spare_keys(host, hash).iter().filter(|key| hash.table().get(key).is_none()).map(Value::from).collect())
}

/// The places in use in a hash's table, and all its places. Each key has one to itself.
fn occupancy(host: &mut dyn Host, reference: &Value) -> Flow<(usize, usize)> {
    let hash = deref::hash(host, reference)?;
    Ok((hash.table().len(), hash.table().capacity().next_power_of_two().max(8)))
}

fn bucket_ratio(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (used, all) = occupancy(host, &arguments[0])?;
    Ok(if used == 0 { 0.into() } else { format!("{used}/{all}").into() })
}

fn store_alias(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let reference = scalars::fetch(host, &arguments[0])?;
    let (hash, key) = (deref::hash(host, &reference)?, convert::text(host, &arguments[1])?);
    hash.table_mut().insert(&key, Value::Alias(scalars::cell_of(&arguments[2])));
    Ok(vec![Value::True])
}

fn code_in(host: &mut dyn Host, value: &Value) -> Flow<Code> {
    deref::existing_code(host, value).ok_or_else(|| errors::error(host, "Not a subroutine reference"))
}

fn set_name(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (package, name) = symbols::split_name(&convert::text(host, &arguments[0])?);
    package.iter().for_each(|package| drop(host.symbols.class(package)));
    let package = package.unwrap_or_else(|| "main".into());
    code_in(host, &arguments[1])?
        .relabel(|label| (label.package, label.name, label.is_lexical) = (package, name, false));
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

fn built_in_attributes(_: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let Value::CodeRef(code) = &arguments[0] else { return Ok(Vec::new()) };
    let known = [("lvalue", code.label().is_lvalue), ("method", code.label().is_method)];
    Ok(known.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.into()).collect())
}

/// Returns the attributes that are not the interpreter's own.
fn apply_built_in_attributes(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    if let Value::CodeRef(code) = &arguments[0]
        && code.label().name == *"__ANON__"
        && arguments[1..].iter().any(|attribute| convert::plain_text(attribute) == *"const")
    {
        let value = host.call_scalar(code, &[])?;
        code.definition.replace(Definition::Constant(value));
    }
    let mut foreign = Vec::new();
    for attribute in &arguments[1..] {
        let spelling = convert::plain_text(attribute).to_string();
        let is_built_in = match &arguments[0] {
            Value::CodeRef(code) => apply_to_sub(host, code, &spelling)?,
            _ if spelling == "-shared" => fail!(host, "A variable may not be unshared"),
            _ => spelling == "shared",
        };
        foreign.extend((!is_built_in).then(|| attribute.clone()));
    }
    Ok(foreign)
}

/// Returns whether the attribute is one of the interpreter's own.
fn apply_to_sub(host: &mut dyn Host, code: &Code, attribute: &str) -> Flow<bool> {
    let (name, on) = attribute.strip_prefix('-').map_or((attribute, true), |name| (name, false));
    match (name, name.strip_prefix("prototype(")) {
        ("lvalue", _) => {
            if code.is_defined() && code.label().is_lvalue != on {
                let change = if on { "applied to" } else { "removed from" };
                warnings::warn(
                    host,
                    Category::Misc,
                    format_args!("lvalue attribute {change} already-defined subroutine"),
                )?;
            }
            code.relabel(|label| label.is_lvalue = on);
        }
        ("method", _) => code.relabel(|label| label.is_method = on),
        ("const", _) => {}
        (_, Some(rest)) => {
            let Some(prototype) = rest.strip_suffix(')') else {
                fail!(host, "Unterminated attribute parameter in attribute list")
            };
            let changed = Code::with(
                Label { prototype: Some(prototype.into()), ..(*code.label()).clone() },
                Definition::Declared,
            );
            globs::warn_of_redefinition(host, &code.label().full_name(), code, &changed)?;
            code.relabel(|label| label.prototype = Some(prototype.into()));
        }
        _ => return Ok(false),
    }
    Ok(true)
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
        label.package.clone().into(),
        label.name.clone().into(),
        file.into(),
        line.into(),
        kind.into(),
        label.is_lvalue.into(),
    ])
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
        Value::Str(text) => STRING | if text.is_wide() { 0x2000_0000 } else { 0 },
        Value::Dual(dual) if matches!(dual.other, DualPart::VersionLiteral(_)) => STRING,
        Value::Dual(_) | Value::True | Value::False => INTEGER | FLOAT | STRING,
        other => u32::from(other.is_reference()) * 0x800,
    };
    Ok((kind | if cell.header().has(Marks::READ_ONLY) { 0x0800_0000 } else { 0 }).into())
}
