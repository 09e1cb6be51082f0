//! The stack machine: the run loop, the stack, frames, the work that scopes leave for their end, and unwinding.
//!
//! A frame's arguments, its locals and its operands all lie on one stack:
//!
//! ```text
//! ... caller's operands | arguments | locals and region state | operands ...
//!                       ^ bottom    ^ base
//! ```
//!
//! Calls push frames and use no native stack. Native code that calls back starts a nested run loop, under a
//! depth guard. Nothing here knows source syntax, or what any particular op does.

mod captures;
mod dispatch;
mod frame;
mod host;
pub mod perl;
mod places;
pub mod ruby;
mod scopes;
mod stack;
mod unwind;

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

pub use dispatch::{Next, Pp, action};
pub use frame::{Arguments, DEEP_RECURSION, Frame, FrameKind, accessor_of, body_of};
pub use scopes::Save;
pub use stack::{Stack, push_in_room};

use crate::optree::{Arena, Body, Builder, CompileHost, CompileRequest, OpCode, OpRef};
use crate::runtime::{Flow, Runtime, ScopeKey, Site, Unwind};
use crate::value::{Code, Erased};

/// The stages that lie outside the machine, and that it calls on while running.
#[derive(Clone, Copy)]
pub struct Stages {
    /// Compiles source text for `eval`, `require` and `do`.
    pub compile: fn(&mut dyn CompileHost, CompileRequest) -> Flow<Code>,
    /// Makes a body ready to run, and returns its first op. The error describes a fault in the tree.
    pub prepare: fn(&'static Body) -> Result<OpRef, String>,
    /// Loads a built-in module by file name. `None` means that there is no such module.
    pub load_builtin: fn(&mut dyn crate::runtime::Host, &crate::value::Str) -> Flow<Option<Builtin>>,
    pub is_builtin: fn(&crate::value::Str) -> bool,
    /// Gets an exception that nothing will catch, before any destructor runs, and says how to unwind.
    pub uncaught: fn(&mut dyn crate::runtime::Host, crate::value::Value) -> Unwind,
    pub ruby: ruby::Stages,
    /// Runs the native code that an [`Instruction::Native`](crate::optree::Instruction::Native) leads to.
    pub enter_native: Pp,
    /// Runs an op that the run loop has picked as a sample of where the time goes.
    pub sample: Pp,
}

/// Whether hot code is compiled to machine code, and what is reported of that on standard error.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Jit {
    pub mode: JitMode,
    /// Say what is compiled, and why anything is left to the interpreter.
    pub logs: bool,
    /// List the Cranelift IR and the machine code of these subs, or with none of all, as they are compiled.
    pub dump: Option<Vec<String>>,
}

/// When code is compiled to machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JitMode {
    /// Once that is likely to pay.
    #[default]
    WhenHot,
    Never,
    /// As soon as it runs, and again as soon as its types are known. This is for tests, and is slow.
    Eager,
}

/// What is left to do after a built-in module's native subs have been defined.
pub enum Builtin {
    Complete,
    /// Its remaining part is this Perl source.
    Source(&'static str),
}

pub struct Machine {
    pub stack: Stack,
    /// Where each open list starts on the stack.
    pub marks: Vec<usize>,
    /// The op that messages, `caller` and unwinding start from. Fast paths that cannot fail leave it stale.
    pub current: OpRef,
    frames: Vec<Frame>,
    saves: Vec<(ScopeKey, Save)>,
    /// The frame of a pattern's code block, and the saves that such frames have left to their matches.
    keeping_scope: Option<ScopeKey>,
    kept: Vec<Save>,
    /// Why the innermost run loop stopped, if it did not finish.
    failure: Option<Unwind>,
    native_depth: usize,
    /// How many more trips the run loop makes before it takes a sample.
    trips_to_sample: u32,
    /// What a built-in module loads for itself is no business of the hooks in `@INC`.
    is_loading_builtin: bool,
    /// The body of the last sub to lose its last reference while running: its final op is still executing.
    retired: Option<Erased>,
    /// How many undefined operands an op has already been blamed for.
    blamed: (Option<OpRef>, usize),
    /// A value that a fast path hands to the function that takes over from it.
    pub replaced: crate::value::Value,
    /// Empty storage for the arguments of the next native function.
    pub spare_list: Vec<crate::value::Value>,
    pub stages: Stages,
    runtime: Runtime,
    /// Dropped after all that holds Ruby's values.
    pub ruby_side: ruby::Side,
    /// Holds the op that is current while no program runs.
    _idle_arena: Rc<Arena>,
}

impl Machine {
    pub fn new(stages: Stages) -> Machine {
        let (runtime, arena) = (Runtime::new(), Rc::<Arena>::default());
        let site = Site { line: 0.into(), pragmas: Rc::new(runtime.compiling.clone()) };
        // SAFETY: only the machine refers to the idle op, and it holds the arena.
        #[expect(unsafe_code, reason = "the machine owns an arena")]
        let ops = unsafe { Arena::borrowed(&arena) };
        let idle = Builder::new(ops, ops.keep(site)).leaf(OpCode::Null);
        Machine {
            stack: Stack::new(),
            marks: Vec::new(),
            current: idle,
            frames: vec![Frame::outermost(idle)],
            saves: Vec::new(),
            keeping_scope: None,
            kept: Vec::new(),
            failure: None,
            native_depth: 0,
            trips_to_sample: u32::MAX,
            is_loading_builtin: false,
            retired: None,
            blamed: (None, 0),
            replaced: Default::default(),
            spare_list: Vec::new(),
            stages,
            ruby_side: Default::default(),
            runtime,
            _idle_arena: arena,
        }
    }
}

impl Deref for Machine {
    type Target = Runtime;

    #[inline(always)]
    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl DerefMut for Machine {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }
}
