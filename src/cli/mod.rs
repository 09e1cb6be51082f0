//! The command line. It knows only the library's public API.

mod perl;
mod repl;
mod ruby;
mod script;
mod shared;
mod switches;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;

use perlite::{Interpreter, Language};

use shared::Invocation;

/// Why no program runs: a message for standard error, and an exit status.
pub struct UsageError {
    message: String,
    status: i32,
}

fn refuse<T>(message: impl Into<String>) -> Result<T, UsageError> {
    Err(UsageError { message: message.into(), status: 2 })
}

/// The first word is the name that the command was started by.
pub fn run(mut words: Vec<OsString>) -> i32 {
    match words.first_mut() {
        Some(command) if ruby::is_started_by_ruby(command) => *command = "--ruby".into(),
        _ => drop(words.drain(..words.len().min(1))),
    }
    prepare(&words).and_then(carry_out).unwrap_or_else(|refusal| {
        print_error(refusal.message);
        refusal.status
    })
}

fn print_error(message: impl Display) {
    // There is nowhere to report a failure to write this.
    _ = writeln!(std::io::stderr(), "{message}");
}

fn carry_out(mut invocation: Invocation) -> Result<i32, UsageError> {
    invocation.settle()?;
    let language = invocation.program.language;
    let mut interpreter = Interpreter::for_program(invocation.program);
    interpreter.allow_process_control();
    interpreter.set_time_limit(invocation.time_limit);
    if invocation.is_repl {
        return repl::run(language, interpreter).or_else(|error| refuse(format!("perlite: {error}")));
    }
    // The process is about to end, and freeing everything first would only take time.
    Ok(ManuallyDrop::new(interpreter).run())
}

fn is_interactive() -> bool {
    std::io::stdin().is_terminal()
}

/// Which switches there are depends on the language, and the language on the script that follows them.
fn prepare(words: &[OsString]) -> Result<Invocation, UsageError> {
    match (switches::separate(Language::Perl, words), switches::separate(Language::Ruby, words)) {
        (_, Ok(line)) if ruby::is_asked_for(&line) => ruby::prepare(&line, None),
        (Ok(line), Err(refusal)) if !line.has("-E") && ruby::is_asked_for(&line) => Err(refusal),
        (Err(_), Err(refusal)) if words.iter().any(|word| word == "--ruby") => Err(refusal),
        (Err(_), Ok(line)) if ruby::is_named_by_script(&line) => ruby::prepare(&line, None),
        (_, Ok(line)) if (line.has("--ast") || line.has("--dump")) && ruby::script_name(&line).is_none() => {
            ruby::prepare(&line, None)
        }
        (_, Ok(line)) if line.has("--ast") || line.has("--dump") => refuse(
            "--ast and --dump are for Ruby: name a .rb file, or add --ruby. Perl's syntax tree is its op tree, which --concise lists.",
        ),
        (as_perl, as_ruby) => match perl::prepare(&as_perl?)? {
            Invocation { program, .. } if program.language == Language::Ruby => ruby::prepare(&as_ruby?, Some(program)),
            invocation => Ok(invocation),
        },
    }
}
