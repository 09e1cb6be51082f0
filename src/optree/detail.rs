//! What an op knows besides its code and its kids.

use crate::runtime::perl::classes::DefaultWhen;
use std::any::Any;
use std::cell::{Cell, RefCell};

use super::{Body, Lexical, OpRef, Region, Visible, ruby};
use crate::runtime::ruby::Global;
use crate::value::ruby::FieldCache;
use crate::value::{Class, Code, Glob, Str, Value};

#[derive(Clone, Copy)]
pub enum Detail {
    None,
    /// The op of the tree that an instruction stands for, which messages name.
    Original(OpRef),
    Constant(&'static Value),
    Glob(&'static Glob),
    Lexical(&'static Lexical),
    /// The variable ops that a `padrange` stands for.
    Pads(&'static Vec<OpRef>),
    Region(&'static Region),
    Body(&'static Body),
    /// The label of a statement, or the one that a jump names.
    Label(&'static Str),
    Method(&'static MethodCall),
    Concatenation(&'static Concatenation),
    Arity(&'static Arity),
    Parameter(&'static Parameter),
    MethodStart(&'static MethodStart),
    Statement(&'static Statement),
    /// The names that a string `eval` can see.
    Visible(&'static Vec<Visible>),
    /// How long a flip-flop has been true; zero while it is false.
    FlipFlop(&'static Cell<i64>),
    Order(SortOrder),
    /// On a `sort` with a block, or on the root of a sub.
    Comparator(&'static super::perl::comparator::Comparator),
    /// The letter of a file test.
    Letter(u8),
    /// Something that the runtime has compiled for this op: a pattern, or a transliteration table.
    Compiled(&'static Box<dyn Any>),

    Local(&'static ruby::Local),
    Field(&'static FieldCache),
    Global(&'static Global),
    Call(&'static ruby::CallSite),
    ConstantName(&'static ruby::ConstantSite),
    Scope(&'static ruby::Scope),
    Expansion(&'static ruby::Expansion),
}

/// A method's name, and what it last resolved to at this call site.
pub struct MethodCall {
    pub name: Str,
    /// Several entries, the newest first, since many call sites see a class and its subclasses.
    pub cache: RefCell<[CachedMethod; 4]>,
    pub cached_at: Cell<u64>,
}

/// An empty entry has neither part. Native code reads each as a word, which is then zero.
#[derive(Default)]
pub struct CachedMethod {
    pub class: Option<Class>,
    pub code: Option<Code>,
}

impl MethodCall {
    pub fn new(name: Str) -> MethodCall {
        MethodCall { name, cache: RefCell::default(), cached_at: Cell::new(0) }
    }
}

/// The constant text of a `multiconcat`: what comes before each operand, and after the last.
pub struct Concatenation {
    pub segments: Vec<Option<Str>>,
    /// Of all the segments, in bytes.
    pub length: usize,
}

/// Which arguments a signature accepts.
#[derive(Default)]
pub struct Arity {
    pub required: usize,
    pub optional: usize,
    /// The sigil of the parameter that takes the rest.
    pub slurpy: Option<u8>,
    pub named: Vec<NamedParameter>,
    /// How many arguments are shifted off before the check: a method's invocant. Error messages still count them.
    pub shifted: usize,
}

pub struct NamedParameter {
    pub name: Str,
    pub is_required: bool,
}

pub struct Parameter {
    /// The index of its argument, or of the first argument that it may take.
    pub index: usize,
    pub variable: Option<&'static Lexical>,
    pub passing: Passing,
    pub default_when: DefaultWhen,
}

pub enum Passing {
    ByPosition,
    ByName(Str),
    /// A slurpy parameter after named ones, which takes the pairs with any other name.
    AllBut(Vec<Str>),
}

/// What a method of a class does before its first statement.
pub struct MethodStart {
    pub class: Class,
    /// The slot of `$self`.
    pub invocant: u32,
    /// The members of the instance that the method uses, each with its slot.
    pub bindings: Vec<(Member, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Member {
    Field(u32),
    /// `__CLASS__`
    ClassName,
}

/// A statement at which a debugger can stop.
pub struct Statement {
    /// Holds the lines and the breakpoints of its file.
    pub file: Glob,
    pub visible: Vec<Visible>,
}

/// A comparator that `sort` recognises, and so does not call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SortOrder {
    pub numeric: bool,
    pub descending: bool,
}

/// What a `foreach`, `map` or `grep` walks, and what it binds.
#[derive(Clone)]
pub struct Iteration {
    /// The slots of the lexicals that take the items.
    pub variables: Vec<u32>,
    /// Those lexicals, for their names.
    pub lexicals: &'static [&'static Lexical],
    /// The package variable that takes the items, where no lexical does.
    pub global: Option<Glob>,
    pub reversed: bool,
}
