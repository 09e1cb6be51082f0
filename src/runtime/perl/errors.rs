//! Raising exceptions and issuing warnings: the position in the message, and the `__DIE__` and `__WARN__` hooks.

use crate::runtime::{Called, Site};
use std::fmt::{Display, Write};

use super::phases::Phase;
use super::warnings::{self, Category};
use super::{convert, deref, io};
use crate::runtime::{Cause, Flow, Host, Unwind, Want};
use crate::value::{Str, Value};

/// Returns from the current function with an exception, formatted as by `format!`.
macro_rules! fail {
    ($host:expr, $($message:tt)*) => {{
        let message = format!($($message)*);
        return Err($crate::runtime::perl::errors::error($host, message));
    }};
}
pub(crate) use fail;

/// `$SIG{__DIE__}` and `$SIG{__WARN__}`.
#[derive(Default)]
pub struct Hooks {
    pub die: Value,
    pub warn: Value,
    /// The latest exception was raised where a failed destructor is worth a warning.
    pub warns_in_cleanup: bool,
    /// Where the latest exception was raised. It is kept only for a host, which sets it to something first.
    pub trace: Option<Trace>,
}

#[derive(Default)]
pub struct Trace {
    /// Each statement that was running, innermost first, with the sub that it is in.
    pub steps: Vec<(Site, Option<Str>)>,
    pub is_from_compiler: bool,
}

/// Raising is common and reading the trace is not, so it is cut short.
const LONGEST_TRACE: usize = 32;

fn trace(host: &dyn Host) -> Trace {
    let (mut steps, mut site) = (Vec::new(), host.site().clone());
    for call in (0..LONGEST_TRACE).map_while(|level| host.caller(level)) {
        let sub = match call.called {
            Called::EvalBlock => continue,
            Called::Sub { code, .. } => Some(code.label().full_name()),
            _ => None,
        };
        steps.push((std::mem::replace(&mut site, call.site), sub));
    }
    steps.push((site, None));
    steps.retain(|(site, _)| !site.is_built_in() && site.line.get() > 0);
    Trace { steps, is_from_compiler: false }
}

/// " at FILE line N.\n", with the last line read if there is one.
pub fn position(host: &dyn Host) -> Str {
    let site = host.own_site();
    let mut text = Str::default();
    if site.line.get() != 0 {
        _ = write!(text, " at {} line {}", site.pragmas.file, site.line.get());
    }
    text.push_str(&io::input_position(host));
    text.push_str(if host.phases.current == Phase::Destruct { " during global destruction.\n" } else { ".\n" });
    text
}

/// The message, with the current position unless it ends in a newline.
pub fn located(host: &dyn Host, mut message: Str) -> Value {
    if !message.bytes().ends_with(b"\n") {
        message.push(&position(host));
    }
    super::taint::tainted_if(super::taint::is_noted(), message.into())
}

#[cold]
pub fn error(host: &mut dyn Host, message: impl Display) -> Unwind {
    let message = located(host, message.to_string().into());
    throw(host, message)
}

#[cold]
pub fn unsupported(host: &mut dyn Host, feature: impl Display) -> Unwind {
    error(host, format_args!("perlite does not support {feature}"))
}

#[cold]
pub fn read_only(host: &mut dyn Host) -> Unwind {
    error(host, "Modification of a read-only value attempted")
}

/// Raises `exception` as it is, after the `__DIE__` hook has seen it.
#[cold]
pub fn throw(host: &mut dyn Host, exception: Value) -> Unwind {
    crate::runtime::sources::mark_running_op(host);
    host.hooks.warns_in_cleanup = warnings::is_enabled(host, Category::Misc);
    if let Err(other) = run_hook(host, |hooks| &mut hooks.die, &exception) {
        return other;
    }
    if host.hooks.trace.is_some() {
        host.hooks.trace = Some(trace(host));
    }
    Cause::Exception(exception).into()
}

/// Issues `message` as it is: to the `__WARN__` hook, or else to standard error.
pub fn emit_warning(host: &mut dyn Host, message: &Value) -> Flow<()> {
    if !run_hook(host, |hooks| &mut hooks.warn, message)? {
        let text = convert::text(host, message)?;
        io::write_error(host, &text)?;
    }
    Ok(())
}

/// A hook is switched off while it runs. Returns whether there was one.
fn run_hook(host: &mut dyn Host, slot: fn(&mut Hooks) -> &mut Value, argument: &Value) -> Flow<bool> {
    let hook = slot(&mut host.hooks).clone();
    let Some(code) = deref::handler(host, &hook) else { return Ok(false) };
    *slot(&mut host.hooks) = Value::Undef;
    let result = host.call(&code, std::slice::from_ref(argument), Want::Void);
    if !slot(&mut host.hooks).is_defined() {
        *slot(&mut host.hooks) = hook;
    }
    result.map(|_| true)
}

/// Refuses one allocation of more than the limit, with an error that a program can catch.
#[inline]
pub fn check_size(host: &mut dyn Host, count: usize, item_size: usize, what: &str) -> Flow<()> {
    crate::runtime::interrupt::check_memory(host, count.saturating_mul(item_size))?;
    if count.saturating_mul(item_size) > crate::runtime::limits::ALLOCATION {
        fail!(host, "Out of memory during {what}: past the limit of 4 GiB for one allocation");
    }
    Ok(())
}
