//! `Carp`: errors reported from the point of view of the caller.
//!
//! A native sub has no frame, so the running statement is the one that called `croak`, and level 0 is the
//! call to the sub that holds it.

use crate::runtime::perl::deref;
use crate::runtime::{Caller, Pragmas};
use crate::value::Code;
use std::fmt::Write;

use super::{set_list, set_variable, variable};
use crate::runtime::perl::{convert, errors, hashes, io, methods, scalars};
use crate::runtime::{Called, Flow, Host, Native, Site, Unwind, Want, current_package};
use crate::value::{Class, Str, Value};

pub static CARP: &[Native] = &[
    Native::scalar("croak", 0, |host, given| {
        short_message(host, given).and_then(|error| Err(errors::throw(host, error)))
    }),
    Native::scalar("confess", 0, |host, given| {
        long_message(host, given, 0).and_then(|error| Err(errors::throw(host, error)))
    }),
    Native::scalar("carp", 0, |host, given| short_message(host, given).and_then(|message| warn(host, &message))),
    Native::scalar("cluck", 0, |host, given| long_message(host, given, 0).and_then(|message| warn(host, &message))),
    Native::scalar("shortmess", 0, short_message),
    Native::scalar("shortmess_heavy", 0, short_message),
    Native::scalar("longmess", 0, |host, given| long_message(host, given, 1)),
    Native::scalar("longmess_heavy", 0, |host, given| long_message(host, given, 0)),
    Native::scalar("short_error_loc", 0, |host, _| Ok(blamed_level(host)?.unwrap_or(0).into())),
    Native::scalar("long_error_loc", 0, |host, _| {
        let skipped = setting(host, "CarpLevel")?;
        Ok(backtrace_start(host, skipped)?.1.into())
    }),
    Native::scalar("ret_backtrace", 1, |host, given| {
        let skipped = convert::integer(host, &given[0])?;
        long_message(host, &given[1..], skipped)
    }),
    Native::scalar("ret_summary", 1, |host, given| short_message(host, &given[1..])),
    Native::scalar("format_arg", 1, |host, given| format_argument(host, &given[0]).map(Value::from)),
    Native::list("export_fail", 1, export_fail),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    for (name, value) in [("MaxEvalLen", 0), ("Verbose", 0), ("CarpLevel", 0), ("MaxArgLen", 64), ("MaxArgNums", 8)] {
        if !variable(host, &format!("Carp::{name}"))?.is_defined() {
            set_variable(host, &format!("Carp::{name}"), value);
        }
    }
    let tables = [("CarpInternal", ["Carp", "warnings"]), ("Internal", ["Exporter", "Exporter::Heavy"])];
    for (table, packages) in tables {
        let table = host.symbols.global(&format!("Carp::{table}")).hash();
        packages.into_iter().for_each(|package| table.table_mut().insert(&package.into(), 1.into()));
    }
    set_list(host, "Carp::ISA", ["Exporter"]);
    set_list(host, "Carp::EXPORT", ["confess", "croak", "carp"]);
    set_list(host, "Carp::EXPORT_OK", ["cluck", "verbose", "longmess", "shortmess"]);
    set_list(host, "Carp::EXPORT_FAIL", ["verbose"]);
    super::require(host, "Exporter")
}

/// `use Carp 'verbose'` is a switch, and not a sub to import.
fn export_fail(host: &mut dyn Host, _: &[Value], _: Want) -> Flow<Vec<Value>> {
    set_variable(host, "Carp::Verbose", 1);
    Ok(Vec::new())
}

fn warn(host: &mut dyn Host, message: &Value) -> Flow<Value> {
    errors::emit_warning(host, message).map(|()| Value::Int(1))
}

pub fn croak(host: &mut dyn Host, message: String) -> Unwind {
    short_message(host, &[message.into()]).map_or_else(|unwind| unwind, |message| errors::throw(host, message))
}

fn setting(host: &mut dyn Host, name: &str) -> Flow<i64> {
    Ok(convert::plain_number(&variable(host, &format!("Carp::{name}"))?).clamped())
}

fn is_listed(host: &mut dyn Host, table: &str, package: &Class) -> Flow<bool> {
    let table = host.symbols.global(&format!("Carp::{table}")).hash();
    hashes::fetch(host, &table, &package.name.clone().into()).map(|entry| convert::plain_truth(&entry))
}

/// One level of the call stack, as any `CORE::GLOBAL::caller` shows it. `Sub::Uplevel` hides frames that way.
fn call_at(host: &mut dyn Host, level: usize) -> Flow<Option<Caller>> {
    let Some(replacement) = deref::existing_code(host, &"CORE::GLOBAL::caller".into()).filter(Code::is_defined) else {
        return Ok(host.caller(level));
    };
    let facts = host.call(&replacement, &[level.into()], Want::List)?;
    let [package, file, line, name, ..] = facts.as_slice() else { return Ok(None) };
    let is_shown = |call: &Caller| match &call.called {
        Called::Sub { code, .. } => code.label().full_name() == convert::plain_text(name),
        _ => convert::plain_text(name) == *"(eval)",
    };
    let real = (level..).map_while(|level| host.caller(level)).find(is_shown).or_else(|| host.caller(level));
    Ok(real.map(|call| {
        let package = host.symbols.class(&convert::plain_text(package));
        let pragmas = Pragmas { file: convert::plain_text(file), package, ..(*call.site.pragmas).clone() };
        let line = convert::plain_number(line).clamped() as u32;
        Caller { site: Site { line: line.into(), pragmas: pragmas.into() }, ..call }
    }))
}

/// Whether `child` reaches `parent` through `@CARP_NOT`, or through `@ISA` where there is none.
fn trusts(host: &mut dyn Host, child: &Class, parent: &Class) -> Flow<bool> {
    let (mut known, mut next) = (vec![child.name.clone()], 0);
    while let Some(name) = known.get(next).cloned().filter(|_| !known.contains(&parent.name)) {
        next += 1;
        let Some(class) = host.symbols.find_class(&name) else { continue };
        let list = host.symbols.find_entry(&class, &"CARP_NOT".into()).unwrap_or_else(|| host.globals.error.clone());
        let trusted = Some(super::texts_in(host, &list.array())?).filter(|trusted| !trusted.is_empty());
        for name in trusted.unwrap_or_else(|| methods::parents(host, &class)) {
            known.extend(Some(name).filter(|name| !known.contains(name)));
        }
    }
    Ok(known.contains(&parent.name))
}

/// The level of the first call that came from a package which the called one does not trust.
pub fn blamed_level(host: &mut dyn Host) -> Flow<Option<usize>> {
    let (mut called, mut skipped) = (current_package(host), setting(host, "CarpLevel")?);
    for level in 0.. {
        let Some(caller) = call_at(host, level)?.map(|call| call.site.pragmas.package.clone()) else { break };
        let is_internal = is_listed(host, "Internal", &caller)?
            || is_listed(host, "CarpInternal", &caller)?
            || is_listed(host, "CarpInternal", &called)?;
        if !is_internal {
            skipped -= 1;
            if skipped < 0 && !trusts(host, &called, &caller)? && !trusts(host, &caller, &called)? {
                return Ok(Some(level));
            }
        }
        called = caller;
    }
    Ok(None)
}

pub fn place(site: &Site) -> String {
    format!(" at {} line {}", site.pragmas.file, site.line.get())
}

pub fn short_message(host: &mut dyn Host, parts: &[Value]) -> Flow<Value> {
    let is_brief = setting(host, "Verbose")? == 0 && !parts.first().is_some_and(Value::is_reference);
    let level = if is_brief { blamed_level(host)? } else { None };
    let Some(call) = level.map(|level| call_at(host, level)).transpose()?.flatten() else {
        return long_message(host, parts, 0);
    };
    let mut message = joined(host, parts)?;
    _ = writeln!(message, "{}.", place(&call.site));
    Ok(message.into())
}

fn joined(host: &mut dyn Host, parts: &[Value]) -> Flow<Str> {
    let defined: Vec<Value> = parts.iter().filter(|part| part.is_defined()).cloned().collect();
    convert::join(host, &Str::default(), &defined)
}

/// The site at which a backtrace starts, and the level of the first call that it lists.
fn backtrace_start(host: &mut dyn Host, mut skipped: i64) -> Flow<(Site, usize)> {
    let mut site = host.site().clone();
    for level in 0.. {
        if !is_listed(host, "CarpInternal", &site.pragmas.package)? {
            skipped -= 1;
            if skipped < 0 && !is_listed(host, "Internal", &site.pragmas.package)? {
                return Ok((site, level));
            }
        }
        let Some(call) = call_at(host, level)? else { break };
        site = call.site;
    }
    Ok((host.site().clone(), 0))
}

fn long_message(host: &mut dyn Host, parts: &[Value], skipped: i64) -> Flow<Value> {
    if let Some(object) = parts.first().filter(|first| first.is_reference()) {
        return Ok(object.clone());
    }
    let (skipped, errno) = (skipped + setting(host, "CarpLevel")?, host.errno);
    let (mut message, (site, first_level)) = (joined(host, parts)?, backtrace_start(host, skipped)?);
    _ = writeln!(message, "{}{}.", place(&site), io::input_position(host));
    for level in first_level.. {
        let Some(call) = call_at(host, level)? else { break };
        let called = describe(host, call.called)?;
        _ = writeln!(message, "\t{called} called{}", place(&call.site));
    }
    host.errno = errno;
    Ok(message.into())
}

fn trimmed(text: &Str, limit: i64) -> (String, &'static str) {
    if limit > 2 && text.character_count() as i64 > limit {
        (text.characters().take(limit as usize - 3).collect::<Str>().to_string(), "...")
    } else {
        (text.to_string(), "")
    }
}

fn describe(host: &mut dyn Host, called: Called) -> Flow<String> {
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
            let limit = match setting(host, "MaxArgNums")? {
                0 => usize::MAX,
                limit => limit.max(0) as usize,
            };
            let shown = arguments.iter().take(limit).map(|argument| format_argument(host, argument));
            let mut shown = shown.collect::<Flow<Vec<String>>>()?;
            shown.extend((arguments.len() > limit).then(|| "...".into()));
            format!("{}({})", code.label().full_name(), shown.join(", "))
        }
    })
}

fn format_argument(host: &mut dyn Host, argument: &Value) -> Flow<String> {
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

fn format_reference(host: &mut dyn Host, reference: &Value) -> Flow<String> {
    let formatted = match variable(host, "Carp::RefArgFormatter")? {
        _ if methods::can(host, reference, "CARP_TRACE") => {
            methods::call(host, reference, "CARP_TRACE", &[], Want::Scalar)?.pop().into()
        }
        Value::CodeRef(formatter) => host.call_scalar(&formatter, std::slice::from_ref(reference))?,
        _ if reference.class().is_some_and(|class| class.name == *"Regexp") => {
            let pattern = convert::plain_text(reference).to_string();
            let parts = pattern.strip_prefix("(?^").and_then(|rest| rest.strip_suffix(')')?.split_once(':'));
            let (flags, body) = parts.unwrap_or(("", &pattern));
            let (shown, more) = trimmed(&escaped(body, "").into(), setting(host, "MaxArgLen")?);
            format!("qr({shown}){more}{flags}").into()
        }
        _ => convert::address_text(reference).into(),
    };
    Ok(convert::plain_text(&formatted).to_string())
}
