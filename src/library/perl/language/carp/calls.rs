//! How a backtrace spells a call and its arguments.

use super::setting;
use crate::library::perl::entry::variable;
use crate::runtime::perl::{convert, methods, scalars};
use crate::runtime::{Called, Flow, Host};
use crate::value::{Definition, Str, Value};

/// The text cut to `limit` characters with its mark, and that mark.
pub fn trimmed(text: &Str, limit: i64) -> (String, &'static str) {
    if limit > 2 && text.character_count() as i64 > limit {
        (text.characters().take(limit as usize - 3).collect::<Str>().to_string(), "...")
    } else {
        (text.to_string(), "")
    }
}

pub fn describe(host: &mut dyn Host, called: &Called) -> Flow<String> {
    Ok(match called {
        Called::EvalBlock => "eval {...}".into(),
        Called::File(name) => format!("require {name}"),
        Called::EvalText(text) => {
            let escaped = text.to_string().replace('\\', "\\\\").replace('\'', "\\'");
            let (shown, more) = trimmed(&escaped.into(), setting(host, "MaxEvalLen")?);
            format!("eval '{shown}{more}'")
        }
        Called::Sub { code, arguments: None } => code.label().full_name().to_string(),
        Called::Sub { code, arguments: Some(arguments) } => {
            format!("{}({})", code.label().full_name(), list(host, arguments)?)
        }
    })
}

/// A limit that is false shows every argument, and one that is true but not positive shows none.
fn list(host: &mut dyn Host, arguments: &[Value]) -> Flow<String> {
    let limit = variable(host, "Carp::MaxArgNums")?;
    let limit = if convert::plain_truth(&limit) { convert::plain_number(&limit).clamped() } else { i64::MAX };
    let replacement = host.symbols.global("Carp::format_arg").code();
    let replacement = replacement.filter(|code| matches!(*code.definition.borrow(), Definition::Compiled { .. }));
    let show = |argument: &Value| match &replacement {
        Some(code) => Ok(convert::plain_text(&host.call_scalar(code, std::slice::from_ref(argument))?).to_string()),
        None => format_argument(host, argument),
    };
    let mut shown = arguments.iter().take(limit.max(0) as usize).map(show).collect::<Flow<Vec<String>>>()?;
    shown.extend((arguments.len() as i64 > limit).then(|| "...".into()));
    Ok(shown.join(", "))
}

pub fn format_argument(host: &mut dyn Host, argument: &Value) -> Flow<String> {
    let argument = scalars::fetch(host, argument)?;
    if argument.is_reference() {
        return format_reference(host, &argument);
    }
    let text = convert::plain_text(&argument);
    let is_number = text.bytes().strip_prefix(b"-").unwrap_or(text.bytes()).first().is_some_and(u8::is_ascii_digit)
        && text.bytes().iter().all(|byte| byte.is_ascii_digit() || b"-+.eE".contains(byte))
        && convert::looks_like_number(&argument);
    if is_number || !argument.is_defined() {
        return Ok(if is_number { text.to_string() } else { "undef".into() });
    }
    let (shown, more) = trimmed(&text, setting(host, "MaxArgLen")?);
    Ok(format!("\"{}\"{more}", escaped(&shown, "\"\\$@")))
}

/// Puts a backslash before each of `special`, and spells out what is not printable ASCII.
fn escaped(text: &str, special: &str) -> String {
    let escape = |character: char| match character {
        _ if special.contains(character) => format!("\\{character}"),
        ' '..='~' => character.into(),
        _ => format!("\\x{{{:x}}}", u32::from(character)),
    };
    text.chars().map(escape).collect()
}

/// Whether a program's own way of showing an argument is running, which may itself ask for a backtrace.
#[derive(Default)]
struct IsFormatting(bool);

fn format_reference(host: &mut dyn Host, reference: &Value) -> Flow<String> {
    if std::mem::replace(&mut host.extension::<IsFormatting>().0, true) {
        return Ok(convert::address_text(reference).to_string());
    }
    let formatted = format_by_program(host, reference);
    host.extension::<IsFormatting>().0 = false;
    Ok(formatted?.map_or_else(|| convert::address_text(reference), |text| convert::plain_text(&text)).to_string())
}

fn format_by_program(host: &mut dyn Host, reference: &Value) -> Flow<Option<Value>> {
    if methods::can(host, reference, "CARP_TRACE") {
        return methods::call_scalar(host, reference, "CARP_TRACE", &[]).map(Some);
    }
    let Value::CodeRef(formatter) = variable(host, "Carp::RefArgFormatter")? else { return Ok(None) };
    match host.call_scalar(&formatter, std::slice::from_ref(reference)) {
        Ok(text) => Ok(Some(text)),
        Err(unwind) => unwind.into_exception().map(|_| None),
    }
}

/// `Regexp::CARP_TRACE`
pub fn format_pattern(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let pattern = convert::text(host, &arguments[0])?.to_string();
    let parts = pattern.strip_prefix("(?^").and_then(|rest| rest.strip_suffix(')')?.split_once(':'));
    let (flags, body) = parts.unwrap_or(("", &pattern));
    let (shown, more) = trimmed(&escaped(body, "").into(), setting(host, "MaxArgLen")?);
    Ok(format!("qr({shown}){more}{flags}").into())
}
