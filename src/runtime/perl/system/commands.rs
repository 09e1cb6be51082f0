//! Starting other programs: `system`, `exec`, backticks, and `open` on a pipe.
//!
//! Invariant: every handle is flushed before a program starts, so output appears in the order it was printed.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::calls::{self, Disposition};
use super::errno::{self, OrErrno};
use super::{path_of, processes};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::input::{self, Names};
use crate::runtime::perl::io::{self as files, Channel, Mode, control, layers};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, hashes};
use crate::runtime::stream::{Descriptor, Device};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Glob, Str, Value};

pub enum CommandLine {
    /// One string, which goes to the shell only if it needs one.
    Shell(Str),
    /// `words` starts with the name that the program is to see as its own.
    Direct { program: Str, words: Vec<Str> },
}

impl CommandLine {
    pub fn of(host: &mut dyn Host, program: Option<&Value>, words: &[Value]) -> Flow<CommandLine> {
        let program = program.map(|program| convert::text(host, program)).transpose()?;
        let words: Vec<Str> = words.iter().map(|word| convert::text(host, word)).collect::<Flow<_>>()?;
        Ok(match (program, words.as_slice()) {
            (None, [line]) => CommandLine::Shell(line.clone()),
            (program, _) => {
                CommandLine::Direct { program: program.or(words.first().cloned()).unwrap_or_default(), words }
            }
        })
    }

    /// The program, and all its words.
    fn split(&self) -> (Str, Vec<Str>) {
        match self {
            CommandLine::Direct { program, words } => (program.clone(), words.clone()),
            CommandLine::Shell(line) if needs_shell(line.bytes().trim_ascii()) => {
                ("/bin/sh".into(), vec!["sh".into(), "-c".into(), line.clone()])
            }
            CommandLine::Shell(line) => {
                let words = line.bytes().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
                let words: Vec<Str> = words.map(Str::from_bytes).collect();
                (words.first().cloned().unwrap_or_default(), words)
            }
        }
    }
}

fn needs_shell(line: &[u8]) -> bool {
    let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    line.iter().any(|byte| b"$&*(){}[]'\";\\|?<>~`\n".contains(byte))
        || matches!(first_word, b"." | b"exec")
        || first_word.contains(&b'=')
}

fn environment(host: &mut dyn Host) -> Flow<Vec<(Str, Str)>> {
    let variables = host.symbols.global("ENV").hash();
    let mut texts = Vec::new();
    for item in hashes::pairs(host, &variables)? {
        let item = crate::runtime::perl::scalars::fetch(host, &item)?;
        let text = if item.is_defined() { convert::text(host, &item)? } else { Str::default() };
        let text = text.narrowed().unwrap_or(text);
        texts.push(text.slice(0..memchr::memchr(0, text.bytes()).unwrap_or(text.len())));
    }
    Ok(texts.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect())
}

/// Prepares the command and hands it to `start`. Gives nothing, after a warning, if it cannot be run.
fn launch<T>(
    host: &mut dyn Host,
    line: &CommandLine,
    start: impl Fn(&mut Command) -> io::Result<T>,
) -> Flow<Option<T>> {
    let (environment, (program, words)) = (environment(host)?, line.split());
    let owns_process = !super::is_confined(host);
    let attempt = |program: &Str, words: &[Str]| {
        let mut command = Command::new(path_of(program));
        command.arg0(path_of(words.first().unwrap_or(program))).args(words.iter().skip(1).map(path_of));
        command.env_clear().envs(environment.iter().map(|(name, value)| (path_of(name), path_of(value))));
        if !owns_process {
            return start(&mut command);
        }
        calls::pass_on_ignored_sigpipe(&mut command);
        calls::passing_on_huge_pages(|| start(&mut command))
    };
    files::flush_all(host);
    let started = attempt(&program, &words).or_else(|error| match errno::of(&error) {
        // A script with no `#!` line is for the shell.
        libc::ENOEXEC => {
            attempt(&"/bin/sh".into(), &[&["sh".into(), program.clone()], words.get(1..).unwrap_or_default()].concat())
        }
        _ => Err(error),
    });
    if let Err(error) = &started {
        warnings::warn(host, Category::Exec, format_args!("Can't exec \"{program}\": {}", errno::describe(error)))?;
    }
    Ok(started.or_errno(host))
}

pub fn system(host: &mut dyn Host, line: &CommandLine) -> Flow<Value> {
    let Some(child) = launch(host, line, Command::spawn)? else { return Ok(processes::set_status(host, -1).into()) };
    // An interrupt from the terminal is meant for the child.
    let saved = [libc::SIGINT, libc::SIGQUIT].map(|signal| calls::swap_disposition(signal, Some(Disposition::Ignore)));
    let status = processes::wait_for(host, child.id() as i32);
    saved.iter().for_each(calls::SavedDisposition::restore);
    status.map(Value::from)
}

/// Returns only if it fails.
pub fn exec(host: &mut dyn Host, line: &CommandLine) -> Flow<Value> {
    super::claim_process(host, "exec")?;
    // `exec` resets this before it finds that it cannot go on.
    let sigpipe = calls::swap_disposition(libc::SIGPIPE, None);
    let attempt = |command: &mut Command| Err::<(), _>(command.exec()).inspect_err(|_| sigpipe.restore());
    launch(host, line, attempt).map(|_| 0.into())
}

pub fn open_pipe(host: &mut dyn Host, line: &CommandLine, mode: Mode) -> Flow<Option<Channel>> {
    if matches!(line, CommandLine::Shell(line) if line.is_empty()) {
        warnings::warn(host, Category::Pipe, "Missing command in piped open")?;
        host.errno = libc::EPIPE;
        return Ok(None);
    }
    let connect = if mode.reads() { Command::stdout::<Stdio> } else { Command::stdin::<Stdio> };
    let child = launch(host, line, |command| connect(command, Stdio::piped()).spawn())?;
    Ok(child.and_then(|mut child: Child| {
        let end = child.stdout.take().map(Descriptor::new).or(child.stdin.take().map(Descriptor::new))?;
        Some(Channel { child: Some(child.id() as i32), ..Channel::new(Device::File(end), mode) })
    }))
}

pub fn backticks(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let [_] = arguments else { fail!(host, "Not enough arguments for quoted execution (``, qx)") };
    let line = CommandLine::of(host, None, arguments)?;
    let Some(channel) = open_pipe(host, &line, Mode::Read)? else {
        processes::set_status(host, -1);
        return Ok(Vec::new());
    };
    let pipe = host.io.handle(Glob::named("main".into(), Str::default()));
    pipe.install(channel);
    layers::apply_defaults(host, &pipe, Mode::Read)?;
    let output = match want {
        Want::List => input::all_records(host, &pipe, Names::Literal)?,
        _ => vec![input::read_characters(host, &pipe, usize::MAX)?.into()],
    };
    let errno = host.errno;
    control::close(host, &[Value::Glob(pipe.glob)])?;
    host.errno = errno;
    Ok(output)
}
