//! Finding the program's text, and reading its `#!` line.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use encoding_rs::Encoding;
use memchr::memmem;
use perlite::{Language, Program};

use super::shared::Invocation;
use super::{UsageError, refuse};

/// What the switches say of where the program is.
#[derive(Default)]
pub struct Origin {
    /// The lines of `-e`.
    code: Option<Vec<u8>>,
    /// `-x`, with its folder, which may be empty.
    pub embedded: Option<OsString>,
    pub searches_path: bool,
}

impl Origin {
    pub fn add_code(&mut self, line: &[u8]) {
        self.code.get_or_insert_default().extend([line, b"\n"].concat());
    }
}

/// With no script, and a person at standard input, the REPL takes its place.
pub fn load(Invocation { program, is_repl, .. }: &mut Invocation, origin: &Origin) -> Result<(), UsageError> {
    *is_repl |=
        origin.code.is_none() && program.arguments.is_empty() && !program.only_compiles() && super::is_interactive();
    if *is_repl {
        program.name = "-".into();
        if origin.code.is_some() {
            return refuse("--repl takes no program: use -M or -r to load code first.");
        }
    } else if let Some(code) = origin.code.clone() {
        (program.name, program.source) = ("-e".into(), code);
    } else {
        program.name = if program.arguments.is_empty() { "-".into() } else { program.arguments.remove(0) };
        if origin.searches_path && !program.name.as_bytes().contains(&b'/') {
            program.name = find_on_path(&program.name)?;
        }
        let name = program.name.display();
        program.source = read(&program.name).map_err(|error| match program.language {
            Language::Perl => failure(format!("Can't open perl script \"{name}\""), &error),
            Language::Ruby => {
                UsageError { message: format!("perlite: {} -- {name} (LoadError)", reason(&error)), status: 1 }
            }
        })?;
    }
    if let Some(folder) = &origin.embedded {
        skip_to_script(&mut program.source, program.language)?;
        change_folder(folder)?;
    }
    Ok(())
}

/// An empty name is the current folder.
pub fn change_folder(folder: &OsStr) -> Result<(), UsageError> {
    let is_there = folder.is_empty() || std::env::set_current_dir(folder).is_ok();
    if is_there { Ok(()) } else { refuse(format!("Can't chdir to {}", folder.display())) }
}

/// As after `die`, the exit status is the number of the error.
fn failure(what: String, error: &io::Error) -> UsageError {
    UsageError { message: format!("{what}: {}", reason(error)), status: error.raw_os_error().unwrap_or(255) }
}

fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}

fn read(name: &OsStr) -> io::Result<Vec<u8>> {
    let mut source = Vec::new();
    if name == "-" { io::stdin().read_to_end(&mut source) } else { File::open(name)?.read_to_end(&mut source) }?;
    // Some editors save in UTF-16, and say so with a byte order mark.
    Ok(match Encoding::for_bom(&source) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => encoding.decode(&source).0.into_owned().into_bytes(),
        _ => source,
    })
}

fn find_on_path(name: &OsStr) -> Result<OsString, UsageError> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.map_or_else(|| refuse(format!("Can't find {} on PATH", name.display())), |path| Ok(path.into()))
}

/// `-x`
fn skip_to_script(source: &mut Vec<u8>, language: Language) -> Result<(), UsageError> {
    let is_other_text =
        |line: &&[u8]| first_line(line).and_then(|line| memmem::find(line, language.name().as_bytes())).is_none();
    let skipped: usize = source.split_inclusive(|byte| *byte == b'\n').take_while(is_other_text).map(<[u8]>::len).sum();
    source.drain(..skipped);
    if source.is_empty() { refuse(format!("No {language:?} script found in input")) } else { Ok(()) }
}

/// What follows `#!`.
pub fn first_line(source: &[u8]) -> Option<&[u8]> {
    let source = source.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(source);
    source.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()
}

/// The rest of a `#!` line that names this interpreter.
pub fn switches_after<'a>(line: &'a [u8], interpreter: &str) -> Option<&'a [u8]> {
    let find = |text: &str| memmem::find(line, text.as_bytes());
    let rest = &line[find(&format!("{interpreter} -")).or_else(|| find(interpreter))?..];
    Some(&rest[rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len())..])
}

/// True of `#!/usr/bin/ruby` and of `#!/usr/bin/perlite --ruby`.
pub fn names_ruby(source: &[u8]) -> bool {
    let is_ruby = |word: &[u8]| {
        word == b"--ruby" || word.rsplit(|byte| *byte == b'/').take(1).any(|name| name.starts_with(b"ruby"))
    };
    first_line(source).is_some_and(|line| line.split(u8::is_ascii_whitespace).any(is_ruby))
}

/// A script that names another interpreter is given to it, as perl does.
pub fn hand_over(line: &[u8], program: &Program) -> Result<(), UsageError> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(OsStr::from_bytes);
    if program.name == "-e" || program.name == "-" {
        return Ok(());
    }
    let Some(interpreter) = words.next() else { return Ok(()) };
    if program.only_compiles() {
        return refuse(format!("{} is a script for {}, not for Perl.", program.name.display(), interpreter.display()));
    }
    let error = Command::new(interpreter).args(words).arg(&program.name).args(&program.arguments).exec();
    Err(failure(format!("Can't exec {}", interpreter.display()), &error))
}
