//! The calls that `Signal` is built on. A handler runs at the next pass of a loop or call of a method.

use crate::runtime::process::signals::{self, Response};
use crate::runtime::process::{self, is_confined};
use crate::runtime::ruby::{Ruby, methods};
use crate::runtime::{Flow, Host};
use crate::value::Value;
use crate::value::ruby::{Symbol, sym};

methods! { SUPPORT = |ruby, support: &Value, call|
    "signal_names" () => (0..signals::COUNT.min(32)).map(signals::name).collect::<Vec<_>>();
    "respond_to_signal" (signal: i64, response: Symbol) => {
        ruby.claim_process("Handling a signal")?;
        signals::respond(ruby.host.perl(), signal as i32, match response.name() {
            "default" => Response::Default,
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
    super::threads::post_signal(&mut host.as_ruby(), signal);
    Ok(())
}

/// Makes Ctrl-C raise `Interrupt`, unless something else has been chosen for it.
pub fn raise_interrupts(ruby: &mut Ruby) {
    let host = ruby.host.perl();
    if !is_confined(host) && signals::has_default_action(libc::SIGINT) {
        signals::respond(host, libc::SIGINT, Response::Call(deliver));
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
