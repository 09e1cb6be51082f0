//! What operations mean: coercion, overloading, method lookup, formatting, patterns and I/O.
//!
//! Everything here is a plain function over values. One that may need to run user code, or to know the
//! current line, takes a [`Host`]: the only door through which this layer calls up into the machine.
//!
//! Invariant: no borrow of a container is held across a call to the host. Nothing here knows about ops.

pub mod decimals;
pub mod encodings;
pub mod floats;
pub mod interrupt;
pub mod json;
pub mod limits;
pub mod meter;
pub mod native;
pub mod native_stack;
pub mod offsets;
pub mod pcre;
pub mod peek;
pub mod perl;
pub mod process;
pub mod ruby;
pub mod scanning;
mod site;
pub mod sorting;
pub mod sources;
pub mod stream;
mod unwind;
pub mod yaml;
pub mod zlib;

use std::any::{Any, TypeId};
use std::ops::DerefMut;

use hashbrown::HashMap;

pub use native::{Function, ListFunction, Native, ScalarFunction};
pub use site::{Features, Hints, Literal, Pragmas, Site};
pub use unwind::{Cause, Escape, Flow, Jump, JumpKind, Unwind};

use crate::value::{Class, Code, Scalar, Str, Value};
use perl::symbols::Symbols;

/// The context of an expression.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Want {
    Void,
    Scalar,
    List,
    /// The context of the call to the current sub. It is resolved before it reaches this layer.
    Caller,
}

/// What a reference points at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Referent {
    Scalar,
    Array,
    Hash,
    Code,
    Glob,
}

/// Orders the regions that are running: a deeper frame, or a deeper region of one frame, is greater.
pub type ScopeKey = u64;

/// One level of the call stack.
pub struct Caller {
    /// Where the call was made.
    pub site: Site,
    pub called: Called,
    pub want: Want,
}

pub enum Called {
    /// `arguments` is absent for a call that shares its caller's `@_`.
    Sub {
        code: Code,
        arguments: Option<Vec<Value>>,
    },
    EvalBlock,
    EvalText(Str),
    File(Str),
}

/// The machine, as the runtime sees it.
pub trait Host: DerefMut<Target = Runtime> {
    /// The line and pragmas of the running statement.
    fn site(&self) -> &Site;

    /// The site of the innermost statement that is not in a built-in module.
    fn own_site(&self) -> &Site;

    /// Where the running op is in its source.
    fn span(&self) -> std::ops::Range<usize>;

    /// The scope of the running statement.
    fn scope(&self) -> ScopeKey;

    /// The scope that a match made now belongs to. It lasts into the next pass of a loop, unless `next` starts that.
    fn match_scope(&self) -> ScopeKey;

    /// Calls a sub. A `Value::Alias` among the arguments is one that the sub can assign to.
    fn call(&mut self, code: &Code, arguments: &[Value], want: Want) -> Flow<Vec<Value>>;

    fn call_scalar(&mut self, code: &Code, arguments: &[Value]) -> Flow<Value>;

    /// Calls a sub as a block of the running one, whose `@_` it shares.
    fn call_block(&mut self, code: &Code, want: Want) -> Flow<Vec<Value>>;

    /// Calls a sub as such a block, and gives its result to `goes_on`, for as long as that says to. One frame serves
    /// all the calls, so `goes_on` may run user code only when it is given a reference.
    fn call_repeatedly(&mut self, code: &Code, goes_on: &mut dyn FnMut(&mut dyn Host, Value) -> Flow<bool>)
    -> Flow<()>;

    /// Calls a code block of a pattern. Its `local`s stay in force, and are counted by [`Host::kept_locals`].
    fn call_keeping_locals(&mut self, code: &Code) -> Flow<Value>;

    fn kept_locals(&self) -> usize;

    /// Ends the kept `local`s, all but the first `count`.
    fn end_kept_locals(&mut self, count: usize) -> Flow<()>;

    /// Level 0 is the call to the running sub.
    fn caller(&self, level: usize) -> Option<Caller>;

    /// Whether an exception would be caught.
    fn is_in_eval(&self) -> bool;

    /// Builds the global `@_` from the running sub's arguments. Calls put that off until it is needed.
    fn expose_arguments(&mut self);

    /// Loads a file as `require` does.
    fn require(&mut self, file: &Str) -> Flow<Value>;

    /// The same machine, as Ruby's runtime sees it.
    fn as_ruby(&mut self) -> ruby::Ruby<'_>;

    /// The machine itself, for a native function from a layer above it.
    fn as_any(&mut self) -> &mut dyn Any;

    /// What messages call the running op, such as "addition (+)".
    fn operation(&self) -> Str;

    /// Finds the next operand of the running op that is undefined.
    fn undefined_operand(&mut self) -> perl::warnings::UndefinedUse;
}

/// The state of one interpreter, apart from its stack.
pub struct Runtime {
    pub symbols: Symbols,
    pub globals: perl::specials::Globals,
    /// The pragmas of the code being compiled, which `import` methods change.
    pub compiling: Pragmas,
    /// How many compilations are under way.
    pub compile_depth: u32,
    pub phases: perl::phases::Phases,
    pub hooks: perl::errors::Hooks,
    pub io: perl::io::State,
    pub matches: perl::regex::Matches,
    pub destructibles: perl::destruction::Registry,
    pub offsets: offsets::OffsetCache,
    pub integer_strings: perl::integer_strings::IntegerStrings,
    /// `$!`
    pub errno: i32,
    /// Present under `-T` and `-t`.
    pub taint: Option<perl::taint::Taint>,
    /// A cell that a loop has finished with, kept for the next loop's variable.
    pub spare_cell: Option<Scalar>,
    extensions: HashMap<TypeId, Box<dyn Any>>,
}

impl Runtime {
    pub fn new() -> Runtime {
        let mut symbols = Symbols::new();
        Runtime {
            globals: perl::specials::Globals::new(&mut symbols),
            compiling: Pragmas::new(Str::from("-"), symbols.main.clone()),
            io: perl::io::State::new(&mut symbols),
            symbols,
            compile_depth: 0,
            phases: Default::default(),
            hooks: Default::default(),
            matches: Default::default(),
            destructibles: Default::default(),
            offsets: Default::default(),
            integer_strings: Default::default(),
            errno: 0,
            taint: None,
            spare_cell: None,
            extensions: HashMap::new(),
        }
    }

    /// State that one module keeps for itself, made on first use.
    pub fn extension<T: Any + Default>(&mut self) -> &mut T {
        let state = self.extensions.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("extensions are keyed by their type")
    }
}

/// The package of the running statement.
pub fn current_package(host: &dyn Host) -> Class {
    host.site().pragmas.package.clone()
}
