//! Chained comparisons: `a < b <= c` means `a < b && b <= c`, with `b` evaluated once.
//!
//! ```text
//! cmpchain_and
//!   lt
//!     a
//!     cmpchain_dup        ( a b -- b a b )
//!       b
//!   le                    runs only if `lt` was true
//!     null                stands for the `b` that is still on the stack
//!     c
//! ```
//!
//! Every front end builds its chains through these three steps, with its own comparison ops.

use super::context::in_scalar;
use super::{Builder, Flags, OpCode, OpRef};

/// A chain that may still grow.
pub struct Chain {
    first: OpRef,
    /// Each comparison op, still without kids, and its right operand.
    links: Vec<(OpRef, OpRef)>,
}

pub fn cmpchain_start(left: OpRef, comparison: OpRef, right: OpRef) -> Chain {
    Chain { first: in_scalar(left), links: vec![(comparison, in_scalar(right))] }
}

pub fn cmpchain_extend(chain: &mut Chain, comparison: OpRef, right: OpRef) {
    chain.links.push((comparison, in_scalar(right)));
}

/// Builds the ops. A chain of one comparison is a plain binary op.
pub fn cmpchain_finish(builder: &Builder, chain: Chain) -> OpRef {
    let mut rest: Option<OpRef> = None;
    for (index, &(comparison, operand)) in chain.links.iter().enumerate().rev() {
        let left = if index == 0 { chain.first } else { builder.leaf(OpCode::Null) };
        let right = if rest.is_some() { builder.unary(OpCode::CmpChainDup, operand) } else { operand };
        builder.set_kids(comparison, &[left, right]);
        comparison.arity.set(2);
        rest = Some(match rest {
            Some(rest) => builder.logical(OpCode::CmpChainAnd, comparison, rest),
            None if index == 0 => comparison,
            None => comparison.flagged(Flags::SHOWN_SCALAR),
        });
    }
    rest.unwrap_or(chain.first)
}
