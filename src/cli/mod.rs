//! The command line. It knows only the library's public API.

mod perl;
mod ruby;
mod script;
mod shared;
mod switches;

use std::ffi::OsString;

use perlite::{Language, Program};

/// Why no program runs: a message for standard error, and an exit status.
pub struct Refusal {
    message: String,
    status: i32,
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { message: message.into(), status: 2 })
}

pub fn run() -> i32 {
    prepare(&std::env::args_os().skip(1).collect::<Vec<_>>()).map_or_else(
        |refusal| {
            eprintln!("{}", refusal.message);
            refusal.status
        },
        |program| program.run(),
    )
}

/// Which switches there are depends on the language, and the language on the script that follows them.
fn prepare(words: &[OsString]) -> Result<Program, Refusal> {
    match (switches::separate(Language::Perl, words), switches::separate(Language::Ruby, words)) {
        (_, Ok(line)) if ruby::is_asked_for(&line) => ruby::prepare(&line, None),
        (Ok(line), Err(refusal)) if !line.has("-E") && ruby::is_asked_for(&line) => Err(refusal),
        (Err(_), Err(refusal)) if words.iter().any(|word| word == "--ruby") => Err(refusal),
        (Err(_), Ok(line)) if ruby::is_named_by_script(&line) => ruby::prepare(&line, None),
        (_, Ok(line)) if line.has("--ast") => ruby::prepare(&line, None),
        (as_perl, as_ruby) => match perl::prepare(&as_perl?)? {
            program if program.language == Language::Ruby => ruby::prepare(&as_ruby?, Some(program)),
            program => Ok(program),
        },
    }
}
