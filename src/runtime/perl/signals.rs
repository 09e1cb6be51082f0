//! `%SIG`: signal handlers, and the `__DIE__` and `__WARN__` hooks.
//!
//! The system's handler only sets a flag. The program's handler runs later, between two ops, where
//! anything is safe; until it returns, the same signal waits.

use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;
use nix::sys::signal::Signal;

use super::magic::{self, HashMagic};
use super::system::calls::{self, Disposition};
use super::system::variables::key_after;
use super::warnings::{self, Category};
use super::{convert, deref, errors, symbols, system};
use crate::runtime::{Flow, Host, Want, interrupt};
use crate::value::{Hash, Str, Value};

/// One more than the highest signal.
pub const COUNT: i32 = if cfg!(target_os = "linux") { 65 } else { 32 };

static PENDING: AtomicBool = AtomicBool::new(false);
static ARRIVED: [AtomicBool; COUNT as usize] = [const { AtomicBool::new(false) }; COUNT as usize];

pub extern "C" fn note_arrival(signal: i32) {
    ARRIVED.get(signal as usize).inspect(|flag| flag.store(true, Ordering::Relaxed));
    PENDING.store(true, Ordering::Relaxed);
}

/// A signal's name, without `SIG`.
pub fn name(number: i32) -> String {
    match (number, Signal::try_from(number)) {
        (_, Ok(signal)) => signal.as_str()[3..].to_owned(),
        (0, _) => "ZERO".into(),
        (34, _) => "RTMIN".into(),
        (64, _) => "RTMAX".into(),
        _ => format!("NUM{number}"),
    }
}

pub const SYNONYMS: [(&str, i32); 3] = [("IOT", libc::SIGABRT), ("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

pub fn number(wanted: &str) -> Option<i32> {
    let synonym = SYNONYMS.into_iter().find(|(name, _)| *name == wanted).map(|(_, number)| number);
    let named = || Signal::iterator().find(|signal| signal.as_str()[3..] == *wanted).map(|signal| signal as i32);
    let may_be_numbered = ["ZERO", "RTM", "NUM"].iter().any(|start| wanted.starts_with(start));
    synonym.or_else(named).or_else(|| (0..COUNT).find(|number| may_be_numbered && name(*number) == wanted))
}

/// The machine asks this at back edges and calls.
#[inline(always)]
pub fn are_pending() -> bool {
    PENDING.load(Ordering::Relaxed)
}

/// For native code to read.
#[cfg(feature = "jit")]
pub fn pending_flag() -> &'static AtomicBool {
    &PENDING
}

/// Makes every interpreter of the process look for signals and interrupts.
pub fn ask_for_attention() {
    PENDING.store(true, Ordering::SeqCst);
}

/// For after a system call that a signal may have cut short.
#[inline]
pub fn poll(host: &mut dyn Host) -> Flow<()> {
    if are_pending() { dispatch(host) } else { Ok(()) }
}

/// A new process does not answer its parent's signals.
pub fn forget_pending() {
    ARRIVED.iter().for_each(|flag| flag.store(false, Ordering::Relaxed));
}

#[derive(Default)]
struct Table {
    handlers: HashMap<i32, Value>,
    /// The signals that are not `%SIG`'s to handle.
    diverted: HashMap<i32, NativeHandler>,
    running: Vec<i32>,
    afterwards: Option<AfterHandlers>,
}

/// It runs after the handlers whenever attention has been asked for, and is where Ruby switches threads.
pub type AfterHandlers = fn(&mut dyn Host) -> Flow<()>;

pub fn run_after_handlers(host: &mut dyn Host, afterwards: AfterHandlers) {
    host.extension::<Table>().afterwards = Some(afterwards);
}

/// It runs where a handler of `%SIG` would.
pub type NativeHandler = fn(&mut dyn Host, i32) -> Flow<()>;

/// What a signal does, for a language that keeps its own handlers.
#[derive(Clone, Copy)]
pub enum Response {
    Default,
    Ignore,
    Call(NativeHandler),
}

pub fn respond(host: &mut dyn Host, signal: i32, response: Response) {
    let table = host.extension::<Table>();
    table.handlers.remove(&signal);
    table.diverted.remove(&signal);
    let disposition = match response {
        Response::Default => Disposition::Default,
        Response::Ignore => Disposition::Ignore,
        Response::Call(handler) => {
            table.diverted.insert(signal, handler);
            Disposition::Catch(note_arrival)
        }
    };
    calls::swap_disposition(signal, Some(disposition));
}

/// Whether the signal is neither ignored nor caught.
pub fn has_default_action(signal: i32) -> bool {
    calls::swap_disposition(signal, None).is_default()
}

/// Obeys any interrupt, and runs the handler of each signal that has arrived.
#[cold]
pub fn dispatch(host: &mut dyn Host) -> Flow<()> {
    PENDING.store(false, Ordering::SeqCst);
    let is_confined = system::is_confined(host);
    // A request for another interpreter must stay pending until that one has seen it.
    if interrupt::are_outstanding() || is_confined && ARRIVED.iter().any(|flag| flag.load(Ordering::Relaxed)) {
        ask_for_attention();
    }
    interrupt::check(host)?;
    if !is_confined {
        for (signal, flag) in (0..).zip(&ARRIVED) {
            if flag.load(Ordering::Relaxed) && !host.extension::<Table>().running.contains(&signal) {
                flag.store(false, Ordering::Relaxed);
                host.extension::<Table>().running.push(signal);
                let (errno, outcome) = (host.errno, run_handler(host, signal));
                host.extension::<Table>().running.pop();
                host.errno = errno;
                // Other signals may have waited for this handler, or been skipped because it died.
                PENDING.store(true, Ordering::Relaxed);
                outcome?;
            }
        }
    }
    host.extension::<Table>().afterwards.map_or(Ok(()), |afterwards| afterwards(host))
}

fn run_handler(host: &mut dyn Host, signal: i32) -> Flow<()> {
    if let Some(handler) = host.extension::<Table>().diverted.get(&signal).copied() {
        return handler(host, signal);
    }
    let (handler, name) = (host.extension::<Table>().handlers.get(&signal).cloned().unwrap_or_default(), name(signal));
    let Some(code) = deref::handler(host, &handler) else {
        if !matches!(disposition(&handler), Disposition::Catch(_)) {
            return Ok(());
        }
        let (_, sub) = symbols::split_name(&convert::plain_text(&handler));
        return warnings::warn(host, Category::Signal, format_args!("SIG{name} handler \"{sub}\" not defined.\n"));
    };
    let error = host.globals.error.scalar().raw();
    host.call(&code, &[name.into()], Want::Void)?;
    super::scalars::fetch_quietly(&error).map(|error| host.globals.error.scalar().replace(error));
    Ok(())
}

fn disposition(handler: &Value) -> Disposition {
    match handler {
        Value::Str(name) if *name == *"IGNORE" => Disposition::Ignore,
        Value::Str(name) if *name == *"DEFAULT" || name.is_empty() => Disposition::Default,
        Value::Undef | Value::False => Disposition::Default,
        _ => Disposition::Catch(note_arrival),
    }
}

pub fn install(hash: &Hash) {
    magic::attach_to_hash(hash, Handlers);
}

struct Handlers;

fn hook<'a>(host: &'a mut dyn Host, key: &Str) -> Option<&'a mut Value> {
    match key.bytes() {
        b"__DIE__" => Some(&mut host.hooks.die),
        b"__WARN__" => Some(&mut host.hooks.warn),
        _ => None,
    }
}

/// A sub that is given by name is in `main`, unless the name says otherwise.
fn qualified(handler: Value) -> Value {
    match (&handler, disposition(&handler)) {
        (Value::Str(name), Disposition::Catch(_)) if symbols::split_name(name).0.is_none() => {
            format!("main::{name}").into()
        }
        _ => handler,
    }
}

impl HashMagic for Handlers {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        let key = convert::plain_text(key);
        if let Some(hook) = hook(host, &key) {
            return Ok(hook.clone());
        }
        let Some(signal) = number(&key.to_string()) else { return Ok(Value::Undef) };
        let inherited = || calls::swap_disposition(signal, None).is_ignored().then_some("IGNORE").into();
        Ok(host.extension::<Table>().handlers.get(&signal).cloned().unwrap_or_else(inherited))
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        Ok(self.fetch(host, key)?.is_defined() || number(&convert::plain_text(key).to_string()).is_some())
    }

    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let hooks = [("__DIE__", &host.hooks.die), ("__WARN__", &host.hooks.warn)];
        let hooks = hooks.into_iter().filter(|(_, hook)| hook.is_defined()).map(|(name, _)| name.to_owned());
        Ok(key_after((1..COUNT).map(name).chain(SYNONYMS.map(|(name, _)| name.into())).chain(hooks), previous))
    }

    fn store(&self, host: &mut dyn Host, key: &Value, handler: Value) -> Flow<()> {
        let (key, handler) = (convert::plain_text(key), qualified(handler));
        if let Some(hook) = hook(host, &key) {
            *hook = handler;
            return Ok(());
        }
        match number(&key.to_string()) {
            Some(signal) => {
                system::claim_process(host, "Handling a signal")?;
                poll(host)?;
                calls::swap_disposition(signal, Some(disposition(&handler)));
                host.extension::<Table>().diverted.remove(&signal);
                host.extension::<Table>().handlers.insert(signal, handler);
                Ok(())
            }
            None if key.bytes().starts_with(b"_") => Err(errors::error(host, format_args!("No such hook: {key}"))),
            None if !handler.is_defined() => Ok(()),
            None => warnings::warn(host, Category::Signal, format_args!("No such signal: SIG{key}")),
        }
    }

    fn delete(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        let old = self.fetch(host, key)?;
        if old.is_defined() {
            self.store(host, key, Value::Undef)?;
        }
        Ok(old)
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        host.hooks = errors::Hooks::default();
        for (signal, _) in std::mem::take(&mut host.extension::<Table>().handlers) {
            calls::swap_disposition(signal, Some(Disposition::Default));
        }
        Ok(())
    }
}
