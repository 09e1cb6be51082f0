//! Says which of the runtime's operators an op applies.

use crate::optree::{Flags, Op, OpCode};
use crate::runtime::perl::operators::{Binary, Domain};

#[inline]
pub fn binary(code: OpCode) -> Option<Binary> {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match code {
                $(OpCode::$name => Some(Binary::$name),)*
                _ => None,
            }
        };
    }
    same_names! {
        Add Subtract Multiply Divide Modulo Power LeftShift RightShift BitAnd BitOr BitXor StringAnd StringOr
        StringXor Concat Repeat Less Greater LessEqual GreaterEqual Equal NotEqual Compare StringLess StringGreater
        StringLessEqual StringGreaterEqual StringEqual StringNotEqual StringCompare
    }
}

#[inline]
pub fn domain(op: &Op) -> Domain {
    Domain { integer: op.has(Flags::INTEGER), numeric_bits: op.has(Flags::NUMERIC) }
}
