//! The native part of `attributes`: those that the interpreter handles itself.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{convert, globs, warnings};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Code, Definition, Label, Value};

pub static ATTRIBUTES: &[Native] = &[
    Native::scalar("reftype", 1, super::scalar_util::reftype).prototyped("$"),
    Native::list("_fetch_attrs", 1, built_in_attributes),
    Native::list("_modify_attrs", 1, apply_built_in_attributes),
    Native::scalar("_guess_stash", 1, |_, given| {
        Ok(if let Value::CodeRef(code) = &given[0] { code.label().package.clone().into() } else { Value::Undef })
    }),
];

fn built_in_attributes(_: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let Value::CodeRef(code) = &arguments[0] else { return Ok(Vec::new()) };
    let known = [("lvalue", code.label().is_lvalue), ("method", code.label().is_method)];
    Ok(known.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.into()).collect())
}

/// Returns the attributes that are not the interpreter's own.
fn apply_built_in_attributes(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    if let Value::CodeRef(code) = &arguments[0]
        && code.label().name == *"__ANON__"
        && !code.is_running()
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
            globs::warn_of_prototype(host, &code.label().full_name(), code, &changed)?;
            code.relabel(|label| label.prototype = Some(prototype.into()));
        }
        _ => return Ok(false),
    }
    Ok(true)
}
