//! What `$^P` asks the interpreter to do for a debugger, and the variables and subs of package `DB` that it uses.
//!
//! The lines of a source are in `@{"_<FILE"}`, and its breakpoints in `%{"_<FILE"}`. A line at which the program can
//! stop is true as a number.

use std::rc::Rc;

use super::{convert, hashes, scalars};
use crate::runtime::{Flow, Host, Runtime, Want};
use crate::value::{Code, Glob, Str, Value};

bitflags::bitflags! {
    /// The bits of `$^P`.
    #[derive(Clone, Copy)]
    pub struct Request: i64 {
        const CALLS = 0x01;
        const STATEMENTS = 0x02;
        const NO_OPTIMIZING = 0x04;
        const POSTPONED = 0x08;
        const SUB_LINES = 0x10;
        const FIRST_STEP = 0x20;
        const GOTOS = 0x80;
        const NAMED_EVALS = 0x100;
        const NAMED_CLOSURES = 0x200;
        const SOURCE = 0x400;
        const EVALS_WITHOUT_SUBS = 0x800;
        const FAILED_EVALS = 0x1000;
    }
}

/// The value of `$^P` under `-d`.
pub const USUAL_REQUESTS: i64 = 0x73f;

/// How many subs have been compiled so far.
#[derive(Default)]
pub struct SubCount(pub u64);

#[inline]
pub fn asks(runtime: &Runtime, request: Request) -> bool {
    match runtime.globals.debugger_flags.scalar().raw() {
        Value::Int(bits) => bits & request.bits() != 0,
        other => convert::plain_number(&scalars::fetch_quietly(&other).into()).clamped() & request.bits() != 0,
    }
}

pub struct Hooks {
    /// `DB::DB`
    pub statement: Glob,
    /// `DB::sub` and `$DB::sub`
    pub call: Glob,
    pub lvalue_call: Glob,
    /// `$DB::single`, `$DB::trace` and `$DB::signal`, each of which stops the program at every statement.
    pub switches: [Glob; 3],
}

impl Hooks {
    pub fn of(runtime: &mut Runtime) -> Rc<Hooks> {
        if let Some(known) = runtime.extension::<Option<Rc<Hooks>>>() {
            return known.clone();
        }
        let [statement, call, lvalue_call, switches @ ..] = ["DB", "sub", "lsub", "single", "trace", "signal"]
            .map(|name| runtime.symbols.global(&format!("DB::{name}")));
        runtime
            .extension::<Option<Rc<Hooks>>>()
            .insert(Rc::new(Hooks { statement, call, lvalue_call, switches }))
            .clone()
    }
}

/// Whether a sub is one of those that calls are sent through, and that `caller` leaves out.
pub fn is_wrapper(code: &Code) -> bool {
    let label = code.label();
    label.package == *"DB" && matches!(label.name.bytes(), b"sub" | b"lsub")
}

pub fn file_glob(runtime: &mut Runtime, file: &Str) -> Glob {
    let main = runtime.symbols.main.clone();
    runtime.symbols.entry(&main, &format!("_<{file}").into())
}

fn retain(host: &mut dyn Host, file: &Str, text: impl FnOnce() -> Str) -> Option<Glob> {
    let text = asks(host, Request::STATEMENTS | Request::SOURCE).then(text)?;
    let glob = file_glob(host, file);
    let lines = text.bytes().split_inclusive(|byte| *byte == b'\n').map(|line| Str::from_storage(line, text.is_wide()));
    let lines = lines.map(|line| Value::dual(0.into(), line));
    glob.array().elements_mut().replace(std::iter::once(Value::Undef).chain(lines).collect());
    glob.scalar().replace(file.into());
    Some(glob)
}

pub fn retain_file(host: &mut dyn Host, file: &Str, text: &Str) {
    retain(host, file, || text.clone());
}

pub fn mark_breakable(file: &Glob, line: u32) {
    if let Some(text) = file.array().elements_mut().at_mut(line as usize).filter(|text| text.is_direct()) {
        *text = Value::dual(line.into(), convert::plain_text(text));
    }
}

/// Calls `DB::postponed`, if there is one.
fn announce(host: &mut dyn Host, news: Value) -> Flow<()> {
    let handler = host.symbols.global("DB::postponed").code().filter(Code::is_defined);
    handler.map_or(Ok(()), |handler| host.call(&handler, &[news], Want::Void).map(drop))
}

/// After a file has been compiled, and before it runs.
pub fn announce_file(host: &mut dyn Host, file: &Str) -> Flow<()> {
    if !asks(host, Request::POSTPONED) {
        return Ok(());
    }
    let glob = file_glob(host, file);
    announce(host, Value::Glob(glob))
}

/// `lines` is `FILE:FIRST-LAST`.
pub fn announce_sub(host: &mut dyn Host, name: &Str, lines: Str) -> Flow<()> {
    let [subs, awaited] = ["DB::sub", "DB::postponed"].map(|table| host.symbols.global(table).hash());
    hashes::store(host, &subs, &name.into(), lines.into())?;
    if hashes::exists(host, &awaited, &name.into())? { announce(host, name.into()) } else { Ok(()) }
}

/// Lets a debugger or a profiler find the lines of a renamed sub under its new name too.
pub fn note_renaming(host: &mut dyn Host, former_name: Str, new_name: Str) -> Flow<()> {
    if !asks(host, Request::SUB_LINES) {
        return Ok(());
    }
    let subs = host.symbols.global("DB::sub").hash();
    let lines = hashes::fetch(host, &subs, &former_name.into())?;
    if lines.is_defined() { hashes::store(host, &subs, &new_name.into(), lines) } else { Ok(()) }
}

/// Has the program stop at its first statement.
pub fn start_stepping(host: &mut dyn Host) -> Flow<()> {
    if !asks(host, Request::FIRST_STEP) {
        return Ok(());
    }
    let single = Hooks::of(host).switches[0].scalar();
    scalars::set(host, &single, 1.into())
}

/// The lines of an `eval` that is still running.
pub struct RetainedEval {
    glob: Glob,
    subs_before: u64,
}

pub fn retain_eval(host: &mut dyn Host, file: &Str, text: &Str) -> Option<RetainedEval> {
    if host.site().pragmas.package.name == *"DB" {
        return None;
    }
    let as_perl_compiles_it = || {
        let mut text = text.clone();
        text.push_str("\n;");
        text
    };
    Some(RetainedEval { glob: retain(host, file, as_perl_compiles_it)?, subs_before: host.extension::<SubCount>().0 })
}

impl RetainedEval {
    /// The lines stay only if a sub may still need them, or `$^P` says so.
    pub fn finish(self, host: &mut dyn Host, has_succeeded: bool) {
        let request = if has_succeeded { Request::EVALS_WITHOUT_SUBS } else { Request::FAILED_EVALS };
        if host.extension::<SubCount>().0 == self.subs_before && !asks(host, request) {
            host.symbols.main.stash.table_unwatched().remove(&self.glob.name);
        }
    }
}
