//! The op tree: what a program is compiled to, and what the machine runs.
//!
//! A front end [builds](Builder) a tree and gives each op its [context](context). Before a [`Body`] first
//! runs, it is either [rewritten](perl::peephole) as perl would, or lowered to [instructions](instruction); then its [regions](regions) are
//! laid out, it is [threaded](thread) in execution order, and [verified](verify).
//!
//! Nothing here knows source syntax, or how an op is executed.

mod body;
mod build;
pub mod chain;
pub mod context;
mod detail;
pub mod instruction;

mod op;
mod packed;
pub mod path;
pub mod perl;
pub mod regions;
pub mod ruby;
mod table;
pub mod thread;
pub mod verify;

pub use crate::value::Arena;
pub use body::{Body, Capture, CompileHost, CompileRequest, Enclosure, Home, Lexical, SourceKind, Visible};
pub use build::Builder;
pub use detail::{
    Arity, CachedMethod, Concatenation, Detail, Iteration, Member, MethodCall, MethodStart, NamedParameter, Parameter,
    Passing, SortOrder, Statement,
};
pub use instruction::{Control, Folded, Instruction, Operand};
pub use op::{Access, Action, Flags, Op, OpRef, Span};
pub use packed::{Packer, Tree};
pub use regions::{Region, RegionKind};
pub use table::{Inputs, OpClass, OpCode, Output, class};

/// Runs one level of a recursive walk, on a new native stack if this one is nearly full.
///
/// A run of operators is a tree as deep as the run is long, and that is not an error.
#[inline]
pub fn descend<R>(walk: impl FnOnce() -> R) -> R {
    crate::runtime::native_stack::with_room(256 << 10, 8 << 20, walk)
}
