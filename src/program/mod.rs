//! A program to run: its source, its arguments, and what the command line can ask for.

mod perl;
mod ruby;

use std::ffi::OsString;

use crate::dump::Dump;
use crate::runtime::perl::system::calls::{self, Disposition};

/// The language of a piece of source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Perl,
    Ruby,
}

/// How often a program runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repetition {
    #[default]
    Once,
    /// `-n`
    EachLine,
    /// `-p`
    EachLinePrinted,
}

/// Which of Ruby's warnings are given, as `$VERBOSE` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    /// `-W0`: `nil`
    Silent,
    /// `-W1`: `false`
    #[default]
    Normal,
    /// `-w`, `-W` or `-W2`: `true`
    Verbose,
}

/// What ruby's own switches ask for. Those of perl become a prelude instead.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct RubySwitches {
    pub repetition: Repetition,
    /// `-l`: chomp each line read, and set `$\` to `$/`.
    pub chomps: bool,
    /// `-a`: split each line into `$F`.
    pub autosplit: bool,
    /// `-F`: the source of the pattern for `$;`.
    pub field_separator: Option<Vec<u8>>,
    /// `-r`: the libraries to require first.
    pub requires: Vec<OsString>,
    pub verbosity: Verbosity,
    /// `--ast`: print the node tree, and do not run.
    pub ast: bool,
}

/// A program to run, and how to run it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Program {
    pub language: Language,
    /// What messages and `$0` call it.
    pub name: OsString,
    /// The source, as it was saved.
    pub source: Vec<u8>,
    /// Code to compile before the first line. Messages give it no line.
    pub prelude: Vec<u8>,
    /// Code to compile after the last line, and before any `__END__`.
    pub postlude: Vec<u8>,
    /// `@ARGV`
    pub arguments: Vec<OsString>,
    /// Where to look for modules, before the library of an installed Perl.
    pub include: Vec<OsString>,
    /// Turns every warning on or off, whatever the pragmas say.
    pub forced_warnings: Option<bool>,
    /// What is taken to be UTF-8, as the bits of `${^UNICODE}`.
    pub unicode: u32,
    /// Compile it, and do not run it.
    pub checks_only: bool,
    /// Compile it, and list its ops on standard output.
    pub dump: Option<Dump>,
    /// Run the op tree as it stands, without fusing it.
    pub unfused: bool,
    pub ruby: RubySwitches,
}

impl Program {
    /// Runs the program to its end, with this process's standard streams, and returns its exit status.
    pub fn run(&self) -> i32 {
        // Rust starts with this signal ignored, and programs expect a closed pipe to end them quietly.
        calls::swap_disposition(libc::SIGPIPE, Some(Disposition::Default));
        match self.language {
            Language::Perl => perl::run(self),
            Language::Ruby => ruby::run(self),
        }
    }

    fn only_compiles(&self) -> bool {
        self.checks_only || self.dump.is_some()
    }
}
