//! The switches that mean the same in both languages.

use perlite::{Jit, JitMode};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use perlite::{Dump, Order, Pointing, Program, Style};

use super::{UsageError, refuse};

/// What a command line asks for: a program, and what to do about running it.
pub struct Invocation {
    pub program: Program,
    /// Read statements from standard input, in place of a script.
    pub is_repl: bool,
    pub time_limit: Option<Duration>,
    /// `--sub`, which is for the trace if there is one, and otherwise for a listing.
    subs: Vec<String>,
}

/// How often a program runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repetition {
    #[default]
    Once,
    /// `-n`
    EachLine,
    /// `-p`
    EachLinePrinted,
}

impl Default for Invocation {
    fn default() -> Invocation {
        let mut program = Program::default();
        program.pointing = Pointing::OnTerminal;
        Invocation { program, is_repl: false, time_limit: None, subs: Vec::new() }
    }
}

impl Invocation {
    pub fn apply(&mut self, name: &str, value: &[u8]) -> Result<(), UsageError> {
        let program = &mut self.program;
        match name {
            "c" => program.checks_only = true,
            "I" => program.include.push(OsStr::from_bytes(value).into()),
            "no-fuse" => program.unfused = true,
            "no-jit" => program.jit.mode = JitMode::Never,
            "jit-eager" => program.jit.mode = JitMode::Eager,
            "jit-log" => program.jit.logs = true,
            "jit-dump" => program.jit.dump = Some(Vec::new()),
            "concise" => listing(program).style = Style::Concise,
            "terse" => listing(program).style = Style::Terse,
            "deparse" => listing(program).style = Style::Deparse,
            "main" => listing(program).main = true,
            "stash" => listing(program).packages.push(String::from_utf8_lossy(value).into()),
            "exec" => listing(program).order = Order::Exec,
            "tree" => listing(program).order = Order::Tree,
            "dot" => listing(program).order = Order::Graph,
            "src" => listing(program).source = true,
            "fused" => listing(program).fused = true,
            "sub" => self.subs.push(String::from_utf8_lossy(value).into()),
            "trace" => program.trace = Some(Vec::new()),
            "profile" => drop(program.profile.get_or_insert_default()),
            "profile-stacks" => {
                program.profile.get_or_insert_default().stacks = std::path::absolute(OsStr::from_bytes(value)).ok()
            }
            "point" => program.pointing = Pointing::Always,
            "no-point" => program.pointing = Pointing::Never,
            "repl" => self.is_repl = true,
            "time-limit" => self.time_limit = Some(seconds(value)?),
            // `--ruby` has had its effect by now.
            _ => {}
        }
        Ok(())
    }

    /// Once every switch has been applied.
    pub fn settle(&mut self) -> Result<(), UsageError> {
        match &mut self.program {
            Program { trace: Some(_), profile: Some(_), .. } => {
                return refuse("--trace and --profile exclude each other.");
            }
            Program { trace: Some(subs), dump: None, .. } => subs.append(&mut self.subs),
            Program { jit: Jit { dump: Some(subs), .. }, dump: None, .. } => subs.append(&mut self.subs),
            program if !self.subs.is_empty() => listing(program).subs.append(&mut self.subs),
            _ => {}
        }
        if self.program.dump.as_ref().is_some_and(|dump| dump.style == Style::Deparse && !dump.subs.is_empty()) {
            return refuse("Deparse shows a whole program, and cannot be given a sub.");
        }
        if let Some(dump @ Dump { fused: true, order: Order::Basic, .. }) = &mut self.program.dump {
            dump.order = Order::Exec;
        }
        Ok(())
    }
}

fn listing(program: &mut Program) -> &mut Dump {
    program.dump.get_or_insert_default()
}

fn seconds(text: &[u8]) -> Result<Duration, UsageError> {
    let text = String::from_utf8_lossy(text);
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit
        .filter(|limit| !limit.is_zero())
        .map_or_else(|| refuse(format!("--time-limit needs a positive number of seconds, not '{text}'.")), Ok)
}

pub fn number(digits: &[u8], radix: u32) -> u32 {
    u32::from_str_radix(&String::from_utf8_lossy(digits), radix).unwrap_or(0)
}

/// For `-s`: takes a leading `-name` or `-name=text` from the program's arguments. `--` ends them.
pub fn take_own_switch(arguments: &mut Vec<OsString>) -> Option<(Vec<u8>, Option<Vec<u8>>)> {
    let switch = arguments.first()?.as_bytes().strip_prefix(b"-").filter(|switch| !switch.is_empty())?.to_vec();
    arguments.remove(0);
    let mut parts = switch.splitn(2, |byte| *byte == b'=').map(<[u8]>::to_vec);
    if switch == b"-" {
        return None;
    }
    let mut name = parts.next()?;
    name.iter_mut().skip(1).filter(|byte| **byte == b'-').for_each(|hyphen| *hyphen = b'_');
    Some((name, parts.next()))
}

/// Any bytes, as a string in the source of either language.
pub fn literal(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
}
