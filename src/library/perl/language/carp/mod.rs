//! `Carp`: errors reported from the point of view of the caller.
//!
//! A native sub has no frame, so the running statement is the one that called `croak`, and level 0 is the
//! call to the sub that holds it.

mod calls;

use std::fmt::Write;

use super::{set_list, set_variable, variable};
use crate::runtime::perl::{convert, deref, errors, hashes, io, methods, scalars};
use crate::runtime::{Called, Caller, Flow, Host, Native, Pragmas, Site, Unwind, Want, current_package};
use crate::value::{Class, Code, Hash, Str, Value};

pub static CARP: &[Native] = &[
    Native::scalar("croak", 0, |host, given| {
        short_message(host, given).and_then(|error| die(host, "croak", error, given))
    }),
    Native::scalar("confess", 0, |host, given| {
        long_message(host, given, 0).and_then(|error| die(host, "confess", error, given))
    }),
    Native::scalar("carp", 0, |host, given| {
        short_message(host, given).and_then(|text| warn(host, "carp", text, given))
    }),
    Native::scalar("cluck", 0, |host, given| {
        long_message(host, given, 0).and_then(|text| warn(host, "cluck", text, given))
    }),
    Native::scalar("shortmess", 0, short_message),
    Native::scalar("shortmess_heavy", 0, short_message),
    Native::scalar("longmess", 0, |host, given| {
        let package = current_package(host);
        let is_internal = is_listed(host, "Internal", &package)? || is_listed(host, "CarpInternal", &package)?;
        long_message(host, given, i64::from(!is_internal))
    }),
    Native::scalar("longmess_heavy", 0, |host, given| long_message(host, given, 0)),
    Native::scalar("short_error_loc", 0, |host, _| Ok(blamed_level(host)?.unwrap_or(0).into())),
    Native::scalar("long_error_loc", 0, |host, _| {
        let skipped = setting(host, "CarpLevel")?;
        Ok(backtrace_start(host, skipped + 1)?.1.saturating_sub(1).into())
    }),
    Native::scalar("ret_backtrace", 1, |host, given| {
        let level = convert::integer(host, &given[0])?.max(0) as usize;
        let site = site_at(host, level)?;
        backtrace(host, &given[1..], &site, level + 1)
    }),
    Native::scalar("ret_summary", 1, |host, given| {
        let level = convert::integer(host, &given[0])?.max(0) as usize;
        summary(host, &given[1..], level)
    }),
    Native::list("caller_info", 1, caller_info),
    Native::scalar("format_arg", 1, |host, given| calls::format_argument(host, &given[0]).map(Value::from)),
    Native::scalar("str_len_trim", 1, |host, given| {
        let limit = given.get(1).map_or(0, |limit| convert::plain_number(limit).clamped());
        let (shown, more) = calls::trimmed(&convert::text(host, &given[0])?, limit);
        Ok((shown + more).into())
    }),
    Native::scalar("trusts", 2, |host, given| {
        let [child, parent] = [0, 1].map(|index| host.symbols.class(&convert::plain_text(&given[index])));
        trusts(host, &child, &parent).map(Value::from)
    }),
    Native::scalar("CALLER_OVERRIDE_CHECK_OK", 0, |_, _| Ok(Value::True)).prototyped(""),
    Native::list("export_fail", 1, export_fail),
];

static REGEXP: &[Native] = &[Native::scalar("CARP_TRACE", 1, calls::format_pattern)];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    host.symbols.define_natives("Regexp", REGEXP);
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

/// A `__WARN__` or `__DIE__` hook asks `caller` whether Carp has called it, so then the message comes from a real frame.
/// A replacement for `caller` gives a call's arguments only if it is asked from package `DB`.
pub const FRAMES: &str = "package Carp;
    sub Carp::Frames::croak { die shift } sub Carp::Frames::confess { die shift }
    sub Carp::Frames::carp { warn shift } sub Carp::Frames::cluck { warn shift }
    sub Carp::Frames::ask { package DB; $_[0]->($_[1] + 1) } 1";

fn frame_sub(host: &mut dyn Host, name: &str) -> Flow<Code> {
    let errno = host.errno;
    super::require(host, "Carp::Frames")?;
    host.errno = errno;
    let glob = host.symbols.global(&format!("Carp::Frames::{name}"));
    Ok(host.symbols.declare(&glob))
}

fn from_frame(host: &mut dyn Host, name: &str, message: Value, given: &[Value]) -> Flow<Value> {
    let code = frame_sub(host, name)?;
    code.relabel(|label| label.package = "Carp".into());
    host.call_scalar(&code, &[&[message], given].concat())
}

fn warn(host: &mut dyn Host, name: &str, message: Value, given: &[Value]) -> Flow<Value> {
    if host.hooks.warn.is_defined() {
        return from_frame(host, name, message, given);
    }
    errors::emit_warning(host, &message).map(|()| Value::Int(1))
}

fn die(host: &mut dyn Host, name: &str, error: Value, given: &[Value]) -> Flow<Value> {
    if host.hooks.die.is_defined() { from_frame(host, name, error, given) } else { Err(errors::throw(host, error)) }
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
    let (ask, unset) = (frame_sub(host, "ask")?, Value::from(replacement));
    let arguments = host.symbols.global("DB::args").array();
    arguments.elements_mut().replace(vec![unset.clone()]);
    let facts = host.call(&ask, &[unset.clone(), level.into()], Want::List)?;
    let arguments = arguments.elements().to_vec();
    let is_set = !matches!(&arguments[..], [only] if scalars::is_same_reference(only, &unset));
    let [package, file, line, name, ..] = facts.as_slice() else { return Ok(None) };
    let is_shown = |call: &Caller| match &call.called {
        Called::Sub { code, .. } => code.label().full_name() == convert::plain_text(name),
        _ => convert::plain_text(name) == *"(eval)",
    };
    let real = (level..).map_while(|level| host.caller(level)).find(is_shown).or_else(|| host.caller(level));
    Ok(real.map(|mut call| {
        if is_set && let Called::Sub { arguments: Some(real), .. } = &mut call.called {
            *real = arguments;
        }
        let package = host.symbols.class(&convert::plain_text(package));
        let pragmas = Pragmas { file: convert::plain_text(file), package, ..(*call.site.pragmas).clone() };
        let line = convert::plain_number(line).clamped() as u32;
        Caller { site: Site { line: line.into(), pragmas: pragmas.into() }, ..call }
    }))
}

/// Whether `child` reaches `parent` through `@CARP_NOT`, or through `@ISA` where there is none.
fn trusts(host: &mut dyn Host, child: &Class, parent: &Class) -> Flow<bool> {
    let (mut known, mut next) = (vec![child.name.clone()], 0);
    while let Some(name) = known.get(next).cloned()
        && !known.contains(&parent.name)
    {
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
        if !is_internal && !trusts(host, &called, &caller)? && !trusts(host, &caller, &called)? {
            skipped -= 1;
            if skipped < 0 {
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
    match level {
        Some(level) => summary(host, parts, level),
        None => long_message(host, parts, 0),
    }
}

/// Where the call at `level` was made, or else the running statement.
fn site_at(host: &mut dyn Host, level: usize) -> Flow<Site> {
    Ok(call_at(host, level)?.map_or_else(|| host.own_site().clone(), |call| call.site))
}

fn summary(host: &mut dyn Host, parts: &[Value], level: usize) -> Flow<Value> {
    let mut message = joined(host, parts)?;
    _ = writeln!(message, "{}.", place(&site_at(host, level)?));
    Ok(message.into())
}

fn joined(host: &mut dyn Host, parts: &[Value]) -> Flow<Str> {
    let defined: Vec<Value> = parts.iter().filter(|part| part.is_defined()).cloned().collect();
    convert::join(host, &Str::default(), &defined)
}

/// The site at which a backtrace starts, and the level of the first call that it lists. It starts in an internal
/// package only if there is no other.
fn backtrace_start(host: &mut dyn Host, mut skipped: i64) -> Flow<(Site, usize)> {
    let (mut site, mut first_internal) = (host.site().clone(), None);
    for level in 0.. {
        if !is_listed(host, "CarpInternal", &site.pragmas.package)? {
            skipped -= 1;
            if skipped < 0 {
                if !is_listed(host, "Internal", &site.pragmas.package)? {
                    return Ok((site, level));
                }
                first_internal.get_or_insert((site, level));
            }
        }
        let Some(call) = call_at(host, level)? else { break };
        site = call.site;
    }
    Ok(first_internal.unwrap_or_else(|| (host.site().clone(), 0)))
}

fn long_message(host: &mut dyn Host, parts: &[Value], skipped: i64) -> Flow<Value> {
    if let Some(object) = parts.first().filter(|first| first.is_reference()) {
        return Ok(object.clone());
    }
    let skipped = skipped + setting(host, "CarpLevel")?;
    let (site, first_level) = backtrace_start(host, skipped)?;
    backtrace(host, parts, &site, first_level)
}

fn backtrace(host: &mut dyn Host, parts: &[Value], site: &Site, first_level: usize) -> Flow<Value> {
    let (errno, mut message) = (host.errno, joined(host, parts)?);
    _ = writeln!(message, "{}{}.", place(site), io::input_position(host));
    for level in first_level.. {
        let Some(call) = call_at(host, level)? else { break };
        let called = calls::describe(host, &call.called)?;
        _ = writeln!(message, "\t{called} called{}", place(&call.site));
    }
    host.errno = errno;
    Ok(message.into())
}

/// The facts about one call, by the names that `Carp::caller_info` has for them.
fn caller_info(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let level = convert::integer(host, &arguments[0])?.max(0) as usize;
    let Some(Caller { site, called, want: context }) = call_at(host, level)? else { return Ok(Vec::new()) };
    let (name, text) = match &called {
        Called::Sub { code, .. } => (code.label().full_name(), None),
        Called::EvalBlock => ("(eval)".into(), None),
        Called::EvalText(text) | Called::File(text) => ("(eval)".into(), Some(text)),
    };
    let facts: [(&str, Value); 9] = [
        ("pack", site.pragmas.package.name.clone().into()),
        ("file", site.pragmas.file.clone().into()),
        ("line", site.line.get().into()),
        ("sub", name.into()),
        ("has_args", matches!(called, Called::Sub { arguments: Some(_), .. }).into()),
        ("wantarray", (context != Want::Void).then_some(context == Want::List).into()),
        ("evaltext", text.into()),
        ("is_require", text.map(|_| matches!(called, Called::File(_))).into()),
        ("sub_name", calls::describe(host, &called)?.into()),
    ];
    if want == Want::List {
        return Ok(facts.into_iter().flat_map(|(name, fact)| [name.into(), fact]).collect());
    }
    let record = Hash::default();
    facts.into_iter().for_each(|(name, fact)| record.table_mut().insert(&name.into(), fact));
    Ok(vec![record.into()])
}
