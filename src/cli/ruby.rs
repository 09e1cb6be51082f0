//! The meaning of ruby's switches, from the arguments and then from the `#!` line.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use perlite::{Language, Program, Repetition, Verbosity};

use super::Refusal;
use super::script::{self, Origin};
use super::shared::Invocation;
use super::switches::{self, Separated, Switch};

/// Whether the words alone say that the program is Ruby.
pub fn is_asked_for(line: &Separated) -> bool {
    line.has("--ruby") || script_name(line).is_some_and(|name| name.as_bytes().ends_with(b".rb"))
}

/// Whether the script is a file, which can be read twice, whose `#!` line names ruby.
pub fn is_named_by_script(line: &Separated) -> bool {
    let file = script_name(line).filter(|name| Path::new(name).is_file());
    file.and_then(|name| std::fs::read(name).ok()).is_some_and(|source| script::names_ruby(&source))
}

fn script_name(line: &Separated) -> Option<&OsString> {
    line.arguments.first().filter(|_| !line.has("-e"))
}

/// `loaded` is the program, if it has been read already.
pub fn prepare(line: &Separated, loaded: Option<Program>) -> Result<Invocation, Refusal> {
    let (mut invocation, mut origin) = (Invocation::default(), Origin::default());
    invocation.program.language = Language::Ruby;
    invocation.program.arguments = line.arguments.clone();
    line.read().into_iter().try_for_each(|switch| apply(&mut invocation, &mut origin, switch))?;
    match (loaded, &mut invocation.program) {
        (Some(loaded), program) => {
            (program.name, program.source, program.arguments) = (loaded.name, loaded.source, loaded.arguments)
        }
        (None, _) => script::load(&mut invocation, &origin)?,
    }
    let first_line = script::first_line(&invocation.program.source);
    if let Some(text) = first_line.and_then(|line| script::switches_after(line, "ruby")) {
        let switches = switches::parse_line(Language::Ruby, text)?;
        switches.into_iter().try_for_each(|switch| apply(&mut invocation, &mut origin, switch))?;
    }
    Ok(invocation)
}

fn apply(invocation: &mut Invocation, origin: &mut Origin, Switch { name, value }: Switch) -> Result<(), Refusal> {
    let switches = &mut invocation.program.ruby;
    match (name, &value[..]) {
        ("e", _) => origin.add_code(&value),
        ("n", _) => switches.repetition = switches.repetition.max(Repetition::EachLine),
        ("p", _) => switches.repetition = Repetition::EachLinePrinted,
        ("a", _) => switches.autosplit = true,
        ("F", _) => switches.field_separator = Some(value),
        ("l", _) => switches.chomps = true,
        ("r", _) => switches.requires.push(OsString::from_vec(value)),
        ("W", b"0") => switches.verbosity = Verbosity::Silent,
        ("W", b"1") => switches.verbosity = Verbosity::Normal,
        ("w" | "W", _) => switches.verbosity = Verbosity::Verbose,
        ("ast", _) => switches.ast = true,
        _ => invocation.apply(name, &value)?,
    }
    Ok(())
}
