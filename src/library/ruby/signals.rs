//! The calls that `Signal` is built on. A handler runs at the next pass of a loop or call of a method.

use super::threads;
use crate::runtime::process::signals::{self, Response};
use crate::runtime::process::{self, calls, is_confined};
use crate::runtime::ruby::{Ruby, methods};
use crate::runtime::{Flow, Host};
use crate::value::Value;
use crate::value::ruby::{Symbol, sym};

/// The signals that raise an exception, so that `ensure` clauses run and output is written.
const RAISING: [i32; 7] =
    [libc::SIGINT, libc::SIGHUP, libc::SIGTERM, libc::SIGALRM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGQUIT];

methods! { SUPPORT = |ruby, support: &Value, call|
    "signal_names" () => (0..signals::COUNT.min(32)).map(signals::name).collect::<Vec<_>>();
    "raising_signals" () => RAISING.to_vec();
    "ignores_signal?" (signal: i64) => calls::swap_disposition(signal as i32, None).is_ignored();
    "respond_to_signal" (signal: i64, response: Symbol) => {
        ruby.claim_process("Handling a signal")?;
        signals::respond(ruby.host.perl(), signal as i32, match response.name() {
            "default" => default_response(signal as i32),
            "system" => Response::Default,
            "ignore" => Response::Ignore,
            _ => Response::Call(deliver),
        })
    };
    "send_signal" (process: i64, signal: i64) => {
        if process::kill(process as i32, signal as i32) < 0 {
            return Err(ruby.system_error(&std::io::Error::last_os_error(), ""));
        }
        process::poll_signals(ruby.host.perl())?
    };
}

fn deliver(host: &mut dyn Host, signal: i32) -> Flow<()> {
    threads::post_signal(&mut host.as_ruby(), signal);
    Ok(())
}

fn default_response(signal: i32) -> Response {
    match signal {
        // The write then fails with `EPIPE`. Unlike an ignored signal, a caught one is not passed on to a child.
        libc::SIGPIPE => Response::Call(|_, _| Ok(())),
        _ if RAISING.contains(&signal) => Response::Call(deliver),
        _ => Response::Default,
    }
}

/// Gives signals their meaning in Ruby, apart from those that the process was started ignoring.
pub fn set_defaults(ruby: &mut Ruby) {
    let host = ruby.host.perl();
    if is_confined(host) {
        return;
    }
    for signal in RAISING.into_iter().chain([libc::SIGPIPE]).filter(|signal| signals::has_default_action(*signal)) {
        signals::respond(host, signal, default_response(signal));
    }
}

/// The signal that an exception stands for.
pub fn signal_in(exception: &Value) -> Option<i32> {
    let Value::Int(signal) = exception.holder()?.field(sym!("@__signal"))? else { return None };
    Some(signal as i32)
}

/// Ends the process as the signal would have, so that its parent learns why.
pub fn die_of(host: &mut dyn Host, signal: i32) {
    if !is_confined(host) {
        signals::respond(host, signal, Response::Default);
        process::kill(std::process::id() as i32, signal);
    }
}
