//! Lowering: turns the tree of a body into [instructions](crate::optree::instruction), when it is first called.
//!
//! Each language does it in two steps. The first replaces patterns of ops with instructions that hold their operands.
//! The second runs once regions are laid out and the body is threaded, and picks the instructions that depend on those.
//!
//! Invariant: an instruction behaves exactly as the ops that it stands for. Its fast path handles plain numbers,
//! strings and containers, changes nothing until it knows that it can finish, and otherwise hands over to the
//! same generic code that the tree's ops use. Each rule is about a shape of ops, and never about a program.
//!
//! Nothing here knows source syntax.

pub mod perl;
pub mod ruby;

use crate::optree::{Arena, Builder, OpCode, OpRef};

/// A new op in the place of `beside`, and in its context.
fn make(arena: &'static Arena, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
    let op = Builder::beside(arena, beside).op(code, kids);
    op.want.set(beside.want());
    op
}
