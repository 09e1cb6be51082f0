//! The rewrites that give a Perl tree the shape that perl's own optimiser would.

pub mod comparator;
pub mod concatenation;
pub mod late_reads;
pub mod mask;
pub mod names;
mod numeric_operands;
pub mod operator;
pub(super) mod ops;
pub mod peephole;
mod wording;
