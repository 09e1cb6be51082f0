//! The phases of a program's life, and the blocks that wait for each.

use super::convert;
use crate::runtime::{Cause, Flow, Host, Want};
use crate::value::{Code, Str};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Phase {
    #[default]
    Start,
    Check,
    Init,
    Run,
    End,
    Destruct,
}

impl Phase {
    /// The value of `${^GLOBAL_PHASE}`.
    pub fn name(self) -> &'static str {
        ["START", "CHECK", "INIT", "RUN", "END", "DESTRUCT"][self as usize]
    }
}

/// Each list is in the order in which its blocks were compiled.
#[derive(Default)]
pub struct Phases {
    pub current: Phase,
    pub check: Vec<Code>,
    pub init: Vec<Code>,
    pub end: Vec<Code>,
}

/// `-c`: the program is compiled, and not run.
#[derive(Default)]
pub struct ChecksOnly(pub bool);

/// Set while a line at the prompt is compiled. A string `eval` then keeps the variables that it can see alive, since
/// the next line is one.
#[derive(Default)]
pub struct IsInteractive(pub bool);

/// What an `import` has asked to be done about source filters.
#[derive(Default)]
pub struct SourceFilters(pub Vec<FilterChange>);

pub enum FilterChange {
    /// The code takes the text that has not been compiled and the file's newest filter, and gives a new filter.
    Add(Code),
    RemoveLast,
}

/// Whether a sub of this name is a block that perl runs for itself, and inside an `eval`.
pub fn is_block_name(name: &Str) -> bool {
    matches!(name.bytes(), b"BEGIN" | b"UNITCHECK" | b"CHECK" | b"INIT" | b"END")
}

/// Runs a block that has waited for its phase.
pub fn run_queued(host: &mut dyn Host, block: &Code) -> Flow<()> {
    let Err(unwind) = host.call(block, &[], Want::Void) else { return Ok(()) };
    let message = unwind.into_exception().and_then(|exception| convert::text(host, &exception))?;
    let message = format!("{message}{} failed--call queue aborted.\n", block.label().name);
    Err(Cause::Exception(message.into()).into())
}
