//! `File::Glob`.

use super::exports;
use super::exports::Export::OnRequest;
use crate::library::perl::entry::{set_variable, variable};
use crate::runtime::perl::system::wildcards::{self, Options, WasAborted};
use crate::runtime::perl::{convert, system};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

const ABORTED: i64 = -2;

pub static FILE_GLOB: &[Native] = &[
    Native::list("bsd_glob", 1, expand),
    Native::list("bsd_csh_glob", 1, expand),
    Native::list("_all", 1, |host, given, _| wildcards::all(host, &given[0])),
    Native::scalar("GLOB_ERROR", 0, |host, _| Ok(if host.extension::<WasAborted>().0 { ABORTED } else { 0 }.into()))
        .prototyped(""),
];

fn expand(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let flags = arguments.get(1).cloned().map_or_else(|| variable(host, "File::Glob::DEFAULT_FLAGS"), Ok)?;
    let (pattern, flags) = (convert::text(host, &arguments[0])?, system::int(host, &flags)?);
    Ok(wildcards::expand(host, &pattern, Options::from_bits_truncate(flags)))
}

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    const TAGS: &str = "glob bsd_glob";
    let errors = constants! { GLOB_NOSPACE = { -1 } GLOB_ABEND = ABORTED };
    let groups = [OnRequest.group(TAGS, errors, "GLOB_ERROR bsd_glob"), OnRequest.group("", &[], "csh_glob")];
    let class = exports::publish(host, "File::Glob", &groups)?;
    for flag in <Options as bitflags::Flags>::FLAGS {
        let name = format!("GLOB_{}", flag.name());
        exports::define_constant(host, &class, &name, flag.value().bits());
        exports::list(host, &class, OnRequest, TAGS, &[name.into()]);
    }
    set_variable(host, "File::Glob::DEFAULT_FLAGS", Options::CSH.bits());
    Ok(())
}
