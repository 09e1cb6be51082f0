//! The phases of a program's life, and the blocks that wait for each.

use crate::value::Code;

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

/// Source filters that an `import` has asked for. Each takes the rest of the file, and gives what to compile.
#[derive(Default)]
pub struct SourceFilters(pub Vec<Code>);
