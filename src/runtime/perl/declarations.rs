//! What a program declares while it is compiled. That leaves no op in its tree, so it is noted for the tools that list it.

use crate::runtime::Site;
use crate::value::{Code, Str, Value};

/// `None` unless a tool has asked for them.
#[derive(Default)]
pub struct Declarations(pub Option<Vec<Declaration>>);

pub struct Declaration {
    /// Where it starts in the source.
    pub position: u32,
    pub site: Site,
    pub what: Declared,
}

pub enum Declared {
    /// A named sub, a format, a block for a phase, or the block that a `use` stands for.
    Code(Code),
    /// `use VERSION` or `no VERSION`
    Requirement { version: Value, is_use: bool },
    /// `package NAME VERSION`
    Version { package: Str, version: Str },
    /// What follows `__DATA__`.
    Data(Str),
}
