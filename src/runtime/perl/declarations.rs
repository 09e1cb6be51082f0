//! A record of the declarations that a program makes while it is compiled. They leave no ops, and Deparse needs them.

use super::classes::Field;
use crate::runtime::Site;
use crate::value::{Code, Str, Value};
use std::rc::Rc;

/// `None` unless a tool has asked for them.
#[derive(Default)]
pub struct Declarations(pub Option<Vec<Declaration>>);

pub struct Declaration {
    /// Where it starts in the source.
    pub position: u32,
    pub site: Site,
    pub what: Declared,
}

/// An attribute's name, and what it has in parentheses.
pub type Attribute = (String, Option<Str>);

pub enum Declared {
    /// A named sub, a format, a block for a phase, or the block that a `use` stands for.
    Code(Code),
    /// `use VERSION` or `no VERSION`
    Requirement {
        version: Value,
        is_use: bool,
    },
    /// `package NAME VERSION`
    Version {
        package: Str,
        version: Str,
    },
    /// `class NAME VERSION :isa(PARENT)`, where the name is that of the site's package.
    Class {
        version: Option<Str>,
        attributes: Vec<Attribute>,
    },
    Field {
        name: Str,
        attributes: Vec<Attribute>,
        field: Rc<Field>,
    },
    /// What follows `__DATA__`.
    Data(Str),
}
